//! AES-128, as FIPS 197 has it.

use std::array::from_fn;
use std::iter::successors;

use circuit::{Bit, Byte, Circuit};

use super::{xor_all, xor_constant, xor_into};

const ROUNDS: usize = 10;

/// Multiplication by x.
fn doubled(byte: u8) -> u8 {
    byte << 1 ^ (0x1b * (byte >> 7))
}

/// x + 1 generates the field, so the inverse of its power i is its power 255 − i.
fn sbox() -> [u8; 256] {
    let powers = Vec::from_iter(successors(Some(1), |&it| Some(it ^ doubled(it))).take(256));
    let mut inverses = [0u8; 256];
    (0..255).for_each(|power| inverses[usize::from(powers[power])] = powers[255 - power]);
    inverses.map(|it| (0..5).fold(0x63, |sum, count| sum ^ it.rotate_left(count)))
}

/// Row 0 of MixColumns: 2a + 3b + c + d.
fn mix(circuit: &mut Circuit, [a, b, c, d]: [Byte; 4]) -> Byte {
    let sum = circuit.xor_words(&a, &b);
    from_fn(|place| {
        let twice =
            (0..8).filter(|from| doubled(1 << from) >> place & 1 == 1).map(|from| sum[from]);
        xor_all(circuit, [b[place], c[place], d[place]].into_iter().chain(twice))
    })
}

pub fn encrypt(circuit: &mut Circuit, key: &[Byte], block: &[Byte]) -> Vec<Byte> {
    let (sbox, mut key, mut state, mut constant) = (sbox(), key.to_vec(), block.to_vec(), 1);
    for round in 0..=ROUNDS {
        if round > 0 {
            state.iter_mut().for_each(|byte| circuit.substitute(byte, &sbox));
            state = (0..16).map(|index| state[5 * index % 16]).collect();
            if round < ROUNDS {
                state = (0..16)
                    .map(|it| mix(circuit, from_fn(|row| state[it & !3 | (it + row) & 3])))
                    .collect();
            }
            next_key(circuit, &mut key, &sbox, constant);
            constant = doubled(constant);
        }
        circuit.checkpoint(round, state.as_flattened());
        xor_into(circuit, state.as_flattened_mut(), key.as_flattened());
        circuit.checkpoint(round, state.as_flattened());
    }
    state
}

fn next_key(circuit: &mut Circuit, key: &mut [Byte], sbox: &[u8], constant: u8) {
    let mut before = [13, 14, 15, 12].map(|index| key[index]);
    before.iter_mut().for_each(|byte| circuit.substitute(byte, sbox));
    xor_constant(&mut before[0], constant.into());
    for word in key.as_chunks_mut::<4>().0 {
        let bits: &mut [Bit] = word.as_flattened_mut();
        xor_into(circuit, bits, before.as_flattened());
        before = *word;
    }
}
