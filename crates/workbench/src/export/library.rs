//! A variant behind the C interface, as assembly sources.

use image::Space;

use super::block::{self, Schedule, needs_random};
use super::family::{self, Family};
use super::obstacle::Obstacle;
use super::resident::Resident;
use super::router::Router;
use super::templates::{Templates, inert};
use super::wrapper::{Wrapper, reads_far_flash};
use super::{core, message};
use crate::Error;
use crate::footprint::Footprint;
use crate::harness::config::Place;
use crate::harness::{Kind, Mode, OperandId, Phase, Variant, Verified};

/// The modes count a group's bytes in seven bits, and step over a block with `adiw`.
const MAX_GROUP_BYTES: usize = 128;
const MAX_BLOCK_BYTES: usize = 63;
/// A variant of this size has spent flash on speed, so its glue does too.
const UNROLLED_FROM_BYTES: u32 = 1024;

#[derive(Clone)]
pub(crate) struct Library {
    pub variant: Variant,
    pub prefix: String,
    pub context_bytes: usize,
    pub(super) wrapper: Option<Wrapper>,
    templates: Templates,
    /// The variant's own sources, by file name.
    cores: Vec<(String, String)>,
    /// The part of the glue that comes from the config.
    operands: String,
    /// The program, if the glue is laid after it and not linked with its sources.
    pub(super) resident: Option<Resident>,
    pub(super) schedules: Vec<Schedule>,
}

impl Library {
    /// The glue for the program as it is built, which is never moved. It is only for measuring.
    pub fn in_place(verified: &Verified, templates: &Templates) -> Result<Self, Error> {
        let (bench, footprint) = (&verified.bench, Footprint::of(verified));
        let (variant, image) = (with_sized_context(&bench.variant), &bench.loaded.image);
        check_callable(&variant)?;
        let mut prefix = String::from("glue");
        while image.symbols.iter().any(|it| it.name.to_lowercase().starts_with(&prefix)) {
            prefix.push('_');
        }
        let resident = Resident::new(bench, &footprint, &prefix);
        let mut router = Router::new(&variant, verified, &prefix, Some(&resident));
        let mut schedules = Vec::new();
        let operands = block::operands(
            &variant,
            &bench.plan,
            &footprint,
            &prefix,
            &mut router,
            Some(&mut schedules),
        )?;
        Ok(Self {
            context_bytes: router.context_bytes(),
            wrapper: None,
            templates: templates.clone(),
            cores: Vec::new(),
            resident: Some(resident),
            variant,
            prefix,
            operands: switches(&footprint, false) + &operands,
            schedules,
        })
    }

    /// [`Self::new`] also runs it.
    pub(super) fn unchecked(
        verified: &Verified,
        templates: &Templates,
        prefix: &str,
    ) -> Result<Self, Obstacle> {
        let (variant, plan) = (&verified.bench.variant, &verified.bench.plan);
        check_callable(variant)?;
        check_linkable(variant)?;
        let footprint = Footprint::of(verified);
        if footprint.uses_undeclared_sram() {
            return Err(Obstacle::UndeclaredSram);
        }
        let mut router = Router::new(variant, verified, prefix, None);
        let (operands, context_bytes) = if variant.kind() == Kind::Block {
            let text = block::operands(variant, plan, &footprint, prefix, &mut router, None)?;
            (text, router.context_bytes())
        } else {
            message::operands(verified, &footprint, &mut router)?
        };

        let wrapper = variant.random.as_ref().map(|random| {
            let routine = router.static_address(random.get_ref(), Space::Flash)?;
            Wrapper::new(&verified.bench.loaded, routine, templates, prefix)
        });
        let wrapper = wrapper.transpose()?;

        let loaded = &verified.bench.loaded;
        let reads_low_flash =
            footprint.flash.tables > 0 && !reads_far_flash(&loaded.image, &loaded.program);
        let units = variant.build_paths();
        let cores = units.iter().zip(1..).map(|(path, number)| {
            let number = if units.len() == 1 { String::new() } else { number.to_string() };
            core::stand_alone(path, &verified.bench, prefix, &router.symbols, wrapper.as_ref())
                .map(|text| (format!("{prefix}_core{number}.S"), text))
        });
        Ok(Self {
            variant: variant.clone(),
            prefix: prefix.to_owned(),
            context_bytes,
            templates: templates.clone(),
            cores: cores.collect::<Result<_, _>>()?,
            operands: switches(&footprint, reads_low_flash) + &operands,
            wrapper,
            resident: None,
            schedules: Vec::new(),
        })
    }

