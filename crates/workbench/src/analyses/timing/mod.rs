//! Whether a variant's cycles depend on its key or data.
//!
//! Only a proof can say `constant`, and only two inputs with different cycles can say `varies`.
//! Whether an AEAD accepts its input is public, so accepted and refused inputs are never compared.

mod counterexample;
mod records;

use std::collections::{BTreeMap, BTreeSet};

use isa::{ByteAddress, Cycles};
use serde::Serialize;
use sim::{Script, Unproven};

use self::counterexample::{Found, Run};
use crate::Error;
use crate::harness::{Acceptance, Case, Kind, Size, Sweep, Variant, Verified, verify_core};
use crate::scenario::{self, Settings};

/// Whether cycles depend on secrets.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(into = "&str")]
#[non_exhaustive]
pub enum TimingVerdict {
    /// Proved the same for every key and block.
    Constant,
    /// Two inputs take different cycles.
    Varies,
    /// Neither.
    Unproven,
}

impl TimingVerdict {
    /// Its name in results.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Constant => "constant",
            Self::Varies => "varies",
            Self::Unproven => "unproven",
        }
    }
}

impl From<TimingVerdict> for &str {
    fn from(verdict: TimingVerdict) -> Self {
        verdict.name()
    }
}

/// The least and the most cycles seen.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct CycleRange {
    /// The least.
    pub min: Cycles,
    /// The most.
    pub max: Cycles,
}

/// The timing analysis of a variant's bare routines, or of a scenario.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Timing {
    /// The variant's name.
    pub variant: String,
    /// What it computes.
    pub kind: Kind,
    /// What was found.
    pub verdict: TimingVerdict,
    /// Of all its routines together: proved if it is constant, and otherwise seen.
    ///
    /// An AEAD's are for accepted inputs, unless the witnesses are refused ones.
    pub cycles: CycleRange,
    /// The length of message that those are for, if it takes one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub bytes: Option<usize>,
    /// Whether a chip may take longer, as in a [`Measurement`](crate::Measurement).
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub cycles_are_a_lower_bound: bool,
    /// The lengths and public inputs that the verdict is for, unless it is for all inputs.
    pub covers: Option<String>,
    /// Unless it is constant, the instruction at fault.
    pub sites: Vec<TimingSite>,
    /// If it varies, the quickest and the slowest input seen. An AEAD accepts both, or neither.
    pub witnesses: Vec<Witness>,
}

/// An instruction that makes the time vary, or that stops the proof.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct TimingSite {
    /// Where it is.
    pub address: ByteAddress,
    /// The same, with its symbol and source line where they are known.
    pub place: String,
    /// What it is.
    pub instruction: Option<String>,
    /// What is wrong with it.
    pub reason: String,
}

/// An input, in hex, and its cycles.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Witness {
    /// The key, or the context if that is prepared elsewhere.
    pub key: String,
    /// What encryption is given.
    pub plaintext: Option<String>,
    /// What decryption is given.
    pub ciphertext: Option<String>,
    /// Each input by its name, unless it is a block cipher. Where decryption has another value for
    /// one, such as the nonce, that is `decrypt.nonce`.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub inputs: BTreeMap<String, String>,
    /// The cycles of all the routines together.
    pub cycles: Cycles,
}

impl Timing {
    /// Builds `variant`, checks it, and analyses it.
    pub fn new(variant: &Variant) -> Result<Self, Error> {
        Ok(Self::of(&verify_core(variant, None, Sweep::USUAL)?).0)
    }

    /// The same for all that runs in the scenario of `settings`, glue and modes included.
    pub fn with_settings(variant: &Variant, settings: &Settings) -> Result<Self, Error> {
        Ok(Self::of(&scenario::verify_whole(variant, settings)?).0)
    }

    /// Also gives what the search for differing inputs came across, if there was one.
    pub(crate) fn of(verified: &Verified) -> (Self, Search) {
        let (mut timings, mut search) = (Vec::new(), Search::default());
        for group in verified.measured().chain(&verified.ragged) {
            let fields = group.bench.variant.signature.record(group.bench.plan.direction_phases());
            let public_part = |case: &Case| {
                let (record, public) =
                    (group.bench.record_of(case), fields.iter().filter(|it| !it.1.is_secret));
                Vec::from_iter(public.flat_map(|it| record[it.2.clone()].to_vec()))
            };
            let mut seen = BTreeSet::new();
            for case in group.cases.iter().filter(|case| seen.insert(public_part(case))) {
                let (timing, found) = Self::for_public_inputs(group, case);
                search.extremes.extend(found.extremes);
                search.failure = search.failure.or(found.failure);
                timings.push(timing);
            }
        }
        // A hash's cycles are those at its first length, and a function's at any.
        let is_whole = !verified.bench.variant.kind().takes_message();
        let ranges = timings.iter().take(if is_whole { usize::MAX } else { 1 }).map(|it| it.cycles);
        let cycles =
            ranges.reduce(|a, b| CycleRange { min: a.min.min(b.min), max: a.max.max(b.max) });
        let gravity = |it: &Self| {
            [TimingVerdict::Varies, TimingVerdict::Unproven, TimingVerdict::Constant]
                .iter()
                .position(|own| *own == it.verdict)
        };
        let mut gravest = timings.into_iter().min_by_key(gravity).expect("a variant has a case");
        if let (TimingVerdict::Constant, Some(cycles)) = (gravest.verdict, cycles) {
            gravest.cycles = cycles;
        }
        (Self { covers: covers(verified), ..gravest }, search)
    }

