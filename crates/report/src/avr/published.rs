//! The table of published figures.

use workbench::{Published, Results};

use crate::{Cell, Column, Table};

/// The published rows for the scenario and the ciphers of `results`.
pub fn comparable(published: &[Published], results: &Results) -> Vec<Published> {
    let compares = |paper: &&Published| {
        paper.scenario == results.scenario.name()
            && results.measurements().any(|row| row.cipher == paper.cipher)
    };
    published.iter().filter(compares).cloned().collect()
}

/// Published rows, with their sources and caveats as numbered notes.
pub fn published_table(published: &[Published]) -> Table {
    let mut table =
        Table::titled(&["published"], &["blocks", "encrypt", "decrypt", "bytes", "SRAM"]);
    table.columns.push(Column::text("note"));
    table.caption = Some(
        "Published figures, not measured here. Bytes are code + tables, with no padding.".into(),
    );
    let mut notes: Vec<String> = Vec::new();
    for paper in published {
        let note = describe(paper);
        let number = notes.iter().position(|other| *other == note).unwrap_or_else(|| {
            notes.push(note);
            notes.len() - 1
        });
        let name = Cell::from(format!("{} {}", paper.cipher, paper.name));
        let figures = [
            paper.blocks.into(),
            paper.encrypt.into(),
            paper.decrypt.into(),
            paper.flash.into(),
            paper.sram.into(),
        ];
        table.push([name].into_iter().chain(figures).chain([format!("({})", number + 1).into()]));
    }
    table.notes =
        notes.iter().zip(1..).map(|(note, number)| format!("({number}) {note}")).collect();
    if published.is_empty() {
        table.columns.clear();
        table.notes.push("We know of none for this scenario and these algorithms.".into());
    }
    table
}

/// A published row's source, basis and caveats.
pub fn describe(paper: &Published) -> String {
    let key_schedule = paper
        .key_schedule_included
        .map(|included| if included { "with key schedule" } else { "without key schedule" });
    let length = paper.bytes.map(|bytes| match paper.ad_bytes {
        Some(ad_bytes) => format!("for {bytes} bytes, with {ad_bytes} of associated data"),
        None => format!("for {bytes} bytes"),
    });
    let parts = [
        Some(paper.source.as_str()),
        Some(paper.basis.meaning()),
        paper.device.as_deref(),
        length.as_deref(),
        key_schedule.filter(|_| length.is_none()),
        paper.note.as_deref(),
    ];
    parts.into_iter().flatten().collect::<Vec<_>>().join("; ")
}
