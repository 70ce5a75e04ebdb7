//! Gives every fragment its address.

use std::ops::Range;

use image::Space;
use isa::Device;

use super::script::{self, Step};
use super::{CONFIGURATION_SPACE, DATA_SPACE, EEPROM_SPACE, linked_address};
use crate::program::{Fragment, Program, Section};
use crate::report::{Problem, Report};

/// avr-gcc pins `.data` with `-Tdata` on every device whose SRAM starts elsewhere.
const DEFAULT_SRAM_START: u16 = 0x60;

#[derive(Default)]
pub struct Layout {
    /// Each fragment's address. A discarded one has none.
    pub addresses: Vec<Option<i64>>,
    /// The symbols that the linker script defines.
    pub marks: Vec<(&'static str, i64)>,
    /// The end of code and tables, where the initial values of `data` follow.
    pub text_end: i64,
    pub data: Range<i64>,
    /// The sections of flash and SRAM that are not empty.
    pub sections: Vec<image::Section>,
    /// Whether each section has its place.
    placed: Vec<bool>,
}

impl Layout {
    pub fn new(program: &Program, device: &Device, report: &mut Report) -> Self {
        let mut layout = Self {
            addresses: vec![None; program.fragments.len()],
            placed: vec![false; program.sections.len()],
            ..Self::default()
        };
        layout.place_fixed(program);
        layout.text_end = layout.follow(script::TEXT, 0, program);

        let sram_start = DATA_SPACE + i64::from(device.sram_start);
        let data_start = match device.sram_start {
            DEFAULT_SRAM_START => aligned(sram_start, largest_alignment(script::DATA, program)),
            _ => sram_start,
        };
        layout.data = data_start..layout.follow(script::DATA, data_start, program);
        let flash_end = layout.flash_end();
        layout.marks.push(("__data_load_start", layout.text_end));
        layout.marks.push(("__data_load_end", flash_end));
        let sram_end = layout.follow(script::UNINITIALISED, layout.data.end, program);
        let eeprom_end = layout.follow(script::EEPROM, EEPROM_SPACE, program);
        for (steps, index) in script::CONFIGURATION.into_iter().zip(0..) {
            layout.follow(steps, CONFIGURATION_SPACE + (index << 16), program);
        }

        for (memory, needed, present) in [
            ("flash", flash_end, i64::from(device.flash_bytes)),
            ("SRAM", sram_end - sram_start, device.sram_bytes().into()),
            ("EEPROM", eeprom_end - EEPROM_SPACE, device.eeprom_bytes.into()),
        ] {
            if needed > present {
                let message = format!(
                    "the program needs {needed} bytes of {memory}, and the {device} has {present}"
                );
                report.error(None, Problem::new(message));
            }
        }
        layout.check_unplaced(program, report);
        check_uninitialised(program, report);
        check_mergeable(program, report);
        layout
    }

    fn place_fixed(&mut self, program: &Program) {
        for (index, section) in program.sections.iter().enumerate() {
            let Some((space, start)) = section.fixed else { continue };
            let start = linked_address(space, start.into());
            let end = self.place(section, start, program);
            self.placed[index] = true;
            self.sections.extend(described(section, start..end));
        }
        self.sections.sort_by_key(|section| (section.space != Space::Flash, section.range.start));
    }

    pub fn flash_end(&self) -> i64 {
        self.text_end + (self.data.end - self.data.start)
    }

    /// Where in flash the byte at `address` is kept, if it is.
    pub fn load_address(&self, address: i64) -> Option<i64> {
        if address < DATA_SPACE {
            return Some(address);
        }
        self.data.contains(&address).then(|| address - self.data.start + self.text_end)
    }

    fn follow(&mut self, steps: &[Step], mut address: i64, program: &Program) -> i64 {
        for &step in steps {
            match step {
                Step::Even => address = aligned(address, 2),
                Step::Mark(name) => self.marks.push((name, address)),
                Step::Take(pattern) => {
                    for (index, section) in program.sections.iter().enumerate() {
                        if !self.placed[index] && script::matches(pattern, &section.name) {
                            self.placed[index] = true;
                            let start = aligned(address, section.alignment);
                            address = self.place(section, address, program);
                            self.sections.extend(described(section, start..address));
                        }
                    }
                }
            }
        }
        address
    }

