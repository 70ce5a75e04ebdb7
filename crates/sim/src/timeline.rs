//! One record's trace, with a place for every time, so that a sample is written with no search.

use isa::{ByteAddress, Cycles};

use crate::decode::Decoded;
use crate::op::Kind;

/// Both tables have a row for each cycle.
pub(crate) struct Timeline {
    pub row_bytes: usize,
    /// A byte for each slot: its count of bits with [`Self::PRESENT`], or 0.
    pub samples: Vec<u8>,
    /// The address of the instruction, as four bytes, in each row that has a sample.
    pub addresses: Vec<u8>,
}

impl Timeline {
    pub const PRESENT: u8 = 0x10;
    /// With 16 bytes to a row, each table then takes 64 MB.
    pub const LONGEST: Cycles = Cycles(1 << 22);

    pub fn new(code: &Decoded) -> Self {
        Self { row_bytes: Self::row_bytes(code), samples: Vec::new(), addresses: Vec::new() }
    }

    /// `elpm` writes four bytes, and `des` eight. A random routine adds its own to the next row.
    pub fn row_bytes(code: &Decoded) -> usize {
        match (code.ops.iter().any(|op| op.kind == Kind::Des), code.routines.random) {
            (true, _) => 16,
            (_, Some(_)) => 8,
            _ => 4,
        }
    }

    pub fn index(&self, (cycle, slot): (Cycles, u8)) -> usize {
        cycle.0 as usize * self.row_bytes + usize::from(slot)
    }

    pub fn time(&self, index: usize) -> (Cycles, u8) {
        (Cycles((index / self.row_bytes) as u64), (index % self.row_bytes) as u8)
    }

    /// Adds rows up to and past `cycle`, unless that would be too many.
    #[inline]
    pub fn reach(&mut self, cycle: Cycles) -> bool {
        if cycle < Self::LONGEST && self.index((cycle, 0)) >= self.samples.len() {
            let length = self.index((cycle + Cycles(cycle.0 / 8 + 256), 0));
            self.samples.resize(length, 0);
            self.addresses.resize(length, 0);
        }
        cycle < Self::LONGEST
    }

    /// Sets a sample in a row that it has.
    #[inline]
    pub fn set(&mut self, time: (Cycles, u8), address: ByteAddress, bits: u8) {
        let (row, index) = (self.index((time.0, 0)), self.index(time));
        self.samples[index] = Self::PRESENT | bits.count_ones() as u8;
        self.addresses[row..row + 4].copy_from_slice(&address.0.to_ne_bytes());
    }

    pub fn address(&self, cycle: Cycles) -> ByteAddress {
        let row = self.index((cycle, 0));
        ByteAddress(u32::from_ne_bytes(std::array::from_fn(|byte| self.addresses[row + byte])))
    }
}
