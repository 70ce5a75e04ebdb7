//! The debugger tab's commands.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use workbench::{Debugger, Error, Motion, Phase};

use super::moved;
use crate::build::Entry;
use crate::command::Command;
use crate::debugging::Debugging;
use crate::job::Job;
use crate::state::App;

const SRAM_SCROLL_BYTES: u16 = 8;

impl App {
    pub(super) fn open_debugger(&mut self) -> Option<Job> {
        let entry = self.selected_entry()?;
        let variant = Box::new(entry.variant.clone());
        let wanted = (variant.name().to_owned(), self.routine, self.generation);
        let last = self.debugger_request.as_ref().map(|request| &request.0);
        if last == Some(&wanted) {
            return None;
        }
        let failures = if !entry.is_broken() {
            Vec::new()
        } else if last.is_some_and(|last| last.0 == wanted.0) {
            // The user has chosen another routine.
            vec![Some(self.routine)]
        } else if self.debugging.as_ref().is_some_and(|old| old.variant == wanted.0) {
            // After a save, it stays in its routine for as long as that fails.
            vec![Some(self.routine), None]
        } else {
            vec![None]
        };
        self.debugger_request = Some((wanted, None));
        Some(Job::OpenDebugger(variant, self.project.settings.clone(), self.routine, failures))
    }

    pub(super) fn take_debugger(
        &mut self,
        variant: String,
        routine: Phase,
        opened: Result<Box<Debugger>, Error>,
    ) {
        let Some(((wanted, wanted_routine, generation), failure)) = &mut self.debugger_request
        else {
            return;
        };
        if (&*wanted, *wanted_routine) != (&variant, routine) {
            return;
        }
        let mut debugger = match opened {
            Ok(debugger) => *debugger,
            Err(error) => return *failure = Some(error.to_string()),
        };
        *wanted_routine = debugger.routine();
        debugger.steps_by_line = true;
        let (generation, mut has_typed_inputs) = (*generation, false);
        if (self.selected.as_ref(), self.routine) == (Some(&variant), routine) {
            self.routine = debugger.routine();
        }
        self.debugging.iter().for_each(Debugging::pause);
        if let Some(old) = self.debugging.take().filter(|old| old.variant == variant) {
            let is_broken = self.entry(Some(&variant)).is_some_and(Entry::is_broken);
            // A broken variant opens on its failing case, unless the user's own inputs fail too.
            let is_wanted = |it: &Debugger| {
                let hides_failure =
                    debugger.is_right() == Some(false) && it.is_right() != Some(false);
                !is_broken || old.has_typed_inputs && !hides_failure
            };
            if let Some(kept) = with_inputs_of(&old.debugger, &debugger).filter(is_wanted) {
                (debugger, has_typed_inputs) = (kept, old.has_typed_inputs);
            }
            debugger = with_stops_of(&old.debugger, debugger);
        }
        self.debugging =
            Some(Debugging { has_typed_inputs, ..Debugging::new(variant, generation, debugger) });
    }

    pub(super) fn take_motion(&mut self, variant: &str, debugger: Debugger) {
        // A long run may end after the user has turned to another.
        let is_awaited = |it: &&mut Debugging| {
            it.running.is_some()
                && it.variant == variant
                && it.debugger.routine() == debugger.routine()
        };
        if let Some(debugging) = self.debugging.as_mut().filter(is_awaited) {
            debugging.follow(debugger);
        }
    }

    /// Makes the waiting motions, up to the first that needs a job.
    pub(super) fn move_as_queued(&mut self) -> Option<Job> {
        loop {
            self.idle_debugging()?;
            let motion = self.queued.pop_front()?;
            if let Some(job) = self.debug(&Command::Go(motion)) {
                return Some(job);
            }
        }
    }

    pub(super) fn idle_debugging(&mut self) -> Option<&mut Debugging> {
        self.current_debugging()?;
        self.debugging.as_mut().filter(|debugging| debugging.running.is_none())
    }

    pub(super) fn debug(&mut self, command: &Command) -> Option<Job> {
        let it = self.idle_debugging()?;
        let lines = it.debugger.listing().lines();
        match *command {
            Command::MoveInSource(by) => it.cursor = moved(it.cursor, by, lines.len()),
            Command::PickLine(line) => it.cursor = moved(line, 0, lines.len()),
            Command::Horizontal(..0) => {
                it.first_address = it.previous_sram_row(it.first_address, SRAM_SCROLL_BYTES);
            }
            Command::Horizontal(_) => {
                it.first_address = it.next_sram_row(it.first_address, SRAM_SCROLL_BYTES)?;
            }
            Command::ToggleLineSteps => it.debugger.steps_by_line ^= true,
            Command::ZeroStopwatch => it.stopwatch_zero = it.debugger.cycles(),
            Command::ToggleBreakpoint(line) => {
                // On a label or a comment, it goes to the next line that has code.
                let (index, line) = lines
                    .iter()
                    .enumerate()
                    .skip(line.unwrap_or(it.cursor))
                    .find(|(_, line)| line.first_address().is_some())?;
                let addresses = if line.addresses.is_empty() {
                    line.expansion[..1].to_vec()
                } else {
                    line.starts.clone()
                };
                it.cursor = index;
                let breakpoints = &mut it.debugger.breakpoints;
                if addresses.iter().any(|address| breakpoints.contains(address)) {
                    breakpoints.retain(|address| !addresses.contains(address));
                } else {
                    breakpoints.extend(addresses);
                }
            }
            Command::Go(motion) if is_instant(motion, &it.debugger) => {
                let mut debugger = it.debugger.clone();
                debugger.go(motion);
                if motion == Motion::Restart { it.restart(debugger) } else { it.follow(debugger) }
            }
            Command::Go(motion) => {
                let stop = it.running.insert(Arc::new(AtomicBool::new(false))).clone();
                let debugger = Box::new(it.debugger.clone());
                return Some(Job::Move(it.variant.clone(), debugger, motion, stop));
            }
            _ => {}
        }
        None
    }
}

/// Whether a motion is sure to be too short to need a job.
fn is_instant(motion: Motion, debugger: &Debugger) -> bool {
    let is_single = matches!(motion, Motion::Step | Motion::Back);
    motion == Motion::Restart || is_single && !debugger.is_stepping_by_line()
}

fn with_inputs_of(old: &Debugger, new: &Debugger) -> Option<Debugger> {
    let is_kept = |name: &str| old.routine() == new.routine() || ["key", "context"].contains(&name);
    let kept = Vec::from_iter(old.inputs().into_iter().filter(|(name, _)| is_kept(name)));
    new.with_named_inputs(&kept).ok()
}

/// `new`, with `old`'s watches, and its breakpoints on the nearest lines that read alike.
fn with_stops_of(old: &Debugger, mut new: Debugger) -> Debugger {
    new.watched.clone_from(&old.watched);
    new.steps_by_line = old.steps_by_line;
    let mut breakpoints = std::collections::BTreeSet::new();
    for index in old.breakpoints.iter().filter_map(|&address| old.listing().line_of(address)) {
        let alike = new
            .listing()
            .lines()
            .iter()
            .enumerate()
            .filter(|(_, line)| line.text == old.listing().lines()[index].text);
        breakpoints.extend(
            alike
                .min_by_key(|(other, _)| other.abs_diff(index))
                .into_iter()
                .flat_map(|(_, line)| &line.starts),
        );
    }
    new.breakpoints = breakpoints;
    new
}
