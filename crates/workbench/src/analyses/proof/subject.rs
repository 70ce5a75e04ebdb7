//! What there is to prove.

use std::collections::BTreeSet;

use circuit::Circuit;

use crate::export::Job;
use crate::harness::{Answerer, Bench, Case, Miter, Mode, Obstacle, Phase, Transfer, fixed_inputs};

/// A program at one set of lengths, and what judges it there.
pub(super) struct Subject {
    pub bench: Bench,
    pub cases: Vec<Case>,
    pub answerer: Answerer,
    /// It has one if it is a use of the C interface. The answerer then knows only single blocks.
    pub job: Option<(Job, usize)>,
}

impl Subject {
    /// Each routine, with a case for each value that the fixed inputs have.
    pub fn claims(&self) -> Vec<(&Self, Phase, &Case)> {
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

    pub fn name(&self, routine: Phase) -> String {
        let lengths = self.bench.variant.signature.lengths().into_iter().map(|it| format!("-{it}"));
        routine.name().to_owned() + &lengths.collect::<String>()
    }

    /// Adds the reference to `miter`.
    pub fn transfer(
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
