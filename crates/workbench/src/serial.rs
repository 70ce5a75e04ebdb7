//! What a program prints through a USART, as text that is safe to show.

use std::fmt::Write;

use image::text::printable;
use sim::{Fault, Limits, Machine, SERIAL_BUFFER_BYTES, Stop};

use crate::bench::Bench;
use crate::cases::Case;
use crate::harness::{Call, Runner};

/// Turns bytes into text as they arrive.
///
/// UTF-8, line ends and tabs stay as they are. Control characters and other bytes become escapes.
#[derive(Debug, Default)]
pub struct Decoder {
    /// The start of a character whose other bytes may still come.
    unfinished: Vec<u8>,
}

impl Decoder {
    /// The text that `bytes` complete.
    pub fn push(&mut self, bytes: &[u8]) -> String {
        let mut all = [&self.unfinished, bytes].concat();
        let tail = all.utf8_chunks().last().map_or(&[][..], |chunk| chunk.invalid());
        let may_go_on = str::from_utf8(tail).is_err_and(|error| error.error_len().is_none());
        self.unfinished = all.split_off(all.len() - if may_go_on { tail.len() } else { 0 });
        text_of(&all)
    }

    /// The text of what is left when nothing more will come.
    pub fn finish(&mut self) -> String {
        text_of(&std::mem::take(&mut self.unfinished))
    }
}

fn text_of(bytes: &[u8]) -> String {
    let mut text = String::new();
    for chunk in bytes.utf8_chunks() {
        text += &chunk.valid().split('\r').map(printable).collect::<Vec<_>>().join("\r");
        for byte in chunk.invalid() {
            _ = write!(text, "\\x{byte:02x}");
        }
    }
    text
}

impl Bench {
    /// What the program sends in one case, up to where it fails if it does, as indented lines.
    pub(crate) fn serial_output(&self, case: &Case) -> Option<String> {
        if self.loaded.device().usarts.is_empty() {
            return None;
        }
        let mut recorder = Recorder::default();
        _ = self.trial(case, &[], &mut recorder);
        let text = text_of(&recorder.kept);
        let mut lines: Vec<_> =
            text.lines().map(|line| line.trim_matches('\r').to_owned()).collect();
        if recorder.dropped > 0 {
            lines.push(format!("[and {} more bytes]", recorder.dropped));
        }
        (!lines.is_empty()).then(|| format!("    {}", lines.join("\n    ")))
    }
}

#[derive(Default)]
struct Recorder {
    kept: Vec<u8>,
    dropped: usize,
}

impl Runner for Recorder {
    fn run(&mut self, _: &Call, machine: &mut Machine, limits: &Limits) -> Result<Stop, Fault> {
        machine.run_with_serial(limits, |bytes| {
            let count = bytes.len().min(SERIAL_BUFFER_BYTES - self.kept.len());
            self.kept.extend(&bytes[..count]);
            self.dropped += bytes.len() - count;
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_text_is_the_same_however_the_bytes_are_split() {
        let bytes = b"a\t\xe2\x82\xac\r\n\x1b[2J\xc2\x9b\xff\0\xe2\x82";
        for size in 1..=bytes.len() {
            let mut decoder = Decoder::default();
            let text: String = bytes.chunks(size).map(|chunk| decoder.push(chunk)).collect();
            assert_eq!(text + &decoder.finish(), "a\t€\r\n\\u{1b}[2J\\u{9b}\\xff\\u{0}\\xe2\\x82");
        }
    }
}
