//! Bench configs: TOML files that say how to build and call an implementation.

mod advice;
mod api;
mod build;
mod choices;
mod document;
mod dry_run;
mod interface;
mod json_schema;
mod limits;
mod place;
mod routine;
mod schema;
mod step;
mod vector_file;
mod vectors;

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use ciphers::{Cipher, Model};
use image::{Files, MemoryFiles};
use isa::Device;
use toml::Spanned;

pub(crate) use self::choices::Api;
pub(crate) use self::document::BLANK;
use self::document::{Changed, Document, checked_name};
pub(crate) use self::dry_run::{Buffer, DryRun};
use self::interface::{Interface, Lender, key_takers};
pub use self::json_schema::config_schema;
use self::limits::MAX_OPERAND_BYTES;
pub(crate) use self::place::{Place, high_of};
pub(crate) use self::routine::Routine;
use self::schema::{Budget, Define};
pub(crate) use self::step::{Figure, Step};
pub(crate) use self::vectors::Vector;
use self::vectors::Vectors;
use super::phase::{Kind, Phase};
use super::signature::{Operand, OperandId, Role, Signature, Size};
use crate::program::address;
use crate::program::compile::{Flag, Toolchain, needs_compiler};
use crate::{Error, program};

/// How many configs may each be the `same_as` the next.
const MAX_SAME_AS_DEPTH: usize = 3;

/// Where a key schedule runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum KeySchedule {
    /// In each encryption, so it is part of `cycles.encrypt`.
    Inside,
    /// Once for each key, as part of `cycles.setup`.
    Setup,
    /// Not on the chip, so it is in no figure.
    External,
    /// It takes no key.
    None,
}

/// One implementation of an algorithm, as its bench config describes it.
#[derive(Clone)]
pub struct Variant {
    name: String,
    label: Option<String>,
    cite: Option<String>,
    cipher: String,
    device: &'static Device,
    pub(crate) published: Option<String>,
    pub(crate) model: Option<Model>,
    /// The variant whose answers are the right ones, in place of the model's.
    pub(crate) same_as: Option<Arc<Variant>>,
    pub(crate) budget: Budget,
    /// What is odd about its config.
    pub(crate) warning: Option<String>,
    pub(crate) sources: Spanned<Vec<PathBuf>>,
    pub(crate) defines: Vec<(String, Option<String>)>,
    pub(crate) include: Vec<PathBuf>,
    pub(crate) toolchain: Toolchain,
    pub(crate) signature: Signature,
    pub(crate) align: usize,
    pub(crate) random: Option<Spanned<String>>,
    pub(crate) vectors: Arc<Vectors>,
    /// In the order that they run.
    pub(crate) routines: Vec<Routine>,
    pub(crate) document: Arc<Document>,
    pub(crate) files: Arc<dyn Files>,
}

impl Variant {
    /// The variants of the config at `path`: the top of the file, then each `[[variant]]`.
    pub fn load(path: &Path, files: Arc<dyn Files>) -> Result<Vec<Self>, Error> {
        Self::load_some(path, &files, &|_| true, 0)
    }

    /// The top of the file, and the `[[variant]]`s whose names are `wanted`.
    fn load_some(
        path: &Path,
        files: &Arc<dyn Files>,
        wanted: &dyn Fn(&str) -> bool,
        depth: usize,
    ) -> Result<Vec<Self>, Error> {
        let bytes = files.read(path).map_err(|error| Error::unreadable(path, &error))?;
        let document = Arc::new(Document::new(path, &bytes)?);
        let (top, changed) = document.trees()?;
        let mut variants = vec![Self::new(top, None, &document, files, depth)?];
        for Changed { tree, document: own, inherits_vectors } in changed {
            if !wanted(own.variant.as_deref().unwrap_or_default()) {
                continue;
            }
            let at = tree.span();
            let vectors = inherits_vectors.then(|| variants[0].vectors.clone());
            let variant = Self::new(tree, vectors, &Arc::new(own), files, depth)?;
            if variants.iter().any(|other| other.name == variant.name) {
                return Err(document
                    .error(at, format!("there is already a variant called `{}`", variant.name)));
            }
            variants.push(variant);
        }
        Ok(variants)
    }

