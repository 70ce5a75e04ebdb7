//! The instructions that routines can reach.

use image::Content;
use isa::{ByteAddress, Flow, Operand, WordAddress};

use super::flash::Role;
use super::{Usage, Users, user};
use crate::bench::Bench;
use crate::config::Phase;
use crate::harness::Call;

/// For each byte of flash, the phases that can run it.
///
/// Both sides of every branch count, taken or not. Computed jumps count where runs went.
pub(super) fn code_users(bench: &Bench, usage: &Usage) -> Vec<Users> {
    let mut users = vec![0; usage.executed.len()];
    for call in bench.plan.calls() {
        walk(bench, call, usage, &mut users);
    }
    users
}

fn walk(bench: &Bench, call: &Call, usage: &Usage, users: &mut [Users]) {
    let (program, device) = (&bench.loaded.program, bench.loaded.device());
    let own = user(call.phase);
    let was_run = |address: ByteAddress| usage.executed[address.index()] & own != 0;
    let words = (0..bench.loaded.image.flash.end().0 / 2).map(WordAddress);
    let mut pending: Vec<WordAddress> =
        words.filter(|word| was_run(word.byte())).chain([call.entry.word()]).collect();
    let mut seen = vec![false; users.len() / 2];
    // Where another call of this phase ends, so does this walk: it starts from that call's code too.
    let same_phase = || bench.plan.calls().filter(|other| other.phase == call.phase);

    while let Some(word) = pending.pop() {
        let address = word.byte();
        let is_data =
            bench.loaded.image.span_at(address).is_some_and(|span| span.content != Content::Code);
        let is_end = same_phase().any(|call| call.limits.until == Some(address));
        if std::mem::replace(&mut seen[word.index()], true)
            || (is_data || is_end) && !was_run(address)
        {
            continue;
        }
        let Some(instruction) = program.instruction(address) else { continue };
        for offset in 0..instruction.words() {
            let start = device.step(word, offset.into()).byte().index();
            users[start] |= own;
            users[start + 1] |= own;
        }
        if same_phase().any(|call| call.limits.through == Some(address)) {
            continue;
        }
        let next = device.step(word, instruction.words().into());
        match instruction.flow(word, device) {
            Flow::Return | Flow::IndirectJump => {}
            Flow::Jump(target) => pending.push(target),
            // A call that was run and never came back is followed by something else.
            Flow::Call(target) if was_run(address) && !was_run(next.byte()) => pending.push(target),
            Flow::Branch(target) | Flow::Call(target) => pending.extend([next, target]),
            Flow::Skip => {
                let skipped = program.instruction(next.byte()).map_or(1, |skipped| skipped.words());
                pending.extend([next, device.step(next, skipped.into())]);
            }
            _ => pending.push(next),
        }
    }
}

/// The registers named by reachable code of `phase` that no watched run went through, as a mask.
///
/// Such code could write any of them, and the neighbour of any.
pub(super) fn registers_not_seen(
    bench: &Bench,
    usage: &Usage,
    roles: &[Role],
    phase: Phase,
) -> u32 {
    let mut mask = 0;
    let mut address = 0;
    while let Some(role) = roles.get(address) {
        let is_own = matches!(role, Role::Code(users) if users & user(phase) != 0);
        let instruction =
            bench.loaded.program.instruction(ByteAddress(address as u32)).filter(|_| is_own);
        for operand in instruction
            .filter(|_| usage.executed[address] & user(phase) == 0)
            .into_iter()
            .flat_map(|it| it.operands())
        {
            match operand {
                Operand::Reg(register) => mask |= 0b11 << (register.number() & !1),
                Operand::Pointer(pointer, _) => mask |= 0b11 << pointer.low().number(),
                _ => {}
            }
        }
        address += 2 * usize::from(instruction.map_or(1, |instruction| instruction.words()));
    }
    mask
}
