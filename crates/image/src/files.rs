//! Where input files come from.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Component, Path, PathBuf};

/// The largest input file that is read.
pub const MAX_FILE_BYTES: u64 = 16 << 20;

/// A source of input files: the disk, or copies built into a program.
pub trait Files: Send + Sync {
    /// The whole of the file at `path`.
    fn read(&self, path: &Path) -> io::Result<Vec<u8>>;

    /// Whether paths are those of the file system.
    fn is_disk(&self) -> bool {
        false
    }
}

/// The file system. It reads regular files of up to [`MAX_FILE_BYTES`].
#[derive(Clone, Copy, Debug, Default)]
pub struct Disk;

impl Files for Disk {
    fn is_disk(&self) -> bool {
        true
    }

    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        // Checked before opening, because opening a named pipe can wait for ever.
        let metadata = fs::metadata(path)?;
        if metadata.is_dir() {
            return Err(io::Error::new(io::ErrorKind::IsADirectory, "it is a folder"));
        }
        if !metadata.is_file() {
            return Err(io::Error::other("it is not a regular file"));
        }
        let mut bytes = Vec::new();
        File::open(path)?.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes)?;
        if bytes.len() as u64 > MAX_FILE_BYTES {
            let cause = format!("it is larger than the limit of {} MiB", MAX_FILE_BYTES >> 20);
            return Err(io::Error::new(io::ErrorKind::FileTooLarge, cause));
        }
        Ok(bytes)
    }
}

/// Files held in memory, by path.
#[derive(Clone, Debug, Default)]
pub struct MemoryFiles(BTreeMap<PathBuf, Vec<u8>>);

impl MemoryFiles {
    /// These files and one more.
    #[must_use]
    pub fn with(mut self, path: impl AsRef<Path>, contents: impl Into<Vec<u8>>) -> Self {
        self.0.insert(without_dots(path.as_ref()), contents.into());
        self
    }

    /// Every path, in order.
    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        self.0.keys().map(PathBuf::as_path)
    }
}

impl Files for MemoryFiles {
    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        let contents = self.0.get(&without_dots(path)).cloned();
        contents.ok_or_else(|| io::Error::new(io::ErrorKind::NotFound, "no such file"))
    }
}

/// Resolves `.` and `..` by the text of the path alone.
pub fn without_dots(path: &Path) -> PathBuf {
    let mut resolved = PathBuf::new();
    for component in path.components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir if resolved.file_name().is_some() => {
                resolved.pop();
            }
            other => resolved.push(other),
        }
    }
    with_slashes(resolved)
}

/// `path` with `/` between its parts, so that it reads the same on every host.
pub fn with_slashes(path: PathBuf) -> PathBuf {
    match path.to_str() {
        // Windows takes either separator, but for a path that starts like this.
        Some(text) if cfg!(windows) && !text.starts_with(r"\\?\") => text.replace('\\', "/").into(),
        _ => path,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn memory_files_follow_dots_in_paths() {
        let files = MemoryFiles::default().with("asm/a.S", "nop");
        assert_eq!(files.read(Path::new("configs/../asm/./a.S")).unwrap(), b"nop");
        assert!(files.read(Path::new("../asm/a.S")).is_err());
    }

    #[test]
    fn a_path_is_shown_with_slashes() {
        assert_eq!(without_dots(&Path::new("asm").join("a.S")).to_str(), Some("asm/a.S"));
        assert_eq!(with_slashes(r"\\?\C:\a.S".into()).to_str(), Some(r"\\?\C:\a.S"));
    }

    #[test]
    fn the_disk_refuses_folders_and_files_past_the_limit() {
        let folder = tempfile::tempdir().unwrap();
        let large = folder.path().join("large.hex");
        File::create(&large).unwrap().set_len(MAX_FILE_BYTES + 1).unwrap();
        assert!(Disk.read(&large).unwrap_err().to_string().contains("16 MiB"));
        assert!(Disk.read(folder.path()).unwrap_err().to_string().contains("folder"));
    }
}
