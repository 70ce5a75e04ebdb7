//! Scenarios on programs of every form, and on routines that are a mode themselves.

use std::path::Path;

use image::{Disk, Image, intel_hex};
use isa::Device;
use peers::Gcc;
use present_bench_workbench::{
    Error, Inspection, Measurement, Reference, Scenario, Settings, Templates,
};

use crate::toy::{TOY, TOY_ROUTINE, TOY_SOURCE, Toy, toy};

fn inspect(toy: &Toy, scenario: Scenario) -> Result<Inspection, Error> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../asm/modes");
    let mut settings = Settings::default();
    (settings.scenario, settings.templates) = (scenario, Some(Templates::load(&folder, &Disk)?));
    Inspection::new(&toy.variants()?[0], &settings)
}

#[track_caller]
fn row(toy: &Toy, scenario: Scenario) -> Measurement {
    inspect(toy, scenario).unwrap_or_else(|it| panic!("{scenario}: {it}")).measurement().clone()
}

#[track_caller]
fn why_skipped(toy: &Toy, scenario: Scenario) -> String {
    match inspect(toy, scenario).map(|it| it.measurement().clone()) {
        Err(Error::Unsuited(reason)) => reason,
        other => panic!("it is not skipped: {other:?}"),
    }
}

fn through_the_glue() -> impl Iterator<Item = Scenario> {
    Scenario::all()[1..].iter().copied()
}

/// The toy cipher, with `program` in place of its source.
fn toy_in(name: &str, program: impl AsRef<[u8]>, routines: &str) -> Toy {
    Toy::default().with("toy.toml", TOY.replace("toy.S", name) + routines).with(name, program)
}

fn assembled(source: &str) -> Image {
    asm::assemble_text(source, Device::named("attiny45").unwrap()).unwrap()
}

/// Its key is at 0x60 and its block at 0x62, and its routines are at 0 and 16.
const IN_SRAM: &str = "
encrypt: rcall load\n add r2, r4\n add r3, r5\n
store: sts state+2, r2\n sts state+3, r3\n ret
.section .text.decrypt
decrypt: rcall load\n sub r2, r4\n sub r3, r5\n rjmp store
.section .text.load
load: lds r4, state\n lds r5, state+1\n lds r2, state+2\n lds r3, state+3\n ret\n";

fn in_sram(entries: [&str; 2], [key, block]: [&str; 2]) -> String {
    let routine = |name, entry| {
        format!("{name} = {{ entry = '{entry}', key = '{key}', block = '{block}' }}\n")
    };
    routine("encrypt", entries[0]) + &routine("decrypt", entries[1])
}

#[track_caller]
fn assert_alike(source: &Toy, other: &Toy) {
    for scenario in through_the_glue() {
        let [ours, theirs] = [source, other].map(|it| row(it, scenario));
        let figures = |it: &Measurement| (it.cycles, it.flash.code, it.sram.total, it.device);
        assert_eq!(figures(&ours), figures(&theirs), "{scenario}");
        assert_eq!(theirs.warnings, [""; 0], "{scenario}");
    }
}

#[test]
fn one_cipher_has_the_same_figures_as_source_as_hex_and_as_avrasm2() {
    let (text, by_name) = (
        format!(".lcomm state, 4\n{IN_SRAM}"),
        in_sram(["encrypt", "decrypt"], ["state", "state+2"]),
    );
    let (source, hex) = (toy(&by_name, &text), intel_hex::write(&assembled(&text).flash));
    assert_alike(&source, &toy_in("toy.hex", hex, &in_sram(["0", "16"], ["0x60", "0x62"])));
    let atmel = format!(".dseg\nstate: .byte 4\n.cseg\n{}", IN_SRAM.replace(".section", ";"));
    assert_alike(&source, &toy_in("toy.asm", atmel, &by_name));
}

#[test]
fn a_library_pays_for_dead_code_only_where_a_linker_would_keep_it() {
    let flash = |rest: &str| {
        row(&toy(TOY_ROUTINE, &format!("{TOY_SOURCE}{rest}")), Scenario::Ctr16).flash.total
    };
    assert_eq!(flash("nop\n"), flash("") + 2);
    assert_eq!(flash(".section .text.unused\nnop\n"), flash(""));
}

