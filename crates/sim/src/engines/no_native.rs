//! What stands in for the native engine in a build that has none.

use isa::Cycles;

use super::interpreter::Interpreter;
use super::{Engine, State, TimeSlice};
use crate::Model;
use crate::decode::Decoded;
use crate::timeline::Timeline;

#[derive(Debug, Default)]
pub(crate) struct Native {}

impl Native {
    pub fn run(&self, interpreter: &Interpreter, state: &mut State, slice: TimeSlice, _: Engine) {
        interpreter.run(state, slice);
    }

    pub fn has_translation(&self) -> bool {
        false
    }
}

pub(crate) enum Translation {}

impl Translation {
    pub fn tracing(_: &Decoded, _: Model, _: Vec<usize>, _: &[usize]) -> Option<Self> {
        None
    }

    pub fn has_block_at(&self, _: usize) -> bool {
        match *self {}
    }

    pub fn trace(
        &self,
        _: &Decoded,
        _: &mut State,
        _: Cycles,
        _: &mut Timeline,
        _: Cycles,
    ) -> Cycles {
        match *self {}
    }
}
