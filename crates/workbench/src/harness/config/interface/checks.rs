//! Refusing a config whose routines lack an operand that they need.

use super::{Interface, Reader};
use crate::Error;
use crate::harness::config::document::Document;
use crate::harness::config::step::{Figure, Step};
use crate::harness::phase::{Kind, Phase};
use crate::harness::signature::{Flow, Operand, OperandId, Role, Size};
use crate::suggest::did_you_mean;

/// For the author of a `call` that has the function's own names for its arguments.
const CALL_OPERANDS: &str = "a `call` names them `key`, `block`, `context` and `output`";

impl Reader<'_> {
    /// Each routine must have a place for all that it takes and gives.
    pub(super) fn check_places(
        &self,
        Interface { signature, routines, .. }: &Interface,
    ) -> Result<(), Error> {
        for routine in routines {
            let (phase, steps) = (routine.phase, || routine.steps.iter());
            let refuse = |cause: String| Err(self.document.error(routine.at.clone(), cause));
            let figures = || steps().flat_map(|step| step.figures.values());
            for (id, Operand { name, role, size, item_bytes, .. }) in signature.operands() {
                let (is_input, is_output) =
                    (signature[id].is_input(phase), signature[id].is_output(phase));
                let keeps = |step: &Step| {
                    step.places.keys().any(|&own| {
                        own == id && !step.by_value.contains(&id)
                            || signature[own].role == Role::Output(id)
                    })
                };
                let is_needless = matches!(size, Size::Fixed(_)) && *item_bytes == 0
                    || name == "tag" && steps().any(|step| step.tag_follows);
                match (phase, routine.names(id)) {
                    (Phase::Setup, true) if matches!(role, Role::Data(_)) => {
                        return refuse(format!(
                            "`setup` runs once for each key, and takes no `{name}`"
                        ));
                    }
                    (Phase::Setup, _) => {}
                    _ if is_needless
                        || (!is_input || routine.names(id))
                            && (!is_output || steps().any(keeps)) => {}
                    (_, true) => {
                        return refuse(format!(
                            "`{name}` is passed by value, so nothing gives it back; write `{name} = …` before the call"
                        ));
                    }
                    _ if !steps().any(|step| step.is_c && step.phase == phase) => {
                        return refuse(format!(
                            "`{name}` is missing: say where the routine wants it"
                        ));
                    }
                    _ if signature.kind == Kind::Block => {
                        return refuse(format!(
                            "`block` is missing from the operands: {CALL_OPERANDS}"
                        ));
                    }
                    _ => {
                        let passed =
                            signature.operands().filter(|it| it.1.role == Role::Data(Flow::Passed));
                        let hint = did_you_mean(name, passed.map(|it| it.1.name.as_str()));
                        return refuse(format!(
                            "`{name}` is missing from the operands of the `call`{hint}"
                        ));
                    }
                }
                let is_told = |&own: &OperandId| figures().any(|it| *it == Figure::Length(own));
                let twins: Vec<_> = match name.as_str() {
                    "message" => vec![Some(id), signature.named("ciphertext")],
                    "ad" => vec![Some(id)],
                    _ => continue,
                };
                let is_of_any_length = signature.kind.takes_message() && *size == Size::Varies;
                if phase != Phase::Setup && is_of_any_length && !twins.iter().flatten().any(is_told)
                {
                    return refuse(format!(
                        "`len({name})` is missing; for a routine of one length, use `[function]`"
                    ));
                }
            }
            if (signature.kind, phase) == (Kind::Aead, Phase::Decrypt)
                && !figures().any(|it| *it == Figure::Status)
            {
                return refuse("`status` is missing: say where decryption gives 0 for an authentic message, as in \"status = f(…)\"".into());
            }
        }
        Ok(())
    }

    /// A cipher must be given its key, or else a context by every vector.
    pub(super) fn check_key(
        &self,
        interface: &Interface,
        vectors_document: &Document,
    ) -> Result<(), Error> {
        if matches!(interface.signature.kind, Kind::Hash | Kind::Function) {
            return Ok(());
        }
        let takes_key = interface.takes_key();
        let wanted = if takes_key { "key" } else { "context" };
        let unfit = interface.vectors.iter().find(|vector| !vector.has(wanted));
        let cause = match (takes_key, interface.names("context")) {
            (true, _) if unfit.is_some() => "a routine takes a `key`, so every vector needs one",
            (false, false)
                if interface.signature.kind == Kind::Block
                    && interface.steps().any(|step| step.is_c) =>
            {
                &format!("no routine has a `key` or a `context`: {CALL_OPERANDS}")
            }
            (false, false) => "no routine has a `key` or a `context`: say where it wants the key",
            (false, true) if interface.vectors.is_empty() || unfit.is_some() => {
                "no routine has a `key`, so give a `[setup]` that makes the context, \
                 or `[[vectors]]` that each have a `context`"
            }
            _ => return Ok(()),
        };
        let direction = interface.routines.iter().find(|routine| routine.phase != Phase::Setup);
        let at = direction.and_then(|it| it.steps.last()).map_or(0..0, |step| step.entry.span());
        Err(match unfit.filter(|_| takes_key || interface.names("context")) {
            Some(vector) => vector.error(vectors_document, cause),
            None => self.document.error(at, cause),
        })
    }
}
