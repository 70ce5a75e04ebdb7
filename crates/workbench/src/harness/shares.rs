//! Splitting operands into Boolean shares, alike on a machine and in a script.

use sim::{Machine, Script, Source};

/// Where masks come from, and what a byte is there.
pub(super) trait Masker {
    type Byte: Copy;

    fn mask(&mut self) -> Self::Byte;
    fn xor(&mut self, a: Self::Byte, b: Self::Byte) -> Self::Byte;
}

impl Masker for Machine {
    type Byte = u8;

    fn mask(&mut self) -> u8 {
        self.draw_random()
    }

    fn xor(&mut self, a: u8, b: u8) -> u8 {
        a ^ b
    }
}

impl Masker for Script {
    type Byte = Source;

    fn mask(&mut self) -> Source {
        self.random()
    }

    fn xor(&mut self, a: Source, b: Source) -> Source {
        Script::xor(self, a, b)
    }
}

/// `count` shares of `value`, one after another. All but the first are fresh masks.
pub(super) fn split<M: Masker>(masker: &mut M, value: Vec<M::Byte>, count: usize) -> Vec<M::Byte> {
    let (length, mut shares) = (value.len(), value);
    for index in length..length * count {
        shares.push(masker.mask());
        shares[index % length] = masker.xor(shares[index % length], shares[index]);
    }
    shares
}

/// The XOR of `count` shares.
pub(super) fn join<M: Masker>(masker: &mut M, shares: &[M::Byte], count: usize) -> Vec<M::Byte> {
    let (first, others) = shares.split_at(shares.len() / count);
    let mut value = first.to_vec();
    for (index, &byte) in others.iter().enumerate() {
        value[index % first.len()] = masker.xor(value[index % first.len()], byte);
    }
    value
}
