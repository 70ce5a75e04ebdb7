//! What every_function.c must leave in `runs`, by the models and the modes' definitions.

use ciphers::Model;
use workbench::{Kind, Variant};

pub fn expected_runs(variant: &Variant) -> Vec<u8> {
    let model = Model::named(variant.cipher()).unwrap();
    let key = Vec::from_iter((0..model.key_bytes()).map(|index| (7 * index + 1) as u8));
    let filled = |bytes: usize| Vec::from_iter((0..bytes).map(|index| (3 * index) as u8));
    if variant.kind() == Kind::Block {
        let run_bytes = model.block_bytes() * (2 * variant.blocks() + 2) + 2;
        let mut runs = filled(7 * run_bytes);
        for (number, run) in runs.chunks_mut(run_bytes).enumerate() {
            block_run(variant, model, &key, number, &mut run[..run_bytes - 2]);
        }
        return runs;
    }
    let mut runs = filled(64 + 300 + 40 + 96);
    let [first, second, third, one, two, three] =
        runs.get_disjoint_mut([0..64, 64..364, 364..404, 404..436, 436..468, 468..500]).unwrap();
    let nonce = three[..model.nonce_bytes()].to_vec();
    match variant.kind() {
        Kind::Hash => {
            model.hash(first, one);
            model.hash(second, two);
            model.hash(&[], three);
        }
        Kind::Aead => {
            model.seal(&key, &nonce, &[], first, &mut one[..16]);
            model.seal(&key, &nonce, &first[..19], &mut second[..299].to_vec(), &mut two[..16]);
            one[16..18].fill(1);
            third[..39].fill(0);
        }
        _ => {
            model.xor_keystream(&key, &nonce, 0, first);
            model.xor_keystream(&key, &nonce, 0x0102_fffe, &mut second[..299]);
        }
    }
    runs
}

/// A run is a counter or an IV, and then blocks.
fn block_run(variant: &Variant, model: Model, key: &[u8], number: usize, run: &mut [u8]) {
    let size = model.block_bytes();
    let (chain, data) = run.split_at_mut(size);
    let xor = |to: &mut [u8], from: &[u8]| to.iter_mut().zip(from).for_each(|(a, b)| *a ^= b);
    let decrypts = variant.routine_names().contains(&"decrypt");
    match number {
        0 => model.encrypt_many(key, &mut data[..size * variant.blocks()]),
        1 => model.encrypt_many(key, data),
        2 => {
            let (mut counter, bytes) = (u128::MAX, data.len() - 3);
            for block in data[..bytes].chunks_mut(size) {
                let mut keystream = counter.to_be_bytes()[16 - size..].to_vec();
                model.encrypt_many(key, &mut keystream);
                xor(block, &keystream);
                counter = counter.wrapping_add(1);
            }
            chain.copy_from_slice(&counter.to_be_bytes()[16 - size..]);
        }
        3 => data.chunks_mut(size).for_each(|block| {
            xor(block, chain);
            model.encrypt_many(key, block);
            chain.copy_from_slice(block);
        }),
        5 if decrypts => model.decrypt_blocks(key, data),
        6 if decrypts => data.chunks_mut(size).for_each(|block| {
            let sealed = block.to_vec();
            model.decrypt_blocks(key, block);
            xor(block, chain);
            chain.copy_from_slice(&sealed);
        }),
        _ => {}
    }
}
