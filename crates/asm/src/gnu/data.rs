//! Directives that lay down numbers, strings and empty room.

use super::Unit;
use super::cursor::Cursor;
use super::literal::unescape;
use crate::program::{Base, Expr, Patch, Value, integer_bytes};
use crate::report::Problem;

impl Unit<'_, '_> {
    fn emit(&mut self, pattern: &[u8], count: usize) -> Result<(), Problem> {
        self.build.program.fill(self.sections.fragment(), pattern, count)
    }

    pub(super) fn integers(&mut self, cursor: &mut Cursor, width: usize) -> Result<(), Problem> {
        let mut has_more = !cursor.is_at_end();
        while has_more {
            match self.expression(cursor)? {
                Expr::Value(Value { base: Base::None, number }) => {
                    let bytes = integer_bytes(number, width, self.origin, &mut self.build.report);
                    self.emit(&bytes[..width], 1)?;
                }
                value => {
                    let patch = Patch::Integer { width, value };
                    self.build.program.defer(self.sections.fragment(), patch, self.origin)?;
                }
            }
            has_more = cursor.eat(",");
        }
        Ok(())
    }

    pub(super) fn strings(&mut self, cursor: &mut Cursor, ending: &[u8]) -> Result<(), Problem> {
        while !cursor.is_at_end() {
            let text = cursor.quoted()?;
            if !text.is_ascii() && !self.build.sources.was_utf8(self.origin.line.file) {
                return Err(Problem::new("a string beyond ASCII needs a file saved as UTF-8")
                    .help("or write its bytes as escapes, such as \\351"));
            }
            self.emit(&unescape(text)?, 1)?;
            self.emit(ending, 1)?;
            cursor.eat(",");
        }
        Ok(())
    }

    /// `.skip size, fill`.
    pub(super) fn skip(&mut self, cursor: &mut Cursor) -> Result<(), Problem> {
        let size = self.size(cursor)?;
        let fill = self.fill_byte(cursor)?;
        self.emit(&[fill], size)
    }

    /// `.fill count, width, value`.
    pub(super) fn fill(&mut self, cursor: &mut Cursor) -> Result<(), Problem> {
        let count = self.size(cursor)?;
        let width = if cursor.eat(",") { self.size(cursor)? } else { 1 };
        let value = if cursor.eat(",") { self.constant(cursor)? } else { 0 };
        // avr-as takes four bytes of the value, and zeros after them.
        let bytes = u64::from(value as u32).to_le_bytes();
        let too_wide = || Problem::new("`.fill` takes values of up to 8 bytes");
        self.emit(bytes.get(..width).ok_or_else(too_wide)?, count)
    }

    /// A count that has to be known now.
    pub(super) fn size(&mut self, cursor: &mut Cursor) -> Result<usize, Problem> {
        match self.constant(cursor)? {
            size @ ..0 => Err(Problem::new(format!("a size or count cannot be {size}"))),
            size => Ok(usize::try_from(size).unwrap_or(usize::MAX)),
        }
    }

    /// An optional `, fill`, whose value may be left out.
    pub(super) fn fill_byte(&mut self, cursor: &mut Cursor) -> Result<u8, Problem> {
        if !cursor.eat(",") || cursor.is_at_end() || cursor.rest().starts_with(',') {
            return Ok(0);
        }
        let fill = self.constant(cursor)?;
        Ok(integer_bytes(fill, 1, self.origin, &mut self.build.report)[0])
    }
}
