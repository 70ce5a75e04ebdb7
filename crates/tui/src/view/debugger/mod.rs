//! A paused routine or program: where it is, how it came there, and its inputs.

mod calls;
mod data;

use image::text::printable;
use ratatui::layout::Constraint::{Fill, Length};
use ratatui::layout::{Layout, Rect};
use ratatui::style::Stylize;
use ratatui::text::{Line, Span};
use workbench::{Kind, Phase};

use super::explained;
use super::screen::Screen;
use super::source::Source;
use super::text::{ACCENT, fitted};
use crate::command::Command;
use crate::debugging::Debugging;
use crate::state::{App, Question};

/// From this many columns, the disassembly has a column of its own.
const WIDE: u16 = 130;
/// From this many rows, the call stack is a list, and X, Y and Z have a row each.
const TALL: u16 = 30;

pub fn draw(screen: &mut Screen<'_>, area: Rect, app: &App) {
    let Some(it) = app.current_debugging() else {
        let text = match app.debugger_request.as_ref().and_then(|request| request.1.as_deref()) {
            Some(error) => &explained(app, "There is nothing to debug.", error),
            None if app.is_building() || app.selected_entry().is_some() => "Loading…",
            None if app.kind().is_none() => "",
            None => "No variant is selected.",
        };
        return screen.message(area, text);
    };
    let [heading, rest] = Layout::vertical([Length(2), Fill(1)]).areas(area);
    let is_stale = app.selected_entry().is_some_and(|entry| entry.staleness().is_some());
    screen.lines(heading, headings(it, is_stale));

    let is_tall = rest.height >= TALL;
    let registers = data::Registers::new(it, area.width, is_tall);
    let right_columns = registers.width() + screen.border_columns();
    let [left, right] =
        Layout::horizontal([Fill(1), Length(right_columns)]).spacing(screen.gap()).areas(rest);
    let inputs = inputs(it, app.kind());
    let input_rows = if app.kind().is_some() { inputs.len() } else { usize::from(left.height / 8) };
    let [mut source, call_line, inputs_area, sram] = Layout::vertical([
        Fill(1),
        Length((!is_tall).into()),
        Length(screen.pane_height(input_rows.min(usize::from(left.height / 6).max(2)))),
        Length((left.height / 4).min(12)),
    ])
    .areas(left);
    let [registers_area, under] =
        Layout::vertical([Length(screen.pane_height(registers.height())), Fill(1)]).areas(right);
    let stack_rows = screen.pane_height(if is_tall { usize::from(under.height / 6) } else { 1 });
    let [mut spare, stack] = Layout::vertical([Fill(1), Length(stack_rows)]).areas(under);

    let mut disassembly = Rect::ZERO;
    if area.width >= WIDE && !it.debugger.listing().source_lines().is_empty() {
        let columns = [Fill(1), Length((area.width / 5).clamp(32, 48))];
        [source, disassembly] = Layout::horizontal(columns).spacing(screen.gap()).areas(source);
    } else if it.has_compiled_source() {
        let rows = if is_tall { spare.height * 3 / 5 } else { spare.height };
        [disassembly, spare] = Layout::vertical([Length(rows), Fill(1)]).areas(spare);
    }
    draw_code(screen, source, disassembly, it);
    if is_tall {
        calls::draw_list(screen, spare, &it.debugger);
    } else {
        calls::draw_line(screen, call_line, &it.debugger);
    }
    match app.kind() {
        Some(kind) => draw_inputs(screen, inputs_area, it, &inputs, kind),
        None => draw_serial(screen, inputs_area, it),
    }
    data::draw_sram(screen, sram, it);
    registers.draw(screen, registers_area);
    data::draw_stack(screen, if is_tall { stack } else { stack.union(spare) }, it);
}

