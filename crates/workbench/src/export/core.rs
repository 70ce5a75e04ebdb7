//! A variant's own source, as a file that stands alone and claims no common names.

use std::collections::BTreeSet;
use std::fmt::Write;
use std::path::Path;

use image::{Image, SourceFile, without_dots};

use crate::Variant;

/// The name that the glue knows one of the variant's symbols by.
pub(super) fn public_name(prefix: &str, symbol: &str) -> String {
    format!("{prefix}_core_{symbol}")
}

/// `source` with its includes and the config's defines in it, and with `used` symbols made global.
pub(super) fn stand_alone(
    source: &SourceFile,
    variant: &Variant,
    image: &Image,
    prefix: &str,
    used: &BTreeSet<String>,
) -> String {
    let mut text = String::new();
    for (name, value) in variant.defines() {
        _ = value.map(|value| writeln!(text, "#define {name} {value}"));
    }
    text += "\n; Global names get a prefix, so that other code can be linked beside this.\n";
    let globals = image.symbols.iter().filter(|symbol| symbol.global).map(|symbol| &symbol.name);
    for name in globals.chain(used).collect::<BTreeSet<_>>() {
        _ = writeln!(text, "#define {name} {}", public_name(prefix, name));
    }
    for name in used {
        _ = writeln!(text, "    .global {name}");
    }
    text.push('\n');
    Inliner { variant, image, open: Vec::new(), text: &mut text }.add(source);
    text
}

struct Inliner<'a> {
    variant: &'a Variant,
    image: &'a Image,
    /// The files being copied, outermost first.
    open: Vec<&'a Path>,
    text: &'a mut String,
}

impl<'a> Inliner<'a> {
    fn add(&mut self, source: &'a SourceFile) {
        self.open.push(&source.path);
        let mut lines = source.text.lines();
        while let Some(line) = lines.next() {
            if let Some(included) = self.included_by(line, source) {
                // A file that includes itself does so behind a guard.
                if !self.open.contains(&included.path.as_path())
                    && self.text.len() < image::MAX_FILE_BYTES as usize
                {
                    self.add(included);
                }
            } else if self.is_overridden(line) {
                *self.text += "/* set at the top of this file */\n";
                std::iter::once(line).chain(&mut lines).find(|line| !line.ends_with('\\'));
            } else {
                *self.text += line;
                self.text.push('\n');
            }
        }
        self.open.pop();
    }

    /// The file that `line` includes, if the build read it from the user's folders.
    fn included_by(&self, line: &str, from: &SourceFile) -> Option<&'a SourceFile> {
        let rest =
            line.trim_start().strip_prefix(['#', '.'])?.trim_start().strip_prefix("include")?;
        let name = rest.trim_start().strip_prefix(['"', '<'])?.split(['"', '>']).next()?;
        let folders = from
            .path
            .parent()
            .into_iter()
            .chain(self.variant.include.iter().map(|folder| folder.as_path()));
        let mut candidates = folders.map(|folder| without_dots(&folder.join(name)));
        candidates.find_map(|path| {
            self.image.sources.iter().find(|source| without_dots(&source.path) == path)
        })
    }

    /// Whether `line` defines or undefines a name that the config sets.
    fn is_overridden(&self, line: &str) -> bool {
        let directive = line.trim_start().strip_prefix('#').unwrap_or_default();
        let mut words = directive
            .split(|c: char| !c.is_alphanumeric() && c != '_')
            .filter(|word| !word.is_empty());
        matches!(words.next(), Some("define" | "undef"))
            && words.next().is_some_and(|name| self.variant.defines().any(|(own, _)| own == name))
    }
}
