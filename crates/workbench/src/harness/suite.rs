//! All the cases that a variant is checked on, in groups that each have one set of lengths.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use fastrand::Rng;

use super::cases::{Case, Expected, random_bytes};
use super::config::Variant;
use super::judge::Judge;
use super::mode::Mode;
use super::phase::{Kind, Phase};
use super::signature::{Operand, Signature, length_of};
use super::{model, patterns};
use crate::Error;
use crate::program::Loaded;

const SEED: u64 = 0x5579_c138_7b22_8445;
/// For a block cipher, and for each set of lengths that a function's vectors have.
const RANDOM_CASES: usize = 16;
/// For each length of a message that is measured.
const MEASURED_CASES: usize = 4;
/// Where a block may end, if no model says so.
const USUAL_BOUNDARIES: [usize; 6] = [0, 8, 16, 32, 56, 64];
/// Here a length no longer fits in a byte.
const LONG_MESSAGE: usize = 256;
/// Of each operand, so many bytes are forged at most, spread over its length.
const MOST_FORGED_BYTES: usize = 64;
/// A file may have a thousand sets of lengths, of which so many are forged.
const MOST_FORGED_VECTORS: usize = 64;

/// The lengths at which a hash, a stream cipher or an AEAD is measured.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Sweep<'a> {
    pub bytes: &'a [usize],
    pub ad_bytes: usize,
}

impl Sweep<'_> {
    pub const USUAL: Self = Self { bytes: &[64], ad_bytes: 0 };
}

/// The source of the right answers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Reference {
    /// The reference model: its test vectors and seeded random inputs.
    Model,
    /// The config's own vectors alone.
    Vectors,
    /// The program that its config is the `same_as`, on seeded random inputs.
    SameAs,
}

pub(crate) struct Suite {
    pub loaded: Arc<Loaded>,
    pub judge: Option<Judge>,
    pub reference: Reference,
    /// In the order to run them: the simplest first.
    pub groups: Vec<Group>,
}

pub(crate) struct Group {
    /// It has the group's lengths.
    pub variant: Variant,
    pub cases: Vec<Case>,
    pub purpose: Purpose,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Purpose {
    /// The figures come from it.
    Measured,
    /// So do they, but nothing knows its answers but the program itself.
    MeasuredUnchecked,
    /// Its lengths end in part of a block, so its timing is analysed too.
    Ragged,
    RaggedUnchecked,
    /// Random inputs, at the end of a block.
    Boundary,
    /// Random inputs, at a length that not every routine can take.
    Long,
    Vectors,
    Forgeries,
}

impl Purpose {
    /// Whether its cases count as checked: they have answers that the program did not give.
    pub fn has_answers(self) -> bool {
        !matches!(self, Self::MeasuredUnchecked | Self::RaggedUnchecked | Self::Forgeries)
    }

    pub fn is_measured(self) -> bool {
        matches!(self, Self::Measured | Self::MeasuredUnchecked)
    }
}

impl Suite {
    pub fn new(variant: &Variant, loaded: Arc<Loaded>, sweep: Sweep<'_>) -> Result<Self, Error> {
        // With nothing to draw, each random case would be one of the vectors again.
        let inputs = variant.signature.record([variant.kind().main_routine()]);
        let is_drawn = |(_, it, _): &(_, &Operand, _)| it.is_secret || !it.is_number;
        let judge = Judge::of(variant)?.filter(|_| inputs.iter().any(is_drawn));
        let reference = match judge {
            Some(Judge::Model(_)) => Reference::Model,
            Some(Judge::Program(..)) => Reference::SameAs,
            None => Reference::Vectors,
        };
        let mut maker = Maker {
            variant,
            random: Rng::with_seed(SEED),
            groups: Vec::new(),
            places: HashMap::new(),
        };
        let of_model = model::of(variant).map(|it| model::known_answers(it, &variant.signature));
        let of_model = of_model.unwrap_or_default();
        let takes_message = variant.kind().takes_message();
        for vector in variant.vectors.iter().chain(&of_model) {
            let purpose = if takes_message { Purpose::Vectors } else { Purpose::Measured };
            maker.add(purpose, Case::from_vector(&variant.signature, vector))?;
        }
        if takes_message {
            maker.add_lengths(judge.as_ref(), &loaded, sweep)?;
        } else if let Some(judge) = &judge {
            for index in 0..maker.groups.len() {
                let signature = maker.groups[index].variant.signature.clone();
                maker.add_random(Purpose::Measured, judge, &signature, RANDOM_CASES)?;
            }
            // The config that it is the `same_as` may have a model, and no vectors to lend.
            if maker.groups.is_empty() {
                maker.add_random(Purpose::Measured, judge, &variant.signature, RANDOM_CASES)?;
            }
        }
        if variant.kind() == Kind::Aead {
            maker.add_forgeries()?;
        }
        Ok(Self { loaded, judge, reference, groups: maker.groups })
    }
}

struct Maker<'a> {
    variant: &'a Variant,
    random: Rng,
    groups: Vec<Group>,
    places: HashMap<(Purpose, Vec<usize>), usize>,
}

