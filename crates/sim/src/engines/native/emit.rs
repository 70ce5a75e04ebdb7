//! Writing expressions as Cranelift's instructions.

use std::mem::offset_of;

use cranelift_codegen::cursor::{Cursor, FuncCursor};
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{I8, I16, I32, I64};
use cranelift_codegen::ir::{
    self, AbiParam, Block, BlockArg, Function, InstBuilder, JumpTableData, MemFlags, SigRef,
    Signature,
};
use cranelift_codegen::isa::CallConv;

use super::executable::Frame;
use super::value::{Node, Operand, Operation, Place};
use crate::engines::State;
use crate::op::Cost;
use crate::timeline::Timeline;

const TRUSTED: MemFlags = MemFlags::trusted();

/// The host's value of each node that has been emitted on the way to here.
pub type Emitted = Vec<Option<ir::Value>>;

pub struct Emitter<'f> {
    cursor: FuncCursor<'f>,
    frame: ir::Value,
    state: ir::Value,
    access_io: SigRef,
    /// These two take a word and the budget. The first goes on there if it can.
    dispatcher: Block,
    exit: Block,
    /// What is left of the cycle budget here.
    pub budget: ir::Value,
    /// Where a failed check goes, and the budget at the start of the segment.
    bail: (Block, ir::Value),
    /// The segment's first row of samples, and of addresses.
    rows: [ir::Value; 2],
}

fn signature(convention: CallConv, parameters: usize) -> Signature {
    let (params, returns) = (vec![AbiParam::new(I64); parameters], vec![AbiParam::new(I64)]);
    Signature { params, returns, call_conv: convention }
}

fn arguments(values: &[ir::Value]) -> Vec<BlockArg> {
    values.iter().copied().map(BlockArg::Value).collect()
}

impl<'f> Emitter<'f> {
    /// Starts `function` with a jump to the dispatcher.
    pub fn new(function: &'f mut Function, convention: CallConv) -> Self {
        function.signature = signature(convention, 3);
        let access_io = function.import_signature(signature(convention, 6));
        let [start, dispatcher, exit] = [3, 2, 2].map(|parameters| block(function, parameters));
        let [frame, state, budget] = [0, 1, 2].map(|index| function.dfg.block_params(start)[index]);
        let (cursor, bail) = (FuncCursor::new(function), (exit, budget));
        let mut this = Self {
            cursor,
            frame,
            state,
            access_io,
            dispatcher,
            exit,
            budget,
            bail,
            rows: [frame; 2],
        };
        this.enter(start);
        let word = this.field(offset_of!(Frame, word));
        this.dispatch(word);

        let parameters = this.enter(exit);
        this.cursor.ins().store(TRUSTED, parameters[0], frame, offset_of!(Frame, word) as i32);
        this.cursor.ins().return_(&parameters[1..]);
        this
    }

    /// Writes the dispatcher. It sends each of the program's `words` that has a number to that one of
    /// `targets`, counted from 1. They all start with the budget that this gives.
    pub fn write_dispatcher(&mut self, words: usize, targets: &[Block]) -> ir::Value {
        let parameters = self.enter(self.dispatcher);
        let (word, exit, missed) = (parameters[0], self.exit, self.block(0));
        let is_outside =
            self.cursor.ins().icmp_imm(IntCC::UnsignedGreaterThanOrEqual, word, words as i64);
        self.branch(is_outside, missed);
        let (table, shift) = (self.field(offset_of!(Frame, blocks)), self.constant(2));
        let offset = self.cursor.ins().ishl(word, shift);
        let address = self.cursor.ins().iadd(table, offset);
        let number = self.cursor.ins().load(I32, TRUSTED, address, 0);
        let dfg = &mut self.cursor.func.dfg;
        let calls =
            Vec::from_iter([missed].iter().chain(targets).map(|&it| dfg.block_call(it, &[])));
        let table = self.cursor.func.create_jump_table(JumpTableData::new(calls[0], &calls));
        self.cursor.ins().br_table(number, table);

        self.enter(missed);
        self.jump(exit, &parameters);
        parameters[1]
    }

    pub fn block(&mut self, parameters: usize) -> Block {
        block(self.cursor.func, parameters)
    }

