//! One instruction on one path: the engine's side of the shared semantics.

use isa::{Device, Flag, Region, Transfer, WordAddress};

use super::{Executor, Path, Reason};
use crate::bus::{Memory, SpWrite};
use crate::graph::{Address, Value};
use crate::leakage::Event;
use crate::op::Op;
use crate::semantics::Core;
use crate::sequencer::{Next, Via};
use crate::{Cause, Route};

/// The most 256-byte pages that a lookup is made in, one after another.
const MOST_PAGES: usize = 16;

/// Where an instruction goes on to.
#[derive(Clone, Copy)]
pub(super) enum Exit<'g> {
    /// To [`Engine::next`].
    Known,
    /// To the operation's target if the value is not zero, and to [`Engine::next`] otherwise.
    JumpIf(Value<'g>),
    Computed(Address<'g>),
}

/// Where an access is taken to go. All of one space costs the same.
#[derive(Clone, Copy, PartialEq)]
enum Space {
    /// SRAM, with the classic core's registers; or else the EEPROM or flash in the data space.
    Data(Region),
    /// Flash by its own addresses.
    Flash,
}

pub(super) struct Engine<'a, 'g> {
    pub executor: &'a mut Executor<'g>,
    pub path: &'a mut Path<'g>,
    pub next: Next,
    pub exit: Exit<'g>,
}

impl<'g> Engine<'_, 'g> {
    /// The byte at an address, if reading it can have no other effect.
    fn plain(&self, space: Space, address: u32) -> Option<Value<'g>> {
        let bus = &self.path.bus;
        match (space, bus.map.region(address as u16)) {
            (Space::Flash, _) => self.executor.flash_byte(address).ok(),
            (Space::Data(Region::Flash), _) => {
                let in_flash = bus.map.flash_address(address as u16, bus.flmap().known()?)?;
                self.executor.flash_byte(in_flash.0).ok()
            }
            (Space::Data(Region::Sram), Region::Register(_)) => bus.read(address as u16).ok(),
            (Space::Data(wanted), region) => {
                bus.read(address as u16).ok().filter(|_| region == wanted)
            }
        }
    }

    /// The one memory that a load from an unknown address is followed into, which sets the instruction's cost.
    ///
    /// If it may be in several, that is the sample's. A proof has none, and fails.
    fn memory_of(&mut self, address: Address<'g>) -> Result<Space, Reason> {
        let map = self.path.bus.map;
        if self.device().core == isa::Core::Avre {
            return Ok(Space::Data(Region::Sram));
        }
        let memory = |page: u32| match map.region(page as u16) {
            memory @ (Region::Flash | Region::Eeprom) => memory,
            _ => Region::Sram,
        };
        let pages = address.page().candidates(self.executor.graph, 256).unwrap_or_default();
        let mut memories: Vec<Region> = pages.into_iter().map(memory).collect();
        memories.dedup();
        let region = match (&memories[..], self.executor.sample(address.0[1])) {
            (&[only], _) => only,
            (_, Some(high)) => memory(u32::from(high) << 8),
            (_, None) => return Err(Reason::UnevenAccess),
        };
        self.next.wait = map.wait(Transfer::Load, region);
        Ok(Space::Data(region))
    }

    /// The region of a known address, which sets the instruction's cost.
    fn reach(&mut self, transfer: Transfer, address: u16) -> Region {
        let region = self.path.bus.map.region(address);
        self.next.wait = self.path.bus.map.wait(transfer, region);
        region
    }

    /// Reads at an unknown address, for the inputs in the mask `wanted`.
    fn gather(
        &mut self,
        space: Space,
        address: Address<'g>,
        wanted: Value<'g>,
    ) -> Result<Value<'g>, Reason> {
        let graph = self.executor.graph;
        if let Some((node, addresses)) = address.as_table(graph) {
            let cells = addresses.map(|address| self.plain(space, address));
            if cells.iter().flatten().all(|cell| cell.known().is_some()) {
                let map = |table| Value::new(graph, graph.borrow_mut().map(node, table));
                let outside = map(cells.map(|cell| if cell.is_some() { 0 } else { 0xff }));
                self.executor.exclude(outside & wanted, Reason::StrayAddress)?;
                return Ok(map(cells.map(|cell| cell.and_then(Value::known).unwrap_or(0))));
            }
        } else if let Some(pages) = address.page().candidates(graph, MOST_PAGES) {
            return pages.into_iter().try_fold(Value::NEVER, |others, page| {
                let here = address.page().where_is(page);
                Ok(here.select(self.gather(space, address.in_page(page), wanted & here)?, others))
            });
        }
        let mut value = None;
        for (candidate, here) in self.plain_cases(space, address, wanted)? {
            let cell = self.plain(space, candidate).unwrap_or(Value::NEVER);
            value = Some(value.map_or(cell, |others| here.select(cell, others)));
        }
        Ok(value.unwrap_or(Value::NEVER))
    }

    /// The plain addresses that `address` can be, each with the mask of where it is.
    fn plain_cases(
        &mut self,
        space: Space,
        address: Address<'g>,
        wanted: Value<'g>,
    ) -> Result<Vec<(u32, Value<'g>)>, Reason> {
        let candidates = match self.executor.places(address)? {
            Some(candidates) => candidates,
            None => vec![self.executor.concretize(address, wanted, Reason::StrayAddress)?],
        };
        let mut cases = Vec::new();
        for (&candidate, here) in
            candidates.iter().zip(address.masks(self.executor.graph, &candidates))
        {
            match self.plain(space, candidate) {
                Some(_) => cases.push((candidate, here)),
                None => self.executor.exclude(here & wanted, Reason::StrayAddress)?,
            }
        }
        Ok(cases)
    }

    #[inline(always)]
    fn record(
        &mut self,
        cell: Option<u16>,
        route: Route,
        value: Value<'g>,
        previous: Option<Value<'g>>,
    ) {
        self.executor.recording.record(self.path, Event { cell, route, value, previous });
    }
}

