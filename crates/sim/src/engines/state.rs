//! Everything that running a program changes, and how it is reached from outside the program.

use isa::{Cycles, Flag, Io, Region};

use crate::bus::{Bus, Ram, SpWrite};
use crate::decode::{Decoded, WordInfo};
use crate::op::Kind;
use crate::peripherals::Peripherals;
use crate::sequencer::Sequencer;
use crate::{Cause, Limits, Randomness, Stop};

#[derive(Clone, Debug)]
pub(crate) struct State {
    pub bus: Bus<Ram>,
    pub peripherals: Peripherals,
    pub sequencer: Sequencer,
    pub randomness: Randomness,
    pub exit_code: Option<i16>,
    /// What was last loaded or stored. It is kept only while a [timeline](crate::timeline) is made.
    pub on_bus: u8,
}

impl State {
    #[inline(always)]
    pub fn is_peripheral(&self, address: u16) -> bool {
        self.bus.map.region(address) == Region::Io(Io::Peripheral)
    }

    /// The byte at a data address that is not flash. No peripheral acts on the read.
    #[inline]
    pub fn read(&self, address: u16) -> Result<u8, Cause> {
        let peek = || self.peripherals.peek(self.bus.device, address, self.sequencer.cycles.0);
        self.is_peripheral(address).then(peek).flatten().map_or_else(|| self.bus.read(address), Ok)
    }

    #[inline]
    pub fn write(&mut self, address: u16, value: u8) -> Result<(), Cause> {
        if self.is_peripheral(address) {
            let hardware = self.peripherals.attach(self.bus.device);
            if hardware.layout.role(address).is_some() {
                hardware.write(address, value, true, self.sequencer.cycles.0);
                return Ok(());
            }
        }
        self.bus.write(address, value, || Ok((value, SpWrite::Half)))
    }

    /// The load of an instruction that ends at `end`, unless it could change what happens next.
    #[inline(always)]
    pub fn load_quietly(&mut self, address: u16, end: impl FnOnce() -> Cycles) -> Option<u8> {
        if self.is_peripheral(address)
            && let Some(value) = self.peripherals.load_quietly(address, end().0 - 1)?
        {
            return Some(value);
        }
        self.bus.read(address).ok()
    }

    /// The store of an instruction that ends at `end`, unless it could fault or set something off.
    #[inline(always)]
    pub fn store_quietly(
        &mut self,
        address: u16,
        value: u8,
        info: &WordInfo,
        end: impl FnOnce() -> Cycles,
    ) -> bool {
        match (self.bus.map.region(address), &self.peripherals.hardware) {
            (Region::Io(Io::Peripheral), _) if !self.peripherals.is_plain(address) => return false,
            (Region::Io(Io::Sreg), Some(hardware))
                if value >> Flag::I as u8 == 1 && !self.are_interrupts_on() =>
            {
                if hardware.is_requesting() || hardware.is_in_handler() {
                    return false;
                }
                self.sequencer.holds_interrupts_at = Some(end());
            }
            _ => {}
        }
        self.bus.write::<Cause>(address, value, || Ok((value, info.sp_write))).is_ok()
    }

    #[inline(always)]
    pub fn are_interrupts_on(&self) -> bool {
        self.bus.flags.0[Flag::I as usize] != 0
    }

    /// Whether anything is left to wait for, asleep or in a jump to itself.
    pub fn has_future(&self, is_about_to_sleep: bool, limits: &Limits) -> bool {
        let Some(hardware) = &self.peripherals.hardware else { return false };
        let is_going_on = hardware.will_reset() || limits.time.is_some() && hardware.is_drawing();
        is_going_on && self.exit_code.is_none()
            || self.are_interrupts_on() && hardware.can_interrupt(is_about_to_sleep)
    }

    /// Up to which cycle, and no later than `end`, only instructions have anything to do.
    #[inline]
    pub fn quiet_until(&self, end: Cycles) -> Option<Cycles> {
        match &self.peripherals.hardware {
            None => Some(end),
            Some(hardware) if hardware.needs_processor(self.are_interrupts_on()) => None,
            // Any instruction may then be the one that abandons the handler.
            Some(hardware) if hardware.is_in_handler() && self.are_interrupts_on() => None,
            Some(hardware) => Some(end.min(Cycles(hardware.next_event))),
        }
    }

    /// If the next instruction is a jump to itself, makes all the turns of it that end by `end`.
    #[inline]
    pub fn skip_idling(&mut self, code: &Decoded, limits: &Limits, end: Cycles) {
        let (pc, info) = (self.sequencer.pc, code.info(self.sequencer.pc));
        if info.ending == Some(Ok(Stop::Halt))
            && code.ops[pc.index()].kind == Kind::Jump
            && ![limits.until, limits.through].contains(&Some(pc.byte()))
            && self.has_future(false, limits)
        {
            let turns = (end - self.sequencer.cycles).0 / info.cycles.0;
            self.sequencer.cycles += Cycles(turns * info.cycles.0);
            self.sequencer.instructions += turns;
        }
    }
}
