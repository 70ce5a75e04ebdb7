//! The columns that a table of results can have.

use workbench::{Measurement, Published, Results};

use super::marks;
use crate::{Cell, Column};

/// A column that a [table of results](crate::results_table_of) can have.
#[derive(Clone, Copy, Debug)]
pub struct Field {
    name: &'static str,
    title: &'static str,
    is_numeric: bool,
    /// Whether a sweep has it at every length, and not only at the first.
    is_repeated: bool,
    cell: fn(&Source<'_>) -> Cell,
}

/// What a cell is made from.
pub(crate) struct Source<'a> {
    pub row: &'a Measurement,
    pub results: &'a Results,
    pub paper: Option<&'a Published>,
    pub is_first_length: bool,
}

const fn text(name: &'static str, cell: fn(&Source<'_>) -> Cell) -> Field {
    Field { name, title: name, is_numeric: false, is_repeated: true, cell }
}

const fn number(name: &'static str, cell: fn(&Source<'_>) -> Cell) -> Field {
    Field { is_numeric: true, ..text(name, cell) }
}

const fn size(name: &'static str, cell: fn(&Source<'_>) -> Cell) -> Field {
    number(name, cell).once()
}

fn decimal(figure: Option<f64>, places: usize) -> Cell {
    figure.map_or(Cell::Empty, |figure| Cell::Decimal(figure, places))
}

fn citation(source: &Source<'_>) -> Cell {
    let cite = source.row.cite.as_deref();
    cite.and_then(|cite| Cell::cited("", cite)).unwrap_or(cite.into())
}

const FIELDS: &[Field] = &[
    text("variant", |it| it.row.variant.as_str().into()),
    text("label", |it| it.row.label.as_deref().into()).titled("technique").once(),
    text("cite", citation).titled("source").once(),
    text("cipher", |it| it.row.cipher.as_str().into()),
    text("kind", |it| it.row.kind.name().into()),
    text("device", |it| it.row.device.into()),
    text("compiler", |it| it.row.compiler.as_deref().into()).once(),
    number("key", |it| it.row.key_bytes.map(|bytes| 8 * bytes).into()).titled("key bits"),
    number("block", |it| it.row.block_bytes.map(|bytes| 8 * bytes).into()).titled("block bits"),
    number("blocks", |it| it.row.cycles_per_block.map(|_| it.row.blocks).into()),
    number("shares", |it| it.row.shares.into()),
    number("bytes", |it| it.row.lengths.first().map(|length| length.bytes).into()),
    number("cycles", |it| it.row.main_cycles().into()),
    number("encrypt", |it| it.row.cycles.encrypt.into()),
    number("decrypt", |it| it.row.cycles.decrypt.into()),
    number("setup", |it| it.row.cycles.setup.into()),
    number("transpose", |it| it.row.cycles.transpose.into()),
    number("total", |it| it.row.cycles.total.into()),
    number("cycles-per-byte", |it| decimal(it.row.cycles_per_byte, 1)).titled("cycles/B"),
    number("cycles-per-block", |it| decimal(it.row.cycles_per_block, 1)).titled("cycles/block"),
    number("throughput", |it| decimal(it.row.throughput_bps.map(|bps| bps / 1e3), 2))
        .titled("kbit/s"),
    size("flash", |it| it.row.flash.total.into()),
    size("code", |it| it.row.flash.code.into()),
    size("tables", |it| it.row.flash.tables.into()),
    size("code+tables", |it| (it.row.flash.code + it.row.flash.tables).into())
        .titled("code + tables"),
    size("padding", |it| it.row.flash.padding.into()),
    size("sram", |it| it.row.sram.total.into()).titled("SRAM"),
    size("data", |it| it.row.sram.data.into()),
    size("gaps", |it| it.row.sram.padding.into()),
    size("stack", |it| it.row.sram.stack.into()),
    size("startup", |it| it.row.flash.startup.into()).titled("start-up"),
    size("driver", |it| it.row.flash.driver.into()),
    size("driver-sram", |it| it.row.sram.driver.into()).titled("driver SRAM"),
    number("paper-encrypt", |it| it.paper.and_then(|paper| paper.encrypt).into())
        .titled("paper enc"),
    number("paper-decrypt", |it| it.paper.and_then(|paper| paper.decrypt).into())
        .titled("paper dec"),
    size("paper-bytes", |it| it.paper.and_then(|paper| paper.flash).into()).titled("paper bytes"),
    text("timing", |it| it.row.timing.name().into()).once(),
    text("notes", |it| marks::words(it.row, it.results).join(", ").into()).once(),
    text("marks", |it| marks::of(it.row, it.results).into()).titled("").once(),
];

impl Field {
    /// Every column.
    pub fn all() -> &'static [Self] {
        FIELDS
    }

    /// The column with this name or heading. Letter case, spaces, `-` and `_` make no difference.
    pub fn named(name: &str) -> Option<Self> {
        let plain = |text: &str| text.to_lowercase().replace([' ', '-', '_'], "");
        let name = Some(plain(name)).filter(|name| !name.is_empty())?;
        FIELDS.iter().copied().find(|field| [field.name, field.title].map(plain).contains(&name))
    }

    /// Its name.
    pub fn name(self) -> &'static str {
        self.name
    }

    const fn titled(self, title: &'static str) -> Self {
        Self { title, ..self }
    }

    const fn once(self) -> Self {
        Self { is_repeated: false, ..self }
    }

    pub(crate) fn column(self) -> Column {
        Column { title: self.title.into(), is_numeric: self.is_numeric }
    }

    pub(crate) fn cell(self, source: &Source<'_>) -> Cell {
        if self.is_repeated || source.is_first_length { (self.cell)(source) } else { Cell::Empty }
    }
}
