//! The parts of the machine that native code may keep in the host's registers.

use std::mem::offset_of;

use isa::Flag;

use crate::engines::State;

/// A register, a lazy flag, one of the stack's three addresses, or the last byte on the bus.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Cell(u8);

/// A bit for each cell.
pub type CellSet = u64;

const FIRST_FLAG: u8 = 32;

impl Cell {
    pub const SP: Self = Self(40);
    /// The first and last addresses that are known to be stack. Native code only reads them.
    pub const STACK_FROM: Self = Self(41);
    pub const STACK_TO: Self = Self(42);
    /// Only code that is traced has this one.
    pub const ON_BUS: Self = Self(43);
    pub const COUNT: usize = 44;
    pub const REGISTERS: CellSet = (1 << FIRST_FLAG) - 1;
    pub const FLAGS: CellSet = 0xff << FIRST_FLAG;

    pub fn register(number: u8) -> Self {
        Self(number % FIRST_FLAG)
    }

    pub fn flag(flag: Flag) -> Self {
        Self(FIRST_FLAG + flag as u8)
    }

    pub fn each(set: CellSet) -> impl Iterator<Item = Self> {
        (0..Self::COUNT as u8).map(Self).filter(move |cell| set & cell.alone() != 0)
    }

    pub fn index(self) -> usize {
        self.0.into()
    }

    pub fn alone(self) -> CellSet {
        1 << self.0
    }

    /// Whether it has two bytes.
    pub fn is_wide(self) -> bool {
        [Self::SP, Self::STACK_FROM, Self::STACK_TO].contains(&self)
    }

    /// The bits that it may have.
    pub fn bits(self) -> i64 {
        match self {
            _ if self.is_wide() => 0xffff,
            _ if [Flag::C, Flag::T, Flag::I].map(Self::flag).contains(&self) => 1,
            _ => 0xff,
        }
    }

    /// Where it is in a [`State`].
    pub fn offset(self) -> usize {
        match self {
            Self::SP => offset_of!(State, bus.stack.pointer),
            Self::STACK_FROM => offset_of!(State, bus.stack.known_from),
            Self::STACK_TO => offset_of!(State, bus.stack.known_to),
            Self::ON_BUS => offset_of!(State, on_bus),
            Self(..FIRST_FLAG) => offset_of!(State, bus.memory.registers) + self.index(),
            Self(number) => offset_of!(State, bus.flags.0) + usize::from(number - FIRST_FLAG),
        }
    }
}
