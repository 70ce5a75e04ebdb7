//! What the views draw on. It also notes where each thing went, for the mouse.

use std::collections::HashMap;
use std::ops::Range;

use image::text::printable;
use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::{Style, Stylize};
use ratatui::text::{Line, Span};
use ratatui::widgets::{Block, BorderType, Borders, Paragraph, Widget, Wrap};

use super::text::{ACCENT, clipped};
use crate::command::Command;
use crate::input::{Scroll, Targets};

/// From this size, a pane has a box round it. Under it, a rule over it must do.
const BOXED: (u16, u16) = (120, 34);

/// What one drawing leaves for the mouse, and for the next.
#[derive(Clone, Default)]
pub struct Drawn {
    pub targets: Targets,
    /// The first row shown of each list, so that a list stays still while its cursor is in view.
    tops: HashMap<&'static str, usize>,
}

/// A piece of a line, and what a click on it does.
pub type Button<'a> = (Vec<Span<'a>>, Option<Command>);

pub struct Screen<'a> {
    buffer: &'a mut Buffer,
    drawn: &'a mut Drawn,
    is_boxed: bool,
}

impl<'a> Screen<'a> {
    pub fn new(buffer: &'a mut Buffer, drawn: &'a mut Drawn) -> Self {
        drawn.targets = Targets::default();
        let is_boxed = buffer.area.width >= BOXED.0 && buffer.area.height >= BOXED.1;
        Self { buffer, drawn, is_boxed }
    }

    pub fn render(&mut self, widget: impl Widget, area: Rect) {
        widget.render(area.intersection(self.buffer.area), self.buffer);
    }

    pub fn lines<'l>(&mut self, area: Rect, lines: impl IntoIterator<Item = Line<'l>>) {
        lines.into_iter().zip(area.rows()).for_each(|(line, row)| self.render(line, row));
    }

    /// Draws any text, wrapped.
    pub fn message(&mut self, area: Rect, text: &str) {
        let text = printable(text).replace('\t', " ");
        self.render(Paragraph::new(text).wrap(Wrap { trim: false }), area);
    }

    pub fn on_click(&mut self, area: Rect, command: Command) {
        self.drawn.targets.clicks.push((area, command));
    }

    pub fn on_wheel(&mut self, area: Rect, scroll: Scroll) {
        self.drawn.targets.wheels.push((area, scroll));
    }

    /// Draws buttons side by side, on the first row of `area`.
    pub fn buttons<'b>(&mut self, area: Rect, buttons: impl IntoIterator<Item = Button<'b>>) {
        let mut x = area.x;
        for (spans, command) in buttons {
            let line = Line::from(spans);
            let width = line.width().min((area.right() - x).into()) as u16;
            let place = Rect { x, width, height: area.height.min(1), ..area };
            self.render(line, place);
            self.drawn.targets.clicks.extend(command.map(|command| (place, command)));
            x += width;
        }
    }

    /// Draws a pane's border and title, and gives the room inside.
    pub fn pane(&mut self, area: Rect, title: impl AsRef<str>) -> Rect {
        let title =
            clipped(title.as_ref(), area.width.saturating_sub(self.border_columns()).into());
        self.pane_with_buttons(area, [(vec![Span::styled(title, ACCENT)], None)])
    }

    pub fn pane_with_buttons<'b>(
        &mut self,
        area: Rect,
        title: impl IntoIterator<Item = Button<'b>>,
    ) -> Rect {
        let borders = if self.is_boxed { Borders::ALL } else { Borders::TOP };
        let block = Block::new().borders(borders).border_type(BorderType::Rounded);
        let inside = block.inner(area);
        self.render(block.border_style(Style::new().dim()), area);
        let space = || (vec![Span::raw(" ")], None);
        let title = self.is_boxed.then(space).into_iter().chain(title).chain([space()]);
        let undimmed = |span: Span<'b>| span.not_dim();
        let title = title.map(|(spans, click)| (spans.into_iter().map(undimmed).collect(), click));
        self.buttons(Rect { y: area.y, height: area.height, ..inside }, title);
        inside
    }

    /// The height of a pane with room for `rows`.
    pub fn pane_height(&self, rows: usize) -> u16 {
        rows.min(1000) as u16 + 1 + u16::from(self.is_boxed)
    }

    /// The columns that a pane's border takes.
    pub fn border_columns(&self) -> u16 {
        2 * u16::from(self.is_boxed)
    }

    /// The columns to leave between panes that are side by side.
    pub fn gap(&self) -> u16 {
        (!self.is_boxed).into()
    }

    /// Asks for `list` to be shown from row `top`.
    pub fn scroll(&mut self, list: &'static str, top: usize) {
        self.drawn.tops.insert(list, top);
    }

    /// Which of a list's `count` rows to show in `area`, so that `cursor` is in view.
    pub fn window(
        &mut self,
        list: &'static str,
        area: Rect,
        cursor: usize,
        count: usize,
    ) -> Range<usize> {
        let height = usize::from(area.height);
        let before = self.drawn.tops.get(list).copied().unwrap_or(0);
        let margin = (height / 5).min(2);
        let nearest = before.min(cursor.saturating_sub(margin));
        let nearest = nearest.max((cursor + margin + 1).saturating_sub(height));
        let is_jump = nearest.abs_diff(before) > height / 2;
        let top = if is_jump { cursor.saturating_sub(height / 3) } else { nearest };
        let top = top.min(count.saturating_sub(height));
        self.scroll(list, top);
        if self.is_boxed && count > height {
            let length = (height * height).div_ceil(count);
            let y = area.y + (top * (height - length) / (count - height)) as u16;
            let thumb = Rect::new(area.right(), y, 1, length as u16);
            self.lines(thumb, std::iter::repeat(Line::from("┃").blue().not_dim()));
        }
        top..count.min(top + height)
    }
}
