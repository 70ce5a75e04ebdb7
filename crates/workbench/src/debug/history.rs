//! Snapshots of a run, from which any earlier moment can be replayed.

use std::sync::Arc;

use isa::ByteAddress;
use sim::{Machine, Stop};

use super::call_stack::CallStack;

/// A replay of this many steps is quick enough for GDB, which goes back a line in single steps.
const STEPS_BETWEEN_SNAPSHOTS: u64 = 1 << 13;
pub(super) const MOST_SNAPSHOTS: usize = 256;
pub(super) const MOST_EDITS: usize = MOST_SNAPSHOTS / 2;

/// One moment of a run.
#[derive(Clone)]
pub(super) struct Moment {
    pub machine: Machine,
    /// Which of the debuggee's calls it is in.
    pub call: usize,
    pub steps: u64,
    /// How many bytes the USARTs have sent.
    pub sent: usize,
    /// A stop that came after its instruction, so that the machine would not find it again. It
    /// holds at this program counter and SP, which GDB puts back after it calls a function.
    pub passed: Option<(ByteAddress, u16, Stop)>,
    /// There is one only if calls are followed, which keeps a run off the fast engines.
    pub call_stack: Option<CallStack>,
    /// Whether the user has changed the machine, now or earlier.
    pub is_edited: bool,
}

#[derive(Clone)]
struct Snapshot {
    moment: Arc<Moment>,
    /// The user changed the machine here, so no replay would arrive at this snapshot.
    is_edit: bool,
}

/// Snapshots in order of time, none of them after the present. There is always one.
#[derive(Clone)]
pub(super) struct History(Vec<Snapshot>);

impl History {
    pub fn new(start: &Moment) -> Self {
        Self(vec![Snapshot { moment: Arc::new(start.clone()), is_edit: false }])
    }

    /// The earliest step that can be gone back to.
    pub fn first_step(&self) -> u64 {
        self.steps(0)
    }

    /// Takes a snapshot, if one is due.
    pub fn record(&mut self, now: &Moment) {
        if now.steps - self.steps(self.0.len() - 1) >= STEPS_BETWEEN_SNAPSHOTS {
            self.push(now, false);
        }
    }

    /// Takes a snapshot of a machine that the user has changed.
    pub fn record_edit(&mut self, now: &Moment) {
        self.0.pop_if(|last| last.moment.steps == now.steps);
        self.push(now, true);
        // Edits cannot be thinned out, so the history begins later.
        let mut edits = (0..self.0.len()).rev().filter(|&index| self.0[index].is_edit);
        let oldest = edits.nth(MOST_EDITS - 1).unwrap_or(0);
        self.0.drain(..oldest);
    }

    /// Forgets all after `step`. Gives the last snapshot left, and the first edit forgotten.
    pub fn truncate(&mut self, step: u64) -> (Moment, Option<Arc<Moment>>) {
        let kept = self.0.partition_point(|it| it.moment.steps <= step).max(1);
        let edit = self.0.drain(kept..).find(|it| it.is_edit);
        (Moment::clone(&self.0[kept - 1].moment), edit.map(|it| it.moment))
    }

    fn push(&mut self, now: &Moment, is_edit: bool) {
        if self.0.len() == MOST_SNAPSHOTS {
            // Gaps grow with age, so a replay is short beside the distance gone back.
            let gap_for_age = |index: usize| {
                let gap = self.steps(index + 1) - self.steps(index - 1);
                gap as f64 / (now.steps - self.steps(index)) as f64
            };
            let spare = (1..MOST_SNAPSHOTS - 1).filter(|&index| !self.0[index].is_edit);
            if let Some(index) = spare.min_by(|&a, &b| gap_for_age(a).total_cmp(&gap_for_age(b))) {
                self.0.remove(index);
            }
        }
        self.0.push(Snapshot { moment: Arc::new(now.clone()), is_edit });
    }

    fn steps(&self, index: usize) -> u64 {
        self.0[index].moment.steps
    }

    #[cfg(test)]
    pub fn len(&self) -> usize {
        self.0.len()
    }
}
