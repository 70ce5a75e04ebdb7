//! The formats that results are printed and exported in.

use std::path::Path;

use clap::ValueEnum;

#[derive(Clone, Copy, Default, PartialEq, Eq, ValueEnum)]
pub enum Format {
    #[default]
    #[value(alias = "txt")]
    Table,
    Json,
    Csv,
    #[value(alias = "markdown")]
    Md,
    #[value(alias = "tex")]
    Latex,
}

impl Format {
    /// The format that a file's extension stands for.
    pub fn of_file(path: &str) -> Option<Self> {
        Self::from_str(&Path::new(path).extension()?.to_string_lossy(), true).ok()
    }
}
