//! Tests of the `present-bench` binary, as users run it.

mod asm;
mod avr_gcc;
mod config_errors;
mod conventions;
mod exec;
mod export;
mod figures;
mod formats;
mod goals;
mod manual;
mod plot;
mod profile;
mod run;
mod support;
mod terminal;
mod tui;
