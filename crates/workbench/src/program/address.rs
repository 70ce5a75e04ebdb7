//! Numbers, devices and places in a program, as people write them.

use std::ops::Range;
use std::path::{Path, PathBuf};

use image::{Content, Image, Space, Symbol};
use isa::{ByteAddress, Device, Feature, Reg};

use crate::suggest::did_you_mean;

/// Where avr-nm, avr-gdb and map files show data address 0.
pub const DATA_OFFSET: u32 = 0x80_0000;
const LINKED_DATA: u64 = DATA_OFFSET as u64;
const LINKED_EEPROM: u64 = 0x81_0000;

const MOST_CHOICES: usize = 8;

/// What is wrong with a text. The caller knows where it came from, and adds that.
///
/// A `hint` is empty, or goes on from the message with names to try.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "the messages describe the variants")]
pub enum Error {
    #[error("`{0}` is not a decimal or 0x hex number below 2^64")]
    NotANumber(String),
    #[error("`{0}` is not whole bytes of hex digits")]
    NotHex(String),
    #[error("there are no hex digits")]
    NoDigits,
    #[error("`{0}` is neither a number nor a symbol")]
    NotAValue(String),
    #[error("`{0}` is out of range")]
    OutOfRange(String),
    #[error("write it as {0}")]
    Syntax(&'static str),
    #[error("{cause}{hint}")]
    UnknownDevice { cause: isa::UnknownDevice, hint: String },
    #[error("there is no symbol `{name}`{hint}")]
    UnknownSymbol { name: String, hint: String },
    #[error("`{name}` could mean {count} symbols{hint}")]
    Overloaded { name: String, count: usize, hint: String },
    #[error("several sources have a local symbol `{0}`; make the one that you mean global")]
    SeveralLocals(String),
    #[error("`{name}` is not in {wanted}")]
    OtherSpace { name: String, wanted: &'static str },
    #[error(
        "`{0}` is a constant, which could count words or bytes; give a label or a byte address"
    )]
    WordsOrBytes(String),
    #[error("the program has no source file `{file}`{hint}")]
    UnknownFile { file: String, hint: String },
    #[error("there is no instruction on line {line} of {file}")]
    EmptyLine { file: String, line: u64 },
    #[error(
        "`{text}` is the odd address {address}; program addresses count bytes, and instructions start at even ones"
    )]
    Odd { text: String, address: ByteAddress },
    #[error("`{text}` is past the end of the {device}'s {bytes} bytes of flash")]
    PastFlash { text: String, device: String, bytes: u32 },
    #[error("{length} bytes from {first} run past r31")]
    PastRegisters { length: usize, first: Reg },
    #[error("{} past the end of the {device}'s SRAM, {end:#06x}", match length {
        0 | 1 => format!("`{text}` is"),
        _ => format!("{length} bytes at `{text}` run"),
    })]
    PastSram { length: usize, text: String, device: String, end: u16 },
    #[error("{0:#06x} holds the return address")]
    ReturnAddress(u16),
    #[error("a record needs at least one byte")]
    EmptyRecord,
    #[error(transparent)]
    Refused(#[from] sim::Cause),
    #[error("{cause}\n  help: {advice}")]
    Advised { cause: Box<Error>, advice: &'static str },
    #[error("the {device} has no {register}: its core has only r16 to r31")]
    NoRegister { register: Reg, device: String },
}

/// A decimal or `0x` hex number.
pub fn number(text: &str) -> Result<u64, Error> {
    let digits = text.trim().replace('_', "").to_ascii_lowercase();
    let parsed = match digits.strip_prefix("0x") {
        Some(hex) => u64::from_str_radix(hex, 16),
        None => digits.parse(),
    };
    parsed.map_err(|_| Error::NotANumber(text.into()))
}

/// Bytes as hex digits, with or without `0x`, spaces, colons or commas.
pub fn hex_bytes(text: &str) -> Result<Vec<u8>, Error> {
    let groups = text.split(|c: char| c.is_whitespace() || matches!(c, ':' | ',' | '_'));
    let mut bytes = Vec::new();
    for group in groups {
        let digits = group.strip_prefix("0x").or(group.strip_prefix("0X")).unwrap_or(group);
        bytes.extend(hex::decode(digits).map_err(|_| Error::NotHex(text.into()))?);
    }
    if bytes.is_empty() { Err(Error::NoDigits) } else { Ok(bytes) }
}

/// The device with this name.
pub fn device(name: &str) -> Result<&'static Device, Error> {
    Device::named(name).map_err(|cause| {
        // What is printed on a chip goes on with its speed and package.
        let marked = name.split_once('-').and_then(|(start, _)| Device::named(start).ok());
        let mut hint = match (cause.reason(), marked) {
            (Some(_), _) => String::new(),
            (_, Some(device)) => format!("; did you mean `{}`?", device.name),
            _ => did_you_mean(name, Device::catalog().map(|device| device.name)),
        };
        // Names that differ by one digit can have different cores.
        for Device { name, core, .. } in Device::catalog() {
            hint = hint.replace(&format!("`{name}`"), &format!("`{name}` ({core})"));
        }
        Error::UnknownDevice { cause, hint }
    })
}

