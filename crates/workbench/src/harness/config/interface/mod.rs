//! What a config says of its routines: their kind, their operands and what judges their answers.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use ciphers::{Cipher, Model};
use image::Files;
use toml::Spanned;

use super::choices::Api;
use super::document::Document;
use super::limits::{MAX_BLOCKS, MAX_OPERAND_BYTES, MAX_SHARES};
use super::routine::Routine;
use super::schema::Config;
use super::step::{Figure, Step};
use super::vectors::Vectors;
use crate::Error;
use crate::harness::layout::Layout;
use crate::harness::mode::Mode;
use crate::harness::phase::{Kind, Phase};
use crate::harness::signature::{Flow, Operand, OperandId, Role, Signature, Size};
use crate::suggest::did_you_mean;

const MAX_OPERANDS: usize = 64;
const FROM_MODEL: Size = Size::Fixed("for this `cipher`");
/// For the author of a `call` that has the function's own names for its arguments.
const CALL_OPERANDS: &str = "a `call` names them `key`, `block`, `context` and `output`";

pub(super) struct Interface {
    pub model: Option<Model>,
    pub signature: Signature,
    /// In the order that they run.
    pub routines: Vec<Routine>,
    pub api: Option<Spanned<Api>>,
    pub vectors: Arc<Vectors>,
    pub warning: Option<String>,
}

/// What a config takes from the one that it is the `same_as`.
pub(super) struct Lender<'a> {
    pub kind: Kind,
    pub model: Option<Model>,
    pub mode: Option<Mode>,
    pub vectors: &'a Arc<Vectors>,
    pub document: &'a Document,
}

/// The phases of the calls that are given a key.
pub(super) fn key_takers(
    routines: &[Routine],
    signature: &Signature,
) -> impl Iterator<Item = Phase> {
    let has_key = |step: &&Step| step.places.keys().any(|&id| signature[id].role == Role::Key);
    let steps = routines.iter().flat_map(|routine| &routine.steps);
    steps.filter(has_key).filter(|step| !step.finds_key_scheduled).map(|step| step.phase)
}

/// Makes a stream cipher's operands those of `mode`: its nonce is a block, and it has no counter.
fn chain_blocks(signature: &mut Signature, mode: Mode, model: Option<Model>) {
    signature.mode = Some(mode);
    for operand in signature.operands_mut() {
        (operand.item_bytes, operand.size) = match operand.name.as_str() {
            "nonce" => model.map_or((0, Size::Open), |it| (it.block_bytes(), FROM_MODEL)),
            "counter" => (0, Size::Fixed("as the `nonce` is the whole counter block")),
            _ => continue,
        };
    }
}

struct Reader<'a> {
    config: &'a Config,
    /// Where the variant's table is.
    at: Range<usize>,
    document: &'a Document,
}

impl Interface {
    pub(super) fn read(
        config: &Spanned<Config>,
        inherited: Option<Arc<Vectors>>,
        lender: Option<Lender<'_>>,
        document: &Document,
        files: &dyn Files,
    ) -> Result<Self, Error> {
        let reader = Reader { config: config.get_ref(), at: config.span(), document };
        let config = reader.config;
        let name = config.cipher.as_ref().map_or("", |name| name.get_ref().as_str());
        let mut model = Model::named(name).filter(|_| config.function.is_none());
        let mode = reader.mode(model)?.or(lender.as_ref().and_then(|it| it.mode));
        let block_bytes = model
            .filter(|&it| Kind::of(it) == Kind::Block && mode.is_none())
            .map(Model::block_bytes);
        let mut vectors = match inherited {
            Some(vectors) => vectors,
            None => Arc::new(Vectors::read(&config.vectors, block_bytes, document, files)?),
        };
        let mut vectors_document = document;
        if let Some(lender) = lender.as_ref().filter(|_| vectors.is_empty()) {
            (vectors, vectors_document) = (lender.vectors.clone(), lender.document);
        }

        // Before these models came, their names were free for any cipher with its own vectors.
        let may_be_older = Cipher::named(name).is_none()
            && config.kind.is_none()
            && config.api.is_none()
            && mode.is_none();
        let warning = model.take_if(|it| may_be_older && vectors.contradict(*it)).map(|model| {
            format!(
                "its vectors are not those of the reference model `{}`, or have another byte \
                 order, so they alone judge it",
                model.name()
            )
        });
        let kind = reader.kind(
            mode.map(|_| Kind::Stream)
                .or(model.map(Kind::of))
                .or(lender.as_ref().map(|it| it.kind)),
            &vectors,
        )?;
        let model = model.or(lender.as_ref().and_then(|it| it.model));

        if model.is_none() && vectors.is_empty() {
            return Err(reader.no_judge(kind));
        }
        let mut signature = reader.operands(kind, model, &vectors)?;
        if let Some(mode) = mode {
            chain_blocks(&mut signature, mode, model);
        }
        let api = config.api.as_ref().map(|written| {
            reader.choice(written, &Api::ALL).map(|api| Spanned::new(written.span(), api))
        });
        let api = api.transpose()?;
        let routines = reader.routines(api.as_ref(), &mut signature)?;
        let mut interface = Self { model, signature, routines, api, vectors, warning };
        interface.settle_roles();
        reader.check_places(&interface)?;
        interface.vectors.fit(&mut interface.signature, vectors_document)?;
        reader.arrange(&mut interface.signature)?;
        reader.check_key(&interface, vectors_document)?;
        interface.choose_given();
        Ok(interface)
    }

