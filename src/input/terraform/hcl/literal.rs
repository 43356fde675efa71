//! The literal text of templates: strip markers, heredoc indents and escapes.
//!
//! It is worked out from the source and not taken from the parser, for two reasons. Every
//! character keeps its place, and Terraform strips and dedents line by line, which YAML notices.

use std::ops::Range;

use hcl_edit::Span as _;
use hcl_edit::template::{Directive, Element, Strip, Template};

use crate::text::{MappedText, hole};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Style {
    /// Between quotes, with backslash escapes.
    Quoted,
    /// A heredoc or a template file.
    Raw,
    /// A `<<-` heredoc.
    Indented,
}

enum Token {
    Line(Range<usize>),
    Marker(Strip),
}

/// What is left of a template's literal lines, in order.
pub fn kept_lines(template: &Template, text: &str, style: Style) -> Vec<Range<usize>> {
    let mut tokens = Vec::new();
    tokenize(template, text, &mut tokens);
    strip(&mut tokens, text);
    if style == Style::Indented {
        dedent(&mut tokens, text);
    }
    let lines = tokens.into_iter().filter_map(|token| match token {
        Token::Line(line) if !line.is_empty() => Some(line),
        _ => None,
    });
    lines.collect()
}

fn slice<'a>(text: &'a str, range: &Range<usize>) -> &'a str {
    text.get(range.clone()).unwrap_or_default()
}

fn tokenize(template: &Template, text: &str, tokens: &mut Vec<Token>) {
    for element in template.iter() {
        match element {
            Element::Literal(literal) => {
                let range = literal.span().unwrap_or_default();
                let mut start = range.start;
                for line in slice(text, &range).split_inclusive('\n') {
                    tokens.push(Token::Line(start..start + line.len()));
                    start += line.len();
                }
            }
            Element::Interpolation(inner) => tokens.push(Token::Marker(inner.strip)),
            Element::Directive(directive) => match &**directive {
                Directive::If(choice) => {
                    tokens.push(Token::Marker(choice.if_expr.strip));
                    tokenize(&choice.if_expr.template, text, tokens);
                    if let Some(otherwise) = &choice.else_expr {
                        tokens.push(Token::Marker(otherwise.strip));
                        tokenize(&otherwise.template, text, tokens);
                    }
                    tokens.push(Token::Marker(choice.endif_expr.strip));
                }
                Directive::For(repeat) => {
                    tokens.push(Token::Marker(repeat.for_expr.strip));
                    tokenize(&repeat.for_expr.template, text, tokens);
                    tokens.push(Token::Marker(repeat.endfor_expr.strip));
                }
            },
        }
    }
}

fn strip(tokens: &mut [Token], text: &str) {
    for index in 1..tokens.len() {
        match &mut tokens[index - 1..=index] {
            [Token::Line(line), Token::Marker(marker)] if marker.strip_start() => {
                line.end = line.start + slice(text, line).trim_end().len();
            }
            [Token::Marker(marker), Token::Line(line)] if marker.strip_end() => {
                line.start = line.end - slice(text, line).trim_start().len();
            }
            _ => {}
        }
    }
}

fn dedent(tokens: &mut [Token], text: &str) {
    let (mut at_start, mut indent, mut indented) = (true, usize::MAX, Vec::new());
    for token in tokens {
        let Token::Line(range) = token else {
            indent = if at_start { 0 } else { indent };
            at_start = false;
            continue;
        };
        let line = slice(text, range);
        let ends_line = line.ends_with('\n');
        if at_start && !(ends_line && line.trim().is_empty()) {
            indent = indent.min(line.chars().take_while(|c| c.is_whitespace()).count());
            indented.push(range);
        }
        at_start = ends_line;
    }
    for range in indented {
        range.start += slice(text, range).chars().take(indent).map(char::len_utf8).sum::<usize>();
    }
}

/// Appends a range of `source` with its escapes decoded.
pub fn decode(source: &MappedText, range: Range<usize>, style: Style, out: &mut MappedText) {
    let (mut copied, mut at) = (range.start, range.start);
    while let Some(offset) = slice(source.text(), &(at..range.end)).find(['$', '%', '\\']) {
        at += offset;
        let rest = slice(source.text(), &(at..range.end));
        if rest.starts_with("$${") || rest.starts_with("%%{") {
            out.push_slice(source, copied..at);
            copied = at + 1;
            at += 3;
        } else if let Some((character, length)) = escape(rest).filter(|_| style == Style::Quoted) {
            out.push_slice(source, copied..at);
            out.push(&hole::scrub(character), &source.span(at..at + length));
            at += length;
            copied = at;
        } else {
            at += 1;
        }
    }
    out.push_slice(source, copied..range.end);
}

/// The character that the backslash escape at the start of `text` stands for, and its length.
fn escape(text: &str) -> Option<(char, usize)> {
    let code = |length| {
        let code = u32::from_str_radix(text.get(2..length)?, 16).ok()?;
        Some((char::from_u32(code)?, length))
    };
    match text.strip_prefix('\\')?.chars().next()? {
        'n' => Some(('\n', 2)),
        'r' => Some(('\r', 2)),
        't' => Some(('\t', 2)),
        'u' => code(6),
        'U' => code(10),
        other => Some((other, 1 + other.len_utf8())),
    }
}
