use comfy_table::{CellAlignment, presets};

use crate::table::printable;
use crate::{Cell, Table};

pub(crate) const WIDTH: usize = 80;

/// Plain aligned text. Columns move closer where that makes the table fit 80 characters.
pub fn terminal(table: &Table) -> String {
    let grid = narrow(table).unwrap_or_else(|| aligned(table, 2));
    let wrapped = |text: &String| {
        let options = textwrap::Options::new(WIDTH)
            .subsequent_indent("  ")
            .word_splitter(textwrap::WordSplitter::NoHyphenation);
        textwrap::fill(&printable(text), options)
    };
    let paragraphs = [
        table.caption.iter().map(wrapped).collect(),
        grid,
        table.notes.iter().map(wrapped).collect(),
    ];
    let paragraphs = paragraphs.iter().filter(|lines| !lines.is_empty());
    paragraphs.map(|lines| lines.join("\n") + "\n").collect::<Vec<_>>().join("\n")
}

/// Of its grid, with the columns as close as they go.
#[cfg(feature = "avr")]
pub(crate) fn width(table: &Table) -> usize {
    aligned(table, 1).iter().map(|line| textwrap::core::display_width(line)).max().unwrap_or(0)
}

fn narrow(table: &Table) -> Option<Vec<String>> {
    let fits =
        |lines: &Vec<String>| lines.iter().all(|line| textwrap::core::display_width(line) <= WIDTH);
    [2, 1].into_iter().map(|gap| aligned(table, gap)).find(fits)
}

fn aligned(table: &Table, gap: u16) -> Vec<String> {
    if table.columns.is_empty() {
        return Vec::new();
    }
    let mut grid = comfy_table::Table::new();
    grid.load_preset(presets::NOTHING);
    grid.set_header(table.columns.iter().map(|column| &column.title));
    for row in &table.rows {
        grid.add_row(row.iter().zip(&table.columns).map(|(cell, column)| match cell {
            Cell::Empty if column.is_numeric => "-".to_owned(),
            cell => cell.to_string(),
        }));
    }
    for (drawn, column) in grid.column_iter_mut().zip(&table.columns) {
        drawn.set_padding((0, gap));
        drawn.set_cell_alignment(if column.is_numeric {
            CellAlignment::Right
        } else {
            CellAlignment::Left
        });
    }
    grid.lines().map(|line| line.trim_end().to_owned()).collect()
}