    fn new(
        tree: document::Tree<'_>,
        inherited_vectors: Option<Arc<Vectors>>,
        document: &Arc<Document>,
        files: &Arc<dyn Files>,
        depth: usize,
    ) -> Result<Self, Error> {
        let config: Spanned<schema::Config> =
            Spanned::new(tree.span(), document.deserialize(tree)?);
        let same_as = config.get_ref().same_as.as_ref();
        let other = same_as.map(|it| Self::reference(it, document, files, depth)).transpose()?;
        let lender = other.as_ref().map(|it| Lender {
            kind: it.kind(),
            model: it.model,
            mode: it.signature.mode,
            vectors: &it.vectors,
            document: &it.document,
        });
        let Interface { model, signature, routines, api, vectors, warning } =
            Interface::read(&config, inherited_vectors, lender, document, &**files)?;
        if let (Some(written), Some(other)) = (same_as, &other) {
            document.parse(written, |_| other.judges(&signature))?;
        }

        let (start, config) = (config.span().start, config.into_inner());
        let align = config.align.as_ref().map(|it| document.count(it, MAX_OPERAND_BYTES));
        let align = align.transpose()?.unwrap_or(1);
        if let (Some(written), false) = (&config.align, align.is_power_of_two()) {
            return Err(document.error(written.span(), "`align` must be a power of two"));
        }
        let paths = |texts: &[String]| texts.iter().map(|text| document.beside(text)).collect();
        if config.program.get_ref().0.is_empty() {
            return Err(document.error(config.program.span(), "`program` lists no file"));
        }
        let sources = Spanned::new(config.program.span(), paths(&config.program.get_ref().0));
        let include: Vec<PathBuf> = paths(&config.include.0);
        let toolchain = toolchain(&config, document)?;
        // What a `[[variant]]` inherits is written above it, and may be for the others.
        let mut own_keys =
            [config.flags.as_ref().map(Spanned::span), config.compiler.as_ref().map(Spanned::span)]
                .into_iter()
                .flatten();
        let is_idle = own_keys.any(|at| at.start >= start)
            && !config.program.get_ref().0.iter().any(|it| needs_compiler(it.as_ref()));
        let warning = warning.or_else(|| {
            is_idle.then(|| "`flags` and `compiler` are for C, and its `program` has none".into())
        });
        let (device, inference) = match &config.device {
            Some(name) => (document.parse(name, |name| address::device(name))?, None),
            None => document.parse(&sources, |paths: &Vec<PathBuf>| {
                let own = program::infer_device(&paths[0], &**files, &include)
                    .map_err(|it| it.to_string())?;
                own.ok_or("this program does not say what it is built for; add `device`".to_owned())
            })?,
        };
        let warning = warning.or(inference);
        let stem = || document.path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
        let cipher = match config.cipher.as_ref().map(|name| name.get_ref().trim()) {
            // A baseline has the name as it was written before its model came.
            Some(name)
                if Cipher::named(name).is_none()
                    && !vectors.is_empty()
                    && vectors.files.is_empty() =>
            {
                name.to_owned()
            }
            Some(name) => model.map_or(name, |model| model.name()).to_owned(),
            None => other.as_ref().map_or_else(stem, |other| other.cipher.clone()),
        };
        let mut variant = Self {
            name: match &config.name {
                Some(name) => document.parse(name, |name| {
                    checked_name(name).ok_or("a name is 1 to 100 characters on one line")
                })?,
                None => stem(),
            },
            defines: config
                .defines
                .iter()
                .map(|(name, value)| document.parse(value, |value| define(name, value)))
                .collect::<Result<_, _>>()?,
            same_as: other.map(Arc::new),
            budget: config.budget,
            random: config.random,
            label: config.label,
            cite: config.cite.filter(|it| !it.0.is_empty()).map(|it| it.0.join(", ")),
            published: config.published,
            document: document.clone(),
            files: files.clone(),
            cipher,
            device,
            sources,
            include,
            toolchain,
            model,
            signature,
            routines,
            align,
            vectors,
            warning,
        };
        // A program that does not build is reported when it is run.
        if let Some(api) = api
            && let Ok(loaded) = variant.build(device)
        {
            let Self { routines, signature, .. } = &mut variant;
            api.get_ref().fit(&api.span(), routines, signature, &loaded, document)?;
        }
        Ok(variant)
    }

    /// The variant that a `same_as` names.
    fn reference(
        written: &Spanned<String>,
        document: &Document,
        files: &Arc<dyn Files>,
        depth: usize,
    ) -> Result<Self, Error> {
        let refuse = |cause: String| document.error(written.span(), cause);
        if depth == MAX_SAME_AS_DEPTH {
            return Err(refuse(format!(
                "`same_as` leads round in a circle, or through more than {MAX_SAME_AS_DEPTH} configs"
            )));
        }
        let text = written.get_ref().trim();
        let parts =
            text.rsplit_once(':').filter(|(file, _)| file.to_lowercase().ends_with(".toml"));
        let (file, name) = parts.map_or((text, None), |(file, name)| (file, Some(name.trim())));
        let path = document.beside(file);
        files.read(&path).map_err(|it| refuse(format!("cannot read {}: {it}", path.display())))?;
        let variants = Self::load_some(&path, files, &|own| Some(own) == name, depth + 1)?;
        let found = variants.into_iter().rfind(|it| name.is_none_or(|name| it.name == name));
        found.ok_or_else(|| {
            refuse(format!("{} has no variant `{}`", path.display(), name.unwrap_or_default()))
        })
    }

