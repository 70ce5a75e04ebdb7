//! Building C and C++ with avr-gcc or clang.
//!
//! A config may come from a stranger, so it cannot make the compiler load, run or write anything
//! else: its flags come from a list, its files are only ever sources, and the compiler runs in a
//! folder of its own.

mod flags;
mod includes;
mod job;
mod scratch;
mod stand_in;
mod toolchain;

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock, Mutex, PoisonError};

use image::{Disk, Files};
use sha2::{Digest, Sha256};

pub(crate) use self::flags::Flag;
use self::job::{Failure, Job, Language, Linked, Run};
pub(crate) use self::toolchain::{Compiler, Toolchain};
use super::{Loaded, device};
use crate::Error;

/// The last build of each job. Threads that want the same one wait on its lock.
type Cache = HashMap<Job, Arc<Mutex<Option<Arc<Build>>>>>;

static CACHE: LazyLock<Mutex<Cache>> = LazyLock::new(Mutex::default);
const MAX_CACHED: usize = 512;

/// Whether `path` is named as C or C++ is.
pub(crate) fn needs_compiler(path: &Path) -> bool {
    Language::of(path).is_some_and(Language::is_compiled)
}

/// What the compiler made of some sources.
pub(crate) struct Build {
    /// Each path that it may rest on, with the hash of what was there.
    inputs: BTreeMap<PathBuf, Option<[u8; 32]>>,
    /// The source that a failure is blamed on.
    source: PathBuf,
    outcome: Result<Linked, Failure>,
}

impl Build {
    /// Builds `sources`, unless that has been done and `files` show no change since.
    ///
    /// Either way its inputs are read through `files`, so that whatever watches them learns of them.
    pub fn of(
        sources: &[PathBuf],
        files: &dyn Files,
        options: &asm::Options,
        toolchain: &Toolchain,
    ) -> Result<Arc<Self>, Error> {
        let job = job(sources, files, options, toolchain)?;
        let slot = {
            let mut cache = CACHE.lock().unwrap_or_else(PoisonError::into_inner);
            if cache.len() > MAX_CACHED {
                cache.clear();
            }
            cache.entry(job.clone()).or_default().clone()
        };
        let mut last = slot.lock().unwrap_or_else(PoisonError::into_inner);
        let is_current = |build: &Arc<Self>| {
            !matches!(build.outcome, Err(Failure::Io(_)))
                && build.inputs.iter().all(|(path, then)| hash(path, files) == *then)
        };
        if let Some(build) = last.clone().filter(is_current) {
            return Ok(build);
        }
        let build = last.insert(Arc::new(Self::new(&job, files)?));
        Ok(build.clone())
    }

    fn new(job: &Job, files: &dyn Files) -> Result<Self, Error> {
        // The compiler reads the disk, whatever `files` have kept.
        let note = |path: &PathBuf| {
            let path = as_given(path);
            _ = files.read(&path);
            let contents = hash(&path, &Disk);
            (path, contents)
        };
        let sources = Vec::from_iter(job.sources.iter().map(|(path, _)| path.clone()));
        let candidates = includes::candidates(&sources, &job.include);
        // The compiler would wait for a pipe, and fill the memory from a device.
        if let Some(path) =
            candidates.iter().find(|it| it.exists() && !it.is_file() && !it.is_dir())
        {
            return Err(Error::in_file(&as_given(path), "it is included, and is no regular file"));
        }
        // These come first, so that a save during the build shows as a change.
        let before = Vec::from_iter(candidates.iter().map(note));
        let mut run = Run::new(job);
        let outcome = run.build();
        let inputs = run.headers.iter().map(note).chain(before).collect();
        Ok(Self { inputs, source: as_given(run.source), outcome })
    }

    /// Its sources and headers, even if it failed.
    pub fn files(&self) -> Vec<PathBuf> {
        self.inputs.iter().filter_map(|(path, hash)| hash.map(|_| path.clone())).collect()
    }

    pub(super) fn load(&self, files: &dyn Files, options: &asm::Options) -> Result<Loaded, Error> {
        let failed =
            |it: &Failure| Error::in_file(&self.source, with_paths_as_given(&it.to_string()));
        let Linked { elf, version, warnings } = self.outcome.as_ref().map_err(failed)?;
        let mut loaded = device::read_elf(&self.source, elf, options.device, files)?;
        for source in &mut loaded.image.sources {
            source.path = as_given(&source.path);
        }
        loaded.warnings = (!warnings.is_empty()).then(|| with_paths_as_given(&warnings.join("\n")));
        loaded.compiler = Some(version.clone());
        Ok(loaded)
    }
}

fn job(
    sources: &[PathBuf],
    files: &dyn Files,
    options: &asm::Options,
    toolchain: &Toolchain,
) -> Result<Job, Error> {
    let first = sources.first().ok_or(Error::Usage("no program was given".into()))?;
    if !files.is_disk() {
        return Err(Error::in_file(first, "a compiler can build only files that are on the disk"));
    }
    let absolute = |path: &PathBuf| {
        std::path::absolute(Path::new(".").join(path)).map_err(|it| Error::unreadable(path, &it))
    };
    let source = |path: &PathBuf| {
        let cause = "with C, each file must be a source: .c, .cpp, .cc, .cxx, .S, .sx or .s";
        let language = Language::of(path).ok_or_else(|| Error::in_file(path, cause))?;
        // The compiler passes the bare name on as an argument.
        if path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"@")) {
            let cause = "a compiler takes a name that starts with @ for a file of flags; rename it";
            return Err(Error::in_file(path, cause));
        }
        Ok((absolute(path)?, language))
    };
    let find = |compiler: Compiler| {
        let (name, help) = (compiler.name(), compiler.how_to_get());
        let cause = format!("building it needs {name}, which is not on the PATH\n  help: {help}");
        compiler.find().ok_or_else(|| Error::in_file(first, cause))
    };
    let mut flags = toolchain.flags.clone();
    for (name, value) in &options.defines {
        flags
            .push(Flag::define(name, value.as_deref()).map_err(|it| Error::Usage(it.to_string()))?);
    }
    let job = Job {
        sources: sources.iter().map(source).collect::<Result<_, _>>()?,
        include: options.include_dirs.iter().map(absolute).collect::<Result<_, _>>()?,
        compiler: (toolchain.compiler, find(toolchain.compiler)?),
        gcc: find(Compiler::Gcc)?,
        device: options.device.name,
        flags,
    };
    if toolchain.compiler == Compiler::Clang && job.has_lto() {
        return Err(Error::in_file(
            first,
            "-flto needs avr-gcc: avr-ld cannot link clang's bitcode",
        ));
    }
    Ok(job)
}

fn hash(path: &Path, files: &dyn Files) -> Option<[u8; 32]> {
    Some(Sha256::digest(files.read(path).ok()?).into())
}

/// An absolute path from the current folder again, if it leads through that.
fn as_given(path: &Path) -> PathBuf {
    let here = std::env::current_dir().unwrap_or_default();
    image::with_slashes(path.strip_prefix(here).unwrap_or(path).to_owned())
}

/// As [`as_given`], for each path that starts a word of `text`.
fn with_paths_as_given(text: &str) -> String {
    let here = std::env::current_dir().unwrap_or_default().join("");
    let here = here.to_string_lossy();
    let text = text.strip_prefix(&*here).unwrap_or(text).to_owned();
    [" ", "\n"].iter().fold(text, |text, space| text.replace(&format!("{space}{here}"), space))
}
