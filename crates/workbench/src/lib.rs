//! Checks AVR implementations of block ciphers against reference models, and measures them.
//!
//! A bench config describes one or more [`Variant`]s. [`measure`] builds a variant, runs it on the
//! simulator, and gives a [`Measurement`] only if every answer was right.
//!
//! ```
//! use std::sync::Arc;
//!
//! use image::MemoryFiles;
//! use present_bench_workbench::{Settings, Variant, measure};
//!
//! let config = r#"
//!     cipher = "xor"
//!     device = "attiny45"
//!     program = "xor.S"
//!     encrypt = { entry = "encrypt", key = "r0", block = "r24" }
//!     vectors = [{ key = "0f", plaintext = "35", ciphertext = "3a" }]
//! "#;
//! let files = MemoryFiles::default().with("xor.toml", config).with("xor.S", "encrypt: eor r24, r0 \n ret");
//! let variants = Variant::load("xor.toml".as_ref(), Arc::new(files))?;
//!
//! let row = measure(&variants[0], &Settings::default())?;
//! assert_eq!((row.cycles.encrypt, row.flash.total), (Some(isa::Cycles(5)), 4));
//! # Ok::<(), present_bench_workbench::Error>(())
//! ```
//!
//! # What else to ask of a variant
//!
//! | question | start at |
//! | --- | --- |
//! | Where do its cycles and bytes go? | [`Inspection`] |
//! | Is it right on a million cases? | [`Verifier`] |
//! | Is it right on all? | [`Proof`] |
//! | Do its cycles depend on secrets? | [`Timing`] |
//! | Would its power draw give them away? | [`LeakTest`] |
//! | What does it do, step by step? | [`Debugger`] |
//! | How does it compare with others, or with yesterday? | [`measure_all`], [`baseline`] |
//! | Which is best for a job and a budget? | [`choose`] |
//! | Can C call it? | [`export`] |
//!
//! A program needs no config to be run or debugged: see [`program`] and [`debug`]. [`init`] writes
//! its first config.
//!
//! # The way through
//!
//! Each folder uses only those above it.
//!
//! | folder | job |
//! | --- | --- |
//! | `program` | any program, loaded for a device: its places by name, one run, or a batch |
//! | `debug` | the debugger behind both the TUI and the GDB server |
//! | `harness` | config, signature, plan and script; the cases; explaining a wrong answer |
//! | `footprint` | the flash, SRAM and registers that the routines can reach |
//! | `export` | a variant as a C library |
//! | `scenario` | that library's modes, run as a variant of their own |
//! | `analyses` | profiles, bulk checks, timing and leakage |
//! | `measure` | one variant's figures |
//! | `results` | rows, their ranking, baselines and published figures |
//! | `init` | finding a program's calling convention by running it |
//!
//! An [`Error`] tells bad input from a wrong answer, and both from a scenario that does not apply.

// Each module uses only those above it.
mod error;
mod suggest;

pub mod program;

pub mod debug;

mod harness;

mod footprint;

mod export;

mod scenario;

mod analyses;

mod measure;

mod results;

pub mod init;

mod compat;

pub use analyses::{
    CallCost, Class, CurvePoint, CycleRange, Debugger, FunctionCost, InstructionCost, LeakModel,
    LeakPart, LeakSettings, LeakSite, LeakTest, LeakVerdict, Leakage, LineCost, Mismatch, Profile,
    Proof, ProofSettings, ProofVerdict, Share, StackCost, Stretch, Timing, TimingSite,
    TimingVerdict, Trace, Variable, Verification, Verifier, WholeRun, Witness,
};
pub use compat::{address, starter};
pub use debug::Motion;
pub use error::Error;
pub use export::{ExportedFile, Templates, export, export_for_arduino};
pub use footprint::{FlashUse, MemoryMap, Region, RegionKind, SramUse};
pub use harness::{
    KeySchedule, Kind, Phase, Prebuilt, Reference, Variant, config_schema, load_all, select,
};
pub use measure::{AtLength, Checked, Inspection, Measurement, Phases, RandomUse, measure};
pub use program::{ListedLine, Listing, serial};
pub use results::{
    Basis, Candidate, Choice, Excess, Need, Published, Results, Row, Skipped, SortKey, Unverified,
    Wanted, baseline, choose, measure_all, measure_all_reporting,
};
pub use scenario::{Scenario, Settings};
