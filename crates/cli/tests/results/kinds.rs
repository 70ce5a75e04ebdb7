//! What `run` shows of hashes and functions, alone and beside ciphers.

use serde_json::{Value, json};

use crate::support::{Folder, TOY_ROUTINE, TOY_SOURCE, assert_snapshot, toy};

/// Adds up r22 bytes at Z. That takes 9 cycles, and 7 for each byte.
const SUM: &str =
    "sum: clr r24\n rjmp 2f\n1: ld r0, Z+\n add r24, r0\n nop\n2: subi r22, 1\n brcc 1b\n ret\n";
const HASH: &str = "cipher = 'checksum'\nkind = 'hash'\ndevice = 'atmega328p'\nprogram = 'sum.S'
    vectors = [{ message = '0102', digest = '03' }]
    hash = { entry = 'sum', places = { message = '*Z', 'len(message)' = 'r22', digest = 'r24' } }\n";
const FUNCTION: &str = "device = 'attiny45'\nprogram = 'sum.S'
    vectors = [{ in = { data = '01' }, out = { sum = 1 } }, { in = { data = '010203' }, out = { sum = 6 } }]
    function = { entry = 'sum', places = { data = '*Z', 'len(data)' = 'r22', sum = 'r24' } }\n";

/// A block cipher, a hash and a function.
pub fn three_kinds() -> Folder {
    toy(TOY_ROUTINE, TOY_SOURCE)
        .with("sum.S", SUM)
        .with("hash.toml", HASH)
        .with("add.toml", FUNCTION)
}

/// The first line of the table that starts with `start`, with single spaces.
fn line(table: &str, start: &str) -> String {
    let line =
        table.lines().find(|line| line.starts_with(start)).unwrap_or_else(|| panic!("{table}"));
    Vec::from_iter(line.split_whitespace()).join(" ")
}

#[test]
fn hashes_and_functions_are_not_spoken_of_as_ciphers() {
    for flags in ["", "--wide", "--format md", "--bytes 0,8", "--columns variant,cycles"] {
        let table = three_kinds().run(&format!("run hash.toml add.toml {flags}")).success();
        for word in ["crypt", "key", "block", "cipher"] {
            assert!(!table.contains(word), "{word}: {table}");
        }
    }
}

#[test]
fn a_table_of_mixed_kinds_is_pinned_and_fits_80_columns() {
    assert_snapshot("run-kinds", &three_kinds().run("run . --bytes 64,0").success());
    let longest = "run . present128-size-inline-unpacked present80-fast --bytes 64,200";
    let table = three_kinds().run(longest).success();
    assert!(table.lines().all(|line| line.chars().count() <= 80), "{table}");
    assert!(table.contains("On the atmega328p: hash\n"), "{table}");
}

#[test]
fn cycles_that_go_by_length_are_no_timing_leak() {
    let table = three_kinds().run("run add.toml").success();
    assert_eq!(line(&table, "add "), "add 30 16 5 vectors only");
    let wide = three_kinds().run("run add.toml --wide").success();
    assert!(
        table.contains("proved constant-time") && wide.contains("took 16 to 30 cycles"),
        "{wide}"
    );
    let leaky = three_kinds().with("sum.S", SUM.replace("nop", "sbrc r0, 7\n lpm"));
    assert!(line(&leaky.run("run add.toml").success(), "add ").contains("time varies"));
}

#[test]
fn a_sweep_has_each_length_in_json_and_csv() {
    let folder = three_kinds();
    let json = folder.run("run hash.toml add.toml --bytes 10,0 --bytes 0x20 --format json").json();
    let lengths = json["results"][0]["lengths"].as_array().unwrap();
    let pairs =
        Vec::from_iter(lengths.iter().map(|it| json!([it["bytes"], it["cycles"]["total"]])));
    assert_eq!(json!(pairs), json!([[10, 79], [0, 9], [32, 233]]));
    assert_eq!(json["results"][1].get("lengths"), None);

    let csv = folder.run("run hash.toml --bytes 10,0,32 --format csv").success();
    let rows = Vec::from_iter(csv.lines().map(|line| Vec::from_iter(line.split(','))));
    let column = |title| {
        let at = rows[0].iter().position(|it| *it == title).unwrap();
        Vec::from_iter(rows[1..].iter().map(|row| row[at])).join(" ")
    };
    assert_eq!(
        ["bytes", "cycles_total", "cycles_per_byte", "sram_total"].map(column),
        ["10 0 32", "79 9 233", "7.9  7.28125", "12  "]
    );
}

#[test]
fn lengths_that_cannot_be_used_are_said_to_be() {
    for bytes in ["16385", "x", "1,,2"] {
        three_kinds().run(&format!("run . --bytes {bytes}")).assert_says(2, "from 0 to 16384");
    }
    three_kinds().run("run add.toml --bytes 8").assert_says(0, "--bytes has no effect");
    three_kinds().run("run hash.toml --ad-bytes 8").assert_says(0, "--ad-bytes has no effect");
}

