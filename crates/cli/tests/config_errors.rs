//! Configs that are wrong, and configs that are only untidy.

use crate::support::{TOY, TOY_ROUTINE, TOY_SOURCE, toy, toy_row};

#[test]
fn each_mistake_names_the_file_the_line_and_the_cause() {
    let clean = format!("{TOY}{TOY_ROUTINE}");
    for (right, wrong, message) in [
        ("device", "devise", "toy.toml:3: unknown key `devise`; did you mean `device`?"),
        ("attiny45", "atiny45", "toy.toml:3: unknown device `atiny45`"),
        ("toy.S", "lost.S", "toy.toml:4: cannot read lost.S"),
        ("\"toy\"", "\"present80\"", "toy.toml:6: this is 2 bytes long, and should be 10"),
        ("010b", "010", "toy.toml:7: `010` is not whole bytes"),
        ("[encrypt]", "[encrypt", "toy.toml:9: "),
        ("[encrypt]", "blocks = 0\n[encrypt]", "toy.toml:9: this must be from 1 to 256"),
        ("[encrypt]", "layout.key = 'middle'\n[encrypt]", "toy.toml:9: a layout is big, little"),
        ("entry = 'encrypt'", "", "toy.toml:9: `entry` is missing"),
        (
            "'encrypt'",
            "'encyrpt'",
            "toy.toml:10: there is no symbol `encyrpt`; did you mean `encrypt`?",
        ),
        ("r4..r5", "r4..r6", "toy.toml:11: the key is 2 bytes long, but this is 3 registers"),
        ("r4..r5", "r3..r4", "toy.toml:12: the block overlaps another operand"),
        ("r4..r5", "0x15f", "toy.toml:11: 2 bytes at `0x15f` run past the end"),
        ("r4..r5", "0x5f", "toy.toml:11: `0x5f` is below the ATtiny45's SRAM"),
        ("r2..r3'", "r2..r3'\nset.r16 = 256", "toy.toml:13: `256` does not fit in 8 bits"),
        (
            "r2..r3'",
            "r2..r3'\n[[variant]]\nname = 'toy'",
            "toy.toml:13: there is already a variant called `toy`",
        ),
    ] {
        toy("", TOY_SOURCE)
            .with("toy.toml", clean.replace(right, wrong))
            .run("run toy.toml")
            .assert_says(2, message);
    }
}

#[test]
fn a_config_as_people_save_it_works_like_a_clean_one() {
    let clean = format!("{TOY}{TOY_ROUTINE}");
    let expected = toy_row(&toy(TOY_ROUTINE, TOY_SOURCE));
    let shouted = clean
        .replace("[encrypt]", "[Encrypt]")
        .replace("device = \"attiny45\"", "DEVICE = ' ATtiny45 '")
        .replace("r4..r5", " R4 .. R5 ");
    for saved in [
        format!("\u{feff}{}", clean.replace('\n', " \r\n\r\n")).into_bytes(),
        [b"# caf\xe9\n", clean.as_bytes()].concat(),
        format!("\u{feff}{clean}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
        shouted.into_bytes(),
    ] {
        assert_eq!(toy_row(&toy("", TOY_SOURCE).with("toy.toml", saved)), expected);
    }
}

#[test]
fn nesting_and_size_past_the_limits_are_refused() {
    let deep = format!("a = {}", "[".repeat(100_000));
    toy("", "").with("toy.toml", deep).run("run toy.toml").assert_says(2, "toy.toml:1: ");
    toy("", "")
        .with("toy.toml", "#".repeat(2 << 20))
        .run("run toy.toml")
        .assert_says(2, "limit of 1 MiB");
}

#[test]
fn a_users_text_cannot_command_the_terminal() {
    let folder = toy(&format!("label = \"\\u001b[2J\"\n{TOY_ROUTINE}"), TOY_SOURCE);
    assert!(folder.run("list toy.toml").success().contains("\\u{1b}[2J"));
}
