//! A table with a header, a cursor, and rows to click.

use ratatui::layout::Rect;
use ratatui::style::{Style, Stylize};
use ratatui::text::Line;
use report::Table;

use super::screen::Screen;
use super::text::{CURSOR, clipped, fitted, width_of};
use crate::command::Command;

/// A last column of text is cut to this before the first column gives way.
const LAST_TEXT_COLUMNS: usize = 18;

pub enum Look {
    Row(Style, Command),
    /// A line that is drawn in place of the row's cells.
    Heading(Line<'static>),
}

/// A row that a click puts the cursor on.
pub fn plain(index: usize, cursor: usize) -> Look {
    Look::Row(if index == cursor { CURSOR } else { Style::new() }, Command::PickRow(index))
}

/// A list with commas, less the last items if it is wider than `width`.
fn shortened(list: &str, width: usize) -> String {
    let cuts = list.rmatch_indices(", ").map(|(end, _)| format!("{}, …", &list[..end]));
    let mut choices = [list.to_owned()].into_iter().chain(cuts);
    choices.find(|it| width_of(it) <= width).unwrap_or(list.into())
}

/// Draws `table`, and gives the place of each column's title.
pub fn draw(
    screen: &mut Screen<'_>,
    area: Rect,
    list: &'static str,
    table: &Table,
    cursor: usize,
    look_of: impl Fn(usize) -> Look,
) -> Vec<Rect> {
    let header: Vec<String> = table.columns.iter().map(|column| column.title.clone()).collect();
    let rows: Vec<Vec<String>> =
        table.rows.iter().map(|row| row.iter().map(ToString::to_string).collect()).collect();
    let widest = |column: usize| {
        rows.iter().chain([&header]).map(|row| width_of(&row[column])).max().unwrap_or(0)
    };
    let mut widths: Vec<usize> = (0..header.len()).map(widest).collect();
    let (room, last) = (usize::from(area.width), widths.len() - 1);
    let ends_in_text = !table.columns[last].is_numeric;
    if ends_in_text {
        widths[last] = widths[last].min(LAST_TEXT_COLUMNS);
    }
    let others: usize = widths.iter().skip(1).sum();
    let gap = if widths[0] + others + 2 * last <= room { 2 } else { 1 };
    widths[0] = widths[0].min(room.saturating_sub(others + gap * last).max(8));

    let start_of = |column: usize| widths[..column].iter().sum::<usize>() + gap * column;
    let line = |row: &[String]| {
        let cell = |(index, text): (usize, &String)| match widths[index] {
            _ if index == last && ends_in_text => {
                shortened(text, room.saturating_sub(start_of(last)))
            }
            width if table.columns[index].is_numeric => {
                format!("{:>width$}", if text.is_empty() { "-" } else { text })
            }
            width => fitted(text, width),
        };
        clipped(&Vec::from_iter(row.iter().enumerate().map(cell)).join(&" ".repeat(gap)), room)
    };
    screen.lines(area, [Line::from(line(&header)).bold()]);
    let body = Rect { y: area.y + 1, height: area.height.saturating_sub(1), ..area };
    for (index, place) in screen.window(list, body, cursor, rows.len()).zip(body.rows()) {
        match look_of(index) {
            Look::Heading(heading) => screen.render(heading, place),
            Look::Row(style, command) => {
                screen.render(Line::styled(line(&rows[index]), style), place);
                screen.on_click(place, command);
            }
        }
    }
    let title = |index: usize| {
        let x = start_of(index).min(room) as u16;
        Rect::new(area.x + x, area.y, widths[index].min(room) as u16, 1).intersection(area)
    };
    (0..=last).map(title).collect()
}
