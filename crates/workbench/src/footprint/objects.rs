//! Where a program's functions, tables and variables start and end.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use image::{Content, Image, Space, SymbolKind};
use isa::ByteAddress;

pub(super) struct Objects {
    pub flash: Partition,
    pub sram: Partition,
    /// The start and the end of each function. One with no stated size is empty.
    functions: BTreeMap<u32, u32>,
}

/// A memory, cut into pieces that count whole or not at all.
#[derive(Default)]
pub(super) struct Partition {
    pub edges: BTreeSet<u32>,
    /// The starts of the pieces that are named tables or variables.
    pub named: BTreeSet<u32>,
}

impl Partition {
    /// A piece runs from its label to the next, or for its stated size.
    fn by_labels(image: &Image, space: Space) -> Self {
        let mut labels: Vec<_> = image.symbols.iter().filter(|it| it.space == space).collect();
        labels.sort_by_key(|symbol| symbol.value);
        let mut partition = Self::default();
        let mut object = 0..0;
        for symbol in labels {
            // Labels inside an object of a stated size are only names for its parts.
            if symbol.value > object.start && symbol.value < object.end {
                continue;
            }
            let end = symbol.value.saturating_add(symbol.size.unwrap_or(0));
            partition.edges.extend([symbol.value, end]);
            if symbol.kind != SymbolKind::Function {
                object = symbol.value..end.max(object.end);
                if space == Space::Data || holds(image, symbol.value, Content::Data) {
                    partition.named.insert(symbol.value);
                }
            }
        }
        partition
    }

    /// The piece that holds `address`.
    pub fn around(&self, address: u32) -> Range<u32> {
        let start = self.edges.range(..=address).next_back().map_or(0, |&start| start);
        start..self.edges.range(address + 1..).next().map_or(address + 1, |&end| end)
    }
}

fn holds(image: &Image, address: u32, content: Content) -> bool {
    image.span_at(ByteAddress(address)).is_some_and(|span| span.content == content)
}

impl Objects {
    pub fn of(image: &Image) -> Self {
        let mut flash = Partition::by_labels(image, Space::Flash);
        let mut sram = Partition::by_labels(image, Space::Data);
        flash.edges.insert(image.flash.end().0);
        let statics = image.static_data.iter().flat_map(|range| [range.start, range.end]);
        sram.edges.extend(statics.map(u32::from));
        if let Some(data) = &image.data_initialiser {
            flash.edges.extend([data.from.0, data.from.0 + data.to.len() as u32]);
            sram.edges.insert(data.to.end.into());
            // A compiler's string literals have no names, and each ends in a zero.
            let string_ends: Vec<u32> = (data.to.clone().map(u32::from).zip(data.from.0..))
                .filter(|&(address, copy)| {
                    image.flash.byte(ByteAddress(copy)) == Some(0)
                        && !image.spans.is_empty()
                        && !sram.named.contains(&sram.around(address).start)
                })
                .map(|(address, _)| address + 1)
                .collect();
            sram.edges.extend(string_ends);
        }
        let functions = image.symbols.iter().filter(|symbol| {
            symbol.space == Space::Flash
                && holds(image, symbol.value, Content::Code)
                && (symbol.kind == SymbolKind::Function || symbol.size.is_some())
        });
        let functions = functions
            .map(|symbol| (symbol.value, symbol.value.saturating_add(symbol.size.unwrap_or(0))));
        Self { flash, sram, functions: functions.collect() }
    }

    pub fn is_function(&self, address: ByteAddress) -> bool {
        self.functions.contains_key(&address.0)
    }

    /// The function of a stated size that holds `address`.
    pub fn function_around(&self, address: ByteAddress) -> Option<Range<u32>> {
        let (&start, &end) = self.functions.range(..=address.0).next_back()?;
        (address.0 < end).then_some(start..end)
    }
}
