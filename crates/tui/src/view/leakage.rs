//! The t-curve, the chosen peak's cause, and its source line.

use image::text::printable;
use ratatui::layout::Constraint::{Fill, Length};
use ratatui::layout::{Layout, Rect};
use ratatui::style::{Style, Stylize};
use ratatui::text::{Line, Span};
use workbench::{LeakSite, Leakage};

use super::explained;
use super::screen::Screen;
use super::source::Source;
use super::text::ACCENT;
use crate::command::Command;
use crate::leakage::Tested;
use crate::state::App;

/// Under this many columns, a cause takes another row.
const WIDE: u16 = 130;
const LABEL_COLUMNS: usize = 7;
/// The pointer, a row above the threshold, the threshold, a row below it, and the time axis.
const FEWEST_CURVE_ROWS: usize = 5;
const EIGHTHS: [&str; 9] = [" ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"];

pub fn draw(screen: &mut Screen<'_>, area: Rect, app: &App) {
    let Some(entry) = app.selected_entry() else {
        return screen.message(area, "No variant is selected.");
    };
    let settings = &app.leakage.settings;
    let heading = format!(
        "{}, {}: {}, order {}{}",
        printable(entry.variant.name()),
        app.routine.name(),
        settings.model.name(),
        settings.order,
        if settings.zero_randomness { ", randomness zeroed" } else { "" }
    );
    let [heading_line, rest] = Layout::vertical([Length(1), Fill(1)]).areas(area);
    screen.render(Line::from(heading).bold(), heading_line);
    let tested = match app.leak_outcome() {
        None => return screen.message(rest, &format!("Testing {} traces…", settings.traces)),
        Some(Err(cause)) => {
            return screen
                .message(rest, &explained(app, "It cannot be tested.", &cause.to_string()));
        }
        Some(Ok(tested)) => tested,
    };
    let result = &tested.result;
    let [verdict, rest] = Layout::vertical([Length(1), Fill(1)]).areas(rest);
    let text = format!("{}; max |t| {:.2}", report::leakage::verdict(result), result.max_t);
    let style = if result.sites.is_empty() { Style::new() } else { Style::new().red() };
    screen.render(Line::styled(text, style), verdict);
    let caveats =
        if result.sites.is_empty() { report::leakage::caveats(result) } else { Vec::new() };
    let [notes, rest] = Layout::vertical([Length(caveats.len() as u16), Fill(1)]).areas(rest);
    screen.message(notes, &caveats.join("\n"));
    let Some(site) = result.peaks().get(app.leakage.peak) else { return };

    let cause_rows =
        screen.pane_height(1 + usize::from(result.order) + usize::from(area.width < WIDE));
    let curve_rows = if app.source_cursor.is_some() { 0 } else { rest.height * 11 / 20 };
    let [curve, cause, source] =
        Layout::vertical([Length(curve_rows), Length(cause_rows), Fill(1)]).areas(rest);
    let pairs = result.window.map(|window| format!(", of pairs up to {window} samples apart"));
    let inside = screen.pane(curve, format!("|t| against cycles{}", pairs.unwrap_or_default()));
    draw_curve(screen, inside, result, site);

    let (number, count) = (app.leakage.peak + 1, result.peaks().len());
    let kind = if result.sites.is_empty() { ", under the threshold" } else { "" };
    let title =
        format!("Peak {number} of {count}{kind}: t = {:.1} at cycle {}", site.t, site.cycle);
    let inside = screen.pane(cause, title);
    screen.message(inside, &format!("{}\n{}", report::leakage::location(site), site.cause));
    draw_source(screen, source, app, tested);
}

/// A bar for each stretch of time, as high as its largest |t|.
///
/// The threshold has a row of its own, with a scale on each side, so that a bar crosses it only if
/// it leaks, however high the other bars are.
fn draw_curve(screen: &mut Screen<'_>, area: Rect, result: &Leakage, chosen: &LeakSite) {
    let (columns, rows) = (usize::from(area.width), usize::from(area.height));
    if columns <= LABEL_COLUMNS || rows < FEWEST_CURVE_ROWS {
        return;
    }
    let (columns, bar_rows) = (columns - LABEL_COLUMNS, rows - 3);
    let last_cycle = result.curve.last().map_or(0, |point| point.cycle.0);
    let column_of = |cycle: u64| (cycle * columns as u64 / (last_cycle + 1)) as usize;
    let mut heights = vec![0.0; columns];
    for point in &result.curve {
        let height = &mut heights[column_of(point.cycle.0)];
        *height = point.t.abs().max(*height);
    }

    let (threshold, pointer) = (result.threshold, column_of(chosen.cycle.0));
    let row = |label: String, symbol: &dyn Fn(f64) -> &'static str| -> Line<'static> {
        let bars = heights.iter().enumerate().map(|(column, &height)| {
            let style = match (column == pointer, height > threshold) {
                (true, _) => ACCENT,
                (_, true) => Style::new().red(),
                _ => Style::new(),
            };
            Span::styled(symbol(height), style)
        });
        [format!("{label:>0$} ", LABEL_COLUMNS - 1).dim()].into_iter().chain(bars).collect()
    };
    let part = |share: f64, of_rows: usize, level: usize| {
        let eighths = (share * 8.0 * of_rows as f64).ceil() as usize;
        EIGHTHS[eighths.saturating_sub(8 * level).min(8)]
    };
    let above = if result.sites.is_empty() { 0 } else { bar_rows - (bar_rows / 4).max(1) };
    let below = bar_rows - above;

    let mut lines = vec![Line::styled(format!("{:1$}▼", "", LABEL_COLUMNS + pointer), ACCENT)];
    lines.extend((0..above).rev().map(|level| {
        let label = if level + 1 == above { format!("{:.0}", result.max_t) } else { String::new() };
        row(label, &|t| part((t - threshold) / (result.max_t - threshold), above, level))
    }));
    lines.push(row(format!("{threshold:.2}"), &|t| if t > threshold { "▒" } else { "╌" }));
    lines.extend((0..below).rev().map(|level| {
        row(if level == 0 { "0" } else { "" }.into(), &|t| part(t / threshold, below, level))
    }));
    lines.push(format!("{:LABEL_COLUMNS$}0{last_cycle:>1$}", "", columns - 1).dim().into());
    screen.lines(area, lines);

    // A click picks the nearest peak, and of several in one column the highest.
    let peaks = Vec::from_iter(result.peaks().iter().map(|peak| column_of(peak.cycle.0)));
    for (column, place) in area.columns().skip(LABEL_COLUMNS).enumerate() {
        let nearest = (0..peaks.len()).min_by_key(|&peak| peaks[peak].abs_diff(column));
        screen.on_click(place, Command::PickRow(nearest.unwrap_or(0)));
    }
}

fn draw_source(screen: &mut Screen<'_>, area: Rect, app: &App, tested: &Tested) {
    let Some(cursor) = app.source_cursor.or(tested.line_of(app.leakage.peak)) else { return };
    let source =
        Source { listing: &tested.listing, cursor, has_focus: app.source_cursor.is_some() };
    source.draw(screen, area, None, |index, _| {
        let t = tested.peak_on(index).map(|peak| format!("{:.1}", tested.result.peaks()[peak].t));
        let t = Span::from(format!("{:>LABEL_COLUMNS$}", t.unwrap_or_default()));
        let t = if tested.result.sites.is_empty() { t } else { t.red() };
        let arrow = Span::styled(if index == cursor { " ▶" } else { "  " }, ACCENT);
        ((vec![t, arrow], None), None)
    });
}
