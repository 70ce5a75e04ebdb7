//! The preprocessor, GNU assembly and the linker.

#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| present_bench_fuzz::assemble("input.S", bytes));
