//! The interpreter and native code give exactly what the stepping engine gives.

use std::collections::HashSet;
use std::mem::discriminant;

use fastrand::Rng;
use isa::{ByteAddress, Cycles, Reg};
use present_bench_sim::{Cause, Engine, Limits, Stop};

use crate::random_program;
use crate::support::{device, devices, finish, finish_on, machine, machine_from_words, page, r};

/// Tests run Cranelift unoptimised, so only one case in `period` is translated.
fn engines(case: usize, period: usize) -> &'static [Engine] {
    let is_native = case.is_multiple_of(period) || std::env::var_os("TRANSLATE_ALL").is_some();
    &[Engine::Interpreter, Engine::Native][..1 + usize::from(is_native)]
}

#[test]
fn on_orderly_programs_cut_short_anywhere() {
    let mut random = Rng::with_seed(1);
    for (case, device) in devices().cycle().take(104).enumerate() {
        let start = machine(device.name, &random_program::source(&mut random, device));
        assert_eq!(
            finish_on(engines(case, 8), &mut start.clone(), &Limits::default()),
            Ok(Stop::Break)
        );
        let mut resumed = start;
        for _ in 0..20 {
            let mut limits = Limits::cycles(resumed.cycles() + Cycles(random.u64(..60)));
            let nearby = Some(ByteAddress(resumed.pc().0 + 2 * random.u32(..40)));
            (limits.until, limits.through) =
                [(nearby, None), (None, nearby), (None, None)][random.usize(..3)];
            _ = finish_on(&[Engine::Interpreter], &mut resumed, &limits);
        }
    }
}

#[test]
fn on_random_words_whatever_goes_wrong() {
    let mut random = Rng::with_seed(2);
    let mut endings = HashSet::new();
    for (case, device) in devices().cycle().take(7000).enumerate() {
        let length = if device.flash_bytes == 2048 && random.bool() { 1024 } else { 60 };
        let words: Vec<u16> = (0..length).map(|_| random_program::word(&mut random)).collect();
        let mut machine = machine_from_words(device, &words);
        for register in Reg::all() {
            let is_pointer_high = [27, 29, 31].contains(&register.number());
            machine.set_register(
                register,
                if is_pointer_high { page(&mut random, device) } else { random.u8(..) },
            );
        }
        machine.protect_static_data(device.sram_end - random.u16(4..200));
        if random.bool() {
            machine.call(ByteAddress(2 * random.u32(..length))).unwrap();
        }
        // Going on after each fault reaches further into the program.
        for _ in 0..4 {
            let limits = Limits::cycles(machine.cycles() + Cycles(random.u64(..400)));
            endings.insert(
                finish_on(engines(case, 29), &mut machine, &limits)
                    .map(Stop::name)
                    .map_err(|fault| discriminant(&fault.cause)),
            );
            machine.jump(ByteAddress(2 * random.u32(..length)));
        }
    }
    assert_eq!(endings.len(), 3 + 13, "every stop but `until`, and every fault, should come up");
}

#[test]
fn on_loops_through_moving_pointers_cut_short_anywhere() {
    let mut random = Rng::with_seed(3);
    let count = if engines(1, 2).len() == 2 { 3000 } else { 52 };
    for device in devices().cycle().take(count) {
        let source =
            format!("again: {} \n rjmp again", random_program::pointer_work(&mut random, device));
        let mut machine = machine(device.name, &source);
        let stop = Some(ByteAddress(2 * random.u32(..60)));
        for round in 0..12 {
            Reg::all().for_each(|register| machine.set_register(register, random.u8(..)));
            for low in [26, 28, 30] {
                let edge = [device.sram_start, device.sram_end - 8][random.usize(..2)];
                let pointer = if random.u8(..4) == 0 { edge } else { device.sram_start + 70 };
                (low..)
                    .zip(pointer.to_le_bytes())
                    .for_each(|(it, byte)| machine.set_register(r(it), byte));
            }
            let mut limits = Limits::cycles(machine.cycles() + Cycles(random.u64(..900)));
            (limits.until, limits.through) =
                [(None, None), (stop, None), (None, stop)][round / 10 * (1 + round % 2)];
            if finish(&mut machine, &limits)
                .is_err_and(|it| !matches!(it.cause, Cause::CycleLimit(_)))
            {
                machine.jump(ByteAddress(0));
                machine.set_sp(device.sram_end);
            }
        }
    }
}

