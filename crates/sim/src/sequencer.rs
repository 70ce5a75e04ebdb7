//! What happens between instructions: where a run goes on, what that costs, and when it stops.
//!
//! The stepping and symbolic engines call [`Sequencer::begin`] before each instruction and
//! [`Sequencer::retire`] after it. The fast engines leave every stop to the stepping engine.

use isa::{ByteAddress, Cycles, Device, Wait, WordAddress};

use crate::bus::{Bus, Memory};
use crate::decode::WordInfo;
use crate::op::{Cost, cost, cycles_of};
use crate::semantics::Byte;
use crate::{Cause, Limits, Stop};

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Sequencer {
    pub pc: WordAddress,
    pub cycles: Cycles,
    pub instructions: u64,
    /// Whether some cost in `cycles` is only the least that the manual allows.
    pub is_lower_bound: bool,
    /// When the last instruction ended that the next must follow without an interrupt.
    pub holds_interrupts_at: Option<Cycles>,
    /// How many interrupts it has taken, how often it has been reset, and how long it has slept.
    pub interrupts: u64,
    pub resets: u64,
    pub asleep: Cycles,
}

/// The word that an instruction goes on to, before it wraps at the end of flash.
#[derive(Clone, Copy)]
pub(crate) struct Next {
    pub word: u32,
    pub via: Via,
    /// What the region that it loaded from or stored to adds to its cost.
    pub wait: Wait,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Via {
    FallThrough,
    /// A jump, call, branch or skip to a target that the instruction holds.
    Direct,
    /// A jump, call or return to an address from registers or the stack.
    Computed,
}

impl Next {
    /// At the start of the instruction at `pc`, which adds a word at a time.
    #[inline]
    pub fn start(pc: WordAddress) -> Self {
        Self::to(pc.0, Via::FallThrough)
    }

    #[inline]
    pub fn to(word: u32, via: Via) -> Self {
        Self { word, via, wait: Wait::default() }
    }

    #[inline]
    pub fn is_taken(self) -> bool {
        self.via != Via::FallThrough
    }
}

impl Sequencer {
    pub fn jump(&mut self, target: ByteAddress, device: &Device) {
        self.pc = device.step(target.word(), 0);
    }

    /// Calls `entry` from outside the program, at no cost. Its return is [`Stop::Return`].
    pub fn call(&mut self, entry: ByteAddress, bus: &mut Bus<impl Memory>) -> Result<(), Cause> {
        let count = bus.device.return_address_bytes().into();
        let first = bus.stack.grow(count)?;
        for (offset, byte) in (0..count).zip(outermost_return_address(bus.device).to_le_bytes()) {
            bus.memory.set_byte(first - offset, Byte::of(byte));
        }
        bus.stack.set_caller(Some(first));
        self.jump(entry, bus.device);
        Ok(())
    }

    /// Gives the stop or the fault that comes before the instruction, if there is one.
    #[inline(always)]
    pub fn begin(
        &self,
        ending: Option<Result<Stop, Cause>>,
        limits: &Limits,
    ) -> Result<Option<Stop>, Cause> {
        if limits.until == Some(self.pc.byte()) {
            return Ok(Some(Stop::Until));
        }
        ending.map_or_else(|| self.check_time(limits), |ending| ending.map(Some))
    }

    #[inline(always)]
    pub fn check_time(&self, limits: &Limits) -> Result<Option<Stop>, Cause> {
        if limits.time.is_some_and(|time| self.cycles >= time) {
            Ok(Some(Stop::Time))
        } else if self.cycles >= limits.max_cycles {
            Err(Cause::CycleLimit(limits.max_cycles))
        } else {
            Ok(None)
        }
    }

    /// The cycle budget of a fast engine that may run until `end`.
    #[inline]
    pub fn grant(&self, end: Cycles) -> Cost {
        /// The cycles must fit in half a [`Cost`].
        const MOST: Cycles = Cycles(1 << 30);
        cost((end - self.cycles).min(MOST), u32::MAX)
    }

    /// Counts what a fast engine has run, and goes on to `next`.
    #[inline]
    pub fn spend(&mut self, spent: Cost, next: WordAddress, device: &Device) {
        self.pc = device.step(next, 0);
        self.cycles += cycles_of(spent);
        self.instructions += u64::from(spent as u32);
    }

    #[inline(always)]
    pub fn holds_interrupts(&self) -> bool {
        self.holds_interrupts_at == Some(self.cycles)
    }

    /// Counts the instruction and goes on to `next`. Gives its cycles, and any stop after it.
    #[inline(always)]
    pub fn retire(
        &mut self,
        info: &WordInfo,
        next: Next,
        bus: &mut Bus<impl Memory>,
        limits: &Limits,
    ) -> (Cycles, Option<Stop>) {
        let cycles = info.cycles + if next.is_taken() { info.extra_cycles } else { Cycles(0) };
        let cycles = Cycles(cycles.0.wrapping_add_signed(next.wait.cycles.into()));
        self.is_lower_bound |= next.wait.is_least;
        self.cycles += cycles;
        self.instructions += 1;
        if next.via == Via::Computed
            && next.word == outermost_return_address(bus.device)
            && bus.stack.is_back_at_caller()
        {
            bus.stack.set_caller(None);
            return (cycles, Some(Stop::Return));
        }
        let stop = (limits.through == Some(self.pc.byte())).then_some(Stop::Until);
        self.pc = bus.device.step(WordAddress(next.word), 0);
        (cycles, stop)
    }
}

/// The word address that [`Sequencer::call`] pushes: all ones.
fn outermost_return_address(device: &Device) -> u32 {
    u32::MAX >> (32 - 8 * device.return_address_bytes())
}
