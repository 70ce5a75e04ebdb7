//! What the tab is for, and its keys.

use ratatui::layout::{Constraint, Rect};
use ratatui::style::Stylize;
use ratatui::text::{Line, Span};
use ratatui::widgets::{Block, BorderType, Clear, Padding, Paragraph};

use super::screen::Screen;
use super::text::ACCENT;
use crate::bindings::bindings;
use crate::command::Command;
use crate::state::{App, Tab};

const WIDTH: u16 = 80;

/// What a tab shows, and what a click does there.
fn about(tab: Tab) -> (&'static str, &'static str) {
    match tab {
        Tab::TradeOffs => (
            "how fast and how small each variant is. A save measures again.",
            "a row or a point to select it, or a column's title to sort",
        ),
        Tab::Profile => ("where the cycles of one run go.", "a list, a row or a line"),
        Tab::Debugger => (
            "one run, forwards or backwards. What a step changed is lit.",
            "a value to edit it, a line's margin for a breakpoint, or a call",
        ),
        Tab::Memory => ("where the bytes of flash and SRAM go.", "a region, in the list or a map"),
        Tab::Compare => ("two variants, by figure and by function.", "a row"),
        Tab::Leakage => ("a t-test on simulated power traces.", "a peak or a line"),
    }
}

fn lines(app: &App) -> Vec<Line<'static>> {
    let entry = |(keys, meaning): (&str, &str), width: usize| {
        [Span::styled(format!("{keys:>9} "), ACCENT), format!("{meaning:width$}").into()]
    };
    let (purpose, clicks) = about(app.tab);
    let mut lines = vec![Line::from(format!("{}: {purpose}", app.tab.title())).bold()];
    let own = bindings(app).into_iter().filter(|it| it.key != ']');
    lines.extend(own.map(|it| Line::from_iter(entry((&it.key_name(), it.help), 0))));
    lines.push(Line::from_iter(entry(("click", clicks), 0)));
    lines.push(Line::from("On every tab").bold());
    let tabs = format!("1-{} Tab", app.tabs().len());
    let everywhere = [
        Some((tabs.as_str(), "change tab")),
        Some(("↑↓ j k", "move")),
        Some(("wheel", "move")),
        Some(("PgUp PgDn", "move a page")),
        Some(("g G", "first, last")),
        app.kind().map(|_| ("[ ]", "change variant")),
        Some(("Esc", "close, clear")),
        Some(("q", "quit")),
    ];
    let everywhere = Vec::from_iter(everywhere.into_iter().flatten());
    lines
        .extend(everywhere.chunks(3).map(|row| row.iter().flat_map(|&it| entry(it, 15)).collect()));
    lines
}

pub fn line_count(app: &App) -> usize {
    lines(app).len()
}

pub fn draw(screen: &mut Screen<'_>, whole: Rect, first: usize, app: &App) {
    let lines = lines(app);
    let area =
        whole.centered(Constraint::Length(WIDTH), Constraint::Length(lines.len() as u16 + 2));
    let first = first.min(lines.len().saturating_sub(area.height.saturating_sub(2).into()));
    let block = Block::bordered()
        .border_type(BorderType::Rounded)
        .title(Span::styled(" Keys (↑↓ scroll, Esc closes) ", ACCENT))
        .padding(Padding::horizontal(1));
    screen.render(Clear, area);
    screen.render(Paragraph::new(lines).scroll((first as u16, 0)).block(block), area);
    screen.on_click(whole, Command::Escape);
    screen.on_wheel(whole, Command::Vertical);
}
