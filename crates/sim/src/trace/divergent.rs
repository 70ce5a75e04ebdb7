//! Tracing the records that leave the compiled path, one after another, on native code.

use std::fmt;
use std::sync::OnceLock;

use isa::{ByteAddress, Cycles};

use crate::engines::native::Translation;
use crate::leakage::{Event, History};
use crate::part::Part;
use crate::script::{Action, TracedRuns};
use crate::timeline::Timeline;
use crate::{
    Access, Fault, Finish, Interruption, Limits, Machine, Model, Observer, Passage, Randomness,
    Script, Step, Stop,
};

/// The traced runs' code, which is translated when a record first needs it.
#[derive(Default)]
pub(super) struct TracingCode(OnceLock<Option<Translation>>);

impl TracingCode {
    fn get(&self, script: &Script, model: Model) -> Option<&Translation> {
        let translate = || {
            let (mut entries, mut stops) = (Vec::new(), vec![script.part.from, script.part.until]);
            for action in &script.actions {
                match action {
                    // Each record would run a program of its own.
                    Action::WriteFlash(..) => return None,
                    Action::Run { entry, is_traced: true, limits, .. } => {
                        entries.push(entry.word().index());
                        stops.extend([limits.until, limits.through]);
                    }
                    _ => {}
                }
            }
            let stops = Vec::from_iter(stops.into_iter().flatten().map(|it| it.word().index()));
            Translation::tracing(script.start.program().decoded(), model, entries, &stops)
        };
        self.0.get_or_init(translate).as_ref()
    }
}

impl fmt::Debug for TracingCode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("TracingCode").finish_non_exhaustive()
    }
}

/// A machine and a timeline, which serve one record after another.
pub(super) struct Follower<'a> {
    script: &'a Script,
    machine: Machine,
    filler: Filler<'a>,
}

/// The sampled part of one record's timeline.
pub(super) struct Followed<'a> {
    pub ending: (Finish, Passage),
    pub samples: &'a [u8],
    pub timeline: &'a Timeline,
}

impl<'a> Follower<'a> {
    pub fn new(script: &'a Script, model: Model, code: &'a TracingCode) -> Self {
        let filler = Filler {
            translation: code.get(script, model),
            model,
            part: script.part,
            timeline: Timeline::new(script.start.program().decoded()),
            history: History::new(),
            passage: Passage::default(),
            now: Cycles(0),
            address: ByteAddress(0),
        };
        Self { script, machine: script.start.clone(), filler }
    }

    /// `None` if the record runs for too long to have a timeline.
    pub fn follow(
        &mut self,
        input: &[u8],
        randomness: Randomness,
    ) -> Result<Option<Followed<'_>>, Fault> {
        let Self { script, machine, filler } = self;
        machine.copy_from(&script.start);
        machine.set_randomness(randomness.after(0));
        filler.timeline.samples.fill(0);
        (filler.history, filler.passage, filler.now) =
            (History::new(), Passage::default(), Cycles(0));
        let finish = script.run_on(
            machine,
            input,
            &mut vec![0; script.output_bytes()],
            Some(&mut *filler),
        )?;

        let Filler { timeline, passage, now, .. } = filler;
        // A random routine at the very end has its samples in the row after the last.
        let bounds =
            [passage.start.unwrap_or(*now + Cycles(1)), passage.end.unwrap_or(*now + Cycles(1))];
        Ok(timeline.reach(*now).then(|| Followed {
            ending: (Finish { cycles: *now, ..finish }, *passage),
            samples: &timeline.samples
                [timeline.index((bounds[0], 0))..timeline.index((bounds[1], 0))],
            timeline,
        }))
    }
}

struct Filler<'a> {
    translation: Option<&'a Translation>,
    model: Model,
    part: Part,
    timeline: Timeline,
    history: History<u8>,
    passage: Passage,
    /// When the next instruction starts, and where it is.
    now: Cycles,
    address: ByteAddress,
}

impl Filler<'_> {
    #[inline(always)]
    fn go_on(&mut self, cycles: Cycles, next: ByteAddress) {
        (self.now, self.address) = (self.now + cycles, next);
        self.history.advance(cycles);
        self.passage.reach(self.part, next, self.now);
    }

    #[inline(always)]
    fn record(&mut self, Access { value, route, .. }: Access, previous: Option<u8>) {
        let event = Event { cell: None, route, value, previous };
        if let Some(bits) = self.model.bits(event, &mut self.history.on_bus)
            && self.timeline.reach(self.now)
        {
            self.timeline.set((self.now, self.history.slot), self.address, bits);
            self.history.slot += 1;
        }
    }
}

impl TracedRuns for Filler<'_> {
    fn run(&mut self, machine: &mut Machine, limits: &Limits) -> Result<Stop, Fault> {
        /// Rows enough for native code to get going.
        const ROOM: Cycles = Cycles(1024);
        self.go_on(Cycles(0), machine.pc());
        let program = machine.program().clone();
        loop {
            let state = &mut *machine.state;
            if let Some(translation) = self.translation
                && translation.has_block_at(state.sequencer.pc.index())
                && self.history.slot == 0
                && let Some(end) = state.quiet_until(limits.end())
                && self.timeline.reach(self.now + ROOM)
            {
                state.on_bus = self.history.on_bus;
                let cycles =
                    translation.trace(program.decoded(), state, end, &mut self.timeline, self.now);
                self.history.on_bus = state.on_bus;
                self.go_on(cycles, machine.pc());
            }
            if let Some(stop) = machine.step(limits, self)? {
                return Ok(stop);
            }
        }
    }
}

impl Observer for Filler<'_> {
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
        self.now += cycles;
    }
}
