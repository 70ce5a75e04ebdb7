//! The engines. All but `lanes` run the shared semantics; `lanes` runs what `symbolic` records.

mod choice;
pub(crate) mod interpreter;
pub(crate) mod lanes;
#[cfg_attr(
    not(all(feature = "native", any(target_arch = "x86_64", target_arch = "aarch64"))),
    path = "no_native.rs"
)]
pub(crate) mod native;
mod state;
pub(crate) mod stepping;
pub(crate) mod symbolic;
pub(crate) mod taint;

pub use self::choice::Engine;
pub(crate) use self::choice::TimeSlice;
pub(crate) use self::state::State;
