//! PRINCE. Nibble 0 is the most significant.

use super::nibbles::{Sbox, inverse, substitute};

pub(crate) const SBOX: Sbox =
    [0xb, 0xf, 0x3, 0x2, 0xa, 0xc, 0x9, 0x1, 0x6, 0x7, 0x8, 0x0, 0xe, 0x5, 0xd, 0x4];
pub(crate) const INVERSE_SBOX: Sbox = inverse(SBOX);
pub(crate) const ALPHA: u64 = 0xc0ac_29b7_c97c_50dd;

/// RC1 to RC5. RC0 is zero, and RC(11 − i) = RC(i) ⊕ α.
pub(crate) const ROUND_CONSTANTS: [u64; 5] = [
    0x1319_8a2e_0370_7344,
    0xa409_3822_299f_31d0,
    0x082e_fa98_ec4e_6c89,
    0x4528_21e6_38d0_1377,
    0xbe54_66cf_34e9_0c6c,
];

fn nibble(state: u64, index: usize) -> u64 {
    state >> (60 - 4 * index) & 0xf
}

fn from_nibbles(nibble_at: impl Fn(usize) -> u64) -> u64 {
    (0..16).fold(0, |state, index| state << 4 | nibble_at(index))
}

/// M′: each nibble is the XOR of its column's four nibbles, less one bit from each.
pub(crate) fn mix(state: u64) -> u64 {
    from_nibbles(|index| {
        let (column, row) = (index / 4, index % 4);
        let first_matrix = usize::from(column == 1 || column == 2);
        (0..4).fold(0, |sum, input| {
            let dropped_bit = 8 >> ((first_matrix + row + input) % 4);
            sum ^ nibble(state, 4 * column + input) & !dropped_bit
        })
    })
}

pub(crate) fn shift_rows(state: u64) -> u64 {
    from_nibbles(|index| nibble(state, 5 * index % 16))
}

pub(crate) fn unshift_rows(state: u64) -> u64 {
    from_nibbles(|index| nibble(state, 13 * index % 16))
}

fn core(k1: u64, block: u64) -> u64 {
    let mut state = block ^ k1;
    for constant in ROUND_CONSTANTS {
        state = shift_rows(mix(substitute(&SBOX, state))) ^ constant ^ k1;
    }
    state = substitute(&INVERSE_SBOX, mix(substitute(&SBOX, state)));
    for constant in ROUND_CONSTANTS.into_iter().rev() {
        state = substitute(&INVERSE_SBOX, mix(unshift_rows(state ^ constant ^ ALPHA ^ k1)));
    }
    state ^ ALPHA ^ k1
}

/// k0, k0′ and k1.
fn split(key: u128) -> (u64, u64, u64) {
    let k0 = (key >> 64) as u64;
    (k0, k0.rotate_right(1) ^ k0 >> 63, key as u64)
}

pub fn encrypt(key: u128, block: u64) -> u64 {
    let (k0, k0_prime, k1) = split(key);
    core(k1, block ^ k0) ^ k0_prime
}

pub fn decrypt(key: u128, block: u64) -> u64 {
    let (k0, k0_prime, k1) = split(key);
    core(k1 ^ ALPHA, block ^ k0_prime) ^ k0
}
