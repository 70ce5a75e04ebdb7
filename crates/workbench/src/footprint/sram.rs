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

pub(super) fn account(bench: &Bench, usage: &Usage, stack: u16) -> SramUse {
    let device = bench.loaded.device();
    let statics = &bench.loaded.image.static_data;
    let is_data =
        |&address: &u16| is_declared(bench, address) || usage.addressed[usize::from(address)];
    // Locals in a stack frame are addressed too, and are counted as stack.
    let data = (device.sram_start..=device.sram_end - stack).filter(is_data).count() as u32;
    let gaps = statics.windows(2).flat_map(|pair| pair[0].end..pair[1].start);
    let padding =
        (gaps.filter(|address| !is_data(address)).count() + bench.plan.buffer_padding) as u32;
    SramUse { data, padding, stack: stack.into(), total: data + padding + u32::from(stack) }
}
