//! A screen as SVG.

use std::fmt::Write;

use ratatui::buffer::{Buffer, Cell};
use ratatui::style::{Color, Modifier};

const CELL_WIDTH: usize = 8;
const CELL_HEIGHT: usize = 16;
const MARGIN: usize = 8;
const BACKGROUND: &str = "#1b1e24";
const BRAILLE: std::ops::RangeInclusive<u32> = 0x2800..=0x28ff;
/// The column and row of each bit of a braille character.
const DOTS: [(usize, usize); 8] = [(0, 0), (0, 1), (0, 2), (1, 0), (1, 1), (1, 2), (0, 3), (1, 3)];

fn colour(cell: &Cell) -> &'static str {
    match cell.fg {
        _ if cell.modifier.contains(Modifier::DIM) => "#858c99",
        Color::Red => "#f0777f",
        Color::Green => "#98c379",
        Color::Yellow => "#e5c07b",
        Color::Blue => "#61afef",
        Color::Magenta => "#d48ae8",
        Color::Cyan => "#56b6c2",
        _ => "#d7dae0",
    }
}

pub fn svg(screen: &Buffer) -> String {
    let columns = usize::from(screen.area.width);
    let (width, height) = (
        columns * CELL_WIDTH + 2 * MARGIN,
        usize::from(screen.area.height) * CELL_HEIGHT + 2 * MARGIN,
    );
    let mut svg = format!(
        "<svg xmlns=\"http://www.w3.org/2000/svg\" viewBox=\"0 0 {width} {height}\" width=\"{width}\" \
         font-family=\"DejaVu Sans Mono,Menlo,Consolas,monospace\" font-size=\"13.3\">\n\
         <rect width=\"{width}\" height=\"{height}\" rx=\"6\" fill=\"{BACKGROUND}\"/>\n"
    );
    for (row, cells) in screen.content.chunks(columns.max(1)).enumerate() {
        let (mut x, y) = (MARGIN, MARGIN + row * CELL_HEIGHT);
        for run in cells.chunk_by(|a, b| (a.fg, a.modifier) == (b.fg, b.modifier)) {
            draw_run(&mut svg, run, x, y);
            x += run.len() * CELL_WIDTH;
        }
    }
    svg + "</svg>\n"
}

/// Each word is placed by itself, so that no font can push the columns out of line.
fn draw_run(svg: &mut String, cells: &[Cell], mut x: usize, y: usize) {
    let mut ink = colour(&cells[0]);
    if cells[0].modifier.contains(Modifier::REVERSED) {
        _ = writeln!(
            svg,
            "<rect x=\"{x}\" y=\"{y}\" width=\"{}\" height=\"{CELL_HEIGHT}\" fill=\"{ink}\"/>",
            cells.len() * CELL_WIDTH
        );
        ink = BACKGROUND;
    }
    let weight =
        if cells[0].modifier.contains(Modifier::BOLD) { " font-weight=\"bold\"" } else { "" };
    let braille = |cell: &Cell| {
        cell.symbol().chars().next().map(u32::from).filter(|code| BRAILLE.contains(code))
    };
    let is_word = |cell: &Cell| cell.symbol() != " " && braille(cell).is_none();
    for word in cells.chunk_by(|a, b| is_word(a) && is_word(b)) {
        let length = word.len() * CELL_WIDTH;
        if let Some(code) = braille(&word[0]) {
            for (_, (column, row)) in
                DOTS.into_iter().enumerate().filter(|(bit, _)| code >> bit & 1 == 1)
            {
                _ = writeln!(
                    svg,
                    "<circle cx=\"{}\" cy=\"{}\" r=\"1\" fill=\"{ink}\"/>",
                    x + 2 + 4 * column,
                    y + 2 + 4 * row
                );
            }
        } else if is_word(&word[0]) {
            let text: String = word.iter().map(Cell::symbol).collect();
            let text = text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
            _ = writeln!(
                svg,
                "<text x=\"{x}\" y=\"{}\" textLength=\"{length}\" fill=\"{ink}\"{weight}>{text}</text>",
                y + 12
            );
        }
        x += length;
    }
}
