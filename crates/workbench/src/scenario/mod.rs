//! The scenarios that go through the C interface.

mod messages;
mod own_mode;
mod room;
mod settings;

use isa::Device;

pub(crate) use self::messages::device_with_room;
use self::own_mode::verify_own_mode;
use self::room::where_there_is_room;
pub(crate) use self::settings::Usage;
pub use self::settings::{Scenario, Settings};
use crate::Error;
use crate::export::{Job, Library, Templates, default_prefix};
use crate::harness::{
    Case, Judge, KeySchedule, Kind, Mode, Phase, Sweep, Variant, Verified, cases, verify_core,
};

/// The cipher has passed its own cases by now, so these test only the glue and the mode.
const RANDOM_CASES: usize = 3;
const SEED: u64 = 2;

impl Settings {
    /// What it asks of a block cipher's C interface; nothing, if it runs the bare routines.
    pub(crate) fn job(&self, variant: &Variant) -> Option<Job> {
        let blocks_in = |bytes: usize| bytes.div_ceil(variant.block_bytes().max(1));
        let (mode, blocks, decrypts) = match (self.scenario, self.usage) {
            (Scenario::Core, _) => return None,
            _ if variant.kind() != Kind::Block => return None,
            (_, Some(Usage { mode: Mode::Blocks, decrypts })) => {
                (Mode::Blocks, variant.blocks(), decrypts)
            }
            (_, Some(Usage { mode, decrypts })) => {
                (mode, blocks_in(*self.bytes.first()?).max(1), decrypts)
            }
            (Scenario::CCall, _) => (Mode::Blocks, variant.blocks(), variant.decrypts()),
            (Scenario::Block, _) => (Mode::Blocks, 1, true),
            (Scenario::Cbc128, _) => (Mode::Cbc, blocks_in(128), true),
            (Scenario::Ctr16, _) => (Mode::Ctr, blocks_in(16), false),
            (Scenario::Ctr128, _) => (Mode::Ctr, blocks_in(128), true),
        };
        Some(Job { mode, blocks, decrypts })
    }
}

/// Checks the routines that the scenario runs, or for a [`Settings::job`] those that the job calls.
pub(crate) fn verify_routines(variant: &Variant, settings: &Settings) -> Result<Verified, Error> {
    let (scenario, sweep) = (settings.scenario, settings.sweep()?);
    if scenario == Scenario::Core {
        messages::verify_bare(variant, settings)
    } else if variant.kind() == Kind::Block {
        // A source may take another way on another core, so that is where it is checked.
        verify_core(variant, settings.device.filter(|it| !variant.is_at_home_on(it)), sweep)
    } else if let Some(mode) = variant.signature.mode {
        verify_own_mode(variant, mode, settings)
    } else if scenario == Scenario::CCall && variant.kind().takes_message() {
        messages::verify_from_c(variant, settings)
    } else {
        Err(Error::Unsuited("this scenario is for block ciphers".into()))
    }
}

/// Checks all that the scenario runs.
pub(crate) fn verify_whole(variant: &Variant, settings: &Settings) -> Result<Verified, Error> {
    let routines = verify_routines(variant, settings)?;
    let job = settings.job(variant);
    job.map(|job| verify(job, &routines, &[], settings)).unwrap_or(Ok(routines))
}

/// Runs `job` on the chosen device; if none was chosen, on the first with room from the variant's.
///
/// The `searched` cases are the quickest and the slowest of the bare routines'.
pub(crate) fn verify(
    job: Job,
    core: &Verified,
    searched: &[Case],
    settings: &Settings,
) -> Result<Verified, Error> {
    let variant = &core.bench.variant;
    if job.decrypts && job.mode != Mode::Ctr && !variant.decrypts() {
        return Err(Error::Unsuited("it does not decrypt".into()));
    }
    let templates = settings.templates_for_glue()?;
    let cases = cases_for(job, core, searched)?;
    let linked = || {
        let library = Library::new(core, templates, &default_prefix(variant)).ok()?;
        let run = |device| job.verify(&library, device, cases.clone()).map(Some);
        Some(where_there_is_room(variant, settings, run))
    };
    let resident = || {
        let run = |device| in_place(job, core, device, templates, &cases, settings);
        where_there_is_room(variant, settings, run)
    };
    let verified = linked().unwrap_or_else(resident);
    Ok(Verified { reference: core.reference, ..verified? })
}

/// Runs `job` with the glue after the program as it is built for `device`.
///
/// There is no outcome if the program itself does not work there, and nobody chose that device.
fn in_place(
    job: Job,
    core: &Verified,
    device: &'static Device,
    templates: &Templates,
    cases: &[Case],
    settings: &Settings,
) -> Result<Option<Verified>, Error> {
    let variant = &core.bench.variant;
    let is_moved = device != core.bench.loaded.device();
    let moved = match is_moved.then(|| verify_core(variant, Some(device), Sweep::USUAL)) {
        Some(Err(_)) if settings.device.is_none() => return Ok(None),
        moved => moved.transpose()?,
    };
    let core = moved.as_ref().unwrap_or(core);
    let library = Library::in_place(core, templates)?;
    match job.verify(&library, device, cases.to_vec()) {
        Err(error @ Error::Failed(_)) => Err(library.why_not_callable(core).unwrap_or(error)),
        other => other.map(Some),
    }
}

fn cases_for(job: Job, core: &Verified, searched: &[Case]) -> Result<Vec<Case>, Error> {
    let variant = &core.bench.variant;
    let judge = Judge::of(variant)?;
    if judge.is_none() && job.mode == Mode::Blocks {
        return Ok(core.cases.iter().map(|known| job.known_case(variant, known)).collect());
    }
    // With nothing else to ask, the block routine that has passed its vectors judges the mode.
    let has_any_key = judge.is_some() && variant.key_schedule() != KeySchedule::External;
    let own = || Judge::Program(variant.clone().into(), core.bench.loaded.clone());
    let first = &core.cases[0];
    let answerer = judge.unwrap_or_else(own).prepare(
        &variant.signature,
        &first.key,
        first.input(Phase::Encrypt),
    )?;
    let encrypt = |key: &[u8], block: &[u8]| {
        let (mut blocks, _) = answerer.answers(1, key, &block.repeat(variant.blocks()));
        blocks.truncate(block.len());
        blocks
    };
    let mut random = fastrand::Rng::with_seed(SEED);
    let case = |number: usize| {
        let [mut key, mut chain, plaintext] =
            [variant.key_bytes(), variant.block_bytes(), job.blocks * variant.block_bytes()]
                .map(|count| cases::random_bytes(&mut random, count));
        if !has_any_key || key.len() != first.key.len() {
            key.clone_from(&core.cases[number % core.cases.len()].key);
        }
        // One counter carries through all of its bytes.
        if number == 0 {
            chain.fill(0xff);
        }
        job.case(key.clone(), &chain, &plaintext, |block| encrypt(&key, block))
    };
    let like_searched = |known: &Case| {
        let key = known.key.clone();
        let blocks =
            known.input(Phase::Encrypt).iter().cycle().take(job.blocks * variant.block_bytes());
        let (chain, plaintext) = (vec![0; variant.block_bytes()], Vec::from_iter(blocks.copied()));
        job.case(key.clone(), &chain, &plaintext, |block| encrypt(&key, block))
    };
    Ok((0..RANDOM_CASES).map(case).chain(searched.iter().map(like_searched)).collect())
}
