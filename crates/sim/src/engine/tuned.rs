//! The engine that runs long stretches of ordinary instructions as fast as it can.
//!
//! It counts cycles only at taken jumps (see [`Cost`]). It pauses before anything that might
//! fault, stop or set a record, and leaves that instruction to the stepping engine.

use std::convert::Infallible;

use isa::{Cycles, Flag, Pointer, WordAddress};

use super::join;
use crate::op::{Kind, Op};
use crate::program::{Cost, Decoded, cost};
use crate::semantics::{Core, execute};
use crate::serial;
use crate::state::State;

/// The most cycles in one stretch, so that they fit in half a [`Cost`].
const MAX_STRETCH: Cycles = Cycles(1 << 30);

/// Runs `ops`, the program's operations with any extra traps, until it has to pause.
#[inline(never)]
pub(crate) fn run(state: &mut State, program: &Decoded, ops: &[Op], max_cycles: Cycles) {
    let budget = cost((max_cycles - state.cycles).min(MAX_STRETCH), u32::MAX);
    let pc = state.pc.index();
    let device = program.device;
    let mut engine = Engine {
        pc,
        fuel: budget - program.ahead_of(pc),
        sram_start: device.sram_start,
        sram_bytes: device.sram_bytes(),
        state,
        program,
    };
    if engine.fuel >= 0 {
        let Err(Pause) = engine.run(ops);
    }
    let Engine { pc, fuel, .. } = engine;
    let spent = budget - fuel - program.ahead_of(pc);
    state.pc = device.step(WordAddress(pc as u32), 0);
    state.cycles += Cycles((spent >> 32) as u64);
    state.instructions += u64::from(spent as u32);
}

struct Engine<'a> {
    state: &'a mut State,
    program: &'a Decoded,
    pc: usize,
    /// What is left of the budget once the current straight run is paid for.
    fuel: Cost,
    sram_start: u16,
    sram_bytes: u16,
}

/// The instruction at the program counter has not begun.
struct Pause;

impl Engine<'_> {
    /// Looking up an operation's code is the dearest part of running it. So after each one, its
    /// usual successors are tried by plain comparisons, which the host predicts far better.
    #[inline(always)]
    fn run(&mut self, ops: &[Op]) -> Result<Infallible, Pause> {
        let mut op = ops.get(self.pc).ok_or(Pause)?;
        macro_rules! run {
            ($kind:expr) => {{
                execute(self, $kind, op)?;
                op = ops.get(self.pc).ok_or(Pause)?;
            }};
        }
        macro_rules! successors {
            ($($first:ident => $($how:ident $next:ident),*;)*) => {
                match op.kind {
                    $(Kind::$first => {
                        run!(Kind::$first);
                        $(successors!(@$how $next);)*
                    })*
                    other => run!(other),
                }
            };
            (@many $kind:ident) => { while op.kind == Kind::$kind { run!(Kind::$kind) } };
            (@one $kind:ident) => { if op.kind == Kind::$kind { run!(Kind::$kind) } };
        }
        loop {
            successors! {
                Add => many Adc;
                Adc => many Adc, one Dec, one Brne;
                Sub => many Sbc;
                Subi => many Sbci, one Ldd, one Lpm;
                Cp => many Cpc, one Brne, one Breq, one Brcs, one Brcc;
                Cpi => many Cpc, one Brne, one Breq;
                Dec => one Brne;
                Sbiw => one Brne;
                Lsr => many Ror, many Lsr;
                Ror => many Ror;
                Eor => many Eor;
                Mov => many Mov, one Ldi;
                Movw => many Movw;
                Ldi => many Ldi;
                Ldd => many Ldd;
                LdInc => many LdInc;
                Std => many Std;
                StInc => many StInc;
                Push => many Push;
                Pop => many Pop, one Ret;
            }
        }
    }

    /// SRAM, and the registers that are not part of a pointer.
    #[inline(always)]
    fn plain_memory(&mut self, address: [u8; 2]) -> Result<&mut u8, Pause> {
        let address = u16::from_le_bytes(address);
        let is_plain = address.wrapping_sub(self.sram_start) < self.sram_bytes
            || address < Pointer::X.low().number().into();
        if is_plain { Ok(self.state.cell(address)) } else { Err(Pause) }
    }

    #[inline(always)]
    fn enter(&mut self, pc: usize, toll: Cost) -> Result<(), Pause> {
        self.pc = pc;
        self.fuel -= toll;
        if self.fuel >= 0 { Ok(()) } else { Err(Pause) }
    }
}

