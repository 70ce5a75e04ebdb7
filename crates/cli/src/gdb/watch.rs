//! Watchpoints.

use std::ops::Range;

use gdbstub::target::ext::breakpoints::WatchKind;
use isa::ByteAddress;
use isa::data_address::{SPH, SPL, SREG};
use sim::{Access, Machine, Observer};

use super::avr::DATA_OFFSET;

#[derive(PartialEq)]
pub struct Watchpoint {
    /// In GDB's address space.
    pub addresses: Range<u32>,
    pub kind: WatchKind,
}

/// Looks for the first watched access of one instruction.
pub struct Watcher<'a> {
    watchpoints: &'a [Watchpoint],
    core_registers: [(u16, u8); 3],
    hit: Option<(WatchKind, u32)>,
}

/// The bytes of the data space that instructions change without addressing them.
fn core_registers(machine: &Machine) -> [(u16, u8); 3] {
    let [low, high] = machine.sp().to_le_bytes();
    [(SPL, low), (SPH, high), (SREG, machine.sreg())]
}

impl<'a> Watcher<'a> {
    pub fn new(watchpoints: &'a [Watchpoint], before: &Machine) -> Self {
        Self { watchpoints, core_registers: core_registers(before), hit: None }
    }

    /// The kind of the watchpoint that was hit, and the address.
    pub fn hit(mut self, after: &Machine) -> Option<(WatchKind, u32)> {
        for (old, new @ (address, _)) in self.core_registers.into_iter().zip(core_registers(after))
        {
            if old != new {
                self.note(DATA_OFFSET + u32::from(address), WatchKind::Write);
            }
        }
        self.hit
    }

    fn note(&mut self, address: u32, access: WatchKind) {
        let is_hit = |watchpoint: &&Watchpoint| {
            watchpoint.addresses.contains(&address)
                && [access, WatchKind::ReadWrite].contains(&watchpoint.kind)
        };
        let found = self.watchpoints.iter().find(is_hit);
        self.hit = self.hit.or(found.map(|watchpoint| (watchpoint.kind, address)));
    }
}

impl Observer for Watcher<'_> {
    fn read(&mut self, access: Access) {
        self.note(DATA_OFFSET + u32::from(access.address), WatchKind::Read);
    }

    fn wrote(&mut self, access: Access, _previous: u8) {
        self.note(DATA_OFFSET + u32::from(access.address), WatchKind::Write);
    }

    fn read_flash(&mut self, address: ByteAddress, _value: u8) {
        self.note(address.0, WatchKind::Read);
    }
}
