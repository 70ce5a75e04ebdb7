//! Simulated power traces, from the many-lanes engine.

mod observer;

use isa::{ByteAddress, Cycles};

use self::observer::Recorder;
use crate::lanes::{Columns, Receiver, Row, Tape};
use crate::symbolic::{self, Term};
use crate::{Doubt, Fault, LANES, Randomness, Reason, Script, Vectors};

/// What a sample measures. Each is a count of bits, from 0 to 8.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Model {
    /// The Hamming weight of each byte written to a register or to memory.
    Weight,
    /// Its Hamming distance from the byte that it overwrites.
    Distance,
    /// The Hamming distance between successive bytes loaded, stored, pushed or popped.
    Bus,
}

/// One point of a trace.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Sample {
    /// When its instruction starts, counted over the traced runs.
    pub cycle: Cycles,
    /// How many samples came before it at that cycle.
    pub slot: u8,
    /// Where the instruction is. Inside a balanced branch, this is that of one of the ways.
    pub address: ByteAddress,
    /// The data address written or read, unless that depends on the inputs.
    pub cell: Option<u16>,
    /// The traced instruction that last wrote that address, or that last used the bus.
    pub earlier: Option<ByteAddress>,
}

impl Sample {
    pub(crate) fn time(&self) -> (Cycles, u8) {
        (self.cycle, self.slot)
    }
}

/// A script that is compiled to give a trace for each record. Threads can share one.
#[derive(Debug)]
pub struct Tracer {
    script: Script,
    model: Model,
    samples: Vec<Sample>,
    tape: Tape,
    /// Gives the mask of the lanes that go another way, if any can.
    exclusion: Option<Tape>,
    vectors: Vectors,
}

impl Tracer {
    /// Compiles the [traced](Script::trace) runs of `script`, at the times that `sample` has.
    pub fn new(script: Script, model: Model, sample: &[u8]) -> Result<Self, Doubt> {
        // A trace from one machine is so slow that a wide access always pays.
        let walk = |wide| symbolic::walk(&script, Some(sample), Some(model), wide);
        let (graph, walked) = walk(Some(usize::MAX)).or_else(|_| walk(None))?;
        if graph.is_full {
            return Err(Doubt { address: ByteAddress(0), reason: Reason::TooLong });
        }
        let may_diverge = walked.excluded != Term::constant(0);
        let can_vary = |(_, term): &(Sample, Term)| may_diverge || term.known().is_none();
        let (samples, terms): (Vec<_>, Vec<_>) =
            walked.samples.into_iter().filter(can_vary).unzip();
        Ok(Self {
            script,
            model,
            samples,
            tape: Tape::compile(&graph, &terms),
            exclusion: may_diverge.then(|| Tape::compile(&graph, &[walked.excluded])),
            vectors: Vectors::best(),
        })
    }

    /// The points of a trace, in order of time. Those that no input can change are left out.
    pub fn samples(&self) -> &[Sample] {
        &self.samples
    }

    /// Traces a record for each of `randomness`, up to [`LANES`] of them.
    ///
    /// `receive` gets each sample's index and its value in each trace, in no set order. A record
    /// that goes another way has 0 wherever it does nothing at a sample's time.
    ///
    /// # Panics
    /// If there are too many records, or `inputs` has the wrong length.
    pub fn run(
        &self,
        inputs: &[u8],
        randomness: &[Randomness],
        mut receive: impl FnMut(usize, &[u8]),
    ) -> Result<(), Fault> {
        let (count, length) = (randomness.len(), self.script.input_bytes());
        assert!(count <= LANES && inputs.len() == count * length);
        let columns = || Columns::new(inputs, length, randomness);
        let mut diverged = Vec::new();
        if let Some(exclusion) = &self.exclusion {
            let mut mask = Vec::new();
            self.play(exclusion, columns(), &mut |_, lanes| mask = lanes.to_vec());
            for lane in (0..count).filter(|&lane| mask[lane] != 0) {
                diverged.push((
                    lane,
                    self.trace_one(&inputs[lane * length..][..length], randomness[lane])?,
                ));
            }
        }
        if diverged.is_empty() {
            self.play(&self.tape, columns(), &mut |index, lanes| receive(index, &lanes[..count]));
            return Ok(());
        }
        self.play(&self.tape, columns(), &mut |index, lanes| {
            let mut mended = lanes[..count].to_vec();
            diverged.iter().for_each(|(lane, trace)| mended[*lane] = trace[index]);
            receive(index, &mended);
        });
        Ok(())
    }

    /// One record's trace, from the stepping engine.
    pub fn trace_one(&self, input: &[u8], randomness: Randomness) -> Result<Vec<u8>, Fault> {
        let mut machine = self.script.start.clone();
        machine.set_randomness(randomness.after(0));
        let mut recorder = Recorder::new(self.model, &self.samples);
        let output = &mut vec![0; self.script.output_bytes()];
        self.script.run_on(&mut machine, input, output, Some(&mut recorder))?;
        Ok(recorder.trace)
    }

    fn play(&self, tape: &Tape, columns: Columns<'_>, receive: Receiver<'_>) {
        tape.run(self.vectors.level, &mut vec![Row::ZERO; tape.rows], columns, receive);
    }
}
