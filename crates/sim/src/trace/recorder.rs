//! A trace of one machine.

use isa::{ByteAddress, Cycles};

use crate::leakage::{Event, History, Probe, Site};
use crate::part::Part;
use crate::script::TracedRuns;
use crate::{
    Access, Fault, Interruption, Limits, Machine, Model, Observer, Passage, Sample, Step, Stop,
};

/// Gives each sample, and its value, to a visitor.
pub(super) struct Recorder<'a> {
    probe: Probe,
    history: History<u8>,
    pub site: Site,
    part: Part,
    pub passage: Passage,
    visit: &'a mut dyn FnMut(Sample, u8),
}

impl<'a> Recorder<'a> {
    pub fn new(model: Model, part: Part, visit: &'a mut dyn FnMut(Sample, u8)) -> Self {
        let site = Site { cycle: Cycles(0), address: ByteAddress(0), is_on_every_path: true };
        let (probe, passage) = (Probe::new(model), Passage::default());
        Self { probe, history: History::new(), site, part, passage, visit }
    }

    #[inline(always)]
    fn go_on(&mut self, cycles: Cycles, next: ByteAddress) {
        self.site.cycle += cycles;
        self.site.address = next;
        self.history.advance(cycles);
        self.passage.reach(self.part, next, self.site.cycle);
    }

    #[inline(always)]
    fn record(&mut self, Access { address, value, route }: Access, previous: Option<u8>) {
        let event = Event { cell: Some(address), route, value, previous };
        // The probe sees what is outside the part too, to know what a write overwrites.
        let leak = self.probe.sample(self.site, &mut self.history, event);
        if let Some(((sample, bits), cycle)) = leak.zip(self.passage.clock(self.site.cycle)) {
            // One record says nothing of what the others do.
            (self.visit)(Sample { cycle, is_certain: false, ..sample }, bits.count_ones() as u8);
        }
    }
}

impl Observer for Recorder<'_> {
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
        self.site.cycle += cycles;
    }
}

impl TracedRuns for Recorder<'_> {
    fn run(&mut self, machine: &mut Machine, limits: &Limits) -> Result<Stop, Fault> {
        self.probe.begin_run();
        self.go_on(Cycles(0), machine.pc());
        machine.run_observed(limits, self)
    }
}
