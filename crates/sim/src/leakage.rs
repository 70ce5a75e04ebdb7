//! The leakage models: which accesses give a sample of a power trace, and which bits it counts.

use std::mem::replace;

use isa::{ByteAddress, Cycles};

use crate::Route;
use crate::semantics::Byte;

/// What a sample measures. Each is a count of bits, from 0 to 8.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Model {
    /// The Hamming weight of each byte written to a register or to memory.
    Weight,
    /// Its Hamming distance from the byte that it overwrites.
    Distance,
    /// The Hamming distance between successive bytes loaded, stored, pushed or popped.
    Bus,
}

impl Model {
    /// The bits that it counts of `event`, if that gives a sample.
    #[inline(always)]
    pub(crate) fn bits<B: Byte>(self, event: Event<B>, on_bus: &mut B) -> Option<B> {
        let Event { route, value, previous, .. } = event;
        match (self, previous) {
            (Self::Weight, Some(_)) => Some(value),
            (Self::Distance, Some(previous)) => Some(value ^ previous),
            (Self::Bus, _) if route != Route::Register => Some(value ^ replace(on_bus, value)),
            _ => None,
        }
    }
}

/// One point of a trace.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Sample {
    /// When its instruction starts, counted over the traced runs from where sampling starts.
    pub cycle: Cycles,
    /// How many samples came before it at that cycle.
    pub slot: u8,
    /// Where the instruction is. Inside a balanced branch, this is that of one of its sides.
    pub address: ByteAddress,
    /// The [cell](isa::MemoryMap#cells) written or read, unless that depends on the inputs.
    pub cell: Option<u16>,
    /// The instruction that last wrote that address in this run, or that last used the bus.
    ///
    /// It is `None` if there is none, or if that depends on the inputs.
    pub earlier: Option<ByteAddress>,
    /// Whether `address` holds for every record that stays on the compiled path, and so does
    /// `earlier` if the model is a distance. If not, [`Tracer::replay`](crate::Tracer::replay)
    /// says what a record does.
    pub is_certain: bool,
}

impl Sample {
    /// Its cycle and slot, by which traces are aligned.
    pub fn time(&self) -> (Cycles, u8) {
        (self.cycle, self.slot)
    }
}

/// A byte that an instruction reads or writes.
pub(crate) struct Event<B> {
    /// Its cell, unless that depends on the inputs.
    pub cell: Option<u16>,
    pub route: Route,
    pub value: B,
    /// What a write overwrites. A read has none.
    pub previous: Option<B>,
}

/// The instruction that is running.
#[derive(Clone, Copy)]
pub(crate) struct Site {
    pub cycle: Cycles,
    pub address: ByteAddress,
    pub is_on_every_path: bool,
}

/// What a path's next sample depends on. Each path has its own.
#[derive(Clone)]
pub(crate) struct History<B> {
    /// How many samples it has given at this cycle.
    pub slot: u8,
    /// The last byte that it loaded or stored.
    pub on_bus: B,
}

impl<B: Byte> History<B> {
    pub fn new() -> Self {
        Self { slot: 0, on_bus: B::of(0) }
    }

    /// Ends an instruction. A random routine takes no cycle, so the slots go on after it.
    pub fn advance(&mut self, cycles: Cycles) {
        if cycles.0 > 0 {
            self.slot = 0;
        }
    }
}

/// The instruction that last wrote a byte, or used the bus.
#[derive(Clone, Copy, PartialEq)]
enum Earlier {
    Nothing,
    At(ByteAddress),
    DependsOnInputs,
}

/// Applies a model to the events of traced runs, whether their bytes are concrete or symbolic.
pub(crate) struct Probe {
    model: Model,
    /// For each cell up to the last that has been written.
    last_writers: Vec<Earlier>,
    last_on_bus: Earlier,
}

impl Probe {
    pub fn new(model: Model) -> Self {
        Self { model, last_writers: Vec::new(), last_on_bus: Earlier::Nothing }
    }

    /// Forgets who wrote what: the script may have written anywhere since the last run.
    pub fn begin_run(&mut self) {
        self.last_writers.clear();
    }

    /// Notes a place that a store to an unknown address can reach.
    pub fn may_write(&mut self, address: u16) {
        *self.last_writer(address) = Earlier::DependsOnInputs;
    }

    /// The sample that `event` gives, if any, and the bits that it counts.
    #[inline(always)]
    pub fn sample<B: Byte>(
        &mut self,
        site: Site,
        history: &mut History<B>,
        event: Event<B>,
    ) -> Option<(Sample, B)> {
        let (cell, bits) = (event.cell, self.model.bits(event, &mut history.on_bus)?);
        let Site { cycle, address, is_on_every_path } = site;
        let this = if is_on_every_path { Earlier::At(address) } else { Earlier::DependsOnInputs };
        let earlier = match (self.model, cell) {
            (Model::Bus, _) => replace(&mut self.last_on_bus, this),
            (_, Some(cell)) => replace(self.last_writer(cell), this),
            (_, None) => Earlier::DependsOnInputs,
        };
        let is_certain = is_on_every_path
            && (earlier != Earlier::DependsOnInputs || self.model == Model::Weight);
        let earlier = if let Earlier::At(address) = earlier { Some(address) } else { None };
        let slot = history.slot;
        history.slot = slot.saturating_add(1);
        Some((Sample { cycle, slot, address, cell, earlier, is_certain }, bits))
    }

    #[inline(always)]
    fn last_writer(&mut self, cell: u16) -> &mut Earlier {
        let index = usize::from(cell);
        if index >= self.last_writers.len() {
            self.last_writers.resize(index + 1, Earlier::Nothing);
        }
        &mut self.last_writers[index]
    }
}
