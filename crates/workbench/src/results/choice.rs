//! The best variant for a job and a budget.

use std::collections::HashMap;

use image::{Image, Space};
use isa::{Core, Device};
use rayon::prelude::*;
use serde::Serialize;

use super::rows::Results;
use crate::Error;
use crate::export::{require_glue, roomy};
use crate::harness::{Kind, Mode, Variant};
use crate::measure::{Inspection, Measurement};
use crate::scenario::{Scenario, Settings, Usage};

/// A key or a block of fewer bytes than this is not for new designs.
const MODERN_BYTES: usize = 16;
/// What avr-libc's start-up code and a `main` that only calls the library take.
const PROGRAM_FLASH_BYTES: u32 = 96;
const PROGRAM_SRAM_BYTES: u32 = 8;

/// Something that a variant must be able to do.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Need {
    /// Decrypt too. CTR and a stream cipher do that by encrypting.
    Decrypt,
    /// Run a block cipher in CTR.
    Ctr,
    /// Run a block cipher in CBC.
    Cbc,
    /// Encrypt with authentication.
    Aead,
    /// Hash.
    Hash,
    /// Be masked against power analysis.
    Masked,
}

impl Need {
    /// Every need.
    pub const fn all() -> &'static [Self] {
        &[Self::Decrypt, Self::Ctr, Self::Cbc, Self::Aead, Self::Hash, Self::Masked]
    }

    /// Its name on the command line.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Decrypt => "decrypt",
            Self::Ctr => "ctr",
            Self::Cbc => "cbc",
            Self::Aead => "aead",
            Self::Hash => "hash",
            Self::Masked => "masked",
        }
    }
}

/// A job, and the room that there is for it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Wanted {
    /// What it must do. With nothing here, it must encrypt.
    pub needs: Vec<Need>,
    /// The most bytes of flash.
    pub flash: Option<u64>,
    /// The most bytes of SRAM.
    pub sram: Option<u64>,
}

/// What came of [`choose`].
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Choice {
    /// What does the job within the budget, the fastest first.
    pub fitting: Vec<Candidate>,
    /// What does the job and is over the budget, the nearest first.
    pub nearest: Vec<Candidate>,
    /// All of those as rows, with any variant that failed or was skipped.
    pub measured: Results,
    /// What the figures take in, as a sentence.
    pub counted: String,
}

/// A variant that does the job.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Candidate {
    /// Its figures, for only the functions that the job calls.
    pub row: Measurement,
    /// Why it has its place.
    pub why: String,
    /// How far it is over the budget.
    pub over: Excess,
    /// What speaks against it for a new design.
    pub caution: Option<String>,
}

/// Bytes beyond a budget.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Excess {
    /// Of flash.
    pub flash: u64,
    /// Of SRAM.
    pub sram: u64,
}

impl Wanted {
    fn has(&self, need: Need) -> bool {
        self.needs.contains(&need)
    }

    /// Whether the cipher's own decryption must be linked.
    fn links_decryption(&self) -> bool {
        self.has(Need::Decrypt) && (self.has(Need::Cbc) || !self.has(Need::Ctr))
    }

    /// Whether `variant` can do the job.
    pub fn is_served_by(&self, variant: &Variant) -> bool {
        let kind = variant.kind();
        let serves = |need: &Need| match need {
            Need::Decrypt => kind == Kind::Stream || variant.decrypts() || !self.links_decryption(),
            Need::Ctr | Need::Cbc => kind == Kind::Block,
            Need::Aead => kind == Kind::Aead,
            Need::Hash => kind == Kind::Hash,
            Need::Masked => variant.shares() > 1,
        };
        // Masked code needs a generator, which only those who ask for it can be taken to have.
        let is_unasked = kind == Kind::Hash && !self.has(Need::Hash)
            || variant.shares() > 1 && !self.has(Need::Masked);
        kind != Kind::Function && !is_unasked && self.needs.iter().all(serves)
    }

