//! The rows of a run, and what is done with them: ranking, a choice, a baseline, and published figures.

pub mod baseline;
mod choice;
mod lengths;
mod published;
mod ranking;
mod rows;

pub use self::choice::{Candidate, Choice, Excess, Need, Wanted, choose};
pub use self::published::{Basis, Published};
pub use self::ranking::SortKey;
pub use self::rows::{Results, Row, Skipped, Unverified, measure_all, measure_all_reporting};
