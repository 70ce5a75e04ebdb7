//! What to do with a machine, as data, so that it can be done for many inputs or for all at once.

use isa::{ByteAddress, Cycles};

use crate::part::Part;
use crate::{Cause, Fault, Limits, Machine, Randomness, Stop};

/// Writes, calls and reads on a machine, which turn a record of input bytes into one of outputs.
///
/// [`Script::run`] follows it for one record, [`Lanes`](crate::Lanes) for many, and
/// [`Script::prove_constant_time`] for every record there is.
#[derive(Clone, Debug)]
pub struct Script {
    pub(crate) start: Machine,
    pub(crate) actions: Vec<Action>,
    inputs: usize,
    /// How many bytes it reads or works out.
    kept: usize,
    outputs: usize,
    is_tracing: bool,
    pub(crate) part: Part,
}

/// A byte that a [`Script`] can write or output.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Source(pub(crate) Origin);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Origin {
    Constant(u8),
    Input(usize),
    Kept(usize),
}

impl From<u8> for Source {
    fn from(constant: u8) -> Self {
        Self(Origin::Constant(constant))
    }
}

#[derive(Clone, Debug)]
pub(crate) enum Action {
    Write(u16, Origin),
    WriteFlash(ByteAddress, Vec<Origin>),
    Read(u16),
    Random,
    Xor(Origin, Origin),
    MoveBit { of: Origin, from: u8, to: u8 },
    Output(Origin),
    SetSp(u16),
    Run { entry: ByteAddress, is_call: bool, is_traced: bool, limits: Limits },
    Save,
    Restore,
}

/// How a script ended for one record.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Finish {
    /// The cycles of all its runs together.
    pub cycles: Cycles,
    /// The first `break` or halt that ended one of its runs, or else how the last one ended.
    pub stop: Stop,
}

impl Finish {
    pub(crate) const START: Self = Self { cycles: Cycles(0), stop: Stop::Return };

    pub(crate) fn add(&mut self, cycles: Cycles, stop: Stop) {
        self.cycles += cycles;
        if matches!(self.stop, Stop::Return | Stop::Until) {
            self.stop = stop;
        }
    }
}

/// What runs a script's traced runs, and takes their samples.
pub(crate) trait TracedRuns {
    fn run(&mut self, machine: &mut Machine, limits: &Limits) -> Result<Stop, Fault>;
}

impl Script {
    /// An empty script. Every record starts from `start`.
    pub fn new(start: Machine) -> Self {
        let (actions, part) = Default::default();
        Self { start, actions, inputs: 0, kept: 0, outputs: 0, is_tracing: false, part }
    }

    /// The length of an input record.
    pub fn input_bytes(&self) -> usize {
        self.inputs
    }

    /// The length of an output record.
    pub fn output_bytes(&self) -> usize {
        self.outputs
    }

    /// Adds `count` bytes to the input record.
    pub fn inputs(&mut self, count: usize) -> Vec<Source> {
        self.inputs += count;
        (self.inputs - count..self.inputs).map(|index| Source(Origin::Input(index))).collect()
    }

    /// Adds a byte to the output record.
    pub fn output(&mut self, source: Source) {
        self.outputs += 1;
        self.actions.push(Action::Output(source.0));
    }

    /// Sets a [cell](isa::MemoryMap#cells), as [`Machine::set_cell`] does.
    pub fn write(&mut self, cell: u16, source: Source) -> Result<(), Cause> {
        self.start.cell(cell)?;
        self.actions.push(Action::Write(cell, source.0));
        Ok(())
    }

    /// Programs flash from `start` on. Bytes past the end of flash are left out.
    pub fn write_flash(&mut self, start: ByteAddress, sources: &[Source]) {
        let origins = sources.iter().map(|source| source.0).collect();
        self.actions.push(Action::WriteFlash(start, origins));
    }

    /// The byte that a [cell](isa::MemoryMap#cells) holds at this point of the script.
    pub fn read(&mut self, cell: u16) -> Result<Source, Cause> {
        self.start.cell(cell)?;
        Ok(self.keep(Action::Read(cell)))
    }

