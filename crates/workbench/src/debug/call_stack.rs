//! The calls and interrupts that have not returned yet.
//!
//! They are followed as they happen, since nothing on an AVR's stack tells a return address from
//! data.

use isa::{ByteAddress, Opcode};
use sim::{Interruption, Observer, Step};

/// Where a function is waiting for a call or an interrupt to return.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Frame {
    /// The call, or the instruction that the interrupt came before.
    pub address: ByteAddress,
    /// Whether it was an interrupt.
    pub is_interrupted: bool,
    /// The stack pointer with the return address pushed.
    sp: u16,
    /// Which task's stack it is on, as in [`Step::stack`].
    stack: u16,
}

#[derive(Clone, Default)]
pub(super) struct CallStack {
    /// Those of every task, the outermost first.
    frames: Vec<Frame>,
    stack: u16,
}

impl CallStack {
    /// The running task's frames, the innermost first.
    pub fn frames(&self) -> impl Iterator<Item = Frame> {
        self.frames.iter().rev().filter(|frame| frame.stack == self.stack).copied()
    }

    fn enter(&mut self, address: ByteAddress, is_interrupted: bool, sp: u16) {
        // A return address that has been written over is never returned to.
        self.unwind(sp.saturating_add(1));
        self.frames.push(Frame { address, is_interrupted, sp, stack: self.stack });
    }

    /// Drops the frames whose return addresses are off the stack once it is back at `sp`.
    fn unwind(&mut self, sp: u16) {
        while let Some(last) = self.frames.iter().rposition(|frame| frame.stack == self.stack)
            && self.frames[last].sp < sp
        {
            self.frames.remove(last);
        }
    }
}

impl Observer for CallStack {
    fn executed(&mut self, step: &Step) {
        use Opcode::{Call, Eicall, Eijmp, Icall, Ijmp, Pop, Rcall, Ret, Reti};
        self.stack = step.stack;
        match step.instruction.opcode() {
            // Compilers make room on the stack with `rcall .+0`.
            Rcall if step.next.0 == step.address.0 + 2 => {}
            Call | Rcall | Icall | Eicall => self.enter(step.address, false, step.sp),
            // `longjmp` ends with an indirect jump.
            Ret | Reti | Pop | Ijmp | Eijmp => self.unwind(step.sp),
            _ => {}
        }
    }

    fn interrupted(&mut self, interruption: &Interruption) {
        self.enter(interruption.from, true, interruption.sp);
    }

    fn was_reset(&mut self) {
        self.frames.clear();
    }
}
