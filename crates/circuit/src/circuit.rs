//! Building a circuit. Every gate is a truth table, and no two are alike.

use rustc_hash::FxHashMap;

use crate::bit::Bit;
use crate::function::{Function, MOST_INPUTS, TruthTable};

/// What an input is for. That guides the search, and a proof covers every value of each.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Input {
    /// It is given once.
    Key,
    /// It is given for each call.
    Data,
    /// A random bit, which must not change the result.
    Mask,
    /// It spoils something, such as a tag. All of these being 0 is a case that matters.
    Flaw,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
struct Gate {
    function: u32,
    /// Its nodes, in ascending order.
    inputs: [u32; MOST_INPUTS],
}

/// For the constant and the inputs.
const NO_GATE: Gate = Gate { function: u32::MAX, inputs: [0; MOST_INPUTS] };

/// Three bits that add up to `sum` + 2 `carry`. The third is the carry in.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Adder {
    pub operands: [Bit; 3],
    pub sum: Bit,
    pub carry: Bit,
}

/// Inputs and gates, each of which comes after those that it reads.
#[derive(Debug)]
pub struct Circuit {
    gates: Vec<Gate>,
    nodes: FxHashMap<Gate, u32>,
    functions: Vec<Function>,
    function_numbers: FxHashMap<TruthTable, u32>,
    pub(crate) inputs: Vec<(usize, Input)>,
    /// By the node of its sum, and by that of its carry.
    pub(crate) adders: FxHashMap<usize, Adder>,
    /// By its sum, since two adders may have one node for that and its complement.
    pub(crate) sums: FxHashMap<Bit, Adder>,
    /// The nodes before this one are the reference's.
    pub(crate) program_start: usize,
    /// For each node, where the program first computed or read it.
    pub(crate) sites: Vec<Option<u32>>,
    site: Option<u32>,
    pub(crate) checkpoints: Vec<(usize, Vec<Bit>)>,
}

impl Default for Circuit {
    fn default() -> Self {
        let (nodes, functions, function_numbers, inputs, adders, sums, checkpoints) =
            Default::default();
        let (gates, sites, site) = (vec![NO_GATE], vec![None], None);
        Self {
            gates,
            nodes,
            functions,
            function_numbers,
            inputs,
            adders,
            sums,
            program_start: 1,
            sites,
            site,
            checkpoints,
        }
    }
}

impl Circuit {
    /// A proof of so many nodes takes about a gigabyte.
    pub const MOST_NODES: usize = 1 << 22;

    /// Adds an input.
    pub fn input(&mut self, kind: Input) -> Bit {
        self.inputs.push((self.gates.len(), kind));
        self.push(NO_GATE)
    }

    /// What `function` gives for the number whose bits are `inputs`, bit 0 first.
    ///
    /// # Panics
    /// If there are more than eight.
    pub fn gate(&mut self, inputs: &[Bit], function: &dyn Fn(usize) -> bool) -> Bit {
        // Each node that it reads, with the bits of the number that it flips.
        let (mut reads, mut count, mut base) = ([(0, 0); MOST_INPUTS], 0, 0);
        for (place, input) in inputs.iter().enumerate() {
            base |= usize::from(input.is_flipped()) << place;
            if input.node() != 0 {
                let at = reads[..count].iter().position(|it| it.0 == input.node()).unwrap_or(count);
                (reads[at], count) = ((input.node(), reads[at].1 | 1 << place), count.max(at + 1));
                self.touch(*input);
            }
        }
        reads[..count].sort_unstable();
        // Its value for zeros is taken out, so that a gate and its complement are one node.
        let is_flipped = function(base);
        let (mut numbers, mut values) = ([base as u8; 1 << MOST_INPUTS], [false; 1 << MOST_INPUTS]);
        loop {
            for (index, &(_, flips)) in reads[..count].iter().enumerate() {
                for row in 1 << index..2 << index {
                    numbers[row] = numbers[row - (1 << index)] ^ flips;
                    values[row] = function(numbers[row].into()) != is_flipped;
                }
            }
            // The inputs that make no difference are dropped, and then the table is made again.
            let all = std::mem::take(&mut count);
            for index in 0..all {
                if (0..1 << all).any(|row| values[row] != values[row ^ 1 << index]) {
                    (reads[count], count) = (reads[index], count + 1);
                }
            }
            if count == all {
                break;
            }
        }
        let bit = match count {
            0 => Bit::FALSE,
            1 => Bit::of(reads[0].0),
            _ => self.find_or_add(&reads[..count], TruthTable::new(&values[..1 << count])),
        };
        self.touch(bit);
        bit.flipped_if(is_flipped)
    }

    fn find_or_add(&mut self, reads: &[(usize, u8)], table: TruthTable) -> Bit {
        if self.is_full() {
            return Bit::FALSE;
        }
        let function = *self.function_numbers.entry(table).or_insert_with(|| {
            self.functions.push(Function::new(table));
            self.functions.len() as u32 - 1
        });
        let inputs = std::array::from_fn(|index| reads.get(index).map_or(0, |it| it.0 as u32));
        let (gate, next) = (Gate { function, inputs }, self.gates.len());
        match *self.nodes.entry(gate).or_insert(next as u32) as usize {
            node if node == next => self.push(gate),
            node => Bit::of(node),
        }
    }