/// An instruction's address: a number, `symbol`, `symbol+14` or `file.S:560`.
///
/// A line stands for its first instruction.
pub fn instruction(text: &str, image: &Image, device: &Device) -> Result<ByteAddress, Error> {
    instructions(text, image, device).map(|[first, _]| first)
}

/// As [`instruction`], but a line that calls a macro stands for its last instruction.
pub fn last_instruction(text: &str, image: &Image, device: &Device) -> Result<ByteAddress, Error> {
    instructions(text, image, device).map(|[_, last]| last)
}

fn instructions(text: &str, image: &Image, device: &Device) -> Result<[ByteAddress; 2], Error> {
    if let Some((file, line)) = split_line(text, image) {
        return source_line(file.trim(), number(line)?, image);
    }
    if text.trim().eq_ignore_ascii_case("reset") && image.symbol(text.trim()).is_none() {
        return Ok([ByteAddress(0); 2]);
    }
    let address = in_flash(text, image, device)?;
    if address.0 % 2 == 1 {
        return Err(Error::Odd { text: text.into(), address });
    }
    Ok([address; 2])
}

pub(crate) fn in_flash(text: &str, image: &Image, device: &Device) -> Result<ByteAddress, Error> {
    match value(text, image, Some(Space::Flash))? {
        address if address < device.flash_bytes.into() => Ok(ByteAddress(address as u32)),
        _ => Err(Error::PastFlash {
            text: text.into(),
            device: device.to_string(),
            bytes: device.flash_bytes,
        }),
    }
}

/// The first [cell](isa::MemoryMap#cells) of `length` bytes at a register, a number, `symbol` or `symbol+8`.
pub fn data(text: &str, length: usize, image: &Image, device: &Device) -> Result<u16, Error> {
    if let Some(register) = Reg::named(text.trim()) {
        check_register(register, device)?;
        let fits = usize::from(register.number()).saturating_add(length) <= 32;
        return fits
            .then_some(register.number().into())
            .ok_or(Error::PastRegisters { length, first: register });
    }
    let start = match value(text, image, Some(Space::Data))? {
        linked @ LINKED_DATA..LINKED_EEPROM => linked - LINKED_DATA,
        plain => plain,
    };
    if start.saturating_add(length.max(1) as u64 - 1) > device.sram_end.into() {
        let (device, end) = (device.to_string(), device.sram_end);
        return Err(Error::PastSram { length, text: text.into(), device, end });
    }
    let map = device.memory_map();
    let [first, last] = [start, start + length.max(1) as u64 - 1].map(|at| map.cell(at as u16));
    if last < first { Err(Error::Syntax("two parts, the second from 0x20")) } else { Ok(first) }
}

