//! Drawing. Nothing here changes the state.

// What the tabs share.
mod screen;
mod source;
mod syntax;
mod table;
mod text;

mod bars;
mod compare;
mod debugger;
mod help;
mod leakage;
mod memory;
mod profile;
mod trade_offs;

use ratatui::buffer::Buffer;
use ratatui::layout::Constraint::{Fill, Length};
use ratatui::layout::{Layout, Rect};
use ratatui::style::Stylize;
use ratatui::widgets::{Paragraph, Wrap};
use workbench::Inspection;

pub use self::help::line_count as help_lines;
pub use self::screen::Drawn;
use self::screen::Screen;
use crate::build::{Entry, NoFigures};
use crate::command::Command;
use crate::state::{App, Tab};

pub fn draw(buffer: &mut Buffer, app: &App, drawn: &mut Drawn) {
    let area = buffer.area;
    let screen = &mut Screen::new(buffer, drawn);
    let columns = usize::from(area.width.saturating_sub(screen.border_columns()).max(1));
    let rows_of = |text: &str| -> usize {
        text.lines().map(|line| line.chars().count().max(1).div_ceil(columns)).sum()
    };
    let problem_rows =
        app.problem.as_deref().map_or(0, |it| screen.pane_height(rows_of(it)).min(area.height / 2));
    let status = bars::status(app, area.width.into());
    // No key hides this, since every tab then shows a program that its source no longer gives.
    let staleness = app.selected_entry().into_iter().chain(&app.entries).find_map(Entry::staleness);
    let staleness = staleness.map(image::text::printable).unwrap_or_default();
    let heights = [
        Length(1),
        Fill(1),
        Length(problem_rows),
        Length(rows_of(&staleness).min(3) as u16),
        Length(status.is_some().into()),
        Length(1),
    ];
    let [tabs, body, problem, stale_lines, status_line, hints] =
        Layout::vertical(heights).areas(area);

    bars::draw_tabs(screen, tabs, app);
    match app.tab {
        Tab::TradeOffs => trade_offs::draw(screen, body, app),
        Tab::Profile => profile::draw(screen, body, app),
        Tab::Debugger => debugger::draw(screen, body, app),
        Tab::Memory => memory::draw(screen, body, app),
        Tab::Compare => compare::draw(screen, body, app),
        Tab::Leakage => leakage::draw(screen, body, app),
    }
    if let Some(text) = &app.problem {
        let title = (vec!["Problem (Esc hides it)".red().bold()], Some(Command::Escape));
        let inside = screen.pane_with_buttons(problem, [title]);
        screen.message(inside, text);
    }
    screen.render(Paragraph::new(&*staleness).wrap(Wrap { trim: true }).red().bold(), stale_lines);
    screen.lines(status_line, status);
    match &app.prompt {
        Some(prompt) => bars::draw_prompt(screen, hints, app, prompt),
        None => bars::draw_hints(screen, hints, app),
    }
    if let Some(first) = app.help {
        help::draw(screen, area, first, app);
    }
}

/// How many rows the cursor moves over, in the tabs that are one list.
pub fn row_count(app: &App) -> usize {
    let table = match app.tab {
        Tab::Memory => {
            app.selected_entry().and_then(|entry| entry.outcome.as_ref().ok()).map(memory::regions)
        }
        _ => compare::rows(app),
    };
    table.map_or(0, |table| table.rows.len())
}

/// `summary`, and then `error` unless the problem pane has that already.
fn explained(app: &App, summary: &str, error: &str) -> String {
    match app.is_problem(error) {
        true => format!("{summary} The problem is below."),
        false => format!("{summary}\n\n{error}"),
    }
}

/// The entry's figures. If it has none, draws why.
fn figures_or_reason<'a>(
    screen: &mut Screen<'_>,
    area: Rect,
    app: &App,
    entry: Option<&'a Entry>,
) -> Option<&'a Inspection> {
    let reason = match entry.map(|entry| (entry.variant.name(), &entry.outcome)) {
        Some((_, Ok(inspection))) => return Some(inspection),
        Some((name, Err(NoFigures::Pending))) => format!("Measuring {name}…"),
        Some((name, Err(NoFigures::Broken(error)))) => {
            let summary = format!(
                "{name} has no figures. If it builds, the debugger (3) can step through it."
            );
            explained(app, &summary, error)
        }
        Some((name, Err(NoFigures::Skipped(reason)))) => {
            format!("{name} is skipped, because {reason}")
        }
        None => "No variant is selected.".to_owned(),
    };
    screen.message(area, &reason);
    None
}
