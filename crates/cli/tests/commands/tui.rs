//! `tui`, with no terminal. The tests of its screens are in its own crate.

use std::fs;
use std::path::Path;

use isa::Device;
use tui::{Headless, Project};
use workbench::program::{Launch, Loaded};

use crate::support::screen::{assert_lacks, follow, open};
use crate::support::{Folder, ROOT};

#[test]
fn the_manuals_pictures_are_current() {
    let folder = Folder::new();
    for (name, arguments) in [
        ("tui.svg", ""),
        ("tui-profile.svg", "present80-size --keys 2jj"),
        ("tui-debugger.svg", "present80-size --keys 3nnnsssssssssss"),
    ] {
        folder.run(format!("tui --screenshot {name} {arguments}").trim()).success();
        let path = Path::new(ROOT).join("docs").join(name);
        if std::env::var("INSTA_UPDATE").is_ok_and(|update| update == "always") {
            fs::write(&path, folder.read(name)).unwrap();
        }
        let is_current = fs::read_to_string(path).unwrap() == folder.read(name);
        assert!(is_current, "INSTA_UPDATE=always rewrites docs/{name}");
    }
}

#[test]
#[ignore = "needs avr-gcc"]
fn a_step_in_c_is_a_line_and_a_breakpoint_stops_once_on_it() {
    let config = "device = 'atmega328p'\nprogram = 'a.c'\nfunction.call = 'u8 y = f(u8 x)'\n\
        vectors = [{ in = { x = 7 }, out = { y = 2 } }]";
    let source = "volatile long a, b = 3;\n\
        __attribute__((noinline)) void g(void) {\n\
        a = a / b;\n\
        }\n\
        char f(char x) {\n\
        a = x;\n\
        g();\n\
        return a;\n\
        }\n";
    let folder = Folder::new().with("a.toml", config).with("a.c", source);
    let mut screen = open(&folder, "a.toml");
    follow(
        &mut screen,
        &[
            ("3", "▶  6 a = x;"),
            ("s", "▶  7 g();"),
            ("", "┃ call g"),
            ("s", "▶  3 a = a / b;"),
            ("", "a.c:7"),
            // The division is a call of code with no source.
            ("s", "▶  8 return a;"),
            ("bb", "▶  7 g();"),
            ("n", "▶  8 return a;"),
            ("RLs", "steps by instruction"),
            ("", "▶  6 a = x;"),
            ("Lb", "cycle 0 "),
            ("kkk c", "●▶  3 a = a / b;"),
            ("c", "which is right"),
        ],
    );
    assert_lacks(&screen, "edited");
}

#[test]
fn serial_output_is_taken_back_by_a_step_back_and_sent_afresh_after_an_edit() {
    let source = "ldi r16, 'Q'\n 1: sts 0xc6, r16\n inc r16\n rjmp 1b\n";
    let path = [Path::new("a.S").to_owned()];
    let mut screen = Headless::new(Project::of_program("a".into(), move |_| {
        let files = image::MemoryFiles::default().with("a.S", source);
        let options = asm::Options::new(Device::named("atmega328p").unwrap());
        let mut launch = Launch::default();
        launch.max_cycles = Some(isa::Cycles(100));
        Ok((Loaded::read(&path, &files, &options)?, launch))
    }));
    let steps =
        [("2ssssssss", "│QRS "), ("bbbb", "│Q "), ("er16=5a\nssss", "│QZ[ "), ("Rss", "│Q ")];
    follow(&mut screen, &steps);
}

#[test]
fn without_a_terminal_it_says_to_use_run() {
    Folder::new().run("tui").assert_says(2, "use `present-bench run`");
}
