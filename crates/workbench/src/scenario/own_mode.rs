//! Scenarios for routines that are CTR or CBC themselves, and so need no glue.

use super::room::where_there_is_room;
use super::settings::{Scenario, Settings};
use crate::Error;
use crate::harness::config::Routine;
use crate::harness::{Mode, Phase, Sweep, Variant, Verified, verify_core};

/// Checks the routines at the scenario's length.
pub(super) fn verify_own_mode(
    variant: &Variant,
    mode: Mode,
    settings: &Settings,
) -> Result<Verified, Error> {
    let unsuited = |reason: &str| Err(Error::Unsuited(reason.into()));
    let mut variant = variant.clone();
    let bytes = match (mode, settings.scenario) {
        (Mode::Cbc, Scenario::Cbc128) if variant.decrypts() => 128,
        (Mode::Cbc, Scenario::Cbc128) => return unsuited("it does not decrypt"),
        (Mode::Cbc, _) => return unsuited("its routines are CBC, so it runs only cbc-128"),
        (_, Scenario::Ctr16) => {
            variant.routines.retain(|routine| routine.phase != Phase::Decrypt);
            16
        }
        (_, Scenario::Ctr128) => {
            let decryption = encryption_backwards(&variant).filter(|_| !variant.decrypts());
            variant.routines.extend(decryption);
            128
        }
        _ => return unsuited("its routines are CTR, so it runs only ctr-16 and ctr-128"),
    };
    // A source that does not assemble is no want of room.
    variant.build(variant.device())?;
    let sweep = Sweep { bytes: &[bytes], ad_bytes: 0 };
    let run = |device| match Verified::at(&variant, device, sweep) {
        _ if settings.device.is_some() && !variant.is_at_home_on(device) => {
            verify_core(&variant, Some(device), sweep).map(Some)
        }
        Err(_) if device != settings.device.unwrap_or(variant.device()) => Ok(None),
        Err(error @ (Error::Hex(_) | Error::File { .. })) if device != variant.device() => {
            Err(Error::Unsuited(error.to_string()))
        }
        other => other.map(Some),
    };
    where_there_is_room(&variant, settings, run)
}

/// CTR decrypts by encrypting the ciphertext.
fn encryption_backwards(variant: &Variant) -> Option<Routine> {
    let [message, ciphertext] = ["message", "ciphertext"].map(|it| variant.signature.named(it));
    let other = |id| match Some(id) {
        own if own == message => ciphertext,
        own if own == ciphertext => message,
        own => own,
    };
    let mut routine = Routine { phase: Phase::Decrypt, ..variant.routine(Phase::Encrypt)?.clone() };
    for step in &mut routine.steps {
        let places = std::mem::take(&mut step.places).into_iter();
        step.places = places.filter_map(|(id, place)| Some((other(id)?, place))).collect();
        if step.phase == Phase::Encrypt {
            step.phase = Phase::Decrypt;
        }
    }
    Some(routine)
}
