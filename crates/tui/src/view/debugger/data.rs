//! The registers, the stack and SRAM. What the last motion changed is lit, and a click edits.

use isa::data_address::{SPL, SREG};
use isa::{Feature, Flag, Reg};
use ratatui::layout::Rect;
use ratatui::style::{Style, Stylize};
use ratatui::text::Span;

use crate::command::Command;
use crate::debugging::Debugging;
use crate::view::screen::{Button, Screen};
use crate::view::text::{ACCENT, LIT, fitted, width_of};

/// A register's number, its value, a mark and a gap.
const REGISTER_COLUMNS: usize = 8;
const NARROWEST: usize = 31;
const POINTERS: [(&str, u16); 3] = [("X", 26), ("Y", 28), ("Z", 30)];

/// The value of `length` cells in hex, the highest first.
fn value(it: &Debugging, cell: u16, length: u16) -> Span<'static> {
    let now = |cell| it.debugger.machine().cell(cell).ok();
    let cells = || (cell..=cell + (length - 1)).rev();
    let digits = cells().map(|cell| now(cell).map_or("  ".into(), |byte| format!("{byte:02x}")));
    let is_same = cells().all(|cell| it.before.get(usize::from(cell)).copied() == now(cell));
    Span::styled(String::from_iter(digits), if is_same { Style::new() } else { LIT })
}

/// A byte in hex, then `w` if it is watched.
fn byte(it: &Debugging, cell: u16) -> Vec<Span<'static>> {
    vec![value(it, cell, 1), if it.debugger.watched.contains(&cell) { "w" } else { " " }.magenta()]
}

fn memory_byte(it: &Debugging, address: u16) -> Button<'static> {
    (byte(it, address), Some(Command::Edit(format!("{address:#06x}"))))
}

/// `name` or `name+offset`, if `address` is in a variable.
fn name_at(it: &Debugging, address: u16) -> String {
    match it.variables.iter().find(|variable| variable.range.contains(&address)) {
        Some(variable) if variable.range.start == address => variable.name.clone(),
        Some(variable) => format!("{}+{}", variable.name, address - variable.range.start),
        None => String::new(),
    }
}

/// The registers in two columns with their names, or in four if they have none.
pub struct Registers<'a> {
    it: &'a Debugging,
    name_columns: usize,
    narrowest: usize,
    has_pointer_rows: bool,
}

impl<'a> Registers<'a> {
    pub fn new(it: &'a Debugging, screen_columns: u16, has_pointer_rows: bool) -> Self {
        let names = it.debugger.loaded().image.register_names.iter();
        let longest = names.map(|name| width_of(&name.0) + 1).max().unwrap_or(0);
        let screen_columns = usize::from(screen_columns);
        let name_columns = longest.min((screen_columns / 9).clamp(5, 13));
        Self {
            it,
            name_columns,
            narrowest: (screen_columns / 5).clamp(NARROWEST, 40),
            has_pointer_rows,
        }
    }

    fn register_rows(&self) -> usize {
        if self.name_columns == 0 { 8 } else { 16 }
    }

    pub fn width(&self) -> u16 {
        (2 * (REGISTER_COLUMNS + self.name_columns) - 1).max(self.narrowest) as u16
    }

    pub fn height(&self) -> usize {
        self.register_rows() + if self.has_pointer_rows { POINTERS.len() } else { 1 }
    }

    pub fn draw(&self, screen: &mut Screen<'_>, area: Rect) {
        let title = (vec![Span::styled("Registers   ", ACCENT)], None);
        let inside = screen.pane_with_buttons(area, [title, self.flags()]);
        let has_low = self.it.debugger.loaded().device().has(Feature::LowRegisters);
        let all = Vec::from_iter(Reg::all().skip(if has_low { 0 } else { 16 }));
        let mut rows = inside.rows();
        for (first, row) in (0..self.register_rows()).zip(&mut rows) {
            let registers = all[first..].iter().step_by(self.register_rows());
            screen.buttons(row, registers.map(|&register| self.register(register)));
        }
        let pointers = POINTERS.map(|(name, low)| self.pointer(name, low, inside.width.into()));
        for (pointers, row) in pointers.chunks(if self.has_pointer_rows { 1 } else { 3 }).zip(rows)
        {
            screen.buttons(row, pointers.iter().cloned());
        }
    }

