//! A routine of a config: the calls that make it up.

use toml::Spanned;

use super::document::Document;
use super::schema;
use super::step::Step;
use crate::Error;
use crate::harness::phase::{Kind, Phase};
use crate::harness::signature::{OperandId, Role, Signature};

const MAX_STEPS: usize = 16;

/// A table such as `[encrypt]`, with its `before` and `after` routines, in order.
#[derive(Clone, Debug)]
pub(crate) struct Routine {
    pub phase: Phase,
    pub steps: Vec<Step>,
    /// Where its table is.
    pub at: std::ops::Range<usize>,
}

impl Routine {
    pub(super) fn parse(
        written: &Spanned<schema::Routine>,
        phase: Phase,
        signature: &mut Signature,
        document: &Document,
    ) -> Result<Self, Error> {
        let main = written.get_ref();
        if let Some(counts) = &main.counts {
            return Err(
                document.error(counts.span(), "`counts` belongs in a `before` or `after` routine")
            );
        }
        if main.before.len() + main.after.len() > MAX_STEPS {
            return Err(document.error(
                written.span(),
                format!("a routine may have at most {MAX_STEPS} others around it"),
            ));
        }
        let mut steps = Vec::new();
        for step in &main.before {
            let counts = extra_phase(step, phase, document)?;
            steps.extend(Step::parse(step, counts, signature, document)?);
        }
        let mut own = Step::parse(written, phase, signature, document)?;
        hand_forward(&mut steps, &mut own[0], signature);
        steps.extend(own);
        for step in &main.after {
            let counts = extra_phase(step, phase, document)?;
            steps.extend(Step::parse(step, counts, signature, document)?);
        }
        Ok(Self { phase, steps, at: written.span() })
    }

    pub fn names(&self, operand: OperandId) -> bool {
        self.steps.iter().any(|step| step.places.contains_key(&operand))
    }

    /// Places the ciphertext on the message if it names only one of them, and the tag after the
    /// ciphertext if it names no tag.
    pub(super) fn place_the_rest(&mut self, signature: &Signature) {
        let [Some(message), Some(ciphertext), tag] =
            ["message", "ciphertext", "tag"].map(|name| signature.named(name))
        else {
            return;
        };
        if signature.kind == Kind::Function {
            return;
        }
        let tag_follows = tag.is_some_and(|tag| !self.names(tag));
        for (absent, present) in [(ciphertext, message), (message, ciphertext)] {
            let is_absent = !self.names(absent);
            for step in self.steps.iter_mut().filter(|_| is_absent) {
                let place = step.places.get(&present).cloned();
                step.places.extend(place.map(|place| (absent, place)));
            }
        }
        for step in &mut self.steps {
            step.tag_follows = tag_follows && step.places.contains_key(&ciphertext);
        }
    }
}

/// Gives a `before` routine that names no place those of the main routine that it works on.
fn hand_forward(before: &mut [Step], main: &mut Step, signature: &Signature) {
    for user in [Phase::Setup, Phase::Transpose] {
        let is_handed = |id: &OperandId| {
            let is_for_user = match signature[*id].role {
                Role::Key => user == Phase::Setup,
                role => matches!(role, Role::Data(_)) && user == Phase::Transpose,
            };
            is_for_user
                && !main.by_value.contains(id)
                && !before.iter().any(|it| it.places.contains_key(id))
        };
        let mut handed = main.places.clone();
        handed.retain(|id, _| is_handed(id));
        if let Some(step) = before.iter_mut().find(|it| it.phase == user && it.places.is_empty()) {
            main.finds_key_scheduled |= user == Phase::Setup && !handed.is_empty();
            step.places = handed;
        }
    }
    // What a setup leaves in the context's place must not be written over with what it found.
    let context = main.places.iter().find(|(id, _)| signature[**id].role == Role::Context);
    if let Some((&id, place)) = context.filter(|_| main.phase != Phase::Setup) {
        let is_bare = |step: &&mut Step| step.places.is_empty() && step.constants.is_empty();
        for step in before.iter_mut().filter(is_bare).filter(|it| it.phase == Phase::Setup) {
            step.places.insert(id, place.clone());
        }
    }
}

fn extra_phase(
    step: &Spanned<schema::Routine>,
    main: Phase,
    document: &Document,
) -> Result<Phase, Error> {
    let written = step.get_ref();
    if let Some(nested) = written.before.iter().chain(&written.after).next() {
        return Err(
            document.error(nested.span(), "a `before` or `after` routine cannot have its own")
        );
    }
    match written.counts.as_ref().map(|counts| counts.get_ref().trim().to_lowercase()).as_deref() {
        Some("setup") => Ok(Phase::Setup),
        Some("transpose") => Ok(Phase::Transpose),
        Some("hash") if main == Phase::Hash => Ok(main),
        _ => {
            let hash = if main == Phase::Hash { "\"hash\", " } else { "" };
            let at = written.counts.as_ref().map_or(step.span(), Spanned::span);
            Err(document.error(
                at,
                format!("say what this routine `counts` as: {hash}\"setup\" or \"transpose\""),
            ))
        }
    }
}
