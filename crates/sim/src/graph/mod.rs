//! A dataflow graph: how each unknown byte comes from the inputs.
//!
//! The symbolic engine builds it by computing with [`Value`]s, and the lanes engine compiles it.

mod address;
mod cut;
mod lowering;
mod operation;
mod provenance;
mod value;

use rustc_hash::FxHashMap;

pub(crate) use self::address::Address;
use self::cut::Recent;
use self::operation::Bounds;
pub(crate) use self::operation::Operation;
use self::provenance::Provenance;
pub(crate) use self::value::Value;

/// With so many nodes and tables, a graph is long enough to be a piece, and fits in the host's cache.
const PIECE_NODES: usize = 1 << 16;
/// With these, a graph stays under about 350 MB.
const MOST_NODES: usize = 1 << 23;
const MOST_SOURCES: usize = 1 << 20;
const MOST_TABLES: usize = 1 << 17;
const MOST_REMEMBERED_RESULTS: usize = 1 << 20;

/// Tables 0 to 255 hold their own number throughout. This one maps each byte to itself.
const IDENTITY: u32 = 256;

/// A byte: a table, looked up at the value of a node.
///
/// So any chain of operations on one unknown byte is exact, and is a single lookup.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Term {
    /// It is 0 for a constant.
    pub node: u32,
    pub table: u32,
}

impl Term {
    pub const fn constant(value: u8) -> Self {
        Self { node: 0, table: value as u32 }
    }

    pub fn known(self) -> Option<u8> {
        u8::try_from(self.table).ok()
    }

