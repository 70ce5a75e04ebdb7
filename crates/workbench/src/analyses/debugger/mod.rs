//! The debugger, opened on any program, or on one of a variant's routines, right or wrong.

mod data;
mod motion;
mod values;

use std::collections::BTreeSet;
use std::sync::Arc;

use isa::{ByteAddress, Cycles, Device};
use sim::Machine;

pub use self::data::Variable;
use self::values::{contrast, is_as_long, read, show};
use crate::Error;
use crate::debug::Debuggee;
use crate::harness::{
    Bench, Case, Expected, Failure, Kind, Outcome, Passes, Phase, Purpose, Size, Suite, Variant,
};
use crate::program::{Exec, Listing, Loaded, serial};
use crate::scenario::Settings;

#[derive(Clone)]
enum Subject {
    Routine(Arc<Bench>, Case),
    Program(Arc<Loaded>),
}

/// A routine or a program, paused. Clones are cheap, and move on by themselves.
#[derive(Clone)]
pub struct Debugger {
    subject: Subject,
    listing: Arc<Listing>,
    routine: Phase,
    /// The latest serial output, and how many bytes of the run's it ends after.
    serial: Vec<u8>,
    serial_end: usize,
    /// What comes of a routine that is left to itself.
    verdict: Option<String>,
    is_right: Option<bool>,
    debuggee: Debuggee,
    has_ended: bool,
    /// Why the last motion paused here, if that is worth saying.
    reason: Option<String>,
    /// The instructions to stop before.
    pub breakpoints: BTreeSet<ByteAddress>,
    /// The data addresses to stop after a write to.
    pub watched: BTreeSet<u16>,
    /// Whether a step in compiled code goes to another source line, and not one instruction.
    pub steps_by_line: bool,
}

impl Debugger {
    /// Builds `variant`, and pauses at the start of its routine, with its last test case's inputs.
    pub fn new(
        variant: &Variant,
        device: Option<&'static Device>,
        routine: Phase,
    ) -> Result<Self, Error> {
        Self::with_settings(variant, &Settings { device, ..Settings::default() }, routine)
    }

    /// As [`Self::new`], on the device and at the first length of `settings`.
    ///
    /// A function opens on its longest inputs.
    pub fn with_settings(
        variant: &Variant,
        settings: &Settings,
        routine: Phase,
    ) -> Result<Self, Error> {
        let suite = suite(variant, settings)?;
        let mut measured = suite.groups.iter().filter(|group| group.purpose.is_measured());
        let group = if variant.kind().takes_message() {
            measured.next()
        } else {
            measured.max_by_key(|it| it.variant.signature.lengths().iter().sum::<usize>())
        };
        let group = group.ok_or(Error::Unsuited("it has no test case".into()))?;
        let Outcome { bench, .. } = Outcome::of(&group.variant, &suite.loaded, &group.cases)?;
        let mut case = group.cases[group.cases.len() - 1].clone();
        // The program's own answers say nothing of whether it is right.
        if group.purpose == Purpose::MeasuredUnchecked {
            case.exchanges.iter_mut().for_each(|it| it.expected = Expected::Unknown);
        }
        Self::on_case(bench, routine, &case)
    }

    /// As [`Self::with_settings`], on the first test case that fails, and in the routine that fails.
    ///
    /// Given a `routine`, it opens only that one: a direction if that direction fails, and the
    /// setup, which may be the cause, if anything does.
    pub fn at_failure(
        variant: &Variant,
        settings: &Settings,
        routine: Option<Phase>,
    ) -> Result<Option<Self>, Error> {
        let suite = suite(variant, settings)?;
        let failing = |bench: &Bench, case: &Case| {
            let fails = |&phase: &Phase| bench.script_for(phase, Passes::Two).trial(case).is_err();
            let routines = bench.plan.routines().map(|plan| plan.phase);
            let first = routines
                .filter(|&own| {
                    own == Phase::Setup
                        || routine.is_none_or(|it| [own, Phase::Setup].contains(&it))
                })
                .find(fails)?;
            // A direction cannot start after a setup that fails.
            Some(routine.unwrap_or(first)).filter(|&it| first != Phase::Setup || it == first)
        };
        for group in &suite.groups {
            let Some(Outcome { bench, trials: Err(_) }) = suite.run(group)? else { continue };
            if let Some((routine, case)) =
                group.cases.iter().find_map(|it| Some((failing(&bench, it)?, it)))
            {
                return Self::on_case(bench, routine, case).map(Some);
            }
        }
        Ok(None)
    }

