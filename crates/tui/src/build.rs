//! Building every variant, or the program, from one state of the disk.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::SystemTime;

use rayon::prelude::*;
use workbench::program::{Exec, Launch, Loaded};
use workbench::{
    Debugger, Error, Inspection, Kind, Measurement, Prebuilt, Profile, Settings, Variant,
};

use crate::project::Project;
use crate::snapshot::{Contents, Snapshot, Stamp};
use crate::watch::{DEBOUNCE, Outline, Watch};

/// What a build tells as it goes, in this order.
pub enum News {
    Listed(Vec<Variant>),
    Measured(Box<Entry>),
    Finished(Box<Build>),
    /// A file changed meanwhile, so it gave up.
    Outdated,
}

pub struct Build {
    /// Why there are no variants.
    pub error: Option<Error>,
    pub program: Option<Result<Program, Error>>,
    pub watch: Arc<Watch>,
}

/// A program with no config, which has been run.
pub struct Program {
    pub profile: Profile,
    pub debugger: Debugger,
}

impl Program {
    fn run(name: &str, (loaded, launch): (Loaded, Launch)) -> Result<Self, Error> {
        let exec = Exec::new(&loaded, &launch, &[]).map_err(|it| Error::Usage(it.to_string()))?;
        Ok(Self {
            profile: Profile::of_program(name, &exec),
            debugger: Debugger::of_program(&exec),
        })
    }
}

/// A variant, as of the last build.
#[derive(Clone)]
pub struct Entry {
    pub variant: Variant,
    pub outcome: Result<Inspection, NoFigures>,
    /// Where its program comes from, if it is not assembled here.
    pub origin: Option<Origin>,
    /// Whether the build under way has yet to reach it.
    pub is_outdated: bool,
}

impl Entry {
    pub fn pending(variant: Variant) -> Self {
        Self { variant, outcome: Err(NoFigures::Pending), origin: None, is_outdated: true }
    }

    pub fn algorithm(&self) -> (Kind, &str) {
        (self.variant.kind(), self.variant.cipher())
    }

    pub fn measurement(&self) -> Option<&Measurement> {
        self.outcome.as_ref().ok().map(Inspection::measurement)
    }

    /// The warning, if its program is older than a source.
    pub fn staleness(&self) -> Option<&str> {
        self.origin.as_ref()?.staleness.as_deref()
    }

    /// The limits of its `budget` that it passes, if it passes any.
    pub fn over_budget(&self) -> Option<String> {
        let passed = &self.measurement()?.over_budget;
        (!passed.is_empty()).then(|| format!("over budget: {}", passed.join("; ")))
    }

    pub fn is_failing(&self) -> bool {
        self.is_broken() || self.over_budget().is_some()
    }

    pub fn is_broken(&self) -> bool {
        matches!(self.outcome, Err(NoFigures::Broken(_)))
    }
}

/// Why a variant was not measured.
#[derive(Clone)]
pub enum NoFigures {
    Pending,
    /// It does not build, or gives a wrong answer.
    Broken(String),
    Skipped(String),
}

/// A program that another tool built, with its sources as one build found them.
#[derive(Clone)]
pub struct Origin {
    pub files: Prebuilt,
    /// Its time and its bytes, which tell one linking from the next.
    pub link: (Option<SystemTime>, Contents),
    pub sources: BTreeMap<PathBuf, Contents>,
    /// The warning, if it is older than a source.
    pub staleness: Option<String>,
}

/// Builds `project`, starting with the variant called `first`, until `stop` is set.
///
/// It gives up if a file changes meanwhile, so no result is of code that has gone.
pub fn run(project: Project, first: Option<&str>, stop: &AtomicBool, tell: &(dyn Fn(News) + Sync)) {
    let snapshot = Arc::new(Snapshot::default());
    let goes_on = || {
        stop.fetch_or(!snapshot.is_current(), Ordering::Relaxed);
        !stop.load(Ordering::Relaxed)
    };
    let loaded = load(&project, &snapshot);
    let outline = Outline::of(&loaded);
    let error = loaded.map(|mut variants| {
        if goes_on() {
            tell(News::Listed(variants.clone()));
        }
        variants.sort_by_key(|variant| Some(variant.name()) != first);
        // A bridge hands them out in order, so the top of the table fills first.
        let wanted = variants.into_iter().take_while(|_| goes_on()).par_bridge();
        let entries = wanted.map(|variant| entry(variant, &project.settings, &snapshot));
        entries.filter(|_| goes_on()).for_each(|entry| tell(News::Measured(entry.into())));
    });
    let program =
        project.program.as_ref().map(|(name, open)| Program::run(name, open(&*snapshot)?));
    if goes_on() {
        let watch = Arc::new(Watch::new(project, snapshot, outline));
        tell(News::Finished(Build { error: error.err(), program, watch }.into()));
    } else {
        thread::sleep(DEBOUNCE);
        tell(News::Outdated);
    }
}

/// The variants, reading through `snapshot`.
fn load(project: &Project, snapshot: &Arc<Snapshot>) -> Result<Vec<Variant>, Error> {
    // Configs are read straight from the disk. So a first load only finds their paths, and the one
    // that counts comes after the snapshot has them.
    let mut loaded = Ok(Vec::new());
    for _ in 0..2 {
        loaded = (project.load)().map(|variants| {
            variants.into_iter().map(|it| it.reading_through(snapshot.clone())).collect()
        });
        if let Err(Error::File { path, .. }) = &loaded {
            _ = snapshot.contents(path);
        }
    }
    loaded
}

fn entry(variant: Variant, settings: &Settings, snapshot: &Snapshot) -> Entry {
    let origin = Prebuilt::of(&variant).map(|files| Origin {
        link: (
            Stamp::of(&files.program).and_then(|it| it.modified),
            snapshot.contents(&files.program),
        ),
        sources: files.sources.iter().map(|path| (path.clone(), snapshot.contents(path))).collect(),
        staleness: files.staleness(),
        files,
    });
    // Staleness has a line of its own.
    let note = origin.as_ref().and_then(|it| Some(format!("\n  note: {}", it.staleness.as_ref()?)));
    let outcome = Inspection::new(&variant, settings).map_err(|error| match error {
        Error::Unsuited(reason) => NoFigures::Skipped(reason),
        other => NoFigures::Broken(other.to_string().replace(&note.unwrap_or_default(), "")),
    });
    Entry { variant, outcome, origin, is_outdated: false }
}