    /// The next byte of the machine's randomness, which is [`Randomness::of_record`].
    pub fn random(&mut self) -> Source {
        self.keep(Action::Random)
    }

    /// Sets whether a [`Tracer`](crate::Tracer) samples the runs from here on. At first it does not.
    pub fn trace(&mut self, is_tracing: bool) {
        self.is_tracing = is_tracing;
    }

    /// Samples the traced runs only from when they first reach `from` until they next reach `until`.
    ///
    /// `None` is their start, or their end. The samples' cycles count from `from`, so traces line up
    /// there. A [`Survey`](crate::Survey) says whether each record came to the two places.
    pub fn trace_between(&mut self, from: Option<ByteAddress>, until: Option<ByteAddress>) {
        self.part = Part { from, until };
    }

    /// The XOR of two bytes.
    pub fn xor(&mut self, a: Source, b: Source) -> Source {
        self.keep(Action::Xor(a.0, b.0))
    }

    /// A byte whose bit `to` is bit `from` of `source`, and whose other bits are clear.
    pub fn move_bit(&mut self, source: Source, from: u8, to: u8) -> Source {
        self.keep(Action::MoveBit { of: source.0, from: from % 8, to: to % 8 })
    }

    fn keep(&mut self, action: Action) -> Source {
        self.actions.push(action);
        self.kept += 1;
        Source(Origin::Kept(self.kept - 1))
    }

    /// Sets the stack pointer.
    pub fn set_sp(&mut self, sp: u16) {
        self.actions.push(Action::SetSp(sp));
    }

    /// Calls the routine at `entry` and runs it. The cycle limit is for this run alone.
    pub fn call(&mut self, entry: ByteAddress, limits: &Limits) {
        self.actions.push(Action::Run {
            entry,
            is_call: true,
            is_traced: self.is_tracing,
            limits: limits.clone(),
        });
    }

    /// Runs from `entry`, with no return address. The cycle limit is for this run alone.
    pub fn jump(&mut self, entry: ByteAddress, limits: &Limits) {
        self.actions.push(Action::Run {
            entry,
            is_call: false,
            is_traced: self.is_tracing,
            limits: limits.clone(),
        });
    }

    /// Remembers the machine as it is at this point.
    pub fn save(&mut self) {
        self.actions.push(Action::Save);
    }

    /// Goes back to the machine of the last [`Self::save`], or to the start.
    pub fn restore(&mut self) {
        self.actions.push(Action::Restore);
    }

    /// Follows the script on one machine. After a fault, the rest of `output` is left as it was.
    ///
    /// # Panics
    /// If a record has the wrong length.
    pub fn run(&self, input: &[u8], output: &mut [u8]) -> Result<Finish, Fault> {
        self.run_on(&mut self.machine_for(input), input, output, None)
    }

    /// As [`Self::run`], on a machine that is used again and again.
    pub(crate) fn rerun(
        &self,
        machine: &mut Machine,
        input: &[u8],
        output: &mut [u8],
    ) -> Result<Finish, Fault> {
        machine.copy_from(&self.start);
        machine.set_randomness(Randomness::of_record(input));
        self.run_on(machine, input, output, None)
    }

    pub(crate) fn may_draw(&self) -> bool {
        self.start.program().random_routine().is_some()
            || self.actions.iter().any(|action| matches!(action, Action::Random))
    }

    pub(crate) fn machine_for(&self, input: &[u8]) -> Machine {
        let mut machine = self.start.clone();
        machine.set_randomness(Randomness::of_record(input));
        machine
    }

    /// `tracer` has the runs that are traced.
    pub(crate) fn run_on(
        &self,
        machine: &mut Machine,
        input: &[u8],
        output: &mut [u8],
        mut tracer: Option<&mut dyn TracedRuns>,
    ) -> Result<Finish, Fault> {
        let mut playback = self.play(machine, input, output);
        let mut finish = Finish::START;
        while let Some(Action::Run { is_traced, .. }) = playback.actions.first() {
            let (stop, cycles) = playback.run(|machine, limits| match &mut tracer {
                Some(tracer) if *is_traced => tracer.run(machine, limits),
                _ => machine.run(limits),
            })?;
            finish.add(cycles, stop);
            playback.advance();
        }
        Ok(finish)
    }

