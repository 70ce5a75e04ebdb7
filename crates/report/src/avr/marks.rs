//! What qualifies a row's figures, as one-character marks or as words.

use workbench::{KeySchedule, Kind, Measurement, Reference, Results, TimingVerdict};

struct Mark {
    sign: char,
    word: &'static str,
    /// What it says of a block cipher.
    meaning: &'static str,
    /// The same in words that suit any kind, where those do not.
    in_general: Option<&'static str>,
    holds: fn(&Measurement) -> bool,
}

const fn mark(
    (sign, word): (char, &'static str),
    meaning: &'static str,
    holds: fn(&Measurement) -> bool,
) -> Mark {
    Mark { sign, word, meaning, in_general: None, holds }
}

/// These are praise. Every other mark is a caveat.
const PRAISE: [char; 2] = ['*', 'c'];

const MARKS: &[Mark] = &[
    mark(
        ('*', "unbeaten"),
        "no other row of its cipher beats it on cycles per block, flash and SRAM",
        |_| true,
    )
    .or("no other row of its algorithm beats it on speed, flash and SRAM"),
    mark(('k', "prepared key"), "the key schedule runs once, and is not part of encrypt", |row| {
        row.key_schedule == KeySchedule::Setup
    })
    .or("the setup runs once, and its cycles are counted apart"),
    mark(('x', "key not timed"), "the key schedule runs elsewhere, and is in no figure", |row| {
        row.key_schedule == KeySchedule::External
    })
    .or("its context is prepared elsewhere, and that is in no figure"),
    mark(('s', "presliced"), "the harness slices the operands, and that is in no figure", |row| {
        row.sliced_by_harness
    }),
    mark(
        ('r', "random bytes"),
        "draws random bytes; the generator's own time is in no figure",
        |row| row.random_bytes.is_some(),
    ),
    mark(('v', "vectors only"), "checked against its config's vectors only", |row| {
        row.checked.against == Reference::Vectors
    }),
    mark(('=', "same_as"), "checked against the program of its config's `same_as`", |row| {
        row.checked.against == Reference::SameAs
    }),
    mark(('c', "constant time"), "proved to take the same cycles for every key and block", |row| {
        row.timing == TimingVerdict::Constant
    })
    .or("proved to take the same cycles for all secret inputs, at each length measured"),
    mark(('?', "timing unproven"), "constant time is unproven; `timing` says why", |row| {
        row.timing == TimingVerdict::Unproven
    }),
    // Other kinds have lengths and public inputs, on which their cycles may depend.
    mark(('~', "time varies"), "cycles depend on the input; the most seen is shown", |row| {
        row.timing == TimingVerdict::Varies || row.kind == Kind::Block && row.cycles_range.is_some()
    }),
    mark(
        ('>', "may be slower"),
        "loads from flash or EEPROM, at the least cost that the manual allows; a chip may be slower",
        |row| row.cycles_are_a_lower_bound,
    ),
    mark(
        ('+', "may be larger"),
        "may reach more flash or SRAM than is counted, so its bytes are a lower bound",
        |row| !(row.flash.exact && row.sram.exact),
    ),
    mark(('B', "OVER BUDGET"), "over its config's budget", |row| !row.over_budget.is_empty()),
    mark(('!', "has warnings"), "`run` prints them on standard error", |row| {
        !row.warnings.is_empty()
    }),
];

impl Mark {
    const fn or(self, in_general: &'static str) -> Self {
        Self { in_general: Some(in_general), ..self }
    }

    fn applies(&self, row: &Measurement, results: &Results) -> bool {
        (self.holds)(row) && (self.sign != '*' || results.is_unbeaten(row))
    }

    fn explained(&self, results: &Results) -> Option<String> {
        Some(format!("{}: {}.", self.word, self.in_use(results)?.0))
    }

    /// Its meaning for the rows that have it, and their names.
    fn in_use(&self, results: &Results) -> Option<(&'static str, String)> {
        let rows = Vec::from_iter(results.measurements().filter(|row| self.applies(row, results)));
        let in_general = self.in_general.filter(|_| rows.iter().any(|row| row.kind != Kind::Block));
        let names = Vec::from_iter(rows.iter().map(|row| row.variant.as_str())).join(", ");
        (!rows.is_empty()).then(|| (in_general.unwrap_or(self.meaning), names))
    }
}

/// The marks that a row has in its table.
pub fn of(row: &Measurement, results: &Results) -> String {
    MARKS.iter().filter(|mark| mark.applies(row, results)).map(|mark| mark.sign).collect()
}

/// A line for each mark that some row has.
pub(crate) fn legend(results: &Results) -> Vec<String> {
    let line = |mark: &Mark| Some(format!("{} {}", mark.sign, mark.in_use(results)?.0));
    MARKS.iter().filter_map(line).collect()
}

/// For a table with no marks, a line for each caveat that names its rows.
pub(crate) fn caveats(results: &Results) -> Vec<String> {
    let caveats = MARKS.iter().filter(|mark| !PRAISE.contains(&mark.sign));
    let used = caveats.filter_map(|mark| mark.in_use(results));
    used.map(|(meaning, names)| format!("{names}: {meaning}")).collect()
}

/// The marks that a row has, as words.
pub(crate) fn words(row: &Measurement, results: &Results) -> Vec<&'static str> {
    MARKS.iter().filter(|mark| mark.applies(row, results)).map(|mark| mark.word).collect()
}

/// A line for each of those words that some row has.
pub(crate) fn word_legend(results: &Results) -> Vec<String> {
    MARKS.iter().filter_map(|mark| mark.explained(results)).collect()
}

/// The caveats that a table with a column for the setup does not show by itself.
fn unseen_caveats() -> impl DoubleEndedIterator<Item = &'static Mark> {
    MARKS.iter().filter(|mark| !PRAISE.contains(&mark.sign) && mark.sign != 'k')
}

/// What a reader of `row`'s figures must know, the gravest first: a word or two, and what they mean.
pub fn caveats_of(row: &Measurement) -> Vec<(&'static str, &'static str)> {
    let meaning =
        |it: &Mark| it.in_general.filter(|_| row.kind != Kind::Block).unwrap_or(it.meaning);
    unseen_caveats()
        .rev()
        .filter(|mark| (mark.holds)(row))
        .map(|it| (it.word, meaning(it)))
        .collect()
}

pub(crate) fn caveat_legend(results: &Results) -> Vec<String> {
    unseen_caveats().filter_map(|mark| mark.explained(results)).collect()
}
