//! The table of figures, the plot, and the details of the chosen row.

mod axis;
mod notes;
mod plot;
mod points;

use image::text::printable;
use ratatui::layout::Constraint::{Fill, Length};
use ratatui::layout::{Layout, Rect};
use ratatui::style::{Style, Stylize};
use ratatui::text::{Line, Span};
use report::{Cell, Table};
use workbench::{Kind, Scenario};

use super::screen::Screen;
use super::table::{self, Look};
use super::text::{ACCENT, CURSOR};
use crate::build::{Entry, NoFigures};
use crate::column::Column;
use crate::command::Command;
use crate::rows::Row;
use crate::state::App;

/// From this many columns, the plot goes beside the table.
const WIDE: u16 = 120;
const NARROWEST_TABLE: u16 = 78;
/// From this many columns, the table has room for more than the main figures.
const WIDE_TABLE: u16 = 96;
const FEWEST_PLOT_ROWS: u16 = 9;

pub fn draw(screen: &mut Screen<'_>, area: Rect, app: &App) {
    let (rows, listed) = (app.rows(), app.folded_rows());
    let details_rows = screen.pane_height(match area {
        _ if area.height < 16 => 2,
        _ if area.width < WIDE => 4,
        _ => 3,
    });
    let [top, details] = Layout::vertical([Fill(1), Length(details_rows)]).areas(area);
    let table_rows = screen.pane_height(listed.len() + 1);
    let [list, plot] = if app.filters.shows_only_plot {
        [Rect::ZERO, top]
    } else if !rows.is_empty() && table_rows + FEWEST_PLOT_ROWS.max(top.height / 2) <= top.height {
        Layout::vertical([Length(table_rows), Fill(1)]).areas(top)
    } else if area.width >= WIDE {
        let columns = (area.width / 8 * 5).clamp(NARROWEST_TABLE, 120);
        Layout::horizontal([Length(columns), Fill(1)]).spacing(screen.gap()).areas(top)
    } else {
        [top, Rect::ZERO]
    };

    let choice = app.choice();
    let cursor = listed.iter().position(|row| choice.is_some() && row.choice() == choice);
    let inside = screen.pane(list, title(app, &rows));
    if rows.is_empty() {
        screen.message(inside, &why_empty(app));
    } else {
        draw_table(screen, inside, app, &listed, &rows, cursor);
    }
    plot::draw(screen, plot, app, &rows, cursor.map(|cursor| listed[cursor]));
    if let Some(cursor) = cursor {
        let (title, text) = notes::details(
            app,
            listed[cursor],
            &rows,
            (area.width - screen.border_columns()).into(),
        );
        let inside = screen.pane(details, title);
        screen.message(inside, &text);
    }
}

fn why_empty(app: &App) -> String {
    let skipped = app.entries.iter().map(|entry| match &entry.outcome {
        Err(NoFigures::Skipped(reason)) => {
            Some(format!("{} is skipped, because {reason}", entry.variant.name()))
        }
        _ => None,
    });
    match skipped.collect::<Option<Vec<_>>>() {
        _ if app.entries.is_empty() && app.is_building() => "Reading the configs…".into(),
        _ if app.entries.is_empty() => "Nothing is built, because a config does not load.".into(),
        Some(reasons) => format!("{}\n\nc changes the scenario.", reasons.join("\n")),
        None => "No variant matches. Esc clears the search; f and m change the limits.".into(),
    }
}