    /// Whether it takes and gives what `signature` does, so that it can give its right answers.
    fn judges(&self, signature: &Signature) -> Result<(), Mismatch> {
        let main = signature.kind.main_routine();
        if self.kind() != signature.kind || self.routine(main).is_none() {
            return Err(Mismatch::Routine(self.name.clone(), main.name()));
        }
        let described = |signature: &Signature| {
            let fields = [signature.record([main]), signature.outputs(main)].concat();
            let describe = |(_, operand, _): (_, &Operand, _)| match operand.size {
                Size::Varies => operand.name.clone(),
                _ => format!("{} of {} bytes", operand.name, operand.item_bytes),
            };
            fields.into_iter().map(describe).collect::<Vec<_>>().join(", ")
        };
        let (theirs, ours) = (described(&self.signature), described(signature));
        (theirs == ours).then_some(()).ok_or(Mismatch::Operands(self.name.clone(), theirs, ours))
    }

    /// Whether `device` is its own, or both have the classic core and so the same data space.
    pub(crate) fn is_at_home_on(&self, device: &Device) -> bool {
        device == self.device || [device.core, self.device.core] == [isa::Core::Avre; 2]
    }

    pub(super) fn with_device(&self, device: &'static Device) -> Self {
        Self { device, ..self.clone() }
    }

    /// Another program under its name: the C functions of `calls`, in these `(name, text)` sources.
    pub(crate) fn derive(
        &self,
        sources: &[(String, String)],
        mut signature: Signature,
        calls: Vec<(Phase, Vec<(Phase, String)>)>,
        random: Option<String>,
    ) -> Result<Self, Error> {
        let routine = |(phase, calls): (_, Vec<(_, String)>)| {
            let step = |(own, call): (_, String)| {
                Step::calling(own, &call, 0..0, &mut signature, &self.document)
            };
            let steps = calls.into_iter().map(step).collect::<Result<_, _>>()?;
            let mut routine = Routine { phase, steps, at: 0..0 };
            routine.place_the_rest(&signature);
            Ok::<_, Error>(routine)
        };
        let files = (sources.iter())
            .fold(MemoryFiles::default(), |files, (name, text)| files.with(name, text.as_str()));
        Ok(Self {
            model: None,
            same_as: None,
            sources: Spanned::new(0..0, sources.iter().map(|(name, _)| name.into()).collect()),
            defines: Vec::new(),
            include: Vec::new(),
            routines: calls.into_iter().map(routine).collect::<Result<_, _>>()?,
            signature,
            align: 1,
            random: random.map(|name| Spanned::new(0..0, name)),
            files: Arc::new(files),
            ..self.clone()
        })
    }

    /// The same variant, with these lengths for the operands that vary, in their order.
    pub(crate) fn sized(&self, lengths: &[usize]) -> Result<Self, Error> {
        let mut lengths = lengths.iter().copied();
        let mut sized =
            Self { signature: self.signature.sized(|_| lengths.next()), ..self.clone() };
        let Self { signature, routines, document, .. } = &mut sized;
        let (Some(ciphertext), Some(tag)) = (signature.named("ciphertext"), signature.named("tag"))
        else {
            return Ok(sized);
        };
        for step in routines.iter_mut().flat_map(|it| &mut it.steps).filter(|it| it.tag_follows) {
            let (own, bytes) = (&step.places[&ciphertext], signature[ciphertext].placed_bytes());
            let place = document.parse(own, |it| {
                it.after(bytes.unwrap_or(0)).ok_or("no tag can follow this; give `tag` a place")
            })?;
            step.places.insert(tag, Spanned::new(own.span(), place));
        }
        Ok(sized)
    }

    /// What it computes.
    pub fn kind(&self) -> Kind {
        self.signature.kind
    }

    /// Its first routine after the setup: the one that a row's figure is usually of.
    pub fn main_routine(&self) -> Phase {
        let mut phases = self.routines.iter().map(|routine| routine.phase);
        phases.find(|&phase| phase != Phase::Setup).unwrap_or(self.kind().main_routine())
    }

    /// Its name in tables and selectors.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// A caption that says what it is.
    pub fn label(&self) -> Option<&str> {
        self.label.as_deref()
    }

    /// Whose design it is.
    pub fn cite(&self) -> Option<&str> {
        self.cite.as_deref()
    }

