//! The tables of `verify` and `timing`.

use workbench::{Kind, Reference, Timing, TimingVerdict, Verification};

use crate::table::printable;
use crate::{Cell, Column, Table};

/// With this many cases or fewer, even a model makes no bulk check.
const FEW_CASES: u64 = 2;
/// Of an input with more hex digits than this, only the two ends are shown.
const MOST_DIGITS: usize = 64;

/// How many cases each variant passed. The caption names those that had no bulk check.
pub fn verification_table(results: &[Verification]) -> Table {
    let mut table = Table::titled(&["variant"], &["cases", "mismatches"]);
    table.columns.push(Column::text("against"));
    for row in results {
        let against = match row.against {
            Reference::Model => "model",
            Reference::SameAs => "same_as",
            _ => "vectors only",
        };
        table.push([
            row.variant.as_str().into(),
            row.cases.into(),
            row.mismatches.into(),
            against.into(),
        ]);
    }
    let thin = Vec::from_iter(results.iter().filter_map(thin_check));
    table.caption = (!thin.is_empty()).then(|| format!("Not a bulk check: {}.", thin.join("; ")));
    let notes = [
        (
            Reference::Vectors,
            "Where no reference model applies, only the config's vectors can be checked. For \
             random inputs, give it `same_as = \"other.toml\"`: another program that does the same.",
        ),
        (
            Reference::SameAs,
            "same_as: compared with the program of the config that `same_as` names, so a mistake \
             that both make is not found.",
        ),
    ];
    let used = notes.into_iter().filter(|note| results.iter().any(|row| row.against == note.0));
    table.notes.extend(used.map(|note| note.1.into()));
    table
}

/// How little was checked, if it was little.
fn thin_check(
    Verification { variant, against, cases, mismatches, .. }: &Verification,
) -> Option<String> {
    let count = if *cases == 1 { "1 case".into() } else { format!("{cases} cases") };
    if *against == Reference::Vectors {
        return Some(format!("{variant} was checked on its own vectors only, in {count}"));
    }
    (*cases <= FEW_CASES && *mismatches == 0)
        .then(|| format!("{variant} was checked on only {count}"))
}

/// Each variant's verdict, and its cycles.
pub fn timing_table(results: &[Timing]) -> Table {
    let mut table = Table::titled(&["variant", "verdict"], &["least", "most"]);
    let is_of_blocks = results.iter().all(|row| row.kind == Kind::Block && row.covers.is_none());
    let inputs = if is_of_blocks { "keys and blocks" } else { "secret inputs" };
    table.caption = Some(format!("Cycles of all routines together, over all {inputs}"));
    for row in results {
        let [least, most] = [row.cycles.min, row.cycles.max].map(Cell::from);
        table.push([row.variant.as_str().into(), row.verdict.name().into(), least, most]);
    }
    if results.iter().any(|row| row.verdict != TimingVerdict::Constant) {
        table.notes.push("Unless a row is constant, its cycles are only those seen.".into());
    }
    for row in results.iter().filter(|row| row.cycles_are_a_lower_bound) {
        table.notes.push(format!("{}: a chip may take longer, and the verdict assumes that its extra cost for mapped flash or EEPROM is fixed.", row.variant));
    }
    for row in results {
        let Some(covers) = &row.covers else { continue };
        let length = row.bytes.filter(|_| row.verdict == TimingVerdict::Constant);
        let length = length.map(|bytes| format!(" Its cycles are for {bytes} bytes."));
        let length = length.unwrap_or_default();
        table.notes.push(format!("{}: the verdict covers only {covers}.{length}", row.variant));
    }
    table
}

/// Where and why a variant is not constant, with the counterexamples.
pub fn describe_timing(timing: &Timing) -> String {
    let mut lines = vec![format!("{}: {}", timing.variant, timing.verdict.name())];
    for site in &timing.sites {
        let instruction =
            site.instruction.as_ref().map(|it| format!(", `{it}`")).unwrap_or_default();
        lines.push(format!("  at {}{instruction}: {}", site.place, site.reason));
    }
    for example in &timing.witnesses {
        if timing.kind != Kind::Block {
            lines.push(format!("  {} cycles for", example.cycles));
            let width = example.inputs.keys().map(String::len).max().unwrap_or(0);
            let inputs = example.inputs.iter();
            lines.extend(inputs.map(|(name, it)| format!("    {name:width$} {}", abridged(it))));
            continue;
        }
        let blocks = [("plaintext", &example.plaintext), ("ciphertext", &example.ciphertext)];
        let blocks: String = blocks
            .iter()
            .filter_map(|(name, it)| Some(format!(", {name} {}", it.as_ref()?)))
            .collect();
        lines.push(format!("  {} cycles for key {}{blocks}", example.cycles, example.key));
    }
    printable(&(lines.join("\n") + "\n"))
}

fn abridged(digits: &str) -> String {
    let ends = digits.get(..16).zip(digits.get(digits.len().saturating_sub(16)..));
    match ends.filter(|_| digits.len() > MOST_DIGITS) {
        Some((first, last)) => {
            format!("{first}...{last} ({} bytes; whole in JSON)", digits.len() / 2)
        }
        None if digits.is_empty() => "(no bytes)".into(),
        None => digits.into(),
    }
}