    /// The figures of `variant`'s library, with only the functions of the job, and its
    /// [`alignment_bytes`].
    fn measure(&self, variant: &Variant, settings: &Settings) -> Result<(Measurement, u32), Error> {
        let inspect = |mode| {
            let usage = Usage { mode, decrypts: mode != Mode::Ctr && self.links_decryption() };
            Inspection::new(variant, &Settings { usage: Some(usage), ..settings.clone() })
        };
        let inspection = match [Need::Cbc, Need::Ctr].map(|it| self.has(it)) {
            [true, _] => inspect(Mode::Cbc),
            [false, true] => inspect(Mode::Ctr),
            [false, false] => inspect(Mode::Blocks),
        }?;
        let mut row = inspection.measurement().clone();
        if self.has(Need::Cbc) && self.has(Need::Ctr) {
            // All else that CTR links, CBC does too.
            let ctr = inspect(Mode::Ctr)?;
            let function = ctr.loaded().image.symbols.iter().find(|it| it.name.ends_with("_ctr"));
            let bytes = function.and_then(|it| it.size).unwrap_or(0);
            (row.flash.code, row.flash.total) = (row.flash.code + bytes, row.flash.total + bytes);
            row.sram = std::cmp::max_by_key(row.sram, ctr.measurement().sram, |it| it.total);
        }
        Ok((row, alignment_bytes(&inspection.loaded().image)))
    }

    fn counted(&self, settings: &Settings) -> String {
        let functions = match (self.has(Need::Hash), self.has(Need::Ctr), self.has(Need::Cbc)) {
            (true, ..) => "init, update and final",
            (_, true, false) => "init and CTR",
            (_, true, true) if self.links_decryption() => "init, CTR, and CBC both ways",
            (_, true, true) => "init, CTR and CBC encryption",
            (.., true) if self.links_decryption() => "init, and CBC both ways",
            (.., true) => "init and CBC encryption",
            _ if self.links_decryption() => "encryption and decryption, with any init",
            _ => "encryption alone, with any init",
        };
        let bytes = settings.bytes.first().unwrap_or(&0);
        let data = match self.needs.iter().any(|it| !matches!(it, Need::Decrypt | Need::Masked)) {
            true => format!("{bytes} bytes of data"),
            false => format!("one call's blocks or a message of {bytes} bytes"),
        };
        let kept = settings.device.map(|device| {
            let flash = program_flash_bytes(device);
            format!(
                " Of the {device}'s memory, {flash} B of flash and {PROGRAM_SRAM_BYTES} B of SRAM are left for its vectors, start-up code and a minimal main."
            )
        });
        format!(
            "Flash is for {functions}. SRAM has the stack, any key and context, and {data}.{}",
            kept.unwrap_or_default()
        )
    }
}

/// The flash that any program needs beside a library.
fn program_flash_bytes(device: &Device) -> u32 {
    let last_vector = (1..=u8::MAX).rfind(|&it| device.vector_name(it).is_some()).unwrap_or(0);
    let vectors = (u32::from(last_vector) + 1) * u32::from(device.vector_bytes());
    vectors + PROGRAM_FLASH_BYTES
}

/// The most SRAM that a linker may leave empty in front of its aligned tables.
fn alignment_bytes(image: &Image) -> u32 {
    let in_sram = image.sections.iter().filter(|it| it.space == Space::Data);
    in_sram.map(|it| it.alignment.saturating_sub(1)).max().unwrap_or(0)
}

