//! Asking a reference model, in a signature's terms.

use std::convert::Infallible;

use ciphers::{Model, Operands};
use circuit::{Bit, Byte, Circuit};

use super::config::{KeySchedule, Variant, Vector};
use super::mode::{self, Mode};
use super::phase::{Kind, Phase};
use super::signature::{Signature, length_of};

/// The model that judges `variant`: none if another program does, or if it takes no key.
pub(crate) fn of(variant: &Variant) -> Option<Model> {
    let has_key = variant.key_schedule() != KeySchedule::External;
    variant.model.filter(|_| has_key && variant.same_as.is_none())
}

/// The model's own vectors; or for a mode, one whose counter carries through all of its bytes.
pub(crate) fn known_answers(model: Model, signature: &Signature) -> Vec<Vector> {
    let Some(mode) = signature.mode else {
        return model.known_answers().into_iter().map(Vector::of_bytes).collect();
    };
    let (key, nonce) = (vec![0; model.key_bytes()], vec![0xff; model.block_bytes()]);
    let message = vec![0; 2 * model.block_bytes()];
    let mut sealed = message.clone();
    mode.encrypt(&mut nonce.clone(), &mut sealed, |block| model.encrypt_many(&key, block));
    let fields = [("key", key), ("nonce", nonce), ("message", message), ("ciphertext", sealed)];
    vec![Vector::of_bytes(fields.into())]
}

/// The main routine's outputs for `count` cases, whose keys and whose inputs follow one another.
pub(crate) fn answers(
    model: Model,
    signature: &Signature,
    count: usize,
    keys: &[u8],
    inputs: &[u8],
) -> Vec<u8> {
    let (kind, main) = (signature.kind, signature.kind.main_routine());
    if kind == Kind::Block {
        let mut blocks = inputs.to_vec();
        model.encrypt_many(keys, &mut blocks);
        return blocks;
    }
    let fields = signature.inputs(main);
    let range = |name| fields.iter().find(|it| it.1.name == name).map_or(0..0, |it| it.2.clone());
    let [nonce, counter, ad, message] = ["nonce", "counter", "ad", "message"].map(range);
    let (key_bytes, input_bytes) = (signature.given_bytes(), length_of(&fields));
    let output_bytes = length_of(&signature.outputs(main));
    let mut outputs = vec![0; count * output_bytes];
    for index in 0..count {
        let (key, input) =
            (&keys[index * key_bytes..][..key_bytes], &inputs[index * input_bytes..]);
        let output = &mut outputs[index * output_bytes..][..output_bytes];
        let (nonce, message) = (&input[nonce.clone()], &input[message.clone()]);
        if kind == Kind::Hash {
            model.hash(message, output);
            continue;
        }
        let (data, tag) = output.split_at_mut(message.len());
        data.copy_from_slice(message);
        if kind == Kind::Aead {
            model.seal(key, nonce, &input[ad.clone()], data, tag);
        } else if let Some(mode) = signature.mode {
            mode.encrypt(&mut nonce.to_vec(), data, |block| model.encrypt_many(key, block));
        } else {
            let first =
                input[counter.clone()].iter().rfold(0, |high, &low| high << 8 | u64::from(low));
            model.xor_keystream(key, nonce, first, data);
        }
    }
    outputs
}

/// The main routine's output, in a circuit.
pub(crate) fn circuit(
    model: Model,
    signature: &Signature,
    circuit: &mut Circuit,
    key: &[Byte],
    input: &[Byte],
) -> Vec<Byte> {
    let fields = signature.inputs(signature.kind.main_routine());
    let field = |name| {
        fields.iter().find(|it| it.1.name == name).map_or(&[][..], |it| &input[it.2.clone()])
    };
    let mut operands = Operands::default();
    operands.key = key;
    if let Some(mode) = signature.mode {
        let mut data = field("message").to_vec();
        let Ok(()) =
            mode.encrypt_in(circuit, &mut field("nonce").to_vec(), &mut data, |circuit, block| {
                let mut operands = operands;
                operands.message = block;
                Ok::<_, Infallible>(model.circuit(circuit, operands))
            });
        return data;
    }
    // A routine that takes no counter starts from 0.
    let mut counter = field("counter").to_vec();
    counter.resize(model.counter_bytes(), Bit::constants(0));
    (operands.nonce, operands.counter, operands.ad) = (field("nonce"), &counter, field("ad"));
    operands.message = field(if signature.kind == Kind::Block { "block" } else { "message" });
    model.circuit(circuit, operands)
}

/// What `routine` should give. The models do not open what an AEAD has sealed.
pub(crate) fn answer(
    model: Model,
    signature: &Signature,
    routine: Phase,
    key: &[u8],
    input: &[u8],
) -> Option<Vec<u8>> {
    match (signature.kind, routine) {
        (_, Phase::Setup) | (Kind::Aead, Phase::Decrypt) => None,
        (Kind::Block, Phase::Decrypt) => {
            let mut blocks = input.to_vec();
            model.decrypt_blocks(key, &mut blocks);
            Some(blocks)
        }
        (_, Phase::Decrypt) if signature.mode == Some(Mode::Cbc) => {
            let (iv, mut data) = input
                .split_at_checked(model.block_bytes())
                .map(|(iv, data)| (iv, data.to_vec()))?;
            mode::decrypt_cbc(iv, &mut data, |block| model.decrypt_blocks(key, block));
            Some(data)
        }
        _ => Some(answers(model, signature, 1, key, input)),
    }
}
