//! Programs that end by running off their last instruction.

use image::Content;
use isa::{ByteAddress, Flow};
use sim::{Cause, Fault};

use super::Loaded;

impl Loaded {
    /// Where the code ends, if running off that end would explain `fault`.
    ///
    /// A table that follows the code runs as instructions, so the fault may come some way after.
    pub fn end_run_off(&self, fault: &Fault) -> Option<ByteAddress> {
        let is_table =
            |address| self.image.span_at(address).is_some_and(|span| span.content != Content::Code);
        if fault.cause != Cause::UnprogrammedFlash && !is_table(fault.address) {
            return None;
        }
        let mut end = fault.address;
        let last_word = loop {
            let before = ByteAddress(end.0.checked_sub(2)?);
            self.image.flash.byte(before)?;
            if !is_table(before) {
                break before;
            }
            end = before;
        };
        // A jump to a label after the last line is a way to end. One into a table is a mistake.
        let last = self.program.instruction(last_word);
        let flow = last.map(|instruction| instruction.flow(last_word.word(), self.device()));
        let is_closed = matches!(flow, Some(Flow::Jump(_) | Flow::IndirectJump | Flow::Return));
        (end == fault.address || !is_closed).then_some(end)
    }
}