    /// The algorithm's name.
    pub fn cipher(&self) -> &str {
        &self.cipher
    }

    /// The device that its config names.
    pub fn device(&self) -> &'static Device {
        self.device
    }

    /// How many blocks one call works on.
    pub fn blocks(&self) -> usize {
        self.signature.operands().map(|(_, operand)| operand.items).max().unwrap_or(1)
    }

    /// Its config file.
    pub fn path(&self) -> &Path {
        &self.document.path
    }

    /// Its program's files.
    pub fn sources(&self) -> &[PathBuf] {
        self.sources.get_ref()
    }

    /// Its preprocessor names, each with its value, or `None` to keep it undefined.
    pub fn defines(&self) -> impl Iterator<Item = (&str, Option<&str>)> {
        self.defines.iter().map(|(name, value)| (name.as_str(), value.as_deref()))
    }

    /// The names of the routines that it has, such as `setup`, `encrypt` and `decrypt`.
    pub fn routine_names(&self) -> Vec<&'static str> {
        self.routines.iter().map(|routine| routine.phase.name()).collect()
    }

    /// Where its key schedule runs.
    pub fn key_schedule(&self) -> KeySchedule {
        let has_context = self.signature.given().iter().any(|it| it.1.role == Role::Context);
        match key_takers(&self.routines, &self.signature).max() {
            None if has_context => KeySchedule::External,
            None => KeySchedule::None,
            Some(Phase::Setup) => KeySchedule::Setup,
            Some(_) => KeySchedule::Inside,
        }
    }

    pub(crate) fn routine(&self, phase: Phase) -> Option<&Routine> {
        self.routines.iter().find(|routine| routine.phase == phase)
    }

    pub(crate) fn decrypts(&self) -> bool {
        self.routine(Phase::Decrypt).is_some()
    }

    pub(crate) fn steps(&self) -> impl Iterator<Item = &Step> {
        self.routines.iter().flat_map(|routine| &routine.steps)
    }

    /// Whether any of its routines has a place for `operand`.
    pub(crate) fn names(&self, operand: OperandId) -> bool {
        self.routines.iter().any(|routine| routine.names(operand))
    }

    pub(crate) fn key_bytes(&self) -> usize {
        self.signature.bytes_of("key")
    }

    /// The size of one of a block cipher's blocks.
    pub(crate) fn block_bytes(&self) -> usize {
        self.signature.bytes_of("block") / self.blocks()
    }

    pub(crate) fn context_bytes(&self) -> Option<usize> {
        Some(self.signature.bytes_of("context")).filter(|&bytes| bytes > 0)
    }

    pub(crate) fn shares(&self) -> usize {
        self.signature.operands().map(|(_, operand)| operand.shares).max().unwrap_or(1)
    }
}

impl fmt::Debug for Variant {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Variant")
            .field("name", &self.name)
            .field("path", &self.path())
            .finish_non_exhaustive()
    }
}

/// Why one variant cannot judge another.
#[derive(Debug, thiserror::Error)]
enum Mismatch {
    #[error("`{0}` is of another kind, or has no `[{1}]`")]
    Routine(String, &'static str),
    #[error("`{0}` has other operands: {1}; and this has {2}")]
    Operands(String, String, String),
}

fn toolchain(config: &schema::Config, document: &Document) -> Result<Toolchain, Error> {
    let compiler = config.compiler.as_ref().map(|it| document.parse(it, |name| name.parse()));
    let mut flags = Vec::new();
    if let Some(list) = &config.flags {
        for word in list.get_ref().0.iter().flat_map(|text| text.split_whitespace()) {
            let refuse = |cause: String| document.error(document.word_in(list.span(), word), cause);
            flags.push(Flag::new(word).map_err(|it| refuse(it.to_string()))?);
        }
    }
    Ok(Toolchain { compiler: compiler.transpose()?.unwrap_or_default(), flags })
}

#[derive(Debug, thiserror::Error)]
enum DefineError {
    #[error("`{0}` is not a name that `#define` takes")]
    Name(String),
    #[error("a define's value is one line")]
    Lines,
}

fn define(name: &str, value: &Define) -> Result<(String, Option<String>), DefineError> {
    let is_identifier = name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
        && name.starts_with(|c: char| !c.is_ascii_digit());
    let value = match value {
        _ if !is_identifier => return Err(DefineError::Name(name.to_owned())),
        Define::Switch(on) => on.then(|| "1".to_owned()),
        Define::Value(text) if text.0.contains(char::is_control) => {
            return Err(DefineError::Lines);
        }
        Define::Value(text) => Some(text.0.clone()),
    };
    Ok((name.to_owned(), value))
}
