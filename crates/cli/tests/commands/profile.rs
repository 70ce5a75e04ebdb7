//! `profile`.

use serde_json::json;

use crate::program::elf::builder::{Elf, FUNCTION};
use crate::support::{Folder, TOY, TOY_ROUTINE, assert_snapshot, bundled_run, toy};

#[test]
fn every_list_of_every_variant_adds_up_to_its_figure() {
    let rows = &bundled_run("core").1;
    for routine in ["setup", "transpose", "encrypt", "decrypt"] {
        let profiles =
            Folder::new().run(&format!("profile * --routine {routine} --format json")).json();
        let figures = rows["results"]
            .as_array()
            .unwrap()
            .iter()
            .map(|row| &row["cycles"][routine])
            .filter(|cycles| !cycles.is_null());
        assert_eq!(figures.clone().count(), profiles["results"].as_array().unwrap().len());
        for (profile, cycles) in profiles["results"].as_array().unwrap().iter().zip(figures) {
            for (list, field) in [
                ("functions", "self_cycles"),
                ("labels", "cycles"),
                ("mix", "cycles"),
                ("instructions", "cycles"),
                ("stacks", "cycles"),
            ] {
                let sum: u64 = profile[list]
                    .as_array()
                    .unwrap()
                    .iter()
                    .map(|item| item[field].as_u64().unwrap())
                    .sum();
                assert_eq!(
                    (&json!(sum), &profile["cycles"]),
                    (cycles, cycles),
                    "{} {list}",
                    profile["variant"]
                );
            }
        }
    }
}

#[test]
fn the_first_screen_has_the_hottest_function_and_line() {
    for (variant, function, line) in
        [("present80-size", "rotate_key", "size.S:"), ("ascon-hash256-small", "duplex", ".inc:")]
    {
        let text = Folder::new().run(&format!("profile {variant}")).success();
        let (screen, rest) = text.split_once("\nIn full:").unwrap();
        assert!(screen.lines().count() <= 22 && rest.lines().count() > 50, "{text}");
        assert!(screen.lines().all(|line| line.chars().count() <= 80), "{screen}");
        assert!(screen.lines().nth(3).unwrap().starts_with(function), "{screen}");
        assert!(screen.contains(line), "{screen}");
    }
}

#[test]
fn the_formats_are_pinned() {
    let folder = toy(
        TOY_ROUTINE,
        "encrypt: add r2, r4\n rcall rest\n ret\nrest: add r3, r5\n brne 1f\n1: ret\n",
    );
    assert_snapshot(
        "profile",
        &folder
            .run("profile toy.toml --export p.folded --export callgrind.out --export p.svg")
            .success(),
    );
    assert_eq!(folder.read("p.folded"), "encrypt 8\nencrypt;rest 7\n");
    assert_snapshot("profile-callgrind", &folder.read("callgrind.out"));
    assert!(folder.read("p.svg").contains("rest (7 cycles"));
    folder.run("profile toy.toml prince --routine hash").assert_says(2, "nothing to profile");
    folder.run("profile toy.toml --routine decrypt").assert_says(2, "it has no decrypt routine");
}

#[test]
fn an_instruction_with_no_line_stays_under_its_own_function() {
    // `encrypt` has no lines, and `work` has none for its second `add`.
    let text = [0xd001_u16, 0x9508, 0x0c24, 0x0c35, 0x9508].map(u16::to_le_bytes).concat();
    let elf = Elf::new(&text)
        .symbol("encrypt", FUNCTION, 0, 4)
        .symbol("work", FUNCTION, 4, 6)
        .lines(4, &[&[(4, 1), (6, 0), (8, 2), (10, 2)]]);
    let folder = Folder::new()
        .with("toy.toml", TOY.replace("toy.S", "toy.elf") + TOY_ROUTINE)
        .with("toy.elf", elf.write(25))
        .with("src/main.c", "first;\nlast;\n");
    let table = folder.run("profile toy.toml").success();
    let last: Vec<&str> = table.lines().rev().skip_while(|it| !it.contains("add r3")).collect();
    assert_eq!(last[1].trim(), "work:", "{table}");
    let callgrind = folder.run("profile toy.toml --format callgrind").success();
    assert!(callgrind.contains("fn=work\n0x0004 1 1\n0x0006 0 1\n0x0008 2 4\n"), "{callgrind}");
}

#[test]
fn each_variant_is_profiled_in_its_main_routine() {
    let text = Folder::new().with_other_kinds().run("profile sum.toml digest.toml").success();
    for heading in
        ["sum: function takes 30 cycles\n", "digest: hash takes 468 cycles for 64 bytes\n"]
    {
        assert!(text.contains(heading), "{text}");
    }
}
