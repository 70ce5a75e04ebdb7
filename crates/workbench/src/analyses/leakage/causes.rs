//! What a sample wrote over what. Where that differs between traces, some are replayed to see.

use isa::{ByteAddress, Cycles};
use isa::{Io, Region};
use sim::{Randomness, Sample};

use super::{Class, LeakModel, LeakTest};
use crate::Error;
use crate::program::Loaded;

/// Traces are replayed for about this many cycles, and each costs at least the next.
const REPLAY_CYCLES: u64 = 1 << 20;
const LEAST_TRACE_CYCLES: u64 = 128;
const FEWEST_REPLAYS: u64 = 4;
/// How many of the things that happen at one time a cause names.
const SHOWN_EVENTS: usize = 3;

/// One of the things that traces do at a time, counted for each class.
struct Event {
    sample: Sample,
    traces: [u64; 2],
    bits: [u64; 2],
}

pub(super) struct Causes<'a> {
    test: &'a LeakTest,
    /// How many traces of each class were replayed.
    replayed: u64,
    /// The times that were watched, ascending. At each, what most sets the classes apart is first.
    watched: Vec<((Cycles, u8), Vec<Event>)>,
}

impl<'a> Causes<'a> {
    /// The causes of `samples`. If they leak, the replay goes on until it has seen each of them.
    pub fn new<'s>(
        test: &'a LeakTest,
        samples: impl Iterator<Item = &'s Sample>,
        leaks: bool,
    ) -> Result<Self, Error> {
        let unsure = samples.filter(|sample| test.alignment.has_diverged || !sample.is_certain);
        let mut watched: Vec<_> = unsure.map(|sample| (sample.time(), Vec::new())).collect();
        watched.sort_by_key(|it| it.0);
        watched.dedup_by_key(|it| it.0);
        let mut causes = Self { test, replayed: 0, watched };
        if !causes.watched.is_empty() {
            causes.replay(leaks)?;
        }
        Ok(causes)
    }

    fn replay(&mut self, must_see_all: bool) -> Result<(), Error> {
        let test = self.test;
        let pair_cycles = 2 * test.alignment.whole.0.max(LEAST_TRACE_CYCLES);
        let usual = (REPLAY_CYCLES / pair_cycles).max(FEWEST_REPLAYS);
        let has_earlier = test.settings.model != LeakModel::Weight;
        let (mut unseen, mut seen) = (self.watched.len(), [Vec::new(), Vec::new()]);
        'replay: for batches in test.batches(Class::Fixed).zip(test.batches(Class::Random)) {
            let classes = [batches.0, batches.1].map(|batch| test.inputs(batch));
            for lane in 0..batches.1.count {
                if self.replayed >= usual && (unseen == 0 || !must_see_all) {
                    break 'replay;
                }
                for (class, inputs) in classes.iter().enumerate() {
                    // With no random bytes, the fixed class has only one trace.
                    if class == 1 || self.replayed == 0 || test.tracer.may_draw() {
                        let (record, randomness) = inputs.lanes(lane..lane + 1);
                        seen[class] = self.watch(record, randomness[0])?;
                    }
                    for &(index, mut sample, value) in &seen[class] {
                        let events = &mut self.watched[index].1;
                        unseen -= usize::from(events.is_empty());
                        sample.earlier = sample.earlier.filter(|_| has_earlier);
                        count(events, sample, class, value);
                    }
                }
                self.replayed += 1;
            }
        }
        for (_, events) in &mut self.watched {
            events.sort_by_key(|it| std::cmp::Reverse(it.bits[0].abs_diff(it.bits[1])));
        }
        Ok(())
    }

    /// One trace's samples at the times that are watched, each with its time's index and its value.
    fn watch(
        &self,
        record: &[u8],
        randomness: Randomness,
    ) -> Result<Vec<(usize, Sample, u8)>, Error> {
        let (mut seen, mut index) = (Vec::new(), 0);
        let finish = self.test.tracer.replay(record, randomness, |sample, value| {
            while let Some(&(time, _)) = self.watched.get(index).filter(|it| it.0 <= sample.time())
            {
                seen.extend((time == sample.time()).then_some((index, sample, value)));
                index += 1;
            }
        });
        finish.map(|_| seen).map_err(|fault| self.test.faulted(&fault))
    }

    fn events(&self, sample: &Sample) -> Option<&[Event]> {
        let index = self.watched.binary_search_by_key(&sample.time(), |it| it.0).ok()?;
        Some(&self.watched[index].1)
    }

    /// The instruction to blame for `sample`.
    pub fn address(&self, sample: &Sample) -> ByteAddress {
        self.events(sample).and_then(<[_]>::first).map_or(sample, |it| &it.sample).address
    }

    pub fn of(&self, sample: &Sample) -> String {
        let Some(events) = self.events(sample) else { return self.describe(sample) };
        let all = self.replayed;
        let seen = |event: &Event| {
            let cause = self.describe(&event.sample);
            match event.traces {
                traces if traces == [all; 2] => {
                    format!("{cause} (in all {} traces replayed)", 2 * all)
                }
                [fixed, random] => {
                    format!("{cause} (in {fixed} fixed and {random} random traces, of {all} each)")
                }
            }
        };
        let Some((first, others)) = events.split_first() else {
            return format!("none of the {} traces replayed has a sample at that time", 2 * all);
        };
        others.iter().take(SHOWN_EVENTS - 1).fold(seen(first), |text, other| {
            format!("{text}; or {}: {}", self.instruction_at(other.sample.address), seen(other))
        })
    }

    /// When `sample` is, from the start of the routine.
    pub fn cycle(&self, sample: &Sample) -> Cycles {
        self.test.cycle_of(sample)
    }

    pub fn instruction_at(&self, address: ByteAddress) -> String {
        let loaded = &self.test.bench.loaded;
        let place = place(loaded, address);
        if loaded.program.random_routine() == Some(address) {
            return format!("the random routine at {place}");
        }
        format!("`{}` at {place}", loaded.disassemble(address).unwrap_or_default())
    }

    fn describe(&self, sample: &Sample) -> String {
        let map = self.test.bench.loaded.device().memory_map();
        let cell = match sample.cell {
            Some(register @ ..32) => format!("r{register}"),
            Some(cell) => format!("{:#06x}", map.address(cell).unwrap_or(cell)),
            None => "a computed address".to_owned(),
        };
        let earlier = sample.earlier.map(|address| self.instruction_at(address));
        match (self.test.settings.model, earlier) {
            (LeakModel::Weight, _) => format!("the value written to {cell}"),
            // The flags and the stack pointer also change without being written.
            (LeakModel::Distance, _)
                if matches!(
                    sample.cell.and_then(|it| map.address(it)).map(|it| map.region(it)),
                    Some(Region::Io(Io::Spl | Io::Sph | Io::Sreg))
                ) =>
            {
                format!("it overwrote what {cell} held")
            }
            (LeakModel::Distance, Some(earlier)) => {
                format!("in {cell}, it overwrote the result of {earlier}")
            }
            (LeakModel::Distance, None) => {
                format!("it overwrote what {cell} held at the start of the call")
            }
            (LeakModel::Bus, Some(earlier)) => {
                format!("on the bus, the byte of {cell} followed that of {earlier}")
            }
            (LeakModel::Bus, None) => format!("the byte of {cell} was the first on the bus"),
        }
    }
}

fn count(events: &mut Vec<Event>, sample: Sample, class: usize, value: u8) {
    let is_same =
        |it: &Event| (it.sample.address, it.sample.earlier) == (sample.address, sample.earlier);
    let index = events.iter().position(is_same).unwrap_or_else(|| {
        events.reserve_exact(1);
        events.push(Event { sample, traces: [0; 2], bits: [0; 2] });
        events.len() - 1
    });
    let event = &mut events[index];
    event.sample.cell = event.sample.cell.filter(|_| event.sample.cell == sample.cell);
    event.traces[class] += 1;
    event.bits[class] += u64::from(value);
}

pub(super) fn place(loaded: &Loaded, address: ByteAddress) -> String {
    loaded.image.source_position(address).unwrap_or_else(|| loaded.locate(address))
}