/// Refuses a register that `device` lacks.
pub(crate) fn check_register(register: Reg, device: &Device) -> Result<(), Error> {
    let has_it = register.number() >= 16 || device.has(Feature::LowRegisters);
    has_it.then_some(()).ok_or_else(|| Error::NoRegister { register, device: device.to_string() })
}

/// The data addresses of `LOC:LEN`, where `LOC` is as for [`data`].
pub fn field(text: &str, image: &Image, device: &Device) -> Result<Range<u16>, Error> {
    let (at, length) = split_colon(text).ok_or(Error::Syntax("LOC:LEN, such as r24:2"))?;
    let length = usize::try_from(number(length)?).unwrap_or(usize::MAX);
    let start = data(at, length, image, device)?;
    Ok(start..start + length as u16)
}

/// The data addresses of `LOC:LEN`, if they are all in mapped flash.
pub(crate) fn field_in_flash(text: &str, image: &Image, device: &Device) -> Option<Range<u16>> {
    let (at, length) = split_colon(text)?;
    let start = u16::try_from(value(at, image, None).ok()?).ok()?;
    let addresses = start..start.checked_add(number(length).ok()?.try_into().ok()?)?;
    let is_flash = |address| device.memory_map().flash_address(address, 0).is_some();
    (is_flash(start) && addresses.clone().all(is_flash)).then_some(addresses)
}

/// Splits at the last colon, unless that is half of a `::`.
fn split_colon(text: &str) -> Option<(&str, &str)> {
    text.rsplit_once(':').filter(|(before, _)| !before.ends_with(':'))
}

/// The parts of `file:line`, unless the colon belongs to a name, as in `name[abi:cxx11]`.
pub(crate) fn split_line<'a>(text: &'a str, image: &Image) -> Option<(&'a str, &'a str)> {
    split_colon(text).filter(|_| image.overloads(split_offset(text, image).0).is_empty())
}

/// A name or a number, and the signed offset after it. A name may have signs: `operator+=`.
pub(crate) fn split_offset<'a>(text: &'a str, image: &Image) -> (&'a str, &'a str) {
    let mut ends = [text.len()].into_iter().chain(text.rfind(['+', '-']));
    let end = ends.find(|&end| !image.overloads(&text[..end]).is_empty());
    let (base, offset) = text.split_at(end.or(text.find(['+', '-'])).unwrap_or(text.len()));
    (base.trim(), offset)
}

/// A number, or a symbol with an optional offset. A label must be in `space`, if one is given.
pub(crate) fn value(text: &str, image: &Image, space: Option<Space>) -> Result<u64, Error> {
    let (base, offset) = split_offset(text, image);
    let base = match base {
        "" => return Err(Error::NotAValue(text.into())),
        digits if digits.starts_with(|c: char| c.is_ascii_digit()) => number(digits)?,
        name => symbol(name, image, space)?,
    };
    let moved = match offset.split_at_checked(1) {
        Some(("+", by)) => base.checked_add(number(by)?),
        Some((_, by)) => base.checked_sub(number(by)?),
        None => Some(base),
    };
    moved.ok_or_else(|| Error::OutOfRange(text.into()))
}

