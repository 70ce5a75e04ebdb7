//! Following a run to its end, down both ways of each branch that depends on the inputs.
//!
//! The ways advance in order of time, and become one path again when they reach the same
//! instruction in the same cycle.

use isa::{Cycles, Flow, WordAddress};

use super::engine::{Engine, Exit};
use super::path::Path;
use super::value::Value;
use super::{Doubt, Reason, Walk};
use crate::engine::outermost_return_address;
use crate::semantics::execute;
use crate::{Cause, Limits, Stop};

/// One place that an instruction can go on to.
#[derive(Clone, Copy)]
struct Way<'g> {
    /// The mask of the inputs that go there.
    condition: Value<'g>,
    word: u32,
    is_taken: bool,
}

impl<'g> Walk<'g> {
    /// Runs `path` until it stops.
    pub(super) fn run(&mut self, path: &mut Path<'g>, limits: &Limits) -> Result<Stop, Doubt> {
        loop {
            if let Some(stop) = path.stop.take() {
                return Ok(stop);
            }
            let doubt = Doubt::at(path.pc);
            let ways = self.step(path, limits).map_err(&doubt)?;
            if ways.is_empty() {
                continue;
            }
            if !self.uneven.contains(&path.pc) {
                let (excluded, events) = (self.excluded, self.probe.event_count());
                match self.rejoin(path, &ways, limits) {
                    Ok(joined) => {
                        *path = joined;
                        continue;
                    }
                    Err(doubt) if self.is_proof => return Err(doubt),
                    Err(_) => {
                        self.excluded = excluded;
                        self.probe.forget_after(events);
                    }
                }
                self.uneven.insert(path.pc);
            }
            let is_samples =
                |way: &&Way<'g>| self.sample(way.condition).is_some_and(|mask| mask != 0);
            let way = *ways.iter().find(is_samples).ok_or(doubt(Reason::TooLong))?;
            self.exclude(!way.condition, Reason::UnevenBranch).map_err(doubt)?;
            self.go(path, way.word, way.is_taken, limits);
        }
    }

    /// Follows every way from `fork` until they are one path again.
    fn rejoin(
        &mut self,
        fork: &Path<'g>,
        ways: &[Way<'g>],
        limits: &Limits,
    ) -> Result<Path<'g>, Doubt> {
        let mut paths = Vec::new();
        self.split(fork, ways, limits, &mut paths);
        for _ in 0..self.effort.steps_apart {
            // A path that has stopped can only be met by one that stops in the same cycle.
            let earliest = (0..paths.len())
                .min_by_key(|&index| (paths[index].cycles, paths[index].stop.is_some()));
            let Some(earliest) = earliest.filter(|_| paths.len() <= self.effort.paths) else {
                break;
            };
            let mut path = paths.swap_remove(earliest);
            if paths.is_empty() {
                path.condition = Value::ALWAYS;
                return Ok(path);
            }
            if path.stop.is_some() {
                break;
            }
            let doubt = Doubt::at(path.pc);
            match self.step(&mut path, limits).map_err(doubt)?.as_slice() {
                [] => gather(&mut paths, path),
                ways => self.split(&path, ways, limits, &mut paths),
            }
        }
        Err(Doubt::at(fork.pc)(Reason::UnevenBranch))
    }

    fn split(&self, fork: &Path<'g>, ways: &[Way<'g>], limits: &Limits, paths: &mut Vec<Path<'g>>) {
        for way in ways {
            let condition = fork.condition & way.condition;
            if condition != Value::NEVER {
                let mut path = fork.clone();
                path.condition = condition;
                self.go(&mut path, way.word, way.is_taken, limits);
                gather(paths, path);
            }
        }
    }

    /// Runs one instruction. If where it goes on is unknown, it stays there and gives the ways.
    #[inline]
    fn step(&mut self, path: &mut Path<'g>, limits: &Limits) -> Result<Vec<Way<'g>>, Reason> {
        let (pc, program) = (path.pc, self.program);
        if self.graph.borrow().is_exhausted() {
            return Err(Reason::TooLong);
        }
        if limits.until == Some(pc.byte()) {
            path.stop = Some(Stop::Until);
            return Ok(Vec::new());
        }
        if !self.flash.is_empty() && self.runs_written_flash(pc) {
            return Err(Reason::InputAsCode);
        }
        if let Some(ending) = program.slot(pc).ending {
            path.stop = Some(ending?);
            return Ok(Vec::new());
        }
        if path.cycles >= limits.max_cycles {
            return Err(Cause::CycleLimit(limits.max_cycles).into());
        }
        let op = &program.ops[pc.index()];

        let mut engine = Engine { walk: self, path, next: pc, exit: Exit::Next };
        execute(&mut engine, op.kind, op)?;
        let (next, exit) = (engine.next.0, engine.exit);
        match exit {
            Exit::Next => self.go(path, next, false, limits),
            Exit::Jump(word) => self.go(path, word, true, limits),
            Exit::JumpIf(condition, word) => {
                let stays = condition.where_zero();
                return Ok(vec![
                    Way { condition: stays, word: next, is_taken: false },
                    Way { condition: !stays, word, is_taken: true },
                ]);
            }
            Exit::Computed(target) => match target.candidates(self.graph, self.effort.paths) {
                Some(words) => {
                    let way = |word| Way { condition: target.where_is(word), word, is_taken: true };
                    return Ok(words.into_iter().map(way).collect());
                }
                None => {
                    let word = self.pin(target, path.condition, Reason::SecretJump)?;
                    self.go(path, word, true, limits);
                }
            },
        }
        Ok(Vec::new())
    }

    /// Whether what the instruction at `pc` does depends on flash that the script wrote.
    fn runs_written_flash(&self, pc: WordAddress) -> bool {
        let slot = self.program.slot(pc);
        // A skip looks at the next word, to see how long that instruction is.
        let reads_two_words = slot.instruction.is_some_and(|instruction| {
            instruction.words() == 2 || instruction.flow(pc, self.program.device) == Flow::Skip
        });
        let start = pc.byte().0;
        self.flash.range(start..start + if reads_two_words { 4 } else { 2 }).next().is_some()
    }

    /// Ends the instruction at the program counter by going to `word`.
    #[inline]
    fn go(&self, path: &mut Path<'g>, word: u32, is_taken: bool, limits: &Limits) {
        let (pc, slot) = (path.pc, self.program.slot(path.pc));
        // A random routine takes no cycle, so its samples and the next ones share a time.
        if slot.cycles.0 > 0 {
            path.slot = 0;
        }
        path.cycles += slot.cycles + if is_taken { slot.extra_cycles } else { Cycles(0) };
        let is_return = is_taken
            && WordAddress(word) == outermost_return_address(path.device)
            && self.program.ops[pc.index()].kind.is_computed_jump()
            && path.stack.is_back_at_caller();
        if is_return {
            path.stack.set_caller(None);
            path.stop = Some(Stop::Return);
        } else {
            path.pc = path.device.step(WordAddress(word), 0);
            path.stop = (limits.through == Some(pc.byte())).then_some(Stop::Until);
        }
    }
}

/// Adds `path` to the others, as part of one that it meets.
fn gather<'g>(paths: &mut Vec<Path<'g>>, path: Path<'g>) {
    match paths.iter_mut().find(|other| other.meets(&path)) {
        Some(other) => other.absorb(&path),
        None => paths.push(path),
    }
}
