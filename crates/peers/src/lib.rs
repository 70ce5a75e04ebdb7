//! Other people's AVR tools, driven from Rust so that tests and benchmarks can compare with them.
//!
//! This crate uses none of present-bench's own, so a fault in those cannot reach both sides of a
//! comparison. It is not published, and only tests and benchmarks depend on it.
//!
//! | peer | through | is the judge of |
//! | --- | --- | --- |
//! | avr-gcc and binutils | [`Gcc`] | the assembler for GNU syntax, and exported C libraries |
//! | avr-objdump | [`disassemble`] | the instruction table |
//! | avra | [`avra()`] | the assembler for Atmel's syntax |
//! | libsimavr | [`Simavr`] | the simulator's state, cycles and speed |
//! | QEMU | [`Qemu`] | the native engine's speed |
//! | clang and lld | [`Gcc::by_clang_and_lld`] | programs for AVRxt |
//! | yasimavr | [`yasimavr()`] | the simulator's state on AVRxt |
//! | avr8js | [`avr8js()`] | the timers |
//! | the Arduino core | [`Gcc::arduino`] | whole firmware |
//! | arduino-builder | [`arduino_builder`] | exported Arduino libraries |
//! | any other program | [`Tool`] | |
//!
//! Each call has temporary files of its own, so tests can run side by side. libsimavr is reached
//! through a small C program, which is compiled on first use, so no Rust code links to it.
//!
//! ```no_run
//! use present_bench_peers::{Gcc, Simavr};
//!
//! let source = "int main(void) { __asm__(\"break\"); }";
//! let firmware = Gcc::new("attiny45").flags(["-Os"]).file("main.c", source).build().unwrap();
//! let end = Simavr::new("attiny45", &firmware.flash).run();
//! println!("{} cycles", end.cycles);
//! ```
//!
//! # In a test
//!
//! A tool that refuses its input gives a [`ToolError`], since a test may expect that. A tool that
//! is missing panics with the name of its Debian package, so no comparison is skipped unseen. Mark
//! a test that uses one `#[ignore = "needs ..."]`: `cargo test` then passes with Rust alone, and
//! `.ci/run` installs the peers and runs the rest.

mod arduino;
mod avr8js;
mod avra;
mod gcc;
mod objdump;
mod qemu;
mod simavr;
#[cfg(test)]
mod tests;
mod tool;
mod yasimavr;

pub use arduino::arduino_builder;
pub use avr8js::avr8js;
pub use avra::avra;
pub use gcc::{Firmware, Gcc, Symbol};
pub use objdump::{Disassembled, disassemble};
pub use qemu::Qemu;
pub use simavr::{End, Simavr, Stop, Visit};
pub use tool::{Tool, ToolError};
pub use yasimavr::yasimavr;
