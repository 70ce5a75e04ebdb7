//! Sources that assemble, and what their images say.

use image::{Content, MemoryFiles, Space};
use isa::{ByteAddress, Mnemonic, Reg};
use present_bench_asm::assemble;

use crate::{build, build_with, cases, options, words_of};

#[test]
fn each_case_gives_its_words_however_it_is_saved() {
    for (title, source, expected) in cases() {
        let windows = [b"; caf\xe9\r\n", source.replace('\n', " \r\n").as_bytes()].concat();
        assert_eq!(words_of(build(source)), expected, "{title}");
        assert_eq!(words_of(build(windows)), expected, "{title}");
        assert_eq!(words_of(build(source.trim_end())), expected, "{title}");
    }
}

#[test]
fn a_string_keeps_the_bytes_of_its_file() {
    assert_eq!(words_of(build(b".db \"\xe9\"")), "00e9");
    assert_eq!(words_of(build(".db \"é\"")), "a9c3");
}

#[test]
fn the_image_has_byte_addresses_lines_variables_and_register_names() {
    let source = ".def Count = r16\n.equ Size = 4\n.dseg\n.org $70\nState: .byte Size\n.cseg\n\
        .macro idle\nnop\n.endm\nnop\nMain: idle\n.org 8\nTable: .db 1";
    let image = build(source).unwrap().image;
    let place = |name| image.symbol(name).map(|symbol| (symbol.space, symbol.value));
    assert_eq!(place("main"), Some((Space::Flash, 2)));
    assert_eq!(place("TABLE"), Some((Space::Flash, 16)));
    assert_eq!(place("state"), Some((Space::Data, 0x70)));
    assert_eq!(place("size"), Some((Space::Constant, 4)));
    assert_eq!(image.symbolic_address(ByteAddress(2)).unwrap(), "Main");
    assert_eq!(
        image.static_data.iter().cloned().flatten().collect::<Vec<_>>(),
        [112, 113, 114, 115]
    );
    assert_eq!(image.register_names, [("Count".to_owned(), Reg::new(16).unwrap())]);
    let spans = image.spans.iter().map(|span| {
        let lines = [span.line, span.macro_call].map(|line| line.map_or(0, |line| line.number));
        (span.range.start.0..span.range.end.0, span.content, lines)
    });
    assert_eq!(
        spans.collect::<Vec<_>>(),
        [
            (0..2, Content::Code, [10, 0]),
            (2..4, Content::Code, [8, 11]),
            (16..18, Content::Data, [13, 0])
        ]
    );
}

#[test]
fn the_options_win_over_the_source() {
    let mut options = options("attiny45");
    let given = [("A", Some("7")), ("B", Some("$8")), ("C", None), ("D", None), ("E", Some("9"))];
    options.defines = given.map(|(name, text)| (name.into(), text.map(String::from))).into();
    let source = "#define A 1\n#undef A\n.equ B = 2\n#define C\n.equ D = 1\n\
        .ifndef E\n.equ E = 3\n.endif\n.dw A, B, b, defined(C), defined(D), e";
    assert_eq!(words_of(build_with(source, &options)), "0007 0008 0008 0000 0000 0009");

    let built = build_with(".equ a = 1\n.dw a", &options).unwrap();
    assert!(built.warnings.to_string().contains("the definition of `A` leaves `a` alone"));
}

#[test]
fn includes_share_definitions_both_ways_and_a_real_device_file_wins() {
    let files = MemoryFiles::default()
        .with("src/main.ASM", "#define N 1\n.include \"lib\\a.inc\"\n.dw M, RAMEND")
        .with("src/lib/a.inc", "#include \"tn45def.inc\"\n#define M N+1\n.if 1\n.exit\n.endif\nnop")
        .with("src/tn45def.inc", ".equ RAMEND = 5\n.def XL = r26");
    let built = assemble(&["src/main.ASM".into()], &files, &options("attiny45"));
    assert_eq!(words_of(built), "0002 0005");
}

#[test]
fn doubtful_lines_are_warned_of() {
    for (source, warning) in [
        (".device ATmega128", "written for the ATmega128, but built for the ATtiny45"),
        (".include \"m328Pdef.inc\"", "set `device` to atmega328p"),
        (".include \"tn12def.inc\"", "`tn12def.inc` names a device that is not supported"),
        (".dw 010", "`010` is octal, so it is 8"),
        ("ldi r16, 256", "256 does not fit 8 bits"),
        (".equ FAST = 1\n#ifdef FAST\n#endif", "the preprocessor takes `FAST` as undefined"),
        (".message \"hello\"", "hello"),
        (".equ a = 2.5", "2.5 is cut to 2"),
        (".db q7(0.7)", "cuts 89.6 to 89"),
        ("#pragma overlap warning\nnop\n.org 0\nret", "overlaps other contents"),
        ("#if 0\n#elseif 1\n#endif", "starts no branch"),
        (".if 1 = 2\n.error\n.endif", "`=` is taken as `==`"),
        (".macro nop\n.endm", "replaces the instruction `nop`"),
        (".csegsize = 12", "is ignored"),
    ] {
        let warnings = build(source).unwrap().warnings.to_string();
        assert!(warnings.contains(warning), "{source}: {warnings}");
    }
    assert!(build(".include \"tn45def.inc\"\n.device attiny45").unwrap().warnings.is_empty());
}

