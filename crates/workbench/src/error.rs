//! Why a variant has no figures.

use std::path::{Path, PathBuf};

use image::intel_hex;

/// Why a program could not be read, or a variant could not be measured.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A file cannot be read, or says something wrong.
    #[error("{}{}: {cause}", path.display(), line.map(|line| format!(":{line}")).unwrap_or_default())]
    File {
        /// The file.
        path: PathBuf,
        /// The line, from 1, if the fault is on one.
        line: Option<usize>,
        /// What is wrong.
        cause: String,
    },
    /// A HEX file was refused.
    #[error(transparent)]
    Hex(#[from] intel_hex::Error),
    /// A source does not assemble.
    #[error(transparent)]
    Assembly(#[from] asm::Diagnostics),
    /// An argument makes no sense.
    #[error("{0}")]
    Usage(String),
    /// The program gave a wrong answer or faulted.
    #[error("{0}")]
    Failed(String),
    /// The operands or the stack do not fit in the device's SRAM.
    #[error("{0}")]
    NoRoom(String),
    /// The variant cannot run this scenario, or on this device. That is no failure.
    #[error("{0}")]
    Unsuited(String),
}

impl Error {
    pub(crate) fn in_file(path: &Path, cause: impl Into<String>) -> Self {
        Self::File { path: path.to_owned(), line: None, cause: cause.into() }
    }

    pub(crate) fn unreadable(path: &Path, error: &std::io::Error) -> Self {
        Self::in_file(path, format!("cannot read it: {error}"))
    }
}
