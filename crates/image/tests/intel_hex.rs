//! Reading and writing Intel HEX.

use isa::{ByteAddress, Device};
use present_bench_image::{Flash, intel_hex};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

const CLEAN: &str = ":0400000001E09895EE\n:02001000DEAD63\n:00000001FF\n";

fn read_on(device: &str, bytes: impl AsRef<[u8]>) -> Result<Flash, String> {
    let device = Device::named(device).unwrap();
    intel_hex::read("p.hex", bytes.as_ref(), device).map_err(|error| error.to_string())
}

fn read(bytes: impl AsRef<[u8]>) -> Result<Flash, String> {
    read_on("attiny45", bytes)
}

#[test]
fn gaps_stay_unprogrammed_and_order_does_not_matter() {
    let flash = read(CLEAN).unwrap();
    let segments: Vec<_> = flash.segments().collect();
    assert_eq!(
        segments,
        [(ByteAddress(0), vec![1, 0xe0, 0x98, 0x95]), (ByteAddress(16), vec![0xde, 0xad])]
    );
    assert_eq!(read(":02001000DEAD63\n:0400000001E09895EE\n:00000001FF"), Ok(flash));
}

#[test]
fn files_as_people_save_them_load_like_clean_ones() {
    let utf16: Vec<u8> =
        format!("\u{feff}{CLEAN}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(read(utf16), read(CLEAN));
    for saved in [
        CLEAN.replace('\n', "\r\n"),
        CLEAN.replace('\n', "\r"),
        CLEAN.replace('\n', " \t\n\n  "),
        CLEAN.replace(':', ": "),
        CLEAN.to_lowercase(),
        format!("\u{feff}{CLEAN}\x1a"),
    ] {
        assert_eq!(read(&saved), read(CLEAN), "{saved:?}");
    }
}

#[test]
fn offsets_wrap_in_a_segment_and_run_on_past_a_linear_page() {
    let last_byte_at = |base: &str| {
        let flash = read_on("atmega2560", format!("{base}\n:02FFFF00AABB9B\n:00000001FF")).unwrap();
        (0..0x40000).find(|&address| flash.byte(ByteAddress(address)) == Some(0xbb))
    };
    assert_eq!(last_byte_at(":020000021000EC"), Some(0x10000));
    assert_eq!(last_byte_at(":020000040001F9"), Some(0x20000));
}

#[test]
fn each_refusal_names_the_file_the_line_and_the_cause() {
    for (file, message) in [
        (
            "\n:0400000001E09895EF\n",
            "p.hex:2: bad checksum: the record ends in EF, but its bytes call for EE",
        ),
        (
            ":0400000001E09895EE\n:01000300AA52\n",
            "p.hex:2: overlap: address 0x0003 was already given on line 1",
        ),
        (":0400000001E09895EE\n", "p.hex:1: the end-of-file record (:00000001FF) is missing"),
        (":00000001FF\n", "p.hex:1: the file holds no data for flash"),
        ("", "p.hex:1: the file holds no data for flash"),
        (
            ":02000004008179\n:020000000FEF00\n:00000001FF",
            "p.hex:3: the file holds no data for flash",
        ),
        (
            ":040FFE0000000000EF\n",
            "p.hex:1: data at 0x1000 is past the end of the ATtiny45's 4096 bytes",
        ),
        (
            ":00000001FF\n:01000300AA52\n",
            "p.hex:2: a record follows the end-of-file record on line 1",
        ),
        ("nop\n", "p.hex:1: this is not an Intel HEX record: it does not start with `:`"),
        (":00000006FA\n", "p.hex:1: this is not an Intel HEX record: there is no record type 06"),
    ] {
        let error = read(file).unwrap_err();
        assert!(error.starts_with(message), "{error}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn what_is_written_reads_back(
        pieces in prop::collection::vec((0..3u32, 0xff00..0x1_0040u32, prop::collection::vec(any::<u8>(), 1..80)), 1..5),
    ) {
        let mut flash = Flash::default();
        for (page, offset, bytes) in pieces {
            flash.write(ByteAddress((page << 16) + offset), &bytes);
        }
        prop_assert_eq!(read_on("atmega2560", intel_hex::write(&flash)), Ok(flash));
    }

    #[test]
    fn a_changed_byte_is_refused_or_changes_nothing(index in 0..CLEAN.len(), byte: u8) {
        let mut damaged = CLEAN.as_bytes().to_vec();
        damaged[index] = byte;
        let result = read(damaged);
        prop_assert!(result.is_err() || result == read(CLEAN));
    }
}
