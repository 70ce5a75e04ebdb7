//! Turning a graph's bytes into a circuit's bits.

use circuit::{Bit, Byte, Circuit};
use rustc_hash::{FxHashMap, FxHashSet};

use super::provenance::{Source, Sum};
use super::{Graph, IDENTITY, Node, Operation, Term};

/// What a term is made from.
enum Recipe {
    Input(usize),
    Result(Operation, [Term; 2]),
    Sum(Sum),
    /// Its table, looked up at this term.
    Table(Term),
}

impl Recipe {
    fn operands(&self) -> &[Term] {
        match self {
            Self::Input(_) => &[],
            Self::Result(_, operands) => operands,
            Self::Sum(sum) => &sum.operands,
            Self::Table(index) => std::slice::from_ref(index),
        }
    }
}

impl Graph {
    /// Adds the gates that `outputs` need, in the order that the program computed them. `input` gives
    /// each input byte. There are no outputs if it was told that it no longer `goes_on`.
    pub fn lower(
        &self,
        circuit: &mut Circuit,
        outputs: &[Term],
        input: &mut dyn FnMut(&mut Circuit, usize) -> Byte,
        goes_on: &dyn Fn() -> bool,
    ) -> Option<Vec<Byte>> {
        let (mut needed, mut waiting) = (FxHashSet::default(), outputs.to_vec());
        while let Some(term) = waiting.pop() {
            if term.known().is_none() && needed.insert(term) {
                waiting.extend(self.recipe(term).operands());
            }
        }
        let mut terms = Vec::from_iter(needed);
        terms.sort_by_cached_key(|&it| {
            (it.node, !self.is_bare(it), self.source(it).map(|it| it.number), it.table)
        });

        let (mut bytes, mut supports) = (FxHashMap::default(), FxHashMap::default());
        let bits = |bytes: &FxHashMap<Term, Byte>, term: Term| {
            term.known().map_or_else(|| bytes[&term], |it| Bit::constants(it.into()))
        };
        for (index, &term) in terms.iter().enumerate() {
            if index.is_multiple_of(1024) && (circuit.is_full() || !goes_on()) {
                return None;
            }
            // What never reaches a register, such as a flag, is put down to the instruction before.
            if let Some(site) = self.source(term).and_then(|it| it.site) {
                circuit.set_site(Some(site.byte().0));
            }
            let byte = match self.recipe(term) {
                Recipe::Input(index) => input(circuit, index),
                Recipe::Result(operation, operands) => {
                    combine(circuit, operation, operands.map(|it| bits(&bytes, it)))
                }
                Recipe::Sum(Sum { operands, is_difference, is_carry }) => {
                    let [a, b, carry] = operands.map(|it| bits(&bytes, it));
                    add(circuit, [a, b], carry[0], is_difference)[usize::from(is_carry)]
                }
                Recipe::Table(index) => {
                    let table = self.table(term);
                    look_up(
                        circuit,
                        bytes[&index],
                        table,
                        supports.entry(term.table).or_insert_with(|| support(table)),
                    )
                }
            };
            bytes.insert(term, byte);
        }
        Some(outputs.iter().map(|&term| bits(&bytes, term)).collect())
    }

    fn source(&self, term: Term) -> Option<&Source> {
        self.provenance.as_ref()?.0.get(&term)
    }

    fn recipe(&self, term: Term) -> Recipe {
        match (self.source(term).and_then(|it| it.sum), self.nodes[term.node as usize]) {
            (Some(sum), _) => Recipe::Sum(sum),
            (_, Node::Result { operation, operands, clamp }) if clamp == term.table => {
                Recipe::Result(operation, operands)
            }
            (_, Node::Result { clamp, .. }) => Recipe::Table(Term { table: clamp, ..term }),
            (_, Node::Input(index) | Node::Carried(index)) if term.table == IDENTITY => {
                Recipe::Input(index as usize)
            }
            _ => Recipe::Table(Term { table: IDENTITY, ..term }),
        }
    }
}

/// For each bit of an entry, the bits of the index that it depends on. Most tables only move bits.
fn support(table: &[u8; 256]) -> [Vec<usize>; 8] {
    let changed =
        |from: usize| (0..256).fold(0, |any, index| any | table[index] ^ table[index ^ 1 << from]);
    let changes: [u8; 8] = std::array::from_fn(changed);
    std::array::from_fn(|to| (0..8).filter(|&from| changes[from] >> to & 1 == 1).collect())
}

fn look_up(
    circuit: &mut Circuit,
    index: Byte,
    table: &[u8; 256],
    support: &[Vec<usize>; 8],
) -> Byte {
    std::array::from_fn(|to| {
        let spread = |row: usize| {
            support[to]
                .iter()
                .enumerate()
                .map(|(place, from)| (row >> place & 1) << from)
                .sum::<usize>()
        };
        let inputs = Vec::from_iter(support[to].iter().map(|&from| index[from]));
        circuit.gate(&inputs, &|row| table[spread(row)] >> to & 1 == 1)
    })
}

/// The sum or the difference, and the carry or the borrow as a byte.
fn add(circuit: &mut Circuit, [a, b]: [Byte; 2], carry: Bit, is_difference: bool) -> [Byte; 2] {
    let (sum, carry) = circuit.add(
        &a,
        &b.map(|bit| bit.flipped_if(is_difference)),
        carry.flipped_if(is_difference),
    );
    let carry =
        std::array::from_fn(
            |place| if place == 0 { carry.flipped_if(is_difference) } else { Bit::FALSE },
        );
    [std::array::from_fn(|place| sum[place]), carry]
}

fn multiply(circuit: &mut Circuit, [a, b]: [Byte; 2]) -> [Byte; 2] {
    let mut product = [Bit::FALSE; 16];
    for (shift, factor) in b.into_iter().enumerate() {
        let row = a.map(|bit| circuit.and(bit, factor));
        let (sum, carry) = circuit.add(&product[shift..shift + 8], &row, Bit::FALSE);
        product[shift..shift + 8].copy_from_slice(&sum);
        product[shift + 8] = carry;
    }
    [0, 8].map(|first| std::array::from_fn(|place| product[first + place]))
}

fn combine(circuit: &mut Circuit, operation: Operation, both @ [a, b]: [Byte; 2]) -> Byte {
    use Operation::*;
    match operation {
        And | Or | Xor => std::array::from_fn(|place| {
            circuit.gate(&[a[place], b[place]], &|row| {
                operation.apply(row as u8 & 1, row as u8 >> 1) == 1
            })
        }),
        Add | Sub => add(circuit, both, Bit::FALSE, operation == Sub)[0],
        Carry | Borrow => add(circuit, both, Bit::FALSE, operation == Borrow)[1],
        MulLow | MulHigh => multiply(circuit, both)[usize::from(operation == MulHigh)],
    }
}
