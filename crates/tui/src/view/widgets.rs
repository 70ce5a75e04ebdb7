//! What the views share.
//!
//! Meaning is carried by symbols, bold and reverse video. Colour only repeats it, in the named
//! colours that read on light and dark backgrounds alike.

use std::ops::Range;

use image::text::printable;
use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::style::{Color, Style, Stylize};
use ratatui::text::{Line, Span};
use ratatui::widgets::{Block, Borders, Paragraph, Wrap};

pub const ACCENT: Style = Style::new().fg(Color::Blue).bold();
pub const LIT: Style = Style::new().fg(Color::Red).bold().reversed();
pub const CURSOR: Style = Style::new().reversed();

/// Draws a rule with a title, and gives the room under it.
pub fn pane<'a>(frame: &mut Frame<'_>, area: Rect, title: impl Into<Line<'a>>) -> Rect {
    let mut title = title.into();
    title.spans.push(" ".into());
    let block = Block::new()
        .borders(Borders::TOP)
        .border_style(Style::new().dim())
        .title_style(ACCENT.not_dim())
        .title(title);
    frame.render_widget(&block, area);
    block.inner(area)
}

pub fn message(frame: &mut Frame<'_>, area: Rect, text: &str) {
    frame.render_widget(
        Paragraph::new(printable(text).replace('\t', " ")).wrap(Wrap { trim: false }),
        area,
    );
}

/// The rows to show so that `cursor` is in the middle, as far as the ends allow.
pub fn window(cursor: usize, count: usize, height: u16) -> Range<usize> {
    let height = usize::from(height);
    let first = cursor.saturating_sub(height / 2).min(count.saturating_sub(height));
    first..count.min(first + height)
}

fn width_of(text: &str) -> usize {
    Span::raw(text).width()
}

/// `text` in exactly `width` columns. What is too long loses its middle, as names differ at the ends.
pub fn fitted(text: &str, width: usize) -> String {
    if width == 0 {
        return String::new();
    }
    let mut letters: Vec<char> = printable(text).chars().collect();
    let is_long = |letters: &[char]| width_of(&letters.iter().collect::<String>()) > width;
    if is_long(&letters) {
        let cut = (width / 3 + 2).min(letters.len() - 1).min(width.saturating_sub(1));
        letters.drain(cut..cut.max(letters.len().saturating_sub(width)));
        letters[cut] = '…';
        while is_long(&letters) {
            letters.remove((cut + 1).min(letters.len() - 1));
        }
    }
    let text: String = letters.into_iter().collect();
    format!("{text}{}", " ".repeat(width - width_of(&text)))
}

/// A bar that is `share` of `width` columns long, in eighths of a column.
pub fn bar(share: f64, width: usize) -> String {
    let eighths = (share.clamp(0.0, 1.0) * 8.0 * width as f64).ceil() as usize;
    let tip = ["", "▏", "▎", "▍", "▌", "▋", "▊", "▉"][eighths % 8];
    format!("{:width$}", "█".repeat(eighths / 8) + tip)
}

/// Draws a table with a header. The first column gives way when there is not room for all.
pub fn table(
    frame: &mut Frame<'_>,
    area: Rect,
    table: &report::Table,
    cursor: usize,
    style_of: impl Fn(usize) -> Style,
) {
    let header: Vec<String> = table.columns.iter().map(|column| column.title.clone()).collect();
    let rows: Vec<Vec<String>> =
        table.rows.iter().map(|row| row.iter().map(ToString::to_string).collect()).collect();
    let widest = |column: usize| {
        rows.iter().chain([&header]).map(|row| width_of(&row[column])).max().unwrap_or(0)
    };
    let mut widths: Vec<usize> = (0..header.len()).map(widest).collect();
    let others: usize = widths.iter().skip(1).sum();
    let room = usize::from(area.width);
    let gap = if widths[0] + others + 2 * (widths.len() - 1) <= room { 2 } else { 1 };
    widths[0] = widths[0].min(room.saturating_sub(others + gap * (widths.len() - 1)).max(8));

    let line = |row: &Vec<String>| {
        let cell = |((text, &width), column): ((&String, &usize), &report::Column)| match column
            .is_numeric
        {
            true => format!("{:>width$}", if text.is_empty() { "-" } else { text }),
            false => fitted(text, width),
        };
        row.iter()
            .zip(&widths)
            .zip(&table.columns)
            .map(cell)
            .collect::<Vec<_>>()
            .join(&" ".repeat(gap))
    };
    let shown = window(cursor, rows.len(), area.height.saturating_sub(1));
    let lines = [Line::from(line(&header)).bold()]
        .into_iter()
        .chain(shown.map(|index| Line::styled(line(&rows[index]), style_of(index))));
    frame.render_widget(Paragraph::new(lines.collect::<Vec<_>>()), area);
}

pub fn cursor_on(cursor: usize) -> impl Fn(usize) -> Style {
    move |index| if index == cursor { CURSOR } else { Style::new() }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_text_fits_any_width() {
        assert_eq!(fitted("present128-size-inline-unpacked", 24), "present128…line-unpacked");
        for text in ["", "a", "短い名前です", "\x1b[2J"] {
            (0..14).for_each(|width| assert_eq!(width_of(&fitted(text, width)), width, "{text:?}"));
        }
    }
}
