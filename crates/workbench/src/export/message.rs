//! The glue of a hash, a stream cipher or an AEAD: each C function is one call of a routine.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;

use image::Space;
use isa::Reg;
use sim::{Access, Observer};

use super::emit::saved_mask;
use super::moves::parallel_move;
use super::obstacle::Obstacle;
use super::residue::Depth;
use super::router::Router;
use crate::footprint::Footprint;
use crate::harness::config::{Figure, Place, Step};
use crate::harness::{Call, Kind, Passes, Phase, Role, Signature, Verified, Watcher};
use crate::program::call::Slot;

/// A function of the C interface, by what follows the prefix in its name.
pub(super) struct Function {
    pub name: &'static str,
    pub routine: Phase,
    /// In order, as a config's `call` would have them.
    pub parameters: &'static [&'static str],
}

const STATE: &str = "state";
const COUNTER: &str = "u32 counter";

pub(super) fn functions(kind: Kind) -> &'static [Function] {
    const AEAD: &[&str] = &["message", "len(message)", "tag", "ad", "len(ad)", "nonce", "key"];
    const fn new(name: &'static str, routine: Phase, all: &'static [&'static str]) -> Function {
        Function { name, routine, parameters: all }
    }
    match kind {
        Kind::Hash => {
            const {
                &[
                    new("init", Phase::Hash, &[STATE]),
                    new("update", Phase::Hash, &[STATE, "message", "len(message)"]),
                    new("final", Phase::Hash, &[STATE, "digest"]),
                ]
            }
        }
        Kind::Stream => {
            const { &[new("xor", Phase::Encrypt, &["message", "len(message)", "nonce", COUNTER, "key"])] }
        }
        Kind::Aead => {
            const { &[new("encrypt", Phase::Encrypt, AEAD), new("decrypt", Phase::Decrypt, AEAD)] }
        }
        Kind::Block | Kind::Function => &[],
    }
}

impl Function {
    /// The registers in which avr-gcc passes `parameter`, from its low byte.
    fn registers(&self, parameter: &str) -> Option<std::ops::Range<u8>> {
        let mut end = 26;
        self.parameters.iter().find_map(|&own| {
            let registers = end - if own == COUNTER { 4 } else { 2 }..end;
            end = registers.start;
            (own == parameter).then_some(registers)
        })
    }
}

/// The part of the glue that comes from the config, and the size of the routines' state.
pub(super) fn operands(
    verified: &Verified,
    footprint: &Footprint,
    router: &mut Router<'_>,
) -> Result<(String, usize), Obstacle> {
    let (variant, plan) = (&verified.bench.variant, &verified.bench.plan);
    let (signature, functions) = (&variant.signature, functions(variant.kind()));
    if variant.steps().count() != functions.len() {
        return Err(match variant.kind() {
            Kind::Hash => Obstacle::NotIncremental,
            _ => Obstacle::SeveralRoutines,
        });
    }
    if let Some(name) = verified.ragged.iter().find_map(changed_input) {
        return Err(Obstacle::ChangedInput(name));
    }
    let mut states = signature.operands().filter(|(id, it)| {
        matches!(it.role, Role::Scratch | Role::Context)
            && variant.steps().any(|it| it.places.contains_key(id) && !it.figures.contains_key(id))
    });
    let state_bytes = states.next().map_or(0, |(_, it)| it.bytes());
    if let Some((_, other)) = states.next() {
        return Err(Obstacle::FurtherOperand(other.name.clone()));
    }

    let (mut text, mut written) = (format!("#define STATE_BYTES {state_bytes}\n"), BTreeSet::new());
    for ((function, step), call) in functions.iter().zip(variant.steps()).zip(plan.calls()) {
        if !call.returns {
            return Err(Obstacle::NoReturn);
        }
        let Routing { moves, frame, status } = Routing::new(function, step, signature)?;
        let entry = router.static_address(step.entry.get_ref(), Space::Flash)?;
        let frame_bytes = frame.map_or(0, |_| state_bytes);
        let depth = router.depths[call.index].under(frame_bytes).max(Depth::of(frame_bytes));
        let name = function.name;
        _ = writeln!(text, "\n#define {}_DEPTH {depth}\n.macro call_{name}", name.to_uppercase());
        let mut lines = Vec::from_iter(frame.map(|_| "move_sp -STATE_BYTES".to_owned()));
        lines.extend(parallel_move(moves.clone()));
        lines.extend(frame.into_iter().flat_map(|low| point_at_frame(low, &moves)));
        lines.push(format!("call_cipher {entry}"));
        lines.extend(status.first().filter(|&&it| it != 24).map(|it| format!("mov r24, r{it}")));
        lines.extend(status.iter().skip(1).map(|it| format!("or r24, r{it}")));
        lines.push("clr r1".into());
        lines.extend(frame.map(|_| "move_sp STATE_BYTES".to_owned()));
        text.extend(lines.iter().map(|line| format!("    {line}\n")));
        text += ".endm\n";

        let moved = moves.iter().filter(|(to, from)| Some(**to) != **from).map(|it| *it.0);
        written.extend(moved.chain(frame.into_iter().flat_map(|low| [low, low + 1])));
        let own = footprint.registers_written(call.routine).into_iter().filter(|_| !step.is_c);
        written.extend(own.map(Reg::number));
    }
    let saved = saved_mask(written);
    Ok((format!("#define SAVED {saved:#010x}\n{text}"), state_bytes))
}

