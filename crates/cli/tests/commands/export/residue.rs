//! What a library leaves of its keys and data in SRAM.

use image::Flash;
use isa::{ByteAddress, Device};
use peers::Firmware;
use sim::{Limits, Machine, Program};

use super::linked::{build_for, calling_every_function, export};

/// Where every_function.c leaves anything that depends on its keys or data: in the free stack after
/// a call, or in the variables after the last. The program's own data is passed over.
pub fn residue(firmware: &Firmware, device: &str) -> Option<String> {
    let device = Device::named(device).unwrap();
    let run_to = |machine: &mut Machine, name| {
        let mut limits = Limits::default();
        limits.until = Some(ByteAddress(firmware.address(name)));
        machine.run(&limits).unwrap() == sim::Stop::Until
    };
    let at = |name| firmware.address(name) as u16;
    let mut machines = [0, 0x55].map(|seed| {
        let mut machine = Machine::new(&Program::new(&Flash::from_bytes(&firmware.flash), device));
        run_to(&mut machine, "main");
        machine.write(at("seed"), seed).unwrap();
        machine
    });
    let differs = |[a, b]: &[Machine; 2], address| a.read(address).ok() != b.read(address).ok();
    let mut calls = 0;
    while machines.each_mut().map(|it| run_to(it, "probe_calls") && run_to(it, "probe_returned"))[0]
    {
        calls += 1;
        if let Some(address) = (at("_end")..=machines[0].sp()).find(|&it| differs(&machines, it)) {
            return Some(format!("{} bytes down after call {calls}", machines[0].sp() - address));
        }
    }
    let symbols = firmware.symbols.iter().filter(|it| it.1.value >> 16 == 0x80).map(|it| it.0);
    let owner = |address| {
        symbols
            .clone()
            .filter(|it| at(it) <= address)
            .max_by_key(|it| (at(it), !it.starts_with('_')))
    };
    let changed = (device.sram_start..at("_end")).filter(|&it| differs(&machines, it));
    assert!(calls > 2);
    changed.filter_map(owner).find(|it| !["runs", "key", "seed"].contains(&it.as_str())).cloned()
}

#[test]
#[ignore = "needs avr-gcc"]
fn the_search_for_residue_finds_it_where_wiping_is_left_out() {
    for (variant, wipe, without, place) in [
        ("speck64-128-compact", "wipe_bytes GROUP_BYTES", "adiw r26, 8", "down after call 6"),
        ("speck64-128-compact", "wipe_bytes CONTEXT_BYTES", "", "ctx"),
        ("chacha20-fast", "wipe_stack XOR_DEPTH", "", "down after call 1"),
    ] {
        let mut export = export(variant, "cipher");
        assert!(export.0[1].1.contains(wipe), "{wipe}");
        export.0[1].1 = export.0[1].1.replace(wipe, without);
        let firmware = calling_every_function(build_for("atmega2560"), &export).build().unwrap();
        let found = residue(&firmware, "atmega2560");
        assert!(found.as_ref().is_some_and(|it| it.contains(place)), "{variant}: {found:?}");
    }
}
