//! The inputs that a variant is checked on, with their right answers.

use std::ops::Range;

use super::config::{Variant, Vector};
use super::model;
use super::phase::Phase;
use super::signature::{Fields, Signature, length_of};

/// A value for each of a signature's operands.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Case {
    /// Those of the operands that vary, in their order.
    pub lengths: Vec<usize>,
    /// The operands that are given once: the key, or the context if that is prepared elsewhere.
    pub key: Vec<u8>,
    pub exchanges: Vec<Exchange>,
}

/// The data that a routine is given, and what it should make of it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Exchange {
    pub routine: Phase,
    pub input: Vec<u8>,
    pub expected: Expected,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Expected {
    Answer(Vec<u8>),
    /// The input is forged, in the way that this says.
    Refusal(String),
    Unknown,
}

/// Where each routine's input and answer lie in the main routine's input and output.
pub(crate) struct Rearrangement(Vec<(bool, Range<usize>)>);

impl Rearrangement {
    /// That of `routine`'s answer, or else of its input.
    pub fn of(signature: &Signature, routine: Phase, is_answer: bool) -> Self {
        let main = signature.kind.main_routine();
        let wanted = if is_answer { signature.outputs(routine) } else { signature.inputs(routine) };
        let sides = [(false, signature.inputs(main)), (true, signature.outputs(main))];
        // What is on both sides goes back the way that it came.
        let prefers_output = is_answer != (routine == Phase::Decrypt);
        let find = |id| {
            let found = sides.iter().filter_map(|(is_output, fields)| {
                Some((*is_output, fields.iter().find(|field| field.0 == id)?.2.clone()))
            });
            found.max_by_key(|(is_output, _)| *is_output == prefers_output)
        };
        Self(wanted.into_iter().filter_map(|field| find(field.0)).collect())
    }

    pub fn append<B: Copy>(&self, to: &mut Vec<B>, input: &[B], output: &[B]) {
        for (is_output, range) in &self.0 {
            to.extend_from_slice(&if *is_output { output } else { input }[range.clone()]);
        }
    }
}

impl Case {
    /// The case in which the main routine turns `input` into `output`, and decryption undoes that.
    pub fn new(signature: &Signature, key: Vec<u8>, input: &[u8], output: &[u8]) -> Self {
        let main = signature.kind.main_routine();
        let exchange = |routine| {
            let [input, answer] = [false, true].map(|is_answer| {
                let mut bytes = Vec::new();
                Rearrangement::of(signature, routine, is_answer).append(&mut bytes, input, output);
                bytes
            });
            Exchange { routine, input, expected: Expected::Answer(answer) }
        };
        let routines = [main].into_iter().chain((main == Phase::Encrypt).then_some(Phase::Decrypt));
        Self { lengths: signature.lengths(), key, exchanges: routines.map(exchange).collect() }
    }

    /// There is none if the routines cannot take it, as when it has a counter and they have none.
    pub fn from_vector(signature: &Signature, vector: &Vector) -> Option<Self> {
        let (kind, main) = (signature.kind, signature.kind.main_routine());
        let signature = signature.sized(|operand| Some(vector.length(kind, operand)));
        let joined = |fields: Fields<'_>, is_output| {
            let values = fields.iter().map(|(_, operand, _)| {
                Some(vector.value(kind, operand, is_output)?.repeat(operand.items))
            });
            Some(values.collect::<Option<Vec<_>>>()?.concat())
        };
        let (input, output) =
            (joined(signature.inputs(main), false)?, joined(signature.outputs(main), true)?);
        let case = Self::new(&signature, joined(signature.given(), false)?, &input, &output);
        Some(if vector.is_forged { case.forged("that its vector marks as forged") } else { case })
    }

    /// The same inputs, of which decryption must refuse its own.
    pub fn forged(mut self, how: &str) -> Self {
        for Exchange { routine, expected, .. } in &mut self.exchanges {
            let is_refused = *routine == Phase::Decrypt;
            *expected = if is_refused { Expected::Refusal(how.into()) } else { Expected::Unknown };
        }
        self
    }

    /// A case with this key and these inputs, and the answers that the model or a vector knows.
    pub fn asking<'a>(
        variant: &Variant,
        key: &[u8],
        inputs: impl IntoIterator<Item = (Phase, &'a [u8])>,
    ) -> Self {
        let (signature, lengths) = (&variant.signature, variant.signature.lengths());
        let exchange = |(routine, input): (Phase, &[u8])| {
            let by_model =
                model::of(variant).and_then(|it| model::answer(it, signature, routine, key, input));
            let by_vector = || {
                let mut known =
                    variant.vectors.iter().filter_map(|it| Self::from_vector(signature, it));
                let same = known.find(|it| {
                    it.lengths == lengths && it.key == key && it.input(routine) == input
                });
                Some(same?.exchange(routine)?.expected.clone())
            };
            let expected =
                by_model.map(Expected::Answer).or_else(by_vector).unwrap_or(Expected::Unknown);
            Exchange { routine, input: input.to_vec(), expected }
        };
        let exchanges = inputs.into_iter().map(exchange).collect();
        Self { lengths, key: key.to_vec(), exchanges }
    }

    /// The case of an input record for `routines`.
    pub fn of_record(variant: &Variant, routines: &[Phase], record: &[u8]) -> Self {
        let (key, mut rest) = record.split_at(variant.signature.given_bytes());
        let inputs = routines.iter().map(|&routine| {
            let input;
            (input, rest) = rest.split_at(length_of(&variant.signature.inputs(routine)));
            (routine, input)
        });
        Self::asking(variant, key, inputs)
    }

    pub fn exchange(&self, routine: Phase) -> Option<&Exchange> {
        self.exchanges.iter().find(|exchange| exchange.routine == routine)
    }

    pub fn input(&self, routine: Phase) -> &[u8] {
        self.exchange(routine).map_or(&[], |exchange| &exchange.input)
    }

    pub fn expected(&self, routine: Phase) -> Option<&[u8]> {
        match &self.exchange(routine)?.expected {
            Expected::Answer(answer) => Some(answer),
            _ => None,
        }
    }

    /// Its key, then the input of each of `routines`.
    pub fn record(&self, routines: impl IntoIterator<Item = Phase>) -> Vec<u8> {
        let mut record = self.key.clone();
        routines.into_iter().for_each(|routine| record.extend(self.input(routine)));
        record
    }
}

pub(crate) fn random_bytes(random: &mut fastrand::Rng, count: usize) -> Vec<u8> {
    (0..count).map(|_| random.u8(..)).collect()
}
