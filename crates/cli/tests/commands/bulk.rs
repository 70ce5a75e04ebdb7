//! `verify`, `timing` and `batch`.

use std::fs;

use serde_json::json;

use crate::support::{Folder, ROOT, TOY_ROUTINE, TOY_SOURCE, bundled_run, run_in, toy};

/// A bundled variant on the disk, entered through `planted` code that goes on to `encrypt`.
fn planted(code: &str) -> Folder {
    let config = "cipher = 'present80'\ndevice = 'attiny45'\nprogram = 'my code.S'\n\
        defines = { BIT_COPY = 1, ENCRYPT_ONLY = 1 }\n\
        encrypt = { entry = 'planted', key = 'r8..r17', block = 'r18..r25' }";
    let source = format!(
        "#include \"{ROOT}/asm/present/squared.S\"\n.text\nplanted:\n{code}\n rjmp encrypt\n"
    );
    Folder::new().with("mine.toml", config).with("my code.S", source)
}

/// Flips a byte of the block for one key in 65,536. The key is in r8 to r17.
const RARELY_WRONG: &str =
    "cpi r16, 0x5a \n ldi r26, 0xc3 \n cpc r17, r26 \n brne 1f \n com r18 \n 1:";

#[test]
fn every_bundled_variant_passes_in_bulk() {
    let results = run_in(ROOT, "verify --cases 1500 --format json");
    let rows = results.json()["results"].as_array().unwrap().clone();
    assert_eq!(
        (results.status, rows.len()),
        (0, run_in(ROOT, "list --format json").json()["results"].as_array().unwrap().len())
    );
    assert!(rows.iter().all(|row| row["cases"] == 1500 && row["mismatches"] == 0), "{rows:#?}");
}

#[test]
fn the_default_is_a_million_cases_or_down_to_a_tenth_of_that_if_slow() {
    let results = run_in(ROOT, "verify present80-fast present80-size --format json");
    assert_eq!(results.status, 0, "{}", results.stderr);
    let [fast, slow] = [0, 1].map(|row| results.json()["results"][row]["cases"].as_u64().unwrap());
    assert!(fast == 1_000_000 && (100_000..fast).contains(&slow), "{fast}, {slow}");
}

#[test]
fn every_bundled_variant_is_proved_to_take_the_cycles_that_run_measures() {
    let (timing, run) = (run_in(ROOT, "timing --format json"), &bundled_run("core").1);
    assert_eq!(timing.status, 0, "{}", timing.stdout);
    let timing = timing.json();
    for row in run["results"].as_array().unwrap() {
        let proved = timing["results"]
            .as_array()
            .unwrap()
            .iter()
            .find(|it| it["variant"] == row["variant"])
            .unwrap();
        let total = &row["cycles"]["total"];
        assert_eq!(proved["cycles"], json!({ "min": total, "max": total }), "{proved}");
        assert_eq!([&proved["verdict"], &row["timing"]], ["constant"; 2]);
    }
}

