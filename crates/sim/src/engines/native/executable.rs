//! Running what Cranelift made. This is all of the project's `unsafe` code.
//!
//! It is sound if the translation reaches only these: the cells and the data space in a [`State`],
//! the program's flash, its own table of blocks, and the rows that it is given. `Segment::check`
//! bounds each guest address, the dispatcher each computed jump, and the cycle budget each row.

#![allow(unsafe_code, reason = "translated code is called through a pointer")]

use std::panic::AssertUnwindSafe;

use cranelift_codegen::Context;
use cranelift_codegen::ir::Function;
use cranelift_codegen::isa::OwnedTargetIsa;
use cranelift_jit::{JITBuilder, JITModule};
use cranelift_module::{Module, default_libcall_names};
use isa::{Cycles, WordAddress};

use crate::decode::Decoded;
use crate::engines::State;
use crate::op::{Cost, cycles_of};

/// What the translation is given, beside the machine.
#[repr(C)]
pub struct Frame {
    /// Where to start, and then where it left off.
    pub word: u64,
    pub flash: *const u8,
    /// For each word of the program, the number of the block that starts there, or 0.
    pub blocks: *const u32,
    /// Where the rows of a timeline end that the budget reaches to.
    pub samples_end: *mut u8,
    pub addresses_end: *mut u8,
    pub access_io: unsafe extern "C" fn(*const Self, *mut State, u64, u64, i64, Cost) -> i64,
    code: *const Decoded,
    granted: Cost,
}

/// Gives what is left of the budget.
type Entry = unsafe extern "C" fn(*mut Frame, *mut State, Cost) -> Cost;

pub struct Executable {
    entry: Entry,
    /// It owns the memory that `entry` is in. Nothing reads it, so no panic can leave it half changed.
    module: Option<AssertUnwindSafe<JITModule>>,
}

// SAFETY: the code is never changed, and the module is touched only to free it.
unsafe impl Send for Executable {}
unsafe impl Sync for Executable {}

impl Executable {
    /// `None` if the host refuses executable memory. `function` has the signature of [`Entry`].
    pub fn new(host: OwnedTargetIsa, function: Function) -> Option<Self> {
        let mut module = JITModule::new(JITBuilder::with_isa(host, default_libcall_names()));
        let id = module.declare_anonymous_function(&function.signature).ok()?;
        let mut context = Context::for_function(function);
        module.define_function(id, &mut context).ok()?;
        module.finalize_definitions().ok()?;
        let start = module.get_finalized_function(id);
        // Apple's cores may have cached older code from this address, and Cranelift does not flush it.
        #[cfg(all(target_os = "macos", target_arch = "aarch64"))]
        {
            unsafe extern "C" {
                fn sys_icache_invalidate(start: *const u8, length: usize);
            }
            // SAFETY: those bytes are the function's.
            unsafe { sys_icache_invalidate(start, context.compiled_code()?.code_buffer().len()) };
        }
        // SAFETY: it has this signature, in the host's C convention.
        let entry = unsafe { std::mem::transmute::<*const u8, Entry>(start) };
        Some(Self { entry, module: Some(AssertUnwindSafe(module)) })
    }

    /// Gives the word that it left off at, and what it spent. `code` and `blocks` must be those that
    /// it was translated for. If it traces, `rows` must have one for each cycle that is `granted`.
    pub fn run(
        &self,
        state: &mut State,
        code: &Decoded,
        blocks: &[u32],
        granted: Cost,
        rows: [&mut [u8]; 2],
    ) -> (WordAddress, Cost) {
        let [samples_end, addresses_end] = rows.map(|rows| rows.as_mut_ptr_range().end);
        let (flash, blocks, word) =
            (code.bytes.as_ptr(), blocks.as_ptr(), state.sequencer.pc.0.into());
        let mut frame =
            Frame { word, flash, blocks, samples_end, addresses_end, access_io, code, granted };
        // SAFETY: see the top of this file. All that it is given outlives the call.
        let left = unsafe { (self.entry)(&mut frame, state, granted) };
        (WordAddress(frame.word as u32), granted - left)
    }
}

impl Drop for Executable {
    fn drop(&mut self) {
        // SAFETY: a run borrows `self`, so none is going on.
        self.module.take().into_iter().for_each(|module| unsafe { module.0.free_memory() });
    }
}

/// The instruction at `word` stores `stored`, or loads if that is negative. It starts with `budget`
/// left. The result is negative if this is a case for the stepping engine.
unsafe extern "C" fn access_io(
    frame: *const Frame,
    state: *mut State,
    word: u64,
    address: u64,
    stored: i64,
    budget: Cost,
) -> i64 {
    // SAFETY: they are what `run` passed, and the translation waits for this call.
    let (frame, code, state) = unsafe { (&*frame, &*(*frame).code, &mut *state) };
    let info = code.info(WordAddress(word as u32));
    let end: Cycles = state.sequencer.cycles + cycles_of(frame.granted - budget) + info.cycles;
    let result = match u8::try_from(stored) {
        Ok(value) => state.store_quietly(address as u16, value, info, || end).then_some(0),
        Err(_) => state.load_quietly(address as u16, || end),
    };
    result.map_or(-1, i64::from)
}
