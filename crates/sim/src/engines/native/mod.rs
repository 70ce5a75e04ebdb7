//! The engine that translates hot code to the host's, through Cranelift.
//!
//! A program starts on the interpreter, which is sampled once it has run for a while. When the hot
//! blocks have taken as long as translating them would, they all become one host function. Its
//! machines share that, and it is made again if other code turns hot.
//!
//! Like the interpreter, it has no rare cases. It runs within a time slice, and returns before
//! anything that might fault, stop, deepen the stack or set off a peripheral.

mod cell;
mod emit;
mod executable;
mod plan;
mod profile;
mod segment;
mod translation;
mod value;
mod writer;

use std::collections::BTreeSet;
use std::fmt;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicU64, AtomicUsize};
use std::sync::{Mutex, OnceLock, PoisonError};

use isa::{Cycles, Instruction, WordAddress};

use self::profile::{Profile, SAMPLE_PERIOD};
use self::translation::MARGIN;
pub(crate) use self::translation::Translation;
use super::interpreter::{Handlers, Interpreter};
use super::{Engine, State, TimeSlice};
use crate::op::cycles_of;

/// A program is not even sampled until it has run for this long, on all its machines together.
const WARM_UP: u64 = 1 << 20;
/// Earlier translations are kept, since other threads may be running them.
const MOST_TRANSLATIONS: usize = 24;
/// Going into native code and out takes as long as interpreting this many cycles.
const CROSSING: i64 = 32;

/// A program's translations, and what decides on the next.
#[derive(Default)]
pub(crate) struct Native {
    warmth: AtomicU64,
    profile: Mutex<Profile>,
    /// `None` is one that the host refused, after which no more are tried.
    translations: [OnceLock<Option<Tier>>; MOST_TRANSLATIONS],
    count: AtomicUsize,
}

/// A translation, and how the interpreter leads into it.
struct Tier {
    translation: Translation,
    is_translated: Vec<bool>,
    /// The interpreter's, with a pause at each block.
    handlers: Handlers,
}

/// It belongs to the thread and not to a machine, so that many short runs are sampled as one.
#[derive(Clone, Copy)]
struct Sampler {
    /// How much more to interpret before the next sample.
    left: i64,
    /// How many cycles native code has gained lately. In debt, it waits for the next sample.
    credit: i64,
    jitter: u64,
}

thread_local! {
    static SAMPLER: std::cell::Cell<Sampler> = const { std::cell::Cell::new(Sampler { left: 0, credit: 0, jitter: 0 }) };
}

impl Native {
    /// Runs some or all of `slice`.
    pub fn run(
        &self,
        interpreter: &Interpreter,
        state: &mut State,
        slice: TimeSlice,
        engine: Engine,
    ) {
        if engine == Engine::Native {
            self.translate_all(interpreter, slice);
        } else if self.warmth.load(Relaxed) < WARM_UP {
            let before = state.sequencer.cycles;
            interpreter.run(state, slice.up_to(before + Cycles(WARM_UP)));
            self.warmth.fetch_add((state.sequencer.cycles - before).0, Relaxed);
            return;
        }
        let (mut sampler, before) = (SAMPLER.get(), state.sequencer.cycles);
        let translation = self.latest().filter(|it| it.suits(slice));
        if translation.is_some() && slice.end <= before + MARGIN {
            // Stepping through these last cycles is quicker than trying to start a block at each.
            return;
        }
        let entered = translation.filter(|_| engine == Engine::Native || sampler.credit >= 0);

        if entered.is_none_or(|it| !it.can_enter(state)) {
            // It pays for whole blocks, so a sample is of one that is about to start.
            let block = cycles_of(interpreter.code.block_cost(state.sequencer.pc.index()));
            let sample = slice.up_to(before + block + Cycles(sampler.left.max(0) as u64));
            interpreter.run_with(
                entered.map_or(&interpreter.handlers, |it| &it.handlers),
                state,
                sample,
            );
            sampler.left -= (state.sequencer.cycles - before).0 as i64;
        }
        if let Some(Tier { translation, .. }) = entered.filter(|it| it.can_enter(state)) {
            let gain = translation.run(&interpreter.code, state, slice.end).0 as i64 - CROSSING;
            sampler.credit = (sampler.credit + gain).min(SAMPLE_PERIOD as i64);
            sampler.left -= CROSSING;
        }
        if sampler.left <= 0 {
            // An even period could keep step with a loop, and miss most of it.
            sampler.jitter = (sampler.jitter + 633) % SAMPLE_PERIOD;
            sampler.left = (SAMPLE_PERIOD / 2 + sampler.jitter) as i64;
            sampler.credit = sampler.credit.max(0);
            let word = state.sequencer.pc.index();
            if translation.is_none_or(|it| !it.has(word)) {
                self.sample(interpreter, word, slice);
            }
        }
        SAMPLER.set(sampler);
    }

