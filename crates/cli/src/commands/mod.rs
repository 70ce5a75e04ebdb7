//! A module for each command, with its arguments.

pub mod asm;
pub mod exec;
pub mod export;
pub mod list;
pub mod profile;
pub mod run;
pub mod tui;
