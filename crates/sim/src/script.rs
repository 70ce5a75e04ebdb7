//! What to do with a machine, as data, so that it can be done for many inputs or for all at once.

use image::Flash;
use isa::{ByteAddress, Cycles};

use crate::{Cause, Fault, Limits, Machine, Program, Stop};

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
    Xor(Origin, Origin),
    MoveBit { of: Origin, from: u8, to: u8 },
    Output(Origin),
    SetSp(u16),
    Run { entry: ByteAddress, is_call: bool, limits: Limits },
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

impl Script {
    /// An empty script. Every record starts from `start`.
    pub fn new(start: Machine) -> Self {
        Self { start, actions: Vec::new(), inputs: 0, kept: 0, outputs: 0 }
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

    /// Sets a data address, as [`Machine::write`] does.
    pub fn write(&mut self, address: u16, source: Source) -> Result<(), Cause> {
        self.start.read(address)?;
        self.actions.push(Action::Write(address, source.0));
        Ok(())
    }

    /// Programs flash from `start` on. Bytes past the end of flash are left out.
    pub fn write_flash(&mut self, start: ByteAddress, sources: &[Source]) {
        let origins = sources.iter().map(|source| source.0).collect();
        self.actions.push(Action::WriteFlash(start, origins));
    }

    /// The byte that a data address holds at this point of the script.
    pub fn read(&mut self, address: u16) -> Result<Source, Cause> {
        self.start.read(address)?;
        Ok(self.keep(Action::Read(address)))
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
        self.actions.push(Action::Run { entry, is_call: true, limits: limits.clone() });
    }

    /// Runs from `entry`, with no return address. The cycle limit is for this run alone.
    pub fn jump(&mut self, entry: ByteAddress, limits: &Limits) {
        self.actions.push(Action::Run { entry, is_call: false, limits: limits.clone() });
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
        self.run_on(&mut self.start.clone(), input, output)
    }

    pub(crate) fn run_on(
        &self,
        machine: &mut Machine,
        input: &[u8],
        output: &mut [u8],
    ) -> Result<Finish, Fault> {
        assert_eq!((input.len(), output.len()), (self.inputs, self.outputs));
        let mut saved = None;
        let mut kept = Vec::with_capacity(self.kept);
        let (mut finish, mut written) = (Finish::START, 0);
        for action in &self.actions {
            let value = |origin: &Origin| match *origin {
                Origin::Constant(constant) => constant,
                Origin::Input(index) => input[index],
                Origin::Kept(index) => kept[index],
            };
            // Addresses were checked when the script was written.
            match action {
                Action::Write(address, origin) => _ = machine.write(*address, value(origin)),
                Action::WriteFlash(start, origins) => {
                    reflash(machine, *start, &origins.iter().map(value).collect::<Vec<_>>());
                }
                Action::Read(address) => kept.push(machine.read(*address).unwrap_or(0)),
                Action::Xor(a, b) => kept.push(value(a) ^ value(b)),
                Action::MoveBit { of, from, to } => kept.push((value(of) >> from & 1) << to),
                Action::Output(origin) => {
                    output[written] = value(origin);
                    written += 1;
                }
                Action::SetSp(sp) => machine.set_sp(*sp),
                Action::Run { entry, is_call, limits } => {
                    let before = machine.cycles();
                    if *is_call {
                        machine.call(*entry)?;
                    } else {
                        machine.jump(*entry);
                    }
                    let stop = run_for(machine, limits)?;
                    finish.add(machine.cycles() - before, stop);
                }
                Action::Save => saved = Some(machine.clone()),
                Action::Restore => *machine = saved.as_ref().unwrap_or(&self.start).clone(),
            }
        }
        Ok(finish)
    }
}

/// Runs with a cycle limit that counts from now.
fn run_for(machine: &mut Machine, limits: &Limits) -> Result<Stop, Fault> {
    let mut from_now = limits.clone();
    from_now.max_cycles = Cycles(limits.max_cycles.0.saturating_add(machine.cycles().0));
    machine.run(&from_now).map_err(|mut fault| {
        if let Cause::CycleLimit(limit) = &mut fault.cause {
            *limit = limits.max_cycles;
        }
        fault
    })
}

fn reflash(machine: &mut Machine, start: ByteAddress, bytes: &[u8]) {
    let mut flash: Flash = machine.program().0.programmed.clone();
    flash.write(start, bytes);
    machine.reflash(&Program::new(&flash, machine.program().device()));
}
