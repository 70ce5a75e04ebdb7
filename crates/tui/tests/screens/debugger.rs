//! The call stack, names in SRAM, edits and pauses.

use std::cell::Cell;
use std::sync::Arc;

use image::Disk;
use workbench::{Debugger, Motion, Phase, Variant};

use crate::screen::{assert_lacks, assert_shows, follow, open};
use crate::support::{Folder, TOY_ROUTINE, TOY_SOURCE, toy};

#[test]
fn the_call_stack_follows_calls_forwards_backwards_and_into_a_fault() {
    let source = "encrypt: rcall outer\n ret\nouter: rcall .+0\n rcall inner\n pop r0\n pop r0\n\
        rcall bad\ninner: ret\nbad: nop\n lds r0, 0x7000\n";
    let mut screen = open(&toy(TOY_ROUTINE, source), "toy.toml");
    for (keys, calls) in [
        ("3", "encrypt"),
        ("sss", "inner ← outer+2 ← encrypt"),
        ("sss", "outer+8 ← encrypt"),
        ("bbb", "inner ← outer+2 ← encrypt"),
        ("Rc", "bad+2 ← outer+8 ← encrypt"),
    ] {
        screen.press(keys);
        let text = screen.text(80, 24);
        assert!(text.contains(&format!("Calls: {calls} ─")), "{text}");
    }
}

#[test]
fn an_edited_run_is_not_judged_until_the_edit_is_undone() {
    for source in [TOY_SOURCE.to_owned(), TOY_SOURCE.replace("add r3", "sub r3")] {
        let mut screen = open(&toy(TOY_ROUTINE, &source), "toy.toml");
        screen.press("\x1b3ser3 = 40\nc");
        assert_shows(&screen, "edited, so not judged  returned");
        ["right", "gave", "fail"].iter().for_each(|word| assert_lacks(&screen, word));
        follow(&mut screen, &[("bb", "r3  40"), ("", "edited"), ("bc", "is right")]);
        assert_lacks(&screen, "edited");
        follow(&mut screen, &[("Rer3 = 40\n", "edited"), ("Rc", "is right")]);
    }
}

#[test]
fn an_edit_ends_a_run_that_would_go_on_in_another_call() {
    let config = format!(
        "{TOY_ROUTINE}before = [{{ entry = 'first', counts = 'transpose', block = 'r2..r3' }}]\n"
    );
    let mut screen = open(&toy(&config, &format!("{TOY_SOURCE}first: ret\n")), "toy.toml");
    follow(&mut screen, &[("3c", "is right"), ("Rer2=0\nc", "cannot be carried into the next")]);
}

#[test]
fn pointers_and_memory_are_shown_and_set_by_name() {
    let folder = Folder::new().with_other_kinds();
    let source = folder.read("kinds.S") + ".section .bss\ncount: .skip 2\nflag: .skip 1\n";
    let mut screen = open(&folder.with("kinds.S", source), "sum.toml");
    follow(
        &mut screen,
        &[
            ("3s", "→ data"),
            ("eX = data+2\n", "→ data+2"),
            ("edata+1 = aa bb\n", "01 aa bb"),
            ("ey=101\n", "Y 0101  → count+1"),
            ("acount\n", "0x0102 flag"),
            ("eSREG=3\n", "Flags ------ZC"),
            ("eSP=08f0\n", "SP 08f0"),
        ],
    );
}

#[test]
fn an_edit_that_is_refused_changes_nothing() {
    let mut screen = open(&toy(TOY_ROUTINE, TOY_SOURCE), "toy.toml");
    screen.press("3");
    let before = screen.text(160, 40);
    for (edit, refusal) in [
        ("r2", "write a place, `=` and a value"),
        ("r2=", "no hex digits"),
        ("r2=1g", "not whole bytes of hex"),
        ("r31=0102", "run past r31"),
        ("0x15f=0102", "past the end of"),
        ("portb+999=1", "`portb+999` is past the end of"),
        ("X=10000", "out of range"),
        ("é=1", "there is no symbol"),
    ] {
        follow(&mut screen, &[(&format!("e{edit}\n"), refusal)]);
        screen.press("\x1b");
        assert_eq!(screen.text(160, 40), before);
    }
}

#[test]
fn a_long_run_can_be_paused_and_taken_up_again() {
    let folder = toy(
        TOY_ROUTINE,
        &TOY_SOURCE
            .replace("ret", "ldi r18, 4\n1: sbiw r24, 1\n brne 1b\n dec r18\n brne 1b\n ret"),
    );
    let variant = &Variant::load(&folder.path("toy.toml"), Arc::new(Disk)).unwrap()[0];
    let (mut debugger, is_first) =
        (Debugger::new(variant, None, Phase::Encrypt).unwrap(), Cell::new(true));
    debugger.go_while(Motion::Continue, &|| is_first.replace(false));
    assert_eq!((debugger.status(), debugger.is_over()), (Some("paused"), false));
    debugger.go(Motion::Continue);
    assert!(debugger.is_over());
}
