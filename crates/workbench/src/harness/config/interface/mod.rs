//! What a config says of its routines: their kind, their operands and what judges their answers.

mod checks;
mod operands;

use std::ops::Range;
use std::sync::Arc;

use ciphers::{Cipher, Model};
use image::Files;
use toml::Spanned;

use self::operands::chain_blocks;
use super::choices::Api;
use super::document::Document;
use super::routine::Routine;
use super::schema::Config;
use super::step::Step;
use super::vectors::Vectors;
use crate::Error;
use crate::harness::mode::Mode;
use crate::harness::phase::{Kind, Phase};
use crate::harness::signature::{Flow, Role, Signature, Size};
use crate::suggest::did_you_mean;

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
}
