//! The known answer that an export's example checks.

use super::job::first_block;
use crate::Error;
use crate::harness::{Case, Kind, Purpose, Suite, Sweep, Verified};

/// Each of its operands as C, by the operand's name in capitals, and the bytes of message and
/// associated data that the example holds in SRAM.
pub(super) fn values(core: &Verified) -> Result<(Vec<(String, String)>, u32), Error> {
    let (variant, device) = (&core.bench.variant, core.bench.loaded.device());
    let c_bytes =
        |bytes: &[u8]| Vec::from_iter(bytes.iter().map(|byte| format!("{byte:#04x}"))).join(", ");
    if variant.kind() == Kind::Block {
        let known = &core.cases[0];
        let [plaintext, ciphertext] = first_block(variant, known);
        let values =
            [("KEY", &known.key[..]), ("PLAINTEXT", plaintext), ("CIPHERTEXT", ciphertext)];
        return Ok((values.map(|(name, bytes)| (name.to_owned(), c_bytes(bytes))).into(), 0));
    }
    let main = variant.kind().main_routine();
    let groups = Suite::on(variant, device, Sweep::USUAL)?.groups;
    let answered = groups.iter().filter(|it| it.purpose.has_answers()).flat_map(|group| {
        group.cases.iter().filter_map(move |case| Some((group, case, case.expected(main)?)))
    });
    // A published vector is best, and of those the shortest in which nothing is empty.
    let rank = |purpose, Case { lengths, .. }: &Case| {
        (lengths.contains(&0), purpose != Purpose::Vectors, lengths.iter().sum::<usize>())
    };
    let (group, case, answer) = (answered.min_by_key(|it| rank(it.0.purpose, it.1)))
        .ok_or(Error::Unsuited("it has no known answer for the example to check".into()))?;
    let (signature, record) = (&group.variant.signature, case.record([main]));
    let inputs = signature.record([main]).into_iter().map(|it| (it.1, &record[it.2]));
    let outputs = signature.outputs(main).into_iter().map(|it| (it.1, &answer[it.2]));
    let values = inputs.chain(outputs).map(|(operand, bytes)| {
        let text = if operand.is_number { operand.show(bytes) } else { c_bytes(bytes) };
        (operand.name.to_uppercase(), text)
    });
    let held = signature.bytes_of("message") + signature.bytes_of("ad");
    // A hash's example reads its message from flash.
    Ok((values.collect(), if variant.kind() == Kind::Hash { 0 } else { held as u32 }))
}
