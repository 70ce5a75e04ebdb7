//! Lines that start with `#`.

use std::rc::Rc;

use super::definition::{Definition, macro_name};
use super::headers::{self, Header};
use super::token::{Kind, Lexer, Token, spell};
use super::{Preprocessor, condition};
use crate::conditions::Conditions;
use crate::program::register_named;
use crate::report::Problem;
use crate::sources::{Origin, Sources};

const DIRECTIVES: [&str; 10] =
    ["define", "undef", "include", "ifdef", "ifndef", "elif", "else", "endif", "error", "pragma"];

impl Preprocessor<'_, '_> {
    pub(super) fn directive(
        &mut self,
        tokens: &[Token],
        origin: Origin,
        conditions: &mut Conditions,
    ) -> Result<(), Problem> {
        let Some((first, operands)) = tokens.split_first() else { return Ok(()) };
        match &*first.text {
            name @ ("if" | "ifdef" | "ifndef") => {
                if conditions.open(origin) {
                    conditions.decide(self.test(name, operands, origin))?;
                }
            }
            name @ ("elif" | "else") => {
                if conditions.next_branch(name)? {
                    conditions.decide(self.test(name, operands, origin))?;
                }
            }
            "endif" => conditions.close()?,
            _ if conditions.is_skipping() => {}
            "define" => self.define(operands, origin)?,
            "undef" => {
                let name = macro_name(operands)?;
                if !self.pinned.contains(&name) {
                    self.macros.definitions.remove(&name);
                }
            }
            "include" => {
                let (name, beside) = self.header(operands, origin)?;
                self.include(&name, beside, origin)?;
            }
            "error" => return Err(Problem::new(format!("#error {}", spell(operands)))),
            "warning" => {
                let problem = Problem::new(format!("#warning {}", spell(operands)));
                self.build.report.warning(Some(origin), problem);
            }
            "pragma" => match operands.first().map(|token| &*token.text) {
                Some("once") => drop(self.read_once.insert(origin.line.file)),
                Some(name @ ("push_macro" | "pop_macro")) => {
                    return Err(Problem::new(format!("`#pragma {name}` is not supported")));
                }
                _ => {}
            },
            name @ ("include_next" | "import") => {
                return Err(Problem::new(format!("`#{name}` is not supported")));
            }
            name => self.comment(name, first.spaced, origin),
        }
        Ok(())
    }

    /// A file on the search path wins over a built-in header, as it does over avr-libc's.
    fn include(
        &mut self,
        name: &str,
        beside: Option<usize>,
        origin: Origin,
    ) -> Result<(), Problem> {
        if let Some(file) = self.build.sources.find(name, beside)? {
            return self.read_file(file);
        }
        let Some(header) = Header::named(name) else {
            let problem = Sources::missing(name);
            let built_in = Header::names().collect::<Vec<_>>().join(", ");
            return Err(match name.to_ascii_lowercase().starts_with("avr/") {
                true => problem.help(format!("the built-in headers are {built_in}")),
                false => problem,
            });
        };
        if header.is_for_c {
            let problem = Problem::new(format!("avr-gcc cannot assemble `{name}`, which is for C"));
            let help = "here it stands for <avr/io.h>; include that instead";
            self.build.report.warning(Some(origin), problem.at(name).help(help));
        }
        let text = header.definitions(self.build.options.device, self.built_in);
        self.built_in = self.built_in.max(Some(header.scope));
        let mut lexer = Lexer::new(&text);
        while let Some((_, tokens)) = lexer.next_line() {
            let (name, definition) = Definition::parse(&tokens)?;
            let is_kept = headers::DEFAULTS.contains(&&*name) && self.macros.is_defined(&name);
            if !is_kept && self.may_define(&name, &definition, origin) {
                self.macros.definitions.insert(name, Rc::new(definition));
            }
        }
        Ok(())
    }

    /// To the assembler, any other line that starts with `#` is a comment. A slip is worth a word.
    fn comment(&mut self, word: &str, spaced: bool, origin: Origin) {
        let is_near = |known: &&&str| word.len() < 10 && strsim::osa_distance(word, known) <= 1;
        if let Some(known) = DIRECTIVES.iter().find(is_near).filter(|_| !spaced && word != "line") {
            let problem = Problem::new(format!("`#{word}` is no directive, so this is a comment"));
            self.build
                .report
                .warning(Some(origin), problem.help(format!("did you mean `#{known}`?")));
        }
    }

