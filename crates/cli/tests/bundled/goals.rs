//! Each paper's design is at least as good as the paper says.

use crate::support::{Folder, bundled_run};

/// The most cycles to encrypt and to decrypt, and the most bytes of code and tables.
const LIMITS: &[(&str, u64, Option<u64>, Option<u64>)] = &[
    ("present80-speed", 8721, None, Some(1794)),
    ("present80-speed-sram", 7729, None, None),
    ("present80-size", 190_045, Some(253_380), Some(272)),
    ("present80-size-unpacked", 186_883, Some(250_032), Some(274)),
    ("present80-size-inline", 55784, Some(77300), Some(278)),
    ("present80-size-inline-unpacked", 52622, Some(73952), Some(280)),
    ("present128-size", 281_537, Some(571_730), Some(272)),
    ("present128-size-unpacked", 278_189, Some(568_010), Some(274)),
    ("present128-size-inline", 67854, Some(123_346), Some(290)),
    ("present128-size-inline-unpacked", 64506, Some(119_626), Some(292)),
    ("present80-size-encrypt", 190_045, None, Some(204)),
    ("present80-size-registers", 93887, Some(105_605), Some(424)),
    ("present80-squared", 10723, Some(11239), Some(936)),
    ("present80-bitcopy", 10723, None, None),
    ("present80-bitsliced", 23736, None, Some(4072)),
    ("present80-p0p1", 4038, Some(4300), None),
    ("present128-p0p1", 4038, Some(4300), None),
    ("katan64-parallel", 23671, None, Some(380)),
    ("prince-nibble", 5000, Some(5200), None),
];

#[test]
fn the_papers_limits_are_met() {
    let json = &bundled_run("core").1;
    let figure = |name: &str, kind: &str, part: &str| {
        let row =
            json["results"].as_array().unwrap().iter().find(|row| row["variant"] == name).unwrap();
        row[kind][part].as_u64().unwrap()
    };
    for &(name, encrypt, decrypt, bytes) in LIMITS {
        assert!(figure(name, "cycles", "encrypt") <= encrypt, "{name}");
        assert!(decrypt.is_none_or(|most| figure(name, "cycles", "decrypt") <= most), "{name}");
        assert!(
            bytes.is_none_or(|most| figure(name, "flash", "code")
                + figure(name, "flash", "tables")
                <= most),
            "{name}"
        );
    }
    let encrypt = |name| figure(name, "cycles", "encrypt");
    assert!(encrypt("present80-squared-sram") + 248 <= encrypt("present80-squared"));
}

#[test]
fn a_c_call_adds_at_most_600_cycles_a_block_or_1200_a_message() {
    let [core, c_call] = ["core", "c-call"].map(|scenario| &bundled_run(scenario).1);
    assert_eq!(c_call["skipped"], serde_json::json!([]));
    let [core, c_call] = [core, c_call].map(|json| json["results"].as_array().unwrap());
    assert!(!core.is_empty() && core.len() == c_call.len());
    for (core, c_call) in core.iter().zip(c_call) {
        assert!(core["variant"] == c_call["variant"] && c_call["verified"] == true, "{c_call}");
        // Masked code also pays for each call of the firmware's generator, and a message for wiping.
        let allowance = core["cycles"]["transpose"].as_u64().unwrap_or(0)
            + 600 * core["blocks"].as_u64().unwrap()
            + 15 * c_call["random_bytes"]["encrypt"].as_u64().unwrap_or(0)
            + if core["kind"] == "block" { 0 } else { 600 };
        let directions = if core["kind"] == "hash" { ["total"; 2] } else { ["encrypt", "decrypt"] };
        for direction in directions {
            match [core, c_call].map(|row| row["cycles"][direction].as_u64()) {
                [Some(bare), Some(called)] => assert!(called <= bare + allowance, "{c_call}"),
                [None, None] if direction == "decrypt" => {}
                _ => panic!("{direction} has no figure: {core} {c_call}"),
            }
        }
    }
    let masked = c_call.iter().find(|row| row["variant"] == "present80-masked1").unwrap();
    assert!(masked["cycles"]["encrypt"].as_u64().unwrap() <= 17_000);
}

#[test]
fn an_attiny412_has_both_directions_from_c_in_600_bytes_of_flash_and_64_of_sram() {
    let budget = "--device attiny412 --scenario c-call --max-flash 600 --max-sram 64";
    let json = Folder::new()
        .run(&format!("run present80-compact present80-tiny {budget} --format json"))
        .json();
    for (name, most_cycles) in [("present80-compact", 10_700), ("present80-tiny", 35_000)] {
        let row = json["results"].as_array().unwrap().iter().find(|row| row["variant"] == name);
        let row = row.unwrap_or_else(|| panic!("{name} does not fit"));
        assert!(row["cycles"]["encrypt"].as_u64().unwrap() <= most_cycles, "{row}");
        assert!(row["cycles"]["decrypt"].is_u64() && row["timing"] == "constant", "{row}");
    }
}
