//! Other people's AVR tools, driven from Rust so that tests and benchmarks can compare with them.
//!
//! This crate uses none of present-bench's own, so a fault in those cannot reach both sides of a
//! comparison. A tool that is missing panics with the name of its Debian package: mark a test
//! that uses one `#[ignore = "needs ..."]`.
//!
//! ```no_run
//! use present_bench_peers::{Gcc, Simavr};
//!
//! let source = "int main(void) { __asm__(\"break\"); }";
//! let firmware = Gcc::new("attiny45").flags(["-Os"]).file("main.c", source).build().unwrap();
//! let end = Simavr::new("attiny45", &firmware.flash).run();
//! println!("{} cycles", end.cycles);
//! ```

mod avra;
mod gcc;
mod objdump;
mod simavr;
mod tool;

pub use avra::avra;
pub use gcc::{Firmware, Gcc, Symbol};
pub use objdump::{Disassembled, disassemble};
pub use simavr::{End, Simavr, Stop, Visit};
pub use tool::{Tool, ToolError};
