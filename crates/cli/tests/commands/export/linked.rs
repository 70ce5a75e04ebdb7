//! Exports, linked by avr-gcc or by clang and lld, and run under libsimavr or on any core.

use std::sync::LazyLock;

use image::Flash;
use isa::{Device, Feature, Reg};
use peers::{End, Firmware, Gcc, Simavr};
use rayon::prelude::*;
use sim::{Limits, Machine, Program};
use workbench::{Kind, Variant};

use super::answers::expected_runs;
use super::masked::{GENERATOR, GENERATOR_CYCLES};
use super::residue::residue;
use crate::bundled::avr_gcc::bundled_variants;
use crate::support::Folder;

const STOP_AT_EXIT: &str = ".global exit\nexit: break\n";
/// Tables and code in front of the library's, so that it is not where the workbench puts it.
const CLUTTER: &str = ".section .progmem.gcc_clutter,\"a\"\n.space 77\n.section .init1,\"ax\"\n.space 34\n\
    #ifdef INTERRUPTS\n.section .progmem.data,\"a\"\n.space 70000\n#endif\n";

/// The files of an export, each with its text.
pub struct Export(pub Vec<(String, String)>);

/// Every bundled variant, exported once with the prefix `cipher`.
static BUNDLED: LazyLock<Vec<(Variant, Export)>> = LazyLock::new(|| {
    let exported = |variant: Variant| {
        let export = export(variant.name(), "cipher");
        (variant, export)
    };
    bundled_variants().into_iter().map(exported).collect()
});

pub fn export(variant: &str, prefix: &str) -> Export {
    let folder = Folder::new();
    folder.run(&format!("export {variant} --out . --prefix {prefix}")).success();
    let names = [".h", ".S", "_core.S", "_example.c"].map(|ending| format!("{prefix}{ending}"));
    Export(names.iter().map(|name| (name.clone(), folder.read(name))).collect())
}

impl Export {
    fn example(&self) -> &str {
        &self.0[3].1
    }
}

/// The build, with the header and the `.S` files.
fn with_export(build: Gcc, export: &Export) -> Gcc {
    export.0[..3].iter().fold(build, |build, (name, text)| build.file(name, text))
}

pub fn build_for(device: &str) -> Gcc {
    Gcc::new(device).flags(["-Os", "-Wall", "-Wextra", "-Werror"]).file("exit.S", STOP_AT_EXIT)
}

#[track_caller]
fn run_to_exit(run: Simavr, what: &str) -> End {
    let end = run.run();
    assert_eq!((end.stop, end.registers()[24]), (peers::Stop::Break, 0), "{what}");
    end
}

fn assert_every_function_is_right(
    variant: &Variant,
    firmware: &Firmware,
    byte_at: impl Fn(u16) -> u8,
) {
    let expected = expected_runs(variant);
    let read =
        |name, length| Vec::from_iter((firmware.address(name) as u16..).take(length).map(&byte_at));
    assert_eq!(read("runs", expected.len()), expected, "{}", variant.name());
    assert_eq!(read("changed", 1), [0], "{} changed a kept register", variant.name());
    assert_eq!(read("r1_seen", 1), [0], "{} called C with r1 not zero", variant.name());
}

/// A build for `device` that needs none of avr-libc's files for it, by clang and lld or by avr-gcc.
fn build_by(is_clang: bool, device: &Device) -> Gcc {
    // avr-libc's `<avr/io.h>` warns of a device that it does not know.
    let flags = ["-Os", "-Wall", "-Werror", "-Wno-cpp", "-Wl,--gc-sections"];
    if is_clang {
        let build = Gcc::new(device.name).flags(flags);
        let build = build.by_clang_and_lld(device.sram_start, device.mapped_flash.unwrap_or(0));
        // clang takes every AVRxt to have `call`.
        let short = "-Xclang -target-feature -Xclang -jmpcall -U__AVR_HAVE_JMP_CALL__";
        return build.flags(short.split(' ').filter(|_| !device.has(Feature::LongJumps)));
    }
    let family = format!("avrxmega{}", device.architecture % 100);
    Gcc::new(if Gcc::knows(device.name) { device.name } else { &family })
        .flags(flags)
        .flags(["-nostartfiles", "-nodevicelib"])
        .flags([format!("-Wl,-Tdata={:#x}", 0x80_0000 + u32::from(device.sram_start))])
        .file("start_up.S", include_str!("start_up.S"))
}

