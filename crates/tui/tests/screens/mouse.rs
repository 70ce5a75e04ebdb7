//! Clicks, each on some text that the screen shows.

use crate::screen::{assert_lacks, assert_shows, open};
use crate::support::{TOY_ROUTINE, TOY_SOURCE, toy, xor_cipher};
use crate::{Headless, bundled, click};

fn follow(screen: &mut Headless, steps: &[(&str, &str)]) {
    for (target, shown) in steps {
        assert_lacks(screen, shown);
        click(screen, target);
        assert_shows(screen, shown);
    }
}

#[test]
fn a_click_picks_a_row_a_point_a_column_a_tab_or_a_hint() {
    follow(
        &mut bundled(),
        &[
            ("present80-speed-sram", "present80-speed-sram, on the attiny1634"),
            ("○", "present80-speed, on the attiny45"),
            ("flash  SRAM", "▾flash"),
            ("published", "□ published"),
            ("□", "Published, not measured here"),
            ("23389.1", "present80-size, on the attiny45"),
            ("23389.1", "encrypt takes 187113 cycles"),
            ("rotate_key", "← taken 1860 of 1891 times"),
            ("Branches", "not taken"),
            ("Memory", "Regions"),
            ("help", "On every tab"),
        ],
    );
}

#[test]
fn a_list_does_not_move_under_a_click() {
    let source =
        format!("{}{TOY_SOURCE}", String::from_iter((0..200).map(|it| format!("; {it}.\n"))));
    let mut screen = open(&toy(TOY_ROUTINE, &source), "toy.toml");
    screen.press(&format!("3{}", "k".repeat(100)));
    let rows =
        |screen: &Headless| screen.text(160, 40).lines().position(|it| it.contains("; 107."));
    let before = rows(&screen);
    click(&mut screen, "; 107.");
    assert_eq!(rows(&screen), before);
}

#[test]
fn a_click_in_the_debugger_sets_a_breakpoint_or_edits_a_value() {
    let mut screen = open(&toy(TOY_ROUTINE, TOY_SOURCE), "toy.toml");
    screen.press("3");
    follow(&mut screen, &[("▶  1", "●▶  1"), ("r17", "de ad): r17 =")]);
    screen.press("5a\n");
    assert_shows(&screen, "r17 5a");
}

#[test]
fn a_click_on_the_curve_or_the_source_picks_a_peak() {
    let body = "mov r16, r2\n mov r16, r3\n mov r17, r3\n mov r17, r2\n eor r2, r6\n eor r3, r7\n";
    let mut screen = open(&xor_cipher(2, body), "xor.toml");
    screen.press("6m");
    follow(&mut screen, &[("mov r17, r2", "in r17, it overwrote")]);
    screen.press("\x1b");
    follow(&mut screen, &[("╌", "in r16, it overwrote")]);
}
