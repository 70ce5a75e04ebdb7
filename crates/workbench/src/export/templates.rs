//! The hand-written parts of an export.

use std::collections::BTreeMap;
use std::path::Path;

use image::Files;

use crate::error::Error;

const REQUIRED: &str =
    "common.inc shares.inc random.inc glue.inc ctr.inc cbc.inc header.h.in example.c.in";
/// A copy of version 0.1.0's folder lacks these, and still serves a block cipher.
const LATER: &str = "modes.inc block.h.in block.c.in hash.inc hash.h.in hash.c.in \
    stream.inc stream.h.in stream.c.in aead.inc aead.h.in aead.c.in \
    sketch.ino.in library.properties.in";

/// The C interface and the modes as AVR code, the header and the example.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Templates(BTreeMap<&'static str, String>);

impl Templates {
    /// Reads them from `folder`, a copy of present-bench's `asm/modes`.
    pub fn load(folder: &Path, files: &dyn Files) -> Result<Self, Error> {
        let read = |name| {
            let path = folder.join(name);
            let bytes = files.read(&path).map_err(|error| Error::unreadable(&path, &error))?;
            Ok((name, image::text::decode(&bytes)))
        };
        let later = LATER.split(' ').map(read).filter(Result::is_ok);
        REQUIRED.split(' ').map(read).chain(later).collect::<Result<_, _>>().map(Self)
    }

    pub(super) fn text(&self, name: &str) -> &str {
        self.0.get(name).map_or("", String::as_str)
    }

    /// An assembly template, whose global names now start with `prefix`.
    pub(super) fn assembly(&self, name: &str, prefix: &str) -> String {
        let named = |text: &str| text.replace("PREFIX_", &format!("{prefix}_"));
        let parts = Vec::from_iter(self.text(name).split("UPPER_").map(named));
        parts.join(&format!("{}_", prefix.to_uppercase()))
    }
}

/// `template` with each `@NAME@` replaced. Values are not searched for further names.
pub(super) fn fill(template: &str, values: &[(String, String)]) -> String {
    let mut text = String::new();
    for (index, part) in template.split('@').enumerate() {
        let value = values.iter().find(|(name, _)| index % 2 == 1 && name == part);
        text += value.map_or(part, |(_, value)| value);
    }
    text
}

/// A user's text, with nothing left that could end a C comment or string, or a line.
pub(super) fn inert(text: &str) -> String {
    let is_safe = |c: char| c.is_alphanumeric() || " -_.,:;+()[]&=".contains(c);
    text.chars().map(|c| if is_safe(c) { c } else { '_' }).collect()
}
