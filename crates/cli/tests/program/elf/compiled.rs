//! Real avr-gcc builds, judged by avr-nm, avr-size, avr-objcopy and avr-addr2line.

use image::{Disk, intel_hex};
use isa::{ByteAddress, Device};
use peers::{Firmware, Gcc, Tool};
use serde_json::{Value, json};

use super::{open, sizes};
use crate::bundled::avr_gcc::bundled_variants;
use crate::support::Folder;

const CONFIG: &str =
    "cipher = 'present80'\nprogram = 'a.elf'\nencrypt.call = 'encrypt(block, key)'";
const FUNCTIONS: &str =
    "encrypt choose substitute permute never_run next_key __udivmodhi4 __tablejump2__";
const DATA: &str = "masks modulus spare_count layers";
const GC_SECTIONS: &str = "-ffunction-sections -fdata-sections -Wl,--gc-sections";

fn build(device: &str, flags: &str) -> (Firmware, Folder) {
    let firmware = Gcc::new(device)
        .flags(flags.split_whitespace())
        .file("cipher.c", include_str!("cipher.c"))
        .file("driver.c", include_str!("driver.c"))
        .build()
        .unwrap();
    let folder = Folder::new().with("a.elf", std::fs::read(&firmware.elf).unwrap());
    (firmware, folder.with("a.toml", CONFIG))
}

fn row(folder: &Folder) -> Value {
    let json = folder.run("run a.toml --format json").success();
    serde_json::from_str::<Value>(&json).unwrap()["results"][0].clone()
}

fn binutils(program: &'static str) -> Tool {
    Tool { program, packages: "binutils-avr" }
}

/// The sum of avr-nm's sizes for those of `names` that were linked.
fn size_of(firmware: &Firmware, names: &str) -> u32 {
    let is_named = |own: &str| names.split(' ').any(|name| own.split('.').next() == Some(name));
    firmware.symbols.iter().filter(|(name, _)| is_named(name)).filter_map(|(_, it)| it.size).sum()
}

pub fn section_sizes(firmware: &Firmware) -> [u32; 3] {
    let listing = binutils("avr-size").run(|it| it.arg("-A").arg(&firmware.elf)).unwrap();
    [".text", ".data", ".bss"].map(|name| {
        let line = listing.lines().find_map(|line| line.strip_prefix(name));
        line.map_or(0, |line| line.split_whitespace().next().unwrap().parse().unwrap())
    })
}

#[test]
#[ignore = "needs avr-gcc"]
fn figures_are_the_sizes_of_the_ciphers_own_symbols() {
    let lto_and_gc = format!("-flto {GC_SECTIONS}");
    for device in ["attiny85", "atmega328p", "atmega2560"] {
        for (level, link) in ["-Os", "-O2"].into_iter().flat_map(|level| {
            ["", GC_SECTIONS, "-flto", &lto_and_gc, "-mrelax"].map(|link| (level, link))
        }) {
            let what = format!("{device} {level} {link}");
            let (firmware, folder) = build(device, &format!("{level} {link}"));
            let (row, size) = (row(&folder), |names| size_of(&firmware, names));
            // The switch's ten entries are `rjmp`s where there is no `jmp`, and else addresses.
            let (jumps, addresses) = if device == "attiny85" { (20, 0) } else { (0, 20) };
            // The linker makes a trampoline for each case and layer, and one for the driver's `put`.
            let trampolines =
                firmware.address("__trampolines_end") - firmware.address("__trampolines_start");
            let jumps = jumps + trampolines.saturating_sub(4);
            let (code, tables) =
                (size(FUNCTIONS) + jumps, size("sbox spare_table") + size(DATA) + addresses);
            let variables = size(DATA) + size("scratch mode");
            let [text, data, bss] = section_sizes(&firmware);
            let Value::Array(figures) = sizes(&row) else { unreachable!() };
            assert_eq!(
                json!([figures[0][0], figures[0][1], figures[0][4], row["flash"]["padding"]]),
                json!([code, tables, text + data - code - tables, 0]),
                "{what}"
            );
            assert_eq!(figures[1], json!([variables + 8 + 10, data + bss - variables]), "{what}");
            assert_eq!(row["device"], device);

            let number = |part: &str| row["flash"][part].as_u64().unwrap() as u32;
            let vectors = firmware.address("__trampolines_start") - 20;
            let before_main = firmware.address("__bad_interrupt") - firmware.address("__init");
            let stub_and_exit = if device == "attiny85" || link == "-mrelax" { 6 } else { 8 };
            assert_eq!(number("startup"), vectors + before_main + stub_and_exit, "{what}");
            assert!(number("driver") > size("main put printf printf_P vfprintf fputc"), "{what}");
            let dead = number("unreached") - number("startup") - number("driver");
            assert!(dead >= size("nobody_calls"), "{what}");
        }
    }
}

