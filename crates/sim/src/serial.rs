//! The USARTs, as transmitters that are always ready and take no time.

use isa::{Cycles, Device};

use crate::semantics::Byte;

/// UDRE and TXC, which the status register always has.
pub(crate) const READY: u8 = 0b0110_0000;
/// U2X and MPCM, the status register's only settings.
const SETTINGS: u8 = 0b0000_0011;

/// How long a byte may wait to be passed on. A byte a cycle would not fill the buffer.
pub(crate) const LONGEST_WAIT: Cycles = Cycles(1 << 15);

/// How many of the bytes that a program sends its machine keeps, until they are taken.
pub const SERIAL_BUFFER_BYTES: usize = 1 << 16;

pub(crate) fn is_data(device: &Device, address: u16) -> bool {
    device.usarts.iter().any(|usart| usart.data == address)
}

pub(crate) fn is_control(device: &Device, address: u16) -> bool {
    device.usarts.iter().any(|usart| usart.status == address || usart.settings.contains(&address))
}

/// What the byte at `address` holds once `value` is written to it.
pub(crate) fn stored<B: Byte>(device: &Device, address: u16, value: B) -> B {
    let is_status = device.usarts.iter().any(|usart| usart.status == address);
    if is_status { value & B::of(SETTINGS) | B::of(READY) } else { value }
}
