//! What a gate computes, in each form that something needs.

use std::sync::OnceLock;

pub(crate) const MOST_INPUTS: usize = 8;

/// In a row's number, and in the masks below, bit `i` stands for input `i`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct TruthTable {
    pub arity: usize,
    rows: [u64; 4],
}

impl TruthTable {
    pub fn new(values: &[bool]) -> Self {
        let mut rows = [0; 4];
        (0..).zip(values).for_each(|(row, &it)| rows[row / 64] |= u64::from(it) << (row % 64));
        Self { arity: values.len().ilog2() as usize, rows }
    }

    pub fn at(&self, row: usize) -> bool {
        self.rows[row / 64] >> (row % 64) & 1 == 1
    }
}

/// The rows that agree with `row` in the inputs of `mask`, in all of which the output is `value`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Cube {
    pub mask: usize,
    pub row: usize,
    pub value: bool,
}

#[derive(Debug)]
pub(crate) struct Function {
    pub table: TruthTable,
    /// It is the XOR of the products of these sets of inputs: its algebraic normal form.
    pub monomials: Vec<u8>,
    cubes: OnceLock<Vec<Cube>>,
}

/// The indices of the bits that are set.
pub(crate) fn members(mut mask: usize) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lowest = (mask != 0).then(|| mask.trailing_zeros() as usize)?;
        mask &= mask - 1;
        Some(lowest)
    })
}

impl Function {
    pub fn new(table: TruthTable) -> Self {
        let mut terms = Vec::from_iter((0..1 << table.arity).map(|row| table.at(row)));
        for input in (0..table.arity).map(|input| 1 << input) {
            (0..terms.len())
                .filter(|row| row & input != 0)
                .for_each(|row| terms[row] ^= terms[row ^ input]);
        }
        let monomials = (0..terms.len()).filter(|&row| terms[row]).map(|row| row as u8).collect();
        Self { table, monomials, cubes: OnceLock::new() }
    }

    /// For 64 rows at once, given the values of the nodes that its `inputs` are.
    #[inline]
    pub fn apply(&self, inputs: &[u32], words: &[u64]) -> u64 {
        let product =
            |&set: &u8| members(set.into()).fold(!0, |all, it| all & words[inputs[it] as usize]);
        self.monomials.iter().map(product).fold(0, |sum, product| sum ^ product)
    }

    /// Cubes that cover every row, each as large as it can be.
    pub fn cubes(&self) -> &[Cube] {
        self.cubes.get_or_init(|| {
            let (rows, mut cubes) = (0..1 << self.table.arity, Vec::<Cube>::new());
            for row in rows.clone() {
                if cubes.iter().any(|cube| (cube.row ^ row) & cube.mask == 0) {
                    continue;
                }
                let value = self.table.at(row);
                let holds = |mask: usize| {
                    rows.clone().all(|it| (it ^ row) & mask != 0 || self.table.at(it) == value)
                };
                let widen = |mask: usize, input: usize| {
                    Some(mask & !(1 << input)).filter(|&it| holds(it)).unwrap_or(mask)
                };
                cubes.push(Cube {
                    mask: (0..self.table.arity).fold(rows.end - 1, widen),
                    row,
                    value,
                });
            }
            cubes
        })
    }
}
