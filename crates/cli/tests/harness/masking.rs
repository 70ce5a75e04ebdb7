//! `shares` and `random`, in configs and in the commands that run them.

use serde_json::{Value, json};
use workbench::{Debugger, Motion, Phase};

use crate::support::{Folder, toy_row};

const CONFIG: &str = r#"cipher = "toy"
device = "attiny45"
program = "toy.S"
shares = 2
random = "random_byte"
vectors = [
    { key = "0110", plaintext = "2003", ciphertext = "2113" },
    { key = "ff02", plaintext = "0209", ciphertext = "fd0b" },
]
encrypt = { entry = "encrypt", block = "r2..r5", key = "r6..r9" }
"#;

/// XORs the key's shares into the block's, and refreshes the first byte. It takes 13 cycles.
pub const MASKED_SOURCE: &str = "encrypt: eor r2, r6\n eor r3, r7\n eor r4, r8\n eor r5, r9
    rcall random_byte\n eor r2, r24\n eor r4, r24\n ret\n";
pub const STUB: &str = "random_byte: ret\n";

pub fn masked_toy() -> Folder {
    Folder::new().with("toy.toml", CONFIG).with("toy.S", format!("{MASKED_SOURCE}{STUB}"))
}

fn first_row(folder: &Folder, arguments: &str) -> Value {
    folder.run(&format!("{arguments} --format json")).json()["results"][0].clone()
}

#[test]
fn the_generator_costs_only_its_call_and_sets_r24() {
    let costly = "random_byte: ldi r24, 4\n push r0\n clr r2\n pop r0\n ret\n";
    for (routine, bytes) in [(STUB, 2), (costly, 10)] {
        let row = toy_row(&masked_toy().with("toy.S", format!("{MASKED_SOURCE}{routine}")));
        assert_eq!((&row["cycles"]["encrypt"], &row["sram"]["stack"]), (&json!(13), &json!(4)));
        assert_eq!(
            (&row["flash"]["total"], &row["flash"]["unreached"]),
            (&json!(16), &json!(bytes))
        );
        assert_eq!((&row["shares"], &row["timing"]), (&json!(2), &json!("constant")));
        assert_eq!(
            row["random_bytes"],
            json!({ "setup": null, "encrypt": 1, "decrypt": null, "per_block": 1.0 })
        );
    }
}

#[test]
fn what_the_generator_does_not_set_is_still_warned_of() {
    let source = MASKED_SOURCE.replace("ret", "eor r2, r25\n ret") + STUB;
    masked_toy().with("toy.S", source).run("run toy.toml").assert_says(0, "r25 is read at");
}

#[test]
fn a_row_gives_its_random_bytes_and_says_what_is_left_out() {
    let folder = masked_toy();
    for (scenario, note, cells) in [
        ("core", "toy: 2 shares; 1 random byte a block\n", ",,1,,1.0"),
        ("c-call", "toy: 2 shares; 3 random bytes a block, 2 for setup\n", ",2,3,,3.0"),
    ] {
        let table = folder.run(&format!("run toy.toml --scenario {scenario} --wide")).success();
        assert!(table.contains(note) && table.contains("own time is in no figure"), "{table}");
        let csv = folder.run(&format!("run toy.toml --scenario {scenario} --format csv")).success();
        assert!(csv.contains(",random_bytes_per_block") && csv.contains(cells), "{csv}");
    }
}

#[test]
fn a_scenario_pays_for_the_wrapper_and_not_for_the_generator() {
    let profile = first_row(&masked_toy(), "profile toy.toml --scenario c-call");
    let cost = |name: &str| {
        let functions = profile["functions"].as_array().unwrap();
        let function = functions.iter().find(|it| it["name"] == name).expect(name);
        (function["calls"].as_u64().unwrap(), function["self_cycles"].as_u64().unwrap())
    };
    // 14 pushes and pops, `in`, `out`, `clr`, `rcall` and `ret`.
    assert_eq!(cost("toy_core_random_byte"), (1, 14 * 4 + 3 + 3 + 4));
    assert_eq!(cost("toy_random"), (3, 0));
}

#[test]
fn the_debugger_steps_over_the_generator_and_back_to_the_same_byte() {
    let folder = masked_toy();
    let config = folder.path("toy.toml").to_string_lossy().into_owned();
    let variant = workbench::select(&[config], &[]).unwrap().remove(0);
    let mut debugger = Debugger::new(&variant, None, Phase::Encrypt).unwrap();
    let r24 = |debugger: &Debugger| debugger.machine().read(24).unwrap();
    (0..5).for_each(|_| debugger.go(Motion::Over));
    let drawn = r24(&debugger);
    assert_eq!((debugger.cycles().0, debugger.machine().pc().0), (7, 10));
    debugger.go(Motion::Back);
    assert_eq!(r24(&debugger), 0);
    debugger.go(Motion::Continue);
    assert!(drawn != 0 && r24(&debugger) == drawn);
    assert_eq!(debugger.status(), Some("gave fd0b, which is right"));
}

