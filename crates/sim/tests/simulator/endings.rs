//! Stops and faults.

use isa::{ByteAddress, Cycles};
use present_bench_sim::{Limits, Machine, Stop};

use crate::support::{finish, machine, snapshot};

/// The fault's message. The faulting instruction must have changed nothing.
#[track_caller]
fn fault(mut machine: Machine) -> String {
    let limits = Limits::cycles(Cycles(5000));
    let mut before = machine.clone();
    let fault = finish(&mut machine, &limits).unwrap_err();
    while before.instructions() < machine.instructions() {
        before.step(&limits, &mut ()).unwrap();
    }
    assert_eq!(snapshot(&before), snapshot(&machine));
    fault.to_string()
}

#[test]
fn each_fault_gives_the_address_the_instruction_and_the_cause() {
    for (source, message) in [
        (
            "nop \n .word 0x9c01",
            "at 0x0002, `mul r0, r1`: this instruction does not exist on the ATtiny45",
        ),
        (".word 0x940c, 0", "at 0x0000, `jmp 0x0000`: this instruction does not exist"),
        (".word 0x95f8", "at 0x0000, `spm Z+`: this instruction does not exist"),
        (".word 0x91ad", "at 0x0000, `ld r26, X+`: the result is undefined"),
        (".word 0x0001", "at 0x0000: 0x0001 is not an instruction"),
        ("nop", "at 0x0002: the program ran into unprogrammed flash"),
        (".word 0xffff", "at 0x0000: the program ran into unprogrammed flash"),
        (".word 0x9000", "at 0x0000: the program ran into unprogrammed flash"),
        ("spm", "at 0x0000, `spm`: `spm` writes to flash"),
        ("sts 0x160, r0", "at 0x0000, `sts 0x160, r0`: data address 0x0160 is outside memory"),
        ("ld r0, -X", "at 0x0000, `ld r0, -X`: data address 0xffff is outside memory"),
        (
            "ldi r31, 0x10 \n lpm r0, Z+",
            "at 0x0002, `lpm r0, Z+`: flash address 0x1000 is outside memory",
        ),
        ("push r0 \n ret", "at 0x0002, `ret`: the stack left SRAM (0x0060 to 0x015f) at 0x0160"),
        (
            "push r0 \n 1: rcall 1b",
            "at 0x0002, `rcall .-2`: the stack left SRAM (0x0060 to 0x015f) at 0x005f",
        ),
        ("1: nop \n rjmp 1b", "at 0x0000, `nop`: the cycle limit of 5000 was reached"),
    ] {
        let actual = fault(machine("attiny45", source));
        assert!(actual.starts_with(message), "{actual}");
    }
}

#[test]
fn the_stack_may_touch_static_data_and_not_enter_it() {
    let mut guarded = machine("attiny45", "push r0 \n push r0 \n push r0");
    guarded.protect_static_data(0x15e);
    assert_eq!(fault(guarded), "at 0x0004, `push r0`: the stack ran into static data at 0x015d");
}

#[test]
fn break_sleep_and_a_jump_to_itself_are_not_counted() {
    for (last, stop) in [
        ("break", Stop::Break),
        ("sleep", Stop::Halt),
        ("1: rjmp 1b", Stop::Halt),
        ("1: jmp 1b", Stop::Halt),
    ] {
        let mut end = machine("attiny1634", &format!("nop \n {last}"));
        assert_eq!(finish(&mut end, &Limits::cycles(Cycles(1))), Ok(stop));
        assert_eq!((end.cycles(), end.instructions(), end.pc()), (Cycles(1), 1, ByteAddress(2)));
    }
}

#[test]
fn only_the_outermost_return_ends_a_call() {
    for (device, cycles, depth) in [("attiny45", 3 + 4 + 4, 4), ("atmega2560", 4 + 5 + 5, 6)] {
        let mut end = machine(device, "1: ret \n rcall 1b \n ret");
        let top = end.sp();
        end.call(ByteAddress(2)).unwrap();
        assert_eq!(finish(&mut end, &Limits::default()), Ok(Stop::Return));
        assert_eq!((end.cycles().0, end.stack_depth(), end.sp()), (cycles, depth, top));
    }
}