    /// Paused where `exec` is. Its routine is [`Phase::Program`], and it has no inputs.
    pub fn of_program(exec: &Exec<'_>) -> Self {
        let loaded = exec.loaded;
        let debuggee =
            Debuggee::with_call_stack([(exec.machine.clone(), exec.limits.clone())].into());
        let listing = loaded.listing();
        Self::paused(
            Subject::Program(loaded.clone().into()),
            listing.into(),
            Phase::Program,
            debuggee,
        )
    }

    fn paused(subject: Subject, listing: Arc<Listing>, routine: Phase, debuggee: Debuggee) -> Self {
        let (serial, verdict, is_right, has_ended, reason, breakpoints, watched) =
            Default::default();
        Self {
            subject,
            listing,
            routine,
            serial,
            serial_end: 0,
            verdict,
            is_right,
            debuggee,
            has_ended,
            reason,
            breakpoints,
            watched,
            steps_by_line: false,
        }
    }

    fn trial(&self) -> Result<(&Arc<Bench>, &Case), Error> {
        match &self.subject {
            Subject::Routine(bench, case) => Ok((bench, case)),
            Subject::Program(_) => Err(Error::Usage("a program has no inputs to change".into())),
        }
    }

    fn on_case(bench: Bench, routine: Phase, case: &Case) -> Result<Self, Error> {
        let listing = bench.loaded.listing();
        Self::start(Arc::new(bench), Arc::new(listing), routine, case)
    }

    /// The same routine and breakpoints, from the start, with other inputs of the same sizes.
    pub fn with_inputs(&self, key: Vec<u8>, input: Vec<u8>) -> Result<Self, Error> {
        for (name, given, own) in [("key", &key, self.key()), ("block", &input, self.input())] {
            if given.len() != own.len() {
                return Err(Error::Usage(format!(
                    "the {name} is {} bytes long, not {}",
                    own.len(),
                    given.len()
                )));
            }
        }
        let (bench, _) = self.trial()?;
        let case = Case::asking(&bench.variant, &key, [(self.routine, &input[..])]);
        self.restarted(bench.clone(), &case)
    }

    /// Each input's name and value: bytes in hex, or a number in hex after `0x`.
    pub fn inputs(&self) -> Vec<(&str, String)> {
        let Ok((bench, case)) = self.trial() else { return Vec::new() };
        let record = case.record([self.routine]);
        let fields = bench.variant.signature.record([self.routine]).into_iter();
        let taken = fields.filter(|(_, it, at)| it.size == Size::Varies || !at.is_empty());
        taken.map(|(_, it, at)| (it.name.as_str(), it.show(&record[at]))).collect()
    }

    /// The same routine and breakpoints, from the start, with some of its [inputs](Self::inputs)
    /// changed. A number may be decimal, and a length may change where the routine allows that.
    pub fn with_named_inputs(&self, changes: &[(&str, String)]) -> Result<Self, Error> {
        let (bench, before) = self.trial()?;
        let (variant, own) = (&bench.variant, before.record([self.routine]));
        let fields = variant.signature.record([self.routine]);
        let mut values = Vec::from_iter(fields.iter().map(|it| own[it.2.clone()].to_vec()));
        let mut sized = variant.signature.clone();
        for (name, text) in changes {
            let index = fields.iter().position(|it| it.1.name == *name);
            let index = index.ok_or(Error::Usage(format!("it has no input called `{name}`")))?;
            let (operand, value) = (fields[index].1, read(fields[index].1, text)?);
            sized = sized.sized(|it| is_as_long(variant, it, operand).then_some(value.len()));
            values[index] = value;
        }
        let record = values.concat();
        if record == own && sized.lengths() == before.lengths {
            return self.restarted(bench.clone(), before);
        }
        let variant = variant.sized(&sized.lengths())?;
        let case = Case::of_record(&variant, &[self.routine], &record);
        let bench = if case.lengths == before.lengths {
            bench.clone()
        } else {
            let cases = std::slice::from_ref(&case);
            Outcome::of_routine(&variant, &bench.loaded, self.routine, cases)?.bench.into()
        };
        self.restarted(bench, &case)
    }

    fn restarted(&self, bench: Arc<Bench>, case: &Case) -> Result<Self, Error> {
        let fresh = Self::start(bench, self.listing.clone(), self.routine, case)?;
        let (breakpoints, watched) = (self.breakpoints.clone(), self.watched.clone());
        Ok(Self { breakpoints, watched, steps_by_line: self.steps_by_line, ..fresh })
    }

