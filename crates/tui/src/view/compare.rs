//! Two variants side by side.

use ratatui::layout::Constraint::{Fill, Length};
use ratatui::layout::{Layout, Rect};
use ratatui::style::{Style, Stylize};
use ratatui::text::Line;
use report::{Cell, Column, Table};
use workbench::{Measurement, Phase, Profile};

use super::figures_or_reason;
use super::screen::Screen;
use super::table::{self, Look};
use super::text::CURSOR;
use crate::build::Entry;
use crate::command::Command;
use crate::state::App;

fn figures(row: &Measurement, per_byte: bool) -> Vec<(String, Option<u64>)> {
    let cycles = Phase::all().iter().map(|&phase| {
        (format!("{} cycles", phase.name()), row.cycles.of(phase).map(|cycles| cycles.0))
    });
    let rounded = |figure: Option<f64>| figure.map(|figure| figure.round() as u64);
    let speeds = [
        ("cycles a block", rounded(row.cycles_per_block)),
        ("cycles a byte", rounded(row.cycles_per_byte.filter(|_| per_byte))),
        ("bits a second", rounded(row.throughput_bps)),
    ];
    let (flash, sram) = (row.flash, row.sram);
    let bytes = [
        ("flash bytes", flash.total),
        ("  code", flash.code),
        ("  tables", flash.tables),
        ("  padding", flash.padding),
        ("SRAM bytes", sram.total),
        ("  data", sram.data),
        ("  gaps", sram.padding),
        ("  stack", sram.stack),
    ];
    cycles
        .chain(
            speeds
                .into_iter()
                .chain(bytes.map(|(name, bytes)| (name, Some(bytes.into()))))
                .map(|(name, figure)| (name.to_owned(), figure)),
        )
        .collect()
}

fn push(table: &mut Table, name: &str, a: Option<u64>, b: Option<u64>) {
    let change = a.zip(b).filter(|(a, b)| a != b);
    let difference = change.map(|(a, b)| format!("{:+}", b as i64 - a as i64));
    let ratio = change
        .filter(|&(a, _)| a > 0)
        .map(|(a, b)| format!("{:+.1}%", 100.0 * (b as f64 / a as f64 - 1.0)));
    if a.or(b).is_some() {
        table.push([name.into(), a.into(), b.into(), difference.into(), Cell::from(ratio)]);
    }
}

/// The figures of both, then each function's own cycles in the chosen routine.
pub fn rows(app: &App) -> Option<Table> {
    let entries = [app.other_entry()?, app.selected_entry()?];
    let per_byte = entries.iter().any(|entry| entry.variant.kind().takes_message());
    let [a, b] = entries.map(|entry| {
        entry.outcome.as_ref().ok().map(|inspection| figures(inspection.measurement(), per_byte))
    });
    let mut table = Table::new(
        [Column::text("")].into_iter().chain(["A", "B", "B - A", "change"].map(Column::number)),
    );
    for ((name, a), (_, b)) in a?.into_iter().zip(b?) {
        push(&mut table, &name, a, b);
    }
    // Between kinds, one main routine stands against the other.
    let main = |entry: &Entry| entry.variant.kind().main_routine();
    let routines =
        entries.map(|it| if app.routine == main(entries[1]) { main(it) } else { app.routine });
    let profiles: [Option<&Profile>; 2] =
        [0, 1].map(|side| app.details_of(entries[side])?.profile(routines[side]));
    let functions = || profiles.into_iter().flatten().flat_map(|profile| &profile.functions);
    let heading = match routines {
        [Phase::Function, Phase::Function] => "cycles in each function".into(),
        [a, b] if a == b => format!("{} cycles in each function", a.name()),
        [a, b] => format!("{} and {}, by function", a.name(), b.name()),
    };
    table.push([heading.as_str(), " ", " ", " ", " "].map(Cell::from));
    for (index, function) in functions().enumerate() {
        if functions().take(index).all(|earlier| earlier.name != function.name) {
            let [a, b] = profiles.map(|it| {
                Some(it?.functions.iter().find(|own| own.name == function.name)?.self_cycles.0)
            });
            push(&mut table, &format!("  {}", function.name), a, b);
        }
    }
    Some(table)
}

pub fn draw(screen: &mut Screen<'_>, area: Rect, app: &App) {
    let Some(b) = figures_or_reason(screen, area, app, app.selected_entry()) else { return };
    if app.other_entry().is_none() {
        return screen
            .message(area, "Comparing takes two variants. Name both when you start the TUI.");
    }
    let (Some(a), Some(table)) =
        (figures_or_reason(screen, area, app, app.other_entry()), rows(app))
    else {
        return;
    };
    let [first, second, rest] = Layout::vertical([Length(1), Length(1), Fill(1)]).areas(area);
    for (letter, inspection, line) in [("A", a, first), ("B", b, second)] {
        let row = inspection.measurement();
        let label = row.label.as_ref().map(|label| format!(": {label}")).unwrap_or_default();
        let length = row.lengths.first().map(|at| format!(", {} bytes", at.bytes));
        let blocks = (row.blocks > 1).then(|| format!(", {} blocks a call", row.blocks));
        let length = length.or(blocks).unwrap_or_default();
        let text = format!("{letter}  {} ({}{length}){label}", row.variant, row.device);
        screen.render(Line::from(image::text::printable(&text)).bold(), line);
    }
    let inside = screen.pane(rest, "Differences");
    table::draw(screen, inside, "differences", &table, app.cursor, |index| {
        let (name, change) = (table.rows[index][0].to_string(), table.rows[index][3].to_string());
        let style = match change.chars().next() {
            _ if index == app.cursor => CURSOR,
            Some(sign @ ('+' | '-')) if (sign == '+') == (name == "bits a second") => {
                Style::new().green()
            }
            Some('+' | '-') => Style::new().red(),
            _ => Style::new(),
        };
        Look::Row(style, Command::PickRow(index))
    });
}