#[test]
#[ignore = "needs avr-gcc"]
fn one_cipher_has_the_same_figures_as_source_and_as_elf_with_a_driver() {
    let text = format!(".global encrypt\n.lcomm state, 4\n{IN_SRAM}");
    let driver = "void encrypt(void); volatile char mine[9] = {1}; int main(void) { encrypt(); return mine[0]; }";
    let built = Gcc::new("attiny45").file("toy.S", &text).file("main.c", driver).build().unwrap();
    let routines = in_sram(["encrypt", "decrypt"], ["state", "state+2"]);
    let (source, elf) =
        (toy(&routines, &text), toy_in("toy.elf", std::fs::read(&built.elf).unwrap(), &routines));
    assert_alike(&source, &elf);
    let [ours, theirs] = [&source, &elf].map(|it| row(it, Scenario::Cbc128));
    assert_eq!(
        (ours.flash.total, 10),
        (theirs.flash.total, theirs.sram.driver.next_multiple_of(2))
    );
}

#[test]
fn a_masked_hex_file_pays_for_the_wrapper_as_its_source_does() {
    let source = "encrypt: rcall random\n eor r2, r24\n eor r4, r24\n eor r2, r6\n eor r3, r7\n\
        eor r4, r8\n eor r5, r9\n ret\nrandom: ret\n";
    let config = |program: &str, entry: &str, random: &str| {
        let routine = format!("{{ entry = '{entry}', key = 'r6..r9', block = 'r2..r5' }}");
        let config = format!(
            "cipher = 'xor'\ndevice = 'atmega328p'\nprogram = '{program}'\nshares = 2\n\
             random = '{random}'\nencrypt = {routine}\ndecrypt = {routine}\n\
             vectors = [{{ key = '1020', plaintext = '0102', ciphertext = '1122' }}]"
        );
        let hex = intel_hex::write(&assembled(source).flash);
        toy("", source).with("toy.toml", config).with("toy.hex", hex)
    };
    assert_alike(&config("toy.S", "encrypt", "random"), &config("toy.hex", "0", "16"));
}

#[test]
fn a_hex_files_driver_is_in_no_figure() {
    let routines = |at| format!("encrypt = {{ entry = {at}, key = 'r4..r5', block = 'r2..r3' }}");
    let hex = |source: &str| intel_hex::write(&assembled(source).flash);
    let driven = hex(&format!("start: rcall encrypt\n rjmp start\n{TOY_SOURCE}"));
    let [alone, driven] = [(hex(TOY_SOURCE), 0), (driven, 4)]
        .map(|(hex, at)| row(&toy_in("toy.hex", hex, &routines(at)), Scenario::Ctr16).flash);
    assert_eq!((driven.total, driven.driver + driven.startup), (alone.total, 4));
}

#[test]
fn code_that_does_not_return_costs_what_it_would_with_a_ret() {
    let config = |setup: &str, encrypt: &str, decrypt: &str| {
        format!(
            "context_bytes = 2\n\
             setup = {{ entry = 'setup', key = 'r6..r7', context = 'r4..r5'{setup} }}\n\
             encrypt = {{ entry = 'encrypt', context = 'r4..r5', block = 'r2..r3'{encrypt} }}\n\
             decrypt = {{ entry = 'decrypt', context = 'r4..r5', block = 'r2..r3'{decrypt} }}\n"
        )
    };
    let source = |end: &str| {
        format!(
            "copy: movw r4, r6\n ret\nsetup: ldi r16, 3\n1: rcall copy\n dec r16\n brne 1b\n{end}\
             encrypt: add r2, r4\nlast: add r3, r5\n{end}.section .text.decrypt\n\
             decrypt: sub r2, r4\n sub r3, r5\n{end}.section .text.end\nend: rjmp end\n"
        )
    };
    let ends = config(", until = 'encrypt'", ", through = 'last'", ", until = 'end'");
    assert_alike(&toy(&config("", "", ""), &source("ret\n")), &toy(&ends, &source("")));
}

