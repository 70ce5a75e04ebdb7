//! The engine that runs a program once, with its inputs unknown.
//!
//! What does not depend on the inputs is simply computed. The rest is written down as a [`Graph`].
//! If execution reaches the end, every input takes the same cycles: that is the timing proof. For
//! the lanes engine it also has a sample record. Where it cannot keep all inputs together, it
//! follows the sample's path, and excludes the inputs that diverge from it.

mod control;
mod core;
mod meeting;
mod passive;
mod path;
mod recording;
mod unproven;

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};

use isa::WordAddress;
use rustc_hash::FxHashMap;

pub(crate) use self::path::Path;
use self::recording::Recording;
pub use self::unproven::{Reason, Unproven};
use crate::bus::{Memory, SpWrite};
use crate::decode::Decoded;
use crate::graph::{Address, Graph, Term, Value};
use crate::leakage::Probe;
use crate::part::Part;
use crate::semantics::{Byte, join};
use crate::{Cause, Model, Randomness};

/// What a program is executed for.
#[derive(Clone, Copy)]
pub(crate) enum Goal<'a> {
    /// A proof for all inputs, which may exclude none.
    Proof,
    /// A graph for all inputs, whatever cycles they take. Some bytes of the record may be `known`.
    Circuit { known: &'a [Option<u8>], goes_on: &'a dyn Fn() -> bool },
    /// A graph for the inputs that take the path of `sample`, with what they leak under `model`.
    ///
    /// It fails after `wide_accesses` wide accesses. With `None` it tries none, and uses the
    /// sample's address.
    Compile { sample: &'a [u8], model: Option<Model>, wide_accesses: Option<usize> },
}

/// How far execution goes to keep all inputs together.
struct Effort {
    /// The most paths at one time.
    paths: usize,
    /// The most instructions, on all paths, between a fork and its merge.
    steps_apart: usize,
    /// The most places that a store, or a load of unknown bytes, may reach.
    addresses: usize,
}

const PROOF: Effort = Effort { paths: 64, steps_apart: 1 << 21, addresses: 4096 };
/// Past these, a machine for each input is quicker.
const LANES: Effort = Effort { paths: 16, steps_apart: 1 << 12, addresses: 64 };
/// A wide access may reach more addresses, up to a whole table. Each takes over a thousand nodes.
const WIDE_ADDRESSES: usize = 256;
const MOST_WIDE_ACCESSES: usize = 2048;
/// The most paths that may split off in a proof, each to be followed to the end of the script.
const MOST_SPLITS: usize = 8;

/// What all the paths of one symbolic execution share.
pub(crate) struct Executor<'g> {
    graph: &'g RefCell<Graph>,
    code: &'g Decoded,
    /// The flash that the script wrote.
    pub flash: BTreeMap<u32, Value<'g>>,
    is_proof: bool,
    /// It has one if the graph is to be a circuit.
    goes_on: Option<&'g dyn Fn() -> bool>,
    /// How many instructions it has run in all, and since it last had only one path.
    steps: usize,
    steps_apart: usize,
    meeting_points: FxHashMap<WordAddress, Option<WordAddress>>,
    /// Whether a run pauses each time that the graph is long enough to be a piece.
    pub is_in_pieces: bool,
    effort: Effort,
    /// How many more accesses may be wide.
    wide_accesses: Option<usize>,
    /// The mask of the inputs that have diverged.
    pub excluded: Value<'g>,
    /// The branches whose paths have failed to merge.
    uneven: BTreeSet<WordAddress>,
    /// How many more paths may split off.
    splits_left: usize,
    /// The paths that have split off in the present run, and have yet to be run.
    pub set_aside: Vec<Path<'g>>,
    /// The record's bytes.
    pub inputs: Vec<Value<'g>>,
    /// The random bytes that have been drawn in this piece, by their number.
    drawn: FxHashMap<usize, Value<'g>>,
    sample_randomness: Randomness,
    pub recording: Recording<'g>,
}

