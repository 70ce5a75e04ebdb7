//! Ascon-Hash256 and Ascon-AEAD128, as NIST SP 800-232 has them. The state is five words of 64 bits.

use circuit::{Bit, Byte, Circuit};

use super::{Operands, Word, to_little, xor_constant, xor_into, xor_rotations};

const HASH_IV: u64 = 0x0000_0801_00cc_0002;
const AEAD_IV: u64 = 0x0000_1000_808c_0001;
/// Word 0 gives the top bit of an index.
const SBOX: [u8; 32] = [
    0x04, 0x0b, 0x1f, 0x14, 0x1a, 0x15, 0x09, 0x02, 0x1b, 0x05, 0x08, 0x12, 0x1d, 0x03, 0x06, 0x1c,
    0x1e, 0x13, 0x07, 0x0e, 0x00, 0x0d, 0x11, 0x18, 0x10, 0x0c, 0x01, 0x19, 0x16, 0x0a, 0x0f, 0x17,
];
const ROTATIONS: [[usize; 3]; 5] = [[0, 19, 28], [0, 61, 39], [0, 1, 6], [0, 10, 17], [0, 7, 41]];

fn permute(circuit: &mut Circuit, state: &mut Word, rounds: u64) {
    circuit.checkpoint(0, state);
    for (round, number) in (1..).zip(12 - rounds..12) {
        xor_constant(&mut state[128..], (15 - number) << 4 | number);
        for place in 0..64 {
            let places = [4, 3, 2, 1, 0].map(|word| 64 * word + place);
            let mut column = places.map(|place| state[place]);
            circuit.substitute(&mut column, &SBOX);
            places.into_iter().zip(column).for_each(|(place, bit)| state[place] = bit);
        }
        *state = state
            .chunks(64)
            .zip(ROTATIONS)
            .flat_map(|(word, counts)| xor_rotations(circuit, word, &counts))
            .collect();
        circuit.checkpoint(round, state);
    }
}

/// `data` and its padding, in blocks of `rate` bytes. The last is cut short after the padding's 1.
fn blocks(data: &[Byte], rate: usize) -> Vec<Word> {
    [data.as_flattened(), &[Bit::TRUE]].concat().chunks(8 * rate).map(<[_]>::to_vec).collect()
}

pub fn hash256(circuit: &mut Circuit, Operands { message, .. }: Operands<'_>) -> Vec<Byte> {
    let (mut state, mut digest) = (Bit::constants::<320>(HASH_IV).to_vec(), Vec::new());
    for block in blocks(message, 8) {
        permute(circuit, &mut state, 12);
        xor_into(circuit, &mut state, &block);
    }
    for _ in 0..4 {
        permute(circuit, &mut state, 12);
        digest.extend(to_little(&state[..64]));
    }
    digest
}

/// The ciphertext, and then the tag.
pub fn aead128(
    circuit: &mut Circuit,
    Operands { key, nonce, ad, message, .. }: Operands<'_>,
) -> Vec<Byte> {
    let (key, mut sealed) = (key.as_flattened(), Vec::new());
    let mut state = [&Bit::constants::<64>(AEAD_IV), key, nonce.as_flattened()].concat();
    permute(circuit, &mut state, 12);
    xor_into(circuit, &mut state[192..], key);
    for block in blocks(ad, 16).into_iter().filter(|_| !ad.is_empty()) {
        xor_into(circuit, &mut state, &block);
        permute(circuit, &mut state, 8);
    }
    state[319] = !state[319];
    for (index, block) in blocks(message, 16).into_iter().enumerate() {
        if index > 0 {
            permute(circuit, &mut state, 8);
        }
        xor_into(circuit, &mut state, &block);
        sealed.extend(to_little(&state[..block.len()]));
    }
    xor_into(circuit, &mut state[128..], key);
    permute(circuit, &mut state, 12);
    sealed.extend(to_little(&circuit.xor_words(&state[192..], key)));
    sealed
}
