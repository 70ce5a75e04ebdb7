//! Proving two bits equal by trying every value of a cut: a few nodes that both are computed from.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use crate::bit::Bit;
use crate::circuit::Circuit;

/// A cut of so many nodes has 4096 values.
const WIDEST_CUT: usize = 12;
/// On the way to a narrow cut it may pass through one as wide as this.
const WIDEST_FRONTIER: usize = 48;
const MOST_GATES: usize = 512;
const MOST_TRIES: usize = 16;

/// Each word has every value of six bits.
const COUNTING: [u64; 6] = [
    0xaaaa_aaaa_aaaa_aaaa,
    0xcccc_cccc_cccc_cccc,
    0xf0f0_f0f0_f0f0_f0f0,
    0xff00_ff00_ff00_ff00,
    0xffff_0000_ffff_0000,
    0xffff_ffff_0000_0000,
];

/// The whole truth table of each node that depends on one byte of the inputs alone, however deep it
/// is. A hash's last block may have no more than that.
pub struct ByteTables(FxHashMap<usize, (usize, [u64; 4])>);

impl ByteTables {
    pub fn new(circuit: &Circuit) -> Self {
        let counting =
            |bit: usize| std::array::from_fn(|word| counting(word as u64).nth(bit).unwrap_or(0));
        let inputs = circuit.inputs.iter().enumerate();
        let mut tables = FxHashMap::from_iter(
            inputs.map(|(index, it)| (it.0, (index / 8, counting(index % 8)))),
        );
        let mut words = vec![0; circuit.len()];
        for node in 0..circuit.len() {
            let Some((function, inputs)) = circuit.definition(node) else { continue };
            let mut bytes = circuit.reads(node).map(|read| tables.get(&read).map(|it| it.0));
            let Some(byte) =
                bytes.next().flatten().filter(|&first| bytes.all(|it| it == Some(first)))
            else {
                continue;
            };
            let table = std::array::from_fn(|word| {
                circuit.reads(node).for_each(|read| words[read] = tables[&read].1[word]);
                function.apply(inputs, &words)
            });
            tables.insert(node, (byte, table));
        }
        Self(tables)
    }

    pub fn are_equal(&self, [a, b]: [Bit; 2]) -> bool {
        let Some(&(byte, own)) = self.0.get(&a.node()) else { return false };
        let other = if b.node() == 0 { Some(&(byte, [0; 4])) } else { self.0.get(&b.node()) };
        other
            == Some(&(
                byte,
                own.map(|word| word ^ u64::from(a.is_flipped() != b.is_flipped()).wrapping_neg()),
            ))
    }
}

/// A word for each bit of a number, as that counts through the 64 values from 64 × `count` on.
fn counting(count: u64) -> impl Iterator<Item = u64> {
    COUNTING.into_iter().chain((0..).map(move |bit| (count >> bit & 1u64).wrapping_neg()))
}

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
        cut.iter().zip(counting(count)).for_each(|(&node, word)| words[node] = word);
        for (node, (function, inputs)) in
            gates.iter().rev().filter_map(|&it| Some((it, circuit.definition(it)?)))
        {
            words[node] = function.apply(inputs, words);
        }
        a.among(words) == b.among(words)
    })
}
