//! A routine beside its reference in one circuit, with the claim that it does as that says.
//!
//! Decryption is given what the reference encrypts, and must give back what went in. Encryption under
//! one key is a permutation, so that is every ciphertext. An AEAD's tag is then changed in any way.

use circuit::{Bit, Byte, Circuit, Input};
use sim::{Stop, Unproven};

use super::bench::Bench;
use super::cases::{Case, Exchange, Expected, Rearrangement};
use super::phase::{Kind, Phase};
use super::plan::Subject;
use super::script::Passes;
use super::signature::{Fields, Signature};

/// What a routine is given, and what it must give.
pub(crate) type Transfer = [Vec<Byte>; 2];

pub(crate) struct Miter {
    pub circuit: Circuit,
    /// Pairs of bits that must be equal.
    pub claim: Vec<[Bit; 2]>,
    pub routine: Phase,
    pub key: Vec<Byte>,
    /// The main routine's, from which that of any other is worked out.
    pub input: Vec<Byte>,
    transfer: Transfer,
    is_authentic: Bit,
}

/// Why a program gave no circuit.
pub(crate) enum Obstacle {
    Unproven(Unproven),
    Stop(Stop),
}

/// A function's numbers that are not secret may be counts, of which not every value works.
pub(crate) fn fixed_inputs(signature: &Signature) -> Fields<'_> {
    let mut fields = signature.record([signature.kind.main_routine()]);
    fields.retain(|(_, it, _)| signature.kind == Kind::Function && it.is_number && !it.is_secret);
    fields
}

fn inputs(circuit: &mut Circuit, kind: Input) -> Byte {
    [(); 8].map(|()| circuit.input(kind))
}

impl Miter {
    /// It has only its inputs so far. The [fixed](fixed_inputs) ones are as in `case`.
    pub fn new(signature: &Signature, routine: Phase, case: &Case) -> Self {
        let (mut circuit, fixed) = (Circuit::default(), fixed_inputs(signature));
        let (record, key_bytes) =
            (case.record([signature.kind.main_routine()]), signature.given_bytes());
        let byte = |(index, &value): (usize, &u8)| match fixed
            .iter()
            .any(|it| it.2.contains(&index))
        {
            true => Bit::constants(value.into()),
            false => inputs(&mut circuit, if index < key_bytes { Input::Key } else { Input::Data }),
        };
        let mut key = Vec::from_iter(record.iter().enumerate().map(byte));
        let input = key.split_off(key_bytes);
        Self {
            circuit,
            claim: Vec::new(),
            routine,
            key,
            input,
            transfer: Transfer::default(),
            is_authentic: Bit::TRUE,
        }
    }

    /// What its routine takes and gives, where the main routine gives `output`.
    pub fn rearrange(&self, signature: &Signature, output: &[Byte]) -> Transfer {
        [false, true].map(|is_answer| {
            let mut bytes = Vec::new();
            Rearrangement::of(signature, self.routine, is_answer).append(
                &mut bytes,
                &self.input,
                output,
            );
            bytes
        })
    }

    /// Adds the setup and the routine, after the reference.
    pub fn add_program(
        &mut self,
        bench: &Bench,
        passes: Passes,
        mut transfer: Transfer,
        goes_on: &dyn Fn() -> bool,
    ) -> Result<(), Obstacle> {
        let (circuit, signature) = (&mut self.circuit, &bench.variant.signature);
        let may_refuse = signature.kind == Kind::Aead && self.routine == Phase::Decrypt;
        if may_refuse {
            let flaws = Vec::from_iter(
                (0..signature.bytes_of("tag")).flat_map(|_| inputs(circuit, Input::Flaw)),
            );
            let tag = transfer[0].as_flattened_mut().iter_mut().rev().zip(flaws.iter().rev());
            tag.for_each(|(bit, &flaw)| *bit = circuit.xor(*bit, flaw));
            self.is_authentic = !circuit.any(&flaws);
        }
        circuit.begin_program();
        let test = bench.script_for(self.routine, passes);
        let record = [&self.key[..], &transfer[0]].concat();
        let (actual, stop) =
            test.script.circuit(circuit, &record, goes_on).map_err(Obstacle::Unproven)?;
        if !matches!(stop, Stop::Return | Stop::Until) {
            return Err(Obstacle::Stop(stop));
        }

        circuit.set_site(None);
        for output in &test.outputs {
            let actual = actual[output.range.clone()].as_flattened();
            let constant = output
                .check
                .map(|it| Vec::from_iter(it.value.iter().map(|&it| Bit::constants(it.into()))));
            let expected = constant.as_ref().unwrap_or(&transfer[1]).as_flattened();
            assert_eq!(actual.len(), expected.len(), "the reference gives all of an answer");
            let pairs = actual.iter().zip(expected).map(|(&actual, &expected)| [actual, expected]);
            match output.check.map(|check| check.subject) {
                Some(Subject::Before | Subject::After) => self.claim.extend(pairs),
                Some(Subject::Status) if may_refuse => {
                    let difference = circuit.xor_words(actual, expected);
                    self.claim.push([!circuit.any(&difference), self.is_authentic]);
                }
                _ => self
                    .claim
                    .extend(pairs.map(|pair| pair.map(|bit| circuit.and(bit, self.is_authentic)))),
            }
        }
        self.transfer = transfer;
        Ok(())
    }

    /// The case of its routine that has these values of the circuit's inputs.
    pub fn case(&self, signature: &Signature, inputs: &[bool]) -> Case {
        let values = self.circuit.evaluate(inputs);
        let expected = match values.of(&[[self.is_authentic; 8]])[..] {
            [0] => Expected::Refusal("in which the tag was changed".into()),
            _ => Expected::Answer(values.of(&self.transfer[1])),
        };
        let exchange =
            Exchange { routine: self.routine, input: values.of(&self.transfer[0]), expected };
        Case { lengths: signature.lengths(), key: values.of(&self.key), exchanges: vec![exchange] }
    }
}
