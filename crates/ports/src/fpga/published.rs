//! The paper's figures.

use serde::Serialize;

use super::Direction::{Decrypt, Encrypt};
use super::Sbox::{Boolean, Table};
use super::{Core, Direction, Sbox};

pub(super) const SOURCE: &str = "Sbeiti, Silbermann, Poschmann and Paar, \"Design Space \
    Exploration of PRESENT Implementations for FPGAs\", Table 3";
pub(super) const PLATFORM: &str = "Spartan-3 XC3S400-5, after place and route by Xilinx ISE 10.1";

/// LUTs, flip-flops, slices, MHz, cycles and Mbit/s; then Mbit/s for each slice.
const TABLE_3: [(u32, Direction, Sbox, [u32; 6], f64); 8] = [
    (80, Encrypt, Boolean, [253, 152, 176, 258, 32, 516], 2.93),
    (80, Encrypt, Table, [350, 154, 202, 240, 32, 480], 2.38),
    (80, Decrypt, Boolean, [328, 154, 197, 240, 32, 480], 2.44),
    (80, Decrypt, Table, [328, 154, 197, 238, 32, 476], 2.42),
    (128, Encrypt, Boolean, [299, 200, 202, 250, 32, 500], 2.48),
    (128, Encrypt, Table, [300, 200, 202, 254, 32, 508], 2.51),
    (128, Decrypt, Boolean, [366, 202, 221, 239, 32, 478], 2.16),
    (128, Decrypt, Table, [366, 202, 221, 239, 32, 478], 2.16),
];

/// A row of the paper's Table 3. None of it was measured here.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Published {
    /// Our name for the core.
    pub variant: String,
    /// Its 4-input LUTs.
    pub luts: u32,
    /// Its flip-flops.
    pub flip_flops: u32,
    /// Its total equivalent slices.
    pub slices: u32,
    /// Its highest clock rate.
    pub clock_mhz: u32,
    /// Its cycles for a block.
    pub cycles: u32,
    /// Its throughput at that clock rate.
    pub throughput_mbps: u32,
    /// That throughput for each slice.
    pub mbps_per_slice: f64,
    /// The device and the tools.
    pub platform: &'static str,
    /// Where it was published.
    pub source: &'static str,
}

impl Published {
    pub(super) fn of(core: Core) -> Self {
        let row = TABLE_3
            .into_iter()
            .find(|&(key_bits, direction, sbox, ..)| core == Core { key_bits, direction, sbox });
        let (.., figures, mbps_per_slice) = row.expect("the paper has every core");
        let [luts, flip_flops, slices, clock_mhz, cycles, throughput_mbps] = figures;
        Self {
            variant: core.name(),
            luts,
            flip_flops,
            slices,
            clock_mhz,
            cycles,
            throughput_mbps,
            mbps_per_slice,
            platform: PLATFORM,
            source: SOURCE,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_row_agrees_with_itself() {
        for row in Core::all().into_iter().map(Published::of) {
            assert_eq!(row.throughput_mbps, row.clock_mhz * 64 / row.cycles);
            let efficiency = f64::from(row.throughput_mbps) / f64::from(row.slices);
            assert!((efficiency - row.mbps_per_slice).abs() <= 0.005, "{row:?}");
        }
    }
}
