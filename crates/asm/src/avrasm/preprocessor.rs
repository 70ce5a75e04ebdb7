//! Lines that start with `#`, and the names that they define. These names mind letter case.

use std::collections::HashSet;
use std::rc::Rc;

use super::Unit;
use super::cursor::Cursor;
use super::lexer::tokens_of;
use crate::conditions::Conditions;
use crate::preprocess::condition;
use crate::preprocess::definition::{Definition, macro_name};
use crate::preprocess::expand::Macros;
use crate::preprocess::token::{Kind, Token, spell};
use crate::program::register_named;
use crate::report::Problem;

const DIRECTIVES: &str =
    "define undef include if ifdef ifndef elif else endif error warning message pragma";

#[derive(Default)]
pub struct Preprocessor {
    macros: Macros,
    /// The names that the options set, which the source cannot change.
    pinned: HashSet<Rc<str>>,
}

impl Preprocessor {
    /// What `name` is replaced by.
    pub fn body(&self, name: &str) -> Option<&[Token]> {
        self.macros.definitions.get(name).map(|definition| &definition.body[..])
    }

    pub fn is_pinned(&self, name: &str) -> bool {
        self.pinned.contains(name)
    }

    /// Defines a name as `#define` would, from a line of the assembler's own making.
    pub fn predefine(&mut self, line: &str) {
        let parsed = tokens_of(line.into()).and_then(|tokens| Definition::parse(&tokens));
        if let Some((name, definition)) = parsed.ok().filter(|(name, _)| !self.is_pinned(name)) {
            self.macros.definitions.insert(name, Rc::new(definition));
        }
    }

    fn pin(&mut self, written: &str, text: Option<&str>) -> Option<()> {
        let line = format!("{written} {}", text.unwrap_or_default());
        let (name, definition) = Definition::parse(&tokens_of(line.as_str().into()).ok()?).ok()?;
        if line.contains('\n') || written.split('(').next() != Some(&name) {
            return None;
        }
        self.macros.definitions.remove(&name);
        self.macros.definitions.extend(text.map(|_| (name.clone(), Rc::new(definition))));
        self.pinned.insert(name);
        Some(())
    }
}

impl Unit<'_, '_> {
    pub(super) fn predefine(&mut self) {
        self.preprocessor.predefine("__AVRASM_VERSION__ 2002");
        for (name, text) in &self.build.options.defines {
            if self.preprocessor.pin(name, text.as_deref()).is_none() {
                let help = "a name has letters, digits and `_`, and a value is one line of text";
                let problem = Problem::new(format!("cannot define or undefine `{name}`"));
                self.build.report.error(None, problem.help(help));
            }
        }
    }

    /// Obeys or expands a line of a file, and gives what is left for the assembler.
    pub(super) fn preprocess(&mut self, tokens: Vec<Token>) -> Result<Vec<Token>, Problem> {
        self.preprocessor.macros.line = self.origin.line.number;
        let mut cursor = Cursor::new(&tokens);
        if cursor.eat("#") {
            if let Some(name) = cursor.take_if(|_| true) {
                self.hash_directive(&name.text.to_ascii_lowercase(), cursor.take_rest())?;
            }
        } else if self.hash_conditions().is_none_or(|conditions| !conditions.is_skipping()) {
            match cursor.directive().as_deref() {
                Some("define") => self.hash_directive("define", cursor.take_rest())?,
                Some("elif" | "elseif") => return self.expand(tokens),
                _ if self.conditions.is_skipping() => return Ok(tokens),
                _ => return self.expand(tokens),
            }
        }
        Ok(Vec::new())
    }

    fn hash_conditions(&mut self) -> Option<&mut Conditions> {
        self.input.file().map(|file| &mut file.conditions)
    }

    fn hash_directive(&mut self, name: &str, operands: &[Token]) -> Result<(), Problem> {
        let (origin, is_skipped) = (self.origin, self.conditions.is_skipping());
        let Some(conditions) = self.hash_conditions() else { return Ok(()) };
        let is_tested = match name {
            "if" | "ifdef" | "ifndef" => conditions.open(origin),
            "elif" | "else" => conditions.next_branch(name)?,
            "endif" => return conditions.close(),
            _ if is_skipped || conditions.is_skipping() => false,
            _ => return self.hash_command(name, operands),
        };
        if !is_tested {
            return Ok(());
        }
        let test = self.hash_test(name, operands);
        self.hash_conditions().map_or(Ok(()), |conditions| conditions.decide(test))
    }

