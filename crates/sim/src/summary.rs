//! Following a script on the symbolic engine, to learn what it gives for all inputs at once.

use std::cell::RefCell;
use std::collections::BTreeMap;

use circuit::{Circuit, Input};
use isa::{ByteAddress, Cycles};

use crate::engines::symbolic::{Executor, Goal, Path};
use crate::engines::taint::{self, Taint};
use crate::graph::{Graph, Term, Value};
use crate::script::{Action, Origin};
use crate::semantics::Byte;
use crate::{Finish, Limits, Reason, Sample, Script, Stop, Unproven};

/// What a script gives, for every input that is not excluded.
pub(crate) struct Summary {
    pub outputs: Vec<Term>,
    /// The mask of the inputs that took another path.
    pub excluded: Term,
    pub finish: Finish,
    /// The cycles of each run.
    pub cycles: Vec<Cycles>,
    /// What the traced runs leak, in order of time.
    pub samples: Vec<(Sample, Term)>,
}

impl Script {
    /// Proves that each run takes the same cycles for every input record, and gives those cycles.
    pub fn prove_constant_time(&self) -> Result<Vec<Cycles>, Unproven> {
        self.cycles_by_taint().map_or_else(|| Ok(self.summarize(Goal::Proof)?.1.cycles), Ok)
    }

    /// Each run's cycles, if no branch and no address so much as touches the inputs.
    fn cycles_by_taint(&self) -> Option<Vec<Cycles>> {
        let mut engine = taint::Engine::new(&self.start.state, self.start.program().decoded())?;
        let (mut saved, mut kept, mut cycles) = (engine.clone(), Vec::new(), Vec::new());
        for action in &self.actions {
            let value = |origin: &Origin| match *origin {
                Origin::Constant(constant) => Taint::of(constant),
                Origin::Input(_) => Taint::SECRET,
                Origin::Kept(index) => kept[index],
            };
            match action {
                Action::Write(cell, origin) => engine.set_cell(*cell, value(origin))?,
                Action::WriteFlash(..) => return None,
                Action::Read(cell) => kept.push(engine.cell(*cell)?),
                Action::Random | Action::Xor(..) | Action::MoveBit { .. } => {
                    kept.push(Taint::SECRET)
                }
                Action::Output(_) => {}
                Action::SetSp(sp) => engine.bus.stack.move_to(*sp),
                Action::Run { entry, is_call, limits, .. } => {
                    cycles.push(engine.run(*entry, *is_call, limits)?)
                }
                Action::Save => saved = engine.clone(),
                Action::Restore => engine = saved.clone(),
            }
        }
        Some(cycles)
    }

