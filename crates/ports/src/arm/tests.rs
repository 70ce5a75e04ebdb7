//! Tests that change the C, to show what the checks and the figures are worth.

use super::program::{Program, target};
use super::*;

/// The start of `present_ctr`'s body.
const CTR_START: &str = "uint64_t next = read64(counter);";

/// The library with the first `old` in `file` replaced.
fn edited(file: &str, old: &str, new: &str) -> Vec<Source> {
    let edit = |&source: &Source| {
        if source.name != file {
            return source;
        }
        assert!(source.text.contains(old), "{file} has no `{old}`");
        Source { text: source.text.replacen(old, new, 1).leak(), ..source }
    };
    SOURCES.iter().map(edit).collect()
}

fn with_in_ctr(statement: &str) -> Vec<Source> {
    edited("present.c", CTR_START, &format!("{statement} {CTR_START}"))
}

fn ctr16(library: &[Source], form: Form, size: KeySize) -> Result<Row, Error> {
    let cpu = if form.uses_neon() { Cpu::A7 } else { Cpu::M0Plus };
    let qemu = Qemu::new()?;
    Ok(Bench::new(&qemu, library, form, cpu)?.rows(size, &[Scenario::Ctr16], || ())?.remove(0))
}

fn plain(library: &[Source]) -> Row {
    ctr16(library, Form::Plain, KeySize::Bits80).unwrap()
}

#[track_caller]
fn assert_wrong(row: &Row, fault: &str) {
    assert!(row.error.as_ref().is_some_and(|error| error.contains(fault)), "{fault}: {row:?}");
    let figures = [row.code_bytes, row.instructions, row.modelled_cycles];
    assert_eq!((row.verified, figures, row.phases), (false, [None; 3], None));
}

#[test]
#[ignore = "needs arm-none-eabi-gcc and qemu-arm"]
fn planted_faults_are_caught() {
    use Form::{Masked, Neon, Plain};
    let no_carry = "stream[i] = next, next = next >> 32 << 32 | (uint32_t)(next + 1);";
    for (form, file, old, new, fault) in [
        (Plain, "present_keys.c", "round << 30", "round << 15", "present_encrypt on 8 bytes"),
        (Plain, "present.c", "stream[i] = next++;", no_carry, "present_ctr on 72 bytes"),
        (Plain, "present.c", "write64(iv, previous);", "", "the IV or counter is"),
        (Masked, "present_masked.h", "a.share[j] & b.share[i]", "0", "block 0 is"),
        (Neon, "present.c", "i < filled", "i < filled + (filled == 1)", "wrote outside"),
    ] {
        assert_wrong(&ctr16(&edited(file, old, new), form, KeySize::Bits128).unwrap(), fault);
    }
    assert_wrong(&plain(&with_in_ctr("*(volatile int *)4 = 0;")), "it crashed");
}

#[test]
#[ignore = "needs arm-none-eabi-gcc and qemu-arm"]
fn a_branch_on_the_key_or_the_data_is_caught() {
    for secret in ["ctx->round[0].row[0][0]", "data[0]"] {
        let library = with_in_ctr(&format!("if ({secret} & 1) __asm__ volatile(\"nop\");"));
        assert_wrong(&plain(&library), "present_ctr takes a path that depends");
    }
}

#[test]
#[ignore = "needs arm-none-eabi-gcc and qemu-arm"]
fn known_instructions_add_their_bytes_count_and_cycles() {
    // Both have an `asm` statement in the same place, so that the code around it is the same.
    let with = |code: &str| {
        plain(&with_in_ctr(&format!("__asm__ volatile(\".syntax unified; {code}\" ::: \"cc\");")))
    };
    let before = with("nop; nop; nop; nop; nop; nop; nop; nop");
    let after = with(
        "push {r0, r1}; movs r0, #3; 1: ldr r1, [sp]; subs r0, #1; bne 1b; \
         b 2f; nop; 2: pop {r0, r1}",
    );
    let added =
        |figure: fn(&Row) -> Option<u64>| figure(&after).unwrap() - figure(&before).unwrap();
    assert_eq!(added(|row| row.code_bytes), 0);
    assert_eq!(added(|row| row.instructions), (2 + 3 * 3 + 2) - 8);
    assert_eq!(added(|row| row.modelled_cycles), (3 + 1 + 3 * (2 + 1) + (2 + 2 + 1) + 2 + 3) - 8);
}

#[test]
#[ignore = "needs arm-none-eabi-gcc and qemu-arm"]
fn libgcc_counts_and_what_cannot_be_costed_is_an_error() {
    // The M0+ has no division, and libgcc's takes over 100 bytes.
    let division = "volatile size_t divisor = 3; divisor = 1000000 / divisor;";
    let (before, after) = (plain(SOURCES), plain(&with_in_ctr(division)));
    assert!(after.code_bytes.unwrap() > before.code_bytes.unwrap() + 100);
    assert!(after.instructions.unwrap() > before.instructions.unwrap() + 30);

    let library = with_in_ctr("volatile size_t factor = bytes; factor *= factor;");
    let error = ctr16(&library, Form::Plain, KeySize::Bits80).unwrap_err().to_string();
    assert!(error.contains("the Cortex-M0+ model has no cycles for 0x43"), "{error}");
}

#[test]
#[ignore = "needs arm-none-eabi-gcc"]
fn every_form_compiles_with_no_warning() {
    let builds = [Cpu::M0Plus, Cpu::M3, Cpu::A7, Cpu::A7];
    for (&form, cpu) in Form::ALL.iter().zip(builds) {
        let strict = format!("{} -Werror -Wpedantic -Wconversion -Wshadow", target(form, cpu));
        Program::build(SOURCES, strict).unwrap();
    }
}
