//! Standard error, as the far end of a program's USARTs.

use std::io::{self, Write};

use workbench::serial::Decoder;

#[derive(Default)]
pub struct Console {
    decoder: Decoder,
    is_in_line: bool,
}

impl Console {
    pub fn receive(&mut self, bytes: &[u8]) {
        let text = self.decoder.push(bytes);
        self.show(&text);
    }

    /// Ends the last line, so that what follows starts on its own.
    pub fn finish(mut self) {
        let text = self.decoder.finish();
        self.show(&text);
        if self.is_in_line {
            self.show("\n");
        }
    }

    fn show(&mut self, text: &str) {
        if let Some(last) = text.trim_end_matches('\r').chars().last() {
            self.is_in_line = last != '\n';
        }
        // The run's result does not depend on anyone reading this.
        _ = io::stderr().write_all(text.as_bytes());
    }
}
