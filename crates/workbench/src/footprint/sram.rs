//! SRAM as data, padding and stack.

use super::Usage;
use crate::SramUse;
use crate::bench::Bench;

fn is_declared(bench: &Bench, address: u16) -> bool {
    bench.loaded.image.static_data.iter().any(|range| range.contains(&address))
        || bench.plan.operand_cells.contains(&address)
}

pub(super) fn has_undeclared(bench: &Bench, usage: &Usage, stack: u16) -> bool {
    let device = bench.loaded.device();
    (device.sram_start..=device.sram_end - stack)
        .any(|address| usage.addressed[usize::from(address)] && !is_declared(bench, address))
}

pub(super) fn is_data(bench: &Bench, usage: &Usage, address: u16) -> bool {
    is_declared(bench, address) || usage.addressed[usize::from(address)]
}

pub(super) fn static_gaps(bench: &Bench) -> impl Iterator<Item = std::ops::Range<u16>> {
    bench.loaded.image.static_data.windows(2).map(|pair| pair[0].end..pair[1].start)
}

pub(super) fn account(bench: &Bench, usage: &Usage, stack: u16) -> SramUse {
    let device = bench.loaded.device();
    let is_data = |&address: &u16| is_data(bench, usage, address);
    // Locals in a stack frame are addressed too, and are counted as stack.
    let data = (device.sram_start..=device.sram_end - stack).filter(is_data).count() as u32;
    let gaps = static_gaps(bench).flatten().filter(|address| !is_data(address)).count();
    let padding = (gaps + bench.plan.buffer_padding) as u32;
    SramUse { data, padding, stack: stack.into(), total: data + padding + u32::from(stack) }
}
