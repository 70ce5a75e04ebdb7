//! Bytes to text, and text that is safe to show.

use std::borrow::Cow;

use crate::compat;

/// Decodes UTF-8, or UTF-16 with a byte-order mark. What is malformed becomes U+FFFD.
///
/// Use this for any new file format.
pub fn from_bytes(bytes: &[u8]) -> Cow<'_, str> {
    encoding_rs::UTF_8.decode(bytes).0
}

/// Decodes UTF-8, UTF-16 or Latin-1, with or without a byte-order mark.
///
/// Every line of the result ends in `\n` alone, and a final Ctrl-Z is dropped. This is for the
/// formats of version 0.1.0, which accept all of that: sources, HEX, configs, baselines and CSV.
pub fn decode(bytes: &[u8]) -> String {
    compat::normalised(&from_bytes(&compat::to_unicode(bytes)))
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

/// `word` as it is typed into the host's shell, in a command that is suggested to the user.
pub fn shell_word(word: &str) -> String {
    let is_plain =
        |c: char| c.is_alphanumeric() || "_+=:,./-".contains(c) || std::path::is_separator(c);
    if !word.is_empty() && word.chars().all(is_plain) {
        word.to_owned()
    } else if cfg!(windows) || word.chars().all(|c| is_plain(c) || c == ' ') {
        format!("\"{word}\"")
    } else {
        format!("'{}'", word.replace('\'', r"'\''"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn utf16(order: fn(u16) -> [u8; 2], text: &str) -> Vec<u8> {
        text.encode_utf16().flat_map(order).collect()
    }

    #[test]
    fn a_byte_order_mark_chooses_the_encoding_and_nothing_is_guessed() {
        let marked = "\u{feff}é\r\n";
        for saved in
            [marked.into(), utf16(u16::to_le_bytes, marked), utf16(u16::to_be_bytes, marked)]
        {
            assert_eq!(from_bytes(&saved), "é\r\n");
        }
        assert_eq!(from_bytes(b"\xc3\xa9\xe9"), "é\u{fffd}");
    }

    #[test]
    fn every_released_encoding_and_line_end_gives_the_same_text() {
        let clean = "nop ; é\u{85}é\nret\n";
        let mut files = vec![
            clean.into(),
            b"\xef\xbb\xbfnop ; \xc3\xa9\xc2\x85\xc3\xa9\r\nret\r\n".to_vec(),
            b"nop ; \xe9\x85\xe9\rret\r\x1a".to_vec(),
            b"\xef\xbb\xbf\xef\xbb\xbfnop ; \xc3\xa9\x85\xe9\r\r\nret\n\x1a\x1a\0\r\n".to_vec(),
        ];
        for order in [u16::to_le_bytes, u16::to_be_bytes] {
            for mark in ["", "\u{feff}"] {
                let wide = utf16(order, &format!("{mark}{}", clean.replace('\n', "\r\n")));
                files.extend([[&wide[..], b"\x1a"].concat(), wide]);
            }
        }
        for saved in files {
            assert_eq!(decode(&saved), clean, "{saved:x?}");
        }
        assert_eq!(decode(b"a\x1ab"), "a\x1ab");
    }

    #[test]
    fn terminal_commands_are_shown_and_not_obeyed() {
        assert_eq!(printable("a\x1b[2J\tb\n"), "a\\u{1b}[2J\tb\n");
    }
}
