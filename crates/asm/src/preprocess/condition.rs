//! The expression of `#if`, with C's precedence and C's rules for unsigned numbers.

use super::token::{Kind, Token};
use crate::gnu::{integer, unescape};
use crate::limits;
use crate::report::Problem;

/// From the loosest to the tightest.
const LEVELS: [&[&str]; 10] = [
    &["||"],
    &["&&"],
    &["|"],
    &["^"],
    &["&"],
    &["==", "!="],
    &["<", ">", "<=", ">="],
    &["<<", ">>"],
    &["+", "-"],
    &["*", "/", "%"],
];

#[derive(Clone, Copy)]
struct Number {
    bits: i64,
    unsigned: bool,
}

impl Number {
    fn truth(holds: bool) -> Self {
        Self { bits: holds.into(), unsigned: false }
    }

    fn widened(self, unsigned: bool) -> i128 {
        if unsigned { (self.bits as u64).into() } else { self.bits.into() }
    }
}

/// Whether the condition holds. Its macros must have been expanded.
pub fn holds(tokens: &[Token], is_defined: &dyn Fn(&str) -> bool) -> Result<bool, Problem> {
    let mut parser = Parser { tokens, is_defined, depth: 0 };
    let value = parser.choice(true)?;
    match parser.tokens {
        [] => Ok(value.bits != 0),
        _ => Err(parser.expected("an operator")),
    }
}

/// Its methods take `live`, which is false in a branch whose value cannot matter.
struct Parser<'a> {
    tokens: &'a [Token],
    is_defined: &'a dyn Fn(&str) -> bool,
    depth: usize,
}

impl Parser<'_> {
    fn eat(&mut self, text: &str) -> bool {
        let found = self.tokens.first().is_some_and(|token| token.is(text));
        self.tokens = &self.tokens[found.into()..];
        found
    }

    fn expect(&mut self, text: &str) -> Result<(), Problem> {
        if self.eat(text) { Ok(()) } else { Err(self.expected(&format!("`{text}`"))) }
    }

    fn expected(&self, what: &str) -> Problem {
        match self.tokens.first() {
            Some(Token { text, .. }) => {
                Problem::new(format!("the condition needs {what} in place of `{text}`")).at(text)
            }
            None => Problem::new(format!("the condition ends where it needs {what}")),
        }
    }

    fn nested(
        &mut self,
        parse: fn(&mut Self, bool) -> Result<Number, Problem>,
        live: bool,
    ) -> Result<Number, Problem> {
        if self.depth == limits::EXPRESSION_NESTING {
            return Err(Problem::limit("the condition nests too deeply", self.depth, "levels"));
        }
        self.depth += 1;
        let value = parse(self, live);
        self.depth -= 1;
        value
    }

    fn choice(&mut self, live: bool) -> Result<Number, Problem> {
        let test = self.binary(0, live)?;
        if !self.eat("?") {
            return Ok(test);
        }
        let yes = self.nested(Self::choice, live && test.bits != 0)?;
        self.expect(":")?;
        let no = self.nested(Self::choice, live && test.bits == 0)?;
        let bits = if test.bits != 0 { yes.bits } else { no.bits };
        Ok(Number { bits, unsigned: yes.unsigned || no.unsigned })
    }

    fn binary(&mut self, loosest: usize, live: bool) -> Result<Number, Problem> {
        let mut left = self.operand(live)?;
        while let [operator, rest @ ..] = self.tokens {
            let operator = &*operator.text;
            let level = LEVELS.iter().position(|level| level.contains(&operator));
            let Some(level) = level.filter(|&level| level >= loosest) else { break };
            self.tokens = rest;
            let is_decided = matches!((operator, left.bits != 0), ("&&", false) | ("||", true));
            let right = self.binary(level + 1, live && !is_decided)?;
            left = match apply(operator, left, right) {
                Some(result) => result,
                None if live => return Err(Problem::new("division by zero").at(operator)),
                None => left,
            };
        }
        Ok(left)
    }

    fn operand(&mut self, live: bool) -> Result<Number, Problem> {
        let missing = |parser: &Self| Err(parser.expected("a number or a name"));
        let [token, rest @ ..] = self.tokens else { return missing(self) };
        if token.kind == Kind::Other && !["(", "+", "-", "~", "!"].contains(&&*token.text) {
            return missing(self);
        }
        self.tokens = rest;
        match (token.kind, &*token.text) {
            (Kind::Name, "defined") => self.defined(),
            (Kind::Name, _) => Ok(Number::truth(false)),
            (Kind::Number | Kind::Quoted, text) => literal(text)
                .ok_or_else(|| Problem::new(format!("`{text}` is not an integer")).at(text)),
            (_, "(") => {
                let value = self.nested(Self::choice, live)?;
                self.expect(")").map(|()| value)
            }
            (_, prefix) => self.nested(Self::operand, live).map(|value| match prefix {
                "-" => Number { bits: value.bits.wrapping_neg(), ..value },
                "~" => Number { bits: !value.bits, ..value },
                "!" => Number::truth(value.bits == 0),
                _ => value,
            }),
        }
    }

    fn defined(&mut self) -> Result<Number, Problem> {
        let bracketed = self.eat("(");
        let [Token { kind: Kind::Name, text, .. }, rest @ ..] = self.tokens else {
            return Err(self.expected("a name"));
        };
        self.tokens = rest;
        if bracketed {
            self.expect(")")?;
        }
        Ok(Number::truth((self.is_defined)(text)))
    }
}

/// The result, unless it divides by zero.
fn apply(operator: &str, left: Number, right: Number) -> Option<Number> {
    if let "<<" | ">>" = operator {
        let count = right.widened(right.unsigned).clamp(-64, 64);
        let count = if operator == "<<" { count } else { -count };
        let value = left.widened(left.unsigned);
        let shifted = if count >= 0 { value << count } else { value >> -count };
        return Some(Number { bits: shifted as i64, ..left });
    }
    let unsigned = left.unsigned || right.unsigned;
    let (a, b) = (left.widened(unsigned), right.widened(unsigned));
    let number = |value: i128| Number { bits: value as i64, unsigned };
    Some(match operator {
        "||" => Number::truth(a != 0 || b != 0),
        "&&" => Number::truth(a != 0 && b != 0),
        "==" => Number::truth(a == b),
        "!=" => Number::truth(a != b),
        "<" => Number::truth(a < b),
        ">" => Number::truth(a > b),
        "<=" => Number::truth(a <= b),
        ">=" => Number::truth(a >= b),
        "|" => number(a | b),
        "^" => number(a ^ b),
        "&" => number(a & b),
        "+" => number(a + b),
        "-" => number(a - b),
        "*" => number(a.wrapping_mul(b)),
        "/" => number(a.checked_div(b)?),
        _ => number(a.checked_rem(b)?),
    })
}

fn literal(text: &str) -> Option<Number> {
    if let Some(quoted) = text.strip_prefix('\'') {
        let bytes = unescape(&quoted.strip_suffix('\'')?.replace("\\'", "'")).ok()?;
        let [code] = bytes[..] else { return None };
        return Some(Number { bits: (code as i8).into(), unsigned: false });
    }
    let digits = text.trim_end_matches(['u', 'U', 'l', 'L']);
    let bits = integer(digits)?;
    Some(Number { bits, unsigned: bits < 0 || text[digits.len()..].contains(['u', 'U']) })
}