    fn steps(&self) -> impl Iterator<Item = &Step> {
        self.routines.iter().flat_map(|routine| &routine.steps)
    }

    /// Whether any of its routines has a place for the operand called `name`.
    fn names(&self, name: &str) -> bool {
        self.signature.named(name).is_some_and(|id| self.routines.iter().any(|it| it.names(id)))
    }

    fn takes_key(&self) -> bool {
        key_takers(&self.routines, &self.signature).next().is_some()
    }

    /// Empties the operands that a routine may do without, and makes keys of a setup's inputs.
    fn settle_roles(&mut self) {
        let is_function = self.signature.kind == Kind::Function;
        let may_lack = !is_function && self.signature.mode.is_none();
        let nonce = self.model.is_none().then_some("nonce");
        for name in ["ad", "counter"].into_iter().chain(nonce).filter(|_| may_lack) {
            if let (Some(id), false) = (self.signature.named(name), self.names(name)) {
                let operand = &mut self.signature[id];
                (operand.item_bytes, operand.size) = (0, Size::Fixed("as no routine takes it"));
            }
        }
        let setup = self.routines.iter().filter(|it| it.phase == Phase::Setup);
        for &id in setup.flat_map(|it| &it.steps).flat_map(|step| step.places.keys()) {
            if self.signature.kind == Kind::Function
                && self.signature[id].role == Role::Data(Flow::In)
            {
                (self.signature[id].role, self.signature[id].is_given) = (Role::Key, true);
            }
        }
    }

    fn choose_given(&mut self) {
        let takes_key = self.takes_key();
        // Vectors may give a context beside the key, but a model knows only the key.
        let has_context = (self.model.is_none() || !takes_key)
            && self.names("context")
            && self.vectors.iter().any(|vector| vector.has("context"));
        for operand in self.signature.operands_mut() {
            operand.is_given = operand.role == Role::Key && takes_key
                || operand.role == Role::Context && has_context;
        }
    }
}