/// Runs it in our own simulator, until `main` has returned 0.
#[track_caller]
fn run_main(firmware: &Firmware, device: &'static Device, what: &str) -> Machine {
    let mut machine = Machine::new(&Program::new(&Flash::from_bytes(&firmware.flash), device));
    let stop = machine.run(&Limits::default());
    assert!(stop.is_ok(), "{what}: {stop:?}");
    assert_eq!(machine.register(Reg::new(24).unwrap()), 0, "{what}");
    machine
}

#[test]
#[ignore = "needs avr-gcc, clang and lld"]
fn every_function_is_right_with_both_compilers_and_on_each_core_that_its_library_claims() {
    let builds = [
        (false, "attiny3217"),
        (false, "atxmega128d4"),
        (true, "atxmega128d4"),
        (true, "atmega4809"),
        (true, "atmega328p"),
        (false, "avr128db48"),
    ];
    BUNDLED.par_iter().enumerate().for_each(|(index, (variant, export))| {
        // Each is built by both compilers and for both newer cores, and its neighbour the other way.
        for (is_clang, device) in builds.into_iter().skip(index % 2).step_by(2) {
            let what = format!("{} on {device}, by clang: {is_clang}", variant.name());
            let device = Device::named(device).unwrap();
            match calling_every_function(build_by(is_clang, device), export).build() {
                Ok(firmware) => {
                    let machine = run_main(&firmware, device, &what);
                    let byte_at = |address| machine.read(address).unwrap();
                    assert_every_function_is_right(variant, &firmware, byte_at);
                }
                Err(error) => {
                    let reason = variant.moved_to(device).err().map(|it| it.to_string());
                    assert!(reason.is_some_and(|it| error.output.contains(&it)), "{what}: {error}");
                }
            }
        }
    });
}

#[test]
#[ignore = "needs avr-gcc, clang and lld"]
fn the_small_variants_examples_pass_on_an_attiny412_with_each_compiler() {
    let device = Device::named("attiny412").unwrap();
    for name in ["present80-compact", "present80-tiny"] {
        let export = export(name, "cipher");
        for is_clang in [false, true] {
            let build = build_by(is_clang, device).file("example.c", export.example());
            run_main(&with_export(build, &export).build().unwrap(), device, name);
        }
    }
}

#[test]
#[ignore = "needs avr-gcc and libsimavr"]
fn every_function_of_every_variant_is_right_and_takes_the_c_call_cycles() {
    for (variant, export) in &*BUNDLED {
        let build =
            |device| calling_every_function(build_for(device).file("clutter.S", CLUTTER), export);
        let interrupted = build("atmega2560").flags(["-DINTERRUPTS"]).build().unwrap();
        let end = run_to_exit(Simavr::new("atmega2560", &interrupted.flash), variant.name());
        assert_every_function_is_right(variant, &interrupted, |at| end.read(at, 1)[0]);
        assert_ne!(end.read(interrupted.address("interrupts") as u16, 2), [0, 0]);

        let timed = build("atmega128").build().unwrap();
        let (end, calls) = timed_calls(&timed, variant.name());
        assert_every_function_is_right(variant, &timed, |at| end.read(at, 1)[0]);
        assert_eq!(residue(&timed, "atmega128"), None, "{}", variant.name());
        let run =
            format!("run {} --scenario c-call --device atmega128 --format json", variant.name());
        let row = &Folder::new().run(&run).json()["results"][0];
        let phases = match variant.kind() {
            Kind::Block => vec![("setup", calls[0]), ("encrypt", calls[1])],
            Kind::Hash => vec![("total", calls[..3].iter().sum())],
            _ => vec![("encrypt", calls[0])],
        };
        for (phase, cycles) in phases {
            let drawn = row["random_bytes"][phase].as_u64().unwrap_or(0);
            assert_eq!(row["cycles"][phase], cycles - GENERATOR_CYCLES * drawn, "{row}");
        }
    }
}

