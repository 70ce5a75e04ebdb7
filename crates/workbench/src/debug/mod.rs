//! The debugger behind both the TUI and the GDB server.
//!
//! A [`Debuggee`] is given a [`Motion`], and is then advanced a time slice at a time until it
//! pauses, so that its caller can look for Ctrl-C in between.
//!
//! It goes back by replaying from a snapshot. What lay ahead is then forgotten, the user's edits
//! included, and is run afresh on the way forward.

mod call_stack;
mod history;
#[cfg(test)]
mod tests;
mod triggers;

use std::sync::Arc;

use isa::{Cycles, Flow, Opcode};
use sim::{Cause, Fault, Limits, Machine, Stop};

use self::call_stack::CallStack;
pub use self::call_stack::Frame;
use self::history::{History, Moment};
use self::triggers::{Event, Watcher};
pub use self::triggers::{Hit, Triggers, Watchpoint};

/// Some milliseconds of the host's time.
const TIME_SLICE: Cycles = Cycles(500_000);

/// A way to move through a program.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Motion {
    /// One instruction, or the way into an interrupt.
    Step,
    /// One instruction or a whole call, with any interrupts that come meanwhile.
    Over,
    /// Through the current function's `ret`.
    Out,
    /// To a breakpoint, a watched access or the end.
    Continue,
    /// One instruction backwards.
    Back,
    /// Back to the start.
    Restart,
    /// Backwards to a breakpoint, a watched access or the start.
    ReverseContinue,
}

/// Why a motion ended.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Pause {
    /// It went as far as it was asked to.
    Done,
    /// The next instruction has a breakpoint. Single steps do not look for those.
    Breakpoint,
    /// The instruction just run, or just undone, made a watched access.
    Watchpoint(Hit),
    /// The program can go no further.
    Ended(Result<Stop, Fault>),
    /// There is nothing earlier to go back to.
    StartOfHistory,
}

/// A program under the debugger. Clones are cheap, and move on by themselves.
#[derive(Clone)]
pub struct Debuggee {
    /// The machine that each call starts from. When one call stops, the next begins.
    calls: Arc<[(Machine, Limits)]>,
    now: Moment,
    history: History,
    motion: Motion,
    /// The stack pointer before each call that was made since the motion began, and is still open.
    open_calls: Vec<u16>,
    /// As that, the number of interrupt handlers.
    open_handlers: u32,
    serial: Vec<u8>,
    /// How many of the run's serial bytes have gone into `serial`. It is ahead after going back.
    delivered: usize,
}

impl Debuggee {
    /// Paused before `machine`'s next instruction.
    pub fn new(machine: Machine, limits: Limits) -> Self {
        Self::of_calls(Arc::new([(machine, limits)]), false)
    }

    /// Several runs in turn, as if they were one, with [`Self::frames`]. There must be at least one.
    pub(crate) fn with_call_stack(calls: Arc<[(Machine, Limits)]>) -> Self {
        Self::of_calls(calls, true)
    }

    fn of_calls(calls: Arc<[(Machine, Limits)]>, has_call_stack: bool) -> Self {
        let now = Moment {
            machine: calls[0].0.clone(),
            call: 0,
            steps: 0,
            sent: 0,
            passed: None,
            call_stack: has_call_stack.then(CallStack::default),
            is_edited: false,
        };
        Self {
            calls,
            history: History::new(&now),
            now,
            motion: Motion::Continue,
            open_calls: Vec::new(),
            open_handlers: 0,
            serial: Vec::new(),
            delivered: 0,
        }
    }

    /// The machine, before its next instruction.
    pub fn machine(&self) -> &Machine {
        &self.now.machine
    }

    /// The cycles since the start.
    pub(crate) fn elapsed(&self) -> Cycles {
        self.now.machine.cycles() - self.calls[0].0.cycles()
    }

    /// The calls and interrupts that have not returned, the innermost first.
    pub(crate) fn frames(&self) -> Vec<Frame> {
        self.now.call_stack.iter().flat_map(CallStack::frames).collect()
    }

    pub(crate) fn is_edited(&self) -> bool {
        self.now.is_edited
    }

    pub(crate) fn is_in_last_call(&self) -> bool {
        self.now.call + 1 == self.calls.len()
    }

    /// The stop that came with the last instruction, such as the outermost `ret`.
    pub fn passed_stop(&self) -> Option<Stop> {
        let (pc, sp, stop) = self.now.passed?;
        ((pc, sp) == (self.now.machine.pc(), self.now.machine.sp())).then_some(stop)
    }

