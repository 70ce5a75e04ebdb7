//! The values that instructions compute with.

use std::ops::{BitAnd, BitOr, BitXor, Not};

/// What a register holds: a byte, or something that stands for bytes, such as a vector of them.
///
/// A "bit" below is such a value that is 0 or 1. Pairs have their low byte first.
pub(crate) trait Byte:
    Copy + BitAnd<Output = Self> + BitOr<Output = Self> + BitXor<Output = Self> + Not<Output = Self>
{
    fn of(constant: u8) -> Self;

    /// The sum with a carry bit, and the carry bit out.
    fn add(self, other: Self, carry: Self) -> (Self, Self);

    /// The difference with a borrow bit, and the borrow bit out.
    fn sub(self, other: Self, borrow: Self) -> (Self, Self);

    /// The unsigned product.
    fn mul(self, other: Self) -> [Self; 2];

    fn shl(self, count: u8) -> Self;

    fn shr(self, count: u8) -> Self;

    /// A bit that is set if this is zero.
    fn is_zero(self) -> Self;

    /// A pair plus a constant, modulo 2¹⁶.
    fn offset(pair: [Self; 2], by: i16) -> [Self; 2];

    /// What any function of one byte gives for it.
    fn look_up(self, table: impl Fn(u8) -> u8) -> Self;

    #[inline(always)]
    fn bit(self, number: u8) -> Self {
        self.shr(number) & Self::of(1)
    }
}

impl Byte for u8 {
    #[inline(always)]
    fn of(constant: u8) -> Self {
        constant
    }

    #[inline(always)]
    fn add(self, other: Self, carry: Self) -> (Self, Self) {
        let sum = u32::from(self) + u32::from(other) + u32::from(carry);
        (sum as u8, (sum >> 8) as u8)
    }

    #[inline(always)]
    fn sub(self, other: Self, borrow: Self) -> (Self, Self) {
        let difference = u32::from(self).wrapping_sub(other.into()).wrapping_sub(borrow.into());
        (difference as u8, (difference >> 31) as u8)
    }

    #[inline(always)]
    fn mul(self, other: Self) -> [Self; 2] {
        (u16::from(self) * u16::from(other)).to_le_bytes()
    }

    #[inline(always)]
    fn shl(self, count: u8) -> Self {
        self.wrapping_shl(count.into())
    }

    #[inline(always)]
    fn shr(self, count: u8) -> Self {
        self.wrapping_shr(count.into())
    }

    #[inline(always)]
    fn is_zero(self) -> Self {
        (self == 0).into()
    }

    #[inline(always)]
    fn offset(pair: [Self; 2], by: i16) -> [Self; 2] {
        u16::from_le_bytes(pair).wrapping_add_signed(by).to_le_bytes()
    }

    fn look_up(self, table: impl Fn(u8) -> u8) -> Self {
        table(self)
    }
}

/// An address from its three bytes.
#[inline(always)]
pub(crate) fn join([low, middle, high]: [u8; 3]) -> u32 {
    u32::from(low) | u32::from(middle) << 8 | u32::from(high) << 16
}

/// Gives an engine's byte the operators `&`, `|` and `^`, as its own `with(And, other)` and so on.
macro_rules! bitwise {
    ($byte:ty) => {
        $crate::semantics::bitwise!($byte: BitAnd bitand And, BitOr bitor Or, BitXor bitxor Xor);
    };
    ($byte:ty: $($name:ident $method:ident $operation:ident),*) => {$(
        impl std::ops::$name for $byte {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                self.with($operation, other)
            }
        }
    )*};
}
pub(crate) use bitwise;
