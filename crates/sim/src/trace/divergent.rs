//! Tracing the records that leave the compiled path, one after another, on native code.

use std::fmt;
use std::sync::OnceLock;

use isa::Cycles;

use super::recorder::{Progress, Recorder, Sampler};
use crate::engines::native::Translation;
use crate::leakage::Event;
use crate::script::{Action, TracedRuns};
use crate::timeline::Timeline;
use crate::{Fault, Finish, Limits, Machine, Model, Passage, Randomness, Script, Stop};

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
    recorder: Recorder<Filler<'a>>,
}

/// The sampled part of one record's timeline.
pub(super) struct Followed<'a> {
    pub ending: (Finish, Passage),
    pub samples: &'a [u8],
    pub timeline: &'a Timeline,
}

impl<'a> Follower<'a> {
    pub fn new(script: &'a Script, model: Model, code: &'a TracingCode) -> Self {
        let timeline = Timeline::new(script.start.program().decoded());
        let filler = Filler { translation: code.get(script, model), model, timeline };
        Self { script, machine: script.start.clone(), recorder: Recorder::new(script.part, filler) }
    }

    /// `None` if the record runs for too long to have a timeline.
    pub fn follow(
        &mut self,
        input: &[u8],
        randomness: Randomness,
    ) -> Result<Option<Followed<'_>>, Fault> {
        let Self { script, machine, recorder } = self;
        machine.copy_from(&script.start);
        machine.set_randomness(randomness.after(0));
        recorder.sampler.timeline.samples.fill(0);
        recorder.progress = Progress::default();
        let output = &mut vec![0; script.output_bytes()];
        let finish = script.run_on(machine, input, output, Some(&mut *recorder))?;

        let (now, passage) = (recorder.progress.site.cycle, recorder.progress.passage);
        let timeline = &mut recorder.sampler.timeline;
        // A random routine at the very end has its samples in the row after the last.
        let bounds = [passage.start, passage.end].map(|it| it.unwrap_or(now + Cycles(1)));
        Ok(timeline.reach(now).then(|| Followed {
            ending: (Finish { cycles: now, ..finish }, passage),
            samples: &timeline.samples
                [timeline.index((bounds[0], 0))..timeline.index((bounds[1], 0))],
            timeline,
        }))
    }
}

/// Puts samples in a timeline, as its native code does too.
struct Filler<'a> {
    translation: Option<&'a Translation>,
    model: Model,
    timeline: Timeline,
}

impl Sampler for Filler<'_> {
    #[inline(always)]
    fn sample(&mut self, Progress { site, history, .. }: &mut Progress, event: Event<u8>) {
        if let Some(bits) = self.model.bits(event, &mut history.on_bus)
            && self.timeline.reach(site.cycle)
        {
            self.timeline.set((site.cycle, history.slot), site.address, bits);
            history.slot += 1;
        }
    }
}

impl TracedRuns for Recorder<Filler<'_>> {
    fn run(&mut self, machine: &mut Machine, limits: &Limits) -> Result<Stop, Fault> {
        /// Rows enough for native code to get going.
        const ROOM: Cycles = Cycles(1024);
        self.go_on(Cycles(0), machine.pc());
        let program = machine.program().clone();
        loop {
            let state = &mut *machine.state;
            let Progress { site, history, .. } = &mut self.progress;
            let Filler { translation, timeline, .. } = &mut self.sampler;
            if let Some(translation) = translation
                && translation.has_block_at(state.sequencer.pc.index())
                && history.slot == 0
                && let Some(end) = state.quiet_until(limits.end())
                && timeline.reach(site.cycle + ROOM)
            {
                state.on_bus = history.on_bus;
                let cycles = translation.trace(program.decoded(), state, end, timeline, site.cycle);
                history.on_bus = state.on_bus;
                self.go_on(cycles, machine.pc());
            }
            if let Some(stop) = machine.step(limits, self)? {
                return Ok(stop);
            }
        }
    }
}
