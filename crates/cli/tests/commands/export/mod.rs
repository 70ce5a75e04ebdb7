//! `export`, and the glue for conventions that no bundled variant has.

mod answers;
pub mod cores;
mod linked;
mod masked;
mod messages;
mod residue;

use crate::support::{Folder, TOY_ROUTINE, TOY_SOURCE, assert_snapshot, toy};

#[test]
fn every_file_and_global_symbol_has_the_prefix() {
    let folder = Folder::new();
    let listing = folder.run("export present80-size --out lib --prefix tiny").success();
    assert_eq!(
        listing.replace('\\', "/"),
        "lib/tiny.h\nlib/tiny.S\nlib/tiny_core.S\nlib/tiny_example.c\n"
    );
    assert_snapshot("export-header", &folder.read("lib/tiny.h"));
    let options = asm::Options::new(isa::Device::named("attiny45").unwrap());
    let sources = ["lib/tiny.S", "lib/tiny_core.S"].map(|name| folder.path(name));
    let image = asm::assemble(&sources, &image::Disk, &options).unwrap().image;
    let globals: Vec<_> =
        image.symbols.iter().filter(|symbol| symbol.global).map(|symbol| &symbol.name).collect();
    assert!(
        globals.len() >= 6 && globals.iter().all(|name| name.starts_with("tiny_")),
        "{globals:?}"
    );
}

#[test]
fn an_export_replaces_an_earlier_one_and_nothing_else() {
    let folder = Folder::new().with("lib/mine.h", "my own");
    folder.run("export present80-size --out lib").success();
    folder.run("export present80-speed --out lib").success();
    folder
        .run("export present80-speed --out lib --prefix mine")
        .assert_says(2, "would be overwritten");
    assert_eq!(folder.read("lib/mine.h"), "my own");
    folder
        .run("export present80-speed --out lib --prefix ../x")
        .assert_says(2, "cannot be a prefix");
    folder.run("export speed --out lib").assert_says(2, "matches several variants");
}

#[test]
fn a_device_without_room_stops_the_build() {
    let folder = Folder::new();
    folder.run("export present80-p0p1 --out .").success();
    folder
        .run("asm present80.S present80_core.S --device attiny45 -o a.hex")
        .assert_says(2, "present80-p0p1 needs at least");
}

/// Adds the key's bytes to the block's, where each is a register or an address, and spoils the key.
fn adder(key: [&str; 2], block: [&str; 2], output: [&str; 2]) -> String {
    let load = |to: &str, from: &str| match from.as_bytes()[0] {
        b'r' => format!("mov {to}, {from}\n"),
        b'Y' | b'Z' => format!("ldd {to}, {from}\n"),
        _ => format!("lds {to}, {from}\n"),
    };
    let store = |to: &str, from: &str| match to.as_bytes()[0] {
        b'r' => format!("mov {to}, {from}\n"),
        b'Y' | b'Z' => format!("std {to}, {from}\n"),
        _ => format!("sts {to}, {from}\n"),
    };
    let loads =
        [load("r10", key[0]), load("r11", key[1]), load("r12", block[0]), load("r13", block[1])]
            .concat();
    let spoil_key = store(key[0], "r13");
    let stores = store(output[0], "r12") + &store(output[1], "r13");
    format!(
        ".lcomm state, 4\nencrypt:\n{loads}{spoil_key}add r12, r10\nadd r13, r11\n{stores}ret\n"
    )
}

