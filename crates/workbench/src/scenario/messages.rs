//! A hash, a stream cipher or an AEAD, bare and as C calls it.

use isa::Device;

use super::room::where_there_is_room;
use super::settings::Settings;
use crate::Error;
use crate::export::{Library, default_prefix, larger_than};
use crate::harness::{Phase, Sweep, Variant, Verified, verify_core};

/// A larger device for the bare routines, if only the chosen lengths want more room than its own has.
pub(crate) fn device_with_room(variant: &Variant, settings: &Settings) -> Option<&'static Device> {
    let sweep = settings.sweep().ok().filter(|it| *it != Sweep::USUAL)?;
    let outcome = |device| Verified::at(variant, device, sweep);
    let lacks_room = variant.kind().takes_message()
        && matches!(outcome(variant.device()), Err(Error::NoRoom(_)))
        && Verified::new(variant, variant.device()).is_ok();
    lacks_room.then(|| larger_than(variant.device()).into_iter().find(|&it| outcome(it).is_ok()))?
}

pub(super) fn verify_bare(variant: &Variant, settings: &Settings) -> Result<Verified, Error> {
    let sweep = settings.sweep()?;
    verify_core(variant, settings.device, sweep).or_else(|error| {
        let device = device_with_room(variant, settings);
        verify_core(&variant.moved_to(device.ok_or(error)?)?, settings.device, sweep)
    })
}

/// Checks its library at every length. Routines that are C functions can do without one.
pub(super) fn verify_from_c(variant: &Variant, settings: &Settings) -> Result<Verified, Error> {
    let (templates, sweep) = (settings.templates_for_glue()?, settings.sweep()?);
    let device = settings.device.filter(|it| !variant.is_at_home_on(it));
    let core = verify_core(variant, device, Sweep::USUAL)?;
    match Library::new(&core, templates, &default_prefix(variant)) {
        Ok(library) => {
            let mut driver = library.driver("")?;
            let decrypts = settings.usage.is_none_or(|usage| usage.decrypts);
            driver.routines.retain(|routine| decrypts || routine.phase != Phase::Decrypt);
            // A device that has no room for some of the checks is passed over, unless it was chosen.
            let is_whole =
                |it: &Verified| it.gaps.len() <= core.gaps.len() || settings.device.is_some();
            let run =
                |device| Verified::at(&driver, device, sweep).map(|it| Some(it).filter(is_whole));
            where_there_is_room(variant, settings, run)
        }
        Err(_) if variant.steps().all(|step| step.is_c) => verify_bare(variant, settings),
        Err(error) => Err(error),
    }
}
