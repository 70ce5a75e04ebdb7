//! Watching what runs touch.

use image::Space;
use isa::{ByteAddress, Device, Opcode};
use sim::{Access, Observer, Route, Step};

use super::{Users, user};
use crate::harness::{Call, Phase, Watcher};

/// What runs were seen to touch, by address.
#[derive(Default)]
pub(super) struct Usage {
    current: Users,
    pub executed: Vec<Users>,
    pub flash_read: Vec<Users>,
    /// Data addresses that were reached other than through the stack pointer.
    pub addressed: Vec<Users>,
    /// By word address, the 16-bit sum that each `sbci` last completed.
    pub sums: Vec<u16>,
    pub lone_reads: LoneReads,
    /// The byte that was last written, and the one that `subi` last gave.
    last_written: u8,
    low_sum: u8,
    routine: usize,
    /// For each routine, by its `Phase`, the registers that it wrote: a bit for each.
    pub written: [u32; Phase::all().len()],
}

impl Usage {
    pub fn new(device: &Device) -> Self {
        let flash_bytes = device.flash_bytes as usize;
        Self {
            executed: vec![0; flash_bytes],
            flash_read: vec![0; flash_bytes],
            addressed: vec![0; usize::from(device.sram_end) + 1],
            sums: vec![0; flash_bytes / 2],
            lone_reads: LoneReads {
                is_alone: vec![false; FLASH_START + flash_bytes],
                last: [0; 2],
            },
            ..Self::default()
        }
    }

    #[inline(always)]
    fn touch(&mut self, access: Access) {
        let users = self.addressed.get_mut(usize::from(access.address));
        if let Some(users) = users.filter(|_| access.route == Route::Address) {
            *users |= self.current;
        }
    }
}

impl Observer for Usage {
    #[inline(always)]
    fn read(&mut self, access: Access) {
        self.touch(access);
        if access.route == Route::Address {
            self.lone_reads.note(Space::Data, access.address.into());
        }
    }

    #[inline(always)]
    fn wrote(&mut self, access: Access, _: u8) {
        self.touch(access);
        self.last_written = access.value;
        self.written[self.routine] |= 1u32.checked_shl(access.address.into()).unwrap_or(0);
    }

    fn read_flash(&mut self, address: ByteAddress, _: u8) {
        self.flash_read[address.index()] |= self.current;
        self.lone_reads.note(Space::Flash, address.0);
    }

    #[inline(always)]
    fn executed(&mut self, step: &Step) {
        self.executed[step.address.index()] |= self.current;
        match step.instruction.opcode() {
            Opcode::Subi => self.low_sum = self.last_written,
            Opcode::Sbci => {
                let sum = u16::from_le_bytes([self.low_sum, self.last_written]);
                self.sums[step.address.index() / 2] = sum;
            }
            _ => {}
        }
    }
}

impl Watcher for Usage {
    fn begin(&mut self, call: &Call) {
        (self.current, self.routine) = (user(call.phase), call.routine as usize);
    }
}

/// Where flash follows the data space in [`LoneReads`].
const FLASH_START: usize = 1 << 16;

/// The bytes that were read with neither neighbour next to them in time, as no half of a pointer is.
#[derive(Default)]
pub(super) struct LoneReads {
    is_alone: Vec<bool>,
    last: [usize; 2],
}

impl LoneReads {
    #[inline(always)]
    fn note(&mut self, space: Space, address: u32) {
        let ([before, middle], after) = (self.last, Self::index(space, address));
        self.is_alone[middle] |= middle.abs_diff(before) != 1 && middle.abs_diff(after) != 1;
        self.last = [middle, after];
    }

    pub fn contains(&self, space: Space, address: u32) -> bool {
        self.is_alone.get(Self::index(space, address)) == Some(&true)
    }

    fn index(space: Space, address: u32) -> usize {
        address as usize + if space == Space::Flash { FLASH_START } else { 0 }
    }
}
