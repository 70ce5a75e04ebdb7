//! Disassembling with avr-objdump.

use std::fs;

use tempfile::NamedTempFile;

use crate::Tool;

/// An instruction as avr-objdump shows it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Disassembled {
    /// Where it starts, in bytes.
    pub address: u32,
    /// Its length in words.
    pub words: u8,
    /// `.word` where the word is no instruction.
    pub mnemonic: String,
    /// Each operand's text.
    pub operands: Vec<String>,
    /// What follows the semicolon, such as `undefined`.
    pub comment: String,
}

/// Every instruction in `flash`, from address 0. avr-objdump knows those of all AVR cores.
pub fn disassemble(flash: &[u8]) -> Vec<Disassembled> {
    let file = NamedTempFile::new().expect("a temporary file");
    fs::write(&file, flash).expect("a new file");
    let flags = ["--disassemble-all", "--disassemble-zeroes", "-b", "binary", "-m", "avr:6"];
    let listing = Tool::OBJDUMP.run(|command| command.args(flags).arg(file.path()));
    listing.expect("any bytes can be disassembled").lines().filter_map(parse_line).collect()
}

/// Reads `address: <tab> bytes <tab> mnemonic <tab> operands ; comment`.
fn parse_line(line: &str) -> Option<Disassembled> {
    let (line, comment) = line.split_once(';').unwrap_or((line, ""));
    let (address, rest) = line.split_once(":\t")?;
    let (bytes, text) = rest.split_once('\t')?;
    let mut text = text.split([' ', '\t', ',']).filter(|part| !part.is_empty()).map(str::to_owned);
    Some(Disassembled {
        address: u32::from_str_radix(address.trim(), 16).ok()?,
        words: (bytes.split_whitespace().count() / 2) as u8,
        mnemonic: text.next()?,
        operands: text.collect(),
        comment: comment.trim().to_owned(),
    })
}
