//! `run`'s table for a terminal: each algorithm's variants, the fastest first, and then the answer.

use workbench::{Kind, Measurement, Published, Results, Row, Scenario, TimingVerdict};

use super::{marks, notes};
use crate::format::{TERMINAL_WIDTH, terminal_width};
use crate::{Cell, Column, Table};

const PAPER_TITLE: &str = "in the paper";
const SEE_BELOW: &str = "see below";

/// The rows by algorithm, in figures that compare, and within 80 columns where their names allow.
///
/// `published` has the papers' figures. With `devices`, rows that differ in their device say so.
/// `details_from` names what shows the notes that are left out, such as a flag.
pub fn overview(
    results: &Results,
    published: &[Published],
    devices: bool,
    details_from: &str,
) -> Table {
    let first = results.measurements().next();
    let devices =
        devices && results.measurements().any(|it| Some(it.device) != first.map(|it| it.device));
    let has_rates = results.rows.iter().any(|row| row.kind() != Kind::Function);
    // These give way from the last, to leave room for the remarks.
    let extras =
        [(Extra::Device, devices), (Extra::PerByte, has_rates), (Extra::Throughput, has_rates)];
    let extras = Vec::from_iter(extras.into_iter().filter(|it| it.1).map(|it| it.0));
    let layout = |count| Overview { results, published, extras: &extras[..count] };
    let fits = |it: &Overview<'_>| terminal_width(&it.grid(usize::MAX).0) <= TERMINAL_WIDTH;
    let layout = (1..=extras.len()).rev().map(layout).find(fits).unwrap_or(layout(0));

    let room = TERMINAL_WIDTH.saturating_sub(terminal_width(&layout.grid(0).0) + 1);
    let (mut table, overflow) = layout.grid(room);
    table.caption = Some(caption(results, &layout));
    table.notes = [layout.legend(), overflow, notes::of_run(results, Some(details_from))].concat();
    if devices && layout.extras.is_empty() {
        table.notes.extend(notes::devices(results));
    }
    table
}

fn caption(results: &Results, layout: &Overview<'_>) -> String {
    let scenario = results.scenario;
    if results.rows.is_empty() {
        return format!(
            "Scenario {scenario}: there are no figures, because every variant was skipped"
        );
    }
    let mut caption = format!("Scenario {scenario}: cycles, and bytes of flash and SRAM");
    if layout.extras.contains(&Extra::Throughput) {
        caption += &format!("; throughput at {} MHz", results.clock_hz as f64 / 1e6);
    }
    caption
}

/// The rows of each algorithm, the fastest first, and those with no figures last.
pub fn by_algorithm(results: &Results) -> Vec<Vec<&Row>> {
    let mut groups: Vec<Vec<&Row>> = Vec::new();
    for row in &results.rows {
        let is_alike = |it: &Row| (it.cipher(), it.kind()) == (row.cipher(), row.kind());
        match groups.iter_mut().find(|group| is_alike(group[0])) {
            Some(group) => group.push(row),
            None => groups.push(vec![row]),
        }
    }
    let key = |row: &Row| row.measurement().map_or(f64::INFINITY, |it| work(it, results));
    groups.iter_mut().for_each(|group| group.sort_by(|a, b| key(a).total_cmp(&key(b))));
    groups
}

/// The cycles that rank `row` among those of its algorithm.
pub(super) fn work(row: &Measurement, results: &Results) -> f64 {
    let cycles = if is_totalled(results) { Some(row.cycles.total) } else { row.main_cycles() };
    cycles.map_or(f64::INFINITY, |it| it.0 as f64 / share(row, results) as f64)
}

pub(super) fn is_totalled(results: &Results) -> bool {
    matches!(results.scenario, Scenario::Block | Scenario::Cbc128 | Scenario::Ctr128)
}

/// What a call's cycles are divided by. The other scenarios give every row the same bytes.
fn share(row: &Measurement, results: &Results) -> usize {
    let is_own_count = matches!(results.scenario, Scenario::Core | Scenario::CCall);
    if is_own_count && row.kind == Kind::Block { row.blocks } else { 1 }
}

