//! Running a circuit, on 64 inputs at a time.

use fastrand::Rng;

use crate::bit::{Bit, Byte};
use crate::circuit::{Circuit, Input};

/// How many words of random inputs go into a signature.
const RANDOM_WORDS: u64 = 12;

/// The value of every node, for one value of each input.
#[derive(Debug)]
pub struct Values(Vec<u64>);

impl Values {
    /// The values of `bytes`.
    pub fn of(&self, bytes: &[Byte]) -> Vec<u8> {
        let byte = |bits: &Byte| {
            bits.iter().rfold(0, |high, bit| high << 1 | bit.among(&self.0) as u8 & 1)
        };
        bytes.iter().map(byte).collect()
    }
}

/// A hash of each node's values. It is linear, so that of an XOR is the XOR of theirs, and a node
/// and its complement have the same.
pub(crate) struct Signatures {
    pub hashes: Vec<u64>,
    /// Each node's value for the first input, which says which of the two it is.
    pub firsts: Vec<bool>,
}

impl Signatures {
    /// The node, or else its complement: whichever is 0 for the first input.
    pub fn normal(&self, node: usize) -> Bit {
        Bit::of(node).flipped_if(self.firsts[node])
    }
}

impl Circuit {
    /// `inputs` has a value for each input, in the order that they were added. Those left out are 0.
    pub fn evaluate(&self, inputs: &[bool]) -> Values {
        let mut words = Vec::new();
        self.simulate(&Vec::from_iter(inputs.iter().map(|&it| u64::from(it))), &mut words);
        Values(words)
    }

    fn simulate(&self, inputs: &[u64], words: &mut Vec<u64>) {
        words.resize(self.len(), 0);
        self.inputs.iter().zip(inputs).for_each(|(input, &word)| words[input.0] = word);
        for node in 0..self.len() {
            if let Some((function, inputs)) = self.definition(node) {
                words[node] = function.apply(inputs, words);
            }
        }
    }

    /// Over seeded random inputs and `patterns`. It ends early with an input that breaks `claim`.
    pub(crate) fn signatures(
        &self,
        patterns: &[Vec<bool>],
        has_masks: bool,
        claim: &[[Bit; 2]],
    ) -> Result<Signatures, Vec<bool>> {
        let given = patterns.chunks(64).map(|chunk| {
            let word = |index| {
                chunk.iter().fold(0, |word, it| word << 1 | u64::from(it.get(index) == Some(&true)))
            };
            Vec::from_iter((0..self.inputs.len()).map(word))
        });
        let (mut words, mut hashes, mut firsts) = (Vec::new(), vec![0u64; self.len()], Vec::new());
        for mut inputs in (0..RANDOM_WORDS).map(|number| self.random_inputs(number)).chain(given) {
            let masks = inputs.iter_mut().zip(&self.inputs).filter(|it| it.1.1 == Input::Mask);
            masks.filter(|_| !has_masks).for_each(|(word, _)| *word = 0);
            self.simulate(&inputs, &mut words);
            let broken =
                claim.iter().fold(0, |any, [a, b]| any | a.among(&words) ^ b.among(&words));
            if broken != 0 {
                // The last, since the first has no masks.
                return Err(inputs.iter().map(|word| word >> broken.ilog2() & 1 == 1).collect());
            }
            if firsts.is_empty() {
                firsts.extend(words.iter().map(|word| word & 1 == 1));
            }
            for ((hash, word), &first) in hashes.iter_mut().zip(&words).zip(&firsts) {
                // One step of Marsaglia's xorshift, which is linear and loses nothing.
                *hash ^= *hash << 13;
                *hash ^= *hash >> 7;
                *hash ^= *hash << 17 ^ word ^ u64::from(first).wrapping_neg();
            }
        }
        Ok(Signatures { hashes, firsts })
    }

    /// Some words have mostly ones or mostly zeros, to reach the ends of long carries.
    fn random_inputs(&self, number: u64) -> Vec<u64> {
        let mut random = Rng::with_seed(number);
        let mut sparse = |halvings| (0..halvings).fold(!0, |word, _| word & random.u64(..));
        let word = |&(_, kind): &(usize, Input)| match (kind, number) {
            (Input::Flaw, _) => sparse(1 + number % 4 * 2) & 0xaaaa_aaaa_aaaa_aaaa,
            (Input::Mask, _) => sparse(1) & !1,
            (_, 8) => !sparse(3),
            (_, 9) => !sparse(6),
            (_, 10) => sparse(3),
            (_, 11) => sparse(6),
            _ => sparse(1),
        };
        self.inputs.iter().map(word).collect()
    }
}
