//! SHA-256, as FIPS 180-4 has it.

use circuit::{Bit, Byte, Circuit};

use super::{Operands, Word, add, from_big, to_big, xor_rotations};

/// The first 32 bits of the fraction of each prime's square or cube root.
fn roots(degree: u32) -> impl Iterator<Item = Word> {
    let primes = (2u128..).filter(|number| (2..*number).all(|divisor| number % divisor != 0));
    primes.map(move |prime| {
        let fits = |root: &u128| root.pow(degree) <= prime << (32 * degree);
        let root = (0..36).rfold(0, |root, bit| Some(root | 1 << bit).filter(fits).unwrap_or(root));
        Bit::constants::<32>(root as u64).into()
    })
}

fn sum(circuit: &mut Circuit, words: &[&Word]) -> Word {
    words[1..].iter().fold(words[0].clone(), |sum, word| add(circuit, &sum, word))
}

/// σ0 or σ1: two rotations and a shift.
fn small_sigma(circuit: &mut Circuit, word: &[Bit], rotations: [usize; 2], shift: usize) -> Word {
    let rotated = xor_rotations(circuit, word, &rotations);
    circuit.xor_words(&rotated, &[&word[shift..], &[Bit::FALSE; 32]].concat())
}

fn bitwise(circuit: &mut Circuit, [x, y, z]: [&Word; 3], function: fn(usize) -> bool) -> Word {
    (0..32).map(|place| circuit.gate(&[x[place], y[place], z[place]], &function)).collect()
}

fn compress(circuit: &mut Circuit, chain: &[Word], block: &[Byte]) -> Vec<Word> {
    let (mut w, mut state) = (Vec::from_iter(block.chunks(4).map(from_big)), chain.to_vec());
    circuit.checkpoint(0, &state.concat());
    for (t, constant) in (0..64).zip(roots(3)) {
        if t >= 16 {
            let sigmas = [
                small_sigma(circuit, &w[t - 2], [17, 19], 10),
                small_sigma(circuit, &w[t - 15], [7, 18], 3),
            ];
            // Programs add into the oldest word, and sums in a like order are easier to pair up.
            let next = sum(circuit, &[&w[t - 16], &sigmas[0], &w[t - 7], &sigmas[1]]);
            w.push(next);
        }
        let [a, b, c, d, e, f, g, h] = std::array::from_fn(|index| &state[index]);
        let sigmas =
            [xor_rotations(circuit, a, &[2, 13, 22]), xor_rotations(circuit, e, &[6, 11, 25])];
        let choice = bitwise(circuit, [e, f, g], |row| row >> (2 - row % 2) & 1 == 1);
        let majority = bitwise(circuit, [a, b, c], |row| row.count_ones() > 1);
        let t1 = sum(circuit, &[h, &sigmas[1], &choice, &constant, &w[t]]);
        let t2 = add(circuit, &sigmas[0], &majority);
        (state[3], state[7]) = (add(circuit, d, &t1), add(circuit, &t1, &t2));
        state.rotate_right(1);
        circuit.checkpoint(t + 1, &state.concat());
    }
    chain.iter().zip(&state).map(|(old, new)| add(circuit, old, new)).collect()
}

pub fn hash(circuit: &mut Circuit, Operands { message, .. }: Operands<'_>) -> Vec<Byte> {
    let mut padded = [message, &[Bit::constants(0x80)]].concat();
    padded.resize((padded.len() + 8).next_multiple_of(64) - 8, Bit::constants(0));
    padded.extend(to_big(&Bit::constants::<64>(8 * message.len() as u64)));
    let chain = padded
        .chunks(64)
        .fold(Vec::from_iter(roots(2).take(8)), |chain, block| compress(circuit, &chain, block));
    chain.iter().flat_map(|word| to_big(word)).collect()
}
