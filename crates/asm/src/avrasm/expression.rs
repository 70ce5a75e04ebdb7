//! Expressions, which have C's operators and C's precedence.

use std::rc::Rc;

use super::Unit;
use super::cursor::Cursor;
use super::names::Need;
use crate::limits;
use crate::preprocess::token::Kind;
use crate::program::{Binary, Expr, Unary};
use crate::report::Problem;

/// From the loosest to the tightest.
const LEVELS: [&[(&str, Binary)]; 10] = [
    &[("||", Binary::Either)],
    &[("&&", Binary::Both)],
    &[("|", Binary::Or)],
    &[("^", Binary::Xor)],
    &[("&", Binary::And)],
    &[("==", Binary::Equal), ("!=", Binary::NotEqual)],
    &[
        ("<", Binary::Less),
        ("<=", Binary::LessOrEqual),
        (">", Binary::Greater),
        (">=", Binary::GreaterOrEqual),
    ],
    &[("<<", Binary::ShiftLeft), (">>", Binary::ShiftRightSigned)],
    &[("+", Binary::Add), ("-", Binary::Subtract)],
    &[("*", Binary::Multiply), ("/", Binary::Divide), ("%", Binary::Remainder)],
];

const PREFIXES: [(&str, Unary); 3] =
    [("-", Unary::Negate), ("~", Unary::Complement), ("!", Unary::Not)];

const FUNCTIONS: &str =
    "low high byte1 byte2 byte3 byte4 lwrd hwrd page exp2 log2 abs int defined strlen";

impl Unit<'_, '_> {
    pub(super) fn expression(&mut self, cursor: &mut Cursor, need: Need) -> Result<Expr, Problem> {
        let mut parser = Parser { unit: self, cursor, need, depth: 0, pending: 0, waits: false };
        let (expression, waits) = (parser.choice()?, parser.waits);
        match expression {
            Expr::Value(_) => Ok(expression),
            _ if waits => Ok(expression),
            // Only faulty arithmetic keeps numbers from being folded.
            _ => self.build.program.symbols.constant(&expression).map(Expr::constant),
        }
    }

    /// The value of an expression that cannot wait for later lines.
    pub(super) fn constant(&mut self, cursor: &mut Cursor) -> Result<i64, Problem> {
        let expression = self.expression(cursor, Need::Soon)?;
        self.build.program.symbols.constant(&expression)
    }
}

struct Parser<'p, 'a, 'b, 't> {
    unit: &'p mut Unit<'a, 'b>,
    cursor: &'p mut Cursor<'t>,
    need: Need,
    depth: usize,
    /// How many operators could not be worked out yet.
    pending: usize,
    /// Whether it has a name with no value yet.
    waits: bool,
}

impl Parser<'_, '_, '_, '_> {
    fn nested(&mut self, parse: fn(&mut Self) -> Result<Expr, Problem>) -> Result<Expr, Problem> {
        if self.depth == limits::EXPRESSION_NESTING {
            return Err(Problem::limit("the expression nests too deeply", self.depth, "levels"));
        }
        self.depth += 1;
        let expression = parse(self);
        self.depth -= 1;
        expression
    }

    fn choice(&mut self) -> Result<Expr, Problem> {
        let test = self.operation(0)?;
        if !self.cursor.eat("?") {
            return Ok(test);
        }
        let then = self.nested(Self::choice)?;
        self.cursor.expect(":")?;
        let otherwise = self.nested(Self::choice)?;
        match test {
            Expr::Value(test) => Ok(if test.number != 0 { then } else { otherwise }),
            _ => self.postponed(Expr::Choice(Box::new([test, then, otherwise]))),
        }
    }

