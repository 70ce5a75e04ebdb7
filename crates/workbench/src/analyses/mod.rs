//! Questions about a variant beyond its figures.

mod debugger;
mod leakage;
mod profile;
mod proof;
mod replay;
mod timing;
mod verification;

pub use self::debugger::{Debugger, Variable};
pub use self::leakage::{
    Class, CurvePoint, LeakModel, LeakPart, LeakSettings, LeakSite, LeakTest, LeakVerdict, Leakage,
    Trace,
};
pub use self::profile::{
    CallCost, FunctionCost, InstructionCost, LineCost, Profile, Share, StackCost, Stretch, WholeRun,
};
pub use self::proof::{Proof, ProofSettings, ProofVerdict};
pub use self::replay::Mismatch;
pub(crate) use self::timing::Search;
pub use self::timing::{CycleRange, Timing, TimingSite, TimingVerdict, Witness};
pub use self::verification::{Verification, Verifier};
