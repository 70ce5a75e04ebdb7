//! Moving by instruction or by line of C, and saying why a motion ended.

use std::collections::BTreeSet;

use isa::ByteAddress;
use sim::{Fault, Stop};

use super::Debugger;
use crate::debug::{Frame, Motion, Pause, Triggers, Watchpoint};
use crate::harness::Phase;
use crate::program::address::DATA_OFFSET;

/// How much of the latest serial output is kept.
const SERIAL_BYTES: usize = 4096;

impl Debugger {
    /// Moves. Any motion but a single step ends early at a breakpoint or a watched write.
    pub fn go(&mut self, motion: Motion) {
        self.go_while(motion, &|| true);
    }

    /// As [`Self::go`], and pauses within some milliseconds once `goes_on` says no.
    pub fn go_while(&mut self, motion: Motion, goes_on: &dyn Fn() -> bool) {
        // Where the last instruction could not run, a step back is a step out of the ending.
        let is_stuck = self.is_over() && self.debuggee.passed_stop().is_none();
        (self.has_ended, self.reason) = (false, None);
        if motion == Motion::Back && is_stuck {
            return;
        }
        let pause = match motion {
            Motion::Step | Motion::Over | Motion::Back if self.is_stepping_by_line() => {
                self.run_to_another_line(motion, goes_on)
            }
            Motion::Step | Motion::Back => self.run(motion, &Triggers::default(), goes_on),
            _ => self.run(motion, &self.triggers(), goes_on),
        };
        let is_at_breakpoint = self.breakpoints.contains(&self.machine().pc());
        self.reason = match pause {
            None => Some("paused".into()),
            Some(Pause::Breakpoint) => is_at_breakpoint.then(|| "breakpoint".into()),
            Some(Pause::Watchpoint(hit)) => {
                let (by, to) = (self.loaded().locate(hit.instruction), hit.address - DATA_OFFSET);
                Some(format!("{by} wrote to {to:#06x}"))
            }
            Some(Pause::Ended(ending)) => {
                self.has_ended = true;
                Some(self.describe(&ending))
            }
            Some(Pause::Done | Pause::StartOfHistory) => None,
        };
    }

    /// Whether a step from here goes to another line. In assembly source it is one instruction.
    pub fn is_stepping_by_line(&self) -> bool {
        let lines = self.listing.source_lines();
        let own = self.listing.line_of(self.machine().pc()).and_then(|line| lines.get(line));
        self.steps_by_line
            && own.map_or_else(|| lines.iter().any(|it| it.is_compiled), |it| it.is_compiled)
    }

    fn triggers(&self) -> Triggers {
        let watched = self.watched.iter().map(|&address| DATA_OFFSET + u32::from(address));
        let on_write = |at| Watchpoint { addresses: at..at + 1, on_read: false, on_write: true };
        Triggers {
            breakpoints: self.breakpoints.clone(),
            watchpoints: watched.map(on_write).collect(),
        }
    }

    /// Gives no reason if `goes_on` ended it.
    fn run(
        &mut self,
        motion: Motion,
        triggers: &Triggers,
        goes_on: &dyn Fn() -> bool,
    ) -> Option<Pause> {
        self.debuggee.resume(motion);
        while goes_on() {
            let pause = self.debuggee.advance(triggers);
            self.collect_serial();
            if pause.is_some() {
                return pause;
            }
        }
        None
    }

    fn collect_serial(&mut self) {
        let (new, (_, end)) = (self.debuggee.take_serial(), self.debuggee.serial_counts());
        // A restart, an edit or its undoing takes back what was sent after it.
        let taken_back = (self.serial_end + new.len()).saturating_sub(end);
        self.serial.truncate(self.serial.len().saturating_sub(taken_back));
        self.serial.extend(new);
        self.serial.drain(..self.serial.len().saturating_sub(SERIAL_BYTES));
        self.serial_end = end;
    }

    /// Code with no source, such as a library's, is run through.
    fn run_to_another_line(&mut self, motion: Motion, goes_on: &dyn Fn() -> bool) -> Option<Pause> {
        let (mut triggers, pc) = (self.triggers(), self.machine().pc());
        let (listing, own) = (self.listing.clone(), self.listing.line_of(pc));
        let starts = listing.source_lines().iter().enumerate().flat_map(|(index, line)| {
            // From the middle of a line, a step back goes to its start.
            let is_behind = motion == Motion::Back && !line.starts.contains(&pc);
            if Some(index) != own || is_behind { &line.starts[..] } else { &[] }
        });
        let mut starts: BTreeSet<ByteAddress> = starts.copied().collect();
        let has_source = own.is_some_and(|line| line < listing.source_lines().len());
        match motion {
            Motion::Back => {
                let triggers = Triggers { breakpoints: starts, watchpoints: Vec::new() };
                self.run(Motion::ReverseContinue, &triggers, goes_on)
            }
            // Over the start-up code's call of `main` would be over the whole program.
            _ if motion == Motion::Step || !has_source => {
                triggers.breakpoints.append(&mut starts);
                self.run(Motion::Continue, &triggers, goes_on)
            }
            _ => loop {
                let pause = self.run(Motion::Over, &triggers, goes_on);
                if pause != Some(Pause::Done) || starts.contains(&self.machine().pc()) {
                    return pause;
                }
            },
        }
    }

    fn describe(&self, ending: &Result<Stop, Fault>) -> String {
        match (ending, self.machine().exit_code()) {
            (Err(fault), _) => format!("fault {}", self.loaded().explain(fault)),
            (Ok(_), Some(code)) => format!("exited with {code}"),
            (Ok(Stop::Time), _) => "its time is up (--for sets it)".into(),
            (Ok(stop), _) if self.routine == Phase::Program => format!("stop: {}", stop.name()),
            (Ok(_), _) if self.debuggee.is_in_last_call() => "returned".into(),
            (Ok(_), _) => "returned; an edit cannot be carried into the next call".into(),
        }
    }

    /// The calls and interrupts that led here, the innermost first.
    pub fn call_stack(&self) -> Vec<Frame> {
        self.debuggee.frames()
    }
}
