//! Simulated power traces, from the many-lanes engine.

mod divergent;
mod recorder;
mod sums;
mod survey;

use isa::ByteAddress;

use self::divergent::{Follower, TracingCode};
use self::recorder::{Progress, Recorder, Visitor};
pub use self::survey::Survey;
use crate::engines::lanes::{Columns, Receiver, Row, Tape};
use crate::engines::symbolic::Goal;
use crate::graph::Term;
use crate::timeline::Timeline;
use crate::{
    Fault, Finish, LANES, Model, Passage, Randomness, Reason, Sample, Script, Unproven, Vectors,
};

/// A script that is compiled to give a trace for each record. Threads can share one.
#[derive(Debug)]
pub struct Tracer {
    script: Script,
    model: Model,
    samples: Vec<Sample>,
    /// Without it, every record diverges.
    compiled: Option<Compiled>,
    code: TracingCode,
    vectors: Vectors,
}

/// One path through the script.
#[derive(Debug)]
struct Compiled {
    tape: Tape,
    /// The index among the samples of each of the tape's outputs, ascending.
    places: Vec<usize>,
    /// Gives the mask of the lanes that take another path, if any can.
    exclusion: Option<Tape>,
    ending: (Finish, Passage),
}

impl Tracer {
    /// The most samples in a trace, those that no input can change included.
    pub const MOST_SAMPLES: usize = 4_000_000;

    /// Compiles the [traced](Script::trace) runs of `script`, at the times that `sample` has.
    ///
    /// If records [may diverge](Self::may_diverge), their other times need a [`Self::survey`].
    pub fn new(script: Script, model: Model, sample: &[u8]) -> Result<Self, Unproven> {
        const TOO_LONG: Unproven = Unproven { address: ByteAddress(0), reason: Reason::TooLong };
        let (mut tracer, mut count) = (Self::stepping(script, model), 0);
        let ending =
            tracer
                .follow(sample, Randomness::of_record(sample), &mut |_, _| count += 1)
                .map_err(|fault| Unproven { address: fault.address, reason: fault.cause.into() })?;
        if count > Self::MOST_SAMPLES {
            return Err(TOO_LONG);
        }
        // Traces of single records cost so much more that wide accesses are always worth theirs.
        let summarize = |wide_accesses| {
            tracer.script.summarize(Goal::Compile { sample, model: Some(model), wide_accesses })
        };
        let (graph, summary) = summarize(Some(usize::MAX)).or_else(|_| summarize(None))?;
        if graph.is_full {
            return Err(TOO_LONG);
        }
        let may_diverge = summary.excluded != Term::constant(0);
        let can_vary = |(_, term): &(Sample, Term)| may_diverge || term.known().is_none();
        let terms: Vec<_>;
        (tracer.samples, terms) = summary.samples.into_iter().filter(can_vary).unzip();
        tracer.compiled = Some(Compiled {
            tape: Tape::compile(&graph, &terms),
            places: (0..terms.len()).collect(),
            exclusion: may_diverge.then(|| Tape::compile(&graph, &[summary.excluded])),
            ending,
        });
        Ok(tracer)
    }

    /// A slow tracer for a script that cannot be compiled. Its samples all come from surveys.
    pub fn stepping(script: Script, model: Model) -> Self {
        Self {
            script,
            model,
            samples: Vec::new(),
            compiled: None,
            code: TracingCode::default(),
            vectors: Vectors::best(),
        }
    }

    /// The points of a trace, in order of time. Those that no input can change are left out.
    pub fn samples(&self) -> &[Sample] {
        &self.samples
    }

    /// Whether a record may leave the compiled path, and so have samples at other times.
    pub fn may_diverge(&self) -> bool {
        self.compiled.as_ref().is_none_or(|compiled| compiled.exclusion.is_some())
    }

    /// Whether a trace may depend on its random bytes.
    pub fn may_draw(&self) -> bool {
        self.script.may_draw()
    }

    /// Traces a record for each of `randomness`, up to [`LANES`] of them.
    ///
    /// `receive` gets each sample's index and its value in each trace, in no set order. A record
    /// has 0 wherever it does nothing at a sample's time. The trace of each record that diverges is
    /// held in memory meanwhile.
    ///
    /// # Panics
    /// If there are too many records, or `inputs` has the wrong length.
    pub fn run(
        &self,
        inputs: &[u8],
        randomness: &[Randomness],
        mut receive: impl FnMut(usize, &[u8]),
    ) -> Result<(), Fault> {
        self.run_for(inputs, randomness, &mut receive)
    }

