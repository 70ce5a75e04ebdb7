//! A config's keys, as they are written.

use std::collections::BTreeMap;
use std::fmt;

use serde::de::{self, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};
use toml::Spanned;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Config {
    pub name: Option<Spanned<String>>,
    pub label: Option<String>,
    pub cite: Option<String>,
    pub published: Option<String>,
    pub cipher: Spanned<String>,
    pub device: Spanned<String>,
    pub program: Spanned<Texts>,
    #[serde(default)]
    pub defines: BTreeMap<String, Spanned<Define>>,
    #[serde(default)]
    pub include: Texts,
    pub blocks: Option<Spanned<usize>>,
    #[serde(default)]
    pub layout: Layouts,
    pub context_bytes: Option<Spanned<usize>>,
    pub align: Option<Spanned<usize>>,
    #[serde(default)]
    pub vectors: Vec<Spanned<Vector>>,
    pub setup: Option<Spanned<Routine>>,
    pub encrypt: Option<Spanned<Routine>>,
    pub decrypt: Option<Spanned<Routine>>,
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Layouts {
    pub key: Option<Spanned<String>>,
    pub block: Option<Spanned<String>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Vector {
    pub key: Option<Spanned<String>>,
    pub context: Option<Spanned<String>>,
    pub plaintext: Spanned<String>,
    pub ciphertext: Spanned<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Routine {
    pub entry: Option<Spanned<Text>>,
    pub until: Option<Spanned<Text>>,
    pub through: Option<Spanned<Text>>,
    pub call: Option<Spanned<String>>,
    pub key: Option<Spanned<Texts>>,
    pub block: Option<Spanned<Texts>>,
    pub context: Option<Spanned<Texts>>,
    pub output: Option<Spanned<Texts>>,
    #[serde(default)]
    pub set: BTreeMap<String, Spanned<Text>>,
    pub counts: Option<Spanned<String>>,
    #[serde(default)]
    pub before: Vec<Spanned<Routine>>,
    #[serde(default)]
    pub after: Vec<Spanned<Routine>>,
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "a define is a number, a string, true or false")]
pub(super) enum Define {
    Switch(bool),
    Value(Text),
}

/// A string, or a number that stands for its digits.
pub(super) struct Text(pub String);

/// A [`Text`], or a list of them.
#[derive(Default)]
pub(super) struct Texts(pub Vec<String>);

impl<'de> Deserialize<'de> for Text {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let texts = deserializer.deserialize_any(TextVisitor { takes_lists: false })?;
        Ok(Self(texts.concat()))
    }
}

impl<'de> Deserialize<'de> for Texts {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(TextVisitor { takes_lists: true }).map(Self)
    }
}

struct TextVisitor {
    takes_lists: bool,
}

impl<'de> Visitor<'de> for TextVisitor {
    type Value = Vec<String>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(if self.takes_lists {
            "a string or a list of strings"
        } else {
            "a string or a number"
        })
    }

    fn visit_str<E>(self, text: &str) -> Result<Self::Value, E> {
        Ok(vec![text.trim().to_owned()])
    }

    fn visit_i64<E>(self, number: i64) -> Result<Self::Value, E> {
        Ok(vec![number.to_string()])
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Self::Value, A::Error> {
        if !self.takes_lists {
            return Err(de::Error::invalid_type(de::Unexpected::Seq, &self));
        }
        std::iter::from_fn(|| items.next_element::<Text>().transpose())
            .map(|item| Ok(item?.0))
            .collect()
    }
}
