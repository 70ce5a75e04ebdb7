//! Following a run to its end, down both sides of each branch that depends on the inputs.
//!
//! The paths advance in order of time, and merge when they reach the same instruction in the same
//! cycle. Where they do not, a proof fails, unless it may split: each side then goes on alone.
//!
//! For a circuit, time does not matter. Each side runs to where the code brings them together.

use isa::{Flow, WordAddress};

use super::core::{Engine, Exit};
use super::meeting::{depth_change, meeting_point};
use super::path::Split;
use super::{Executor, Path, Reason, Unproven};
use crate::bus::Memory;
use crate::graph::Value;
use crate::semantics::execute;
use crate::sequencer::{Next, Via};
use crate::{Limits, Stop};

/// One place that an instruction can go on to.
#[derive(Clone, Copy)]
struct Successor<'g> {
    /// The mask of the inputs that go there.
    condition: Value<'g>,
    next: Next,
}

impl<'g> Executor<'g> {
    /// Runs `path` until it stops, or else until a piece is due to be cut.
    pub fn run(&mut self, path: &mut Path<'g>, limits: &Limits) -> Result<Option<Stop>, Unproven> {
        loop {
            if let Some(stop) = path.stop.take() {
                return Ok(Some(stop));
            }
            if self.is_in_pieces && self.graph.borrow().is_a_piece() {
                return Ok(None);
            }
            let pc = path.sequencer.pc;
            let unproven = Unproven::at(pc);
            let mut successors = self.step(path, limits).map_err(&unproven)?;
            if successors.is_empty() {
                continue;
            }
            if self.goes_on.is_some() {
                self.steps_apart = 0;
                *path = self.run_until_met(path, &successors, limits, 0)?.0;
                continue;
            }
            if !path.splits.is_empty() {
                // The path may have been decided already, as when a verdict is tested twice.
                let mut possible = successors.clone();
                possible.retain(|it| self.may_hold(path, it.condition));
                match possible[..] {
                    [] => {}
                    [only] => {
                        self.retire(path, only.next, limits);
                        continue;
                    }
                    _ => successors = possible,
                }
            }
            if !self.uneven.contains(&pc) {
                let (excluded, leaks) = (self.excluded, self.recording.leaks.len());
                match self.run_until_merged(path, &successors, limits) {
                    Ok(merged) => {
                        *path = merged;
                        continue;
                    }
                    Err(Unproven { reason: Reason::UnevenBranch, .. })
                        if (1..=self.splits_left).contains(&(successors.len() - 1)) =>
                    {
                        self.split(path, &successors, limits);
                        continue;
                    }
                    Err(unproven) if self.is_proof => return Err(unproven),
                    Err(_) => {
                        self.excluded = excluded;
                        self.recording.leaks.truncate(leaks);
                    }
                }
                self.uneven.insert(pc);
            }
            let holds_sample =
                |it: &&Successor<'g>| self.sample(it.condition).is_some_and(|mask| mask != 0);
            let chosen = *successors.iter().find(holds_sample).ok_or(unproven(Reason::TooLong))?;
            self.exclude(!chosen.condition, Reason::UnevenBranch).map_err(unproven)?;
            self.retire(path, chosen.next, limits);
        }
    }

