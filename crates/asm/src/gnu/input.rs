//! The stack of files, macro expansions and repeats that statements come from.

use std::rc::Rc;

use super::cursor::Cursor;
use crate::conditions::Conditions;
use crate::limits;
use crate::report::{Problem, Report};
use crate::sources::{CallId, Line};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Source {
    File,
    Macro,
    Repeat,
}

pub struct Frame {
    pub source: Source,
    pub statements: Rc<[Line]>,
    /// How many times the statements are read.
    pub rounds: usize,
    pub call: Option<CallId>,
}

struct OpenFrame {
    frame: Frame,
    next: usize,
    /// How many conditions were open when it began.
    conditions: usize,
}

#[derive(Default)]
pub struct Input {
    open: Vec<OpenFrame>,
    statements: usize,
    bytes: usize,
}

impl Input {
    pub fn push(&mut self, frame: Frame, conditions: &Conditions) -> Result<(), Problem> {
        if self.open.len() > limits::NESTING {
            let what = match frame.source {
                Source::File => "includes nest too deeply",
                _ => "macros and repeats nest too deeply",
            };
            return Err(Problem::limit(what, limits::NESTING, "levels"));
        }
        // Paying for every round in advance stops a runaway repeat before it starts.
        let bytes: usize = frame.statements.iter().map(|line| line.text.len()).sum();
        let statements = frame.statements.len().saturating_mul(frame.rounds);
        self.spend(statements, bytes.saturating_mul(frame.rounds))?;
        if statements > 0 {
            self.open.push(OpenFrame { frame, next: 0, conditions: conditions.depth() });
        }
        Ok(())
    }

    pub fn spend(&mut self, statements: usize, bytes: usize) -> Result<(), Problem> {
        self.statements = self.statements.saturating_add(statements);
        self.bytes = self.bytes.saturating_add(bytes);
        self.check_statements(0).and(self.check_room(0))
    }

    /// Whether this many more statements are still within the limit.
    pub fn check_statements(&self, count: usize) -> Result<(), Problem> {
        if self.statements.saturating_add(count) > limits::STATEMENTS {
            return Err(Problem::limit(
                "the source expands too far",
                limits::STATEMENTS,
                "statements",
            ));
        }
        Ok(())
    }

    /// Whether this much more text is still within the limit.
    pub fn check_room(&self, bytes: usize) -> Result<(), Problem> {
        if self.bytes.saturating_add(bytes) > limits::TEXT_BYTES {
            return Err(Problem::limit(
                "the source expands too far",
                limits::TEXT_BYTES >> 20,
                "MiB",
            ));
        }
        Ok(())
    }

    pub fn next(&mut self, conditions: &mut Conditions, report: &mut Report) -> Option<Line> {
        loop {
            let top = self.open.last_mut()?;
            if let Some(line) = top.frame.statements.get(top.next) {
                top.next += 1;
                let mut line = line.clone();
                line.origin.call = top.frame.call;
                return Some(line);
            }
            top.next = 0;
            top.frame.rounds -= 1;
            if top.frame.rounds == 0 {
                if top.frame.source != Source::File {
                    conditions.close_down_to(top.conditions, report);
                }
                self.open.pop();
            }
        }
    }

    /// Takes the statements up to the `closer` that matches an opener just read.
    pub fn take_block(&mut self, openers: &[&str], closer: &str) -> Result<Rc<[Line]>, Problem> {
        let unclosed = || Problem::new(format!("this block has no `{closer}`")).fatal();
        let top = self.open.last_mut().ok_or_else(unclosed)?;
        let rest = &top.frame.statements[top.next..];
        let mut depth = 1;
        let length = rest.iter().position(|line| {
            let word = Cursor::new(&line.text).word();
            depth += usize::from(openers.iter().any(|opener| opener.eq_ignore_ascii_case(word)));
            depth -= usize::from(closer.eq_ignore_ascii_case(word));
            depth == 0
        });
        let length = length.ok_or_else(unclosed)?;
        top.next += length + 1;
        Ok(rest[..length].into())
    }

    /// `.exitm`, which ends the innermost macro or repeat.
    pub fn leave_expansion(&mut self, conditions: &mut Conditions) -> Result<(), Problem> {
        let expansion = self.open.pop_if(|top| top.frame.source != Source::File);
        let expansion = expansion.ok_or_else(|| Problem::new("`.exitm` is outside any macro"))?;
        conditions.abandon_down_to(expansion.conditions);
        Ok(())
    }

    pub fn end(&mut self) {
        self.open.clear();
    }
}
