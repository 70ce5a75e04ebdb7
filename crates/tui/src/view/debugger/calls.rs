//! The call stack. A click on a call shows its line.

use image::text::printable;
use image::{Space, SymbolKind};
use isa::ByteAddress;
use ratatui::layout::Rect;
use ratatui::style::Stylize;
use ratatui::text::Span;
use workbench::Debugger;

use crate::command::Command;
use crate::view::screen::Screen;
use crate::view::text::{ACCENT, clipped, fitted, width_of};

/// The function that holds `address`, or else the nearest label.
fn function_at(debugger: &Debugger, address: ByteAddress) -> String {
    let image = &debugger.loaded().image;
    let function = image.symbols.iter().find(|it| {
        let offset = address.0.checked_sub(it.value);
        (it.space, it.kind) == (Space::Flash, SymbolKind::Function)
            && offset.zip(it.size).is_some_and(|(offset, size)| offset < size)
    });
    let name = function.map(|it| it.display_name().to_owned()).or(image.symbolic_address(address));
    name.unwrap_or(address.to_string())
}

/// Each open function's name and place, the innermost first. As in GDB, it ends at `main`.
fn calls(debugger: &Debugger) -> impl Iterator<Item = (String, ByteAddress)> {
    let callers = debugger.call_stack().into_iter().map(|it| (it.address, it.is_interrupted));
    let all = [(debugger.machine().pc(), false)].into_iter().chain(callers);
    all.scan(false, |is_past_main, (address, is_interrupted)| {
        let name = function_at(debugger, address);
        let is_start_up = std::mem::replace(is_past_main, name == "main") && name != "main";
        let note = if is_interrupted { " (interrupted)" } else { "" };
        (!is_start_up).then(|| (name + note, address))
    })
}

pub fn draw_list(screen: &mut Screen<'_>, area: Rect, debugger: &Debugger) {
    let depth = debugger.call_stack().len() + 1;
    let is_cut = screen.pane_height(depth) > area.height;
    let title = if is_cut { format!("Call stack, {depth} deep") } else { "Call stack".into() };
    let inside = screen.pane(area, title);
    for (row, (name, address)) in inside.rows().zip(calls(debugger)) {
        let path = debugger.loaded().image.source_position(address).unwrap_or(address.to_string());
        let place = path.rsplit(['/', '\\']).next().unwrap_or_default();
        let place = clipped(place, usize::from(row.width / 2));
        let name = fitted(&name, usize::from(row.width).saturating_sub(width_of(&place) + 1));
        let line = debugger.listing().line_of(address).map(Command::PickLine);
        screen.buttons(row, [(vec![name.into(), " ".into(), place.dim()], line)]);
    }
}

pub fn draw_line(screen: &mut Screen<'_>, area: Rect, debugger: &Debugger) {
    let calls =
        calls(debugger).take(area.width.into()).enumerate().map(|(depth, (name, address))| {
            let joint = if depth == 0 { Span::styled("Calls: ", ACCENT) } else { " ← ".into() };
            let line = debugger.listing().line_of(address).map(Command::PickLine);
            (vec![joint, printable(&name).into_owned().into()], line)
        });
    screen.pane_with_buttons(area, calls);
}