    /// Changes the machine. Going back past this moment undoes the change.
    pub fn edit<T>(&mut self, change: impl FnOnce(&mut Machine) -> T) -> T {
        let result = change(&mut self.now.machine);
        self.now.is_edited = true;
        self.history.record_edit(&self.now);
        self.delivered = self.now.sent;
        result
    }

    /// Takes what the USARTs have sent. What is only sent again, after going back, is left out.
    pub fn take_serial(&mut self) -> Vec<u8> {
        std::mem::take(&mut self.serial)
    }

    /// How many bytes have been sent up to this moment, and how many [`Self::take_serial`] has
    /// given that still belong to this run.
    pub(crate) fn serial_counts(&self) -> (usize, usize) {
        (self.now.sent, self.delivered)
    }

    /// Sets the motion that [`Self::advance`] makes.
    pub fn resume(&mut self, motion: Motion) {
        (self.motion, self.open_handlers) = (motion, 0);
        self.open_calls.clear();
    }

    /// Goes on with the motion for a time slice at most. Gives the reason, if it has paused.
    pub fn advance(&mut self, triggers: &Triggers) -> Option<Pause> {
        match self.motion {
            Motion::Restart => {
                *self = Self::of_calls(self.calls.clone(), self.now.call_stack.is_some());
                Some(Pause::Done)
            }
            Motion::Back | Motion::ReverseContinue if self.is_at_start() => {
                Some(Pause::StartOfHistory)
            }
            Motion::Back => Some(self.step_back(triggers)),
            Motion::ReverseContinue => self.run_back(triggers),
            _ => self.passed_stop().map(|it| Pause::Ended(Ok(it))).or_else(|| self.run(triggers)),
        }
    }

    fn run(&mut self, triggers: &Triggers) -> Option<Pause> {
        let end = self.now.machine.cycles() + TIME_SLICE;
        if self.motion == Motion::Continue && triggers.is_empty() && self.is_in_last_call() {
            return self.run_untriggered(end).map(Pause::Ended);
        }
        while self.now.machine.cycles() < end {
            let (step, pause) = self.step(&triggers.watchpoints);
            if pause.is_some() || self.motion == Motion::Step {
                return pause.or(Some(Pause::Done));
            }
            if self.is_at_breakpoint(triggers) {
                return Some(Pause::Breakpoint);
            }
            if self.motion != Motion::Continue && step.is_none_or(|it| self.completes_motion(it)) {
                return Some(Pause::Done);
            }
        }
        None
    }

    /// The instruction after `sleep` is not reached until the chip has woken.
    fn is_at_breakpoint(&self, triggers: &Triggers) -> bool {
        triggers.breakpoints.contains(&self.now.machine.pc()) && !self.now.machine.is_asleep()
    }

    /// Follows calls and returns, for [`Motion::Over`] and [`Motion::Out`].
    fn completes_motion(&mut self, event: Event) -> bool {
        let step = match event {
            Event::Instruction(step) if self.open_handlers == 0 => step,
            Event::Instruction(step) => {
                self.open_handlers -= u32::from(step.instruction.opcode() == Opcode::Reti);
                return false;
            }
            Event::Interrupt => {
                self.open_handlers += 1;
                return false;
            }
            Event::Reset => return true,
        };
        let (device, is_over) = (self.now.machine.program().device(), self.motion == Motion::Over);
        let mut has_left = false;
        match step.instruction.flow(step.address.word(), device) {
            // A call to the next instruction may only be making room on the stack.
            Flow::Call(_)
                if is_over && self.open_calls.is_empty() && step.next.0 == step.address.0 + 2 => {}
            Flow::Call(_) | Flow::IndirectCall => {
                self.open_calls.push(step.sp + u16::from(device.return_address_bytes()));
            }
            Flow::Return => {
                has_left = !self.open_calls.contains(&step.sp);
                self.open_calls.retain(|&sp| sp > step.sp);
            }
            _ => {}
        }
        if is_over { self.open_calls.is_empty() } else { has_left }
    }

