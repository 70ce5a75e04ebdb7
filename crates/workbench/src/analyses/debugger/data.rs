//! The data space by name: its variables, and the user's edits.

use std::ops::Range;

use image::Space;
use isa::data_address::{SPL, SREG};

use super::Debugger;
use crate::Error;
use crate::harness::Role;
use crate::program::address;

/// A named part of SRAM: an operand of the routine, or one of the program's variables.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Variable {
    /// Its name in the config or the source.
    pub name: String,
    /// Its addresses.
    pub range: Range<u16>,
}

impl Debugger {
    /// The named parts of SRAM, sorted and disjoint.
    pub fn variables(&self) -> Vec<Variable> {
        let (image, device) = (&self.loaded().image, self.loaded().device());
        let symbols = Vec::from_iter(image.symbols.iter().filter(|it| it.space == Space::Data));
        let (sized, labels): (Vec<_>, Vec<_>) =
            symbols.into_iter().partition(|it| it.size.is_some_and(|size| size > 0));
        let sized = sized.into_iter().filter_map(|it| {
            let end = it.value.checked_add(it.size?)?;
            Some((it.display_name(), it.value.try_into().ok()?..end.try_into().ok()?))
        });
        // A label with no size reaches to the next name. Those with `__` are the linker's.
        let labels = labels.into_iter().filter(|it| !it.name.starts_with("__")).filter_map(|it| {
            let start = it.value.try_into().ok()?;
            let run = image.static_data.iter().find(|run| run.contains(&start))?;
            Some((it.display_name(), start..run.end))
        });
        let named = sized.chain(labels).chain(self.operands());
        let mut variables = Vec::from_iter(
            named
                .filter(|(_, range)| (device.sram_start..=device.sram_end).contains(&range.start))
                .map(|(name, range)| Variable { name: name.to_owned(), range }),
        );
        variables.sort_by_key(|it| it.range.start);
        variables.dedup_by_key(|it| it.range.start);
        for next in 1..variables.len() {
            let end = variables[next - 1].range.end.min(variables[next].range.start);
            variables[next - 1].range.end = end;
        }
        variables
    }

    /// The operands that each lie in one piece, those of this routine first.
    fn operands(&self) -> Vec<(&str, Range<u16>)> {
        let Ok((bench, _)) = self.trial() else { return Vec::new() };
        let mut calls = Vec::from_iter(bench.plan.calls());
        calls.sort_by_key(|call| call.routine != self.routine);
        let places = calls.into_iter().flat_map(|call| &call.operands);
        let in_one_piece = places.filter(|it| !it.is_by_value).filter_map(|it| {
            let range = *it.cells.iter().min()?..it.cells.iter().max()?.checked_add(1)?;
            let name = bench.variant.signature[it.id].name.as_str();
            (range.len() == it.cells.len()).then_some((name, range))
        });
        in_one_piece.collect()
    }

    /// The SRAM address that is most worth showing: the first operand's, or else the first in use.
    pub fn first_data_address(&self) -> u16 {
        let sram_start = self.loaded().device().sram_start;
        let Ok((bench, _)) = self.trial() else { return sram_start };
        let places = bench.plan.calls().flat_map(|call| &call.operands);
        let blocks = places
            .filter(|it| matches!(it.role, Role::Data(_)))
            .filter_map(|it| it.cells.iter().min().copied());
        let statics = self.loaded().image.static_data.iter().map(|range| range.start);
        blocks
            .chain(bench.plan.operand_cells.first().copied())
            .chain(statics)
            .find(|&address| address >= sram_start)
            .unwrap_or(sram_start)
    }

    /// The first [cell](isa::MemoryMap#cells) of `length` bytes at `place`: a register by any of
    /// its names, an I/O register, an address, or a [variable](Self::variables) with an optional offset.
    pub fn locate(&self, place: &str, length: usize) -> Result<u16, Error> {
        let (image, device) = (&self.loaded().image, self.loaded().device());
        let (name, offset) = address::split_offset(place, image);
        let register = image.register_names.iter().find(|it| it.0 == place.trim());
        let variable = self.variables().into_iter().find(|it| it.name == name);
        let io = device.register(&name.to_uppercase()).map(|it| it.address);
        let address = variable.map(|it| it.range.start).or(io);
        let known = match (register, address.filter(|_| image.symbol(name).is_none())) {
            (Some((_, register)), _) => register.to_string(),
            _ if name.eq_ignore_ascii_case("SREG") && length == 1 => {
                return Ok(device.memory_map().core_register(SREG));
            }
            (_, Some(address)) => format!("{address}{offset}"),
            _ => place.to_owned(),
        };
        let in_own_words = |cause: address::Error| {
            cause.to_string().replace(&format!("`{known}`"), &format!("`{place}`"))
        };
        address::data(&known, length, image, device)
            .map_err(|cause| Error::Usage(in_own_words(cause)))
    }

    /// Puts bytes, given in hex, at a [place](Self::locate). `X`, `Y`, `Z` and `SP` take an
    /// address in hex, or a variable.
    ///
    /// The run is then no longer the program's own, and is not judged. Going back past this
    /// moment undoes the edit.
    pub fn set(&mut self, place: &str, value: &str) -> Result<(), Error> {
        let sp = self.loaded().device().memory_map().core_register(SPL);
        let pairs = [("X", 26), ("Y", 28), ("Z", 30), ("SP", sp)];
        let pair = pairs.into_iter().find(|it| it.0.eq_ignore_ascii_case(place.trim()));
        let (first, bytes) = match pair {
            Some((_, low)) => (low, self.pointer(value.trim())?.to_le_bytes().to_vec()),
            None => {
                let bytes = bytes_of(value.trim())?;
                (self.locate(place, bytes.len())?, bytes)
            }
        };
        // An edit that fails part of the way must leave no trace.
        let mut edited = self.machine().clone();
        for (byte, cell) in bytes.into_iter().zip(first..=u16::MAX) {
            edited.set_cell(cell, byte).map_err(|cause| usage(cause.into()))?;
        }
        self.debuggee.edit(|machine| *machine = edited);
        (self.has_ended, self.reason) = (false, None);
        Ok(())
    }

    fn pointer(&self, text: &str) -> Result<u16, Error> {
        let digits = text.strip_prefix("0x").unwrap_or(text);
        let is_variable = self.variables().iter().any(|it| it.name == text);
        match u64::from_str_radix(digits, 16).ok().filter(|_| !is_variable) {
            Some(number) => {
                number.try_into().map_err(|_| usage(address::Error::OutOfRange(text.into())))
            }
            None => self.locate(text, 1),
        }
    }

    /// Whether the user has [changed](Self::set) anything on the way here.
    pub fn is_edited(&self) -> bool {
        self.debuggee.is_edited()
    }
}

/// Bytes in hex, or one byte as a single digit.
fn bytes_of(text: &str) -> Result<Vec<u8>, Error> {
    let single = u8::from_str_radix(text.strip_prefix("0x").unwrap_or(text), 16);
    address::hex_bytes(text).or_else(|cause| single.map(|it| vec![it]).map_err(|_| usage(cause)))
}

fn usage(cause: address::Error) -> Error {
    Error::Usage(cause.to_string())
}
