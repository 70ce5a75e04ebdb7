//! Tests of the `present-bench` binary, as users run it.

mod asm;
mod atmel;
mod avr_gcc;
mod baseline;
mod bulk;
mod config_errors;
mod conventions;
mod elf;
mod exec;
mod export;
mod figures;
mod formats;
mod gdb;
mod goals;
mod init;
mod manual;
mod peripherals;
mod plot;
mod profile;
mod run;
mod schema;
mod shell;
mod support;
mod terminal;
mod tui;
mod tutorial;
