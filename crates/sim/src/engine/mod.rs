//! The engines that run a program on one machine.
//!
//! The stepping engine handles everything, one instruction at a time. The tuned engine handles
//! what is common, and hands over to the stepping engine for any one instruction that is not.

pub(crate) mod stepping;
pub(crate) mod tuned;

use isa::WordAddress;

pub(crate) fn join(bytes: [u8; 3]) -> u32 {
    u32::from(bytes[0]) | u32::from(bytes[1]) << 8 | u32::from(bytes[2]) << 16
}

/// The return address of the outermost call: all ones.
pub(crate) fn outermost_return_address(device: &isa::Device) -> WordAddress {
    WordAddress(u32::MAX >> (32 - 8 * device.return_address_bytes()))
}
