//! Work that is too slow for the drawing thread, and what comes of it.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use rayon::prelude::*;
use workbench::{Debugger, Error, Inspection, Motion, Phase, Settings, Variant};

use crate::Project;
use crate::leakage::{Outcome, Request, Tested};
use crate::state::{Details, Entry, Setback};

pub enum Job {
    Build(Project),
    Profile(Inspection),
    OpenDebugger(Box<Variant>, Settings, Phase),
    Move(Box<Debugger>, Motion),
    TestLeakage(Box<Variant>, Request, Arc<AtomicBool>),
}

pub enum Reply {
    Built(Result<Vec<Entry>, Box<Error>>),
    Profiled(String, Arc<Details>),
    DebuggerOpened(String, Phase, Result<Box<Debugger>, String>),
    Moved(Box<Debugger>),
    /// A test that was stopped has no outcome.
    LeakageTested(Request, Option<Outcome>),
}

impl Job {
    pub fn run(self) -> Reply {
        match self {
            Self::Build(project) => {
                Reply::Built((project.load)().map_err(Box::new).map(|variants| {
                    variants
                        .into_par_iter()
                        .with_max_len(1)
                        .map(|variant| build(variant, &project.settings))
                        .collect()
                }))
            }
            Self::Profile(inspection) => {
                let profiles =
                    Phase::all().iter().filter_map(|&phase| inspection.profile(phase)).collect();
                let details = Details { profiles, listing: inspection.listing() };
                Reply::Profiled(inspection.measurement().variant.clone(), Arc::new(details))
            }
            Self::OpenDebugger(variant, settings, routine) => {
                let opened = Debugger::new(&variant, settings.device, routine);
                Reply::DebuggerOpened(
                    variant.name().to_owned(),
                    routine,
                    opened.map(Box::new).map_err(|error| error.to_string()),
                )
            }
            Self::Move(mut debugger, motion) => {
                debugger.go(motion);
                Reply::Moved(debugger)
            }
            Self::TestLeakage(variant, request, stop) => {
                let outcome = Tested::run(&variant, &request, &stop);
                Reply::LeakageTested(request, outcome)
            }
        }
    }
}

fn build(variant: Variant, settings: &Settings) -> Entry {
    let outcome = Inspection::new(&variant, settings).map_err(|error| match error {
        Error::Unsuited(reason) => Setback::Skipped(reason),
        other => Setback::Broken(other.to_string()),
    });
    Entry { files: variant.files_on_disk(), variant, outcome }
}
