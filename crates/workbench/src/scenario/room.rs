//! Finding a device with room for a scenario.

use isa::Device;

use super::settings::Settings;
use crate::Error;
use crate::export::larger_than;
use crate::footprint::Footprint;
use crate::harness::{Variant, Verified};

/// What `run` gives on the chosen device, or else on the first of the same core that has room.
///
/// `run` gives nothing for a device that the program does not work on.
pub(super) fn where_there_is_room(
    variant: &Variant,
    settings: &Settings,
    run: impl Fn(&'static Device) -> Result<Option<Verified>, Error>,
) -> Result<Verified, Error> {
    let larger = larger_than(variant.device()).into_iter().filter(|_| settings.device.is_none());
    let mut reason = String::from("no device has room for it and its checks");
    for device in [settings.device.unwrap_or(variant.device())].into_iter().chain(larger) {
        reason = match run(device) {
            Ok(None) => continue,
            Err(Error::NoRoom(_)) => format!("the {device} has too little SRAM"),
            Err(Error::Assembly(errors)) => errors.summary(),
            Ok(Some(it)) if may_overflow(&it) => format!("the {device} has too little flash"),
            Ok(Some(verified)) => return Ok(verified),
            Err(error) => return Err(error),
        };
    }
    Err(Error::Unsuited(reason))
}

/// Whether a linker's padding could take the program past the end of flash.
fn may_overflow(verified: &Verified) -> bool {
    let (image, size) = (&verified.bench.loaded.image, verified.bench.loaded.device().flash_bytes);
    let bound =
        image.flash.end().0 + image.sections.iter().map(|section| section.alignment).sum::<u32>();
    bound > size && Footprint::of(verified).relocated_flash.total > size
}
