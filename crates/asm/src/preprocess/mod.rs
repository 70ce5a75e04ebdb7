//! The C preprocessor, as avr-gcc runs it on assembly.

pub mod condition;
pub mod definition;
mod directives;
pub mod expand;
mod headers;
mod predefined;
pub mod token;

use std::collections::HashSet;
use std::rc::Rc;

use definition::Definition;
use expand::Macros;
use token::{Lexer, Token, spell, tokens_of};

use crate::conditions::Conditions;
use crate::report::Problem;
use crate::sources::{Line, Origin};
use crate::{Build, limits};

/// The lines of `file` and of all that it includes, with macros expanded.
pub fn preprocess(build: &mut Build, file: usize) -> Vec<Line> {
    let (macros, pinned, read_once, built_in, output, depth, lines, bytes) = Default::default();
    let mut preprocessor =
        Preprocessor { build, macros, pinned, read_once, built_in, output, depth, lines, bytes };
    preprocessor.predefine();
    if let Err(problem) = preprocessor.read_file(file) {
        preprocessor.build.report.error(None, problem);
    }
    preprocessor.output
}

struct Preprocessor<'a, 'b> {
    build: &'a mut Build<'b>,
    macros: Macros,
    /// The names that the options set, which the source cannot change.
    pinned: HashSet<Rc<str>>,
    /// The files that said `#pragma once`.
    read_once: HashSet<usize>,
    /// How much of avr-libc's headers has been included.
    built_in: Option<headers::Scope>,
    output: Vec<Line>,
    depth: usize,
    lines: usize,
    bytes: usize,
}

impl Preprocessor<'_, '_> {
    fn predefine(&mut self) {
        let mut lexer = Lexer::new(&predefined::definitions(self.build.options.device));
        while let Some((_, tokens)) = lexer.next_line() {
            let parsed = Definition::parse(&tokens).map(|(name, it)| (name, Rc::new(it)));
            self.macros.definitions.extend(parsed);
        }
        for (name, text) in &self.build.options.defines {
            if self.pin(name, text.as_deref()).is_none() {
                let option = match text {
                    Some(text) => format!("define `{name}` as `{text}`"),
                    None => format!("undefine `{name}`"),
                };
                let help = "a name has letters, digits and `_`, and a value is one line of text";
                self.build.report.error(None, Problem::new(format!("cannot {option}")).help(help));
            }
        }
    }

    fn pin(&mut self, written: &str, text: Option<&str>) -> Option<()> {
        let line = format!("{written} {}", text.unwrap_or_default());
        let (name, definition) = Definition::parse(&tokens_of(&line)).ok()?;
        if line.contains('\n') || written.split('(').next() != Some(&name) {
            return None;
        }
        self.macros.definitions.remove(&name);
        if text.is_some() {
            self.install(name.clone(), definition);
        }
        self.pinned.insert(name);
        Some(())
    }

    fn read_file(&mut self, file: usize) -> Result<(), Problem> {
        if self.read_once.contains(&file) {
            return Ok(());
        }
        if self.depth == limits::NESTING {
            return Err(Problem::limit("includes nest too deeply", limits::NESTING, "levels")
                .help("a file that includes itself needs `#pragma once` or an `#ifndef` guard"));
        }
        let source = &self.build.sources.files()[file];
        let path: Rc<str> = source.path.to_string_lossy().into();
        let mut lexer = Lexer::new(&source.text);
        self.spend(source.text.len())?;
        self.depth += 1;
        let mut conditions = Conditions::new("#");
        while let Some((number, tokens)) = lexer.next_line() {
            let origin = Origin::new(file, number);
            (self.macros.file, self.macros.line) = (path.clone(), number);
            let outcome = self.spend(0).and_then(|()| match tokens.split_first() {
                Some((first, rest)) if first.is("#") => {
                    self.directive(rest, origin, &mut conditions)
                }
                _ if conditions.is_skipping() => Ok(()),
                _ => self.text_line(tokens, origin, &mut lexer),
            });
            if let Err(problem) = outcome {
                self.build.report.error(Some(origin), problem);
            }
            if self.build.report.has_stopped() {
                break;
            }
        }
        self.depth -= 1;
        if let Some(number) = lexer.open_comment {
            let problem = Problem::new("this comment has no closing `*/`").at("/*").fatal();
            self.build.report.error(Some(Origin::new(file, number)), problem);
        }
        conditions.close_down_to(0, &mut self.build.report);
        Ok(())
    }

    fn text_line(
        &mut self,
        tokens: Vec<Token>,
        origin: Origin,
        lexer: &mut Lexer,
    ) -> Result<(), Problem> {
        let mut more = || lexer.next_line().map(|(_, tokens)| tokens);
        let text = spell(&self.macros.expand(tokens, &mut more)?);
        self.output.push(Line { text: text.into(), origin });
        Ok(())
    }

    /// Counts one more line or file, of this size.
    fn spend(&mut self, bytes: usize) -> Result<(), Problem> {
        self.lines += 1;
        self.bytes += bytes;
        let what = "the source and its includes are too long";
        if self.lines > limits::STATEMENTS {
            return Err(Problem::limit(what, limits::STATEMENTS, "lines"));
        }
        if self.bytes > limits::TEXT_BYTES {
            return Err(Problem::limit(what, limits::TEXT_BYTES >> 20, "MiB"));
        }
        Ok(())
    }
}
