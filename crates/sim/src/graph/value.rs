//! A byte that may depend on the inputs, as the instruction semantics compute with it.

use std::cell::RefCell;
use std::ops::Not;

use super::operation::Operation::{self, Add, And, Borrow, Carry, MulHigh, MulLow, Or, Sub, Xor};
use super::{Graph, Term};
use crate::semantics::Byte;

/// A "mask" below is a value that is 0xff where something holds and 0 where it does not.
#[derive(Clone, Copy)]
pub(crate) struct Value<'g> {
    /// Constants have none.
    graph: Option<&'g RefCell<Graph>>,
    pub term: Term,
}

impl PartialEq for Value<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.term == other.term
    }
}

impl<'g> Value<'g> {
    pub const NEVER: Self = Self { graph: None, term: Term::constant(0) };
    pub const ALWAYS: Self = Self { graph: None, term: Term::constant(0xff) };

    pub fn new(graph: &'g RefCell<Graph>, term: Term) -> Self {
        Self { graph: term.known().is_none().then_some(graph), term }
    }

    #[inline(always)]
    pub fn known(self) -> Option<u8> {
        self.term.known()
    }

    #[inline(always)]
    pub fn with(self, operation: Operation, other: Self) -> Self {
        match self.graph.or(other.graph) {
            None => Self::of(operation.apply(self.term.table as u8, other.term.table as u8)),
            Some(_) if matches!(operation, Or | Xor | Add | Sub) && other == Self::NEVER => self,
            Some(graph) => combine(graph, operation, self.term, other.term),
        }
    }

    /// The mask of where it is zero.
    pub fn where_zero(self) -> Self {
        Self::NEVER.with(Sub, self.is_zero())
    }

    /// `chosen` where this mask is set, and `other` elsewhere.
    pub fn select(self, chosen: Self, other: Self) -> Self {
        match self.known() {
            Some(0) => other,
            Some(_) => chosen,
            None => other ^ ((chosen ^ other) & self),
        }
    }
}

#[inline(never)]
fn combine(graph: &RefCell<Graph>, operation: Operation, a: Term, b: Term) -> Value<'_> {
    Value::new(graph, graph.borrow_mut().combine(operation, a, b))
}

#[inline(always)]
fn noted<'g>(
    operands: [Value<'g>; 3],
    is_difference: bool,
    results: [Value<'g>; 2],
) -> (Value<'g>, Value<'g>) {
    if let Some(graph) = results[0].graph.or(results[1].graph) {
        graph.borrow_mut().note_sum(
            operands.map(|it| it.term),
            is_difference,
            results.map(|it| it.term),
        );
    }
    results.into()
}

crate::semantics::bitwise!(Value<'_>);

impl Not for Value<'_> {
    type Output = Self;

    #[inline(always)]
    fn not(self) -> Self {
        self ^ Self::ALWAYS
    }
}

impl Byte for Value<'_> {
    #[inline(always)]
    fn of(constant: u8) -> Self {
        Self { graph: None, term: Term::constant(constant) }
    }

    #[inline]
    fn add(self, other: Self, carry: Self) -> (Self, Self) {
        let partial = self.with(Add, other);
        let results =
            [partial.with(Add, carry), self.with(Carry, other) | partial.with(Carry, carry)];
        noted([self, other, carry], false, results)
    }

    #[inline]
    fn sub(self, other: Self, borrow: Self) -> (Self, Self) {
        let partial = self.with(Sub, other);
        let results =
            [partial.with(Sub, borrow), self.with(Borrow, other) | partial.with(Borrow, borrow)];
        noted([self, other, borrow], true, results)
    }

    fn mul(self, other: Self) -> [Self; 2] {
        [self.with(MulLow, other), self.with(MulHigh, other)]
    }

    #[inline]
    fn shl(self, count: u8) -> Self {
        self.with(MulLow, Self::of(1 << (count % 8)))
    }

    #[inline]
    fn shr(self, count: u8) -> Self {
        match count % 8 {
            0 => self,
            count => self.with(MulHigh, Self::of(1 << (8 - count))),
        }
    }

    #[inline]
    fn is_zero(self) -> Self {
        self.with(Borrow, Self::of(1))
    }

    #[inline]
    fn offset([low, high]: [Self; 2], by: i16) -> [Self; 2] {
        let [by_low, by_high] = by.to_le_bytes().map(Self::of);
        [low.with(Add, by_low), high.with(Add, by_high).with(Add, low.with(Carry, by_low))]
    }

    fn look_up(self, table: impl Fn(u8) -> u8) -> Self {
        let Some(graph) = self.graph else { return Self::of(table(self.term.table as u8)) };
        let composed = graph.borrow().table(self.term).map(table);
        Self::new(graph, graph.borrow_mut().map(self.term.node, composed))
    }
}
