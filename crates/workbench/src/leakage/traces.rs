//! The traces of a test, made a batch at a time, and again whenever they are needed.

use fastrand::Rng;
use sim::{LANES, Randomness};

use super::LeakTest;
use crate::{Error, patterns};

/// Which input a trace has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    /// The fixed block.
    Fixed,
    /// A random one.
    Random,
}

/// One trace, with its input.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Trace<'a> {
    /// Its class.
    pub class: Class,
    /// The blocks that the routine was given, most significant byte first.
    pub input: &'a [u8],
    /// Its value at each of [`LeakTest::sample_cycles`].
    pub values: &'a [f32],
}

/// Up to [`LANES`] traces of one class.
#[derive(Clone, Copy)]
pub(super) struct Batch {
    pub class: Class,
    pub count: usize,
    number: u64,
}

impl LeakTest {
    pub(super) fn class_size(&self, class: Class) -> u64 {
        (self.settings.traces + u64::from(class == Class::Fixed)) / 2
    }

    pub(super) fn batches(&self, class: Class) -> impl Iterator<Item = Batch> {
        let size = self.class_size(class);
        (0..size).step_by(LANES).map(move |first| Batch {
            class,
            count: (size - first).min(LANES as u64) as usize,
            number: 2 * first + class as u64,
        })
    }

    /// Gives `receive` each sample's index and its noiseless values, and returns the input records.
    pub(super) fn simulate(
        &self,
        batch: Batch,
        receive: impl FnMut(usize, &[u8]),
    ) -> Result<Vec<u8>, Error> {
        let mut random = patterns::generator(self.settings.seed, batch.number);
        let mut records = self.fixed_record.repeat(batch.count);
        if batch.class == Class::Random {
            let key_bytes = self.bench.record_key_bytes();
            records
                .chunks_mut(self.fixed_record.len())
                .for_each(|record| random.fill(&mut record[key_bytes..]));
        }
        let draw = |_| {
            if self.settings.zero_randomness {
                Randomness::ZEROS
            } else {
                Randomness::seeded(random.u64(..))
            }
        };
        let randomness: Vec<_> = (0..batch.count).map(draw).collect();
        match self.tracer.run(&records, &randomness, receive) {
            Ok(()) => Ok(records),
            Err(fault) => {
                Err(Error::Failed(format!("a trace faulted {}", self.bench.loaded.explain(&fault))))
            }
        }
    }

    /// As [`Self::simulate`], into `rows`: [`LANES`] bytes for each sample.
    pub(super) fn simulate_into(
        &self,
        batch: Batch,
        rows: &mut Vec<[u8; LANES]>,
    ) -> Result<Vec<u8>, Error> {
        rows.resize(self.tracer.samples().len(), [0; LANES]);
        self.simulate(batch, |sample, values| rows[sample][..values.len()].copy_from_slice(values))
    }

    /// One sample's values with their noise, less `mean`. Past the batch's end they are zero.
    #[inline(always)]
    pub(super) fn measured(
        &self,
        batch: Batch,
        sample: usize,
        values: &[u8],
        mean: f32,
    ) -> [f32; LANES] {
        let mut row = [0.0; LANES];
        row.iter_mut()
            .zip(&values[..batch.count])
            .for_each(|(own, &value)| *own = f32::from(value) - mean);
        if self.settings.noise > 0.0 {
            let batch_seed = patterns::generator(!self.settings.seed, batch.number).u64(..);
            add_noise(
                &mut row[..batch.count],
                self.settings.noise,
                patterns::generator(batch_seed, sample as u64),
            );
        }
        row
    }

    /// Gives `receive` every trace that [`Self::run`] tests: the fixed class, then the random one.
    pub fn each_trace<E: From<Error>>(
        &self,
        mut receive: impl FnMut(Trace<'_>) -> Result<(), E>,
    ) -> Result<(), E> {
        let (mut rows, samples) = (Vec::new(), self.tracer.samples().len());
        let mut traces = vec![0.0; LANES * samples];
        for batch in self.batches(Class::Fixed).chain(self.batches(Class::Random)) {
            let records = self.simulate_into(batch, &mut rows)?;
            for (sample, row) in rows.iter().enumerate() {
                for (lane, value) in self.measured(batch, sample, row, 0.0).into_iter().enumerate()
                {
                    traces[lane * samples + sample] = value;
                }
            }
            for (lane, record) in records.chunks(self.fixed_record.len()).enumerate() {
                let (input, values) = (
                    &record[self.bench.record_key_bytes()..],
                    &traces[lane * samples..][..samples],
                );
                receive(Trace { class: batch.class, input, values })?;
            }
        }
        Ok(())
    }
}

/// Marsaglia's polar method, which gives two normal values at a time.
fn add_noise(values: &mut [f32], deviation: f32, mut random: Rng) {
    for pair in values.chunks_mut(2) {
        let (point, square) = loop {
            let point = [random.f32(), random.f32()].map(|unit| 2.0 * unit - 1.0);
            let square = point[0] * point[0] + point[1] * point[1];
            if square < 1.0 && square > 0.0 {
                break (point, square);
            }
        };
        let scale = deviation * (-2.0 * square.ln() / square).sqrt();
        pair.iter_mut().zip(point).for_each(|(value, coordinate)| *value += scale * coordinate);
    }
}
