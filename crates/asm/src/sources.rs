//! The files that a build reads, and the search for included ones.

use std::collections::HashMap;
use std::io::{self, ErrorKind};
use std::iter;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use image::{Files, SourceFile, SourceLine, text, with_slashes, without_dots};

use crate::origin::{CallId, Line, Origin};
use crate::remedy::Remedy;
use crate::report::Problem;

/// One use of an assembler macro.
pub struct Call {
    pub name: Rc<str>,
    pub origin: Origin,
}

/// A file that was looked for and found.
#[derive(Clone)]
pub struct Found {
    pub file: usize,
    /// The path as this search made it, which is what `__FILE__` gives.
    pub path: PathBuf,
    /// How many include folders had been tried by then.
    pub folders_searched: usize,
}

impl Found {
    /// The file that a unit starts in.
    pub fn main(file: usize, path: &Path) -> Self {
        Self { file, path: path.to_owned(), folders_searched: 0 }
    }
}

pub struct Sources<'a> {
    files: &'a dyn Files,
    include_dirs: &'a [PathBuf],
    read: Vec<SourceFile>,
    was_utf8: Vec<bool>,
    by_path: HashMap<PathBuf, usize>,
    calls: Vec<Call>,
}

impl<'a> Sources<'a> {
    pub fn new(files: &'a dyn Files, include_dirs: &'a [PathBuf]) -> Self {
        let (read, was_utf8, by_path, calls) = Default::default();
        Self { files, include_dirs, read, was_utf8, by_path, calls }
    }

    pub fn open(&mut self, path: &Path) -> Result<usize, Problem> {
        self.load(path).map_err(|cause| unreadable(path, &cause))
    }

    /// Looks for `name` in the folder of the file `beside`, if given, then in the include folders.
    pub fn find(&mut self, name: &str, beside: Option<usize>) -> Result<Option<usize>, Problem> {
        let own_folder = beside.and_then(|file| self.read[file].path.parent()).map(Path::to_owned);
        Ok(self.search(name, own_folder.as_deref(), 0)?.map(|found| found.file))
    }

    /// Looks for `name` in `own_folder`, then in the include folders past the first `skipped`.
    pub fn search(
        &mut self,
        name: &str,
        own_folder: Option<&Path>,
        skipped: usize,
    ) -> Result<Option<Found>, Problem> {
        let root = Path::new(name).is_absolute().then_some(Path::new(""));
        let near = root.into_iter().chain(own_folder).map(|folder| (folder, 0));
        let listed = self.include_dirs.iter().map(PathBuf::as_path).zip(1..).skip(skipped);
        for (folder, folders_searched) in near.chain(listed) {
            let path = with_slashes(folder.join(name));
            if let Some(file) = self.open_if_present(&path)? {
                return Ok(Some(Found { file, path, folders_searched }));
            }
        }
        Ok(None)
    }

    /// The file as it is on the disk, where [`Self::files`] has it decoded.
    pub fn bytes(&self, file: usize) -> Result<Vec<u8>, Problem> {
        let path = &self.read[file].path;
        self.files.read(path).map_err(|cause| unreadable(path, &cause))
    }

    pub fn open_if_present(&mut self, path: &Path) -> Result<Option<usize>, Problem> {
        match self.load(path) {
            Ok(file) => Ok(Some(file)),
            Err(cause)
                if matches!(cause.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) =>
            {
                Ok(None)
            }
            Err(cause) => Err(unreadable(path, &cause).fatal()),
        }
    }

    pub fn is_disk(&self) -> bool {
        self.files.is_disk()
    }

    /// As [`Self::find`], for a file that must exist.
    pub fn include(&mut self, name: &str, beside: Option<usize>) -> Result<usize, Problem> {
        self.find(name, beside)?.ok_or_else(|| match name.starts_with("avr/") {
            true => Self::missing(name).help("avr-libc's headers need `#include`, in a `.S` file"),
            false if name.to_lowercase().ends_with("def.inc") && name.contains(char::is_numeric) => Self::missing(name).help(
                "Atmel's files are for AVRASM2: end this source's name in `.asm`, or use `#include <avr/io.h>`",
            ),
            false => Self::missing(name),
        })
    }

    pub fn missing(name: &str) -> Problem {
        Problem::new(format!("cannot find `{name}`"))
            .at(name)
            .remedy("", Remedy::IncludeFolder)
            .fatal()
    }

    fn load(&mut self, path: &Path) -> io::Result<usize> {
        let key = without_dots(path);
        if let Some(&file) = self.by_path.get(&key) {
            return Ok(file);
        }
        let bytes = self.files.read(path)?;
        self.by_path.insert(key, self.read.len());
        self.was_utf8.push(str::from_utf8(&bytes).is_ok());
        self.read.push(SourceFile::new(path, text::decode(&bytes)));
        Ok(self.read.len() - 1)
    }

    pub fn files(&self) -> &[SourceFile] {
        &self.read
    }

    pub fn into_files(self) -> Vec<SourceFile> {
        self.read
    }

    /// Whether the file's decoded text still has the bytes that were on disk.
    pub fn was_utf8(&self, file: usize) -> bool {
        self.was_utf8[file]
    }

    /// The file's lines as they are written, without the empty ones.
    pub fn lines(&self, file: usize) -> Vec<Line> {
        let numbered = self.read[file].text.lines().zip(1..).filter(|(text, _)| !text.is_empty());
        numbered
            .map(|(text, number)| Line { text: text.into(), origin: Origin::new(file, number) })
            .collect()
    }

    pub fn add_call(&mut self, name: Rc<str>, origin: Origin) -> CallId {
        self.calls.push(Call { name, origin });
        CallId(self.calls.len() as u32 - 1)
    }

    /// The macro calls that led to `origin`, from the innermost.
    pub fn calls(&self, origin: Origin) -> impl Iterator<Item = &Call> {
        let call_of = |origin: Origin| origin.call.map(|id| &self.calls[id.0 as usize]);
        iter::successors(call_of(origin), move |call| call_of(call.origin))
    }

    pub fn outermost_call(&self, origin: Origin) -> Option<SourceLine> {
        self.calls(origin).last().map(|call| call.origin.line)
    }
}

fn unreadable(path: &Path, cause: &io::Error) -> Problem {
    Problem::new(format!("cannot read {}: {cause}", path.display()))
}
