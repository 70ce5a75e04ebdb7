//! The table of measured figures.

use workbench::{Measurement, Published, Results, Row};

use crate::{Cell, Column, Table, marks};

/// How much a table of results shows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Detail {
    /// What fits in 80 columns.
    Brief,
    /// Also the device, the parts of each figure, and the paper's figures.
    Wide,
}

/// What a cell is made from.
struct Source<'a> {
    row: &'a Measurement,
    results: &'a Results,
    paper: Option<&'a Published>,
}

struct Field {
    title: &'static str,
    is_numeric: bool,
    is_brief: bool,
    cell: fn(&Source<'_>) -> Cell,
}

const fn brief(title: &'static str, cell: fn(&Source<'_>) -> Cell) -> Field {
    Field { title, is_numeric: true, is_brief: true, cell }
}

const fn wide(title: &'static str, cell: fn(&Source<'_>) -> Cell) -> Field {
    Field { is_brief: false, ..brief(title, cell) }
}

const fn text(field: Field) -> Field {
    Field { is_numeric: false, ..field }
}

fn decimal(number: Option<f64>, places: usize) -> Cell {
    number.map_or(Cell::Empty, |number| Cell::Decimal(number, places))
}

const FIELDS: &[Field] = &[
    text(brief("variant", |it| it.row.variant.as_str().into())),
    text(wide("device", |it| it.row.device.into())),
    wide("blocks", |it| it.row.blocks.into()),
    brief("encrypt", |it| it.row.cycles.encrypt.into()),
    brief("decrypt", |it| it.row.cycles.decrypt.into()),
    brief("setup", |it| it.row.cycles.setup.into()),
    wide("transpose", |it| it.row.cycles.transpose.into()),
    brief("flash", |it| it.row.flash.total.into()),
    wide("code", |it| it.row.flash.code.into()),
    wide("tables", |it| it.row.flash.tables.into()),
    wide("padding", |it| it.row.flash.padding.into()),
    brief("SRAM", |it| it.row.sram.total.into()),
    wide("data", |it| it.row.sram.data.into()),
    wide("gaps", |it| it.row.sram.padding.into()),
    wide("stack", |it| it.row.sram.stack.into()),
    brief("kbit/s", |it| decimal(it.row.throughput_bps.map(|bps| bps / 1e3), 2)),
    wide("paper enc", |it| it.paper.and_then(|paper| paper.encrypt).into()),
    wide("paper dec", |it| it.paper.and_then(|paper| paper.decrypt).into()),
    wide("paper bytes", |it| it.paper.and_then(|paper| paper.flash).into()),
    text(brief("", |it| marks::of(it.row, it.results).into())),
];

/// The table for `run`. `published` supplies the paper's figures for the wide form.
pub fn results_table(results: &Results, published: &[Published], detail: Detail) -> Table {
    let fields: Vec<&Field> =
        FIELDS.iter().filter(|field| field.is_brief || detail == Detail::Wide).collect();
    let mut table = Table::new(
        fields
            .iter()
            .map(|field| Column { title: field.title.into(), is_numeric: field.is_numeric }),
    );
    table.caption = Some(format!(
        "Scenario {}: cycles, bytes, and throughput at {} MHz",
        results.scenario,
        results.clock_hz as f64 / 1e6
    ));
    let mut paper_notes = Vec::new();
    for row in &results.rows {
        match row {
            Row::Verified(row) => {
                let paper = published.iter().find(|paper| paper.describes(row, results.scenario));
                table
                    .push(fields.iter().map(|field| (field.cell)(&Source { row, results, paper })));
                paper_notes.extend(paper.and_then(|paper| {
                    Some(format!("{}, as published: {}", row.variant, paper.note.as_ref()?))
                }));
            }
            Row::Unverified(row) => table.push([row.variant.as_str().into(), "FAILED".into()]),
        }
    }
    if results.measurements().next().is_some() {
        table.notes.push("Every row with figures gave the right answers in the simulator.".into());
    }
    table.notes.extend(marks::legend(results));
    table.notes.extend(results.measurements().filter_map(range_note));
    if detail == Detail::Wide && !paper_notes.is_empty() {
        table.notes.push(
            "The paper columns are published, not measured here; their bytes are code + tables."
                .into(),
        );
        table.notes.extend(paper_notes);
    }
    table.notes.extend(
        results
            .skipped
            .iter()
            .map(|skipped| format!("Skipped {}: {}", skipped.variant, skipped.reason)),
    );
    table
}

fn range_note(row: &Measurement) -> Option<String> {
    let ranges = row.cycles_range?;
    let phases = [
        ("setup", ranges.setup),
        ("transpose", ranges.transpose),
        ("encrypt", ranges.encrypt),
        ("decrypt", ranges.decrypt),
    ];
    let varying = phases.into_iter().filter_map(|(name, range)| {
        range
            .filter(|range| range.min != range.max)
            .map(|range| format!("{name} took {} to {} cycles", range.min, range.max))
    });
    Some(format!("{}: {}", row.variant, varying.collect::<Vec<_>>().join(", ")))
}
