//! What can be built and run.

use ciphers::Cipher;

use super::call::Operation;

/// A processor to compile for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Cpu {
    /// Cortex-M0+, the only one whose cycles are modelled.
    M0Plus,
    /// Cortex-M3.
    M3,
    /// Cortex-M4.
    M4,
    /// Cortex-A7, the only one with NEON.
    A7,
}

impl Cpu {
    /// Every processor.
    pub const ALL: &[Self] = &[Self::M0Plus, Self::M3, Self::M4, Self::A7];

    /// Its name for GCC's `-mcpu`, and in results.
    pub const fn name(self) -> &'static str {
        match self {
            Self::M0Plus => "cortex-m0plus",
            Self::M3 => "cortex-m3",
            Self::M4 => "cortex-m4",
            Self::A7 => "cortex-a7",
        }
    }
}

/// A setting of the library's switches.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Form {
    /// Two blocks at once, in 32-bit words.
    Plain,
    /// The same on three shares.
    Masked,
    /// Eight blocks at once, in NEON registers.
    Neon,
    /// The same on three shares.
    NeonMasked,
}

impl Form {
    /// Every form.
    pub const ALL: &[Self] = &[Self::Plain, Self::Masked, Self::Neon, Self::NeonMasked];

    /// Its name in results.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Plain => "plain",
            Self::Masked => "masked",
            Self::Neon => "neon",
            Self::NeonMasked => "neon-masked",
        }
    }

    pub(super) fn is_masked(self) -> bool {
        matches!(self, Self::Masked | Self::NeonMasked)
    }

    pub(super) fn uses_neon(self) -> bool {
        matches!(self, Self::Neon | Self::NeonMasked)
    }
}

/// The size of the key.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum KeySize {
    /// PRESENT-80.
    Bits80,
    /// PRESENT-128.
    Bits128,
}

impl KeySize {
    /// Both sizes.
    pub const ALL: &[Self] = &[Self::Bits80, Self::Bits128];

    /// Its number of bits.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Bits80 => "80",
            Self::Bits128 => "128",
        }
    }

    pub(super) fn cipher(self) -> Cipher {
        match self {
            Self::Bits80 => Cipher::Present80,
            Self::Bits128 => Cipher::Present128,
        }
    }

    pub(super) fn init(self) -> Operation {
        match self {
            Self::Bits80 => Operation::Init80,
            Self::Bits128 => Operation::Init128,
        }
    }

    pub(super) fn variant(self, form: Form) -> String {
        format!("{}-{}", self.cipher().name(), form.name())
    }
}

/// One of the paper's three workloads.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Scenario {
    /// Its scenario 1.
    Cbc128,
    /// Its scenario 2.
    Ctr16,
    /// Its scenario 3.
    Ctr128,
}

impl Scenario {
    /// Every scenario.
    pub const ALL: &[Self] = &[Self::Cbc128, Self::Ctr16, Self::Ctr128];

    /// Its name in results, which is that of the same scenario on AVR.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Cbc128 => "cbc-128",
            Self::Ctr16 => "ctr-16",
            Self::Ctr128 => "ctr-128",
        }
    }

    pub(super) fn description(self) -> &'static str {
        match self {
            Self::Cbc128 => "key schedule, then encrypt and decrypt 128 bytes in CBC",
            Self::Ctr16 => "encrypt 16 bytes in CTR, with the key already prepared",
            Self::Ctr128 => "key schedule, then encrypt and decrypt 128 bytes in CTR",
        }
    }

    /// What follows the key schedule: encryption, then any decryption.
    pub(super) fn operations(self) -> &'static [Operation] {
        match self {
            Self::Cbc128 => &[Operation::CbcEncrypt, Operation::CbcDecrypt],
            Self::Ctr16 => &[Operation::Ctr],
            Self::Ctr128 => &[Operation::Ctr, Operation::Ctr],
        }
    }

    pub(super) fn bytes(self) -> usize {
        if self == Self::Ctr16 { 16 } else { 128 }
    }

    pub(super) fn counts_key_schedule(self) -> bool {
        self != Self::Ctr16
    }
}

/// Which rows to give. An empty list means all.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Selection {
    /// The processors. All includes those that only the paper has.
    pub cpus: Vec<Cpu>,
    /// The forms.
    pub forms: Vec<Form>,
    /// The key sizes.
    pub keys: Vec<KeySize>,
    /// The scenarios.
    pub scenarios: Vec<Scenario>,
}

/// Those of `all` that are wanted, once each and in order.
fn chosen<T: Copy + PartialEq>(all: &[T], wanted: &[T]) -> Vec<T> {
    all.iter().copied().filter(|each| wanted.is_empty() || wanted.contains(each)).collect()
}

impl Selection {
    /// How many rows it gives.
    pub fn rows(&self) -> usize {
        self.builds().len() * self.keys().len() * self.scenarios().len()
    }

    pub(super) fn builds(&self) -> Vec<(Form, Cpu)> {
        let cpus = chosen(Cpu::ALL, &self.cpus);
        chosen(Form::ALL, &self.forms)
            .into_iter()
            .flat_map(|form| cpus.iter().map(move |&cpu| (form, cpu)))
            .filter(|&(form, cpu)| cpu == Cpu::A7 || !form.uses_neon())
            .collect()
    }

    pub(super) fn keys(&self) -> Vec<KeySize> {
        chosen(KeySize::ALL, &self.keys)
    }

    pub(super) fn scenarios(&self) -> Vec<Scenario> {
        chosen(Scenario::ALL, &self.scenarios)
    }
}
