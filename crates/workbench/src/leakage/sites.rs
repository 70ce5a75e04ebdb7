//! From the samples that leak to source lines, and to what they overwrote.

use std::collections::HashSet;

use isa::ByteAddress;
use sim::Sample;

use super::{Finding, LeakModel, LeakSite};
use crate::program::Loaded;

/// The worst of `findings` on each line, worst first, for up to `most` lines.
pub(super) fn by_line(
    mut findings: Vec<Finding<'_>>,
    most: usize,
    loaded: &Loaded,
    model: LeakModel,
) -> Vec<LeakSite> {
    findings.sort_by(|a, b| b.t.abs().total_cmp(&a.t.abs()));
    let (mut addresses, mut places) = (HashSet::new(), HashSet::new());
    findings.retain(|it| {
        addresses.insert(it.sample.address) && places.insert(place(loaded, it.sample.address))
    });
    let site = |Finding { sample, partner, t }| {
        let mut cause = describe(sample, loaded, model);
        if let Some(partner) = partner.filter(|&partner| partner != sample) {
            let other = describe(partner, loaded, model);
            cause = format!(
                "{cause}, together with {}, at cycle {}: {other}",
                instruction_at(loaded, partner.address),
                partner.cycle
            );
        }
        LeakSite {
            address: sample.address,
            t,
            cycle: sample.cycle,
            place: place(loaded, sample.address),
            macro_call: macro_call(loaded, sample.address),
            instruction: loaded.disassemble(sample.address).unwrap_or_default(),
            cause,
        }
    };
    findings.into_iter().take(most).map(site).collect()
}

fn place(loaded: &Loaded, address: ByteAddress) -> String {
    loaded.image.source_position(address).unwrap_or_else(|| loaded.locate(address))
}

fn macro_call(loaded: &Loaded, address: ByteAddress) -> Option<String> {
    let call = loaded.image.span_at(address)?.macro_call?;
    Some(format!("{}:{}", loaded.image.sources.get(call.file)?.path.display(), call.number))
}

fn instruction_at(loaded: &Loaded, address: ByteAddress) -> String {
    format!("`{}` at {}", loaded.disassemble(address).unwrap_or_default(), place(loaded, address))
}

fn describe(sample: &Sample, loaded: &Loaded, model: LeakModel) -> String {
    let cell = match sample.cell {
        Some(register @ ..32) => format!("r{register}"),
        Some(address) => format!("{address:#06x}"),
        None => "a computed address".to_owned(),
    };
    let earlier = sample.earlier.map(|address| instruction_at(loaded, address));
    match (model, earlier) {
        (LeakModel::Weight, _) => format!("the value written to {cell}"),
        (LeakModel::Distance, Some(earlier)) => {
            format!("in {cell}, it overwrote the result of {earlier}")
        }
        (LeakModel::Distance, None) => format!("it overwrote what {cell} held at the start"),
        (LeakModel::Bus, Some(earlier)) => {
            format!("on the bus, the byte of {cell} followed that of {earlier}")
        }
        (LeakModel::Bus, None) => format!("the byte of {cell} was the first on the bus"),
    }
}
