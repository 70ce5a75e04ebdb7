//! The models as circuits, for proofs. Each follows its standard, and is tested against the model.
//!
//! A word is a list of bits with bit 0 first. Only encryption is here: decryption is proved to undo it.

pub mod aes;
pub mod arx;
pub mod ascon;
pub mod lightweight;
pub mod sha256;

use circuit::{Bit, Byte, Circuit};

type Word = Vec<Bit>;

/// Encrypts one block under a key.
pub type BlockCircuit = fn(&mut Circuit, &[Byte], &[Byte]) -> Vec<Byte>;

/// What an algorithm is given. Those that it does not take are empty.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
#[expect(missing_docs, reason = "they are named as in the test vectors")]
pub struct Operands<'a> {
    pub key: &'a [Byte],
    pub nonce: &'a [Byte],
    /// Low byte first.
    pub counter: &'a [Byte],
    pub ad: &'a [Byte],
    /// For a block cipher, whole blocks.
    pub message: &'a [Byte],
}

fn from_little(bytes: &[Byte]) -> Word {
    bytes.as_flattened().to_vec()
}

fn from_big(bytes: &[Byte]) -> Word {
    bytes.iter().rev().flatten().copied().collect()
}

fn to_little(word: &[Bit]) -> Vec<Byte> {
    word.as_chunks().0.to_vec()
}

fn to_big(word: &[Bit]) -> Vec<Byte> {
    word.as_chunks().0.iter().rev().copied().collect()
}

fn rotated_right(word: &[Bit], count: usize) -> Word {
    [&word[count..], &word[..count]].concat()
}

fn rotated_left(word: &[Bit], count: usize) -> Word {
    rotated_right(word, word.len() - count)
}

fn xor_constant(word: &mut [Bit], constant: u64) {
    word.iter_mut()
        .zip(0..64)
        .for_each(|(bit, place)| *bit = bit.flipped_if(constant >> place & 1 == 1));
}

fn xor_into(circuit: &mut Circuit, word: &mut [Bit], other: &[Bit]) {
    word.iter_mut().zip(other).for_each(|(bit, &other)| *bit = circuit.xor(*bit, other));
}

fn xor_all(circuit: &mut Circuit, bits: impl IntoIterator<Item = Bit>) -> Bit {
    bits.into_iter().fold(Bit::FALSE, |sum, bit| circuit.xor(sum, bit))
}

/// The XOR of `word` rotated right by each of `counts`.
fn xor_rotations(circuit: &mut Circuit, word: &[Bit], counts: &[usize]) -> Word {
    let bit =
        |place| xor_all(circuit, counts.iter().map(|count| word[(place + count) % word.len()]));
    (0..word.len()).map(bit).collect()
}

fn add(circuit: &mut Circuit, a: &[Bit], b: &[Bit]) -> Word {
    circuit.add(a, b, Bit::FALSE).0
}
