//! The names that avr-gcc defines before it reads a file.

use isa::{Device, Feature};

/// The definitions, one a line, as they would follow `#define`.
pub fn definitions(device: &Device) -> String {
    let Device { name, title, architecture, .. } = device;
    let mut text = include_str!("predefined.txt").to_owned();
    text +=
        &format!("__AVR_{title}__ 1\n__AVR_DEVICE_NAME__ {name}\n__AVR_ARCH__ {architecture}\n");
    text += &format!("__AVR_{}_BYTE_PC__ 1\n", device.return_address_bytes());
    let has_wide_stack = device.stack_pointer_bits > 8;
    let groups: [(bool, &[&str]); 9] = [
        (has_wide_stack, &["__AVR_HAVE_16BIT_SP__", "__AVR_HAVE_SPH__"]),
        (!has_wide_stack, &["__AVR_HAVE_8BIT_SP__", "__AVR_SP8__"]),
        (device.has(Feature::LongJumps), &["__AVR_HAVE_JMP_CALL__", "__AVR_MEGA__"]),
        (device.has(Feature::Multiply), &["__AVR_HAVE_MUL__", "__AVR_ENHANCED__"]),
        (device.has(Feature::ExtendedLoads), &["__AVR_HAVE_ELPM__", "__AVR_HAVE_ELPMX__"]),
        (device.has(Feature::ExtendedLoads), &["__AVR_HAVE_RAMPZ__"]),
        (device.has(Feature::ExtendedJumps), &["__AVR_HAVE_EIJMP_EICALL__"]),
        (device.flash_bytes > 1 << 16, &["__FLASH1"]),
        (device.flash_bytes > 1 << 17, &["__FLASH2", "__FLASH3"]),
    ];
    for (_, names) in groups.iter().filter(|(applies, _)| *applies) {
        text.extend(names.iter().flat_map(|name| [name, " 1\n"]));
    }
    text
}
