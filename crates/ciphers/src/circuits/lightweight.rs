//! PRESENT, GIFT-64, PRINCE and KATAN64.

use circuit::{Bit, Byte, Circuit};

use super::{Word, from_big, rotated_left, rotated_right, to_big, xor_all, xor_constant, xor_into};
use crate::block::{gift, katan, present, prince};

fn substitute(circuit: &mut Circuit, state: &mut [Bit], sbox: &[u8]) {
    state.chunks_mut(4).for_each(|nibble| circuit.substitute(nibble, sbox));
}

fn permuted(state: &[Bit], destination: fn(u32) -> u32) -> Word {
    let mut moved = state.to_vec();
    (0..).zip(state).for_each(|(place, &bit)| moved[destination(place) as usize] = bit);
    moved
}

/// With a key of 80 or 128 bits.
pub fn present(circuit: &mut Circuit, key: &[Byte], block: &[Byte]) -> Vec<Byte> {
    let (mut key, mut state) = (from_big(key), from_big(block));
    let (bits, (substituted_bits, counter_place)) =
        (key.len(), if key.len() == 80 { (4, 15) } else { (8, 62) });
    for round in 0..=present::ROUNDS {
        if round > 0 {
            substitute(circuit, &mut state, &present::SBOX);
            state = permuted(&state, present::destination);
            key = rotated_left(&key, 61);
            substitute(circuit, &mut key[bits - substituted_bits..], &present::SBOX);
            xor_constant(&mut key[counter_place..], round as u64);
        }
        circuit.checkpoint(round, &state);
        xor_into(circuit, &mut state, &key[bits - 64..]);
        circuit.checkpoint(round, &state);
    }
    to_big(&state)
}

pub fn gift64(circuit: &mut Circuit, key: &[Byte], block: &[Byte]) -> Vec<Byte> {
    let (mut key, mut state, mut constant) = (from_big(key), from_big(block), 0);
    circuit.checkpoint(0, &state);
    for round in 1..=gift::ROUNDS {
        substitute(circuit, &mut state, &gift::SBOX);
        state = permuted(&state, gift::destination);
        circuit.checkpoint(round, &state);
        constant = gift::next_constant(constant);
        xor_constant(&mut state, 1 << 63 | gift::spread(constant) << 3);
        let (v, u) = (&key[..16], &key[16..32]);
        for (nibble, bits) in state.chunks_mut(4).zip(v.iter().zip(u)) {
            xor_into(circuit, nibble, &[*bits.0, *bits.1]);
        }
        circuit.checkpoint(round, &state);
        key = [&key[32..], &rotated_right(v, 12), &rotated_right(u, 2)].concat();
    }
    to_big(&state)
}

/// A map that is linear over GF(2), from what it does to each bit.
fn linear(circuit: &mut Circuit, state: &[Bit], map: impl Fn(u64) -> u64) -> Word {
    let columns = Vec::from_iter((0..64).map(|place| map(1 << place)));
    let row = |row: usize| {
        xor_all(
            circuit,
            state.iter().zip(&columns).filter(|it| it.1 >> row & 1 == 1).map(|it| *it.0),
        )
    };
    (0..64).map(row).collect()
}

/// Each of its twelve layers of S-boxes counts as a round.
pub fn prince(circuit: &mut Circuit, key: &[Byte], block: &[Byte]) -> Vec<Byte> {
    let (k0, k1, mut state) = (from_big(&key[..8]), from_big(&key[8..]), from_big(block));
    let add_key = |circuit: &mut Circuit, state: &mut Word, constant| {
        xor_into(circuit, state, &k1);
        xor_constant(state, constant);
    };
    let s_layer = |circuit: &mut Circuit, state: &mut Word, round: usize| {
        circuit.checkpoint(round - 1, state);
        substitute(circuit, state, if round <= 6 { &prince::SBOX } else { &prince::INVERSE_SBOX });
        circuit.checkpoint(round, state);
    };
    xor_into(circuit, &mut state, &k0);
    add_key(circuit, &mut state, 0);
    for (round, constant) in (1..).zip(prince::ROUND_CONSTANTS) {
        s_layer(circuit, &mut state, round);
        state = linear(circuit, &state, |it| prince::shift_rows(prince::mix(it)));
        add_key(circuit, &mut state, constant);
    }
    s_layer(circuit, &mut state, 6);
    state = linear(circuit, &state, prince::mix);
    s_layer(circuit, &mut state, 7);
    for (round, constant) in (8..).zip(prince::ROUND_CONSTANTS.into_iter().rev()) {
        add_key(circuit, &mut state, constant ^ prince::ALPHA);
        state = linear(circuit, &state, |it| prince::mix(prince::unshift_rows(it)));
        s_layer(circuit, &mut state, round);
    }
    add_key(circuit, &mut state, prince::ALPHA);
    let k0_prime = linear(circuit, &k0, |it| it.rotate_right(1) ^ it >> 63);
    to_big(&circuit.xor_words(&state, &k0_prime))
}

pub fn katan64(circuit: &mut Circuit, key: &[Byte], block: &[Byte]) -> Vec<Byte> {
    let (mut k, mut l2) = (from_big(key), from_big(block));
    for i in 80..2 * katan::ROUNDS {
        let next = xor_all(circuit, [80, 61, 50, 13].map(|back| k[i - back]));
        k.push(next);
    }
    circuit.checkpoint(0, &l2);
    let mut l1 = l2.split_off(39);
    for (round, irregular) in katan::irregular_updates().into_iter().enumerate() {
        for _ in 0..katan::STEPS_PER_ROUND {
            let irregular = if irregular == 1 { l1[9] } else { Bit::FALSE };
            let products = [[l1[20], l1[11]], [l2[33], l2[21]], [l2[14], l2[9]]]
                .map(|[a, b]| circuit.and(a, b));
            let fa = xor_all(circuit, [l1[24], l1[15], products[0], irregular, k[2 * round]]);
            let fb = xor_all(circuit, [l2[38], l2[25], products[1], products[2], k[2 * round + 1]]);
            (l1, l2) = ([&[fb], &l1[..24]].concat(), [&[fa], &l2[..38]].concat());
        }
        circuit.checkpoint(round + 1, &[&l2[..], &l1].concat());
    }
    to_big(&[l2, l1].concat())
}