fn headings(it: &Debugging, is_stale: bool) -> [Line<'static>; 2] {
    let (debugger, pc) = (&it.debugger, it.debugger.machine().pc());
    let safe = |text: &str| printable(text).into_owned();
    let stopwatch = debugger.cycles().0 as i64 - it.stopwatch_zero.0 as i64;
    let (routine, cycles) = (debugger.routine().name(), debugger.cycles());
    let clock = format!("{}: {routine}   cycle {cycles}   stopwatch {stopwatch}", it.variant);
    let mut first = Line::from(safe(&clock).bold());
    if it.has_compiled_source() {
        let unit = if debugger.is_stepping_by_line() { "line" } else { "instruction" };
        first.push_span(format!("   steps by {unit}").dim());
    }

    let status = if it.running.is_some() {
        Some("running… (Esc pauses)")
    } else if is_stale && debugger.is_over() && debugger.is_right() == Some(true) {
        Some("the stale program gave the expected answer")
    } else {
        let asleep = debugger.machine().is_asleep().then_some("asleep");
        debugger.status().and_then(|status| status.lines().next()).or(asleep)
    };
    let mut second = Line::default();
    if debugger.is_edited() {
        let badge = if debugger.routine() == Phase::Program {
            " edited "
        } else {
            " edited, so not judged "
        };
        second.extend([badge.yellow().reversed(), " ".into()]);
    }
    second.extend(status.map(|status| (safe(status) + "  ").magenta().bold()));
    let place = debugger.loaded().image.symbolic_address(pc);
    let place = place.map(|name| format!(" {name}")).unwrap_or_default();
    let next = debugger.loaded().disassemble(pc).unwrap_or_default();
    second.push_span(safe(&format!("{pc}{place}: {next}")));
    [first, second]
}

fn draw_code(screen: &mut Screen<'_>, source_area: Rect, disassembly: Rect, it: &Debugging) {
    let (debugger, pc) = (&it.debugger, it.debugger.machine().pc());
    let marks = |has_breakpoint: bool, arrow: &'static str| {
        vec![if has_breakpoint { "●" } else { " " }.red(), Span::styled(arrow, ACCENT)]
    };
    let source = Source { listing: debugger.listing(), cursor: it.cursor, has_focus: true };
    source.draw(screen, source_area, None, |index, line| {
        let mut starts = line.starts.iter().chain(line.expansion.first());
        let arrow = match (line.addresses.contains(&pc), line.expansion.contains(&pc)) {
            (true, _) => "▶",
            (_, true) => "▷",
            _ => " ",
        };
        let marks = marks(starts.any(|it| debugger.breakpoints.contains(it)), arrow);
        ((marks, Some(Command::ToggleBreakpoint(Some(index)))), None)
    });
    source.draw_disassembly(
        screen,
        disassembly,
        "Disassembly",
        debugger.loaded(),
        Some(pc),
        |address| {
            marks(debugger.breakpoints.contains(&address), if address == pc { "▶" } else { " " })
        },
    );
}

fn draw_serial(screen: &mut Screen<'_>, area: Rect, it: &Debugging) {
    let inside = screen.pane(area, "Serial output");
    let text = it.debugger.serial().replace('\r', "").replace('\t', " ");
    let hidden = text.lines().count().saturating_sub(inside.height.into());
    screen.lines(inside, text.lines().skip(hidden).map(Line::from));
}

/// Each input's name and value, and the question that changes it.
fn inputs(it: &Debugging, kind: Option<Kind>) -> Vec<(&str, String, Question)> {
    if kind == Some(Kind::Block) {
        let [key, block] = [it.debugger.key(), it.debugger.input()].map(hex::encode);
        return vec![("key", key, Question::Key), ("block", block, Question::Block)];
    }
    let inputs = it.debugger.inputs().into_iter().enumerate();
    inputs.map(|(index, (name, value))| (name, value, Question::Input(index))).collect()
}

fn draw_inputs(
    screen: &mut Screen<'_>,
    area: Rect,
    it: &Debugging,
    inputs: &[(&str, String, Question)],
    kind: Kind,
) {
    let keys = if kind == Kind::Block { "K and B edit" } else { "i edits" };
    let fails = if it.debugger.is_right() == Some(false) { " that fail" } else { "" };
    let title = match screen.pane_height(inputs.len()).saturating_sub(area.height) {
        _ if inputs.is_empty() => "No inputs".into(),
        0 => format!("Inputs{fails} ({keys})"),
        hidden => format!("Inputs{fails}, with {hidden} more ({keys})"),
    };
    let inside = screen.pane(area, title);
    let name_columns = inputs.iter().map(|input| input.0.len()).max().unwrap_or(0).min(16);
    let room = usize::from(inside.width).saturating_sub(name_columns + 1);
    for ((name, value, question), row) in inputs.iter().zip(inside.rows()) {
        let number = value.strip_prefix("0x").and_then(|it| u64::from_str_radix(it, 16).ok());
        let value = number.map_or(value.clone(), |number| format!("{value} ({number})"));
        let spans =
            vec![fitted(name, name_columns).cyan(), " ".into(), fitted(&value, room).into()];
        screen.buttons(row, [(spans, Some(Command::Ask(*question)))]);
    }
}
