//! The top of each of a profile's lists, on one screen.

use std::cmp::Reverse;

use workbench::{Listing, Profile};

use super::{functions, interrupts, labels, percent, summary};
use crate::{Cell, Column, Table, format};

/// A terminal's 24, less a line for a note and one for the prompt.
const MOST_LINES: usize = 22;
const MOST_ROWS: usize = 8;
const MOST_NAME_COLUMNS: usize = 40;

/// `heading`, how a whole run went, and the functions, labels and lines that took the most cycles.
pub fn digest(heading: &str, profile: &Profile, listing: &Listing) -> String {
    let head = Table { caption: Some(heading.into()), notes: summary(profile), ..Table::default() };
    let mut by_function = Table { caption: None, ..functions(profile) };
    by_function.rows.sort_by_key(|cells| Reverse(count(&cells[2])));
    let mut by_label = labels(profile);
    by_label.rows.sort_by_key(|cells| Reverse(count(&cells[2])));
    // Compiled code has no labels but its functions'.
    if profile.run.is_some() || by_label.rows.len() <= by_function.rows.len() {
        by_label.rows.clear();
    }
    let mut tables = [interrupts(profile), by_function, by_label, hottest_lines(profile, listing)];
    for cell in tables.iter_mut().flat_map(|table| &mut table.rows).flatten() {
        if let Cell::Text(text) = cell
            && let Some((end, _)) = text.char_indices().nth(MOST_NAME_COLUMNS)
        {
            text.replace_range(end.., "…");
        }
    }
    let with_rows = |rows: usize| {
        let cut = |table: &Table| Table {
            rows: table.rows.iter().take(rows).cloned().collect(),
            ..table.clone()
        };
        let tables = tables.iter().filter(|table| !table.rows.is_empty()).map(cut);
        Vec::from_iter([head.clone()].into_iter().chain(tables).map(|it| format::terminal(&it)))
            .join("\n")
    };
    let fitting = (2..=MOST_ROWS).rev().map(with_rows).find(|it| it.lines().count() <= MOST_LINES);
    fitting.unwrap_or_else(|| with_rows(1))
}

fn count(cell: &Cell) -> u64 {
    if let Cell::Integer(count) = cell { *count } else { 0 }
}

fn hottest_lines(profile: &Profile, listing: &Listing) -> Table {
    let mut table = Table::titled(&["hottest line"], &["count", "cycles", "%"]);
    table.columns.push(Column::text("source"));
    // A macro's cycles are on its own lines too, so its calls would count them twice.
    let lines = listing.lines().iter().filter(|line| line.expansion.is_empty());
    let mut costs = Vec::from_iter(lines.filter_map(|line| Some((line, line.cost(profile)?))));
    costs.sort_by_key(|(_, cost)| Reverse(cost.cycles));
    for (line, cost) in costs.into_iter().take(MOST_ROWS) {
        let hottest = profile.instructions.iter().find(|it| line.addresses.contains(&it.address));
        let place = hottest.and_then(|it| it.source.as_deref()?.rsplit(['/', '\\']).next());
        table.push([
            place.unwrap_or(&line.position).into(),
            cost.count.into(),
            cost.cycles.into(),
            percent(cost.cycles, profile),
            line.without_comment().trim().into(),
        ]);
    }
    table
}
