//! Where the bytes behind the bus are kept.

use crate::semantics::Byte;

/// Storage for the registers, and for the data addresses that hold a byte of their own.
///
/// The two are apart, so only the memory map says whether a register has a data address.
pub(crate) trait Memory {
    type Byte: Byte;

    fn register(&self, number: u8) -> Self::Byte;
    fn set_register(&mut self, number: u8, value: Self::Byte);
    fn byte(&self, address: u16) -> Self::Byte;
    fn set_byte(&mut self, address: u16, value: Self::Byte);
}

/// With the whole data space, no `u16` index needs a bounds check.
const DATA_BYTES: usize = 1 << 16;

/// Concrete bytes.
#[derive(Clone, Debug)]
pub(crate) struct Ram {
    /// Only 32 are used. With 256, no `u8` index needs a bounds check.
    pub registers: [u8; 256],
    pub data: [u8; DATA_BYTES],
}

impl Ram {
    pub const ZERO: Self = Self { registers: [0; 256], data: [0; DATA_BYTES] };

    /// Becomes `other`, as far as data address `last`.
    pub fn copy_from(&mut self, other: &Self, last: u16) {
        self.registers[..32].copy_from_slice(&other.registers[..32]);
        self.data[..=last.into()].copy_from_slice(&other.data[..=last.into()]);
    }
}

impl Memory for Ram {
    type Byte = u8;

    #[inline(always)]
    fn register(&self, number: u8) -> u8 {
        self.registers[usize::from(number)]
    }

    #[inline(always)]
    fn set_register(&mut self, number: u8, value: u8) {
        self.registers[usize::from(number)] = value;
    }

    #[inline(always)]
    fn byte(&self, address: u16) -> u8 {
        self.data[usize::from(address)]
    }

    #[inline(always)]
    fn set_byte(&mut self, address: u16, value: u8) {
        self.data[usize::from(address)] = value;
    }
}
