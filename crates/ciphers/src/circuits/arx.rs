//! Speck-64/128 and ChaCha20, which add, rotate and XOR words of 32 bits.

use circuit::{Bit, Byte, Circuit};

use super::{Operands, Word, add, from_little, rotated_left, rotated_right, to_little};

fn words(bytes: &[Byte]) -> Vec<Word> {
    bytes.chunks(4).map(from_little).collect()
}

fn speck_round(circuit: &mut Circuit, x: &mut Word, y: &mut Word, key: &[Bit]) {
    let sum = add(circuit, &rotated_right(x, 8), y);
    *x = circuit.xor_words(&sum, key);
    *y = circuit.xor_words(&rotated_left(y, 3), x);
}

pub fn speck64_128(circuit: &mut Circuit, key: &[Byte], block: &[Byte]) -> Vec<Byte> {
    let (mut y, mut x) = (from_little(&block[..4]), from_little(&block[4..]));
    let (mut k, mut l) = (from_little(&key[..4]), words(&key[4..]));
    circuit.checkpoint(0, block.as_flattened());
    for round in 0..27 {
        speck_round(circuit, &mut x, &mut y, &k);
        circuit.checkpoint(round + 1, &[&y[..], &x].concat());
        speck_round(circuit, &mut l[round % 3], &mut k, &Bit::constants::<32>(round as u64));
    }
    to_little(&[y, x].concat())
}

pub fn chacha20(
    circuit: &mut Circuit,
    Operands { key, nonce, counter, message, .. }: Operands<'_>,
) -> Vec<Byte> {
    let constant = b"expand 32-byte k".map(|byte| Bit::constants(byte.into()));
    let (mut start, mut sealed) = (words(&[&constant, key, counter, nonce].concat()), Vec::new());
    for block in message.chunks(64) {
        let mut state = start.clone();
        circuit.checkpoint(0, &state.concat());
        for round in 0..20 {
            // Columns, and then diagonals.
            for first in 0..4 {
                let [a, b, c, d] =
                    [0, 1, 2, 3].map(|row| 4 * row + (first + row * (round % 2)) % 4);
                for (sum, other, mixed, count) in
                    [(a, b, d, 16), (c, d, b, 12), (a, b, d, 8), (c, d, b, 7)]
                {
                    state[sum] = add(circuit, &state[sum], &state[other]);
                    state[mixed] =
                        rotated_left(&circuit.xor_words(&state[mixed], &state[sum]), count);
                }
            }
            circuit.checkpoint(round + 1, &state.concat());
        }
        let stream = Vec::from_iter(state.iter().zip(&start).flat_map(|(a, b)| add(circuit, a, b)));
        sealed.extend(circuit.xor_words(block.as_flattened(), &stream));
        start[12] = add(circuit, &start[12], &Bit::constants::<32>(1));
    }
    to_little(&sealed)
}
