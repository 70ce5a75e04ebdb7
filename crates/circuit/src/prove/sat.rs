//! Asking a SAT solver for values that tell two bits apart.

use std::collections::{BTreeMap, BTreeSet};

use batsat::{Callbacks, ClauseKind, Lit, Solver, SolverInterface, SolverOpts, lbool};
use fastrand::Rng;
use rustc_hash::FxHashMap;

use crate::bit::Bit;
use crate::circuit::{Circuit, Input};
use crate::function::members;

/// Trying a guess runs the whole circuit, which is dear beside a smaller search.
const FEWEST_GATES_TO_GUESS: usize = 1024;

pub enum Answer {
    Equal,
    /// A value for each input.
    Differ(Vec<bool>),
    Unknown,
}

/// How hard to try.
#[derive(Clone, Copy)]
pub struct Effort<'a> {
    /// Only so many gates are looked at, latest first. The nodes before them may have any values.
    pub gates: usize,
    /// Whether a node that both are computed from may have any value too.
    pub stops_at_shared: bool,
    pub conflicts: usize,
    /// These inputs get random values. That can lead to a difference, but never to a proof.
    pub fixed: Option<Input>,
    pub goes_on: &'a dyn Fn() -> bool,
}

struct Budget<'a> {
    conflicts_left: usize,
    goes_on: &'a dyn Fn() -> bool,
}

impl Callbacks for Budget<'_> {
    fn on_new_clause(&mut self, _: &[Lit], kind: ClauseKind) {
        if kind == ClauseKind::Learnt {
            let goes_on = !self.conflicts_left.is_multiple_of(64) || (self.goes_on)();
            self.conflicts_left = if goes_on { self.conflicts_left.saturating_sub(1) } else { 0 };
        }
    }

    fn stop(&self) -> bool {
        self.conflicts_left == 0
    }
}

/// At most `most` of the gates that `pair` is computed from, latest first, and the nodes that they read.
fn window(
    circuit: &Circuit,
    pair: [Bit; 2],
    most: usize,
    stops_at_shared: bool,
) -> (Vec<usize>, BTreeSet<usize>) {
    const BOTH: u8 = 3;
    let (mut gates, mut leaves) = (Vec::new(), BTreeSet::from([0]));
    // Each node that is still to be looked at, with a bit for each of the two that reads it.
    let mut waiting = BTreeMap::from([(pair[0].node(), 1), (pair[1].node(), 2)]);
    while let Some((node, sides)) = waiting.pop_last() {
        if gates.len() == most
            || circuit.definition(node).is_none()
            || stops_at_shared && sides == BOTH
        {
            leaves.insert(node);
        } else {
            circuit.reads(node).for_each(|read| *waiting.entry(read).or_default() |= sides);
            gates.push(node);
        }
    }
    (gates, leaves)
}

/// Whether `bit` takes fewer than `most` gates.
pub fn is_shallow(circuit: &Circuit, bit: Bit, most: usize) -> bool {
    window(circuit, [bit; 2], most, false).0.len() < most
}

pub fn compare(circuit: &Circuit, pair: [Bit; 2], effort: Effort<'_>) -> Answer {
    let (gates, leaves) = window(circuit, pair, effort.gates, effort.stops_at_shared);
    let budget = Budget { conflicts_left: effort.conflicts, goes_on: effort.goes_on };
    let mut solver = Solver::new(SolverOpts::default(), budget);
    // It first decides the variables that were made last, and so works back from the pair.
    let nodes = leaves.iter().chain(gates.iter().rev());
    let literals =
        FxHashMap::from_iter(nodes.map(|&node| (node, Lit::new(solver.new_var_default(), true))));
    let literal = |bit: Bit| literals[&bit.node()] ^ bit.is_flipped();
    let mut require = |mut clause: Vec<Lit>| _ = solver.add_clause_reuse(&mut clause);

    require(vec![literal(Bit::TRUE)]);
    require(pair.map(literal).into());
    require(pair.map(|bit| literal(!bit)).into());
    let mut random = Rng::with_seed(0);
    let chosen = Vec::from_iter(circuit.inputs.iter().map(|_| random.bool()));
    for (&(node, kind), &value) in circuit.inputs.iter().zip(&chosen) {
        if Some(kind) == effort.fixed && leaves.contains(&node) {
            require(vec![literal(Bit::of(node).flipped_if(!value))]);
        }
    }
    for (node, (function, inputs)) in
        gates.iter().rev().filter_map(|&it| Some((it, circuit.definition(it)?)))
    {
        for cube in function.cubes() {
            let outside = members(cube.mask)
                .map(|it| Bit::of(inputs[it] as usize).flipped_if(cube.row >> it & 1 == 1));
            require(outside.chain([Bit::of(node).flipped_if(!cube.value)]).map(literal).collect());
        }
    }

    let is_whole = leaves.iter().all(|&node| circuit.definition(node).is_none());
    let answer = solver.solve_limited(&[]);
    if answer == lbool::FALSE && effort.fixed.is_none() {
        return Answer::Equal;
    }
    // The values of some inputs, such as a tag's, may be enough whatever the nodes before them are.
    if answer == lbool::TRUE && (is_whole || gates.len() >= FEWEST_GATES_TO_GUESS) {
        let value = |(input, chosen): (&(usize, Input), bool)| match literals.get(&input.0) {
            Some(&literal) => solver.value_lit(literal) == lbool::TRUE,
            None => chosen && input.1 != Input::Flaw,
        };
        let inputs = Vec::from_iter(circuit.inputs.iter().zip(chosen).map(value));
        let is_shown = |values: Vec<u8>| values[0] != values[1];
        if is_whole || is_shown(circuit.evaluate(&inputs).of(&pair.map(|bit| [bit; 8]))) {
            return Answer::Differ(inputs);
        }
    }
    Answer::Unknown
}
