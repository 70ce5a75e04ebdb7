//! PRESENT in C for ARM, after "PRESENT Runs Fast".
//!
//! [`measure`] compiles [`SOURCES`] with arm-none-eabi-gcc, runs them under qemu-arm, checks them
//! against the reference model, and counts bytes and instructions. Nothing is timed on a chip.

mod bench;
mod call;
mod cases;
mod choices;
mod m0plus;
mod program;
mod published;
mod qemu;
mod results;
mod tables;
#[cfg(test)]
mod tests;

use rayon::prelude::*;

use self::bench::Bench;
pub use self::choices::{Cpu, Form, KeySize, Scenario, Selection};
pub use self::published::Published;
use self::qemu::Qemu;
pub use self::results::{Cost, Phases, Results, Row, Tools};
use crate::tool::{self, Tool};
use crate::{Error, Source};

const GCC: Tool = Tool { program: "arm-none-eabi-gcc", package: "gcc-arm-none-eabi" };
const QEMU: Tool = Tool { program: "qemu-arm", package: "qemu-user" };

macro_rules! sources {
    ($($name:literal),*) => {
        &[$(Source { name: $name, text: include_str!(concat!("../../c/", $name)) }),*]
    };
}

/// The C library. `present.h` says how to use it.
pub const SOURCES: &[Source] = sources![
    "present.h",
    "present.c",
    "present_keys.c",
    "present_common.h",
    "present_layers.h",
    "present_word32.h",
    "present_neon.h",
    "present_plain.h",
    "present_masked.h"
];

/// Builds, checks and measures `selection`, on rayon's threads. `done` hears of each row.
pub fn measure(selection: &Selection, done: impl Fn() + Sync) -> Result<Results, Error> {
    tool::require(&[GCC, QEMU])?;
    let tools = Tools {
        gcc: GCC.version("-dumpversion")?,
        flags: program::FLAGS,
        qemu: QEMU.version("--version")?,
    };
    let (qemu, scenarios) = (Qemu::new()?, selection.scenarios());
    let builds = selection.builds().into_par_iter().with_max_len(1).map(|(form, cpu)| {
        let bench = Bench::new(&qemu, SOURCES, form, cpu)?;
        let rows = selection.keys().into_iter().map(|size| bench.rows(size, &scenarios, &done));
        Ok(rows.collect::<Result<Vec<_>, Error>>()?.concat())
    });
    let mut results = builds.collect::<Result<Vec<_>, Error>>()?.concat();
    results.sort_by_key(|row| {
        (
            Scenario::ALL.iter().position(|scenario| scenario.name() == row.scenario),
            Form::ALL.iter().position(|form| form.name() == row.form),
            KeySize::ALL.iter().position(|size| size.cipher().name() == row.cipher),
        )
    });
    let published = published::beside(selection);
    Ok(Results { version: env!("CARGO_PKG_VERSION"), tools, results, published })
}
