//! What a table of results says below its rows.

use std::cmp::Reverse;

use isa::Device;
use workbench::{CycleRange, KeySchedule, Kind, Measurement, Phase, Results, Scenario};

pub(crate) fn of(results: &Results) -> Vec<String> {
    let rows = results.measurements().filter_map(|row| row_note(row, results));
    rows.chain(of_run(results, None)).collect()
}

/// Those that are not about one row's figures. `reasons_from` is as for [`skipped`].
pub(crate) fn of_run(results: &Results, reasons_from: Option<&str>) -> Vec<String> {
    let mut notes = Vec::new();
    if results.scenario == Scenario::Ctr16
        && results.measurements().any(|row| row.key_schedule == KeySchedule::Setup)
    {
        notes.push("Prepared keys are in SRAM here, and flash includes their setup. FELICS keeps them in flash.".into());
    }
    let devices = Device::catalog()
        .filter(|device| results.measurements().any(|row| row.device == device.name));
    for device in devices.filter(|device| u64::from(device.max_clock_hz) < results.clock_hz) {
        notes.push(format!(
            "The {device} is rated for at most {} MHz.",
            device.max_clock_hz / 1_000_000
        ));
    }
    let compiled =
        results.measurements().filter_map(|it| Some((it.compiler.as_deref()?, &*it.variant)));
    notes.extend(grouped(compiled).map(|(version, names)| format!("Built by {version}: {names}")));
    notes.extend(skipped(results, reasons_from));
    notes
}

/// Why variants were skipped. If `reasons_from` names what has every reason, only a few are given.
pub(crate) fn skipped(results: &Results, reasons_from: Option<&str>) -> Vec<String> {
    const MOST_REASONS: usize = 3;
    let skipped = results.skipped.iter().map(|it| (it.reason.as_str(), it.variant.as_str()));
    let mut groups = Vec::from_iter(grouped(skipped));
    let folded = reasons_from.filter(|_| groups.len() > MOST_REASONS + 1).map(|source| {
        groups.sort_by_key(|group| Reverse(group.1.matches(", ").count()));
        let names = Vec::from_iter(groups.drain(MOST_REASONS..).map(|group| group.1));
        format!("Skipped for other reasons, which {source} gives: {}", names.join(", "))
    });
    let notes = groups.iter().map(|(reason, names)| format!("Skipped, because {reason}: {names}"));
    notes.chain(folded).collect()
}

/// What the cycles are for, unless every row is a block cipher.
pub(crate) fn work(results: &Results) -> Option<String> {
    let has = |kind| results.measurements().any(|row| row.kind == kind);
    let mut lengths = results.measurements().flat_map(|row| &row.lengths);
    let message = lengths.next().map(|first| match lengths.all(|it| it.bytes == first.bytes) {
        true => format!("for a {}-byte message", first.bytes),
        false => "for a message of each length".into(),
    });
    let call = has(Kind::Function).then(|| "for one call of a function".to_owned());
    message.as_ref().or(call.as_ref())?;
    let block = has(Kind::Block).then(|| "for a block cipher's encryption".to_owned());
    let parts = Vec::from_iter([message, call, block].into_iter().flatten());
    let mut note = format!("Cycles are {}.", parts.join(", or "));
    let ad_bytes = results.measurements().flat_map(|row| &row.lengths).map(|it| it.ad_bytes).max();
    if let Some(bytes @ 1..) = ad_bytes {
        note +=
            &format!(" An AEAD also has {bytes} bytes of associated data, which its rates count.");
    }
    Some(note)
}

/// Each row's device. The rows of the commonest one are not named.
pub(crate) fn devices(results: &Results) -> Vec<String> {
    let count = |device: &&str| results.measurements().filter(|row| row.device == *device).count();
    let commonest = results.measurements().map(|row| row.device).max_by_key(count);
    let others = results.measurements().filter(|row| Some(row.device) != commonest);
    let groups = grouped(others.map(|row| (row.device, row.variant.as_str())));
    let rest = commonest.map(|device| (device, "the rest".to_owned()));
    groups.chain(rest).map(|(device, names)| format!("On the {device}: {names}")).collect()
}

/// Each distinct heading, in order, with its names joined.
pub(crate) fn grouped<'a>(
    pairs: impl Iterator<Item = (&'a str, &'a str)>,
) -> impl Iterator<Item = (&'a str, String)> {
    let mut groups: Vec<(&str, String)> = Vec::new();
    for (heading, name) in pairs {
        match groups.iter_mut().find(|group| group.0 == heading) {
            Some((_, names)) => *names += &format!(", {name}"),
            None => groups.push((heading, name.to_owned())),
        }
    }
    groups.into_iter()
}

fn random_note(row: &Measurement) -> Option<String> {
    let (random, blocks) = (row.random_bytes?, row.blocks);
    let per_block = random.encrypt.or(random.decrypt)? as f64 / blocks as f64;
    let for_key =
        random.setup.filter(|&bytes| bytes > 0).map(|bytes| format!(", {bytes} for setup"));
    let rounded = (100.0 * per_block).round() / 100.0;
    let unit = if rounded == 1.0 { "byte" } else { "bytes" };
    let each = if row.kind == Kind::Block { "block" } else { "call" };
    Some(format!("{rounded} random {unit} a {each}{}", for_key.unwrap_or_default()))
}

fn row_note(row: &Measurement, results: &Results) -> Option<String> {
    let mut parts = Vec::new();
    if row.blocks > 1 && matches!(results.scenario, Scenario::Core | Scenario::CCall) {
        parts.push(format!("cycles are for {} blocks", row.blocks));
    }
    if row.shares > 1 {
        parts.push(format!("{} shares", row.shares));
    }
    parts.extend(random_note(row));
    parts.extend(row.cycles.transpose.map(|cycles| format!("transposing takes {cycles} more")));
    if let Some(ranges) = row.cycles_range {
        for &phase in Phase::all() {
            let varying = ranges.of(phase).filter(|range| range.min != range.max);
            parts.extend(varying.map(|CycleRange { min, max }| match phase {
                Phase::Function => {
                    format!("its cases took {min} to {max} cycles; the most is shown")
                }
                _ => format!("{} took {min} to {max} cycles", phase.name()),
            }));
        }
    }
    parts.extend(row.over_budget.iter().cloned());
    (!parts.is_empty()).then(|| format!("{}: {}", row.variant, parts.join("; ")))
}