#[test]
fn with_interrupts_that_see_every_flag() {
    let (mut random, device) = (Rng::with_seed(4), device("atmega328p"));
    for _ in 0..if engines(1, 2).len() == 2 { 300 } else { 6 } {
        let source = format!(
            "rjmp start \n .org 0x38 \n {LOG_SREG}
            start: ldi r16, {} \n out 0x27, r16     ; OCR0A
            ldi r16, 2 \n out 0x24, r16 \n sts 0x6e, r16 \n ldi r16, 1 \n out 0x25, r16
            again: {} \n sei \n {} \n jmp again",
            random.u8(120..),
            [26, 28, 30].map(|low| format!("ldi r{low}, 0 \n ldi r{}, 4", low + 1)).join("\n"),
            random_program::pointer_work(&mut random, device),
        );
        let mut machine = machine(device.name, &source);
        let ending = finish(&mut machine, &Limits::cycles(Cycles(60_000)));
        assert!(matches!(ending.unwrap_err().cause, Cause::CycleLimit(_)), "{source}");
        assert!(machine.interrupts()[0].count > 50);
    }
}

/// A handler that folds SREG, as it finds it, into the byte at 0x100.
const LOG_SREG: &str = "push r0 \n push r1 \n in r0, 0x3f \n lds r1, 0x100 \n swap r1 \n add r1, r0
    sts 0x100, r1 \n out 0x3f, r0 \n pop r1 \n pop r0 \n reti";

#[test]
fn an_indirect_jump_can_be_the_outermost_return() {
    let mut machine = machine("atmega328p", "pop r31 \n pop r30 \n nop \n ijmp");
    machine.call(ByteAddress(0)).unwrap();
    assert_eq!(finish(&mut machine, &Limits::default()), Ok(Stop::Return));
}

#[test]
fn a_pointer_into_large_flash_wraps_at_16_bits() {
    let source = "lpm r2, Z+ \n lpm r3, Z+ \n lpm r4, Z \n break \n .org 0x10000 \n .byte 1, 2";
    let mut machine = machine("atmega2560", source);
    [30, 31].into_iter().for_each(|number| machine.set_register(r(number), 0xff));
    assert_eq!(finish(&mut machine, &Limits::default()), Ok(Stop::Break));
    assert_eq!([3, 4].map(|number| machine.register(r(number))), [0x25, 0x90]);
}

#[test]
#[cfg(all(feature = "native", any(target_arch = "x86_64", target_arch = "aarch64")))]
fn only_code_that_proves_hot_is_translated_and_a_later_stop_in_it_holds() {
    let source =
        "again: add r2, r24 \n adc r3, r2 \n adiw r24, 1 \n sbrc r3, 1 \n com r4 \n rjmp again";
    let mut machine = machine("attiny45", source);
    let program = machine.program().clone();
    for (engine, cycles, is_translated) in [
        (Engine::Auto, 1_000_000, false),
        (Engine::Interpreter, 4_000_000, false),
        (Engine::Auto, 7_000_000, true),
    ] {
        _ = finish_on(&[engine], &mut machine, &Limits::cycles(Cycles(cycles)));
        assert_eq!(program.is_translated(), is_translated, "{engine:?} {cycles}");
    }
    let mut limits = Limits::default();
    limits.until = Some(ByteAddress(4));
    machine.jump(ByteAddress(0));
    assert_eq!(finish_on(&[Engine::Auto], &mut machine, &limits), Ok(Stop::Until));
}
