//! Counting LUTs and flip-flops for a Spartan-3.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::{Core, YOSYS, read_json, yosys};
use crate::Error;
use crate::tool::Scratch;

pub const SYNTHESIS: &str = "synth_xilinx -family xc3s -nowidelut";

#[derive(Debug, PartialEq, Eq)]
pub struct Area {
    pub luts: u32,
    pub flip_flops: u32,
    pub cells: BTreeMap<String, u32>,
}

/// What a cell takes on the chip.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Resource {
    Lut,
    FlipFlop,
    /// A slice's carry chain or wide multiplexer, which ISE does not count as a LUT either.
    Dedicated,
    /// A pin or the clock tree.
    Buffer,
}

pub fn resource(cell: &str) -> Option<Resource> {
    Some(match cell {
        // A mapper might fold an inverter into its neighbour, but might not.
        "LUT1" | "LUT2" | "LUT3" | "LUT4" | "INV" | "SRL16" | "SRL16E" => Resource::Lut,
        "FDRE" | "FDSE" | "FDCE" | "FDPE" => Resource::FlipFlop,
        "MUXCY" | "XORCY" | "MUXF5" | "MUXF6" | "MUXF7" | "MUXF8" => Resource::Dedicated,
        "IBUF" | "OBUF" | "BUFG" => Resource::Buffer,
        _ => return None,
    })
}

pub fn synthesise(scratch: &Scratch, core: Core) -> Result<Area, Error> {
    #[derive(Deserialize)]
    struct Statistics {
        design: Design,
    }
    #[derive(Deserialize)]
    struct Design {
        num_cells_by_type: BTreeMap<String, u32>,
    }
    // Flattening afterwards changes no cell: it only gathers them for counting.
    let script = format!("{SYNTHESIS} -top present; flatten; tee -q -o cells.json stat -json");
    yosys(scratch, core, "present.v", "present", &script)?;
    count(read_json::<Statistics>(scratch, YOSYS, "cells.json")?.design.num_cells_by_type)
}

fn count(mut cells: BTreeMap<String, u32>) -> Result<Area, Error> {
    // Later versions of yosys leave this note where a module was.
    cells.remove("$scopeinfo");
    if let Some(cell) = cells.keys().find(|cell| resource(cell).is_none()) {
        return Err(YOSYS.unreadable(format!("it is not known how a `{cell}` cell should count")));
    }
    let total = |kind| {
        let of_kind = cells.iter().filter(|(cell, _)| resource(cell) == Some(kind));
        of_kind.map(|(_, count)| count).sum()
    };
    Ok(Area { luts: total(Resource::Lut), flip_flops: total(Resource::FlipFlop), cells })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn area(cells: &[(&str, u32)]) -> Result<Area, Error> {
        count(cells.iter().map(|&(cell, count)| (cell.to_owned(), count)).collect())
    }

    #[test]
    fn inverters_and_shift_registers_count_as_luts() {
        let luts = [("LUT2", 1), ("LUT4", 2), ("INV", 4), ("SRL16E", 8)];
        let rest = [("FDRE", 16), ("FDSE", 32), ("MUXF5", 64), ("IBUF", 128), ("$scopeinfo", 9)];
        let area = area(&[&luts[..], &rest].concat()).unwrap();
        assert_eq!((area.luts, area.flip_flops, area.cells.len()), (15, 48, 8));
    }

    #[test]
    fn an_unknown_cell_is_not_passed_over() {
        assert!(area(&[("RAMB16", 1)]).unwrap_err().to_string().contains("`RAMB16`"));
    }
}
