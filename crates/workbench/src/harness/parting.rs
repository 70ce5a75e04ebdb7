//! Where in a wrong answer the program first parts from its model.

use std::cell::Cell;

use isa::ByteAddress;

use super::bench::Bench;
use super::cases::Case;
use super::miter::Miter;
use super::mode::Mode;
use super::model;
use super::phase::{Kind, Phase};
use super::script::Passes;

/// An error is not to be held up by much over a second. Each is some thousand instructions.
const MOST_PAUSES: usize = 2000;
const MOST_BLOCKS: usize = 16;

impl Bench {
    /// The round and the line, in words, if they can be told. `routine` is wrong in `case`.
    pub(super) fn parting(&self, routine: Phase, case: &Case) -> Option<String> {
        let (model, signature) = (model::of(&self.variant)?, &self.variant.signature);
        let main = signature.kind.main_routine();
        // The circuit works out decryption's input from what it must give back, which ends encryption's.
        let input = match case.expected(routine)? {
            answer if routine != main => {
                [&case.input(routine)[..signature.inputs(main).last()?.2.start], answer].concat()
            }
            _ => case.input(main).to_vec(),
        };
        let case = Case::asking(&self.variant, &case.key, [(main, &input[..])]);
        if case.input(main).len() > MOST_BLOCKS * model.block_bytes() {
            return None;
        }
        let mut miter = Miter::new(signature, routine, &case);
        let output = model::circuit(model, signature, &mut miter.circuit, &miter.key, &miter.input);
        let pauses = Cell::new(0);
        let goes_on = || pauses.replace(pauses.get() + 1) < MOST_PAUSES;
        miter.add_program(self, Passes::One, miter.rearrange(signature, &output), &goes_on).ok()?;

        let failing = case
            .record([main])
            .into_iter()
            .flat_map(|byte| (0..8).map(move |bit| byte >> bit & 1 == 1));
        let inverts = signature.kind == Kind::Block || signature.mode == Some(Mode::Cbc);
        let backwards = inverts && routine == Phase::Decrypt;
        let parting = miter.circuit.parting(&miter.claim, failing.collect(), backwards)?;

        let call = parting
            .call
            .map(|call| format!(" of block or permutation {}", call + 1))
            .unwrap_or_default();
        let site = parting.site.map(ByteAddress).map(|address| {
            let instruction = self.loaded.disassemble(address).unwrap_or_default();
            format!(", at {}, `{instruction}`", self.loaded.locate(address))
        });
        let how = if backwards { "as it undoes" } else { "in" };
        Some(format!(
            "it parts from the model {how} round {}{call}{}",
            parting.round,
            site.unwrap_or_default()
        ))
    }
}
