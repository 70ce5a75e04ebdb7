//! The leakage tab's commands.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use workbench::LeakModel;

use super::{cycled, moved};
use crate::command::Command;
use crate::job::Job;
use crate::leakage::{Outcome, Request};
use crate::state::App;

impl App {
    /// Starts the test that the tab lacks. Only one runs at a time, so an unwanted one ends first.
    pub(super) fn start_leak_test(&mut self) -> Option<Job> {
        let request = self.wanted_leak_test().filter(|_| self.leak_outcome().is_none())?;
        if self.leakage.running.is_some() {
            return None;
        }
        let variant = Box::new(self.selected_entry()?.variant.clone());
        let stop = Arc::new(AtomicBool::new(false));
        self.leakage.running = Some((request.clone(), stop.clone()));
        Some(Job::TestLeakage(variant, request, stop))
    }

    pub(super) fn stop_unwanted_leak_test(&self) {
        if let Some((request, stop)) = &self.leakage.running
            && Some(request) != self.wanted_leak_test().as_ref()
        {
            stop.store(true, Ordering::Relaxed);
        }
    }

    pub(super) fn take_leak_test(&mut self, request: Request, outcome: Option<Outcome>) {
        self.leakage.running = None;
        if let Some(outcome) = outcome {
            (self.leakage.last, self.leakage.peak) = (Some((request, outcome)), 0);
        }
    }

    pub(super) fn explore_leakage(&mut self, command: &Command) {
        let settings = &mut self.leakage.settings;
        match command {
            Command::NextModel => settings.model = cycled(LeakModel::all(), settings.model, 1),
            Command::NextOrder => settings.order = cycled(&[1, 2], settings.order, 1),
            Command::ToggleMasks => settings.zero_randomness ^= true,
            _ => {
                if let Some(cursors) = self.moved_in_leakage(command) {
                    (self.leakage.peak, self.source_cursor) = cursors;
                }
                return;
            }
        }
        self.source_cursor = None;
    }

    /// The chosen peak and the source line, after `command`.
    fn moved_in_leakage(&self, command: &Command) -> Option<(usize, Option<usize>)> {
        let tested = self.leak_outcome()?.as_ref().ok()?;
        let (peaks, peak) = (tested.result.peaks(), self.leakage.peak);
        let on_line = |line, by| {
            let line = moved(line, by, tested.listing.lines().len());
            (tested.peak_on(line).unwrap_or(peak), Some(line))
        };
        Some(match (command, self.source_cursor) {
            (Command::Enter, line) => (peak, line.xor(tested.line_of(peak))),
            (&Command::MoveInList(by), _) => (moved(peak, by, peaks.len()), None),
            (&Command::PickRow(peak), _) => (moved(peak, 0, peaks.len()), None),
            (&Command::MoveInSource(by), line) => on_line(line.or(tested.line_of(peak))?, by),
            (&Command::PickLine(line), _) => on_line(line, 0),
            (&Command::Horizontal(by), line) => {
                let mut in_time: Vec<usize> = (0..peaks.len()).collect();
                in_time.sort_by_key(|&peak| peaks[peak].cycle);
                let now = in_time.iter().position(|&other| other == peak)?;
                let next = in_time[moved(now, by, peaks.len())];
                (next, line.and(tested.line_of(next)))
            }
            _ => return None,
        })
    }
}
