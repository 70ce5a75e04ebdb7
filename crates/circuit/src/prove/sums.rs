//! Proving two bits of sums equal, whatever the order in which their words were added.
//!
//! Each adder has the equation a + b + c = sum + 2 carry, over the integers. Two bits are equal if
//! their difference is even. So this writes both as their operands, and then each carry as half of
//! its own column, down to bit 0. The lower bits of the results are merged already, so they cancel.

use std::collections::{BTreeMap, BTreeSet};

use crate::bit::Bit;
use crate::circuit::{Adder, Circuit};

/// The weight of the bits' own column, which can be halved for each one below.
const TOP: i128 = 1 << 64;
const MOST_SUMS: usize = 40;
const MOST_CARRIES: usize = 2048;

/// A sum of nodes, each with a weight. Node 0 stands for the constant 1.
#[derive(Default)]
struct Form(BTreeMap<usize, i128>);

impl Form {
    fn add(&mut self, bit: Bit, weight: i128) {
        if bit.is_flipped() {
            *self.0.entry(0).or_default() += weight;
        }
        if bit.node() != 0 {
            *self.0.entry(bit.node()).or_default() +=
                if bit.is_flipped() { -weight } else { weight };
        }
    }

    /// Takes `bit`'s node out, and gives the weight that `bit` itself has in its place.
    fn take(&mut self, bit: Bit) -> i128 {
        let weight = self.0.remove(&bit.node()).filter(|&it| matters(it)).unwrap_or(0);
        self.add(Bit::FALSE.flipped_if(bit.is_flipped()), weight);
        if bit.is_flipped() { -weight } else { weight }
    }
}

fn matters(weight: i128) -> bool {
    weight % (2 * TOP) != 0
}

/// `merged` has, for each node, the earliest that it has been proved equal to.
pub fn are_equal(circuit: &Circuit, merged: &[Bit], [a, b]: [Bit; 2]) -> bool {
    let adder = |node: usize, output: fn(&Adder) -> Bit| {
        circuit.adders.get(&node).filter(|it| output(it).node() == node)
    };
    let (mut column, mut rest) = (Form::default(), Form::default());
    column.add(a, TOP);
    column.add(b, -TOP);
    // The latest goes first, so an operand that both have cancels before it is taken apart.
    let mut sums = 0;
    while let Some(&node) = column.0.keys().next_back().filter(|&&node| node != 0) {
        match adder(node, |it| it.sum).filter(|_| sums < MOST_SUMS) {
            Some(&Adder { operands: [x, y, carry], sum, .. }) => {
                let weight = column.take(sum);
                sums += usize::from(weight != 0);
                [x, y].into_iter().for_each(|operand| column.add(operand, weight));
                rest.add(carry, weight);
            }
            None => rest.add(Bit::of(node), column.take(Bit::of(node))),
        }
    }
    rest.add(Bit::TRUE, column.0.get(&0).copied().unwrap_or(0));
    if sums == 0 || sums == MOST_SUMS {
        return false;
    }

    let (mut waiting, mut carries) = (BTreeSet::from_iter(rest.0.keys().copied()), 0);
    while let Some(node) = waiting.pop_last() {
        let Some(&Adder { operands, sum, carry }) = adder(node, |it| it.carry) else { continue };
        let weight = rest.take(carry);
        carries += 1;
        if weight % 2 != 0 || carries > MOST_CARRIES {
            return false;
        }
        if weight != 0 {
            operands.into_iter().for_each(|operand| rest.add(operand, weight / 2));
            rest.add(sum.through(merged), -weight / 2);
            waiting.extend(operands.map(Bit::node));
        }
    }
    !rest.0.values().copied().any(matters)
}
