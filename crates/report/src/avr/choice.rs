//! The answer to `choose`.

use serde_json::{Value, json};
use workbench::{Candidate, Choice, Row};

use super::{json, notes};
use crate::format::json::document;
use crate::{Cell, Column, Table};

/// So many rows are listed at most. JSON has them all.
const MOST_ROWS: usize = 5;

/// What fits, the best first; or if nothing does, the nearest misses.
pub fn choice_table(choice: &Choice) -> Table {
    let has_fit = !choice.fitting.is_empty();
    let candidates = if has_fit { &choice.fitting } else { &choice.nearest };
    let mut table = Table::titled(&["variant"], &["cycles/B", "setup", "flash", "SRAM"]);
    table.columns.extend((!has_fit).then(|| Column::text("over by")));
    let title =
        if has_fit { "What fits, as C calls it" } else { "The nearest misses, as C calls them" };
    table.caption = Some(format!("{title}: cycles, and bytes of flash and SRAM"));
    for Candidate { row, over, .. } in candidates.iter().take(MOST_ROWS) {
        let excess = [(over.flash, "flash"), (over.sram, "SRAM")].into_iter().filter(|it| it.0 > 0);
        table.push([
            row.variant.as_str().into(),
            row.cycles_per_byte.map(|it| Cell::Decimal(it, 1)).into(),
            row.cycles.setup.into(),
            row.flash.total.into(),
            row.sram.total.into(),
            Vec::from_iter(excess.map(|(bytes, memory)| format!("{bytes} B {memory}")))
                .join(", ")
                .into(),
        ]);
    }
    if candidates.is_empty() {
        table = Table::default();
    } else {
        let more = candidates.len().saturating_sub(MOST_ROWS);
        table
            .notes
            .extend((has_fit && more > 0).then(|| format!("Slower ones that fit too: {more}.")));
        table.notes.push(choice.counted.clone());
    }
    table
        .notes
        .extend(notes::skipped(&choice.measured, Some("JSON")).into_iter().filter(|_| !has_fit));
    table
}

/// The document for `choose`: `run`'s rows, each with `why`, and a miss with `over` too.
pub fn choice_json(choice: &Choice) -> String {
    let rows = |candidates: &[Candidate]| {
        let fields = |Candidate { row, why, over, .. }: &Candidate| {
            let mut fields = json::row(&Row::Verified(row.clone().into()), &choice.measured);
            fields["why"] = json!(why);
            if over.flash + over.sram > 0 {
                fields["over"] = json!(over);
            }
            fields
        };
        Value::from_iter(candidates.iter().map(fields))
    };
    document(&json!({
        "version": super::VERSION,
        "scenario": choice.measured.scenario,
        "clock_hz": choice.measured.clock_hz,
        "results": rows(&choice.fitting),
        "nearest": rows(&choice.nearest),
        "skipped": choice.measured.skipped,
    }))
}
