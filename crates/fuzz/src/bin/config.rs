//! Bench configs.

#![no_main]

use std::sync::Arc;

use image::MemoryFiles;
use workbench::Variant;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let files = MemoryFiles::default().with("input.toml", bytes);
    if let Err(error) = Variant::load("input.toml".as_ref(), Arc::new(files)) {
        assert!(error.to_string().contains("input.toml"), "an error names its file");
    }
});
