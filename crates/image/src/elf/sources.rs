//! Finding the source files that a program was compiled from.

use std::path::{Path, PathBuf};

use crate::{Files, SourceFile, text, without_dots};

const MAX_TEXT_BYTES: usize = 64 << 20;

/// A program may name any file at all, and only these kinds are opened.
const SOURCE_EXTENSIONS: &str = "c h cc cpp cxx c++ hh hpp hxx inc inl ipp tcc def ino s sx asm rs";

/// A source's path, in the parts that the compiler recorded.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct RecordedPath<'a> {
    pub built_in: &'a [u8],
    pub folder: &'a [u8],
    pub name: &'a [u8],
}

/// A file for each path. One that cannot be found has no text.
pub(super) fn read(
    paths: &[RecordedPath<'_>],
    program: &Path,
    files: &dyn Files,
) -> Vec<SourceFile> {
    let home = program.parent().unwrap_or(Path::new(""));
    let mut bytes_left = MAX_TEXT_BYTES;
    let mut text_of = |path: &Path| {
        let bytes = (bytes_left > 0 && is_source(path)).then(|| files.read(path).ok())??;
        bytes_left = bytes_left.saturating_sub(bytes.len());
        Some(SourceFile::new(path, text::decode(&bytes)))
    };
    let find = |recorded: &RecordedPath<'_>| {
        let written = portable(recorded.folder).join(portable(recorded.name));
        let original = text_of(&portable(recorded.built_in).join(&written));
        // The project may have moved, or have been built on another machine.
        let is_own = written.is_relative() || original.is_none();
        let beside = [written.as_os_str(), written.file_name().unwrap_or_default()]
            .into_iter()
            .filter(|_| is_own)
            .find_map(|path| text_of(&without_dots(&home.join(path))));
        match (original, beside) {
            (Some(original), Some(beside)) if original.text == beside.text => beside,
            (original, beside) => original.or(beside).unwrap_or(SourceFile::new(written, "")),
        }
    };
    paths.iter().map(find).collect()
}

/// A path from Windows has backslashes.
fn portable(bytes: &[u8]) -> PathBuf {
    text::decode(bytes).replace('\\', "/").into()
}

fn is_source(path: &Path) -> bool {
    let extension = path.extension().unwrap_or_default();
    SOURCE_EXTENSIONS.split(' ').any(|known| extension.eq_ignore_ascii_case(known))
}
