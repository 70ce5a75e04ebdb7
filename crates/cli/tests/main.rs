//! Tests of the `present-bench` binary, as users run it.

mod asm;
mod avr_gcc;
mod config_errors;
mod conventions;
mod exec;
mod figures;
mod manual;
mod run;
mod support;
