//! Going through a circuit in order, and merging each node into an earlier one that is proved equal.

use rustc_hash::{FxHashMap, FxHashSet};

use super::cuts::ByteTables;
use super::sat::{self, Answer, Effort};
use super::shares::Sharings;
use super::{cuts, polynomial, sums};
use crate::bit::Bit;
use crate::circuit::Circuit;
use crate::simulate::Signatures;

const MOST_TERMS: usize = 1 << 13;
const MOST_MASKED_TERMS: usize = 1 << 19;
/// Each try by SAT: its gates, whether it stops at shared nodes, and its conflicts.
type Window = (usize, bool, usize);
const SHALLOW: usize = 600;
/// Of two deep sums, only what they do not share is worth a solver's time. The last is for the claim.
const WINDOWS: [Window; 3] = [(800, true, 5000), (SHALLOW, false, 2000), (5000, false, 20_000)];
/// After one pair that should have merged, all that depend on it fail too. A pair that only agreed by
/// chance is forgotten once so many have merged since.
const MOST_OPEN_PAIRS: usize = 200;
const MERGES_TO_FORGET: usize = 16;

/// Two bits of the whole circuit.
pub type Pair = [Bit; 2];

pub struct Sweep<'a> {
    whole: &'a Circuit,
    /// Pairs that a longer search has proved.
    lemmas: &'a FxHashSet<Pair>,
    goes_on: &'a dyn Fn() -> bool,
    /// The same inputs, first, and the gates that are left after merging.
    pub reduced: Circuit,
    /// The bit there of each node. One that has not been swept has a bit of its own, past the end.
    pub places: Vec<Bit>,
    /// For each node there, the earliest that it is proved equal to.
    merged: Vec<Bit>,
    byte_tables: ByteTables,
    words: Vec<u64>,
    /// The pairs that agree in simulation, and have been neither proved nor told apart.
    pub open: Vec<Pair>,
    pub forgotten: Vec<Pair>,
    merges_since: usize,
    /// Inputs that tell the others apart.
    pub patterns: Vec<Vec<bool>>,
}

impl<'a> Sweep<'a> {
    pub fn new(
        whole: &'a Circuit,
        lemmas: &'a FxHashSet<Pair>,
        goes_on: &'a dyn Fn() -> bool,
    ) -> Self {
        let (mut reduced, mut places) =
            (
                Circuit::default(),
                Vec::from_iter((0..whole.len()).map(|node| {
                    Bit::of(if node == 0 { 0 } else { 2 * Circuit::MOST_NODES + node })
                })),
            );
        whole.inputs.iter().for_each(|&(node, kind)| places[node] = reduced.input(kind));
        let (merged, words, open, patterns) = Default::default();
        Self {
            whole,
            lemmas,
            goes_on,
            reduced,
            places,
            merged,
            byte_tables: ByteTables::new(whole),
            words,
            open,
            forgotten: Vec::new(),
            merges_since: 0,
            patterns,
        }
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
            let is_merged = is_new && {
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
            let is_proved = self.is_evident(pair) || self.solve(pair, &WINDOWS);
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
        self.reduced.len() > length
    }

    fn merge_into_any(&mut self, node: usize, candidates: &[Bit]) -> bool {
        let own = Bit::of(node);
        let evident = candidates.iter().find(|&&other| self.is_evident([own, other]));
        if let Some(other) =
            evident.or_else(|| candidates.first().filter(|&&other| self.try_hard([own, other])))
        {
            self.merge(node, other.through(&self.places));
            return true;
        }
        false
    }

    /// If it neither proves the pair nor tells it apart, that stays open.
    fn try_hard(&mut self, pair: Pair) -> bool {
        if pair[0].node() < self.whole.program_start {
            return false;
        }
        // Simulation takes any node that is seldom set for a constant, and most of those do no harm.
        let (is_constant, patterns) = (pair[1].known().is_some(), self.patterns.len());
        let is_shallow = sat::is_shallow(&self.reduced, pair[0].through(&self.places), SHALLOW);
        if is_constant && !is_shallow {
            return false;
        }
        let are_sums = pair.iter().all(|bit| self.whole.adders.contains_key(&bit.node()));
        let is_proved = self.solve(pair, &WINDOWS[..if are_sums && !is_shallow { 1 } else { 2 }]);
        self.open.extend(
            (!is_proved && !is_constant && self.patterns.len() == patterns).then_some(pair),
        );
        is_proved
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
        self.merges_since += usize::from(!self.open.is_empty());
        if self.merges_since > MERGES_TO_FORGET * self.open.len() {
            self.forgotten.append(&mut self.open);
            self.merges_since = 0;
        }
    }

    fn is_evident(&mut self, pair: Pair) -> bool {
        let placed @ [a, b] = pair.map(|bit| bit.through(&self.places));
        a == b
            || self.lemmas.contains(&pair)
            || self.byte_tables.are_equal(pair)
            || sums::are_equal(self.whole, &self.places, pair)
            || cuts::are_equal(&self.reduced, &mut self.words, placed)
            || polynomial::are_equal(&self.reduced, placed, MOST_TERMS)
    }

    fn solve(&mut self, pair: Pair, windows: &[Window]) -> bool {
        for &(gates, stops_at_shared, conflicts) in windows {
            let effort =
                Effort { gates, stops_at_shared, conflicts, fixed: None, goes_on: self.goes_on };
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

/// The few nodes of a class that a new one is most likely equal to: the first, which may be the
/// constant, then the reference's latest, and the latest of all.
fn likeliest(class: &[usize], program_start: usize) -> Vec<usize> {
    let reference = &class[..class.partition_point(|&node| node < program_start)];
    let mut nodes = Vec::new();
    for &node in class.first().into_iter().chain(reference.iter().rev().take(2)).chain(class.last())
    {
        nodes.extend((!nodes.contains(&node)).then_some(node));
    }
    nodes
}
