//! Proving one claim, and putting what stood in its way into words.

use std::time::Instant;

use circuit::{Circuit, Verdict};
use isa::ByteAddress;
use sim::{Reason, Unproven};

use super::result::ProofSettings;
use super::subject::Subject;
use crate::harness::{Bench, Case, Exchange, Expected, Miter, Obstacle, Passes, Phase};
use crate::program::Loaded;

/// Why a variant is not proved.
pub(super) enum Setback {
    Wrong(Box<Bench>, Case),
    Unproven(String),
}

pub(super) struct Prover<'a> {
    pub settings: &'a ProofSettings,
    pub start: Instant,
    /// The program that is the reference, if one is.
    pub other: Option<&'a Loaded>,
}

impl Prover<'_> {
    pub fn prove(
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
