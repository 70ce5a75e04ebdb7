//! The engine that runs a program once, and marks each byte that depends on the inputs.
//!
//! If no mark reaches a branch or an address, every input takes the same cycles. That is all it can
//! show, but it is several times quicker than the symbolic engine, which gets the other programs.

use std::ops::{BitAnd, BitOr, BitXor, Not};

use isa::{ByteAddress, Cycles, Device, Flag, Io, Region, Transfer, WordAddress};

use super::State;
use crate::bus::{Bus, Memory, SpWrite};
use crate::decode::Decoded;
use crate::op::Op;
use crate::semantics::{Byte, Core, LazyFlags, execute, join};
use crate::sequencer::{Next, Sequencer, Via};
use crate::{Cause, Limits};

/// A byte, with bit 8 set if it is secret. Its value then means nothing.
#[derive(Clone, Copy)]
pub(crate) struct Taint(u32);

impl Taint {
    pub const SECRET: Self = Self(0x100);

    /// `value`, which was worked out from `sources`.
    #[inline(always)]
    fn from<const N: usize>(sources: [Self; N], value: u8) -> Self {
        Self(sources.iter().fold(0, |all, it| all | it.0) & Self::SECRET.0 | u32::from(value))
    }

    #[inline(always)]
    fn value(self) -> u8 {
        self.0 as u8
    }

    #[inline(always)]
    fn public(self) -> Result<u8, GaveUp> {
        u8::try_from(self.0).or(Err(GaveUp))
    }
}

macro_rules! bitwise {
    ($($name:ident $method:ident;)*) => {$(
        impl $name for Taint {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                Self::from([self, other], self.value().$method(other.value()))
            }
        }
    )*};
}

bitwise! {
    BitAnd bitand;
    BitOr bitor;
    BitXor bitxor;
}

impl Not for Taint {
    type Output = Self;

    fn not(self) -> Self {
        Self(self.0 ^ 0xff)
    }
}

impl Byte for Taint {
    fn of(constant: u8) -> Self {
        Self(constant.into())
    }

    fn add(self, other: Self, carry: Self) -> (Self, Self) {
        let results: [u8; 2] = Byte::add(self.value(), other.value(), carry.value()).into();
        results.map(|it| Self::from([self, other, carry], it)).into()
    }

    fn sub(self, other: Self, borrow: Self) -> (Self, Self) {
        let results: [u8; 2] = Byte::sub(self.value(), other.value(), borrow.value()).into();
        results.map(|it| Self::from([self, other, borrow], it)).into()
    }

    fn mul(self, other: Self) -> [Self; 2] {
        Byte::mul(self.value(), other.value()).map(|it| Self::from([self, other], it))
    }

    fn shl(self, count: u8) -> Self {
        self.look_up(|it| Byte::shl(it, count))
    }

    fn shr(self, count: u8) -> Self {
        self.look_up(|it| Byte::shr(it, count))
    }

    fn is_zero(self) -> Self {
        self.look_up(Byte::is_zero)
    }

    fn offset(pair: [Self; 2], by: i16) -> [Self; 2] {
        Byte::offset(pair.map(Self::value), by).map(|it| Self::from(pair, it))
    }

    fn look_up(self, table: impl Fn(u8) -> u8) -> Self {
        Self::from([self], table(self.value()))
    }
}

#[derive(Clone)]
pub(crate) struct Bytes {
    registers: [Taint; 32],
    data: Vec<Taint>,
}

impl Memory for Bytes {
    type Byte = Taint;

    fn register(&self, number: u8) -> Taint {
        self.registers[usize::from(number % 32)]
    }

    fn set_register(&mut self, number: u8, value: Taint) {
        self.registers[usize::from(number % 32)] = value;
    }

    fn byte(&self, address: u16) -> Taint {
        self.data[usize::from(address)]
    }

    fn set_byte(&mut self, address: u16, value: Taint) {
        self.data[usize::from(address)] = value;
    }
}

/// It has met a secret, a peripheral or a fault.
pub(crate) struct GaveUp;

impl From<Cause> for GaveUp {
    fn from(_: Cause) -> Self {
        Self
    }
}

#[derive(Clone)]
pub(crate) struct Engine<'a> {
    code: &'a Decoded,
    pub bus: Bus<Bytes>,
    sequencer: Sequencer,
    next: Next,
}

impl<'a> Engine<'a> {
    /// There is none for a machine that has used a peripheral.
    pub fn new(
        State { bus, peripherals, sequencer, .. }: &State,
        code: &'a Decoded,
    ) -> Option<Self> {
        let memory = Bytes {
            registers: std::array::from_fn(|n| Taint::of(bus.memory.register(n as u8))),
            data: (0..=bus.map.last_address()).map(|at| Taint::of(bus.memory.byte(at))).collect(),
        };
        let (flags, stack) = (LazyFlags(bus.flags.0.map(Taint::of)), bus.stack.clone());
        let bus = Bus { flags, stack, ..Bus::new(bus.device, memory) };
        let next = Next::start(sequencer.pc);
        peripherals.hardware.is_none().then_some(Self { code, bus, sequencer: *sequencer, next })
    }

    pub fn cell(&mut self, cell: u16) -> Option<Taint> {
        self.bus
            .map
            .address(cell)
            .map_or(Some(self.register(cell as u8)), |it| self.load_io(it).ok())
    }

