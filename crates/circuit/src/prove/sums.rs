//! Proving two bits of sums equal, whatever the order in which their words were added.
//!
//! Each adder has the equation a + b + c = sum + 2 carry, over the integers. Two bits are equal if
//! their difference is even. So this writes both as their operands, and then each carry as half of
//! its own column, down to bit 0. The lower bits of the results are merged already, so they cancel.

use std::collections::BTreeMap;

use rustc_hash::FxHashSet;

use crate::bit::Bit;
use crate::circuit::{Adder, Circuit};

/// The weight of the bits' own column, which can be halved for each one below.
const TOP: i128 = 1 << 64;
const MOST_SUMS: usize = 40;
const MOST_STRAYS: usize = 16;
const MOST_CARRIES: usize = 2048;

/// Bits with weights. Those that have merged into one node are together, where they can cancel.
struct Form<'a> {
    places: &'a [Bit],
    constant: i128,
    /// By that node: its weight, and the bits that have given it.
    terms: BTreeMap<usize, (i128, Vec<(Bit, i128)>)>,
}

impl Form<'_> {
    fn add(&mut self, bit: Bit, weight: i128) {
        let place = bit.through(self.places);
        if place.is_flipped() {
            self.constant += weight;
        }
        if place.node() != 0 {
            let (total, bits) = self.terms.entry(place.node()).or_default();
            *total += if place.is_flipped() { -weight } else { weight };
            bits.push((bit, weight));
        }
    }

    /// Takes out the latest node that has not cancelled and has a bit that `is_wanted`. It gives
    /// that bit, and then the node's others.
    fn take_latest(&mut self, is_wanted: impl Fn(Bit) -> bool) -> Option<Vec<(Bit, i128)>> {
        let mut left = self.terms.iter().rev().filter(|(_, (total, _))| matters(*total));
        let (node, index) = left.find_map(|(&node, (_, bits))| {
            Some((node, bits.iter().position(|it| is_wanted(it.0))?))
        })?;
        let (_, mut bits) = self.terms.remove(&node)?;
        self.constant -= bits
            .iter()
            .filter(|it| it.0.through(self.places).is_flipped())
            .map(|it| it.1)
            .sum::<i128>();
        bits.swap(0, index);
        Some(bits)
    }

    fn is_zero(&self) -> bool {
        !matters(self.constant) && !self.terms.values().any(|it| matters(it.0))
    }
}

fn matters(weight: i128) -> bool {
    weight % (2 * TOP) != 0
}

struct Proof<'a> {
    circuit: &'a Circuit,
    rest: Form<'a>,
    /// The carries that are yet to be written out, by their own nodes, which are never merged.
    carries: BTreeMap<usize, i128>,
    /// The adders whose equations are in it, by their carries.
    used: FxHashSet<usize>,
}

/// `places` has, for each node, a bit that stands for all that are proved equal to it.
pub fn are_equal(circuit: &Circuit, places: &[Bit], pair: [Bit; 2]) -> bool {
    // One gate is the sum of x + 0 + c, and the complement of that of x + 1 + c.
    let is_ambiguous =
        pair.iter().any(|it| circuit.sums.contains_key(it) && circuit.sums.contains_key(&!*it));
    let is_arithmetic = pair.iter().any(|it| circuit.adders.contains_key(&it.node()));
    let holds = |pair| [false, true].into_iter().any(|it| cancels(circuit, places, pair, it));
    is_arithmetic && (holds(pair) || is_ambiguous && holds(pair.map(|it| !it)))
}

