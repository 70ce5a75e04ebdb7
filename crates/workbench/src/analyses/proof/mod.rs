//! Proving that a variant gives its reference's answer for every input.
//!
//! Only the prover can say `proved`, and only a run of the simulator can say `wrong`.

mod coverage;
mod result;

use std::collections::BTreeSet;
use std::time::Instant;

use circuit::{Circuit, Verdict};
use isa::ByteAddress;
use rayon::prelude::*;
use sim::{Reason, Unproven};

pub use self::result::{Proof, ProofSettings, ProofVerdict};
use super::replay;
use crate::Error;
use crate::export::Job;
use crate::harness::{
    Answerer, Bench, Case, Exchange, Expected, Failure, Judge, Miter, Mode, Obstacle, Outcome,
    Passes, Phase, Purpose, Suite, Sweep, Transfer, Variant, fixed_inputs, verify_core,
};
use crate::program::Loaded;
use crate::scenario::{self, Settings};

const NO_REFERENCE: &str = "it has only its vectors, so there is nothing to prove it against\n  \
    help: give it `same_as = \"other.toml\"`: another program that does the same";

/// A program at one set of lengths, and what judges it there.
struct Subject {
    bench: Bench,
    cases: Vec<Case>,
    answerer: Answerer,
    /// It has one if it is a use of the C interface. The answerer then knows only single blocks.
    job: Option<(Job, usize)>,
}

/// Why a variant is not proved.
enum Setback {
    Wrong(Box<Bench>, Case),
    Unproven(String),
}

struct Prover<'a> {
    settings: &'a ProofSettings,
    start: Instant,
    /// The program that is the reference, if one is.
    other: Option<&'a Loaded>,
}

impl Proof {
    /// Builds `variant`, checks it, and proves it in the scenario and at the lengths of `settings`.
    pub fn new(variant: &Variant, settings: &Settings, how: &ProofSettings) -> Result<Self, Error> {
        let start = Instant::now();
        let moved = settings.device.map(|device| variant.moved_to(device)).transpose()?;
        let variant = moved.as_ref().unwrap_or(variant);
        let suite = Suite::on(variant, variant.device(), settings.sweep()?)?;
        let other =
            if let Some(Judge::Program(_, loaded)) = &suite.judge { Some(&**loaded) } else { None };
        let prover = Prover { settings: how, start, other };

        let (subjects, mut setback) = subjects(variant, &suite, settings)?;
        let mut miters = Vec::new();
        if setback.is_none() {
            let claims = Vec::from_iter(subjects.iter().flat_map(Subject::claims));
            let prove = |&(subject, routine, case)| prover.prove(subject, routine, case);
            let outcomes: Vec<_> = claims.par_iter().with_max_len(1).map(prove).collect();
            for ((subject, routine, _), (outcome, aiger)) in claims.iter().zip(outcomes) {
                miters.extend(aiger.map(|aiger| (subject.name(*routine), aiger)));
                if !matches!(
                    (&setback, &outcome),
                    (Some(Setback::Wrong(..)), _) | (Some(_), Err(Setback::Unproven(_)))
                ) {
                    setback = outcome.err().or(setback);
                }
            }
        }
        let covers =
            coverage::covers(variant, &Vec::from_iter(subjects.iter().map(|it| &it.bench)));
        let (variant, against) = (variant.name().to_owned(), suite.reference);
        let (verdict, (counterexample, reason, replay)) =
            (ProofVerdict::Proved, Default::default());
        let proof =
            Self { variant, verdict, against, covers, counterexample, reason, replay, miters };
        Ok(match setback {
            None => proof,
            Some(Setback::Unproven(reason)) => {
                Self { verdict: ProofVerdict::Unproven, reason: Some(reason), ..proof }
            }
            Some(Setback::Wrong(bench, case)) => {
                let mismatch = replay::mismatch(&bench, 0, &case, std::slice::from_ref(&case));
                let counterexample =
                    Some(coverage::named_inputs(&bench, failing_routine(&bench, &case), &case));
                Self {
                    verdict: ProofVerdict::Wrong,
                    counterexample,
                    reason: Some(mismatch.error),
                    replay: mismatch.replay,
                    ..proof
                }
            }
        })
    }
}

