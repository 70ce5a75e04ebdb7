//! Compiling the library, linking it with the driver, and reading the result.

use std::ops::Range;

use object::{Object, ObjectSection};

use super::call::Operation;
use super::{Cpu, Form, GCC};
use crate::tool::Scratch;
use crate::{Error, Source};

/// The same for every build.
pub const FLAGS: &str = "-std=c99 -O2 -mthumb -ffreestanding -ffunction-sections";
pub const EXECUTABLE: &str = "driver.elf";

const HARNESS: [Source; 2] = [
    Source { name: "driver.c", text: include_str!("../../c/harness/driver.c") },
    Source { name: "link.ld", text: include_str!("../../c/harness/link.ld") },
];
const COMPILE: &str = "-Wall -Wextra -c present.c present_keys.c driver.c";
const LINK: &str = "-nostdlib -T link.ld -Wl,--gc-sections present.o present_keys.o driver.o -lgcc";

/// One form of the library for one processor, ready to run.
pub struct Program {
    pub scratch: Scratch,
    target: String,
    /// The address that the driver passes before each call.
    pub mark: u32,
    /// The key schedules, then the rest of the library.
    sections: [Section; 2],
}

struct Section {
    start: u32,
    bytes: Vec<u8>,
}

/// The bytes that a program links to call some of the library's functions.
#[derive(Clone, Copy)]
pub struct Size {
    pub total: u64,
    pub key_schedule: u64,
}

/// GCC's flags for a form on a processor.
pub fn target(form: Form, cpu: Cpu) -> String {
    // Without a floating-point unit GCC cannot use NEON of its own accord.
    let unit = if form.uses_neon() { "hard -mfpu=neon-vfpv4 -DPRESENT_NEON=1" } else { "soft" };
    let masking = if form.is_masked() { " -DPRESENT_MASKED=1" } else { "" };
    format!("-mcpu={} -mfloat-abi={unit}{masking}", cpu.name())
}

impl Program {
    pub fn build(library: &[Source], target: String) -> Result<Self, Error> {
        let scratch = Scratch::with(&[library, &HARNESS].concat())?;
        gcc(&scratch, &target, COMPILE)?;
        gcc(&scratch, &target, &format!("{LINK} -o {EXECUTABLE}"))?;
        let [mark, setup, cipher] = sections(&scratch, EXECUTABLE, [".mark", ".setup", ".cipher"])?;
        Ok(Self { scratch, target, mark: mark.start, sections: [setup, cipher] })
    }

    /// Links only what these calls need.
    pub fn size(&self, init: Operation, others: &[Operation]) -> Result<Size, Error> {
        let roots: Vec<_> = others.iter().map(|each| format!("-u {}", each.function())).collect();
        let link = format!("{LINK} -e {} {} -o size.elf", init.function(), roots.join(" "));
        gcc(&self.scratch, &self.target, &link)?;
        let [key_schedule, rest] = sections(&self.scratch, "size.elf", [".setup", ".cipher"])?
            .map(|section| section.bytes.len() as u64);
        Ok(Size { total: key_schedule + rest, key_schedule })
    }

    /// The addresses of the mark and the library, which leave out the driver.
    pub fn traced(&self) -> Range<u32> {
        let [_, last] = &self.sections;
        self.mark..last.start + last.bytes.len() as u32
    }

    /// The library's bytes from `address` on, which are none if it is outside.
    pub fn code_at(&self, address: u32) -> &[u8] {
        let from = |section: &Section| Some(address.checked_sub(section.start)? as usize);
        let mut rests = self.sections.iter().filter_map(|each| each.bytes.get(from(each)?..));
        rests.find(|rest| !rest.is_empty()).unwrap_or_default()
    }
}

fn gcc(scratch: &Scratch, target: &str, job: &str) -> Result<(), Error> {
    let arguments = [FLAGS, target, job].into_iter().flat_map(str::split_whitespace);
    GCC.call(scratch, arguments).run().map(drop)
}

fn sections<const N: usize>(
    scratch: &Scratch,
    file: &str,
    names: [&str; N],
) -> Result<[Section; N], Error> {
    let bytes = scratch.read(file)?;
    let elf = object::read::elf::ElfFile32::<object::LittleEndian>::parse(&*bytes)
        .map_err(|error| GCC.unreadable(format!("{file}: {error}")))?;
    let found = names.iter().filter_map(|name| {
        let section = elf.section_by_name(name)?;
        Some(Section { start: section.address() as u32, bytes: section.data().ok()?.to_vec() })
    });
    <[Section; N]>::try_from(found.collect::<Vec<_>>())
        .map_err(|_| GCC.unreadable(format!("{file} lacks one of {}", names.join(", "))))
}
