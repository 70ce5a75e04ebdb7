//! Profiles as tables, and in other tools' formats.

mod callgrind;
mod digest;
mod flame;
mod whole_run;

use isa::Cycles;
use workbench::{Listing, Measurement, Phase, Profile, Share};

pub use self::callgrind::callgrind;
pub use self::digest::digest;
pub use self::flame::{flame_graph, folded};
pub use self::whole_run::{duration, interrupts, summary};
use crate::{Cell, Column, Table};

fn percent(cycles: Cycles, profile: &Profile) -> Cell {
    Cell::Decimal(100.0 * cycles.0 as f64 / profile.cycles_awake().0.max(1) as f64, 1)
}

fn total(profile: &Profile) -> String {
    let bound = if profile.cycles_are_a_lower_bound { "at least " } else { "" };
    format!("{bound}{} cycles", profile.cycles)
}

/// What ran and how long it took.
pub fn caption(profile: &Profile) -> String {
    if let Some(run) = &profile.run {
        return whole_run::caption(profile, run);
    }
    format!("{}: {} takes {}", profile.variant, profile.routine.name(), total(profile))
}

/// What ran and how long it took, with the length of the message if `row` has one.
pub fn heading(profile: &Profile, row: &Measurement) -> String {
    let length = match row.lengths.first().filter(|_| profile.routine != Phase::Setup) {
        Some(at) if at.ad_bytes > 0 => {
            format!(" for {} bytes, and {} of ad", at.bytes, at.ad_bytes)
        }
        Some(at) => format!(" for {} bytes", at.bytes),
        None => String::new(),
    };
    caption(profile) + &length
}

/// Calls and cycles by function, with a caption that says what ran.
pub fn functions(profile: &Profile) -> Table {
    let mut table = Table::titled(&["function"], &["calls", "self", "%", "total", "%"]);
    table.caption = Some(caption(profile));
    for function in &profile.functions {
        let (own, total) = (function.self_cycles, function.total_cycles);
        table.push([
            function.name.as_str().into(),
            function.calls.into(),
            own.into(),
            percent(own, profile),
            total.into(),
            percent(total, profile),
        ]);
    }
    table
}

/// Cycles by label.
pub fn labels(profile: &Profile) -> Table {
    shares(Table::titled(&["label"], &["instructions", "cycles", "%"]), &profile.labels, profile)
}

/// Cycles by mnemonic.
pub fn mix(profile: &Profile) -> Table {
    shares(Table::titled(&["instruction"], &["count", "cycles", "%"]), &profile.mix, profile)
}

fn shares(mut table: Table, shares: &[Share], profile: &Profile) -> Table {
    for share in shares {
        table.push([
            share.name.as_str().into(),
            share.count.into(),
            share.cycles.into(),
            percent(share.cycles, profile),
        ]);
    }
    table
}

/// Branches and skips, in the order of [`Profile::branches`].
pub fn branches(profile: &Profile) -> Table {
    let mut table = Table::titled(&["branch or skip"], &["taken", "not taken"]);
    table.columns.push(Column::text("at"));
    for (cost, taken) in profile.branches() {
        let place = cost.source.as_deref().and_then(|source| source.rsplit(['/', '\\']).next());
        table.push([
            cost.text.as_str().into(),
            taken.into(),
            (cost.count - taken).into(),
            place.map_or(cost.address.to_string(), str::to_owned).into(),
        ]);
    }
    table
}

/// The lines that ran, in order, with the labels among them.
pub fn lines(profile: &Profile, listing: &Listing) -> Table {
    let mut table = Table::titled(&[], &["line", "count", "cycles", "%"]);
    table.columns.push(Column::text("source"));
    let blank = || Cell::from("");
    let mut headings = Vec::new();
    for line in listing.lines() {
        let code = line.without_comment();
        match line.cost(profile) {
            Some(cost) => {
                headings.drain(..).for_each(|row| table.push(row));
                table.push([
                    line.position.as_str().into(),
                    cost.count.into(),
                    cost.cycles.into(),
                    percent(cost.cycles, profile),
                    code.into(),
                ]);
            }
            None if line.position.is_empty()
                || code.ends_with(':')
                || code.trim_start().starts_with(".macro") =>
            {
                headings.retain(|row: &[Cell; 5]| row[0] == blank() && !line.position.is_empty());
                headings.push([
                    line.position.as_str().into(),
                    blank(),
                    blank(),
                    blank(),
                    code.into(),
                ]);
            }
            None => {}
        }
    }
    if listing.lines().iter().any(|line| !line.expansion.is_empty()) {
        table.notes.push(
            "A macro's cycles are shown on its own lines, and again on each line that calls it."
                .into(),
        );
    }
    table
}
