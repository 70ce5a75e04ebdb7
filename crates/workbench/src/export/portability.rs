//! Whether a library works in a program other than the one that it was measured in.

use std::collections::BTreeSet;

use isa::Device;

use super::exercise::Extent;
use super::family::roomy;
use super::job::Job;
use super::library::Library;
use super::obstacle::Obstacle;
use super::templates::Templates;
use crate::error::Error;
use crate::footprint::{Footprint, Region, RegionKind};
use crate::harness::{Mode, Verified, warnings};

const MOST_SHIFTS: usize = 4;
const PAGE_BYTES: u32 = 256;

impl Library {
    /// The variant's library, if it passes the checks.
    pub fn new(verified: &Verified, templates: &Templates, prefix: &str) -> Result<Self, Error> {
        let library = Self::unchecked(verified, templates, prefix)?;
        check(&library, verified, roomy(verified.bench.loaded.device()))?;
        Ok(library)
    }

    /// Why the glue cannot call the program of `core`, if even its known answers go wrong that way.
    pub fn why_not_callable(&self, core: &Verified) -> Option<Error> {
        let (variant, device) = (&self.variant, core.bench.loaded.device());
        let job =
            Job { mode: Mode::Blocks, blocks: 2 * variant.blocks(), decrypts: variant.decrypts() };
        let cases = core.cases.iter().map(|known| job.known_case(variant, known)).collect();
        let Err(Error::Failed(failure)) = job.verify(self, device, cases) else { return None };
        let symptom = || Obstacle::NotCallable(failure.lines().next().unwrap_or_default().into());
        let unset = warnings::unset_reads(core).into_iter().next();
        Some(unset.map_or_else(symptom, Obstacle::UnsetRead).into())
    }
}

/// Runs the library with junk in the registers, and with its tables and variables across pages.
fn check(library: &Library, core: &Verified, roomy: &'static Device) -> Result<(), Obstacle> {
    let run = |in_front: &str, symptom: Obstacle| {
        library.exercise(core, Extent::Routines, in_front, roomy).map_err(|error| match error {
            Error::Assembly(errors) => Obstacle::Assembly(errors),
            _ => symptom,
        })
    };
    let first = run("", Obstacle::NotPortable)?.swap_remove(0);
    if library.wrapper.as_ref().is_some_and(|it| !it.is_in_place(&first.bench.loaded)) {
        return Err(Obstacle::RandomRoutine);
    }
    if let Some(warning) = warnings::unset_reads(&first).into_iter().next() {
        return Err(Obstacle::UnsetRead(warning));
    }
    let map = Footprint::of(&first).map;
    let (flash, sram) =
        (straddling(&map.flash, RegionKind::Table), straddling(&map.sram, RegionKind::Data));
    for index in 0..flash.len().max(sram.len()) {
        let [flash, sram] = [&flash, &sram].map(|shifts| shifts[index % shifts.len()]);
        run(
            // Junk, not zeros, so that a stray read changes the result.
            &format!(
                ".section .vectors,\"ax\"\n.space {flash}, 0xa5\n.data\n.space {sram}, 0xa5\n"
            ),
            Obstacle::NotRelocatable,
        )?;
    }
    Ok(())
}

/// How far to move everything so that each such region starts just before a later page.
fn straddling(regions: &[Region], kind: RegionKind) -> Vec<u32> {
    let starts =
        regions.iter().filter(|region| region.kind == kind).map(|region| region.range.start & !1);
    let shifts: BTreeSet<u32> =
        starts.chain([0]).map(|start| 2 * PAGE_BYTES - 2 - start % PAGE_BYTES).collect();
    shifts.into_iter().take(MOST_SHIFTS).collect()
}
