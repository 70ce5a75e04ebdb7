//! Proving that a variant gives its reference's answer for every input.
//!
//! Only the prover can say `proved`, and only a run of the simulator can say `wrong`.

mod coverage;
mod prover;
mod result;
mod subject;

use std::time::Instant;

use rayon::prelude::*;

use self::prover::{Prover, Setback};
pub use self::result::{Proof, ProofSettings, ProofVerdict};
use self::subject::Subject;
use super::replay;
use crate::Error;
use crate::harness::{
    Bench, Case, Failure, Judge, Outcome, Passes, Phase, Purpose, Suite, Variant, Verified,
};
use crate::scenario::{self, Scenario, Settings};

const NO_REFERENCE: &str = "it has only its vectors, so there is nothing to prove it against\n  \
    help: give it `same_as = \"other.toml\"`: another program that does the same";

impl Proof {
    /// Builds `variant`, checks it, and proves it in the scenario and at the lengths of `settings`.
    pub fn new(variant: &Variant, settings: &Settings, how: &ProofSettings) -> Result<Self, Error> {
        let start = Instant::now();
        let device = settings.device.or_else(|| scenario::device_with_room(variant, settings));
        let moved = device.map(|device| variant.moved_to(device)).transpose()?;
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
    if settings.scenario != Scenario::Core
        && variant.signature.mode.is_none()
        && let Some(bare) = subjects.pop()
    {
        let Verified { bench, cases, .. } = scenario::verify_whole(variant, settings)?;
        let Some(job) = settings.job(variant) else {
            // The library of a hash, a stream cipher or an AEAD has the routines' own operands.
            let suite = Suite::on(&bench.variant, bench.loaded.device(), settings.sweep()?)?;
            let settings = Settings { scenario: Scenario::Core, ..settings.clone() };
            return self::subjects(&bench.variant, &suite, &settings);
        };
        subjects = vec![Subject { bench, cases, job: Some((job, variant.blocks())), ..bare }];
    }
    let setback = subjects.is_empty().then(|| Setback::Unproven(NO_REFERENCE.into()));
    Ok((subjects, setback))
}
