//! Sources as Atmel Studio's users write them, through each command.

use serde_json::json;

use crate::support::{Folder, TOY, TOY_ROUTINE, toy_row};

/// The toy cipher by way of a table. It starts at reset, and runs off its last instruction.
const MAIN: &[u8] = b"; Caf\xe9 cipher\r
.include \"tn45def.inc\"\r
.INCLUDE \"Lib\\Macros.INC\"\r
#define ROUNDS 1\r
.def State0 = r2\r
.def State1 = r3\r
.dseg\r
Scratch: .byte 2\r
.cseg\r
.org $0000\r
\trjmp Encrypt\r
.org $80\r
Zeros: .db 0, 0, 0\r
.org 1\r
ENCRYPT:\r
\tldi r16, ROUNDS\r
Round:\tlpm\r
\tsts scratch, r0\r
\tmix state0, r4\r
\tdec r16\r
\tbrne round\r
Last:\tmix STATE1, r5\r
Done:\r
";

const MACROS: &str = ".macro mix\r\n add @0, @1\r\n eor @0, r0\r\n.endmacro\r\n";

fn project(top: &str, routine: &str) -> Folder {
    let places = "key = 'r4..r5'\nblock = 'r2..r3'\nset = { Z = 'zeros' }";
    let config =
        format!("{}{top}\n[encrypt]\n{places}\n{routine}", TOY.replace("toy.S", "toy.asm"));
    Folder::new().with("toy.toml", config).with("toy.asm", MAIN).with("lib/macros.inc", MACROS)
}

#[test]
fn a_program_that_runs_off_its_end_is_measured() {
    for end in ["through = 'TOY.ASM:22'", "through = 'last+2'", "until = 'done'"] {
        let row = toy_row(&project("", &format!("entry = 'reset'\n{end}")));
        // rjmp 2, ldi 1, lpm 3, sts 2, mix 2, dec 1, brne 1, mix 2.
        assert_eq!(row["cycles"]["encrypt"], 14, "{end}");
        let flash = ["code", "tables", "padding"].map(|part| &row["flash"][part]);
        assert_eq!(flash, [22, 4, 256 - 22], "{end}");
        assert_eq!(row["sram"]["data"], 2, "{end}");
    }
}

#[test]
fn the_config_s_defines_win() {
    let folder = project("defines = { ROUNDS = 2 }", "entry = 'encrypt'\nuntil = 'Done'");
    assert_eq!(folder.run("run toy.toml").status, 1);
}

#[test]
fn a_constant_is_not_taken_for_a_place_in_flash() {
    let folder = Folder::new().with("a.asm", ".equ start = 2\n.org start\nret");
    folder.run("exec a.asm --device attiny45 --entry start").assert_says(2, "words or bytes");
}

#[test]
fn exec_takes_names_in_any_letter_case() {
    let arguments = "--entry LAST --until done --set SCRATCH=abcd --get scratch+1:1 --format json";
    let end = project("", "").run(&format!("exec toy.asm --device attiny45 {arguments}")).json();
    assert_eq!((&end["cycles"], &end["pc"], &end["get"]), (&json!(2), &json!(22), &json!(["cd"])));
}

#[test]
fn the_profile_names_labels_as_the_source_spells_them() {
    let folder = project("", "entry = 'encrypt'\nuntil = 'done'");
    let profile = &folder.run("profile toy.toml --format json").json()["results"][0];
    assert_eq!(
        (&profile["cycles"], &profile["functions"][0]["name"]),
        (&json!(12), &json!("ENCRYPT"))
    );
}

#[test]
fn the_hex_file_leaves_gaps_unprogrammed() {
    let folder = Folder::new().with("a.asm", "nop\n.org 8\nret");
    let hex = folder.run("asm a.asm --device attiny45 -o -").success();
    let data: Vec<_> = hex.lines().filter(|record| &record[7..9] == "00").collect();
    assert_eq!(data, [":020000000000FE", ":02001000089551"]);
}

#[cfg(target_os = "linux")]
#[test]
fn an_include_that_two_files_could_answer_is_refused() {
    let folder =
        Folder::new().with("a.asm", ".include \"B.INC\"").with("b.inc", "").with("B.inc", "");
    folder.run("asm a.asm --device attiny45 -o -").assert_says(2, "could mean `B.inc` or `b.inc`");
}

#[test]
fn running_off_the_end_gets_the_until_that_mends_it() {
    // Nothing; a gap; a table that runs as `nop` and then faults, or then runs off its own end.
    for rest in ["", ".org 64\n.db 1, 2", ".db 0, 0, 1, 0", ".db 0, 0\n.dw 0"] {
        let source = format!("add r2, r4\nadd r3, r5\n{rest}");
        let config = TOY.replace("toy.S", "toy.asm") + &TOY_ROUTINE.replace("'encrypt'", "'reset'");
        let folder = Folder::new().with("toy.toml", &config).with("toy.asm", source);
        folder.run("run toy.toml").assert_says(1, "add until = \"0x0004\"");
        folder.run("exec toy.asm --device attiny45").assert_says(1, "add --until 0x0004");
        let mended = folder.with("toy.toml", config + "until = '0x0004'");
        assert_eq!(toy_row(&mended)["cycles"]["encrypt"], 2, "{rest}");
    }
}

#[test]
fn a_stray_jump_is_not_taken_for_the_end() {
    for source in ["rjmp 20", "rjmp 2\n.dw 0, 1", "sts $ffff, r0\n.dw 0"] {
        let output = Folder::new().with("a.asm", source).run("exec a.asm --device attiny45");
        assert!(output.status == 1 && !output.stderr.contains("--until"), "{output:?}");
    }
}

#[test]
fn the_device_is_the_one_that_the_source_names() {
    let run = |source: &str| {
        Folder::new().with("a.asm", format!("{source}\nbreak")).run("exec a.asm --format json")
    };
    assert_eq!(run(".include \"tn45def.inc\"\n.device ATtiny45").json()["sp"], 0x15f);
    assert_eq!(run("#include <m328Pdef.inc>").json()["sp"], 0x8ff);
    let either = ".ifdef BIG\n.device ATmega8\n.else\n.device ATtiny45\n.endif";
    for source in ["", "; .device ATtiny45", either] {
        run(source).assert_says(2, "give --device");
    }
}
