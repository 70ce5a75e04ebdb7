//! The interpreter's side of running an instruction.

use isa::{Cycles, Device, Flag, WordAddress};

use super::{Entry, Run};
use crate::bus::Memory;
use crate::engines::State;
use crate::op::{Cost, Op, cycles_of};
use crate::semantics::{Core, join};

/// The engine during one superinstruction.
pub(super) struct Engine<'a> {
    pub state: &'a mut State,
    pub run: &'a Run<'a>,
    pub first: &'a Entry,
    /// How many words it has gone on from the first.
    pub advanced: usize,
}

/// Why a superinstruction ends early.
pub(super) enum Exit {
    /// The instruction at the program counter has not begun.
    Pause,
    /// It is done, but for paying `cost` and going to the word `target`.
    Jump { target: usize, cost: Cost },
}

impl Engine<'_> {
    #[inline(always)]
    pub fn word(&self) -> usize {
        self.first.word as usize + self.advanced
    }

    #[inline(always)]
    fn is_sram(&self, address: u16) -> bool {
        address.wrapping_sub(self.run.sram_start) < self.run.sram_bytes
    }
}

// These are kept out of line, so that the loop's registers are not spent on them.
#[inline(never)]
fn load_io(state: &mut State, run: &Run, pc: usize, address: u16) -> Option<u8> {
    let now = state.sequencer.cycles;
    state.load_quietly(address, || end_of(pc, now, run))
}

#[inline(never)]
fn store_io(state: &mut State, run: &Run, pc: usize, address: u16, value: u8) -> bool {
    let (now, info) = (state.sequencer.cycles, run.code.info(WordAddress(pc as u32)));
    state.store_quietly(address, value, info, || end_of(pc, now, run))
}

/// The cycle at which the instruction at `pc` ends, in a run that began at `start`.
fn end_of(pc: usize, start: Cycles, run: &Run) -> Cycles {
    start + cycles_of(run.spent_before(pc)) + run.code.info(WordAddress(pc as u32)).cycles
}

impl Core for Engine<'_> {
    type Byte = u8;
    type Trap = Exit;

    /// Where pointers are narrow, this is right while the high byte is zero and stays so. Any
    /// other address is outside memory, which pauses.
    #[inline(always)]
    fn has_wide_pointers(&self) -> bool {
        true
    }

    #[inline(always)]
    fn device(&self) -> &'static Device {
        self.state.bus.device
    }

    #[inline(always)]
    fn pc(&self) -> WordAddress {
        WordAddress(self.word() as u32)
    }

    #[inline(always)]
    fn lazy_flag(&mut self, flag: Flag) -> u8 {
        self.state.bus.flags.0[flag as usize]
    }

    #[inline(always)]
    fn set_lazy_flag(&mut self, flag: Flag, lazy: u8) {
        self.state.bus.flags.0[flag as usize] = lazy;
    }

    #[inline(always)]
    fn register(&mut self, number: u8) -> u8 {
        self.state.bus.memory.register(number)
    }

    #[inline(always)]
    fn set_register(&mut self, number: u8, value: u8) {
        self.state.bus.memory.set_register(number, value);
    }

    #[inline(always)]
    fn load(&mut self, address: [u8; 2]) -> Result<u8, Exit> {
        match u16::from_le_bytes(address) {
            address if self.is_sram(address) => Ok(self.state.bus.memory.byte(address)),
            address if address < self.run.plain_registers => Ok(self.register(address as u8)),
            _ => Err(Exit::Pause),
        }
    }

    #[inline(always)]
    fn load_sram(&mut self, address: [u8; 2]) -> Result<u8, Exit> {
        // The cores that ask this have no registers in the data space.
        self.load(address)
    }

    #[inline(always)]
    fn store(&mut self, address: [u8; 2], value: u8) -> Result<(), Exit> {
        match u16::from_le_bytes(address) {
            address if self.is_sram(address) => self.state.bus.memory.set_byte(address, value),
            address if address < self.run.plain_registers => {
                self.set_register(address as u8, value)
            }
            _ => return Err(Exit::Pause),
        }
        Ok(())
    }

    #[inline(always)]
    fn load_io(&mut self, address: u16) -> Result<u8, Exit> {
        load_io(self.state, self.run, self.word(), address).ok_or(Exit::Pause)
    }

    #[inline(always)]
    fn store_io(&mut self, address: u16, value: u8) -> Result<(), Exit> {
        let is_done = store_io(self.state, self.run, self.word(), address, value);
        if is_done { Ok(()) } else { Err(Exit::Pause) }
    }

    #[inline(always)]
    fn involve_peripherals(&mut self) -> Result<(), Exit> {
        if self.state.peripherals.hardware.is_some() { Err(Exit::Pause) } else { Ok(()) }
    }

    #[inline(always)]
    fn load_flash(&mut self, address: [u8; 3]) -> Result<u8, Exit> {
        self.run.code.bytes.get(join(address) as usize).copied().ok_or(Exit::Pause)
    }

    #[inline(always)]
    fn push<const N: usize>(&mut self, bytes: [u8; N]) -> Result<(), Exit> {
        let first = self.state.bus.stack.grow_quickly(N as u16).ok_or(Exit::Pause)?;
        for (byte, offset) in bytes.into_iter().zip(0..) {
            self.state.bus.memory.set_byte(first.wrapping_sub(offset), byte);
        }
        Ok(())
    }

    #[inline(always)]
    fn pop<const N: usize>(&mut self) -> Result<[u8; N], Exit> {
        let first = self.state.bus.stack.shrink_quickly(N as u16).ok_or(Exit::Pause)?;
        Ok(std::array::from_fn(|offset| {
            self.state.bus.memory.byte(first.wrapping_add(offset as u16))
        }))
    }

    #[inline(always)]
    fn draw_random(&mut self) -> u8 {
        self.state.randomness.draw()
    }

    #[inline(always)]
    fn advance(&mut self) {
        self.advanced += 1;
    }

    #[inline(always)]
    fn jump_if(&mut self, condition: u8, op: &Op) -> Result<(), Exit> {
        if condition != 0 {
            return Err(Exit::Jump { target: op.address as usize, cost: op.jump_cost });
        }
        self.advance();
        Ok(())
    }

    #[inline(always)]
    fn expect_code_at(&mut self, target: [u8; 3]) -> Result<(), Exit> {
        self.run.code.ops.get(join(target) as usize).map(drop).ok_or(Exit::Pause)
    }

    #[inline(always)]
    fn jump_to(&mut self, target: [u8; 3]) -> Result<(), Exit> {
        let target = join(target) as usize;
        Err(Exit::Jump { target, cost: self.run.code.block_cost(target) })
    }

    #[inline(always)]
    fn trap(&mut self) -> Result<(), Exit> {
        Err(Exit::Pause)
    }
}
