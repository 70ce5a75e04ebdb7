//! Rebuilding, and saying what a save changed.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use workbench::{Error, Measurement, Phase, Variant};

use crate::build::{Build, Entry, News, NoFigures, Program};
use crate::debugging::Debugging;
use crate::job::Job;
use crate::state::{App, Details, Tab};

impl App {
    pub fn rebuild(&mut self) -> Job {
        self.generation += 1;
        let stop = Arc::new(AtomicBool::new(false));
        if let Some(earlier) = self.building.replace(stop.clone()) {
            earlier.store(true, Ordering::Relaxed);
        }
        self.entries.iter_mut().for_each(|entry| entry.is_outdated = true);
        self.debugging.iter().for_each(Debugging::pause);
        (self.watch, self.debugger_request) = (None, None);
        self.leakage.forget();
        if self.tab == Tab::Leakage {
            self.source_cursor = None;
        }
        Job::Build(self.project.clone(), self.selected.clone(), stop)
    }

    pub(super) fn take_news(&mut self, news: News) -> Option<Job> {
        match news {
            News::Listed(variants) => self.take_list(variants),
            News::Measured(entry) => self.take_entry(*entry),
            News::Finished(build) => self.take_build(*build),
            News::Outdated => return Some(self.rebuild()),
        }
        None
    }

    /// Each variant keeps its old figures until its new ones come.
    fn take_list(&mut self, variants: Vec<Variant>) {
        let entry =
            |it: Variant| self.entry(Some(it.name())).cloned().unwrap_or(Entry::pending(it));
        self.entries = variants.into_iter().map(entry).collect();
    }

    fn take_entry(&mut self, entry: Entry) {
        let name = entry.variant.name();
        self.requested.remove(name);
        self.details.remove(name);
        if let Some(old) = self.entries.iter_mut().find(|it| it.variant.name() == name) {
            *old = entry;
        }
        self.compare_with_first_sources();
    }

    fn take_build(&mut self, build: Build) {
        let is_first = !std::mem::replace(&mut self.has_built, true);
        (self.building, self.watch) = (None, Some(build.watch));
        if let Some(program) = build.program {
            self.details.clear();
            return self.take_program(program);
        }
        self.problem = build.error.map(|error| error.to_string());
        if self.problem.is_some() {
            self.entries.clear();
            self.details.clear();
        }
        let mut broken_first =
            self.entries.iter().filter(|entry| entry.is_broken()).chain(&self.entries);
        self.problem = self.problem.take().or(broken_first.find_map(problem_of));
        let all_had_figures = self.entries.iter().all(|entry| {
            entry.outcome.is_err() || self.last_good.contains_key(entry.variant.name())
        });
        self.notice =
            self.changes().or_else(|| self.verdict(all_had_figures).filter(|_| !is_first));
    }

    fn take_program(&mut self, program: Result<Program, Error>) {
        let Program { profile, debugger } = match program {
            Ok(program) => program,
            Err(error) => return (self.problem, self.notice) = (Some(error.to_string()), None),
        };
        let (name, run) = (profile.variant.clone(), profile.run.as_ref());
        self.problem = run.and_then(|run| run.error.clone()).or(debugger.loaded().warnings.clone());
        self.notice = run.map(|run| run.warnings.join("; ")).filter(|it| !it.is_empty());
        let (listing, loaded) = (debugger.listing().clone(), debugger.loaded().clone());
        let details = Details { profiles: vec![profile], listing, loaded };
        self.details.insert(name.clone(), Arc::new(details));
        self.debugger_request = Some(((name.clone(), Phase::Program, self.generation), None));
        self.take_debugger(name, Phase::Program, Ok(Box::new(debugger)));
    }

