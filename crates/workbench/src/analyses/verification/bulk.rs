//! Random cases of one set of lengths, by the thousand.

use std::ops::Range;
use std::sync::OnceLock;

use sim::Lanes;

use super::tally::Tally;
use crate::Error;
use crate::harness::{
    Answerer, Bench, Case, Judge, Kind, Passes, Phase, Rearrangement, Subject, cycles_of, is_stuck,
    length_of, patterns,
};

/// About how many cycles run in lanes in the time of one on a machine of its own.
const LANE_ADVANTAGE: u64 = 100;
/// One of an AEAD's cases in this many has a forged tag.
const FORGERY_RARITY: usize = 8;

pub(super) struct Bulk {
    /// The index of its bench.
    pub group: usize,
    answerer: Answerer,
    sample: Vec<u8>,
    /// They are compiled only if a run gets to these lengths.
    lanes: OnceLock<Lanes>,
    /// What follows the key in an input record.
    inputs: Vec<Rearrangement>,
    outputs: Vec<Output>,
    /// Where decryption's statuses are in an output record.
    statuses: Vec<Range<usize>>,
}

enum Output {
    Answer(Rearrangement),
    Constant(Vec<u8>),
}

impl Bulk {
    /// There is none if these lengths leave nothing to draw, or nothing to compare.
    pub fn new(
        group: usize,
        bench: &Bench,
        known: &[Case],
        judge: &Judge,
    ) -> Result<Option<Self>, Error> {
        let (signature, test) = (&bench.variant.signature, bench.script(Passes::Two));
        let Some(case) =
            known.last().filter(|_| test.script.input_bytes().min(test.script.output_bytes()) > 0)
        else {
            return Ok(None);
        };
        let outputs = test.outputs.iter().map(|output| match output.check {
            Some(check) => Output::Constant(check.value.clone()),
            None => Output::Answer(Rearrangement::of(signature, output.routine, true)),
        });
        let statuses = test.outputs.iter().filter(|it| {
            it.routine == Phase::Decrypt && it.check.is_some_and(|it| it.subject == Subject::Status)
        });
        Ok(Some(Self {
            group,
            answerer: judge.prepare(
                signature,
                &case.key,
                case.input(signature.kind.main_routine()),
            )?,
            sample: bench.record_of(case),
            lanes: OnceLock::new(),
            inputs: test.inputs.iter().map(|&it| Rearrangement::of(signature, it, false)).collect(),
            outputs: outputs.collect(),
            statuses: statuses.map(|output| output.range.clone()).collect(),
        }))
    }

    pub fn lanes(&self, bench: &Bench) -> &Lanes {
        self.lanes.get_or_init(|| Lanes::new(bench.script(Passes::Two).script, &self.sample))
    }

    /// What a case like the `known` ones costs, in cycles on a machine of its own.
    pub fn cost(&self, bench: &Bench, known: &[Case]) -> u64 {
        let records: Vec<u8> = known.iter().flat_map(|case| bench.record_of(case)).collect();
        let trial = self.lanes(bench).run_until(known.len(), &records, is_stuck);
        let cycles = trial.finishes.iter().flatten().map(|it| it.cycles.0).max().unwrap_or(0);
        // Only one pass counts, so that checking a second block does not mean fewer cases.
        let answers = self.outputs.iter().filter(|it| matches!(it, Output::Answer(_))).count();
        let cycles = cycles * self.inputs.len() as u64 / answers as u64;
        cycles / LANE_ADVANTAGE + cycles * trial.diverged as u64 / known.len() as u64
    }

    /// Checks the cases with these `numbers`, but for the first `skipped`.
    pub fn check(
        &self,
        bench: &Bench,
        numbers: Range<u64>,
        skipped: usize,
        seed: u64,
        tally: &mut Tally,
    ) {
        let signature = &bench.variant.signature;
        let main = signature.kind.main_routine();
        let (given, taken) = (signature.given(), signature.inputs(main));
        let [key_bytes, input_bytes, output_bytes] =
            [&given, &taken, &signature.outputs(main)].map(length_of);
        let count = (numbers.end - numbers.start) as usize;
        let (mut keys, mut inputs) = (vec![0; count * key_bytes], vec![0; count * input_bytes]);
        let mut random = patterns::generator(seed, numbers.start);
        for index in 0..count {
            let (key, input) = (&mut keys[index * key_bytes..], &mut inputs[index * input_bytes..]);
            patterns::fill_record(&mut random, &given, key);
            patterns::fill_record(&mut random, &taken, input);
            patterns::keep_in_bounds(signature.kind, &given, key, &self.sample);
            patterns::keep_in_bounds(signature.kind, &taken, input, &self.sample[key_bytes..]);
        }
        let (outputs, unanswered) = self.answerer.answers(count, &keys, &inputs);
        let parts = |index: usize| {
            [(&keys, key_bytes), (&inputs, input_bytes), (&outputs, output_bytes)]
                .map(|(all, length)| &all[index * length..][..length])
        };

        let lanes = self.lanes(bench);
        let indices =
            Vec::from_iter((skipped..count).filter(|it| unanswered.binary_search(it).is_err()));
        let mut records = Vec::with_capacity(count * lanes.script().input_bytes());
        let mut expected = Vec::with_capacity(count * lanes.script().output_bytes());
        // The tag ends a record. This gives which of its bytes and bits a case has wrong, if any.
        let tag_bytes = if signature.kind == Kind::Aead { signature.bytes_of("tag") } else { 0 };
        let forgery = |index: usize| {
            let number = index / FORGERY_RARITY;
            (tag_bytes > 0 && index.is_multiple_of(FORGERY_RARITY))
                .then(|| (number % tag_bytes, 1 << (number / tag_bytes % 8)))
        };
        let forge =
            |bytes: &mut [u8], (at, bit): (usize, u8)| bytes[bytes.len() - tag_bytes + at] ^= bit;
        for &index in &indices {
            let [key, input, output] = parts(index);
            records.extend_from_slice(key);
            self.inputs.iter().for_each(|part| part.append(&mut records, input, output));
            forgery(index).into_iter().for_each(|change| forge(&mut records, change));
            for part in &self.outputs {
                match part {
                    Output::Answer(part) => part.append(&mut expected, input, output),
                    Output::Constant(value) => expected.extend_from_slice(value),
                }
            }
        }
        let batch = lanes.run_until(indices.len(), &records, is_stuck);
        let length = lanes.script().output_bytes();
        let answers = batch.outputs.chunks(length).zip(expected.chunks(length));
        for ((finish, (actual, expected)), index) in batch.finishes.iter().zip(answers).zip(indices)
        {
            let is_refused =
                || self.statuses.iter().all(|at| actual[at.clone()] != expected[at.clone()]);
            let is_right = if forgery(index).is_some() { is_refused() } else { actual == expected };
            let has_failed = cycles_of(finish).is_none() || !is_right;
            tally.count(has_failed.then(|| finish.as_ref().is_err_and(is_stuck)), || {
                let [key, input, output] = parts(index);
                let mut case = Case::new(signature, key.to_vec(), input, output);
                if let Some(change) = forgery(index) {
                    case =
                        case.forged(&format!("in which byte {} of the tag was changed", change.0));
                    case.exchanges
                        .last_mut()
                        .into_iter()
                        .for_each(|it| forge(&mut it.input, change));
                }
                (numbers.start + index as u64, self.group, case)
            });
        }
    }
}
