//! Placing, routing and timing a core on an iCE40 HX8K.

use std::collections::BTreeMap;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::{Core, NEXTPNR, read_json, yosys};
use crate::Error;
use crate::tool::Scratch;

const BLOCK_BITS: f64 = 64.0;

/// A core on an iCE40 HX8K. These figures do not compare with a Spartan-3's.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Ice40 {
    /// The logic cells of the core alone. Each has a LUT and a flip-flop.
    pub logic_cells: u32,
    /// Those of the core and its wrapper, which is what was placed.
    pub wrapped_logic_cells: u32,
    /// The highest clock rate of each placement, from seed 1 up.
    pub clock_mhz_by_seed: Vec<f64>,
    /// The highest clock rate.
    pub clock_mhz: Spread,
    /// The core's throughput at that rate.
    pub throughput_mbps: Spread,
    /// That throughput over `logic_cells`.
    pub mbps_per_cell: Spread,
}

/// A figure over all seeds.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Spread {
    /// The middle one, or the mean of the middle two.
    pub median: f64,
    /// The lowest.
    pub min: f64,
    /// The highest.
    pub max: f64,
}

impl Spread {
    fn of(values: impl Iterator<Item = f64>) -> Self {
        let mut values: Vec<_> = values.collect();
        values.sort_by(f64::total_cmp);
        let last = values.len() - 1;
        let median = values[last / 2].midpoint(values[last.div_ceil(2)]);
        Self { median, min: values[0], max: values[last] }
    }
}

impl Ice40 {
    /// There must be at least one clock rate.
    pub(super) fn new(logic_cells: u32, wrapped: u32, cycles: u32, clocks: Vec<f64>) -> Self {
        let throughputs = || clocks.iter().map(|mhz| mhz * BLOCK_BITS / f64::from(cycles));
        Self {
            logic_cells,
            wrapped_logic_cells: wrapped,
            clock_mhz: Spread::of(clocks.iter().copied()),
            throughput_mbps: Spread::of(throughputs()),
            mbps_per_cell: Spread::of(throughputs().map(|mbps| mbps / f64::from(logic_cells))),
            clock_mhz_by_seed: clocks,
        }
    }
}

/// The parts of nextpnr's report that are used.
#[derive(Deserialize)]
struct Placement {
    fmax: BTreeMap<String, Clock>,
    utilization: Utilization,
}

#[derive(Deserialize)]
struct Clock {
    achieved: f64,
}

#[derive(Deserialize)]
struct Utilization {
    #[serde(rename = "ICESTORM_LC")]
    logic_cells: Usage,
}

#[derive(Deserialize)]
struct Usage {
    used: u32,
}

/// `seeds` must be at least 1.
pub(super) fn implement(
    scratch: &Scratch,
    core: Core,
    cycles: u32,
    seeds: u32,
    progress: &(dyn Fn() + Sync),
) -> Result<Ice40, Error> {
    let script = "synth_ice40 -top present_pins -json wrapped.json; \
        delete present_pins; hierarchy -auto-top; write_json core.json";
    yosys(scratch, core, "present.v present_pins.v", "present_pins", script)?;
    let cells = |netlist| -> Result<u32, Error> {
        Ok(nextpnr(scratch, netlist, "--pack-only")?.utilization.logic_cells.used)
    };
    let (logic_cells, wrapped) = (cells("core")?, cells("wrapped")?);
    progress();
    let clock_mhz = |seed| {
        let clocks = nextpnr(scratch, "wrapped", &format!("--seed={seed}"))?.fmax;
        progress();
        match Vec::from_iter(clocks.values())[..] {
            // Its own log gives two places; the rest is noise from single precision.
            [clock] => Ok((clock.achieved * 100.0).round() / 100.0),
            _ => Err(NEXTPNR.unreadable(format!("it timed {} clocks, not one", clocks.len()))),
        }
    };
    let clocks = (1..=seeds).into_par_iter().map(clock_mhz).collect::<Result<_, _>>()?;
    Ok(Ice40::new(logic_cells, wrapped, cycles, clocks))
}

fn nextpnr(scratch: &Scratch, netlist: &str, flag: &str) -> Result<Placement, Error> {
    let (json, report) = (format!("{netlist}.json"), format!("{netlist}{flag}.json"));
    let arguments = ["--hx8k", "--package", "ct256", "--json", &json, "--report", &report, flag];
    NEXTPNR.call(scratch, arguments).run()?;
    read_json(scratch, NEXTPNR, &report)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_median_of_an_even_count_is_the_mean_of_the_middle_two() {
        let median = |values: &[f64]| Spread::of(values.iter().copied()).median;
        assert_eq!([median(&[7.0]), median(&[9.0, 1.0, 2.0])], [7.0, 2.0]);
        assert_eq!(median(&[9.0, 1.0, 4.0, 2.0]), 3.0);
    }

    #[test]
    fn throughput_is_shared_among_the_cells_of_the_core_alone() {
        let figures = Ice40::new(200, 350, 32, vec![250.0, 100.0, 200.0]);
        assert_eq!(figures.throughput_mbps, Spread { median: 400.0, min: 200.0, max: 500.0 });
        assert_eq!(figures.mbps_per_cell, Spread { median: 2.0, min: 1.0, max: 2.5 });
    }
}
