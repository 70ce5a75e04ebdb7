//! The machine, for the inputs that have taken one path through the program.

use std::rc::Rc;

use isa::{Flag, WordAddress};

use crate::bus::{Bus, Memory};
use crate::engines::State;
use crate::graph::Value;
use crate::leakage::History;
use crate::semantics::{Byte, LazyFlags};
use crate::sequencer::Sequencer;
use crate::{Passage, Stop};

const PAGE_BYTES: usize = 64;

/// Symbolic bytes. Paths share the pages that neither has written, so forks and merges are cheap.
#[derive(Clone)]
pub(crate) struct Pages<'g> {
    registers: [Value<'g>; 32],
    pages: Vec<Rc<[Value<'g>; PAGE_BYTES]>>,
}

impl<'g> Memory for Pages<'g> {
    type Byte = Value<'g>;

    fn register(&self, number: u8) -> Value<'g> {
        self.registers[usize::from(number % 32)]
    }

    fn set_register(&mut self, number: u8, value: Value<'g>) {
        self.registers[usize::from(number % 32)] = value;
    }

    fn byte(&self, address: u16) -> Value<'g> {
        let index = usize::from(address);
        self.pages[index / PAGE_BYTES][index % PAGE_BYTES]
    }

    fn set_byte(&mut self, address: u16, value: Value<'g>) {
        let index = usize::from(address);
        Rc::make_mut(&mut self.pages[index / PAGE_BYTES])[index % PAGE_BYTES] = value;
    }
}

/// One side of a branch whose sides do not merge.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Split<'g> {
    pub at: WordAddress,
    /// The mask of the inputs that take this side.
    pub condition: Value<'g>,
}

#[derive(Clone)]
pub(crate) struct Path<'g> {
    /// The path condition: of the inputs that take its `splits`, the mask of those that are on it.
    pub condition: Value<'g>,
    pub splits: Vec<Split<'g>>,
    pub bus: Bus<Pages<'g>>,
    /// Its cycles count from the start of the run.
    pub sequencer: Sequencer,
    pub stop: Option<Stop>,
    /// How many random bytes it has drawn.
    pub drawn: usize,
    pub history: History<Value<'g>>,
    pub passage: Passage,
    /// Whether some peripheral's interrupt may be enabled.
    pub has_enabled_interrupt: bool,
    /// Whether its peripherals were already running when the script began.
    pub has_live_hardware: bool,
}

impl<'g> Path<'g> {
    pub fn new(State { bus, peripherals, sequencer, .. }: &State) -> Self {
        let page = |start| std::array::from_fn(|n| Value::of(bus.memory.byte(start + n as u16)));
        let memory = Pages {
            registers: std::array::from_fn(|n| Value::of(bus.memory.register(n as u8))),
            pages: (0..=bus.map.last_address())
                .step_by(PAGE_BYTES)
                .map(page)
                .map(Rc::new)
                .collect(),
        };
        let (flags, stack) = (LazyFlags(bus.flags.0.map(Value::of)), bus.stack.clone());
        let mut path = Self {
            condition: Value::ALWAYS,
            splits: Vec::new(),
            bus: Bus { flags, stack, ..Bus::new(bus.device, memory) },
            sequencer: *sequencer,
            stop: None,
            drawn: 0,
            history: History::new(),
            passage: Passage::default(),
            has_enabled_interrupt: false,
            has_live_hardware: false,
        };
        peripherals.hardware.iter().for_each(|hardware| path.copy_settings(hardware));
        path
    }

    #[inline]
    pub fn may_be_interrupted(&self) -> bool {
        self.has_live_hardware
            || self.has_enabled_interrupt && self.bus.flags.0[Flag::I as usize] != Value::NEVER
    }

    /// At least those of its values that are unknown, while it has no splits.
    pub fn values_mut(&mut self) -> impl Iterator<Item = &mut Value<'g>> {
        let Bus { memory: Pages { registers, pages }, flags, .. } = &mut self.bus;
        let unknown = pages.iter_mut().filter(|page| page.iter().any(|it| it.known().is_none()));
        let memory = unknown.flat_map(|page| Rc::make_mut(page).iter_mut());
        memory.chain(registers).chain(&mut flags.0).chain([&mut self.history.on_bus])
    }

    /// Whether both are at the same place at the same time.
    pub fn can_merge(&self, other: &Self) -> bool {
        let place = |path: &Self| {
            let Sequencer { pc, cycles, .. } = path.sequencer;
            let next = path.stop.ok_or(pc);
            (cycles, next, path.bus.stack.pointer, path.drawn, path.history.slot, path.passage)
        };
        place(self) == place(other)
    }

    /// The branch at which it split from `other`.
    pub fn parting(&self, other: &Self) -> WordAddress {
        let first = self.splits.iter().zip(&other.splits).find(|(own, theirs)| own != theirs);
        first.map_or(self.sequencer.pc, |(own, _)| own.at)
    }

    /// Takes in the inputs of `other`.
    pub fn merge(&mut self, other: &Self) {
        let select = |own: &mut [Value<'g>], others: &[Value<'g>]| {
            for (own, &theirs) in own.iter_mut().zip(others).filter(|(own, theirs)| *own != *theirs)
            {
                *own = other.condition.select(theirs, *own);
            }
        };
        select(&mut self.bus.memory.registers, &other.bus.memory.registers);
        select(&mut self.bus.flags.0, &other.bus.flags.0);
        select(std::slice::from_mut(&mut self.history.on_bus), &[other.history.on_bus]);
        for (own, theirs) in self.bus.memory.pages.iter_mut().zip(&other.bus.memory.pages) {
            if !Rc::ptr_eq(own, theirs) {
                select(&mut Rc::make_mut(own)[..], &theirs[..]);
            }
        }
        self.condition = self.condition | other.condition;
        self.has_enabled_interrupt |= other.has_enabled_interrupt;
        self.sequencer.is_lower_bound |= other.sequencer.is_lower_bound;
    }
}
