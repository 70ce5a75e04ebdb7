//! `prove`: what it must prove, and what it must never call proved.

use std::fs;
use std::path::Path;

use isa::Instruction;
use peers::Tool;
use serde_json::{Value, json};
use workbench::{Proof, ProofSettings, ProofVerdict, Settings, Verifier};

use crate::support::{Folder, ROOT, run_in, run_words};

fn read(path: &str) -> String {
    fs::read_to_string(Path::new(ROOT).join(path)).unwrap()
}

#[track_caller]
fn prove(folder: &Folder, arguments: &str) -> Value {
    let output = folder.run(&format!("prove {arguments} --format json"));
    let row = output.json()["results"][0].clone();
    assert_eq!(output.status, i32::from(row["verdict"] != "proved"), "{output:?}");
    row
}

#[track_caller]
fn assert_unproven(row: &Value, words: &[&str]) {
    assert_eq!(
        (&row["verdict"], &row["counterexample"]),
        (&json!("unproven"), &Value::Null),
        "{row}"
    );
    assert!(words.iter().all(|it| row["reason"].as_str().unwrap().contains(it)), "{row}");
}

#[test]
fn every_bundled_variant_is_proved() {
    let output = run_in(ROOT, "prove --format json");
    let rows = output.json()["results"].as_array().unwrap().clone();
    assert_eq!(rows.len(), present_bench::select(&[]).unwrap().len());
    assert!(rows.iter().all(|row| row["verdict"] == "proved"), "{rows:#?}");
    let covers = |name: &str| &rows.iter().find(|row| row["variant"] == name).unwrap()["covers"];
    assert_eq!(covers("present80-speed"), "encrypt, for every key and block");
    assert_eq!(
        covers("present80-masked2"),
        "encrypt and decrypt, for every key, block and random byte"
    );
    output.success();
}

#[test]
fn a_sum_of_many_constant_words_is_proved() {
    assert_eq!(prove(&Folder::new(), "sha256-small --bytes 32")["verdict"], "proved");
}

#[test]
fn the_c_interface_is_proved_with_its_modes() {
    for scenario in ["c-call", "ctr-16", "cbc-128"] {
        let row = prove(&Folder::new(), &format!("present80-p0p1 --scenario {scenario}"));
        assert_eq!(row["verdict"], "proved", "{row}");
    }
}

/// present80-p0p1, with `old` in its source changed to `new`.
fn p0p1_with(old: &str, new: &str) -> Folder {
    let source = read("asm/present/p0p1.S");
    assert_eq!(source.matches(old).count(), 1, "{old}");
    let config =
        read("bench-configs/present80-p0p1.toml").replace("../asm/present/p0p1.S", "mine.S");
    let config = format!(
        "include = ['{ROOT}/asm/present']\n{}",
        config.split("[[variant]]").next().unwrap()
    );
    Folder::new().with("mine.S", source.replace(old, new)).with("mine.toml", config)
}

/// After `label`, spoils the first of these registers if they hold these bytes.
fn planted(label: &str, registers: impl Iterator<Item = u8>, bytes: &[u8]) -> Folder {
    let registers = Vec::from_iter(registers);
    let compare =
        registers.iter().zip(bytes).map(|(it, byte)| format!("ldi r24, {byte}\n cpc r{it}, r24\n"));
    let trap = format!(
        "\n{label}:\n sez\n clc\n {} brne 1f\n inc r{}\n1:\n",
        String::from_iter(compare),
        registers[0]
    );
    p0p1_with(&format!("\n{label}:\n"), &trap)
}

const TRIGGER: [u8; 10] = [0x3a, 0x91, 0xc7, 0x5e, 0x02, 0xbb, 0x64, 0xd8, 0x09, 0x7f];