/// The complement of a sum's bit comes from adding a constant's lowest 1, or from subtracting the
/// sum. In the top column the two are equal, but they give its carries opposite signs.
fn cancels(circuit: &Circuit, places: &[Bit], [a, b]: [Bit; 2], is_subtracting: bool) -> bool {
    let form = || Form { places, constant: 0, terms: BTreeMap::new() };
    let (mut column, mut proof) = (
        form(),
        Proof { circuit, rest: form(), carries: BTreeMap::new(), used: FxHashSet::default() },
    );
    column.add(a, TOP);
    column.add(b, -TOP);
    // The latest goes first, so an operand that both have cancels before it is taken apart.
    for _ in 0..MOST_SUMS {
        let Some(bits) = column.take_latest(|bit| sum_of(circuit, bit).is_some()) else { break };
        let (bit, weight) = bits[0];
        let turns = !is_subtracting && !circuit.sums.contains_key(&bit);
        let (operands, weight) = proof.write_out_sum((bit, if turns { -weight } else { weight }));
        operands.into_iter().for_each(|operand| column.add(operand, weight));
        bits[1..].iter().for_each(|&(bit, weight)| proof.rest.add(bit, weight));
    }
    while let Some(bits) = column.take_latest(|_| true) {
        bits.into_iter().for_each(|(bit, weight)| proof.rest.add(bit, weight));
    }
    proof.rest.constant += column.constant;

    // Where zeros are added, an operand may itself be a carry, and a carry may be left out.
    for _ in 0..MOST_STRAYS {
        if !proof.write_out_carries() {
            break;
        }
        if proof.rest.is_zero() {
            return true;
        }
        let is_stray = |bit: Bit| {
            circuit.adders.get(&bit.node()).is_some_and(|it| !proof.used.contains(&it.carry.node()))
        };
        let Some(bits) = proof.rest.take_latest(is_stray) else { break };
        if carry_of(circuit, bits[0].0).is_some() {
            proof.add_carry(bits[0].0, bits[0].1);
        } else {
            let (operands, weight) = proof.write_out_sum(bits[0]);
            operands.into_iter().for_each(|operand| proof.rest.add(operand, weight));
        }
        bits[1..].iter().for_each(|&(bit, weight)| proof.rest.add(bit, weight));
    }
    false
}

fn sum_of(circuit: &Circuit, bit: Bit) -> Option<&Adder> {
    circuit.sums.get(&bit).or_else(|| circuit.sums.get(&!bit))
}

fn carry_of(circuit: &Circuit, bit: Bit) -> Option<&Adder> {
    circuit.adders.get(&bit.node()).filter(|adder| adder.carry.node() == bit.node())
}

impl Proof<'_> {
    /// `bit` is `wanted` or its complement, which is 1 less `wanted`.
    fn as_weight_of(&mut self, wanted: Bit, bit: Bit, weight: i128) -> i128 {
        if bit == wanted {
            return weight;
        }
        self.rest.constant += weight;
        -weight
    }

    /// Takes in a sum's two carries, and gives its other operands with the weight that they have.
    fn write_out_sum(&mut self, (bit, weight): (Bit, i128)) -> ([Bit; 2], i128) {
        let adder = sum_of(self.circuit, bit).expect("only a sum is chosen");
        let (Adder { operands: [x, y, carry_in], sum, carry }, used) = (*adder, &mut self.used);
        used.insert(carry.node());
        let weight = self.as_weight_of(sum, bit, weight);
        self.add_carry(carry_in, weight);
        self.rest.add(carry, -2 * weight);
        ([x, y], weight)
    }

    fn add_carry(&mut self, bit: Bit, weight: i128) {
        match carry_of(self.circuit, bit) {
            Some(adder) => {
                let weight = self.as_weight_of(adder.carry, bit, weight);
                *self.carries.entry(bit.node()).or_default() += weight;
            }
            None => self.rest.add(bit, weight),
        }
    }

    /// Replaces each carry by half of what is in its column. It is `false` if that takes too long.
    fn write_out_carries(&mut self) -> bool {
        while let Some((node, weight)) = self.carries.pop_last() {
            if weight % 2 != 0 || self.used.len() > MOST_CARRIES {
                return false;
            }
            let Adder { operands: [x, y, carry], sum, .. } = self.circuit.adders[&node];
            if matters(weight) {
                self.used.insert(node);
                [(x, weight), (y, weight), (sum, -weight)]
                    .into_iter()
                    .for_each(|it| self.rest.add(it.0, it.1 / 2));
                self.add_carry(carry, weight / 2);
            }
        }
        true
    }
}
