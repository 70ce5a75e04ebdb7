//! The stepping engine's side of running an instruction.

use isa::{ByteAddress, Device, Flag, Region, Transfer, WordAddress};

use crate::bus::Memory;
use crate::decode::Decoded;
use crate::engines::State;
use crate::op::Op;
use crate::peripherals::{Layout, Role, Time};
use crate::semantics::{Core, join};
use crate::sequencer::{Next, Via};
use crate::{Access, Cause, Observer, Route};

pub(super) struct Engine<'a, O> {
    pub state: &'a mut State,
    pub code: &'a Decoded,
    pub observer: &'a mut O,
    pub next: Next,
}

impl<O> Engine<'_, O> {
    /// The address of a load or store, whose region sets the instruction's cost.
    #[inline]
    fn reach(&mut self, transfer: Transfer, address: [u8; 2]) -> (u16, Region) {
        let (map, address) = (&self.state.bus.map, u16::from_le_bytes(address));
        let region = map.region(address);
        if region != Region::Sram {
            self.next.wait = map.wait(transfer, region);
        }
        (address, region)
    }

    /// When the running instruction ends, if it skips nothing.
    fn end(&self) -> Time {
        (self.state.sequencer.cycles + self.code.info(self.state.sequencer.pc).cycles).0
    }

    fn role(&self, address: u16) -> Option<&'static Role> {
        let role = || Layout::of(self.state.bus.device).role(address);
        self.state.is_peripheral(address).then(role).flatten()
    }

    /// Gives what the register held, if it is modelled. One that changes by itself counts as zero.
    #[inline(never)]
    fn store_peripheral(&mut self, address: u16, value: u8) -> Option<u8> {
        let (device, end) = (self.state.bus.device, self.end());
        let hardware = self.state.peripherals.attach(device);
        let role = hardware.layout.role(address);
        let previous = role.map(|it| if it.is_live_to_read { 0 } else { hardware.stored(address) });
        let stall = self.state.peripherals.store(device, address, value, end);
        self.next.wait.cycles += stall.unwrap_or(0) as i8;
        previous
    }
}

impl<O: Observer> Core for Engine<'_, O> {
    type Byte = u8;
    type Trap = Cause;

    fn device(&self) -> &'static Device {
        self.state.bus.device
    }

    fn pc(&self) -> WordAddress {
        self.state.sequencer.pc
    }

    fn lazy_flag(&mut self, flag: Flag) -> u8 {
        self.state.bus.flags.0[flag as usize]
    }

    fn set_lazy_flag(&mut self, flag: Flag, lazy: u8) {
        self.state.bus.flags.0[flag as usize] = lazy;
    }

    fn register(&mut self, number: u8) -> u8 {
        let value = self.state.bus.memory.register(number);
        self.observer.read(Access { address: number.into(), value, route: Route::Register });
        value
    }

    fn set_register(&mut self, number: u8, value: u8) {
        let previous = self.state.bus.memory.register(number);
        self.state.bus.memory.set_register(number, value);
        self.observer
            .wrote(Access { address: number.into(), value, route: Route::Register }, previous);
    }

    fn load(&mut self, address: [u8; 2]) -> Result<u8, Cause> {
        let (address, region) = self.reach(Transfer::Load, address);
        match (region == Region::Flash).then(|| self.state.bus.flash_address(address)).flatten() {
            Some(in_flash) => {
                let [low, middle, high, _] = in_flash.0.to_le_bytes();
                self.load_flash([low, middle, high])
            }
            None => self.load_io(address),
        }
    }

    fn load_sram(&mut self, address: [u8; 2]) -> Result<u8, Cause> {
        match self.reach(Transfer::Load, address) {
            (address, Region::Sram) => self.load_io(address),
            (address, _) => Err(Cause::NotSram(address)),
        }
    }

    fn store(&mut self, address: [u8; 2], value: u8) -> Result<(), Cause> {
        let (address, _) = self.reach(Transfer::Store, address);
        self.store_io(address, value)
    }

    fn load_io(&mut self, address: u16) -> Result<u8, Cause> {
        let mut value = self.state.bus.read(address)?;
        if self.state.is_peripheral(address) {
            let (device, now) = (self.device(), self.end() - 1);
            value = self.state.peripherals.load(device, address, now).unwrap_or(value);
        }
        let address = self.state.bus.map.cell(address);
        self.observer.read(Access { address, value, route: Route::Address });
        Ok(value)
    }

    fn store_io(&mut self, address: u16, value: u8) -> Result<(), Cause> {
        let (mut previous, pc) = (self.state.bus.read(address)?, self.pc());
        match self.state.is_peripheral(address).then(|| self.store_peripheral(address, value)) {
            Some(Some(held)) => previous = held,
            _ => self
                .state
                .bus
                .write::<Cause>(address, value, || Ok((value, self.code.info(pc).sp_write)))?,
        }
        let address = self.state.bus.map.cell(address);
        self.observer.wrote(Access { address, value, route: Route::Address }, previous);
        Ok(())
    }

    fn bits_left_alone(&self, address: u16) -> u8 {
        self.role(address).map_or(0, |role| role.left_alone)
    }

    fn load_flash(&mut self, address: [u8; 3]) -> Result<u8, Cause> {
        let value = self.code.flash_byte(join(address))?;
        self.observer.read_flash(ByteAddress(join(address)), value);
        Ok(value)
    }

    fn push<const N: usize>(&mut self, bytes: [u8; N]) -> Result<(), Cause> {
        let first = self.state.bus.stack.grow(N as u16)?;
        for (value, offset) in bytes.into_iter().zip(0..) {
            let address = first - offset;
            let previous = self.state.bus.memory.byte(address);
            self.state.bus.memory.set_byte(address, value);
            self.observer.wrote(Access { address, value, route: Route::Stack }, previous);
        }
        Ok(())
    }

    fn pop<const N: usize>(&mut self) -> Result<[u8; N], Cause> {
        let first = self.state.bus.stack.shrink(N as u16)?;
        Ok(std::array::from_fn(|offset| {
            let address = first + offset as u16;
            let value = self.state.bus.memory.byte(address);
            self.observer.read(Access { address, value, route: Route::Stack });
            value
        }))
    }

    fn draw_random(&mut self) -> u8 {
        self.state.randomness.draw()
    }

    fn advance(&mut self) {
        self.next.word += 1;
    }

    fn jump_if(&mut self, condition: u8, op: &Op) -> Result<(), Cause> {
        match condition {
            0 => self.advance(),
            _ => self.next = Next::to(op.address, Via::Direct),
        }
        Ok(())
    }

    fn jump_to(&mut self, target: [u8; 3]) -> Result<(), Cause> {
        self.next = Next::to(join(target), Via::Computed);
        Ok(())
    }

    fn trap(&mut self) -> Result<(), Cause> {
        Err(Cause::NotOnDevice(self.device()))
    }
}
