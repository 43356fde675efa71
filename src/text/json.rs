//! Strict JSON, with spans and duplicate keys.
//!
//! Written here because no crate maps spans back through a template, takes a hole where a value
//! should be, or says what a cut-off paste left open. A property test holds it to serde_json.

use std::ops::Range;
use std::sync::Arc;

use super::{Entry, Error, Gap, MappedText, Node, SourceFile, Span, Value, hole, limits};

/// Parses a whole file.
pub fn parse(file: &Arc<SourceFile>) -> Result<Node, Error> {
    Parser::new(file.text(), &|range| Span::new(file, range)).document()
}

/// Parses JSON that was assembled from a template, with spans that point into the template.
pub fn parse_mapped(mapped: &MappedText) -> Result<Node, Error> {
    Parser::new(mapped.text(), &|range| mapped.span(range)).document()
}

struct Parser<'a> {
    text: &'a str,
    at: usize,
    span: &'a dyn Fn(Range<usize>) -> Span,
    /// Each open bracket's offset, and the range of the key that it is the value of.
    open: Vec<(usize, Option<Range<usize>>)>,
    /// What the open lists and objects hold so far. Each is moved out at its exact size.
    items: Vec<Node>,
    entries: Vec<Entry>,
}

impl<'a> Parser<'a> {
    fn new(text: &'a str, span: &'a dyn Fn(Range<usize>) -> Span) -> Self {
        Self { text, at: 0, span, open: Vec::new(), items: Vec::new(), entries: Vec::new() }
    }

    fn document(mut self) -> Result<Node, Error> {
        let node = self.value(None)?;
        match self.peek() {
            None => Ok(node),
            Some(_) => Err(self.unexpected("the end of the document")),
        }
    }

