//! The names that avr-libc's headers give to assembly, made from the device table.

use std::fmt::Write;

use isa::data_address::{IO_START, SREG};
use isa::{Device, Name, NameKind};

/// How much a header defines. Each takes in those before it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Scope {
    /// The macros that convert between I/O and data addresses.
    Addressing,
    /// The registers and flags of the core.
    Core,
    /// All of the device.
    Device,
}

pub struct Header {
    pub name: &'static str,
    pub scope: Scope,
    /// Whether avr-libc's has C declarations that avr-as would choke on.
    pub is_for_c: bool,
}

static HEADERS: [Header; 6] = [
    Header { name: "avr/io.h", scope: Scope::Device, is_for_c: false },
    Header { name: "avr/sfr_defs.h", scope: Scope::Addressing, is_for_c: false },
    Header { name: "avr/common.h", scope: Scope::Core, is_for_c: false },
    Header { name: "avr/interrupt.h", scope: Scope::Device, is_for_c: false },
    Header { name: "avr/eeprom.h", scope: Scope::Device, is_for_c: false },
    Header { name: "avr/pgmspace.h", scope: Scope::Device, is_for_c: true },
];

/// What a source may define first, to have its own way.
pub const DEFAULTS: [&str; 2] = ["__SFR_OFFSET", "_VECTOR"];

const ADDRESSING: &str = "
    _AVR_SFR_DEFS_H_ 1
    _SFR_ASM_COMPAT 1
    __SFR_OFFSET 0x20
    _SFR_IO8(port) ((port) + __SFR_OFFSET)
    _SFR_IO16(port) ((port) + __SFR_OFFSET)
    _SFR_MEM8(address) (address)
    _SFR_MEM16(address) (address)
    _SFR_MEM32(address) (address)
    _SFR_IO_ADDR(register) ((register) - __SFR_OFFSET)
    _SFR_IO_REG_P(register) ((register) < 0x40 + __SFR_OFFSET)
    _SFR_MEM_ADDR(register) (register)
    _SFR_ADDR(register) (register)
    _BV(bit) (1 << (bit))
    _VECTOR(number) __vector_ ## number
";

const CORE: &str = "_AVR_COMMON_H\nXL r26\nXH r27\nYL r28\nYH r29\nZL r30\nZH r31\n";

/// The core's registers, and the stems of the names that they have on every device.
const CORE_REGISTERS: [(&str, &str); 6] = [
    ("SREG", "AVR_STATUS"),
    ("SP", "AVR_STACK_POINTER"),
    ("SPL", "AVR_STACK_POINTER_LO"),
    ("SPH", "AVR_STACK_POINTER_HI"),
    ("RAMPZ", "AVR_RAMPZ"),
    ("EIND", "AVR_EXTENDED_INDIRECT"),
];

/// The release whose names these are.
const DEVICE: &str = "
    _AVR_IO_H_
    __AVR_LIBC_MAJOR__ 2
    __AVR_LIBC_MINOR__ 0
    __AVR_LIBC_REVISION__ 0
    __AVR_LIBC_VERSION__ 20000UL
";

impl Header {
    pub fn named(name: &str) -> Option<&'static Self> {
        HEADERS.iter().find(|header| header.name == name)
    }

    pub fn names() -> impl Iterator<Item = &'static str> {
        HEADERS.iter().map(|header| header.name)
    }

    /// The definitions, one a line, that it adds to those of the scope `known`.
    pub fn definitions(&self, device: &Device, known: Option<Scope>) -> String {
        let is_new = |scope| Some(scope) > known && scope <= self.scope;
        let fixed = [(Scope::Addressing, ADDRESSING), (Scope::Core, CORE), (Scope::Device, DEVICE)];
        let mut text: String =
            fixed.iter().filter(|(scope, _)| is_new(*scope)).map(|(_, text)| *text).collect();
        // Including a header again should cost next to nothing.
        let has_news = is_new(self.scope);
        for name in device.libc_names().take_while(|_| has_news) {
            let stem = CORE_REGISTERS.iter().find(|(register, _)| *register == name.text);
            let is_core = stem.is_some() || name.text.starts_with("SREG_");
            if !is_new(if is_core { Scope::Core } else { Scope::Device }) {
                continue;
            }
            _ = writeln!(text, "{} {}", name.text, meaning(name));
            if let Some((register, stem)) = stem {
                _ = writeln!(text, "{stem}_REG {register}\n{stem}_ADDR _SFR_IO_ADDR({register})");
            }
            if name.text.ends_with("_vect") {
                _ = writeln!(text, "{}_num {}", name.text, name.value);
            }
        }
        if self.name == "avr/interrupt.h" {
            text += "BADISR_vect __vector_default\n";
        }
        text
    }
}

fn meaning(Name { kind, value, .. }: Name) -> String {
    let bits = match kind {
        NameKind::Register => 8,
        NameKind::Pair => 16,
        NameKind::Vector => return format!("_VECTOR({value})"),
        NameKind::Bit => return value.to_string(),
        _ => return format!("{value:#x}"),
    };
    if value <= SREG.into() {
        format!("_SFR_IO{bits}({:#04x})", value - u32::from(IO_START))
    } else {
        format!("_SFR_MEM{bits}({value:#x})")
    }
}
