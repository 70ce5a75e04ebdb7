//! What there is to know about a row beyond its figures, in words.

use workbench::{KeySchedule, Kind, Measurement, Phase, TimingVerdict};

use crate::build::NoFigures;
use crate::column::Column;
use crate::rows::Row;
use crate::state::App;
use crate::view::text::clipped;

/// The other measured rows of its algorithm.
fn rivals<'a>(row: &Measurement, rows: &[Row<'a>]) -> Vec<&'a Measurement> {
    let others =
        rows.iter().filter_map(|it| it.measurement()).filter(|it| it.variant != row.variant);
    others.filter(|it| (it.kind, &it.cipher) == (row.kind, &row.cipher)).collect()
}

/// Each note as a word for the table and a phrase for the details; either may be empty. Doubts
/// come first, since a narrow table has room for only the first few.
fn notes(row: &Measurement, rows: &[Row<'_>]) -> Vec<(String, String)> {
    let rivals = rivals(row, rows);
    let is_to_come = |it: &Row<'_>| matches!(it, Row::Variant(it) if it.is_outdated && it.variant.cipher() == row.cipher);
    let is_settled = !rows.iter().any(is_to_come);
    let is_least = |column: Column| {
        let figures = || rivals.iter().map(|it| column.of(it));
        is_settled
            && figures().all(|it| it >= column.of(row))
            && figures().any(|it| it > column.of(row))
    };
    let schedule = if row.kind == Kind::Block { "key schedule" } else { "setup" };
    let (blocks, apart) = (
        format!("{} blocks", row.blocks),
        format!("the {schedule} runs once, and is counted apart"),
    );
    let others = [
        (is_least(Column::Cycles), "fastest", ""),
        (is_least(Column::Flash), "smallest", ""),
        (row.cite.is_some(), "from a paper", ""),
        (row.shares > 1, "masked", &format!("masked, in {} shares", row.shares)),
        (row.kind == Kind::Block && row.blocks > 1, &blocks, ""),
        (row.timing == TimingVerdict::Constant, "", "proved constant-time"),
        (row.key_schedule == KeySchedule::Setup, "", &apart),
    ];
    let others = others.into_iter().filter(|it| it.0).map(|it| (it.1, it.2));
    // The details give a budget's and a warning's own words.
    let is_told_apart = |word| ["OVER BUDGET", "has warnings"].contains(&word);
    let doubts = report::caveats_of(row).into_iter();
    let doubts =
        doubts.map(|(word, meaning)| (word, if is_told_apart(word) { "" } else { meaning }));
    doubts.chain(others).map(|(word, phrase)| (word.into(), phrase.into())).collect()
}

fn joined(parts: impl IntoIterator<Item = String>, separator: &str) -> String {
    Vec::from_iter(parts.into_iter().filter(|it| !it.is_empty())).join(separator)
}

/// A few words for the table.
pub fn in_brief(row: Row<'_>, rows: &[Row<'_>]) -> String {
    match (row, row.measurement()) {
        (Row::Variant(entry), _) if entry.is_outdated => "measuring…".into(),
        (_, Some(it)) => joined(notes(it, rows).into_iter().map(|note| note.0), ", "),
        (Row::Paper(_, paper), _) => match paper.bytes {
            Some(bytes) => format!("published, for {bytes} bytes"),
            None => "published".into(),
        },
        (Row::Variant(_), None) => "FAILED".into(),
        _ => String::new(),
    }
}

/// A title and a few lines about the chosen row.
pub fn details(app: &App, row: Row<'_>, rows: &[Row<'_>], width: usize) -> (String, String) {
    let entry = match row {
        Row::Variant(entry) | Row::Heading(entry) => entry,
        Row::More(_, count) => {
            let title = format!("{count} more variants of {}", row.name());
            return (title, "Enter or a click lists them, and Esc folds them away again.".into());
        }
        Row::Paper(_, paper) => {
            return ("Published, not measured here".into(), report::describe_published(paper));
        }
    };
    let (name, label) = (entry.variant.name(), entry.variant.label().unwrap_or_default());
    let it = match &entry.outcome {
        Ok(inspection) => inspection.measurement(),
        Err(NoFigures::Broken(error)) if !app.is_problem(error) => {
            return (name.into(), "It has no figures. Enter shows why.".into());
        }
        Err(_) => return (name.into(), label.into()),
    };
    let cite = it.cite.as_ref().map(|cite| format!("from {cite}")).unwrap_or_default();
    let over_budget = entry.over_budget().filter(|it| !app.is_problem(it));
    let phases = Phase::all()
        .iter()
        .filter_map(|&phase| Some(format!("{} {}", phase.name(), it.cycles.of(phase)?)));
    let work = match it.lengths.first() {
        Some(at) => format!(" for {} bytes", at.bytes + at.ad_bytes),
        None if it.blocks > 1 => format!(" for {} blocks", it.blocks),
        None => String::new(),
    };
    let speed = it
        .throughput_bps
        .map(|bps| format!(": {:.1} kbit/s at {} MHz", bps / 1e3, it.clock_hz as f64 / 1e6));
    let phrases = notes(it, rows).into_iter().map(|note| note.1).chain(standing(it, rows));
    let mut phrases = joined(phrases, "; ");
    if let Some(first) = phrases.get_mut(..1) {
        first.make_ascii_uppercase();
    }
    let lines = [
        clipped(&over_budget.unwrap_or(joined([label.into(), cite], "; ")), width),
        format!("Cycles{work}: {}", joined(phases, ", ")),
        phrases,
    ];
    (format!("{name}, on the {}{}", it.device, speed.unwrap_or_default()), joined(lines, "\n"))
}

/// Whether another row of its algorithm is as good in cycles, flash and SRAM, and better in one.
fn standing(row: &Measurement, rows: &[Row<'_>]) -> Option<String> {
    let costs = |it| [Column::Cycles, Column::Flash, Column::Sram].map(|column| column.of(it));
    let rivals = rivals(row, rows);
    let better = rivals.iter().find(|it| {
        costs(it) != costs(row) && costs(it).iter().zip(costs(row)).all(|(a, b)| *a <= b)
    });
    (!rivals.is_empty()).then(|| match better {
        Some(it) => format!("{} is as good or better in speed, flash and SRAM", it.variant),
        None => "no rival beats it in speed, flash and SRAM at once".into(),
    })
}
