//! Boolean circuits, and proofs that two of them compute the same.
//!
//! One [`Circuit`] holds both sides: first a reference, and then a program on the same inputs.
//!
//! ```
//! use present_bench_circuit::{Bit, Circuit, Input, Verdict};
//!
//! let mut circuit = Circuit::default();
//! let [a, b, c] = [(); 3].map(|()| [(); 32].map(|()| circuit.input(Input::Data)));
//! let mut sum = |circuit: &mut Circuit, [x, y, z]: [&[Bit]; 3]| {
//!     let (partial, _) = circuit.add(x, y, Bit::FALSE);
//!     circuit.add(&partial, z, Bit::FALSE).0
//! };
//! let reference = sum(&mut circuit, [&a, &b, &c]);
//! circuit.begin_program();
//! let program = sum(&mut circuit, [&c, &a, &b]);
//!
//! let claim = Vec::from_iter(program.into_iter().zip(reference).map(Into::into));
//! assert_eq!(circuit.prove(&claim, &|| true), Verdict::Proved);
//! ```
//!
//! # How it proves
//!
//! It simulates both sides on random inputs, and pairs the nodes that agree. Then it goes through the
//! program in order, proves each pair, and merges the two. So each step is small, since all that
//! comes before it is shared. The first of these that succeeds proves a pair:
//!
//! | module | shows that | as for |
//! | --- | --- | --- |
//! | `sums` | the adders' equations cancel | words added in another order |
//! | `cuts` | both have one truth table, over a few nodes before them | an S-box as a table and as gates |
//! | `polynomial` | their difference, over GF(2), rewrites to zero | linear layers, and masked gates |
//! | `sat` | no values of the nodes before them tell them apart | the rest |
//!
//! In masked code no node agrees with the reference, so `shares` looks for two or three whose XOR does.
//!
//! Simulation only suggests pairs. A proof rests on those four alone, and on [`Circuit::gate`].

mod aiger;
mod bit;
mod circuit;
mod function;
mod parting;
mod prove;
mod simulate;

pub use bit::{Bit, Byte};
pub use circuit::{Circuit, Input};
pub use parting::Parting;
pub use prove::Verdict;
pub use simulate::Values;
