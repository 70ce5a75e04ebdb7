//! KATAN64: two shift registers that feed each other. Bit 0 is the least significant.

pub(crate) const ROUNDS: usize = 254;
pub(crate) const STEPS_PER_ROUND: usize = 3;
const L1_BITS: u32 = 25;
const L2_BITS: u32 = 39;

/// The bits that stay fixed for a round's steps.
#[derive(Clone, Copy)]
struct Round {
    ka: u64,
    kb: u64,
    irregular: u64,
}

impl Round {
    /// The feedback from L1, less its top bit.
    fn fa(self, l1: u64) -> u64 {
        (l1 >> 15 ^ (l1 >> 20 & l1 >> 11) ^ (l1 >> 9 & self.irregular) ^ self.ka) & 1
    }

    /// The feedback from L2, less its top bit.
    fn fb(self, l2: u64) -> u64 {
        (l2 >> 25 ^ (l2 >> 33 & l2 >> 21) ^ (l2 >> 14 & l2 >> 9) ^ self.kb) & 1
    }
}

/// The bit IR of each round.
pub(crate) fn irregular_updates() -> Vec<u64> {
    let mut ir = vec![1, 1, 1, 1, 1, 1, 1, 0];
    for n in 8..ROUNDS {
        ir.push(ir[n - 8] ^ ir[n - 7] ^ ir[n - 5] ^ ir[n - 3]);
    }
    ir
}

fn steps(key: u128) -> impl DoubleEndedIterator<Item = Round> {
    let mut k: Vec<u64> = (0..80).map(|bit| (key >> bit & 1) as u64).collect();
    for i in 80..2 * ROUNDS {
        k.push(k[i - 80] ^ k[i - 61] ^ k[i - 50] ^ k[i - 13]);
    }
    let ir = irregular_updates();
    (0..ROUNDS).flat_map(move |r| {
        [Round { ka: k[2 * r], kb: k[2 * r + 1], irregular: ir[r] }; STEPS_PER_ROUND]
    })
}

fn low_bits(value: u64, count: u32) -> u64 {
    value & ((1 << count) - 1)
}

pub fn encrypt(key: u128, block: u64) -> u64 {
    let (mut l1, mut l2) = (block >> L2_BITS, low_bits(block, L2_BITS));
    for round in steps(key) {
        let fa = l1 >> (L1_BITS - 1) ^ round.fa(l1);
        let fb = l2 >> (L2_BITS - 1) ^ round.fb(l2);
        (l1, l2) = (low_bits(l1 << 1 | fb, L1_BITS), low_bits(l2 << 1 | fa, L2_BITS));
    }
    l1 << L2_BITS | l2
}

pub fn decrypt(key: u128, block: u64) -> u64 {
    let (mut l1, mut l2) = (block >> L2_BITS, low_bits(block, L2_BITS));
    for round in steps(key).rev() {
        let (fa, fb) = (l2 & 1, l1 & 1);
        l1 = l1 >> 1 | (fa ^ round.fa(l1 >> 1)) << (L1_BITS - 1);
        l2 = l2 >> 1 | (fb ^ round.fb(l2 >> 1)) << (L2_BITS - 1);
    }
    l1 << L2_BITS | l2
}
