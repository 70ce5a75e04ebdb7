//! Each way of proving, against trying every input of small random circuits.

use fastrand::Rng;

use super::sat::{Answer, Effort};
use super::{Verdict, cuts, polynomial, sat, sums};
use crate::{Bit, Circuit, Input};

const INPUTS: usize = 9;

/// Gates and adders, on three words of three bits. Each bit comes with its whole truth table.
fn random_circuit(random: &mut Rng) -> (Circuit, Vec<(Bit, Vec<bool>)>) {
    let mut circuit = Circuit::default();
    let input = |place: usize| {
        (circuit.input(Input::Data), (0..1 << INPUTS).map(|row| row >> place & 1 == 1).collect())
    };
    let mut bits: Vec<(Bit, Vec<bool>)> = (0..INPUTS).map(input).collect();
    bits.extend([false, true, false].map(|it| (Bit::FALSE.flipped_if(it), vec![it; 1 << INPUTS])));
    for _ in 0..25 {
        let mut word = || {
            let (first, is_flipped) =
                (3 * (random.usize(..bits.len() / 3) % random.usize(1..12)), random.u8(..4) == 0);
            let word = &bits[first..first + 3];
            let number = |row: usize| {
                word.iter().rfold(0, |high, it| high << 1 | usize::from(it.1[row] ^ is_flipped))
            };
            (
                Vec::from_iter(word.iter().map(|it| it.0.flipped_if(is_flipped))),
                Vec::from_iter((0..1 << INPUTS).map(number)),
            )
        };
        let ((a, xs), (b, ys), carry) = (word(), word(), random.bool());
        let table: [usize; 64] = std::array::from_fn(|_| random.usize(..) & random.usize(..));
        let (made, function): (Vec<Bit>, &dyn Fn(usize, usize) -> usize) = match random.u8(..6) {
            0 => (circuit.xor_words(&a, &b), &|x, y| x ^ y),
            1 => {
                let both = [a, b].concat();
                (
                    (0..3)
                        .map(|bit| circuit.gate(&both, &|row| table[row] >> bit & 1 == 1))
                        .collect(),
                    &|x, y| table[x | y << 3],
                )
            }
            _ => (circuit.add(&a, &b, Bit::FALSE.flipped_if(carry)).0, &|x, y| {
                x + y + usize::from(carry)
            }),
        };
        let values = |bit: usize| {
            xs.iter().zip(&ys).map(|(&x, &y)| function(x, y) >> bit & 1 == 1).collect()
        };
        bits.extend(made.into_iter().enumerate().map(|(place, bit)| (bit, values(place))));
    }
    (circuit, bits)
}

#[test]
fn a_circuit_computes_what_it_was_told_to() {
    let mut random = Rng::with_seed(1);
    for _ in 0..30 {
        let (circuit, bits) = random_circuit(&mut random);
        for row in (0..20).map(|_| random.usize(..1 << INPUTS)) {
            let values =
                circuit.evaluate(&Vec::from_iter((0..INPUTS).map(|place| row >> place & 1 == 1)));
            assert!(
                bits.iter()
                    .all(|(bit, table)| values.of(&[[*bit; 8]])[0] == 0xff * u8::from(table[row]))
            );
        }
    }
}

#[test]
fn no_way_proves_a_false_pair_and_each_proves_some_true_ones() {
    let (mut random, mut proofs) = (Rng::with_seed(2), [0; 4]);
    for _ in 0..60 {
        let (circuit, bits) = random_circuit(&mut random);
        let merged = Vec::from_iter((0..circuit.len()).map(Bit::of));
        for (a, b) in bits
            .iter()
            .flat_map(|a| bits.iter().map(move |b| (a, b)))
            .filter(|(a, b)| a.0.node() > b.0.node())
        {
            let (pair, are_equal) = ([a.0, b.0], a.1 == b.1);
            if !are_equal && random.u8(..40) > 0 {
                continue;
            }
            let effort = Effort {
                gates: random.usize(..200),
                stops_at_shared: random.bool(),
                conflicts: 1000,
                fixed: None,
                goes_on: &|| true,
            };
            let answer = sat::compare(&circuit, pair, effort);
            if let Answer::Differ(inputs) = &answer {
                let row = inputs.iter().rfold(0, |high, &bit| high << 1 | usize::from(bit));
                assert_ne!(a.1[row], b.1[row]);
            }
            let said = [
                sums::are_equal(&circuit, &merged, pair),
                cuts::are_equal(&circuit, &mut Vec::new(), pair),
                polynomial::are_equal(&circuit, pair, 2000),
                matches!(answer, Answer::Equal),
            ];
            assert!(are_equal || said == [false; 4], "{said:?}");
            proofs.iter_mut().zip(said).for_each(|(count, said)| *count += usize::from(said));
            assert_eq!(circuit.prove(&[pair], &|| true) == Verdict::Proved, are_equal);
        }
    }
    assert!(proofs.iter().all(|&count| count > 0), "{proofs:?}");
}

/// Four words and a constant, added in one order for the reference and in `order` for the program.
fn two_sums(
    order: [usize; 5],
    constant: u64,
    spoil: impl Fn(&mut Circuit, &mut [Bit]),
) -> (Circuit, Vec<[Bit; 2]>) {
    let mut circuit = Circuit::default();
    let mut words = Vec::from_iter((0..4).map(|_| [(); 32].map(|()| circuit.input(Input::Data))));
    words.push(Bit::constants(constant));
    let sum = |circuit: &mut Circuit, order: [usize; 5]| {
        order
            .iter()
            .fold(vec![Bit::FALSE; 32], |sum, &it| circuit.add(&sum, &words[it], Bit::FALSE).0)
    };
    let reference = sum(&mut circuit, [0, 1, 2, 3, 4]);
    circuit.begin_program();
    let mut program = sum(&mut circuit, order);
    spoil(&mut circuit, &mut program);
    (circuit, program.into_iter().zip(reference).map(Into::into).collect())
}

#[test]
fn sums_are_equal_in_any_order() {
    let mut random = Rng::with_seed(3);
    for constant in [0, 0x200, 0x8000_0000, 0xffff_ffff, 0x428a_2f98, 0x7137_4491] {
        let mut order = [0, 1, 2, 3, 4];
        random.shuffle(&mut order);
        let (circuit, claim) = two_sums(order, constant, |_, _| {});
        assert_eq!(circuit.prove(&claim, &|| true), Verdict::Proved, "{order:?} {constant:#x}");
    }
}

#[test]
fn a_sum_that_is_wrong_for_one_value_is_refuted() {
    let (circuit, claim) = two_sums([4, 2, 0, 3, 1], 7, |circuit, sum| {
        let difference = circuit.xor_words(sum, &Bit::constants::<32>(0x1234_5678));
        let is_other = circuit.any(&difference);
        sum[9] = circuit.xor(sum[9], !is_other);
    });
    let Verdict::Refuted(inputs) = circuit.prove(&claim, &|| true) else { panic!("it is wrong") };
    let word = |bits: &[bool]| bits.iter().rfold(0u32, |high, &bit| high << 1 | u32::from(bit));
    assert_eq!(inputs.chunks(32).map(word).fold(7, u32::wrapping_add), 0x1234_5678);
}

#[test]
fn a_proof_that_is_stopped_is_no_proof() {
    let (circuit, claim) = two_sums([4, 3, 2, 1, 0], 7, |_, _| {});
    assert_eq!(circuit.prove(&claim, &|| false), Verdict::Stopped);
}
