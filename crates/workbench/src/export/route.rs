//! How a C function's arguments get to the places where a routine wants its operands.

use std::collections::BTreeMap;

use isa::Reg;

use super::residue::Depth;
use crate::harness::config::high_of;
use crate::program::call::Slot;

/// What an address is counted from.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Base {
    /// The first argument.
    Context,
    /// The second argument: the key or the blocks, or the shares that the glue has made of them.
    Data,
    /// An address that the linker knows.
    Static(String),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Address(pub Base, pub i32);

impl Address {
    pub fn plus(&self, offset: usize) -> Self {
        Self(self.0.clone(), self.1 + offset as i32)
    }
}

/// What a register must hold at a call.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Value {
    At(Address),
    /// For the even register of a pair, and so for the odd one too.
    Pointer(Address),
    Constant(String),
}

/// A copy in memory: `to[i]` is `from[order[i]]`.
pub(super) struct Copy {
    pub from: Address,
    pub to: Address,
    pub order: Vec<usize>,
}

pub(super) struct RoutedCall {
    pub entry: String,
    pub registers: BTreeMap<Reg, Value>,
    pub is_c: bool,
    pub depth: Depth,
}

/// Everything that one C function does for one group of blocks, in order.
#[derive(Default)]
pub(super) struct Route {
    pub copies_in: Vec<Copy>,
    pub calls: Vec<RoutedCall>,
    /// Registers that hold a result, and where each goes. All have the same base.
    pub stores: Vec<(Reg, Address)>,
    pub copies_out: Vec<Copy>,
}

impl RoutedCall {
    pub fn set(&mut self, slot: Slot, value: Value) {
        let Slot::Register(register) = slot else { return };
        if matches!(value, Value::Pointer(_)) {
            self.registers.remove(&high_of(register));
        }
        self.registers.insert(register, value);
    }
}
