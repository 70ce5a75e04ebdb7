//! From the samples that leak to source lines.

use std::collections::{BTreeMap, HashSet};

use isa::ByteAddress;

use super::causes::{Causes, place};
use super::{Class, Finding, LeakSite, LeakTest};
use crate::Error;
use crate::program::Loaded;

/// Of more findings than this, only the worst few at each instruction are looked into.
const MOST_FINDINGS: usize = 1 << 14;
const FINDINGS_AN_INSTRUCTION: usize = 4;

impl LeakTest {
    /// Traces that diverge can leak at nearly every sample, and finding each one's cause would take
    /// longer than the test. `findings` are in order of time.
    pub(super) fn thin_out(&self, findings: &mut Vec<Finding<'_>>) -> Result<(), Error> {
        let batch = self.batches(Class::Fixed).next();
        let Some(batch) =
            batch.filter(|_| self.alignment.has_diverged && findings.len() > MOST_FINDINGS)
        else {
            return Ok(());
        };
        // What the fixed class does at a time is what is most often to blame.
        let mut blamed = Vec::from_iter(findings.iter().map(|it| it.sample.address));
        let mut waiting = findings.iter().map(|it| it.sample.time()).zip(&mut blamed).peekable();
        let inputs = self.inputs(batch);
        let (record, randomness) = inputs.lanes(0..1);
        let replayed = self.tracer.replay(record, randomness[0], |sample, _| {
            while let Some((time, address)) = waiting.next_if(|it| it.0 <= sample.time()) {
                if time == sample.time() {
                    *address = sample.address;
                }
            }
        });
        replayed.map_err(|fault| self.faulted(&fault))?;

        let mut worst = BTreeMap::<_, Vec<Finding<'_>>>::new();
        for (finding, address) in findings.drain(..).zip(blamed) {
            let kept = worst.entry(address).or_default();
            kept.insert(kept.partition_point(|it| it.t.abs() >= finding.t.abs()), finding);
            kept.truncate(FINDINGS_AN_INSTRUCTION);
        }
        findings.extend(worst.into_values().flatten());
        Ok(())
    }
}

/// The worst of `findings` on each line, worst first, for up to `most` lines.
pub(super) fn by_line(
    mut findings: Vec<Finding<'_>>,
    most: usize,
    loaded: &Loaded,
    causes: &Causes<'_>,
) -> Vec<LeakSite> {
    findings.sort_by(|a, b| b.t.abs().total_cmp(&a.t.abs()));
    let (mut addresses, mut places) = (HashSet::new(), HashSet::new());
    findings.retain(|it| {
        let address = causes.address(it.sample);
        addresses.insert(address) && places.insert(place(loaded, address))
    });
    let site = |Finding { sample, partner, t }| {
        let (address, mut cause) = (causes.address(sample), causes.of(sample));
        if let Some(partner) = partner.filter(|&partner| partner != sample) {
            cause = format!(
                "{cause}, together with {}, at cycle {}: {}",
                causes.instruction_at(causes.address(partner)),
                causes.cycle(partner),
                causes.of(partner)
            );
        }
        LeakSite {
            address,
            t,
            cycle: causes.cycle(sample),
            place: place(loaded, address),
            macro_call: macro_call(loaded, address),
            instruction: loaded.disassemble(address).unwrap_or_default(),
            cause,
        }
    };
    findings.into_iter().take(most).map(site).collect()
}

fn macro_call(loaded: &Loaded, address: ByteAddress) -> Option<String> {
    let call = loaded.image.span_at(address)?.macro_call?;
    Some(format!("{}:{}", loaded.image.sources.get(call.file)?.path.display(), call.number))
}
