//! The program around the measured routines: its start-up code, and the driver that calls them.

use image::Space;
use isa::{ByteAddress, Flow, Opcode};
use sim::Program;

use super::objects::Objects;
use super::reach::{Reach, Walk};
use super::{DRIVER, ROUTINES, STARTUP, Usage};
use crate::bench::Bench;

/// Adds what they reach, if the program has them. Gives whether it has.
pub(super) fn add(bench: &Bench, usage: &Usage, objects: &Objects, reach: &mut Reach) -> bool {
    let (image, program) = (&bench.loaded.image, &bench.loaded.program);
    let label = |name| {
        let symbol = image.symbol(name).filter(|symbol| symbol.space == Space::Flash)?;
        Some(ByteAddress(symbol.value)).filter(|&address| address < image.flash.end())
    };
    let (reset, main) = (label("__vectors").unwrap_or(ByteAddress(0)), label("main"));
    let is_measured = |address: ByteAddress| reach.code[address.index()] & ROUTINES != 0;
    let starts_at_reset = !is_measured(reset) && runs_for_ever(program, reset);
    if !starts_at_reset && main.is_none_or(is_measured) {
        return false;
    }

    Walk::new(bench, usage, objects, reach, DRIVER).from([main.unwrap_or(reset)]);
    // Code at address 0 may be anything. It is a driver only if it leads to the routines.
    let is_driven = bench.plan.calls().any(|call| reach.code[call.entry.index()] & DRIVER != 0);
    if main.is_none() && !is_driven {
        for users in [&mut reach.code, &mut reach.tables, &mut reach.variables] {
            users.iter_mut().for_each(|users| *users &= ROUTINES);
        }
        return false;
    }
    if starts_at_reset {
        let (stubs, handlers): (Vec<_>, Vec<_>) = (vectors(bench, objects, reach, reset)
            .into_iter())
        .partition(|&handler| jump_target(program, handler) == Some(reset));
        Walk::new(bench, usage, objects, reach, DRIVER).from(handlers);
        if let Some(main) = main {
            let mut walk = Walk::new(bench, usage, objects, reach, STARTUP);
            walk.ends_before.push(main);
            walk.from(stubs.into_iter().chain([reset]));
        } else {
            Walk::new(bench, usage, objects, reach, DRIVER).from(stubs);
        }
    }
    true
}

/// Marks the table of interrupt vectors, and gives where all but the first lead.
fn vectors(
    bench: &Bench,
    objects: &Objects,
    reach: &mut Reach,
    reset: ByteAddress,
) -> Vec<ByteAddress> {
    let program = &bench.loaded.program;
    let mut handlers = Vec::new();
    let mut address = reset;
    while address.0 < objects.flash.around(reset.0).end
        && let Some(instruction) = program.instruction(address)
    {
        let target = jump_target(program, address);
        let is_vector =
            target.is_some() || matches!(instruction.opcode(), Opcode::Reti | Opcode::Nop);
        let is_taken = reach.code[address.index()] | reach.tables[address.index()] != 0;
        if !is_vector || is_taken && address != reset {
            break;
        }
        handlers.extend(target.filter(|_| address != reset));
        let bytes = 2 * usize::from(instruction.words());
        for users in reach.code.iter_mut().skip(address.index()).take(bytes) {
            *users = *users & !DRIVER | STARTUP;
        }
        address.0 += bytes as u32;
    }
    handlers
}

fn jump_target(program: &Program, address: ByteAddress) -> Option<ByteAddress> {
    match program.instruction(address)?.flow(address.word(), program.device()) {
        Flow::Jump(target) => Some(target.byte()),
        _ => None,
    }
}

/// Whether the code at `start` has no `ret` of its own, as code that nothing called cannot have.
fn runs_for_ever(program: &Program, start: ByteAddress) -> bool {
    let device = program.device();
    let mut seen = vec![false; program.flash().len() / 2];
    let mut pending = vec![start.word()];
    while let Some(word) = pending.pop() {
        let is_new = !std::mem::replace(&mut seen[word.index()], true);
        let Some(instruction) = program.instruction(word.byte()).filter(|_| is_new) else {
            continue;
        };
        let next = device.step(word, instruction.words().into());
        match instruction.flow(word, device) {
            Flow::Return => return false,
            Flow::IndirectJump => {}
            _ if matches!(instruction.opcode(), Opcode::Sleep | Opcode::Break) => {}
            Flow::Jump(target) => pending.push(target),
            Flow::Branch(target) => pending.extend([next, target]),
            Flow::Skip => {
                let skipped = program.instruction(next.byte()).map_or(1, |skipped| skipped.words());
                pending.extend([next, device.step(next, skipped.into())]);
            }
            _ => pending.push(next),
        }
    }
    program.instruction(start).is_some()
}
