//! What stands in for the native engine in a build that has none.

use super::interpreter::Interpreter;
use super::{Engine, State, TimeSlice};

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
