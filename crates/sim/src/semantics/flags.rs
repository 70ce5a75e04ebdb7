//! SREG, in the form that is cheapest to write.

use isa::Flag;

use super::Byte;

/// Most flags are written and never read. So each is kept as a witness: a byte that the
/// instruction had at hand, from which the flag can be told later.
///
/// | flag | is set when its witness |
/// | --- | --- |
/// | C, T, I | is 1 (and is otherwise 0) |
/// | Z | is zero |
/// | N, V, S | has bit 7 set |
/// | H | has bit 4 set |
#[derive(Clone, Copy, Debug)]
pub(crate) struct Flags<B>(pub [B; 8]);

/// The flag as a bit, from its witness.
#[inline(always)]
pub(crate) fn bit_from<B: Byte>(flag: Flag, witness: B) -> B {
    match flag {
        Flag::C | Flag::T | Flag::I => witness,
        Flag::Z => witness.is_zero(),
        Flag::N | Flag::V | Flag::S => witness.shr(7),
        Flag::H => witness.bit(4),
    }
}

/// A witness of the flag, from its bit.
#[inline(always)]
pub(crate) fn witness_from<B: Byte>(flag: Flag, bit: B) -> B {
    match flag {
        Flag::C | Flag::T | Flag::I => bit,
        Flag::Z => bit ^ B::of(1),
        Flag::N | Flag::V | Flag::S => bit.shl(7),
        Flag::H => bit.shl(4),
    }
}

impl<B: Byte> Flags<B> {
    pub fn from_sreg(sreg: B) -> Self {
        Self(Flag::ALL.map(|flag| witness_from(flag, sreg.bit(flag as u8))))
    }

    pub fn sreg(&self) -> B {
        let placed = |flag: Flag| bit_from(flag, self.0[flag as usize]).shl(flag as u8);
        Flag::ALL.into_iter().fold(B::of(0), |sreg, flag| sreg | placed(flag))
    }
}
