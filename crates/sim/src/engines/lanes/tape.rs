//! Turning a graph into a straight list of operations on rows.

use rustc_hash::FxHashMap;

use crate::graph::{Graph, Node, Operation, Term};

/// Operations with no branch, on rows that hold a byte for each lane.
#[derive(Debug, Default)]
pub(crate) struct Tape {
    pub steps: Vec<RowStep>,
    pub tables: Vec<[u8; 256]>,
    /// A table for the low nibble and one for the high.
    pub nibble_tables: Vec<[[u8; 16]; 2]>,
    pub rows: usize,
    pub outputs: usize,
}

/// Sets row `to` from row `from` and `with`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct RowStep {
    pub kind: RowKind,
    pub to: u32,
    pub from: u32,
    pub with: u32,
}

/// What a step does, and so what its `with` is.
#[derive(Clone, Copy, Debug)]
pub(crate) enum RowKind {
    /// The byte's index in the record. It reads no row.
    Input,
    /// Its place among those that the piece before hands on. It reads no row.
    Carried,
    /// The byte's index in the record. It sets no row.
    Output,
    /// The byte. It reads no row.
    Constant,
    /// The second row.
    Combine(Operation),
    /// The byte to add.
    Offset,
    /// Three bytes: a limit, the result below it, and the result from it up.
    Threshold,
    /// Three bytes: a value, the result for it, and the result for any other.
    Match,
    /// The index of two tables of 16, whose results are XORed.
    Nibbles,
    /// The index of a table of 256.
    Table,
}

impl RowStep {
    fn rows_read(&mut self) -> impl Iterator<Item = &mut u32> {
        let count = match self.kind {
            RowKind::Input | RowKind::Carried | RowKind::Constant => 0,
            RowKind::Combine(_) => 2,
            _ => 1,
        };
        [&mut self.from, &mut self.with].into_iter().take(count)
    }
}

impl Tape {
    /// The steps that compute `outputs`, and nothing that they do not need.
    pub fn compile(graph: &Graph, outputs: &[Term]) -> Self {
        let mut builder = Builder {
            graph,
            tape: Self { outputs: outputs.len(), ..Self::default() },
            node_steps: vec![0; graph.nodes.len()],
            term_steps: FxHashMap::default(),
            lookups: FxHashMap::default(),
        };
        // Each output leaves as soon as it is ready, which frees its row.
        let mut waiting: Vec<(usize, &Term)> = outputs.iter().enumerate().collect();
        waiting.sort_by_key(|(_, term)| term.node);
        let mut waiting = waiting.into_iter().peekable();
        for (node, is_needed) in needed(graph, outputs).into_iter().enumerate() {
            if is_needed && node > 0 {
                builder.node_steps[node] = builder.node(graph.nodes[node]);
            }
            while let Some((index, &term)) = waiting.next_if(|(_, term)| term.node as usize == node)
            {
                let from = builder.term(term);
                builder.push(RowKind::Output, from, index as u32);
            }
        }
        builder.tape.share_rows();
        builder.tape
    }

    /// Until now each step had a row of its own. Reusing them keeps the rows in the host's cache.
    fn share_rows(&mut self) {
        const UNSET: u32 = u32::MAX;
        let (mut rows, mut free) = (vec![UNSET; self.steps.len()], Vec::new());
        // Going backwards, a row is taken at its last read and given back where it is set.
        for (index, step) in self.steps.iter_mut().enumerate().rev() {
            if rows[index] != UNSET {
                step.to = rows[index];
                free.push(step.to);
            }
            for read in step.rows_read() {
                let row = &mut rows[*read as usize];
                if *row == UNSET {
                    *row = free.pop().unwrap_or(self.rows as u32);
                    self.rows = self.rows.max(*row as usize + 1);
                }
                *read = *row;
            }
        }
    }
}

fn needed(graph: &Graph, outputs: &[Term]) -> Vec<bool> {
    let mut needed = vec![false; graph.nodes.len()];
    outputs.iter().for_each(|term| needed[term.node as usize] = true);
    for (index, node) in graph.nodes.iter().enumerate().rev() {
        if let (true, Node::Result { operands, .. }) = (needed[index], node) {
            operands.iter().for_each(|term| needed[term.node as usize] = true);
        }
    }
    needed
}

struct Builder<'a> {
    graph: &'a Graph,
    tape: Tape,
    node_steps: Vec<u32>,
    term_steps: FxHashMap<Term, u32>,
    /// How each of the graph's tables is looked up.
    lookups: FxHashMap<u32, (RowKind, u32)>,
}

impl Builder<'_> {
    fn push(&mut self, kind: RowKind, from: u32, with: u32) -> u32 {
        self.tape.steps.push(RowStep { kind, to: 0, from, with });
        self.tape.steps.len() as u32 - 1
    }

    fn node(&mut self, node: Node) -> u32 {
        match node {
            Node::Input(index) => self.push(RowKind::Input, 0, index),
            Node::Carried(index) => self.push(RowKind::Carried, 0, index),
            Node::Result { operation, operands, .. } => {
                let [from, with] = operands.map(|term| self.term(term));
                self.push(RowKind::Combine(operation), from, with)
            }
        }
    }

    fn term(&mut self, term: Term) -> u32 {
        if let Some(constant) = term.known() {
            return self.push(RowKind::Constant, 0, constant.into());
        }
        let from = self.node_steps[term.node as usize];
        if self.graph.is_bare(term) {
            return from;
        }
        if let Some(&step) = self.term_steps.get(&term) {
            return step;
        }
        let cheapest = || cheapest_lookup(self.graph.table(term), &mut self.tape);
        let (kind, with) = *self.lookups.entry(term.table).or_insert_with(cheapest);
        let step = self.push(kind, from, with);
        self.term_steps.insert(term, step);
        step
    }
}

fn cheapest_lookup(table: &[u8; 256], tape: &mut Tape) -> (RowKind, u32) {
    let is = |rule: &dyn Fn(usize) -> u8| (0..256).all(|byte| table[byte] == rule(byte));
    let (first, last) = (table[0], table[255]);
    if is(&|byte| first.wrapping_add(byte as u8)) {
        return (RowKind::Offset, first.into());
    }
    let limit = table.iter().take_while(|&&entry| entry == first).count();
    if is(&|byte| if byte < limit { first } else { last }) {
        return (RowKind::Threshold, u32::from_le_bytes([limit as u8, first, last, 0]));
    }
    let usual = if table[1] == table[2] { table[1] } else { first };
    if let Some(odd) = table.iter().position(|&entry| entry != usual)
        && is(&|byte| if byte == odd { table[odd] } else { usual })
    {
        return (RowKind::Match, u32::from_le_bytes([odd as u8, table[odd], usual, 0]));
    }
    // This takes in shifts, masks and swaps, and S-boxes on either nibble or both.
    let low: [u8; 16] = std::array::from_fn(|nibble| table[nibble]);
    let high: [u8; 16] = std::array::from_fn(|nibble| table[nibble << 4] ^ first);
    if is(&|byte| low[byte & 15] ^ high[byte >> 4]) {
        tape.nibble_tables.push([low, high]);
        return (RowKind::Nibbles, tape.nibble_tables.len() as u32 - 1);
    }
    tape.tables.push(*table);
    (RowKind::Table, tape.tables.len() as u32 - 1)
}
