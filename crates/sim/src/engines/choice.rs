//! Choosing between the two fast engines, and what both are given.

use isa::{ByteAddress, Cycles};

/// What runs a machine's ordinary instructions. Results and cycles are the same with each.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Engine {
    /// The interpreter, and native code for what proves hot.
    #[default]
    Auto,
    /// Native code for the whole program, from the start. Where the host
    /// [has none](crate::Program::is_translated), the interpreter runs.
    Native,
    /// The interpreter alone.
    Interpreter,
}

/// A stretch of a run in which only instructions have anything to do.
#[derive(Clone, Copy)]
pub(crate) struct TimeSlice {
    /// No instruction starts at either of these, or from `end` on.
    pub stops: [Option<ByteAddress>; 2],
    pub end: Cycles,
}
