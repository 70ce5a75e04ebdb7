//! Bytes as expressions, which the semantics build as they compute.
//!
//! Each is simplified as it is made, and becomes host code only if something needs it. So a flag
//! that nothing reads costs no time, not even in Cranelift.

use std::cell::RefCell;
use std::ops::Not;

use rustc_hash::FxHashMap;

use self::Operation::{Add, And, Below, Mul, Or, Shl, Shr, Sub, Xor};
use super::cell::Cell;
use crate::semantics::Byte;

/// On 64 bits. `Below` is an unsigned comparison, which gives 0 or 1.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
#[rustfmt::skip]
pub enum Operation { Add, Sub, Mul, And, Or, Xor, Shl, Shr, Below }

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Operand {
    Constant(i64),
    Node(usize),
}

/// The byte at `base + offset`, which a segment has checked before it gets there.
#[derive(Clone, Copy)]
pub struct Place {
    pub is_flash: bool,
    pub base: Operand,
    pub offset: i64,
}

/// Nodes are numbered in program order, and are emitted in that order.
#[derive(Clone, Copy)]
pub enum Node {
    Binary(Operation, Operand, Operand),
    /// The second if the first is not zero, and else the third.
    Select(Operand, Operand, Operand),
    Cell(Cell),
    SetCell(Cell, Operand),
    Load(Place),
    Store(Place, Operand),
    /// A sample of these bits, so many bytes on in the timeline from the segment's first row.
    Sample(usize, Operand),
    /// The address of the instruction at a word, likewise.
    Address(usize, usize),
    /// A call to the simulator, to load an I/O register or to store to it. That may refuse.
    Io {
        word: usize,
        address: u16,
        stored: Option<Operand>,
    },
}

impl Node {
    /// Whether it changes nothing that the program could load.
    pub fn is_passive(self) -> bool {
        !matches!(self, Self::Store(..) | Self::Io { .. })
    }

    /// The nodes that it is computed from.
    pub fn inputs(self) -> impl Iterator<Item = usize> {
        let none = Operand::Constant(0);
        let operands = match self {
            Self::Binary(_, a, b) | Self::Store(Place { base: a, .. }, b) => [a, b, none],
            Self::Select(a, b, c) => [a, b, c],
            Self::SetCell(_, a) | Self::Sample(_, a) | Self::Load(Place { base: a, .. }) => {
                [a, none, none]
            }
            Self::Io { stored, .. } => [stored.unwrap_or(none), none, none],
            Self::Cell(_) | Self::Address(..) => [none; 3],
        };
        operands.into_iter().filter_map(Operand::node)
    }
}

impl Operand {
    pub fn node(self) -> Option<usize> {
        if let Self::Node(index) = self { Some(index) } else { None }
    }
}

#[derive(Default)]
pub struct Expressions {
    pub nodes: Vec<Node>,
    /// For each node, the bits that may be set.
    bits: Vec<i64>,
    known: FxHashMap<(Operation, Operand, Operand), usize>,
}

#[derive(Clone, Copy)]
pub struct Value<'e> {
    /// A constant needs none.
    expressions: Option<&'e RefCell<Expressions>>,
    pub operand: Operand,
}

impl From<i64> for Value<'_> {
    fn from(constant: i64) -> Self {
        Self { expressions: None, operand: Operand::Constant(constant) }
    }
}

impl<'e> Value<'e> {
    /// Adds `node`, which sets no other bits than these.
    pub fn new(expressions: &'e RefCell<Expressions>, node: Node, bits: i64) -> Self {
        let mut all = expressions.borrow_mut();
        all.nodes.push(node);
        all.bits.push(bits);
        Self { expressions: Some(expressions), operand: Operand::Node(all.nodes.len() - 1) }
    }

    pub fn known(self) -> Option<i64> {
        if let Operand::Constant(constant) = self.operand { Some(constant) } else { None }
    }

    /// The bits that may be set.
    pub fn bits(self) -> i64 {
        match (self.operand, self.expressions) {
            (Operand::Node(index), Some(all)) => all.borrow().bits[index],
            _ => self.known().unwrap_or(-1),
        }
    }

    /// Its operands, if it is `operation` with a constant.
    fn parts(self, operation: Operation) -> Option<(Self, i64)> {
        match self.expressions?.borrow().nodes[self.operand.node()?] {
            Node::Binary(own, operand, Operand::Constant(constant)) if own == operation => {
                Some((Self { operand, ..self }, constant))
            }
            _ => None,
        }
    }

    /// Something with the same bits under `mask`, for a use that ignores the others.
    pub fn unmasked(self, mask: i64) -> Self {
        self.parts(And).filter(|&(_, own)| own == mask).map_or(self, |(whole, _)| whole)
    }

    /// An address as a base and an offset. If their sum has 16 bits, it is this address.
    pub fn base_and_offset(self) -> (Self, i64) {
        if let Some(constant) = self.known() {
            return (0.into(), constant);
        }
        self.unmasked(0xffff).parts(Add).filter(|(base, _)| base.bits() >= 0).unwrap_or((self, 0))
    }

    /// The number that these bytes make, low byte first.
    pub fn join(bytes: &[Self]) -> Self {
        let (&low, rest) = bytes.split_first().expect("an address has bytes");
        if rest.iter().all(|byte| byte.known() == Some(0)) {
            return low;
        }
        let high = Self::join(rest);
        let whole = low.unmasked(0xff);
        if whole.known().is_none() && whole.halves()[1].operand == high.operand {
            return whole.with(And, 0xffff);
        }
        high.with(Shl, 8).with(Add, low)
    }

