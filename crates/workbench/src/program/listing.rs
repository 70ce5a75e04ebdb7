//! A program as lines to read: its source, and disassembly where there is none.

use std::collections::{BTreeMap, BTreeSet};

use image::{Content, SourceLine};
use isa::ByteAddress;

use crate::program::Loaded;

const TAB_COLUMNS: usize = 8;

/// The lines of every source file that holds code, then any code that has no source.
#[derive(Clone, Debug, Default)]
pub struct Listing {
    lines: Vec<ListedLine>,
    /// How many of them come before the disassembly.
    source_lines: usize,
    by_address: BTreeMap<ByteAddress, usize>,
    why_no_source: Option<String>,
}

/// One line of a [`Listing`].
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct ListedLine {
    /// Its line number or address; empty for a heading.
    pub position: String,
    /// Its text, which is safe to print.
    pub text: String,
    /// The instructions written on it.
    pub addresses: Vec<ByteAddress>,
    /// Those where it is entered: all of them, or if it is compiled, the first of each run.
    pub starts: Vec<ByteAddress>,
    /// The instructions of the macro that it calls, which are also on the macro's own lines.
    pub expansion: Vec<ByteAddress>,
    /// Whether its instructions run in turn, as a compiler's do, and are not copies of one.
    pub is_compiled: bool,
}

impl ListedLine {
    /// Its text, without the comment if it is assembly.
    pub fn without_comment(&self) -> &str {
        let code = self.text.split_once(';').filter(|_| !self.is_compiled);
        code.map_or(self.text.as_str(), |(code, _)| code).trim_end()
    }

    /// The first instruction that it stands for.
    pub fn first_address(&self) -> Option<ByteAddress> {
        self.addresses.first().or(self.expansion.first()).copied()
    }
}

impl Loaded {
    /// Its source or disassembly. If it is only bytes, all of them are taken for instructions.
    pub fn listing(&self) -> Listing {
        Listing::new(self, |_| self.image.spans.is_empty())
    }
}

impl Listing {
    /// The listing of a program. `is_code` says which bytes with no source are instructions.
    pub(crate) fn new(loaded: &Loaded, is_code: impl Fn(ByteAddress) -> bool) -> Self {
        let image = &loaded.image;
        let mut own: BTreeMap<SourceLine, Vec<ByteAddress>> = BTreeMap::new();
        let mut expanded = own.clone();
        let mut sourceless = Vec::new();
        let mut address = ByteAddress(0);
        while address < image.flash.end() {
            let span = image.span_at(address);
            let is_code =
                is_code(address) || span.is_some_and(|span| span.content == Content::Code);
            let instruction = loaded.program.instruction(address).filter(|_| is_code);
            let has_text = |line: &SourceLine| {
                image.sources.get(line.file).is_some_and(|file| !file.text.is_empty())
            };
            match span.and_then(|span| span.line).filter(has_text) {
                _ if instruction.is_none() => {}
                Some(line) => {
                    own.entry(line).or_default().push(address);
                    span.and_then(|span| span.macro_call)
                        .inspect(|&call| expanded.entry(call).or_default().push(address));
                }
                None => sourceless.push(address),
            }
            address.0 += 2 * u32::from(instruction.map_or(1, |instruction| instruction.words()));
        }

        let mut lines = Vec::new();
        let heading = |text: String| ListedLine { text: plain(&text), ..ListedLine::default() };
        let with_code: BTreeSet<_> = own.keys().chain(expanded.keys()).map(|it| it.file).collect();
        for (file, source) in image.sources.iter().enumerate() {
            if with_code.contains(&file) {
                let extension = source.path.extension().unwrap_or_default();
                let is_compiled = image.is_inferred
                    && !["s", "sx", "asm"].iter().any(|it| extension.eq_ignore_ascii_case(it));
                lines.push(heading(source.path.display().to_string()));
                lines.extend(source.text.lines().zip(1..).map(|(text, number)| {
                    let [addresses, expansion] = [&mut own, &mut expanded].map(|by_line| {
                        by_line.remove(&SourceLine { file, number }).unwrap_or_default()
                    });
                    let starts = if is_compiled {
                        run_starts(loaded, &addresses)
                    } else {
                        addresses.clone()
                    };
                    ListedLine {
                        starts,
                        position: number.to_string(),
                        text: plain(text),
                        addresses,
                        expansion,
                        is_compiled,
                    }
                }));
            }
        }
        let source_lines = lines.len();
        // A source that was cut short since the build has lost some lines.
        sourceless.extend(own.into_values().flatten());
        sourceless.sort();
        let mut under = None;
        for address in sourceless {
            // A function's first instructions may have had lines, and so not be here.
            let label = loaded.label_before(address);
            if let Some(label) = label.filter(|_| label != under) {
                lines.push(heading(format!("{}:", label.display_name())));
            }
            under = label;
            let text = format!("    {}", plain(&loaded.disassemble(address).unwrap_or_default()));
            lines.push(ListedLine {
                position: address.to_string(),
                text,
                addresses: vec![address],
                starts: vec![address],
                ..ListedLine::default()
            });
        }
        let by_address = lines
            .iter()
            .enumerate()
            .flat_map(|(index, line)| line.addresses.iter().map(move |&address| (address, index)))
            .collect();
        let missing = image.sources.iter().find(|it| image.is_inferred && it.text.is_empty());
        let missing =
            missing.map(|source| plain(&format!("{} was not found", source.path.display())));
        Self {
            lines,
            source_lines,
            by_address,
            why_no_source: image.why_no_lines.map(str::to_owned).or(missing),
        }
    }

    /// Why compiled code is disassembled, if its source could have been shown.
    pub fn why_no_source(&self) -> Option<&str> {
        self.why_no_source.as_deref()
    }

    /// Its lines.
    pub fn lines(&self) -> &[ListedLine] {
        &self.lines
    }

    /// Those of its lines that are source, which come before any disassembly.
    pub fn source_lines(&self) -> &[ListedLine] {
        &self.lines[..self.source_lines]
    }

    /// The address of every instruction, in order.
    pub fn instructions(&self) -> impl Iterator<Item = ByteAddress> {
        self.by_address.keys().copied()
    }

    /// The index of the line where the instruction at `address` is written.
    pub fn line_of(&self, address: ByteAddress) -> Option<usize> {
        self.by_address.get(&address).copied()
    }
}

/// Those of `addresses` that do not come straight after another of them.
fn run_starts(loaded: &Loaded, addresses: &[ByteAddress]) -> Vec<ByteAddress> {
    let words = |address| loaded.program.instruction(address).map_or(1, |it| it.words());
    let runs = addresses.chunk_by(|&a, b| a.0 + 2 * u32::from(words(a)) == b.0);
    runs.map(|run| run[0]).collect()
}

fn plain(text: &str) -> String {
    let mut plain = String::new();
    let mut column = 0;
    for character in image::text::printable(text).chars() {
        let width = if character == '\t' { TAB_COLUMNS - column % TAB_COLUMNS } else { 1 };
        plain.extend(std::iter::repeat_n(
            if character.is_whitespace() { ' ' } else { character },
            width,
        ));
        column += width;
    }
    plain
}
