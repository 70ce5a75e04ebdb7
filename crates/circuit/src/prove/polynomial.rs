//! Proving two bits equal by rewriting their XOR, as a polynomial over GF(2), until it is zero.
//!
//! Each step replaces the latest node by what its gate computes. Unlike a truth table, this minds
//! only how many terms there are, and not how many nodes.

use std::collections::BinaryHeap;

use crate::bit::Bit;
use crate::circuit::Circuit;
use crate::function::members;

const HIGHEST_DEGREE: usize = 8;

/// A product of nodes, latest first, and then zeros. With none it is the constant 1.
type Monomial = [u32; HIGHEST_DEGREE];

/// It gives up after making `most_terms`.
pub fn are_equal(circuit: &Circuit, pair: [Bit; 2], most_terms: usize) -> bool {
    let mut terms = BinaryHeap::<Monomial>::new();
    for bit in pair {
        terms.extend(bit.is_flipped().then_some([0; HIGHEST_DEGREE]));
        terms.extend(times([0; HIGHEST_DEGREE], bit.node() as u32).filter(|_| bit.node() != 0));
    }
    let mut made = 0;
    while let Some(mut term) = terms.pop() {
        if terms.peek() == Some(&term) {
            terms.pop();
            continue;
        }
        let Some((function, inputs)) =
            circuit.definition(term[0] as usize).filter(|_| made < most_terms)
        else {
            return false;
        };
        term[0] = 0;
        term.rotate_left(1);
        for &set in &function.monomials {
            let Some(product) =
                members(set.into()).try_fold(term, |product, it| times(product, inputs[it]))
            else {
                return false;
            };
            terms.push(product);
        }
        made += function.monomials.len();
    }
    true
}

/// There is none if the degree would be too high.
fn times(mut term: Monomial, node: u32) -> Option<Monomial> {
    let place = term.iter().position(|&own| own <= node)?;
    if term[place] != node {
        (term[HIGHEST_DEGREE - 1] == 0).then_some(())?;
        term.copy_within(place..HIGHEST_DEGREE - 1, place + 1);
        term[place] = node;
    }
    Some(term)
}
