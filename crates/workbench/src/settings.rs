//! What to measure.

use std::fmt;

use isa::Device;
use serde::Serialize;

/// What runs when a variant is measured.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(into = "&str")]
#[non_exhaustive]
pub enum Scenario {
    /// The bare routines, with operands where they want them: the papers' method.
    #[default]
    Core,
}

impl Scenario {
    /// Every scenario.
    pub const fn all() -> &'static [Self] {
        &[Self::Core]
    }

    /// Its name on the command line and in results.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Core => "core",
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
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Settings {
    /// What runs.
    pub scenario: Scenario,
    /// The device, in place of each config's own.
    pub device: Option<&'static Device>,
    /// The clock that throughput is given at: 8 MHz by default.
    pub clock_hz: u64,
}

impl Default for Settings {
    fn default() -> Self {
        Self { scenario: Scenario::Core, device: None, clock_hz: 8_000_000 }
    }
}
