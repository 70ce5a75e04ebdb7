//! Rebuilding, and saying what a save changed.

use workbench::{Error, Measurement, Phase};

use crate::job::Job;
use crate::state::{App, Entry, Setback, Tab};

impl App {
    pub fn rebuild(&mut self) -> Job {
        self.generation += 1;
        self.is_building = true;
        self.leakage.forget();
        if self.tab == Tab::Leakage {
            self.source_cursor = None;
        }
        Job::Build(self.project.clone())
    }

    pub(super) fn take_build(&mut self, outcome: Result<Vec<Entry>, Box<Error>>) {
        let is_first = self.entries.is_empty();
        self.is_building = false;
        self.requested.clear();
        self.details.clear();
        self.notice = None;
        self.entries = match outcome {
            Ok(entries) => entries,
            Err(error) => {
                self.problem = Some(error.to_string());
                return;
            }
        };
        self.problem = self.entries.iter().find_map(|entry| match &entry.outcome {
            Err(Setback::Broken(message)) => Some(format!("{}: {message}", entry.variant.name())),
            Ok(inspection) => inspection
                .measurement()
                .warnings
                .first()
                .map(|warning| format!("{}: {warning}", entry.variant.name())),
            Err(Setback::Skipped(_)) => None,
        });

        let mut changes = Vec::new();
        for now in self
            .entries
            .iter()
            .filter_map(|entry| entry.outcome.as_ref().ok())
            .map(|it| it.measurement())
        {
            let before = self.last_good.insert(now.variant.clone(), now.clone());
            let change =
                before.map(|before| differences(&before, now)).filter(|change| !change.is_empty());
            let is_selected = self.selected.as_ref() == Some(&now.variant);
            changes
                .extend(change.map(|change| (!is_selected, format!("{}: {change}", now.variant))));
        }
        changes.sort_by_key(|change| change.0);
        let changes: Vec<String> = changes.into_iter().map(|change| change.1).collect();
        let is_broken =
            self.entries.iter().any(|entry| matches!(entry.outcome, Err(Setback::Broken(_))));
        if !changes.is_empty() {
            self.notice = Some(changes.join("; "));
        } else if !is_first && !is_broken {
            self.notice = Some("Rebuilt: right, with no change in cycles or bytes".into());
        }
    }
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