#[test]
fn a_fault_for_one_key_or_block_or_inner_state_is_found_and_can_be_replayed() {
    for (label, registers, input, value) in [
        ("setup", Vec::from_iter(0..10), "key", Some("7f09d864bb025ec7913a")),
        ("encrypt", Vec::from_iter(16..24), "plaintext", Some("d864bb025ec7913a")),
        ("decrypt", Vec::from_iter(16..24), "ciphertext", Some("d864bb025ec7913a")),
        ("next_pair", Vec::from_iter((16..24).chain([30])), "plaintext", None),
        ("previous_pair", Vec::from_iter((16..24).chain([30])), "ciphertext", None),
    ] {
        let folder = planted(label, registers.into_iter(), &TRIGGER);
        assert_eq!(folder.run("verify mine.toml --cases 5000").status, 0);
        let row = prove(&folder, "mine.toml");
        assert_eq!(row["verdict"], "wrong", "{label}: {row}");
        let found = row["counterexample"][input].as_str().unwrap();
        assert!(value.is_none_or(|value| value == found), "{row}");

        let replay = row["replay"].as_str().unwrap();
        let replayed = run_words(folder.path(""), replay.split(' ').skip(1)).success();
        let actual = row["reason"].as_str().unwrap().split("actual   ").nth(1).unwrap();
        let low_byte_first =
            hex::decode(&actual[..16]).unwrap().into_iter().rev().map(|it| format!("{it:02x}"));
        assert!(
            replayed.replace(' ', "").contains(&String::from_iter(low_byte_first)),
            "{replayed}"
        );
    }
}

#[test]
fn a_wrong_answer_names_the_round_and_the_line() {
    let fault = "cpi pair, 4\n brne 1f\n eor r16, r19\n1:";
    for (label, words) in [("odd_sbox", "in round 7"), ("undo_odd_sbox", "as it undoes round 7")] {
        let folder = p0p1_with(&format!("\n{label}:\n"), &format!("\n{label}: {fault}\n"));
        let line = 1 + folder.read("mine.S").lines().position(|it| it == " eor r16, r19").unwrap();
        let output = folder.run("run mine.toml");
        output.assert_says(1, &format!("note: it parts from the model {words}, at "));
        output.assert_says(1, &format!("mine.S:{line}), `eor r16, r19`"));
    }
}

#[test]
fn no_mutant_that_gives_a_wrong_answer_is_proved() {
    let (mut random, mut counts) = (fastrand::Rng::with_seed(1), [0; 2]);
    for name in ["present80-compact-encrypt", "present80-size-encrypt", "speck64-128-compact"] {
        let variant = &present_bench::select(&[name.into()]).unwrap()[0];
        let loaded =
            workbench::Inspection::new(variant, &Settings::default()).unwrap().loaded().clone();
        let config =
            read(&format!("bench-configs/{}", variant.path().file_name().unwrap().display()));
        let mut config: toml::Table = config.parse().unwrap();
        let kept = ["cipher", "device", "context_bytes", "setup", "encrypt"];
        config.retain(|key, _| kept.contains(&key));
        for (_, routine) in config.iter_mut().filter(|it| it.1.is_table()) {
            let is_entry = |it: &&image::Symbol| routine["entry"].as_str() == Some(&it.name);
            let entry = loaded.image.symbols.iter().find(is_entry).unwrap().value;
            routine["entry"] = format!("{entry:#x}").into();
        }
        config.insert("program".into(), "mutant.hex".into());
        let folder = Folder::new().with("mutant.toml", config.to_string());

        for at in (0..loaded.image.flash.end().0).step_by(2).map(isa::ByteAddress) {
            let word =
                u16::from_le_bytes([0, 1].map(|byte| loaded.program.flash()[at.index() + byte]));
            let mutants = std::iter::repeat_with(|| word ^ 1 << random.u8(..16)).take(64);
            let mutant =
                mutants.into_iter().find(|&it| Instruction::decode(it, 0).is_some()).unwrap_or(0);
            let mut flash = loaded.image.flash.clone();
            flash.write(at, &mutant.to_le_bytes());
            fs::write(folder.path("mutant.hex"), image::intel_hex::write(&flash)).unwrap();
            let variant =
                &workbench::select(&[folder.path("mutant.toml").display().to_string()], &[])
                    .unwrap()[0];
            let proof = Proof::new(variant, &Settings::default(), &ProofSettings::default());
            let is_proved = proof.is_ok_and(|it| it.verdict == ProofVerdict::Proved);
            assert!(
                !is_proved
                    || Verifier::new(variant).unwrap().run(Some(20_000), 0, &|_| {}).mismatches
                        == 0,
                "{name} {at}"
            );
            counts[usize::from(is_proved)] += 1;
        }
    }
    println!("{} mutants were proved, and {} not", counts[1], counts[0]);
    assert!(counts[0] > 200 && counts[1] > 0, "{counts:?}");
}

