//! Finding the hot code, and the moment at which translating it will pay.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use crate::decode::Decoded;

/// The interpreter is sampled about once in this many cycles.
pub const SAMPLE_PERIOD: u64 = 1024;
/// Translating an instruction takes about as long as interpreting this many periods. The wait is as
/// long, so a run that ends just after takes at most twice what it would have.
const SAMPLES_PER_INSTRUCTION: usize = 16;
/// This many take about a second to translate.
pub const MOST_INSTRUCTIONS: usize = 1 << 15;

#[derive(Debug, Default)]
pub struct Profile {
    /// How often the interpreter has been found at each word.
    samples: FxHashMap<usize, u32>,
    /// How many of those came after the last translation.
    unserved: usize,
    /// How many it takes before the hot code is worked out again.
    due: usize,
    /// The words that runs have been told to stop at, which native code must not pass.
    pub stops: BTreeSet<usize>,
}

impl Profile {
    /// Notes a sample. Gives the words to translate, if it is time for translation `number`.
    pub fn add(&mut self, code: &Decoded, word: usize, number: usize) -> Option<BTreeSet<usize>> {
        let count = self.samples.entry(word).or_default();
        *count = count.saturating_add(1);
        self.unserved += 1;
        if self.unserved < self.due {
            return None;
        }
        let mut hot = Vec::from_iter(self.samples.iter().filter(|it| *it.1 > 1));
        hot.sort_unstable_by_key(|&(&word, &count)| (Reverse(count), word));
        let words = self.blocks(code, hot.into_iter().map(|(&word, _)| word));
        // Each time it waits longer, so there are never many translations.
        self.due = (SAMPLES_PER_INSTRUCTION * words.len().max(32)) << (number / 2);
        (self.unserved >= self.due).then(|| {
            self.unserved = 0;
            words
        })
    }

    /// The words of the blocks that start at `starts`, as far as there is room.
    pub fn blocks(&self, code: &Decoded, starts: impl Iterator<Item = usize>) -> BTreeSet<usize> {
        let mut words = BTreeSet::new();
        for start in starts {
            let mut next = Some(start);
            while let Some(word) = next.filter(|&word| word < code.ops.len())
                && words.len() < MOST_INSTRUCTIONS
                && words.insert(word)
            {
                next = code.fall_through(word);
            }
        }
        &words - &self.stops
    }
}
