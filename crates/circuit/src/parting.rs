//! Where a program that is wrong parts from its reference. This is by simulation, and is no proof.

use rustc_hash::FxHashSet;

use crate::bit::Bit;
use crate::circuit::{Circuit, Input};

/// The first round whose result the program does not compute.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Parting {
    /// Counted from 1.
    pub round: usize,
    /// Which of the reference's blocks or permutations it is in, from 0, if there are several.
    pub call: Option<usize>,
    /// The [site](Circuit::set_site) of the first value that leads to none of the reference's.
    pub site: Option<u32>,
}

impl Circuit {
    /// `failing` is an input for which `claim` is false. A program that undoes the reference meets
    /// its rounds `backwards`. There is no answer if every round is right, or none can be recognised.
    pub fn parting(
        &self,
        claim: &[[Bit; 2]],
        failing: Vec<bool>,
        backwards: bool,
    ) -> Option<Parting> {
        // With no masks, the first share is the value itself.
        let hashes = self.signatures(&[failing], false, &[]).ok()?.hashes;
        let in_program = (0..self.len()).filter(|&node| node == 0 || self.sites[node].is_some());
        let computed = FxHashSet::from_iter(in_program.map(|node| hashes[node]));
        let is_computed = |bit: &Bit| computed.contains(&hashes[bit.node()]);

        let calls = Vec::from_iter(self.checkpoints.chunk_by(|a, b| a.0 <= b.0));
        let (call, round) = calls.iter().enumerate().find_map(|(call, checkpoints)| {
            let rounds = checkpoints.last()?.0;
            let reached =
                checkpoints.iter().filter(|it| it.1.iter().all(is_computed)).map(|it| it.0);
            match backwards {
                true => Some(reached.min().unwrap_or(rounds)).filter(|&round| round > 0),
                false => Some(reached.max().unwrap_or(0) + 1).filter(|&round| round <= rounds),
            }
            .map(|round| (call, round))
        })?;
        // Code that never holds a round's state as the reference does would always seem to fail at once.
        let (first, result) =
            if backwards { (calls[call].last()?.0, round - 1) } else { (1, round) };
        let mut results = calls[call].iter().filter(|it| it.0 == result).flat_map(|it| &it.1);
        if round == first && !results.any(|bit| bit.known().is_none() && is_computed(bit)) {
            return None;
        }
        Some(Parting {
            round,
            call: (calls.len() > 1).then_some(call),
            site: self.first_stray(claim, &hashes),
        })
    }

    fn first_stray(&self, claim: &[[Bit; 2]], hashes: &[u64]) -> Option<u32> {
        let expected = FxHashSet::from_iter(&hashes[1..self.program_start]);
        // A rare fault shows exactly: as the first value that matches on all inputs but this one.
        let usual = self.signatures(&[], false, &[]).ok()?.hashes;
        let usually_expected = FxHashSet::from_iter(&usual[1..self.program_start]);
        let slips = |&it: &usize| {
            usual[it] != 0
                && usually_expected.contains(&usual[it])
                && !expected.contains(&hashes[it])
        };
        if let Some(node) = (self.program_start..self.len()).find(slips) {
            return self.sites[node];
        }
        let matches = (self.program_start..self.len())
            .filter(|&it| hashes[it] != 0 && expected.contains(&hashes[it]));
        let leads_to_a_match = self.cone(&Vec::from_iter(matches.map(Bit::of)));
        let is_live = self.cone(claim.as_flattened());
        // Round keys may be prepared long before, in a form that the reference does not have.
        let mut has_data = vec![false; self.len()];
        self.inputs.iter().for_each(|&(node, kind)| has_data[node] = kind == Input::Data);
        (0..self.len()).for_each(|node| has_data[node] |= self.reads(node).any(|it| has_data[it]));
        let is_stray = |&node: &usize| {
            has_data[node] && is_live[node] && hashes[node] != 0 && !leads_to_a_match[node]
        };
        (self.program_start..self.len()).filter(is_stray).find_map(|node| self.sites[node])
    }
}
