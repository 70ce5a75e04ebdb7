//! Text files as editors really save them.

use std::borrow::Cow;

const END_OF_FILE_MARK: char = '\x1a';

/// Decodes UTF-8, UTF-16 or Latin-1, with or without a byte-order mark.
///
/// Every line of the result ends in `\n` alone, and a final Ctrl-Z is dropped.
pub fn decode(bytes: &[u8]) -> String {
    let text = match bytes {
        [0xff, 0xfe, rest @ ..] => utf16(rest, u16::from_le_bytes),
        [0xfe, 0xff, rest @ ..] => utf16(rest, u16::from_be_bytes),
        [1..=255, 0, 1..=255, 0, ..] => utf16(bytes, u16::from_le_bytes),
        [0, 1..=255, 0, 1..=255, ..] => utf16(bytes, u16::from_be_bytes),
        _ => utf8_or_latin1(bytes),
    };
    let text = text.trim_start_matches('\u{feff}');
    let text = match text.split_once(END_OF_FILE_MARK) {
        Some((before, after)) if after.chars().all(is_filler) => before,
        _ => text,
    };
    // A file converted to CRLF twice has CR CR LF.
    text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace('\r', "\n")
}

fn is_filler(character: char) -> bool {
    character.is_whitespace() || matches!(character, END_OF_FILE_MARK | '\0')
}

fn utf16(bytes: &[u8], unit: fn([u8; 2]) -> u16) -> String {
    let units: Vec<u16> = bytes.as_chunks().0.iter().copied().map(unit).collect();
    String::from_utf16_lossy(&units)
}

fn utf8_or_latin1(bytes: &[u8]) -> String {
    let mut text = String::with_capacity(bytes.len());
    for chunk in bytes.utf8_chunks() {
        text.push_str(chunk.valid());
        text.extend(chunk.invalid().iter().copied().map(char::from));
    }
    text
}

/// Replaces the characters that would command a terminal, or reorder its text, with escapes.
///
/// Line ends and tabs are kept.
pub fn printable(text: &str) -> Cow<'_, str> {
    let is_command = |character: char| {
        let reorders = matches!(character, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
        reorders || character.is_control() && !matches!(character, '\n' | '\t')
    };
    if !text.contains(is_command) {
        return text.into();
    }
    let mut escaped = String::new();
    for character in text.chars() {
        if is_command(character) {
            escaped.extend(character.escape_unicode());
        } else {
            escaped.push(character);
        }
    }
    escaped.into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_encoding_and_line_end_gives_the_same_text() {
        let clean = "nop ; é\nret\n";
        let wide = |order: fn(u16) -> [u8; 2], text: &str| -> Vec<u8> {
            text.encode_utf16().flat_map(order).collect()
        };
        for saved in [
            b"\xef\xbb\xbfnop ; \xc3\xa9\r\nret\r\n".to_vec(),
            b"nop ; \xe9\rret\r\x1a".to_vec(),
            b"nop ; \xe9\r\r\nret\n\x1a\x1a\r\n".to_vec(),
            wide(u16::to_le_bytes, "\u{feff}nop ; é\r\nret\r\n"),
            wide(u16::to_be_bytes, "\u{feff}nop ; é\nret\n"),
            wide(u16::to_le_bytes, clean),
            wide(u16::to_be_bytes, clean),
        ] {
            assert_eq!(decode(&saved), clean, "{saved:x?}");
        }
    }

    #[test]
    fn terminal_commands_are_shown_and_not_obeyed() {
        assert_eq!(printable("a\x1b[2J\tb\n"), "a\\u{1b}[2J\tb\n");
    }
}
