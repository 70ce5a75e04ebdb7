//! A program as it would be flashed, with the symbols and source lines that travel beside it.
//!
//! ```
//! use isa::{ByteAddress, Device};
//! use present_bench_image::intel_hex;
//!
//! let device = Device::named("attiny45")?;
//! let flash = intel_hex::read("blink.hex", b":020000009895D1\n:00000001FF\n", device)?;
//! assert_eq!(flash.byte(ByteAddress(1)), Some(0x95));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! # Where to start
//!
//! | to | call |
//! | --- | --- |
//! | read or write Intel HEX | [`intel_hex::read`], [`intel_hex::write`] |
//! | read a linked ELF file | [`elf::read`], after [`elf::device_name`] if the device is unknown |
//! | find a routine or a variable | [`Image::symbol`] |
//! | say where an address is | [`Image::symbolic_address`], [`Image::source_position`] |
//! | read a text file | [`Files::read`], then [`text::from_bytes`] |
//!
//! ```text
//! Intel HEX ─► Flash ─┐
//! ELF ────────────────┼─► Image ─► the simulator, profiles, the debugger
//! the `asm` crate ────┘
//! ```
//!
//! [`Flash`] is the bytes, and knows which were never programmed. An [`Image`] adds whatever else
//! its origin can tell: a HEX file tells nothing, and the assembler everything. From an ELF file,
//! the [`Span`]s that tell code from tables are inferred from symbols, and lines come from DWARF.
//! Flash addresses count bytes, not words.
//!
//! All input comes through [`Files`], so bundled and in-memory files work as those on disk do. No
//! input makes a reader panic, and each has limits on what a damaged file can make it spend.
//!
//! # Inside
//!
//! Each module uses only those above it.
//!
//! | module | job |
//! | --- | --- |
//! | `files` | the disk, or files in memory |
//! | `compat` | Latin-1 and the other habits that older text files have |
//! | [`text`] | bytes to text, and text that is safe to print |
//! | [`suggest`] | "did you mean", for every crate that looks names up |
//! | `flash` | bytes, with gaps |
//! | `demangle` | the names of C++ and Rust symbols |
//! | `image` | symbols, sections, spans and source lines |
//! | [`intel_hex`], [`elf`] | the file formats |
//!
//! A new program format is a module beside those two, which gives a [`Flash`] or an [`Image`].

mod compat;
mod demangle;
pub mod elf;
mod files;
mod flash;
mod image;
pub mod intel_hex;
pub mod suggest;
pub mod text;

pub use files::{Disk, Files, MAX_FILE_BYTES, MemoryFiles, with_slashes, without_dots};
pub use flash::Flash;
pub use image::{
    Content, DataInitialiser, Image, Section, SourceFile, SourceLine, Space, Span, Symbol,
    SymbolKind,
};