    fn start(
        bench: Arc<Bench>,
        listing: Arc<Listing>,
        routine: Phase,
        case: &Case,
    ) -> Result<Self, Error> {
        let missing = || Error::Unsuited(format!("it has no {} routine", routine.name()));
        bench.variant.routine(routine).ok_or_else(missing)?;
        // A second block is shown only if that is the one that fails.
        let [once, twice] =
            [Passes::One, Passes::Two].map(|it| bench.script_for(routine, it).starts(case));
        let is_second = once.1.is_ok() && twice.1.is_err();
        let (starts, outcome) = if is_second { twice } else { once };
        let own = starts.into_iter().filter(|start| start.call.routine == routine);
        let stages: Vec<_> = own.map(|start| (start.machine, start.limits)).collect();
        let (variant, kind) = (&bench.variant, bench.variant.kind());
        let shown = |answer: &[u8]| show(variant, routine, answer);
        let refuses = || {
            let forged = case.clone().forged("");
            bench.script_for(routine, Passes::One).trial(&forged).is_ok()
        };
        let expected = case.exchange(routine).map_or(&Expected::Unknown, |it| &it.expected);
        let (verdict, is_right) = match (outcome, expected) {
            (Err(Failure::Fault(error)), _) if stages.is_empty() => return Err(error),
            (Err(Failure::Fault(error)), _) => (error.to_string(), Some(false)),
            (Err(Failure::Misreport { text, .. } | Failure::Overrun { text, .. }), _) => {
                (text, Some(false))
            }
            (Err(Failure::Wrong { actual, .. }), _) => {
                let when = if is_second { " the second time" } else { "" };
                let right = case.expected(routine).unwrap_or(&actual);
                let (wrong, right) = contrast(variant, routine, &actual, right);
                (format!("gave {wrong}{when}, but {right} is right"), Some(false))
            }
            (Ok(_), Expected::Answer(right)) => {
                (format!("gave {}, which is right", shown(right)), Some(true))
            }
            (Ok(_), Expected::Refusal(_)) => ("refused the forgery".to_owned(), Some(true)),
            (Ok(_), _) if (kind, routine) == (Kind::Aead, Phase::Decrypt) && refuses() => {
                ("refused it as a forgery".to_owned(), None)
            }
            (Ok(trial), Expected::Unknown) => match trial.own_answers.get(&routine) {
                Some(own) => (format!("gave {}", shown(own)), None),
                None => ("returned".to_owned(), None),
            },
        };
        let (subject, debuggee) = (
            Subject::Routine(bench.clone(), case.clone()),
            Debuggee::with_call_stack(stages.into()),
        );
        Ok(Self {
            verdict: Some(verdict),
            is_right,
            ..Self::paused(subject, listing, routine, debuggee)
        })
    }

    /// The latest that it has sent through its USARTs, as text that is safe to show.
    pub fn serial(&self) -> String {
        let ahead = self.serial_end.saturating_sub(self.debuggee.serial_counts().0);
        serial::text_of(&self.serial[..self.serial.len().saturating_sub(ahead)])
    }

    /// The machine, before its next instruction.
    pub fn machine(&self) -> &Machine {
        self.debuggee.machine()
    }

    /// The cycles since the start of the routine.
    pub fn cycles(&self) -> Cycles {
        self.debuggee.elapsed()
    }

    /// Why it is here: a breakpoint, a write, or the routine's end with its result.
    pub fn status(&self) -> Option<&str> {
        let verdict = self.verdict.as_ref().filter(|_| self.is_over() && !self.is_edited());
        verdict.or(self.reason.as_ref()).map(String::as_str)
    }

    /// Whether the routine ends with the right answer for these inputs, where that is known.
    /// After an edit it is not.
    pub fn is_right(&self) -> Option<bool> {
        self.is_right.filter(|_| !self.is_edited())
    }

    /// Whether the routine has ended.
    pub fn is_over(&self) -> bool {
        self.has_ended || self.debuggee.passed_stop().is_some()
    }

    /// The routine.
    pub fn routine(&self) -> Phase {
        self.routine
    }

    /// The key, or the context if the key is prepared elsewhere.
    pub fn key(&self) -> &[u8] {
        self.trial().map_or(&[], |(_, case)| &case.key)
    }

    /// The routine's input blocks, or its other inputs one after another.
    pub fn input(&self) -> &[u8] {
        self.trial().map_or(&[], |(_, case)| case.input(self.routine))
    }

    /// The program.
    pub fn loaded(&self) -> &Loaded {
        match &self.subject {
            Subject::Routine(bench, _) => &bench.loaded,
            Subject::Program(loaded) => loaded,
        }
    }

    /// Its source or disassembly.
    pub fn listing(&self) -> &Listing {
        &self.listing
    }
}

fn suite(variant: &Variant, settings: &Settings) -> Result<Suite, Error> {
    Suite::on(variant, settings.device.unwrap_or(variant.device()), settings.sweep()?)
}