impl Reader<'_> {
    fn count(&self, value: &Option<Spanned<usize>>, most: usize) -> Result<Option<usize>, Error> {
        value.as_ref().map(|value| self.document.count(value, most)).transpose()
    }

    /// One of `choices`, by its name in any letter case.
    fn choice<T: Copy>(
        &self,
        written: &Spanned<String>,
        choices: &[(T, &str)],
    ) -> Result<T, Error> {
        self.document.parse(written, |text| {
            let found = choices.iter().find(|(_, name)| name.eq_ignore_ascii_case(text.trim()));
            let names: Vec<_> = choices.iter().map(|it| it.1).collect();
            found.map(|it| it.0).ok_or(format!("`{text}` is none of {}", names.join(", ")))
        })
    }

    fn mode(&self, model: Option<Model>) -> Result<Option<Mode>, Error> {
        let Some(written) = &self.config.mode else { return Ok(None) };
        if self.config.function.is_some() || model.is_some_and(|it| Kind::of(it) != Kind::Block) {
            return Err(self.document.error(written.span(), "only a block cipher has a `mode`"));
        }
        self.choice(written, &Mode::NAMED).map(Some)
    }

    fn kind(&self, known: Option<Kind>, vectors: &Vectors) -> Result<Kind, Error> {
        let config = self.config;
        let by_table = config.function.as_ref().map(|_| Kind::Function);
        let by_table = by_table.or(known).or(config.hash.as_ref().map(|_| Kind::Hash));
        let Some(written) = &config.kind else { return Ok(by_table.unwrap_or(vectors.kind())) };
        let kinds: Vec<_> = Kind::all().iter().map(|&kind| (kind, kind.name())).collect();
        match (self.choice(written, &kinds)?, by_table) {
            (kind, Some(other)) if kind != other => Err(self.document.error(
                written.span(),
                format!("its `cipher`, `same_as` or routines are of the kind `{}`", other.name()),
            )),
            (kind, _) => Ok(kind),
        }
    }

    /// The operands, with the lengths that are known before the routines and vectors are read.
    fn operands(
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

    /// Its tables, and the routines of its `api` that they leave out.
    fn routines(
        &self,
        api: Option<&Spanned<Api>>,
        signature: &mut Signature,
    ) -> Result<Vec<Routine>, Error> {
        let (config, document, kind) = (self.config, self.document, signature.kind);
        let (mut from_api, mut api_at) = (&[][..], 0..0);
        if let Some(api) = api {
            (from_api, api_at) = (api.get_ref().routines(kind), api.span());
            if from_api.is_empty() {
                let cause = format!(
                    "this `api` has no routines of the kind `{}`; give `kind` if it is another",
                    kind.name()
                );
                return Err(document.error(api_at, cause));
            }
        }
        let mut routines = Vec::new();
        for (phase, table) in config.routines() {
            let is_own = [Phase::Setup, kind.main_routine()].contains(&phase)
                || phase == Phase::Decrypt && kind.main_routine() == Phase::Encrypt;
            let mut routine = match (table, from_api.iter().find(|it| it.0 == phase)) {
                (Some(table), _) if !is_own => {
                    let cause = format!("the kind `{}` has no `[{}]`", kind.name(), phase.name());
                    return Err(document.error(table.span(), cause));
                }
                (Some(table), _) => Routine::parse(table, phase, signature, document)?,
                (None, Some((_, calls))) => {
                    let step = |&(own, call)| {
                        Step::calling(own, call, api_at.clone(), signature, document)
                    };
                    let steps = calls.iter().map(step).collect::<Result<_, _>>()?;
                    Routine { phase, steps, at: api_at.clone() }
                }
                (None, None) => continue,
            };
            routine.place_the_rest(signature);
            routines.push(routine);
        }
        let has = |phase| routines.iter().any(|routine| routine.phase == phase);
        let cause = match kind {
            Kind::Block if has(Phase::Decrypt) => return Ok(routines),
            _ if !has(kind.main_routine()) => {
                format!("there is no `[{}]` table", kind.main_routine().name())
            }
            Kind::Aead if !has(Phase::Decrypt) => {
                "there is no `[decrypt]` table, and an AEAD is right only if it refuses forgeries"
                    .into()
            }
            _ => return Ok(routines),
        };
        Err(document.error(self.at.clone(), cause))
    }

    fn no_judge(&self, kind: Kind) -> Error {
        let names: Vec<&str> = Model::all().iter().map(|model| model.name()).collect();
        match self.config.cipher.as_ref().filter(|_| kind != Kind::Function) {
            Some(name) => self.document.error(
                name.span(),
                format!(
                    "`{}` needs `[[vectors]]`, because there are reference models only for {}{}",
                    name.get_ref(),
                    names.join(", "),
                    did_you_mean(name.get_ref(), names.iter().copied())
                ),
            ),
            None if kind == Kind::Function => self.document.error(
                self.at.clone(),
                "a `[function]` needs `[[vectors]]`, each with its `in` and `out`, or a `same_as`",
            ),
            None => self.document.error(self.at.clone(), "`cipher` is missing"),
        }
    }

    /// Sets how many blocks and shares there are, their layouts, and what is secret.
    fn arrange(&self, signature: &mut Signature) -> Result<(), Error> {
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

    /// Each routine must have a place for all that it takes and gives.
    fn check_places(&self, Interface { signature, routines, .. }: &Interface) -> Result<(), Error> {
        for routine in routines {
            let (phase, steps) = (routine.phase, || routine.steps.iter());
            let refuse = |cause: String| Err(self.document.error(routine.at.clone(), cause));
            let figures = || steps().flat_map(|step| step.figures.values());
            for (id, Operand { name, role, size, item_bytes, .. }) in signature.operands() {
                let (is_input, is_output) =
                    (signature[id].is_input(phase), signature[id].is_output(phase));
                let keeps = |step: &Step| {
                    step.places.keys().any(|&own| {
                        own == id && !step.by_value.contains(&id)
                            || signature[own].role == Role::Output(id)
                    })
                };
                let is_needless = matches!(size, Size::Fixed(_)) && *item_bytes == 0
                    || name == "tag" && steps().any(|step| step.tag_follows);
                match (phase, routine.names(id)) {
                    (Phase::Setup, true) if matches!(role, Role::Data(_)) => {
                        return refuse(format!(
                            "`setup` runs once for each key, and takes no `{name}`"
                        ));
                    }
                    (Phase::Setup, _) => {}
                    _ if is_needless
                        || (!is_input || routine.names(id))
                            && (!is_output || steps().any(keeps)) => {}
                    (_, true) => {
                        return refuse(format!(
                            "`{name}` is passed by value, so nothing gives it back; write `{name} = …` before the call"
                        ));
                    }
                    _ if !steps().any(|step| step.is_c && step.phase == phase) => {
                        return refuse(format!(
                            "`{name}` is missing: say where the routine wants it"
                        ));
                    }
                    _ if signature.kind == Kind::Block => {
                        return refuse(format!(
                            "`block` is missing from the operands: {CALL_OPERANDS}"
                        ));
                    }
                    _ => {
                        let passed =
                            signature.operands().filter(|it| it.1.role == Role::Data(Flow::Passed));
                        let hint = did_you_mean(name, passed.map(|it| it.1.name.as_str()));
                        return refuse(format!(
                            "`{name}` is missing from the operands of the `call`{hint}"
                        ));
                    }
                }
                let is_told = |&own: &OperandId| figures().any(|it| *it == Figure::Length(own));
                let twins: Vec<_> = match name.as_str() {
                    "message" => vec![Some(id), signature.named("ciphertext")],
                    "ad" => vec![Some(id)],
                    _ => continue,
                };
                let is_of_any_length = signature.kind.takes_message() && *size == Size::Varies;
                if phase != Phase::Setup && is_of_any_length && !twins.iter().flatten().any(is_told)
                {
                    return refuse(format!(
                        "`len({name})` is missing; for a routine of one length, use `[function]`"
                    ));
                }
            }
            if (signature.kind, phase) == (Kind::Aead, Phase::Decrypt)
                && !figures().any(|it| *it == Figure::Status)
            {
                return refuse("`status` is missing: say where decryption gives 0 for an authentic message, as in \"status = f(…)\"".into());
            }
        }
        Ok(())
    }

    /// A cipher must be given its key, or else a context by every vector.
    fn check_key(&self, interface: &Interface, vectors_document: &Document) -> Result<(), Error> {
        if matches!(interface.signature.kind, Kind::Hash | Kind::Function) {
            return Ok(());
        }
        let takes_key = interface.takes_key();
        let wanted = if takes_key { "key" } else { "context" };
        let unfit = interface.vectors.iter().find(|vector| !vector.has(wanted));
        let cause = match (takes_key, interface.names("context")) {
            (true, _) if unfit.is_some() => "a routine takes a `key`, so every vector needs one",
            (false, false)
                if interface.signature.kind == Kind::Block
                    && interface.steps().any(|step| step.is_c) =>
            {
                &format!("no routine has a `key` or a `context`: {CALL_OPERANDS}")
            }
            (false, false) => "no routine has a `key` or a `context`: say where it wants the key",
            (false, true) if interface.vectors.is_empty() || unfit.is_some() => {
                "no routine has a `key`, so give a `[setup]` that makes the context, \
                 or `[[vectors]]` that each have a `context`"
            }
            _ => return Ok(()),
        };
        let direction = interface.routines.iter().find(|routine| routine.phase != Phase::Setup);
        let at = direction.and_then(|it| it.steps.last()).map_or(0..0, |step| step.entry.span());
        Err(match unfit.filter(|_| takes_key || interface.names("context")) {
            Some(vector) => vector.error(vectors_document, cause),
            None => self.document.error(at, cause),
        })
    }
}