#[test]
fn replaced_contents_leave_the_image() {
    let source = ".overlap\n.dw 1, 2, 3\n.org 1\nnop\n.dseg\n.overlap\n.byte 4\n.org $61\n.byte 5";
    let image = build(source).unwrap().image;
    let spans = image.spans.iter().map(|span| (span.range.start.0..span.range.end.0, span.content));
    assert_eq!(
        spans.collect::<Vec<_>>(),
        [(0..2, Content::Data), (2..4, Content::Code), (4..6, Content::Data)]
    );
    let [variables] = &image.static_data[..] else { panic!("{:?}", image.static_data) };
    assert_eq!(*variables, 0x60..0x66);
}

#[test]
fn includes_are_searched_in_the_manual_s_order() {
    let files = MemoryFiles::default()
        .with("src/main.asm", ".include lib/a.inc\n.include <b.inc>\n.db __FILE__")
        .with("src/lib/a.inc", ".include \"b.inc\"\n.db __FILE__, __LINE__")
        .with("src/b.inc", ".dw 1")
        .with("src/lib/b.inc", ".dw 2")
        .with("library/b.inc", ".dw 3");
    let mut options = options("attiny45");
    options.include_dirs.push("library".into());
    let built = assemble(&["src/main.asm".into()], &files, &options);
    assert!(built.as_ref().unwrap().warnings.to_string().contains("b.inc, not src"));
    assert_eq!(words_of(built), "0001 2e61 6e69 0263 0003 616d 6e69 612e 6d73");
}

#[test]
fn any_instruction_can_be_asked_about() {
    let asked = Mnemonic::all()
        .map(|it| format!(".if !supported({0})\n.message \"{0}\"\n.endif\n", it.name()));
    let built = build_with(asked.collect::<String>(), &options("atmega2560")).unwrap();
    let warnings = built.warnings.to_string();
    let missing = warnings.lines().filter_map(|line| line.strip_prefix("warning: .message "));
    assert_eq!(missing.collect::<String>(), r#""des""lac""las""lat""xch""#);
}

#[test]
fn atmel_s_and_avra_s_names_give_the_same_date() {
    let source = ".if __YEAR__ + 100 * __CENTURY__ != %YEAR% || __MONTH__ != %MONTH% || !__DAY__\n\
        .error\n.endif\n.equ DAY = 5\n.dw 13%DAY%2, strlen(__DATE__ __TIME__ \"%YEAR%%HOUR%%\")";
    assert_eq!(words_of(build(source)), "0001 001a");
}

#[test]
fn an_include_file_picks_any_device_and_gives_its_names() {
    for (file, rest, expected) in [
        // The first two are as avra 1.4.2 assembles them.
        (
            "m8",
            ".dseg\ncount: .byte 1\n.cseg\nldi r16, 3\nmul r16, r16\nsts count, r0",
            "e003 9f00 9200 0060",
        ),
        ("m16", "nop", "0000"),
        ("tn45", "ldi r16, 1<<OCIE1A\nldi r17, 1<<BODS\nout DT1A, r16", "e400 e810 bd05"),
        ("tn412", ".dw VPORTA_OUT, CPU_SREG, USART0_TXDATAL", "0001 003f 0802"),
        ("ATxmega128D4", ".dw PORTA_DIR, TCC0_OVF_vect", "0600 001c"),
        ("AVR128DA48", ".dw USART_DREIF_bm, USART0_RXC_vect", "0020 0026"),
        ("tn10", ".dw PORTB, RAMEND", "0002 005f"),
    ] {
        let source = format!(".include \"{file}def.inc\"\n{rest}");
        let files = MemoryFiles::default().with("main.asm", &*source);
        let device = present_bench_asm::device_named_in("main.asm".as_ref(), &files, &[]).unwrap();
        assert_eq!(words_of(build_with(source, &options(device.name))), expected, "{file}");
    }
}

#[test]
fn a_source_may_define_a_name_that_the_device_has_beyond_atmels_file() {
    let names = ".equ OCIE1A = 3\n.def DT1A = r17\nBODS: ldi DT1A, OCIE1A + BODS";
    assert_eq!(words_of(build(format!(".include \"tn45def.inc\"\n{names}"))), "e013");
}
