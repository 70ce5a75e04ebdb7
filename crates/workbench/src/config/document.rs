//! A config file as a TOML tree: tidied, and split into one tree for each variant.

use std::ops::Range;
use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;
use toml::Spanned;
use toml::de::{DeTable, DeValue};

use super::{advice, json_schema};
use crate::Error;

const MAX_CONFIG_BYTES: usize = 1 << 20;
pub(super) const MAX_VARIANTS: usize = 256;
/// Keys whose tables hold the user's own names, which keep their letter case.
const FREE_TABLES: [&str; 2] = ["defines", "set"];

/// What a starter config has in place of a value that only its author knows.
pub(crate) const BLANK: &str = "FILL IN";

pub(super) type Tree<'a> = Spanned<DeTable<'a>>;

/// A config file's text, which turns positions into errors with line numbers.
#[derive(Debug)]
pub(crate) struct Document {
    pub path: PathBuf,
    text: String,
}

impl Document {
    pub(super) fn new(path: &Path, bytes: &[u8]) -> Result<Self, Error> {
        if bytes.len() > MAX_CONFIG_BYTES {
            return Err(Error::in_file(path, "it is larger than a config's limit of 1 MiB"));
        }
        // Text copied from a web page comes with no-break spaces, which TOML refuses.
        Ok(Self { path: path.to_owned(), text: image::text::decode(bytes).replace('\u{a0}', " ") })
    }

    pub fn error(&self, at: Range<usize>, cause: impl Into<String>) -> Error {
        let line = 1 + self.text.bytes().take(at.start).filter(|&byte| byte == b'\n').count();
        Error::File { path: self.path.clone(), line: Some(line), cause: cause.into() }
    }

    /// Runs `parse` on a value, and blames the value's line for its error.
    pub fn parse<T, U>(
        &self,
        value: &Spanned<T>,
        parse: impl FnOnce(&T) -> Result<U, String>,
    ) -> Result<U, Error> {
        parse(value.get_ref()).map_err(|cause| self.error(value.span(), cause))
    }

    /// The top of the file, then the top as each `[[variant]]` changes it.
    pub(super) fn trees(&self) -> Result<Vec<Tree<'_>>, Error> {
        let mut top = DeTable::parse(&self.text).map_err(|error| self.toml_error(&error))?;
        self.lower_keys(top.get_mut())?;
        if let Some((at, key)) = first_blank(top.get_ref()) {
            return Err(self.error(at, format!("fill in `{key}` on this line")));
        }
        let variants = top.get_mut().remove("variant");
        let mut trees = vec![top.clone()];
        let Some(variants) = variants else { return Ok(trees) };
        let not_tables = |at| self.error(at, "write each variant as a `[[variant]]` table");
        let list = variants.get_ref().as_array().ok_or_else(|| not_tables(variants.span()))?;
        if let Some(extra) = list.get(MAX_VARIANTS) {
            return Err(self.error(
                extra.span(),
                format!("a config may have at most {MAX_VARIANTS} variants"),
            ));
        }
        for variant in list {
            let changes = variant.get_ref().as_table().ok_or_else(|| not_tables(variant.span()))?;
            if !changes.contains_key("name") {
                return Err(self.error(variant.span(), "a `[[variant]]` needs a `name`"));
            }
            let mut tree = top.get_ref().clone();
            // These describe the top's own row.
            tree.remove("label");
            tree.remove("published");
            merge(&mut tree, changes, true);
            trees.push(Spanned::new(variant.span(), tree));
        }
        Ok(trees)
    }

    pub(super) fn deserialize<T: DeserializeOwned>(&self, tree: Tree<'_>) -> Result<T, Error> {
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
        let cause = advice::reworded(error.message(), &json_schema::top_keys());
        self.error(error.span().unwrap_or_default(), cause)
    }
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