    fn rest(&self) -> &'a str {
        self.text.get(self.at..).unwrap_or_default()
    }

    /// The next byte that is not white space.
    fn peek(&mut self) -> Option<u8> {
        let rest = self.text.as_bytes().get(self.at..)?;
        let blank =
            rest.iter().take_while(|byte| matches!(byte, b' ' | b'\t' | b'\n' | b'\r')).count();
        self.at += blank;
        rest.get(blank).copied()
    }

    fn value(&mut self, key: Option<Range<usize>>) -> Result<Node, Error> {
        let next = self.peek();
        let start = self.at;
        let value = match next {
            Some(b'{') => Value::Map(self.sequence(key, b'}', Self::entry, |x| &mut x.entries)?),
            Some(b'[') => {
                Value::List(self.sequence(key, b']', |x| x.value(None), |x| &mut x.items)?)
            }
            Some(b'"') => Value::String(self.string()?),
            Some(b'-' | b'0'..=b'9') => self.number()?,
            _ => self.word()?,
        };
        Ok(Node { value, span: (self.span)(start..self.at) })
    }

    fn sequence<T>(
        &mut self,
        key: Option<Range<usize>>,
        close: u8,
        item: impl Fn(&mut Self) -> Result<T, Error>,
        pending: impl Fn(&mut Self) -> &mut Vec<T>,
    ) -> Result<Vec<T>, Error> {
        if self.open.len() >= limits::NESTING {
            let message = format!("nesting is deeper than the limit of {} levels", limits::NESTING);
            return Err(Error { code: limits::CODE, ..self.error(self.at, message) });
        }
        self.open.push((self.at, key));
        self.at += 1;
        let first = pending(self).len();
        while self.peek() != Some(close) {
            if pending(self).len() > first {
                if self.peek() != Some(b',') {
                    return Err(self.unexpected(&format!("`,` or `{}`", char::from(close))));
                }
                let comma = self.at;
                self.at += 1;
                if self.peek() == Some(close) {
                    let error = self.error(comma, "a trailing comma is not allowed in JSON");
                    return Err(error.with_help("remove the comma"));
                }
            }
            let item = item(self)?;
            pending(self).push(item);
        }
        self.at += 1;
        self.open.pop();
        Ok(pending(self).drain(first..).collect())
    }

    fn entry(&mut self) -> Result<Entry, Error> {
        if self.peek() != Some(b'"') {
            return Err(self.unexpected("a key in double quotes"));
        }
        let start = self.at;
        let key = self.string()?;
        let range = start..self.at;
        if self.peek() != Some(b':') {
            return Err(self.unexpected("`:`"));
        }
        self.at += 1;
        Ok(Entry { key, key_span: (self.span)(range.clone()), value: self.value(Some(range))? })
    }

    fn string(&mut self) -> Result<String, Error> {
        let start = self.at;
        let mut escaped = false;
        self.at += 1;
        loop {
            let rest = self.text.as_bytes().get(self.at..).unwrap_or_default();
            self.at += plain_length(rest);
            match self.text.as_bytes().get(self.at) {
                Some(b'"') => break,
                Some(b'\\') => {
                    escaped = true;
                    self.at += 2;
                }
                Some(b'\n' | b'\r') => return Err(self.unclosed_string(start)),
                Some(_) => {
                    return Err(
                        self.error(self.at, "a control character in a string must be escaped")
                    );
                }
                None => return Err(self.ended_early(true)),
            }
        }
        self.at += 1;
        let quoted = self.text.get(start..self.at).unwrap_or_default();
        if !escaped {
            return Ok(self.text.get(start + 1..self.at - 1).unwrap_or_default().to_owned());
        }
        let unescaped = serde_json::from_str(quoted).map_err(|error| {
            let offset = start + error.column().saturating_sub(1);
            self.error(offset, "invalid escape in a string").with_help(r"write a backslash as `\\`")
        })?;
        Ok(hole::scrub_escaped(unescaped, quoted))
    }

    fn unclosed_string(&self, start: usize) -> Error {
        let line = self.text.get(start..self.at).unwrap_or_default();
        match line.find(['“', '”']) {
            Some(offset) => self.curly_quote(start + offset),
            None if self.rest().trim().is_empty() => self.ended_early(true),
            None => self.error(start, "this string is not closed before the end of the line"),
        }
    }

    fn number(&mut self) -> Result<Value, Error> {
        let rest = self.rest();
        let end = rest.find(|c| !matches!(c, '0'..='9' | '-' | '+' | '.' | 'e' | 'E'));
        let text = &rest[..end.unwrap_or(rest.len())];
        if serde_json::from_str::<serde::de::IgnoredAny>(text).is_err() {
            let error = self.error(self.at, format!("`{text}` is not a JSON number"));
            return Err(error.with_help(format!("put it in quotes: \"{text}\"")));
        }
        self.at += text.len();
        Ok(Value::Number(text.to_owned()))
    }

    fn word(&mut self) -> Result<Value, Error> {
        let words =
            [("true", Value::Bool(true)), ("false", Value::Bool(false)), ("null", Value::Null)];
        if let Some((word, value)) =
            words.into_iter().find(|(word, _)| self.rest().starts_with(word))
        {
            self.at += word.len();
            return Ok(value);
        }
        let Some(hole::Piece::Hole(hole)) = hole::pieces(self.rest()).next() else {
            return Err(self.unexpected("a value"));
        };
        let span = (self.span)(self.at..self.at + hole.text.len());
        self.at += hole.text.len();
        Ok(Value::Unknown(Arc::new(Gap::of_hole(hole.name(), &span))))
    }

    fn unexpected(&self, expected: &str) -> Error {
        let rest = self.rest();
        match rest.chars().next() {
            None => self.ended_early(false),
            Some('“' | '”' | '„' | '‘' | '’') => self.curly_quote(self.at),
            Some(_) if ["//", "/*", "#"].iter().any(|mark| rest.starts_with(mark)) => self
                .error(self.at, "comments are not allowed in JSON")
                .with_help("remove the comment"),
            Some('\'') => self.error(self.at, "JSON strings take double quotes, not single quotes"),
            Some(found) if found.is_ascii_graphic() => {
                self.error(self.at, format!("expected {expected}, found `{found}`"))
            }
            Some(char::REPLACEMENT_CHARACTER) => self
                .error(self.at, format!("expected {expected}, found a byte that is not UTF-8"))
                .with_help(super::SAVE_AS_UTF8),
            Some(found) if hole::is_part(found) => {
                self.error(self.at, format!("expected {expected}, found a placeholder"))
            }
            Some(found) => {
                let name = if found == '\u{a0}' { "a no-break space" } else { "the character" };
                let code = u32::from(found);
                self.error(self.at, format!("expected {expected}, found {name} U+{code:04X}"))
                    .with_help(
                        "text pasted from a web page often brings such characters; retype it",
                    )
            }
        }
    }

    fn curly_quote(&self, offset: usize) -> Error {
        self.error(offset, "a curly quote is not allowed in JSON")
            .with_help("replace curly quotes with straight ones: \"")
    }

    fn ended_early(&self, in_string: bool) -> Error {
        let end = self.text.trim_end().len();
        if end == 0 {
            return self.error(0, "the document is empty");
        }
        let brackets = self.open.iter().rev().take(6).map(|(offset, key)| {
            let kind =
                if self.text.as_bytes().get(*offset) == Some(&b'[') { "list" } else { "object" };
            let key = key.clone().and_then(|range| self.text.get(range));
            let name = key.map(|key| format!(" `{}`", key.trim_matches('"'))).unwrap_or_default();
            format!("the {kind}{name} from line {}", (self.span)(*offset..*offset).start().line)
        });
        let open: Vec<_> =
            in_string.then(|| "a string".to_owned()).into_iter().chain(brackets).collect();
        let last = self.text.floor_char_boundary(end - 1);
        self.error(last, format!("the document ends early; still open: {}", open.join(", ")))
            .with_help("it may have been cut short when it was copied; get the whole document")
    }

    fn error(&self, offset: usize, message: impl Into<String>) -> Error {
        let end = self.text.ceil_char_boundary((offset + 1).min(self.text.len()));
        Error::new("syntax", message).at(&(self.span)(offset..end))
    }
}