#[test]
fn a_failed_row_has_its_kind() {
    let folder = three_kinds().with("sum.S", SUM.replace("add", "sub"));
    let row = &folder.run("run hash.toml --format json").json()["results"][0];
    assert_eq!((&row["kind"], &row["verified"]), (&json!("hash"), &json!(false)));
    let table = folder.run("run hash.toml --columns kind,variant,flash").stdout;
    assert_eq!(line(&table, "hash"), "hash hash FAILED");
}

#[test]
fn every_kind_is_sorted_and_ranked_by_its_own_cycles() {
    // It is as large, and slower.
    let slow = "[[variant]]\nname = 'a-slow'\nprogram = 'slow.S'";
    for (file, config) in [("hash", HASH), ("add", FUNCTION)] {
        let folder = three_kinds()
            .with("slow.S", SUM.replace("nop", "rjmp ."))
            .with(&format!("{file}.toml"), format!("{config}{slow}"));
        let json = folder.run(&format!("run {file}.toml --sort cycles --format json")).json();
        let row =
            |at: usize| json!([json["results"][at]["variant"], json["results"][at]["unbeaten"]]);
        assert_eq!([row(0), row(1)], [json!([file, true]), json!(["a-slow", false])]);
    }
}

#[test]
fn the_gate_compares_every_length_that_both_runs_have() {
    let folder = three_kinds();
    let mut base = folder.run("run hash.toml add.toml --bytes 8,16,32 --format json").json();
    base["results"][0]["lengths"][2]["cycles"]["total"] = json!(200);
    let folder = folder.with("base.json", base.to_string());
    let gate =
        |flags: &str| folder.run(&format!("run hash.toml add.toml --baseline base.json {flags}"));
    gate("--bytes 8,32").assert_says(1, "hash at 32 bytes grew from 200 to 233");
    gate("--bytes 9").assert_says(1, "no length is in both");
    let table = gate("--bytes 100,16").success();
    assert!(table.contains("not run at 8, 32 bytes") && table.contains("SRAM is not"), "{table}");
    let changes: Value = gate("--bytes 8,32 --format json").json()["baseline"]["rows"][0].clone();
    assert_eq!(changes["lengths"][1]["figures"]["hash"]["change"], 33);
    assert!(
        gate("--bytes 8,32 --format csv").stdout.lines().nth(2).unwrap().ends_with(",200,33,,")
    );

    let slower = folder.with("sum.S", SUM.replace("nop", "rjmp ."));
    slower.run("run add.toml --baseline base.json").assert_says(1, "cycles grew from 30 to 33");
}

#[test]
fn a_row_over_its_budget_keeps_its_figures_and_fails_the_run() {
    let with =
        |cycles| three_kinds().with("add.toml", format!("budget.cycles = {cycles}\n{FUNCTION}"));
    with(30).run("run add.toml").success();
    let output = with(29).run("run add.toml");
    output.assert_says(1, "error: add: it takes 30 cycles, and its budget is 29");
    assert_eq!(line(&output.stdout, "add "), "add 30 16 5 OVER BUDGET, vectors only");
}

#[test]
fn a_run_with_every_row_skipped_says_why_and_has_no_table() {
    for format in ["table", "md", "latex"] {
        let text = three_kinds().run(&format!("run . --max-flash 1 --format {format}")).success();
        assert!(text.contains("every variant was skipped") && text.contains("more than 1 bytes"));
        assert!(!text.contains("SRAM") && !text.contains("tabular"), "{text}");
    }
    three_kinds().run("run . --max-flash 1 --format csv").assert_says(0, "add is skipped, because");
}

#[test]
fn columns_are_those_asked_for_and_caveats_move_to_the_notes() {
    let columns = "run toy.toml --columns Cipher,device,key,block_bits,cycles/B,code+tables";
    let table = three_kinds().run(columns).success();
    assert_eq!(line(&table, "cipher"), "cipher device key bits block bits cycles/B code + tables");
    assert_eq!(line(&table, "toy "), "toy attiny45 16 16 3.0 6");
    assert!(table.contains("toy: checked against its config's vectors only"), "{table}");
    three_kinds().run("run . --columns size").assert_says(2, "the columns are variant, label,");
}

#[test]
fn the_device_is_shown_if_rows_differ_in_it() {
    let table = |arguments| three_kinds().run(arguments).success();
    assert!(!table("run toy.toml add.toml").contains("attiny45"));
    assert!(table("run .").lines().any(|it| it.starts_with("hash ") && it.contains("atmega328p")));
    assert!(table("run . --columns variant,flash").contains("On the atmega328p: hash"));
}

#[test]
fn a_row_with_no_label_is_not_left_nameless() {
    let table = toy(TOY_ROUTINE, TOY_SOURCE)
        .run("run toy.toml --columns label,flash --format md")
        .success();
    assert!(table.contains("| toy"), "{table}");
}