pub fn calling_every_function(build: Gcc, export: &Export) -> Gcc {
    let build = build.file("main.c", include_str!("every_function.c"));
    let build = build.file("probe.S", include_str!("probe.S")).file("generator.S", GENERATOR);
    with_export(build, export).flags(["-Wl,-u,r1_seen,-u,seed"])
}

/// Runs an ATmega128's every_function.c under libsimavr, and gives the cycles of each call too.
fn timed_calls(firmware: &Firmware, what: &str) -> (End, Vec<u64>) {
    let run = Simavr::new("atmega128", &firmware.flash)
        .watch(firmware.address("probe_calls"))
        .watch(firmware.address("probe_returned"));
    let (end, icall_cycles) = (run_to_exit(run, what), 3);
    let calls = end.visits.chunks(2).map(|it| it[1].cycles - it[0].cycles - icall_cycles).collect();
    (end, calls)
}

#[test]
#[ignore = "needs avr-gcc and libsimavr"]
fn random_bytes_in_bulk_are_quicker_than_one_at_a_time() {
    // It fills them from the generator, whose own cycles are not counted.
    let bulk = ".global cipher_random_bytes\ncipher_random_bytes: push r28\n push r29\n push r17\n\
        movw r28, r24\n mov r17, r22\n1: rcall one_byte\n st Y+, r24\n dec r17\n brne 1b\n\
        pop r17\n pop r29\n pop r28\n ret\n";
    let (per_call, per_byte) = (17, GENERATOR_CYCLES + 8);
    for (name, calls, bytes, most) in
        [("present80-masked1", 31 + 8, 504, 15_200), ("present80-masked2", 62 + 16, 1504, 33_000)]
    {
        let (variant, export) = BUNDLED.iter().find(|it| it.0.name() == name).unwrap();
        let build = build_for("atmega128").flags(["-DCIPHER_BULK_RANDOM"]);
        let build = build.file("main.c", include_str!("every_function.c"));
        let generator = GENERATOR.replace("cipher_random", "one_byte") + bulk;
        let build = with_export(build.file("probe.S", include_str!("probe.S")), export);
        let build = build.file("generator.S", generator);
        let firmware = build.build().unwrap();
        build.file("both.S", ".global cipher_random\ncipher_random: ret\n").build().unwrap();
        let (end, cycles) = timed_calls(&firmware, name);
        assert_every_function_is_right(variant, &firmware, |at| end.read(at, 1)[0]);
        let own = cycles[1] - calls * per_call - bytes * per_byte;
        assert!(own <= most, "{name}: {own}");
    }
}

#[test]
#[ignore = "needs avr-gcc"]
fn choose_counts_the_flash_that_the_linker_keeps() {
    for (needs, functions) in
        [("ctr", "init ctr"), ("ctr,cbc,decrypt --cipher gift", "init ctr cbc_encrypt cbc_decrypt")]
    {
        let choose = format!("choose --needs {needs} --device atmega328p --format json");
        for row in Folder::new().run(&choose).json()["results"].as_array().unwrap() {
            let (_, export) = BUNDLED.iter().find(|it| it.0.name() == row["variant"]).unwrap();
            let roots = functions.split(' ').map(|name| format!("-Wl,-u,cipher_{name}"));
            let build = Gcc::new("atmega328p").bare().flags(["-Wl,--gc-sections"]).flags(roots);
            let linked = with_export(build, export).build().unwrap().flash.len() as u64;
            let [total, padding] =
                ["total", "padding"].map(|it| row["flash"][it].as_u64().unwrap());
            assert!((total - padding..=total).contains(&linked), "{needs}: {linked}, {row}");
        }
    }
}

#[test]
#[ignore = "needs avr-gcc"]
fn what_choose_finds_for_a_device_runs_there_in_a_small_program() {
    let main = "#include \"cipher.h\"\n cipher_ctx ctx;
        uint8_t key[CIPHER_KEY_BYTES], chain[CIPHER_BLOCK_BYTES], data[16];
        int main(void) {
            cipher_init(&ctx, key);
            cipher_ctr(&ctx, chain, data, 16);
            cipher_cbc_encrypt(&ctx, chain, data, 16 / CIPHER_BLOCK_BYTES);
            cipher_cbc_decrypt(&ctx, chain, data, 16 / CIPHER_BLOCK_BYTES);
            return 0;
        }";
    let choose = "choose --device atmega48 --cipher aes --needs ctr,cbc,decrypt --format json";
    let json = Folder::new().run(choose).json();
    let best = export(json["results"][0]["variant"].as_str().unwrap(), "cipher");
    let build = with_export(build_for("atmega48"), &best).flags(["-Wl,--gc-sections"]);
    run_main(&build.file("main.c", main).build().unwrap(), Device::named("atmega48").unwrap(), "");
}