    fn run_for(
        &self,
        inputs: &[u8],
        randomness: &[Randomness],
        receive: Receiver<'_>,
    ) -> Result<(), Fault> {
        let (count, mut diverged) = (randomness.len(), Vec::new());
        let mut follower = None;
        for lanes in self.divergent_lanes(inputs, randomness) {
            let (record, randomness) = (self.record(inputs, lanes[0]), randomness[lanes[0]]);
            let trace =
                match follower.get_or_insert_with(|| self.follower()).follow(record, randomness)? {
                    Some(followed) => {
                        let at =
                            |it: &Sample| followed.samples.get(followed.timeline.index(it.time()));
                        self.samples
                            .iter()
                            .map(|it| at(it).map_or(0, |it| it & !Timeline::PRESENT))
                            .collect()
                    }
                    None => self.trace_one(record, randomness)?,
                };
            diverged.push((lanes, trace));
        }
        let mut mended = vec![0; count];
        let mut give = |index: usize, lanes: &[u8]| {
            if diverged.is_empty() {
                return receive(index, &lanes[..count]);
            }
            mended.copy_from_slice(&lanes[..count]);
            for (lanes, trace) in &diverged {
                lanes.iter().for_each(|&lane| mended[lane] = trace[index]);
            }
            receive(index, &mended);
        };
        let mut on_tape = &[][..];
        if let Some(Compiled { tape, places, .. }) = &self.compiled {
            self.play(tape, inputs, randomness, &mut |output, lanes| give(places[output], lanes));
            on_tape = places;
        }
        if on_tape.len() < self.samples.len() {
            let mut on_tape = on_tape.iter().copied().peekable();
            (0..self.samples.len())
                .filter(|index| on_tape.next_if_eq(index).is_none())
                .for_each(|index| give(index, &[0; LANES]));
        }
        Ok(())
    }

    /// One record's trace, from the stepping engine.
    pub fn trace_one(&self, input: &[u8], randomness: Randomness) -> Result<Vec<u8>, Fault> {
        let (mut trace, mut cursor) = (vec![0; self.samples.len()], Cursor::new(&self.samples));
        self.replay(input, randomness, |sample, value| {
            if let Some(index) = cursor.find(&sample) {
                trace[index] = value;
            }
        })?;
        Ok(trace)
    }

    /// Gives `visit` every sample of one record, as that record has it, and its value.
    ///
    /// The cycles in the result are those of the traced runs.
    pub fn replay(
        &self,
        input: &[u8],
        randomness: Randomness,
        mut visit: impl FnMut(Sample, u8),
    ) -> Result<Finish, Fault> {
        Ok(self.follow(input, randomness, &mut visit)?.0)
    }

    fn follow(
        &self,
        input: &[u8],
        randomness: Randomness,
        visit: &mut dyn FnMut(Sample, u8),
    ) -> Result<(Finish, Passage), Fault> {
        let mut machine = self.script.start.clone();
        machine.set_randomness(randomness.after(0));
        let mut recorder = Recorder::new(self.script.part, Visitor::new(self.model, visit));
        let output = &mut vec![0; self.script.output_bytes()];
        let finish = self.script.run_on(&mut machine, input, output, Some(&mut recorder))?;
        let Progress { site, passage, .. } = recorder.progress;
        Ok((Finish { cycles: site.cycle, ..finish }, passage))
    }

    fn record<'a>(&self, inputs: &'a [u8], lane: usize) -> &'a [u8] {
        &inputs[lane * self.script.input_bytes()..][..self.script.input_bytes()]
    }

    fn follower(&self) -> Follower<'_> {
        Follower::new(&self.script, self.model, &self.code)
    }

    /// The lanes that leave the compiled path. Neighbours that must have the same trace, as those
    /// of a fixed input do, are in one list.
    fn divergent_lanes(&self, inputs: &[u8], randomness: &[Randomness]) -> Vec<Vec<usize>> {
        let count = randomness.len();
        assert!(count <= LANES && inputs.len() == count * self.script.input_bytes());
        let mut lanes = Vec::new();
        match &self.compiled {
            None => lanes.extend(0..count),
            Some(Compiled { exclusion: None, .. }) => return Vec::new(),
            Some(Compiled { exclusion: Some(exclusion), .. }) => {
                self.play(exclusion, inputs, randomness, &mut |_, mask| {
                    lanes.extend((0..count).filter(|&lane| mask[lane] != 0));
                });
            }
        }
        let may_draw = self.may_draw();
        let are_alike = |&a: &usize, &b: &usize| {
            self.record(inputs, a) == self.record(inputs, b)
                && (!may_draw || randomness[a] == randomness[b])
        };
        lanes.chunk_by(are_alike).map(<[_]>::to_vec).collect()
    }

    fn play(&self, tape: &Tape, inputs: &[u8], randomness: &[Randomness], receive: Receiver<'_>) {
        let columns = Columns::new(inputs, self.script.input_bytes(), randomness, &[]);
        tape.run(self.vectors.level, &mut vec![Row::ZERO; tape.rows], columns, receive);
    }
}

/// Looks up samples by their times, which must not go back.
struct Cursor<'a> {
    samples: &'a [Sample],
    next: usize,
}

impl<'a> Cursor<'a> {
    fn new(samples: &'a [Sample]) -> Self {
        Self { samples, next: 0 }
    }

    #[inline]
    fn find(&mut self, wanted: &Sample) -> Option<usize> {
        let now = wanted.time();
        self.next += self.samples[self.next..].iter().take_while(|it| it.time() < now).count();
        (self.samples.get(self.next)?.time() == now).then_some(self.next)
    }
}
