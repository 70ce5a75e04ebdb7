//! Checking a variant on a great many cases, on the many-lanes engine.

mod bulk;
mod tally;

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use rayon::prelude::*;
use serde::Serialize;
use sim::LANES;

use self::bulk::Bulk;
use self::tally::Tally;
use super::replay::{self, Mismatch};
use crate::Error;
use crate::harness::{
    Bench, Case, Outcome, Passes, Purpose, Reference, Suite, Sweep, Variant, is_stuck,
};

const USUAL_CASES: u64 = 1_000_000;
/// What a default run may cost, in cycles on a machine of their own: a few seconds' worth.
const USUAL_CYCLES: u64 = 2_000_000_000;
/// Each chunk of cases has a generator of its own, so a change of this changes what a seed gives.
const CHUNK_CASES: u64 = 2 * LANES as u64;
/// How many chunks are held at a time.
const WAVE_CHUNKS: usize = 256;

/// What came of checking one variant in bulk.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Verification {
    /// The variant's name.
    pub variant: String,
    /// The source of the right answers.
    pub against: Reference,
    /// What the cases were drawn from.
    pub seed: u64,
    /// How many cases were tried, each in every direction. A case that never ends is the last.
    pub cases: u64,
    /// How many of them gave a wrong answer or faulted.
    pub mismatches: u64,
    /// The first of those.
    pub first_mismatch: Option<Mismatch>,
}

/// A variant that is built and compiled for bulk runs. It need not be right.
pub struct Verifier {
    name: String,
    reference: Reference,
    /// The cases that `run` checks, which come first: each group's bench, and its cases.
    groups: Vec<(Bench, Vec<Case>)>,
    /// What came of each of those, up to one that never ends.
    known: Vec<Result<(), Stuck>>,
    /// One for each set of lengths that random cases have. Chunks take them in turn.
    bulks: Vec<Bulk>,
}

/// Whether a case that failed never ends.
struct Stuck(bool);

impl Verifier {
    /// Builds `variant` for its own device.
    pub fn new(variant: &Variant) -> Result<Self, Error> {
        let mut suite = Suite::on(variant, variant.device(), Sweep::USUAL)?;
        let (mut groups, mut known, mut bulks) = (Vec::new(), Vec::new(), Vec::new());
        for group in std::mem::take(&mut suite.groups) {
            let Some(Outcome { bench, trials }) = suite.run(&group)? else { continue };
            if !group.purpose.has_answers() && trials.is_ok() {
                continue;
            }
            let passed = trials.map_or_else(|(index, _)| index, |trials| trials.len());
            known.extend((0..passed).map(|_| Ok(())));
            let script = bench.script(Passes::Two);
            for case in &group.cases[passed..] {
                let mut never_ends = false;
                let trial = script.trial_with(case, &[], &mut |_, machine, limits| {
                    machine.run(limits).inspect_err(|fault| never_ends = is_stuck(fault))
                });
                known.push(trial.map(drop).map_err(|_| Stuck(never_ends)));
                if never_ends {
                    break;
                }
            }
            let is_random = matches!(group.purpose, Purpose::Measured | Purpose::Boundary);
            if let Some(judge) = suite.judge.as_ref().filter(|_| is_random) {
                // The measured lengths go first, as they set the number of cases.
                let at = if group.purpose.is_measured() { 0 } else { bulks.len() };
                let bulk = Bulk::new(groups.len(), &bench, &group.cases, judge)?;
                bulks.splice(at..at, bulk);
            }
            groups.push((bench, group.cases));
            if matches!(known.last(), Some(Err(Stuck(true)))) {
                bulks.clear();
                break;
            }
        }
        if known.is_empty() {
            return Err(Error::Unsuited("it has no test case".into()));
        }
        Ok(Self {
            name: variant.name().to_owned(),
            reference: suite.reference,
            groups,
            known,
            bulks,
        })
    }

