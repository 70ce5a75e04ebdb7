//! The TUI's views and keys, on ratatui's test back end.

mod debugger;
mod failures;
mod kinds;
mod mouse;
mod saves;
mod screen;
#[path = "../../../cli/tests/support/folder.rs"]
mod support;
mod table;

use std::fs;
use std::path::Path;

use image::Disk;
use present_bench_tui::{Headless, Project};
use workbench::{Published, Settings, Templates};

use crate::screen::{assert_shows, open};
use crate::support::{Folder, TOY_ROUTINE, TOY_SOURCE, assert_snapshot, toy, xor_cipher};

const ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../..");

/// Three bundled configs, by the relative paths that the screen shows.
fn bundled() -> Headless {
    std::env::set_current_dir(ROOT).unwrap();
    let mut settings = Settings::default();
    settings.templates = Some(Templates::load(Path::new("asm/modes"), &Disk).unwrap());
    let selectors =
        ["present80-size.toml:present80-size", "present80-speed.toml", "prince-nibble.toml"]
            .map(|name| format!("bench-configs/{name}"));
    let published = Published::load(Path::new("bench-configs/published.csv"), &Disk).unwrap();
    Headless::new(Project::new(move || workbench::select(&selectors, &[]), settings, published))
}

fn open_all(folder: &Folder, settings: Settings) -> Headless {
    let selectors = [folder.path("").display().to_string()];
    Headless::new(Project::new(move || workbench::select(&selectors, &[]), settings, Vec::new()))
}

/// Clicks on the first place where the screen shows `target`.
#[track_caller]
fn click(screen: &mut Headless, target: &str) {
    let text = screen.text(160, 40);
    let column = |line: &str| Some(line[..line.find(target)?].chars().count() as u16);
    let place = text.lines().zip(0..).find_map(|(line, row)| Some((column(line)?, row)));
    let (column, row) = place.unwrap_or_else(|| panic!("no {target:?} in\n{text}"));
    screen.click((160, 40), column, row);
}

#[test]
fn each_view_is_pinned() {
    let mut screen = bundled();
    for (name, keys) in [
        ("trade-offs", ""),
        ("profile", "2jj"),
        ("debugger", "3sssssss"),
        ("memory", "4["),
        ("compare", "5"),
        ("help", "?"),
    ] {
        screen.press(keys);
        assert_snapshot(&format!("tui-{name}"), &(screen.text(80, 24) + &screen.text(160, 50)));
    }
    screen.press("\x1b1pxll");
    assert_snapshot("tui-published", &screen.text(160, 50));
    screen.press("6j");
    let curve = screen.text(80, 24) + &screen.text(160, 50);
    screen.press("\n");
    assert_snapshot("tui-leakage", &(curve + &screen.text(80, 24)));
}

#[test]
fn any_keys_and_clicks_draw_at_any_size() {
    let mut screen = bundled();
    let mut random = fastrand::Rng::with_seed(1);
    let keys: Vec<char> =
        "1234512345jkjkhlgG[]rsnobRzpxve= ?/fmwKBa\n\n\n\x1b\x1b\x1b\x08".chars().collect();
    for _ in 0..500 {
        screen.press(&keys[random.usize(..keys.len())].to_string());
        let (columns, rows) =
            [(random.u16(1..12), random.u16(1..12)), (random.u16(1..220), random.u16(1..70))]
                [random.usize(..2)];
        // A click on the bottom line could change the scenario, which is slow.
        if rows > 1 && random.u8(..4) == 0 {
            screen.click((columns, rows), random.u16(..columns), random.u16(..rows - 1));
        }
        assert_eq!(screen.text(columns, rows).lines().count(), usize::from(rows));
    }
}

#[test]
fn the_leakage_tab_draws_at_any_size() {
    let folder = xor_cipher(2, "mov r16, r2\n mov r16, r3\n eor r2, r6\n eor r3, r7\n");
    let mut screen = open(&folder, "xor.toml");
    let mut random = fastrand::Rng::with_seed(2);
    screen.press("6");
    for _ in 0..600 {
        screen.press(
            &random.choice("jkhlgGmozr\n\n\x1b".chars().collect::<Vec<_>>()).unwrap().to_string(),
        );
        let most = [16, 200][random.usize(..2)];
        let (columns, rows) = (random.u16(1..most), random.u16(1..50));
        assert_eq!(screen.text(columns, rows).lines().count(), usize::from(rows));
    }
}

