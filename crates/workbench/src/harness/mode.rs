//! The modes of a block cipher, as NIST SP 800-38A defines them.

use circuit::{Bit, Byte, Circuit};

/// How blocks are chained.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Mode {
    /// Not at all.
    Blocks,
    /// The counter is one big-endian number, the size of a block.
    Ctr,
    Cbc,
}

impl Mode {
    /// Those that a config can name.
    pub const NAMED: [(Self, &'static str); 2] = [(Self::Ctr, "ctr"), (Self::Cbc, "cbc")];

    /// Encrypts `data`, and moves `chain`, the counter or the IV, on. `cipher` encrypts one block.
    ///
    /// Only CTR can take part of a block, and the others leave it as it is.
    pub fn encrypt(self, chain: &mut [u8], data: &mut [u8], cipher: impl Fn(&mut [u8])) {
        for block in data.chunks_mut(chain.len()) {
            match self {
                Self::Ctr => {
                    let mut keystream = chain.to_vec();
                    cipher(&mut keystream);
                    xor(block, &keystream);
                    increment(chain);
                }
                _ if block.len() < chain.len() => {}
                Self::Blocks => cipher(block),
                Self::Cbc => {
                    xor(block, chain);
                    cipher(block);
                    chain.copy_from_slice(block);
                }
            }
        }
    }

    /// As [`Self::encrypt`], in a circuit.
    pub fn encrypt_in<E>(
        self,
        circuit: &mut Circuit,
        chain: &mut Vec<Byte>,
        data: &mut [Byte],
        mut cipher: impl FnMut(&mut Circuit, &[Byte]) -> Result<Vec<Byte>, E>,
    ) -> Result<(), E> {
        let xor = |circuit: &mut Circuit, data: &mut [Byte], other: &[Byte]| {
            let bits = data.as_flattened_mut().iter_mut().zip(other.as_flattened());
            bits.for_each(|(bit, &other)| *bit = circuit.xor(*bit, other));
        };
        for block in data.chunks_mut(chain.len()) {
            match self {
                Self::Ctr => {
                    let keystream = cipher(circuit, chain)?;
                    xor(circuit, block, &keystream);
                    chain.iter_mut().rfold(Bit::TRUE, |carry, byte| {
                        let (sum, carry) = circuit.add(byte, &[Bit::FALSE; 8], carry);
                        byte.copy_from_slice(&sum);
                        carry
                    });
                }
                _ if block.len() < chain.len() => {}
                Self::Blocks => block.copy_from_slice(&cipher(circuit, block)?),
                Self::Cbc => {
                    xor(circuit, block, chain);
                    *chain = cipher(circuit, block)?;
                    block.copy_from_slice(chain);
                }
            }
        }
        Ok(())
    }
}

/// Undoes CBC. `inverse` decrypts one block.
pub(super) fn decrypt_cbc(iv: &[u8], data: &mut [u8], inverse: impl Fn(&mut [u8])) {
    let chained = [iv, data].concat();
    for (block, before) in data.chunks_exact_mut(iv.len()).zip(chained.chunks(iv.len())) {
        inverse(block);
        xor(block, before);
    }
}

fn xor(data: &mut [u8], other: &[u8]) {
    data.iter_mut().zip(other).for_each(|(byte, other)| *byte ^= other);
}

fn increment(counter: &mut [u8]) {
    for byte in counter.iter_mut().rev() {
        *byte = byte.wrapping_add(1);
        if *byte != 0 {
            break;
        }
    }
}
