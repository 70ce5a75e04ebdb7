//! The native engine's side of running an instruction: it writes down what that does.
//!
//! A segment is a run of instructions whose checks all come before any of their effects. If one
//! fails, nothing has happened yet, and the interpreter runs the segment from its start.

use std::cell::RefCell;

use isa::{Cycles, Device, Flag, Io, Region, Transfer, WordAddress};

use super::cell::{Cell, CellSet};
use super::value::Operation::{Add, And, Below, Or, Shr, Sub};
use super::value::{Expressions, Node, Operand, Place, Value};
use crate::decode::Decoded;
use crate::leakage::Event;
use crate::op::{Cost, Kind, Op, cost, cycles_of};
use crate::peripherals::Layout;
use crate::semantics::{Core, LazyFlags, execute};
use crate::{Model, Route};

/// How code that fills a [timeline](crate::timeline) takes its samples.
#[derive(Clone, Copy)]
pub struct Tracing {
    pub model: Model,
    pub row_bytes: usize,
}

/// Why an instruction was not added.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Refusal {
    /// Native code never runs it.
    Rare,
    /// It must start a segment.
    NotFirst,
}

/// Where an instruction goes on to.
#[derive(Clone, Copy)]
pub enum Exit<V> {
    FallThrough(usize),
    Jump(usize),
    Branch { condition: V, target: usize, next: usize },
    Computed(V),
}

/// What an address must be inside.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Space {
    Sram,
    /// As deep as it has been, and short of the outermost call's return address.
    Stack,
    Flash,
    /// By words, up to the last that is programmed.
    Code,
}

/// All the accesses through one base, which are checked at once.
struct Span<'e> {
    space: Space,
    base: Value<'e>,
    lowest: i64,
    highest: i64,
}

