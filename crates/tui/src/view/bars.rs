//! The lines that frame every tab: the tabs, the build's progress, and the hints or a prompt.

use image::text::printable;
use ratatui::layout::Rect;
use ratatui::style::Stylize;
use ratatui::text::{Line, Span};

use super::screen::{Button, Screen};
use super::text::{ACCENT, clipped};
use crate::bindings::bindings;
use crate::command::Command;
use crate::state::{App, Prompt, Question};

const PROGRESS_COLUMNS: usize = 20;

pub fn draw_tabs(screen: &mut Screen<'_>, area: Rect, app: &App) {
    let tabs = app.tabs().iter().zip(1..).map(|(&tab, number)| {
        let spans = match tab == app.tab {
            true => vec![Span::styled(format!(" {number} {} ", tab.title()), ACCENT.reversed())],
            false => vec![
                Span::styled(format!(" {number} "), ACCENT),
                format!("{} ", tab.title()).into(),
            ],
        };
        (spans, Some(Command::Show(tab)))
    });
    screen.buttons(area, tabs);
}

/// How far the build is, or else what the last one changed.
pub fn status(app: &App, width: usize) -> Option<Line<'static>> {
    if !app.is_building() {
        return Some(Line::from(clipped(app.notice.as_ref()?, width)).magenta().bold());
    }
    let waiting = app.entries.iter().filter(|entry| entry.is_outdated);
    let waiting = Vec::from_iter(waiting.map(|entry| entry.variant.name()));
    if waiting.is_empty() {
        return Some(Line::from("Building…").magenta().bold());
    }
    let (done, all) = (app.entries.len() - waiting.len(), app.entries.len());
    let (full, count) = (PROGRESS_COLUMNS * done / all, format!(" {done} of {all} measured"));
    let room = width.saturating_sub(PROGRESS_COLUMNS + count.len());
    Some(Line::from(vec![
        "█".repeat(full).green(),
        "░".repeat(PROGRESS_COLUMNS - full).dim(),
        count.bold(),
        clipped(&format!("; to come: {}", waiting.join(", ")), room).dim(),
    ]))
}

/// What to ask for the debugger's input number `index`.
fn input_question(app: &App, index: usize) -> Option<String> {
    let inputs = app.current_debugging()?.debugger.inputs();
    let (name, value) = inputs.get(index)?;
    let form = if value.starts_with("0x") { "a number" } else { "in hex" };
    let next = if inputs.len() > 1 { " (Tab for the next)" } else { "" };
    Some(format!("{}, {form}{next}", printable(name)))
}

pub fn draw_prompt(screen: &mut Screen<'_>, area: Rect, app: &App, prompt: &Prompt) {
    let question = match prompt.question {
        Question::Search => "Search",
        Question::MaxFlash => "Most bytes of flash (empty for any)",
        Question::MaxSram => "Most bytes of SRAM (empty for any)",
        Question::Key => "Key, in hex",
        Question::Block => "Block, in hex",
        Question::Input(index) => &input_question(app, index).unwrap_or_default(),
        Question::Edit => "Set, in hex (r24 = 1f, X = 0100, buffer+2 = de ad)",
        Question::Watch => "Stop at writes to (register, address or name)",
        Question::Address => "Show SRAM from (address or name)",
        Question::Traces => "Traces, over both classes",
    };
    let width = usize::from(area.width);
    let label = match &prompt.error {
        Some(error) => format!("{}: ", clipped(error, width * 4 / 5)).red().bold(),
        None => Span::styled(format!("{question}: "), ACCENT),
    };
    let hidden = (prompt.text.chars().count() + label.width() + 1).saturating_sub(width);
    let typed: String = printable(&prompt.text).chars().skip(hidden).collect();
    screen.render(Line::from(vec![label, typed.into(), " ".reversed()]), area);
}

/// The tab's keys, as many as fit.
pub fn draw_hints(screen: &mut Screen<'_>, area: Rect, app: &App) {
    let hint = |key: String, meaning: &str, command| -> Button<'static> {
        (vec![Span::styled(key, ACCENT), format!(" {meaning}  ").into()], Some(command))
    };
    let width = |button: &Button<'_>| button.0.iter().map(Span::width).sum::<usize>();
    let always = [hint("?".into(), "help", Command::Help), hint("q".into(), "quit", Command::Quit)];
    let mut room = (usize::from(area.width) + 2).saturating_sub(always.iter().map(width).sum());
    let own = bindings(app).into_iter().map(|it| hint(it.key_name(), it.hint, it.command));
    let fitting = own.map_while(|button| {
        room = room.checked_sub(width(&button))?;
        Some(button)
    });
    screen.buttons(area, fitting.chain(always));
}
