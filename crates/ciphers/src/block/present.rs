//! PRESENT. Bit 0 is the least significant.

use super::nibbles::{Sbox, inverse, substitute};

pub(crate) const ROUNDS: usize = 31;
pub(crate) const SBOX: Sbox =
    [0xc, 0x5, 0x6, 0xb, 0x9, 0x0, 0xa, 0xd, 0x3, 0xe, 0xf, 0x8, 0x4, 0x7, 0x1, 0x2];
const INVERSE_SBOX: Sbox = inverse(SBOX);

pub type RoundKeys = [u64; ROUNDS + 1];

/// The round keys for a key of 80 or 128 `bits`.
pub fn round_keys(key: u128, bits: u32) -> RoundKeys {
    let (substituted_nibbles, counter_position) = if bits == 80 { (1, 15) } else { (2, 62) };
    let mask = u128::MAX >> (128 - bits);
    let mut register = key & mask;
    std::array::from_fn(|round| {
        let round_key = (register >> (bits - 64)) as u64;
        register = (register << 61 | register >> (bits - 61)) & mask;
        for shift in (1..=substituted_nibbles).map(|nibble| bits - 4 * nibble) {
            let nibble = register >> shift & 0xf;
            register ^= (nibble ^ u128::from(SBOX[nibble as usize])) << shift;
        }
        register ^= (round as u128 + 1) << counter_position;
        round_key
    })
}

pub(crate) fn destination(bit: u32) -> u32 {
    16 * (bit % 4) + bit / 4
}

pub fn encrypt(keys: &RoundKeys, mut state: u64) -> u64 {
    for key in &keys[..ROUNDS] {
        let substituted = substitute(&SBOX, state ^ key);
        state = (0..64).map(|bit| (substituted >> bit & 1) << destination(bit)).sum();
    }
    state ^ keys[ROUNDS]
}

pub fn decrypt(keys: &RoundKeys, block: u64) -> u64 {
    let mut state = block ^ keys[ROUNDS];
    for key in keys[..ROUNDS].iter().rev() {
        let unpermuted = (0..64).map(|bit| (state >> destination(bit) & 1) << bit).sum();
        state = substitute(&INVERSE_SBOX, unpermuted) ^ key;
    }
    state
}
