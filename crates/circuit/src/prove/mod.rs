//! Proving a claim, or finding an input that breaks it.

mod cuts;
mod polynomial;
mod sat;
mod shares;
mod sums;
mod sweep;
#[cfg(test)]
mod tests;

use rustc_hash::FxHashSet;

use self::sat::{Answer, Effort};
use self::sweep::Sweep;
use crate::bit::Bit;
use crate::circuit::{Circuit, Input};

const MOST_SWEEPS: usize = 12;
/// Of each sweep, so many inputs are kept for the next.
const MOST_PATTERNS: usize = 512;
/// Of the pairs that a sweep leaves open, the first so many get a search of all that leads to them.
const MOST_SEARCHES: usize = 3;
const SEARCH_GATES: usize = 1 << 19;
const SEARCH_CONFLICTS: usize = 20_000;

/// What came of a claim.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Verdict {
    /// It holds for every input.
    Proved,
    /// It is false for these values of the inputs.
    Refuted(Vec<bool>),
    /// The two sides could be neither matched nor told apart, first at this [site](Circuit::set_site).
    Stuck(Option<u32>),
    /// The circuit is [full](Circuit::is_full).
    TooLarge,
    /// It was told to stop.
    Stopped,
}

impl Circuit {
    /// Whether the two bits of each pair in `claim` are always equal. It often asks whether it `goes_on`.
    pub fn prove(&self, claim: &[[Bit; 2]], goes_on: &dyn Fn() -> bool) -> Verdict {
        if self.is_full() {
            return Verdict::TooLarge;
        }
        let is_live = self.cone(claim.as_flattened());
        let is_masked = self.inputs.iter().any(|input| input.1 == Input::Mask);
        let (mut patterns, mut lemmas, mut site) = (Vec::new(), FxHashSet::default(), None);
        for number in 0.. {
            let simulate = |has_masks| self.signatures(&patterns, has_masks, claim);
            let simulated = simulate(true)
                .and_then(|it| Ok((it, is_masked.then(|| simulate(false)).transpose()?)));
            let (signatures, unmasked) = match simulated {
                Ok(both) => both,
                Err(inputs) => return Verdict::Refuted(inputs),
            };
            if number == MOST_SWEEPS {
                break;
            }
            let sharings = unmasked.map(|it| shares::find(self, &is_live, &signatures, &it));
            let mut sweep = Sweep::new(self, &lemmas, goes_on);
            if sweep.run(claim, &is_live, &signatures, &sharings.unwrap_or_default()) {
                return Verdict::Proved;
            }

            // The latest inputs come nearest to setting off whatever is rare.
            let mut found =
                sweep.patterns.split_off(sweep.patterns.len().saturating_sub(MOST_PATTERNS));
            let mut proved = Vec::new();
            site = sweep.open.iter().find_map(|pair| self.sites[pair[0].node()]);
            // A fault can also take some rounds to spread, while pairs beside it still merge.
            let pairs = sweep
                .open
                .iter()
                .take(MOST_SEARCHES)
                .chain(sweep.forgotten.iter().rev().take(MOST_SEARCHES));
            for &pair in pairs.filter(|[a, b]| a != b) {
                if found.is_empty() && proved.is_empty() {
                    match search(
                        &sweep.reduced,
                        pair.map(|bit| bit.through(&sweep.places)),
                        goes_on,
                    ) {
                        Answer::Equal => proved.push(pair),
                        Answer::Differ(pattern) => found.push(pattern),
                        Answer::Unknown => {}
                    }
                }
            }
            if !goes_on() {
                return Verdict::Stopped;
            }
            if found.is_empty() && proved.is_empty() {
                break;
            }
            lemmas.extend(proved);
            patterns.extend(found);
        }
        Verdict::Stuck(site)
    }
}

/// A cipher is easy to run backwards from an inner state, but only once its key is known.
fn search(circuit: &Circuit, pair: [Bit; 2], goes_on: &dyn Fn() -> bool) -> Answer {
    let has =
        |kind: &Option<Input>| kind.is_none_or(|kind| circuit.inputs.iter().any(|it| it.1 == kind));
    let effort = |fixed| Effort {
        gates: SEARCH_GATES,
        stops_at_shared: false,
        conflicts: SEARCH_CONFLICTS,
        fixed,
        goes_on,
    };
    let tries = [Some(Input::Key), None].into_iter().filter(has).take_while(|_| goes_on());
    let mut answers = tries.map(|fixed| sat::compare(circuit, pair, effort(fixed)));
    answers.find(|answer| !matches!(answer, Answer::Unknown)).unwrap_or(Answer::Unknown)
}