    /// Proves that the cycles depend on nothing but whether the output bytes at `status` are all
    /// zero, and that they do not even depend on that before the run with the index `first_run`.
    ///
    /// It gives each run's cycles for the records whose status is zero, and then for the others.
    /// Either is `None` if there is shown to be no such record.
    ///
    /// # Panics
    /// If `status` has an index that is past the output record.
    pub fn prove_constant_time_by_status(
        &self,
        status: &[usize],
        first_run: usize,
    ) -> Result<[Option<Vec<Cycles>>; 2], Unproven> {
        let graph = RefCell::new(Graph::new(false));
        let code = self.start.program().decoded();
        let mut executor = Executor::new(&graph, code, self.input_bytes(), self.part, Goal::Proof);
        let mut waiting = vec![Progress::new(self, first_run)];
        let mut classes: [Option<Progress<'_>>; 2] = [None, None];
        while let Some(mut progress) = waiting.pop() {
            progress.follow(&mut executor, &mut waiting, None)?;
            let path = &progress.path;
            if let Some(split) = path.splits.last()
                && !matches!(progress.finish.stop, Stop::Return | Stop::Until)
            {
                return Err(Unproven::at(split.at)(Reason::UnevenBranch));
            }
            let status = status.iter().fold(Value::NEVER, |all, &at| all | progress.outputs[at]);
            // A path whose status is not shown to be one or the other must suit both classes.
            for (class, condition) in classes.iter_mut().zip([status.where_zero(), status]) {
                if executor.may_hold(path, condition) {
                    let first = class.get_or_insert_with(|| progress.clone());
                    if first.cycles != progress.cycles {
                        return Err(Unproven::at(path.parting(&first.path))(Reason::UnevenBranch));
                    }
                }
            }
        }
        Ok(classes.map(|class| class.map(|progress| progress.cycles)))
    }

    /// Adds to `circuit` what the script gives for the record `inputs`, and says how its runs end.
    ///
    /// No record then makes it fault. Each random byte is a new [mask](Input::Mask). Once it no longer
    /// `goes_on`, or the circuit is full, the reason is [`Reason::TooLong`].
    ///
    /// # Panics
    /// If `inputs` has the wrong length.
    pub fn circuit(
        &self,
        circuit: &mut Circuit,
        inputs: &[circuit::Byte],
        goes_on: &dyn Fn() -> bool,
    ) -> Result<(Vec<circuit::Byte>, Stop), Unproven> {
        assert_eq!(inputs.len(), self.input_bytes());
        let value = |bits: &circuit::Byte| {
            bits.iter().try_rfold(0, |high, bit| Some(high << 1 | u8::from(bit.known()?)))
        };
        let known = &Vec::from_iter(inputs.iter().map(value));
        let (graph, summary) = self.summarize(Goal::Circuit { known, goes_on })?;
        let mut input = |circuit: &mut Circuit, index: usize| {
            inputs
                .get(index)
                .copied()
                .unwrap_or_else(|| [(); 8].map(|()| circuit.input(Input::Mask)))
        };
        let outputs =
            (!graph.is_full).then(|| graph.lower(circuit, &summary.outputs, &mut input, goes_on));
        let outputs = outputs
            .flatten()
            .ok_or(Unproven { address: ByteAddress(0), reason: Reason::TooLong })?;
        Ok((outputs, summary.finish.stop))
    }

    /// The summary, and the graph that its terms belong to.
    pub(crate) fn summarize(&self, goal: Goal<'_>) -> Result<(Graph, Summary), Unproven> {
        self.summarize_in_pieces(goal, None)
    }

    /// The same, but `take` gets each piece of the graph before the last, with its outputs.
    pub(crate) fn summarize_in_pieces(
        &self,
        goal: Goal<'_>,
        take: Option<TakePiece<'_>>,
    ) -> Result<(Graph, Summary), Unproven> {
        let graph = RefCell::new(match goal {
            Goal::Circuit { .. } => Graph::for_circuit(),
            _ => Graph::new(matches!(goal, Goal::Compile { .. })),
        });
        let summary = {
            let code = self.start.program().decoded();
            let mut executor = Executor::new(&graph, code, self.input_bytes(), self.part, goal);
            let mut progress = Progress::new(self, usize::MAX);
            executor.is_in_pieces = take.is_some();
            progress.follow(&mut executor, &mut Vec::new(), take)?;
            Summary {
                outputs: progress.outputs.iter().map(|output| output.term).collect(),
                excluded: executor.excluded.term,
                finish: progress.finish,
                cycles: progress.cycles,
                samples: executor.recording.samples(&graph),
            }
        };
        Ok((graph.into_inner(), summary))
    }
}

/// It gives `false` if no more are wanted.
pub(crate) type TakePiece<'a> = &'a mut dyn FnMut(&Graph, &[Term]) -> bool;

type Flash<'g> = BTreeMap<u32, Value<'g>>;

/// How far one path has come through a script.
#[derive(Clone)]
struct Progress<'g> {
    /// Those that are still to do.
    actions: std::slice::Iter<'g, Action>,
    /// The index of the first run in which the path may split.
    first_split_run: usize,
    path: Path<'g>,
    /// The executor's, as it was when this path was set aside.
    flash: Flash<'g>,
    saved: (Path<'g>, Flash<'g>),
    kept: Vec<Value<'g>>,
    outputs: Vec<Value<'g>>,
    cycles: Vec<Cycles>,
    finish: Finish,
}

impl<'g> Progress<'g> {
    fn new(script: &'g Script, first_split_run: usize) -> Self {
        let path = Path::new(&script.start.state);
        Self {
            actions: script.actions.iter(),
            first_split_run,
            saved: (path.clone(), Flash::new()),
            path,
            flash: Flash::new(),
            kept: Vec::new(),
            outputs: Vec::new(),
            cycles: Vec::new(),
            finish: Finish::START,
        }
    }