/// What the cells hold, as far as it is at hand.
#[derive(Clone)]
pub struct Cache<'e> {
    /// What the machine has.
    pub stored: [Option<Value<'e>>; Cell::COUNT],
    /// What it is yet to get, with the node that would store that.
    written: [Option<(Value<'e>, Operand)>; Cell::COUNT],
}

pub struct Segment<'e> {
    expressions: &'e RefCell<Expressions>,
    code: &'e Decoded,
    tracing: Option<Tracing>,
    /// What the running instruction has loaded and written.
    events: Vec<Event<Value<'e>>>,
    pub cache: Cache<'e>,
    spans: Vec<Span<'e>>,
    /// Its loads, stores and calls.
    effects: Vec<Operand>,
    /// The first of them that changes something. No check may depend on a load after it.
    first_change: Option<usize>,
    /// With no branch taken.
    cost: Cost,
    /// What its skips give back of that.
    refund: Value<'e>,
    /// Whether it ends with a call that may have changed any cell but the registers.
    has_stored_io: bool,
    pub reads: CellSet,
    word: usize,
    next: usize,
    exit: Option<Exit<Value<'e>>>,
}

/// A finished segment, in the order that it is emitted.
pub struct Finished {
    pub cost: Cost,
    /// Each is not zero where a check fails.
    pub failures: Vec<Operand>,
    pub effects: Vec<Operand>,
    pub refund: Operand,
}

impl<'e> Segment<'e> {
    pub fn new(
        expressions: &'e RefCell<Expressions>,
        code: &'e Decoded,
        tracing: Option<Tracing>,
    ) -> Self {
        Self {
            expressions,
            code,
            tracing,
            events: Vec::new(),
            cache: Cache { stored: [None; Cell::COUNT], written: [None; Cell::COUNT] },
            spans: Vec::new(),
            effects: Vec::new(),
            first_change: None,
            cost: 0,
            refund: 0.into(),
            has_stored_io: false,
            reads: 0,
            word: 0,
            next: 0,
            exit: None,
        }
    }

    /// Adds the instruction at `word`.
    #[inline(never)]
    pub fn add(&mut self, word: usize) -> Result<Exit<Value<'e>>, Refusal> {
        /// More would leave too much to the interpreter at the end of a time slice.
        const MOST_INSTRUCTIONS: u32 = 96;
        let info = self.code.info(WordAddress(word as u32));
        if info.ending.is_some() || info.is_exit {
            return Err(Refusal::Rare);
        }
        if self.has_stored_io || self.cost as u32 >= MOST_INSTRUCTIONS {
            return Err(Refusal::NotFirst);
        }
        (self.word, self.next) = (word, word);
        self.events.clear();
        match &self.code.ops[word] {
            Op { kind: Kind::Des | Kind::Random, .. } => return Err(Refusal::Rare),
            op => execute(self, op.kind, op)?,
        }
        self.tracing.into_iter().for_each(|tracing| self.take_samples(tracing));
        self.cost += cost(info.cycles, 1);
        Ok(self.exit.take().unwrap_or(Exit::FallThrough(self.next)))
    }

    fn take_samples(&mut self, Tracing { model, row_bytes }: Tracing) {
        let (row, mut slots) = (cycles_of(self.cost).0 as usize * row_bytes, 0);
        let before = self.get(Cell::ON_BUS);
        let mut on_bus = before;
        for event in std::mem::take(&mut self.events) {
            if let Some(bits) = model.bits(event, &mut on_bus) {
                self.effect(Node::Sample(row + slots, bits.operand));
                slots += 1;
            }
        }
        assert!(slots <= row_bytes, "a row has room for the samples of any instruction");
        if slots > 0 {
            self.effect(Node::Address(row, self.word));
        }
        if on_bus.operand != before.operand {
            self.set(Cell::ON_BUS, on_bus);
        }
    }

    /// Notes a load, or a write over `previous`, and gives its value back.
    fn note(&mut self, route: Route, value: Value<'e>, previous: Option<Value<'e>>) -> Value<'e> {
        self.events.push(Event { cell: None, route, value, previous });
        value
    }

    fn has_distances(&self) -> bool {
        self.tracing.is_some_and(|tracing| tracing.model == Model::Distance)
    }

    #[inline(never)]
    fn write_register(&mut self, number: u8, value: Value<'e>, route: Route) {
        let previous = if self.has_distances() { self.register(number) } else { value };
        self.note(route, value, Some(previous));
        self.set(Cell::register(number), value);
    }

    /// Adds `words`, which only compute, so that they count only where `condition` is zero. A branch
    /// round them takes `extra` cycles.
    pub fn add_unless(&mut self, condition: Value<'e>, words: &[usize], extra: Cycles) {
        let (before, cost_before) = (self.cache.written, std::mem::take(&mut self.cost));
        for &word in words {
            assert!(self.add(word).is_ok(), "an instruction that only computes is never refused");
        }
        for cell in Cell::each(Cell::REGISTERS | Cell::FLAGS) {
            let after =
                std::mem::replace(&mut self.cache.written[cell.index()], before[cell.index()]);
            if let Some((new, node)) = after
                && before[cell.index()].is_none_or(|(_, old)| old != node)
            {
                let old = self.get(cell);
                self.set(cell, condition.select(old, new));
            }
        }
        let refund = condition.select((self.cost - cost(extra, 0)).into(), 0.into());
        (self.refund, self.cost) = (self.refund.with(Add, refund), self.cost + cost_before);
    }

    /// Whether the interpreter may have to run it.
    pub fn may_fail(&self) -> bool {
        !self.spans.is_empty() || self.has_called()
    }

    pub fn changes_only_cells(&self) -> bool {
        !self.may_fail() && self.first_change.is_none() && self.tracing.is_none()
    }

    fn has_called(&self) -> bool {
        let nodes = &self.expressions.borrow().nodes;
        self.first_change.is_some_and(|first| matches!(nodes[first], Node::Io { .. }))
    }

    /// The cells that have been written and not yet stored.
    pub fn unstored(&self) -> CellSet {
        let is_written = |cell: &Cell| self.cache.written[cell.index()].is_some();
        Cell::each(CellSet::MAX).filter(is_written).map(Cell::alone).sum()
    }

    /// Ends it, with all stored but the flags. What is added next is another segment.
    pub fn finish(&mut self) -> Finished {
        let spans = std::mem::take(&mut self.spans);
        let failures = spans.iter().map(|span| self.is_outside(span).operand).collect();
        let mut effects = std::mem::take(&mut self.effects);
        effects.extend(self.store_cells(!Cell::FLAGS));
        if std::mem::take(&mut self.has_stored_io) {
            Cell::each(!Cell::REGISTERS).for_each(|cell| self.cache.stored[cell.index()] = None);
        }
        self.first_change = None;
        let refund = std::mem::replace(&mut self.refund, 0.into()).operand;
        Finished { cost: std::mem::take(&mut self.cost), failures, effects, refund }
    }

    /// The nodes that bring these cells of the machine up to date.
    pub fn store_cells(&mut self, cells: CellSet) -> Vec<Operand> {
        let mut nodes = Vec::new();
        for index in Cell::each(cells).map(Cell::index) {
            if let Some((value, store)) = self.cache.written[index].take() {
                // A lazy flag may yet need what is overwritten.
                nodes.extend(self.cache.stored[index].replace(value).map(|old| old.operand));
                nodes.push(store);
            }
        }
        nodes
    }

    #[inline(never)]
    pub fn get(&mut self, cell: Cell) -> Value<'e> {
        if let Some((value, _)) = self.cache.written[cell.index()] {
            return value;
        }
        self.reads |= cell.alone();
        let load = || Value::new(self.expressions, Node::Cell(cell), cell.bits());
        *self.cache.stored[cell.index()].get_or_insert_with(load)
    }

    #[inline(never)]
    fn set(&mut self, cell: Cell, value: Value<'e>) {
        let stored = value.unmasked(if cell.is_wide() { 0xffff } else { 0xff });
        let store = Value::new(self.expressions, Node::SetCell(cell, stored.operand), 0);
        self.cache.written[cell.index()] = Some((value, store.operand));
    }

    /// The first and last address of a space that never moves.
    fn bounds(&self, space: Space) -> Option<(i64, i64)> {
        match space {
            Space::Sram => Some((self.device().sram_start.into(), self.device().sram_end.into())),
            Space::Flash => Some((0, self.code.bytes.len() as i64 - 1)),
            Space::Code => Some((0, self.code.ops.len() as i64 - 1)),
            Space::Stack => None,
        }
    }

    fn is_outside(&mut self, &Span { space, base, lowest, highest }: &Span<'e>) -> Value<'e> {
        match self.bounds(space) {
            Some((first, last)) if highest - lowest > last - first => 1.into(),
            Some((first, last)) => {
                let room = Value::from((last - first) - (highest - lowest));
                room.with(Below, base.with(Add, lowest - first))
            }
            None => {
                let below = base.with(Add, lowest).with(Sub, self.get(Cell::STACK_FROM));
                let above = self.get(Cell::STACK_TO).with(Sub, base.with(Add, highest));
                below.with(Or, above).with(Shr, 63)
            }
        }
    }

    /// Sees to it that `address` is in `space`. Every access to memory comes through here.
    #[inline(never)]
    fn check(&mut self, space: Space, address: Value<'e>) -> Result<Place, Refusal> {
        let bounds = self.bounds(space);
        // In a larger space, a pointer that has wrapped round would seem to be inside.
        let is_small = bounds.is_none_or(|(_, last)| last <= 0xffff);
        let (base, offset) = if is_small { address.base_and_offset() } else { (address, 0) };
        let place = Place { is_flash: space == Space::Flash, base: base.operand, offset };
        if bounds.is_some_and(|(first, last)| first <= offset && offset + base.bits() <= last) {
            return Ok(place);
        }
        let is_same = |span: &&mut Span| span.space == space && span.base.operand == base.operand;
        if let Some(span) = self.spans.iter_mut().find(is_same) {
            (span.lowest, span.highest) = (span.lowest.min(offset), span.highest.max(offset));
        } else if self.comes_after_a_change(base) {
            return Err(Refusal::NotFirst);
        } else {
            self.spans.push(Span { space, base, lowest: offset, highest: offset });
        }
        Ok(place)
    }

    fn comes_after_a_change(&self, value: Value<'e>) -> bool {
        let Some((first, last)) = self.first_change.zip(value.operand.node()) else { return false };
        let nodes = &self.expressions.borrow().nodes;
        let mut is_needed = vec![false; nodes.len()];
        is_needed[last] = true;
        (first..=last).rev().any(|index| {
            if is_needed[index] {
                nodes[index].inputs().for_each(|input| is_needed[input] = true);
            }
            is_needed[index]
                && matches!(
                    nodes[index],
                    Node::Load(Place { is_flash: false, .. }) | Node::Io { .. }
                )
        })
    }

    #[inline(never)]
    fn effect(&mut self, node: Node) -> Value<'e> {
        let value = Value::new(self.expressions, node, 0xff);
        self.effects.push(value.operand);
        if !node.is_passive() {
            self.first_change = self.first_change.or(value.operand.node());
        }
        value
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
