//! Maps of flash and SRAM against the device's size, and the regions in them.

use ratatui::layout::Constraint::{Fill, Length};
use ratatui::layout::{Layout, Rect};
use ratatui::style::{Style, Stylize};
use ratatui::text::{Line, Span};
use report::{Column, Table};
use workbench::{Inspection, Region, RegionKind};

use super::figures_or_reason;
use super::screen::Screen;
use super::table;
use crate::command::Command;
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

pub fn draw(screen: &mut Screen<'_>, area: Rect, app: &App) {
    let Some(inspection) = figures_or_reason(screen, area, app, app.selected_entry()) else {
        return;
    };
    let (row, device) = (inspection.measurement(), inspection.loaded().device());
    let map_rows = (area.height / 5).max(1);
    let [flash_rows, sram_rows] =
        [map_rows, (map_rows / 2).max(1)].map(|rows| screen.pane_height(usize::from(rows) + 1));
    let [heading, flash, sram, list] =
        Layout::vertical([Length(1), Length(flash_rows), Length(sram_rows), Fill(1)]).areas(area);
    screen.render(
        Line::from(format!("{} on the {device}", image::text::printable(&row.variant))).bold(),
        heading,
    );
    let listed = Vec::from_iter(used(inspection).map(|(_, region)| region));
    draw_map(screen, flash, "Flash", &inspection.memory().flash, &listed, app.cursor);
    draw_map(screen, sram, "SRAM", &inspection.memory().sram, &listed, app.cursor);
    let inside = screen.pane(list, "Regions (the selected one is ▓ in the map)");
    table::draw(screen, inside, "regions", &regions(inspection), app.cursor, |index| {
        table::plain(index, app.cursor)
    });
}

fn draw_map(
    screen: &mut Screen<'_>,
    area: Rect,
    name: &str,
    regions: &[Region],
    listed: &[&Region],
    cursor: usize,
) {
    let bytes_of = |kind| {
        regions
            .iter()
            .filter(|region| region.kind == kind)
            .map(|region| region.range.len())
            .sum::<usize>()
    };
    let size: usize = KINDS.into_iter().map(bytes_of).sum();
    let columns = usize::from(area.width.saturating_sub(screen.border_columns())).max(1);
    let rows = usize::from(area.height.saturating_sub(screen.pane_height(1))).max(1);
    let per_cell = size.div_ceil(columns * rows).next_power_of_two();
    let taken = size - bytes_of(RegionKind::Free);
    let inside = screen.pane(
        area,
        format!(
            "{name}: {taken} of {size} bytes ({:.0}%), {per_cell} in each character",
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
        let most = inside().max_by_key(|region| (region.kind != RegionKind::Free, overlap(region)));
        let row_of = |region: &Region| listed.iter().position(|&it| std::ptr::eq(it, region));
        let symbol = match inside().any(|region| row_of(region) == Some(cursor)) {
            true => Span::styled("▓", Style::new().bold()),
            false => most.map_or(" ".into(), |region| glyph(region.kind)),
        };
        (vec![symbol], most.and_then(row_of).map(Command::PickRow))
    };
    let cells = Vec::from_iter((first..first + size).step_by(per_cell).map(cell));
    let mut places = inside.rows();
    for (cells, place) in cells.chunks(cells.len().div_ceil(rows).max(1)).zip(&mut places) {
        screen.buttons(place, cells.iter().cloned());
    }
    let present = KINDS.into_iter().filter(|&kind| bytes_of(kind) > 0);
    let entry = |kind: RegionKind| format!(" {} {}   ", kind.name(), bytes_of(kind));
    // An entry that does not fit is left out whole, because a number cut short would mislead.
    let mut width = 0;
    let fitting = present.take_while(|&kind| {
        width += 1 + entry(kind).len();
        width - 3 <= columns
    });
    let legend = Line::from_iter(fitting.flat_map(|kind| [glyph(kind), entry(kind).into()]));
    screen.render(legend, places.next().unwrap_or_default());
}
