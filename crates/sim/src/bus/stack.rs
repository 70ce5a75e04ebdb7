//! The stack pointer, and the SRAM that it has passed over.
//!
//! A program may have several stacks: start-up code can move the first, and each task can have
//! its own. A [relative](SpWrite::Relative) move down makes a frame on the present stack. Any other
//! move goes back to a stack that is known, or else starts a new one.

use std::ops::Range;
use std::sync::Arc;

use isa::Core::{Avrxm, Avrxt};
use isa::Device;

use crate::Cause;

/// What a write to SPL or SPH does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum SpWrite {
    /// It starts a move, so SP means nothing yet.
    Half,
    /// It ends a move to a value that was worked out from SP, as a frame's is.
    Relative,
    /// It ends a move to any other value, such as a constant or one from memory.
    Absolute,
    /// It goes through a pointer, so the code does not say.
    Indirect,
}

#[derive(Clone, Debug)]
pub(crate) struct Stack {
    device: &'static Device,
    pub pointer: u16,
    /// Addresses from here up can be pushed to without a fault or a new lowest point.
    pub known_from: u16,
    /// Addresses up to here can be popped without a fault, a new top or the outermost return.
    pub known_to: u16,
    present: Extent,
    /// The stacks that the pointer has left, each with where it left it.
    others: Vec<(Extent, u16)>,
    /// The first address above static data.
    static_end: u16,
    /// The first address above each variable, in order.
    variable_ends: Option<Arc<[u16]>>,
    /// The pointer before its first half was written, until the second is.
    before_move: Option<u16>,
    /// The pointer before the outermost call, while that call has not returned.
    caller: Option<u16>,
}

/// One stack, by the values that the pointer has had on it.
#[derive(Clone, Copy, Debug)]
struct Extent {
    /// The first of them, which names it.
    origin: u16,
    lowest: u16,
    top: u16,
    /// The lowest address that it may use.
    floor: u16,
}

impl Extent {
    fn holds(&self, pointer: u16) -> bool {
        (self.lowest..=self.top).contains(&pointer)
    }

    fn is_unused(&self) -> bool {
        self.lowest == self.top
    }
}

impl Stack {
    pub fn new(device: &'static Device) -> Self {
        let top = device.sram_end;
        Self {
            device,
            pointer: top,
            known_from: top + 1,
            known_to: top,
            present: Extent { origin: top, lowest: top, top, floor: device.sram_start },
            others: Vec::new(),
            static_end: device.sram_start,
            variable_ends: None,
            before_move: None,
            caller: None,
        }
    }

    /// Becomes `other`. It avoids cloning `variable_ends`, whose count threads would contend for.
    pub fn copy_from(&mut self, other: &Self) {
        let (mut others, mut variable_ends) =
            (std::mem::take(&mut self.others), self.variable_ends.take());
        others.clone_from(&other.others);
        if variable_ends.as_ref().map(Arc::as_ptr) != other.variable_ends.as_ref().map(Arc::as_ptr)
        {
            variable_ends.clone_from(&other.variable_ends);
        }
        *self = Self { others, variable_ends, ..*other };
    }

    /// The addresses that have been stack, sorted and disjoint.
    pub fn used(&self) -> Vec<Range<u16>> {
        let all = self.others.iter().map(|(extent, _)| extent).chain([&self.present]);
        let mut used: Vec<_> = (all.filter(|extent| !extent.is_unused()))
            .map(|extent| extent.lowest + 1..extent.top + 1)
            .collect();
        used.sort_by_key(|range| range.start);
        used.dedup_by(|next, kept| {
            let touches = next.start <= kept.end;
            kept.end = kept.end.max(if touches { next.end } else { 0 });
            touches
        });
        used
    }

    pub fn set_static_end(&mut self, end: u16) {
        self.static_end = end.max(self.device.sram_start);
        self.present.floor = self.floor_below(self.present.top);
        self.update_known();
    }

    pub fn set_variable_ends(&mut self, ends: Arc<[u16]>) {
        self.variable_ends = Some(ends);
    }

    pub fn set_caller(&mut self, caller: Option<u16>) {
        self.caller = caller;
        self.update_known();
    }

    /// Which stack the pointer is on.
    pub fn origin(&self) -> u16 {
        self.present.origin
    }

    pub fn is_back_at_caller(&self) -> bool {
        self.caller == Some(self.pointer)
    }

    /// Moves the pointer from outside the program. A move down counts as a frame, and cannot fault.
    pub fn move_to(&mut self, pointer: u16) {
        let pointer = self.masked(pointer);
        if pointer < self.present.lowest && self.present.top <= self.device.sram_end {
            self.extend_to(pointer);
        }
        self.switch_to(pointer, self.pointer);
        (self.pointer, self.before_move) = (pointer, None);
    }

