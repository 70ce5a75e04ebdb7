//! The ways through a script that have a tape. More are compiled as records call for them.

use std::sync::OnceLock;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicUsize};

use isa::Cycles;

use super::Tape;
use crate::{Finish, Script, symbolic};

const MOST_WAYS: usize = 6;
/// A longer run would take seconds to walk, and most likely fill its graph.
const LONGEST_WALK: Cycles = Cycles(1 << 26);
/// Choosing among 256 bytes costs a lane as much as this many cycles on a machine of its own.
const WIDE_ACCESS_CYCLES: u64 = 32;
/// A tape costs the same for any number of lanes, and for fewer than these it is no gain.
const FEWEST_LANES: usize = 16;
/// Compiling costs about as much as this many records. Each further way waits four times as long.
const FIRST_WAIT: usize = 256;
/// A way that has been of no use this many times in a row is tried only now and then.
const MOST_MISSES: usize = 8;
const RETRY_PERIOD: usize = 32;

/// What all the records have in common that go the same way.
#[derive(Debug)]
pub(super) struct Way {
    /// Its last output is the mask of the lanes that it does not hold for.
    pub tape: Tape,
    pub finish: Finish,
    misses: AtomicUsize,
}

impl Way {
    /// Notes that it held for `held` of the `tried` records.
    pub fn score(&self, held: usize, tried: usize) {
        if held >= FEWEST_LANES.min(tried) {
            self.misses.store(0, Relaxed);
        } else if tried > FEWEST_LANES {
            self.misses.fetch_add(1, Relaxed);
        }
    }

    fn takes_its_turn(&self) -> bool {
        self.misses.load(Relaxed) < MOST_MISSES
            || self.misses.fetch_add(1, Relaxed).is_multiple_of(RETRY_PERIOD)
    }
}

#[derive(Debug, Default)]
pub(super) struct Ways {
    /// One that could not be compiled is `None`.
    slots: [OnceLock<Option<Way>>; MOST_WAYS],
    /// How many records no way has held for, since the last was compiled.
    strays: AtomicUsize,
    /// Whether wide accesses have proved too many.
    stays_narrow: AtomicBool,
    /// Whether even a narrow walk has failed. It is likely to again, and to take long over it.
    is_hopeless: AtomicBool,
}

impl Ways {
    pub const NUMBERS: std::ops::Range<usize> = 0..MOST_WAYS;

    /// Starts with the way of `sample`, if that ends and so has `cycles`.
    pub fn new(script: &Script, sample: &[u8], cycles: Option<Cycles>) -> Self {
        let mut ways = Self::default();
        ways.slots[0] = cycles.and_then(|cycles| ways.compile(script, sample, cycles)).into();
        ways
    }

    /// The way of `sample`, which takes these `cycles`.
    pub fn compile(&self, script: &Script, sample: &[u8], cycles: Cycles) -> Option<Way> {
        if cycles > LONGEST_WALK || self.is_hopeless.load(Relaxed) {
            return None;
        }
        let walk = |wide| symbolic::walk(script, Some(sample), None, wide).ok();
        let wide = (cycles.0 / WIDE_ACCESS_CYCLES) as usize;
        let widely = if self.stays_narrow.load(Relaxed) { None } else { walk(Some(wide)) };
        let (graph, mut walked) = widely.or_else(|| {
            self.stays_narrow.store(true, Relaxed);
            let walked = walk(None);
            self.is_hopeless.store(walked.is_none(), Relaxed);
            walked
        })?;
        walked.outputs.push(walked.excluded);
        (!graph.is_full).then(|| Way {
            tape: Tape::compile(&graph, &walked.outputs),
            finish: walked.finish,
            misses: AtomicUsize::new(0),
        })
    }

    /// Way `number`, if it is worth trying on the records that the earlier ones have `left`.
    ///
    /// If it is the next to be compiled and enough records have strayed, `compile` makes it.
    pub fn get(
        &self,
        number: usize,
        left: usize,
        compile: impl FnOnce() -> Option<Way>,
    ) -> Option<&Way> {
        let slot = &self.slots[number];
        if number > 0 && left < FEWEST_LANES {
            return None;
        }
        if slot.get().is_none() {
            // Only the first empty slot counts, or each stray would count several times.
            self.slots[number - 1].get()?;
            if self.strays.fetch_add(left, Relaxed) + left < FIRST_WAIT << (2 * (number - 1)) {
                return None;
            }
        }
        // Other threads wait here, which is quicker than running their records one by one.
        let way = slot.get_or_init(|| {
            let way = compile();
            self.strays.store(0, Relaxed);
            way
        });
        way.as_ref().filter(|way| way.takes_its_turn())
    }
}
