//! The machine, for those inputs that have come one way through the program.

use std::rc::Rc;

use isa::data_address::{IO_START, SPH, SPL, SREG};
use isa::{Cycles, Device, WordAddress};

use super::value::Value;
use crate::semantics::{Byte, Flags};
use crate::stack::Stack;
use crate::state::State;
use crate::{Stop, serial};

/// Paths share the pages that neither has written, so that a fork and a merge cost little.
const PAGE_BYTES: usize = 64;

#[derive(Clone)]
pub(super) struct Path<'g> {
    /// The mask of the inputs that are on it.
    pub condition: Value<'g>,
    pub registers: [Value<'g>; IO_START as usize],
    pages: Vec<Rc<[Value<'g>; PAGE_BYTES]>>,
    pub flags: Flags<Value<'g>>,
    pub stack: Stack,
    pub device: &'static Device,
    pub pc: WordAddress,
    /// Since the run began.
    pub cycles: Cycles,
    pub stop: Option<Stop>,
    /// How many random bytes it has drawn.
    pub drawn: usize,
    /// How many samples it has given at this cycle.
    pub slot: u8,
    /// The last byte that a traced run loaded or stored.
    pub bus: Value<'g>,
}

impl<'g> Path<'g> {
    pub fn new(state: &State) -> Self {
        let at = |address: usize| Value::of(state.read(address as u16).unwrap_or(0));
        let starts = (0..=usize::from(state.device.sram_end)).step_by(PAGE_BYTES);
        Self {
            condition: Value::ALWAYS,
            registers: std::array::from_fn(at),
            pages: starts.map(|start| Rc::new(std::array::from_fn(|n| at(start + n)))).collect(),
            flags: Flags(state.flags.0.map(Value::of)),
            stack: state.stack.clone(),
            device: state.device,
            pc: state.pc,
            cycles: Cycles(0),
            stop: None,
            drawn: 0,
            slot: 0,
            bus: Value::NEVER,
        }
    }

    /// Whether `address` is a register or in SRAM.
    pub fn is_plain(&self, address: u32) -> bool {
        address < IO_START.into()
            || (self.device.sram_start.into()..=self.device.sram_end.into()).contains(&address)
    }

    /// Whether `address` is a half of the stack pointer.
    pub fn is_sp(&self, address: u16) -> bool {
        address == SPL || address == SPH && self.device.stack_pointer_bits > 8
    }

    /// The byte at an address inside memory.
    pub fn read(&self, address: u16) -> Value<'g> {
        let index = usize::from(address);
        match address {
            ..IO_START => self.registers[index],
            SREG => self.flags.sreg(),
            _ if self.is_sp(address) => {
                Value::of(self.stack.pointer.to_le_bytes()[usize::from(address - SPL)])
            }
            _ => self.pages[index / PAGE_BYTES][index % PAGE_BYTES],
        }
    }

    /// Sets the byte at an address inside memory, other than the stack pointer's.
    pub fn write(&mut self, address: u16, value: Value<'g>) {
        let index = usize::from(address);
        match address {
            ..IO_START => self.registers[index] = value,
            SREG => self.flags = Flags::from_sreg(value),
            _ => {
                let page = Rc::make_mut(&mut self.pages[index / PAGE_BYTES]);
                page[index % PAGE_BYTES] = serial::stored(self.device, address, value);
            }
        }
    }

    /// Whether both are at the same place at the same time.
    pub fn meets(&self, other: &Self) -> bool {
        let place = |path: &Self| {
            (path.stop.is_none().then_some(path.pc), path.stack.pointer, path.drawn, path.slot)
        };
        (self.cycles, self.stop, place(self)) == (other.cycles, other.stop, place(other))
    }

    /// Takes in the inputs of a path that it meets.
    pub fn absorb(&mut self, other: &Self) {
        let merge = |own: &mut [Value<'g>], others: &[Value<'g>]| {
            for (own, &theirs) in own.iter_mut().zip(others).filter(|(own, theirs)| *own != *theirs)
            {
                *own = other.condition.select(theirs, *own);
            }
        };
        merge(&mut self.registers, &other.registers);
        merge(&mut self.flags.0, &other.flags.0);
        merge(std::slice::from_mut(&mut self.bus), &[other.bus]);
        for (own, theirs) in self.pages.iter_mut().zip(&other.pages) {
            if !Rc::ptr_eq(own, theirs) {
                merge(&mut Rc::make_mut(own)[..], &theirs[..]);
            }
        }
        self.condition = self.condition | other.condition;
    }
}
