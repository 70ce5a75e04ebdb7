//! Where the stack lies, which is at the end of SRAM unless the program puts it elsewhere.

use isa::Device;
use isa::data_address::{SPH, SPL};
use sim::{Access, Route};

/// What runs were seen to do with the stack pointer.
#[derive(Default)]
pub(super) struct StackWatch {
    /// Code that reads the pointer before it writes it is making a frame, not a new stack.
    has_read_pointer: bool,
    is_placing: bool,
    /// Where the present call has put the stack.
    placed: Option<u16>,
    /// The highest place that any call has put it.
    top: Option<u16>,
    /// The addresses that were pushed to or popped from.
    touched: Vec<bool>,
}

impl StackWatch {
    pub fn new(device: &Device) -> Self {
        Self { touched: vec![false; usize::from(device.sram_end) + 1], ..Self::default() }
    }

    pub fn read(&mut self, access: Access) {
        self.has_read_pointer |= matches!(access.address, SPL | SPH);
        self.touch(access);
    }

    pub fn wrote(&mut self, access: Access) {
        self.is_placing |= matches!(access.address, SPL | SPH) && !self.has_read_pointer;
        self.touch(access);
    }

    fn touch(&mut self, access: Access) {
        if access.route == Route::Stack {
            self.touched[usize::from(access.address)] = true;
        }
    }

    /// An instruction has ended, with this in the stack pointer.
    pub fn executed(&mut self, pointer: u16) {
        if std::mem::take(&mut self.is_placing) {
            self.placed = Some(pointer);
        }
    }

    pub fn end_call(&mut self) {
        self.top = self.top.max(self.placed.take());
        self.has_read_pointer = false;
    }

    /// Whether an address is stack, if the pointer came down `depth` from the end of SRAM.
    pub fn extent(&self, device: &Device, depth: u16) -> impl Fn(u16) -> bool {
        let (lowest, top) = (device.sram_end - depth, self.top.unwrap_or(device.sram_end));
        // Routines that leave the pointer alone still have their stack at the end.
        let is_touched = |&address: &u16| address > top && self.touched[usize::from(address)];
        let resumes = (top..=device.sram_end).find(is_touched);
        move |address| {
            address > lowest && (address <= top || resumes.is_some_and(|it| address >= it))
        }
    }
}
