//! Where terms came from, beyond their nodes. Only a graph that is to be a circuit keeps this.

use isa::WordAddress;
use rustc_hash::FxHashMap;

use super::{Graph, Term};

/// One output of `add` or `sub` with its carry in. As nodes it is two sums and an OR, in which a
/// proof could not see the adder.
#[derive(Clone, Copy)]
pub(super) struct Sum {
    pub operands: [Term; 3],
    pub is_difference: bool,
    pub is_carry: bool,
}

#[derive(Clone, Copy)]
pub(super) struct Source {
    /// Terms are numbered as they are met, so a sum comes after its operands.
    pub number: usize,
    pub sum: Option<Sum>,
    /// The instruction that first put it in a register.
    pub site: Option<WordAddress>,
}

#[derive(Default)]
pub(super) struct Provenance(pub FxHashMap<Term, Source>);

impl Provenance {
    fn meet(&mut self, term: Term, sum: Option<Sum>) -> &mut Source {
        let number = self.0.len() + 1;
        self.0.entry(term).or_insert(Source { number, sum, site: None })
    }
}

impl Graph {
    pub fn note_site(&mut self, term: Term, site: WordAddress) {
        if let Some(provenance) = &mut self.provenance {
            provenance.meet(term, None).site.get_or_insert(site);
        }
    }

    /// Notes that `results` are a sum or a difference, and its carry.
    #[inline]
    pub(super) fn note_sum(
        &mut self,
        operands: [Term; 3],
        is_difference: bool,
        results: [Term; 2],
    ) {
        if self.provenance.is_none() || self.is_full {
            return;
        }
        let latest = operands.iter().map(|it| it.node).max().unwrap_or(0);
        // Nothing may be defined by a term that is computed from it.
        let is_later = results.map(|it| it.node > latest || it.node == latest && !self.is_bare(it));
        let Some(provenance) = &mut self.provenance else { return };
        operands.iter().for_each(|&operand| _ = provenance.meet(operand, None));
        for index in (0..2).filter(|&index| is_later[index]) {
            provenance
                .meet(results[index], Some(Sum { operands, is_difference, is_carry: index == 1 }));
        }
    }
}
