//! The workbench's results as tables, JSON and plots.

pub mod analyses;
pub mod answer;
pub mod baseline;
pub mod choice;
pub mod compat;
pub mod data;
pub mod devices;
pub mod fields;
pub mod json;
pub mod leakage;
pub mod marks;
mod notes;
pub mod npy;
pub mod overview;
pub mod plot;
pub mod profile;
pub mod proof;
pub mod published;
pub mod results;
pub mod variants;

const VERSION: &str = env!("CARGO_PKG_VERSION");
