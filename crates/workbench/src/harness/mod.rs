//! The harness: it places a variant's operands, calls its routines and reads the results back.
//!
//! ```text
//! config ─► Signature + places ─► Plan ─► TestScript ─► any engine
//! ```
//!
//! A [`Signature`] names the operands. A [`Plan`] resolves their places against a program. A
//! [`TestScript`](script::TestScript) is that plan as a `sim::Script`, and is the only thing that any command runs.

// Each module uses only those above it.
mod ranges;

mod layout;

mod mode;
mod phase;

mod signature;

pub(crate) mod config;

pub(crate) mod model;

pub(crate) mod cases;
pub(crate) mod patterns;

mod buffers;

mod plan;

mod bench;

mod script;

mod trial;

mod miter;
mod uses;

mod hints;
mod parting;

mod explain;

mod outcome;

mod judge;

mod suite;

mod verified;

mod prebuilt;
mod select;
pub(crate) mod warnings;

pub(crate) use self::bench::Bench;
pub(crate) use self::cases::{Case, Exchange, Expected, Rearrangement};
pub use self::config::{KeySchedule, Variant, config_schema};
pub(crate) use self::judge::{Answerer, Judge};
pub(crate) use self::layout::Layout;
pub(crate) use self::miter::{Miter, Obstacle, Transfer, fixed_inputs};
pub(crate) use self::mode::Mode;
pub(crate) use self::outcome::Outcome;
pub use self::phase::{Kind, Phase};
pub(crate) use self::plan::{Call, Plan, Subject};
pub use self::prebuilt::Prebuilt;
pub(crate) use self::script::{Acceptance, Passes, cycles_of, is_stuck};
pub use self::select::{load_all, select};
pub(crate) use self::signature::{Flow, Operand, OperandId, Role, Signature, Size, length_of};
pub use self::suite::Reference;
pub(crate) use self::suite::{Purpose, Suite, Sweep};
pub(crate) use self::trial::{Failure, Start, Watcher};
pub(crate) use self::uses::Uses;
pub(crate) use self::verified::{Verified, verify_core};
