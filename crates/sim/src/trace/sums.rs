//! Summing traces, which needs no record's own to be kept.

use fearless_simd::dispatch;

use super::{Compiled, Tracer};
use crate::timeline::Timeline;
use crate::{Fault, LANES, Randomness};

impl Tracer {
    /// For each sample, the sum of the values that [`Self::run`] gives, and of their squares.
    ///
    /// # Panics
    /// As [`Self::run`].
    pub fn sums(&self, inputs: &[u8], randomness: &[Randomness]) -> Result<Vec<[u16; 2]>, Fault> {
        // A value is at most 8, so neither sum overflows.
        const { assert!(8 * 8 * LANES <= u16::MAX as usize) };
        let (level, mut sums) = (self.vectors.level, vec![[0; 2]; self.samples.len()]);
        let divergent = self.divergent_lanes(inputs, randomness);
        let mut stays = [0; LANES];
        stays[..randomness.len()].fill(0xff);
        divergent.iter().flatten().for_each(|&lane| stays[lane] = 0);
        if let Some(Compiled { tape, places, .. }) =
            self.compiled.as_ref().filter(|_| stays != [0; LANES])
        {
            self.play(tape, inputs, randomness, &mut |output, lanes| {
                sums[places[output]] =
                    dispatch!(level, _simd => sum_lanes(&lanes[..randomness.len()], &stays));
            });
        }
        if divergent.is_empty() {
            return Ok(sums);
        }

        let (mut follower, mut by_time, mut row_bytes) = (self.follower(), Vec::new(), 0);
        for lanes in divergent {
            let (record, randomness) = (self.record(inputs, lanes[0]), randomness[lanes[0]]);
            let weight = lanes.len() as u16;
            let Some(followed) = follower.follow(record, randomness)? else {
                add_trace(&mut sums, &self.trace_one(record, randomness)?, weight);
                continue;
            };
            by_time.resize(by_time.len().max(followed.samples.len()), [0; 2]);
            dispatch!(level, _simd => add_trace(&mut by_time, followed.samples, weight));
            row_bytes = followed.timeline.row_bytes;
        }
        for (sums, sample) in sums.iter_mut().zip(&self.samples) {
            let index = sample.cycle.0 as usize * row_bytes + usize::from(sample.slot);
            let [values, squares] = by_time.get(index).copied().unwrap_or_default();
            *sums = [sums[0] + values, sums[1] + squares];
        }
        Ok(sums)
    }
}

#[inline(always)]
fn sum_lanes(values: &[u8], masks: &[u8]) -> [u16; 2] {
    let (mut sum, mut squares) = (0u16, 0u16);
    for (value, mask) in values.iter().zip(masks) {
        let value = u16::from(value & mask);
        (sum, squares) = (sum.wrapping_add(value), squares.wrapping_add(value.wrapping_mul(value)));
    }
    [sum, squares]
}

#[inline(always)]
fn add_trace(sums: &mut [[u16; 2]], trace: &[u8], weight: u16) {
    for ([sum, squares], &sample) in sums.iter_mut().zip(trace) {
        let value = u16::from(sample & !Timeline::PRESENT);
        let weighted = value.wrapping_mul(weight);
        (*sum, *squares) =
            (sum.wrapping_add(weighted), squares.wrapping_add(weighted.wrapping_mul(value)));
    }
}
