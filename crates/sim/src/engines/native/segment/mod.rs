//! The native engine's side of running an instruction: it writes down what that does.
//!
//! A segment is a run of instructions whose checks all come before any of their effects. If one
//! fails, nothing has happened yet, and the interpreter runs the segment from its start.

mod access;
mod checks;
mod samples;

use std::cell::RefCell;

use isa::{Cycles, WordAddress};

use self::checks::Span;
pub use self::samples::Tracing;
use super::cell::{Cell, CellSet};
use super::value::Operation::Add;
use super::value::{Expressions, Node, Operand, Value};
use crate::decode::Decoded;
use crate::leakage::Event;
use crate::op::{Cost, Kind, Op, cost};
use crate::semantics::execute;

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

    #[inline(never)]
    fn effect(&mut self, node: Node) -> Value<'e> {
        let value = Value::new(self.expressions, node, 0xff);
        self.effects.push(value.operand);
        if !node.is_passive() {
            self.first_change = self.first_change.or(value.operand.node());
        }
        value
    }
}
