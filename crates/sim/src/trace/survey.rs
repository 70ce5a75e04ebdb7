//! Finding the times at which divergent records have samples that a tracer lacks.

use fearless_simd::dispatch;

use super::divergent::Followed;
use super::{Cursor, Sample, Tracer};
use crate::timeline::Timeline;
use crate::{Fault, Finish, Passage, Randomness};

/// What some records do that a [`Tracer`] was not compiled for.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Survey {
    /// How each record ended, and the cycles of its traced runs.
    pub finishes: Vec<Finish>,
    /// When each record went through the part that is sampled.
    pub passages: Vec<Passage>,
    /// How many records left the compiled path.
    pub diverged: usize,
    missing: Vec<Sample>,
}

impl Tracer {
    /// Looks at records as [`Self::run`] takes them. It ends early past [`Self::MOST_SAMPLES`].
    ///
    /// # Panics
    /// As [`Self::run`].
    pub fn survey(&self, inputs: &[u8], randomness: &[Randomness]) -> Result<Survey, Fault> {
        let lanes = self.divergent_lanes(inputs, randomness);
        let usual =
            self.compiled.as_ref().map_or((Finish::START, Passage::default()), |it| it.ending);
        let (mut endings, mut missing) = (vec![usual; randomness.len()], Vec::new());
        let room = Self::MOST_SAMPLES.saturating_sub(self.samples.len());
        let (mut follower, mut seen) = (None, None);
        for alike in &lanes {
            let (record, randomness) = (self.record(inputs, alike[0]), randomness[alike[0]]);
            let ending = match follower
                .get_or_insert_with(|| self.follower())
                .follow(record, randomness)?
            {
                Some(followed) => {
                    let seen = seen.get_or_insert_with(|| self.times(followed.timeline));
                    dispatch!(self.vectors.level, _simd => add_unseen(&followed, seen, &mut missing));
                    followed.ending
                }
                None => {
                    let (mut known, mut new) = (Cursor::new(&self.samples), Vec::new());
                    let ending = self.follow(record, randomness, &mut |sample, _| {
                        new.extend(
                            known
                                .find(&sample)
                                .is_none()
                                .then_some(sample)
                                .filter(|_| new.len() <= room),
                        );
                    })?;
                    merge(&mut missing, new);
                    ending
                }
            };
            alike.iter().for_each(|&lane| endings[lane] = ending);
            if missing.len() > room {
                break;
            }
        }
        let (finishes, passages) = endings.into_iter().unzip();
        Ok(Survey { finishes, passages, diverged: lanes.iter().map(Vec::len).sum(), missing })
    }

    /// Its samples as a timeline would have them, with no values.
    fn times(&self, timeline: &Timeline) -> Vec<u8> {
        let mut times = Vec::new();
        for sample in self.samples.iter().take_while(|it| it.cycle < Timeline::LONGEST) {
            times.resize(timeline.index(sample.time()), 0);
            times.push(Timeline::PRESENT);
        }
        times
    }

    /// Adds the samples that `survey` found, so that its records are traced whole.
    pub fn extend(&mut self, survey: Survey) {
        if survey.missing.is_empty() {
            return;
        }
        let places = self.compiled.as_mut().map_or(&mut [][..], |it| &mut it.places);
        let on_tape: Vec<_> = places.iter().map(|&place| self.samples[place]).collect();
        merge(&mut self.samples, survey.missing);
        let mut cursor = Cursor::new(&self.samples);
        for (place, sample) in places.iter_mut().zip(&on_tape) {
            *place = cursor.find(sample).expect("merging drops no time");
        }
    }
}

/// Adds a sample to `missing` for each time in `followed` that has not been `seen`.
#[inline(always)]
fn add_unseen(followed: &Followed<'_>, seen: &mut Vec<u8>, missing: &mut Vec<Sample>) {
    /// So many times are compared at once, since few are new.
    const CHUNK: usize = 512;
    let Followed { samples, timeline, ending: (_, passage) } = followed;
    seen.resize(seen.len().max(samples.len()), 0);
    let is_new = |(sample, seen): (&u8, &u8)| sample & !seen & Timeline::PRESENT;
    for (number, (samples, seen)) in samples.chunks(CHUNK).zip(seen.chunks_mut(CHUNK)).enumerate() {
        if samples.iter().zip(&*seen).map(is_new).fold(0, |any, one| any | one) == 0 {
            continue;
        }
        for (index, (sample, seen)) in (number * CHUNK..).zip(samples.iter().zip(seen)) {
            if is_new((sample, seen)) != 0 {
                *seen = Timeline::PRESENT;
                let (cycle, slot) = timeline.time(index);
                let address = timeline.address(passage.start.unwrap_or_default() + cycle);
                missing.push(Sample {
                    cycle,
                    slot,
                    address,
                    cell: None,
                    earlier: None,
                    is_certain: false,
                });
            }
        }
    }
}

/// Of two samples at one time, the one that was there stays.
fn merge(samples: &mut Vec<Sample>, new: Vec<Sample>) {
    samples.extend(new);
    samples.sort_by_key(Sample::time);
    samples.dedup_by_key(|sample| sample.time());
}
