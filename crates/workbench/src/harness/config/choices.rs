//! The keys whose value is one of a few names, as the JSON Schema offers them to editors.

use ciphers::Model;
use isa::Device;
use schemars::{Schema, SchemaGenerator, json_schema};

use crate::harness::mode::Mode;
use crate::harness::phase::Kind;
use crate::program::compile::Compiler;

/// A benchmark whose functions a program has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Api {
    Supercop,
    Felics,
}

impl Api {
    pub const ALL: [(Self, &'static str); 2] =
        [(Self::Supercop, "supercop"), (Self::Felics, "felics")];
}

/// One of `names`, which editors offer, in any letter case.
fn choice<'a>(names: impl Iterator<Item = &'a str> + Clone) -> Schema {
    let either_case = |name: &str| -> String {
        let class = |c: char| format!("[{c}{}]", c.to_ascii_uppercase());
        name.chars().map(|c| if c.is_ascii_lowercase() { class(c) } else { c.into() }).collect()
    };
    let pattern = format!("^({})$", names.clone().map(either_case).collect::<Vec<_>>().join("|"));
    json_schema!({
        "type": "string",
        "anyOf": [{ "enum": names.collect::<Vec<_>>() }, { "pattern": pattern }],
    })
}

pub(super) fn device(_: &mut SchemaGenerator) -> Schema {
    choice(Device::catalog().map(|device| device.name))
}

pub(super) fn cipher(_: &mut SchemaGenerator) -> Schema {
    let names: Vec<&str> = Model::all().iter().map(|model| model.name()).collect();
    json_schema!({ "type": "string", "anyOf": [{ "enum": names }, { "minLength": 1 }] })
}

pub(super) fn compiler(_: &mut SchemaGenerator) -> Schema {
    choice(Compiler::ALL.into_iter().map(Compiler::name))
}

pub(super) fn kind(_: &mut SchemaGenerator) -> Schema {
    choice(Kind::all().iter().map(|kind| kind.name()))
}

pub(super) fn mode(_: &mut SchemaGenerator) -> Schema {
    choice(Mode::NAMED.into_iter().map(|(_, name)| name))
}

pub(super) fn api(_: &mut SchemaGenerator) -> Schema {
    choice(Api::ALL.into_iter().map(|(_, name)| name))
}

pub(super) fn counts(_: &mut SchemaGenerator) -> Schema {
    choice(["setup", "transpose", "hash"].into_iter())
}

pub(super) fn layout(_: &mut SchemaGenerator) -> Schema {
    let named = choice(["big", "little", "bitsliced"].into_iter());
    json_schema!({ "type": "string", "anyOf": [named, { "pattern": "^ *[0-9]" }] })
}
