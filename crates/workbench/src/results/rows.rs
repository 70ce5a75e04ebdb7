//! What came of running several variants. Field names are those of the JSON output.

use rayon::prelude::*;
use serde::Serialize;

use crate::Error;
use crate::harness::{Kind, Variant};
use crate::measure::{Measurement, measure};
use crate::scenario::{Scenario, Settings};

/// A variant that gave a wrong answer or faulted, and so has no figures.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Unverified {
    /// The variant's name.
    pub variant: String,
    /// The algorithm's name.
    pub cipher: String,
    /// What it should compute.
    pub kind: Kind,
    /// The `-mmcu` name of the device that it ran on.
    pub device: &'static str,
    /// What went wrong.
    pub error: String,
}

/// A variant that cannot run the scenario.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Skipped {
    /// The variant's name.
    pub variant: String,
    /// Why not.
    pub reason: String,
}

/// What came of running one variant.
#[derive(Clone, Debug, PartialEq)]
pub enum Row {
    /// It was right.
    Verified(Box<Measurement>),
    /// It was not.
    Unverified(Unverified),
}

impl Row {
    /// The variant's name.
    pub fn variant(&self) -> &str {
        match self {
            Self::Verified(row) => &row.variant,
            Self::Unverified(row) => &row.variant,
        }
    }

    /// The algorithm's name.
    pub fn cipher(&self) -> &str {
        match self {
            Self::Verified(row) => &row.cipher,
            Self::Unverified(row) => &row.cipher,
        }
    }

    /// What it computes.
    pub fn kind(&self) -> Kind {
        match self {
            Self::Verified(row) => row.kind,
            Self::Unverified(row) => row.kind,
        }
    }

    /// Its figures, if it has any.
    pub fn measurement(&self) -> Option<&Measurement> {
        match self {
            Self::Verified(row) => Some(row),
            Self::Unverified(_) => None,
        }
    }
}

/// What came of running several variants.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Results {
    /// What ran.
    pub scenario: Scenario,
    /// The clock that throughput is at.
    pub clock_hz: u64,
    /// The variants that ran.
    pub rows: Vec<Row>,
    /// Those that could not.
    pub skipped: Vec<Skipped>,
}

impl Results {
    /// No rows yet.
    pub fn new(settings: &Settings) -> Self {
        Self {
            scenario: settings.scenario,
            clock_hz: settings.clock_hz,
            rows: Vec::new(),
            skipped: Vec::new(),
        }
    }

    /// The rows that have figures.
    pub fn measurements(&self) -> impl Iterator<Item = &Measurement> {
        self.rows.iter().filter_map(Row::measurement)
    }
}

/// Measures every variant, on all cores. Only input that cannot be read is an error.
pub fn measure_all(variants: &[Variant], settings: &Settings) -> Result<Results, Error> {
    measure_all_reporting(variants, settings, &|_| {})
}

/// As [`measure_all`], and tells `progress` of each variant that is done.
pub fn measure_all_reporting(
    variants: &[Variant],
    settings: &Settings,
    progress: &(dyn Fn(&Variant) + Sync),
) -> Result<Results, Error> {
    let measure = |variant| (measure(variant, settings), progress(variant)).0;
    let outcomes: Vec<_> = variants.par_iter().with_max_len(1).map(measure).collect();
    let mut results = Results::new(settings);
    for (variant, outcome) in variants.iter().zip(outcomes) {
        results.add(variant, settings, outcome)?;
    }
    Ok(results)
}

impl Results {
    /// Files what came of measuring `variant`. An error in the input is handed back.
    pub fn add(
        &mut self,
        variant: &Variant,
        settings: &Settings,
        outcome: Result<Measurement, Error>,
    ) -> Result<(), Error> {
        let name = variant.name().to_owned();
        match outcome {
            Ok(measurement) => self.rows.push(Row::Verified(Box::new(measurement))),
            Err(Error::Unsuited(reason)) => self.skipped.push(Skipped { variant: name, reason }),
            Err(Error::Failed(error)) => self.rows.push(Row::Unverified(Unverified {
                variant: name,
                cipher: variant.cipher().to_owned(),
                kind: variant.kind(),
                device: settings.device.unwrap_or(variant.device()).name,
                error,
            })),
            Err(error) => return Err(error),
        }
        Ok(())
    }
}
