//! A variant as a C library.
//!
//! `block` writes a block cipher's glue: `route` works out how C's arguments reach its operands, and
//! `emit` writes that out. `message` does the same for the other kinds. `residue` finds how much stack the
//! glue must wipe. `core` makes the variant's own source stand alone, and `library` joins the two with
//! the `templates`. `exercise` runs the result on the simulator, a `job` at a time, for `portability`
//! and for the header's figures. A `port` is all that for one `family` of chips, and the files hold
//! every port that works. `requirements` stops a build for a chip that the variant cannot run on.
//!
//! A program that cannot be exported can still be measured through the same glue: it is then
//! `resident`, and `ending` makes its routines return.

mod block;
mod core;
mod emit;
mod ending;
mod exercise;
mod family;
mod job;
mod library;
mod message;
mod moves;
mod obstacle;
mod port;
mod portability;
mod requirements;
mod resident;
mod residue;
mod route;
mod router;
mod self_test;
mod templates;
mod wrapper;

use isa::{Device, Feature};

use self::family::Family;
pub(crate) use self::family::{larger_than, roomy};
pub(crate) use self::job::Job;
pub(crate) use self::library::Library;
use self::port::{Build, Port};
use self::requirements::Refusal;
pub use self::templates::Templates;
use self::templates::{fill, inert};
use crate::Error;
use crate::harness::{Mode, Variant, Verified};

/// A file of an export.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ExportedFile {
    /// Its name. Only in an Arduino library may folders and `/` come before that.
    pub name: String,
    /// Its contents.
    pub text: String,
}

/// A header, `.S` files and an example that make `variant` a C library.
///
/// It is checked on the simulator first. Names start with `prefix`, or the cipher's.
pub fn export(
    variant: &Variant,
    templates: &Templates,
    prefix: Option<&str>,
) -> Result<Vec<ExportedFile>, Error> {
    files(variant, templates, prefix, "", &[("example.c.in", "@prefix@_example.c")])
}

/// As [`export`], laid out as a library for the Arduino IDE, with a sketch for its example.
pub fn export_for_arduino(
    variant: &Variant,
    templates: &Templates,
    prefix: Option<&str>,
) -> Result<Vec<ExportedFile>, Error> {
    let others = [
        ("library.properties.in", "library.properties"),
        ("sketch.ino.in", "examples/SelfTest/SelfTest.ino"),
    ];
    files(variant, templates, prefix, "src/", &others)
}

