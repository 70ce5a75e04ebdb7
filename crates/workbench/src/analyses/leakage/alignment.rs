//! Aligning traces by cycle: each gets a sample at every time at which any of them has one.

use std::mem::take;

use isa::Cycles;
use rayon::prelude::*;
use sim::{Passage, Stop, Survey, Tracer};

use super::statistics::{Sums, threshold, welch};
use super::traces::Batch;
use super::{Class, LeakTest};
use crate::Error;
use crate::harness::Kind;

/// How the traces of a test differ in their paths and their lengths.
#[derive(Default)]
pub(super) struct Alignment {
    /// Whether any trace left the compiled path.
    pub has_diverged: bool,
    /// The cycles of the part that is sampled.
    pub shortest: Option<Cycles>,
    pub longest: Cycles,
    /// The earliest cycle at which that part starts.
    pub start: Option<Cycles>,
    /// The most cycles of the whole routine.
    pub whole: Cycles,
    /// The cycles of each class's traces.
    cycles: [Sums; 2],
}

impl LeakTest {
    /// Surveys the traces that will be tested. It gives `false` if `goes_on` stopped it.
    pub(super) fn align(&mut self, goes_on: &(dyn Fn(u64) -> bool + Sync)) -> Result<bool, Error> {
        // The classes take turns, as the fixed one is often far quicker. If no trace can diverge,
        // one batch of each will do.
        let mut random = self.batches(Class::Random);
        let batches =
            self.batches(Class::Fixed).flat_map(move |it| [Some(it), random.next()]).flatten();
        let mut rest = batches.take(if self.tracer.may_diverge() { usize::MAX } else { 2 });
        let mut next_group =
            || Vec::from_iter(rest.by_ref().take(2 * rayon::current_num_threads()));
        let mut group = next_group();
        while !group.is_empty() {
            let survey = |&batch: &Batch| {
                let inputs = self.inputs(batch);
                self.tracer.survey(&inputs.records, &inputs.randomness)
            };
            let surveys: Vec<_> = group.par_iter().with_max_len(1).map(survey).collect();
            for (batch, survey) in group.iter().zip(surveys) {
                self.take_in(batch.class, survey.map_err(|fault| self.faulted(&fault))?)?;
                if !goes_on(batch.count as u64) {
                    return Ok(false);
                }
            }
            group = next_group();
        }
        if self.part().is_some() && self.tracer.samples().is_empty() {
            return Err(Error::Unsuited(
                "that part has no sample to test: nothing in it depends on the inputs under this model"
                    .into(),
            ));
        }
        Ok(true)
    }

    /// The cycles at which a trace's sampled part starts and ends, if the whole ends at `last`.
    fn bounds(&self, passage: Passage, last: Cycles) -> Result<[Cycles; 2], Error> {
        let (from, until) = (self.settings.from.as_deref(), self.settings.until.as_deref());
        let missed = match (passage.start, passage.end, from, until) {
            (None, _, Some(from), _) => format!("`{from}`"),
            (_, None, Some(from), Some(until)) => format!("`{until}` after `{from}`"),
            (_, None, None, Some(until)) => format!("`{until}`"),
            (start, end, ..) => return Ok([start.unwrap_or_default(), end.unwrap_or(last)]),
        };
        let routine = self.routine.name();
        Err(Error::Usage(format!("a trace of `{routine}` ends without reaching {missed}")))
    }

    fn take_in(&mut self, class: Class, mut survey: Survey) -> Result<(), Error> {
        self.alignment.has_diverged |= survey.diverged > 0;
        let (finishes, passages) = (take(&mut survey.finishes), take(&mut survey.passages));
        self.tracer.extend(survey);
        if self.tracer.samples().len() > Tracer::MOST_SAMPLES {
            return Err(Error::Unsuited(format!(
                "its traces are longer than the limit of {} samples",
                Tracer::MOST_SAMPLES
            )));
        }
        for (finish, passage) in finishes.into_iter().zip(passages) {
            if !matches!(finish.stop, Stop::Return | Stop::Until) {
                let stop = finish.stop.name();
                return Err(Error::Failed(format!("a trace came to a {stop} before its end")));
            }
            let [start, end] = self.bounds(passage, finish.cycles)?;
            let (alignment, cycles) = (&mut self.alignment, end - start);
            alignment.start = Some(alignment.start.unwrap_or(start).min(start));
            alignment.whole = alignment.whole.max(finish.cycles);
            alignment.shortest = Some(alignment.shortest.unwrap_or(cycles).min(cycles));
            alignment.longest = alignment.longest.max(cycles);
            let value = cycles.0 as f64;
            alignment.cycles[class as usize].add(Sums { values: value, squares: value * value });
        }
        Ok(())
    }

    /// Fails if no leak in the samples would be no reason to pass traces of different lengths.
    pub(super) fn check_lengths(&self) -> Result<(), Error> {
        let Alignment { shortest, longest, cycles, .. } = self.alignment;
        let Some(shortest) = shortest.filter(|&shortest| shortest != longest) else {
            return Ok(());
        };
        let classes =
            [Class::Fixed, Class::Random].map(|it| (cycles[it as usize], self.class_size(it)));
        let reason = if welch(classes).abs() > threshold(1, classes[1].1) {
            let [fixed, random] = classes.map(|(sums, size)| sums.values / size as f64);
            let input = if self.bench.variant.kind() == Kind::Block { "block" } else { "input" };
            format!(
                "the time gives the {input} away ({fixed:.3} cycles on average for the fixed one, \
                 {random:.3} for random ones), though no sample shows it"
            )
        } else if self.tracer.samples().is_empty() {
            "none has a sample to test".to_owned()
        } else {
            return Ok(());
        };
        Err(Error::Unsuited(format!(
            "its traces diverge, to take from {shortest} to {longest} cycles, and {reason}; \
             make it constant-time first"
        )))
    }
}
