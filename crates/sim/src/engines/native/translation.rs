//! Host code for some of a program's words.

use std::collections::BTreeSet;

use isa::{Cycles, Flow, WordAddress};

use super::executable::Executable;
use super::plan::{LOOKAHEAD, Plan};
use super::profile::MOST_INSTRUCTIONS;
use super::segment::Tracing;
use super::writer;
use crate::Model;
use crate::decode::Decoded;
use crate::engines::State;
use crate::op::cycles_of;
use crate::timeline::Timeline;

/// What native code leaves of a time slice: the lookahead, from the far side of a skip.
pub const MARGIN: Cycles = Cycles(LOOKAHEAD.0 + 3);

/// It is to be run only with the program that it was made from.
pub(crate) struct Translation {
    executable: Executable,
    /// For each word, the number of the block that starts there, or 0.
    blocks: Vec<u32>,
    /// Those of the timeline that it fills, or 0.
    row_bytes: usize,
}

impl Translation {
    /// `None` if this host cannot run it.
    pub(super) fn new(
        code: &Decoded,
        words: &BTreeSet<usize>,
        model: Option<Model>,
    ) -> Option<Self> {
        let tracing = model.map(|model| Tracing { model, row_bytes: Timeline::row_bytes(code) });
        let (plan, mut blocks) = (Plan::new(code, words, tracing), vec![0; code.ops.len()]);
        plan.leaders.iter().zip(1..).for_each(|(&leader, number)| blocks[leader] = number);
        let row_bytes = tracing.map_or(0, |tracing| tracing.row_bytes);
        Some(Self { executable: writer::translate(&plan)?, blocks, row_bytes })
    }

    /// Code that takes samples, for all that `entries` lead to but `stops`.
    pub fn tracing(
        code: &Decoded,
        model: Model,
        mut entries: Vec<usize>,
        stops: &[usize],
    ) -> Option<Self> {
        let mut words = BTreeSet::new();
        while let Some(word) = entries.pop().filter(|_| words.len() < MOST_INSTRUCTIONS) {
            let address = WordAddress(word as u32);
            if let Some(instruction) = code.info(address).instruction.filter(|_| words.insert(word))
            {
                let (next, target) =
                    (word + usize::from(instruction.words()), code.ops[word].address as usize);
                match instruction.flow(address, code.device) {
                    Flow::Next | Flow::IndirectCall => entries.push(next),
                    Flow::Branch(_) | Flow::Skip | Flow::Call(_) => entries.extend([next, target]),
                    Flow::Jump(_) => entries.push(target),
                    _ => {}
                }
            }
        }
        words.retain(|word| !stops.contains(word));
        Self::new(code, &words, Some(model))
    }

    pub fn has_block_at(&self, word: usize) -> bool {
        self.blocks.get(word).is_some_and(|&number| number != 0)
    }

    /// Runs until short of `end` at most, and gives the cycles that it ran.
    pub(super) fn run(&self, code: &Decoded, state: &mut State, end: Cycles) -> Cycles {
        self.run_filling(code, state, end, [&mut [], &mut []])
    }

    /// Likewise, and fills `timeline` from row `now` on, as far as that has rows.
    pub fn trace(
        &self,
        code: &Decoded,
        state: &mut State,
        end: Cycles,
        timeline: &mut Timeline,
        now: Cycles,
    ) -> Cycles {
        let (first_without_row, _) = timeline.time(timeline.samples.len());
        let (start, end) =
            (timeline.index((now, 0)), end.min(state.sequencer.cycles + (first_without_row - now)));
        let rows = [&mut timeline.samples, &mut timeline.addresses];
        self.run_filling(code, state, end, rows.map(|rows| &mut rows[start..]))
    }

    fn run_filling(
        &self,
        code: &Decoded,
        state: &mut State,
        end: Cycles,
        rows: [&mut [u8]; 2],
    ) -> Cycles {
        let granted = state.sequencer.grant(end - MARGIN);
        let rows = rows.map(|rows| &mut rows[..cycles_of(granted).0 as usize * self.row_bytes]);
        let (word, spent) = self.executable.run(state, code, &self.blocks, granted, rows);
        state.sequencer.spend(spent, word, code.device);
        cycles_of(spent)
    }
}
