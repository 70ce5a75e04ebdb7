//! The stack pointer, its bounds, and the deepest point that it has reached.

use isa::Device;

use crate::Cause;

/// How many words may lie between the writes of SP's two halves for them to be one move.
const MOVE_WINDOW_WORDS: usize = 4;

#[derive(Clone, Debug)]
pub(crate) struct Stack {
    device: &'static Device,
    pub pointer: u16,
    /// The lowest value that the pointer has had.
    lowest: u16,
    /// The first address above static data.
    floor: u16,
    half_move: HalfMove,
    /// The pointer before the outermost call, while that call has not returned.
    caller: Option<u16>,
    /// Addresses from here up can be pushed to without a fault or a new lowest point.
    known_from: u16,
    /// Addresses up to here can be popped without a fault or the outermost return.
    known_to: u16,
}

/// The half of SP that was written while the other was not yet.
#[derive(Clone, Copy, Debug)]
enum HalfMove {
    None,
    High { word: usize },
    Low { word: usize, lowest_before: u16 },
}

impl Stack {
    pub fn new(device: &'static Device) -> Self {
        let top = device.sram_end;
        Self {
            device,
            pointer: top,
            lowest: top,
            floor: device.sram_start,
            half_move: HalfMove::None,
            caller: None,
            known_from: top + 1,
            known_to: top,
        }
    }

    pub fn depth(&self) -> u16 {
        self.device.sram_end - self.lowest
    }

    pub fn set_floor(&mut self, floor: u16) {
        self.floor = floor.max(self.device.sram_start);
        self.set_lowest(self.lowest);
    }

    pub fn set_caller(&mut self, caller: Option<u16>) {
        self.caller = caller;
        self.known_to = caller.map_or(self.device.sram_end, |pointer| pointer.saturating_sub(1));
    }

    pub fn is_back_at_caller(&self) -> bool {
        self.caller == Some(self.pointer)
    }

    /// Sets the pointer, and takes no note of its depth.
    pub fn place(&mut self, pointer: u16) {
        self.pointer = self.masked(pointer);
    }

    /// Moves the pointer in one go.
    pub fn move_to(&mut self, pointer: u16) {
        self.place(pointer);
        self.set_lowest(self.lowest.min(self.pointer));
    }

    /// The instruction at `word` writes SPL. avr-gcc does so last, so the move is taken as whole.
    pub fn write_low(&mut self, byte: u8, word: usize) {
        self.half_move = match self.half_move {
            HalfMove::High { word: first } if belong_together(first, word) => HalfMove::None,
            _ => HalfMove::Low { word, lowest_before: self.lowest },
        };
        self.move_to(self.pointer & 0xff00 | u16::from(byte));
    }

    /// The instruction at `word` writes SPH. That counts only if it ends a move begun at SPL.
    pub fn write_high(&mut self, byte: u8, word: usize) {
        self.pointer = self.masked(self.pointer & 0x00ff | u16::from(byte) << 8);
        self.half_move = match self.half_move {
            HalfMove::Low { word: first, lowest_before } if belong_together(first, word) => {
                self.set_lowest(lowest_before.min(self.pointer));
                HalfMove::None
            }
            _ => HalfMove::High { word },
        };
    }

    /// Makes room for `count` bytes, and gives the address of the first to be pushed.
    pub fn grow(&mut self, count: u16) -> Result<u16, Cause> {
        let first = self.pointer;
        for address in (0..count).map(|offset| first.wrapping_sub(offset)) {
            self.check_in_sram(address)?;
            if address < self.floor {
                return Err(Cause::StackInStaticData { address });
            }
        }
        self.move_to(first - count);
        Ok(first)
    }

    /// Gives up `count` bytes, and gives the address of the first to be popped.
    pub fn shrink(&mut self, count: u16) -> Result<u16, Cause> {
        let before = self.pointer;
        (1..=count).try_for_each(|offset| self.check_in_sram(before.wrapping_add(offset)))?;
        self.pointer += count;
        Ok(before + 1)
    }

    /// [`Self::grow`], if it is known to need no check and set no record.
    #[inline(always)]
    pub fn grow_quickly(&mut self, count: u16) -> Option<u16> {
        let first = self.pointer;
        let is_known = u32::from(first) + 1 >= u32::from(self.known_from) + u32::from(count);
        (is_known && first <= self.known_to).then(|| {
            self.pointer = first - count;
            first
        })
    }

    /// [`Self::shrink`], if it is known to need no check.
    #[inline(always)]
    pub fn shrink_quickly(&mut self, count: u16) -> Option<u16> {
        let before = u32::from(self.pointer);
        let is_known = before + 1 >= self.known_from.into()
            && before + u32::from(count) <= self.known_to.into();
        is_known.then(|| {
            self.pointer += count;
            before as u16 + 1
        })
    }

    fn set_lowest(&mut self, lowest: u16) {
        self.lowest = lowest;
        self.known_from = self.floor.max(lowest + 1);
    }

    fn masked(&self, pointer: u16) -> u16 {
        pointer & u16::MAX >> (16 - self.device.stack_pointer_bits)
    }

    fn check_in_sram(&self, address: u16) -> Result<(), Cause> {
        let (first, last) = (self.device.sram_start, self.device.sram_end);
        if (first..=last).contains(&address) {
            Ok(())
        } else {
            Err(Cause::StackOutsideSram { address, first, last })
        }
    }
}

fn belong_together(first_word: usize, second_word: usize) -> bool {
    (1..=MOVE_WINDOW_WORDS).contains(&second_word.wrapping_sub(first_word))
}