    /// Goes on writing in `block`, and gives its parameters.
    pub fn enter(&mut self, block: Block) -> Vec<ir::Value> {
        if !self.cursor.func.layout.is_block_inserted(block) {
            self.cursor.func.layout.append_block(block);
        }
        self.cursor.goto_bottom(block);
        self.cursor.func.dfg.block_params(block).to_vec()
    }

    pub fn jump(&mut self, target: Block, values: &[ir::Value]) {
        self.cursor.ins().jump(target, &arguments(values));
    }

    /// Goes to `target` if `condition` is not zero. It gives the block that writing goes on in.
    pub fn branch(&mut self, condition: ir::Value, target: Block) -> Block {
        let otherwise = self.block(0);
        self.cursor.ins().brif(condition, target, &[], otherwise, &[]);
        self.enter(otherwise);
        otherwise
    }

    /// Goes on at a computed word.
    pub fn dispatch(&mut self, word: ir::Value) {
        self.jump(self.dispatcher, &[word, self.budget]);
    }

    /// Returns to the simulator, with `word` next.
    pub fn leave(&mut self, word: usize) {
        let word = self.constant(word as i64);
        self.jump(self.exit, &[word, self.budget]);
    }

    /// Starts a segment at `word`, if the budget has its `cost`.
    pub fn begin_segment(&mut self, word: usize, cost: Cost) {
        let (here, bail) = (self.cursor.current_block(), self.block(0));
        self.enter(bail);
        self.cursor.func.layout.set_cold(bail);
        self.leave(word);
        self.bail = (bail, self.budget);
        here.into_iter().for_each(|here| self.cursor.goto_bottom(here));
        self.pay(cost);
        let is_spent = self.cursor.ins().icmp_imm(IntCC::SignedLessThan, self.budget, 0);
        self.bail_if(is_spent);
    }

    /// Works out from the budget where the segment starts in the timeline.
    pub fn find_rows(&mut self, row_bytes: usize) {
        let cycles_left = self.cursor.ins().ushr_imm(self.bail.1, 32);
        let bytes_left = self.cursor.ins().ishl_imm(cycles_left, i64::from(row_bytes.ilog2()));
        self.rows =
            [offset_of!(Frame, samples_end), offset_of!(Frame, addresses_end)].map(|field| {
                let end = self.field(field);
                self.cursor.ins().isub(end, bytes_left)
            });
    }

    /// Leaves the whole segment to the interpreter, if `condition` is not zero.
    pub fn bail_if(&mut self, condition: ir::Value) {
        self.branch(condition, self.bail.0);
    }

    pub fn pay(&mut self, cost: Cost) {
        let cost = self.constant(-cost);
        self.refund(cost);
    }

    pub fn refund(&mut self, cost: ir::Value) {
        self.budget = self.cursor.ins().iadd(self.budget, cost);
    }

    /// Emits what `roots` need and is not `emitted` yet, in program order.
    pub fn emit(&mut self, nodes: &[Node], emitted: &mut Emitted, roots: &[Operand]) {
        emitted.resize(nodes.len(), None);
        let mut waiting = Vec::from_iter(roots.iter().filter_map(|root| root.node()));
        let mut needed = Vec::new();
        while let Some(index) = waiting.pop() {
            // Any value will do to mark it.
            if emitted[index].is_none() {
                emitted[index] = Some(self.state);
                needed.push(index);
                waiting.extend(nodes[index].inputs());
            }
        }
        needed.sort_unstable();
        for index in needed {
            emitted[index] = Some(self.node(nodes[index], emitted));
        }
    }

    /// The host's value of an operand that has been emitted.
    pub fn value(&mut self, operand: Operand, emitted: &Emitted) -> ir::Value {
        match operand {
            Operand::Constant(constant) => self.constant(constant),
            Operand::Node(index) => emitted[index].expect("inputs are emitted first"),
        }
    }

    fn constant(&mut self, constant: i64) -> ir::Value {
        self.cursor.ins().iconst(I64, constant)
    }

    fn field(&mut self, offset: usize) -> ir::Value {
        self.cursor.ins().load(I64, TRUSTED, self.frame, offset as i32)
    }

