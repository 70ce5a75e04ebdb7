//! Running a machine until there is something to tell GDB.

use std::collections::BTreeSet;

use gdbstub::common::Signal;
use gdbstub::stub::SingleThreadStopReason;
use image::Flash;
use isa::{ByteAddress, Cycles};
use sim::{Cause, Fault, Limits, Machine, Stop};
use workbench::program::Loaded;

use super::watch::{Watcher, Watchpoint};
use crate::console::Console;

/// How long the program runs between looks at the connection: some milliseconds.
const SLICE: Cycles = Cycles(500_000);

pub type StopReason = SingleThreadStopReason<u32>;
pub type Ending = Result<Stop, Fault>;

/// The program under the debugger.
pub struct Debuggee<'a> {
    loaded: &'a Loaded,
    limits: &'a Limits,
    console: &'a mut Console,
    pub machine: &'a mut Machine,
    /// The program with GDB's changes. Unlike the machine's copy, it knows what is unprogrammed.
    pub flash: Flash,
    pub software_breakpoints: BTreeSet<ByteAddress>,
    pub hardware_breakpoints: BTreeSet<ByteAddress>,
    pub watchpoints: Vec<Watchpoint>,
    pub is_stepping: bool,
    /// Text for GDB's console, to be sent before the next stop.
    pub message: Option<String>,
    /// A stop that came after its instruction, so that the machine would not find it again.
    passed: Option<(Position, Stop)>,
    /// The ending that GDB was last told of, and the instruction count then.
    announced: Option<(Position, u64, Ending)>,
}

/// The program counter and SP. GDB puts both back after it calls a function.
type Position = (ByteAddress, u16);

impl<'a> Debuggee<'a> {
    pub fn new(
        loaded: &'a Loaded,
        machine: &'a mut Machine,
        limits: &'a Limits,
        console: &'a mut Console,
    ) -> Self {
        Self {
            loaded,
            limits,
            console,
            machine,
            flash: loaded.image.flash.clone(),
            software_breakpoints: BTreeSet::new(),
            hardware_breakpoints: BTreeSet::new(),
            watchpoints: Vec::new(),
            is_stepping: false,
            message: None,
            passed: None,
            announced: None,
        }
    }

    /// Runs one step or one slice. Gives the reason, if the program has stopped.
    pub fn advance(&mut self) -> Option<StopReason> {
        if let Some(stop) = self.passed_stop() {
            return Some(self.announce(Ok(stop)));
        }
        let end = self.machine.cycles() + SLICE;
        if self.is_stepping {
            self.step().or(Some(StopReason::DoneStep))
        } else if self.software_breakpoints.is_empty()
            && self.hardware_breakpoints.is_empty()
            && self.watchpoints.is_empty()
        {
            self.run_until(end).map(|ending| self.announce(ending))
        } else {
            loop {
                let reason = self.breakpoint().or_else(|| self.step());
                if reason.is_some() || self.machine.cycles() >= end {
                    return reason;
                }
            }
        }
    }

    /// How the run has ended, if the program still stands there.
    pub fn ending(&self) -> Option<Ending> {
        let now = (self.position(), self.machine.instructions());
        let announced = self.announced.as_ref().filter(|(at, count, _)| (*at, *count) == now);
        self.passed_stop().map(Ok).or(announced.map(|(.., ending)| ending.clone()))
    }

    /// The stop that the program has already passed, if running on would miss it.
    pub fn passed_stop(&self) -> Option<Stop> {
        self.passed.filter(|(at, _)| *at == self.position()).map(|(_, stop)| stop)
    }

    fn position(&self) -> Position {
        (self.machine.pc(), self.machine.sp())
    }

    fn breakpoint(&self) -> Option<StopReason> {
        let pc = self.machine.pc();
        if self.software_breakpoints.contains(&pc) {
            Some(StopReason::SwBreak(()))
        } else {
            self.hardware_breakpoints.contains(&pc).then_some(StopReason::HwBreak(()))
        }
    }

    fn step(&mut self) -> Option<StopReason> {
        let mut watcher = Watcher::new(&self.watchpoints, self.machine);
        let result = self.machine.step(self.limits, &mut watcher);
        let hit = watcher.hit(self.machine).filter(|_| result.is_ok());
        let sent = self.machine.take_serial();
        if !sent.is_empty() {
            self.console.receive(&sent);
        }
        let ending = result.transpose().inspect(|ending| self.remember(ending));
        match hit {
            Some((kind, addr)) => Some(StopReason::Watch { tid: (), kind, addr }),
            None => ending.map(|ending| self.announce(ending)),
        }
    }

    /// Runs on the tuned engine. Gives the ending, if it comes before `end`.
    fn run_until(&mut self, end: Cycles) -> Option<Ending> {
        let mut limits = self.limits.clone();
        limits.max_cycles = limits.max_cycles.min(end);
        let ending = self.machine.run_with_serial(&limits, |bytes| self.console.receive(bytes));
        self.remember(&ending);
        match ending {
            Err(Fault { cause: Cause::CycleLimit(_), .. }) if end < self.limits.max_cycles => None,
            ending => Some(ending),
        }
    }

    fn remember(&mut self, ending: &Ending) {
        if let Ok(stop @ (Stop::Return | Stop::Until)) = *ending {
            self.passed = Some((self.position(), stop));
        }
    }

    /// An ending first stops the program, so that its state can be inspected, and then ends it.
    fn announce(&mut self, ending: Ending) -> StopReason {
        let announcement = Some((self.position(), self.machine.instructions(), ending.clone()));
        let is_repeated = self.announced == announcement;
        self.announced = announcement;
        match ending {
            Ok(_) if is_repeated => StopReason::Exited(0),
            Err(fault) if is_repeated => StopReason::Terminated(signal(fault.cause)),
            Ok(stop) => {
                self.message = Some(format!(
                    "The run has ended ({}) at {}, after {} cycles.",
                    stop.name(),
                    self.loaded.locate(self.machine.pc()),
                    self.machine.cycles()
                ));
                // GDB takes SIGTRAP for the end of a step, and may silently step again.
                StopReason::Signal(if self.is_stepping { Signal::SIGSTOP } else { Signal::SIGTRAP })
            }
            Err(fault) => {
                self.message = Some(format!("Fault {}", self.loaded.explain(&fault)));
                StopReason::Signal(signal(fault.cause))
            }
        }
    }
}

fn signal(cause: Cause) -> Signal {
    match cause {
        Cause::CycleLimit(_) => Signal::SIGXCPU,
        Cause::OutsideData { .. }
        | Cause::OutsideFlash { .. }
        | Cause::StackOutsideSram { .. }
        | Cause::StackInStaticData { .. } => Signal::SIGSEGV,
        _ => Signal::SIGILL,
    }
}
