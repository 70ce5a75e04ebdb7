//! What is known of the hot code before it is translated: where its blocks start, which branches
//! need not be taken, and which flags are live.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};

use isa::{Cycles, Flag, WordAddress};

use super::cell::{Cell, CellSet};
use super::segment::{Exit, Segment, Tracing};
use crate::decode::Decoded;

/// A flag is dead only if it is overwritten within this time. Native code stops that much short of
/// a time slice's end, so no stop or interrupt can see a flag that was dropped.
pub const LOOKAHEAD: Cycles = Cycles(32);
/// The most instructions that are run in vain, to save a branch round them.
const MOST_SKIPPED: usize = 6;
/// The most cells that a jump passes in the host's registers.
const MOST_PARAMETERS: usize = 8;

/// What one instruction does, as the semantics show when they run it on its own.
#[derive(Clone, Copy)]
struct Usage {
    exit: Exit<()>,
    reads: CellSet,
    writes: CellSet,
    may_fail: bool,
    changes_only_cells: bool,
}

pub struct Plan<'c> {
    pub code: &'c Decoded,
    pub tracing: Option<Tracing>,
    /// The words to translate. None of them is rare, or is a stop.
    usages: BTreeMap<usize, Usage>,
    /// Those that are jumped to.
    pub leaders: BTreeSet<usize>,
}

impl<'c> Plan<'c> {
    /// A plan to translate all of `words` that native code can run.
    pub fn new(code: &'c Decoded, words: &BTreeSet<usize>, tracing: Option<Tracing>) -> Self {
        let usages =
            words.iter().filter_map(|&word| Some((word, usage(code, word, tracing)?))).collect();
        let mut plan = Self { code, tracing, usages, leaders: BTreeSet::new() };
        let (mut targets, mut fallen_into) = (BTreeSet::new(), BTreeSet::new());
        for (&word, usage) in &plan.usages {
            match usage.exit {
                Exit::FallThrough(next) => _ = fallen_into.insert(next),
                Exit::Jump(target) => _ = targets.insert(target),
                Exit::Branch { target, next, .. } => {
                    fallen_into.insert(next);
                    targets.extend(plan.skipped(word).is_none().then_some(target));
                }
                Exit::Computed(()) => {}
            }
        }
        let is_leader = |word: &usize| targets.contains(word) || !fallen_into.contains(word);
        plan.leaders = plan.usages.keys().copied().filter(is_leader).collect();
        plan
    }

    pub fn has(&self, word: usize) -> bool {
        self.usages.contains_key(&word)
    }

    /// The instructions that the branch at `word` goes round, if running them either way is
    /// quicker than a branch that the host may not foresee.
    pub fn skipped(&self, word: usize) -> Option<Vec<usize>> {
        let Exit::Branch { target, mut next, .. } = self.usages.get(&word)?.exit else {
            return None;
        };
        let (mut words, mut cycles) = (Vec::new(), Cycles(0));
        while next < target && words.len() < MOST_SKIPPED {
            let usage = self.usages.get(&next).filter(|usage| usage.changes_only_cells)?;
            let Exit::FallThrough(after) = usage.exit else { return None };
            words.push(next);
            cycles += self.code.info(WordAddress(next as u32)).cycles;
            next = after;
        }
        // What a segment pays for up front must be the most that it can take.
        let is_no_dearer = self.code.info(WordAddress(word as u32)).extra_cycles <= cycles;
        (next == target && is_no_dearer).then_some(words)
    }

    /// Those of `flags` that something may see, from `word` on, before they are overwritten.
    pub fn live_flags(&self, word: usize, flags: CellSet) -> CellSet {
        // These two are seldom written again, so looking for that would use up the lookahead.
        let kept = flags & (Cell::flag(Flag::T).alone() | Cell::flag(Flag::I).alone());
        let (mut live, mut cycles) = (kept, Cycles(0));
        let mut paths = vec![(word, flags & Cell::FLAGS)];
        while let Some((word, undecided)) = paths.pop() {
            let (undecided, info) = (undecided & !live, self.code.info(WordAddress(word as u32)));
            if undecided == 0 {
                continue;
            }
            cycles += info.cycles + info.extra_cycles;
            match self.usages.get(&word).filter(|usage| !usage.may_fail && cycles <= LOOKAHEAD) {
                None | Some(Usage { exit: Exit::Computed(()), .. }) => live |= undecided,
                Some(usage) => {
                    live |= undecided & usage.reads;
                    let onward = |word| (word, undecided & !usage.writes);
                    match usage.exit {
                        Exit::FallThrough(next) | Exit::Jump(next) => paths.push(onward(next)),
                        Exit::Branch { target, next, .. } => {
                            paths.extend([target, next].map(onward))
                        }
                        Exit::Computed(()) => {}
                    }
                }
            }
        }
        live
    }

    /// The cells that a jump to `leader` passes in the host's registers: the first that it reads.
    pub fn parameters(&self, leader: usize) -> Vec<Cell> {
        let (mut cells, mut word) = (Vec::new(), leader);
        let mut seen = Cell::STACK_FROM.alone() | Cell::STACK_TO.alone() | Cell::ON_BUS.alone();
        while let Some(usage) = self.usages.get(&word) {
            cells.extend(Cell::each(usage.reads & !seen));
            seen |= usage.reads | usage.writes;
            match usage.exit {
                Exit::FallThrough(next) | Exit::Branch { next, .. }
                    if !self.leaders.contains(&next) =>
                {
                    word = next;
                }
                _ => break,
            }
        }
        cells.truncate(MOST_PARAMETERS);
        cells
    }
}

fn usage(code: &Decoded, word: usize, tracing: Option<Tracing>) -> Option<Usage> {
    let expressions = RefCell::default();
    let mut segment = Segment::new(&expressions, code, tracing);
    let exit = match segment.add(word).ok()? {
        Exit::FallThrough(next) => Exit::FallThrough(next),
        Exit::Jump(target) => Exit::Jump(target),
        Exit::Branch { target, next, .. } => Exit::Branch { condition: (), target, next },
        Exit::Computed(_) => Exit::Computed(()),
    };
    Some(Usage {
        exit,
        reads: segment.reads,
        writes: segment.unstored(),
        may_fail: segment.may_fail(),
        changes_only_cells: segment.changes_only_cells(),
    })
}