impl<'g> Executor<'g> {
    pub fn new(
        graph: &'g RefCell<Graph>,
        code: &'g Decoded,
        record_bytes: usize,
        part: Part,
        goal: Goal<'g>,
    ) -> Self {
        let (effort, sample, model, wide_accesses) = match goal {
            Goal::Proof | Goal::Circuit { .. } => (PROOF, &[][..], None, None),
            Goal::Compile { sample, model, wide_accesses } => (LANES, sample, model, wide_accesses),
        };
        let (known, goes_on) = match goal {
            Goal::Circuit { known, goes_on } => (known, Some(goes_on)),
            _ => (&[][..], None),
        };
        let input = |index| match known.get(index) {
            Some(&Some(byte)) => Value::of(byte),
            _ => new_input(graph, index, sample.get(index).copied().unwrap_or(0)),
        };
        Self {
            graph,
            code,
            flash: BTreeMap::new(),
            is_proof: !matches!(goal, Goal::Compile { .. }),
            goes_on,
            steps: 0,
            steps_apart: 0,
            meeting_points: FxHashMap::default(),
            is_in_pieces: false,
            effort,
            wide_accesses: wide_accesses.map(|count| count.min(MOST_WIDE_ACCESSES)),
            excluded: Value::NEVER,
            uneven: BTreeSet::new(),
            splits_left: 0,
            set_aside: Vec::new(),
            inputs: (0..record_bytes).map(input).collect(),
            drawn: FxHashMap::default(),
            sample_randomness: Randomness::of_record(sample),
            recording: Recording::new(model.map(Probe::new), part),
        }
    }

    /// From now on, a proof follows each side of an uneven branch as a path of its own.
    pub fn allow_splits(&mut self) {
        self.splits_left = MOST_SPLITS;
        self.graph.borrow_mut().keep_recent();
    }

    /// It is `false` only if `condition` is zero for every input that takes the splits of `path`.
    pub fn may_hold(&self, path: &Path<'g>, condition: Value<'g>) -> bool {
        let allows =
            |split: Value<'g>| self.graph.borrow().may_both_hold([split.term, condition.term]);
        condition != Value::NEVER && path.splits.iter().all(|split| allows(split.condition))
    }

    pub fn draw_random(&mut self, path: &mut Path<'g>) -> Value<'g> {
        let (index, mut sample) =
            (self.inputs.len() + path.drawn, self.sample_randomness.after(path.drawn));
        path.drawn += 1;
        *self.drawn.entry(index).or_insert_with(|| new_input(self.graph, index, sample.draw()))
    }

    /// Starts the next piece of the graph, with the `live` values and its own.
    ///
    /// It gives the one that has ended, whose outputs are the excluded inputs and all to hand on.
    pub fn cut_piece<'a>(
        &'a mut self,
        live: impl Iterator<Item = &'a mut Value<'g>>,
    ) -> (Graph, Vec<Term>) {
        self.drawn.clear();
        let excluded = self.excluded.term;
        let own = self.inputs.iter_mut().chain(self.flash.values_mut()).chain([&mut self.excluded]);
        let (piece, carried) =
            self.graph.borrow_mut().cut_piece(live.chain(own).map(|it| &mut it.term));
        (piece, [vec![excluded], carried].concat())
    }

    /// Sets a data address. A half of SP is concretized, and moves it as `write` says.
    pub fn write(
        &mut self,
        path: &mut Path<'g>,
        address: u16,
        value: Value<'g>,
        write: SpWrite,
    ) -> Result<(), Reason> {
        if let Some(role) = path.role(address) {
            return path.write_setting(address, role, value);
        }
        path.bus.write(address, value, || {
            let half = Address([value, Value::NEVER, Value::NEVER]);
            Ok((self.concretize(half, path.condition, Reason::SecretStackPointer)? as u8, write))
        })
    }

    /// Sets a cell from outside the program.
    pub fn set_cell(
        &mut self,
        path: &mut Path<'g>,
        cell: u16,
        value: Value<'g>,
    ) -> Result<(), Reason> {
        let Some(address) = path.bus.map.address(cell) else {
            path.bus.memory.set_register(cell as u8, value);
            return Ok(());
        };
        // From outside, a write to PINx drives the pins.
        if path.role(address).is_some_and(|role| role.is_live_to_read) {
            return Err(Reason::WritesPeripheral(path.name(address)));
        }
        self.write(path, address, value, SpWrite::Half)
    }

    fn flash_byte(&self, address: u32) -> Result<Value<'g>, Cause> {
        let written = self.flash.get(&address).copied();
        written.map_or_else(|| self.code.flash_byte(address).map(Value::of), Ok)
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
    fn concretize(
        &mut self,
        address: Address<'g>,
        wanted: Value<'g>,
        reason: Reason,
    ) -> Result<u32, Reason> {
        let [Some(low), Some(middle), Some(high)] = address.0.map(|byte| self.sample(byte)) else {
            return Err(reason);
        };
        let concrete = join([low, middle, high]);
        self.exclude(!address.where_is(concrete) & wanted, reason)?;
        Ok(concrete)
    }
}

fn new_input(graph: &RefCell<Graph>, index: usize, sample: u8) -> Value<'_> {
    Value::new(graph, graph.borrow_mut().input(index, sample))
}