#[test]
fn a_whole_program_does_not_take_the_glues_stack_away() {
    let source = |set_sp: &str, end: &str| {
        format!(
            "encrypt: ldi r16, 0x5f\n {set_sp}\n rcall both\n{end}\nboth: add r2, r4\n add r3, r5\n ret"
        )
    };
    let whole =
        toy(&format!("{TOY_ROUTINE}until = 'end'"), &source("out 0x3d, r16", "end: rjmp end"));
    let called = toy(TOY_ROUTINE, &source("nop", "ret"));
    assert_eq!(row(&whole, Scenario::Ctr16).cycles, row(&called, Scenario::Ctr16).cycles);
}

#[test]
fn another_config_judges_the_modes() {
    let config =
        format!("same_as = 'other.toml'\ndevice = 'attiny45'\nprogram = 'toy.S'\n{TOY_ROUTINE}");
    let same = toy("", TOY_SOURCE).with("other.toml", format!("{TOY}{TOY_ROUTINE}"));
    assert_eq!(
        row(&same.with("toy.toml", config), Scenario::Ctr128).checked.against,
        Reference::SameAs
    );
}

#[test]
fn a_setup_may_keep_the_key_in_the_programs_own_variables() {
    let source = format!(
        "setup: sts 0x60, r4\n sts 0x61, r5\n ret\nload: lds r4, 0x60\n lds r5, 0x61\n{TOY_SOURCE}"
    );
    for context in ["", ", context = '0x60'"] {
        let routines = format!(
            "setup = {{ entry = 'setup', key = 'r4..r5'{context} }}\n\
             encrypt = {{ entry = 'load', block = 'r2..r3'{context} }}"
        );
        // Its own 2 bytes, the key, the counter and the data.
        assert_eq!(row(&toy(&routines, &source), Scenario::Ctr128).sram.data, 2 + 2 + 2 + 128);
    }
}

#[test]
fn a_directions_own_key_schedule_runs_once_and_counts_as_setup() {
    let source = format!("{TOY_SOURCE}negate: neg r4\n neg r5\nsetup: ret\n");
    let schedule = "before = [{ entry = 'negate', counts = 'setup' }]";
    for (top, place) in [
        ("", "key"),
        (
            "context_bytes = 2\nsetup = { entry = 'setup', key = 'r4..r5', context = 'r4..r5' }\n",
            "context",
        ),
    ] {
        let places = format!("entry = 'encrypt', {place} = 'r4..r5', block = 'r2..r3'");
        let routines =
            format!("{top}encrypt = {{ {places} }}\ndecrypt = {{ {places}, {schedule} }}");
        let [one, many, ctr] = [Scenario::Block, Scenario::Cbc128, Scenario::Ctr128]
            .map(|it| row(&toy_in("toy.asm", &source, &routines), it).cycles);
        assert_eq!((one.setup, one.encrypt), (many.setup, one.decrypt));
        assert!(ctr.setup < many.setup);
        // A library has no place for it but in each call, and its row says what firmware pays.
        let exported = row(&toy(&routines, &source), Scenario::Block).cycles;
        assert!(exported.decrypt > exported.encrypt);
    }
}

#[test]
fn round_keys_from_elsewhere_and_values_in_registers_go_through_the_glue() {
    let external = TOY.replace("key =", "context =") + &TOY_ROUTINE.replace("key", "context");
    assert_eq!(
        row(&toy("", TOY_SOURCE).with("toy.toml", external), Scenario::Ctr128).cycles.setup,
        None
    );
    let by_value =
        "scratch = { spare = 3 }\nencrypt.call = 'u16 block = f(u16 block, u16 key, spare)'";
    let source = "f: movw r30, r20\n std Z+2, r22\n ldd r0, Z+2\n add r24, r0\n add r25, r23\n ret";
    assert_eq!(row(&toy(by_value, source), Scenario::Ctr16).blocks, 8);
}