    /// Runs as fast as it can. Gives the ending, if it comes before `end`.
    fn run_untriggered(&mut self, end: Cycles) -> Option<Result<Stop, Fault>> {
        let mut limits = self.calls[self.now.call].1.clone();
        let is_cut_short = end < limits.max_cycles;
        limits.max_cycles = limits.max_cycles.min(end);
        let (before, mut sent) = (self.now.machine.steps(), Vec::new());
        let Moment { machine, call_stack, .. } = &mut self.now;
        let ending = match call_stack {
            Some(call_stack) => machine.run_observed(&limits, call_stack),
            None => machine.run_with_serial(&limits, |it| sent.extend_from_slice(it)),
        };
        sent.extend(machine.take_serial());
        let is_out_of_time = matches!(ending, Err(Fault { cause: Cause::CycleLimit(_), .. }));
        let ending = (!(is_out_of_time && is_cut_short)).then_some(ending);
        self.record(self.now.machine.steps() - before, &sent, &ending);
        ending
    }

    /// Makes one step, if it can. Gives that, and a hit or else the program's end.
    fn step(&mut self, watchpoints: &[Watchpoint]) -> (Option<Event>, Option<Pause>) {
        let now = &mut self.now;
        let mut watcher = Watcher::new(watchpoints, &now.machine);
        let limits = &self.calls[now.call].1;
        let mut ending = match &mut now.call_stack {
            Some(call_stack) => now.machine.step(limits, &mut (&mut watcher, call_stack)),
            None => now.machine.step(limits, &mut watcher),
        }
        .transpose();
        watcher.finish(&now.machine);
        let sent = now.machine.take_serial();
        // The next call's machine was set up from the unedited run, so an edited run ends here.
        let next = self.calls.get(now.call + 1).filter(|_| !now.is_edited);
        if let (Some(Ok(_)), Some((next, _))) = (&ending, next) {
            now.call_stack = now.call_stack.take().map(|_| CallStack::default());
            (now.machine, now.call, ending) = (next.clone(), now.call + 1, None);
            // It still holds what the calls before it sent.
            now.machine.take_serial();
        }
        self.record((watcher.step.is_some() || ending.is_none()).into(), &sent, &ending);
        (watcher.step, watcher.hit.map(Pause::Watchpoint).or(ending.map(Pause::Ended)))
    }

    /// Accounts for `steps` that the machine has just made.
    fn record(&mut self, steps: u64, sent: &[u8], ending: &Option<Result<Stop, Fault>>) {
        let now = &mut self.now;
        self.serial.extend(sent.iter().skip(self.delivered - now.sent));
        (now.steps, now.sent) = (now.steps + steps, now.sent + sent.len());
        self.delivered = self.delivered.max(now.sent);
        let pc = now.machine.pc();
        if let Some(Ok(stop @ (Stop::Return | Stop::Until))) = *ending
            && self.calls[now.call].1.until != Some(pc)
        {
            now.passed = Some((pc, now.machine.sp(), stop));
        }
        self.history.record(now);
    }

    fn is_at_start(&self) -> bool {
        self.now.steps == self.history.first_step()
    }

    fn step_back(&mut self, triggers: &Triggers) -> Pause {
        let step = self.now.steps - 1;
        self.rewind(step);
        // Running the instruction again shows what it accesses.
        let mut watcher = Watcher::new(&triggers.watchpoints, &self.now.machine);
        let mut after = self.now.machine.clone();
        _ = after.step(&self.calls[self.now.call].1, &mut watcher);
        watcher.finish(&after);
        watcher.hit.map_or(Pause::Done, Pause::Watchpoint)
    }

    /// Goes back to the last trigger since the last snapshot, or else to that snapshot.
    fn run_back(&mut self, triggers: &Triggers) -> Option<Pause> {
        if triggers.is_empty() {
            self.rewind(self.history.first_step());
            return Some(Pause::StartOfHistory);
        }
        let end = self.now.steps;
        self.restore(end - 1);
        let mut last = (self.now.steps, None);
        for step in self.now.steps..end {
            if self.is_at_breakpoint(triggers) {
                last = (step, Some(Pause::Breakpoint));
            }
            if let (_, hit @ Some(Pause::Watchpoint(_))) = self.step(&triggers.watchpoints) {
                last = (step, hit);
            }
        }
        self.rewind(last.0);
        last.1
    }

    fn rewind(&mut self, step: u64) {
        self.restore(step);
        for _ in self.now.steps..step {
            self.step(&[]);
        }
    }

    /// Goes to the last snapshot at or before `step`.
    fn restore(&mut self, step: u64) {
        let (snapshot, undone_edit) = self.history.truncate(step);
        self.now = snapshot;
        if let Some(edit) = undone_edit {
            // Without the edit, what the program sends from there on may differ.
            self.delivered = edit.sent;
        }
    }
}
