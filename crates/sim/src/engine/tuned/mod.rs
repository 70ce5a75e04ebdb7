//! The engine that runs long stretches of ordinary instructions as fast as it can.
//!
//! It counts cycles only at taken jumps (see [`Cost`]). It pauses before anything that might
//! fault, stop or set a record, and leaves that instruction to the stepping engine.
//!
//! Each of the [`phrases`] is a function, which ends by calling the next. An optimised build makes
//! that call a jump, and the host predicts each such jump apart.

mod core;
mod phrases;
#[cfg(test)]
mod tests;

use isa::{ByteAddress, Cycles, WordAddress};

use self::core::{Engine, Exit};
use self::phrases::Phrase;
use crate::op::{Kind, Op};
use crate::program::{Cost, Decoded, cost};
use crate::semantics::execute;
use crate::state::State;

/// The most cycles in one stretch, so that they fit in half a [`Cost`].
const MAX_STRETCH: Cycles = Cycles(1 << 30);

/// The most phrases that call each other in a row. It bounds the stack where calls stay calls.
const MAX_CHAIN: u32 = 256;

/// Runs the phrase at the first of these entries, and then at most so many more.
type Code = fn(&mut State, &mut Stretch, &[Entry], u32) -> Break;

/// What the engine needs at one word of flash.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Entry {
    code: Code,
    op: Op,
    word: u32,
}

/// An entry for each operation, and one to end them.
pub(crate) fn entries(ops: &[Op]) -> Vec<Entry> {
    // Only a macro can count out constants. This one nests an array for each octal digit.
    macro_rules! octal {
        ($number:expr; []) => { run_phrase::<{ phrases::or_any($number) }> };
        ($number:expr; [$rest:tt]) => { octal!($number; $rest 0 1 2 3 4 5 6 7) };
        ($number:expr; $rest:tt $($digit:literal)+) => {
            [$(octal!($number * 8 + $digit; $rest)),+]
        };
    }
    #[allow(clippy::identity_op, clippy::erasing_op)]
    static CODE: [[[Code; 8]; 8]; 8] = octal!(0; [[[[]]]]);
    const { assert!(phrases::COUNT <= 8 * 8 * 8) };

    let code = |phrase| CODE.as_flattened().as_flattened()[phrase];
    let words = ops.iter().zip(phrases::choose(ops)).chain([(&Op::TRAP, phrases::ANY)]).zip(0..);
    words.map(|((&op, phrase), word)| Entry { code: code(phrase), op, word }).collect()
}

/// Runs until it has to pause, which it does before either of `stops`.
pub(crate) fn run(
    state: &mut State,
    program: &Decoded,
    stops: [Option<ByteAddress>; 2],
    max_cycles: Cycles,
) {
    let budget = cost((max_cycles - state.cycles).min(MAX_STRETCH), u32::MAX);
    let (pc, device) = (state.pc.index(), program.device);
    let end = program.ops.len();
    let [one, other] = stops.map(|stop| stop.map_or(end, |stop| stop.word().index().min(end)));
    let mut stretch = Stretch {
        program,
        to_first_stop: &program.entries[..=one.min(other)],
        to_second_stop: &program.entries[..=one.max(other)],
        pc,
        fuel: budget - program.ahead_of(pc),
        sram_start: device.sram_start,
        sram_bytes: device.sram_bytes(),
    };
    while stretch.fuel >= 0
        && let entries @ [first, ..] = stretch.entries_from(stretch.pc)
        && let Break::ChainEnded = (first.code)(state, &mut stretch, entries, MAX_CHAIN)
    {}
    let Stretch { pc, fuel, .. } = stretch;
    let spent = budget - fuel - program.ahead_of(pc);
    state.pc = device.step(WordAddress(pc as u32), 0);
    state.cycles += Cycles((spent >> 32) as u64);
    state.instructions += u64::from(spent as u32);
}

struct Stretch<'a> {
    program: &'a Decoded,
    to_first_stop: &'a [Entry],
    to_second_stop: &'a [Entry],
    /// Up to date only at a [`Break`].
    pc: usize,
    /// What is left of the budget once the current straight run is paid for.
    fuel: Cost,
    sram_start: u16,
    sram_bytes: u16,
}

/// Why phrases have stopped calling each other.
enum Break {
    Paused,
    ChainEnded,
}

impl<'a> Stretch<'a> {
    /// The entries from `word` to the next stop. The last is never run, so stops cost nothing.
    #[inline(always)]
    fn entries_from(&self, word: usize) -> &'a [Entry] {
        if word < self.to_first_stop.len() {
            &self.to_first_stop[word..]
        } else if word < self.to_second_stop.len() {
            &self.to_second_stop[word..]
        } else {
            self.program.entries.get(word..).unwrap_or_default()
        }
    }

    #[cold]
    #[inline(always)]
    fn break_at(&mut self, pc: usize, reason: Break) -> Break {
        self.pc = pc;
        reason
    }
}

fn run_phrase<const PHRASE: Phrase>(
    state: &mut State,
    stretch: &mut Stretch,
    entries: &[Entry],
    chain: u32,
) -> Break {
    // With this one check of bounds, no way out lies between the operations to need their flags.
    if entries.len() <= const { phrases::length(PHRASE) } {
        let pc = entries.first().map_or(stretch.pc, |first| first.word as usize);
        return stretch.break_at(pc, Break::Paused);
    }
    let mut engine = Engine { state, stretch, first: &entries[0], advanced: 0 };
    let outcome = execute_phrase::<PHRASE>(&mut engine, entries);
    let (pc, advanced) = (engine.pc(), engine.advanced);
    match outcome {
        Ok(()) => go_on(state, stretch, pc, entries.get(advanced..).unwrap_or_default(), chain),
        Err(Exit::Pause) => stretch.break_at(pc, Break::Paused),
        Err(Exit::Jump { target, toll }) => {
            stretch.fuel -= toll;
            if stretch.fuel < 0 {
                return stretch.break_at(target, Break::Paused);
            }
            go_on(state, stretch, target, stretch.entries_from(target), chain)
        }
    }
}

#[inline(always)]
fn go_on(
    state: &mut State,
    stretch: &mut Stretch,
    pc: usize,
    entries: &[Entry],
    chain: u32,
) -> Break {
    match (entries.first(), chain - 1) {
        (None, _) | (_, 0) => stretch.break_at(pc, Break::ChainEnded),
        (Some(next), chain) => (next.code)(state, stretch, entries, chain),
    }
}

#[inline(always)]
fn execute_phrase<const PHRASE: Phrase>(
    engine: &mut Engine,
    entries: &[Entry],
) -> Result<(), Exit> {
    if PHRASE == phrases::ANY {
        return execute_any(engine, &entries[0].op);
    }
    macro_rules! places {
        ($($place:literal)+) => {$(
            if let Some(kind) = const { phrases::kinds(PHRASE)[$place] } {
                execute_known(engine, kind, &entries[$place].op)?;
            }
        )+};
    }
    const { assert!(phrases::LONGEST == 5) };
    places!(0 1 2 3 4);
    Ok(())
}

// Inlining is not forced on these two. An unoptimised build would copy the whole instruction set
// into every place of every phrase, and keep its temporaries on the stack all through a chain.
#[inline]
fn execute_any(engine: &mut Engine, op: &Op) -> Result<(), Exit> {
    execute(engine, op.kind, op)
}

#[inline]
fn execute_known(engine: &mut Engine, kind: Kind, op: &Op) -> Result<(), Exit> {
    execute(engine, kind, op)
}
