//! Results as tables, JSON and plots.
//!
//! Each kind of result turns into a [`Table`], and each output format is a function of that. So a
//! new result needs no code for any format, and a new format none for any result. Everything here
//! returns a `String` or bytes: nothing prints, or opens a file.
//!
//! ```
//! use present_bench_report::{Cell, Column, Table, format};
//!
//! let mut table = Table::new([Column::text("variant"), Column::number("cycles")]);
//! table.push([Cell::from("mine"), Cell::from(8721u64)]);
//! assert_eq!(format::terminal(&table), "variant  cycles\nmine       8721\n");
//! assert_eq!(format::csv(&table), "variant,cycles\nmine,8721\n");
//! ```
//!
//! # Tables and formats
//!
//! A table has typed cells, a caption, notes, and lines that say what made its figures.
//! [`mod@format`] writes it for a terminal, or as CSV, Markdown or LaTeX. [`json::document`] wraps
//! any data in the object that every JSON output shares.
//!
//! Names and labels come from users' files. Every format escapes them, so that they cannot command
//! a terminal, run as a spreadsheet's formula, or break a document's markup.
//!
//! # The workbench's results
//!
//! These need the feature `avr`, which is on by default. Without it this crate depends on no other
//! part of present-bench.
//!
//! | result | for people | for programs |
//! | --- | --- | --- |
//! | measurements | [`overview`] and [`answer`], [`results_table`], [`plot::trade_offs`] | [`data_table`], [`json::results`] |
//! | a choice | [`choice_table`] | [`json::choice`] |
//! | published figures | [`published_table`] | the same two |
//! | changes from a baseline | [`baseline::table`] | [`json::compared_results`] |
//! | variants | [`variants_table`] | [`json::variants`] |
//! | checks | [`verification_table`], [`proof_table`], [`timing_table`] | [`json::analysis`] |
//! | leakage tests | [`leakage::summary`], [`plot::t_curves`] | [`leakage::TraceFile`] |
//! | profiles | the tables in [`profile`] | [`profile::folded`], [`profile::callgrind`] |
//!
//! A figure that is only a lower bound, or a check that was only partial, says so on its row
//! ([`caveats_of`], or [`marks_of`] in one character each) and in a note below the table. [`results_table`] chooses the columns that suit the
//! kinds of its rows, and [`results_table_of`] takes any list of [`Field`]s.

mod table;

pub mod format;

#[cfg(feature = "avr")]
mod avr;

#[cfg(feature = "avr")]
pub use avr::{
    analyses::{describe_timing, timing_table, verification_table},
    answer::answer,
    baseline,
    choice::choice_table,
    data::data_table,
    devices,
    fields::Field,
    marks::{caveats_of, of as marks_of},
    overview::{by_algorithm, overview},
    plot, profile,
    proof::{describe_proof, proof_table},
    published::{comparable, describe as describe_published, published_table},
    results::{Detail, results_table, results_table_of},
    variants::variants_table,
};
pub use table::{Cell, Column, Table};

/// The results of leakage tests, as text, tables and traces.
#[cfg(feature = "avr")]
pub mod leakage {
    pub use crate::avr::compat::describe;
    pub use crate::avr::leakage::{caveats, curve_table, location, summary, verdict};
    pub use crate::avr::npy::TraceFile;
}

/// JSON output. Every document is one object that starts with `"schema": 1`.
pub mod json {
    #[cfg(feature = "avr")]
    pub use crate::avr::choice::choice_json as choice;
    #[cfg(feature = "avr")]
    pub use crate::avr::json::{compared_results, results, variants};
    pub use crate::format::json::{analysis, document};
}