#[test]
#[ignore = "needs avr-gcc"]
fn a_whole_program_has_objcopys_bytes_and_prints_the_answer() {
    for (device, flags) in [("attiny85", "-Os"), ("atmega2560", "-O0 -mcall-prologues")] {
        let (firmware, folder) = build(device, flags);
        let chip = Device::named(device).unwrap();
        let expected = intel_hex::read("a.hex", firmware.hex.as_bytes(), chip).unwrap();
        assert_eq!(folder.run("asm a.elf -o -").success(), intel_hex::write(&expected));
        let state = folder.run("exec a.elf --get printed:30 --format json").json();
        assert_eq!(state["get"][0], hex::encode("5579c1387b228445 is the answer"));
    }
}

#[test]
#[ignore = "needs avr-gcc"]
fn lines_are_avr_addr2lines_and_none_is_in_the_vectors() {
    for flags in ["-Os -gdwarf-2", "-O2 -gdwarf-3 -flto", "-O0 -gdwarf-4 -mrelax"] {
        let (firmware, _) = build("atmega328p", &format!("{flags} {GC_SECTIONS}"));
        let bytes = std::fs::read(&firmware.elf).unwrap();
        let device = Device::named("atmega328p").unwrap();
        let image = image::elf::read(&firmware.elf, &bytes, device, &Disk).unwrap();
        let position = |address| image.source_position(ByteAddress(address));
        assert!((0..firmware.address("__bad_interrupt")).all(|at| position(at).is_none()));
        assert!(image.sources.iter().all(|source| !source.text.is_empty()));

        let start = firmware.address("encrypt");
        let addresses = (start..start + size_of(&firmware, "encrypt")).step_by(2);
        let theirs = binutils("avr-addr2line").run(|command| {
            command
                .arg("-se")
                .arg(&firmware.elf)
                .args(addresses.clone().map(|it| format!("{it:x}")))
        });
        for (address, line) in addresses.zip(theirs.unwrap().lines()) {
            let line = line.split(' ').next().unwrap();
            assert!(position(address).unwrap().ends_with(line), "{flags}: {address} is {line}");
        }
    }
}

#[test]
#[ignore = "needs avr-gcc"]
fn the_profiler_shows_c_where_it_can_and_says_why_where_it_cannot() {
    let profile_view = |folder: &Folder| {
        let mut screen = open(folder, "a.toml");
        screen.press("2");
        screen.text(160, 1500)
    };
    let (firmware, folder) = build("attiny85", "-Os -gdwarf-2");
    let source = profile_view(&folder);
    assert!(
        source.contains("for (uint8_t i = 0; i < 8; i++)  ← branch taken 224 of 256 times"),
        "{source}"
    );
    drop(firmware);
    assert!(profile_view(&folder).contains("cipher.c was not found"));
    assert!(profile_view(&build("attiny85", "-Os -g").1).contains("build with -gdwarf-2"));
}

#[test]
#[ignore = "needs avr-gcc"]
fn bundled_sources_have_the_same_figures_when_avr_gcc_links_them() {
    let mut variants = bundled_variants();
    variants.dedup_by(|next, first| next.path() == first.path());
    for variant in variants {
        let defines = variant.defines().filter_map(|(name, it)| Some(format!("-D{name}={}", it?)));
        let gcc = Gcc::new(variant.device().name).bare().flags(defines);
        let firmware = variant.sources().iter().fold(gcc, Gcc::source_on_disk).build().unwrap();
        let config = std::fs::read_to_string(variant.path()).unwrap();
        let top = config.lines().take_while(|line| !line.starts_with("[[variant]]"));
        let top: Vec<_> = top.filter(|line| !line.starts_with("program")).collect();
        let folder = Folder::new()
            .with("a.elf", std::fs::read(&firmware.elf).unwrap())
            .with("a.toml", format!("program = 'a.elf'\n{}", top.join("\n")));
        let linked = row(&folder);
        let own = folder.run(&format!("run {} --format json", variant.name())).json();
        for part in ["flash", "sram", "cycles"] {
            assert_eq!(linked[part], own["results"][0][part], "{}", variant.name());
        }
    }
}

#[test]
#[ignore = "needs avr-gcc"]
fn a_profile_says_how_to_get_source_lines() {
    for (flags, has_hint) in [("-Os -gstabs", true), ("-Os", true), ("-Os -gdwarf-2", false)] {
        let (_firmware, folder) = build("attiny85", flags);
        let profile = folder.run("profile a.toml").success();
        assert_eq!(profile.contains("-gdwarf-2"), has_hint, "{flags}: {profile}");
    }
}
