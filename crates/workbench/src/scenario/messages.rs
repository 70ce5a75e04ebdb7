//! A hash, a stream cipher or an AEAD as C calls it.

use super::room::where_there_is_room;
use super::settings::Settings;
use crate::Error;
use crate::export::{Library, default_prefix};
use crate::harness::{Sweep, Variant, Verified, verify_core};

/// Checks its library at every length. Routines that are C functions can do without one.
pub(super) fn verify_from_c(variant: &Variant, settings: &Settings) -> Result<Verified, Error> {
    let (templates, sweep) = (settings.templates_for_glue()?, settings.sweep()?);
    let device = settings.device.filter(|it| !variant.is_at_home_on(it));
    let core = verify_core(variant, device, Sweep::USUAL)?;
    match Library::new(&core, templates, &default_prefix(variant)) {
        Ok(library) => {
            let driver = library.driver("")?;
            let run = |device| Verified::at(&driver, device, sweep).map(Some);
            where_there_is_room(variant, settings, run)
        }
        Err(_) if variant.steps().all(|step| step.is_c) => {
            verify_core(variant, settings.device, sweep)
        }
        Err(error) => Err(error),
    }
}
