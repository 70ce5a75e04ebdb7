//! The many-lanes engine: one script, for hundreds of input records at a time.
//!
//! The script is walked once with its inputs unknown (see [`crate::symbolic`]). That leaves only
//! the arithmetic on the inputs: no counters, pointers, moves, calls or unread flags. It becomes a
//! [`Tape`], which vector instructions run on rows of [`LANES`] bytes.

mod columns;
mod kernel;
mod level;
mod tape;

pub(crate) use self::columns::Columns;
pub(crate) use self::kernel::{Receiver, Row};
pub use self::level::Vectors;
pub(crate) use self::tape::Tape;
use crate::{Fault, Finish, Machine, Randomness, Script, symbolic};

/// How many records go through a tape at a time.
pub const LANES: usize = 512;

/// A longer run would take seconds to walk, and most likely fill its graph.
const LONGEST_WALK: isa::Cycles = isa::Cycles(1 << 26);

/// A script that is compiled for many records. Threads can share one.
#[derive(Debug)]
pub struct Lanes {
    script: Script,
    /// Its last output is the mask of the lanes that it does not hold for.
    tape: Option<(Tape, Finish)>,
    vectors: Vectors,
    sample_end: Machine,
}

/// What [`Script::run`] gives for each of a number of records.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Batch {
    /// The output records, one after another. After a fault, the rest of a record is zero.
    pub outputs: Vec<u8>,
    /// How each record ended.
    pub finishes: Vec<Result<Finish, Fault>>,
    /// How many records went their own way, and so ran on a machine of their own.
    pub diverged: usize,
}

impl Lanes {
    /// Compiles `script` for the records that take the same way through it as `sample`.
    ///
    /// Both ways of a short branch are the same way if they take the same cycles.
    ///
    /// # Panics
    /// If `sample` has the wrong length.
    pub fn new(script: Script, sample: &[u8]) -> Self {
        let mut sample_end = script.machine_for(sample);
        let finish = script
            .run_on(&mut sample_end, sample, &mut vec![0; script.output_bytes()], None::<&mut ()>)
            .ok();
        let worth_walking = finish.filter(|finish| finish.cycles <= LONGEST_WALK);
        let walked = worth_walking.and_then(|_| symbolic::walk(&script, Some(sample), None).ok());
        let tape = walked.filter(|(graph, _)| !graph.is_full).map(|(graph, mut walked)| {
            walked.outputs.push(walked.excluded);
            (Tape::compile(&graph, &walked.outputs), walked.finish)
        });
        Self { script, tape, vectors: Vectors::best(), sample_end }
    }

    /// Uses these vector instructions in place of the fastest.
    pub fn use_vectors(&mut self, vectors: Vectors) {
        self.vectors = vectors;
    }

    /// The machine as the sample left it.
    pub fn sample_end(&self) -> &Machine {
        &self.sample_end
    }

    /// The script that it runs.
    pub fn script(&self) -> &Script {
        &self.script
    }

    /// Runs `count` records, which follow one another in `inputs`.
    ///
    /// # Panics
    /// If `inputs` has the wrong length.
    pub fn run(&self, count: usize, inputs: &[u8]) -> Batch {
        self.run_until(count, inputs, |_| false)
    }

    /// As [`Self::run`], but the batch ends with the first fault that `is_fatal`.
    pub fn run_until(
        &self,
        count: usize,
        inputs: &[u8],
        is_fatal: impl Fn(&Fault) -> bool,
    ) -> Batch {
        let (input_bytes, output_bytes) = (self.script.input_bytes(), self.script.output_bytes());
        assert_eq!(inputs.len(), count * input_bytes);
        let mut outputs = vec![0; count * output_bytes];
        let (mut finishes, mut diverged) = (Vec::with_capacity(count), 0);
        let mut rows = vec![Row::ZERO; self.tape.as_ref().map_or(0, |(tape, _)| tape.rows)];
        for first in (0..count).step_by(LANES) {
            let lanes = LANES.min(count - first);
            let inputs = &inputs[first * input_bytes..][..lanes * input_bytes];
            let record = |lane: usize| &inputs[lane * input_bytes..][..input_bytes];
            let results = &mut outputs[first * output_bytes..][..lanes * output_bytes];
            let mut excluded = [0xff; LANES];
            if let Some((tape, _)) = &self.tape {
                let draws = if self.script.may_draw() { lanes } else { 0 };
                let randomness: Vec<_> =
                    (0..draws).map(|lane| Randomness::of_record(record(lane))).collect();
                let columns = Columns::new(inputs, input_bytes, &randomness);
                tape.run(self.vectors.level, &mut rows, columns, &mut |index, row| {
                    if index == output_bytes {
                        return excluded.copy_from_slice(row);
                    }
                    for (result, &byte) in results.chunks_exact_mut(output_bytes).zip(row) {
                        result[index] = byte;
                    }
                });
            }
            for lane in 0..lanes {
                if let Some((_, finish)) = self.tape.as_ref().filter(|_| excluded[lane] == 0) {
                    finishes.push(Ok(*finish));
                    continue;
                }
                diverged += 1;
                let output = &mut results[lane * output_bytes..][..output_bytes];
                output.fill(0);
                let finish = self.script.run(record(lane), output);
                let is_last = finish.as_ref().is_err_and(&is_fatal);
                finishes.push(finish);
                if is_last {
                    outputs.truncate(finishes.len() * output_bytes);
                    return Batch { outputs, finishes, diverged };
                }
            }
        }
        Batch { outputs, finishes, diverged }
    }
}
