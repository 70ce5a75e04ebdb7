//! The engine that runs ordinary instructions as fast as it can.
//!
//! It pays for a whole block out of its cycle budget as it enters it, so only taken jumps count
//! anything. It pauses before whatever might fault, stop, deepen the stack or set off a
//! peripheral, and leaves that instruction to the stepping engine. A time slice ends at the
//! peripherals' next event, so no interrupt is requested within one.
//!
//! It is threaded code: each of the [`superinstructions`] has a handler, which ends by calling the
//! next. An optimised build makes that call a jump, which the host predicts apart from the others.

mod core;
mod superinstructions;
#[cfg(test)]
mod tests;

use isa::{Pointer, WordAddress};

use self::core::{Engine, Exit};
use self::superinstructions::{ANY, Id};
use super::{State, TimeSlice};
use crate::decode::Decoded;
use crate::op::{Cost, Kind, Op};
use crate::semantics::execute;

/// The most handlers that call each other in a row. It bounds the stack where calls stay calls.
const MAX_CHAIN: u32 = 256;

/// Runs the superinstruction at the first of these entries, and then at most so many more.
type Handler = fn(&mut State, &mut Run, &[Entry], u32) -> Break;

/// What the engine needs at one word of flash.
#[derive(Clone, Copy, Debug)]
struct Entry {
    handler: Handler,
    op: Op,
    word: u32,
}

/// An entry for each operation, and a last one that traps.
fn entries(code: &Decoded) -> Vec<Entry> {
    let own = |(op, word): (&Op, u32)| match code.info(WordAddress(word)) {
        info if info.ending.is_some() || info.is_exit => Op::TRAP,
        _ => *op,
    };
    let ops: &[Op] = &Vec::from_iter(code.ops.iter().zip(0..).map(own));

    // Only a macro can count out constants. This one nests an array for each octal digit.
    macro_rules! octal {
        ($number:expr; []) => { handle::<{ superinstructions::or_any($number) }> };
        ($number:expr; [$rest:tt]) => { octal!($number; $rest 0 1 2 3 4 5 6 7) };
        ($number:expr; $rest:tt $($digit:literal)+) => {
            [$(octal!($number * 8 + $digit; $rest)),+]
        };
    }
    #[allow(clippy::identity_op, clippy::erasing_op)]
    static HANDLERS: [[[Handler; 8]; 8]; 8] = octal!(0; [[[[]]]]);
    const { assert!(superinstructions::COUNT <= 8 * 8 * 8) };

    let handler = |id| HANDLERS.as_flattened().as_flattened()[id];
    let words = ops.iter().zip(superinstructions::choose(ops)).chain([(&Op::TRAP, ANY)]).zip(0..);
    words.map(|((&op, id), word)| Entry { handler: handler(id), op, word }).collect()
}

/// An [`Entry`] for each word.
#[derive(Debug)]
pub(crate) struct Handlers(Vec<Entry>);

impl Handlers {
    /// The same, but a run ends when it is dispatched to one of `words`.
    #[allow(dead_code, reason = "only the native engine uses it")]
    pub fn pausing_at(&self, words: impl Iterator<Item = usize>) -> Self {
        let pause: Handler =
            |_, run, entries, _| run.break_at(entries[0].word as usize, Break::Paused);
        let mut entries = self.0.clone();
        words.for_each(|word| entries[word].handler = pause);
        Self(entries)
    }
}

/// A program, with a handler chosen for each word.
#[derive(Debug)]
pub(crate) struct Interpreter {
    pub code: Decoded,
    pub handlers: Handlers,
}

impl Interpreter {
    pub fn new(code: Decoded) -> Self {
        Self { handlers: Handlers(entries(&code)), code }
    }

    /// Runs some or all of `slice`.
    pub fn run(&self, state: &mut State, slice: TimeSlice) {
        self.run_with(&self.handlers, state, slice);
    }

    pub fn run_with(&self, Handlers(entries): &Handlers, state: &mut State, slice: TimeSlice) {
        let (code, granted) = (&self.code, state.sequencer.grant(slice.end));
        let (pc, end, map) = (state.sequencer.pc.index(), code.ops.len(), &state.bus.map);
        let [one, other] =
            slice.stops.map(|stop| stop.map_or(end, |stop| stop.word().index().min(end)));
        let mut run = Run {
            code,
            entries,
            to_first_stop: &entries[..=one.min(other)],
            to_second_stop: &entries[..=one.max(other)],
            pc,
            granted,
            budget: granted - code.block_cost(pc),
            sram_start: *map.sram().start(),
            sram_bytes: map.sram().end() - map.sram().start() + 1,
            plain_registers: map.registers().end.min(Pointer::X.low().number().into()),
        };
        while run.budget >= 0
            && let entries @ [first, ..] = run.entries_from(run.pc)
            && let Break::ChainEnded = (first.handler)(state, &mut run, entries, MAX_CHAIN)
        {
        }
        state.sequencer.spend(run.spent_before(run.pc), WordAddress(run.pc as u32), code.device);
    }
}