#[test]
fn the_glue_serves_any_place() {
    for (places, source) in [
        (
            "key = 'r22..r23', block = 'r30..r31'",
            adder(["r22", "r23"], ["r30", "r31"], ["r30", "r31"]),
        ),
        (
            "key = 'r31..r30', block = 'r24..r25', output = 'r0..r1'",
            adder(["r31", "r30"], ["r24", "r25"], ["r0", "r1"]),
        ),
        ("key = '*Z', block = '*Y+5'", adder(["Z+0", "Z+1"], ["Y+5", "Y+6"], ["Y+5", "Y+6"])),
        (
            "key = '*Y+2', block = '*Y', output = '*Z'",
            adder(["Y+2", "Y+3"], ["Y+0", "Y+1"], ["Z+0", "Z+1"]),
        ),
        (
            "key = 'state', block = 'state+2'",
            adder(["state", "state+1"], ["state+2", "state+3"], ["state+2", "state+3"]),
        ),
        (
            "key = 'r2..r3', block = 'state', set = { Z = 'state', r4 = 7 }",
            adder(["r2", "r3"], ["Z+0", "Z+1"], ["Z+0", "Z+1"]),
        ),
    ] {
        let routine = format!("encrypt = {{ entry = 'encrypt', {places} }}");
        toy(&routine, &source).run("export toy.toml --out lib").success();
    }
    let reversed = "layout = { key = 'little', block = 'little' }\nalign = 8\nencrypt = { entry = 'encrypt', key = '*Z', block = '*Y' }";
    toy(reversed, &adder(["Z+1", "Z+0"], ["Y+1", "Y+0"], ["Y+1", "Y+0"]))
        .run("export toy.toml --out lib")
        .success();
    let prepared = "context_bytes = 2\nsetup = { entry = 'setup', key = 'r4..r5', context = 'r4..r5' }\n\
        encrypt = { entry = 'encrypt', context = 'r4..r5', block = 'r2..r3' }";
    toy(prepared, &format!("{TOY_SOURCE}setup: ret")).run("export toy.toml --out lib").success();
}

/// Adds a zero from a table, whose index is added to the low byte of its address only.
const NO_CARRY: &str =
    "ldi r30, lo8(table)\n ldi r31, hi8(table)\n subi r30, -9\n lpm\n add r2, r0\n ret
    .section .progmem.table,\"a\"\n table: .fill 9, 1, 1\n .byte 0";

#[test]
fn names_comments_and_includes_survive_an_export() {
    let source = "#include \"once.h\" /* a comment\n that goes on */\n#include \"once.h\"\n.data\ndata: .space 2\n.text\nroutine crypt";
    let header = "#pragma once\n.macro routine name\n.global en\\name\nen\\name: lds r2, data\n lds r3, data+1\n add r2, r4\n add r3, r5\n ret\n.endm";
    let folder =
        toy(&TOY_ROUTINE.replace("block = 'r2..r3'", "block = 'data'\noutput = 'r2..r3'"), source)
            .with("once.h", header);
    folder.run("export toy.toml --out lib").success();
    assert!(folder.read("lib/toy_core.S").contains(".global __do_copy_data"));
}

#[test]
fn what_cannot_be_a_library_is_refused_with_the_reason() {
    for (routine, source, reason) in [
        (TOY_ROUTINE.replace("'encrypt'", "0"), TOY_SOURCE.to_owned(), "`0` is a fixed address"),
        (
            TOY_ROUTINE.to_owned(),
            TOY_SOURCE.replace("ret", "sts 0x70, r0\n ret"),
            "SRAM that it does not declare",
        ),
        (
            format!("{TOY_ROUTINE}until = 'encrypt+4'"),
            TOY_SOURCE.to_owned(),
            "does not end by returning",
        ),
        (TOY_ROUTINE.to_owned(), TOY_SOURCE.replace("ret", "add r2, r9\n ret"), "r9 is read at"),
        (
            TOY_ROUTINE.to_owned(),
            TOY_SOURCE.replace("ret", NO_CARRY),
            "when a linker moves its tables",
        ),
    ] {
        let folder = toy(&routine, &source);
        folder.run("export toy.toml --out lib").assert_says(2, reason);
        // It can still be measured, where it lies.
        let json = folder.run("run toy.toml --scenario c-call --format json").json();
        assert_eq!(json["results"][0]["blocks"], 1, "{reason}");
    }
}
