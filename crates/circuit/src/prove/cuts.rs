//! Proving two bits equal by trying every value of a cut: a few nodes that both are computed from.

use std::collections::BTreeSet;

use crate::bit::Bit;
use crate::circuit::Circuit;

/// A cut of so many nodes has 4096 values.
const WIDEST_CUT: usize = 12;
/// On the way to a narrow cut it may pass through one as wide as this.
const WIDEST_FRONTIER: usize = 48;
const MOST_GATES: usize = 512;
const MOST_TRIES: usize = 8;

/// Each word has every value of six bits.
const COUNTING: [u64; 6] = [
    0xaaaa_aaaa_aaaa_aaaa,
    0xcccc_cccc_cccc_cccc,
    0xf0f0_f0f0_f0f0_f0f0,
    0xff00_ff00_ff00_ff00,
    0xffff_0000_ffff_0000,
    0xffff_ffff_0000_0000,
];

/// `words` is room for a value of each node.
pub fn are_equal(circuit: &Circuit, words: &mut Vec<u64>, pair: [Bit; 2]) -> bool {
    words.resize(circuit.len(), 0);
    let mut cut = BTreeSet::from_iter(pair.map(Bit::node).into_iter().filter(|&node| node != 0));
    let (mut gates, mut tries) = (Vec::new(), 0);
    while cut.len() <= WIDEST_FRONTIER && gates.len() < MOST_GATES && tries < MOST_TRIES {
        let latest = cut.last().copied().filter(|&node| circuit.definition(node).is_some());
        let would_widen =
            latest.is_none_or(|it| circuit.reads(it).filter(|it| !cut.contains(it)).count() > 1);
        if would_widen && cut.len() <= WIDEST_CUT && !gates.is_empty() {
            if always_agree(circuit, words, &cut, &gates, pair) {
                return true;
            }
            tries += 1;
        }
        let Some(latest) = latest else { break };
        cut.remove(&latest);
        cut.extend(circuit.reads(latest));
        gates.push(latest);
    }
    false
}

/// `gates` are all those above the cut, latest first.
fn always_agree(
    circuit: &Circuit,
    words: &mut [u64],
    cut: &BTreeSet<usize>,
    gates: &[usize],
    [a, b]: [Bit; 2],
) -> bool {
    (0..1u64 << cut.len().saturating_sub(COUNTING.len())).all(|count| {
        let high = (0..).map(|bit| (count >> bit & 1u64).wrapping_neg());
        cut.iter()
            .zip(COUNTING.into_iter().chain(high))
            .for_each(|(&node, word)| words[node] = word);
        for (node, (function, inputs)) in
            gates.iter().rev().filter_map(|&it| Some((it, circuit.definition(it)?)))
        {
            words[node] = function.apply(inputs, words);
        }
        a.among(words) == b.among(words)
    })
}