    /// Operands joined by operators of level `loosest` or tighter.
    fn operation(&mut self, loosest: usize) -> Result<Expr, Problem> {
        let mut left = self.operand()?;
        while let Some((level, text, operator)) = self.operator().filter(|it| it.0 >= loosest) {
            self.cursor.eat(text);
            let right = self.operation(level + 1)?;
            left = self.binary(operator, left, right)?;
            // The back end's true comparison is -1, and AVRASM2's is 1.
            if matches!(text, "==" | "!=" | "<" | "<=" | ">" | ">=") {
                left = self.unary(Unary::Negate, left)?;
            }
        }
        Ok(left)
    }

    fn operator(&self) -> Option<(usize, &'static str, Binary)> {
        let next = self.cursor.peek().filter(|token| token.kind == Kind::Other)?;
        LEVELS.iter().enumerate().find_map(|(level, operators)| {
            let &(text, operator) = operators.iter().find(|(text, _)| next.is(text))?;
            Some((level, text, operator))
        })
    }

    fn operand(&mut self) -> Result<Expr, Problem> {
        if let Some(&(_, operator)) = PREFIXES.iter().find(|(text, _)| self.cursor.eat(text)) {
            let operand = self.nested(Self::operand)?;
            return self.unary(operator, operand);
        }
        if self.cursor.eat("+") {
            return self.nested(Self::operand);
        }
        if self.cursor.eat("(") {
            return self.bracketed();
        }
        let token = self.cursor.take_if(|it| it.kind != Kind::Other && !it.text.starts_with('"'));
        let token = token.ok_or_else(|| self.cursor.expected("a value"))?;
        match token.kind {
            Kind::Name => self.name(&token.text),
            Kind::Number => self.number(&token.text).map(Expr::constant),
            _ => character(&token.text).map(|code| Expr::constant(code.into())),
        }
    }

    fn bracketed(&mut self) -> Result<Expr, Problem> {
        let inner = self.nested(Self::choice)?;
        self.cursor.expect(")").map(|()| inner)
    }

    fn number(&mut self, text: &str) -> Result<i64, Problem> {
        let number = integer(text)?;
        if text.parse::<i64>().is_ok_and(|decimal| decimal != number) {
            let problem = Problem::new(format!("`{text}` is octal, so it is {number}")).at(text);
            self.unit.warn(problem.help("a decimal number has no leading zero"));
        }
        Ok(number)
    }

    fn name(&mut self, name: &Rc<str>) -> Result<Expr, Problem> {
        if name.eq_ignore_ascii_case("defined") {
            let has_bracket = self.cursor.eat("(");
            let is_defined = self.unit.is_defined(self.cursor.name()?);
            if has_bracket {
                self.cursor.expect(")")?;
            }
            return Ok(Expr::constant(is_defined.into()));
        }
        if self.cursor.eat("(") {
            return self.function(name);
        }
        if name.eq_ignore_ascii_case("pc") {
            return Ok(Expr::constant(self.unit.program_counter()));
        }
        let value = self.unit.value_of(name, self.need);
        self.waits |= !matches!(value, Expr::Value(_));
        Ok(value)
    }

    fn function(&mut self, name: &str) -> Result<Expr, Problem> {
        let lower = name.to_ascii_lowercase();
        if lower == "strlen" {
            let text = self.cursor.string().ok_or_else(|| self.cursor.expected("a string"))?;
            self.cursor.expect(")")?;
            return Ok(Expr::constant(self.unit.string_bytes(&text)?.len() as i64));
        }
        let argument = self.bracketed()?;
        let (shift, mask) = match lower.as_str() {
            "low" | "byte1" => (0, 0xff),
            "high" | "byte2" => (8, 0xff),
            "byte3" => (16, 0xff),
            "byte4" => (24, 0xff),
            "lwrd" => (0, 0xffff),
            "hwrd" => (16, 0xffff),
            "page" => (16, 0x3f),
            "exp2" => return self.binary(Binary::ShiftLeft, Expr::constant(1), argument),
            "log2" => return self.unary(Unary::Log2, argument),
            "abs" => return self.unary(Unary::Magnitude, argument),
            "int" => return Ok(argument),
            "frac" | "q7" | "q15" => return Err(floating_point(name)),
            _ => {
                let problem = Problem::new(format!("`{name}` is not a function")).at(name);
                let problem = problem.help(format!("the functions are: {FUNCTIONS}"));
                return Err(problem.suggest(name, FUNCTIONS.split(' ')));
            }
        };
        let shifted = self.binary(Binary::ShiftRight, argument, Expr::constant(shift))?;
        self.binary(Binary::And, shifted, Expr::constant(mask))
    }

