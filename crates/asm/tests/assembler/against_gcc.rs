//! The same sources through avr-gcc.

use std::io::Write;
use std::process::{Command, Stdio};

use isa::{Device, Instruction};
use peers::Gcc;

use crate::{build, cases, flash, hex, options};

pub fn assert_same(device: &str, files: &[(&str, &str)]) {
    let gcc = files.iter().fold(Gcc::new(device).bare(), |gcc, (path, text)| gcc.file(path, text));
    let ours = flash(&build(files, &options(device)).unwrap().image);
    assert_eq!(hex(&ours), hex(&gcc.build().unwrap().flash), "{device}: {files:?}");
}

#[test]
#[ignore = "needs avr-gcc"]
fn every_case_agrees() {
    for device in ["attiny45", "atmega128"] {
        cases().for_each(|(_, source, _)| assert_same(device, &[("a.S", source)]));
    }
}

#[test]
#[ignore = "needs avr-gcc"]
fn every_instruction_agrees() {
    let device = Device::named("atmega2560").unwrap();
    let all = (0..=u16::MAX).filter_map(|word| Instruction::decode(word, 0x1234));
    let valid = all.filter(|it| it.missing_feature(device).is_none() && !it.is_undefined());
    assert_same(device.name, &[("a.S", &valid.map(|it| format!("{it}\n")).collect::<String>())]);
}

#[test]
#[ignore = "needs avr-gcc"]
fn jumps_wrap_and_units_link_alike() {
    assert_same("attiny85", &[("a.S", "a: rjmp b\n.skip 6000\nb: rcall a\n")]);
    let first = ".weak f\nf: rcall f\n.comm c,2,1\n.comm z,1\n.word c,z\n.data\n.byte 1\n";
    let second = ".global f\n.balign 8\nf: .word c,b /* x */\n.comm c,2,1\n.comm b,3,1\n";
    assert_same("attiny1634", &[("a.S", first), ("b.s", second)]);
}

#[test]
#[ignore = "needs avr-gcc"]
fn every_predefined_name_agrees() {
    for device in Device::all() {
        let listing = Gcc::new(device.name).flags(["-dM"]).file("a.S", "").preprocess().unwrap();
        let mut source = "#define S(x) #x\n#define X(x) S(x)\nnop\n".to_owned();
        for line in listing.lines() {
            let mut words = line.splitn(3, ' ').skip(1);
            let (name, value) = (words.next().unwrap(), words.next().unwrap_or_default());
            if !name.contains('(') {
                source += &format!(".ifnes X({name}), X({value})\n.error \"{name}\"\n.endif\n");
            }
        }
        assert_same(device.name, &[("a.S", &source)]);
    }
}

#[test]
#[ignore = "needs avr-gcc"]
fn compiled_c_agrees() {
    let source = r#"char shared[5]; static int count; int step = 3;
        const __flash char table[] = "a;\n\377"; const char *name = "x";
        int next(int i) { shared[i] = table[count++] + *name; return i ? next(i - step) ^ i : 0; }
        int (*pointer)(int) = next;"#;
    for flags in [["-Os", "-g"], ["-O0", "-gdwarf-2"], ["-O2", "-fdata-sections"]] {
        let mut gcc = Command::new("avr-gcc");
        gcc.args(["-mmcu=atmega328p", "-S", "-o", "-", "-xc", "-"]).args(flags);
        let mut gcc = gcc.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        gcc.stdin.take().unwrap().write_all(source.as_bytes()).unwrap();
        let output = gcc.wait_with_output().unwrap();
        assert!(output.status.success());
        assert_same("atmega328p", &[("a.s", str::from_utf8(&output.stdout).unwrap())]);
    }
}
