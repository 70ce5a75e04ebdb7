//! Results as tables, JSON and plots.
//!
//! Each kind of result turns into a [`Table`], and each output format is a function of that.
//!
//! ```
//! use present_bench_report::{Cell, Column, Table, format};
//!
//! let mut table = Table::new([Column::text("variant"), Column::number("cycles")]);
//! table.push([Cell::from("mine"), Cell::from(8721u64)]);
//! assert_eq!(format::terminal(&table), "variant  cycles\nmine       8721\n");
//! ```

mod analyses;
pub mod baseline;
mod data;
pub mod format;
pub mod json;
pub mod leakage;
mod marks;
mod notes;
pub mod plot;
pub mod profile;
mod published;
mod results;
mod table;
mod variants;

pub use analyses::{describe_timing, timing_table, verification_table};
pub use data::data_table;
pub use marks::of as marks_of;
pub use published::{comparable, describe as describe_published, published_table};
pub use results::{Detail, results_table};
pub use table::{Cell, Column, Table};
pub use variants::variants_table;

const VERSION: &str = env!("CARGO_PKG_VERSION");
