//! How avr-gcc names an address in code. A linked program keeps no record of that.

use std::ops::Range;

use isa::{ByteAddress, Flow, Instruction, Opcode, Operand, WordAddress};
use sim::Program;

use super::objects::Objects;

const Z: u8 = 30;
/// How far a compiler is taken to move the instructions of one idiom apart.
const WINDOW: usize = 8;

/// A 16-bit constant that an `ldi` pair loads, or that `subi` and `sbci` add.
#[derive(Clone, Copy)]
pub(super) struct Constant {
    pub value: u32,
    pub is_added: bool,
    pub purpose: Purpose,
}

/// What the next instructions do with a constant.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Purpose {
    ReadsFlash,
    /// It is in Z at this jump.
    Jumps(ByteAddress),
    /// It is in a pointer register, or may be a call's argument.
    Points,
    Unknown,
}

/// The instructions from `address` on, as they lie in flash.
fn following(
    program: &Program,
    address: ByteAddress,
) -> impl Iterator<Item = (ByteAddress, Instruction)> {
    let at = |address: ByteAddress| {
        Some((address, program.instruction(address).filter(|_| in_flash(program, address))?))
    };
    std::iter::successors(at(address), move |&(address, instruction)| {
        at(ByteAddress(address.0 + 2 * u32::from(instruction.words())))
    })
}

fn in_flash(program: &Program, address: ByteAddress) -> bool {
    address.0 < program.device().flash_bytes
}

/// The register and the number of an instruction such as `ldi r24, 5`.
fn immediate(instruction: Instruction, opcode: Opcode) -> Option<(u8, u8)> {
    let mut operands = instruction.operands();
    match (instruction.opcode() == opcode, operands.next()?, operands.next()?) {
        (true, Operand::Reg(register), Operand::Number(number)) => {
            Some((register.number(), number as u8))
        }
        _ => None,
    }
}

/// The constant whose first instruction is at `address`.
pub(super) fn constant_at(program: &Program, address: ByteAddress) -> Option<Constant> {
    let mut code = following(program, address).take(WINDOW);
    let (_, first) = code.next()?;
    let is_added = first.opcode() == Opcode::Subi;
    let [opcode, partner] = if is_added { [Opcode::Subi, Opcode::Sbci] } else { [Opcode::Ldi; 2] };
    let (register, low) = immediate(first, opcode).filter(|(register, _)| register % 2 == 0)?;
    let (_, high) = code.by_ref().take(2).find_map(|(_, instruction)| {
        immediate(instruction, partner).filter(|&(other, _)| other == register + 1)
    })?;
    let value = u16::from_le_bytes([low, high]);

    let purpose = code.find_map(|(at, instruction)| {
        match (instruction.opcode(), instruction.flow(at.word(), program.device())) {
            (Opcode::Lpm | Opcode::Elpm, _) if register == Z => Some(Purpose::ReadsFlash),
            (_, Flow::Jump(_) | Flow::IndirectJump) if register == Z => Some(Purpose::Jumps(at)),
            (Opcode::Ld | Opcode::Ldd | Opcode::St | Opcode::Std, _) if register == Z => {
                Some(Purpose::Points)
            }
            (_, Flow::Call(_) | Flow::Jump(_) | Flow::IndirectCall) => Some(Purpose::Points),
            (_, Flow::Return) => Some(Purpose::Unknown),
            _ => None,
        }
    });
    Some(Constant {
        value: if is_added { value.wrapping_neg() } else { value }.into(),
        is_added,
        purpose: match purpose.unwrap_or(Purpose::Unknown) {
            Purpose::Unknown if register >= 26 => Purpose::Points,
            purpose => purpose,
        },
    })
}

/// Where a pointer to code leads: on a large device, through one of the linker's trampolines.
pub(super) fn landing(program: &Program, objects: &Objects, word: u32) -> Option<ByteAddress> {
    let address = Some(WordAddress(word).byte()).filter(|&at| in_flash(program, at))?;
    let may_be_trampoline = program.device().return_address_bytes() == 3
        && objects.function_around(address).is_none()
        && !objects.is_function(address);
    Some(match program.instruction(address)?.flow(address.word(), program.device()) {
        Flow::Jump(target) if may_be_trampoline => target.byte(),
        _ => address,
    })
}

/// The table of a `switch`, with an entry of one word for each case.
pub(super) struct Switch {
    pub table: Range<u32>,
    /// Whether the entries are `rjmp`s, and not addresses.
    pub is_code: bool,
    /// Where to go on from: the entries themselves, or the addresses that they hold.
    pub cases: Vec<WordAddress>,
}

/// The `switch` that adds the word address `table` to Z at `address`, and leaves by `jump`.
pub(super) fn switch(
    program: &Program,
    objects: &Objects,
    [address, jump]: [ByteAddress; 2],
    table: u32,
) -> Option<Switch> {
    let device = program.device();
    let is_code = match program.instruction(jump)?.flow(jump.word(), device) {
        Flow::IndirectJump => true,
        Flow::Jump(helper) if jumps_through_table(program, helper.byte()) => false,
        _ => return None,
    };
    // Its cases are inside its function. With no symbols, the check of its range counts them.
    let (function, most) = match objects.function_around(address) {
        Some(function) => (function, usize::MAX),
        None => (0..device.flash_bytes, bound_before(program, address)?),
    };
    let start = WordAddress(table).byte().0;
    let end = objects.flash.around(start).end.min(device.flash_bytes);
    let case = |entry: u32| {
        let entry = ByteAddress(entry);
        let (next, target) = if is_code {
            let instruction = program.instruction(entry).filter(|it| it.words() == 1)?;
            let Flow::Jump(target) = instruction.flow(entry.word(), device) else { return None };
            (entry.word(), target.byte())
        } else {
            let word = u16::from_le_bytes(*program.flash()[entry.index()..].first_chunk()?);
            (WordAddress(word.into()), landing(program, objects, word.into())?)
        };
        function.contains(&target.0).then_some(next)
    };
    let cases: Vec<_> = (start..end).step_by(2).take(most).map_while(case).collect();
    Some(Switch { table: start..start + 2 * cases.len() as u32, is_code, cases })
}

/// Whether the code at `address` is libgcc's `__tablejump2__`, which a HEX file does not name.
fn jumps_through_table(program: &Program, address: ByteAddress) -> bool {
    let mut reads_flash = false;
    let end = following(program, address).take(2 * WINDOW).find_map(|(at, instruction)| {
        reads_flash |= matches!(instruction.opcode(), Opcode::Lpm | Opcode::Elpm);
        Some(instruction.flow(at.word(), program.device())).filter(|&flow| flow != Flow::Next)
    });
    reads_flash && end == Some(Flow::IndirectJump)
}

fn bound_before(program: &Program, address: ByteAddress) -> Option<usize> {
    let before = (1..=WINDOW as u32).map_while(|words| address.0.checked_sub(2 * words));
    let mut compared =
        before.filter_map(|at| immediate(program.instruction(ByteAddress(at))?, Opcode::Cpi));
    compared.next().map(|(_, bound)| bound.into())
}
