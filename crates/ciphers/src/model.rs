//! The table of models, and the one interface to them all.

use std::fmt;

use circuit::{Byte, Circuit};

use crate::block::{Cipher, aes, gift, speck};
use crate::circuits::{self, BlockCircuit, Operands, arx, ascon, lightweight};
use crate::{aead, hash, stream};

/// What an algorithm does, and so which of [`Model`]'s methods apply to it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Kind {
    /// A block cipher: [`Model::encrypt_many`] and [`Model::decrypt_blocks`].
    Block,
    /// A stream cipher: [`Model::xor_keystream`].
    Stream,
    /// A hash: [`Model::hash`].
    Hash,
    /// Authenticated encryption with associated data: [`Model::seal`].
    Aead,
}

/// The reference model of an algorithm, over byte slices.
#[derive(Clone, Copy)]
pub struct Model(&'static Row);

/// Sizes are in bytes.
struct Row {
    name: &'static str,
    key: usize,
    block: usize,
    code: Code,
    gates: Gates,
}

#[derive(Clone, Copy)]
enum Gates {
    Block(BlockCircuit),
    Whole(fn(&mut Circuit, Operands<'_>) -> Vec<Byte>),
}

/// Takes one key, and whole blocks to change in place.
type Blocks = fn(&[u8], &mut [u8]);
type Keystream = fn(&[u8], &[u8], u64, &mut [u8]);
type Seal = fn(&[u8], &[u8], &[u8], &mut [u8], &mut [u8]);

/// What computes a model, with the sizes that only its kind has.
#[derive(Clone, Copy)]
enum Code {
    Bitsliced(Cipher),
    Block { encrypt: Blocks, decrypt: Blocks },
    Stream { nonce: usize, counter: usize, xor: Keystream },
    // `length_field` is the room that the padding needs for the message's length.
    Hash { digest: usize, length_field: usize, hash: fn(&[u8], &mut [u8]) },
    Aead { nonce: usize, tag: usize, seal: Seal },
}

const fn bitsliced(cipher: Cipher, circuit: BlockCircuit) -> Row {
    let (name, key) = (cipher.name(), cipher.key_bytes());
    Row {
        name,
        key,
        block: Cipher::BLOCK_BYTES,
        code: Code::Bitsliced(cipher),
        gates: Gates::Block(circuit),
    }
}

const MODELS: &[Model] = &[
    Model(&bitsliced(Cipher::Present80, lightweight::present)),
    Model(&bitsliced(Cipher::Present128, lightweight::present)),
    Model(&bitsliced(Cipher::Katan64, lightweight::katan64)),
    Model(&bitsliced(Cipher::Prince, lightweight::prince)),
    Model(&Row {
        name: "aes128",
        key: 16,
        block: 16,
        code: Code::Block { encrypt: aes::encrypt, decrypt: aes::decrypt },
        gates: Gates::Block(circuits::aes::encrypt),
    }),
    Model(&Row {
        name: "gift64",
        key: 16,
        block: 8,
        code: Code::Block { encrypt: gift::encrypt, decrypt: gift::decrypt },
        gates: Gates::Block(lightweight::gift64),
    }),
    Model(&Row {
        name: "speck64-128",
        key: 16,
        block: 8,
        code: Code::Block { encrypt: speck::encrypt, decrypt: speck::decrypt },
        gates: Gates::Block(arx::speck64_128),
    }),
    Model(&Row {
        name: "chacha20",
        key: 32,
        block: 64,
        code: Code::Stream { nonce: 12, counter: 4, xor: stream::chacha20 },
        gates: Gates::Whole(arx::chacha20),
    }),
    Model(&Row {
        name: "sha256",
        key: 0,
        block: 64,
        code: Code::Hash { digest: 32, length_field: 8, hash: hash::sha256 },
        gates: Gates::Whole(circuits::sha256::hash),
    }),
    Model(&Row {
        name: "ascon-hash256",
        key: 0,
        block: 8,
        code: Code::Hash { digest: 32, length_field: 0, hash: hash::ascon_hash256 },
        gates: Gates::Whole(ascon::hash256),
    }),
    Model(&Row {
        name: "ascon-aead128",
        key: 16,
        block: 16,
        code: Code::Aead { nonce: 16, tag: 16, seal: aead::ascon_aead128 },
        gates: Gates::Whole(ascon::aead128),
    }),
];

impl Model {
    /// Every model. Those of [`Cipher::all`] come first.
    pub fn all() -> &'static [Self] {
        MODELS
    }

    /// The model with this name, in any letter case, ignoring `-`, `_`, `/` and spaces.
    pub fn named(name: &str) -> Option<Self> {
        let bare = |name: &str| name.replace(['-', '_', '/', ' '], "").to_ascii_lowercase();
        let name = bare(name);
        MODELS.iter().copied().find(|model| bare(model.name()) == name)
    }

    /// Its name in configs and results.
    pub fn name(self) -> &'static str {
        self.0.name
    }

    /// What it does.
    pub fn kind(self) -> Kind {
        match self.0.code {
            Code::Bitsliced(_) | Code::Block { .. } => Kind::Block,
            Code::Stream { .. } => Kind::Stream,
            Code::Hash { .. } => Kind::Hash,
            Code::Aead { .. } => Kind::Aead,
        }
    }

    /// The size of a key, or 0 if it has none.
    pub fn key_bytes(self) -> usize {
        self.0.key
    }

    /// The size of a block or a keystream block, or the rate of a sponge.
    pub fn block_bytes(self) -> usize {
        self.0.block
    }

    /// The size of a nonce, or 0 if it has none.
    pub fn nonce_bytes(self) -> usize {
        match self.0.code {
            Code::Stream { nonce, .. } | Code::Aead { nonce, .. } => nonce,
            _ => 0,
        }
    }

    /// The size of the block counter, or 0 if it has none.
    pub fn counter_bytes(self) -> usize {
        match self.0.code {
            Code::Stream { counter, .. } => counter,
            _ => 0,
        }
    }

    /// The size of a tag or a digest, or 0 if it has neither.
    pub fn tag_bytes(self) -> usize {
        match self.0.code {
            Code::Hash { digest: bytes, .. } | Code::Aead { tag: bytes, .. } => bytes,
            _ => 0,
        }
    }

    /// The message lengths at which the work changes, in rising order from 0 to two blocks.
    ///
    /// They are the ends of blocks, and the lengths at which the padding first needs another block.
    pub fn boundaries(self) -> Vec<usize> {
        let block = self.block_bytes();
        match self.0.code {
            Code::Hash { length_field: field @ 1.., .. } => {
                vec![0, block - field, block, 2 * block - field, 2 * block]
            }
            _ => vec![0, block, 2 * block],
        }
    }

    /// Encrypts many blocks in place. Each key in turn has an equal share of the blocks.
    ///
    /// # Panics
    /// Unless this is a block cipher, and there are whole keys, and whole blocks for each.
    pub fn encrypt_many(self, keys: &[u8], blocks: &mut [u8]) {
        let encrypt = match self.0.code {
            Code::Bitsliced(cipher) => return cipher.encrypt_many(keys, blocks),
            Code::Block { encrypt, .. } => encrypt,
            _ => panic!("{self:?} is not a block cipher"),
        };
        let count = keys.len() / self.key_bytes();
        assert!(keys.len().is_multiple_of(self.key_bytes()), "the last key is cut short");
        assert!(
            blocks.len().is_multiple_of(count * self.block_bytes()),
            "the keys must have equal shares of whole blocks"
        );
        if !blocks.is_empty() {
            let shares = blocks.chunks_exact_mut(blocks.len() / count);
            for (key, share) in keys.chunks_exact(self.key_bytes()).zip(shares) {
                encrypt(key, share);
            }
        }
    }

    /// Decrypts blocks in place, all under one key.
    ///
    /// # Panics
    /// Unless this is a block cipher, and there is one key, and the blocks are whole.
    pub fn decrypt_blocks(self, key: &[u8], blocks: &mut [u8]) {
        assert_eq!(key.len(), self.key_bytes(), "the key has the wrong size");
        assert!(blocks.len().is_multiple_of(self.block_bytes()), "the last block is cut short");
        match self.0.code {
            Code::Bitsliced(cipher) => cipher.decrypt_blocks(key, blocks),
            Code::Block { decrypt, .. } => decrypt(key, blocks),
            _ => panic!("{self:?} is not a block cipher"),
        }
    }

    /// Writes the digest of `message`.
    ///
    /// # Panics
    /// Unless this is a hash, and `digest` is [`Self::tag_bytes`] long.
    pub fn hash(self, message: &[u8], digest: &mut [u8]) {
        let Code::Hash { hash, .. } = self.0.code else { panic!("{self:?} is not a hash") };
        hash(message, digest);
    }

    /// Encrypts or decrypts `data` in place, with the keystream from block number `counter` on.
    ///
    /// Only the low [`Self::counter_bytes`] of the counter are used. It wraps to 0, and does not
    /// carry into the nonce. RFC 8439 leaves that open, and implementations differ.
    ///
    /// # Panics
    /// Unless this is a stream cipher, and the key and the nonce have its sizes.
    pub fn xor_keystream(self, key: &[u8], nonce: &[u8], counter: u64, data: &mut [u8]) {
        let Code::Stream { xor, .. } = self.0.code else {
            panic!("{self:?} is not a stream cipher")
        };
        xor(key, nonce, counter, data);
    }

    /// Encrypts `data` in place, and writes the tag that authenticates it and `ad`.
    ///
    /// # Panics
    /// Unless this is an AEAD, and the key, the nonce and the tag have its sizes.
    pub fn seal(self, key: &[u8], nonce: &[u8], ad: &[u8], data: &mut [u8], tag: &mut [u8]) {
        let Code::Aead { seal, .. } = self.0.code else { panic!("{self:?} is not an AEAD") };
        seal(key, nonce, ad, data, tag);
    }

    /// Adds it to `circuit`, and gives its ciphertext or its digest, and then any tag.
    ///
    /// # Panics
    /// Unless the operands have its sizes.
    pub fn circuit(self, circuit: &mut Circuit, operands: Operands<'_>) -> Vec<Byte> {
        assert_eq!(
            [operands.key.len(), operands.nonce.len(), operands.counter.len()],
            [self.key_bytes(), self.nonce_bytes(), self.counter_bytes()]
        );
        match self.0.gates {
            Gates::Whole(add) => add(circuit, operands),
            Gates::Block(add) => operands
                .message
                .chunks(self.block_bytes())
                .flat_map(|it| add(circuit, operands.key, it))
                .collect(),
        }
    }

    /// Its test vectors. Each is a list of named values, in this order:
    ///
    /// | kind | names |
    /// | --- | --- |
    /// | block | `key`, `plaintext`, `ciphertext` |
    /// | stream | `key`, `nonce`, `counter` (little-endian), `message`, `ciphertext` |
    /// | hash | `message`, `digest` |
    /// | AEAD | `key`, `nonce`, `ad`, `message`, `ciphertext`, `tag` |
    pub fn known_answers(self) -> Vec<Vec<(&'static str, Vec<u8>)>> {
        // The name for each column after the model's own, or "" where this kind has no value.
        let (file, names): (&str, &[&str]) = match self.0.code {
            Code::Bitsliced(_) => (VECTORS, &["key", "plaintext", "ciphertext"]),
            Code::Block { .. } => (ANSWERS, &["key", "", "", "", "plaintext", "ciphertext"]),
            Code::Stream { .. } => {
                (ANSWERS, &["key", "nonce", "counter", "", "message", "ciphertext"])
            }
            Code::Hash { .. } => (ANSWERS, &["", "", "", "", "message", "digest"]),
            Code::Aead { .. } => {
                (ANSWERS, &["key", "nonce", "", "ad", "message", "ciphertext", "tag"])
            }
        };
        let rows =
            file.lines().filter_map(|line| line.strip_prefix(self.name())?.strip_prefix(','));
        rows.map(|row| {
            let values = names.iter().zip(row.split(',')).filter(|(name, _)| !name.is_empty());
            values
                .map(|(&name, text)| (name, hex::decode(text).expect("the files hold hex")))
                .collect()
        })
        .collect()
    }
}

const VECTORS: &str = include_str!("../vectors.csv");
const ANSWERS: &str = include_str!("../known-answers.csv");

impl PartialEq for Model {
    fn eq(&self, other: &Self) -> bool {
        self.name() == other.name()
    }
}

impl Eq for Model {}

impl fmt::Debug for Model {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.name())
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashMap;

    use super::*;

    fn model(name: &str) -> Model {
        Model::named(name).unwrap()
    }

    fn check(model: Model, answer: &HashMap<&str, Vec<u8>>) {
        let size = |name| answer.get(name).map_or(0, Vec::len);
        assert_eq!(size("key"), model.key_bytes());
        assert_eq!(size("nonce"), model.nonce_bytes());
        assert_eq!(size("counter"), model.counter_bytes());
        let mut data = answer.get("message").or(answer.get("plaintext")).unwrap().clone();
        let mut tag = vec![0; model.tag_bytes()];
        match model.kind() {
            Kind::Block => {
                assert_eq!(data.len(), model.block_bytes());
                model.encrypt_many(&answer["key"], &mut data);
                let mut decrypted = answer["ciphertext"].clone();
                model.decrypt_blocks(&answer["key"], &mut decrypted);
                assert_eq!(decrypted, answer["plaintext"], "{model:?}");
            }
            Kind::Stream => {
                let counter = u32::from_le_bytes(answer["counter"][..].try_into().unwrap());
                model.xor_keystream(&answer["key"], &answer["nonce"], counter.into(), &mut data);
            }
            Kind::Hash => {
                model.hash(&data, &mut tag);
                return assert_eq!(tag, answer["digest"], "{model:?}");
            }
            Kind::Aead => {
                model.seal(&answer["key"], &answer["nonce"], &answer["ad"], &mut data, &mut tag);
                assert_eq!(tag, answer["tag"], "{model:?}");
            }
        }
        assert_eq!(data, answer["ciphertext"], "{model:?}");
    }

    /// What its circuit gives for a key, a nonce, a counter, associated data and a message.
    fn by_circuit(model: Model, values: [&[u8]; 5]) -> Vec<u8> {
        let mut circuit = Circuit::default();
        let [key, nonce, counter, ad, message] = &values.map(|it| {
            Vec::from_iter(it.iter().map(|_| [(); 8].map(|()| circuit.input(circuit::Input::Data))))
        });
        let output = model.circuit(&mut circuit, Operands { key, nonce, counter, ad, message });
        let bits = values
            .concat()
            .into_iter()
            .flat_map(|byte| (0..8).map(move |bit| byte >> bit & 1 == 1));
        circuit.evaluate(&Vec::from_iter(bits)).of(&output)
    }

    #[test]
    fn each_circuit_gives_the_known_answers() {
        for &model in Model::all() {
            for answer in model.known_answers() {
                let value = |names: &[&str]| {
                    answer.iter().find(|it| names.contains(&it.0)).map_or(&[][..], |it| &it.1)
                };
                let inputs =
                    [&["key"][..], &["nonce"], &["counter"], &["ad"], &["message", "plaintext"]]
                        .map(value);
                assert_eq!(
                    by_circuit(model, inputs),
                    [value(&["ciphertext", "digest"]), value(&["tag"])].concat(),
                    "{model:?}"
                );
            }
        }
    }

    #[test]
    fn each_circuit_gives_what_its_model_does_around_each_boundary() {
        let mut random = fastrand::Rng::with_seed(2);
        for &model in Model::all() {
            for length in
                model.boundaries().into_iter().flat_map(|it| it.saturating_sub(1)..=it + 1)
            {
                let length = if model.kind() == Kind::Block {
                    length.next_multiple_of(model.block_bytes())
                } else {
                    length
                };
                let [key, nonce, counter, ad, message] =
                    [model.key_bytes(), model.nonce_bytes(), model.counter_bytes(), length, length]
                        .map(|count| {
                            Vec::from_iter(
                                (0..count).map(|_| [0xff, random.u8(..)][random.usize(..2)]),
                            )
                        });
                let (mut data, mut tag) = (message.clone(), vec![0; model.tag_bytes()]);
                match model.kind() {
                    Kind::Block => model.encrypt_many(&key, &mut data),
                    Kind::Stream => model.xor_keystream(
                        &key,
                        &nonce,
                        u32::from_le_bytes(counter[..].try_into().unwrap()).into(),
                        &mut data,
                    ),
                    Kind::Hash => model.hash(&std::mem::take(&mut data), &mut tag),
                    Kind::Aead => model.seal(&key, &nonce, &ad, &mut data, &mut tag),
                }
                assert_eq!(
                    by_circuit(model, [&key, &nonce, &counter, &ad, &message]),
                    [data, tag].concat(),
                    "{model:?} {length}"
                );
            }
        }
    }

    #[test]
    fn every_known_answer_holds() {
        let mut count = 0;
        for &model in Model::all() {
            assert!(!model.known_answers().is_empty(), "{model:?}");
            for answer in model.known_answers() {
                check(model, &answer.into_iter().collect());
                count += 1;
            }
        }
        let rows = |file: &str| file.lines().filter(|line| !line.starts_with('#')).count() - 1;
        assert_eq!(count, rows(VECTORS) + rows(ANSWERS));
    }

    #[test]
    fn each_key_encrypts_its_own_share_of_the_blocks() {
        let mut random = fastrand::Rng::with_seed(1);
        for &model in Model::all().iter().filter(|model| model.kind() == Kind::Block) {
            for (count, share) in [(0, 0), (3, 0), (1, 1), (1, 70), (40, 1), (5, 9)] {
                let mut bytes = |count| (0..count).map(|_| random.u8(..)).collect::<Vec<_>>();
                let share = share * model.block_bytes();
                let (keys, plain) = (bytes(count * model.key_bytes()), bytes(count * share));
                let mut blocks = plain.clone();
                model.encrypt_many(&keys, &mut blocks);
                assert_eq!(blocks == plain, plain.is_empty(), "{model:?}");
                for (index, key) in keys.chunks(model.key_bytes()).enumerate() {
                    model.decrypt_blocks(key, &mut blocks[index * share..][..share]);
                }
                assert!(blocks == plain, "{model:?}, {count} × {share} bytes");
            }
        }
    }

    #[test]
    fn a_name_may_be_spelled_as_papers_spell_it() {
        assert_eq!(model("Speck-64/128").name(), "speck64-128");
        assert_eq!(model("ASCON_AEAD 128").name(), "ascon-aead128");
        assert_eq!(model("SHA-256").name(), "sha256");
        assert_eq!(Model::named("ascon128"), None);
        for &each in Model::all() {
            assert_eq!(model(each.name()), each);
        }
    }

    #[test]
    fn the_members_of_cipher_come_first() {
        for (cipher, model) in Cipher::all().iter().zip(Model::all()) {
            assert_eq!(cipher.name(), model.name());
        }
    }

    #[test]
    fn boundaries_include_where_the_padding_spills() {
        assert_eq!(model("sha256").boundaries(), [0, 56, 64, 120, 128]);
        assert_eq!(model("ascon-hash256").boundaries(), [0, 8, 16]);
        assert_eq!(model("ascon-aead128").boundaries(), [0, 16, 32]);
    }

    #[test]
    #[should_panic(expected = "equal shares")]
    fn unequal_shares_are_refused() {
        model("aes128").encrypt_many(&[0; 32], &mut [0; 48]);
    }

    #[test]
    #[should_panic(expected = "aes128 is not a hash")]
    fn a_method_of_another_kind_is_refused() {
        model("aes128").hash(&[], &mut []);
    }
}
