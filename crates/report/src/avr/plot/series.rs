//! Results as the points to draw, algorithm by algorithm.

use workbench::{KeySchedule, Kind, Measurement, Phase, Published, Results, Row};

use super::marker::Marker;
use super::text;

/// These keep their markers from one figure to the next, whichever of them it shows.
const BUNDLED_CIPHERS: [&str; 4] = ["present80", "present128", "katan64", "prince"];
const NO_KEY_SCHEDULE: char = '†';

pub(super) struct Point {
    pub label: String,
    pub kind: Kind,
    pub flash_bytes: f64,
    /// To encrypt, to hash, or for one call.
    pub cycles: f64,
    pub kbit_per_second: Option<f64>,
    /// For a sweep, each length with its cycles, from the shortest.
    pub sweep: Vec<(f64, f64)>,
    pub is_published: bool,
}

pub(super) struct Series {
    pub cipher: String,
    pub marker: Marker,
    pub points: Vec<Point>,
}

/// All that a figure shows.
pub(super) struct Figures {
    pub series: Vec<Series>,
    pub notes: Vec<String>,
}

/// A point whose label is not yet settled.
struct Draft<'a> {
    cipher: &'a str,
    /// What it could be called, from the plainest to the most exact.
    labels: Vec<String>,
    lacks_key_schedule: bool,
    point: Point,
}

impl Figures {
    pub fn new(results: &Results, published: &[Published]) -> Self {
        let mut drafts = Vec::new();
        let mut left_out = Vec::new();
        for row in &results.rows {
            match row {
                Row::Verified(row) => match measured(row) {
                    Some(draft) => drafts.push(draft),
                    None => left_out.push(format!("{} (no throughput)", text::name(&row.variant))),
                },
                Row::Unverified(row) => {
                    left_out.push(format!("{} (failed)", text::name(&row.variant)));
                }
            }
        }
        for paper in published {
            match of_paper(paper, results) {
                Some(draft) => drafts.push(draft),
                None => left_out.push(format!(
                    "{} {} (published, with no figures that compare)",
                    text::name(&paper.cipher),
                    text::name(&paper.name)
                )),
            }
        }
        // The order of the table's rows must not move the labels.
        left_out.sort();
        drafts.sort_by(|a, b| (a.cipher, &a.labels).cmp(&(b.cipher, &b.labels)));
        settle_labels(&mut drafts);
        let notes = notes(results, &drafts, &left_out);
        Self { series: by_cipher(drafts), notes }
    }

    pub fn points(&self) -> impl Iterator<Item = (Marker, &Point)> {
        self.series.iter().flat_map(|series| series.points.iter().map(|it| (series.marker, it)))
    }
}

impl Point {
    /// A logarithmic axis has no place for zero.
    fn if_positive(self) -> Option<Self> {
        let mut figures = [self.flash_bytes, self.cycles].into_iter().chain(self.kbit_per_second);
        figures.all(|figure| figure.is_finite() && figure > 0.0).then_some(self)
    }
}

/// The row at its first length but 0, which has no throughput.
fn at_shown_length(row: &Measurement) -> Measurement {
    let has_message = |at: &Measurement| at.lengths.iter().any(|length| length.bytes > 0);
    row.at_each_length().find(has_message).unwrap_or_else(|| row.clone())
}

fn measured(row: &Measurement) -> Option<Draft<'_>> {
    let main = row.kind.main_routine();
    let swept = row.lengths.iter().filter(|_| row.lengths.len() > 1);
    let mut sweep = Vec::from_iter(
        swept.filter_map(|it| Some((it.bytes as f64, it.cycles.of(main)?.0 as f64))),
    );
    sweep.sort_by(|a, b| a.0.total_cmp(&b.0));
    let shown = at_shown_length(row);
    let point = Point {
        label: String::new(),
        kind: row.kind,
        flash_bytes: row.flash.total.into(),
        cycles: shown.main_cycles()?.0 as f64,
        kbit_per_second: shown.throughput_bps.map(|bps| bps / 1e3),
        sweep,
        is_published: false,
    };
    let [cipher, variant] = [&row.cipher, &row.variant].map(|name| text::name(name));
    let labels = match row.label.as_deref().map(str::trim).filter(|label| !label.is_empty()) {
        Some(label) => {
            let label = text::name(label);
            vec![label.clone(), format!("{label} ({cipher})"), format!("{label} ({variant})")]
        }
        None => vec![short_name(&row.variant, &row.cipher), variant],
    };
    let lacks_key_schedule = main == Phase::Encrypt && row.key_schedule != KeySchedule::Inside;
    Some(Draft { cipher: &row.cipher, labels, lacks_key_schedule, point: point.if_positive()? })
}