    fn place(&mut self, section: &Section, start: i64, program: &Program) -> i64 {
        let mut address = aligned(start, section.alignment);
        let mut order = section.fragments.clone();
        order.sort_by_key(|id| program.fragments[id.0].subsection);
        for id in order {
            let fragment = &program.fragments[id.0];
            address = aligned(address, fragment.alignment);
            self.addresses[id.0] = Some(address);
            address += fragment.bytes.len() as i64;
        }
        // avr-as rounds a section's size up, but the linker's own section never passes through it.
        if *section.name == *script::COMMON { address } else { aligned(address, section.alignment) }
    }

    fn check_unplaced(&self, program: &Program, report: &mut Report) {
        for (section, placed) in program.sections.iter().zip(&self.placed) {
            let name = &section.name;
            let for_tools = script::FOR_TOOLS.iter().any(|pattern| script::matches(pattern, name));
            if *placed || for_tools || fragments(section, program).all(|it| it.bytes.is_empty()) {
                continue;
            }
            let problem = |message| {
                let help = "start its name with `.text.`, `.progmem.`, `.data.` or `.bss.`";
                Problem::new(message).at(name).help(help)
            };
            if section.allocated {
                let message = format!("the linker script has no place for section `{name}`");
                report.error(section.origin, problem(message));
            } else {
                let message = format!("section `{name}` is left out of the program");
                report.warning(section.origin, problem(message));
            }
        }
    }
}

fn described(section: &Section, linked: Range<i64>) -> Option<image::Section> {
    let (space, origin) = match linked.start {
        ..DATA_SPACE => (Space::Flash, 0),
        DATA_SPACE..EEPROM_SPACE => (Space::Data, DATA_SPACE),
        _ => return None,
    };
    let range = (linked.start - origin) as u32..(linked.end - origin) as u32;
    (!range.is_empty())
        .then(|| image::Section::new(&*section.name, space, range, section.alignment as u32))
}

fn check_uninitialised(program: &Program, report: &mut Report) {
    for section in sections_of(script::UNINITIALISED, program) {
        for fragment in fragments(section, program) {
            let mut pieces = fragment.pieces.iter();
            let with_value =
                pieces.find(|piece| fragment.bytes[piece.range.clone()].iter().any(|&b| b != 0));
            let first_fixup = fragment.fixups.first().map(|fixup| fixup.origin);
            if let Some(origin) = with_value.and_then(|piece| piece.origin).or(first_fixup) {
                let message = format!("section `{}` cannot hold values or code", section.name);
                let help = "reserve room with `.skip`, or move this to `.data` or `.text`";
                report.error(Some(origin), Problem::new(message).help(help));
            }
        }
    }
}

/// Warns where avr-ld would store one string as the tail of another.
fn check_mergeable(program: &Program, report: &mut Report) {
    let mut reversed = Vec::new();
    for section in sections_of(script::TEXT, program).chain(sections_of(script::DATA, program)) {
        for fragment in fragments(section, program).filter(|_| section.mergeable) {
            let strings = fragment.bytes.split_inclusive(|&byte| byte == 0);
            reversed
                .extend(strings.map(|it| (it.iter().rev().collect::<Vec<_>>(), section.origin)));
        }
    }
    reversed.sort_by(|a, b| a.0.cmp(&b.0));
    if let Some(pair) = reversed.windows(2).find(|pair| pair[1].0.starts_with(&pair[0].0)) {
        let message = "strings that end alike are stored apart, where avr-ld would merge them";
        let help = "compile with -fno-merge-constants to get the same bytes from both";
        report.warning(pair[0].1, Problem::new(message).help(help));
    }
}

fn fragments<'a>(section: &'a Section, program: &'a Program) -> impl Iterator<Item = &'a Fragment> {
    section.fragments.iter().map(|id| &program.fragments[id.0])
}

fn sections_of<'a>(steps: &'a [Step], program: &'a Program) -> impl Iterator<Item = &'a Section> {
    program.sections.iter().filter(|section| {
        steps
            .iter()
            .any(|step| matches!(step, Step::Take(it) if script::matches(it, &section.name)))
    })
}

fn largest_alignment(steps: &[Step], program: &Program) -> usize {
    sections_of(steps, program).map(|section| section.alignment).max().unwrap_or(1)
}

fn aligned(address: i64, alignment: usize) -> i64 {
    (address as u64).next_multiple_of(alignment as u64) as i64
}
