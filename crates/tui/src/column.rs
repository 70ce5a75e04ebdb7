//! The figures that the table shows and sorts by.
//!
//! A block cipher's cycles are for one block, however many a call takes, so that rows compare.

use isa::Cycles;
use workbench::{Kind, Measurement, Published, Scenario};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Column {
    Variant,
    #[default]
    PerByte,
    Cycles,
    Decrypt,
    Setup,
    Total,
    Flash,
    Sram,
    Throughput,
}

impl Column {
    pub const ALL: [Self; 9] = {
        use Column::{Cycles, Decrypt, Flash, PerByte, Setup, Sram, Throughput, Total, Variant};
        [Variant, PerByte, Cycles, Decrypt, Setup, Total, Flash, Sram, Throughput]
    };

    pub fn title(self) -> &'static str {
        match self {
            Self::Variant => "variant",
            Self::PerByte => "cycles/byte",
            Self::Cycles => "cycles",
            Self::Decrypt => "decrypt",
            Self::Setup => "setup",
            Self::Total => "total",
            Self::Flash => "flash",
            Self::Sram => "SRAM",
            Self::Throughput => "kbit/s",
        }
    }

    pub fn of(self, row: &Measurement) -> Option<f64> {
        let blocks = if row.kind == Kind::Block { row.blocks.max(1) } else { 1 };
        let whole = |cycles: Option<Cycles>| Some(cycles?.0 as f64);
        let each = |cycles| Some((whole(cycles)? / blocks as f64).ceil());
        match self {
            Self::Variant => None,
            Self::PerByte => row.cycles_per_byte,
            Self::Cycles => each(row.cycles.of(row.kind.main_routine())),
            Self::Decrypt => each(row.cycles.decrypt),
            Self::Setup => whole(row.cycles.setup),
            Self::Total => whole(Some(row.cycles.total)),
            Self::Flash => Some(row.flash.total.into()),
            Self::Sram => Some(row.sram.total.into()),
            Self::Throughput => Some(row.throughput_bps? / 1e3),
        }
    }

    pub fn of_paper(self, paper: &Published, clock_hz: u64) -> Option<f64> {
        // That scenario is published as one figure.
        let is_total = paper.scenario == Scenario::Cbc128.name();
        let each = |cycles: Option<u64>| Some(cycles?.div_ceil(paper.blocks.max(1) as u64) as f64);
        match self {
            Self::Variant | Self::Setup => None,
            Self::PerByte => Some(8.0 * clock_hz as f64 / paper.throughput_bps(clock_hz)?),
            Self::Cycles => each(paper.encrypt.filter(|_| !is_total)),
            Self::Decrypt => each(paper.decrypt),
            Self::Total => Some(paper.encrypt.filter(|_| is_total)? as f64),
            Self::Flash => paper.flash.map(f64::from),
            Self::Sram => paper.sram.map(f64::from),
            Self::Throughput => Some(paper.throughput_bps(clock_hz)? / 1e3),
        }
    }

    pub fn decimals(self) -> usize {
        matches!(self, Self::PerByte | Self::Throughput).into()
    }
}
