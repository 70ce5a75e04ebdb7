//! What a proof is asked, and what comes of it.

use std::collections::BTreeMap;
use std::time::Duration;

use serde::Serialize;

use crate::harness::Reference;

/// How a proof is made.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ProofSettings {
    /// After this long, a variant is unproven. It is five minutes by default.
    pub timeout: Duration,
    /// Whether to keep [`Proof::miters`].
    pub keeps_miters: bool,
}

impl Default for ProofSettings {
    fn default() -> Self {
        Self { timeout: Duration::from_secs(300), keeps_miters: false }
    }
}

/// Whether a variant is right.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(into = "&str")]
#[non_exhaustive]
pub enum ProofVerdict {
    /// For every input that the proof covers, it gives the reference's answer, without a fault.
    Proved,
    /// There is an input on which the simulator has shown it to fail.
    Wrong,
    /// Neither was shown.
    Unproven,
}

impl ProofVerdict {
    /// Its name in results.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Proved => "proved",
            Self::Wrong => "wrong",
            Self::Unproven => "unproven",
        }
    }
}

impl From<ProofVerdict> for &str {
    fn from(verdict: ProofVerdict) -> Self {
        verdict.name()
    }
}

/// What came of proving one variant.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Proof {
    /// The variant's name.
    pub variant: String,
    /// What was shown.
    pub verdict: ProofVerdict,
    /// The source of the right answers.
    pub against: Reference,
    /// The routines and the inputs that it is about, in words.
    pub covers: String,
    /// If it is wrong, each input of the routine that fails, by the name that a vector gives it.
    pub counterexample: Option<BTreeMap<String, String>>,
    /// If it is not proved, what went wrong or what stood in the way, and where.
    pub reason: Option<String>,
    /// If it is wrong, the `exec` command that shows it, where one can.
    pub replay: Option<String>,
    /// Each claim in binary AIGER, with a name such as `encrypt` or `hash-64`. Its output is 1 for
    /// just those inputs that the routine is wrong on.
    #[serde(skip)]
    pub miters: Vec<(String, Vec<u8>)>,
}
