//! The cipher implementations that come with `present-bench`, and the way to measure them.
//!
//! The AVR assembly in `asm/` and the configs in `bench-configs/` are built into this library.
//! Each config describes one or more *variants*: a program, its device, and where its routines take
//! their operands. [`select`] finds variants by name, and [`workbench`] does all the rest, for
//! these and for your own alike.
//!
//! ```
//! use present_bench::workbench::{Settings, measure};
//!
//! let variant = present_bench::select_one("present80-speed")?;
//! let row = measure(&variant, &Settings::default())?;
//! assert!(row.cycles.encrypt.is_some() && row.flash.total < 4096);
//! # Ok::<(), present_bench::workbench::Error>(())
//! ```
//!
//! # From commands to calls
//!
//! The `present-bench` command reads its arguments, makes one of these calls, and prints.
//!
//! | command | call |
//! | --- | --- |
//! | `list` | [`select`] |
//! | `run` | [`workbench::measure_all`], beside the [`published`] figures |
//! | `choose` | [`workbench::choose`] |
//! | `profile` | [`workbench::Inspection`] |
//! | `verify` | [`workbench::Verifier`] |
//! | `prove` | [`workbench::Proof`] |
//! | `timing` | [`workbench::Timing`] |
//! | `leak` | [`workbench::LeakTest`] |
//! | `export` | [`workbench::export`], with the [`templates`] |
//! | `init` | [`workbench::init`] |
//! | `exec` | [`workbench::program::Exec`], and [`workbench::debug`] under GDB |
//! | `batch` | [`workbench::program::Batch`] |
//!
//! # The other crates
//!
//! | `present-bench-` | job |
//! | --- | --- |
//! | `isa`, `image`, `asm`, `sim` | AVR instructions, program files, the assembler and the simulator |
//! | `ciphers` | the reference models that answers are checked against |
//! | `report` | results as tables, JSON and plots |
//! | `tui` | the interactive profiler |
//! | `ports` | PRESENT on FPGAs and ARM |

use std::path::Path;
use std::sync::{Arc, LazyLock};

use image::MemoryFiles;
use include_dir::{Dir, DirEntry, include_dir};
pub use workbench;
use workbench::{Error, Published, Templates, Variant};

static FILES: LazyLock<Arc<MemoryFiles>> = LazyLock::new(|| {
    static ASSEMBLY: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/asm");
    static CONFIGS: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/bench-configs");
    let files = add(MemoryFiles::default(), Path::new("asm"), &ASSEMBLY);
    Arc::new(add(files, Path::new("bench-configs"), &CONFIGS))
});

fn add(files: MemoryFiles, root: &Path, folder: &Dir<'_>) -> MemoryFiles {
    folder.entries().iter().fold(files, |files, entry| match entry {
        DirEntry::Dir(inner) => add(files, root, inner),
        DirEntry::File(file) => files.with(root.join(file.path()), file.contents()),
    })
}

/// The variants that `selectors` name, bundled or on the disk. No selector means all bundled.
pub fn select(selectors: &[String]) -> Result<Vec<Variant>, Error> {
    workbench::select(selectors, &workbench::load_all(&FILES)?)
}

/// The one variant that `selector` names. Of a config with several, that is the top of the file.
pub fn select_one(selector: &str) -> Result<Variant, Error> {
    let mut variants = select(&[selector.to_owned()])?;
    if variants.len() > 1 && !Path::new(selector).is_file() {
        let names: Vec<&str> = variants.iter().map(Variant::name).collect();
        return Err(Error::Usage(format!(
            "`{selector}` matches several variants; choose one of {}",
            names.join(", ")
        )));
    }
    Ok(variants.remove(0))
}

/// The modes of operation and the C files that an export and the scenarios are built from.
pub fn templates() -> Result<Templates, Error> {
    Templates::load(Path::new("asm/modes"), &**FILES)
}

/// The figures that papers give.
pub fn published() -> Result<Vec<Published>, Error> {
    Published::load(Path::new("bench-configs/published.csv"), &**FILES)
}
