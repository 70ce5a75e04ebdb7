//! The AVRASM2 front end, through the assembler's public interface.

mod against_avra;
mod errors;
mod programs;
mod robustness;

use image::{Flash, MemoryFiles};
use isa::Device;
use present_bench_asm::{Assembly, Diagnostics, Options, assemble};

fn options(device: &str) -> Options {
    Options::new(Device::named(device).unwrap())
}

fn build_with(source: impl Into<Vec<u8>>, options: &Options) -> Result<Assembly, Diagnostics> {
    assemble(&["main.asm".into()], &MemoryFiles::default().with("main.asm", source), options)
}

fn build(source: impl Into<Vec<u8>>) -> Result<Assembly, Diagnostics> {
    build_with(source, &options("attiny45"))
}

/// Flash as words in hex, with `@` and a word address after each gap.
fn words(flash: &Flash) -> String {
    let mut words = Vec::new();
    for (start, bytes) in flash.segments() {
        words.extend((start.0 > 0).then(|| format!("@{:x}", start.0 / 2)));
        words.extend(bytes.chunks(2).map(|word| format!("{:02x}{:02x}", word[1], word[0])));
    }
    words.join(" ")
}

#[track_caller]
fn words_of(built: Result<Assembly, Diagnostics>) -> String {
    words(&built.unwrap_or_else(|errors| panic!("{errors}")).image.flash)
}

/// The title, source and words of each case in cases.txt.
fn cases() -> impl Iterator<Item = (&'static str, &'static str, &'static str)> {
    include_str!("cases.txt").split("\n=== ").skip(1).map(|case| {
        let (title, rest) = case.split_once('\n').unwrap();
        let (source, expected) = rest.split_once("--> ").unwrap();
        (title, source, expected.trim())
    })
}
