//! The glue of hashes, stream ciphers and AEAD, for conventions that no bundled variant has.

use serde_json::Value;

use crate::support::Folder;

const HASH: &str = "kind = 'hash'\ndevice = 'attiny45'\nprogram = 'toy.S'\nscratch = { sum = 1 }
vectors = [{ message = '0102', digest = '08' }]
[hash]
entry = 'update'
places = { sum = '*r2', message = '*r24', 'len(message)' = 'r20..r23' }
before = [{ entry = 'init', counts = 'hash', places = { sum = '*Y' } }]
after = [{ entry = 'final', counts = 'hash', places = { sum = '*r22', digest = '*r24' } }]";

/// The digest is 5 plus the sum of the bytes.
const SUM: &str = "
init:   ldi r16, 5\n st Y, r16\n ret
update: movw r26, r2\n movw r30, r24\n ld r0, X\n rjmp 2f
1:      ld r1, Z+\n add r0, r1
2:      subi r20, 1\n sbci r21, 0\n sbci r22, 0\n sbci r23, 0\n brcc 1b\n st X, r0\n ret
final:  movw r26, r22\n ld r0, X\n movw r26, r24\n st X, r0\n ret
";

const STREAM: &str =
    "kind = 'stream'\ndevice = 'attiny45'\nprogram = 'toy.S'\nscratch = { pad = 1 }
vectors = [{ key = '01', nonce = '02', counter = 4, message = '10', ciphertext = '17' }]
[encrypt]
entry = 'xor'
places = { pad = '*r4', key = '*X', nonce = '*Y', counter = 'r22..r25', message = '*Z', \
ciphertext = '*r6', 'len(message)' = 'r16..r17' }";

/// The keystream is the sum of the key, the nonce and the counter's low byte.
const XOR: &str = "
xor: ld r0, X\n add r22, r0\n ld r0, Y\n add r22, r0\n movw r28, r4\n st Y, r22\n movw r26, r6\n rjmp 2f
1:   ld r0, Z+\n ld r2, Y\n eor r0, r2\n st X+, r0
2:   subi r16, 1\n sbci r17, 0\n brcc 1b\n ret
";

fn toy(config: &str, source: &str) -> Folder {
    Folder::new().with("toy.toml", config).with("toy.S", source)
}

fn c_call(folder: &Folder) -> Value {
    folder.run("run toy.toml --scenario c-call --format json").json()
}

#[test]
fn the_glue_serves_any_registers_and_its_cycles_are_counted() {
    for (config, source, function) in [(HASH, SUM, "toy_update("), (STREAM, XOR, "toy_xor(")] {
        let folder = toy(config, source);
        folder.run("export toy.toml --out lib").success();
        assert!(folder.read("lib/toy.h").contains(function));
        let total = |json: Value| json["results"][0]["cycles"]["total"].as_u64().unwrap();
        let bare = total(folder.run("run toy.toml --format json").json());
        assert!((bare + 30..bare + 250).contains(&total(c_call(&folder))));
    }
}

#[test]
fn what_c_cannot_call_is_refused_with_the_reason() {
    let in_statics = SUM
        .replace("st Y, r16", "sts kept, r16")
        .replace("st X, r0\n ret\nfinal", "sts kept, r0\n ret\nfinal");
    let in_statics = in_statics.replace("ld r0, X", "lds r0, kept") + ".lcomm kept, 1\n";
    let at_once = "kind = 'hash'\ndevice = 'attiny45'\nprogram = 'toy.S'
        vectors = [{ message = '', digest = '00' }]
        hash = { entry = 'hash', places = { message = '*Z', 'len(message)' = 'r24', digest = '*X' } }";
    for (config, source, reason) in [
        (HASH.to_owned(), in_statics, "or through C"),
        (at_once.to_owned(), "hash: clr r0\n st X, r0\n ret".into(), "init, update and final"),
        (STREAM.into(), XOR.replace("ld r0, Y\n", "ld r0, Y\n st X, r0\n"), "writes to its `key`"),
        (STREAM.replace("r16..r17", "r16"), XOR.replace("sbci r17, 0", ""), "fewer bits than C"),
        (
            STREAM.replace("key = '*X'", "key = 'r9'"),
            XOR.replace("ld r0, X", "mov r0, r9"),
            "its `key` is not where",
        ),
        (format!("{STREAM}\nset = {{ r9 = 1 }}"), XOR.into(), "constants"),
    ] {
        let folder = toy(&config, &source);
        folder.run("export toy.toml --out lib").assert_says(2, reason);
        let skipped = c_call(&folder)["skipped"][0]["reason"].to_string();
        assert!(skipped.contains(reason), "{reason}: {skipped}");
    }
}

#[test]
fn timing_and_prove_cover_the_glue_and_the_modes() {
    let folder = Folder::new();
    for (variants, scenario) in [
        ("ascon-aead128-fast chacha20-small ascon-hash256-fast", "c-call"),
        ("aes128-fast present80-two-rounds", "ctr-16"),
        ("speck64-128-fast", "cbc-128"),
    ] {
        let rows = |command: &str| {
            let output =
                folder.run(&format!("{command} {variants} --scenario {scenario} --format json"));
            assert_eq!((output.status, &*output.stderr), (0, ""), "{output:#?}");
            output.json()["results"].as_array().unwrap().clone()
        };
        for ((row, timing), proof) in rows("run").iter().zip(rows("timing")).zip(rows("prove")) {
            assert_eq!([&timing["verdict"], &proof["verdict"]], ["constant", "proved"]);
            // `ctr-16` leaves the key schedule out of its figures.
            let (timed, measured) = (&timing["cycles"]["max"], &row["cycles"]["total"]);
            assert_eq!(timed == measured, scenario != "ctr-16", "{timing} {row}");
        }
    }
}

#[test]
fn a_fault_in_the_glue_is_neither_constant_nor_proved() {
    use workbench::{Proof, ProofSettings, ProofVerdict, Scenario, Settings, Templates, Timing};
    let modes = std::path::Path::new(crate::support::ROOT).join("asm/modes");
    let with_fault = |file: &str, sound: &str, faulty: &str, scenario| {
        let mut files = image::MemoryFiles::default();
        for path in std::fs::read_dir(&modes).unwrap().map(|it| it.unwrap().path()) {
            let text = std::fs::read_to_string(&path).unwrap();
            let text = if path.ends_with(file) { text.replacen(sound, faulty, 1) } else { text };
            files = files.with(path, text);
        }
        let mut settings = Settings::default();
        settings.scenario = scenario;
        settings.templates = Some(Templates::load(&modes, &files).unwrap());
        settings
    };
    let speck = present_bench::select_one("speck64-128-fast").unwrap();
    let slow =
        with_fault("ctr.inc", "st X+, r16", "st X+, r16\n sbrc r16, 0\n rjmp .", Scenario::Ctr16);
    assert_eq!(Timing::with_settings(&speck, &slow).unwrap().verdict.name(), "varies");

    // Only data that starts with these three bytes goes wrong.
    let chacha = present_bench::select_one("chacha20-small").unwrap();
    let rare = "movw r30, r24\n ld r26, Z\n ldd r27, Z+1\n ldd r0, Z+2\n subi r26, 7\n sbci r27, 7
        cpc r0, zero\n in r0, IO_SREG\n sbrc r0, 1\n inc r16\n call_xor\n";
    let wrong = with_fault("stream.inc", "    call_xor\n", rare, Scenario::CCall);
    let proof = Proof::new(&chacha, &wrong, &ProofSettings::default()).unwrap();
    assert_ne!(proof.verdict, ProofVerdict::Proved);
}
