//! What an instruction's accesses to registers, memory and I/O become in a segment.

use isa::{Device, Flag, Io, Region, Transfer, WordAddress};

use super::checks::Space;
use super::{Exit, Refusal, Segment};
use crate::Route;
use crate::engines::native::cell::Cell;
use crate::engines::native::value::Operation::{Add, And};
use crate::engines::native::value::{Node, Operand, Place, Value};
use crate::op::{Kind, Op};
use crate::peripherals::Layout;
use crate::semantics::{Core, LazyFlags};

impl<'e> Segment<'e> {
    #[inline(never)]
    fn write_register(&mut self, number: u8, value: Value<'e>, route: Route) {
        let previous = if self.has_distances() { self.register(number) } else { value };
        self.note(route, value, Some(previous));
        self.set(Cell::register(number), value);
    }

    fn read(&mut self, space: Space, address: Value<'e>) -> Result<Value<'e>, Refusal> {
        let place = self.check(space, address)?;
        let value = self.effect(Node::Load(place));
        Ok(if place.is_flash { value } else { self.note(Route::Address, value, None) })
    }

    fn write(&mut self, place: Place, value: Value<'e>) {
        let previous = if self.has_distances() { self.effect(Node::Load(place)) } else { value };
        self.note(Route::Address, value, Some(previous));
        self.effect(Node::Store(place, value.unmasked(0xff).operand));
    }

    /// A known address, if it costs what SRAM does.
    fn fixed(&self, transfer: Transfer, address: Value<'e>) -> Result<Option<u16>, Refusal> {
        let Some(address) = address.known().map(|address| address as u16) else { return Ok(None) };
        let map = self.device().memory_map();
        let is_usual = map.wait(transfer, map.region(address)).cycles == 0;
        if is_usual { Ok(Some(address)) } else { Err(Refusal::Rare) }
    }

    /// Leaves an access to the simulator, which needs the machine as it is and the time.
    fn call(&mut self, address: u16, stored: Option<Value<'e>>) -> Result<Value<'e>, Refusal> {
        if self.cost != 0 {
            return Err(Refusal::NotFirst);
        }
        self.has_stored_io = stored.is_some();
        let stored = stored.map(|value| value.operand);
        Ok(self.effect(Node::Io { word: self.word, address, stored }))
    }

    fn move_sp(&mut self, by: i64) -> Value<'e> {
        self.get(Cell::SP).unmasked(0xffff).with(Add, by).with(And, 0xffff)
    }
}

/// A byte whose address needs no check, since the memory map has it.
fn mapped(address: u16) -> Place {
    Place { is_flash: false, base: Operand::Constant(0), offset: address.into() }
}

impl<'e> Core for Segment<'e> {
    type Byte = Value<'e>;
    type Trap = Refusal;

    fn device(&self) -> &'static Device {
        self.code.device
    }

    fn pc(&self) -> WordAddress {
        WordAddress(self.word as u32)
    }