    /// Goes on to the end of the script. The paths that split from it are added to `waiting`.
    fn follow(
        &mut self,
        executor: &mut Executor<'g>,
        waiting: &mut Vec<Self>,
        mut take: Option<TakePiece<'_>>,
    ) -> Result<(), Unproven> {
        executor.flash = std::mem::take(&mut self.flash);
        let device = self.path.bus.device;
        while let Some(action) = self.actions.next() {
            let Self { path, kept, .. } = self;
            let value = |executor: &Executor<'g>, origin: &Origin| match *origin {
                Origin::Constant(constant) => Value::of(constant),
                Origin::Input(index) => executor.inputs[index],
                Origin::Kept(index) => kept[index],
            };
            match action {
                Action::Write(cell, origin) => {
                    let written = executor.set_cell(path, *cell, value(executor, origin));
                    written.map_err(Unproven::at(path.sequencer.pc))?;
                }
                Action::WriteFlash(start, origins) => {
                    let addresses = start.0..device.flash_bytes;
                    let bytes = Vec::from_iter(origins.iter().map(|it| value(executor, it)));
                    executor.flash.extend(addresses.zip(bytes));
                }
                Action::Read(cell) => {
                    kept.push(path.cell(*cell).map_err(Unproven::at(path.sequencer.pc))?)
                }
                Action::Random => kept.push(executor.draw_random(path)),
                Action::Xor(a, b) => kept.push(value(executor, a) ^ value(executor, b)),
                Action::MoveBit { of, from, to } => {
                    kept.push(value(executor, of).bit(*from).shl(*to))
                }
                Action::Output(origin) => self.outputs.push(value(executor, origin)),
                Action::SetSp(sp) => path.bus.stack.move_to(*sp),
                Action::Run { entry, is_call, is_traced, limits } => {
                    if *is_call {
                        let called = path.sequencer.call(*entry, &mut path.bus);
                        called.map_err(|cause| Unproven::at(entry.word())(cause.into()))?;
                    } else {
                        path.sequencer.jump(*entry, device);
                    }
                    path.sequencer.cycles = Cycles(0);
                    if self.cycles.len() == self.first_split_run {
                        executor.allow_splits();
                    }
                    executor.recording.begin_run(*is_traced, path);
                    let stop = self.run(executor, limits, &mut take)?;
                    executor.recording.end_run(self.path.sequencer.cycles);
                    while let Some(path) = executor.set_aside.pop() {
                        let mut other =
                            Self { path, flash: executor.flash.clone(), ..self.clone() };
                        let stop = other.run(executor, limits, &mut None)?;
                        other.end_run(stop);
                        waiting.push(other);
                    }
                    self.end_run(stop);
                }
                Action::Save => self.saved = (path.clone(), executor.flash.clone()),
                Action::Restore => {
                    let (splits, passage) = (std::mem::take(&mut path.splits), path.passage);
                    *path = Path { splits, passage, ..self.saved.0.clone() };
                    executor.flash.clone_from(&self.saved.1);
                }
            }
        }
        Ok(())
    }

    fn run(
        &mut self,
        executor: &mut Executor<'g>,
        limits: &Limits,
        take: &mut Option<TakePiece<'_>>,
    ) -> Result<Stop, Unproven> {
        loop {
            if let Some(stop) = executor.run(&mut self.path, limits)? {
                return Ok(stop);
            }
            let Self { path, saved, kept, outputs, .. } = self;
            let paths = path.values_mut().chain(saved.0.values_mut());
            let (piece, outputs) =
                executor.cut_piece(paths.chain(saved.1.values_mut()).chain(kept).chain(outputs));
            if piece.is_full || take.as_mut().is_some_and(|take| !take(&piece, &outputs)) {
                return Err(Unproven::at(self.path.sequencer.pc)(Reason::TooLong));
            }
        }
    }

    fn end_run(&mut self, stop: Stop) {
        self.finish.add(self.path.sequencer.cycles, stop);
        self.cycles.push(self.path.sequencer.cycles);
    }
}