fn of_paper<'a>(paper: &'a Published, results: &Results) -> Option<Draft<'a>> {
    let mut rows = results.measurements().filter(|row| row.cipher == paper.cipher);
    rows.all(|row| paper.has_length_of(row)).then_some(())?;
    let point = Point {
        label: String::new(),
        kind: paper.kind(),
        flash_bytes: paper.flash?.into(),
        cycles: paper.encrypt? as f64,
        kbit_per_second: Some(paper.throughput_bps(results.clock_hz)? / 1e3),
        sweep: Vec::new(),
        is_published: true,
    };
    let name = short_name(&paper.name, &paper.cipher);
    Some(Draft {
        cipher: &paper.cipher,
        labels: vec![name.clone(), format!("{name} ({})", text::name(&paper.cipher))],
        lacks_key_schedule: paper.key_schedule_included == Some(false),
        point: point.if_positive()?,
    })
}

/// The name without the cipher's, which the marker gives.
fn short_name(name: &str, cipher: &str) -> String {
    let rest = name.strip_prefix(cipher).and_then(|rest| rest.strip_prefix(['-', '_']));
    text::name(rest.filter(|rest| !rest.is_empty()).unwrap_or(name))
}

/// Gives each point its plainest label that no other could have, or else a number too.
fn settle_labels(drafts: &mut [Draft<'_>]) {
    let mut taken: Vec<String> = Vec::new();
    for draft in drafts.iter() {
        let is_own =
            |label: &&String| drafts.iter().filter(|it| it.labels.contains(label)).count() == 1;
        let best = draft.labels.iter().find(is_own).unwrap_or(&draft.labels[0]);
        let numbered = (2..).map(|number| format!("{best} ({number})"));
        let free = [best.clone()].into_iter().chain(numbered).find(|label| !taken.contains(label));
        taken.extend(free);
    }
    for (draft, label) in drafts.iter_mut().zip(taken) {
        draft.point.label = label;
        draft.point.label.extend(draft.lacks_key_schedule.then_some(NO_KEY_SCHEDULE));
    }
}

fn by_cipher(drafts: Vec<Draft<'_>>) -> Vec<Series> {
    let mut ciphers = BUNDLED_CIPHERS.to_vec();
    let mut series: Vec<Series> = Vec::new();
    for Draft { cipher, point, .. } in drafts {
        let marker =
            Marker(ciphers.iter().position(|known| *known == cipher).unwrap_or_else(|| {
                ciphers.push(cipher);
                ciphers.len() - 1
            }));
        match series.iter_mut().find(|series| series.marker == marker) {
            Some(series) => series.points.push(point),
            None => series.push(Series { cipher: text::name(cipher), marker, points: vec![point] }),
        }
    }
    series.sort_by_key(|series| series.marker.0);
    series
}

fn notes(results: &Results, drafts: &[Draft<'_>], left_out: &[String]) -> Vec<String> {
    let any = |holds: fn(&Point) -> bool| drafts.iter().any(|draft| holds(&draft.point));
    let mut first =
        format!("Scenario {}, at {} MHz.", results.scenario, results.clock_hz as f64 / 1e6);
    if any(|point| point.kbit_per_second.is_none() || !point.sweep.is_empty()) {
        first += " Lines against flash or latency join each algorithm's Pareto front.";
    } else {
        first += " Up and to the left is better. Lines join each algorithm's Pareto front.";
    }
    let mut notes = vec![first];
    notes.extend(crate::avr::notes::work(results));
    let swept = results.measurements().find(|row| row.lengths.len() > 1);
    if let Some(first) = swept.and_then(|row| at_shown_length(row).lengths.pop()) {
        notes.push(format!(
            "Plots against flash or latency are for a {}-byte message.",
            first.bytes
        ));
    }
    if drafts.iter().any(|draft| draft.lacks_key_schedule) {
        notes.push(format!("{NO_KEY_SCHEDULE} The cycles do not include the key schedule."));
    }
    if any(|point| point.is_published) {
        notes.push(
            "Hollow markers are published figures, not measured here. \
             They are on no front, and their flash has no padding."
                .into(),
        );
    }
    if !left_out.is_empty() {
        notes.push(format!("Not drawn: {}.", left_out.join(", ")));
    }
    notes
}