fn symbol(name: &str, image: &Image, space: Option<Space>) -> Result<u64, Error> {
    let suits = |own: Space| own == Space::Constant || space.is_none_or(|space| space == own);
    let Some(symbol) = image.symbol(name) else {
        let namesakes = namesakes(name, image);
        let hint = if image.symbols.is_empty() {
            ": this program has no symbols, so give an address".into()
        } else if namesakes.is_empty() {
            let suited = image.symbols.iter().filter(|it| suits(it.space));
            did_you_mean(name, suited.map(Symbol::display_name))
        } else {
            format!("; write {}", choices(&namesakes, image))
        };
        return Err(match image.overloads(name).len() {
            0 => Error::UnknownSymbol { name: name.into(), hint },
            count => Error::Overloaded { name: name.into(), count, hint },
        });
    };
    let is_rival = |other: &Symbol| other.name == symbol.name && other.value != symbol.value;
    if !symbol.global && image.symbols.iter().any(is_rival) {
        return Err(Error::SeveralLocals(name.into()));
    }
    if !suits(symbol.space) {
        let wanted = if space == Some(Space::Flash) { "flash" } else { "SRAM" };
        return Err(Error::OtherSpace { name: name.into(), wanted });
    }
    if image.is_avrasm2 && symbol.space == Space::Constant && space == Some(Space::Flash) {
        return Err(Error::WordsOrBytes(name.into()));
    }
    // Code has a data address for a constant in mapped flash.
    Ok(symbol.mapped_at.filter(|_| space.is_none()).map_or(symbol.value, u32::from).into())
}

/// The C++ and Rust symbols that `name` could mean, or else would with other parameters or template
/// arguments, or inside a class, namespace or module.
pub(crate) fn namesakes<'a>(name: &str, image: &'a Image) -> Vec<&'a Symbol> {
    let path = |name: &str| {
        let mut depth = 0;
        let is_outside = |&c: &char| {
            depth += i32::from("<([".contains(c)) - i32::from(">)]".contains(c));
            depth == 0 && !">)]".contains(c)
        };
        let outside: String = name.chars().filter(is_outside).collect();
        format!("::{}", outside.trim_end_matches(" const").trim())
    };
    let (overloads, wanted) = (image.overloads(name), path(name));
    if !overloads.is_empty() {
        return overloads;
    }
    let demangled = image.symbols.iter().filter(|symbol| symbol.display_name() != symbol.name);
    let mut near: Vec<_> =
        demangled.filter(|it| path(it.display_name()).ends_with(&wanted)).collect();
    near.dedup_by_key(|symbol| symbol.value);
    near
}

/// For each symbol, a name that means it alone: the source's, the mangled one, or its address.
fn choices(symbols: &[&Symbol], image: &Image) -> String {
    let spell = |symbol: &&Symbol| {
        let (shown, mangled) = (symbol.display_name(), &symbol.name);
        if image.overloads(shown).len() <= 1 {
            format!("`{shown}`")
        } else if symbols.iter().filter(|other| other.name == *mangled).count() == 1 {
            format!("`{mangled}`")
        } else {
            format!("`{:#06x}`", symbol.value)
        }
    };
    let names: Vec<String> = symbols.iter().take(MOST_CHOICES).map(spell).collect();
    names.join(" or ") + if symbols.len() > MOST_CHOICES { " or another like them" } else { "" }
}

fn source_line(file: &str, number: u64, image: &Image) -> Result<[ByteAddress; 2], Error> {
    let as_on_windows = |path: &str| PathBuf::from(path.to_lowercase().replace('\\', "/"));
    let is_named = |index: usize| {
        let path = &image.sources[index].path;
        path.ends_with(Path::new(file))
            || image.is_avrasm2
                && as_on_windows(&path.to_string_lossy()).ends_with(as_on_windows(file))
    };
    if !(0..image.sources.len()).any(is_named) {
        let names = image.sources.iter().filter_map(|source| source.path.file_name()?.to_str());
        return Err(Error::UnknownFile { file: file.into(), hint: did_you_mean(file, names) });
    }
    let mut addresses = image.spans.iter().filter(|span| {
        let mut lines = [span.line, span.macro_call].into_iter().flatten();
        span.content == Content::Code
            && lines.any(|line| u64::from(line.number) == number && is_named(line.file))
    });
    let first = addresses.next().ok_or(Error::EmptyLine { file: file.into(), line: number })?;
    Ok([first.range.start, addresses.next_back().unwrap_or(first).range.start])
}
