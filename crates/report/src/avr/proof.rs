//! The table of `prove`.

use workbench::{Proof, ProofVerdict, Reference};

use crate::table::printable;
use crate::{Column, Table};

/// Each variant's verdict. Its notes say what the proofs cover.
pub fn proof_table(results: &[Proof]) -> Table {
    let mut table = Table::titled(&["variant", "verdict"], &[]);
    table.columns.push(Column::text("against"));
    let mut claims: Vec<(&str, Vec<&str>)> = Vec::new();
    for row in results {
        let against = match row.against {
            Reference::Model => "model",
            Reference::SameAs => "same_as",
            _ => "nothing",
        };
        table.push([row.variant.as_str().into(), row.verdict.name().into(), against.into()]);
        match claims.iter_mut().find(|it| it.0 == row.covers) {
            _ if row.verdict != ProofVerdict::Proved => {}
            Some((_, variants)) => variants.push(&row.variant),
            None => claims.push((&row.covers, vec![&row.variant])),
        }
    }
    // The commonest goes last, and needs no names.
    claims.sort_by_key(|(_, variants)| variants.len());
    for (index, (covers, variants)) in claims.iter().enumerate() {
        table.notes.push(match claims.len() {
            1 => format!("Proved: {covers}."),
            all if index + 1 == all && variants.len() > 3 => {
                format!("Proved of the others: {covers}.")
            }
            _ => format!("Proved of {}: {covers}.", variants.join(", ")),
        });
    }
    table
}

/// Why a variant is not proved, and how to see it fail.
pub fn describe_proof(proof: &Proof) -> String {
    let reason = proof.reason.as_deref().unwrap_or_default();
    let replay = proof.replay.as_ref().map(|command| format!("\n  to replay it:\n    {command}"));
    printable(&format!(
        "{} is {}: {reason}{}\n",
        proof.variant,
        proof.verdict.name(),
        replay.unwrap_or_default()
    ))
}
