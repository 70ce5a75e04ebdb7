//! The stack of files and macro expansions that lines come from.

use std::vec;

use super::Unit;
use super::lexer::{Lexer, tokens_of};
use crate::conditions::Conditions;
use crate::limits;
use crate::preprocess::token::Token;
use crate::report::Problem;
use crate::sources::{CallId, Line, Origin};

pub struct OpenFile {
    pub lexer: Lexer,
    /// Its `#if` blocks, which cannot reach into another file.
    pub conditions: Conditions,
    file: usize,
    call: Option<CallId>,
}

enum Source {
    File(OpenFile),
    /// Lines that went through the preprocessor when the macro was defined.
    Macro(vec::IntoIter<Line>),
}

struct Frame {
    source: Source,
    /// How many `.if` blocks were open when it began.
    conditions: usize,
}

#[derive(Default)]
pub struct Input {
    open: Vec<Frame>,
    lines: usize,
    bytes: usize,
}

impl Input {
    pub fn is_finished(&self) -> bool {
        self.open.is_empty()
    }

    /// The file being read, unless it is a macro that is.
    pub fn file(&mut self) -> Option<&mut OpenFile> {
        match &mut self.open.last_mut()?.source {
            Source::File(file) => Some(file),
            Source::Macro(_) => None,
        }
    }

    pub fn spend(&mut self, lines: usize, bytes: usize) -> Result<(), Problem> {
        self.lines += lines;
        self.bytes += bytes;
        let what = "the source expands too far";
        if self.lines > limits::STATEMENTS {
            return Err(Problem::limit(what, limits::STATEMENTS, "lines"));
        }
        if self.bytes > limits::TEXT_BYTES {
            return Err(Problem::limit(what, limits::TEXT_BYTES >> 20, "MiB"));
        }
        Ok(())
    }
}

impl Unit<'_, '_> {
    pub(super) fn push_file(&mut self, file: usize) -> Result<(), Problem> {
        let text = &self.build.sources.files()[file].text;
        self.input.spend(0, text.len())?;
        let (lexer, conditions) = (Lexer::new(text.as_str().into()), Conditions::new("#"));
        let source = Source::File(OpenFile { lexer, conditions, file, call: self.origin.call });
        self.push(source, "includes nest too deeply")
    }

    pub(super) fn push_expansion(&mut self, lines: Vec<Line>) -> Result<(), Problem> {
        self.open_scope(&lines);
        self.push(Source::Macro(lines.into_iter()), "macros nest too deeply")
    }

    fn push(&mut self, source: Source, too_deep: &str) -> Result<(), Problem> {
        if self.input.open.len() > limits::NESTING {
            return Err(Problem::limit(too_deep, limits::NESTING, "levels"));
        }
        self.input.open.push(Frame { source, conditions: self.conditions.depth() });
        Ok(())
    }

    /// The next line as the assembler sees it, which is empty if there is nothing to assemble.
    pub(super) fn next_line(&mut self) -> Result<Vec<Token>, Problem> {
        match self.input.open.last_mut().map(|frame| &mut frame.source) {
            Some(Source::File(open)) => {
                let tokens = open.lexer.next_line();
                self.origin =
                    Origin { call: open.call, ..Origin::new(open.file, open.lexer.start) };
                let tokens = tokens?;
                if !tokens.is_empty() {
                    self.input.spend(1, 0)?;
                    return self.preprocess(tokens);
                }
            }
            Some(Source::Macro(lines)) => {
                if let Some(line) = lines.next() {
                    self.origin = line.origin;
                    return tokens_of(line.text);
                }
            }
            None => {}
        }
        self.end_frame();
        Ok(Vec::new())
    }

    fn end_frame(&mut self) {
        self.macros.report_unfinished(&mut self.build.report);
        let Some(frame) = self.input.open.pop() else { return };
        match frame.source {
            Source::File(mut file) => file.conditions.close_down_to(0, &mut self.build.report),
            Source::Macro(_) => {
                self.conditions.close_down_to(frame.conditions, &mut self.build.report);
                self.close_scope();
            }
        }
    }

    /// `.exit`, which ends the innermost file.
    pub(super) fn leave_file(&mut self) {
        while let Some(frame) = self.input.open.pop() {
            self.conditions.abandon_down_to(frame.conditions);
            match frame.source {
                Source::File(_) => return,
                Source::Macro(_) => self.close_scope(),
            }
        }
    }
}
