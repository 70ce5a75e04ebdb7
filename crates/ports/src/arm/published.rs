//! The paper's figures, which its authors measured on chips, for 80-bit keys.

use serde::Serialize;

use super::Form::{self, Masked, Neon, NeonMasked, Plain};
use super::Scenario::{self, Cbc128, Ctr16, Ctr128};
use super::{Cpu, KeySize, Selection};

pub const PAPER: &str = "Reis, Aranha and López, \"PRESENT Runs Fast\", CHES 2017";

/// A row of one of the paper's tables.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Published {
    /// Our variant of the same kind.
    pub variant: String,
    /// The name of its [`Form`].
    pub form: &'static str,
    /// The name of its [`Scenario`].
    pub scenario: &'static str,
    /// The processor, as GCC names it.
    pub cpu: &'static str,
    /// Always `published`.
    pub basis: &'static str,
    /// The size of the authors' code.
    pub code_bytes: u64,
    /// The sum of the table's cycles.
    pub measured_cycles: u64,
    /// The part of that which is the key schedule.
    pub setup_cycles: Option<u64>,
    /// The paper and the table.
    pub source: String,
    /// A doubt about the figures.
    pub note: Option<&'static str>,
}

/// The paper's processors. A table with fewer rows has the last ones.
const CPUS: [&str; 6] =
    ["cortex-m0plus", "cortex-m3", "cortex-m4", "cortex-a7", "cortex-a15", "cortex-a53"];

/// A table's number, and its rows as printed: bytes, then each column of cycles.
type Part = (u8, Scenario, Form, &'static [&'static [u64]]);

#[rustfmt::skip]
const TABLES: [Part; 8] = [
    (2, Cbc128, Plain, &[
        &[1436, 6381, 46429, 23445], &[1320, 5043, 29442, 16291], &[1328, 3464, 22993, 11731],
        &[2732, 3232, 21027, 10657], &[1792, 1740, 14780, 7050], &[2484, 1554, 13583, 3726],
    ]),
    (2, Cbc128, Masked, &[
        &[8056, 7145, 332079, 204690], &[7048, 4628, 197601, 122521], &[9216, 3413, 186556, 100417],
        &[9248, 2657, 116004, 64041], &[9248, 1894, 59474, 29130], &[8452, 1943, 39983, 12848],
    ]),
    (3, Ctr16, Plain, &[
        &[2524, 3183], &[2476, 2116], &[2612, 1599], &[2456, 1708], &[2456, 960], &[2536, 1052],
    ]),
    (3, Ctr16, Masked, &[
        &[12392, 21744], &[9728, 12387], &[11012, 11096],
        &[13322, 7482], &[13322, 3688], &[18028, 3681],
    ]),
    (4, Ctr128, Plain, &[
        &[2524, 6381, 47884], &[2476, 5043, 31830], &[2612, 3464, 26785],
        &[2456, 2732, 27161], &[2456, 1740, 14169], &[2536, 1554, 7406],
    ]),
    (5, Ctr128, Masked, &[
        &[12392, 7145, 345619], &[9728, 4628, 205244], &[11012, 3413, 192454],
        &[13322, 2657, 119542], &[13322, 1894, 58635], &[18028, 1943, 23207],
    ]),
    (4, Ctr128, Neon, &[&[2798, 2299, 14274], &[2798, 1533, 8083], &[3908, 1552, 7322]]),
    (5, Ctr128, NeonMasked, &[&[2798, 2671, 76286], &[2798, 1948, 28633], &[3908, 1941, 28343]]),
];

const REPEATED_SIZES: &str =
    "The paper's masked NEON sizes are those of its unmasked code, so probably a misprint.";

/// The rows that go beside `selection`.
pub fn beside(selection: &Selection) -> Vec<Published> {
    let has_cpu = |name| {
        selection.cpus.is_empty() || selection.cpus.iter().any(|&cpu| Cpu::name(cpu) == name)
    };
    let mut found = Vec::new();
    for (table, scenario, form, rows) in TABLES {
        if !selection.keys().contains(&KeySize::Bits80)
            || !selection.scenarios().contains(&scenario)
            || !selection.builds().iter().any(|build| build.0 == form)
        {
            continue;
        }
        let rows = CPUS[CPUS.len() - rows.len()..].iter().zip(rows);
        found.extend(rows.filter(|(cpu, _)| has_cpu(**cpu)).map(|(cpu, figures)| Published {
            variant: KeySize::Bits80.variant(form),
            form: form.name(),
            scenario: scenario.name(),
            cpu,
            basis: "published",
            code_bytes: figures[0],
            measured_cycles: figures[1..].iter().sum(),
            setup_cycles: scenario.counts_key_schedule().then(|| figures[1]),
            source: format!("{PAPER}, Table {table}"),
            note: (form == NeonMasked).then_some(REPEATED_SIZES),
        }));
    }
    found
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_selection_picks_the_rows_and_their_cycles_are_summed() {
        let mut selection = Selection::default();
        assert_eq!(beside(&selection).len(), 42);
        (selection.cpus, selection.forms) = (vec![Cpu::A7], vec![Neon]);
        let [row] = &beside(&selection)[..] else { panic!("not one row") };
        assert_eq!((row.cpu, row.code_bytes, row.measured_cycles), ("cortex-a7", 2798, 16573));
        selection.keys = vec![KeySize::Bits128];
        assert_eq!(beside(&selection), []);
    }
}
