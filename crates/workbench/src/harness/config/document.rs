//! A config file as a TOML tree: tidied, and split into one tree for each variant.

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::de::DeserializeOwned;
use toml::Spanned;
use toml::de::{DeTable, DeValue};

use super::limits::MAX_VARIANTS;
use super::{advice, json_schema};
use crate::Error;

const MAX_CONFIG_BYTES: usize = 1 << 20;
/// Each variant has a copy of all that it inherits but the vectors.
const MAX_INHERITED_BYTES: usize = 4 << 20;
/// Keys whose tables hold the user's own names, which keep their letter case.
const FREE_TABLES: [&str; 2] = ["defines", "set"];

/// What a config from `init` has in place of a value that only its author knows.
pub(crate) const BLANK: &str = "FILL IN";

pub(super) type Tree<'a> = Spanned<DeTable<'a>>;

/// The top of the file, as one `[[variant]]` changes it.
pub(super) struct Changed<'a> {
    pub tree: Tree<'a>,
    /// The file, with errors that name the variant: the line at fault may be right for the others.
    pub document: Document,
    /// Whether it has the top's vectors, which are left out of the tree.
    pub inherits_vectors: bool,
}

/// A config file's text, which turns positions into errors with line numbers.
#[derive(Debug)]
pub(crate) struct Document {
    pub path: PathBuf,
    text: Arc<str>,
    pub variant: Option<String>,
}

impl Document {
    pub(super) fn new(path: &Path, bytes: &[u8]) -> Result<Self, Error> {
        if bytes.len() > MAX_CONFIG_BYTES {
            return Err(Error::in_file(path, "it is larger than a config's limit of 1 MiB"));
        }
        // Text copied from a web page comes with no-break spaces, which TOML refuses.
        let text = image::text::decode(bytes).replace('\u{a0}', " ");
        Ok(Self { path: path.to_owned(), text: text.into(), variant: None })
    }

    pub fn line(&self, at: Range<usize>) -> usize {
        1 + self.text.bytes().take(at.start).filter(|&byte| byte == b'\n').count()
    }

    /// Where `word` is in a value that may span several lines.
    pub fn word_in(&self, value: Range<usize>, word: &str) -> Range<usize> {
        let text = self.text.get(value.clone()).unwrap_or_default();
        let pieces = text.split_inclusive([' ', '"', '\'']);
        let before = pieces.take_while(|it| it.trim_end_matches([' ', '"', '\'']) != word);
        let offset: usize = before.map(str::len).sum();
        if offset < text.len() { value.start + offset..value.end } else { value }
    }

    pub fn error(&self, at: Range<usize>, cause: impl Into<String>) -> Error {
        let mut cause: String = cause.into();
        if let Some(name) = &self.variant {
            let first_line_end = cause.find('\n').unwrap_or(cause.len());
            cause.insert_str(first_line_end, &format!(" (in the variant `{name}`)"));
        }
        Error::File { path: self.path.clone(), line: Some(self.line(at)), cause }
    }

    /// Runs `parse` on a value, and blames the value's line for its error.
    pub fn parse<T, U, E: ToString>(
        &self,
        value: &Spanned<T>,
        parse: impl FnOnce(&T) -> Result<U, E>,
    ) -> Result<U, Error> {
        parse(value.get_ref()).map_err(|cause| self.error(value.span(), cause.to_string()))
    }

    /// A number from 1 to `most`.
    pub fn count(&self, value: &Spanned<usize>, most: usize) -> Result<usize, Error> {
        let count = Some(*value.get_ref()).filter(|count| (1..=most).contains(count));
        count.ok_or_else(|| self.error(value.span(), format!("this must be from 1 to {most}")))
    }

    /// The file that `text` names, from the config's folder.
    pub fn beside(&self, text: &str) -> PathBuf {
        // A config saved on Windows may have backslashes, and must work elsewhere too.
        let name = text.trim().replace('\\', "/");
        image::with_slashes(self.path.parent().unwrap_or(Path::new("")).join(name))
    }

    /// The top of the file, then the top as each `[[variant]]` changes it.
    pub(super) fn trees(&self) -> Result<(Tree<'_>, impl Iterator<Item = Changed<'_>>), Error> {
        let mut top = DeTable::parse(&self.text).map_err(|error| self.toml_error(&error))?;
        self.lower_keys(top.get_mut())?;
        if let Some((at, key)) = first_blank(top.get_ref()) {
            return Err(self.error(at, format!("fill in `{key}` on this line")));
        }
        let variants = top.get_mut().remove("variant");
        let variants = variants.map_or(Ok(Vec::new()), |list| self.variant_tables(&list))?;
        let vectors = top.get_mut().remove_entry("vectors");
        let mut inherited = top.get_ref().clone();
        top.get_mut().extend(vectors);
        // These describe the top's own row.
        inherited.remove("label");
        inherited.remove("published");
        if let Some(extra) = variants.get(MAX_INHERITED_BYTES / table_bytes(&inherited).max(1)) {
            let cause =
                "the variants inherit more than the limit of 4 MiB in all, apart from vectors";
            return Err(self.error(extra.span(), cause));
        }
        let changed = variants.into_iter().map(move |changes| {
            let mut tree = inherited.clone();
            merge(&mut tree, changes.get_ref(), true);
            let name = tree.get("name").and_then(|name| name.get_ref().as_str());
            let variant = name.and_then(checked_name);
            Changed {
                document: Self { path: self.path.clone(), text: self.text.clone(), variant },
                inherits_vectors: !changes.get_ref().contains_key("vectors"),
                tree: Spanned::new(changes.span(), tree),
            }
        });
        Ok((top, changed))
    }