#[test]
fn a_rare_mismatch_is_found_alike_on_any_threads_and_can_be_replayed() {
    let folder = planted(RARELY_WRONG);
    assert_eq!(folder.run("run mine.toml").status, 0);
    let verify =
        |more: &str| folder.run(&format!("verify mine.toml --cases 400000 --format json {more}"));
    let found = verify("--jobs 1");
    found.assert_says(1, "encrypt gave the wrong answer");
    assert_eq!(found.stdout, verify("--jobs 3").stdout);
    let row = &found.json()["results"][0];
    assert!((1..20).contains(&row["mismatches"].as_u64().unwrap()), "{row}");
    assert_ne!(row["first_mismatch"], verify("--seed 1").json()["results"][0]["first_mismatch"]);

    let [error, replay] =
        ["error", "replay"].map(|field| row["first_mismatch"][field].as_str().unwrap());
    assert!(found.stderr.contains(replay) && replay.contains(r#""my code.S""#), "{replay}");
    fs::copy(folder.path("my code.S"), folder.path("mine.S")).unwrap();
    let again = folder.run(
        &replay.replace("present-bench ", "").replace(r#""my code.S""#, "mine.S --format json"),
    );
    assert!(
        error.contains(&format!("actual   {}", again.json()["get"][0].as_str().unwrap())),
        "{error}"
    );
}

#[test]
fn edge_patterns_find_what_random_keys_would_not() {
    let top_bit_and_zeros = "mov r26, r8 \n subi r26, 0x80 \n .irp byte, 9,10,11,12,13,14,15,16,17 \n or r26, \\byte \n .endr \n brne 1f \n com r18 \n 1:";
    planted(top_bit_and_zeros)
        .run("verify mine.toml --cases 100000")
        .assert_says(1, "key      80000000000000000000");
}

#[test]
fn a_case_that_never_ends_is_the_last() {
    let stuck = planted(&RARELY_WRONG.replace("com r18", "2: inc r0 \n rjmp 2b"))
        .run("verify mine.toml --format json");
    stuck.assert_says(1, "the cycle limit");
    let row = &stuck.json()["results"][0];
    assert_eq!((&row["mismatches"], &row["cases"]), (&json!(1), &row["first_mismatch"]["case"]));
}

#[test]
fn with_no_model_the_vectors_are_checked() {
    for (source, status, mismatches) in
        [(TOY_SOURCE.to_owned(), 0, 0), (TOY_SOURCE.replace("add r3", "adc r3"), 1, 1)]
    {
        let result = toy(TOY_ROUTINE, &source).run("verify toy.toml --format json");
        let row = &result.json()["results"][0];
        assert_eq!(
            (result.status, &row["cases"], &row["mismatches"]),
            (status, &json!(2), &json!(mismatches))
        );
    }
}

#[test]
fn a_check_of_vectors_alone_says_so_first() {
    let folder = Folder::new().with_other_kinds();
    let twin = folder.read("sum.toml") + "same_as = 'sum.toml'";
    let folder = folder.with("twin.toml", twin);
    let text = folder.run("verify twin.toml sum.toml --cases 1000").success();
    assert!(
        text.starts_with(
            "Not a bulk check: sum was checked on its own vectors only, in 2 cases.\n"
        ),
        "{text}"
    );
    assert!(text.contains("1000           0  same_as"), "{text}");
    assert!(folder.run("verify twin.toml --cases 1000").success().starts_with("variant"));
    assert!(folder.run("verify twin.toml --cases 2").success().starts_with("Not a bulk check"));
}

#[test]
fn a_call_with_arguments_on_the_stack_can_be_replayed() {
    let config = "device = 'attiny45'\nprogram = 'a.S'\n\
        function.call = 'u8 y = last(u64 0, u64 0, u32 0, u8 x)'\n\
        vectors = [{ in = { x = 0x5a }, out = { y = 0 } }]";
    let source = "last: in r30, 0x3d\n in r31, 0x3e\n ldd r24, Z+7\n ret\n";
    let folder = Folder::new().with("a.toml", config).with("a.S", source);
    let row = &folder.run("verify a.toml --format json").json()["results"][0];
    let replay = row["first_mismatch"]["replay"].as_str().unwrap();
    let state = folder.run(&(replay.replace("present-bench ", "") + " --format json")).json();
    assert_eq!((&state["stop"], &state["get"]), (&json!("return"), &json!(["5a"])), "{replay}");
}

#[test]
fn a_functions_timing_names_its_inputs_and_what_it_covers() {
    let config = format!(
        "device = 'attiny45'\nprogram = 'a.S'\nfunction.call = 'u8 y = first(data)'\n\
         vectors = [{{ in = {{ data = '{}' }}, out = {{ y = 0 }} }}]",
        "00".repeat(40)
    );
    let source = "first: movw r30, r24\n ld r24, Z\n sbrc r24, 0\n lpm\n ret\n";
    let folder = Folder::new().with("a.toml", config).with("a.S", source);
    let text = folder.run("timing a.toml").stdout;
    for shown in
        ["all secret inputs", "covers only `data` of 40 bytes", "\n    data ", "(40 bytes; whole"]
    {
        assert!(text.contains(shown) && !text.contains("key"), "{text}");
    }
    let row = &folder.run("timing a.toml --format json").json()["results"][0];
    assert_eq!(row["witnesses"][1]["inputs"]["data"].as_str().unwrap().len(), 80);
}

#[test]
fn time_that_varies_comes_with_two_inputs_and_the_line() {
    let source = format!(
        "start: sbrc r2, 0\n nop\n cpi r16, 0\n mov r16, r4\n cpi r16, 77\n brne encrypt\n lpm\n{TOY_SOURCE}"
    );
    let folder = toy(&TOY_ROUTINE.replace("'encrypt'", "'start'"), &source);
    let timing = folder.run("timing toy.toml --format json");
    let row = &timing.json()["results"][0];
    assert_eq!(
        (timing.status, &row["verdict"], &row["cycles"]),
        (1, &json!("varies"), &json!({ "min": 13, "max": 15 }))
    );
    assert_eq!(row["sites"][0]["address"], 10);
    let text = folder.run("timing toy.toml").stdout;
    assert!(text.contains("toy.S:6") && text.contains("15 cycles for key 4d"), "{text}");
    assert!(folder.run("run toy.toml").stdout.contains("time varies"));
}

#[test]
fn a_delay_for_one_key_is_unproven() {
    let compare: String =
        (9..16).map(|byte| format!("ldi r26, {} \n cpc r{byte}, r26 \n", 17 * byte - 5)).collect();
    let folder =
        planted(&format!("ldi r26, 99 \n cp r8, r26 \n {compare} brne 1f \n lpm r26, Z \n 1:"));
    let timing = folder.run("timing mine.toml");
    assert_eq!(timing.status, 1);
    for shown in ["unproven", "my code.S:20", "`brne", "do not meet"] {
        assert!(timing.stdout.contains(shown), "{}", timing.stdout);
    }
    assert!(folder.run("run mine.toml").stdout.contains("timing unproven"));
}

#[test]
fn an_input_that_does_not_run_to_its_end_is_shown_and_not_timed() {
    for (planted, what) in [
        ("break", "stops before its end"),
        ("lds r0, 0xffff", "faults"),
        ("2: inc r0 \n rjmp 2b", "reaches the cycle limit"),
    ] {
        let source =
            format!("start: mov r16, r4\n cpi r16, 77\n brne encrypt\n {planted}\n{TOY_SOURCE}");
        let timing = toy(&TOY_ROUTINE.replace("'encrypt'", "'start'"), &source)
            .run("timing toy.toml --format json");
        let row = &timing.json()["results"][0];
        assert_eq!(
            (timing.status, &row["verdict"], &row["cycles"]),
            (1, &json!("unproven"), &json!({ "min": 10, "max": 10 }))
        );
        let reason = row["sites"][0]["reason"].as_str().unwrap();
        assert!(reason.contains(&format!("; it {what} for key 4d")), "{reason}");
    }
}

#[test]
fn the_search_for_time_that_varies_goes_on_after_a_fault() {
    let source = format!(
        "start: movw r16, r4\n cpi r16, 0\n brne 1f\n lds r0, 0xffff\n 1: cpi r17, 77\n brne encrypt\n lpm\n{TOY_SOURCE}"
    );
    let timing = toy(&TOY_ROUTINE.replace("'encrypt'", "'start'"), &source)
        .run("timing toy.toml --format json");
    assert_eq!(timing.json()["results"][0]["verdict"], "varies");
}

/// Adds r24 to a variable, counts r25 down, and faults if r24 is 0xee.
const COUNTING: &str = ".data\n sum: .byte 5\n .text\n f: lds r0, sum\n add r0, r24\n sts sum, r0\n cpi r24, 0xee\n brne 1f\n mul: lds r1, 0xffff\n 1: dec r25\n brne 1b\n ret\n";
const BATCH: &str = "batch f.S --device attiny45 --entry f --input r25:1 --input r24:1 --output sum:1 r24:2 --from in.bin --to out.bin";

#[test]
fn batch_starts_each_record_afresh_and_keeps_their_order() {
    let records: Vec<[u8; 2]> =
        (0..150_001u32).map(|n| [if n % 7 == 0 { 3 } else { 1 }, (n % 199) as u8]).collect();
    let folder = Folder::new().with("f.S", COUNTING).with("in.bin", records.concat());
    let total: u64 = records.iter().map(|record| 11 + 3 * u64::from(record[0])).sum();
    for jobs in [1, 2] {
        assert_eq!(
            folder.run(&format!("{BATCH} --jobs {jobs} --format json")).json(),
            json!({ "schema": 1, "runs": 150_001, "cycles": { "min": 14, "max": 20, "total": total } })
        );
        let expected: Vec<u8> =
            records.iter().flat_map(|record| [record[1] + 5, record[1], 0]).collect();
        assert!(fs::read(folder.path("out.bin")).unwrap() == expected);
    }
}

#[cfg(unix)]
#[test]
fn batch_can_write_its_records_to_a_pipe_that_may_close() {
    use std::io::Read;
    use std::process::{Command, Stdio};

    let folder = Folder::new().with("f.S", COUNTING).with("in.bin", [1, 60, 1, 61]);
    let arguments = BATCH.replace("out.bin", "/dev/stdout");
    let piped = folder.run(&arguments);
    piped.assert_says(0, "runs    2");
    assert_eq!(piped.stdout.as_bytes(), [65, 60, 0, 66, 61, 0]);

    // More than a pipe holds, so that it is still writing when the reader goes.
    fs::write(folder.path("in.bin"), [1; 1 << 20]).unwrap();
    let mut child = Command::new(env!("CARGO_BIN_EXE_present-bench"))
        .args(arguments.split_whitespace())
        .current_dir(folder.path(""))
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    child.stdout.take().unwrap().read_exact(&mut [0; 3]).unwrap();
    let closed = child.wait_with_output().unwrap();
    assert_eq!((closed.status.code(), closed.stderr), (Some(0), Vec::new()));
}

#[test]
fn batch_writes_nothing_unless_every_record_runs() {
    let folder = Folder::new().with("f.S", COUNTING).with("out.bin", "old");
    for (input, more, status, message) in [
        (&[1, 1, 1, 0xee, 1, 1][..], "", 1, "in.bin: record 2, at byte 2, faulted at 0x000e"),
        (&[1, 1, 200, 1], "--max-cycles 100", 1, "the cycle limit of 100"),
        (&[1, 1, 1], "", 2, "in.bin: its 3 bytes are not a whole number of records"),
        (&[], "--input 0x15f:1", 2, "holds the return address"),
        (&[], "--jobs 0", 2, "from 1 to 1024"),
    ] {
        fs::write(folder.path("in.bin"), input).unwrap();
        folder.run(&format!("{BATCH} {more}")).assert_says(status, message);
        assert_eq!(
            (folder.read("out.bin").as_str(), fs::read_dir(folder.path("")).unwrap().count()),
            ("old", 3)
        );
    }
    assert_eq!(folder.run(BATCH).success(), "runs    0\ncycles  0 in all\n");
    assert_eq!(folder.read("out.bin"), "");
}