    /// For every value of the secret inputs, with the others as in `case`.
    fn for_public_inputs(verified: &Verified, case: &Case) -> (Self, Search) {
        let bench = &verified.bench;
        let script = bench.script_with_public(case);
        let (acceptance, mut search) = (bench.acceptance(), Search::default());
        let acceptance = acceptance.as_ref();
        let (verdict, [min, max], site, witnesses) = match prove(&script, acceptance) {
            Ok(cycles) => {
                (TimingVerdict::Constant, [bench.plan.total(&cycles); 2], None, Vec::new())
            }
            Err(doubt) => {
                let Found { extremes, refused, failure } =
                    counterexample::search(verified, case, script, acceptance);
                search.extremes = extremes.iter().map(|run| run.case.clone()).collect();
                search.failure.clone_from(&failure);
                let range = |runs: &[Run<'_>; 2]| runs.each_ref().map(|run| run.witness.cycles);
                let usual = range(&extremes);
                let both = if acceptance.is_some() { ", both accepted," } else { "" };
                let pairs = refused.map(|it| (it, ", both refused,")).into_iter();
                let mut pairs = pairs.chain([(extremes, both)]);
                match pairs.find_map(|it| Some((counterexample::parting(&it.0)?, it))) {
                    Some((address, (runs, both))) => {
                        let site = (address, format!("the two inputs{both} part here"));
                        let range = range(&runs);
                        (TimingVerdict::Varies, range, Some(site), runs.map(|it| it.witness).into())
                    }
                    None => {
                        let failure = failure.map(|it| format!("; {it}")).unwrap_or_default();
                        let site = (doubt.address, format!("{}{failure}", doubt.reason));
                        (TimingVerdict::Unproven, usual, Some(site), Vec::new())
                    }
                }
            }
        };
        let describe = |(address, reason)| TimingSite {
            address,
            place: bench.loaded.locate(address),
            instruction: bench.loaded.disassemble(address),
            reason,
        };
        let timing = Self {
            cycles_are_a_lower_bound: verified.cycles_are_a_lower_bound(),
            variant: bench.variant.name().to_owned(),
            kind: bench.variant.kind(),
            verdict,
            bytes: bench
                .variant
                .kind()
                .takes_message()
                .then(|| bench.variant.signature.bytes_of("message")),
            covers: None,
            cycles: CycleRange { min: min.min(max), max: max.max(min) },
            sites: site.into_iter().map(describe).collect(),
            witnesses,
        };
        (timing, search)
    }
}

/// Each run's cycles: for an AEAD, those of an accepted input.
fn prove(script: &Script, acceptance: Option<&Acceptance>) -> Result<Vec<Cycles>, Unproven> {
    // The plain proof is far quicker, and enough unless decryption branches on whether it accepts.
    script.prove_constant_time().or_else(|doubt| {
        let Acceptance { status, first_run, .. } = acceptance.ok_or(doubt)?;
        let [accepted, _] = script.prove_constant_time_by_status(status, *first_run)?;
        accepted.ok_or(doubt)
    })
}

fn covers(verified: &Verified) -> Option<String> {
    let signature = &verified.bench.variant.signature;
    let mut inputs = signature.record(verified.bench.plan.direction_phases());
    inputs.sort_by_key(|field| field.0);
    inputs.dedup_by_key(|field| field.0);
    let mut parts = Vec::new();
    for (id, operand, _) in inputs {
        let groups = verified.measured().chain(&verified.ragged);
        let lengths = BTreeSet::from_iter(groups.map(|it| it.bench.variant.signature[id].bytes()));
        let is_sized =
            signature.kind == Kind::Function || ["message", "ad"].contains(&&*operand.name);
        if !operand.is_secret && lengths != [0].into() {
            parts.push(format!("`{}` as in its cases", operand.name));
        } else if is_sized && operand.size == Size::Varies {
            let lengths = Vec::from_iter(lengths.iter().map(usize::to_string)).join(", ");
            parts.push(format!("`{}` of {lengths} bytes", operand.name));
        }
    }
    if signature.kind == Kind::Aead {
        parts.push("whether a tag is accepted is public".to_owned());
    }
    (!parts.is_empty()).then(|| parts.join("; "))
}

/// What a row must take in from the search for inputs that differ in time.
#[derive(Default)]
pub(crate) struct Search {
    /// The quickest input and the slowest.
    pub extremes: Vec<Case>,
    /// What became of the first input that did not run to its end, in words.
    pub failure: Option<String>,
}