impl Maker<'_> {
    fn add(
        &mut self,
        purpose: Purpose,
        cases: impl IntoIterator<Item = Case>,
    ) -> Result<(), Error> {
        for case in cases {
            let index =
                *self.places.entry((purpose, case.lengths.clone())).or_insert(self.groups.len());
            if index == self.groups.len() {
                let variant = self.variant.sized(&case.lengths)?;
                self.groups.push(Group { variant, cases: Vec::new(), purpose });
            }
            self.groups[index].cases.push(case);
        }
        Ok(())
    }

    fn add_random(
        &mut self,
        purpose: Purpose,
        judge: &Judge,
        signature: &Signature,
        count: usize,
    ) -> Result<(), Error> {
        let main = signature.kind.main_routine();
        let (fields, key_bytes) = (signature.record([main]), signature.given_bytes());
        let is_like = |case: &&Case| case.lengths == signature.lengths();
        let known = self.groups.iter().flat_map(|it| &it.cases).filter(is_like).take(count);
        let known = Vec::from_iter(known.map(|case| case.record([main])));
        let records = Vec::from_iter((0..count).map(|index| {
            let mut record = random_bytes(&mut self.random, length_of(&fields));
            let like = known.get(index % known.len().max(1)).cloned().unwrap_or(record.clone());
            // The counter carries out of its first byte, then out of its second, and so on.
            for (.., range) in
                fields.iter().filter(|it| signature.kind == Kind::Stream && it.1.is_number)
            {
                record[range.clone()].iter_mut().take(index).for_each(|byte| *byte = 0xff);
            }
            patterns::keep_in_bounds(signature.kind, &fields, &mut record, &like);
            record
        }));
        let sample = known.first().unwrap_or(&records[0]);
        let answerer = match judge.prepare(signature, &sample[..key_bytes], &sample[key_bytes..]) {
            Err(Error::NoRoom(_)) if !purpose.is_measured() => return Ok(()),
            Err(Error::Failed(text) | Error::NoRoom(text)) if self.variant.same_as.is_some() => {
                return Err(Error::Failed(format!("in its `same_as`: {text}")));
            }
            other => other?,
        };
        for (key, input) in records.iter().map(|record| record.split_at(key_bytes)) {
            let (output, failed) = answerer.answers(1, key, input);
            self.add(
                purpose,
                failed.is_empty().then(|| Case::new(signature, key.to_vec(), input, &output)),
            )?;
        }
        Ok(())
    }

    /// Lengths on both sides of each block's end, and those to measure.
    fn add_lengths(
        &mut self,
        judge: Option<&Judge>,
        loaded: &Arc<Loaded>,
        sweep: Sweep<'_>,
    ) -> Result<(), Error> {
        let variant = self.variant;
        // CBC takes only whole blocks.
        let is_cbc = variant.signature.mode == Some(Mode::Cbc);
        let unit = if is_cbc { variant.signature.bytes_of("nonce").max(1) } else { 1 };
        let sized = |bytes: usize, ad_bytes| {
            variant.signature.sized(|operand| match operand.name.as_str() {
                "message" | "ciphertext" => Some(bytes.next_multiple_of(unit)),
                "ad" => Some(ad_bytes),
                _ => None,
            })
        };
        let own = Judge::Program(Arc::new(variant.clone()), loaded.clone());
        let boundaries = variant.model.map_or(USUAL_BOUNDARIES.into(), |model| model.boundaries());
        if let Some(judge) = judge {
            let around = |at: usize| at.saturating_sub(1)..=at + 1;
            let lengths =
                Vec::from_iter(BTreeSet::from_iter(boundaries.iter().copied().flat_map(around)));
            let mut pairs = BTreeSet::new();
            for (index, &length) in lengths.iter().enumerate() {
                let other = lengths[(index + 4) % lengths.len()];
                pairs.extend([(length, 0), (0, length), (length, other)]);
            }
            let long = around(LONG_MESSAGE).flat_map(|length| [(length, 0), (0, length)]);
            let all = pairs
                .into_iter()
                .map(|it| (Purpose::Boundary, it))
                .chain(long.map(|it| (Purpose::Long, it)));
            let mut seen = BTreeSet::new();
            for (purpose, (bytes, ad_bytes)) in all {
                let signature = sized(bytes, ad_bytes);
                if seen.insert(signature.lengths()) {
                    self.add_random(purpose, judge, &signature, 1)?;
                }
            }
        }
        let ragged = variant.model.map_or(16, |model| model.block_bytes()) + 1;
        let (ragged, count) = (sized(ragged, ragged), variant.signature.bytes_of("counter").max(1));
        let purpose = if judge.is_some() { Purpose::Ragged } else { Purpose::RaggedUnchecked };
        self.add_random(purpose, judge.unwrap_or(&own), &ragged, count)?;
        let purpose = if judge.is_some() { Purpose::Measured } else { Purpose::MeasuredUnchecked };
        for &bytes in sweep.bytes {
            let signature = sized(bytes, sweep.ad_bytes);
            if !self.places.contains_key(&(purpose, signature.lengths())) {
                self.add_random(purpose, judge.unwrap_or(&own), &signature, MEASURED_CASES)?;
            }
        }
        Ok(())
    }

    /// Changes the last byte of each thing that decryption takes, at every set of lengths; and at
    /// those that are measured or ragged, each byte.
    fn add_forgeries(&mut self) -> Result<(), Error> {
        let vectors = self.groups.iter().filter(|it| it.purpose == Purpose::Vectors);
        let step = vectors.clone().count().div_ceil(MOST_FORGED_VECTORS).max(1);
        let others = self.groups.iter().filter(|it| it.purpose != Purpose::Vectors);
        let mut forgeries = Vec::new();
        for Group { variant, cases, purpose } in vectors.step_by(step).chain(others) {
            let Some(authentic) = cases.iter().find(|it| it.expected(Phase::Decrypt).is_some())
            else {
                continue;
            };
            let is_thorough =
                !matches!(purpose, Purpose::Vectors | Purpose::Boundary | Purpose::Long);
            let mut forge = |how: String, changes: &[(usize, u8)]| {
                let mut case = authentic.clone().forged(&how);
                for exchange in
                    case.exchanges.iter_mut().filter(|it| it.expected != Expected::Unknown)
                {
                    changes.iter().for_each(|&(at, bits)| exchange.input[at] ^= bits);
                }
                forgeries.push(case);
            };
            for (_, operand, range) in variant.signature.inputs(Phase::Decrypt) {
                let most = if is_thorough { MOST_FORGED_BYTES } else { 1 };
                let (name, step) = (&operand.name, range.len().div_ceil(most).max(1));
                for at in range.clone().rev().step_by(step).rev() {
                    let index = at - range.start;
                    forge(
                        format!("in which byte {index} of the {name} was changed"),
                        &[(at, 1 << (index % 8))],
                    );
                }
                // These cancel out in a comparison that adds or XORs the differences.
                if is_thorough && name == "tag" && range.len() > 1 {
                    let changes = [(range.start, 0x80), (range.start + 1, 0x80)];
                    forge("in which bytes 0 and 1 of the tag were changed alike".into(), &changes);
                }
            }
        }
        self.add(Purpose::Forgeries, forgeries)
    }
}
