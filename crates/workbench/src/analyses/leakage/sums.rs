//! Streaming the traces into the sums that the t-test needs.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, f32x16};
use rayon::prelude::*;
use sim::LANES;

use super::statistics::Sums;
use super::traces::Inputs;
use super::{Class, LeakTest};
use crate::Error;

/// Each class is summed in this many parts on any number of threads, so that rounding is the same.
const PARTS: usize = 8;
/// How many samples' pairs one task sums. Their rows stay in the host's cache.
const TILE_SAMPLES: usize = 256;

/// Why the sums were not finished.
pub(super) enum Halt {
    Failed(Error),
    Stopped,
}

impl From<Error> for Halt {
    fn from(error: Error) -> Self {
        Self::Failed(error)
    }
}

/// Is told of each number of traces done.
type Progress<'a> = &'a (dyn Fn(u64) -> Result<(), Halt> + Sync);

impl LeakTest {
    /// The sums of each sample.
    pub(super) fn sample_sums(
        &self,
        class: Class,
        progress: Progress<'_>,
    ) -> Result<Vec<Sums>, Halt> {
        let nothing = vec![Sums::default(); self.tracer.samples().len()];
        let sum_part = |part| {
            let mut sums = nothing.clone();
            for batch in self.batches(class).skip(part).step_by(PARTS) {
                if self.settings.noise > 0.0 {
                    let mut noise = self.noise(batch);
                    self.simulate(batch, |sample, _, values| {
                        let row: [_; LANES] = self.measured(values, 0.0, noise.get_mut(sample));
                        sums[sample].add(sum_reals(&row[..values.len()]))
                    })?;
                } else {
                    let Inputs { records, randomness } = self.inputs(batch);
                    let counts =
                        self.tracer.sums(&records, &randomness).map_err(|it| self.faulted(&it))?;
                    for (sums, [values, squares]) in sums.iter_mut().zip(counts) {
                        sums.add(Sums { values: values.into(), squares: squares.into() });
                    }
                }
                progress(batch.count as u64)?;
            }
            Ok(sums)
        };
        let parts = (0..self.batches(class).take(PARTS).count())
            .into_par_iter()
            .with_max_len(1)
            .map(sum_part)
            .collect::<Result<Vec<_>, Halt>>()?;
        Ok(parts.into_iter().fold(nothing, |mut total, part| {
            total.iter_mut().zip(part).for_each(|(total, part)| total.add(part));
            total
        }))
    }

    /// For each sample in turn, the sums of its centred products with itself and the next `window`.
    pub(super) fn pair_sums(
        &self,
        class: Class,
        window: usize,
        progress: Progress<'_>,
    ) -> Result<Vec<Sums>, Halt> {
        let size = self.class_size(class) as f64;
        let means: Vec<f32> = self
            .sample_sums(class, &|_| progress(0))?
            .iter()
            .map(|sums| (sums.values / size) as f32)
            .collect();
        let mut sums = vec![Sums::default(); means.len() * (window + 1)];
        let (mut rows, level) = (vec![[0; LANES]; means.len()], Level::new());
        for batch in self.batches(class) {
            self.simulate(batch, |sample, first, values| {
                rows[sample][first..][..values.len()].copy_from_slice(values);
            })?;
            let noise = self.noise(batch);
            let tiles = sums.par_chunks_mut(TILE_SAMPLES * (window + 1)).enumerate();
            tiles.for_each_init(Vec::new, |centred, (tile, sums)| {
                let samples =
                    tile * TILE_SAMPLES..rows.len().min((tile + 1) * TILE_SAMPLES + window);
                centred.clear();
                centred.extend(samples.map(|sample| {
                    let (values, mut noise) =
                        (&rows[sample][..batch.count], noise.get(sample).cloned());
                    Centred(self.measured(values, means[sample], noise.as_mut()))
                }));
                dispatch!(level, simd => add_products(simd, centred, window, sums));
            });
            progress(batch.count as u64)?;
        }
        Ok(sums)
    }
}

#[repr(align(64))]
struct Centred([f32; LANES]);

fn sum_reals(values: &[f32]) -> Sums {
    let values = values.iter().copied().map(f64::from);
    Sums { values: values.clone().sum(), squares: values.map(|value| value * value).sum() }
}

#[inline(always)]
fn add_products<S: Simd>(simd: S, rows: &[Centred], window: usize, sums: &mut [Sums]) {
    for (first, sums) in sums.chunks_mut(window + 1).enumerate() {
        for (second, sums) in rows[first..].iter().zip(sums) {
            // Several running sums, so that each addition need not wait for the last.
            let mut totals = [[f32x16::splat(simd, 0.0); 2]; 4];
            for (left, right) in
                rows[first].0.as_chunks::<64>().0.iter().zip(second.0.as_chunks::<64>().0)
            {
                for (part, [values, squares]) in totals.iter_mut().enumerate() {
                    let product = f32x16::from_slice(simd, &left[16 * part..][..16])
                        * f32x16::from_slice(simd, &right[16 * part..][..16]);
                    *values += product;
                    *squares = product.mul_add(product, *squares);
                }
            }
            let [a, b, c, d] = totals;
            sums.add(Sums {
                values: (a[0] + b[0] + c[0] + d[0]).reduce_sum().into(),
                squares: (a[1] + b[1] + c[1] + d[1]).reduce_sum().into(),
            });
        }
    }
}