// These are kept out of line, so that the loop's registers are not spent on them.
#[inline(never)]
fn load_io(state: &State, address: u16) -> Option<u8> {
    state.read(address).ok().filter(|_| !state.is_new_peripheral(address))
}

#[inline(never)]
fn store_io(state: &mut State, address: u16, value: u8, pc: usize) -> bool {
    !state.is_new_peripheral(address)
        && !serial::is_data(state.device, address)
        && state.write(address, value, pc).is_ok()
}

impl Core for Engine<'_> {
    type Byte = u8;
    type Trap = Pause;

    /// Where pointers are narrow, this is right while the high byte is zero and stays so. Any
    /// other address is outside memory, which pauses.
    #[inline(always)]
    fn has_wide_pointers(&self) -> bool {
        true
    }

    #[inline(always)]
    fn has_long_return_addresses(&self) -> bool {
        self.state.device.return_address_bytes() == 3
    }

    #[inline(always)]
    fn register(&mut self, number: u8) -> u8 {
        *self.state.cell(number.into())
    }

    #[inline(always)]
    fn set_register(&mut self, number: u8, value: u8) {
        *self.state.cell(number.into()) = value;
    }

    #[inline(always)]
    fn witness(&mut self, flag: Flag) -> u8 {
        self.state.flags.0[flag as usize]
    }

    #[inline(always)]
    fn set_witness(&mut self, flag: Flag, witness: u8) {
        self.state.flags.0[flag as usize] = witness;
    }

    #[inline(always)]
    fn load(&mut self, address: [u8; 2]) -> Result<u8, Pause> {
        self.plain_memory(address).copied()
    }

    #[inline(always)]
    fn store(&mut self, address: [u8; 2], value: u8) -> Result<(), Pause> {
        *self.plain_memory(address)? = value;
        Ok(())
    }

    #[inline(always)]
    fn load_io(&mut self, address: u16) -> Result<u8, Pause> {
        load_io(self.state, address).ok_or(Pause)
    }

    #[inline(always)]
    fn store_io(&mut self, address: u16, value: u8) -> Result<(), Pause> {
        if store_io(self.state, address, value, self.pc) { Ok(()) } else { Err(Pause) }
    }

    #[inline(always)]
    fn load_flash(&mut self, address: [u8; 3]) -> Result<u8, Pause> {
        self.program.bytes.get(join(address) as usize).copied().ok_or(Pause)
    }

    #[inline(always)]
    fn push<const N: usize>(&mut self, bytes: [u8; N]) -> Result<(), Pause> {
        let first = self.state.stack.grow_quickly(N as u16).ok_or(Pause)?;
        for (byte, offset) in bytes.into_iter().zip(0..) {
            *self.state.cell(first.wrapping_sub(offset)) = byte;
        }
        Ok(())
    }

    #[inline(always)]
    fn pop<const N: usize>(&mut self) -> Result<[u8; N], Pause> {
        let first = self.state.stack.shrink_quickly(N as u16).ok_or(Pause)?;
        Ok(std::array::from_fn(|offset| *self.state.cell(first.wrapping_add(offset as u16))))
    }

    #[inline(always)]
    fn draw_random(&mut self) -> u8 {
        self.state.randomness.draw()
    }

    #[inline(always)]
    fn address_after(&self, words: u8) -> WordAddress {
        self.state.device.step(WordAddress(self.pc as u32), words.into())
    }

    #[inline(always)]
    fn advance(&mut self) {
        self.pc += 1;
    }

    #[inline(always)]
    fn jump(&mut self, op: &Op) -> Result<(), Pause> {
        self.enter(op.address as usize, op.toll)
    }

    #[inline(always)]
    fn jump_if(&mut self, condition: u8, op: &Op) -> Result<(), Pause> {
        if condition != 0 {
            return self.jump(op);
        }
        self.advance();
        Ok(())
    }

    #[inline(always)]
    fn jump_to(&mut self, target: [u8; 3]) -> Result<(), Pause> {
        let target = join(target) as usize;
        self.enter(target, self.program.ahead_of(target))
    }

    #[inline(always)]
    fn trap(&mut self) -> Result<(), Pause> {
        Err(Pause)
    }
}
