//! Operands: their values, and the kinds that instructions accept.

use std::fmt;

use crate::{Reg, WordAddress};

/// A register pair that can hold an address.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Pointer {
    /// r27:r26.
    X,
    /// r29:r28.
    Y,
    /// r31:r30.
    Z,
}

impl Pointer {
    /// The register that holds the low byte.
    pub const fn low(self) -> Reg {
        Reg(26 + 2 * self as u8)
    }
}

/// How an instruction uses a pointer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum PointerMode {
    /// `X`.
    Plain,
    /// `X+`.
    PostIncrement,
    /// `-X`.
    PreDecrement,
}

/// An operand's value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Operand {
    /// A register, or the low register of a pair.
    Reg(Reg),
    /// A constant, a bit number, or an I/O or data address.
    Number(i64),
    /// A distance in words from the next instruction.
    Relative(i64),
    /// The target of `jmp` or `call`.
    Absolute(WordAddress),
    /// `X`, `X+`, `-X` and their kin.
    Pointer(Pointer, PointerMode),
    /// `Y+q` or `Z+q`.
    Displaced(Pointer, i64),
}

impl fmt::Display for Operand {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Reg(register) => register.fmt(f),
            Self::Number(number @ ..10) => write!(f, "{number}"),
            Self::Number(number) => write!(f, "{number:#04x}"),
            Self::Relative(words) => write!(f, ".{:+}", words.saturating_mul(2)),
            Self::Absolute(target) => target.byte().fmt(f),
            Self::Pointer(pointer, PointerMode::Plain) => write!(f, "{pointer:?}"),
            Self::Pointer(pointer, PointerMode::PostIncrement) => write!(f, "{pointer:?}+"),
            Self::Pointer(pointer, PointerMode::PreDecrement) => write!(f, "-{pointer:?}"),
            Self::Displaced(pointer, offset) => write!(f, "{pointer:?}+{offset}"),
        }
    }
}

/// What an assembler should read an operand's text as.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum OperandKind {
    /// [`Operand::Reg`], used alone.
    Reg,
    /// [`Operand::Reg`], the low register of a pair.
    RegPair,
    /// [`Operand::Number`]: an 8-bit constant, from -128 to 255.
    Byte,
    /// [`Operand::Number`]: the data address of `lds` or `sts`.
    DataAddress,
    /// [`Operand::Number`]: an I/O address.
    IoAddress,
    /// [`Operand::Number`]: a bit number or another small constant.
    Small,
    /// [`Operand::Relative`].
    Relative,
    /// [`Operand::Absolute`].
    Absolute,
    /// [`Operand::Pointer`] or [`Operand::Displaced`].
    Pointer,
}
