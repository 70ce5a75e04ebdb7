//! `run` and `list` on the bundled variants.

use std::process::{Command, Stdio};

use serde_json::Value;

use crate::support::{Folder, TOY_ROUTINE, TOY_SOURCE, assert_snapshot, bundled_run, toy};

fn names(arguments: &str) -> Vec<String> {
    let json = Folder::new().run(&format!("{arguments} --format json")).json();
    json["results"]
        .as_array()
        .unwrap()
        .iter()
        .map(|row| row["variant"].as_str().unwrap().to_owned())
        .collect()
}

#[test]
fn the_widest_figures_and_names_fit_80_columns_with_their_caveats() {
    let variants = "present80-masked1 present80-tiny present128-size-inline-unpacked";
    let table = Folder::new().run(&format!("run {variants} --scenario cbc-128")).success();
    assert!(table.lines().all(|line| line.chars().count() <= 80), "{table}");
    assert!(table.contains("present80-masked1: random bytes"), "{table}");
}

#[test]
fn many_reasons_for_skipping_are_left_to_the_wide_table() {
    let reasons = |flags| {
        let table = Folder::new().run(&format!("run present80-*s* --device attiny13 {flags}"));
        table.success().matches("Skipped").count()
    };
    assert!(reasons("") == 4 && reasons("--wide") > 4);
}

#[test]
fn the_default_table_is_pinned_and_fits_80_columns() {
    let table = Folder::new().run("run").success();
    assert!(table.lines().all(|line| line.chars().count() <= 80), "{table}");
    assert_snapshot("run", &table);
    for variant in present_bench::select(&[]).unwrap() {
        assert!(table.contains(&format!("\n{} ", variant.name())), "{}", variant.name());
    }
}

#[test]
fn rows_are_ranked_by_a_blocks_cycles_and_the_answer_comes_last() {
    let run =
        "run present80-speed present80-fast-compact present80-two-rounds present80-tiny-encrypt";
    let table = Folder::new().run(run).success();
    let at = |text: &str| table.find(text).unwrap_or_else(|| panic!("{text}: {table}"));
    let order = [
        "\npresent80-two-rounds ",
        "\npresent80-fast-compact ",
        "\npresent80-tiny-encrypt ",
        "published designs",
        "8721 / 1794 B",
        "Fastest:  present80-two-rounds",
        "Smallest: present80-tiny-encrypt",
        "to decrypt too,",
        "present-bench profile present80-two-rounds",
    ];
    assert!(order.map(at).is_sorted(), "{table}");
}

#[test]
fn constant_time_is_not_claimed_of_a_row_that_varies_and_a_caveat_is_never_dropped() {
    let varying = TOY_SOURCE.replace("ret", "sbrc r2, 0\n rjmp .\n ret");
    for name in ["short", "a-name-so-long-that-it-leaves-no-room-for-any-words-beside-it"] {
        let folder = toy(&format!("name = '{name}'\n{TOY_ROUTINE}"), &varying);
        let table = folder.run("run toy.toml").success();
        assert!(!table.contains("proved"), "{table}");
        assert!(table.replace("\n ", "").contains("time varies, vectors only"), "{table}");
        assert!(table.contains("present-bench profile toy.toml "), "{table}");
    }
}

#[test]
fn a_message_that_is_too_long_for_its_device_moves_to_a_larger_one() {
    let run =
        |more: &str| Folder::new().run(&format!("{more} chacha20-fast --bytes 192 --format json"));
    let row = &run("run").json()["results"][0];
    assert_eq!((&row["device"], &row["moved_for_room"]), (&"attiny85".into(), &true.into()));
    assert_eq!(run("run --device attiny25").json()["results"], serde_json::json!([]));
    assert_eq!(run("prove").json()["results"][0]["verdict"], "proved");
}

#[test]
fn every_figure_of_every_variant_is_pinned() {
    for row in bundled_run("core").1["results"].as_array().unwrap() {
        assert_eq!(
            (&row["verified"], &row["cycles_range"]),
            (&Value::Bool(true), &Value::Null),
            "{row}"
        );
        assert_snapshot(
            &format!("variant-{}", row["variant"].as_str().unwrap()),
            &format!("{row:#}"),
        );
    }
}

#[test]
fn every_variant_is_pinned_in_every_scenario() {
    for scenario in ["c-call", "block", "cbc-128", "ctr-16", "ctr-128"] {
        let table = &bundled_run(scenario).0;
        assert!(!table.contains("cycles depend on the input"), "{table}");
        assert_snapshot(&format!("scenario-{scenario}"), table);
    }
}