fn failing_routine(bench: &Bench, case: &Case) -> Phase {
    match bench.script(Passes::Two).starts(case) {
        (
            _,
            Err(
                Failure::Wrong { direction, .. }
                | Failure::Misreport { direction, .. }
                | Failure::Overrun { direction, .. },
            ),
        ) => direction,
        (starts, _) => starts
            .last()
            .map(|it| it.call.routine)
            .filter(|&it| it != Phase::Setup)
            .unwrap_or(bench.variant.main_routine()),
    }
}

/// What there is to prove, up to the first of `run`'s cases that fails.
fn subjects(
    variant: &Variant,
    suite: &Suite,
    settings: &Settings,
) -> Result<(Vec<Subject>, Option<Setback>), Error> {
    let (mut subjects, mut setback) = (Vec::new(), None);
    for group in &suite.groups {
        let Some(Outcome { bench, trials }) = suite.run(group)? else { continue };
        match trials {
            Err((_, Failure::Fault(error @ Error::NoRoom(_)))) => return Err(error),
            Err((index, _)) => {
                _ = setback.get_or_insert_with(|| {
                    Setback::Wrong(bench.clone().into(), group.cases[index].clone())
                })
            }
            Ok(_) => {}
        }
        if let (Purpose::Measured | Purpose::Ragged, Some(judge)) = (group.purpose, &suite.judge) {
            let (signature, first) = (&group.variant.signature, &group.cases[0]);
            let answerer =
                judge.prepare(signature, &first.key, first.input(variant.main_routine()))?;
            subjects.push(Subject { bench, cases: group.cases.clone(), answerer, job: None });
        }
        if setback.is_some() {
            return Ok((subjects, setback));
        }
    }
    if let Some(job) = settings.scenario.job(variant)
        && let Some(bare) = subjects.pop()
    {
        let verified =
            scenario::verify(job, &verify_core(variant, None, Sweep::USUAL)?, &[], settings)?;
        subjects = vec![Subject {
            bench: verified.bench,
            cases: verified.cases,
            job: Some((job, variant.blocks())),
            ..bare
        }];
    }
    let setback = subjects.is_empty().then(|| Setback::Unproven(NO_REFERENCE.into()));
    Ok((subjects, setback))
}

impl Subject {
    /// Each routine, with a case for each value that the fixed inputs have.
    fn claims(&self) -> Vec<(&Self, Phase, &Case)> {
        let (signature, mut seen) = (&self.bench.variant.signature, BTreeSet::new());
        let fixed = |case: &Case| {
            let record = case.record([signature.kind.main_routine()]);
            Vec::from_iter(fixed_inputs(signature).into_iter().map(|it| record[it.2].to_vec()))
        };
        let cases = self.cases.iter().filter(|case| seen.insert(fixed(case)));
        cases
            .flat_map(|case| {
                self.bench.plan.direction_phases().into_iter().map(move |it| (self, it, case))
            })
            .collect()
    }

    fn name(&self, routine: Phase) -> String {
        let lengths = self.bench.variant.signature.lengths().into_iter().map(|it| format!("-{it}"));
        routine.name().to_owned() + &lengths.collect::<String>()
    }

    /// Adds the reference to `miter`.
    fn transfer(
        &self,
        miter: &mut Miter,
        goes_on: &dyn Fn() -> bool,
    ) -> Result<Transfer, Obstacle> {
        let (signature, Miter { circuit, key, input, routine, .. }) =
            (&self.bench.variant.signature, &mut *miter);
        let Some((job, blocks)) = self.job else {
            let output = self.answerer.circuit(circuit, key, input, goes_on)?;
            return Ok(miter.rearrange(signature, &output));
        };
        let (plain, before) = input.split_at(signature.bytes_of("block"));
        let (mut sealed, mut after) = (plain.to_vec(), plain[..plain.len() / job.blocks].to_vec());
        after[..before.len()].copy_from_slice(before);
        job.mode.encrypt_in(circuit, &mut after, &mut sealed, |circuit: &mut Circuit, block| {
            let output = self.answerer.circuit(circuit, key, &block.repeat(blocks), goes_on)?;
            Ok(output[..block.len()].to_vec())
        })?;
        let after = if job.mode == Mode::Blocks { &[] } else { &after[..] };
        let [given, answer] =
            if *routine == Phase::Decrypt { [&sealed, plain] } else { [plain, &sealed] };
        Ok([[given, before].concat(), [answer, after].concat()])
    }
}

