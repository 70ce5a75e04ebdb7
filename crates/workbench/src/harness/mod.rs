//! The harness: it places a variant's operands, calls its routines and reads the results back.
//!
//! A [`Plan`] resolves a config against a program, once. A [`Session`] follows the plan for one
//! key and one set of blocks, and a script does the same for many.

mod buffers;
mod plan;
mod script;
mod session;
mod shares;

pub(crate) use self::buffers::Placement;
pub(crate) use self::plan::{Call, Plan, RoutinePlan};
pub(crate) use self::script::{cycles_of, is_stuck};
pub(crate) use self::session::{Runner, Session, Starts, Tuned};
