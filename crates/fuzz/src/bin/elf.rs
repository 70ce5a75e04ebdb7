//! ELF, with its symbols and DWARF lines.

#![no_main]

use image::{MemoryFiles, elf};
use present_bench_fuzz::{check_image, devices};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    std::hint::black_box(elf::device_name("input.elf", bytes).is_ok());
    for device in devices() {
        match elf::read("input.elf", bytes, device, &MemoryFiles::default()) {
            Ok(image) => check_image(&image, device),
            Err(error) => assert!(error.to_string().starts_with("input.elf")),
        }
    }
});