/// What the cycles of `row` are for.
pub(super) fn unit(row: &Measurement, results: &Results) -> String {
    match (&row.lengths[..], row.kind) {
        ([at, ..], _) if at.ad_bytes > 0 => format!("{} B and {} of ad", at.bytes, at.ad_bytes),
        ([at, ..], _) => format!("{} bytes", at.bytes),
        (_, Kind::Function) => "a call".into(),
        _ if share(row, results) == row.blocks => "a block".into(),
        _ => format!("{} blocks", row.blocks),
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Extra {
    Device,
    PerByte,
    Throughput,
}

struct Overview<'a> {
    results: &'a Results,
    published: &'a [Published],
    extras: &'a [Extra],
}

impl Overview<'_> {
    /// The table, with remarks of up to `room` characters, and a note for each that is longer.
    fn grid(&self, room: usize) -> (Table, Vec<String>) {
        let (mut lines, mut overflow) = (Vec::new(), Vec::new());
        for group in by_algorithm(self.results) {
            lines.extend((!lines.is_empty()).then(Vec::new));
            let mut heading = self.heading(&group);
            let (papers, others): (Vec<&Row>, Vec<&Row>) =
                group.iter().partition(|row| row.measurement().is_some_and(|it| it.cite.is_some()));
            let has_figures =
                papers.iter().flat_map(|it| it.measurement()).any(|it| self.paper(it).is_some());
            let title = if has_figures && room >= PAPER_TITLE.len() { PAPER_TITLE } else { "" };
            heading.push("".into());
            let mut subheading = vec![Cell::from(""); heading.len()];
            (subheading[0], subheading[heading.len() - 1]) =
                ("  published designs:".into(), title.into());
            lines.push(heading);
            for (index, row) in others.iter().chain(&papers).enumerate() {
                lines.extend((index == others.len()).then(|| subheading.clone()));
                match row {
                    Row::Unverified(row) => {
                        lines.push(vec![row.variant.as_str().into(), "FAILED".into()])
                    }
                    Row::Verified(row) => {
                        let remark = self.remark(row, room, &mut overflow);
                        lines.extend(self.lines(row, &group, remark));
                    }
                }
            }
        }
        (table_of(lines), overflow)
    }

    fn heading(&self, group: &[&Row]) -> Vec<Cell> {
        let (first, rows) = (group[0], || group.iter().flat_map(|row| row.measurement()));
        let unit = rows().next().filter(|it| it.lengths.len() < 2).map(|it| unit(it, self.results));
        let name =
            first.cipher().to_owned() + &unit.map(|it| format!(", {it}")).unwrap_or_default();
        let mut cells = vec![Cell::from(name)];
        for (title, figure) in self.columns(first.kind()) {
            let is_used = rows().any(|row| figure(row, self.results) != Cell::Empty);
            cells.push(if is_used { title } else { "" }.into());
        }
        cells
    }

    /// A line for each length that it was measured at.
    fn lines(&self, row: &Measurement, group: &[&Row], mut remark: String) -> Vec<Vec<Cell>> {
        let has_device = self.extras.contains(&Extra::Device);
        let device = (row.moved_for_room && !has_device).then(|| format!(" ({})", row.device));
        let (name, heading) =
            (row.variant.clone() + &device.unwrap_or_default(), self.heading(group));
        let line = |(index, at): (usize, Measurement)| {
            let columns = self.columns(row.kind).into_iter().zip(&heading[1..]);
            let figures = columns.map(|((title, figure), shown)| match title {
                _ if *shown == "".into() => "".into(),
                "flash" | "SRAM" if index > 0 => Cell::Empty,
                _ => figure(&at, self.results),
            });
            let (name, remark) = (name.as_str().into(), std::mem::take(&mut remark).into());
            [name].into_iter().chain(figures).chain([remark]).collect()
        };
        row.at_each_length().enumerate().map(line).collect()
    }

    /// The columns between the name and the remark. Every kind has as many.
    fn columns(&self, kind: Kind) -> Vec<(&'static str, Figure)> {
        let any = |holds: fn(&Measurement) -> bool| self.results.measurements().any(holds);
        let main = if kind == Kind::Function { "cycles" } else { kind.main_routine().name() };
        let has = |extra| self.extras.contains(&extra);
        let all: [(_, Figure, _); 10] = [
            (
                "bytes",
                |it, _| it.lengths.first().map(|it| it.bytes).into(),
                any(|it| it.lengths.len() > 1),
            ),
            (main, |it, all| each(it.main_cycles(), it, all), true),
            (
                "decrypt",
                |it, all| each(it.cycles.decrypt, it, all),
                any(|it| it.cycles.decrypt.is_some()),
            ),
            ("setup", |it, _| it.cycles.setup.into(), any(|it| it.cycles.setup.is_some())),
            ("total", |it, _| it.cycles.total.into(), is_totalled(self.results)),
            ("flash", |it, _| it.flash.total.into(), true),
            ("SRAM", |it, _| it.sram.total.into(), true),
            (
                "cycles/B",
                |it, _| it.cycles_per_byte.map(|it| Cell::Decimal(it, 1)).into(),
                has(Extra::PerByte),
            ),
            (
                "kbit/s",
                |it, _| it.throughput_bps.map(|it| Cell::Decimal(it / 1e3, 2)).into(),
                has(Extra::Throughput),
            ),
            ("device", |it, _| it.device.into(), has(Extra::Device)),
        ];
        all.into_iter().filter(|it| it.2).map(|it| (it.0, it.1)).collect()
    }

    /// The cycles a block and the bytes that the paper of its design gives.
    fn paper(&self, row: &Measurement) -> Option<String> {
        let paper = self.published.iter().find(|it| it.describes(row, self.results.scenario))?;
        let cycles = paper.encrypt?.div_ceil(paper.blocks.max(1) as u64);
        Some(paper.flash.map_or(cycles.to_string(), |flash| format!("{cycles} / {flash} B")))
    }

    /// What qualifies its figures. A caveat that does not fit goes to `overflow`.
    fn remark(&self, row: &Measurement, room: usize, overflow: &mut Vec<String>) -> String {
        let (paper, caveats) = (self.paper(row), marks::caveats_of(row).into_iter().map(|it| it.0));
        let needed = Vec::from_iter(paper.iter().map(String::as_str).chain(caveats)).join(", ");
        let blocks = share(row, self.results);
        let at_once = (blocks > 1).then(|| format!("{blocks} at once"));
        let whole = [Some(needed.clone()).filter(|it| !it.is_empty()), at_once.clone()];
        let whole = Vec::from_iter(whole.into_iter().flatten()).join(", ");
        if whole.len() <= room {
            return whole;
        }
        if needed.len() <= room {
            overflow.extend(at_once.map(|it| format!("{}: {it}", row.variant)));
            return needed;
        }
        let source = if paper.is_some() { "in the paper, " } else { "" };
        overflow.push(format!("{}: {source}{whole}", row.variant));
        if room >= SEE_BELOW.len() { SEE_BELOW } else { "" }.into()
    }

    fn legend(&self) -> Vec<String> {
        let rows = || self.results.measurements();
        let mut notes = Vec::from_iter(rows().next().map(|_| {
            let is_constant = rows().all(|row| row.timing == TimingVerdict::Constant);
            let timing = match self.results.scenario {
                _ if !is_constant => "",
                Scenario::Core => ", and is proved constant-time",
                _ => ", and its bare routines are proved constant-time",
            };
            format!("Every row with figures gave the right answers{timing}.")
        }));
        let at_once = match rows().any(|it| it.cycles.transpose.is_some()) {
            true => "at once: blocks in a call. Cycles are for each, without any transposing.",
            false => "at once: blocks in a call. Cycles are for each.",
        };
        let terms = [
            (
                rows().any(|it| it.cycles.setup.is_some()),
                "setup: once for each key. Where there is none, encrypt does that work.",
            ),
            (rows().any(|it| it.lengths.len() > 1), "flash, SRAM: measured at the first length."),
            (
                rows().any(|it| self.paper(it).is_some()),
                "in the paper: its cycles to encrypt a block / its bytes of code and tables.",
            ),
            (rows().any(|it| share(it, self.results) > 1), at_once),
        ];
        notes.extend(terms.iter().filter(|it| it.0).map(|it| it.1.to_owned()));
        notes.extend(marks::caveat_legend(self.results));
        notes
    }
}

type Figure = fn(&Measurement, &Results) -> Cell;

fn each(cycles: Option<isa::Cycles>, row: &Measurement, results: &Results) -> Cell {
    cycles.map(|it| it.0.div_ceil(share(row, results) as u64)).into()
}

/// The first of `lines` gives the titles. The first and the last column are text.
fn table_of(lines: Vec<Vec<Cell>>) -> Table {
    let mut lines = lines.into_iter();
    let titles = lines.next().unwrap_or_default();
    let column = |(index, title): (usize, &Cell)| match index == 0 || index + 1 == titles.len() {
        true => Column::text(title.to_string()),
        false => Column::number(title.to_string()),
    };
    let mut table = Table::new(titles.iter().enumerate().map(column));
    lines.for_each(|cells| table.push(cells.into_iter().chain(std::iter::repeat("".into()))));
    table
}
