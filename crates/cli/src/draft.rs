//! Files that are written whole or not at all.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::Context;
use tempfile::TempPath;

/// A file being written. Its name keeps its old contents until [`Draft::finish`].
pub struct Draft {
    path: PathBuf,
    file: File,
    /// A device or a pipe has none, as it cannot be swapped for a file.
    temporary: Option<TempPath>,
}

impl Draft {
    pub fn new(path: &Path) -> anyhow::Result<Self> {
        let (file, temporary) = open(path).with_context(|| cannot_write(path))?;
        Ok(Self { path: path.to_owned(), file, temporary })
    }

    pub fn write_all(&mut self, bytes: &[u8]) -> anyhow::Result<()> {
        self.file.write_all(bytes).with_context(|| cannot_write(&self.path))
    }

    pub fn finish(self) -> anyhow::Result<()> {
        let Some(temporary) = self.temporary else { return Ok(()) };
        let persist =
            |()| temporary.persist(behind_links(&self.path)).map_err(|failure| failure.error);
        self.file.sync_all().and_then(persist).with_context(|| cannot_write(&self.path))
    }
}

fn open(path: &Path) -> io::Result<(File, Option<TempPath>)> {
    let existing = fs::metadata(path).ok();
    if existing.as_ref().is_some_and(|metadata| !metadata.is_file()) {
        return Ok((File::create(path)?, None));
    }
    let path = behind_links(path);
    let folder =
        path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    if !folder.is_dir() {
        return Err(io::Error::other(format!("there is no folder {}", folder.display())));
    }
    // Made like any other file, not with a temporary file's private permissions.
    let draft = tempfile::Builder::new().make_in(folder, |name| File::create_new(name))?;
    if let Some(metadata) = existing {
        draft.as_file().set_permissions(metadata.permissions())?;
    }
    let (file, temporary) = draft.into_parts();
    Ok((file, Some(temporary)))
}

fn behind_links(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or(path.to_owned())
}

fn cannot_write(path: &Path) -> String {
    format!("cannot write {}", path.display())
}