const CRC: &str = "
bitwise: movw r30, r24
        ldi r24, 0
1:      subi r22, 1
        brcs 4f
        ld r0, Z+
        eor r24, r0
        ldi r18, 8
        ldi r19, 7
2:      lsl r24
        brcc 3f
        eor r24, r19
3:      dec r18
        brne 2b
        rjmp 1b
4:      ret
shifted: movw r30, r24
        ldi r24, 0
1:      subi r22, 1
        brcs 2f
        ld r0, Z+
        eor r24, r0
        rcall times_four
        rjmp 1b
2:      ret
times_four: ldi r25, 0
        rcall product
        mov r18, r24
        mov r24, r25
        rcall product
        eor r24, r18
        ret
product: movw r20, r24
        ldi r21, 0
        ldi r25, 0
        .rept 2
        lsl r20
        rol r21
        eor r24, r20
        eor r25, r21
        .endr
        ret
";

fn crc(more: &str) -> Folder {
    let config = |name| {
        format!(
            "program = 'crc.S'\ndevice = 'atmega328p'\nfunction.call = 'u8 crc = {name}(data, u8 len(data))'\n"
        )
    };
    let vectors = "vectors = [{ in = { data = '313233343536373839' }, out = { crc = 0xf4 } }, { in = { data = '' }, out = { crc = 0 } }]";
    let source = CRC.replace("shifted: ", &format!("shifted: {more}\n"));
    let folder =
        Folder::new().with("crc.S", source).with("plain.toml", config("bitwise") + vectors);
    folder.with("fast.toml", config("shifted") + "same_as = 'plain.toml'")
}

#[test]
fn a_function_is_proved_the_same_as_another_at_its_vectors_lengths() {
    let row = prove(&crc(""), "fast.toml");
    assert_eq!((&row["verdict"], &row["against"]), (&json!("proved"), &json!("same_as")), "{row}");
    assert_eq!(row["covers"], "function, for every data, with data of 0 or 9 bytes");

    let trap = "movw r30, r24\n ld r18, Z\n ldd r19, Z+4\n ldd r20, Z+8\n subi r18, 0x12\n sbci r19, 0x34\n sbci r20, 0x56\n brne 1f\n dec r22\n1:";
    let row = prove(&crc(trap), "fast.toml");
    let data = row["counterexample"]["data"].as_str().unwrap();
    assert_eq!([&data[..2], &data[8..10], &data[16..]], ["12", "34", "56"]);
}

#[test]
fn what_cannot_be_followed_or_compared_is_unproven_with_the_reason() {
    assert_unproven(&prove(&crc(""), "plain.toml"), &["only its vectors", "same_as"]);
    assert_unproven(&prove(&Folder::new(), "present80-masked2 --timeout 0.001"), &["1ms ran out"]);
    // It takes as many turns as the data says.
    let counts = "movw r30, r24\n ld r18, Z\n ldd r19, Z+1\n9: subi r18, 1\n sbci r19, 0\n brcc 9b";
    assert_unproven(
        &prove(&crc(counts), "fast.toml"),
        &["crc.S:", "`brcc", "do not soon meet again"],
    );
    // One input in 2^24 would fault.
    let faults = "movw r30, r24\n ld r18, Z\n ldd r19, Z+4\n ldd r20, Z+8\n subi r18, 0x12\n sbci r19, 0x34\n sbci r20, 0x56\n brne 1f\n lds r0, 0xffff\n1:";
    assert_unproven(&prove(&crc(faults), "fast.toml"), &["crc.S:", "fault"]);
}