    fn unary(&mut self, operator: Unary, operand: Expr) -> Result<Expr, Problem> {
        if let Expr::Value(value) = operand
            && let Ok(result) = operator.apply(value)
        {
            return Ok(Expr::Value(result));
        }
        self.postponed(Expr::Unary(operator, Box::new(operand)))
    }

    /// Faulty arithmetic is postponed too, since `&&`, `||` or `?` may yet discard it.
    fn binary(&mut self, operator: Binary, left: Expr, right: Expr) -> Result<Expr, Problem> {
        let known = match (operator, &left, &right) {
            (Binary::Both, Expr::Value(left), _) if left.number == 0 => Some(0),
            (Binary::Either, Expr::Value(left), _) if left.number != 0 => Some(1),
            (_, Expr::Value(left), Expr::Value(right)) => {
                operator.apply(*left, *right).ok().map(|value| value.number)
            }
            _ => None,
        };
        match known {
            Some(number) => Ok(Expr::constant(number)),
            None => self.postponed(Expr::Binary(operator, Box::new([left, right]))),
        }
    }

    fn postponed(&mut self, expression: Expr) -> Result<Expr, Problem> {
        self.pending += 1;
        if self.pending > limits::PENDING_OPERATORS {
            let what = "too much of this expression waits for later lines";
            return Err(Problem::limit(what, limits::PENDING_OPERATORS, "operators"));
        }
        Ok(expression)
    }
}

/// A decimal, `$` or `0x` hexadecimal, `0b` binary or `0` octal number of up to 64 bits.
pub fn integer(text: &str) -> Result<i64, Problem> {
    let (digits, radix) = match text.as_bytes() {
        [b'$', ..] => (&text[1..], 16),
        [b'0', b'x' | b'X', ..] => (&text[2..], 16),
        [b'0', b'b' | b'B', ..] => (&text[2..], 2),
        [b'0', ..] => (text, 8),
        _ => (text, 10),
    };
    let number = u64::from_str_radix(&digits.replace('_', ""), radix);
    number.map(|number| number as i64).map_err(|_| match radix {
        _ if text.contains('.') => floating_point(text),
        8 => Problem::new(format!("`{text}` is not an octal number"))
            .at(text)
            .help("a leading zero makes a number octal; hexadecimal starts with `0x` or `$`"),
        _ => Problem::new(format!("`{text}` is not a number of up to 64 bits")).at(text),
    })
}

fn floating_point(text: &str) -> Problem {
    Problem::new("floating point is not supported").at(text)
}

/// The code of a quoted character, which may be one of C's escapes.
fn character(quoted: &str) -> Result<u8, Problem> {
    let inner = quoted.strip_prefix('\'').and_then(|rest| rest.strip_suffix('\''));
    let code = inner.and_then(|inner| match inner.as_bytes() {
        [b'\\', b'x' | b'X', ..] => u8::from_str_radix(&inner[2..], 16).ok(),
        [b'\\', b'0'..=b'7', ..] => u8::from_str_radix(&inner[1..], 8).ok(),
        [b'\\', letter] => {
            let index = b"abfnrtv\\'\"".iter().position(|known| known == letter)?;
            Some(b"\x07\x08\x0c\n\r\t\x0b\\'\""[index])
        }
        _ => u8::try_from(inner.parse::<char>().ok()?).ok(),
    });
    code.ok_or_else(|| Problem::new(format!("{quoted} is not one character")).at(quoted))
}
