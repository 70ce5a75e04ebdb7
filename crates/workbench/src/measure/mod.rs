//! From a variant to its figures.

mod inspection;
mod measurement;

use std::collections::BTreeMap;

use image::intel_hex;
use isa::Cycles;
use sha2::{Digest, Sha256};

pub use self::inspection::Inspection;
pub use self::measurement::{AtLength, Checked, Measurement, Phases, RandomUse};
use crate::analyses::{CycleRange, Search, Timing, TimingVerdict};
use crate::footprint::Footprint;
use crate::harness::{Bench, Case, Expected, Kind, Passes, Phase, Variant, Verified, warnings};
use crate::scenario::{Scenario, Settings};
use crate::{Error, scenario};

const STRAYS: &str = "an input takes it outside its buffers, and is in no figure; \
    pass a length as `len(…)`, or leave it out of `secret`";

/// Builds `variant`, checks it, and measures it.
pub fn measure(variant: &Variant, settings: &Settings) -> Result<Measurement, Error> {
    Inspection::new(variant, settings).map(|inspection| inspection.measurement().clone())
}

/// What the timing analysis adds to a row.
pub(crate) struct Findings {
    verdict: TimingVerdict,
    failure: Option<String>,
}

/// Checks the bare routines and analyses their timing, and then checks the scenario.
pub(crate) fn verify(
    variant: &Variant,
    settings: &Settings,
) -> Result<(Verified, Findings), Error> {
    let job = settings.job(variant);
    let mut core = scenario::verify_routines(variant, settings)?;
    let (timing, Search { extremes, mut failure }) = Timing::of(&core);
    let mut searched = Vec::new();
    for case in extremes {
        let lengths = |it: &Verified| it.bench.variant.signature.lengths();
        let group = match core.others.iter().position(|it| lengths(it) == case.lengths) {
            Some(index) => &mut core.others[index],
            None if lengths(&core) == case.lengths => &mut core,
            None => continue,
        };
        // Not every number is a count or an index that a function may be given.
        if variant.kind() == Kind::Function && group.bench.strays(&case) {
            failure.get_or_insert(STRAYS.into());
            continue;
        }
        searched.push(add_case(group, case)?);
    }
    if variant.kind() == Kind::Function {
        core.lead_with_slowest();
    }
    let in_scenario =
        job.map(|job| scenario::verify(job, &core, &searched, settings)).transpose()?;
    // Nothing may know the answers of the searched cases.
    let in_scenario = in_scenario.map(|it| Verified { checked: it.checked - searched.len(), ..it });
    Ok((in_scenario.unwrap_or(core), Findings { verdict: timing.verdict, failure }))
}

/// Runs `case` too, so that it is part of every figure. Where no answer is known, its own stands.
fn add_case(verified: &mut Verified, mut case: Case) -> Result<Case, Error> {
    let bench = &verified.bench;
    // Random bytes are a forgery, and an AEAD's figures are for what it accepts.
    if bench.variant.kind() == Kind::Aead {
        case = own_round_trip(bench, &case).unwrap_or_else(|| verified.cases[0].clone());
    }
    let trial = bench.script(Passes::One).trial(&case);
    let mut trial = trial.map_err(|failure| bench.describe(failure, &case, &verified.cases))?;
    for exchange in &mut case.exchanges {
        if let Some(own) = trial.own_answers.remove(&exchange.routine) {
            exchange.expected = Expected::Answer(own);
        }
    }
    // The first case stays a known answer, and the last a random one.
    verified.cases.insert(1, case.clone());
    verified.trials.insert(1, trial);
    verified.typical += usize::from(verified.typical > 0);
    Ok(case)
}

/// `case` with the program's own ciphertext to decrypt.
fn own_round_trip(bench: &Bench, case: &Case) -> Option<Case> {
    let mut trial = bench.script_for(Phase::Encrypt, Passes::One).trial(case).ok()?;
    let own = trial.own_answers.remove(&Phase::Encrypt);
    let sealed = case.expected(Phase::Encrypt).or(own.as_deref())?;
    Some(Case::new(&bench.variant.signature, case.key.clone(), case.input(Phase::Encrypt), sealed))
}

