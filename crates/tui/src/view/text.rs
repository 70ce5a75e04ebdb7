//! Styles, and text that is cut to fit.
//!
//! Meaning is carried by symbols, bold and reverse video. Colour only repeats it, in the named
//! colours that read on light and dark backgrounds alike.

use image::text::printable;
use ratatui::style::{Color, Style};
use ratatui::text::Span;

pub const ACCENT: Style = Style::new().fg(Color::Blue).bold();
pub const LIT: Style = Style::new().fg(Color::Red).bold().reversed();
pub const CURSOR: Style = Style::new().reversed();

pub fn width_of(text: &str) -> usize {
    Span::raw(text).width()
}

/// `text` on one line, in at most `width` columns. What is too long loses its end.
pub fn clipped(text: &str, width: usize) -> String {
    let text = printable(text).replace(['\n', '\t'], " ");
    let text = text.trim_end();
    if width_of(text) <= width {
        return text.into();
    }
    let mut used = 0;
    let kept = text.chars().take_while(|letter| {
        used += width_of(letter.encode_utf8(&mut [0; 4]));
        used < width
    });
    kept.chain((width > 0).then_some('…')).collect()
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_text_fits_any_width() {
        assert_eq!(fitted("present128-size-inline-unpacked", 24), "present128…line-unpacked");
        for text in ["", "a", "短い名前です", "\x1b[2J"] {
            (0..14).for_each(|width| assert_eq!(width_of(&fitted(text, width)), width, "{text:?}"));
            (0..14).for_each(|width| assert!(width_of(&clipped(text, width)) <= width, "{text:?}"));
        }
    }
}
