//! What each instruction costs, by the manual.

use crate::support::run;

/// The cycles of `source`, after pointers are set to SRAM and Z to the instruction after it.
fn cost(device: &str, source: &str) -> u64 {
    let z = if source.contains("ijmp") || source.contains("icall") { "pm(1f)" } else { "0x210" };
    let prologue = format!(
        "ldi r27, 2 \n ldi r26, 16 \n movw r28, r26 \n ldi r30, lo8({z}) \n ldi r31, hi8({z})"
    );
    run(device, &format!("{prologue} \n {source} \n 1: break")).cycles().0 - 5
}

#[test]
fn instructions_cost_the_same_on_every_device_that_has_them() {
    let one = "nop; wdr; movw r0, r2; in r0, 0x3f; out 0x3f, r0; swap r0; sec; bld r0, 1; breq 1f";
    let two = "adiw r24, 1; sbiw r24, 1; sbi 0x14, 0; cbi 0x14, 0; push r0; lds r0, 0x200; sts 0x200, r0; \
        rjmp 1f; ijmp; brne 1f; ld r0, X; ld r0, X+; ld r0, -X; ld r0, Y; ld r0, Y+; ld r0, -Z; ldd r0, Z+9; \
        st X, r0; st X+, r0; st -Y, r0; st Z, r0; std Y+9, r0";
    for device in ["attiny85", "attiny1634", "atmega328p", "atmega128", "atmega2560"] {
        for (sources, cycles) in
            [(one, 1), (two, 2), ("lpm; lpm r0, Z; lpm r0, Z+", 3), ("push r0 \n pop r0", 4)]
        {
            sources.split(';').for_each(|source| {
                assert_eq!(cost(device, source), cycles, "{source} on {device}")
            });
        }
    }
    let large = "mul r0, r1; muls r16, r17; mulsu r16, r17; fmul r16, r17; fmuls r16, r17; fmulsu r16, r17; eijmp";
    for (sources, cycles) in [(large, 2), ("jmp 1f; elpm; elpm r0, Z; elpm r0, Z+", 3)] {
        sources
            .split(';')
            .for_each(|source| assert_eq!(cost("atmega2560", source), cycles, "{source}"));
    }
}

#[test]
fn calls_and_returns_cost_one_more_with_three_byte_addresses() {
    for (source, two_bytes, three_bytes) in [
        ("rcall 1f", 3, 4),
        ("icall", 3, 4),
        ("call 1f", 4, 5),
        ("rcall 2f \n rjmp 1f \n 2: ret", 3 + 4 + 2, 4 + 5 + 2),
        ("rcall 2f \n rjmp 1f \n 2: reti", 3 + 4 + 2, 4 + 5 + 2),
    ] {
        assert_eq!(
            (cost("atmega128", source), cost("atmega2560", source)),
            (two_bytes, three_bytes),
            "{source}"
        );
    }
    assert_eq!(cost("atmega2560", "eicall"), 4);
}

#[test]
fn a_skip_costs_a_cycle_for_each_word_that_it_passes() {
    for skip in ["cpse r0, r1", "sbrc r0, 0", "sbrs r27, 1", "sbic 0x14, 0"] {
        assert_eq!(cost("attiny1634", &format!("{skip} \n lpm")), 2, "{skip}");
        assert_eq!(cost("attiny1634", &format!("{skip} \n sts 0x200, r0")), 3, "{skip}");
    }
    for no_skip in ["cpse r0, r27", "sbrs r0, 0", "sbrc r27, 1", "sbis 0x14, 0"] {
        assert_eq!(cost("attiny1634", &format!("{no_skip} \n lpm")), 1 + 3, "{no_skip}");
    }
}