    fn push(&mut self, gate: Gate) -> Bit {
        self.gates.push(gate);
        self.sites.push(None);
        Bit::of(self.gates.len() - 1)
    }

    fn touch(&mut self, bit: Bit) {
        self.sites[bit.node()] = self.sites[bit.node()].or(self.site);
    }

    /// Whether it has reached [`Self::MOST_NODES`]. Its later bits then mean nothing.
    pub fn is_full(&self) -> bool {
        // Each function takes as much room as some ten gates.
        self.gates.len() + 10 * self.functions.len() >= Self::MOST_NODES
    }

    /// `a` XOR `b`.
    pub fn xor(&mut self, a: Bit, b: Bit) -> Bit {
        self.gate(&[a, b], &|both| both == 1 || both == 2)
    }

    /// `a` AND `b`.
    pub fn and(&mut self, a: Bit, b: Bit) -> Bit {
        self.gate(&[a, b], &|both| both == 3)
    }

    /// Whether any of `bits` is 1.
    pub fn any(&mut self, bits: &[Bit]) -> Bit {
        !bits.iter().fold(Bit::TRUE, |none, &bit| self.and(none, !bit))
    }

    /// The XOR of two words, as far as the shorter goes.
    pub fn xor_words(&mut self, a: &[Bit], b: &[Bit]) -> Vec<Bit> {
        a.iter().zip(b).map(|(&a, &b)| self.xor(a, b)).collect()
    }

    /// Puts `bits`, of which there are at most eight, through a table of entries as wide.
    pub fn substitute(&mut self, bits: &mut [Bit], table: &[u8]) {
        let inputs = bits.to_vec();
        for (place, bit) in bits.iter_mut().enumerate() {
            *bit = self.gate(&inputs, &|index| table[index] >> place & 1 == 1);
        }
    }

    /// The sum of two words, bit 0 first, and a carry; and the carry out.
    pub fn add(&mut self, a: &[Bit], b: &[Bit], mut carry: Bit) -> (Vec<Bit>, Bit) {
        let column = |(&a, &b)| {
            let operands = [a, b, carry];
            carry = self.gate(&operands, &|row| row.count_ones() > 1);
            let sum = self.gate(&operands, &|row| row.count_ones() % 2 == 1);
            self.note(Adder { operands, sum, carry });
            sum
        };
        (a.iter().zip(b).map(column).collect(), carry)
    }

    /// Keeps `adder`, unless it has come down to wires.
    fn note(&mut self, adder: Adder) {
        let latest_operand = adder.operands.iter().map(|it| it.node()).max();
        for node in [adder.sum, adder.carry].map(Bit::node) {
            if Some(node) > latest_operand {
                self.adders.entry(node).or_insert(adder);
            }
        }
        if Some(adder.sum.node()) > latest_operand {
            self.sums.entry(adder.sum).or_insert(adder);
        }
    }

    /// Notes the reference's `state` after `round`, where 0 is before the first. A round may have
    /// several, if programs differ in which of them they compute.
    pub fn checkpoint(&mut self, round: usize, state: &[Bit]) {
        self.checkpoints.push((round, state.to_vec()));
    }

    /// Ends the reference.
    pub fn begin_program(&mut self) {
        self.program_start = self.gates.len();
        self.sites.fill(None);
        self.site = None;
    }

    /// Says where in the program the gates from here on come from, such as an address.
    pub fn set_site(&mut self, site: Option<u32>) {
        self.site = site;
    }

    pub(crate) fn len(&self) -> usize {
        self.gates.len()
    }

    /// What `node` computes and from which nodes, unless it is an input or the constant.
    #[inline]
    pub(crate) fn definition(&self, node: usize) -> Option<(&Function, &[u32])> {
        let Gate { function, inputs } = &self.gates[node];
        let function = self.functions.get(*function as usize)?;
        Some((function, &inputs[..function.table.arity]))
    }

    pub(crate) fn reads(&self, node: usize) -> impl Iterator<Item = usize> {
        self.definition(node).into_iter().flat_map(|it| it.1).map(|&input| input as usize)
    }

    /// For each node, whether any of `bits` is computed from it. An adder counts as a whole.
    pub(crate) fn cone(&self, bits: &[Bit]) -> Vec<bool> {
        let mut is_needed = vec![false; self.len()];
        bits.iter().for_each(|bit| is_needed[bit.node()] = true);
        for node in (0..self.len()).rev() {
            if is_needed[node] {
                let twins = self.adders.get(&node).into_iter().flat_map(|it| [it.sum, it.carry]);
                self.reads(node).chain(twins.map(Bit::node)).for_each(|it| is_needed[it] = true);
            }
        }
        is_needed
    }
}
