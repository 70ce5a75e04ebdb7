//! Superinstructions: short sequences of operations that the interpreter runs as one.
//!
//! Dispatch is the dearest part of running an operation, and a superinstruction is dispatched
//! once. Its handler is [`execute`](crate::semantics::execute) for each kind in turn, from which
//! the compiler drops the flags that are overwritten before anything can see them.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use crate::op::Kind::{self, *};
use crate::op::Op;

/// A superinstruction's number, counted through [`PATTERNS`].
pub type Id = usize;

/// One operation of any kind, which takes a second dispatch.
pub const ANY: Id = 0;

pub const LONGEST: usize = 5;

/// A choice of kinds for each place. Every combination of them is a superinstruction.
///
/// An instruction of two words may come only last.
type Pattern = &'static [&'static [Kind]];

const MOVE: &[Kind] = &[Mov, Movw, Ldi, Ldd, LdInc, Std, StInc];
const COMPUTE: &[Kind] = &[Add, Adc, Subi, And, Andi, Or, Eor, Lsr, Swap];
const BRANCH: &[Kind] = &[Breq, Brne, Brcs, Brcc, Brlt, Brge];
const ON_ZERO: &[Kind] = &[Breq, Brne];

#[rustfmt::skip]
const PATTERNS: &[Pattern] = &[
    &[],

    // One operation, with no second dispatch.
    &[MOVE], &[COMPUTE], &[BRANCH],
    &[&[Sub, Sbc, Sbci, Cp, Cpc, Cpi, Adiw, Sbiw, Inc, Dec, Neg, Mul]],
    &[&[Ori, Clr, Com, Asr, Ror, Bst, Bld]],
    &[&[LdDec, Lds, StDec, Sts, Push, Pop, Lpm, LpmInc, In, Out]],
    &[&[LdsIo, Sbic, Sbis, Bclr]],
    &[&[Cpse, Sbrc, Sbrs, Jump, Rcall, Call, Icall, Ret]],

    // The pairs that ciphers are made of. Any others are left to native code.
    &[&[Mov, Ldd, LdInc, Eor], &[Mov, Eor, And, Andi]],

    // Arithmetic and logic on several bytes.
    &[&[Add, Adc], &[Adc], &[Adc]],
    &[&[Add, Adc], &[Adc], &[Adc], &[Adc]],
    &[&[Add, Adc], &[Adc], &[Adc], &[Adc], &[Adc]],
    &[&[Sub, Sbc], &[Sbc]],
    &[&[Sub, Sbc], &[Sbc], &[Sbc], &[Sbc]],
    &[&[Subi], &[Sbci]],
    &[&[Subi], &[Sbci], &[Sbci], &[Sbci]],
    &[&[Lsr, Asr, Ror], &[Ror]],
    &[&[Lsr, Asr, Ror], &[Ror], &[Ror], &[Ror]],
    &[&[Eor], &[Eor], &[Eor], &[Eor]],
    &[&[And], &[And], &[And], &[And]],
    &[&[Or], &[Or], &[Or], &[Or]],
    &[&[Com], &[Com]],
    &[&[Mul], &[Movw, Add]],
    &[&[Mul], &[Add], &[Adc]],
    &[&[Bst], &[Bld]],

    // Moving several bytes.
    &[&[Mov], &[Mov], &[Mov], &[Mov]],
    &[&[Movw], &[Movw], &[Movw], &[Movw]],
    &[&[Ldi], &[Ldi], &[Ldi], &[Ldi]],
    &[&[Ldd], &[Ldd], &[Ldd], &[Ldd]],
    &[&[Std], &[Std], &[Std], &[Std]],
    &[&[Push], &[Push]],
    &[&[Push], &[Push], &[Push], &[Push]],
    &[&[Pop], &[Pop, Ret]],
    &[&[Pop], &[Pop], &[Pop], &[Pop]],

    // Indexing a table.
    &[&[Mov], &[Lpm]],
    &[&[Subi], &[Sbci], &[Ldd, Std, Lpm]],
    &[&[Add], &[Adc], &[Ldd, Std, Lpm]],
    &[&[Movw], &[Add], &[Adc]],
    &[&[Movw], &[Subi], &[Sbci]],

    // Deciding.
    &[&[Cp, Cpi], BRANCH],
    &[&[Cp, Cpi], &[Cpc], BRANCH],
    &[&[Cp, Cpi], &[Cpc], &[Cpc], &[Cpc], BRANCH],
    &[&[Dec, Subi, Sbiw, And], ON_ZERO],
    &[&[Subi], &[Sbci], &[Brne, Brcc]],
    &[&[Cpse, Sbrc, Sbrs], &[Jump, Eor, Ori]],
    &[ON_ZERO, &[Jump]],
];

/// How many superinstructions there are.
pub const COUNT: usize = {
    let (mut count, mut index) = (0, 0);
    while index < PATTERNS.len() {
        count += combinations(PATTERNS[index]);
        index += 1;
    }
    count
};

const fn combinations(pattern: Pattern) -> usize {
    match pattern {
        [] => 1,
        [first, rest @ ..] => first.len() * combinations(rest),
    }
}

/// The kinds in a superinstruction. [`ANY`] names none.
pub const fn kinds(id: Id) -> [Option<Kind>; LONGEST] {
    let mut kinds = [None; LONGEST];
    let (mut number, mut patterns) = (id, PATTERNS);
    while let [pattern, rest @ ..] = patterns {
        if number < combinations(pattern) {
            let mut place = 0;
            while place < pattern.len() {
                kinds[place] = Some(pattern[place][number % pattern[place].len()]);
                number /= pattern[place].len();
                place += 1;
            }
            break;
        }
        (number, patterns) = (number - combinations(pattern), rest);
    }
    kinds
}

/// How many operations a superinstruction runs.
pub const fn length(id: Id) -> usize {
    let (kinds, mut length) = (kinds(id), 1);
    while length < LONGEST && kinds[length].is_some() {
        length += 1;
    }
    length
}

/// `number`, if a superinstruction has it, and else [`ANY`].
pub const fn or_any(number: usize) -> Id {
    if number < COUNT { number } else { ANY }
}

/// The superinstruction at each word, chosen so that straight code takes the fewest dispatches.
///
/// They overlap, so a jump may land anywhere.
pub fn choose(ops: &[Op]) -> Vec<Id> {
    static BY_KINDS: LazyLock<FxHashMap<[Option<Kind>; LONGEST], Id>> =
        LazyLock::new(|| (0..COUNT).map(|id| (kinds(id), id)).collect());
    let mut chosen = vec![ANY; ops.len()];
    let mut needed_from = vec![0u32; ops.len() + 1];
    for word in (0..ops.len()).rev() {
        let (mut kinds, mut fewest) = ([None; LONGEST], needed_from[word + 1]);
        for (place, op) in ops[word..].iter().take(LONGEST).enumerate() {
            kinds[place] = Some(op.kind);
            let needed = needed_from[word + place + 1];
            if needed <= fewest
                && let Some(&id) = BY_KINDS.get(&kinds)
            {
                (chosen[word], fewest) = (id, needed);
            }
        }
        needed_from[word] = fewest + 1;
    }
    chosen
}
