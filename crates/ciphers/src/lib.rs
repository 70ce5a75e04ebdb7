//! Reference models of block ciphers, stream ciphers, hashes and AEAD, with their test vectors.
//!
//! They judge other code: present-bench compares a program's answers with the model's before it
//! reports any figure. Not all are constant-time, so do not protect data with them.
//!
//! A [`Model`] works on byte slices. Its [`Kind`] says which of its methods apply.
//!
//! ```
//! use present_bench_ciphers::Model;
//!
//! let model = Model::named("SHA-256").unwrap();
//! let mut digest = vec![0; model.tag_bytes()];
//! model.hash(b"abc", &mut digest);
//! assert_eq!(digest[..4], [0xba, 0x78, 0x16, 0xbf]);
//! ```
//!
//! | model | kind | byte order | computed by |
//! | --- | --- | --- | --- |
//! | `present80`, `present128`, `katan64`, `prince` | block | most significant first | [`Cipher`] |
//! | `aes128` | block | FIPS 197 | the crate `aes` |
//! | `gift64` | block | most significant first, classic bit order | `block/gift.rs` |
//! | `speck64-128` | block | little-endian words, y and k0 first | the crate `speck-cipher` |
//! | `chacha20` | stream | RFC 8439 | the crate `chacha20` |
//! | `sha256` | hash | FIPS 180-4 | the crate `sha2` |
//! | `ascon-hash256` | hash | SP 800-232 | the crate `ascon-hash` |
//! | `ascon-aead128` | AEAD | SP 800-232 | the crate `ascon-aead` |
//!
//! # The 64-bit family
//!
//! A [`Cipher`] is PRESENT, KATAN64 or PRINCE. Its keys and blocks are numbers, and a key of 80
//! bits is in the low bits of a `u128`.
//!
//! ```
//! use present_bench_ciphers::Cipher;
//!
//! let cipher = Cipher::named("PRESENT-80").unwrap();
//! assert_eq!(cipher.encrypt(0, 0), 0x5579_c138_7b22_8445);
//! for vector in cipher.vectors() {
//!     assert_eq!(cipher.decrypt(vector.key, vector.ciphertext), vector.plaintext);
//! }
//! ```
//!
//! Each has two forms. The plain form, behind [`Cipher::encrypt`] and [`Cipher::decrypt`], follows
//! the cipher's definition bit by bit, so that it can be checked by reading.
//!
//! The bitsliced form in `block/sliced/`, behind [`Cipher::encrypt_many`] and
//! [`Model::encrypt_many`], encrypts 256 blocks at once with the host's vector instructions, for
//! checks of millions of cases. It shares no code with the plain form, and is tested against it.
//!
//! ```
//! # use present_bench_ciphers::Cipher;
//! let mut blocks = [0; 16];
//! Cipher::Present80.encrypt_many(&[0; 10], &mut blocks);
//! assert_eq!(blocks[8..], 0x5579_c138_7b22_8445_u64.to_be_bytes());
//! ```
//!
//! # Adding a model
//!
//! Put its code in `block/`, `stream/`, `hash/` or `aead/`, as a call to a well-kept crate if there
//! is one, and its circuit in `circuits/`. Add a row to the table in `model.rs`, and published answers
//! to `known-answers.csv`. The tests check every answer of every row, on both.

mod aead;
mod block;
mod circuits;
mod hash;
mod model;
mod stream;

pub use block::{Cipher, Vector};
pub use circuits::Operands;
pub use model::{Kind, Model};
