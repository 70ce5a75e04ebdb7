//! Block ciphers. [`Cipher`] is the family that takes keys and blocks as numbers.

pub mod aes;
pub mod gift;
pub(crate) mod katan;
mod nibbles;
pub(crate) mod present;
pub(crate) mod prince;
mod sliced;
pub mod speck;

/// A block cipher with 64-bit blocks that has a reference model.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Cipher {
    /// PRESENT (Bogdanov et al., 2007) with an 80-bit key.
    Present80,
    /// PRESENT with a 128-bit key.
    Present128,
    /// KATAN64 (De Cannière, Dunkelman and Knežević, 2009).
    Katan64,
    /// PRINCE (Borghoff et al., 2012).
    Prince,
}

/// A known answer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Vector {
    /// The key, in the low bits.
    pub key: u128,
    /// The block before encryption.
    pub plaintext: u64,
    /// The block after encryption.
    pub ciphertext: u64,
}

impl Cipher {
    /// The size of a block.
    pub const BLOCK_BYTES: usize = 8;

    /// Every cipher.
    pub const fn all() -> &'static [Self] {
        &[Self::Present80, Self::Present128, Self::Katan64, Self::Prince]
    }

    /// The cipher with this name, in any letter case and with or without a hyphen.
    pub fn named(name: &str) -> Option<Self> {
        let name = name.replace(['-', '_', ' '], "");
        Self::all().iter().copied().find(|cipher| cipher.name().eq_ignore_ascii_case(&name))
    }

    /// Its name in configs and results.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Present80 => "present80",
            Self::Present128 => "present128",
            Self::Katan64 => "katan64",
            Self::Prince => "prince",
        }
    }

    /// The size of a key.
    pub const fn key_bytes(self) -> usize {
        match self {
            Self::Present80 | Self::Katan64 => 10,
            Self::Present128 | Self::Prince => 16,
        }
    }

    /// Encrypts one block. Key bits beyond the key's size are ignored.
    pub fn encrypt(self, key: u128, block: u64) -> u64 {
        match self {
            Self::Present80 => present::encrypt(&present::round_keys(key, 80), block),
            Self::Present128 => present::encrypt(&present::round_keys(key, 128), block),
            Self::Katan64 => katan::encrypt(key, block),
            Self::Prince => prince::encrypt(key, block),
        }
    }

    /// Decrypts one block. Key bits beyond the key's size are ignored.
    pub fn decrypt(self, key: u128, block: u64) -> u64 {
        match self {
            Self::Present80 => present::decrypt(&present::round_keys(key, 80), block),
            Self::Present128 => present::decrypt(&present::round_keys(key, 128), block),
            Self::Katan64 => katan::decrypt(key, block),
            Self::Prince => prince::decrypt(key, block),
        }
    }

    /// Encrypts many blocks in place. Keys and blocks are most significant byte first.
    ///
    /// Each key in turn has an equal share of the blocks. Given a few hundred blocks or more, this
    /// is far faster than [`Self::encrypt`].
    ///
    /// # Panics
    /// Unless there are whole keys, and whole blocks for each.
    pub fn encrypt_many(self, keys: &[u8], blocks: &mut [u8]) {
        sliced::encrypt_many(fearless_simd::Level::new(), self, keys, blocks);
    }

    /// Decrypts blocks in place under one key. Both are most significant byte first.
    pub(crate) fn decrypt_blocks(self, key: &[u8], blocks: &mut [u8]) {
        let key = key.iter().fold(0, |number, &byte| number << 8 | u128::from(byte));
        for block in blocks.as_chunks_mut().0 {
            *block = self.decrypt(key, u64::from_be_bytes(*block)).to_be_bytes();
        }
    }

    /// Its test vectors.
    pub fn vectors(self) -> impl Iterator<Item = Vector> {
        include_str!("../../vectors.csv").lines().filter_map(move |line| {
            let fields = line.strip_prefix(self.name())?.strip_prefix(',')?;
            let mut numbers = fields.split(',').map(|field| u128::from_str_radix(field, 16).ok());
            let mut next = || numbers.next().flatten();
            Some(Vector { key: next()?, plaintext: next()? as u64, ciphertext: next()? as u64 })
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_vector_holds_in_both_directions() {
        let mut count = 0;
        for &cipher in Cipher::all() {
            for Vector { key, plaintext, ciphertext } in cipher.vectors() {
                assert_eq!(cipher.encrypt(key, plaintext), ciphertext, "{cipher:?} {key:x}");
                assert_eq!(cipher.decrypt(key, ciphertext), plaintext, "{cipher:?} {key:x}");
                count += 1;
            }
        }
        assert_eq!(count, 32);
    }

    #[test]
    fn decryption_undoes_encryption() {
        let mut random = fastrand::Rng::with_seed(1);
        for cipher in Cipher::all().iter().cycle().take(1024) {
            let (key, block) = (random.u128(..), random.u64(..));
            assert_eq!(cipher.decrypt(key, cipher.encrypt(key, block)), block, "{cipher:?}");
        }
    }
}
