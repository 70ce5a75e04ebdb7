//! Asking a SAT solver for values that tell two bits apart.

use std::collections::BTreeSet;

use batsat::{Callbacks, ClauseKind, Lit, Solver, SolverInterface, SolverOpts, lbool};
use fastrand::Rng;
use rustc_hash::FxHashMap;

use crate::bit::Bit;
use crate::circuit::{Circuit, Input};
use crate::function::members;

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

pub fn compare(circuit: &Circuit, pair: [Bit; 2], effort: Effort<'_>) -> Answer {
    let (mut leaves, mut gates) = (BTreeSet::from(pair.map(Bit::node)), Vec::new());
    leaves.insert(0);
    while let Some(&latest) =
        leaves.last().filter(|&&it| circuit.definition(it).is_some() && gates.len() < effort.gates)
    {
        leaves.remove(&latest);
        leaves.extend(circuit.reads(latest));
        gates.push(latest);
    }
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
    match solver.solve_limited(&[]) {
        answer if answer == lbool::FALSE && effort.fixed.is_none() => Answer::Equal,
        answer if answer == lbool::TRUE && is_whole => {
            let value = |(input, chosen): (&(usize, Input), bool)| match literals.get(&input.0) {
                Some(&literal) => solver.value_lit(literal) == lbool::TRUE,
                None => chosen && input.1 != Input::Flaw,
            };
            Answer::Differ(circuit.inputs.iter().zip(chosen).map(value).collect())
        }
        _ => Answer::Unknown,
    }
}
