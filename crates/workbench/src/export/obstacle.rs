//! Why a variant cannot be a C library.

use crate::error::Error;

#[derive(Debug, thiserror::Error)]
pub(super) enum Obstacle {
    #[error("its program is not GNU assembly; port it to a `.S` file to export it")]
    NotGnuSource,
    #[error("it does not encrypt")]
    NoEncryption,
    #[error("it has no key schedule")]
    NoKeySchedule,
    #[error("only the harness slices its operands")]
    SlicedOperands,
    #[error("its config gives no `context_bytes`")]
    NoContextSize,
    #[error("it uses SRAM that it does not declare")]
    UndeclaredSram,
    #[error("its block is over 63 bytes")]
    LargeBlock,
    #[error("it works on over 128 bytes at once")]
    LargeGroup,
    #[error("its setup keeps the prepared key outside a `context`")]
    HiddenContext,
    #[error("a routine of it does not end by returning")]
    NoReturn,
    #[error("it is no cipher or hash")]
    Function,
    #[error("its routines are a mode of a block cipher")]
    OwnMode,
    #[error("only a block cipher can be masked, or have its buffers aligned")]
    OnlyForBlocks,
    #[error("it is not three routines: init, update and final")]
    NotIncremental,
    #[error("it has a setup, or more than one routine for a direction")]
    SeveralRoutines,
    #[error("it writes to its `{0}`, which C passes as `const`")]
    ChangedInput(String),
    #[error("its config gives a routine constants")]
    Constants,
    #[error("its `{0}` is not where C can pass it: a number in registers, or a buffer of its own")]
    Misplaced(String),
    #[error("its `{0}` has fewer bits than C passes")]
    Narrow(String),
    #[error("its routine for `{0}` takes no `{1}`")]
    Missing(&'static str, &'static str),
    #[error("a routine of it takes arguments on the stack")]
    StackArguments,
    #[error("only the harness supplies its `{0}`")]
    FurtherOperand(String),
    #[error("its context is in flash")]
    FlashContext,
    #[error("only the harness moves its {0} from one routine's place to the next")]
    MovedOperand(String),
    #[error("`{0}` is a fixed address, and a linker can move only labels")]
    FixedAddress(String),
    #[error(
        "its `random` routine cannot be replaced: write its label as `name:`, outside any macro"
    )]
    RandomRoutine,
    #[error("its exported source does not build: {}", .0.summary())]
    Assembly(#[from] asm::Diagnostics),
    #[error("it does not work on another device, at another address, or through C")]
    NotPortable,
    /// It reads a register or variable that nothing has set, as this warning says.
    #[error("{0}")]
    UnsetRead(String),
    #[error("it goes wrong when a linker moves its tables or variables")]
    NotRelocatable,
    /// It passed in the harness, which keeps registers from call to call, and failed like this.
    #[error(
        "it goes wrong when the glue calls it, which needs its stack and keeps no register between calls: {0}"
    )]
    NotCallable(String),
}

impl From<Obstacle> for Error {
    fn from(obstacle: Obstacle) -> Self {
        Self::Unsuited(format!("it has no C interface, because {obstacle}"))
    }
}