#[test]
fn published_figures_are_pinned_and_kept_apart() {
    assert_snapshot(
        "published",
        &Folder::new().run("run present80-speed katan --published").success(),
    );
    let json = Folder::new().run("run katan64-parallel --published --format json").json();
    assert_eq!(
        (json["results"].as_array().unwrap().len(), &json["published"][0]["encrypt"]),
        (1, &23671.into())
    );
}

#[test]
fn rows_are_sorted_and_limited() {
    let three = "run present80-speed present80-size present80-bitcopy";
    assert_eq!(
        names(&format!("{three} --sort flash")),
        ["present80-size", "present80-bitcopy", "present80-speed"]
    );
    assert_eq!(
        names(&format!("{three} --sort Throughput")),
        ["present80-bitcopy", "present80-speed", "present80-size"]
    );
    let table = Folder::new().run(&format!("{three} --sort flash")).success();
    assert!(table.lines().all(|line| line.chars().count() <= 80), "{table}");
    assert_eq!(names(&format!("{three} --max-flash 0x400 --max-sram 15")), ["present80-bitcopy"]);
}

#[test]
fn only_rows_that_nothing_beats_are_marked() {
    let json = Folder::new().run("run present80-size present80-size-unpacked present80-size-inline present128-size --format json").json();
    assert_eq!(
        [0, 1, 2, 3].map(|row| json["results"][row]["unbeaten"] == true),
        [true, false, true, true]
    );
}

#[test]
fn the_clock_scales_throughput() {
    let row = |clock: &str| {
        Folder::new().run(&format!("run present80-speed --format json --clock {clock}")).json()["results"][0].clone()
    };
    for clock in ["16MHz", "16000khz", "16000000", "16M"] {
        assert_eq!(
            row(clock)["throughput_bps"],
            64.0 * 16e6 / row("1Hz")["cycles"]["encrypt"].as_f64().unwrap()
        );
    }
    for clock in ["8", "0MHz", "fast", "nanMHz"] {
        Folder::new().run(&format!("run --clock {clock}")).assert_says(2, "such as 8MHz");
    }
}

#[test]
fn a_device_with_no_room_skips_a_variant_and_a_scenario_moves_it() {
    let json = Folder::new()
        .run("run present80-p0p1 present80-speed-sram --device attiny45 --format json")
        .json();
    assert_eq!(json["skipped"][0]["reason"], "the ATtiny45 has too little SRAM");
    assert_eq!(
        json["skipped"][1]["reason"],
        "the program needs 672 bytes of SRAM, and the ATtiny45 has 256"
    );
    let moved = Folder::new().run("run katan64-bytewise --scenario cbc-128").success();
    assert!(moved.contains("katan64-bytewise (attiny85)"), "{moved}");
}

#[test]
fn the_list_is_pinned() {
    assert_snapshot("list", &Folder::new().run("list").success());
}

#[test]
fn with_no_arguments_it_says_what_to_try() {
    assert_snapshot("help", &Folder::new().run("").success());
}

#[test]
fn a_selector_is_a_name_before_it_is_a_substring_or_a_glob() {
    assert_eq!(names("list present80-speed"), ["present80-speed"]);
    assert_eq!(names("list SPEED"), ["present80-speed", "present80-speed-sram"]);
    assert_eq!(names("list *128*line present128-size-inline"), ["present128-size-inline"]);
    Folder::new().run("run present80-sped").assert_says(2, "did you mean `present80-speed`?");
}

#[test]
fn a_closed_pipe_is_not_an_error() {
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let mut command = Command::new(env!("CARGO_BIN_EXE_present-bench"));
    let output = command.arg("list").stdout(writer).stderr(Stdio::piped()).output().unwrap();
    assert_eq!((output.status.code(), output.stderr), (Some(0), Vec::new()));
}

#[test]
fn a_scenario_is_timed_on_what_the_timing_search_found() {
    let rare = "mov r16, r4\n cpi r16, 0x42\n brne 2f\n ldi r17, 200\n1: dec r17\n brne 1b\n2: ret";
    let folder = toy(TOY_ROUTINE, &TOY_SOURCE.replace("ret", rare));
    let through_c = folder.run("run toy.toml --scenario c-call --format json").json();
    assert!(through_c["results"][0]["cycles"]["encrypt"].as_u64().unwrap() > 600);
}
