//! Seeded random sources, through this assembler and through avr-gcc.

use fastrand::Rng;

use crate::against_gcc::assert_same;
use crate::{build, options};

const LABELS: usize = 8;

const PRELUDE: &str = r"#include <avr/io.h>
#define MIX(a, b) ((a) ^ (b))
.macro load to, value=7
ldi \to, lo8(\value)
.endm
.macro countdown n
.if \n
.word \n, \@
countdown (\n-1)
.endif
.endm
.set k, 3
";

struct Writer(Rng);

impl Writer {
    fn pick<'a>(&mut self, choices: &'a str) -> &'a str {
        self.0.choice(choices.split(' ').collect::<Vec<_>>()).unwrap()
    }

    fn number(&mut self) -> String {
        let number = self.0.u16(..) >> self.0.u8(..16);
        match self.0.u8(..7) {
            0 => format!("{number:#x}"),
            1 => format!("{number:#b}"),
            2 => format!("0{number:o}"),
            3 => format!("'{}'", self.0.alphanumeric()),
            4 => self.pick("k RAMEND SREG _BV(PB3)").to_owned(),
            _ => number.to_string(),
        }
    }

    /// Few brackets, so that precedence decides. Divisors and shift counts stay defined.
    fn expression(&mut self, depth: u8) -> String {
        if depth == 0 {
            return self.number();
        }
        let (left, right) = (self.expression(depth - 1), self.expression(depth - 1));
        match self.0.u8(..8) {
            0 => format!("{}({left})", self.pick("- ~ !")),
            1 => format!("{left} {} {}", self.pick("/ % << >>"), self.0.u8(1..12)),
            2 => format!("MIX({left}, {right})"),
            _ => format!("{left} {} {right}", self.pick("+ - * | & ^ == != < <= > >= && ||")),
        }
    }

    fn label(&mut self) -> String {
        format!("at{}", self.0.usize(..LABELS))
    }

    fn instruction(&mut self) -> String {
        let (any, upper, bit) = (self.0.u8(..32), self.0.u8(16..32), self.0.u8(..8));
        let (value, label) = (self.expression(2), self.label());
        match self.0.u8(..12) {
            0 => format!("{} r{any}, R{upper}", self.pick("add SBC eor mov cpse mul")),
            1 => format!("{} r{upper}, ({value}) & 255", self.pick("ldi subi andi cpi cbr")),
            2 => {
                format!("ldi {upper}, {}({label}+{})", self.pick("lo8 hi8 pm_lo8 pm_hi8"), 2 * any)
            }
            3 => format!("subi r{upper}, {}(-({label}))", self.pick("lo8 hi8 hh8")),
            4 => format!("{} {label}", self.pick("rjmp rcall jmp call")),
            5 => {
                format!("1: {} 1{} $ nop $ 1:", self.pick("breq brcc brlt rjmp"), self.pick("b f"))
            }
            6 => format!("ldd r{any}, {}+(({value}) & 63)", self.pick("Y Z y")),
            7 => format!("st {}, r{bit}", self.pick("X X+ -X Y+ -Z")),
            8 => format!("lds r{any}, {}+{bit}", self.pick("variable buffer shared SPL")),
            9 => format!("{} _SFR_IO_ADDR(PORTB), {bit}", self.pick("sbi cbi sbic")),
            10 => format!("load r{upper}{}", self.pick(",k ,value=at0 ,9 ,")),
            _ => format!("{} r{any} ; {value}", self.pick("lsl rol tst clr swap push")),
        }
    }

    /// A statement or a few, of an even size in all.
    fn statement(&mut self, depth: u8) -> String {
        let (value, count) = (self.expression(3), self.0.u8(..4));
        match self.0.u8(..if depth == 0 { 17 } else { 21 }) {
            0 => format!(".quad {value}"),
            1 => format!(".set k, ({value}) & 0xfff"),
            2 => format!(".word {} + {count}, . - here", self.label()),
            3 => format!(".asciz \"{}\\t;\"\n.balign 2", "x".repeat(count.into())),
            4 => format!("{} {count}, {}", self.pick(".ds .dcb.w .ds.l .dcb.l"), self.number()),
            5 => format!("{} {count}, 0x21", self.pick(".p2align .p2alignw .align")),
            6 => format!(".pushsection .data\n.byte {count}, {count},\n.popsection"),
            7 => format!("countdown {count}"),
            8 => format!(".octa {}{:#x}", if self.0.bool() { "-" } else { "" }, self.0.u128(..)),
            9 => format!(".struct {count}\n.ds.b k\n.balign 4\n.set k, . & 255\n.previous"),
            10..17 => self.instruction(),
            17 => format!(".rept {count}\n{}\n.endr", self.statement(depth - 1)),
            18 => format!(".irp x, 1, {count}\n.word \\x\n{}\n.endr", self.statement(depth - 1)),
            choice => {
                let (yes, no) = (self.statement(depth - 1), self.statement(depth - 1));
                match choice {
                    19 => format!(".if {value}\n{yes}\n.else\n{no}\n{}", self.pick(".endif .endc")),
                    _ => format!("#if {count} * 2 > 1 << 1\n{yes}\n#else\n{no}\n#endif"),
                }
            }
        }
    }

    fn program(&mut self) -> String {
        let mut source = PRELUDE.to_owned();
        for label in 0..LABELS {
            let section = self.pick(".text .text.a .text.b .progmem.x .init3 .fini1");
            source += &format!(".section {section}, \"ax\"\nat{label}:\nhere = .\n");
            source.extend((0..12).map(|_| self.statement(2) + "\n"));
        }
        source + ".data\nvariable: .word at1\n.lcomm buffer, 9\n.comm shared, 8, 1\n"
    }
}

fn programs() -> impl Iterator<Item = String> {
    (0..200).map(|seed| Writer(Rng::with_seed(seed)).program())
}

#[test]
fn every_one_assembles() {
    for source in programs() {
        if let Err(errors) = build(&[("a.S", &source)], &options("atmega328p")) {
            panic!("{errors}");
        }
    }
}

#[test]
#[ignore = "needs avr-gcc"]
fn every_one_agrees() {
    for (source, device) in programs().zip(["atmega328p", "atmega128"].into_iter().cycle()) {
        assert_same(device, &[("a.S", &source)]);
    }
}
