//! Figures that others have published. They are data with a source, and are never measured here.

use std::path::Path;

use ciphers::{Cipher, Model};
use image::Files;
use serde::{Deserialize, Serialize};

use crate::Error;
use crate::harness::Kind;
use crate::measure::Measurement;
use crate::scenario::Scenario;

/// One published row. Cycles are for `blocks` blocks; flash is code and tables, without padding.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Published {
    /// The cipher's name.
    pub cipher: String,
    /// The design or its author.
    pub name: String,
    /// The device, where the source names one.
    pub device: Option<String>,
    /// The nearest of our scenarios.
    pub scenario: String,
    /// Blocks in one call.
    pub blocks: usize,
    /// The length of the message, for a hash, a stream cipher or an AEAD.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub bytes: Option<usize>,
    /// The length of an AEAD's associated data.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub ad_bytes: Option<usize>,
    /// Cycles to encrypt or to hash; in `cbc-128`, the whole scenario's.
    pub encrypt: Option<u64>,
    /// Cycles to decrypt.
    pub decrypt: Option<u64>,
    /// Bytes of code and tables.
    pub flash: Option<u32>,
    /// Bytes of SRAM.
    pub sram: Option<u32>,
    /// Whether the cycles include the key schedule.
    pub key_schedule_included: Option<bool>,
    /// How the figures were obtained.
    pub basis: Basis,
    /// The paper or the repository.
    pub source: String,
    /// A caveat.
    pub note: Option<String>,
}

/// How published figures were obtained.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Basis {
    /// As printed in the paper.
    Paper,
    /// By running the authors' code under simavr 1.6.
    Rerun,
    /// From the results of the FELICS project.
    Felics,
}

impl Basis {
    /// The same, in words.
    pub const fn meaning(self) -> &'static str {
        match self {
            Self::Paper => "as printed",
            Self::Rerun => "the authors' code under simavr 1.6",
            Self::Felics => "FELICS's results",
        }
    }
}

impl Published {
    /// Reads a CSV file of published rows.
    pub fn load(path: &Path, files: &dyn Files) -> Result<Vec<Self>, Error> {
        let text = image::text::decode(
            &files.read(path).map_err(|error| Error::unreadable(path, &error))?,
        );
        let mut reader = csv::ReaderBuilder::new().comment(Some(b'#')).from_reader(text.as_bytes());
        reader
            .deserialize()
            .collect::<Result<_, _>>()
            .map_err(|error| Error::in_file(path, error.to_string()))
    }

    /// Bits encrypted a second at `clock_hz`, if `encrypt` is the cycles of encryption alone.
    pub fn throughput_bps(&self, clock_hz: u64) -> Option<f64> {
        let cycles = self
            .encrypt
            .filter(|&cycles| cycles > 0 && self.scenario != Scenario::Cbc128.name())?;
        let block_bytes =
            Model::named(&self.cipher).map_or(Cipher::BLOCK_BYTES, Model::block_bytes);
        let bytes = self.bytes.unwrap_or(block_bytes * self.blocks) + self.ad_bytes.unwrap_or(0);
        Some((8 * bytes) as f64 * clock_hz as f64 / cycles as f64)
    }

    /// What it computes.
    pub fn kind(&self) -> Kind {
        Model::named(&self.cipher).map_or(Kind::Block, Kind::of)
    }

    /// Whether its cycles are for as much data as `measurement`'s, where they depend on a length.
    pub fn has_length_of(&self, measurement: &Measurement) -> bool {
        let (own, first) =
            (self.bytes.map(|it| (it, self.ad_bytes.unwrap_or(0))), measurement.lengths.first());
        own == first.map(|it| (it.bytes, it.ad_bytes))
    }

    /// Whether this is the row that `measurement`'s config names as its design's own.
    pub fn describes(&self, measurement: &Measurement, scenario: Scenario) -> bool {
        measurement
            .published
            .as_ref()
            .is_some_and(|name| name.trim().eq_ignore_ascii_case(&self.name))
            && measurement.cipher == self.cipher
            && scenario.name() == self.scenario
    }
}
