//! A trace of one machine.

use isa::{ByteAddress, Cycles};

use crate::leakage::{Event, History, Probe, Site};
use crate::part::Part;
use crate::script::TracedRuns;
use crate::{
    Access, Fault, Interruption, Limits, Machine, Model, Observer, Passage, Sample, Step, Stop,
};

/// How far a machine has come.
pub(super) struct Progress {
    /// When the next instruction starts, and where it is.
    pub site: Site,
    pub history: History<u8>,
    pub passage: Passage,
}

impl Default for Progress {
    fn default() -> Self {
        let site = Site { cycle: Cycles(0), address: ByteAddress(0), is_on_every_path: true };
        Self { site, history: History::new(), passage: Passage::default() }
    }
}

/// What turns a machine's loads and writes into samples.
pub(super) trait Sampler {
    fn sample(&mut self, progress: &mut Progress, event: Event<u8>);
}

/// Follows a machine for a sampler.
pub(super) struct Recorder<S> {
    part: Part,
    pub progress: Progress,
    pub sampler: S,
}

impl<S: Sampler> Recorder<S> {
    pub fn new(part: Part, sampler: S) -> Self {
        Self { part, progress: Progress::default(), sampler }
    }

    #[inline(always)]
    pub fn go_on(&mut self, cycles: Cycles, next: ByteAddress) {
        let Progress { site, history, passage } = &mut self.progress;
        site.cycle += cycles;
        site.address = next;
        history.advance(cycles);
        passage.reach(self.part, next, site.cycle);
    }

    #[inline(always)]
    fn record(&mut self, Access { address, value, route }: Access, previous: Option<u8>) {
        let event = Event { cell: Some(address), route, value, previous };
        self.sampler.sample(&mut self.progress, event);
    }
}

impl<S: Sampler> Observer for Recorder<S> {
    fn read(&mut self, access: Access) {
        self.record(access, None);
    }

    fn wrote(&mut self, access: Access, previous: u8) {
        self.record(access, Some(previous));
    }

    fn executed(&mut self, step: &Step) {
        self.go_on(step.cycles, step.next);
    }

    fn interrupted(&mut self, interruption: &Interruption) {
        self.go_on(interruption.cycles, interruption.next);
    }

    fn slept(&mut self, cycles: Cycles) {
        self.progress.site.cycle += cycles;
    }
}

/// Gives each sample, and its value, to a function.
pub(super) struct Visitor<'a> {
    probe: Probe,
    visit: &'a mut dyn FnMut(Sample, u8),
}

impl<'a> Visitor<'a> {
    pub fn new(model: Model, visit: &'a mut dyn FnMut(Sample, u8)) -> Self {
        Self { probe: Probe::new(model), visit }
    }
}

impl Sampler for Visitor<'_> {
    #[inline(always)]
    fn sample(&mut self, Progress { site, history, passage }: &mut Progress, event: Event<u8>) {
        // The probe sees what is outside the part too, to know what a write overwrites.
        let leak = self.probe.sample(*site, history, event);
        if let Some(((sample, bits), cycle)) = leak.zip(passage.clock(site.cycle)) {
            // One record says nothing of what the others do.
            (self.visit)(Sample { cycle, is_certain: false, ..sample }, bits.count_ones() as u8);
        }
    }
}

impl TracedRuns for Recorder<Visitor<'_>> {
    fn run(&mut self, machine: &mut Machine, limits: &Limits) -> Result<Stop, Fault> {
        self.sampler.probe.begin_run();
        self.go_on(Cycles(0), machine.pc());
        machine.run_observed(limits, self)
    }
}
