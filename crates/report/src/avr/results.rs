//! The table of measured figures.

use workbench::{Kind, Measurement, Phase, Published, Results, Row, Unverified};

use super::fields::{Field, Source};
use super::{marks, notes, overview};
use crate::{Cell, Table, format};

/// What a table of results shows beyond what fits 80 columns.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Detail {
    /// The device, and the parts of each figure.
    pub parts: bool,
    /// The figures of each design's paper.
    pub papers: bool,
    /// Each variant's caption and citation.
    pub credits: bool,
    /// Each row's device, if they differ: in a column, or else in a note.
    pub devices: bool,
    /// Words in place of the marks: in a column if the table is a wide one, and else below it.
    pub words: bool,
    /// What shows the papers' sources, such as a flag, for the note on their figures to name.
    pub sources_from: Option<&'static str>,
}

/// The table for `run`, with the columns that suit its rows. `published` has the papers' figures.
pub fn results_table(results: &Results, published: &[Published], detail: Detail) -> Table {
    let layout = Layout { results, published, detail };
    let all = layout.usual_names();
    let full = layout.table(&all);
    if detail.parts || detail.credits || fits_terminal(&full) {
        return full;
    }
    // These give way in turn. A table of block ciphers always keeps its figures.
    let spare: &[_] = if all.contains(&"cycles-per-byte") {
        &["kind", "throughput", "device", "setup"]
    } else {
        &["kind", "device"]
    };
    let without = |count: usize| {
        let gone = &spare[..count];
        let mut table =
            layout.table(&Vec::from_iter(all.iter().copied().filter(|name| !gone.contains(name))));
        if gone.contains(&"setup") && all.contains(&"setup") {
            table.notes.push("There is no room here for the setup's cycles.".into());
        }
        table
    };
    (1..=spare.len()).map(without).find(fits_terminal).unwrap_or(full)
}

/// As [`results_table`], with these columns. A sweep of lengths also gets `bytes`.
pub fn results_table_of(
    columns: &[Field],
    results: &Results,
    published: &[Published],
    detail: Detail,
) -> Table {
    let mut names = Vec::from_iter(columns.iter().map(|field| field.name()));
    if is_sweep(results) && !names.contains(&"bytes") {
        let first_figure = columns.iter().position(|field| field.column().is_numeric);
        names.insert(first_figure.unwrap_or(names.len()), "bytes");
    }
    Layout { results, published, detail }.table(&names)
}

fn fits_terminal(table: &Table) -> bool {
    format::terminal_width(table) <= format::TERMINAL_WIDTH
}

fn is_sweep(results: &Results) -> bool {
    results.measurements().any(|row| row.lengths.len() > 1)
}

struct Layout<'a> {
    results: &'a Results,
    published: &'a [Published],
    detail: Detail,
}