#[test]
fn the_leakage_tab_goes_from_a_peak_to_its_line_and_follows_saves() {
    let body = "mov r16, r2\n mov r16, r3\n mov r17, r3\n mov r17, r2\n eor r2, r6\n eor r3, r7\n";
    let folder = xor_cipher(2, body);
    let mut screen = open(&folder, "xor.toml");
    for (keys, shown) in [
        ("6", "none detected, under this model, in 2000 traces"),
        ("m", "leaks on 2 lines"),
        ("", "▶  2  mov r16, r3"),
        ("l", "in r17, it overwrote the result of `mov r17, r3`"),
        ("\n", "▶  4  mov r17, r2"),
        ("k", "▶  3  mov r17, r3"),
        ("k", "in r16, it overwrote the result of `mov r16, r2`"),
        ("\x1b", "|t| against cycles"),
        ("t\x08\x08\n", "there must be from 100 to"),
        ("0\n", "in 200 traces"),
        ("m", "Nothing under this model depends on the inputs"),
        ("mo", "of pairs up to 5 samples apart"),
        ("om", "leaks on 2 lines"),
    ] {
        screen.press(keys);
        assert_shows(&screen, shown);
    }
    let source = folder.read("xor.S");
    for (old, new, shown) in
        [("mov r17, r2", "nop", "a leak on one line"), ("eor r3, r7", "nop", "It cannot be tested")]
    {
        fs::write(folder.path("xor.S"), source.replace(old, new)).unwrap();
        screen.rebuild();
        assert_shows(&screen, shown);
    }
}

#[test]
fn search_limits_and_scenario_change_the_rows() {
    let mut screen = bundled();
    screen.press("/SRAM\n");
    assert!(!screen.text(160, 40).contains("prince"));
    screen.press("\x1bfx\n");
    assert_shows(&screen, "`x` is not a decimal");
    screen.press("\x081000\nc");
    assert_shows(&screen, "Scenario c-call, flash ≤ 1000, 3 left out");
}

#[test]
fn a_save_shows_the_change_or_the_problem() {
    let folder = toy(TOY_ROUTINE, TOY_SOURCE);
    let mut screen = open(&folder, "toy.toml");
    for (file, contents, shown) in [
        ("toy.S", TOY_SOURCE.replace("ret", "mul r0, r0"), "`mul` does not exist"),
        ("toy.S", TOY_SOURCE.replace("add r3", "sub r3"), "actual   21f3"),
        ("toy.S", TOY_SOURCE.replace("ret", "nop\n ret"), "toy: encrypt 7 (+1), flash 8 (+2)"),
        ("toy.toml", "cipher =".to_owned(), "toy.toml:1: "),
    ] {
        fs::write(folder.path(file), contents).unwrap();
        screen.rebuild();
        assert_shows(&screen, shown);
    }
}

#[test]
fn the_debugger_moves_every_way_through_a_wrong_program() {
    let source = "#define low r3\nencrypt: rcall high\n sts 0x70, low\n sub low, r5\n ret\nhigh: add r2, r4\n ret\n";
    let folder = toy(TOY_ROUTINE, source);
    let mut screen = open(&folder, "toy.toml");
    for (keys, shown) in [
        ("3s", "cycle 3 "),
        ("o", "cycle 8 "),
        ("b", "cycle 4 "),
        ("Rn", "cycle 8 "),
        ("zs", "stopwatch 2"),
        ("Rw0x70\nc", "wrote to 0x0070"),
        ("Rw\nwlow\nc", "cycle 11 "),
        ("Rw\nGk c", "breakpoint  0x000a high"),
        ("c", "gave 21f3, but 2113 is right"),
        ("K\x08\x08\n", "the key is 2 bytes long, not 1"),
        ("01\ncc", "gave 2102 "),
    ] {
        screen.press(keys);
        assert_shows(&screen, shown);
    }
}

#[test]
fn stepping_back_far_into_a_run_restores_the_screen() {
    let mut screen = bundled();
    screen.press("3cbbb");
    let before = screen.text(100, 30);
    screen.press("ssbb");
    assert_eq!(screen.text(100, 30), before);
    // The routine ends with `brne`, `sbiw` and `ret`: 7 of its 187113 cycles.
    assert!(before.contains("cycle 187106"), "{before}");
}