/// How many bytes at the start of a string's text stand for themselves.
fn plain_length(bytes: &[u8]) -> usize {
    let end = memchr::memchr2(b'"', b'\\', bytes).unwrap_or(bytes.len());
    bytes[..end].iter().position(|&byte| byte < 0x20).unwrap_or(end)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;

    fn error(text: &str) -> String {
        parse(&SourceFile::in_memory("p.json", text)).unwrap_err().to_string()
    }

    #[test]
    fn pasting_faults_are_named() {
        assert_eq!(error("[1,\n]"), "p.json:1:3: a trailing comma is not allowed in JSON");
        assert_eq!(error("{“a”: 1}"), "p.json:1:2: a curly quote is not allowed in JSON");
        assert_eq!(error("{ // x\n}"), "p.json:1:3: comments are not allowed in JSON");
        assert_eq!(error("[012]"), "p.json:1:2: `012` is not a JSON number");
        assert_eq!(
            error("{\n\"a\": [1"),
            "p.json:2:7: the document ends early; still open: the list `a` from line 2, the object from line 1"
        );
    }

    proptest! {
        #![proptest_config(Config { cases: 3000, rng_seed: RngSeed::Fixed(1), ..Config::default() })]

        #[test]
        fn agrees_with_serde_json(text in r#"(\[|\]|\{"k":|\}|,|"é"|"\\n"|"|\\|1|-|0|\.5|null| |\n){0,7}"#) {
            let ours = parse(&SourceFile::in_memory("t", &text));
            prop_assert_eq!(ours.is_ok(), serde_json::from_str::<serde_json::Value>(&text).is_ok());
        }
    }
}
