//! Following a script once, with its inputs unknown.
//!
//! What does not depend on the inputs is simply computed. The rest is written down as a [`Graph`].
//! If the walk reaches the end, every input takes the same cycles: that is the timing proof. The
//! many-lanes engine walks with a sample record, and where it must choose, it goes the sample's
//! way and excludes the inputs that do not.

mod address;
mod control;
mod doubt;
mod engine;
mod graph;
mod operation;
mod path;
mod probe;
mod value;

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};

use isa::data_address::SPL;
use isa::{ByteAddress, Cycles, WordAddress};

use self::address::Address;
pub use self::doubt::{Doubt, Reason};
pub(crate) use self::graph::{Graph, Node, Term};
pub(crate) use self::operation::Operation;
use self::path::Path;
use self::probe::Probe;
use self::value::Value;
use crate::engine::{join, outermost_return_address};
use crate::program::Decoded;
use crate::script::{Action, Origin};
use crate::semantics::Byte;
use crate::{Finish, Model, Randomness, Sample, Script};

/// How far a walk goes to keep all inputs together.
struct Effort {
    /// The most paths at one time.
    paths: usize,
    /// The most instructions, on all paths, between a branch and the meeting of its ways.
    steps_apart: usize,
    /// The most places that a store, or a load of unknown bytes, may reach.
    addresses: usize,
}

const PROOF: Effort = Effort { paths: 64, steps_apart: 1 << 21, addresses: 4096 };
/// Past these, a machine for each input is quicker.
const LANES: Effort = Effort { paths: 16, steps_apart: 1 << 12, addresses: 64 };
/// A wide access goes past that, to a whole table. Each takes over a thousand nodes.
const WIDE_ADDRESSES: usize = 256;
const MOST_WIDE_ACCESSES: usize = 2048;

/// What a script gives, for every input that is not excluded.
pub(crate) struct Walked {
    pub outputs: Vec<Term>,
    /// The mask of the inputs that went another way.
    pub excluded: Term,
    pub finish: Finish,
    /// The cycles of each run.
    pub cycles: Vec<Cycles>,
    /// What the traced runs leak, in order of time.
    pub samples: Vec<(Sample, Term)>,
}

struct Walk<'g> {
    graph: &'g RefCell<Graph>,
    program: &'g Decoded,
    /// The flash that the script wrote.
    flash: BTreeMap<u32, Value<'g>>,
    is_proof: bool,
    effort: Effort,
    /// How many more accesses may be wide before it gives up. With `None`, none is tried.
    wide_accesses: Option<usize>,
    excluded: Value<'g>,
    /// The branches whose ways have failed to meet.
    uneven: BTreeSet<WordAddress>,
    /// The record's bytes, then each random byte that has been drawn.
    inputs: Vec<Value<'g>>,
    record_bytes: usize,
    sample_randomness: Randomness,
    probe: Probe<'g>,
}

impl Script {
    /// Proves that each run takes the same cycles for every input record, and gives those cycles.
    pub fn prove_constant_time(&self) -> Result<Vec<Cycles>, Doubt> {
        Ok(walk(self, None, None, None)?.1.cycles)
    }
}

pub(crate) fn walk(
    script: &Script,
    sample: Option<&[u8]>,
    model: Option<Model>,
    wide_accesses: Option<usize>,
) -> Result<(Graph, Walked), Doubt> {
    let graph = RefCell::new(Graph::new(sample.is_some()));
    let walked = Walk {
        graph: &graph,
        program: &script.start.program().0,
        flash: BTreeMap::new(),
        is_proof: sample.is_none(),
        effort: if sample.is_none() { PROOF } else { LANES },
        wide_accesses: wide_accesses.map(|count| count.min(MOST_WIDE_ACCESSES)),
        excluded: Value::NEVER,
        uneven: BTreeSet::new(),
        inputs: Vec::new(),
        record_bytes: script.input_bytes(),
        sample_randomness: Randomness::of_record(sample.unwrap_or_default()),
        probe: Probe::new(model),
    }
    .follow(script, sample.unwrap_or_default())?;
    Ok((graph.into_inner(), walked))
}

