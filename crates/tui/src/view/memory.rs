//! Maps of flash and SRAM against the device's size, and the regions in them.

use ratatui::Frame;
use ratatui::layout::Constraint::{Fill, Length};
use ratatui::layout::{Layout, Rect};
use ratatui::style::{Style, Stylize};
use ratatui::text::{Line, Span};
use ratatui::widgets::Paragraph;
use report::{Column, Table};
use workbench::{Inspection, Region, RegionKind};

use super::figures_or_reason;
use super::widgets::{self, cursor_on, pane};
use crate::state::App;

const KINDS: [RegionKind; 9] = {
    use RegionKind::{Code, Data, Driver, Free, Padding, Stack, Startup, Table, Unreached};
    [Code, Table, Data, Stack, Padding, Startup, Driver, Unreached, Free]
};

fn glyph(kind: RegionKind) -> Span<'static> {
    match kind {
        RegionKind::Code | RegionKind::Data => "█".blue(),
        RegionKind::Table => "▒".green(),
        RegionKind::Stack => "▒".magenta(),
        RegionKind::Padding => "░".red(),
        RegionKind::Startup => "s".cyan(),
        RegionKind::Driver => "d".yellow(),
        RegionKind::Unreached => "x".into(),
        _ => "·".dim(),
    }
}

fn used(inspection: &Inspection) -> impl Iterator<Item = (&'static str, &Region)> {
    let map = inspection.memory();
    let all = map
        .flash
        .iter()
        .map(|region| ("flash", region))
        .chain(map.sram.iter().map(|region| ("SRAM", region)));
    all.filter(|(_, region)| region.kind != RegionKind::Free)
}

pub fn regions(inspection: &Inspection) -> Table {
    let mut table = Table::new([
        Column::text("name"),
        Column::text("memory"),
        Column::text("use"),
        Column::number("start"),
        Column::number("bytes"),
    ]);
    for (memory, region) in used(inspection) {
        let start = format!("{:#06x}", region.range.start);
        table.push([
            region.name.as_deref().into(),
            memory.into(),
            region.kind.name().into(),
            start.into(),
            region.range.len().into(),
        ]);
    }
    table
}

pub fn draw(frame: &mut Frame<'_>, area: Rect, app: &App) {
    let Some(inspection) = figures_or_reason(frame, area, app.selected_entry()) else { return };
    let (row, device) = (inspection.measurement(), inspection.loaded().device());
    let map_rows = (area.height / 5).max(1);
    let [heading, flash, sram, list] =
        Layout::vertical([Length(1), Length(map_rows + 2), Length(map_rows / 2 + 2), Fill(1)])
            .areas(area);
    frame.render_widget(
        Line::from(format!("{} on the {device}", image::text::printable(&row.variant))).bold(),
        heading,
    );
    let selected = used(inspection).nth(app.cursor).map(|(_, region)| region);
    draw_map(frame, flash, "Flash", &inspection.memory().flash, selected);
    draw_map(frame, sram, "SRAM", &inspection.memory().sram, selected);
    let inside = pane(frame, list, "Regions (▓ in the map)");
    widgets::table(frame, inside, &regions(inspection), app.cursor, cursor_on(app.cursor));
}

fn draw_map(
    frame: &mut Frame<'_>,
    area: Rect,
    name: &str,
    regions: &[Region],
    selected: Option<&Region>,
) {
    let bytes_of = |kind| {
        regions
            .iter()
            .filter(|region| region.kind == kind)
            .map(|region| region.range.len())
            .sum::<usize>()
    };
    let size: usize = KINDS.into_iter().map(bytes_of).sum();
    let (columns, rows) =
        (usize::from(area.width).max(1), usize::from(area.height.saturating_sub(2)).max(1));
    let per_cell = size.div_ceil(columns * rows).next_power_of_two();
    let taken = size - bytes_of(RegionKind::Free);
    let inside = pane(
        frame,
        area,
        format!(
            "{name}: {taken} of {size} bytes ({:.0}%), {per_cell} to a cell",
            100.0 * taken as f64 / size as f64
        ),
    );

    let first = regions.first().map_or(0, |region| region.range.start as usize);
    let cell = |start: usize| {
        let overlap = |region: &Region| {
            (region.range.end as usize)
                .min(start + per_cell)
                .saturating_sub((region.range.start as usize).max(start))
        };
        let inside = || regions.iter().filter(|region| overlap(region) > 0);
        // Any use shows over free space, so that a stack of two bytes is not lost.
        match inside().max_by_key(|region| (region.kind != RegionKind::Free, overlap(region))) {
            _ if inside().any(|region| selected.is_some_and(|it| std::ptr::eq(it, region))) => {
                Span::styled("▓", Style::new().bold())
            }
            region => region.map_or(" ".into(), |region| glyph(region.kind)),
        }
    };
    let cells: Vec<Span<'_>> = (first..first + size).step_by(per_cell).map(cell).collect();
    let mut lines: Vec<Line<'_>> =
        cells.chunks(cells.len().div_ceil(rows).max(1)).map(|row| row.to_vec().into()).collect();
    let present = KINDS.into_iter().filter(|&kind| bytes_of(kind) > 0);
    let entry = |kind: RegionKind| format!(" {} {}   ", kind.name(), bytes_of(kind));
    // An entry that does not fit is left out whole, because a number cut short would mislead.
    let mut width = 0;
    let fitting = present.take_while(|&kind| {
        width += 1 + entry(kind).len();
        width - 3 <= columns
    });
    lines.push(fitting.flat_map(|kind| [glyph(kind), entry(kind).into()]).collect());
    frame.render_widget(Paragraph::new(lines), inside);
}
