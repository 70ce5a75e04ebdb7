//! The paths through a script that have a tape. More are compiled as records call for them.

use std::sync::OnceLock;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicUsize};

use isa::Cycles;

use crate::engines::lanes::Tape;
use crate::engines::symbolic::Goal;
use crate::graph::{Graph, Term};
use crate::{Finish, Script};

const MOST_PATHS: usize = 6;
/// The tapes of a longer run, or of more steps than take 128 MB, are not kept.
const LONGEST_KEPT_RUN: Cycles = Cycles(1 << 26);
const MOST_KEPT_STEPS: usize = 1 << 23;
/// Making them again takes as long as running about this many records on machines of their own.
const FEWEST_STREAMED_LANES: usize = 256;
/// Choosing among 256 bytes costs a lane as much as this many cycles on a machine of its own.
const WIDE_ACCESS_CYCLES: u64 = 32;
/// A tape costs the same for any number of lanes, and for fewer than these it is no gain.
const FEWEST_LANES: usize = 16;
/// Compiling costs about as much as this many records. Each further path waits four times as long.
const FIRST_WAIT: usize = 256;
/// A path that has been of no use this many times in a row is tried only now and then.
const MOST_MISSES: usize = 8;
const RETRY_PERIOD: usize = 32;

/// One compiled path through the script.
#[derive(Debug)]
pub(super) struct CompiledPath {
    tapes: Tapes,
    misses: AtomicUsize,
}

/// One for each piece of the graph. Each one's first output is the mask of the lanes that the path
/// does not hold for. The others are the next one's carried rows, or at the end the output record.
#[derive(Debug)]
enum Tapes {
    Kept(Vec<Tape>, Finish),
    /// They are made again for each batch, and dropped as soon as they have run.
    Streamed {
        sample: Vec<u8>,
        wide_accesses: Option<usize>,
    },
}

/// Gives `take` the tapes of `sample`'s path while it returns `true`. If it got all, the path ends so.
fn make_tapes(
    script: &Script,
    sample: &[u8],
    wide_accesses: Option<usize>,
    take: &mut dyn FnMut(Tape) -> bool,
) -> Option<Finish> {
    let goal = Goal::Compile { sample, model: None, wide_accesses };
    let mut compile = |piece: &Graph, outputs: &[Term]| take(Tape::compile(piece, outputs));
    let (last, summary) = script.summarize_in_pieces(goal, Some(&mut compile)).ok()?;
    let outputs = [vec![summary.excluded], summary.outputs].concat();
    (!last.is_full && compile(&last, &outputs)).then_some(summary.finish)
}

impl CompiledPath {
    pub fn is_streamed(&self) -> bool {
        matches!(self.tapes, Tapes::Streamed { .. })
    }

    /// Has `run` run each tape, and say how many lanes the path still holds for. If enough
    /// do so to go on to the end, it gives how they end.
    pub fn run(&self, script: &Script, run: &mut dyn FnMut(&Tape) -> usize) -> Option<Finish> {
        match &self.tapes {
            Tapes::Kept(tapes, finish) => tapes.iter().all(|tape| run(tape) > 0).then_some(*finish),
            Tapes::Streamed { sample, wide_accesses } => {
                make_tapes(script, sample, *wide_accesses, &mut |tape| {
                    run(&tape) >= FEWEST_STREAMED_LANES
                })
            }
        }
    }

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
pub(super) struct Paths {
    /// One that could not be compiled is `None`.
    slots: [OnceLock<Option<CompiledPath>>; MOST_PATHS],
    /// How many records have diverged from every path since the last was compiled.
    divergent: AtomicUsize,
    /// Set once compiling with wide accesses has failed; later paths are compiled without.
    stays_narrow: AtomicBool,
    /// Set once compiling without them has failed too, or a path is streamed; no more paths are then compiled.
    has_given_up: AtomicBool,
}

impl Paths {
    pub const NUMBERS: std::ops::Range<usize> = 0..MOST_PATHS;

    /// Starts with the path of `sample`. `cycles` is `None` if that faults.
    pub fn new(script: &Script, sample: &[u8], cycles: Option<Cycles>) -> Self {
        let mut paths = Self::default();
        paths.slots[0] = cycles.and_then(|cycles| paths.compile(script, sample, cycles)).into();
        paths
    }

    pub fn is_streamed(&self) -> bool {
        self.slots[0]
            .get()
            .is_some_and(|first| first.as_ref().is_some_and(CompiledPath::is_streamed))
    }

    /// The path of `sample`, which takes these `cycles`.
    pub fn compile(&self, script: &Script, sample: &[u8], cycles: Cycles) -> Option<CompiledPath> {
        if self.has_given_up.load(Relaxed) {
            return None;
        }
        let attempt = |wide_accesses| {
            let (mut tapes, mut steps) = (Vec::new(), 0);
            let mut keep = |tape: Tape| {
                steps += tape.steps.len();
                tapes.push(tape);
                steps <= MOST_KEPT_STEPS
            };
            let is_long = cycles > LONGEST_KEPT_RUN;
            if !is_long && let Some(finish) = make_tapes(script, sample, wide_accesses, &mut keep) {
                return Some(Tapes::Kept(tapes, finish));
            }
            (is_long || steps > MOST_KEPT_STEPS)
                .then(|| Tapes::Streamed { sample: sample.to_vec(), wide_accesses })
        };
        let wide = (cycles.0 / WIDE_ACCESS_CYCLES) as usize;
        let widely = if self.stays_narrow.load(Relaxed) { None } else { attempt(Some(wide)) };
        let tapes = widely.or_else(|| {
            self.stays_narrow.store(true, Relaxed);
            attempt(None)
        });
        // Two long runs that have parted hardly ever take one path.
        self.has_given_up.store(!matches!(tapes, Some(Tapes::Kept(..))), Relaxed);
        Some(CompiledPath { tapes: tapes?, misses: AtomicUsize::new(0) })
    }

    /// Path `number`, if it is worth trying on the records that the earlier ones have `left`.
    ///
    /// If it is the next to be compiled and enough records have diverged, `compile` makes it.
    pub fn get(
        &self,
        number: usize,
        left: usize,
        compile: impl FnOnce() -> Option<CompiledPath>,
    ) -> Option<&CompiledPath> {
        let slot = &self.slots[number];
        if number > 0 && left < FEWEST_LANES {
            return None;
        }
        if slot.get().is_none() {
            // Only the first empty slot counts, or each divergent record would count several times.
            self.slots[number - 1].get()?;
            if self.divergent.fetch_add(left, Relaxed) + left < FIRST_WAIT << (2 * (number - 1)) {
                return None;
            }
        }
        // Other threads wait here, which is quicker than running their records one by one.
        let path = slot.get_or_init(|| {
            let path = compile();
            self.divergent.store(0, Relaxed);
            path
        });
        let has_lanes = |path: &CompiledPath| !path.is_streamed() || left >= FEWEST_STREAMED_LANES;
        path.as_ref().filter(|path| has_lanes(path) && path.takes_its_turn())
    }
}