    /// Whether some of the program has been translated.
    pub fn has_translation(&self) -> bool {
        self.latest().is_some()
    }

    fn latest(&self) -> Option<&Tier> {
        self.translations[self.count.load(Acquire).checked_sub(1)?].get()?.as_ref()
    }

    /// The number of the next translation, if there may be another.
    fn next(&self) -> Option<usize> {
        let count = self.count.load(Acquire);
        (count == 0 || count < MOST_TRANSLATIONS && self.has_translation()).then_some(count)
    }

    #[inline(never)]
    fn sample(&self, interpreter: &Interpreter, word: usize, slice: TimeSlice) {
        // While one thread translates, the others go on interpreting.
        if let Ok(mut profile) = self.profile.try_lock()
            && let Some(number) = self.next()
        {
            profile.stops.extend(slice.stop_words());
            if let Some(words) = profile.add(&interpreter.code, word, number) {
                self.translate(interpreter, &words, number);
            }
        }
    }

    fn translate_all(&self, interpreter: &Interpreter, slice: TimeSlice) {
        let wanted = || self.next().filter(|_| self.latest().is_none_or(|it| !it.suits(slice)));
        if wanted().is_some() {
            let mut profile = self.profile.lock().unwrap_or_else(PoisonError::into_inner);
            let (Some(number), code) = (wanted(), &interpreter.code) else { return };
            profile.stops.extend(slice.stop_words());
            let length = |word| {
                code.info(WordAddress(word as u32)).instruction.map_or(1, Instruction::words)
            };
            let starts =
                std::iter::successors(Some(0), |&word| Some(word + usize::from(length(word))));
            let words = profile.blocks(code, starts.take_while(|&word| word < code.ops.len()));
            self.translate(interpreter, &words, number);
        }
    }

    fn translate(&self, interpreter: &Interpreter, words: &BTreeSet<usize>, number: usize) {
        self.translations[number].get_or_init(|| Tier::new(interpreter, words));
        self.count.store(number + 1, Release);
    }
}

impl Tier {
    fn new(interpreter: &Interpreter, words: &BTreeSet<usize>) -> Option<Self> {
        let translation = Translation::new(&interpreter.code, words, None)?;
        let all = 0..interpreter.code.ops.len();
        let is_translated = all.clone().map(|word| words.contains(&word)).collect();
        let handlers =
            interpreter.handlers.pausing_at(all.filter(|&word| translation.has_block_at(word)));
        Some(Self { translation, is_translated, handlers })
    }

    fn has(&self, word: usize) -> bool {
        self.is_translated.get(word) == Some(&true)
    }

    fn suits(&self, slice: TimeSlice) -> bool {
        !slice.stop_words().any(|word| self.has(word))
    }

    fn can_enter(&self, state: &State) -> bool {
        self.translation.has_block_at(state.sequencer.pc.index())
    }
}

impl TimeSlice {
    fn up_to(self, end: Cycles) -> Self {
        Self { end: self.end.min(end), ..self }
    }

    fn stop_words(self) -> impl Iterator<Item = usize> {
        self.stops.into_iter().flatten().map(|stop| stop.word().index())
    }
}

impl fmt::Debug for Native {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Native").field("translations", &self.count).finish_non_exhaustive()
    }
}
