//! Running a library's functions on cases that its bare routines have passed.

use isa::Device;

use super::job::Job;
use super::library::Library;
use super::message;
use crate::Error;
use crate::harness::{
    Flow, Kind, Mode, Operand, Phase, Reference, Role, Signature, Size, Variant, Verified,
};

/// How much of a library to run.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Extent {
    /// What any use of it needs: no decryption, and no mode.
    Least,
    /// Each of the variant's routines.
    Routines,
    /// Each path through the glue.
    Whole,
}

impl Library {
    /// Builds it for `device`, with the source `in_front` linked first, and checks `extent` of it.
    pub(super) fn exercise(
        &self,
        core: &Verified,
        extent: Extent,
        in_front: &str,
        device: &'static Device,
    ) -> Result<Vec<Verified>, Error> {
        let variant = &self.variant;
        if variant.kind() != Kind::Block {
            return self.exercise_messages(core, extent, in_front, device);
        }
        let (group, decrypts) = (variant.blocks(), variant.decrypts() && extent != Extent::Least);
        let (jobs, cases) = match extent {
            // Two whole groups show that the context lasts, and one more block takes the padded path.
            Extent::Whole => {
                (vec![(Mode::Blocks, 2 * group + 1), (Mode::Ctr, 1), (Mode::Cbc, 1)], 1)
            }
            Extent::Routines => (vec![(Mode::Blocks, group)], 2),
            Extent::Least => (vec![(Mode::Blocks, group)], 1),
        };
        let run = |(mode, blocks)| {
            let job = Job { mode, blocks, decrypts };
            let known = core.cases.iter().rev().take(cases).map(|it| job.known_case(variant, it));
            job.verify_behind(in_front, self, device, known.collect())
        };
        jobs.into_iter().map(run).collect()
    }

    fn exercise_messages(
        &self,
        core: &Verified,
        extent: Extent,
        in_front: &str,
        device: &'static Device,
    ) -> Result<Vec<Verified>, Error> {
        let run = |driver: Variant, group: &Verified| {
            let (loaded, case) = (driver.build(device)?, group.cases[group.typical].clone());
            Verified::on_cases(&driver, loaded, vec![case], Reference::Vectors)
        };
        let mut driver = self.driver(in_front)?;
        driver.routines.retain(|it| extent != Extent::Least || it.phase != Phase::Decrypt);
        let sized = |it: &Verified| driver.sized(&it.bench.variant.signature.lengths());
        // Its lengths end inside a block, so it takes the most paths.
        let ragged = core.ragged.first().unwrap_or(core);
        let mut runs = vec![run(sized(ragged)?, ragged)?];
        if extent == Extent::Whole {
            runs.push(run(sized(core)?, core)?);
        }
        if extent != Extent::Least && self.variant.kind() == Kind::Hash {
            let bytes = ragged.bench.variant.signature.bytes_of("message");
            runs.push(run(self.driver_in_pieces(in_front, bytes)?, ragged)?);
        }
        Ok(runs)
    }

    /// A variant whose routines are the C functions of this hash, stream cipher or AEAD.
    pub fn driver(&self, in_front: &str) -> Result<Variant, Error> {
        let mut routines: Vec<(Phase, Vec<_>)> = Vec::new();
        for function in message::functions(self.variant.kind()) {
            let result = if function.routine == Phase::Decrypt { "status = " } else { "" };
            let parameters = function.parameters.join(", ");
            let call = format!("{result}{}_{}({parameters})", self.prefix, function.name);
            match routines.last_mut().filter(|it| it.0 == function.routine) {
                Some((phase, calls)) => calls.push((*phase, call)),
                None => routines.push((function.routine, vec![(function.routine, call)])),
            }
        }
        let mut driver = self.derive(in_front, self.signature(&["state"]), routines)?;
        (driver.model, driver.same_as) = (self.variant.model, self.variant.same_as.clone());
        Ok(driver)
    }

    /// One that hashes a message of `bytes` in pieces, while it hashes another in a second context.
    fn driver_in_pieces(&self, in_front: &str, bytes: usize) -> Result<Variant, Error> {
        let (mut signature, rest) = (self.signature(&["state", "other"]), bytes - 1);
        signature = signature.sized(|_| Some(1));
        signature.add(Operand::new("rest", Role::Data(Flow::In), rest));
        let calls = [
            "init(state)".into(),
            "update(state, message, 1)".into(),
            "init(other)".into(),
            format!("update(other, rest, {rest})"),
            "update(state, rest, 0)".into(),
            format!("update(state, rest, {rest})"),
            "final(state, digest)".into(),
        ];
        let calls = calls.map(|call: String| (Phase::Hash, format!("{}_{call}", self.prefix)));
        self.derive(in_front, signature, vec![(Phase::Hash, calls.into())])
    }

    /// The operands that the variant's kind has, and these contexts.
    fn signature(&self, contexts: &[&str]) -> Signature {
        let own = &self.variant.signature;
        let mut signature = Signature::of(own.kind);
        for (operand, (_, like)) in signature.operands_mut().zip(own.operands()) {
            operand.clone_from(like);
        }
        for name in contexts.iter().filter(|_| own.kind == Kind::Hash) {
            let context = Operand::new(name, Role::Scratch, self.context_bytes);
            signature.add(Operand { size: Size::Fixed("as its header says"), ..context });
        }
        signature
    }

    fn derive(
        &self,
        in_front: &str,
        signature: Signature,
        routines: Vec<(Phase, Vec<(Phase, String)>)>,
    ) -> Result<Variant, Error> {
        let mut sources = self.sources(&[], "");
        sources.insert(0, ("in front.S".into(), in_front.into()));
        self.variant.derive(&sources, signature, routines, None)
    }
}
