//! Input records, as the columns that a tape takes.

use super::LANES;
use crate::Randomness;

/// Past the end of a record, its columns go on with the bytes of its randomness.
pub(crate) struct Columns<'a> {
    records: &'a [u8],
    length: usize,
    randomness: &'a [Randomness],
    /// The rows that the piece before has handed on.
    pub carried: &'a [u8],
    /// Random bytes are made eight at a time: each lane's word, and which word that is.
    words: [u64; LANES],
    word_index: Option<usize>,
}

impl<'a> Columns<'a> {
    pub fn new(
        records: &'a [u8],
        length: usize,
        randomness: &'a [Randomness],
        carried: &'a [u8],
    ) -> Self {
        Self { records, length, randomness, carried, words: [0; LANES], word_index: None }
    }

    #[inline(always)]
    pub fn fill(&mut self, index: usize, lanes: &mut [u8]) {
        let Some(draw) = index.checked_sub(self.length) else { return self.copy(index, lanes) };
        if self.word_index.replace(draw / 8) != Some(draw / 8) {
            for (word, randomness) in self.words.iter_mut().zip(self.randomness) {
                *word = randomness.word(draw / 8);
            }
        }
        for (lane, word) in lanes.iter_mut().zip(&self.words) {
            *lane = (word >> (8 * (draw % 8))) as u8;
        }
    }

    // Kept out of line, where the compiler does not turn it into slow gathers.
    #[inline(never)]
    fn copy(&self, index: usize, lanes: &mut [u8]) {
        for (lane, record) in lanes.iter_mut().zip(self.records.chunks_exact(self.length)) {
            *lane = record[index];
        }
    }
}
