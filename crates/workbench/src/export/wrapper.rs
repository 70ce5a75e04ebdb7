//! The wrapper round the firmware's generator, which takes the place of a `random` routine.
//!
//! It goes into the variant's own source, at the routine's label. So every way of reaching the
//! routine reaches it, with no jump between.

use image::{Content, Image, SourceLine};
use isa::ByteAddress;
use sim::Program;

use super::obstacle::Obstacle;
use super::templates::Templates;
use crate::program::Loaded;

#[derive(Clone)]
pub(super) struct Wrapper {
    /// The routine, by its label's public name.
    pub routine: String,
    /// The wrapper's own label.
    pub label: String,
    /// The macro that it comes from.
    pub definition: String,
    invocation: String,
    /// The line of the routine's first instruction.
    pub line: SourceLine,
}

impl Wrapper {
    pub fn new(
        loaded: &Loaded,
        routine: String,
        templates: &Templates,
        prefix: &str,
    ) -> Result<Self, Obstacle> {
        let span = loaded.program.random_routine().and_then(|entry| loaded.image.span_at(entry));
        Ok(Self {
            routine,
            label: format!("{prefix}_random_wrapper"),
            definition: templates.assembly("random.inc", prefix),
            invocation: format!(
                "{prefix}_wrap_random {}",
                u8::from(reads_far_flash(&loaded.image, &loaded.program))
            ),
            line: span
                .and_then(|span| span.macro_call.or(span.line))
                .ok_or(Obstacle::RandomRoutine)?,
        })
    }

    /// `line`, with the wrapper after its labels. The routine's own code stays, unless it is a stub.
    pub fn placed_in(&self, line: &str) -> String {
        let is_name =
            |text: &str| text.trim().chars().all(|c| c.is_alphanumeric() || "_.$".contains(c));
        let mut rest = line;
        while let Some((_, after)) = rest.split_once(':').filter(|(label, _)| is_name(label)) {
            rest = after;
        }
        let labels = &line[..line.len() - rest.len()];
        let is_stub =
            rest.split(';').next().is_some_and(|it| it.trim().eq_ignore_ascii_case("ret"));
        let invocation = format!("    {}   ; exported: calls the generator in C", self.invocation);
        let lines = [labels, &invocation, if is_stub { "" } else { rest }];
        lines.iter().filter(|line| !line.is_empty()).map(|line| format!("{line}\n")).collect()
    }

    /// Stops a build whose `#if`s have left the wrapper out, as the stub would mask nothing.
    pub fn guard(&self) -> String {
        let label = &self.label;
        format!(".ifndef {label}\n    .error \"the random routine was not replaced\"\n.endif\n")
    }

    /// Whether a call of the routine in `library` lands on the wrapper.
    pub fn is_in_place(&self, library: &Loaded) -> bool {
        let own = library.first_address(&self.label);
        own.is_ok() && own == library.first_address(&self.routine)
    }
}

/// Whether it has an `elpm`, and so needs RAMPZ kept too.
pub(super) fn reads_far_flash(image: &Image, program: &Program) -> bool {
    let code = image.spans.iter().filter(|span| span.content == Content::Code);
    code.flat_map(|span| (span.range.start.0..span.range.end.0).step_by(2))
        .filter_map(|address| program.instruction(ByteAddress(address)))
        .any(|instruction| instruction.mnemonic() == "elpm")
}
