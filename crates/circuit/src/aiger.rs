//! Writing a claim in the binary AIGER format (Biere, 2007), for other provers.

use rustc_hash::FxHashMap;

use crate::bit::Bit;
use crate::circuit::Circuit;
use crate::function::TruthTable;

/// AND gates, on AIGER's literals: twice a variable, and one more for its complement.
#[derive(Default)]
struct Graph {
    variables: u32,
    gates: Vec<[u32; 3]>,
    known: FxHashMap<[u32; 2], u32>,
}

impl Graph {
    fn and(&mut self, a: u32, b: u32) -> u32 {
        match [a.max(b), a.min(b)] {
            [_, 0] => 0,
            [high, low] if low == 1 || low == high => high,
            [high, low] if low == high ^ 1 => 0,
            [high, low] => *self.known.entry([high, low]).or_insert_with(|| {
                self.variables += 1;
                self.gates.push([2 * self.variables, high, low]);
                2 * self.variables
            }),
        }
    }

    fn select(&mut self, condition: u32, chosen: u32, other: u32) -> u32 {
        if chosen == other {
            return chosen;
        }
        let sides = [self.and(condition, chosen), self.and(condition ^ 1, other)];
        self.and(sides[0] ^ 1, sides[1] ^ 1) ^ 1
    }

    /// The rows of `table` from `first` on that `inputs` choose among.
    fn look_up(&mut self, table: &TruthTable, inputs: &[u32], first: usize) -> u32 {
        let Some((&last, rest)) = inputs.split_last() else { return table.at(first).into() };
        let [other, chosen] =
            [0, 1 << rest.len()].map(|half| self.look_up(table, rest, first + half));
        self.select(last, chosen, other)
    }
}

impl Circuit {
    /// A miter: its one output is 1 for just those inputs that break `claim`.
    ///
    /// The inputs are in the order that they were added. Nothing that a proof found is in it.
    pub fn aiger(&self, claim: &[[Bit; 2]]) -> Vec<u8> {
        let (mut graph, mut literals) = (Graph::default(), vec![0; self.len()]);
        for &(node, _) in &self.inputs {
            graph.variables += 1;
            literals[node] = 2 * graph.variables;
        }
        for (node, is_needed) in self.cone(claim.as_flattened()).into_iter().enumerate() {
            if let Some((function, _)) = self.definition(node).filter(|_| is_needed) {
                let inputs = Vec::from_iter(self.reads(node).map(|input| literals[input]));
                literals[node] = graph.look_up(&function.table, &inputs, 0);
            }
        }
        let holds = claim.iter().fold(1, |all, pair| {
            let [a, b] = pair.map(|bit| literals[bit.node()] ^ u32::from(bit.is_flipped()));
            let are_equal = graph.select(a, b, b ^ 1);
            graph.and(all, are_equal)
        });

        let (inputs, gates) = (self.inputs.len(), graph.gates.len());
        let mut bytes =
            format!("aig {} {inputs} 0 1 {gates}\n{}\n", graph.variables, holds ^ 1).into_bytes();
        for mut difference in
            graph.gates.iter().flat_map(|&[own, high, low]| [own - high, high - low])
        {
            while difference >= 0x80 {
                bytes.push(difference as u8 | 0x80);
                difference >>= 7;
            }
            bytes.push(difference as u8);
        }
        bytes
    }
}
