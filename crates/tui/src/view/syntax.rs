//! Syntax colours for assembly and C, a line at a time.

use ratatui::style::Style;
use ratatui::text::Span;

const COMMENT: Style = Style::new().dim();
const KEYWORD: Style = Style::new().blue();
const DIRECTIVE: Style = Style::new().magenta();
const NUMBER: Style = Style::new().yellow();
const STRING: Style = Style::new().green();
const REGISTER_OR_TYPE: Style = Style::new().cyan();
const LABEL_OR_FUNCTION: Style = Style::new().bold();

const C_KEYWORDS: &str = "asm break case class const continue default do else enum extern for goto \
    if inline register return sizeof static struct switch template typedef union volatile while";
const C_TYPES: &str = "bool char double float int long short signed unsigned void";

/// `line` in coloured pieces. `in_comment` carries an open `/*` from one line to the next.
pub fn coloured<'a>(line: &'a str, is_c: bool, in_comment: &mut bool) -> Vec<Span<'a>> {
    let is_in_word = |it: char| it.is_alphanumeric() || it == '_' || !is_c && ".$".contains(it);
    let (mut spans, mut rest, mut starts_statement) = (Vec::new(), line, true);
    while let Some(first) = rest.chars().next() {
        let (length, style) = if *in_comment || rest.starts_with("/*") {
            let skipped = if *in_comment { 0 } else { 2 };
            let end = rest[skipped..].find("*/").map(|at| skipped + at + 2);
            *in_comment = end.is_none();
            (end.unwrap_or(rest.len()), COMMENT)
        } else if rest.starts_with("//") || !is_c && first == ';' {
            (rest.len(), COMMENT)
        } else if let Some(length) = quoted_length(rest) {
            (length, STRING)
        } else if is_in_word(first) || first == '#' && starts_statement {
            let end = rest.char_indices().skip(1).find(|it| !is_in_word(it.1));
            let (word, after) = rest.split_at(end.map_or(rest.len(), |it| it.0));
            let style = match is_c {
                true => of_c(word, after),
                false => of_assembly(word, after, starts_statement),
            };
            starts_statement &= after.starts_with(':');
            (word.len(), style)
        } else {
            (first.len_utf8(), Style::new())
        };
        spans.push(Span::styled(&rest[..length], style));
        rest = &rest[length..];
    }
    spans
}

/// The length of the string or the character that `text` starts with, if that is closed.
fn quoted_length(text: &str) -> Option<usize> {
    let quote = text.chars().next().filter(|it| "\"'".contains(*it))?;
    let mut is_escaped = false;
    let end = text[1..].find(|it| {
        let is_end = it == quote && !is_escaped;
        is_escaped = it == '\\' && !is_escaped;
        is_end
    });
    Some(end? + 2)
}

fn is_among(word: &str, words: &str) -> bool {
    words.split(' ').any(|it| it == word)
}

fn of_c(word: &str, after: &str) -> Style {
    match word.chars().next() {
        Some('#') => DIRECTIVE,
        Some('0'..='9') => NUMBER,
        _ if is_among(word, C_KEYWORDS) => KEYWORD,
        _ if is_among(word, C_TYPES) || word.ends_with("_t") => REGISTER_OR_TYPE,
        _ if after.starts_with('(') => LABEL_OR_FUNCTION,
        _ => Style::new(),
    }
}

fn of_assembly(word: &str, after: &str, starts_statement: bool) -> Style {
    let is_pointer = is_among(&word.to_ascii_uppercase(), "X Y Z XL XH YL YH ZL ZH");
    match word.chars().next() {
        _ if starts_statement && after.starts_with(':') => LABEL_OR_FUNCTION,
        Some('#' | '.') if starts_statement => DIRECTIVE,
        _ if starts_statement => KEYWORD,
        Some('0'..='9' | '$') => NUMBER,
        _ if is_pointer || isa::Reg::named(word).is_some() => REGISTER_OR_TYPE,
        _ => Style::new(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn styled(text: &str, is_c: bool) -> Vec<(&str, Style)> {
        let mut in_comment = false;
        let spans = text.lines().flat_map(|line| coloured(line, is_c, &mut in_comment));
        let spans = spans.filter(|span| span.style != Style::new());
        let in_text =
            |span: Span<'_>| &text[text.find(&*span.content).unwrap()..][..span.content.len()];
        spans.map(|span| (span.style, in_text(span))).map(|(style, it)| (it, style)).collect()
    }

    #[test]
    fn a_mnemonic_is_the_first_word_after_any_label() {
        let expected = [
            ("1", LABEL_OR_FUNCTION),
            ("ldi", KEYWORD),
            ("r16", REGISTER_OR_TYPE),
            ("';'", STRING),
            ("; it's /* é", COMMENT),
            (".byte", DIRECTIVE),
            ("0x2f", NUMBER),
        ];
        assert_eq!(styled("1: ldi r16, ';' ; it's /* é\n.byte é, 0x2f", false), expected);
    }

    #[test]
    fn a_comment_of_c_may_span_lines_and_a_string_starts_none() {
        let expected = [
            ("int", REGISTER_OR_TYPE),
            ("/*/ if", COMMENT),
            ("if */", COMMENT),
            ("f", LABEL_OR_FUNCTION),
            (r#""\"/*""#, STRING),
            ("return", KEYWORD),
        ];
        assert_eq!(styled("int x; /*/ if\nif */ f(\"\\\"/*\");\nreturn", true), expected);
    }
}