pub(crate) fn figures(
    variant: &Variant,
    settings: &Settings,
    verified: &Verified,
    footprint: &Footprint,
    timing: Findings,
) -> Measurement {
    let job = settings.job(variant);
    let has_glue = verified.bench.variant.sources() != variant.sources();
    let flash = if has_glue { footprint.relocated_flash } else { footprint.flash };
    let (kind, main) = (variant.kind(), variant.kind().main_routine());
    let per_case = |group: &Verified| {
        let mut cases =
            Vec::from_iter(group.trials.iter().map(|it| group.bench.plan.by_phase(&it.cycles)));
        if settings.scenario == Scenario::Ctr16 {
            cases.iter_mut().for_each(|phases| _ = phases.remove(&Phase::Setup));
        }
        cases
    };
    let counted = verified.measured().take(if kind == Kind::Function { usize::MAX } else { 1 });
    let (cycles, cycles_range) = summarise(&Vec::from_iter(counted.flat_map(per_case)));
    let at_length = |group: &Verified| {
        let [bytes, ad_bytes] =
            ["message", "ad"].map(|it| group.bench.variant.signature.bytes_of(it));
        AtLength { bytes, ad_bytes, cycles: summarise(&per_case(group)).0 }
    };
    let lengths =
        Vec::from_iter(verified.measured().filter(|_| kind.takes_message()).map(at_length));
    let blocks = job.map_or(variant.blocks(), |job| job.blocks);
    let bytes = match lengths.first() {
        Some(first) => first.bytes + first.ad_bytes,
        None if kind == Kind::Block => blocks * variant.block_bytes(),
        None => 0,
    };
    let per =
        |count: usize| cycles.of(main).filter(|_| count > 0).map(|it| it.0 as f64 / count as f64);
    let cycles_per_block = per(blocks).filter(|_| kind == Kind::Block);
    // A block's bits are taken together, so that released figures keep their last digit.
    let (unit_bits, unit_cycles) = match cycles_per_block {
        Some(cycles) => (8.0 * variant.block_bytes() as f64, Some(cycles)),
        None => (8.0, per(bytes)),
    };
    let limits = [
        (variant.budget.cycles, cycles.total.0, "cycles"),
        (variant.budget.flash, flash.total.into(), "bytes of flash"),
        (variant.budget.sram, footprint.sram.total.into(), "bytes of SRAM"),
    ];
    let over_budget = limits
        .into_iter()
        .filter(|_| settings.scenario == Scenario::Core)
        .filter_map(|(most, taken, unit)| {
            most.filter(|&most| taken > most as u64)
                .map(|most| format!("it takes {taken} {unit}, and its budget is {most}"))
        });
    let size = |bytes: usize| Some(bytes).filter(|&bytes| bytes > 0);
    let mut warnings = warnings::find(verified);
    warnings.extend(timing.failure.map(|failure| format!("in the timing search, {failure}")));
    Measurement {
        variant: variant.name().to_owned(),
        cipher: variant.cipher().to_owned(),
        kind,
        device: verified.bench.loaded.device().name,
        moved_for_room: settings.device.is_none()
            && verified.bench.loaded.device() != variant.device(),
        checked: Checked { against: verified.reference, cases: verified.checked },
        blocks,
        shares: variant.shares(),
        random_bytes: random_use(verified, &cycles, blocks),
        key_schedule: variant.key_schedule(),
        flash,
        sram: footprint.sram,
        cycles,
        cycles_range,
        cycles_are_a_lower_bound: verified.cycles_are_a_lower_bound(),
        timing: timing.verdict,
        cycles_per_block,
        cycles_per_byte: per(bytes),
        lengths,
        key_bytes: size(variant.key_bytes()),
        block_bytes: size(variant.model.map_or(variant.block_bytes(), |model| model.block_bytes()))
            .filter(|_| kind != Kind::Function),
        over_budget: over_budget.collect(),
        clock_hz: settings.clock_hz,
        throughput_bps: unit_cycles
            .filter(|&cycles| cycles > 0.0)
            .map(|cycles| unit_bits * settings.clock_hz as f64 / cycles),
        sliced_by_harness: variant.signature.is_sliced(),
        label: variant.label().map(str::to_owned),
        cite: variant.cite().map(str::to_owned),
        published: variant.published.clone(),
        program_sha256: hex::encode(Sha256::digest(intel_hex::write(
            &verified.bench.loaded.image.flash,
        ))),
        compiler: verified.bench.loaded.compiler.clone(),
        warnings,
        serial_output: verified.cases.first().and_then(|case| verified.bench.serial_output(case)),
    }
}

/// The random bytes of each phase that has `cycles`.
fn random_use(verified: &Verified, cycles: &Phases<Cycles>, blocks: usize) -> Option<RandomUse> {
    verified.bench.variant.random.as_ref()?;
    let most = |phase| {
        cycles.of(phase)?;
        verified.trials.iter().filter_map(|trial| trial.random_bytes.get(&phase).copied()).max()
    };
    let main = verified.bench.variant.kind().main_routine();
    let [setup, encrypt, decrypt] = [Phase::Setup, main, Phase::Decrypt].map(most);
    Some(RandomUse {
        setup,
        encrypt,
        decrypt,
        per_block: encrypt.map(|bytes| bytes as f64 / blocks as f64),
    })
}

/// The most cycles in each phase over all cases, and the ranges if any phase varies.
pub(crate) fn summarise(
    cases: &[BTreeMap<Phase, Cycles>],
) -> (Phases<Cycles>, Option<Phases<CycleRange>>) {
    let range = |phase| {
        let seen = || cases.iter().filter_map(|case| case.get(&phase).copied());
        Some(CycleRange { min: seen().min()?, max: seen().max()? })
    };
    let sum = |end: fn(CycleRange) -> Cycles| {
        Phase::all().iter().copied().filter_map(range).map(end).sum()
    };
    let total = CycleRange { min: sum(|range| range.min), max: sum(|range| range.max) };
    let most = Phases::new(|phase| range(phase).map(|range| range.max), total.max);
    (most, (total.min != total.max).then(|| Phases::new(range, total)))
}
