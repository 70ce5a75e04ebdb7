//! Why a timing proof fails.

use isa::{ByteAddress, WordAddress};

use crate::Cause;

/// The instruction at which a proof of constant time failed. The time may still be constant.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("at {address}: {reason}")]
#[non_exhaustive]
pub struct Unproven {
    /// Where the instruction is.
    pub address: ByteAddress,
    /// What could not be shown of it.
    pub reason: Reason,
}

impl Unproven {
    pub(crate) fn at(word: WordAddress) -> impl Fn(Reason) -> Self {
        move |reason| Self { address: word.byte(), reason }
    }
}

/// Why constant time is unproven.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "the messages describe the variants")]
pub enum Reason {
    #[error(
        "a secret decides the way on from here, and the ways do not meet after the same cycles"
    )]
    UnevenBranch,
    #[error("a secret may decide where this jumps or returns to")]
    SecretJump,
    #[error("a secret decides this address, which may be an I/O register or outside memory")]
    StrayAddress,
    #[error("a secret decides which memory this reaches, and they take different times")]
    UnevenAccess,
    #[error("a secret decides the stack pointer")]
    SecretStackPointer,
    #[error("it reads {0}, which depends on time or on the world outside")]
    ReadsPeripheral(&'static str),
    #[error("it writes {0}, and what that sets off takes time")]
    WritesPeripheral(&'static str),
    #[error("a peripheral may interrupt it here")]
    Interrupted,
    #[error("this runs flash that holds an input")]
    InputAsCode,
    #[error("the run is too long to follow")]
    TooLong,
    #[error("it may fault here: {0}")]
    Fault(#[from] Cause),
    #[error("the inputs decide the way on from here, and the ways do not soon meet again")]
    NeverMeets,
}