impl Layout<'_> {
    fn paper_of(&self, row: &Measurement) -> Option<&Published> {
        self.published.iter().find(|paper| paper.describes(row, self.results.scenario))
    }

    fn any(&self, holds: impl Fn(&Measurement) -> bool) -> bool {
        self.results.measurements().any(holds)
    }

    fn differ_in_device(&self) -> bool {
        let first = self.results.measurements().next();
        self.detail.devices && first.is_some_and(|first| self.any(|row| row.device != first.device))
    }

    /// The names of the columns that suit its rows.
    fn usual_names(&self) -> Vec<&'static str> {
        let Detail { parts, papers, credits, words, .. } = self.detail;
        let kinds = Vec::from_iter(self.results.rows.iter().map(Row::kind));
        let has_blocks = kinds.contains(&Kind::Block);
        let has_messages = kinds.iter().any(|kind| kind.takes_message());
        let all_encrypt = kinds.iter().all(|kind| kind.main_routine() == Phase::Encrypt);
        let only_blocks = kinds.iter().all(|&kind| kind == Kind::Block);
        let has = |phase| only_blocks || self.any(|row| row.cycles.of(phase).is_some());
        let is_totalled = overview::is_totalled(self.results);
        let differ_in_blocks = self.any(|row| row.blocks == 1) && self.any(|row| row.blocks > 1);
        let has_driver = self.any(|row| row.flash.startup + row.flash.driver + row.sram.driver > 0);
        let groups = [
            ("variant", true),
            ("label", credits && self.any(|row| row.label.is_some())),
            ("kind", kinds.iter().any(|&kind| kind != kinds[0])),
            ("device", parts || self.differ_in_device()),
            ("blocks", parts && has_blocks || words && !credits && differ_in_blocks),
            ("bytes", is_sweep(self.results)),
            (if all_encrypt { "encrypt" } else { "cycles" }, true),
            ("decrypt", has(Phase::Decrypt)),
            ("setup", has(Phase::Setup)),
            ("transpose", parts && has(Phase::Transpose)),
            ("total", parts || is_totalled),
            ("flash", true),
            ("code tables padding", parts),
            ("sram", true),
            ("data gaps stack", parts),
            ("cycles-per-byte", has_messages),
            ("throughput", (has_blocks || has_messages) && (parts || !is_totalled)),
            ("startup driver driver-sram", parts && has_driver),
            (
                "paper-encrypt paper-decrypt paper-bytes",
                papers && self.any(|row| self.paper_of(row).is_some()),
            ),
            ("notes", words && (parts || credits)),
            ("marks", !words),
        ];
        groups.into_iter().filter(|group| group.1).flat_map(|group| group.0.split(' ')).collect()
    }

    fn table(&self, names: &[&str]) -> Table {
        let Results { scenario, clock_hz, .. } = *self.results;
        let mut table = Table::default();
        let units = if self.results.rows.is_empty() {
            "there are no figures, because every variant was skipped".into()
        } else {
            table = self.grid(names);
            if names.contains(&"throughput") {
                format!("cycles, bytes, and throughput at {} MHz", clock_hz as f64 / 1e6)
            } else {
                "cycles and bytes".into()
            }
        };
        table.caption = Some(format!("Scenario {scenario}: {units}"));
        table.notes = self.notes(names);
        table.provenance = vec![format!(
            "present-bench {}, scenario {scenario}, clock {clock_hz} Hz",
            super::VERSION
        )];
        let hash = |row: &Measurement| format!("SHA-256 {} {}", row.program_sha256, row.variant);
        table.provenance.extend(self.results.measurements().map(hash));
        table
    }

    fn grid(&self, names: &[&str]) -> Table {
        let fields = Vec::from_iter(names.iter().filter_map(|name| Field::named(name)));
        let mut table = Table::new(fields.iter().map(|field| field.column()));
        for row in &self.results.rows {
            match row {
                Row::Unverified(row) => table.push(failed_cells(row, names)),
                Row::Verified(whole) => {
                    for (index, row) in whole.at_each_length().enumerate() {
                        let (results, paper) = (self.results, self.paper_of(whole));
                        let source =
                            Source { row: &row, results, paper, is_first_length: index == 0 };
                        table.push(fields.iter().map(|field| match field.name() {
                            "variant" if index == 0 => self.name(whole, names),
                            "label"
                                if index == 0
                                    && row.label.is_none()
                                    && !names.contains(&"variant") =>
                            {
                                self.name(whole, names)
                            }
                            _ => field.cell(&source),
                        }));
                    }
                }
            }
        }
        table
    }

    /// The variant's name, with what has no column of its own.
    fn name(&self, row: &Measurement, names: &[&str]) -> Cell {
        let mut name = row.variant.clone();
        if row.moved_for_room && !names.contains(&"device") {
            name += &format!(" ({})", row.device);
        }
        let cite = row.cite.as_deref().filter(|_| self.detail.credits && !names.contains(&"cite"));
        cite.and_then(|cite| Cell::cited(&name, cite)).unwrap_or(name.into())
    }

    fn notes(&self, names: &[&str]) -> Vec<String> {
        let results = self.results;
        let mut notes = Vec::new();
        if self.any(|_| true) {
            notes
                .push("Every row with figures gave the right answers in the simulator.".to_owned());
        }
        notes.extend(notes::work(results));
        if is_sweep(results) {
            notes.push("Flash and SRAM are measured at the first length.".into());
        }
        notes.extend(if names.contains(&"marks") {
            marks::legend(results)
        } else if names.contains(&"notes") {
            marks::word_legend(results)
        } else {
            marks::caveats(results)
        });
        notes.extend(notes::of(results));
        if self.differ_in_device() && !names.contains(&"device") {
            notes.extend(notes::devices(results));
        }
        if names.iter().any(|name| ["startup", "driver", "driver-sram"].contains(name)) {
            notes.push("Start-up code and the driver are not part of flash or SRAM.".into());
        }
        if names.iter().any(|name| name.starts_with("paper")) {
            let help = self
                .detail
                .sources_from
                .map(|it| format!(" {it} gives their sources and caveats."));
            let note =
                "The paper columns are published figures, and their bytes are code + tables.";
            notes.push(note.to_owned() + &help.unwrap_or_default());
        }
        if self.detail.credits && !names.contains(&"cite") {
            let is_in_name =
                |cite: &str| names.contains(&"variant") && Cell::cited("", cite).is_some();
            let cited = results
                .measurements()
                .filter_map(|row| Some((row.cite.as_deref()?, &*row.variant)));
            let rest = notes::grouped(cited.filter(|(cite, _)| !is_in_name(cite)));
            notes.extend(rest.map(|(cite, names)| format!("After {cite}: {names}")));
        }
        notes
    }
}

/// What is known of a row that has no figures, with `FAILED` in the first cell that is left.
fn failed_cells(row: &Unverified, names: &[&str]) -> Vec<Cell> {
    let mut verdict = Some("FAILED");
    let cell = |name: &&str| match *name {
        "variant" => Some(row.variant.as_str()),
        "cipher" => Some(row.cipher.as_str()),
        "kind" => Some(row.kind.name()),
        "device" => Some(row.device),
        _ => verdict.take(),
    };
    names.iter().map(cell).map(Cell::from).collect()
}