impl Prover<'_> {
    fn prove(
        &self,
        subject: &Subject,
        routine: Phase,
        case: &Case,
    ) -> (Result<(), Setback>, Option<Vec<u8>>) {
        let (bench, goes_on) = (&subject.bench, &|| self.start.elapsed() < self.settings.timeout);
        let unproven = |reason: String| {
            let late = || format!("its {:?} ran out", self.settings.timeout);
            Err(Setback::Unproven(format!(
                "{}: {}",
                routine.name(),
                if goes_on() { reason } else { late() }
            )))
        };
        let mut miter = Miter::new(&bench.variant.signature, routine, case);
        let transfer = match subject.transfer(&mut miter, goes_on) {
            Ok(transfer) => transfer,
            Err(it) => {
                return (
                    unproven(format!(
                        "in its `same_as`, {}",
                        explain(&it, self.other.unwrap_or(&bench.loaded))
                    )),
                    None,
                );
            }
        };
        if let Err(obstacle) = miter.add_program(bench, Passes::Two, transfer, goes_on) {
            return (unproven(explain(&obstacle, &bench.loaded)), None);
        }
        let Miter { circuit, claim, .. } = &miter;
        let outcome = match circuit.prove(claim, goes_on) {
            Verdict::Proved => Ok(()),
            Verdict::Refuted(inputs) => {
                let found =
                    with_other_routines(miter.case(&bench.variant.signature, &inputs), case);
                match bench.script(Passes::Two).trial(&found) {
                    Err(_) => Err(Setback::Wrong(bench.clone().into(), found)),
                    Ok(_) => unproven(format!(
                        "its circuit is wrong for some random bytes, but the simulator drew others and was right{}",
                        bench.inputs_of(&found, routine)
                    )),
                }
            }
            Verdict::Stuck(site) => unproven(format!(
                "{}its values agree with the reference's on every input tried, but could be neither proved equal nor told apart",
                site.map(|it| format!("from {} on, ", place(&bench.loaded, ByteAddress(it))))
                    .unwrap_or_default()
            )),
            _ => unproven(too_large()),
        };
        (outcome, (self.settings.keeps_miters && !circuit.is_full()).then(|| circuit.aiger(claim)))
    }
}

/// A script of all the routines needs an input for each. Nothing is expected of the others.
fn with_other_routines(mut found: Case, known: &Case) -> Case {
    for exchange in &known.exchanges {
        if found.exchange(exchange.routine).is_none() {
            found.exchanges.push(Exchange { expected: Expected::Unknown, ..exchange.clone() });
        }
    }
    found
}

fn too_large() -> String {
    format!("it is too long: the limit is {} gates", Circuit::MOST_NODES)
}

fn place(loaded: &Loaded, address: ByteAddress) -> String {
    format!("{}, `{}`", loaded.locate(address), loaded.disassemble(address).unwrap_or_default())
}

fn explain(obstacle: &Obstacle, loaded: &Loaded) -> String {
    match *obstacle {
        Obstacle::Stop(stop) => format!("it comes to a {} before its end", stop.name()),
        Obstacle::Unproven(Unproven { reason: Reason::TooLong, .. }) => too_large(),
        // The reasons speak of secrets, and here every input is one.
        Obstacle::Unproven(Unproven { address, reason, .. }) => {
            format!(
                "at {}: {}",
                place(loaded, address),
                reason.to_string().replace("a secret", "an input")
            )
        }
    }
}
