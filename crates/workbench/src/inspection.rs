//! A measured variant, kept so that it can be looked into.

use std::sync::Arc;

use crate::bench::Verified;
use crate::footprint::Footprint;
use crate::program::Loaded;
use crate::{
    Error, Listing, Measurement, MemoryMap, Phase, Profile, RegionKind, Settings, Variant, measure,
};

/// A variant that gave the right answers, with its figures and its program. Clones are cheap.
#[derive(Clone)]
pub struct Inspection(Arc<Parts>);

struct Parts {
    verified: Verified,
    measurement: Measurement,
    memory: MemoryMap,
}

impl Inspection {
    /// Builds `variant`, checks it, and measures it.
    pub fn new(variant: &Variant, settings: &Settings) -> Result<Self, Error> {
        let (verified, timing) = measure::verify(variant, settings)?;
        let footprint = Footprint::of(&verified);
        let measurement = measure::figures(variant, settings, &verified, &footprint, timing);
        Ok(Self(Arc::new(Parts { verified, measurement, memory: footprint.map })))
    }

    /// Its figures.
    pub fn measurement(&self) -> &Measurement {
        &self.0.measurement
    }

    /// The program that ran.
    pub fn loaded(&self) -> &Loaded {
        &self.0.verified.bench.loaded
    }

    /// Where its bytes go.
    pub fn memory(&self) -> &MemoryMap {
        &self.0.memory
    }

    /// Where the cycles of one phase go, if it has that phase.
    pub fn profile(&self, routine: Phase) -> Option<Profile> {
        Profile::of(&self.0.verified, &self.0.measurement.variant, routine)
    }

    /// Its source or disassembly.
    pub fn listing(&self) -> Listing {
        let regions = &self.0.memory.flash;
        Listing::new(self.loaded(), |address| {
            regions
                .get(regions.partition_point(|region| region.range.end <= address.0))
                .is_some_and(|region| region.kind == RegionKind::Code)
        })
    }
}
