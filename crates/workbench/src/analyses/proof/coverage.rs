//! Saying what a proof is about.

use std::collections::{BTreeMap, BTreeSet};

use crate::harness::{Bench, Case, Kind, Phase, Size, Variant, fixed_inputs};

/// Such as "encrypt and decrypt, for every key and block".
pub(super) fn covers(variant: &Variant, benches: &[&Bench]) -> String {
    let routines = match benches.first() {
        Some(bench) => bench.plan.direction_phases(),
        None => vec![variant.main_routine()],
    };
    let signature = &benches.first().map_or(variant, |it| &it.variant).signature;
    let (fixed, mut free, mut limits) = (fixed_inputs(signature), Vec::new(), Vec::new());
    for (id, operand, _) in signature.record([variant.main_routine()]) {
        let lengths =
            BTreeSet::from_iter(benches.iter().map(|it| it.variant.signature[id].bytes()));
        if fixed.iter().any(|it| it.0 == id) {
            limits.push(format!("{} as in its vectors", operand.name));
        } else if lengths != [0].into() {
            free.push(operand.name.clone());
        }
        if operand.size == Size::Varies && !lengths.is_empty() {
            let lengths = Vec::from_iter(lengths.iter().map(usize::to_string));
            limits.push(format!("{} of {} bytes", operand.name, listed(&lengths, "or")));
        }
    }
    free.extend((signature.kind == Kind::Aead && variant.decrypts()).then(|| "tag".into()));
    free.extend((variant.shares() > 1 || variant.random.is_some()).then(|| "random byte".into()));
    let routines = listed(&Vec::from_iter(routines.iter().map(|it| it.name().to_owned())), "and");
    let every = (!free.is_empty()).then(|| format!("for every {}", listed(&free, "and")));
    let with = (!limits.is_empty()).then(|| format!("with {}", listed(&limits, "and")));
    Vec::from_iter([Some(routines), every, with].into_iter().flatten()).join(", ")
}

fn listed(items: &[String], conjunction: &str) -> String {
    match items {
        [others @ .., last] if !others.is_empty() => {
            format!("{} {conjunction} {last}", others.join(", "))
        }
        _ => items.concat(),
    }
}

/// The inputs of `routine` in `case`, by the names that a vector gives them.
pub(super) fn named_inputs(bench: &Bench, routine: Phase, case: &Case) -> BTreeMap<String, String> {
    let (signature, record) = (&bench.variant.signature, case.record([routine]));
    let fields = signature.record([routine]).into_iter();
    let given = fields.filter(|(_, it, at)| it.size == Size::Varies || !at.is_empty());
    let named = given.map(|(_, operand, range)| {
        let name = match (signature.kind, operand.name.as_str(), routine) {
            (Kind::Block, "block", Phase::Decrypt) => "ciphertext",
            (Kind::Block, "block", _) => "plaintext",
            (_, name, _) => name,
        };
        (name.to_owned(), operand.show(&record[range]))
    });
    named.collect()
}