    fn register(&self, register: Reg) -> Button<'static> {
        let debugger = &self.it.debugger;
        let names = debugger.loaded().image.register_names.iter().filter(|it| it.1 == register);
        let source = debugger.listing().lines().get(self.it.cursor).map_or("", |line| &line.text);
        let words = || source.split(|c: char| !c.is_alphanumeric() && c != '_');
        // Of several names, the one that the line at the cursor uses.
        let name = names.min_by_key(|name| !words().any(|word| word == name.0));
        let mut spans = vec![format!("{:<4}", register.to_string()).dim()];
        if self.name_columns > 0 {
            spans.push((fitted(name.map_or("", |it| &it.0), self.name_columns - 1) + " ").cyan());
        }
        spans.extend(byte(self.it, register.number().into()));
        spans.push(" ".into());
        (spans, Some(Command::Edit(register.to_string())))
    }

    fn pointer(&self, name: &'static str, low: u16, width: usize) -> Button<'static> {
        let mut spans = vec![name.bold(), " ".into(), value(self.it, low, 2), "  ".into()];
        let bytes = [low, low + 1].map(|cell| self.it.debugger.machine().cell(cell).unwrap_or(0));
        let target = name_at(self.it, u16::from_le_bytes(bytes));
        if self.has_pointer_rows && !target.is_empty() {
            spans.extend(["→ ".dim(), fitted(&target, width.saturating_sub(10)).cyan()]);
        }
        (spans, Some(Command::Edit(name.into())))
    }

    fn flags(&self) -> Button<'static> {
        let machine = self.it.debugger.machine();
        let cell = machine.program().device().memory_map().core_register(SREG);
        let changed = machine.sreg() ^ self.it.before.get(usize::from(cell)).copied().unwrap_or(0);
        let flag = |flag: Flag| {
            let has = |bits: u8| bits >> flag as u8 & 1 == 1;
            let letter = if has(machine.sreg()) { format!("{flag:?}") } else { "-".into() };
            Span::styled(letter, if has(changed) { LIT } else { Style::new() })
        };
        let flags = Flag::ALL.into_iter().rev().map(flag);
        let spans = [Span::styled("Flags ", ACCENT)].into_iter().chain(flags);
        (spans.collect(), Some(Command::Edit("SREG".into())))
    }
}

pub fn draw_stack(screen: &mut Screen<'_>, area: Rect, it: &Debugging) {
    let (sp, device) = (it.debugger.machine().sp(), it.debugger.loaded().device());
    let pointer = value(it, device.memory_map().core_register(SPL), 2);
    let pointer = Span::styled(format!("{sp:04x}"), pointer.style);
    let title =
        (vec![Span::styled("Stack, SP ", ACCENT), pointer], Some(Command::Edit("SP".into())));
    let inside = screen.pane_with_buttons(area, [title]);
    let mut addresses = sp.saturating_add(1).max(device.sram_start)..=device.sram_end;
    for row in inside.rows() {
        let shown = addresses.by_ref().take(usize::from(row.width + 1) / 3);
        screen.buttons(row, shown.map(|address| memory_byte(it, address)));
    }
}

/// Each variable starts a row, which bears its name.
pub fn draw_sram(screen: &mut Screen<'_>, area: Rect, it: &Debugging) {
    let inside = screen.pane(area, "SRAM (←→ scroll)");
    screen.on_wheel(area, Command::Horizontal);
    let most: u16 = if inside.width >= 7 + 12 + 3 * 16 { 16 } else { 8 };
    let name_columns = usize::from(inside.width.saturating_sub(7 + 3 * most).min(20));
    let mut next = Some(it.first_address);
    for row in inside.rows() {
        let Some(start) = next else { break };
        next = it.next_sram_row(start, most);
        let last = next.map_or(it.debugger.loaded().device().sram_end, |next| next - 1);
        let name = fitted(&name_at(it, start), name_columns) + " ";
        let label = (vec![format!("{start:#06x} ").dim(), name.cyan()], None);
        let mut buttons = vec![label];
        buttons.extend((start..=last).map(|address| memory_byte(it, address)));
        if usize::from(row.width) > 8 + name_columns + 4 * usize::from(most) {
            let bytes = (start..=last).map(|at| it.debugger.machine().cell(at).unwrap_or(0));
            let text = String::from_iter(
                bytes.map(|it| if it.is_ascii_graphic() { it.into() } else { '.' }),
            );
            let gap = " ".repeat(1 + 3 * (usize::from(most) - text.len()));
            buttons.push((vec![gap.into(), text.dim()], None));
        }
        screen.buttons(row, buttons);
    }
}
