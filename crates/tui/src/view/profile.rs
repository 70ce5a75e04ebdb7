//! A list of where the cycles go, and the source with its counts.

use ratatui::layout::Constraint::{Fill, Length};
use ratatui::layout::{Layout, Rect};
use ratatui::style::{Style, Stylize};
use ratatui::text::{Line, Span};
use workbench::{LineCost, Profile};

use super::figures_or_reason;
use super::screen::Screen;
use super::source::{self, Source};
use super::table::{self, Look};
use super::text::{ACCENT, bar, clipped};
use crate::command::Command;
use crate::state::{App, Breakdown};

/// From this many columns, the list goes beside the source.
const WIDE: u16 = 120;
const LIST_COLUMNS: u16 = 54;
const HEAT_COLUMNS: usize = 4;

pub fn draw(screen: &mut Screen<'_>, area: Rect, app: &App) {
    let inspection = app.kind().map(|_| figures_or_reason(screen, area, app, app.selected_entry()));
    let Some((details, profile)) =
        app.selected_details().and_then(|details| Some((details, details.profile(app.routine)?)))
    else {
        let is_coming = inspection.map_or(app.is_building(), |it| it.is_some());
        return screen.message(area, if is_coming { "Profiling…" } else { "" });
    };
    let table = match app.breakdown {
        Breakdown::Functions => report::profile::functions(profile),
        Breakdown::Labels => report::profile::labels(profile),
        Breakdown::Branches => report::profile::branches(profile),
        Breakdown::Mix => report::profile::mix(profile),
        Breakdown::Interrupts => report::profile::interrupts(profile),
    };
    let summary = report::profile::summary(profile);
    let hint = details.listing.why_no_source();
    let [heading, rest, footing] = Layout::vertical([
        Length(1 + summary.len() as u16),
        Fill(1),
        Length(hint.is_some().into()),
    ])
    .areas(area);
    if let Some(why) = hint {
        screen.render(Line::from(format!("No source: {why}")).yellow(), footing);
    }
    let list_rows = screen.pane_height(table.rows.len() + 1);
    let [list, disassembly, source_area] = if area.width >= WIDE {
        let columns = [Length(LIST_COLUMNS + screen.border_columns()), Fill(1)];
        let [left, right] = Layout::horizontal(columns).spacing(screen.gap()).areas(rest);
        let has_source = !details.listing.source_lines().is_empty();
        let list_rows = if has_source { list_rows.min(rest.height * 3 / 5) } else { rest.height };
        let [upper, lower] = Layout::vertical([Length(list_rows), Fill(1)]).areas(left);
        [upper, lower, right]
    } else {
        let list_rows = list_rows.min(rest.height * 4 / 9);
        Layout::vertical([Length(list_rows), Length(0), Fill(1)]).areas(rest)
    };
    let text = match inspection.flatten() {
        Some(inspection) => report::profile::heading(profile, inspection.measurement()),
        None => report::profile::caption(profile),
    };
    let summary = summary.iter().map(|line| Line::from(clipped(line, area.width.into())));
    let lines = [Line::from(image::text::printable(&text)).bold()].into_iter().chain(summary);
    screen.lines(heading, lines);

    let choices = app.breakdowns().iter().map(|&it| {
        let style = if it == app.breakdown { ACCENT.reversed() } else { Style::new() };
        (vec![Span::styled(format!(" {it:?} "), style)], Some(Command::List(it)))
    });
    let inside = screen.pane_with_buttons(list, choices);
    screen.on_wheel(list, Command::MoveInList);
    table::draw(screen, inside, "breakdown", &table, app.cursor, |index| match app.source_cursor {
        Some(_) if index == app.cursor => {
            Look::Row(Style::new().underlined(), Command::PickRow(index))
        }
        _ => table::plain(index, app.cursor),
    });

    let cursor = app.source_cursor.or(app.profile_line()).unwrap_or(0);
    let source =
        Source { listing: &details.listing, cursor, has_focus: app.source_cursor.is_some() };
    if !source.has_focus {
        // What the list points at starts near the top, so that what follows it is in view.
        screen.scroll(source::LIST, cursor.saturating_sub(2));
    }
    draw_source(screen, source_area, &source, profile);
    let digits = profile.cycles.to_string().len();
    source.draw_disassembly(
        screen,
        disassembly,
        "Cycles by instruction",
        &details.loaded,
        None,
        |address| {
            let cycles = profile.at(address).map(|cost| cost.cycles.to_string());
            vec![format!("{:>digits$} ", cycles.unwrap_or_default()).into()]
        },
    );
}

fn draw_source(screen: &mut Screen<'_>, area: Rect, source: &Source<'_>, profile: &Profile) {
    let costs = source.listing.lines().iter().filter_map(|line| line.cost(profile));
    let hottest = costs.map(|cost| cost.cycles.0).max().unwrap_or(1);
    let digits = hottest.to_string().len().max("cycles".len());
    let title = format!("{:>digits$} {:>digits$}", "times", "cycles");
    source.draw(screen, area, Some(&title), |_, line| {
        let cost = line.cost(profile);
        let figures = cost.map_or(" ".repeat(2 * digits + 2), |cost| {
            format!("{:>digits$} {:>digits$} ", cost.count, cost.cycles)
        });
        let share = cost.map_or(0.0, |cost| cost.cycles.0 as f64 / hottest as f64);
        let subject = if line.is_compiled { "branch " } else { "" };
        let margin = vec![figures.into(), bar(share, HEAT_COLUMNS).red(), " ".into()];
        ((margin, None), cost.and_then(how_often_taken).map(|it| format!("{subject}{it}")))
    });
}

fn how_often_taken(cost: LineCost) -> Option<String> {
    Some(match (cost.taken?, cost.not_taken) {
        (0, _) => "never taken".into(),
        (_, 0) => "always taken".into(),
        (taken, not_taken) => format!("taken {taken} of {} times", taken + not_taken),
    })
}