#[test]
fn a_mismatch_is_replayed_with_the_same_random_bytes() {
    let source = MASKED_SOURCE.replace("eor r4, r24", "nop") + STUB;
    let folder = masked_toy().with("toy.S", source);
    let mismatch = &first_row(&folder, "verify toy.toml")["first_mismatch"];
    let command = mismatch["replay"].as_str().unwrap().strip_prefix("present-bench ").unwrap();
    let end = folder.run(&format!("{command} --format json")).json();
    let shares = hex::decode(end["get"][0].as_str().unwrap()).unwrap();
    let actual =
        format!("actual   {}", hex::encode([shares[0] ^ shares[2], shares[1] ^ shares[3]]));
    assert!(mismatch["error"].as_str().unwrap().contains(&actual), "{mismatch} {end}");
}

const DRAW_TWO: &str =
    "draw: rcall generator\n mov r25, r24\n rcall generator\n ret\ngenerator: break";

#[test]
fn exec_stands_in_for_a_routine_from_any_place_in_a_stream() {
    let folder = Folder::new().with("draw.S", DRAW_TWO);
    let exec =
        |flags: &str| folder.run(&format!("exec draw.S --device attiny45 --entry draw {flags}"));
    let drawn = |flags: &str| {
        let end = exec(&format!("--random generator {flags} --format json")).json();
        assert_eq!((&end["stop"], &end["cycles"]), (&json!("return"), &json!(11)));
        [25, 24].map(|register| end["registers"][register].clone())
    };
    assert_eq!(drawn("--seed 5")[1], drawn("--seed 5 --skip 1")[0]);
    assert_ne!(drawn("--seed 5"), drawn(""));
    exec("--seed 5").assert_says(2, "--random");
    exec("--random generater").assert_says(2, "--random generater");
    exec("--random generator --skip 0x100000000").assert_says(2, "at most");
}

#[test]
fn batch_gives_each_record_the_stream_that_it_seeds() {
    let records: Vec<u8> = (0..=255).chain([7]).collect();
    let folder = Folder::new().with("draw.S", DRAW_TWO).with("in.bin", &records);
    let flags = "--random generator --input r2:1 --output r25:1 r24:1 --from in.bin --to out.bin";
    folder.run(&format!("batch draw.S --device attiny45 --entry draw {flags}")).success();
    let expected = records.iter().flat_map(|&record| {
        let mut stream = sim::Randomness::of_record(&[record]);
        [stream.draw(), stream.draw()]
    });
    assert_eq!(std::fs::read(folder.path("out.bin")).unwrap(), expected.collect::<Vec<_>>());
}

#[test]
fn mistakes_in_shares_and_random_are_named_with_their_lines() {
    for (from, to, line, cause) in [
        ("shares = 2", "shares = 0", 4, "from 1 to 16"),
        ("shares = 2", "shares = 17", 4, "from 1 to 16"),
        ("shares = 2", "shares = 'two'", 4, "a whole number"),
        ("shares = 2", "shares = 3", 10, "3 shares"),
        ("\"random_byte\"", "'random_bite'", 5, "random_byte"),
        ("\"random_byte\"", "'random_byte+1'", 5, "odd"),
        ("\"random_byte\"", "'0x8000'", 5, "flash"),
    ] {
        let output = masked_toy().with("toy.toml", CONFIG.replace(from, to)).run("run toy.toml");
        output.assert_says(2, cause);
        output.assert_says(2, &format!("toy.toml:{line}"));
    }
}

#[test]
fn the_bundled_masked_variants_run_every_scenario_on_their_own_device() {
    for scenario in ["c-call", "block", "cbc-128", "ctr-16", "ctr-128"] {
        let json =
            Folder::new().run(&format!("run masked --scenario {scenario} --format json")).json();
        for (row, shares) in [(&json["results"][0], 2), (&json["results"][1], 3)] {
            assert_eq!(
                (&row["verified"], &row["device"], &row["shares"]),
                (&json!(true), &json!("attiny1634"), &json!(shares)),
                "{scenario}"
            );
            assert_eq!(row["random_bytes"]["setup"].is_null(), scenario == "ctr-16");
        }
    }
}
