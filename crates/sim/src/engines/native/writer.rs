//! Turning a plan into one host function, block by block.

use std::cell::RefCell;
use std::collections::BTreeMap;

use cranelift_codegen::ir::{self, Block, Function};
use cranelift_codegen::isa::OwnedTargetIsa;
use cranelift_codegen::settings::{self, Configurable};
use isa::WordAddress;

use super::cell::{Cell, CellSet};
use super::emit::{Emitted, Emitter};
use super::executable::Executable;
use super::plan::Plan;
use super::segment::{Exit, Refusal, Segment};
use super::value::{Expressions, Operand};
use crate::op::cost;

/// The code for `plan`, whose leaders it numbers from 1. `None` if this host cannot run it.
pub fn translate(plan: &Plan) -> Option<Executable> {
    let (host, mut function) = (host()?, Function::new());
    let mut emitter = Emitter::new(&mut function, host.default_call_conv());
    let target = |&leader: &usize| {
        let cells = plan.parameters(leader);
        (leader, Target { block: emitter.block(1 + cells.len()), cells })
    };
    let targets = BTreeMap::from_iter(plan.leaders.iter().map(target));
    let entries = Vec::from_iter(targets.iter().map(|_| emitter.block(0)));
    let budget = emitter.write_dispatcher(plan.code.ops.len(), &entries);
    for (&leader, entry) in targets.keys().zip(entries) {
        for is_entry in [true, false] {
            let expressions = &RefCell::default();
            let (segment, emitted) =
                (Segment::new(expressions, plan.code, plan.tracing), Emitted::new());
            let (emitter, targets) = (&mut emitter, &targets);
            let mut writer =
                Writer { plan, targets, emitter, expressions, segment, emitted, start: leader };
            if is_entry {
                writer.emitter.enter(entry);
                writer.emitter.budget = budget;
                writer.go_to(leader);
            } else {
                writer.write_block(leader);
            }
        }
    }
    Executable::new(host, function)
}

fn host() -> Option<OwnedTargetIsa> {
    let mut settings = settings::builder();
    // Expressions arrive simplified, so Cranelift's optimiser would cost more than it gains.
    settings.set("opt_level", "none").ok()?;
    settings.set("enable_verifier", "false").ok()?;
    settings.set("unwind_info", "false").ok()?;
    // Windows grows a stack by one page at a time, so a larger frame must touch each in turn.
    settings.set("enable_probestack", "true").ok()?;
    settings.set("probestack_strategy", "inline").ok()?;
    cranelift_native::builder().ok()?.finish(settings::Flags::new(settings)).ok()
}

/// A leader's block, which takes the budget and these cells.
struct Target {
    block: Block,
    cells: Vec<Cell>,
}

/// Writes the code from one leader up to the next, or to a jump.
struct Writer<'e, 'f> {
    plan: &'e Plan<'e>,
    targets: &'e BTreeMap<usize, Target>,
    emitter: &'e mut Emitter<'f>,
    expressions: &'e RefCell<Expressions>,
    segment: Segment<'e>,
    emitted: Emitted,
    /// The word at which the segment starts.
    start: usize,
}

impl Writer<'_, '_> {
    fn write_block(&mut self, leader: usize) {
        let Target { block, cells } = &self.targets[&leader];
        let parameters = self.emitter.enter(*block);
        self.emitter.budget = parameters[0];
        // They are the first nodes, in this order.
        cells.iter().for_each(|&cell| _ = self.segment.get(cell));
        self.emitted.extend(parameters[1..].iter().copied().map(Some));

        let mut word = leader;
        while let Some(next) = self.write_instruction(word) {
            word = next;
            if self.targets.contains_key(&word) || !self.plan.has(word) {
                self.finish_segment();
                return self.go_to(word);
            }
        }
    }

    /// Gives the word that the block goes on with, if it does.
    fn write_instruction(&mut self, word: usize) -> Option<usize> {
        let mut added = self.segment.add(word);
        if matches!(added, Err(Refusal::NotFirst)) {
            self.finish_segment();
            self.begin_at(word);
            added = self.segment.add(word);
        }
        let extra = self.plan.code.info(WordAddress(word as u32)).extra_cycles;
        match (added, self.plan.skipped(word)) {
            (Ok(Exit::FallThrough(next)), _) => return Some(next),
            (Ok(Exit::Branch { condition, target, .. }), Some(skipped)) => {
                self.segment.add_unless(condition, &skipped, extra);
                return Some(target);
            }
            _ => self.finish_segment(),
        }
        match added {
            Ok(Exit::Branch { condition, target, next }) => {
                let (condition, taken) = (self.value(condition.operand), self.emitter.block(0));
                let not_taken = self.emitter.branch(condition, taken);
                let before =
                    (self.segment.cache.clone(), self.emitted.clone(), self.emitter.budget);
                self.emitter.enter(taken);
                self.emitter.pay(cost(extra, 0));
                self.go_to(target);
                (self.segment.cache, self.emitted, self.emitter.budget) = before;
                self.emitter.enter(not_taken);
                self.begin_at(next);
                return Some(next);
            }
            Ok(Exit::Jump(target) | Exit::FallThrough(target)) => self.go_to(target),
            Ok(Exit::Computed(target)) => {
                self.store_cells(Cell::FLAGS);
                let target = self.value(target.operand);
                self.emitter.dispatch(target);
            }
            Err(_) => {
                self.store_cells(Cell::FLAGS);
                self.emitter.leave(word);
            }
        }
        None
    }

    fn finish_segment(&mut self) {
        let finished = self.segment.finish();
        if finished.cost == 0 {
            return;
        }
        self.emitter.begin_segment(self.start, finished.cost);
        for failure in finished.failures {
            let has_failed = self.value(failure);
            self.emitter.bail_if(has_failed);
        }
        self.plan.tracing.into_iter().for_each(|tracing| self.emitter.find_rows(tracing.row_bytes));
        self.emit(&finished.effects);
        if finished.refund != Operand::Constant(0) {
            let refund = self.value(finished.refund);
            self.emitter.refund(refund);
        }
    }

    /// Makes the machine ready for a segment at `word`, which the interpreter may have to run.
    fn begin_at(&mut self, word: usize) {
        self.store_cells(self.plan.live_flags(word, self.segment.unstored()));
        self.start = word;
    }

    fn go_to(&mut self, word: usize) {
        self.begin_at(word);
        let Some(Target { block, cells }) = self.targets.get(&word) else {
            return self.emitter.leave(word);
        };
        let mut values = vec![self.emitter.budget];
        for &cell in cells {
            let value = self.segment.get(cell);
            values.push(self.value(value.operand));
        }
        self.emitter.jump(*block, &values);
    }

    fn store_cells(&mut self, cells: CellSet) {
        let stores = self.segment.store_cells(cells);
        self.emit(&stores);
    }

    fn emit(&mut self, roots: &[Operand]) {
        self.emitter.emit(&self.expressions.borrow().nodes, &mut self.emitted, roots);
    }

    fn value(&mut self, operand: Operand) -> ir::Value {
        self.emit(&[operand]);
        self.emitter.value(operand, &self.emitted)
    }
}
