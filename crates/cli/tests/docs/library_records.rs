//! The algorithms that people ship, beside the best figures that we know of.

use serde_json::Value;

use super::records::published;
use crate::support::{Folder, bundled_run};

/// A title, our variant, whether flash is the figure, our goal for the bare routines, and the rival.
type Class = (&'static str, &'static str, bool, u64, &'static str);

const CLASSES: &[Class] = &[
    ("AES-128, a block, prepared keys", "aes128-fast", false, 1900, "AES-faster"),
    ("AES-128, encryption only", "aes128-small-encrypt", true, 256, "kildom-mini"),
    ("AES-128, both directions", "aes128-small", true, 420, "kildom-small"),
    ("Ascon-AEAD128, 16 B with 16 B of ad", "ascon-aead128-fast", false, 30_000, "ascon-c"),
    ("Ascon-AEAD128, both directions", "ascon-aead128-small", true, 800, "ascon-c-lowsize"),
    ("Ascon-Hash256, 64 B", "ascon-hash256-fast", false, 88_000, "ascon-c-lowsize"),
    ("Ascon-Hash256", "ascon-hash256-small", true, 500, "ascon-c-lowsize"),
    ("ChaCha20, 64 B", "chacha20-fast", false, 10_000, "chacha-avr"),
    ("ChaCha20", "chacha20-small", true, 350, "chacha-avr"),
    ("SHA-256, 64 B", "sha256-fast", false, 42_000, "lwc-finalists"),
    ("SHA-256", "sha256-small", true, 850, "quasikom"),
    ("GIFT-64, a block, prepared keys", "gift64-fast", false, 2200, "Weatherley"),
    ("GIFT-64, encryption only", "gift64-small-encrypt", true, 180, "Weatherley"),
    ("Speck-64/128, a block, prepared keys", "speck64-128-fast", false, 950, "FELICS-v06"),
    ("Speck-64/128, both directions", "speck64-128-small", true, 240, "FELICS-v02"),
];

/// Cycles and flash: ours bare, ours from C, and the rival's. Then the rival's row.
fn figures(&(_, variant, .., rival): &Class) -> ([[u64; 2]; 3], &'static Value) {
    let row = |json: &'static Value| {
        json["results"].as_array().unwrap().iter().find(|row| row["variant"] == variant).unwrap()
    };
    let cipher = row(&bundled_run("core").1)["cipher"].as_str().unwrap();
    let rival = published("c-call", cipher).find(|row| row["name"] == rival).unwrap();
    let ours = |scenario| {
        let row = match rival["ad_bytes"].as_u64() {
            None => row(&bundled_run(scenario).1).clone(),
            Some(ad) => {
                let flags =
                    format!("--scenario {scenario} --bytes {} --ad-bytes {ad}", rival["bytes"]);
                Folder::new().run(&format!("run {variant} {flags} --format json")).json()["results"]
                    [0]
                .clone()
            }
        };
        let main = if row["kind"] == "hash" { "total" } else { "encrypt" };
        [&row["cycles"][main], &row["flash"]["total"]].map(|it| it.as_u64().unwrap())
    };
    let theirs = ["encrypt", "flash"].map(|name| rival[name].as_u64().unwrap());
    ([ours("core"), ours("c-call"), theirs], rival)
}

fn cell([cycles, flash]: [u64; 2], is_flash: bool) -> String {
    match is_flash {
        true => format!("**{flash} B** ({cycles} cycles)"),
        false => format!("**{cycles} cycles** ({flash} B)"),
    }
}

pub fn table() -> String {
    let mut table = "| class | ours, bare | ours, from C | best that we know of, from C | its source, and how it differs |\n\
        | --- | --- | --- | --- | --- |\n"
        .to_owned();
    for class @ &(title, variant, is_flash, ..) in CLASSES {
        let (figures, rival) = figures(class);
        let [bare, called, theirs] = figures.map(|it| cell(it, is_flash));
        let [source, note] =
            ["source", "note"].map(|it| rival[it].as_str().unwrap().replace('_', "\\_"));
        table +=
            &format!("| {title} | {bare} `{variant}` | {called} | {theirs} | {source}: {note} |\n");
    }
    table
}

/// A few of them, for the README.
pub fn headlines() -> String {
    let mut table =
        "| called from C | ours | best that we know of |\n| --- | --- | --- |\n".to_owned();
    for class @ &(title, _, is_flash, ..) in [0, 3, 4, 7, 9].map(|index| &CLASSES[index]) {
        let ([_, ours, theirs], _) = figures(class);
        let unit = if is_flash { "B" } else { "cycles" };
        let [ours, theirs] = [ours, theirs].map(|it| it[usize::from(is_flash)]);
        table += &format!("| {title} | {ours} {unit} | {theirs} {unit} |\n");
    }
    table
}

#[test]
fn each_goal_is_met_and_from_c_only_specks_speed_is_behind() {
    for class @ &(title, variant, is_flash, goal, _) in CLASSES {
        let [bare, called, theirs] = figures(class).0.map(|it| it[usize::from(is_flash)]);
        assert!(bare <= goal, "{title}: {bare}");
        assert_eq!(called < theirs, variant != "speck64-128-fast", "{title}: {called}");
    }
}