struct Run<'a> {
    code: &'a Decoded,
    entries: &'a [Entry],
    to_first_stop: &'a [Entry],
    to_second_stop: &'a [Entry],
    /// Up to date only at a [`Break`].
    pc: usize,
    granted: Cost,
    /// What is left of the cycle budget once the present block is paid for.
    budget: Cost,
    /// SRAM, from the memory map, in the form that is quickest to test.
    sram_start: u16,
    sram_bytes: u16,
    /// Data addresses below this are registers that are not part of a pointer.
    plain_registers: u16,
}

/// Why handlers have stopped calling each other.
enum Break {
    Paused,
    ChainEnded,
}

impl<'a> Run<'a> {
    /// The entries from `word` to the next stop. The last is never run, so the bounds check
    /// that every handler makes is also the check for a stop.
    #[inline(always)]
    fn entries_from(&self, word: usize) -> &'a [Entry] {
        if word < self.to_first_stop.len() {
            &self.to_first_stop[word..]
        } else if word < self.to_second_stop.len() {
            &self.to_second_stop[word..]
        } else {
            self.entries.get(word..).unwrap_or_default()
        }
    }

    /// What has run, with `pc` next. The rest of its block has been paid for too.
    fn spent_before(&self, pc: usize) -> Cost {
        self.granted - self.budget - self.code.block_cost(pc)
    }

    #[cold]
    #[inline(always)]
    fn break_at(&mut self, pc: usize, reason: Break) -> Break {
        self.pc = pc;
        reason
    }
}

fn handle<const ID: Id>(state: &mut State, run: &mut Run, entries: &[Entry], chain: u32) -> Break {
    // One bounds check for all the operations: an exit between them would keep their flags live.
    if entries.len() <= const { superinstructions::length(ID) } {
        let pc = entries.first().map_or(run.pc, |first| first.word as usize);
        return run.break_at(pc, Break::Paused);
    }
    let mut engine = Engine { state, run, first: &entries[0], advanced: 0 };
    let outcome = execute_all::<ID>(&mut engine, entries);
    let (pc, advanced) = (engine.word(), engine.advanced);
    match outcome {
        Ok(()) => dispatch(state, run, pc, entries.get(advanced..).unwrap_or_default(), chain),
        Err(Exit::Pause) => run.break_at(pc, Break::Paused),
        Err(Exit::Jump { target, cost }) => {
            run.budget -= cost;
            if run.budget < 0 {
                return run.break_at(target, Break::Paused);
            }
            dispatch(state, run, target, run.entries_from(target), chain)
        }
    }
}

#[inline(always)]
fn dispatch(state: &mut State, run: &mut Run, pc: usize, entries: &[Entry], chain: u32) -> Break {
    match (entries.first(), chain - 1) {
        (None, _) | (_, 0) => run.break_at(pc, Break::ChainEnded),
        (Some(next), chain) => (next.handler)(state, run, entries, chain),
    }
}

#[inline(always)]
fn execute_all<const ID: Id>(engine: &mut Engine, entries: &[Entry]) -> Result<(), Exit> {
    if ID == ANY {
        return execute_any(engine, &entries[0].op);
    }
    macro_rules! places {
        ($($place:literal)+) => {$(
            if let Some(kind) = const { superinstructions::kinds(ID)[$place] } {
                execute_known(engine, kind, &entries[$place].op)?;
            }
        )+};
    }
    const { assert!(superinstructions::LONGEST == 5) };
    places!(0 1 2 3 4);
    Ok(())
}

// Inlining is not forced on these two. An unoptimised build would copy the whole instruction set
// into every place of every handler, and keep its temporaries on the stack all through a chain.
#[inline]
fn execute_any(engine: &mut Engine, op: &Op) -> Result<(), Exit> {
    execute(engine, op.kind, op)
}

#[inline]
fn execute_known(engine: &mut Engine, kind: Kind, op: &Op) -> Result<(), Exit> {
    execute(engine, kind, op)
}
