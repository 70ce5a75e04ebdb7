//! GIFT-64-128 (Banik et al., 2017), in the classic bit order, not GIFT-COFB's bitsliced one.
//!
//! Keys and blocks are most significant byte first. Bit 0 is the least significant.

use std::array::from_fn;
use std::sync::LazyLock;

use super::nibbles::{Sbox, inverse, substitute};

pub(crate) const ROUNDS: usize = 28;
pub(crate) const SBOX: Sbox =
    [0x1, 0xa, 0x4, 0xc, 0x6, 0xf, 0x3, 0x9, 0x2, 0xd, 0xb, 0x7, 0x5, 0x0, 0x8, 0xe];
const INVERSE_SBOX: Sbox = inverse(SBOX);

/// What each value of each nibble becomes after the S-box and the permutation.
static ROUND: LazyLock<[[u64; 16]; 16]> =
    LazyLock::new(|| from_fn(|nibble| SBOX.map(|value| permute(u64::from(value) << (4 * nibble)))));

pub(crate) fn destination(bit: u32) -> u32 {
    4 * (bit / 16) + 16 * ((3 * (bit % 16 / 4) + bit % 4) % 4) + bit % 4
}

fn permute(state: u64) -> u64 {
    (0..64).map(|bit| (state >> bit & 1) << destination(bit)).sum()
}

fn unpermute(state: u64) -> u64 {
    (0..64).map(|bit| (state >> destination(bit) & 1) << bit).sum()
}

/// Moves bit i to bit 4i.
pub(crate) fn spread(word: u16) -> u64 {
    (0..16).map(|bit| u64::from(word >> bit & 1) << (4 * bit)).sum()
}

pub(crate) fn next_constant(constant: u16) -> u16 {
    (constant << 1 | (constant >> 5 ^ constant >> 4 ^ 1) & 1) & 0x3f
}

/// What each round XORs into the state: its key and its constant.
fn round_keys(key: &[u8]) -> [u64; ROUNDS] {
    let key = u128::from_be_bytes(key.try_into().expect("a key of 16 bytes"));
    // The words k0 to k7 are kept spread, so each rotation is four times as far.
    let mut k: [u64; 8] = from_fn(|word| spread((key >> (16 * word)) as u16));
    let mut constant = 0;
    from_fn(|_| {
        constant = next_constant(constant);
        let round_key = 1 << 63 | spread(constant) << 3 | k[1] << 1 | k[0];
        k = [k[2], k[3], k[4], k[5], k[6], k[7], k[0].rotate_right(48), k[1].rotate_right(8)];
        round_key
    })
}

pub fn encrypt(key: &[u8], blocks: &mut [u8]) {
    let (keys, tables) = (round_keys(key), &*ROUND);
    for block in blocks.as_chunks_mut().0 {
        let mut state = u64::from_be_bytes(*block);
        for key in keys {
            let parts =
                (0..16).map(|nibble| tables[nibble][(state >> (4 * nibble) & 0xf) as usize]);
            state = parts.sum::<u64>() ^ key;
        }
        *block = state.to_be_bytes();
    }
}

pub fn decrypt(key: &[u8], blocks: &mut [u8]) {
    let keys = round_keys(key);
    for block in blocks.as_chunks_mut().0 {
        let mut state = u64::from_be_bytes(*block);
        for key in keys.iter().rev() {
            state = substitute(&INVERSE_SBOX, unpermute(state ^ key));
        }
        *block = state.to_be_bytes();
    }
}
