//! Going through a circuit in order, and merging each node into an earlier one that is proved equal.

use rustc_hash::{FxHashMap, FxHashSet};

use super::sat::{self, Answer, Effort};
use super::shares::Sharings;
use super::{cuts, polynomial, sums};
use crate::bit::Bit;
use crate::circuit::{Adder, Circuit};
use crate::simulate::Signatures;

const MOST_TERMS: usize = 1 << 13;
const MOST_MASKED_TERMS: usize = 1 << 19;
/// The gates and the conflicts of each try by SAT.
const WINDOWS: [(usize, usize); 2] = [(48, 300), (600, 2000)];
/// After one pair that should have merged, all that depend on it fail too.
const MOST_OPEN_PAIRS: usize = 200;

/// Two bits of the whole circuit.
pub type Pair = [Bit; 2];

pub struct Sweep<'a> {
    whole: &'a Circuit,
    /// Pairs that a longer search has proved.
    lemmas: &'a FxHashSet<Pair>,
    goes_on: &'a dyn Fn() -> bool,
    /// The same inputs, first, and the gates that are left after merging.
    pub reduced: Circuit,
    /// The bit there of each node that has been swept.
    pub places: Vec<Bit>,
    /// For each node there, the earliest that it is proved equal to.
    merged: Vec<Bit>,
    words: Vec<u64>,
    /// The pairs that agree in simulation, and have been neither proved nor told apart.
    pub open: Vec<Pair>,
    /// Inputs that tell the others apart.
    pub patterns: Vec<Vec<bool>>,
}

impl<'a> Sweep<'a> {
    pub fn new(
        whole: &'a Circuit,
        lemmas: &'a FxHashSet<Pair>,
        goes_on: &'a dyn Fn() -> bool,
    ) -> Self {
        let (mut reduced, mut places) = (Circuit::default(), vec![Bit::FALSE; whole.len()]);
        whole.inputs.iter().for_each(|&(node, kind)| places[node] = reduced.input(kind));
        let (merged, words, open, patterns) = Default::default();
        Self { whole, lemmas, goes_on, reduced, places, merged, words, open, patterns }
    }

    /// Whether it proves all of `claim`.
    pub fn run(
        &mut self,
        claim: &[Pair],
        is_live: &[bool],
        signatures: &Signatures,
        sharings: &Sharings,
    ) -> bool {
        let mut classes = FxHashMap::<u64, Vec<usize>>::default();
        for node in (0..self.whole.len()).filter(|&node| node == 0 || is_live[node]) {
            if self.open.len() >= MOST_OPEN_PAIRS || node.is_multiple_of(64) && !(self.goes_on)() {
                return false;
            }
            let is_new = self.copy(node);
            let class = classes.entry(signatures.hashes[node]).or_default();
            let is_merged = is_new && node >= self.whole.program_start && {
                let earlier = |it| signatures.normal(it).flipped_if(signatures.firsts[node]);
                let candidates = Vec::from_iter(
                    likeliest(class, self.whole.program_start).into_iter().map(earlier),
                );
                self.merge_into_any(node, &candidates)
                    || sharings.get(&node).is_some_and(|it| self.unmask(node, it))
            };
            if !is_merged && (is_new || self.whole.definition(node).is_none()) {
                class.push(node);
            }
        }
        let holds = |&pair: &Pair| {
            let is_proved = self.is_evident(pair) || self.solve(pair);
            self.open.extend((!is_proved).then_some(pair));
            is_proved
        };
        // A circuit that is full takes its next gates to be 0.
        claim.iter().all(holds) && !self.reduced.is_full()
    }

