//! Intel HEX.

#![no_main]

use image::{Image, intel_hex};
use present_bench_fuzz::{check_image, devices};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let device = devices()[bytes.len() % 2];
    for text in [bytes, with_right_checksums(bytes).as_bytes()] {
        match intel_hex::read("input.hex", text, device) {
            Ok(flash) => check_image(&Image::new(flash), device),
            Err(error) => assert!(error.to_string().starts_with("input.hex")),
        }
    }
});

/// Without this, hardly any changed record would get past its checksum.
fn with_right_checksums(bytes: &[u8]) -> String {
    let repair = |line: &str| {
        let mut record = hex::decode(line.strip_prefix(':')?).ok()?;
        let (checksum, rest) = record.split_last_mut()?;
        *checksum = rest.iter().fold(0, |sum: u8, &byte| sum.wrapping_sub(byte));
        Some(format!(":{}\n", hex::encode_upper(record)))
    };
    String::from_utf8_lossy(bytes).lines().filter_map(repair).collect()
}
