//! `asm`.

use crate::support::{Folder, assert_snapshot};

#[test]
fn defines_and_include_folders_reach_the_source() {
    let source =
        "#include \"value.h\"\n#define EXTRA\nldi r16, VALUE + STEP\n#ifdef EXTRA\nnop\n#endif\n";
    let folder = Folder::new().with("a.S", source).with("inc/value.h", "#define VALUE 0x10\n");
    folder.run("asm a.S --device ATtiny45 -I inc -D STEP=2 -U EXTRA -o a.hex").success();
    assert_eq!(folder.read("a.hex"), ":0200000002E11B\n:00000001FF\n");
}

#[test]
fn all_errors_are_shown_and_the_old_output_is_kept() {
    let folder =
        Folder::new().with("a.S", "mul r0, r1\nldi r1, 3\nrjmp nowhere\n").with("a.hex", "old");
    let output = folder.run("asm a.S --device attiny45 -o a.hex");
    assert_eq!((output.status, folder.read("a.hex").as_str()), (2, "old"));
    assert_snapshot("asm-errors", &output.stderr);
}

#[test]
fn a_source_is_never_overwritten() {
    let folder = Folder::new().with("a.S", "nop\n");
    folder.run("asm a.S --device attiny45 -o ./a.S").assert_says(2, "is one of the sources");
    assert_eq!(folder.read("a.S"), "nop\n");
}
