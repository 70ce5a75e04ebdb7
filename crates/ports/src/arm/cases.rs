//! The inputs that a build is checked and measured on. They are the same on every run.

use fastrand::Rng;

use super::call::{BLOCK, Call, Model, Operation};
use super::{KeySize, Scenario};

const SEED: u64 = 0x5052_4553_454e_5421;
/// Two full groups of the widest form, and one block more.
const MOST_BLOCKS: usize = 17;

fn call(rng: &mut Rng, operation: Operation, operand: Vec<u8>) -> Call {
    Call { operation, operand, chain: rng.u64(..), start: rng.u8(1..=8), seed: rng.u32(1..) }
}

fn random_call(rng: &mut Rng, operation: Operation, bytes: usize) -> Call {
    let operand = (0..bytes).map(|_| rng.u8(..)).collect();
    call(rng, operation, operand)
}

/// The vectors, then every function at every length, with random keys, data and alignments.
pub fn checks(size: KeySize) -> Vec<Call> {
    use Operation::{CbcDecrypt, CbcEncrypt, Ctr, Decrypt, Encrypt};
    let (rng, key_bytes) = (&mut Rng::with_seed(SEED), size.cipher().key_bytes());
    let mut calls = Vec::new();
    for vector in size.cipher().vectors() {
        calls.push(call(rng, size.init(), vector.key.to_be_bytes()[16 - key_bytes..].into()));
        calls.push(call(rng, Encrypt, vector.plaintext.to_be_bytes().into()));
        calls.push(call(rng, Decrypt, vector.ciphertext.to_be_bytes().into()));
    }
    for blocks in 0..=MOST_BLOCKS {
        calls.push(random_call(rng, size.init(), key_bytes));
        for operation in [Encrypt, Decrypt, CbcEncrypt, CbcDecrypt] {
            calls.push(random_call(rng, operation, blocks * BLOCK));
        }
        calls.extend((0..BLOCK).map(|rest| random_call(rng, Ctr, blocks * BLOCK + rest)));
    }
    // A carry out of each byte of the counter, at each place in a group.
    for kept_bytes in 0..8 {
        calls.push(random_call(rng, size.init(), key_bytes));
        for steps_left in 0..8 {
            let call = random_call(rng, Ctr, 9 * BLOCK);
            let chain = (call.chain | u64::MAX >> (8 * kept_bytes)) - steps_left;
            calls.push(Call { chain, ..call });
        }
    }
    calls
}

/// A scenario's calls, key schedule first, on each of four unlike inputs: two random, all zeros and
/// all ones. The masks differ too.
pub fn scenario_runs(size: KeySize, scenario: Scenario) -> [Vec<Call>; 4] {
    let rng = &mut Rng::with_seed(SEED);
    [None, None, Some(0), Some(0xff)].map(|filler: Option<u8>| {
        let mut bytes = |count| (0..count).map(|_| filler.unwrap_or_else(|| rng.u8(..))).collect();
        let (key, mut data): (Vec<u8>, Vec<u8>) =
            (bytes(size.cipher().key_bytes()), bytes(scenario.bytes()));
        let chain = filler.map_or_else(|| rng.u64(..), |byte| u64::from_be_bytes([byte; BLOCK]));
        let mut model = Model::new(size.cipher());
        let mut calls = vec![Call { start: 1, ..call(rng, size.init(), key) }];
        model.apply(&calls[0]);
        for &operation in scenario.operations() {
            let next = Call { chain, start: 1, ..call(rng, operation, data) };
            data = model.apply(&next).operand;
            calls.push(next);
        }
        calls
    })
}
