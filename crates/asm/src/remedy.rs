//! Advice to change a build's options, which each caller words in terms of its own settings.

use std::fmt;

use isa::Device;

/// A change to the [`Options`](crate::Options) that a diagnostic's help ends with.
///
/// Its `Display` names no flag. A program that has flags for these gives a [`Wording`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Remedy {
    /// Build for this device, which has an instruction that the present one lacks.
    CapableDevice(&'static Device),
    /// Build for this device, which the source names.
    NamedDevice(&'static Device),
    /// Choose the device in the options, since GNU syntax has no directive for it.
    DeviceOption,
    /// Add the folder of a missing file to those that are searched.
    IncludeFolder,
    /// Give a name a value.
    Define,
}

/// A caller's own words for a remedy, or `None` for the plain ones.
pub type Wording = fn(Remedy) -> Option<String>;

impl fmt::Display for Remedy {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::CapableDevice(device) | Self::NamedDevice(device) => {
                write!(f, "set `device` to {}", device.name)
            }
            Self::DeviceOption => f.write_str("the build's `device`"),
            Self::IncludeFolder => f.write_str("add its folder to the build's `include` folders"),
            Self::Define => f.write_str("give it a value in the build's `defines`"),
        }
    }
}