/// Measures those `variants` that can do the job, as C would call them, and ranks them.
///
/// A mode or a message has the first length of `settings`. What its device has
/// beside a minimal program is a budget too.
pub fn choose(
    variants: &[Variant],
    wanted: &Wanted,
    settings: &Settings,
    progress: &(dyn Fn(&Variant) + Sync),
) -> Result<Choice, Error> {
    let settings = Settings { scenario: Scenario::CCall, ..settings.clone() };
    let budget = |own: Option<u64>, room: fn(&Device) -> u32| {
        own.into_iter().chain(settings.device.map(|it| room(it).into())).min()
    };
    let flash = budget(wanted.flash, |it| it.flash_bytes.saturating_sub(program_flash_bytes(it)));
    let sram =
        budget(wanted.sram, |it| u32::from(it.sram_bytes()).saturating_sub(PROGRAM_SRAM_BYTES));
    let excess = |row: &Measurement| Excess {
        flash: u64::from(row.flash.total).saturating_sub(flash.unwrap_or(u64::MAX)),
        sram: u64::from(row.sram.total).saturating_sub(sram.unwrap_or(u64::MAX)),
    };
    let measure = |variant| match (wanted.measure(variant, &settings), settings.device) {
        // A larger device of the same core shows how much room it lacks.
        (Err(error @ Error::Unsuited(_)), Some(own)) if require_glue(own).is_ok() => {
            let device = (own.core != Core::Avre).then(|| roomy(own));
            let elsewhere = wanted.measure(variant, &Settings { device, ..settings.clone() });
            elsewhere.ok().filter(|(row, _)| excess(row) != Excess::default()).ok_or(error)
        }
        (outcome, _) => outcome,
    };
    let able = Vec::from_iter(variants.iter().filter(|it| wanted.is_served_by(it)));
    let outcomes: Vec<_> =
        able.par_iter().with_max_len(1).map(|it| (measure(it), progress(it)).0).collect();
    let mut measured = Results::new(&settings);
    let mut alignments = HashMap::new();
    for (variant, outcome) in able.iter().zip(outcomes) {
        alignments.extend(outcome.iter().map(|&(_, bytes)| (variant.name(), bytes)));
        measured.add(variant, &settings, outcome.map(|(row, _)| row))?;
    }

    let candidate = |row: &Measurement| Candidate {
        row: row.clone(),
        why: String::new(),
        over: excess(row),
        caution: caution(row),
    };
    let (mut fitting, mut nearest): (Vec<_>, Vec<_>) =
        measured.measurements().map(candidate).partition(|it| it.over == Excess::default());
    let cycles = |it: &Candidate| it.row.cycles_per_byte.unwrap_or(it.row.cycles.total.0 as f64);
    fitting.sort_by(|a, b| {
        cycles(a).total_cmp(&cycles(b)).then(a.row.flash.total.cmp(&b.row.flash.total))
    });
    let distance = |Candidate { over, .. }: &Candidate| {
        let part =
            |bytes: u64, budget: Option<u64>| bytes as f64 / budget.unwrap_or(1).max(1) as f64;
        part(over.flash, flash) + part(over.sram, sram)
    };
    nearest.sort_by(|a, b| distance(a).total_cmp(&distance(b)));

    let best = fitting.first().map_or(0.0, cycles);
    for (index, candidate) in fitting.iter_mut().enumerate() {
        let used = |bytes: u32, budget: Option<u64>| match budget {
            Some(budget) => format!("{bytes} of {budget} B"),
            None => format!("{bytes} B"),
        };
        let rank = match index {
            0 => "it is the fastest that fits".to_owned(),
            _ => format!(
                "it fits, and takes {:.2} times the cycles of the fastest",
                cycles(candidate) / best
            ),
        };
        let (flash, sram) =
            (used(candidate.row.flash.total, flash), used(candidate.row.sram.total, sram));
        candidate.why = format!("{rank}, in {flash} of flash and {sram} of SRAM");
        if let Some(bytes @ 1..) = alignments.get(candidate.row.variant.as_str()) {
            candidate.why += &format!(", and up to {bytes} B more to align its tables");
        }
    }
    for Candidate { why, over, .. } in &mut nearest {
        let parts = [(over.flash, "flash"), (over.sram, "SRAM")].into_iter().filter(|it| it.0 > 0);
        let parts = Vec::from_iter(parts.map(|(bytes, memory)| format!("{bytes} B more {memory}")));
        *why = format!("it needs {}", parts.join(" and "));
    }
    Ok(Choice { fitting, nearest, measured, counted: wanted.counted(&settings) })
}

fn caution(row: &Measurement) -> Option<String> {
    let block = row.block_bytes.filter(|_| row.kind == Kind::Block);
    let short =
        [(block, "block"), (row.key_bytes, "key")].into_iter().filter_map(|(bytes, name)| {
            bytes
                .filter(|&bytes| bytes < MODERN_BYTES)
                .map(|bytes| format!("{}-bit {name}", 8 * bytes))
        });
    let short = Vec::from_iter(short);
    let verb = if short.len() == 1 { "is" } else { "are" };
    (!short.is_empty()).then(|| format!("its {} {verb} not for new designs", short.join(" and ")))
}
