//! A tool's output, as lines, in bounded memory.

use std::collections::VecDeque;
use std::io::{BufRead, BufReader, Read};
use std::sync::mpsc::SyncSender;

use crate::Error;

const LONGEST_LINE: usize = 64 << 10;
const TAIL_LINES: usize = 20;
const TAIL_COLUMNS: usize = 300;

/// Where a line was printed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Channel {
    /// Standard output.
    Stdout,
    /// Standard error.
    Stderr,
}

/// Sends batches of whole lines from a thread, until either end closes.
pub fn forward(
    pipe: impl Read + Send + 'static,
    channel: Channel,
    batches: SyncSender<(Channel, String)>,
) -> Result<(), Error> {
    let read = move || {
        let mut pipe = BufReader::with_capacity(LONGEST_LINE, pipe);
        loop {
            let mut batch = Vec::new();
            _ = pipe.by_ref().take(LONGEST_LINE as u64).read_until(b'\n', &mut batch);
            // Lines that are already here go with it: a trace has millions.
            if let Some(last) = pipe.buffer().iter().rposition(|&byte| byte == b'\n') {
                batch.extend(&pipe.buffer()[..=last]);
                pipe.consume(last + 1);
            }
            let text = String::from_utf8_lossy(&batch).into_owned();
            if text.is_empty() || batches.send((channel, text)).is_err() {
                return;
            }
        }
    };
    std::thread::Builder::new().spawn(read).map(drop).map_err(Error::io("start a thread"))
}

/// The last lines, to show if the tool fails.
#[derive(Default)]
pub struct Tail(VecDeque<String>);

impl Tail {
    pub fn push(&mut self, batch: &str) {
        let last: Vec<_> = batch.lines().rev().take(TAIL_LINES).collect();
        self.0.extend(last.iter().rev().map(|line| line.chars().take(TAIL_COLUMNS).collect()));
        self.0.drain(..self.0.len().saturating_sub(TAIL_LINES));
    }

    pub fn text(self) -> String {
        Vec::from(self.0).join("\n")
    }
}
