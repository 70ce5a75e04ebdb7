//! The registers that code may write although no run saw it do so.

use isa::{ByteAddress, Operand};

use super::flash::Role;
use super::{Usage, user};
use crate::bench::Bench;
use crate::config::Phase;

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
