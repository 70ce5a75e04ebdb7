//! `choose`.

use serde_json::{Value, json};

use crate::support::{Folder, bundled_run};

fn choose(flags: &str) -> (i32, Value) {
    let output = Folder::new().run(&format!("choose {flags} --format json"));
    (output.status, output.json())
}

fn names(rows: &Value) -> Vec<&str> {
    rows.as_array().unwrap().iter().map(|row| row["variant"].as_str().unwrap()).collect()
}

#[test]
fn the_fastest_that_fits_is_first_and_its_row_is_that_of_a_c_call() {
    let (status, json) = choose("--cipher Speck --needs decrypt --flash 1000");
    assert_eq!(names(&json["results"]), ["speck64-128-compact", "speck64-128-small"]);
    assert_eq!((status, names(&json["nearest"])), (0, vec!["speck64-128-fast"]));
    let (mut best, rows) = (json["results"][0].clone(), &bundled_run("c-call").1["results"]);
    let why = best.as_object_mut().unwrap().shift_remove("why").unwrap();
    assert!(why.as_str().unwrap().contains("the fastest that fits"), "{why}");
    assert!(rows.as_array().unwrap().contains(&best), "{best}");
}

#[test]
fn a_budget_is_met_to_the_byte_and_a_miss_says_what_is_over() {
    let (_, json) = choose("--needs aead --flash 1000");
    let [flash, sram] =
        ["flash", "sram"].map(|it| json["results"][0][it]["total"].as_u64().unwrap());
    assert_eq!(choose(&format!("--needs aead --flash {flash} --sram {sram}")).0, 0);
    let (status, json) = choose(&format!("--needs aead --flash {} --sram {}", flash - 1, sram - 2));
    assert_eq!((status, &json["results"]), (1, &json!([])));
    assert_eq!(json["nearest"][0]["over"], json!({ "flash": 1, "sram": 2 }));
    let text = Folder::new().run("choose --needs aead --flash 100").stdout;
    assert!(text.contains("Nothing fits") && !text.contains("export"), "{text}");
}

#[test]
fn only_what_is_asked_for_counts() {
    let flash = |needs: &str| {
        let flag = if needs.is_empty() { "" } else { "--needs" };
        let (_, json) = choose(&format!("--cipher gift64 {flag} {needs}"));
        (json["results"][0]["flash"]["total"].as_u64().unwrap(), names(&json["results"]).len())
    };
    let [plain, both, ctr, ctr_back, cbc, modes] =
        ["", "decrypt", "ctr", "ctr,decrypt", "cbc", "ctr,cbc"].map(flash);
    assert!(plain.0 < both.0 && plain.0 < ctr.0 && ctr.0.max(cbc.0) < modes.0);
    // CTR decrypts with a variant that only encrypts.
    assert_eq!((ctr, both.1), (ctr_back, plain.1 - 1));
}

#[test]
fn a_device_is_a_budget_and_rules_out_what_cannot_run_on_its_core() {
    let (status, json) = choose("--device attiny13 --needs aead");
    let sram = json["nearest"][0]["sram"]["total"].as_u64().unwrap();
    assert_eq!((status, &json["nearest"][0]["over"]["sram"]), (1, &json!(sram + 8 - 64)));
    for flags in ["--device attiny10 --cipher gift", "--needs aead,hash"] {
        let (status, json) = choose(flags);
        assert_eq!((status, &json["nearest"]), (1, &json!([])), "{flags}");
    }
    let (_, json) = choose("--device attiny412 --cipher present128 --flash 10");
    assert!(!names(&json["nearest"]).contains(&"present128-size"), "{json}");
    let (_, json) = choose("--cipher aes");
    let why = |index: usize| json["results"][index]["why"].as_str().unwrap();
    assert!(why(0).contains("255 B more to align") && !why(1).contains("align"), "{json}");
    Folder::new().run("choose --cipher des").assert_says(2, "they are present80, ");
}

#[test]
fn its_export_command_works_and_a_short_block_gets_a_warning() {
    let folder = Folder::new();
    let text = folder.run("choose --cipher katan").success();
    assert!(
        text.replace('\n', " ").contains("64-bit block and 80-bit key are not for new"),
        "{text}"
    );
    folder.run(text.rsplit_once("present-bench ").unwrap().1).success();
    assert!(!folder.run("choose --cipher chacha").success().contains("not for new"));
    assert_eq!(
        names(&choose("--needs masked").1["results"]),
        ["present80-masked1", "present80-masked2"]
    );
}
