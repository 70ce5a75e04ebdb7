//! One call of the C library, as the driver reads and prints it, and what it should do.

use ciphers::Cipher;

pub const BLOCK: usize = Cipher::BLOCK_BYTES;
const BUFFER_BYTES: usize = 173;
/// What surrounds the operand, to show a write outside it.
const GUARD: u8 = 0xa5;

/// A function of present.h, in the order of the driver's `enum operation`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operation {
    Init80,
    Init128,
    Encrypt,
    Decrypt,
    CbcEncrypt,
    CbcDecrypt,
    Ctr,
}

impl Operation {
    pub fn function(self) -> &'static str {
        match self {
            Self::Init80 => "present80_init",
            Self::Init128 => "present128_init",
            Self::Encrypt => "present_encrypt",
            Self::Decrypt => "present_decrypt",
            Self::CbcEncrypt => "present_cbc_encrypt",
            Self::CbcDecrypt => "present_cbc_decrypt",
            Self::Ctr => "present_ctr",
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Call {
    pub operation: Operation,
    /// The key, or the data.
    pub operand: Vec<u8>,
    /// The IV or counter.
    pub chain: u64,
    /// Where the operand starts in the buffer, which sets its alignment.
    pub start: u8,
    /// The seed of the masks.
    pub seed: u32,
}

/// What the driver prints after a call.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Reply {
    pub random_bytes: u32,
    /// The call's record from its operation on.
    fields: Vec<u8>,
}

impl Reply {
    pub fn parse(line: &str) -> Option<Self> {
        let record = hex::decode(line).ok()?;
        let (drawn, fields) = record.get(4..)?.split_first_chunk()?;
        (fields.len() == 3 + BLOCK + BUFFER_BYTES)
            .then(|| Self { random_bytes: u32::from_le_bytes(*drawn), fields: fields.to_vec() })
    }
}

impl Call {
    /// The driver's `call` structure.
    pub fn record(&self) -> Vec<u8> {
        [&self.seed.to_le_bytes()[..], &[0; 4], &self.fields()].concat()
    }

    fn fields(&self) -> Vec<u8> {
        let mut buffer = [GUARD; BUFFER_BYTES];
        buffer[self.start.into()..][..self.operand.len()].copy_from_slice(&self.operand);
        let head = [self.operation as u8, self.start, self.operand.len() as u8];
        [&head[..], &self.chain.to_be_bytes(), &buffer].concat()
    }

    /// How `reply` differs from this call as it should be left.
    fn difference(&self, reply: &Reply) -> Option<String> {
        let (chain, buffer) = reply.fields[3..].split_at(BLOCK);
        let operand = &buffer[self.start.into()..][..self.operand.len()];
        let mut blocks = operand.chunks(BLOCK).zip(self.operand.chunks(BLOCK)).enumerate();
        if let Some((index, (got, wanted))) = blocks.find(|(_, (got, wanted))| got != wanted) {
            Some(format!("block {index} is {}, not {}", hex::encode(got), hex::encode(wanted)))
        } else if chain != self.chain.to_be_bytes() {
            Some(format!("the IV or counter is {}, not {:016x}", hex::encode(chain), self.chain))
        } else {
            (reply.fields != self.fields()).then(|| "it wrote outside its operand".into())
        }
    }
}

/// The library as the reference cipher says it should be.
pub struct Model {
    cipher: Cipher,
    key: u128,
}

impl Model {
    pub fn new(cipher: Cipher) -> Self {
        Self { cipher, key: 0 }
    }

    /// Makes the call, and gives it as it is left.
    pub fn apply(&mut self, call: &Call) -> Call {
        let mut after = call.clone();
        if matches!(call.operation, Operation::Init80 | Operation::Init128) {
            self.key = call.operand.iter().fold(0, |key, &byte| key << 8 | u128::from(byte));
            return after;
        }
        let (cipher, key, chain) = (self.cipher, self.key, &mut after.chain);
        for bytes in after.operand.chunks_mut(BLOCK) {
            let mut padded = [0; BLOCK];
            padded[..bytes.len()].copy_from_slice(bytes);
            let block = u64::from_be_bytes(padded);
            let result = match call.operation {
                Operation::Init80 | Operation::Init128 => block,
                Operation::Encrypt => cipher.encrypt(key, block),
                Operation::Decrypt => cipher.decrypt(key, block),
                Operation::CbcEncrypt => {
                    *chain = cipher.encrypt(key, block ^ *chain);
                    *chain
                }
                Operation::CbcDecrypt => {
                    cipher.decrypt(key, block) ^ std::mem::replace(chain, block)
                }
                Operation::Ctr => {
                    let counter = std::mem::replace(chain, chain.wrapping_add(1));
                    block ^ cipher.encrypt(key, counter)
                }
            };
            bytes.copy_from_slice(&result.to_be_bytes()[..bytes.len()]);
        }
        after
    }

    /// Describes the first wrong reply.
    pub fn first_fault(mut self, calls: &[Call], replies: &[Reply]) -> Option<String> {
        calls.iter().zip(replies).find_map(|(call, reply)| {
            let difference = self.apply(call).difference(reply)?;
            Some(format!(
                "{} on {} bytes, with key {:0digits$x}: {difference}",
                call.operation.function(),
                call.operand.len(),
                self.key,
                digits = 2 * self.cipher.key_bytes(),
            ))
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const OF_ZEROS: u64 = 0x5579_c138_7b22_8445;
    const OF_ONES: u64 = 0xa112_ffc7_2f68_417b;

    fn call(operation: Operation, blocks: &[u64], chain: u64) -> Call {
        let operand = blocks.iter().flat_map(|block| block.to_be_bytes()).collect();
        Call { operation, operand, chain, start: 1, seed: 1 }
    }

    #[test]
    fn the_modes_give_known_answers_under_the_zero_key() {
        let apply = |call| Model::new(Cipher::Present80).apply(&call);
        let (plain, secret) = ([7, !OF_ZEROS], [OF_ZEROS, OF_ONES]);
        for (operation, before, chain, after, left) in [
            (Operation::Ctr, [0, 0], u64::MAX, [OF_ONES, OF_ZEROS], 1),
            (Operation::CbcEncrypt, plain, 7, secret, OF_ONES),
            (Operation::CbcDecrypt, secret, 7, plain, OF_ONES),
        ] {
            assert_eq!(apply(call(operation, &before, chain)), call(operation, &after, left));
        }
    }

    #[test]
    fn a_change_to_any_byte_that_the_library_can_reach_is_noticed() {
        let call = call(Operation::Ctr, &[1, 2], 3);
        let reply = Reply::parse(&hex::encode(call.record())).unwrap();
        assert_eq!(call.difference(&reply), None);
        for index in 0..reply.fields.len() {
            let mut wrong = reply.clone();
            wrong.fields[index] ^= 1;
            assert!(call.difference(&wrong).is_some(), "{index}");
        }
    }

    #[test]
    fn other_text_is_no_reply() {
        for line in ["", "00", "qemu: hello", &"00".repeat(191), &"00".repeat(193)] {
            assert_eq!(Reply::parse(line), None);
        }
    }
}