    /// Marks a program stale if a source's text has changed and it has not, whatever their times.
    fn compare_with_first_sources(&mut self) {
        let measured = self.entries.iter_mut().filter(|entry| !entry.is_outdated);
        for origin in measured.filter_map(|entry| entry.origin.as_mut()) {
            let first =
                self.origins.entry(origin.files.program.clone()).or_insert_with(|| origin.clone());
            if first.link != origin.link {
                first.clone_from(origin);
            }
            let changed =
                first.sources.iter().filter(|&(path, text)| origin.sources.get(path) != Some(text));
            // A header that is no longer found may only have lost its `#include`.
            let changed = changed
                .map(|(path, _)| path)
                .min_by_key(|&path| !origin.sources.contains_key(path));
            if let (None, Some(path)) = (&origin.staleness, changed) {
                origin.staleness = Some(origin.files.outdated_by(path));
            }
        }
    }

    /// The figures that differ from the last good ones, which they replace.
    fn changes(&mut self) -> Option<String> {
        let mut changes = Vec::new();
        for inspection in self.entries.iter().filter_map(|entry| entry.outcome.as_ref().ok()) {
            let now = inspection.measurement();
            let before = self.last_good.insert(now.variant.clone(), now.clone());
            let change =
                before.map(|before| differences(&before, now)).filter(|change| !change.is_empty());
            let is_selected = self.selected.as_ref() == Some(&now.variant);
            changes
                .extend(change.map(|change| (!is_selected, format!("{}: {change}", now.variant))));
        }
        changes.sort_by_key(|change| change.0);
        changes.into_iter().map(|change| change.1).reduce(|all, next| format!("{all}; {next}"))
    }

    /// What can be said of a build that changed no figure. It is "right" only if all was checked.
    fn verdict(&self, all_had_figures: bool) -> Option<String> {
        let is_in_doubt = |entry: &Entry| entry.is_broken() || entry.staleness().is_some();
        if self.entries.is_empty() || self.entries.iter().any(is_in_doubt) {
            return None;
        }
        if let Some((name, reason)) = self.entries.iter().find_map(|entry| match &entry.outcome {
            Err(NoFigures::Skipped(reason)) => Some((entry.variant.name(), reason)),
            _ => None,
        }) {
            return Some(format!("Rebuilt, but {name} is not checked: {reason}"));
        }
        let mut programs =
            self.entries.iter().filter_map(|entry| Some(&entry.origin.as_ref()?.files));
        let subject = match programs.find(|files| files.sources.is_empty()) {
            Some(files) => format!("Read {} (no source found)", files.program.display()),
            None => "Rebuilt".into(),
        };
        let change = if all_had_figures { ", with no change in cycles or bytes" } else { "" };
        Some(format!("{subject}: right{change}"))
    }
}

/// Its error, its overrun of a budget, or its first warning. Staleness has a line of its own.
fn problem_of(entry: &Entry) -> Option<String> {
    let text = match &entry.outcome {
        Err(NoFigures::Broken(message)) => message,
        Ok(_) if entry.over_budget().is_some() => &entry.over_budget()?,
        Ok(inspection) => inspection
            .measurement()
            .warnings
            .iter()
            .find(|&warning| Some(warning.as_str()) != entry.staleness())?,
        Err(NoFigures::Skipped(_) | NoFigures::Pending) => return None,
    };
    Some(format!("{}: {text}", entry.variant.name()))
}

fn differences(before: &Measurement, now: &Measurement) -> String {
    let cycles = Phase::all().iter().filter_map(|&phase| {
        Some((phase.name(), before.cycles.of(phase)?.0, now.cycles.of(phase)?.0))
    });
    let bytes = [
        ("flash", before.flash.total, now.flash.total),
        ("SRAM", before.sram.total, now.sram.total),
    ];
    let figures = cycles.chain(bytes.map(|(name, before, now)| (name, before.into(), now.into())));
    let changed = figures.filter(|(_, before, now)| before != now);
    changed
        .map(|(name, before, now)| format!("{name} {now} ({:+})", now as i64 - before as i64))
        .collect::<Vec<_>>()
        .join(", ")
}
