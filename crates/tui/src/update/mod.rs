//! How commands and replies change the state.

mod build;
mod debugger;
mod leakage;
mod lists;
mod prompt;

use workbench::{Phase, Scenario};

use crate::command::Command;
use crate::debugging::Debugging;
use crate::job::{Job, Reply};
use crate::state::{App, Tab};
use crate::view;

/// `index` moved by `by`, and kept among `count` items.
fn moved(index: usize, by: isize, count: usize) -> usize {
    index.saturating_add_signed(by).min(count.saturating_sub(1))
}

/// The item `by` places on from `current`, going round.
fn cycled<T: Copy + PartialEq>(items: &[T], current: T, by: isize) -> T {
    let index = items.iter().position(|&item| item == current).unwrap_or(0) as isize;
    items
        .get((index + by).rem_euclid(items.len().max(1) as isize) as usize)
        .copied()
        .unwrap_or(current)
}

impl App {
    /// Carries out a command, and gives the work that it starts.
    pub fn handle(&mut self, command: Command) -> Vec<Job> {
        self.is_untouched = false;
        let job = match command {
            Command::Quit => {
                self.is_done = true;
                None
            }
            command if self.prompt.is_some() => {
                self.edit_prompt(command);
                None
            }
            command if self.help.is_some() => {
                self.help = match command {
                    Command::Vertical(by) => {
                        self.help.map(|first| moved(first, by, view::help_lines(self)))
                    }
                    _ => None,
                };
                None
            }
            command => self.act(command),
        };
        job.into_iter().chain(self.reconcile()).collect()
    }

    /// Takes in the reply to a job of build number `generation`.
    pub fn receive(&mut self, generation: u64, reply: Reply) -> Vec<Job> {
        if generation != self.generation {
            return Vec::new();
        }
        match reply {
            Reply::Building(news) => {
                if let Some(rebuild) = self.take_news(news) {
                    return vec![rebuild];
                }
            }
            Reply::Profiled(name, details) => _ = self.details.insert(name, details),
            Reply::DebuggerOpened(name, routine, opened) => {
                self.take_debugger(name, routine, opened)
            }
            Reply::Moved(variant, debugger) => self.take_motion(&variant, *debugger),
            Reply::LeakageTested(request, outcome) => self.take_leak_test(request, outcome),
        }
        self.reconcile()
    }

    fn act(&mut self, command: Command) -> Option<Job> {
        match command {
            Command::Help => self.help = Some(0),
            Command::Escape if self.current_debugging().is_some_and(|it| it.running.is_some()) => {
                self.debugging.iter().for_each(Debugging::pause);
                self.queued.clear();
            }
            Command::Escape if self.problem.is_some() => self.problem = None,
            Command::Escape if self.source_cursor.is_some() => self.source_cursor = None,
            Command::Escape if self.tab == Tab::TradeOffs && self.filters.shows_only_plot => {
                self.filters.shows_only_plot = false;
            }
            Command::Escape => {
                (self.notice, self.filters.search) = (None, String::new());
                self.filters.unfolded.retain(|_| self.tab != Tab::TradeOffs);
            }
            Command::Show(tab) => self.show(tab),
            Command::NextTab(by) => self.show(cycled(self.tabs(), self.tab, by)),
            Command::NextVariant(by) => self.select_next(by),
            Command::Vertical(by) if self.tab == Tab::Debugger || self.source_cursor.is_some() => {
                return self.act(Command::MoveInSource(by));
            }
            Command::Vertical(by) => return self.act(Command::MoveInList(by)),
            Command::NextRoutine => {
                self.routine = cycled(&self.routines(), self.routine, 1);
                self.reset_cursors();
            }
            Command::NextScenario => {
                self.project.settings.scenario =
                    cycled(Scenario::all(), self.project.settings.scenario, 1);
                self.last_good.clear();
                self.has_built = false;
                return Some(self.rebuild());
            }
            Command::Mark => {
                self.marked =
                    self.selected.clone().filter(|name| self.marked.as_ref() != Some(name))
            }
            Command::Ask(question) => self.ask(question),
            Command::Edit(place) => self.ask_for_value_of(&place),
            Command::Go(motion) => self.queued.push_back(motion),
            command => match self.tab {
                Tab::TradeOffs => self.explore_table(command),
                Tab::Profile => self.explore_profile(&command),
                Tab::Debugger => return self.debug(&command),
                Tab::Memory | Tab::Compare => self.explore_list(&command),
                Tab::Leakage => self.explore_leakage(&command),
            },
        }
        None
    }

    fn show(&mut self, tab: Tab) {
        self.tab = tab;
        self.reset_cursors();
    }

    fn reset_cursors(&mut self) {
        (self.cursor, self.source_cursor, self.aside) = (0, None, None);
        self.queued.clear();
    }

    fn select_next(&mut self, by: isize) {
        let names = self.visible_names();
        let row = names.iter().position(|name| Some(name) == self.selected.as_ref()).unwrap_or(0);
        self.selected = names.get(moved(row, by, names.len())).cloned().or(self.selected.take());
        self.reset_cursors();
    }

    /// The selected variant's routines, as far as the tab can show them.
    fn routines(&self) -> Vec<Phase> {
        let Some(entry) = self.selected_entry() else { return Vec::new() };
        let has = |phase: &Phase| match &entry.outcome {
            _ if self.tab == Tab::Leakage && *phase == Phase::Setup => false,
            Ok(inspection) if ![Tab::Debugger, Tab::Leakage].contains(&self.tab) => {
                inspection.measurement().cycles.of(*phase).is_some()
            }
            _ => entry.variant.routine_names().contains(&phase.name()),
        };
        Phase::all().iter().copied().filter(has).collect()
    }

    /// Mends the selection, and asks for whatever the tab still lacks.
    fn reconcile(&mut self) -> Vec<Job> {
        self.mend_selection();
        let routines = self.routines();
        if !routines.is_empty() && !routines.contains(&self.routine) {
            self.routine = if routines.contains(&Phase::Encrypt) {
                Phase::Encrypt
            } else {
                routines[routines.len() - 1]
            };
        }
        self.stop_unwanted_leak_test();
        let shown = match self.tab {
            _ if self.selected_entry().is_some_and(|it| it.is_outdated) => return Vec::new(),
            Tab::Debugger => {
                return self
                    .open_debugger()
                    .or_else(|| self.move_as_queued())
                    .into_iter()
                    .collect();
            }
            Tab::Leakage => return self.start_leak_test().into_iter().collect(),
            Tab::Profile => [self.selected_entry(), None],
            Tab::Compare => [self.selected_entry(), self.other_entry()],
            Tab::TradeOffs | Tab::Memory => [None, None],
        };
        let mut inspections: Vec<_> = shown
            .into_iter()
            .flatten()
            .filter(|it| !it.is_outdated)
            .filter_map(|entry| entry.outcome.clone().ok())
            .collect();
        inspections
            .retain(|inspection| self.requested.insert(inspection.measurement().variant.clone()));
        inspections.into_iter().map(Job::Profile).collect()
    }
}
