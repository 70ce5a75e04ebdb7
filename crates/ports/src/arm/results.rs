//! What a run gives.

use serde::Serialize;

use super::{Cpu, Form, KeySize, Published, Scenario};

/// Our rows, and the paper's.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Results {
    /// The version of present-bench.
    pub version: &'static str,
    /// What made our figures.
    pub tools: Tools,
    /// Our rows, by scenario, form, key size and processor.
    pub results: Vec<Row>,
    /// The paper's rows for the same selection.
    pub published: Vec<Published>,
}

/// The tools' versions and settings.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Tools {
    /// The compiler's version.
    pub gcc: String,
    /// The flags that every build has.
    pub flags: &'static str,
    /// The emulator's version line.
    pub qemu: String,
}

/// One variant on one processor in one scenario. Unless it is verified, it has no figures.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Row {
    /// The cipher and the form, such as `present80-masked`.
    pub variant: String,
    /// `present80` or `present128`.
    pub cipher: &'static str,
    /// The name of its [`Form`].
    pub form: &'static str,
    /// The name of its [`Scenario`].
    pub scenario: &'static str,
    /// The name of its [`Cpu`].
    pub cpu: &'static str,
    /// Whether every answer was right, and the path was the same for every input tried.
    pub verified: bool,
    /// Why it is not verified.
    pub error: Option<String>,
    /// The code and constants that the scenario links, with the key schedule and any of libgcc.
    pub code_bytes: Option<u64>,
    /// The part of that which is the key schedule.
    pub setup_bytes: Option<u64>,
    /// The instructions executed in all phases.
    pub instructions: Option<u64>,
    /// Their cycles on a Cortex-M0+ with no wait states, by its documented timings.
    pub modelled_cycles: Option<u64>,
    /// The random bytes that a masked form draws in all phases.
    pub random_bytes: Option<u64>,
    /// The same figures for each phase.
    pub phases: Option<Phases>,
}

/// The calls of a scenario.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Phases {
    /// The key schedule, if the scenario counts it.
    pub setup: Option<Cost>,
    /// Encryption.
    pub encrypt: Cost,
    /// Decryption, if the scenario has it.
    pub decrypt: Option<Cost>,
}

/// One call, from its first instruction through its return, less the random generator's own work.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Cost {
    /// The instructions executed.
    pub instructions: u64,
    /// Their modelled cycles, on a Cortex-M0+.
    pub modelled_cycles: Option<u64>,
    /// The random bytes drawn, by a masked form.
    pub random_bytes: Option<u64>,
}

impl Row {
    pub(super) fn unverified(size: KeySize, form: Form, cpu: Cpu, scenario: Scenario) -> Self {
        Self {
            variant: size.variant(form),
            cipher: size.cipher().name(),
            form: form.name(),
            scenario: scenario.name(),
            cpu: cpu.name(),
            ..Self::default()
        }
    }
}
