//! The operands of a config's routines: their lengths, shares and layouts, and which are secret.

use std::collections::BTreeMap;

use ciphers::Model;
use toml::Spanned;

use super::Reader;
use crate::Error;
use crate::harness::config::limits::{MAX_BLOCKS, MAX_OPERAND_BYTES, MAX_SHARES};
use crate::harness::config::vectors::Vectors;
use crate::harness::layout::Layout;
use crate::harness::mode::Mode;
use crate::harness::phase::Kind;
use crate::harness::signature::{Flow, Operand, Role, Signature, Size};
use crate::suggest::did_you_mean;

const MAX_OPERANDS: usize = 64;
const FROM_MODEL: Size = Size::Fixed("for this `cipher`");

/// Makes a stream cipher's operands those of `mode`: its nonce is a block, and it has no counter.
pub(super) fn chain_blocks(signature: &mut Signature, mode: Mode, model: Option<Model>) {
    signature.mode = Some(mode);
    for operand in signature.operands_mut() {
        (operand.item_bytes, operand.size) = match operand.name.as_str() {
            "nonce" => model.map_or((0, Size::Open), |it| (it.block_bytes(), FROM_MODEL)),
            "counter" => (0, Size::Fixed("as the `nonce` is the whole counter block")),
            _ => continue,
        };
    }
}

impl Reader<'_> {
    fn count(&self, value: &Option<Spanned<usize>>, most: usize) -> Result<Option<usize>, Error> {
        value.as_ref().map(|value| self.document.count(value, most)).transpose()
    }

    /// The operands, with the lengths that are known before the routines and vectors are read.
    pub(super) fn operands(
        &self,
        kind: Kind,
        model: Option<Model>,
        vectors: &Vectors,
    ) -> Result<Signature, Error> {
        let (config, mut signature) = (self.config, Signature::of(kind));
        if kind == Kind::Function {
            let mut flows = BTreeMap::new();
            for (name, is_output) in vectors.names() {
                let own = if is_output { Flow::Out } else { Flow::In };
                let flow = flows.entry(name).or_insert(own);
                *flow = if *flow == own { own } else { Flow::InOut };
            }
            for (name, flow) in flows {
                signature.add(Operand::new(name, Role::Data(flow), 0));
            }
            if signature.named("context").is_none() {
                signature.add(Operand::new("context", Role::Context, 0));
            }
        }
        let context_bytes = self.count(&config.context_bytes, MAX_OPERAND_BYTES)?;
        for operand in signature.operands_mut() {
            (operand.item_bytes, operand.size) = match (operand.name.as_str(), model) {
                _ if operand.role == Role::Context => context_bytes
                    .map_or((0, Size::Open), |bytes| {
                        (bytes, Size::Fixed("as `context_bytes` says"))
                    }),
                ("key", Some(model)) => (model.key_bytes(), FROM_MODEL),
                ("block", Some(model)) => (model.block_bytes(), FROM_MODEL),
                ("nonce", Some(model)) => (model.nonce_bytes(), FROM_MODEL),
                ("tag" | "digest", Some(model)) => (model.tag_bytes(), FROM_MODEL),
                ("counter", _) if kind == Kind::Stream => {
                    (model.map_or(4, Model::counter_bytes), Size::Typed)
                }
                _ if kind == Kind::Block => (0, Size::Open),
                _ => (0, Size::Varies),
            };
            operand.is_number = kind == Kind::Stream && operand.name == "counter";
        }
        let buffers = [(&config.scratch, Role::Scratch), (&config.random_bytes, Role::Random)];
        for (name, bytes, role) in
            buffers.iter().flat_map(|(all, role)| all.iter().map(|it| (it.0, it.1, *role)))
        {
            if signature.named(name).is_some() {
                return Err(self
                    .document
                    .error(bytes.span(), format!("`{name}` is an operand already")));
            }
            let operand = Operand::new(name, role, self.document.count(bytes, MAX_OPERAND_BYTES)?);
            signature.add(Operand { size: Size::Fixed("as the top of the file says"), ..operand });
        }
        if signature.operands().count() > MAX_OPERANDS {
            let cause = format!("a variant may have at most {MAX_OPERANDS} operands");
            return Err(self.document.error(self.at.clone(), cause));
        }
        Ok(signature)
    }

    /// Sets how many blocks and shares there are, their layouts, and what is secret.
    pub(super) fn arrange(&self, signature: &mut Signature) -> Result<(), Error> {
        let (config, document, kind) = (self.config, self.document, signature.kind);
        let blocks = self.count(&config.blocks, MAX_BLOCKS)?.unwrap_or(1);
        let shares = self.count(&config.shares, MAX_SHARES)?.unwrap_or(1);
        let for_blocks = [
            config.blocks.as_ref().map(Spanned::span),
            config.layout.block.as_ref().map(Spanned::span),
        ];
        if let Some(at) = for_blocks.into_iter().flatten().next().filter(|_| kind != Kind::Block) {
            return Err(document.error(at, "this is only for block ciphers"));
        }
        for operand in signature.operands_mut() {
            let name = operand.name.as_str();
            let is_masked = match operand.role {
                Role::Data(_) | Role::Key if kind == Kind::Function => true,
                _ => {
                    kind != Kind::Function
                        && ["key", "block", "message", "ciphertext"].contains(&name)
                }
            };
            operand.shares = if is_masked { shares } else { 1 };
            let written = match name {
                "block" if kind == Kind::Block => {
                    operand.items = blocks;
                    &config.layout.block
                }
                "key" if operand.size != Size::Varies => &config.layout.key,
                _ => continue,
            };
            let (bytes, items) = (operand.item_bytes, operand.items);
            operand.layout = match written {
                Some(text) => {
                    document.parse(text, |text| Layout::parse(text, bytes, items, blocks))?
                }
                None => Layout::big(bytes),
            };
        }
        let Some(secret) = &config.secret else { return Ok(()) };
        let is_input =
            |it: &Operand| !matches!(it.role, Role::Scratch | Role::Random | Role::Output(_));
        let names: Vec<String> =
            signature.operands().filter(|it| is_input(it.1)).map(|it| it.1.name.clone()).collect();
        let is_named = |own: &str| secret.get_ref().0.iter().any(|it| it.eq_ignore_ascii_case(own));
        if let Some(unknown) = secret
            .get_ref()
            .0
            .iter()
            .find(|it| !names.iter().any(|own| own.eq_ignore_ascii_case(it)))
        {
            let hint = did_you_mean(unknown, names.iter().map(String::as_str));
            return Err(
                document.error(secret.span(), format!("there is no input `{unknown}`{hint}"))
            );
        }
        for operand in signature.operands_mut() {
            // Round keys that are prepared elsewhere are as secret as their key.
            // Decryption gets a secret message from its ciphertext, and the tag goes with both.
            operand.is_secret = is_named(&operand.name)
                || operand.role == Role::Context && is_named("key")
                || operand.role == Role::Data(Flow::Sealed)
                    && (is_named("message") || is_named("ciphertext"));
        }
        Ok(())
    }
}
