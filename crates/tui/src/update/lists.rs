//! The commands of the tabs that are mostly a list: trade-offs, profile, memory and compare.

use workbench::Kind;

use super::{cycled, moved};
use crate::command::Command;
use crate::rows::Row;
use crate::state::{App, Choice, Cost, Tab};
use crate::view;

impl App {
    /// The rows that the table's cursor can be on.
    fn choices(&self) -> Vec<Choice> {
        self.folded_rows().into_iter().filter_map(Row::choice).collect()
    }

    /// Keeps the selection on a row that is listed.
    pub(super) fn mend_selection(&mut self) {
        let names = self.visible_names();
        if self.is_untouched && self.is_folding() {
            self.selected = names.first().cloned();
        } else if !self.selected.as_ref().is_some_and(|name| names.contains(name)) {
            // At the start, this is the first variant that the user named.
            let mut in_order = self.entries.iter().map(|it| it.variant.name().to_owned());
            self.selected = in_order.find(|name| names.contains(name)).or(self.selected.take());
        }
        self.aside = self.aside.take().filter(|it| self.choices().contains(it));
    }

    pub(super) fn explore_table(&mut self, command: Command) {
        match command {
            Command::Enter => match &self.aside {
                None => self.show(Tab::Profile),
                Some(Choice::More(algorithm)) => {
                    self.explore_table(Command::Unfold(algorithm.clone()))
                }
                Some(_) => {}
            },
            Command::Unfold(algorithm) => {
                let is_own = |row: &Row<'_>| matches!(row, Row::Variant(it) if it.variant.cipher() == algorithm);
                let first = self.rows().into_iter().find(is_own).map(|row| row.name().to_owned());
                (self.selected, self.aside) = (first, None);
                self.filters.unfolded.insert(algorithm);
            }
            Command::Choose(Choice::Variant(name)) => {
                (self.selected, self.aside) = (Some(name), None)
            }
            Command::Choose(other) => self.aside = Some(other),
            Command::MoveInList(by) => {
                let (choices, now) = (self.choices(), self.choice());
                let row = choices.iter().position(|it| Some(it) == now.as_ref()).unwrap_or(0);
                if let Some(next) = choices.get(moved(row, by, choices.len())) {
                    self.explore_table(Command::Choose(next.clone()));
                }
            }
            Command::SortBy(column) => self.filters.sort = column,
            Command::Horizontal(by) => {
                self.filters.sort = cycled(&self.columns(), self.sorted_by(), by)
            }
            Command::TogglePublished => self.filters.shows_published ^= true,
            Command::ToggleGroups => self.filters.is_one_list ^= true,
            Command::TogglePlot => self.filters.shows_only_plot ^= true,
            Command::NextAxis => {
                // A function's speed is its latency already.
                let costs: &[Cost] = match self.kind() {
                    Some(Kind::Function) => &[Cost::Flash, Cost::Sram],
                    _ => &[Cost::Flash, Cost::Latency, Cost::Sram],
                };
                self.filters.cost = cycled(costs, self.filters.cost, 1);
            }
            _ => {}
        }
    }

    pub(super) fn explore_profile(&mut self, command: &Command) {
        let details = self.selected_details();
        let profile = details.and_then(|details| details.profile(self.routine));
        let rows = profile.map_or(0, |it| self.breakdown.addresses(it).len());
        let lines = details.map_or(0, |it| it.listing.lines().len());
        let line = self.source_cursor.or(self.profile_line());
        (self.cursor, self.source_cursor) = match *command {
            Command::Enter => (self.cursor, self.source_cursor.xor(line)),
            Command::MoveInList(by) => (moved(self.cursor, by, rows), None),
            Command::PickRow(row) => (moved(row, 0, rows), None),
            Command::MoveInSource(by) => (self.cursor, line.map(|line| moved(line, by, lines))),
            Command::PickLine(line) => (self.cursor, Some(moved(line, 0, lines))),
            Command::Horizontal(by) => {
                self.breakdown = cycled(self.breakdowns(), self.breakdown, by);
                (0, None)
            }
            Command::List(breakdown) => {
                self.breakdown = breakdown;
                (0, None)
            }
            _ => return,
        };
    }

    pub(super) fn explore_list(&mut self, command: &Command) {
        match *command {
            Command::MoveInList(by) => self.cursor = moved(self.cursor, by, view::row_count(self)),
            Command::PickRow(row) => self.cursor = moved(row, 0, view::row_count(self)),
            Command::Horizontal(by) => self.select_next(by),
            _ => {}
        }
    }
}
