//! The source of a variant's right answers: its model, or another program.

use std::ops::Range;
use std::sync::Arc;

use ciphers::Model;
use circuit::{Bit, Byte, Circuit};
use sim::{Lanes, Stop};

use super::cases::{Case, Exchange, Expected};
use super::config::Variant;
use super::miter::Obstacle;
use super::model;
use super::outcome::Outcome;
use super::script::{Passes, cycles_of, is_stuck};
use super::signature::{Signature, length_of};
use crate::Error;
use crate::program::Loaded;

#[derive(Clone)]
pub(crate) enum Judge {
    Model(Model),
    Program(Arc<Variant>, Arc<Loaded>),
}

/// A judge that is ready for cases of one signature's lengths.
pub(crate) struct Answerer {
    signature: Signature,
    source: Source,
}

enum Source {
    Model(Model),
    Program(Box<Program>),
}

/// Another program's main routine.
struct Program {
    lanes: Lanes,
    /// Where its answer is in an output record.
    answer: Range<usize>,
    /// Where its lengths, statuses and guard bytes start there, and what they must be.
    checks: Vec<(usize, Vec<u8>)>,
    /// How many blocks one call takes.
    blocks: usize,
}

impl Judge {
    pub fn of(variant: &Variant) -> Result<Option<Self>, Error> {
        let Some(other) = &variant.same_as else { return Ok(model::of(variant).map(Self::Model)) };
        Ok(Some(Self::Program(other.clone(), Arc::new(other.build(other.device())?))))
    }

    /// `key` and `input` are those of one such case.
    pub fn prepare(
        &self,
        signature: &Signature,
        key: &[u8],
        input: &[u8],
    ) -> Result<Answerer, Error> {
        let source = match self {
            Self::Model(model) => Source::Model(*model),
            Self::Program(other, loaded) => {
                let (other, routine) =
                    (other.sized(&signature.lengths())?, signature.kind.main_routine());
                let length = length_of(&other.signature.inputs(routine));
                let input = input.iter().copied().cycle().take(length).collect();
                let exchanges = vec![Exchange { routine, input, expected: Expected::Unknown }];
                let case = Case { lengths: signature.lengths(), key: key.to_vec(), exchanges };
                let cases = std::slice::from_ref(&case);
                let Outcome { bench, trials } =
                    Outcome::of_routine(&other, loaded, routine, cases)?;
                if let Err((_, failure)) = trials {
                    return Err(bench.describe(failure, &case, cases));
                }
                let test = bench.script_for(routine, Passes::One);
                let answer = test.outputs.iter().find(|it| it.check.is_none());
                let answer = answer.map_or(0..0, |output| output.range.clone());
                let checks = test
                    .outputs
                    .iter()
                    .filter_map(|it| Some((it.range.start, it.check?.value.clone())));
                let checks = checks.collect();
                let lanes = Lanes::new(test.script, &case.record([routine]));
                Source::Program(Box::new(Program { lanes, answer, checks, blocks: other.blocks() }))
            }
        };
        Ok(Answerer { signature: signature.clone(), source })
    }
}

impl Answerer {
    /// The main routine's output, in a circuit. Only another program can fail to give one.
    pub fn circuit(
        &self,
        circuit: &mut Circuit,
        key: &[Byte],
        input: &[Byte],
        goes_on: &dyn Fn() -> bool,
    ) -> Result<Vec<Byte>, Obstacle> {
        let (signature, main) = (&self.signature, self.signature.kind.main_routine());
        let Program { lanes, answer, blocks, .. } = match &self.source {
            Source::Model(it) => return Ok(model::circuit(*it, signature, circuit, key, input)),
            Source::Program(program) => &**program,
        };
        let (script, mut input, mut output) = (lanes.script(), input.iter().cycle(), Vec::new());
        for _ in 0..self.blocks().div_ceil(*blocks) {
            let record = Vec::from_iter(
                key.iter().chain(input.by_ref()).copied().take(script.input_bytes()),
            );
            match script.circuit(circuit, &record, goes_on).map_err(Obstacle::Unproven)? {
                (given, Stop::Return | Stop::Until) => output.extend(&given[answer.clone()]),
                (_, stop) => return Err(Obstacle::Stop(stop)),
            }
        }
        output.resize(length_of(&signature.outputs(main)), Bit::constants(0));
        Ok(output)
    }

    fn blocks(&self) -> usize {
        self.signature.operands().map(|(_, it)| it.items).max().unwrap_or(1)
    }

    /// The main routine's outputs for `count` cases, whose keys and whose inputs follow one another.
    ///
    /// It also gives the indices of those that have none, because the other program fails on them,
    /// or gives a result of another length.
    pub fn answers(&self, count: usize, keys: &[u8], inputs: &[u8]) -> (Vec<u8>, Vec<usize>) {
        let (signature, main) = (&self.signature, self.signature.kind.main_routine());
        let Program { lanes, answer, checks, blocks } = match &self.source {
            Source::Model(it) => {
                return (model::answers(*it, signature, count, keys, inputs), Vec::new());
            }
            Source::Program(program) => &**program,
        };
        // The other may take fewer blocks in a call, or more, which then repeat.
        let calls = self.blocks().div_ceil(*blocks);
        let (key_bytes, input_bytes) =
            (signature.given_bytes(), length_of(&signature.inputs(main)));
        let taken = lanes.script().input_bytes() - key_bytes;
        let mut records = Vec::new();
        for index in 0..count {
            let mut input = inputs[index * input_bytes..][..input_bytes].iter().cycle();
            for _ in 0..calls {
                records.extend_from_slice(&keys[index * key_bytes..][..key_bytes]);
                records.extend(input.by_ref().take(taken));
            }
        }
        let mut batch = lanes.run_until(count * calls, &records, is_stuck);
        let stride = lanes.script().output_bytes();
        batch.outputs.resize(count * calls * stride, 0);
        let (mut outputs, mut failed) = (Vec::new(), Vec::new());
        for index in 0..count {
            let own = index * calls..(index + 1) * calls;
            let given =
                own.clone().flat_map(|call| &batch.outputs[call * stride..][answer.clone()]);
            outputs.extend(given.take(length_of(&signature.outputs(main))));
            let has_passed = |call: usize| {
                let holds = |(at, value): &(usize, Vec<u8>)| {
                    batch.outputs[call * stride + at..].starts_with(value)
                };
                batch.finishes.get(call).and_then(cycles_of).is_some() && checks.iter().all(holds)
            };
            failed.extend((!own.clone().all(has_passed)).then_some(index));
        }
        (outputs, failed)
    }
}
