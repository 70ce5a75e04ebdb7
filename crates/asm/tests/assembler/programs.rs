//! What correct sources become.

use image::Content::{Code, Data, Padding};
use image::{Space, SymbolKind};
use isa::Reg;

use crate::{build, cases, flash, hex, options};

#[test]
fn every_case_gives_its_recorded_bytes() {
    for (title, source, expected) in cases() {
        let assembly = build(&[("a.S", source)], &options("attiny45")).expect(title);
        assert_eq!(hex(&flash(&assembly.image)), expected, "{title}");
    }
}

#[test]
fn options_win_over_the_source_and_its_includes() {
    let mut options = options("attiny45");
    options.defines = vec![("A".into(), Some("7".into())), ("B".into(), None)];
    options.include_dirs = vec!["lib".into()];
    let header = "#pragma once\n#undef A\n#define A 1\n#define B 2\n.byte A";
    let source = "B = 9\n#include <x.h>\n#include \"lib/x.h\"\n.byte B";
    let assembly = build(&[("a.S", source), ("lib/x.h", header)], &options).unwrap();
    assert_eq!(flash(&assembly.image), [7, 9]);
    assert_eq!(assembly.warnings.paths().len(), 2);
}

#[test]
fn the_image_says_what_each_byte_and_name_is() {
    let source = "#define t r16\nu = 17\n.macro m\nmov t, u\n.endm\n.global f\n.type f, @function\n\
                  f: m\n.size f, .-f\n.balign 4\n.data\nv: .byte 1\n.lcomm w, 2";
    let image = build(&[("a.S", source)], &options("attiny45")).unwrap().image;
    let spans: Vec<_> = image.spans.iter().map(|span| (span.range.end.0, span.content)).collect();
    assert_eq!(spans, [(2, Code), (4, Padding), (5, Data), (6, Padding)]);
    let first = &image.spans[0];
    assert_eq!((first.line.unwrap().number, first.macro_call.unwrap().number), (4, 8));
    let (f, w) = (image.symbol("f").unwrap(), image.symbol("w").unwrap());
    assert_eq!((f.kind, f.size, f.global), (SymbolKind::Function, Some(2), true));
    assert_eq!((w.space, w.value), (Space::Data, 0x62));
    assert_eq!(image.static_data, [0x60..0x61, 0x62..0x64]);
    assert_eq!(image.data_initialiser.map(|it| (it.from.0, it.to)), Some((4, 0x60..0x62)));
    let named = |name: &str, number| (name.to_owned(), Reg::new(number).unwrap());
    assert_eq!(image.register_names, [named("t", 16), named("u", 17)]);
}

#[test]
fn a_code_pointer_warns_only_where_avr_ld_would_add_a_stub() {
    let warnings = |device| build(&[("a.S", "a: .word gs(a)")], &options(device)).unwrap().warnings;
    assert!(warnings("atmega2560").to_string().contains("jump stub"));
    assert!(warnings("atmega128").is_empty());
}

#[test]
fn a_no_break_space_is_a_space_outside_strings() {
    let source = "\u{a0}ldi\u{a0}r16,\u{202f}1\u{a0}\n.ascii \"\u{a0}\"";
    for file in [("a.s", source), ("a.S", &format!("#define\u{a0}A\u{a0}1\n{source}"))] {
        assert_eq!(
            flash(&build(&[file], &options("attiny45")).unwrap().image),
            [1, 0xe0, 0xc2, 0xa0]
        );
    }
}
