//! One script, for many input records: on the lanes engine where possible, and else one by one.

mod paths;

use self::paths::Paths;
use crate::engines::lanes::{Columns, Row};
use crate::engines::symbolic::Goal;
use crate::{Fault, Finish, LANES, Machine, Randomness, Reason, Script, Unproven, Vectors};

/// A script that is compiled for many records. Threads can share one.
#[derive(Debug)]
pub struct Lanes {
    script: Script,
    paths: Paths,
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
    /// How many records took no compiled path, and so ran on a machine of their own.
    ///
    /// Unlike the rest, this can depend on the records that were run before.
    pub diverged: usize,
}

impl Script {
    /// Where the path that `sample` takes depends on a live peripheral, if it does. Then
    /// [`Lanes`] and [`Tracer`](crate::Tracer) give each record a machine of its own.
    pub fn live_peripheral(&self, sample: &[u8]) -> Option<Unproven> {
        let mut machine = self.machine_for(sample);
        _ = self.run_on(&mut machine, sample, &mut vec![0; self.output_bytes()], None);
        machine.state.peripherals.hardware.as_ref()?;
        let unproven =
            self.summarize(Goal::Compile { sample, model: None, wide_accesses: None }).err()?;
        let is_live = matches!(
            unproven.reason,
            Reason::ReadsPeripheral(_) | Reason::WritesPeripheral(_) | Reason::Interrupted
        );
        is_live.then_some(unproven)
    }
}

impl Lanes {
    /// Compiles `script` for the records that take the same path through it as `sample`.
    ///
    /// Both sides of a short branch are one path if they take the same cycles. If many
    /// records later take another path, that is compiled too.
    ///
    /// # Panics
    /// If `sample` has the wrong length.
    pub fn new(script: Script, sample: &[u8]) -> Self {
        let mut sample_end = script.machine_for(sample);
        let finish =
            script.run_on(&mut sample_end, sample, &mut vec![0; script.output_bytes()], None).ok();
        let paths = Paths::new(&script, sample, finish.map(|finish| finish.cycles));
        Self { script, paths, vectors: Vectors::best(), sample_end }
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

    /// How many records it is best to give [`Self::run`] at once. More are no gain.
    ///
    /// A very long run is compiled in pieces, again for each call, so it needs many.
    pub fn best_count(&self) -> usize {
        if self.paths.is_streamed() { 16 * LANES } else { LANES }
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
        let (mut rows, mut spare) = (Vec::new(), None);
        for first in (0..count).step_by(self.best_count()) {
            let lanes = self.best_count().min(count - first);
            let inputs = &inputs[first * input_bytes..][..lanes * input_bytes];
            let results = &mut outputs[first * output_bytes..][..lanes * output_bytes];
            let ends = &mut vec![None; lanes];
            self.run_in_lanes(inputs, results, ends, &mut rows);
            for (lane, end) in ends.iter().enumerate() {
                if let Some(finish) = end {
                    finishes.push(Ok(*finish));
                    continue;
                }
                diverged += 1;
                let output = &mut results[lane * output_bytes..][..output_bytes];
                output.fill(0);
                let machine = spare.get_or_insert_with(|| self.script.start.clone());
                let finish = self.script.rerun(
                    machine,
                    &inputs[lane * input_bytes..][..input_bytes],
                    output,
                );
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

    /// Sets the result and the end of each record that takes one of the compiled paths.
    fn run_in_lanes(
        &self,
        inputs: &[u8],
        results: &mut [u8],
        ends: &mut [Option<Finish>],
        rows: &mut Vec<Row>,
    ) {
        let (input_bytes, output_bytes) = (self.script.input_bytes(), self.script.output_bytes());
        let record = |lane: usize| &inputs[lane * input_bytes..][..input_bytes];
        let draws = if self.script.may_draw() { ends.len() } else { 0 };
        let randomness: Vec<_> =
            (0..draws).map(|lane| Randomness::of_record(record(lane))).collect();
        let mut left = ends.len();
        for number in Paths::NUMBERS {
            let compile = || {
                let middle = (0..ends.len()).filter(|&lane| ends[lane].is_none()).nth(left / 2)?;
                let finish = self.script.run(record(middle), &mut vec![0; output_bytes]).ok()?;
                self.paths.compile(&self.script, record(middle), finish.cycles)
            };
            let Some(path) = self.paths.get(number, left, compile) else { continue };
            // For each group of lanes, the rows that the last tape gave.
            let mut given = vec![Vec::new(); ends.len().div_ceil(LANES)];
            let mut held = 0;
            let finish = path.run(&self.script, &mut |tape| {
                rows.resize(tape.rows.max(rows.len()), Row::ZERO);
                held = 0;
                for (first, given) in (0..).step_by(LANES).zip(&mut given) {
                    let (records, randomness) =
                        (&inputs[first * input_bytes..], &randomness[first.min(draws)..]);
                    let carried = std::mem::replace(given, vec![0; tape.outputs * LANES]);
                    let columns = Columns::new(
                        records,
                        input_bytes,
                        randomness,
                        carried.get(LANES..).unwrap_or_default(),
                    );
                    tape.run(self.vectors.level, rows, columns, &mut |index, row| {
                        given[index * LANES..][..LANES].copy_from_slice(row);
                    });
                    let lanes = given[..LANES].iter().zip(&ends[first..]);
                    held +=
                        lanes.filter(|(excluded, end)| **excluded == 0 && end.is_none()).count();
                }
                held
            });
            for (lane, end) in
                ends.iter_mut().enumerate().filter(|(_, end)| finish.is_some() && end.is_none())
            {
                let mut column = given[lane / LANES][lane % LANES..].iter().step_by(LANES);
                if column.next() == Some(&0) {
                    let result = &mut results[lane * output_bytes..][..output_bytes];
                    result.iter_mut().zip(column).for_each(|(result, &byte)| *result = byte);
                    *end = finish;
                }
            }
            let held = if finish.is_some() { held } else { 0 };
            path.score(held, left);
            left -= held;
        }
    }
}
