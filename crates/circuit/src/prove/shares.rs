//! Finding the shares of the reference's values in a masked program.
//!
//! With all masks zero, one share is the value itself and the others are constant. That picks out
//! the first share. The rest are the one or two nodes whose signatures make up the difference.

use rustc_hash::FxHashMap;

use crate::bit::Bit;
use crate::circuit::Circuit;
use crate::simulate::Signatures;

/// Of three shares, a second is looked for among so many candidates on each side of the first.
const NEARBY: usize = 1024;

/// By the node of a value's latest share, the bits whose XOR it seems to be.
pub type Sharings = FxHashMap<usize, Vec<Bit>>;

pub fn find(
    circuit: &Circuit,
    is_live: &[bool],
    masked: &Signatures,
    unmasked: &Signatures,
) -> Sharings {
    let earliest_by_hash = |nodes: &[usize]| {
        FxHashMap::from_iter(nodes.iter().rev().map(|&it| (masked.hashes[it], it)))
    };
    let values = earliest_by_hash(&Vec::from_iter(1..circuit.program_start));
    let is_share = |&node: &usize| is_live[node] && masked.hashes[node] != unmasked.hashes[node];
    let (others, firsts): (Vec<_>, Vec<_>) = (circuit.program_start..circuit.len())
        .filter(is_share)
        .partition(|&node| unmasked.hashes[node] == 0);
    let other_by_hash = earliest_by_hash(&others);

    let mut sharings = Sharings::default();
    for first in firsts {
        let Some(&value) = values.get(&unmasked.hashes[first]) else { continue };
        let mask = masked.hashes[first] ^ masked.hashes[value];
        let of_three = || {
            let middle = others.partition_point(|&node| node < first);
            let nearby = &others[middle.saturating_sub(NEARBY)..others.len().min(middle + NEARBY)];
            nearby
                .iter()
                .find_map(|&it| Some(vec![it, *other_by_hash.get(&(mask ^ masked.hashes[it]))?]))
        };
        if let Some(mut nodes) = other_by_hash.get(&mask).map(|&it| vec![it]).or_else(of_three) {
            nodes.extend([first, value]);
            nodes.sort_unstable_by(|a, b| b.cmp(a));
            let mut rest = Vec::from_iter(nodes[1..].iter().map(|&node| masked.normal(node)));
            rest[0] = rest[0].flipped_if(masked.firsts[nodes[0]]);
            sharings.entry(nodes[0]).or_insert(rest);
        }
    }
    sharings
}
