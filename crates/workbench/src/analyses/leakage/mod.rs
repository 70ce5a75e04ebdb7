//! A fixed-against-random t-test (TVLA) on simulated traces.

mod alignment;
mod causes;
mod inputs;
mod result;
mod settings;
mod sites;
mod statistics;
mod sums;
mod traces;

use isa::Cycles;
use sim::{Sample, Tracer};

use self::alignment::Alignment;
use self::causes::Causes;
use self::inputs::Classes;
pub use self::result::{CurvePoint, LeakPart, LeakSite, LeakVerdict, Leakage};
pub use self::settings::{LeakModel, LeakSettings};
use self::statistics::{Sums, threshold, welch};
use self::sums::Halt;
pub use self::traces::{Class, Trace};
use crate::Error;
use crate::harness::{Bench, Kind, Passes, Phase, Variant, Verified};
use crate::program::Listing;

/// The default window gives about this many pairs, but is never narrower than the next.
const USUAL_PAIRS: usize = 1 << 21;
const NARROWEST_USUAL_WINDOW: usize = 16;
/// Each pair takes 32 bytes.
const MOST_PAIRS: usize = 1 << 25;
/// How many lines a test that finds no leak still names.
const HIGHEST_LINES: usize = 10;

/// A variant that is checked, and compiled to give traces.
pub struct LeakTest {
    bench: Bench,
    settings: LeakSettings,
    routine: Phase,
    classes: Classes,
    tracer: Tracer,
    alignment: Alignment,
    window: Option<usize>,
}

/// The t of one sample, or of its worst pair.
#[derive(Clone, Copy)]
struct Finding<'a> {
    sample: &'a Sample,
    partner: Option<&'a Sample>,
    t: f64,
}

impl LeakTest {
    /// Builds `variant` for its own device, checks that it is right, and aligns its traces.
    ///
    /// One that is past a limit gives [`Error::Unsuited`].
    pub fn new(variant: &Variant, settings: &LeakSettings) -> Result<Self, Error> {
        Ok(Self::new_while(variant, settings, &|_| true)?.expect("nothing stops it"))
    }

    /// As [`Self::new`], but it tells `goes_on` of each number of traces aligned, and ends with no
    /// test once that returns `false`.
    pub fn new_while(
        variant: &Variant,
        settings: &LeakSettings,
        goes_on: &(dyn Fn(u64) -> bool + Sync),
    ) -> Result<Option<Self>, Error> {
        settings.validate()?;
        let routine = settings.routine.unwrap_or(variant.main_routine());
        if routine == Phase::Setup || variant.routine(routine).is_none() {
            return Err(Error::Unsuited("it does not have that routine".into()));
        }
        let (Verified { bench, .. }, classes) = inputs::choose(variant, routine, settings)?;

        // A random input is more likely than the fixed one to go the way that most do.
        let (mut sample, mut random) = (classes.fixed_record.clone(), fastrand::Rng::with_seed(0));
        classes.varied.iter().for_each(|range| random.fill(&mut sample[range.clone()]));
        let mut script = bench.script_for(routine, Passes::One).script;
        let [from, until] = [&settings.from, &settings.until].map(|place| {
            let address = place.as_deref().map(|text| bench.loaded.first_address(text));
            address.transpose().map_err(|cause| Error::Usage(cause.to_string()))
        });
        script.trace_between(from?, until?);
        let model = settings.model.in_simulator();
        let tracer = Tracer::new(script.clone(), model, &sample)
            .unwrap_or_else(|_| Tracer::stepping(script, model));
        let mut test = Self {
            routine,
            bench,
            settings: settings.clone(),
            classes,
            tracer,
            alignment: Alignment::default(),
            window: None,
        };
        if !test.align(goes_on)? {
            return Ok(None);
        }
        let samples = test.tracer.samples().len();
        test.window = (settings.order == 2).then(|| window(settings, samples)).transpose()?;
        Ok(Some(test))
    }

    /// What to tell people, if a live peripheral makes the traces slow.
    pub fn why_singly(&self) -> Option<String> {
        let script = self.bench.script_for(self.routine, Passes::One).script;
        self.bench.loaded.why_singly(&script, &self.classes.fixed_record)
    }

    /// What it was asked to do.
    pub fn settings(&self) -> &LeakSettings {
        &self.settings
    }

    /// The key of both classes. Where keys are prepared elsewhere, this is the context.
    pub fn key(&self) -> &[u8] {
        &self.classes.fixed_record[..self.bench.variant.signature.given_bytes()]
    }

    /// The rest of the fixed class's input: its blocks, or its operands one after another.
    pub fn fixed_input(&self) -> &[u8] {
        &self.classes.fixed_record[self.bench.variant.signature.given_bytes()..]
    }

    /// The source or disassembly of what is traced.
    pub fn listing(&self) -> Listing {
        self.bench.loaded.listing()
    }

    /// The cycle at which each sample's instruction starts.
    pub fn sample_cycles(&self) -> impl ExactSizeIterator<Item = Cycles> {
        self.tracer.samples().iter().map(|sample| self.cycle_of(sample))
    }

    /// The tracer counts from the start of the sampled part, and results from the routine's.
    fn cycle_of(&self, sample: &Sample) -> Cycles {
        self.alignment.start.unwrap_or_default() + sample.cycle
    }

    fn part(&self) -> Option<LeakPart> {
        let LeakSettings { from, until, .. } = &self.settings;
        (from.is_some() || until.is_some()).then(|| LeakPart {
            from: from.clone(),
            until: until.clone(),
            start_cycle: self.alignment.start.unwrap_or_default(),
            routine_cycles: self.alignment.whole,
        })
    }