    /// What to tell people, if a live peripheral makes the random cases slow.
    pub fn why_singly(&self) -> Option<String> {
        let (bench, cases) = &self.groups[self.bulks.first()?.group];
        bench.loaded.why_singly(&bench.script(Passes::Two).script, &bench.record_of(cases.first()?))
    }

    /// How many cases a run has: those `wanted`, or else a million, or fewer if it is slow.
    ///
    /// With no reference model, only its vectors can be checked.
    pub fn case_count(&self, wanted: Option<u64>) -> u64 {
        let known = self.known.len() as u64;
        // A case that `run` fails on is never left out.
        let failing =
            self.known.iter().position(Result::is_err).map_or(0, |index| index as u64 + 1);
        let wanted = wanted.map(|wanted| wanted.max(failing));
        let Some(bulk) = self.bulks.first() else {
            return wanted.map_or(known, |wanted| wanted.min(known));
        };
        wanted.unwrap_or_else(|| {
            let (bench, cases) = &self.groups[bulk.group];
            let count = round_down(USUAL_CYCLES / bulk.cost(bench, cases).max(1));
            count.clamp(known.min(USUAL_CASES), USUAL_CASES)
        })
    }

    /// Checks the cases on rayon's threads, and tells `progress` of each number of them done.
    pub fn run(
        &self,
        wanted: Option<u64>,
        seed: u64,
        progress: &(dyn Fn(u64) + Sync),
    ) -> Verification {
        let count = self.case_count(wanted);
        let bulk = self.bulks.first().filter(|_| count > CHUNK_CASES);
        let best = bulk.map_or(0, |bulk| bulk.lanes(&self.groups[bulk.group].0).best_count());
        let chunk_cases = CHUNK_CASES.max(best as u64);
        let (chunks, mut tally) = (count.div_ceil(chunk_cases), Tally::default());
        let stuck_chunk = AtomicU64::new(u64::MAX);
        for first in (0..chunks).step_by(WAVE_CHUNKS) {
            let check = |chunk: u64| {
                if chunk > stuck_chunk.load(Relaxed) {
                    return Tally::default();
                }
                let start = chunk * chunk_cases;
                let tally = self.check(chunk, start..count.min(start + chunk_cases), seed);
                progress(tally.cases);
                if tally.is_stuck {
                    stuck_chunk.fetch_min(chunk, Relaxed);
                }
                tally
            };
            let wave = first..chunks.min(first + WAVE_CHUNKS as u64);
            for each in wave.into_par_iter().map(check).collect::<Vec<_>>() {
                tally.add(each);
            }
            if tally.is_stuck {
                break;
            }
        }
        Verification {
            variant: self.name.clone(),
            against: self.reference,
            seed,
            cases: tally.cases,
            mismatches: tally.mismatches,
            first_mismatch: tally.first.map(|(index, group, case)| {
                let (bench, known) = &self.groups[group];
                replay::mismatch(bench, index + 1, &case, known)
            }),
        }
    }

    fn check(&self, chunk: u64, numbers: std::ops::Range<u64>, seed: u64) -> Tally {
        let mut tally = Tally::default();
        let cases = self
            .groups
            .iter()
            .enumerate()
            .flat_map(|(at, it)| it.1.iter().map(move |case| (at, case)));
        let known = self.known.iter().zip(cases).zip(0..numbers.end);
        if numbers.start < self.known.len() as u64 {
            for ((outcome, (group, case)), number) in known.skip(numbers.start as usize) {
                tally
                    .count(outcome.as_ref().err().map(|it| it.0), || (number, group, case.clone()));
            }
        }
        let skipped = tally.cases as usize;
        if numbers.start + tally.cases < numbers.end {
            let bulk = &self.bulks[chunk as usize % self.bulks.len()];
            bulk.check(&self.groups[bulk.group].0, numbers, skipped, seed, &mut tally);
        }
        tally
    }
}

/// To one significant digit.
fn round_down(count: u64) -> u64 {
    count - count % 10u64.pow(count.max(1).ilog10())
}