#[test]
fn a_program_with_no_flash_to_spare_moves_to_a_larger_device() {
    let hex = intel_hex::write(&assembled(&format!("{TOY_SOURCE}.org 4094\n.word 1")).flash);
    let full = toy_in("toy.hex", hex, &TOY_ROUTINE.replace("'encrypt'", "0"));
    assert_eq!(row(&full, Scenario::Ctr16).device, "attiny85");
}

#[test]
fn what_the_glue_cannot_do_is_skipped_with_the_reason() {
    let in_registers = "setup = { entry = 'setup', key = 'r24..r25' }\n\
        encrypt = { entry = 'encrypt', block = 'r2..r3' }";
    let keeps_key_in_z = "setup: movw r30, r24\n ret\nencrypt: add r2, r30\n add r3, r31\n ret";
    let reason = why_skipped(&toy(in_registers, keeps_key_in_z), Scenario::Ctr16);
    assert!(reason.contains("keeps no register between calls"), "{reason}");
    assert_eq!(why_skipped(&toy(TOY_ROUTINE, TOY_SOURCE), Scenario::Block), "it does not decrypt");
}

/// From NIST SP 800-38A, F.2.1 and F.5.1.
const KEY: &str = "2b7e151628aed2a6abf7158809cf4f3c";
const PLAINTEXT: &str = "6bc1bee22e409f96e93d7e117393172aae2d8a571e03ac9c9eb76fac45af8e51\
                         30c81c46a35ce411e5fbc1191a0a52eff69f2445df4f9b17ad2b417be66c3710";
const CBC: [&str; 2] = [
    "000102030405060708090a0b0c0d0e0f",
    "7649abac8119b246cee98e9b12e9197d5086cb9b507219ee95db113a917678b2\
     73bed6b8e3c1743b7116e69e222295163ff1caa1681fac09120eca307586e1a7",
];
const CTR: [&str; 2] = [
    "f0f1f2f3f4f5f6f7f8f9fafbfcfdfeff",
    "874d6191b620e3261bef6864990db6ce9806f66b7970fdff8617187bb9fffdff\
     5ae4df3edbd5d35e5b4f09020db03eab1e031dda2fbe03d1792170a0f3009cee",
];
const EXPAND: &str = "context_bytes = 176\nsetup.call = 'expand(context, key)'\n";

fn compiled_aes() -> impl Fn(&str) -> Toy {
    let built = Gcc::new("atmega128").flags(["-Os"]).file("aes.c", include_str!("aes.c")).build();
    let elf = std::fs::read(&built.unwrap().elf).unwrap();
    move |rest| {
        let config = format!("cipher = 'aes128'\nprogram = 'aes.elf'\n{rest}");
        Toy::default().with("toy.toml", config).with("aes.elf", &elf)
    }
}

#[test]
#[ignore = "needs avr-gcc"]
fn the_glue_round_a_compiled_aes_gives_nists_answers() {
    let aes = compiled_aes()(&format!(
        "{EXPAND}encrypt.call = 'encrypt(context, block)'\ndecrypt.call = 'decrypt(context, block)'"
    ));
    for (scenario, function, count, [iv, ciphertext]) in
        [(Scenario::Cbc128, "glue_cbc_encrypt", 4, CBC), (Scenario::Ctr128, "glue_ctr", 64, CTR)]
    {
        let inspection = inspect(&aes, scenario).unwrap();
        let image = &inspection.loaded().image;
        let [init, mode] = ["glue_init", function].map(|name| image.symbol(name).unwrap().value);
        let config = format!(
            "device = 'atmega128'\nprogram = 'all.hex'\nscratch = {{ keys = 176 }}\n\
             function.call = ['{init}(keys, key)', '{mode}(keys, iv, data, {count})']\n\
             [[vectors]]\nin = {{ key = '{KEY}', iv = '{iv}', data = '{PLAINTEXT}' }}\n\
             out = {{ data = '{ciphertext}' }}"
        );
        let all = Toy::default().with("all.hex", intel_hex::write(&image.flash));
        assert_eq!(row(&all.with("toy.toml", config), Scenario::Core).checked.cases, 1);
    }
}