    /// An instruction writes `byte` to one half of the pointer.
    #[inline(always)]
    pub fn write(&mut self, is_high: bool, byte: u8, write: SpWrite) -> Result<(), Cause> {
        let write = match write {
            // Unoptimised C reaches SP this way, and writes SPH first on all but two cores.
            SpWrite::Indirect if is_high != matches!(self.device.core, Avrxm | Avrxt) => {
                SpWrite::Half
            }
            SpWrite::Indirect => SpWrite::Absolute,
            known => known,
        };
        let mut halves = self.pointer.to_le_bytes();
        halves[usize::from(is_high)] = byte;
        let pointer = self.masked(u16::from_le_bytes(halves));
        if write != SpWrite::Half && !self.present.holds(pointer) {
            self.move_beyond(pointer, write)?;
        }
        self.before_move = (write == SpWrite::Half).then_some(self.pointer);
        self.pointer = pointer;
        Ok(())
    }

    #[cold]
    #[inline(never)]
    fn move_beyond(&mut self, pointer: u16, write: SpWrite) -> Result<(), Cause> {
        let left = self.present;
        let goes_back = self.others.iter().any(|&(_, left_at)| left_at == pointer);
        if write == SpWrite::Relative && !goes_back {
            // A frame larger than the address below it wraps round to above SRAM.
            self.check_in_sram(pointer.max(self.device.sram_start))?;
            if pointer < left.lowest {
                self.check_in_sram(left.top)?;
                self.check_room((pointer + 1).max(left.floor - 1))?;
                self.extend_to(pointer);
            }
        }
        self.switch_to(pointer, self.before_move.unwrap_or(self.pointer));
        // Going down and straight back, with nothing pushed, makes a frame and not a stack.
        let was_frame = left.is_unused()
            && (self.present.floor - 1..self.present.lowest).contains(&left.top)
            && write == SpWrite::Absolute;
        if goes_back && was_frame {
            self.extend_to(left.top);
        }
        Ok(())
    }

    /// Makes the present stack one that holds `pointer`.
    fn switch_to(&mut self, pointer: u16, left_at: u16) {
        if self.present.holds(pointer) {
            return;
        }
        let known = self.others.iter().position(|(extent, _)| extent.holds(pointer));
        let entered = match known {
            Some(index) => self.others.swap_remove(index).0,
            None => Extent {
                origin: pointer,
                lowest: pointer,
                top: pointer,
                floor: self.floor_below(pointer),
            },
        };
        let left = std::mem::replace(&mut self.present, entered);
        if !left.is_unused() || left.top == self.device.sram_end {
            self.others.push((left, left_at.clamp(left.lowest, left.top)));
        }
        self.update_known();
    }

    /// The floor of a stack that starts at `top`. One that was put among the variables may fill its
    /// own, whether it starts at the last byte of that or at the next.
    fn floor_below(&self, top: u16) -> u16 {
        if top > self.static_end || top == self.device.sram_end {
            return self.static_end;
        }
        let ends = self.variable_ends.as_deref().unwrap_or_default();
        let below = ends[..ends.partition_point(|&end| end < top)].last();
        below.map_or(0, |&end| end).max(self.device.sram_start)
    }

    /// Makes room for `count` bytes, and gives the address of the first to be pushed.
    pub fn grow(&mut self, count: u16) -> Result<u16, Cause> {
        let first = self.pointer;
        self.switch_to(first, first);
        (0..count).try_for_each(|offset| self.check_room(first.wrapping_sub(offset)))?;
        self.pointer -= count;
        self.extend_to(self.pointer);
        Ok(first)
    }

    /// Gives up `count` bytes, and gives the address of the first to be popped.
    pub fn shrink(&mut self, count: u16) -> Result<u16, Cause> {
        let before = self.pointer;
        (1..=count).try_for_each(|offset| self.check_in_sram(before.wrapping_add(offset)))?;
        self.switch_to(before, before);
        self.pointer += count;
        // A task starts by popping what was laid out for it, which is stack too.
        self.extend_to(self.pointer);
        Ok(before + 1)
    }

    /// [`Self::grow`], if it is known to need no check and to reach no new depth.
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

    fn extend_to(&mut self, pointer: u16) {
        if !self.present.holds(pointer) {
            self.present.lowest = self.present.lowest.min(pointer);
            self.present.top = self.present.top.max(pointer);
            self.update_known();
        }
    }

    fn update_known(&mut self) {
        let Extent { lowest, top, floor, .. } = self.present;
        let caller = self.caller.filter(|&caller| self.present.holds(caller));
        self.known_from = floor.max(lowest.saturating_add(1));
        self.known_to = caller.map_or(top, |it| it.saturating_sub(1)).min(self.device.sram_end);
    }

    fn masked(&self, pointer: u16) -> u16 {
        pointer & u16::MAX >> (16 - self.device.stack_pointer_bits)
    }

    fn check_room(&self, address: u16) -> Result<(), Cause> {
        self.check_in_sram(address)?;
        if address < self.present.floor {
            return Err(Cause::StackInStaticData { address });
        }
        Ok(())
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
