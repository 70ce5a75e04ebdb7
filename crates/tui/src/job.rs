//! Work that is too slow for the drawing thread, and what comes of it.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use workbench::{Debugger, Error, Inspection, Motion, Phase, Settings, Variant};

use crate::build::{self, News};
use crate::leakage::{Outcome, Request, Tested};
use crate::project::Project;
use crate::state::Details;

pub enum Job {
    /// With the variant to build first, and the flag that stops it.
    Build(Project, Option<String>, Arc<AtomicBool>),
    Profile(Inspection),
    /// The last field says in which routines to look for a failure first; `None` is any.
    OpenDebugger(Box<Variant>, Settings, Phase, Vec<Option<Phase>>),
    Move(String, Box<Debugger>, Motion, Arc<AtomicBool>),
    TestLeakage(Box<Variant>, Request, Arc<AtomicBool>),
}

pub enum Reply {
    Building(News),
    Profiled(String, Arc<Details>),
    DebuggerOpened(String, Phase, Result<Box<Debugger>, Error>),
    Moved(String, Box<Debugger>),
    /// A test that was stopped has no outcome.
    LeakageTested(Request, Option<Outcome>),
}

impl Job {
    /// Does the work. A build has many replies, and any other job one.
    pub fn run(self, reply: &(dyn Fn(Reply) + Sync)) {
        reply(match self {
            Self::Build(project, first, stop) => {
                let tell = |news| reply(Reply::Building(news));
                return build::run(project, first.as_deref(), &stop, &tell);
            }
            Self::Profile(inspection) => {
                let profiles =
                    Phase::all().iter().filter_map(|&phase| inspection.profile(phase)).collect();
                let (listing, loaded) = (inspection.listing(), inspection.loaded().clone());
                let details = Details { profiles, listing, loaded };
                Reply::Profiled(inspection.measurement().variant.clone(), Arc::new(details))
            }
            Self::OpenDebugger(variant, settings, routine, failures) => {
                let opened = open_debugger(&variant, &settings, routine, &failures);
                Reply::DebuggerOpened(variant.name().to_owned(), routine, opened.map(Box::new))
            }
            Self::Move(variant, mut debugger, motion, stop) => {
                debugger.go_while(motion, &|| !stop.load(Ordering::Relaxed));
                Reply::Moved(variant, debugger)
            }
            Self::TestLeakage(variant, request, stop) => {
                let outcome = Tested::run(&variant, &request, &stop);
                Reply::LeakageTested(request, outcome)
            }
        });
    }
}

/// Opens on the first of `failures` that there is, and else on `routine`'s last test case.
fn open_debugger(
    variant: &Variant,
    settings: &Settings,
    routine: Phase,
    failures: &[Option<Phase>],
) -> Result<Debugger, Error> {
    let at_failure = |&within| Debugger::at_failure(variant, settings, within).transpose();
    failures
        .iter()
        .find_map(at_failure)
        .unwrap_or_else(|| Debugger::with_settings(variant, settings, routine))
}