    /// Follows the script up to its first run, from `machine` in place of its own start.
    ///
    /// # Panics
    /// If a record has the wrong length.
    pub fn play<'a>(
        &'a self,
        machine: &'a mut Machine,
        input: &'a [u8],
        output: &'a mut [u8],
    ) -> Playback<'a> {
        assert_eq!((input.len(), output.len()), (self.inputs, self.outputs));
        let mut playback = Playback {
            script: self,
            actions: &self.actions,
            randomness: machine.randomness(),
            machine,
            saved: None,
            input,
            kept: Vec::with_capacity(self.kept),
            output,
            written: 0,
        };
        playback.advance();
        playback
    }
}

/// A [`Script`] that is being followed for one record, and that waits before and after each run.
#[derive(Debug)]
pub struct Playback<'a> {
    script: &'a Script,
    /// Those that are still to do.
    actions: &'a [Action],
    randomness: Randomness,
    machine: &'a mut Machine,
    saved: Option<Machine>,
    input: &'a [u8],
    kept: Vec<u8>,
    output: &'a mut [u8],
    written: usize,
}

impl Playback<'_> {
    /// The machine as it is now.
    pub fn machine(&self) -> &Machine {
        self.machine
    }

    /// The output record so far.
    pub fn output(&self) -> &[u8] {
        &self.output[..self.written]
    }

    /// Enters the next run, has `engine` take it to its end, and gives its stop and its cycles.
    ///
    /// # Panics
    /// If the script is not waiting before a run.
    pub fn run(
        &mut self,
        engine: impl FnOnce(&mut Machine, &Limits) -> Result<Stop, Fault>,
    ) -> Result<(Stop, Cycles), Fault> {
        let [Action::Run { entry, is_call, limits, .. }, rest @ ..] = self.actions else {
            panic!("the script is not waiting before a run");
        };
        self.actions = rest;
        let before = self.machine.cycles();
        if *is_call {
            self.machine.call(*entry)?;
        } else {
            self.machine.jump(*entry);
        }
        let mut from_now = limits.clone();
        from_now.max_cycles = Cycles(limits.max_cycles.0.saturating_add(before.0));
        from_now.time = limits.time.map(|time| time + before);
        let stop = engine(self.machine, &from_now).map_err(|mut fault| {
            if let Cause::CycleLimit(limit) = &mut fault.cause {
                *limit = limits.max_cycles;
            }
            fault
        })?;
        Ok((stop, self.machine.cycles() - before))
    }

    /// Does all that comes before the next run, or before the end.
    pub fn advance(&mut self) {
        let Self { machine, kept, .. } = self;
        while let [action, rest @ ..] = self.actions {
            let value = |origin: &Origin| match *origin {
                Origin::Constant(constant) => constant,
                Origin::Input(index) => self.input[index],
                Origin::Kept(index) => kept[index],
            };
            // Cells were checked when the script was written.
            match action {
                Action::Run { .. } => return,
                Action::Write(cell, origin) => _ = machine.set_cell(*cell, value(origin)),
                Action::WriteFlash(start, origins) => {
                    let bytes: Vec<u8> = origins.iter().map(value).collect();
                    machine.reflash(&machine.program().with_bytes(*start, &bytes));
                }
                Action::Read(cell) => kept.push(machine.cell(*cell).unwrap_or(0)),
                Action::Random => kept.push(machine.draw_random()),
                Action::Xor(a, b) => kept.push(value(a) ^ value(b)),
                Action::MoveBit { of, from, to } => kept.push((value(of) >> from & 1) << to),
                Action::Output(origin) => {
                    self.output[self.written] = value(origin);
                    self.written += 1;
                }
                Action::SetSp(sp) => machine.set_sp(*sp),
                Action::Save => self.saved = Some(machine.clone()),
                Action::Restore => {
                    let saved = self.saved.as_ref();
                    machine.copy_from(saved.unwrap_or(&self.script.start));
                    let drawn = saved.map_or(0, |it| it.randomness().drawn());
                    machine.set_randomness(self.randomness.after(drawn));
                }
            }
            self.actions = rest;
        }
    }
}