impl<'g> Core for Engine<'_, 'g> {
    type Byte = Value<'g>;
    type Trap = Reason;

    fn device(&self) -> &'static Device {
        self.path.bus.device
    }

    fn pc(&self) -> WordAddress {
        self.path.sequencer.pc
    }

    fn lazy_flag(&mut self, flag: Flag) -> Value<'g> {
        self.path.bus.flags.0[flag as usize]
    }

    fn set_lazy_flag(&mut self, flag: Flag, lazy: Value<'g>) {
        self.path.bus.flags.0[flag as usize] = lazy;
    }

    fn register(&mut self, number: u8) -> Value<'g> {
        self.path.bus.memory.register(number)
    }

    fn set_register(&mut self, number: u8, value: Value<'g>) {
        let previous = self.register(number);
        self.path.bus.memory.set_register(number, value);
        if self.executor.goes_on.is_some() {
            self.executor.graph.borrow_mut().note_site(value.term, self.pc());
        }
        self.record(Some(number.into()), Route::Register, value, Some(previous));
    }

    fn load(&mut self, [low, high]: [Value<'g>; 2]) -> Result<Value<'g>, Reason> {
        let address = Address([low, high, Value::NEVER]);
        let space = match address.known().map(|it| (it, self.reach(Transfer::Load, it as u16))) {
            Some((address, Region::Flash)) => {
                return self.plain(Space::Data(Region::Flash), address).ok_or(Reason::StrayAddress);
            }
            Some((address, _)) => return self.load_io(address as u16),
            None => self.memory_of(address)?,
        };
        let value = self.gather(space, address, self.path.condition)?;
        if space != Space::Data(Region::Flash) {
            self.record(None, Route::Address, value, None);
        }
        Ok(value)
    }

    fn load_sram(&mut self, [low, high]: [Value<'g>; 2]) -> Result<Value<'g>, Reason> {
        let address = Address([low, high, Value::NEVER]);
        match address.known().map(|address| address as u16) {
            Some(address) if self.path.bus.map.region(address) == Region::Sram => {
                self.load_io(address)
            }
            Some(address) => Err(Cause::NotSram(address).into()),
            None => {
                let value = self.gather(Space::Data(Region::Sram), address, self.path.condition)?;
                self.record(None, Route::Address, value, None);
                Ok(value)
            }
        }
    }

    fn store(&mut self, [low, high]: [Value<'g>; 2], value: Value<'g>) -> Result<(), Reason> {
        let address = Address([low, high, Value::NEVER]);
        if let Some(address) = address.known() {
            self.reach(Transfer::Store, address as u16);
            return self.store_io(address as u16, value);
        }
        let mut previous = Value::NEVER;
        for (candidate, here) in
            self.plain_cases(Space::Data(Region::Sram), address, self.path.condition)?
        {
            let (candidate, old) = (candidate as u16, self.path.bus.read(candidate as u16)?);
            self.executor.write(
                self.path,
                candidate,
                here.select(value, old),
                SpWrite::Indirect,
            )?;
            previous = here.select(old, previous);
            self.executor
                .recording
                .active()
                .into_iter()
                .for_each(|probe| probe.may_write(candidate));
        }
        self.record(None, Route::Address, value, Some(previous));
        Ok(())
    }

    fn load_io(&mut self, address: u16) -> Result<Value<'g>, Reason> {
        let value = self.path.read(address)?;
        self.record(Some(self.path.bus.map.cell(address)), Route::Address, value, None);
        Ok(value)
    }

    fn store_io(&mut self, address: u16, value: Value<'g>) -> Result<(), Reason> {
        let previous = self.path.previous(address)?;
        self.record(Some(self.path.bus.map.cell(address)), Route::Address, value, Some(previous));
        let sp_write = self.executor.code.info(self.pc()).sp_write;
        self.executor.write(self.path, address, value, sp_write)
    }

    fn bits_left_alone(&self, address: u16) -> u8 {
        self.path.role(address).map_or(0, |role| role.left_alone)
    }

    fn load_flash(&mut self, address: [Value<'g>; 3]) -> Result<Value<'g>, Reason> {
        match Address(address).known() {
            Some(address) => Ok(self.executor.flash_byte(address)?),
            None => self.gather(Space::Flash, Address(address), self.path.condition),
        }
    }

    fn push<const N: usize>(&mut self, bytes: [Value<'g>; N]) -> Result<(), Reason> {
        let first = self.path.bus.stack.grow(N as u16)?;
        let mut bytes = bytes.into_iter().zip(0..);
        bytes.try_for_each(|(byte, offset)| self.store_io(first - offset, byte))
    }

    fn pop<const N: usize>(&mut self) -> Result<[Value<'g>; N], Reason> {
        let first = self.path.bus.stack.shrink(N as u16)?;
        Ok(std::array::from_fn(|offset| {
            let address = first + offset as u16;
            let value = self.path.bus.memory.byte(address);
            self.record(Some(address), Route::Stack, value, None);
            value
        }))
    }

    fn draw_random(&mut self) -> Value<'g> {
        self.executor.draw_random(self.path)
    }

    fn advance(&mut self) {
        self.next.word += 1;
    }

    fn jump_if(&mut self, condition: Value<'g>, op: &Op) -> Result<(), Reason> {
        self.advance();
        match condition.known() {
            Some(0) => {}
            Some(_) => self.next = Next::to(op.address, Via::Direct),
            None => self.exit = Exit::JumpIf(condition),
        }
        Ok(())
    }

    fn jump_to(&mut self, target: [Value<'g>; 3]) -> Result<(), Reason> {
        match Address(target).known() {
            Some(word) => self.next = Next::to(word, Via::Computed),
            None => self.exit = Exit::Computed(Address(target)),
        }
        Ok(())
    }

    fn trap(&mut self) -> Result<(), Reason> {
        Err(Cause::NotOnDevice(self.device()).into())
    }
}