    /// Sends `path` to one of `successors`, and sets a path aside for each of the others.
    fn split(&mut self, path: &mut Path<'g>, successors: &[Successor<'g>], limits: &Limits) {
        let fork = path.clone();
        for (index, &Successor { condition, next }) in successors.iter().enumerate() {
            let mut side = fork.clone();
            side.splits.push(Split { at: fork.sequencer.pc, condition });
            self.retire(&mut side, next, limits);
            if index == 0 {
                *path = side;
            } else {
                self.splits_left -= 1;
                self.set_aside.push(side);
            }
        }
    }

    /// Follows every successor of `fork` until they are one path again.
    fn run_until_merged(
        &mut self,
        fork: &Path<'g>,
        successors: &[Successor<'g>],
        limits: &Limits,
    ) -> Result<Path<'g>, Unproven> {
        let mut paths = Vec::new();
        self.fork(fork, successors, limits, &mut paths);
        for _ in 0..self.effort.steps_apart {
            // A path that has stopped can only merge with one that stops in the same cycle.
            let earliest = (0..paths.len())
                .min_by_key(|&index| (paths[index].sequencer.cycles, paths[index].stop.is_some()));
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
            let unproven = Unproven::at(path.sequencer.pc);
            match self.step(&mut path, limits).map_err(unproven)?.as_slice() {
                [] => merge_or_add(&mut paths, path),
                successors => self.fork(&path, successors, limits, &mut paths),
            }
        }
        Err(Unproven::at(fork.sequencer.pc)(Reason::UnevenBranch))
    }

    /// Follows each successor of `fork` to their meeting point, whatever that takes in cycles, and
    /// merges them. It also gives how many calls deeper that is.
    fn run_until_met(
        &mut self,
        fork: &Path<'g>,
        successors: &[Successor<'g>],
        limits: &Limits,
        nesting: usize,
    ) -> Result<(Path<'g>, i32), Unproven> {
        /// A loop whose count the inputs decide nests once for each turn.
        const MOST_NESTING: usize = 300;
        let (pc, code) = (fork.sequencer.pc, self.code);
        let apart = Unproven::at(pc)(Reason::NeverMeets);
        let meeting =
            *self.meeting_points.entry(pc).or_insert_with(|| meeting_point(code, limits, pc));
        let mut met: Option<(Path<'g>, i32)> = None;
        for successor in successors {
            let (mut side, mut depth) = (fork.clone(), depth_change(code, pc));
            side.condition = fork.condition & successor.condition;
            if side.condition == Value::NEVER {
                continue;
            }
            self.retire(&mut side, successor.next, limits);
            let is_call = depth_change(code, pc) > 0;
            while side.stop.is_none()
                && depth >= 0
                && (depth > 0 || !is_call && meeting != Some(side.sequencer.pc))
            {
                self.steps_apart += 1;
                if self.steps_apart > self.effort.steps_apart || nesting > MOST_NESTING {
                    return Err(apart);
                }
                let at = side.sequencer.pc;
                depth += match self.step(&mut side, limits).map_err(Unproven::at(at))?.as_slice() {
                    [] => depth_change(code, at),
                    successors => {
                        let (further, deeper) =
                            self.run_until_met(&side, successors, limits, nesting + 1)?;
                        side = further;
                        deeper
                    }
                };
            }
            match &mut met {
                None => met = Some((side, depth)),
                Some((first, _)) => {
                    // The limit on cycles must hold for the slowest.
                    let cycles = first.sequencer.cycles.max(side.sequencer.cycles);
                    (first.sequencer.cycles, side.sequencer.cycles) = (cycles, cycles);
                    first.can_merge(&side).then(|| first.merge(&side)).ok_or(apart)?;
                }
            }
        }
        let (path, depth) = met.ok_or(apart)?;
        for number in 0..32 {
            self.graph.borrow_mut().note_site(path.bus.memory.register(number).term, pc);
        }
        Ok((Path { condition: fork.condition, ..path }, depth))
    }

    fn fork(
        &self,
        from: &Path<'g>,
        successors: &[Successor<'g>],
        limits: &Limits,
        paths: &mut Vec<Path<'g>>,
    ) {
        for successor in successors {
            let condition = from.condition & successor.condition;
            if condition != Value::NEVER {
                let mut path = from.clone();
                path.condition = condition;
                self.retire(&mut path, successor.next, limits);
                merge_or_add(paths, path);
            }
        }
    }

    /// Runs one instruction. If the inputs decide where it goes on, it is not retired, and its
    /// successors are given.
    #[inline]
    fn step(&mut self, path: &mut Path<'g>, limits: &Limits) -> Result<Vec<Successor<'g>>, Reason> {
        let (pc, code) = (path.sequencer.pc, self.code);
        self.steps += 1;
        let is_stopped =
            self.steps.is_multiple_of(1024) && self.goes_on.is_some_and(|goes_on| !goes_on());
        if is_stopped || self.graph.borrow().is_exhausted() {
            return Err(Reason::TooLong);
        }
        if path.may_be_interrupted() {
            return Err(Reason::Interrupted);
        }
        let ending = path.sequencer.begin(code.info(pc).ending, limits);
        if !self.flash.is_empty() && ending != Ok(Some(Stop::Until)) && self.runs_written_flash(pc)
        {
            return Err(Reason::InputAsCode);
        }
        if let Some(stop) = ending? {
            path.stop = Some(stop);
            return Ok(Vec::new());
        }

        let op = &code.ops[pc.index()];
        let mut engine = Engine { executor: self, path, next: Next::start(pc), exit: Exit::Known };
        execute(&mut engine, op.kind, op)?;
        let computed = |word| Next::to(word, Via::Computed);
        let next = match engine.exit {
            // A copy of the whole would wait for the stores of its parts.
            Exit::Known => {
                Next { word: engine.next.word, via: engine.next.via, wait: engine.next.wait }
            }
            Exit::JumpIf(condition) => {
                let stays = condition.where_zero();
                let target = Next::to(op.address, Via::Direct);
                return Ok(vec![
                    Successor { condition: stays, next: engine.next },
                    Successor { condition: !stays, next: target },
                ]);
            }
            Exit::Computed(target) => match target.candidates(self.graph, self.effort.paths) {
                Some(words) => {
                    let to = |it| Successor { condition: target.where_is(it), next: computed(it) };
                    return Ok(words.into_iter().map(to).collect());
                }
                None => computed(self.concretize(target, path.condition, Reason::SecretJump)?),
            },
        };
        self.retire(path, next, limits);
        Ok(Vec::new())
    }

    /// Whether what the instruction at `pc` does depends on flash that the script wrote.
    fn runs_written_flash(&self, pc: WordAddress) -> bool {
        // A skip looks at the next word, to see how long that instruction is.
        let reads_two_words = self.code.info(pc).instruction.is_some_and(|instruction| {
            instruction.words() == 2 || instruction.flow(pc, self.code.device) == Flow::Skip
        });
        let start = pc.byte().0;
        self.flash.range(start..start + if reads_two_words { 4 } else { 2 }).next().is_some()
    }

    #[inline(always)]
    fn retire(&self, path: &mut Path<'g>, next: Next, limits: &Limits) {
        let info = self.code.info(path.sequencer.pc);
        let (cycles, stop) = path.sequencer.retire(info, next, &mut path.bus, limits);
        path.history.advance(cycles);
        path.stop = stop;
        self.recording.reach(path);
    }
}

fn merge_or_add<'g>(paths: &mut Vec<Path<'g>>, path: Path<'g>) {
    match paths.iter_mut().find(|other| other.can_merge(&path)) {
        Some(other) => other.merge(&path),
        None => paths.push(path),
    }
}