/// The library in `folder`, and each of the `others` templates under the name beside it.
fn files(
    variant: &Variant,
    templates: &Templates,
    prefix: Option<&str>,
    folder: &str,
    others: &[(&str, &str)],
) -> Result<Vec<ExportedFile>, Error> {
    let prefix = prefix.map_or_else(|| Ok(default_prefix(variant)), checked_prefix)?;
    require_glue(variant.device())?;
    let build = Build::new(Verified::new(variant, variant.device())?);
    let outcomes = port::all(&build, templates, &prefix)?;
    let ports: Vec<&Port> = outcomes.iter().flat_map(|it| &it.1).collect();
    let library = Library::joined(ports.iter().map(|port| (port.family, &port.library)));

    let least = |bytes: fn(&Port) -> u32| ports.iter().map(|it| bytes(it)).min().unwrap_or(0);
    let (flash, sram) = (least(|port| port.flash), least(|port| port.sram));
    let no_room = format!(
        "{} needs at least {flash} bytes of flash and {sram} of SRAM",
        inert(variant.name())
    );
    let fits =
        |device: &&Device| device.flash_bytes >= flash && u32::from(device.sram_bytes()) >= sram;
    let mut refusals = requirements::refusals(&build, &outcomes);
    let core_checks = requirements::branches(&refusals);
    // The `.S` files do without `<avr/io.h>`, so they know the devices by name.
    let too_small: Vec<_> = Device::all().iter().filter(|device| !fits(device)).collect();
    if !too_small.is_empty() {
        let condition = requirements::any_of(&too_small);
        refusals.push(Refusal { condition, message: no_room.clone() });
    }
    let check = requirements::branches(&refusals) + "#endif\n\n";
    let mut files = library.sources(&[Mode::Ctr, Mode::Cbc], &check);

    let (own, larger) = (variant.device(), larger_than(variant.device()));
    let own_port = ports.iter().find(|port| port.family == Family::of(own));
    let (known_answer, message_bytes) = self_test::values(&build.verified)?;
    let example_sram = own_port.map_or(0, |port| port.example_sram) + message_bytes;
    let example_device = ([own].into_iter().chain(larger.iter().copied()))
        .find(|device| u32::from(device.sram_bytes()) >= example_sram && fits(device))
        .unwrap_or(larger.last().unwrap_or(&own));
    let bytes_of = |name| variant.signature.bytes_of(name).to_string();
    let values = [
        ("TITLE", library.title()),
        ("VERSION", env!("CARGO_PKG_VERSION").to_owned()),
        ("prefix", prefix.clone()),
        ("PREFIX", prefix.to_uppercase()),
        ("FLASH_BYTES", flash.to_string()),
        ("SRAM_BYTES", sram.to_string()),
        ("EXAMPLE_SRAM", (least(|port| port.example_sram) + message_bytes).to_string()),
        ("CORE_CHECKS", core_checks.trim_end().to_owned()),
        ("NO_ROOM", no_room),
        ("KEY_BYTES", bytes_of("key")),
        ("NONCE_BYTES", bytes_of("nonce")),
        ("TAG_BYTES", bytes_of("tag")),
        ("DIGEST_BYTES", bytes_of("digest")),
        ("BLOCK_BYTES", variant.block_bytes().to_string()),
        ("BLOCKS", variant.blocks().to_string()),
        ("HAS_DECRYPT", u8::from(variant.decrypts()).to_string()),
        ("SHARES", variant.shares().to_string()),
        ("NEEDS_RANDOM", u8::from(library.generator().is_some()).to_string()),
        ("STACK_BYTES", stack_bytes(&ports, 0)),
        ("LONG_STACK_BYTES", stack_bytes(&ports, 1)),
        ("CONTEXT_BYTES", library.context_bytes.to_string()),
        ("DEVICE", example_device.name.to_owned()),
        ("SOURCES", files.iter().map(|file| file.0.as_str()).collect::<Vec<_>>().join(" ")),
    ];
    let mut values = Vec::from(values.map(|(name, value)| (name.to_owned(), value)));
    values.extend(known_answer);
    for (name, ending) in [("INTERFACE", "h.in"), ("SELF_TEST", "c.in")] {
        let part = templates.text(&format!("{}.{ending}", variant.kind().name()));
        values.push((name.into(), fill(part, &values)));
    }
    files.insert(0, (format!("{prefix}.h"), fill(templates.text("header.h.in"), &values)));
    let files = files.into_iter().map(|(name, text)| (format!("{folder}{name}"), text));
    let others = others.iter().map(|it| (fill(it.1, &values), fill(templates.text(it.0), &values)));
    Ok(files.chain(others).map(|(name, text)| ExportedFile { name, text }).collect())
}

/// The deepest stack with two-byte (0) or three-byte (1) return addresses, as a C expression.
fn stack_bytes(ports: &[&Port], index: usize) -> String {
    let deepest = |is_classic: bool| {
        // No small AVRxt has three-byte return addresses.
        let ports = ports.iter().filter(|it| index == 0 || it.family != Family::SmallAvrxt);
        let ports = ports.filter(|it| (it.family == Family::Classic) == is_classic);
        ports.map(|port| port.stack[index]).max()
    };
    match (deepest(true), deepest(false)) {
        (Some(classic), Some(newer)) if classic != newer => {
            format!("({} ? {classic} : {newer})", Family::condition(&[Family::Classic]))
        }
        (classic, newer) => classic.or(newer).unwrap_or(ports[0].stack[index]).to_string(),
    }
}

/// Refuses a device that the glue is not written for.
pub(crate) fn require_glue(device: &Device) -> Result<(), Error> {
    let reason = format!("the C interface needs `movw`, which the {device} lacks");
    device.has(Feature::Movw).then_some(()).ok_or(Error::Unsuited(reason))
}

pub(crate) fn default_prefix(variant: &Variant) -> String {
    let name: String = variant
        .cipher()
        .chars()
        .take(64)
        .map(|c| if c.is_ascii_alphanumeric() { c } else { '_' })
        .collect();
    checked_prefix(&name).unwrap_or_else(|_| format!("cipher_{name}"))
}

fn checked_prefix(prefix: &str) -> Result<String, Error> {
    let is_name = prefix.starts_with(|c: char| c.is_ascii_alphabetic())
        && prefix.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    let error = || {
        Error::Usage(format!(
            "`{prefix}` cannot be a prefix: use a letter, then letters, digits and `_`"
        ))
    };
    is_name.then(|| prefix.to_owned()).ok_or_else(error)
}
