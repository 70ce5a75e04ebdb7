//! Functions, hashes, stream ciphers and AEAD.

use std::fs;

use workbench::Settings;

use crate::open_all;
use crate::screen::{assert_lacks, follow, open};
use crate::support::{Folder, TOY_ROUTINE, TOY_SOURCE, assert_snapshot, toy};

#[test]
fn no_screen_of_a_function_or_a_hash_speaks_of_ciphers() {
    let folder = Folder::new().with_other_kinds();
    for config in ["sum.toml", "digest.toml"] {
        let mut screen = open(&folder, config);
        for keys in ["", "l", "l", "l", "l", "x", "2", "3", "c", "4", "5", "6", "?"] {
            screen.press(keys);
            let text = (screen.text(80, 24) + &screen.text(160, 40)).to_lowercase();
            let text = text.replace("keys (↑↓", "");
            for word in ["crypt", "cipher", "key", "block", "plaintext", "cannot"] {
                assert!(!text.contains(word), "{word} in\n{text}");
            }
        }
    }
}

#[test]
fn a_table_of_every_kind_is_pinned() {
    let folder = toy(TOY_ROUTINE, TOY_SOURCE).with_other_kinds();
    let mut screen = open_all(&folder, Settings::default());
    let mut text = screen.text(80, 24);
    for keys in ["jjj", "5"] {
        screen.press(keys);
        text += &screen.text(80, 24);
    }
    assert_snapshot("tui-kinds", &text);
}

#[test]
fn any_keys_draw_every_kind_at_any_size() {
    let folder = toy(TOY_ROUTINE, TOY_SOURCE).with_other_kinds();
    let (mut screen, mut random) =
        (open_all(&folder, Settings::default()), fastrand::Rng::with_seed(3));
    let keys: Vec<char> = "123334500jkhl[]]rsbxaev= ?iiiK\t\t\n\n\n\x1b\x08\x08".chars().collect();
    for _ in 0..500 {
        screen.press(&keys[random.usize(..keys.len())].to_string());
        let most = [12, 140][random.usize(..2)];
        let (columns, rows) = (random.u16(1..most), random.u16(1..40));
        assert_eq!(screen.text(columns, rows).lines().count(), usize::from(rows));
    }
}

#[test]
fn inputs_are_edited_by_name_and_outlive_a_save() {
    let folder = Folder::new().with_other_kinds();
    let mut screen = open(&folder, "sum.toml");
    follow(
        &mut screen,
        &[
            ("3", "start 0x10 (16)"),
            ("c", "gave total 0x16, which is right"),
            ("i", "data, in hex (Tab for the next): 010203"),
            ("04\t", "start, a number (Tab for the next): 0x10"),
            ("\x08\x08\x08\x08256\n", "`start` has only 8 bits"),
            ("\x08\nc", "gave total 0x23 "),
        ],
    );
    fs::write(folder.path("kinds.S"), folder.read("kinds.S") + "nop\n").unwrap();
    screen.rebuild();
    follow(&mut screen, &[("", "data  01020304"), ("c", "gave total 0x23 ")]);
}

#[test]
fn the_debugger_opens_at_the_first_length_and_tells_of_a_refusal() {
    let (folder, mut settings) = (Folder::new().with_other_kinds(), Settings::default());
    (settings.bytes, settings.ad_bytes) = (vec![2, 40], 1);
    let mut screen = open_all(&folder, settings);
    follow(
        &mut screen,
        &[
            ("/seal\n2", "cycles for 2 bytes, and 1 of ad"),
            (
                "3i\x08\x0810\t\x08\x0801\t\x08\x0804\t\x08\x08\x08\x080102\nc",
                "1112 and tag 38, which is right",
            ),
            ("i\t\t\t03\nc", "gave ciphertext 111213 and tag 4b "),
            ("rc", "refused it as a forgery"),
        ],
    );
}

#[test]
fn an_answer_that_nothing_knows_is_not_called_right() {
    let folder = Folder::new().with_other_kinds();
    let mut screen = open(&folder, "digest.toml");
    follow(&mut screen, &[("3c", "gave digest ")]);
    assert_lacks(&screen, "is right");
}

#[test]
fn a_wrong_output_is_shown_from_its_first_wrong_byte() {
    let folder = Folder::new().with_other_kinds();
    let (message, wrong) = ("00".repeat(20), "10".repeat(18) + "1110");
    let config = folder.read("mask.toml").replace("0102", &message).replace("1112", &wrong);
    let folder = folder.with("mask.toml", config);
    let mut screen = open(&folder, "mask.toml");
    follow(&mut screen, &[("3c", "gave ciphertext+18 1010, but 1110 is right")]);
}

#[test]
fn a_row_over_its_budget_says_so_until_it_fits() {
    let folder = Folder::new().with_other_kinds();
    let config = folder.read("sum.toml");
    let folder = folder.with("sum.toml", config.clone() + "budget.cycles = 20");
    let mut screen = open(&folder, "sum.toml");
    follow(&mut screen, &[("", "Problem"), ("\x1b", "OVER"), ("", "and its budget is 20")]);
    fs::write(folder.path("sum.toml"), config + "budget.cycles = 200").unwrap();
    screen.rebuild();
    assert_lacks(&screen, "budget");
}