    fn variant_tables<'a>(&self, variants: &Spanned<DeValue<'a>>) -> Result<Vec<Tree<'a>>, Error> {
        let not_tables = |at| self.error(at, "write each variant as a `[[variant]]` table");
        let list = variants.get_ref().as_array().ok_or_else(|| not_tables(variants.span()))?;
        if let Some(extra) = list.get(MAX_VARIANTS) {
            return Err(self.error(
                extra.span(),
                format!("a config may have at most {MAX_VARIANTS} variants"),
            ));
        }
        let table = |variant: &Spanned<DeValue<'a>>| {
            let changes = variant.get_ref().as_table().ok_or_else(|| not_tables(variant.span()))?;
            if !changes.contains_key("name") {
                return Err(self.error(variant.span(), "a `[[variant]]` needs a `name`"));
            }
            Ok(Spanned::new(variant.span(), changes.clone()))
        };
        list.iter().map(table).collect()
    }

    pub(super) fn deserialize<T: DeserializeOwned>(&self, mut tree: Tree<'_>) -> Result<T, Error> {
        if let Some(vectors) = tree.get_mut().get_mut("vectors") {
            list_files_as_tables(vectors);
        }
        T::deserialize(toml::de::Deserializer::from(tree)).map_err(|error| self.toml_error(&error))
    }

    fn lower_keys(&self, table: &mut DeTable<'_>) -> Result<(), Error> {
        for (key, mut value) in std::mem::take(table) {
            let name = key.get_ref().to_lowercase();
            match value.get_mut() {
                DeValue::Table(inner) if !FREE_TABLES.contains(&name.as_str()) => {
                    self.lower_keys(inner)?
                }
                DeValue::Array(items) => {
                    for item in items.iter_mut() {
                        if let DeValue::Table(inner) = item.get_mut() {
                            self.lower_keys(inner)?;
                        }
                    }
                }
                _ => {}
            }
            if table.insert(Spanned::new(key.span(), name.into()), value).is_some() {
                return Err(self.error(key.span(), format!("`{}` is given twice", key.get_ref())));
            }
        }
        Ok(())
    }

    fn toml_error(&self, error: &toml::de::Error) -> Error {
        let cause = advice::reworded(error.message());
        self.error(error.span().unwrap_or_default(), cause)
    }
}

/// Turns `"a.rsp"` and `["a.rsp"]` into `[{ file = "a.rsp" }]`, so that each vector is a table.
fn list_files_as_tables(vectors: &mut Spanned<DeValue<'_>>) {
    if vectors.get_ref().is_str() {
        *vectors.get_mut() = DeValue::Array([vectors.clone()].into_iter().collect());
    }
    let DeValue::Array(items) = vectors.get_mut() else { return };
    for item in items.iter_mut().filter(|item| item.get_ref().is_str()) {
        let file = (Spanned::new(item.span(), "file".into()), item.clone());
        *item.get_mut() = DeValue::Table([file].into_iter().collect());
    }
}

/// A variant's name without the spaces around it, unless it is empty, too long or not one line.
pub(super) fn checked_name(name: &str) -> Option<String> {
    let name = name.trim();
    let is_plain = (1..=100).contains(&name.chars().count()) && !name.contains(char::is_control);
    is_plain.then(|| name.to_owned())
}

/// About how long a table is when it is written out.
fn table_bytes(table: &DeTable<'_>) -> usize {
    fn value_bytes(value: &Spanned<DeValue<'_>>) -> usize {
        1 + match value.get_ref() {
            DeValue::Table(inner) => table_bytes(inner),
            DeValue::Array(items) => items.iter().map(value_bytes).sum(),
            _ => value.span().len(),
        }
    }
    table.iter().map(|(key, value)| key.span().len() + 1 + value_bytes(value)).sum()
}

/// The position and the key of the first value that is still [`BLANK`].
fn first_blank<'a>(table: &'a DeTable<'_>) -> Option<(Range<usize>, &'a str)> {
    let blanks = table.iter().filter_map(|(key, value)| match value.get_ref() {
        DeValue::String(text) if text == BLANK => Some((value.span(), key.get_ref().as_ref())),
        DeValue::Table(inner) => first_blank(inner),
        DeValue::Array(items) => {
            items.iter().find_map(|item| first_blank(item.get_ref().as_table()?))
        }
        _ => None,
    });
    blanks.min_by_key(|(at, _)| at.start)
}

/// Tables merge key by key, `false` removes what is not a define, and other values replace.
fn merge<'a>(table: &mut DeTable<'a>, changes: &DeTable<'a>, false_removes: bool) {
    for (key, change) in changes {
        let name = key.get_ref().as_ref();
        match (table.get_mut(name).map(Spanned::get_mut), change.get_ref()) {
            (Some(DeValue::Table(inner)), DeValue::Table(changes)) => {
                merge(inner, changes, name != "defines")
            }
            (Some(_), DeValue::Boolean(false)) if false_removes => _ = table.remove(name),
            // Any other name stays, to be reported if it is misspelt.
            (None, DeValue::Boolean(false)) if false_removes && json_schema::is_key(name) => {}
            _ => _ = table.insert(key.clone(), change.clone()),
        }
    }
}