    /// Its two lowest bytes.
    pub fn halves(self) -> [Self; 2] {
        [self.with(And, 0xff), self.with(Shr, 8).with(And, 0xff)]
    }

    /// `chosen` if this is not zero, and else `other`.
    pub fn select(self, chosen: Self, other: Self) -> Self {
        match self.expressions {
            _ if chosen.operand == other.operand || self.known() == Some(0) => other,
            None => chosen,
            Some(all) => {
                let node = Node::Select(self.operand, chosen.operand, other.operand);
                Self::new(all, node, chosen.bits() | other.bits())
            }
        }
    }

    #[inline]
    pub fn with(self, operation: Operation, other: impl Into<Self>) -> Self {
        self.combine(operation, other.into())
    }

    #[inline(never)]
    fn combine(self, operation: Operation, other: Self) -> Self {
        let (a, b) = (self.bits(), other.bits());
        let Some(all) = self.expressions.or(other.expressions) else {
            return operation.apply(a, b).into();
        };
        let bits = operation.bits(a, b, other.known());
        if bits == 0 {
            return 0.into();
        }
        if let Some(simpler) = self.simplify(operation, other) {
            return simpler;
        }
        let key = (operation, self.operand, other.operand);
        if let Some(&index) = all.borrow().known.get(&key) {
            return Self { expressions: Some(all), operand: Operand::Node(index) };
        }
        let value = Self::new(all, Node::Binary(operation, self.operand, other.operand), bits);
        all.borrow_mut().known.extend(value.operand.node().map(|index| (key, index)));
        value
    }

    fn simplify(self, operation: Operation, other: Self) -> Option<Self> {
        let is_same = self.operand == other.operand;
        Some(match (operation, self.known(), other.known(), self.parts(operation)) {
            (Add | Mul | And | Or | Xor, Some(_), ..) => other.with(operation, self),
            (And | Or, ..) if is_same => self,
            (Sub | Xor, ..) if is_same => 0.into(),
            (Add | Or | Xor | Shl | Shr, _, Some(0), _) => self,
            (Sub, _, Some(constant), _) => self.with(Add, constant.wrapping_neg()),
            (And, _, Some(mask), _) if self.bits() & !mask == 0 => self,
            (Add | And | Xor, _, Some(outer), Some((inner, constant))) => {
                inner.with(operation, operation.apply(constant, outer))
            }
            // Not zero.
            (Below, _, Some(1), Some((inner, 1))) => Self::from(0).with(Below, inner),
            _ => return None,
        })
    }
}

impl Operation {
    fn apply(self, a: i64, b: i64) -> i64 {
        match self {
            Add => a.wrapping_add(b),
            Sub => a.wrapping_sub(b),
            Mul => a.wrapping_mul(b),
            And => a & b,
            Or => a | b,
            Xor => a ^ b,
            Shl => a << b,
            Shr => (a as u64 >> b) as i64,
            Below => ((a as u64) < b as u64).into(),
        }
    }

    /// The bits that the result may have, given those of the operands.
    fn bits(self, a: i64, b: i64, known_b: Option<i64>) -> i64 {
        let up_to = |most: i64| u64::MAX.unbounded_shr(most.leading_zeros()) as i64;
        match (self, known_b) {
            (And, _) => a & b,
            (Or | Xor, _) => a | b,
            (Add, _) if a & b == 0 => a | b,
            (Add | Mul, _) if (a | b) >> 31 == 0 => up_to(self.apply(a, b)),
            (Shl | Shr, Some(count)) => self.apply(a, count),
            (Below, _) => 1,
            _ => -1,
        }
    }
}

crate::semantics::bitwise!(Value<'_>);

impl Not for Value<'_> {
    type Output = Self;

    fn not(self) -> Self {
        self.with(Xor, 0xff)
    }
}

impl Byte for Value<'_> {
    fn of(constant: u8) -> Self {
        i64::from(constant).into()
    }

    #[inline(never)]
    fn add(self, other: Self, carry: Self) -> (Self, Self) {
        let [sum, carry_out] = self.with(Add, other).with(Add, carry).halves();
        // The carry out of `rol` need not wait for the carry in.
        (sum, if self.operand == other.operand { self.with(Shr, 7) } else { carry_out })
    }

    #[inline(never)]
    fn sub(self, other: Self, borrow: Self) -> (Self, Self) {
        let difference = self.with(Sub, other).with(Sub, borrow);
        (difference.with(And, 0xff), difference.with(Shr, 63))
    }

    fn mul(self, other: Self) -> [Self; 2] {
        self.with(Mul, other).halves()
    }

    fn shl(self, count: u8) -> Self {
        self.with(Shl, i64::from(count % 8)).with(And, 0xff)
    }

    fn shr(self, count: u8) -> Self {
        self.with(Shr, i64::from(count % 8))
    }

    fn is_zero(self) -> Self {
        self.with(Below, 1)
    }

    #[inline(never)]
    fn offset(pair: [Self; 2], by: i16) -> [Self; 2] {
        if by == 0 {
            pair
        } else {
            Self::join(&pair).unmasked(0xffff).with(Add, i64::from(by)).halves()
        }
    }

    fn look_up(self, _: impl Fn(u8) -> u8) -> Self {
        unreachable!("only `des` looks up a table, and that is left to the interpreter")
    }
}
