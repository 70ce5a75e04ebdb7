//! Calling a routine of any program for each record of a stream.

use std::io::{self, Read, Write};
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use isa::Cycles;
use rayon::prelude::*;
use serde::Serialize;
use sim::{Fault, Lanes, Script};

use super::launch::{BadSetting, Launch, fields, read, spare_return_address};
use super::{Loaded, address};

/// About how many bytes of records each thread has in hand.
const SLAB_BYTES_A_THREAD: usize = 1 << 19;

/// A routine, with the places of its input and output records' fields.
pub struct Batch<'a> {
    loaded: &'a Loaded,
    script: Script,
}

/// Why a batch did not get to its end.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "the messages describe the variants")]
pub enum BatchError {
    #[error(transparent)]
    Read(io::Error),
    #[error(transparent)]
    Write(io::Error),
    #[error("its {bytes} bytes are not a whole number of records")]
    PartialRecord { bytes: u64, record_bytes: u64 },
    #[error("record {number}, at byte {offset}, faulted {explanation}")]
    Fault { number: u64, offset: u64, explanation: String },
}

/// How many records ran, and their cycles.
#[derive(Clone, Debug, Default, Serialize)]
pub struct BatchSummary {
    runs: u64,
    cycles: CycleSummary,
}

#[derive(Clone, Debug, Default, Serialize)]
struct CycleSummary {
    min: Option<Cycles>,
    max: Option<Cycles>,
    total: Cycles,
}

impl BatchSummary {
    fn add(&mut self, cycles: Cycles) {
        self.runs += 1;
        self.cycles.min = Some(self.cycles.min.map_or(cycles, |least| least.min(cycles)));
        self.cycles.max = self.cycles.max.max(Some(cycles));
        self.cycles.total += cycles;
    }
}

impl std::fmt::Display for BatchSummary {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let CycleSummary { min, max, total } = self.cycles;
        let each = match min.zip(max) {
            None => String::new(),
            Some((min, max)) if min == max => format!("{min} a run, "),
            Some((min, max)) => format!("{min} to {max} a run, "),
        };
        writeln!(f, "runs    {}\ncycles  {each}{total} in all", self.runs)
    }
}

impl<'a> Batch<'a> {
    /// `input` and `output` have a `LOC:LEN` for each field. Every record starts afresh.
    pub fn new(
        loaded: &'a Loaded,
        launch: &Launch,
        input: &[String],
        output: &[String],
    ) -> Result<Self, BadSetting> {
        let (machine, entry, limits) = launch.prepare(loaded)?;
        let mut script = Script::new(machine.clone());
        for (text, cells) in input.iter().zip(fields("input", input, loaded)?) {
            read("input", text, |_| {
                let mut bytes = cells.clone().zip(script.inputs(cells.len()));
                bytes.try_for_each(|(cell, byte)| script.write(cell, byte))?;
                spare_return_address(cells, &machine)
            })?;
        }
        if script.input_bytes() == 0 {
            return read("input", "", |_| Err(address::Error::EmptyRecord));
        }
        match entry {
            Some(entry) => script.call(entry, &limits),
            None => script.jump(machine.pc(), &limits),
        }
        for (text, cells) in output.iter().zip(fields("output", output, loaded)?) {
            for cell in cells {
                let byte = read("output", text, |_| Ok(script.read(cell)?))?;
                script.output(byte);
            }
        }
        Ok(Self { loaded, script })
    }

    /// How many input records there are in `bytes`.
    pub fn record_count(&self, bytes: u64) -> Result<u64, BatchError> {
        let record_bytes = self.script.input_bytes() as u64;
        let count = bytes.is_multiple_of(record_bytes).then_some(bytes / record_bytes);
        count.ok_or(BatchError::PartialRecord { bytes, record_bytes })
    }

    /// Runs each record of `from` on rayon's threads, and writes the outputs in the same order.
    ///
    /// `warn` hears the first record's warnings, and `progress` how many more records are done.
    pub fn run(
        &self,
        mut from: impl Read + Send,
        mut to: impl Write + Send,
        warn: impl Fn(String),
        progress: impl Fn(u64) + Sync,
    ) -> Result<BatchSummary, BatchError> {
        let length = self.script.input_bytes();
        // The input is read a slab at a time, so that memory does not grow with it.
        let mut bytes_read = 0;
        let mut fill = |mut slab: Vec<u8>, bytes: usize| {
            let read = from.by_ref().take((bytes - slab.len()) as u64).read_to_end(&mut slab);
            bytes_read += read.map_err(BatchError::Read)? as u64;
            self.record_count(bytes_read).map(|_| slab)
        };
        let (first, mut summary) = (&fill(Vec::new(), length)?, BatchSummary::default());
        if first.is_empty() {
            return Ok(summary);
        }
        let lanes = Lanes::new(self.script.clone(), first);
        let chunks = SLAB_BYTES_A_THREAD
            .div_ceil(lanes.best_count() * (length + self.script.output_bytes()));
        let slab_bytes =
            lanes.best_count() * length * chunks.clamp(2, 64) * rayon::current_num_threads();
        let mut slab = fill(first.clone(), slab_bytes)?;
        let warnings = self.loaded.peripheral_warnings(lanes.sample_end());
        warnings.into_iter().chain(self.loaded.why_singly(&self.script, first)).for_each(warn);
        // One slab is written and the next is read while a third is run.
        let mut done: Vec<sim::Batch> = Vec::new();
        while !slab.is_empty() || !done.is_empty() {
            let (batches, next) = rayon::join(
                || run_to_first_fault(&lanes, &slab, &progress),
                || {
                    let written = done.iter().try_for_each(|batch| to.write_all(&batch.outputs));
                    written.and_then(|()| to.flush()).map_err(BatchError::Write)?;
                    fill(Vec::with_capacity(slab_bytes), slab_bytes)
                },
            );
            for finish in batches.iter().flat_map(|batch| &batch.finishes) {
                summary.add(finish.as_ref().map_err(|it| self.blame(summary.runs, it))?.cycles);
            }
            (done, slab) = (batches, next?);
        }
        Ok(summary)
    }

    fn blame(&self, index: u64, fault: &Fault) -> BatchError {
        let offset = index * self.script.input_bytes() as u64;
        BatchError::Fault { number: index + 1, offset, explanation: self.loaded.explain(fault) }
    }
}

/// Runs `slab` in chunks. One that comes after a known fault is left out, as it may never end.
fn run_to_first_fault(
    lanes: &Lanes,
    slab: &[u8],
    progress: &(impl Fn(u64) + Sync),
) -> Vec<sim::Batch> {
    let (length, faulted) = (lanes.script().input_bytes(), AtomicUsize::new(usize::MAX));
    let run = |(index, chunk): (usize, &[u8])| {
        let is_wanted = index < faulted.load(Relaxed);
        let batch = is_wanted.then(|| lanes.run_until(chunk.len() / length, chunk, |_| true))?;
        progress(batch.finishes.len() as u64);
        if batch.finishes.last().is_some_and(Result::is_err) {
            faulted.fetch_min(index, Relaxed);
        }
        Some(batch)
    };
    slab.par_chunks(lanes.best_count() * length)
        .enumerate()
        .with_max_len(1)
        .filter_map(run)
        .collect()
}