#[test]
#[ignore = "needs avr-gcc"]
fn compiled_ciphers_of_the_usual_shapes_count_no_driver() {
    let aes = compiled_aes();
    let own_keys = "setup.call = 'set_key(key)'\nencrypt.call = 'encrypt_own(block)'\n\
        decrypt.call = 'decrypt_own(block)'";
    for (routines, scenario) in [
        (own_keys, Scenario::Cbc128),
        ("encrypt.call = 'encrypt_to(output, block, key)'", Scenario::Ctr16),
    ] {
        let [core, glued] = [Scenario::Core, scenario].map(|it| row(&aes(routines), it));
        let outside = |it: &Measurement| (it.flash.startup, it.flash.driver, it.sram.driver);
        assert_eq!((outside(&core), &glued.warnings[..]), (outside(&glued), &[][..]));
        assert!((100..500).contains(&(glued.flash.total - core.flash.total)));
    }
}

fn nist_vector([iv, ciphertext]: [&str; 2]) -> String {
    format!(
        "vectors = [{{ key = '{KEY}', iv = '{iv}', plaintext = '{PLAINTEXT}', ciphertext = '{ciphertext}' }}]\n"
    )
}

#[test]
#[ignore = "needs avr-gcc"]
fn a_routine_that_is_cbc_is_judged_on_whole_blocks_and_runs_its_own_scenario() {
    let routines = "encrypt.call = 'cbc_encrypt(context, iv, message, len(message))'\n\
        decrypt.call = 'cbc_decrypt(context, iv, message, len(message))'";
    let aes = compiled_aes();
    let cbc = aes(&format!("mode = 'CBC'\n{}{EXPAND}{routines}", nist_vector(CBC)));
    let own = row(&cbc, Scenario::Cbc128);
    assert_eq!((own.lengths[0].bytes, own.cycles.decrypt.is_some()), (128, true));
    assert_eq!(why_skipped(&cbc, Scenario::Ctr16), "its routines are CBC, so it runs only cbc-128");
    aes(&format!("mode = 'ctr'\n{EXPAND}{routines}")).assert_fails("expected");
}

#[test]
#[ignore = "needs avr-gcc"]
fn a_routine_that_is_ctr_must_carry_through_the_whole_block() {
    let aes = compiled_aes();
    let ctr = |width| {
        let call = format!("ctr(context, nonce, ciphertext, message, len(message), u8 {width})");
        aes(&format!("mode = 'ctr'\n{}{EXPAND}encrypt.call = '{call}'", nist_vector(CTR)))
    };
    let [short, long] = [Scenario::Ctr16, Scenario::Ctr128].map(|it| row(&ctr(16), it).cycles);
    assert_eq!((Some(short.total), long.decrypt), (short.encrypt, long.encrypt));
    ctr(4).assert_fails(&"ff".repeat(16));
}

/// CTR for a cipher whose block is a byte, to which it adds the key.
const TOY_CTR: &str = "ctr: sbiw r24, 1\n brcs 1f\n mov r0, r2\n add r0, r4\n inc r2\n\
    ld r3, X\n eor r3, r0\n st X+, r3\n rjmp ctr\n1: ret";

#[test]
fn a_mode_needs_no_model_and_only_a_block_cipher_has_one() {
    let config = |cipher: &str| {
        let config = format!(
            "cipher = '{cipher}'\nmode = 'ctr'\ndevice = 'attiny25'\nprogram = 'toy.S'\n\
             vectors = [{{ key = '10', nonce = '01', message = '00ff', ciphertext = '11ed' }}]\n\
             [encrypt]\nentry = 'ctr'\nkey = 'r4'\n\
             places = {{ iv = 'r2', message = '*X', 'len(message)' = 'r24..r25' }}"
        );
        toy("", TOY_CTR).with("toy.toml", config)
    };
    assert_eq!(row(&config("toy"), Scenario::Ctr16).cycles.total.0, 16 * 13 + 8);
    assert_eq!(row(&config("toy"), Scenario::Ctr128).device, "attiny45");
    assert!(why_skipped(&config("toy"), Scenario::CCall).contains("only ctr-16 and ctr-128"));
    config("chacha20").assert_refused("toy.toml:2: only a block cipher has a `mode`");
}