    /// Runs the test on rayon's threads, and tells `progress` of each number of traces done.
    ///
    /// It gives [`Error::Unsuited`] if the traces diverge in a way that no sample shows.
    pub fn run(&self, progress: &(dyn Fn(u64) + Sync)) -> Result<Leakage, Error> {
        let result = self.run_while(&|done| {
            progress(done);
            true
        })?;
        Ok(result.expect("nothing stops it"))
    }

    /// As [`Self::run`], but it soon ends with no result once `goes_on` returns `false`.
    pub fn run_while(
        &self,
        goes_on: &(dyn Fn(u64) -> bool + Sync),
    ) -> Result<Option<Leakage>, Error> {
        let progress = &|done| if goes_on(done) { Ok(()) } else { Err(Halt::Stopped) };
        let sums = |class| match self.window {
            None => self.sample_sums(class, progress),
            Some(window) => self.pair_sums(class, window, progress),
        };
        match sums(Class::Fixed).and_then(|fixed| Ok((fixed, sums(Class::Random)?))) {
            Ok((fixed, random)) => self.compare(&fixed, &random).map(Some),
            Err(Halt::Stopped) => Ok(None),
            Err(Halt::Failed(error)) => Err(error),
        }
    }

    fn compare(&self, fixed: &[Sums], random: &[Sums]) -> Result<Leakage, Error> {
        let sizes = [Class::Fixed, Class::Random].map(|class| self.class_size(class));
        let samples = self.tracer.samples();
        let mut findings: Vec<_> =
            samples.iter().map(|sample| Finding { sample, partner: None, t: 0.0 }).collect();
        let (stride, mut tests) = (self.window.map_or(1, |window| window + 1), 0);
        for (index, (&fixed, &random)) in fixed.iter().zip(random).enumerate() {
            let (first, apart) = (index / stride, index % stride);
            let Some(finding) = findings.get_mut(first + apart) else { continue };
            let t = welch([(fixed, sizes[0]), (random, sizes[1])]);
            if t.abs() > finding.t.abs() {
                (finding.t, finding.partner) = (t, Some(&samples[first]));
            }
            tests += 1;
        }
        self.conclude(findings, tests, threshold(tests, sizes[1]))
    }

    fn conclude(
        &self,
        mut findings: Vec<Finding<'_>>,
        tests: usize,
        threshold: f64,
    ) -> Result<Leakage, Error> {
        let point = |it: &Finding<'_>| CurvePoint {
            cycle: self.cycle_of(it.sample),
            address: it.sample.address,
            t: it.t,
        };
        let curve: Vec<_> = findings.iter().map(point).collect();
        let max_t = curve.iter().map(|point| point.t.abs()).fold(0.0, f64::max);
        let leaks = max_t > threshold;
        if leaks {
            findings.retain(|finding| finding.t.abs() > threshold);
        } else {
            self.check_lengths()?;
        }
        self.thin_out(&mut findings)?;
        let named = findings.iter().flat_map(|it| it.partner.into_iter().chain([it.sample]));
        let causes = Causes::new(self, named, leaks)?;
        let lines = |most| sites::by_line(findings, most, &self.bench.loaded, &causes);
        let (verdict, sites, highest) = if leaks {
            (LeakVerdict::Leak, lines(usize::MAX), Vec::new())
        } else {
            (LeakVerdict::NoneDetected, Vec::new(), lines(HIGHEST_LINES))
        };
        let mut untraced = self.bench.variant.routine_names();
        untraced.retain(|&name| name != self.routine.name());
        let LeakSettings { model, order, traces, seed, noise, zero_randomness, .. } = self.settings;
        let signature = &self.bench.variant.signature;
        let (is_block, has_key) =
            (signature.kind == Kind::Block, signature.kind.main_routine() == Phase::Encrypt);
        let (Classes { fixed_record, varied }, fields) =
            (&self.classes, signature.record([self.routine]));
        let named = fields.iter().filter(|(.., range)| !is_block && !range.is_empty());
        Ok(Leakage {
            variant: self.bench.variant.name().to_owned(),
            verdict,
            max_t,
            samples: curve.len(),
            window: self.window,
            routine: self.routine.name(),
            untraced,
            min_cycles: self.alignment.shortest.unwrap_or_default(),
            max_cycles: self.alignment.longest,
            part: self.part(),
            key: hex::encode(if has_key { self.key() } else { &[] }),
            block: hex::encode(if is_block { self.fixed_input() } else { &[] }),
            inputs: (named.clone())
                .map(|(_, it, range)| (it.name.clone(), it.show(&fixed_record[range.clone()])))
                .collect(),
            varied: named.filter(|it| varied.contains(&it.2)).map(|it| it.1.name.clone()).collect(),
            sites,
            highest,
            model,
            order,
            traces,
            threshold,
            tests,
            seed,
            noise,
            zero_randomness,
            curve,
        })
    }
}

fn window(settings: &LeakSettings, samples: usize) -> Result<usize, Error> {
    let usual = (USUAL_PAIRS / samples.max(1)).max(NARROWEST_USUAL_WINDOW);
    let window = settings.window.unwrap_or(usual).min(samples.saturating_sub(1));
    match (MOST_PAIRS / samples.max(1)).saturating_sub(1) {
        widest if window > widest => Err(Error::Usage(format!(
            "with {samples} samples, the window can be at most {widest}, \
                 as the limit is {MOST_PAIRS} pairs"
        ))),
        _ => Ok(window),
    }
}