#[test]
#[ignore = "needs avr-gcc"]
fn above_64_kb_a_library_with_tables_never_returns_and_one_without_works() {
    let without_tables = ["speck64-128-small", "chacha20-fast"];
    let with_tables = ["aes128-fast", "ascon-aead128-small", "sha256-small", "chacha20-small"];
    for name in without_tables.into_iter().chain(with_tables) {
        let high = build_for("atmega1284p").flags(["-Wl,--section-start=.text=0x1c000"]);
        let firmware = calling_every_function(high, &export(name, "cipher")).build().unwrap();
        let folder = Folder::new().with("a.elf", std::fs::read(&firmware.elf).unwrap());
        let output =
            folder.run("exec a.elf --entry 0x1c000 --until probe_returned --for 1s --format json");
        let expected = if with_tables.contains(&name) { "time" } else { "until" };
        assert_eq!(output.json()["stop"], expected, "{name}");
    }
}

#[test]
#[ignore = "needs arduino-builder and Debian's Arduino core"]
fn the_arduino_builder_finds_a_library_and_its_sketch_passes() {
    for variant in ["ascon-aead128-small", "present80-masked1"] {
        let folder = Folder::new().with("build/empty", "");
        folder.run(&format!("export {variant} --out libraries/cipher --arduino")).success();
        let sketch = folder.path("libraries/cipher/examples/SelfTest/SelfTest.ino");
        peers::arduino_builder(&sketch, &folder.path("libraries"), &folder.path("build")).unwrap();
        let serial = folder.run("exec build/SelfTest.ino.elf --clock 16MHz --for 200ms");
        assert!(serial.stderr.contains("self-test passed"), "{variant}: {serial:?}");
    }
}

#[test]
#[ignore = "needs avr-gcc and libsimavr"]
fn the_example_passes_on_its_own_device_and_on_others_unless_there_is_no_room() {
    for (variant, export) in &*BUNDLED {
        let smallest_and_largest = ["attiny25", "atmega2560"].into_iter().flat_map(Device::named);
        for device in smallest_and_largest.chain([variant.device()]) {
            let what = format!("{} on {device}", variant.name());
            let build = with_export(build_for(device.name), export).flags(["-Wl,--gc-sections"]);
            match build.file("example.c", export.example()).build() {
                Ok(firmware) => {
                    run_to_exit(Simavr::new(device.name, &firmware.flash), &what);
                    assert!(
                        !firmware.symbols.contains_key("cipher_ctr"),
                        "{what} links an unused function"
                    );
                }
                Err(error) => {
                    let is_smaller = device.flash_bytes < variant.device().flash_bytes;
                    assert!(
                        is_smaller
                            && ["needs at least", "will not fit"]
                                .iter()
                                .any(|words| error.to_string().contains(words)),
                        "{what}: {error}"
                    );
                }
            }
        }
    }
}

#[test]
#[ignore = "needs avr-gcc and libsimavr"]
fn two_variants_link_into_one_cpp_program() {
    let main = "#include \"fast.h\"\n#include \"small.h\"\n
        int main() {
            const uint8_t key[10] = {1, 2, 3};
            uint8_t block[8] = {42};
            fast_ctx fast;
            small_ctx small;
            fast_init(&fast, key);
            small_init(&small, key);
            fast_encrypt(&fast, block, 1);
            if (block[0] == 42) return 1;
            small_decrypt(&small, block, 1);
            return block[0] != 42 || block[7] != 0;
        }";
    let build = with_export(
        build_for("atmega328p").file("main.cpp", main),
        &export("present80-speed", "fast"),
    );
    let firmware = with_export(build, &export("present80-size", "small")).build().unwrap();
    run_to_exit(Simavr::new("atmega328p", &firmware.flash), "C++");
}
