//! The device that a program says it is for.

use std::collections::BTreeSet;
use std::path::Path;

use image::{Files, elf};
use isa::Device;

use super::{Format, Loaded, elf_error};
use crate::Error;

/// The device that the program at `path` was built or written for, if its file names one.
///
/// It is an error if an ELF file's device is not one of [`Device::all`].
pub fn device_of(path: &Path, files: &dyn Files) -> Result<Option<&'static Device>, Error> {
    let bytes = files.read(path).map_err(|error| Error::unreadable(path, &error))?;
    match super::format_of(path, &bytes)? {
        Format::Hex => return Ok(None),
        Format::Assembly => return Ok(device_in_source(&bytes)),
        Format::Elf => {}
    }
    let known = |name: String| {
        Device::named(&name).map_err(|_| {
            let names: Vec<&str> = Device::all().iter().map(|device| device.name).collect();
            let cause = format!(
                "it is built for the {name}, which is not simulated\n  help: name a device with the same core and start of SRAM, or build for one of {}",
                names.join(", ")
            );
            Error::in_file(path, cause)
        })
    };
    elf::device_name(path, &bytes).map_err(elf_error)?.map(known).transpose()
}

/// The device in a source's `.device` or `.include "tn45def.inc"`, unless it names several.
fn device_in_source(bytes: &[u8]) -> Option<&'static Device> {
    let named_on = |line: &str| {
        let mut words = line.split(|c: char| c.is_whitespace() || "\"<>;".contains(c));
        let is_directive = line.trim_start().starts_with(['.', '#']);
        let mut next = || words.find(|word| is_directive && !word.is_empty());
        match (next()?, next()?.rsplit(['/', '\\']).next()?) {
            (".device", name) => Some(name.to_owned()),
            (".include" | "#include", file) => {
                let part = file.strip_suffix("def.inc")?;
                let (family, number) = match part.strip_prefix("tn") {
                    Some(number) => ("attiny", number),
                    None => ("atmega", part.strip_prefix('m')?),
                };
                number.starts_with(char::is_numeric).then(|| format!("{family}{number}"))
            }
            _ => None,
        }
    };
    let text = image::text::decode(bytes).to_lowercase();
    let names: BTreeSet<String> = text.lines().filter_map(named_on).collect();
    Device::named(names.first().filter(|_| names.len() == 1)?).ok()
}

/// Reads an ELF file. One that is built for another device runs if it fits, with a warning.
pub(super) fn read_elf(
    path: &Path,
    bytes: &[u8],
    device: &'static Device,
    files: &dyn Files,
) -> Result<Loaded, Error> {
    let built_for = elf::device_name(path, bytes).map_err(elf_error)?;
    let other = built_for.filter(|name| !name.eq_ignore_ascii_case(device.name));
    let image = elf::read(path, bytes, device, files).map_err(|error| {
        use elf::Cause::{OutsideSram, PastFlash, ReturnAddress};
        match (&other, &error.cause) {
            (Some(name), OutsideSram { .. } | PastFlash { .. } | ReturnAddress { .. }) => {
                Error::in_file(path, format!("it is linked for the {name}; {}", error.cause))
            }
            _ => elf_error(error),
        }
    })?;
    let warnings = other.map(|name| {
        format!("{} is built for the {name}, and is running on the {device}", path.display())
    });
    Ok(Loaded { warnings, ..Loaded::new(image, device) })
}