    pub fn set_cell(&mut self, cell: u16, value: Taint) -> Option<()> {
        let Some(address) = self.bus.map.address(cell) else {
            self.set_register(cell as u8, value);
            return Some(());
        };
        self.write(address, value, SpWrite::Half).ok()
    }

    /// Gives the cycles from `entry` to a stop.
    pub fn run(&mut self, entry: ByteAddress, is_call: bool, limits: &Limits) -> Option<Cycles> {
        self.sequencer.cycles = Cycles(0);
        match is_call {
            true => self.sequencer.call(entry, &mut self.bus).ok()?,
            false => self.sequencer.jump(entry, self.bus.device),
        }
        loop {
            let (pc, code) = (self.sequencer.pc, self.code);
            if self.sequencer.begin(code.info(pc).ending, limits).ok()?.is_some() {
                return Some(self.sequencer.cycles);
            }
            let op = &code.ops[pc.index()];
            self.next = Next::start(pc);
            execute(self, op.kind, op).ok()?;
            if self.sequencer.retire(code.info(pc), self.next, &mut self.bus, limits).1.is_some() {
                return Some(self.sequencer.cycles);
            }
        }
    }

    /// A public address, whose region sets the instruction's cost.
    #[inline(always)]
    fn reach(&mut self, transfer: Transfer, [low, high]: [Taint; 2]) -> Result<u16, GaveUp> {
        let address = u16::from_le_bytes([low.public()?, high.public()?]);
        self.next.wait = self.bus.map.wait(transfer, self.bus.map.region(address));
        Ok(address)
    }

    #[inline(always)]
    fn check_plain(&self, address: u16) -> Result<(), GaveUp> {
        if self.bus.map.region(address) == Region::Io(Io::Peripheral) {
            Err(GaveUp)
        } else {
            Ok(())
        }
    }

    fn write(&mut self, address: u16, value: Taint, write: SpWrite) -> Result<(), GaveUp> {
        self.check_plain(address)?;
        self.bus.write(address, value, || Ok((value.public()?, write)))
    }
}

impl Core for Engine<'_> {
    type Byte = Taint;
    type Trap = GaveUp;

    fn device(&self) -> &'static Device {
        self.bus.device
    }

    fn pc(&self) -> WordAddress {
        self.sequencer.pc
    }

    fn lazy_flag(&mut self, flag: Flag) -> Taint {
        self.bus.flags.0[flag as usize]
    }

    fn set_lazy_flag(&mut self, flag: Flag, lazy: Taint) {
        self.bus.flags.0[flag as usize] = lazy;
    }

    fn register(&mut self, number: u8) -> Taint {
        self.bus.memory.register(number)
    }

    fn set_register(&mut self, number: u8, value: Taint) {
        self.bus.memory.set_register(number, value);
    }

    fn load(&mut self, address: [Taint; 2]) -> Result<Taint, GaveUp> {
        let address = self.reach(Transfer::Load, address)?;
        self.load_io(address)
    }

    fn load_sram(&mut self, _: [Taint; 2]) -> Result<Taint, GaveUp> {
        Err(GaveUp)
    }

    fn store(&mut self, address: [Taint; 2], value: Taint) -> Result<(), GaveUp> {
        let address = self.reach(Transfer::Store, address)?;
        self.store_io(address, value)
    }

    fn load_io(&mut self, address: u16) -> Result<Taint, GaveUp> {
        self.check_plain(address)?;
        Ok(self.bus.read(address)?)
    }

    fn store_io(&mut self, address: u16, value: Taint) -> Result<(), GaveUp> {
        self.write(address, value, self.code.info(self.pc()).sp_write)
    }

    fn load_flash(&mut self, [low, middle, high]: [Taint; 3]) -> Result<Taint, GaveUp> {
        Ok(Taint::of(self.code.flash_byte(join([
            low.public()?,
            middle.public()?,
            high.public()?,
        ]))?))
    }

    fn push<const N: usize>(&mut self, bytes: [Taint; N]) -> Result<(), GaveUp> {
        let first = self.bus.stack.grow(N as u16)?;
        bytes
            .into_iter()
            .zip(0..)
            .for_each(|(byte, offset)| self.bus.memory.set_byte(first - offset, byte));
        Ok(())
    }

    fn pop<const N: usize>(&mut self) -> Result<[Taint; N], GaveUp> {
        let first = self.bus.stack.shrink(N as u16)?;
        Ok(std::array::from_fn(|offset| self.bus.memory.byte(first + offset as u16)))
    }

    fn draw_random(&mut self) -> Taint {
        Taint::SECRET
    }

    fn advance(&mut self) {
        self.next.word += 1;
    }

    fn jump_if(&mut self, condition: Taint, op: &Op) -> Result<(), GaveUp> {
        match condition.public()? {
            0 => self.advance(),
            _ => self.next = Next::to(op.address, Via::Direct),
        }
        Ok(())
    }

    fn jump_to(&mut self, [low, middle, high]: [Taint; 3]) -> Result<(), GaveUp> {
        self.next =
            Next::to(join([low.public()?, middle.public()?, high.public()?]), Via::Computed);
        Ok(())
    }

    fn trap(&mut self) -> Result<(), GaveUp> {
        Err(GaveUp)
    }
}
