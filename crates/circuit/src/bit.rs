//! A wire of a circuit.

use std::ops::Not;

/// A node of a circuit, or its complement.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Bit(u32);

/// Bit 0 first.
pub type Byte = [Bit; 8];

impl Bit {
    /// The constant 0, which is node 0.
    pub const FALSE: Self = Self(0);
    /// The constant 1.
    pub const TRUE: Self = Self(1);

    /// The low `N` bits of `value`, bit 0 first.
    pub fn constants<const N: usize>(value: u64) -> [Self; N] {
        std::array::from_fn(|bit| Self::FALSE.flipped_if(value.unbounded_shr(bit as u32) & 1 == 1))
    }

    /// Its value, if it is a constant.
    pub fn known(self) -> Option<bool> {
        (self.node() == 0).then_some(self.is_flipped())
    }

    /// Its complement if `condition` holds, and else itself.
    #[must_use]
    #[inline]
    pub fn flipped_if(self, condition: bool) -> Self {
        Self(self.0 ^ u32::from(condition))
    }

    pub(crate) fn of(node: usize) -> Self {
        Self((node as u32) << 1)
    }

    pub(crate) fn node(self) -> usize {
        (self.0 >> 1) as usize
    }

    pub(crate) fn is_flipped(self) -> bool {
        self.0 & 1 == 1
    }

    /// What it becomes, where each node becomes the bit at its index in `map`.
    pub(crate) fn through(self, map: &[Self]) -> Self {
        map[self.node()].flipped_if(self.is_flipped())
    }

    /// Its values, among those of each node.
    pub(crate) fn among(self, words: &[u64]) -> u64 {
        words[self.node()] ^ u64::from(self.is_flipped()).wrapping_neg()
    }
}

impl Not for Bit {
    type Output = Self;

    #[inline]
    fn not(self) -> Self {
        self.flipped_if(true)
    }
}