impl<'g> Walk<'g> {
    fn follow(mut self, script: &Script, sample: &[u8]) -> Result<Walked, Doubt> {
        let graph = self.graph;
        let input = |index| {
            Value::new(
                graph,
                graph.borrow_mut().input(index, sample.get(index).copied().unwrap_or(0)),
            )
        };
        let inputs: Vec<_> = (0..script.input_bytes()).map(input).collect();
        self.inputs.clone_from(&inputs);
        let mut path = Path::new(script.start.state());
        let mut saved = (path.clone(), BTreeMap::new());
        let (mut kept, mut outputs, mut cycles) = (Vec::<Value<'g>>::new(), Vec::new(), Vec::new());
        let mut finish = Finish::START;
        for action in &script.actions {
            let value = |origin: &Origin| match *origin {
                Origin::Constant(constant) => Value::of(constant),
                Origin::Input(index) => inputs[index],
                Origin::Kept(index) => kept[index],
            };
            match action {
                Action::Write(address, origin) => {
                    self.set(&mut path, *address, value(origin)).map_err(Doubt::at(path.pc))?;
                }
                Action::WriteFlash(start, origins) => {
                    let addresses = start.0..path.device.flash_bytes;
                    self.flash.extend(addresses.zip(origins.iter().map(value)));
                }
                Action::Read(address) => kept.push(path.read(*address)),
                Action::Random => kept.push(self.draw_random(&mut path)),
                Action::Xor(a, b) => kept.push(value(a) ^ value(b)),
                Action::MoveBit { of, from, to } => kept.push(value(of).bit(*from).shl(*to)),
                Action::Output(origin) => outputs.push(value(origin).term),
                Action::SetSp(sp) => path.stack.move_to(*sp),
                Action::Run { entry, is_call, is_traced, limits } => {
                    self.probe.begin_run(*is_traced);
                    enter(&mut path, *entry, *is_call).map_err(Doubt::at(entry.word()))?;
                    let stop = self.run(&mut path, limits)?;
                    finish.add(path.cycles, stop);
                    cycles.push(path.cycles);
                    self.probe.end_run(path.cycles);
                }
                Action::Save => saved = (path.clone(), self.flash.clone()),
                Action::Restore => (path, self.flash) = saved.clone(),
            }
        }
        Ok(Walked {
            outputs,
            excluded: self.excluded.term,
            finish,
            cycles,
            samples: self.probe.samples(graph),
        })
    }

    fn draw_random(&mut self, path: &mut Path<'g>) -> Value<'g> {
        let index = self.record_bytes + path.drawn;
        if index == self.inputs.len() {
            let sample = self.sample_randomness.after(path.drawn).draw();
            self.inputs.push(Value::new(self.graph, self.graph.borrow_mut().input(index, sample)));
        }
        path.drawn += 1;
        self.inputs[index]
    }

    /// Writes from outside the program.
    fn set(&mut self, path: &mut Path<'g>, address: u16, value: Value<'g>) -> Result<(), Reason> {
        if path.is_sp(address) {
            let mut halves = path.stack.pointer.to_le_bytes();
            halves[usize::from(address - SPL)] =
                self.pin_byte(value, Value::ALWAYS, Reason::SecretStackPointer)?;
            path.stack.place(u16::from_le_bytes(halves));
        } else {
            path.write(address, value);
        }
        Ok(())
    }

    fn flash_byte(&self, address: u32) -> Option<Value<'g>> {
        let programmed = || self.program.bytes.get(address as usize).copied().map(Value::of);
        self.flash.get(&address).copied().or_else(programmed)
    }

    /// Every place that a load or store may reach, unless they are too many to follow.
    fn places(&mut self, address: Address<'g>) -> Result<Option<Vec<u32>>, Reason> {
        let usual = self.effort.addresses;
        let Some(left) = &mut self.wide_accesses else {
            return Ok(address.candidates(self.graph, usual));
        };
        let places = address.candidates(self.graph, WIDE_ADDRESSES);
        if places.as_ref().is_some_and(|places| places.len() > usual) {
            *left = left.checked_sub(1).ok_or(Reason::TooLong)?;
        }
        Ok(places)
    }

    fn sample(&self, value: Value<'g>) -> Option<u8> {
        value.known().or_else(|| self.graph.borrow().sample(value.term))
    }

    /// Gives up on the inputs in `mask`. A proof may give up on none.
    fn exclude(&mut self, mask: Value<'g>, reason: Reason) -> Result<(), Reason> {
        if self.is_proof && mask != Value::NEVER {
            return Err(reason);
        }
        self.excluded = self.excluded | mask;
        Ok(())
    }

    /// The sample's address. Of the inputs in the mask `wanted`, those with another are excluded.
    fn pin(
        &mut self,
        address: Address<'g>,
        wanted: Value<'g>,
        reason: Reason,
    ) -> Result<u32, Reason> {
        let [Some(low), Some(middle), Some(high)] = address.0.map(|byte| self.sample(byte)) else {
            return Err(reason);
        };
        let pinned = join([low, middle, high]);
        self.exclude(!address.where_is(pinned) & wanted, reason)?;
        Ok(pinned)
    }

    fn pin_byte(
        &mut self,
        byte: Value<'g>,
        wanted: Value<'g>,
        reason: Reason,
    ) -> Result<u8, Reason> {
        Ok(self.pin(Address([byte, Value::NEVER, Value::NEVER]), wanted, reason)? as u8)
    }
}

fn enter(path: &mut Path<'_>, entry: ByteAddress, is_call: bool) -> Result<(), Reason> {
    if is_call {
        let count = path.device.return_address_bytes().into();
        let first = path.stack.grow(count)?;
        let bytes = outermost_return_address(path.device).0.to_le_bytes();
        (0..count)
            .zip(bytes)
            .for_each(|(offset, byte)| path.write(first - offset, Value::of(byte)));
        path.stack.set_caller(Some(first));
    }
    (path.pc, path.cycles) = (path.device.step(entry.word(), 0), Cycles(0));
    Ok(())
}