    fn new(node: u32, table: u32) -> Self {
        Self { node: if table < IDENTITY { 0 } else { node }, table }
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Node {
    Input(u32),
    /// One of the values that the piece before this one hands on.
    Carried(u32),
    /// `clamp` is the table that holds the result's bounds. It changes no value that can occur.
    Result {
        operation: Operation,
        operands: [Term; 2],
        clamp: u32,
    },
}

pub(crate) struct Graph {
    /// Node 0 stands for no node. The rest are kept only if it is to be compiled or lowered.
    pub nodes: Vec<Node>,
    /// The value of each node for the sample record.
    samples: Vec<u8>,
    has_sample: bool,
    node_count: u32,
    tables: Vec<([u8; 256], Bounds)>,
    table_numbers: FxHashMap<[u8; 256], u32>,
    /// The table that an operation gives, by its operands' tables and whether they share a node.
    results: FxHashMap<(Operation, bool, u32, u32), u32>,
    recent: Option<Recent>,
    provenance: Option<Provenance>,
    /// How many nodes and tables make it a piece.
    piece_size: usize,
    /// It has hit a limit. Terms made since are still sound, but cannot be computed.
    pub is_full: bool,
}

impl Graph {
    /// With a sample record it keeps its nodes, and can be compiled. Without, it keeps only bounds.
    pub fn new(has_sample: bool) -> Self {
        let mut graph = Self {
            nodes: vec![Node::Input(0)],
            samples: vec![0],
            has_sample,
            node_count: 1,
            tables: Vec::new(),
            table_numbers: FxHashMap::default(),
            results: FxHashMap::default(),
            recent: None,
            provenance: None,
            piece_size: PIECE_NODES,
            is_full: false,
        };
        (0..=255).for_each(|constant| _ = graph.number_of([constant; 256]));
        graph.number_of(std::array::from_fn(|byte| byte as u8));
        graph
    }

    /// One that keeps all that it takes to [lower](Self::lower) it.
    pub fn for_circuit() -> Self {
        Self { provenance: Some(Provenance::default()), ..Self::new(false) }
    }

    fn keeps_nodes(&self) -> bool {
        self.has_sample || self.provenance.is_some()
    }

    pub fn table(&self, term: Term) -> &[u8; 256] {
        &self.tables[term.table as usize].0
    }

    /// Whether the term is its node's own value, and so needs no lookup.
    pub fn is_bare(&self, term: Term) -> bool {
        match self.nodes[term.node as usize] {
            Node::Input(_) | Node::Carried(_) => term.table == IDENTITY,
            Node::Result { clamp, .. } => term.table == clamp,
        }
    }

    /// Its value for the sample record.
    pub fn sample(&self, term: Term) -> Option<u8> {
        let value = self.samples.get(term.node as usize).filter(|_| self.has_sample)?;
        Some(self.table(term)[usize::from(*value)])
    }

    pub fn input(&mut self, index: usize, sample: u8) -> Term {
        self.add(Node::Input(index as u32), sample, IDENTITY)
    }

    /// `table`, looked up at the value of `node`.
    pub fn map(&mut self, node: u32, table: [u8; 256]) -> Term {
        match self.number_of(table) {
            Some(table) => Term::new(node, table),
            None => self.anything(),
        }
    }

    pub fn count_ones(&mut self, term: Term) -> Term {
        self.map(term.node, self.table(term).map(|byte| byte.count_ones() as u8))
    }

    pub fn combine(&mut self, operation: Operation, a: Term, b: Term) -> Term {
        let share_a_node = a.node == b.node || a.node == 0 || b.node == 0;
        let key = (operation, share_a_node, a.table, b.table);
        let remembered = self.results.get(&key).copied();
        let Some(table) = remembered.or_else(|| self.work_out(key)) else { return self.anything() };
        if share_a_node || table < IDENTITY {
            return Term::new(a.node.max(b.node), table);
        }
        if let Some(&node) = self.recent.as_ref().and_then(|it| it.nodes.get(&(operation, [a, b])))
        {
            return Term { node, table };
        }
        let sample = self.sample(a).zip(self.sample(b)).map_or(0, |(a, b)| operation.apply(a, b));
        self.add(Node::Result { operation, operands: [a, b], clamp: table }, sample, table)
    }

    #[cold]
    fn work_out(&mut self, key: (Operation, bool, u32, u32)) -> Option<u32> {
        let (operation, share_a_node, a, b) = key;
        let (a, b) = (&self.tables[a as usize], &self.tables[b as usize]);
        let table = self.number_of(if share_a_node {
            std::array::from_fn(|byte| operation.apply(a.0[byte], b.0[byte]))
        } else {
            operation.bounds(a.1, b.1).clamp()
        })?;
        if self.results.len() == MOST_REMEMBERED_RESULTS {
            self.results.clear();
        }
        self.results.insert(key, table);
        Some(table)
    }

    fn number_of(&mut self, table: [u8; 256]) -> Option<u32> {
        if let Some(&number) = self.table_numbers.get(&table) {
            return Some(number);
        }
        let number = self.tables.len();
        (number < MOST_TABLES).then(|| {
            self.tables.push((table, Bounds::of(&table)));
            self.table_numbers.insert(table, number as u32);
            number as u32
        })
    }

    /// A byte of which nothing is known.
    fn anything(&mut self) -> Term {
        self.is_full = true;
        self.input(0, 0)
    }

    fn add(&mut self, node: Node, sample: u8, table: u32) -> Term {
        self.is_full |= self.nodes.len() == MOST_NODES
            || self.provenance.as_ref().is_some_and(|it| it.0.len() > MOST_SOURCES);
        if self.keeps_nodes() && !self.is_full {
            self.nodes.push(node);
            self.samples.push(sample);
        }
        if let Some(recent) = &mut self.recent {
            let definition = match node {
                Node::Input(_) | Node::Carried(_) => None,
                Node::Result { operation, operands, .. } => Some((operation, operands)),
            };
            recent.push(self.node_count, definition);
        }
        self.node_count += 1;
        Term { node: self.node_count - 1, table }
    }

    pub fn is_a_piece(&self) -> bool {
        self.nodes.len() + self.tables.len() >= self.piece_size
    }

    /// Starts the next piece, and moves the `live` terms into it.
    ///
    /// It gives the piece that has ended, and the terms that this must hand on, in order.
    pub fn cut_piece<'a>(&mut self, live: impl Iterator<Item = &'a mut Term>) -> (Self, Vec<Term>) {
        let ended = std::mem::replace(self, Self::new(true));
        let (mut carried, mut moved) = (Vec::new(), FxHashMap::default());
        for term in live.filter(|term| term.known().is_none()) {
            let node = *moved.entry(term.node).or_insert_with(|| {
                let (node, table) = match ended.nodes[term.node as usize] {
                    input @ Node::Input(_) => (input, None),
                    Node::Carried(_) => (Node::Carried(carried.len() as u32), Some(IDENTITY)),
                    Node::Result { clamp, .. } => {
                        (Node::Carried(carried.len() as u32), Some(clamp))
                    }
                };
                carried.extend(table.map(|table| Term { node: term.node, table }));
                self.add(node, ended.samples[term.node as usize], IDENTITY).node
            });
            *term = self.map(node, *ended.table(*term));
        }
        // Handing values on is to be a small part of a piece's work.
        self.piece_size += 8 * (self.nodes.len() + self.tables.len());
        (ended, carried)
    }

    /// Whether execution must stop: further nodes could not be compiled, or not be numbered.
    pub fn is_exhausted(&self) -> bool {
        self.is_full && self.keeps_nodes() || self.node_count > u32::MAX / 2
    }
}
