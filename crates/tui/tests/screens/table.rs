//! The first screen: its order, its figures and its words.

use std::fs;

use crate::screen::{assert_lacks, assert_shows, open};
use crate::support::{Folder, TOY_ROUTINE, TOY_SOURCE, toy};
use crate::{Headless, bundled, click, open_all};

/// The first `words` of each row of the table.
fn listed(screen: &Headless, words: usize) -> Vec<String> {
    let text = screen.text(100, 33);
    let rows = text.lines().skip(3).take_while(|it| !it.is_empty() && !it.contains('─'));
    rows.map(|row| Vec::from_iter(row.split_whitespace().take(words)).join(" ")).collect()
}

#[test]
fn rows_are_grouped_by_algorithm_and_compare_by_the_block() {
    let mut screen = bundled();
    let expected = [
        "present80 block cipher;",
        "present80-speed-sram 772.6 6181",
        "present80-speed 958.6 7669",
        "present80-size 23389.1 187113",
        "prince block cipher;",
        // A call takes 3432 cycles, for two blocks.
        "prince-nibble 214.5 1716",
    ];
    assert_eq!(listed(&screen, 3), expected);
    screen.press("a");
    assert_eq!(listed(&screen, 1)[..2], ["prince-nibble", "present80-speed-sram"]);
}

/// Twenty-one toys: each is slower than the last, and smaller.
fn many_toys() -> Folder {
    let variant = |it| format!("[[variant]]\nname = 'toy{it}'\ndefines = {{ N = {it} }}\n");
    let variants = String::from_iter((1..=20).map(variant));
    let delay = "encrypt:\n#ifndef N\n#define N 0\n#endif\n.rept 20 - N\n nop\n.endr\n\
        ldi r30, N + 1\n1: dec r30\n brne 1b\n";
    toy(&format!("{TOY_ROUTINE}{variants}"), &TOY_SOURCE.replace("encrypt:", delay))
}

#[test]
fn a_long_table_starts_with_the_fastest_and_the_smallest_of_each_algorithm() {
    let folder = many_toys().with_other_kinds();
    let mut screen = open_all(&folder, Default::default());
    let folded = listed(&screen, 1);
    assert_eq!(folded[1..4], ["toy", "toy20", "▸"]);
    assert_shows(&screen, "toy, on the attiny45");
    click(&mut screen, "19 more");
    assert_eq!(listed(&screen, 1)[1..4], ["toy", "toy1", "toy2"]);
    screen.press("\x1b");
    assert_eq!(listed(&screen, 1), folded);
    screen.press("jj\n");
    assert_lacks(&screen, "more");
}

#[test]
fn an_error_shows_once_on_every_tab_whether_or_not_its_pane_is_hidden() {
    let folder = toy(TOY_ROUTINE, TOY_SOURCE);
    let mut screen = open(&folder, "toy.toml");
    fs::write(folder.path("toy.S"), TOY_SOURCE.replace("ret", "mul r0, r0")).unwrap();
    screen.rebuild();
    for keys in ["1", "2", "3", "4", "5", "6", "\x1b", "2", "3", "4", "5"] {
        screen.press(keys);
        let text = screen.text(160, 50);
        assert_eq!(text.matches("`mul` does not exist").count(), 1, "{text}");
    }
}