    fn address(
        &mut self,
        Place { is_flash, base, offset }: Place,
        emitted: &Emitted,
    ) -> (ir::Value, i32) {
        let (memory, start) = match is_flash {
            true => (self.field(offset_of!(Frame, flash)), 0),
            false => (self.state, offset_of!(State, bus.memory.data) as i64),
        };
        let base = self.value(base, emitted);
        (self.cursor.ins().iadd(memory, base), (start + offset) as i32)
    }

    /// A store gives back what it stores.
    fn node(&mut self, node: Node, emitted: &Emitted) -> ir::Value {
        let state = self.state;
        match node {
            Node::Binary(Operation::And, a, Operand::Constant(mask @ (0xff | 0xffff))) => {
                let a = self.value(a, emitted);
                let narrow = self.cursor.ins().ireduce(if mask == 0xff { I8 } else { I16 }, a);
                self.cursor.ins().uextend(I64, narrow)
            }
            Node::Binary(operation, a, b) => {
                let [a, b] = [a, b].map(|operand| self.value(operand, emitted));
                self.binary(operation, a, b)
            }
            Node::Select(condition, a, b) => {
                let [condition, a, b] = [condition, a, b].map(|it| self.value(it, emitted));
                self.cursor.ins().select(condition, a, b)
            }
            Node::Cell(cell) if cell.is_wide() => {
                self.cursor.ins().uload16(I64, TRUSTED, state, cell.offset() as i32)
            }
            Node::Cell(cell) => self.cursor.ins().uload8(I64, TRUSTED, state, cell.offset() as i32),
            Node::SetCell(cell, value) => {
                let (value, offset) = (self.value(value, emitted), cell.offset() as i32);
                match cell.is_wide() {
                    true => self.cursor.ins().istore16(TRUSTED, value, state, offset),
                    false => self.cursor.ins().istore8(TRUSTED, value, state, offset),
                };
                value
            }
            Node::Load(place) => {
                let (address, offset) = self.address(place, emitted);
                self.cursor.ins().uload8(I64, TRUSTED, address, offset)
            }
            Node::Store(place, value) => {
                let ((address, offset), value) =
                    (self.address(place, emitted), self.value(value, emitted));
                self.cursor.ins().istore8(TRUSTED, value, address, offset);
                value
            }
            Node::Sample(offset, bits) => {
                let bits = self.value(bits, emitted);
                let count = self.cursor.ins().popcnt(bits);
                let sample = self.cursor.ins().bor_imm(count, i64::from(Timeline::PRESENT));
                self.cursor.ins().istore8(TRUSTED, sample, self.rows[0], offset as i32);
                sample
            }
            Node::Address(offset, word) => {
                let address = self.cursor.ins().iconst(I32, 2 * word as i64);
                self.cursor.ins().store(
                    MemFlags::new().with_notrap(),
                    address,
                    self.rows[1],
                    offset as i32,
                );
                address
            }
            Node::Io { word, address, stored } => {
                let stored = self.value(stored.unwrap_or(Operand::Constant(-1)), emitted);
                let [word, address] = [word as i64, address.into()].map(|it| self.constant(it));
                let callee = self.field(offset_of!(Frame, access_io));
                let arguments = [self.frame, state, word, address, stored, self.bail.1];
                let call = self.cursor.ins().call_indirect(self.access_io, callee, &arguments);
                let result = self.cursor.func.dfg.first_result(call);
                let has_refused = self.cursor.ins().icmp_imm(IntCC::SignedLessThan, result, 0);
                self.bail_if(has_refused);
                result
            }
        }
    }

    fn binary(&mut self, operation: Operation, a: ir::Value, b: ir::Value) -> ir::Value {
        let next = self.cursor.ins();
        match operation {
            Operation::Add => next.iadd(a, b),
            Operation::Sub => next.isub(a, b),
            Operation::Mul => next.imul(a, b),
            Operation::And => next.band(a, b),
            Operation::Or => next.bor(a, b),
            Operation::Xor => next.bxor(a, b),
            Operation::Shl => next.ishl(a, b),
            Operation::Shr => next.ushr(a, b),
            Operation::Below => {
                let is_below = next.icmp(IntCC::UnsignedLessThan, a, b);
                self.cursor.ins().uextend(I64, is_below)
            }
        }
    }
}

fn block(function: &mut Function, parameters: usize) -> Block {
    let block = function.dfg.make_block();
    (0..parameters).for_each(|_| _ = function.dfg.append_block_param(block, I64));
    block
}
