//! The bytes that stand in for a chip's random number generator.

/// A stream of bytes that a seed decides. Any byte of it can be had without those before.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Randomness {
    seed: Option<u64>,
    drawn: usize,
}

impl Randomness {
    /// Every byte is zero, as from a generator that has failed.
    pub const ZEROS: Self = Self { seed: None, drawn: 0 };

    /// The stream of `seed`, from its start.
    pub const fn seeded(seed: u64) -> Self {
        Self { seed: Some(seed), drawn: 0 }
    }

    /// The stream that a [`Script`](crate::Script) uses for this input record.
    pub fn of_record(record: &[u8]) -> Self {
        Self::seeded(record.chunks(8).fold(0, |seed, bytes| {
            mix(seed ^ bytes.iter().fold(0, |word, &byte| word << 8 | u64::from(byte)))
        }))
    }

    /// The same stream, from byte `drawn` on.
    pub const fn after(self, drawn: usize) -> Self {
        Self { drawn, ..self }
    }

    /// Its seed, unless it is all zeros.
    pub const fn seed(self) -> Option<u64> {
        self.seed
    }

    /// How many bytes have been taken.
    pub const fn drawn(self) -> usize {
        self.drawn
    }

    /// Takes the next byte.
    pub fn draw(&mut self) -> u8 {
        self.drawn += 1;
        self.word((self.drawn - 1) / 8).to_le_bytes()[(self.drawn - 1) % 8]
    }

    /// Bytes `8 * index` on, low byte first.
    #[inline(always)]
    pub(crate) fn word(self, index: usize) -> u64 {
        self.seed.map_or(0, |seed| mix(seed ^ mix(index as u64)))
    }
}

/// One output of SplitMix64 (Steele, Lea and Flood, 2014).
#[inline(always)]
fn mix(state: u64) -> u64 {
    let z = state.wrapping_add(0x9e37_79b9_7f4a_7c15);
    let z = (z ^ z >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let z = (z ^ z >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    z ^ z >> 31
}
