//! What to measure.

use std::fmt;

use isa::Device;
use serde::Serialize;

use crate::Error;
use crate::export::{Templates, require_glue};
use crate::harness::{Mode, Sweep};

/// What runs when a variant is measured.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(into = "&str")]
#[non_exhaustive]
pub enum Scenario {
    /// The bare routines, with operands where they want them: the papers' method.
    #[default]
    Core,
    /// The same through the C interface, with register saving, loading, transposition and wiping.
    CCall,
    /// FELICS scenario 0: key schedule, then encrypt and decrypt one block.
    Block,
    /// FELICS scenario 1: key schedule, then encrypt and decrypt 128 bytes in CBC.
    Cbc128,
    /// FELICS scenario 2: encrypt 16 bytes in CTR, with the key already prepared.
    Ctr16,
    /// Key schedule, then encrypt and decrypt 128 bytes in CTR.
    Ctr128,
}

impl Scenario {
    /// Every scenario.
    pub const fn all() -> &'static [Self] {
        &[Self::Core, Self::CCall, Self::Block, Self::Cbc128, Self::Ctr16, Self::Ctr128]
    }

    /// Its name on the command line and in results.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Core => "core",
            Self::CCall => "c-call",
            Self::Block => "block",
            Self::Cbc128 => "cbc-128",
            Self::Ctr16 => "ctr-16",
            Self::Ctr128 => "ctr-128",
        }
    }
}

impl From<Scenario> for &str {
    fn from(scenario: Scenario) -> Self {
        scenario.name()
    }
}

impl fmt::Display for Scenario {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

/// The choices that apply to every row of a run.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Settings {
    /// What runs.
    pub scenario: Scenario,
    /// The device, in place of each config's own.
    pub device: Option<&'static Device>,
    /// The clock that throughput is given at: 8 MHz by default.
    pub clock_hz: u64,
    /// The C interface and the modes, which every scenario but `core` needs.
    pub templates: Option<Templates>,
    /// The lengths of message at which hashes, stream ciphers and AEAD are measured: 64 by default.
    pub bytes: Vec<usize>,
    /// The length of an AEAD's associated data at each of those: 0 by default.
    pub ad_bytes: usize,
    pub(crate) usage: Option<Usage>,
}

/// Which functions of the C interface `c-call` runs, in place of its usual ones.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Usage {
    /// A mode works on the first length.
    pub mode: Mode,
    pub decrypts: bool,
}

impl Settings {
    /// The most lengths in [`Self::bytes`].
    pub const MOST_LENGTHS: usize = 256;
    /// The longest message, or associated data.
    pub const MOST_BYTES: usize = 16384;

    pub(super) fn templates_for_glue(&self) -> Result<&Templates, Error> {
        self.device.map_or(Ok(()), require_glue)?;
        let missing = || Error::Usage("this scenario needs `Settings::templates`".into());
        self.templates.as_ref().ok_or_else(missing)
    }

    pub(crate) fn sweep(&self) -> Result<Sweep<'_>, Error> {
        let (most, longest) = (Self::MOST_LENGTHS, Self::MOST_BYTES);
        let mut lengths = self.bytes.iter().chain([&self.ad_bytes]);
        let fits = (1..=most).contains(&self.bytes.len()) && lengths.all(|&bytes| bytes <= longest);
        fits.then_some(Sweep { bytes: &self.bytes, ad_bytes: self.ad_bytes })
            .ok_or(Error::Usage(format!("give from 1 to {most} lengths, of up to {longest} bytes")))
    }
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            scenario: Scenario::Core,
            device: None,
            clock_hz: 8_000_000,
            templates: None,
            bytes: Sweep::USUAL.bytes.into(),
            ad_bytes: Sweep::USUAL.ad_bytes,
            usage: None,
        }
    }
}