/// How a function's arguments reach its routine. Registers go by number.
struct Routing {
    /// Each register that the routine takes, with the one that C has its value in. None is zero.
    moves: BTreeMap<u8, Option<u8>>,
    /// The pointer to the state, if that is to be on the stack.
    frame: Option<u8>,
    /// The registers of its status, with r24 first if that is one.
    status: Vec<u8>,
}

impl Routing {
    fn new(function: &Function, step: &Step, signature: &Signature) -> Result<Self, Obstacle> {
        if step.stack_bytes > 0 {
            return Err(Obstacle::StackArguments);
        }
        if !step.constants.is_empty() || !step.aliases.is_empty() {
            return Err(Obstacle::Constants);
        }
        let mut routing = Self { moves: BTreeMap::new(), frame: None, status: Vec::new() };
        let mut taken = BTreeSet::new();
        // The C interface works in place.
        let in_c = |id| signature[id].name.replace("ciphertext", "message");
        for (&id, place) in &step.places {
            let operand = &signature[id];
            let numbers = |all: &[Reg]| Vec::from_iter(all.iter().map(|it| it.number()));
            let (parameter, registers) = match (step.figures.get(&id), place.get_ref()) {
                (Some(Figure::Status), Place::Registers(all)) => {
                    routing.status = numbers(all);
                    routing.status.sort_by_key(|&number| number != 24);
                    continue;
                }
                (Some(&Figure::Length(of)), Place::Registers(all)) => {
                    (format!("len({})", in_c(of)), numbers(all))
                }
                (None, Place::Registers(all)) if operand.is_number => {
                    (COUNTER.into(), numbers(all))
                }
                (None, &Place::Buffer { pointer: Slot::Register(low), offset: 0 })
                    if !operand.is_number && operand.layout.is_big() =>
                {
                    let is_state = matches!(operand.role, Role::Scratch | Role::Context);
                    let name = if is_state { STATE.into() } else { in_c(id) };
                    (name, vec![low.number(), low.number() + 1])
                }
                _ => return Err(Obstacle::Misplaced(operand.name.clone())),
            };
            match function.registers(&parameter) {
                Some(from) if from.len() <= registers.len() => {
                    let from = from.map(Some).chain(std::iter::repeat(None));
                    routing.moves.extend(registers.into_iter().zip(from));
                    taken.insert(parameter);
                }
                Some(_) => return Err(Obstacle::Narrow(operand.name.clone())),
                None if parameter == STATE => routing.frame = registers.first().copied(),
                None => return Err(Obstacle::FurtherOperand(operand.name.clone())),
            }
        }
        match function.parameters.iter().find(|it| !taken.contains(**it)) {
            Some(missing) => Err(Obstacle::Missing(function.name, missing)),
            None => Ok(routing),
        }
    }
}

/// Points the pair from `low` at the state on the stack, by way of a pair that takes constants.
fn point_at_frame(low: u8, taken: &BTreeMap<u8, Option<u8>>) -> Vec<String> {
    let is_free = |it: &u8| !taken.contains_key(it) && !taken.contains_key(&(it + 1));
    let spare = [30, 26, 24, 22, 20, 18].into_iter().find(is_free);
    match spare.filter(|_| low < 16) {
        Some(via) => {
            vec![format!("point_at_stack r{via}, r{}, 1", via + 1), format!("movw r{low}, r{via}")]
        }
        None => vec![format!("point_at_stack r{low}, r{}, 1", low + 1)],
    }
}

/// An input that C declares `const`, if the routines write to it.
fn changed_input(Verified { bench, cases, .. }: &Verified) -> Option<String> {
    struct Guard<'a> {
        signature: &'a Signature,
        cells: BTreeMap<u16, &'a str>,
        changed: Option<&'a str>,
    }
    impl Watcher for Guard<'_> {
        fn begin(&mut self, call: &Call) {
            let also = match call.routine {
                Phase::Hash => "message",
                Phase::Decrypt => "tag",
                _ => "",
            };
            self.cells.clear();
            for placed in call.operands.iter().filter(|it| !it.is_in_registers()) {
                let name = self.signature[placed.id].name.as_str();
                if ["key", "nonce", "ad", also].contains(&name) {
                    self.cells.extend(placed.cells.iter().map(|&cell| (cell, name)));
                }
            }
        }
    }
    impl Observer for Guard<'_> {
        fn wrote(&mut self, access: Access, _: u8) {
            self.changed = self.changed.or(self.cells.get(&access.address).copied());
        }
    }
    let signature = &bench.variant.signature;
    let mut guard = Guard { signature, cells: BTreeMap::new(), changed: None };
    bench.script(Passes::One).observe(cases.first()?, |_| true, &mut guard);
    guard.changed.map(str::to_owned)
}
