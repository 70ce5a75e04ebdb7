//! PRESENT beyond AVR: Verilog cores for FPGAs, and C for ARM.
//!
//! The sources are embedded in this crate. Open tools build and run them, through [`tool`], and the
//! reference model judges what they compute.

pub mod arm;
mod error;
pub mod fpga;
pub mod tool;

pub use error::Error;

/// A source file, to be built here or used elsewhere.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Source {
    /// Its name, with no folder.
    pub name: &'static str,
    /// Its contents, in which `//` starts a comment.
    pub text: &'static str,
}