    /// Gives `node` its place, and says whether that is a new gate.
    fn copy(&mut self, node: usize) -> bool {
        let Some((function, _)) = self.whole.definition(node) else { return false };
        let inputs = Vec::from_iter(self.whole.reads(node).map(|input| self.places[input]));
        let length = self.reduced.len();
        let own = self.reduced.gate(&inputs, &|row| function.table.at(row));
        self.merged.extend((self.merged.len()..self.reduced.len()).map(Bit::of));
        self.places[node] = own.through(&self.merged);

        if let Some(adder) =
            self.whole.adders.get(&node).filter(|it| it.sum.node().max(it.carry.node()) == node)
        {
            let operands = adder.operands.map(|bit| bit.through(&self.places));
            let [sum, carry] = [adder.sum, adder.carry].map(|bit| bit.through(&self.places));
            self.reduced.note(Adder { operands, sum, carry });
        }
        self.reduced.len() > length
    }

    fn merge_into_any(&mut self, node: usize, candidates: &[Bit]) -> bool {
        let own = Bit::of(node);
        let evident = candidates.iter().find(|&&other| self.is_evident([own, other]));
        // Simulation takes any node that is seldom set for a constant, and most of those do no harm.
        let (likeliest, patterns) = (candidates.first(), self.patterns.len());
        let Some(&other) = evident.or_else(|| likeliest.filter(|&&other| self.solve([own, other])))
        else {
            let is_open = |other: &&Bit| other.known().is_none() && self.patterns.len() == patterns;
            self.open.extend(likeliest.filter(is_open).map(|&other| [own, other]));
            return false;
        };
        self.merge(node, other.through(&self.places));
        true
    }

    /// Makes `node` the XOR of `others`, if it is that.
    fn unmask(&mut self, node: usize, others: &[Bit]) -> bool {
        let others = Vec::from_iter(others.iter().map(|bit| bit.through(&self.places)));
        let sum = self.reduced.gate(&others, &|row| row.count_ones() % 2 == 1);
        self.merged.extend((self.merged.len()..self.reduced.len()).map(Bit::of));
        let sum = sum.through(&self.merged);
        let is_proved =
            polynomial::are_equal(&self.reduced, [self.places[node], sum], MOST_MASKED_TERMS);
        match is_proved {
            true => self.merge(node, sum),
            false => self.open.push([Bit::of(node); 2]),
        }
        is_proved
    }

    fn merge(&mut self, node: usize, into: Bit) {
        let own = std::mem::replace(&mut self.places[node], into);
        self.merged[own.node()] = into.flipped_if(own.is_flipped());
    }

    fn is_evident(&mut self, pair: Pair) -> bool {
        let placed @ [a, b] = pair.map(|bit| bit.through(&self.places));
        a == b
            || self.lemmas.contains(&pair)
            || sums::are_equal(&self.reduced, &self.merged, placed)
            || cuts::are_equal(&self.reduced, &mut self.words, placed)
            || polynomial::are_equal(&self.reduced, placed, MOST_TERMS)
    }

    fn solve(&mut self, pair: Pair) -> bool {
        for (gates, conflicts) in WINDOWS {
            let effort = Effort { gates, conflicts, fixed: None, goes_on: self.goes_on };
            match sat::compare(&self.reduced, pair.map(|bit| bit.through(&self.places)), effort) {
                Answer::Equal => return true,
                Answer::Differ(pattern) => {
                    self.patterns.push(pattern);
                    break;
                }
                Answer::Unknown => {}
            }
        }
        false
    }
}

/// The few nodes of a class that a new one is most likely equal to: the constant, if that is in it,
/// then the reference's latest, and its first and latest of all.
fn likeliest(class: &[usize], program_start: usize) -> Vec<usize> {
    let reference = &class[..class.partition_point(|&node| node < program_start)];
    let constant = class.first().filter(|&&node| node == 0);
    let mut nodes = Vec::new();
    for &node in constant
        .into_iter()
        .chain(reference.iter().rev().take(2))
        .chain(class.first())
        .chain(class.last())
    {
        nodes.extend((!nodes.contains(&node)).then_some(node));
    }
    nodes
}