    fn lazy_flag(&mut self, flag: Flag) -> Value<'e> {
        self.get(Cell::flag(flag))
    }

    fn set_lazy_flag(&mut self, flag: Flag, lazy: Value<'e>) {
        self.set(Cell::flag(flag), lazy);
    }

    fn register(&mut self, number: u8) -> Value<'e> {
        self.get(Cell::register(number))
    }

    fn set_register(&mut self, number: u8, value: Value<'e>) {
        self.write_register(number, value, Route::Register);
    }

    #[inline(never)]
    fn load(&mut self, address: [Value<'e>; 2]) -> Result<Value<'e>, Refusal> {
        let address = Value::join(&address);
        match self.fixed(Transfer::Load, address)? {
            Some(address) => self.load_io(address),
            None => self.read(Space::Sram, address),
        }
    }

    fn load_sram(&mut self, address: [Value<'e>; 2]) -> Result<Value<'e>, Refusal> {
        self.read(Space::Sram, Value::join(&address))
    }

    #[inline(never)]
    fn store(&mut self, address: [Value<'e>; 2], value: Value<'e>) -> Result<(), Refusal> {
        let address = Value::join(&address);
        match self.fixed(Transfer::Store, address)? {
            Some(address) => self.store_io(address, value),
            None => self.check(Space::Sram, address).map(|place| self.write(place, value)),
        }
    }

    #[inline(never)]
    fn load_io(&mut self, address: u16) -> Result<Value<'e>, Refusal> {
        let value = match self.device().memory_map().region(address) {
            Region::Register(register) => self.register(register.number()),
            Region::Sram | Region::Io(Io::Storage) => self.effect(Node::Load(mapped(address))),
            Region::Io(Io::Sreg) => LazyFlags(Flag::ALL.map(|flag| self.lazy_flag(flag))).sreg(),
            Region::Io(Io::Spl) => self.get(Cell::SP).halves()[0],
            Region::Io(Io::Sph) => self.get(Cell::SP).halves()[1],
            Region::Io(_) => self.call(address, None)?,
            _ => return Err(Refusal::Rare),
        };
        Ok(self.note(Route::Address, value, None))
    }

    #[inline(never)]
    fn store_io(&mut self, address: u16, value: Value<'e>) -> Result<(), Refusal> {
        match self.device().memory_map().region(address) {
            Region::Register(register) => {
                self.write_register(register.number(), value, Route::Address)
            }
            Region::Sram | Region::Io(Io::Storage) => self.write(mapped(address), value),
            Region::Io(Io::Peripheral) if Layout::of(self.device()).role(address).is_some() => {
                return Err(Refusal::Rare);
            }
            Region::Io(_) if self.tracing.is_none() => _ = self.call(address, Some(value))?,
            _ => return Err(Refusal::Rare),
        }
        Ok(())
    }

    fn load_flash(&mut self, address: [Value<'e>; 3]) -> Result<Value<'e>, Refusal> {
        self.read(Space::Flash, Value::join(&address))
    }

    fn push<const N: usize>(&mut self, bytes: [Value<'e>; N]) -> Result<(), Refusal> {
        // Only the first check can refuse, since the others have its base.
        for byte in bytes {
            let sp = self.move_sp(0);
            let place = self.check(Space::Stack, sp)?;
            self.write(place, byte);
            let below = self.move_sp(-1);
            self.set(Cell::SP, below);
        }
        Ok(())
    }

    fn pop<const N: usize>(&mut self) -> Result<[Value<'e>; N], Refusal> {
        let mut bytes = [0.into(); N];
        for byte in &mut bytes {
            let above = self.move_sp(1);
            *byte = self.read(Space::Stack, above)?;
            self.set(Cell::SP, above);
        }
        Ok(bytes)
    }

    fn draw_random(&mut self) -> Value<'e> {
        unreachable!("a random routine is left to the interpreter")
    }

    fn advance(&mut self) {
        self.next += 1;
    }

    fn jump_if(&mut self, condition: Value<'e>, op: &Op) -> Result<(), Refusal> {
        let target = op.address as usize;
        self.exit = Some(match op.kind {
            Kind::Jump | Kind::Rcall | Kind::Call => Exit::Jump(target),
            _ => Exit::Branch { condition, target, next: self.word + 1 },
        });
        Ok(())
    }

    fn expect_code_at(&mut self, target: [Value<'e>; 3]) -> Result<(), Refusal> {
        self.check(Space::Code, Value::join(&target)).map(drop)
    }

    fn jump_to(&mut self, target: [Value<'e>; 3]) -> Result<(), Refusal> {
        self.exit = Some(Exit::Computed(Value::join(&target)));
        Ok(())
    }

    fn trap(&mut self) -> Result<(), Refusal> {
        Err(Refusal::Rare)
    }

    fn involve_peripherals(&mut self) -> Result<(), Refusal> {
        Err(Refusal::Rare)
    }
}
