//! Running a tape with the host's vector instructions.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, u8x16, u8x64};

use super::tape::{RowKind, RowStep, Tape};
use super::{Columns, LANES};
use crate::graph::Operation;

const VECTOR_BYTES: usize = 64;
const VECTORS: usize = LANES / VECTOR_BYTES;

/// A byte for each lane.
#[derive(Clone, Copy)]
#[repr(align(64))]
pub(crate) struct Row([[u8; VECTOR_BYTES]; VECTORS]);

impl Row {
    pub const ZERO: Self = Self([[0; VECTOR_BYTES]; VECTORS]);
}

/// Takes an output's index and its byte in each lane.
pub(crate) type Receiver<'a> = &'a mut dyn FnMut(usize, &[u8]);

impl Tape {
    // Not generic, because each copy is compiled for every set of vector instructions.
    pub fn run(
        &self,
        level: Level,
        rows: &mut [Row],
        mut inputs: Columns<'_>,
        receive: Receiver<'_>,
    ) {
        dispatch!(level, simd => self.run_with(simd, rows, &mut inputs, receive));
    }

    #[inline(always)]
    fn run_with<S: Simd>(
        &self,
        simd: S,
        rows: &mut [Row],
        inputs: &mut Columns<'_>,
        receive: Receiver<'_>,
    ) {
        for &RowStep { kind, to, from, with } in &self.steps {
            let (to, from, with) = (to as usize, from as usize, with as usize);
            macro_rules! splat {
                ($byte:expr) => {
                    u8x64::splat(simd, $byte as u8)
                };
            }
            macro_rules! each {
                (|$a:ident $(, $b:ident)?| $result:expr) => {
                    for vector in 0..VECTORS {
                        let $a = u8x64::load_array_ref(simd, &rows[from].0[vector]);
                        $(let $b = u8x64::load_array_ref(simd, &rows[with].0[vector]);)?
                        let result: u8x64<S> = $result;
                        result.store_array(&mut rows[to].0[vector]);
                    }
                };
            }
            match kind {
                RowKind::Input => inputs.fill(with, rows[to].0.as_flattened_mut()),
                RowKind::Carried => rows[to]
                    .0
                    .as_flattened_mut()
                    .copy_from_slice(&inputs.carried[with * LANES..][..LANES]),
                RowKind::Output => receive(with, rows[from].0.as_flattened()),
                RowKind::Constant => rows[to].0.as_flattened_mut().fill(with as u8),
                RowKind::Combine(Operation::And) => each!(|a, b| a & b),
                RowKind::Combine(Operation::Or) => each!(|a, b| a | b),
                RowKind::Combine(Operation::Xor) => each!(|a, b| a ^ b),
                RowKind::Combine(Operation::Add) => each!(|a, b| a + b),
                RowKind::Combine(Operation::Sub) => each!(|a, b| a - b),
                RowKind::Combine(Operation::Carry) => {
                    each!(|a, b| (a + b).simd_lt(a).select(splat!(1), splat!(0)))
                }
                RowKind::Combine(Operation::Borrow) => {
                    each!(|a, b| a.simd_lt(b).select(splat!(1), splat!(0)))
                }
                RowKind::Combine(Operation::MulLow) => each!(|a, b| a * b),
                RowKind::Combine(Operation::MulHigh) => each!(|a, b| {
                    let mut high = *a.as_array();
                    for (own, &other) in high.iter_mut().zip(b.as_array()) {
                        *own = Operation::MulHigh.apply(*own, other);
                    }
                    u8x64::load_array(simd, high)
                }),
                RowKind::Offset => each!(|a| a + splat!(with)),
                RowKind::Threshold => {
                    each!(|a| a.simd_lt(splat!(with)).select(splat!(with >> 8), splat!(with >> 16)))
                }
                RowKind::Match => {
                    each!(|a| a.simd_eq(splat!(with)).select(splat!(with >> 8), splat!(with >> 16)))
                }
                RowKind::Nibbles => {
                    let [low, high] = &self.nibble_tables[with];
                    let low = u8x64::block_splat(u8x16::load_array_ref(simd, low));
                    let high = u8x64::block_splat(u8x16::load_array_ref(simd, high));
                    each!(|a| low.swizzle_dyn_within_blocks(a & splat!(15))
                        ^ high.swizzle_dyn_within_blocks(a >> 4))
                }
                RowKind::Table => {
                    let table = &self.tables[with];
                    macro_rules! quarter {
                        ($number:expr) => {
                            u8x64::from_slice(
                                simd,
                                &table[$number * VECTOR_BYTES..][..VECTOR_BYTES],
                            )
                        };
                    }
                    let quarters = [quarter!(0), quarter!(1), quarter!(2), quarter!(3)];
                    each!(|a| {
                        let index = a & splat!(127);
                        let lower = quarters[0].concat_swizzle_dyn(quarters[1], index);
                        let upper = quarters[2].concat_swizzle_dyn(quarters[3], index);
                        a.simd_lt(splat!(128)).select(lower, upper)
                    })
                }
            }
        }
    }
}