    fn test(&mut self, name: &str, operands: &[Token], origin: Origin) -> Result<bool, Problem> {
        match name {
            "else" => Ok(true),
            "ifdef" => Ok(self.macros.is_defined(&macro_name(operands)?)),
            "ifndef" => Ok(!self.macros.is_defined(&macro_name(operands)?)),
            _ => {
                let tokens = self.answer_has_include(operands, origin)?;
                self.macros.in_condition = true;
                let expanded = self.macros.expand(tokens, &mut || None);
                self.macros.in_condition = false;
                condition::holds(&expanded?, &|name| self.macros.is_defined(name))
            }
        }
    }

    fn answer_has_include(
        &mut self,
        mut tokens: &[Token],
        origin: Origin,
    ) -> Result<Vec<Token>, Problem> {
        let mut answered = Vec::new();
        while let [first, rest @ ..] = tokens {
            let is_call = first.is("__has_include") && rest.first().is_some_and(|it| it.is("("));
            if !is_call {
                answered.push(first.clone());
                tokens = rest;
                continue;
            }
            let close = rest.iter().position(|token| token.is(")"));
            let close = close.ok_or_else(|| Problem::new("`__has_include(` has no closing `)`"))?;
            let (name, beside) = self.header(&rest[1..close], origin)?;
            let exists =
                self.build.sources.find(&name, beside)?.is_some() || Header::named(&name).is_some();
            answered.push(Token::new(Kind::Number, if exists { "1" } else { "0" }, true));
            tokens = &rest[close + 1..];
        }
        Ok(answered)
    }

    /// The name of a file to include, and the file that it may lie beside.
    fn header(
        &mut self,
        operands: &[Token],
        origin: Origin,
    ) -> Result<(String, Option<usize>), Problem> {
        let text = match operands.first() {
            Some(first) if first.kind == Kind::Name => {
                spell(&self.macros.expand(operands.to_vec(), &mut || None)?)
            }
            _ => spell(operands),
        };
        let between = |open, close| Some(text.strip_prefix(open)?.split_once(close)?.0.to_owned());
        let quoted = between('"', '"').map(|name| (name, Some(origin.line.file)));
        quoted
            .or_else(|| Some((between('<', '>')?, None)))
            .filter(|(name, _)| !name.is_empty())
            .ok_or_else(|| Problem::new("a file's name is needed, as \"name\" or <name>"))
    }

    fn define(&mut self, operands: &[Token], origin: Origin) -> Result<(), Problem> {
        let (name, definition) = Definition::parse(operands)?;
        if self.may_define(&name, &definition, origin) {
            self.install(name, definition);
        }
        Ok(())
    }

    /// Whether the options leave `name` to the source. Warns if its meaning is about to change.
    fn may_define(&mut self, name: &str, definition: &Definition, origin: Origin) -> bool {
        if self.pinned.contains(name) {
            return false;
        }
        if self.macros.definitions.get(name).is_some_and(|earlier| **earlier != *definition) {
            let problem = Problem::new(format!("`{name}` is redefined"))
                .at(name)
                .help(format!("if that is meant, put `#undef {name}` before it"));
            self.build.report.warning(Some(origin), problem);
        }
        true
    }

    pub(super) fn install(&mut self, name: Rc<str>, definition: Definition) {
        const LONGEST_ALIAS_CHAIN: usize = 8;
        self.macros.definitions.insert(name.clone(), Rc::new(definition));
        let meanings = std::iter::successors(Some(&name), |name| {
            match &**self.macros.definitions.get(*name)? {
                Definition { parameters: None, body, .. } => match &body[..] {
                    [only] => Some(&only.text),
                    // A `;` comment is part of the definition, and harmless in a last operand.
                    [first, comment, ..] if comment.is(";") => Some(&first.text),
                    _ => None,
                },
                _ => None,
            }
        });
        let register = meanings.skip(1).take(LONGEST_ALIAS_CHAIN).find_map(|it| register_named(it));
        self.build.program.register_names.extend(register.map(|register| (name, register)));
    }
}