fn in_c() -> Folder {
    let config = |cipher: &str, file: &str, rest: &str| {
        format!("cipher = '{cipher}'\ndevice = 'atmega328p'\nprogram = '{file}'\n{rest}")
    };
    let crypt = |data: &str, way: u8| {
        format!("crypt({data}, u16 len({data}), tag, ad, u16 len(ad), nonce, key, u8 {way})")
    };
    let aead = format!(
        "encrypt.call = '{}'\ndecrypt.call = 'u8 status = {}'\n[[variant]]\nname = 'forgetful'\ndefines.FORGETFUL = 1",
        crypt("message", 0),
        crypt("ciphertext", 1)
    );
    let tutorial = ["sha256.c", "sha256.toml"].map(|it| (it, format!("docs/tutorial/{it}")));
    let others = ["present.c", "branches.toml"]
        .map(|it| (it, format!("crates/workbench/benches/lanes/{it}")));
    let copied = tutorial.into_iter().chain(others);
    copied
        .fold(Folder::new(), |folder, (name, path)| folder.with(name, read(&path)))
        .with("ascon.c", include_str!("ascon.c"))
        .with(
            "hash.toml",
            config(
                "ascon-hash256",
                "ascon.c",
                "hash.call = 'hash(message, u16 len(message), digest)'",
            ),
        )
        .with("aead.toml", config("ascon-aead128", "ascon.c", &aead))
}

#[test]
#[ignore = "needs avr-gcc"]
fn compiled_c_of_each_kind_is_proved() {
    let folder = in_c();
    for (arguments, covers) in [
        ("branches.toml", "encrypt, for every key and block"),
        ("sha256.toml", "hash, for every message, with message of 64 or 65 bytes"),
        ("hash.toml --bytes 0", "hash, for every message, with message of 0 or 9 bytes"),
        (
            "aead.toml:aead --bytes 16",
            "encrypt and decrypt, for every key, nonce, ad, message and tag, with ad of 0 or 17 bytes and message of 16 or 17 bytes",
        ),
    ] {
        let row = prove(&folder, arguments);
        assert_eq!((&row["verdict"], &row["covers"]), (&json!("proved"), &json!(covers)), "{row}");
    }
    let row = prove(&folder, "aead.toml:forgetful --bytes 1");
    assert!(row["reason"].as_str().unwrap().contains("accepted a forgery"), "{row}");
}

#[test]
#[ignore = "needs ABC, from yosys"]
fn abc_agrees_with_each_verdict() {
    let abc = Tool { program: "yosys-abc", packages: "yosys" };
    for (folder, selector, file, says) in [
        (Folder::new(), "present80-speed", "present80-speed-encrypt", "Networks are equivalent"),
        (Folder::new(), "katan64-bytewise", "katan64-bytewise-encrypt", "Networks are equivalent"),
        (crc(""), "fast.toml", "fast-function-9", "Networks are equivalent"),
        (planted("encrypt", 16..24, &TRIGGER), "mine.toml", "mine-encrypt", "NOT EQUIVALENT"),
        (planted("setup", 0..10, &TRIGGER), "mine.toml", "mine-encrypt", "NOT EQUIVALENT"),
    ] {
        let row = prove(&folder, &format!("{selector} --export miters"));
        assert_eq!(row["verdict"], if says.contains("NOT") { "wrong" } else { "proved" });
        let script = format!("&r miters/{file}.aig; &cec -m -T 60");
        let said = abc.run(|it| it.current_dir(folder.path("")).args(["-c", &script])).unwrap();
        assert!(said.contains(says), "{file}: {said}");
    }
}