    /// One library that builds as each of these does for its family. There must be one.
    pub(super) fn joined<'a>(libraries: impl Iterator<Item = (Family, &'a Self)>) -> Self {
        let libraries = Vec::from_iter(libraries);
        let mut joined = libraries[0].1.clone();
        joined.operands = family::chosen(libraries.iter().map(|it| (it.0, &*it.1.operands)));
        for (index, (_, text)) in joined.cores.iter_mut().enumerate() {
            *text = family::chosen(libraries.iter().map(|it| (it.0, &*it.1.cores[index].1)));
        }
        joined
    }

    /// The C function that the firmware must supply, if it needs random bytes.
    pub fn generator(&self) -> Option<String> {
        needs_random(&self.variant).then(|| format!("{}_random", self.prefix))
    }

    /// What the files' first lines call it.
    pub fn title(&self) -> String {
        let variant = &self.variant;
        let label = variant.label().map(|label| format!(": {label}")).unwrap_or_default();
        let cite = variant.cite().map(|cite| format!(" ({cite})")).unwrap_or_default();
        inert(&format!("{}{label}{cite}", variant.name()))
    }

    /// The `.S` files, by name, with these modes. `check` goes at the top of each.
    pub fn sources(&self, modes: &[Mode], check: &str) -> Vec<(String, String)> {
        let named = |name: &str| self.templates.assembly(name, &self.prefix);
        let mut parts = vec![self.operands.clone(), named("common.inc")];
        parts.extend((self.variant.shares() > 1).then(|| named("shares.inc")));
        if self.variant.kind() == Kind::Block {
            parts.extend(["glue.inc", "modes.inc"].map(named));
            parts.extend(modes.contains(&Mode::Ctr).then(|| named("ctr.inc")));
            parts.extend(modes.contains(&Mode::Cbc).then(|| named("cbc.inc")));
        } else {
            parts.push(named(&format!("{}.inc", self.variant.kind().name())));
        }
        if let Some(resident) = &self.resident {
            parts.insert(0, resident.filler(&self.prefix, &named("random.inc")));
            parts.extend(self.schedules.iter().map(|schedule| schedule.source.clone()));
            parts.push(resident.copies.clone());
        }
        let top = format!("/* {}. Exported by present-bench. */\n\n{check}", self.title());
        let glue = (format!("{}.S", self.prefix), parts.join("\n"));
        let files = [&glue].into_iter().chain(&self.cores);
        files.map(|(name, text)| (name.clone(), format!("{top}{text}"))).collect()
    }
}

fn switches(footprint: &Footprint, reads_low_flash: bool) -> String {
    let is_unrolled = footprint.flash.code + footprint.flash.tables >= UNROLLED_FROM_BYTES;
    let [unrolled, low] = [is_unrolled, reads_low_flash].map(u8::from);
    format!("#define UNROLLED {unrolled}\n#define READS_LOW_FLASH {low}\n")
}

/// Whether the glue can do for it what the harness does.
fn check_callable(variant: &Variant) -> Result<(), Obstacle> {
    if variant.kind() != Kind::Block {
        return first_of([
            (variant.kind() == Kind::Function, Obstacle::Function),
            (variant.signature.mode.is_some(), Obstacle::OwnMode),
            (needs_random(variant) || variant.align > 1, Obstacle::OnlyForBlocks),
        ]);
    }
    let is_given = |id| variant.signature[id].is_given;
    first_of([
        (variant.routine(Phase::Encrypt).is_none(), Obstacle::NoEncryption),
        (
            is_given(OperandId::CONTEXT) && is_given(OperandId::KEY),
            Obstacle::FurtherOperand("context".into()),
        ),
        (variant.signature.is_sliced(), Obstacle::SlicedOperands),
        (variant.block_bytes() > MAX_BLOCK_BYTES, Obstacle::LargeBlock),
        (variant.block_bytes() * variant.blocks() > MAX_GROUP_BYTES, Obstacle::LargeGroup),
    ])
}

/// Whether it is a source that keeps all of a key in the caller's context.
fn check_linkable(variant: &Variant) -> Result<(), Obstacle> {
    let takes_context = variant.names(OperandId::CONTEXT);
    let is_gnu_source = |path: &std::path::PathBuf| {
        path.extension().is_some_and(|it| it.eq_ignore_ascii_case("s") || it == "sx")
    };
    first_of([
        (!variant.sources().iter().all(is_gnu_source), Obstacle::NotGnuSource),
        (variant.signature[OperandId::CONTEXT].is_given, Obstacle::NoKeySchedule),
        (takes_context && variant.context_bytes().is_none(), Obstacle::NoContextSize),
    ])
}

fn first_of(obstacles: impl IntoIterator<Item = (bool, Obstacle)>) -> Result<(), Obstacle> {
    obstacles.into_iter().find(|(applies, _)| *applies).map_or(Ok(()), |(_, it)| Err(it))
}

/// With no `context_bytes`, a context has the size of its registers, or is left where it lies.
fn with_sized_context(variant: &Variant) -> Variant {
    let mut sized = variant.clone();
    if variant.context_bytes().is_some() {
        return sized;
    }
    for step in sized.routines.iter_mut().flat_map(|routine| &mut routine.steps) {
        match step.places.get(&OperandId::CONTEXT).map(|place| place.get_ref()) {
            Some(Place::Registers(all)) => {
                sized.signature[OperandId::CONTEXT].item_bytes = all.len()
            }
            _ => _ = step.places.remove(&OperandId::CONTEXT),
        }
    }
    sized
}