    fn hash_command(&mut self, name: &str, operands: &[Token]) -> Result<(), Problem> {
        match name {
            "define" => self.hash_define(operands)?,
            "undef" => {
                let name = macro_name(operands)?;
                if !self.preprocessor.is_pinned(&name) {
                    self.preprocessor.macros.definitions.remove(&name);
                }
            }
            "include" => {
                let is_literal = operands.first().is_none_or(|first| first.kind != Kind::Name);
                let tokens = operands.to_vec();
                let tokens = if is_literal { tokens } else { self.expand(tokens)? };
                self.include(&mut Cursor::new(&tokens))?;
            }
            "error" => return Err(Problem::new(format!("#error {}", spell(operands)))),
            "warning" | "message" => {
                self.warn(Problem::new(format!("#{name} {}", spell(operands))))
            }
            "pragma" => {}
            _ => {
                let problem = Problem::new(format!("`#{name}` is not a directive"));
                return Err(problem.suggest(name, DIRECTIVES.split(' ')));
            }
        }
        Ok(())
    }

    fn hash_define(&mut self, operands: &[Token]) -> Result<(), Problem> {
        let (name, definition) = Definition::parse(operands)?;
        if self.preprocessor.is_pinned(&name) {
            return Ok(());
        }
        if let [only] = &definition.body[..] {
            let register = register_named(&only.text);
            self.build.program.register_names.extend(register.map(|it| (name.clone(), it)));
        }
        let definition = Rc::new(definition);
        let earlier = self.preprocessor.macros.definitions.insert(name.clone(), definition.clone());
        if earlier.is_some_and(|earlier| earlier != definition) {
            let help = format!("if that is meant, put `#undef {name}` before it");
            self.warn(Problem::new(format!("`{name}` is redefined")).at(&name).help(help));
        }
        Ok(())
    }

    fn hash_test(&mut self, name: &str, operands: &[Token]) -> Result<bool, Problem> {
        if name == "else" {
            return Ok(true);
        }
        let mut tokens = match name {
            "if" | "elif" => self.expand(operands.to_vec())?,
            _ => vec![Token::new(Kind::Name, &macro_name(operands)?, false)],
        };
        for token in &mut tokens {
            if let (Kind::Number, Some(digits)) = (token.kind, token.text.strip_prefix('$')) {
                token.text = format!("0x{digits}").into();
            }
            self.warn_if_unseen(token);
        }
        let is_defined = |name: &str| self.preprocessor.macros.is_defined(name);
        match name {
            "ifdef" => Ok(is_defined(&tokens[0].text)),
            "ifndef" => Ok(!is_defined(&tokens[0].text)),
            _ => condition::holds(&tokens, &is_defined),
        }
    }

    fn warn_if_unseen(&mut self, token: &Token) {
        let name = &token.text;
        if self.names.has_constant_spelled(name) && !self.preprocessor.macros.is_defined(name) {
            let problem = Problem::new(format!("the preprocessor takes `{name}` as undefined"));
            self.warn(problem.at(name).help("only `.if` and `.ifdef` see `.equ` and `.set`"));
        }
    }

    /// Replaces `#define` names, except where the line asks about one or assigns to a pinned one.
    fn expand(&mut self, mut tokens: Vec<Token>) -> Result<Vec<Token>, Problem> {
        for index in 1..tokens.len() {
            let follows = |distance: usize, words: &[&str]| {
                let before = index.checked_sub(distance).map(|at| &tokens[at].text);
                before.is_some_and(|text| words.iter().any(|it| it.eq_ignore_ascii_case(text)))
            };
            tokens[index].frozen = follows(1, &[".ifdef", ".ifndef", "defined"])
                || follows(1, &["("]) && follows(2, &["defined"])
                || follows(1, &[".equ", ".set", ".def", ".undef"])
                    && self.preprocessor.is_pinned(&tokens[index].text);
        }
        let input = &mut self.input;
        let mut more = || input.file()?.lexer.next_line().ok().filter(|line| !line.is_empty());
        self.preprocessor.macros.expand(tokens, &mut more)
    }
}
