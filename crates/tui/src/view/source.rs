//! A program's source and its disassembly, with whatever a tab puts in the margin.

use image::text::printable;
use isa::ByteAddress;
use ratatui::layout::Rect;
use ratatui::style::{Style, Stylize};
use ratatui::text::{Line, Span};
use workbench::program::Loaded;
use workbench::{ListedLine, Listing};

use super::screen::{Button, Screen};
use super::syntax::coloured;
use super::text::{ACCENT, CURSOR, fitted, width_of};
use crate::command::Command;

/// The names that the two lists' scrolling is kept under.
pub const LIST: &str = "source";
const DISASSEMBLY: &str = "disassembly";

pub struct Source<'a> {
    pub listing: &'a Listing,
    pub cursor: usize,
    /// Whether the keys move its cursor.
    pub has_focus: bool,
}

impl Source<'_> {
    /// `margin` gives what goes before a line, and a remark to go after it.
    pub fn draw(
        &self,
        screen: &mut Screen<'_>,
        area: Rect,
        margin_title: Option<&str>,
        margin: impl Fn(usize, &ListedLine) -> (Button<'static>, Option<String>),
    ) {
        let lines = self.listing.lines();
        let heading_of =
            |line: usize| lines.iter().take(line + 1).rposition(|line| line.position.is_empty());
        let title = heading_of(self.cursor).map_or("Disassembly", |heading| &lines[heading].text);
        let room = area.width.saturating_sub(screen.border_columns() + 2).into();
        let mut inside = screen.pane(area, fitted(title, width_of(title).min(room)));
        if let Some(title) = margin_title {
            screen.lines(inside, [Line::from(title).bold()]);
            inside = Rect { y: inside.y + 1, height: inside.height.saturating_sub(1), ..inside };
        }
        screen.on_wheel(area, Command::MoveInSource);

        let shown = screen.window(LIST, inside, self.cursor, lines.len());
        let mut in_comment = false;
        for line in &lines[heading_of(shown.start).unwrap_or(0)..shown.start] {
            if in_comment || line.text.contains("/*") {
                coloured(&line.text, line.is_compiled, &mut in_comment);
            }
        }
        let width = self.listing.source_lines().len().to_string().len().max(3);
        for (index, row) in shown.zip(inside.rows()) {
            let line = &lines[index];
            let (before, remark) = margin(index, line);
            let text = if remark.is_some() { line.without_comment() } else { &line.text };
            let mut code = coloured(text, line.is_compiled, &mut in_comment);
            let mut position = Style::new().dim();
            if line.position.is_empty() {
                (code, in_comment) = (vec![Span::styled(text, ACCENT)], false);
            }
            if index == self.cursor && self.has_focus {
                code = vec![Span::styled(format!("{text:1}"), CURSOR)];
            } else if index == self.cursor {
                position = ACCENT.reversed();
            }
            let number = [Span::styled(format!("{:>width$}", line.position), position), " ".into()];
            let remark = remark.map(|remark| format!("  ← {remark}").magenta());
            screen.on_click(row, Command::PickLine(index));
            screen.buttons(
                row,
                [before, (number.into(), None), (code, None)]
                    .into_iter()
                    .chain([(Vec::from_iter(remark), None)]),
            );
        }
    }

    /// The instructions round `focus`, or else round the cursor's line, whose own are marked.
    pub fn draw_disassembly(
        &self,
        screen: &mut Screen<'_>,
        area: Rect,
        title: &str,
        loaded: &Loaded,
        focus: Option<ByteAddress>,
        margin: impl Fn(ByteAddress) -> Vec<Span<'static>>,
    ) {
        if area.is_empty() {
            return;
        }
        let (lines, addresses) =
            (self.listing.lines(), Vec::from_iter(self.listing.instructions()));
        let Some(line) = lines.get(self.cursor) else { return };
        let is_own = |at: &ByteAddress| line.addresses.contains(at) || line.expansion.contains(at);
        let next_with_code = lines[self.cursor..].iter().find_map(ListedLine::first_address);
        let focus = focus.filter(is_own).or(next_with_code);
        let focus = addresses.partition_point(|&address| focus.is_none_or(|it| address < it));
        let inside = screen.pane(area, title);
        screen.on_wheel(area, Command::MoveInSource);
        if !self.has_focus {
            screen.scroll(DISASSEMBLY, focus.saturating_sub(2));
        }
        let shown = screen.window(DISASSEMBLY, inside, focus, addresses.len());
        for (&address, row) in addresses[shown].iter().zip(inside.rows()) {
            let text = printable(&loaded.disassemble(address).unwrap_or_default()).into_owned();
            let mut spans = margin(address);
            spans.push(address.to_string().dim());
            spans.push(Span::styled(if is_own(&address) { " ┃ " } else { "   " }, ACCENT));
            spans.extend(coloured(&text, false, &mut false));
            screen.render(Line::from(spans), row);
            if let Some(line) = self.listing.line_of(address) {
                screen.on_click(row, Command::PickLine(line));
            }
        }
    }
}
