//! A failed case in words, with what the program printed in it.

use std::fmt::Write;

use sim::SERIAL_BUFFER_BYTES;

use super::bench::Bench;
use super::cases::Case;
use super::hints;
use super::phase::{Kind, Phase};
use super::script::Passes;
use super::signature::{Role, Size};
use super::trial::Failure;
use crate::Error;
use crate::program::serial::text_of;

impl Bench {
    /// The error for `case`, which is one of `cases` or follows them.
    pub fn describe(&self, failure: Failure, case: &Case, cases: &[Case]) -> Error {
        let is_second = || self.script(Passes::One).trial(case).is_ok();
        let is_second = !matches!(failure, Failure::Fault(Error::NoRoom(_))) && is_second();
        let again = if self.variant.kind() == Kind::Block {
            "for a second block under the same key"
        } else {
            "when it was called a second time"
        };
        let when = if is_second { format!(" {again}") } else { String::new() };
        let mut hint = is_second.then(|| hints::spoiled_state(self, case)).flatten();
        let mut text = match failure {
            Failure::Fault(Error::Failed(mut text)) => {
                text.extend(is_second.then(|| format!("\n  note: that is {again}")));
                let is_block = self.variant.kind() == Kind::Block;
                text.extend((!is_block).then(|| self.inputs_of(case, self.variant.main_routine())));
                text
            }
            Failure::Fault(error) => return error,
            Failure::Misreport { direction, text } | Failure::Overrun { direction, text } => {
                format!("{} {text}{when}{}", direction.name(), self.inputs_of(case, direction))
            }
            Failure::Wrong { direction, actual } => {
                if !is_second {
                    hint = hints::find(self, direction, &actual, case, cases);
                }
                let (inputs, answers) =
                    (self.inputs_of(case, direction), self.answers_of(case, direction, &actual));
                // What a hint mends is no fault of any round.
                let parting = (!is_second && hint.is_none()).then(|| self.parting(direction, case));
                let note =
                    parting.flatten().map(|it| format!("\n  note: {it}")).unwrap_or_default();
                format!("{} gave the wrong answer{when}{inputs}{answers}{note}", direction.name())
            }
        };
        let first = hints::moved_buffers(self).or_else(|| hints::register_addresses(self, case));
        if let Some(hint) = first.or(hint) {
            _ = write!(text, "\n  help: {hint}");
        }
        if let Some(output) = self.serial_output(case) {
            _ = write!(text, "\n  serial output in that case:\n{output}");
        }
        Error::Failed(text)
    }

    /// A line for the key, and for each input of `routine`.
    pub fn inputs_of(&self, case: &Case, routine: Phase) -> String {
        let (fields, record) = (self.variant.signature.record([routine]), case.record([routine]));
        let shown = fields.into_iter().filter(|(_, it, _)| it.role != Role::Context);
        let shown = shown.filter(|(_, it, at)| it.size == Size::Varies || !at.is_empty());
        shown
            .map(|(_, operand, range)| {
                let is_block = self.variant.kind() == Kind::Block && operand.name == "block";
                row(if is_block { "input" } else { &operand.name }, &operand.show(&record[range]))
            })
            .collect()
    }

    /// Two lines for each output of `routine` that is wrong.
    fn answers_of(&self, case: &Case, routine: Phase, actual: &[u8]) -> String {
        let (fields, expected) =
            (self.variant.signature.outputs(routine), case.expected(routine).unwrap_or(actual));
        let mut text = String::new();
        for (_, operand, range) in
            fields.iter().filter(|it| expected[it.2.clone()] != actual[it.2.clone()])
        {
            let is_named = fields.len() > 1 || self.variant.kind() == Kind::Function;
            let name = if is_named { format!("{} = ", operand.name) } else { String::new() };
            for (label, bytes) in [("expected", expected), ("actual", actual)] {
                text += &row(label, &format!("{name}{}", operand.show(&bytes[range.clone()])));
            }
        }
        text
    }

    /// What the program sends in one case, up to where it fails if it does, as indented lines.
    pub fn serial_output(&self, case: &Case) -> Option<String> {
        if self.loaded.device().usarts.is_empty() {
            return None;
        }
        let (mut kept, mut dropped) = (Vec::new(), 0);
        _ = self.script(Passes::One).trial_with(case, &[], &mut |_, machine, limits| {
            machine.run_with_serial(limits, |bytes| {
                let count = bytes.len().min(SERIAL_BUFFER_BYTES - kept.len());
                kept.extend(&bytes[..count]);
                dropped += bytes.len() - count;
            })
        });
        let text = text_of(&kept);
        let mut lines: Vec<_> = text.lines().map(|it| it.trim_matches('\r').to_owned()).collect();
        lines.extend((dropped > 0).then(|| format!("[and {dropped} more bytes]")));
        (!lines.is_empty()).then(|| format!("    {}", lines.join("\n    ")))
    }
}

fn row(name: &str, value: &str) -> String {
    format!("\n  {name:<8} {}", if value.is_empty() { "(no bytes)" } else { value })
}