fn title(app: &App, rows: &[Row<'_>]) -> String {
    let filters = &app.filters;
    let shown = rows.iter().filter(|row| matches!(row, Row::Variant(_))).count();
    let left_out = app.entries.iter().filter(|entry| app.is_searched_for(entry)).count() - shown;
    let order = match app.sorted_by() {
        Column::PerByte | Column::Throughput => "fastest first".into(),
        Column::Variant => "by name".into(),
        column => format!("by {}", column.title()),
    };
    let parts = [
        Some(format!("Scenario {}", app.project.settings.scenario)),
        (!filters.search.is_empty()).then(|| format!("/{}", filters.search)),
        filters.max_flash.map(|bytes| format!("flash ≤ {bytes}")),
        filters.max_sram.map(|bytes| format!("SRAM ≤ {bytes}")),
        (left_out > 0).then(|| format!("{left_out} left out")),
    ];
    let count = match rows.iter().filter(|row| matches!(row, Row::Heading(_))).count() {
        _ if shown < 2 => String::new(),
        0 | 1 => format!(": {shown} variants, {order}"),
        algorithms => format!(": {shown} variants of {algorithms} algorithms, {order}"),
    };
    Vec::from_iter(parts.into_iter().flatten()).join(", ") + &count
}

fn draw_table(
    screen: &mut Screen<'_>,
    area: Rect,
    app: &App,
    listed: &[Row<'_>],
    rows: &[Row<'_>],
    cursor: Option<usize>,
) {
    let sorted_by = app.sorted_by();
    let mut columns = app.columns();
    columns.retain(|&column| match column {
        _ if column == sorted_by => true,
        Column::Decrypt | Column::Setup => area.width >= WIDE_TABLE,
        // A bare call's total is for however many blocks it takes, and so does not compare.
        Column::Total => {
            area.width >= WIDE_TABLE && app.project.settings.scenario != Scenario::Core
        }
        Column::Throughput => area.width >= WIDE_TABLE + 16,
        _ => true,
    });
    let heading = |&column: &Column| {
        let title = format!("{}{}", if column == sorted_by { "▾" } else { "" }, column.title());
        if column == Column::Variant {
            report::Column::text(title)
        } else {
            report::Column::number(title)
        }
    };
    let mut table = Table::new(columns.iter().map(heading).chain([report::Column::text("notes")]));
    for &row in listed {
        let cell = |&column: &Column| match (column, row) {
            (Column::Variant, Row::More(_, count)) => format!("  ▸ {count} more").into(),
            (_, Row::More(..)) => " ".into(),
            (Column::Variant, Row::Paper(_, it)) => format!("  {} {}", it.cipher, it.name).into(),
            (Column::Variant, _) if app.marked.as_deref() == Some(row.name()) => {
                format!("A {}", row.name()).into()
            }
            (Column::Variant, _) => format!("  {}", row.name()).into(),
            _ => app
                .figure(row, column)
                .map_or(Cell::Empty, |it| Cell::Decimal(it, column.decimals())),
        };
        table.push(columns.iter().map(cell).chain([notes::in_brief(row, rows).into()]));
    }
    let look_of = |index: usize| {
        let style = match listed[index] {
            Row::Heading(entry) => return Look::Heading(group_heading(entry, rows)),
            Row::More(first, _) => {
                let style = if Some(index) == cursor { CURSOR } else { Style::new().dim() };
                return Look::Row(style, Command::Unfold(first.variant.cipher().into()));
            }
            _ if Some(index) == cursor => CURSOR,
            Row::Paper(..) => Style::new().italic().cyan(),
            Row::Variant(it) if it.is_outdated => Style::new().dim(),
            Row::Variant(it) if it.is_failing() => Style::new().red().bold(),
            Row::Variant(_) => Style::new(),
        };
        let choice = listed[index].choice().filter(|_| Some(index) != cursor);
        Look::Row(style, choice.map_or(Command::Enter, Command::Choose))
    };
    let titles = table::draw(screen, area, "variants", &table, cursor.unwrap_or(0), look_of);
    for (place, column) in titles.into_iter().zip(columns) {
        screen.on_click(place, Command::SortBy(column));
    }
}

/// The algorithm's name and kind, and what its `cycles` are for.
fn group_heading(first: &Entry, rows: &[Row<'_>]) -> Line<'static> {
    let (kind, name) = first.algorithm();
    let what = match kind {
        Kind::Block => "block cipher",
        Kind::Stream => "stream cipher",
        Kind::Aead => "authenticated encryption",
        other => other.name(),
    };
    let own = rows.iter().filter(|row| row.algorithm() == (kind, name));
    let work = own.filter_map(|row| row.measurement()).next().map(|it| match it.lengths.first() {
        Some(at) => format!("; cycles for {} bytes", at.bytes + at.ad_bytes),
        None if kind == Kind::Block => match it.block_bytes {
            Some(bytes) => format!("; cycles for one block of {bytes} bytes"),
            None => "; cycles for one block".into(),
        },
        None => "; cycles for one call".into(),
    });
    let about = format!("  {what}{}", work.unwrap_or_default());
    Line::from(vec![Span::styled(printable(name).into_owned(), ACCENT), about.dim()])
}
