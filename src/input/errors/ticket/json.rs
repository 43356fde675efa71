//! JSON as people paste it: with comments, ellipses, curly quotes and stray commas, or cut short.

use std::sync::Arc;

use super::Found;
use crate::text::{Entry, Node, SourceFile, Span, Value, limits};

const QUOTES: [char; 3] = ['"', '“', '”'];

/// Reads the object at `start`, up to its end or to the first thing that is not JSON.
pub(super) fn read(file: &Arc<SourceFile>, start: usize) -> Found {
    let mut parser = Parser { file, at: start, has_ended: false, has_ellipsis: false };
    let tree = parser.value(0);
    Found { tree, is_cut: parser.has_ended || parser.has_ellipsis, end: parser.at }
}

struct Parser<'a> {
    file: &'a Arc<SourceFile>,
    at: usize,
    /// What follows is no longer part of the document.
    has_ended: bool,
    has_ellipsis: bool,
}

impl<'a> Parser<'a> {
    fn rest(&self) -> &'a str {
        self.file.text().get(self.at..).unwrap_or_default()
    }

    fn span_from(&self, start: usize) -> Span {
        Span::new(self.file, start..self.at)
    }

    /// The next character that means something. Commas do not, since they are often wrong.
    fn peek(&mut self) -> Option<char> {
        loop {
            let rest = self.rest();
            let next = rest.chars().next().filter(|_| !self.has_ended)?;
            self.at += match next {
                '.' | '…' => {
                    self.has_ellipsis = true;
                    next.len_utf8()
                }
                '/' if rest.starts_with("//") => rest.find('\n').unwrap_or(rest.len()),
                '#' => rest.find('\n').unwrap_or(rest.len()),
                ',' | '>' => 1,
                _ if next.is_whitespace() => next.len_utf8(),
                _ => return Some(next),
            };
        }
    }

    fn value(&mut self, depth: usize) -> Option<Node> {
        let next = self.peek().filter(|_| depth < limits::NESTING);
        let start = self.at;
        let value = match next {
            Some('{') => Some(Value::Map(self.sequence('}', |parser| parser.entry(depth)))),
            Some('[') => Some(Value::List(self.sequence(']', |parser| parser.value(depth + 1)))),
            Some(quote) if QUOTES.contains(&quote) => self.string().map(Value::String),
            Some(_) => self.word(),
            None => None,
        };
        self.has_ended |= value.is_none();
        Some(Node { value: value?, span: self.span_from(start) })
    }

    fn sequence<T>(&mut self, close: char, item: impl Fn(&mut Self) -> Option<T>) -> Vec<T> {
        self.at += 1;
        let mut items = Vec::new();
        loop {
            let before = self.at;
            if self.peek() == Some(close) {
                self.at += 1;
                return items;
            }
            let Some(found) = item(self) else {
                (self.at, self.has_ended) = (before, true);
                return items;
            };
            items.push(found);
        }
    }

    fn entry(&mut self, depth: usize) -> Option<Entry> {
        self.peek()?;
        let start = self.at;
        let key = self.string()?;
        let key_span = self.span_from(start);
        if self.peek()? != ':' {
            return None;
        }
        self.at += 1;
        let value = self.value(depth + 1)?;
        // Half of a list allows less than all of it, so it would give causes that are none.
        let is_half = self.has_ended && value.items().iter().all(|item| item.text().is_some());
        (!is_half).then_some(Entry { key, key_span, value })
    }

    /// Markdown's own escapes, such as `\*`, stand for the character after them.
    fn string(&mut self) -> Option<String> {
        let rest = self.rest();
        let inside = rest.strip_prefix(QUOTES)?;
        let (mut text, mut characters) = (String::new(), inside.char_indices());
        loop {
            match characters.next()? {
                (_, '\n') => return None,
                (_, '\\') => text.push(characters.next()?.1),
                (offset, quote) if QUOTES.contains(&quote) => {
                    self.at += rest.len() - inside.len() + offset + quote.len_utf8();
                    return Some(text);
                }
                (_, other) => text.push(other),
            }
        }
    }

    fn word(&mut self) -> Option<Value> {
        let word = self.rest().split(|c: char| !c.is_ascii_alphanumeric()).next()?;
        let value = match word {
            "true" | "false" => Value::Bool(word == "true"),
            "null" => Value::Null,
            _ if word.parse::<u64>().is_ok() => Value::Number(word.to_owned()),
            _ => return None,
        };
        self.at += word.len();
        Some(value)
    }
}
