//! A trace of one machine.

use isa::Cycles;

use super::{Model, Sample};
use crate::{Access, Observer, Route, Step};

/// Takes a value at the time of each of a list of samples.
pub(super) struct Recorder<'a> {
    model: Model,
    samples: &'a [Sample],
    pub trace: Vec<u8>,
    /// The first sample that is not in the past.
    next: usize,
    cycle: Cycles,
    slot: u8,
    bus: u8,
}

impl<'a> Recorder<'a> {
    pub fn new(model: Model, samples: &'a [Sample]) -> Self {
        Self {
            model,
            samples,
            trace: vec![0; samples.len()],
            next: 0,
            cycle: Cycles(0),
            slot: 0,
            bus: 0,
        }
    }

    fn record(&mut self, bits: u8) {
        let now = (self.cycle, self.slot);
        self.slot = self.slot.saturating_add(1);
        self.next +=
            self.samples[self.next..].iter().take_while(|sample| sample.time() < now).count();
        if self.samples.get(self.next).is_some_and(|sample| sample.time() == now) {
            self.trace[self.next] = bits.count_ones() as u8;
        }
    }
}

impl Observer for Recorder<'_> {
    fn read(&mut self, access: Access) {
        if self.model == Model::Bus && access.route != Route::Register {
            let previous = std::mem::replace(&mut self.bus, access.value);
            self.record(access.value ^ previous);
        }
    }

    fn wrote(&mut self, access: Access, previous: u8) {
        match self.model {
            Model::Weight => self.record(access.value),
            Model::Distance => self.record(access.value ^ previous),
            Model::Bus => self.read(access),
        }
    }

    fn executed(&mut self, step: &Step) {
        self.cycle += step.cycles;
        if step.cycles.0 > 0 {
            self.slot = 0;
        }
    }
}
