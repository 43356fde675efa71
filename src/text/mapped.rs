//! Text assembled from pieces of files, which remembers where each piece came from.

use std::ops::Range;

use super::Span;

/// Text such as a policy under `!Sub` or in a heredoc, with a map back to the source.
#[derive(Clone, Debug)]
pub struct MappedText {
    text: String,
    segments: Vec<Segment>,
    whole: Span,
}

#[derive(Clone, Debug)]
struct Segment {
    /// Where it starts in the text.
    offset: usize,
    span: Span,
    /// The text is the span's own, byte for byte.
    verbatim: bool,
}

impl MappedText {
    /// Empty text that will come from the expression at `whole`.
    pub fn new(whole: &Span) -> Self {
        Self { text: String::new(), segments: Vec::new(), whole: whole.clone() }
    }

    /// The text at `span`, as it is written.
    pub fn verbatim(span: &Span) -> Self {
        let mut text = Self::new(span);
        text.push_verbatim(span);
        text
    }

    /// Maps a decoded string onto its quoted, escaped, folded or indented source.
    pub fn align(decoded: &str, span: &Span) -> Self {
        let mut mapped = Self::new(span);
        let (raw, base) = (span.text(), span.range().start);
        let quote = raw.chars().next().filter(|&c| matches!(c, '"' | '\'') && raw.ends_with(c));
        let quote = quote.filter(|_| raw.len() >= decoded.len() + 2);
        let mut cursor = usize::from(quote.is_some());
        let mut run = cursor..cursor;
        let flush = |mapped: &mut Self, run: &Range<usize>| {
            mapped.push_verbatim(&span.at(base + run.start..base + run.end));
        };
        let mut offset = 0;
        while let Some(character) = decoded[offset..].chars().next() {
            let pairs = decoded[offset..].bytes().zip(raw[cursor..].bytes());
            let is_plain = |byte: u8| byte.is_ascii() && !matches!(byte, b'\\' | b'\'');
            let same = pairs.take_while(|&(ours, theirs)| ours == theirs && is_plain(ours)).count();
            if same > 0 && run.end == cursor {
                (offset, cursor) = (offset + same, cursor + same);
                run.end = cursor;
                continue;
            }
            let Some(found) = locate(character, &raw[cursor..], quote) else {
                flush(&mut mapped, &run);
                mapped.push(&decoded[offset..], span);
                return mapped;
            };
            let found = cursor + found.start..cursor + found.end;
            (offset, cursor) = (offset + character.len_utf8(), found.end);
            let mut buffer = [0; 4];
            let character = &*character.encode_utf8(&mut buffer);
            let verbatim = raw[found.clone()] == *character;
            if verbatim && run.end == found.start {
                run.end = found.end;
                continue;
            }
            flush(&mut mapped, &run);
            if verbatim {
                run = found;
            } else {
                mapped.push(character, &span.at(base + found.start..base + found.end));
                run = cursor..cursor;
            }
        }
        flush(&mut mapped, &run);
        mapped
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    /// The bytes that the text and its map take.
    pub fn weight(&self) -> usize {
        self.text.len() + size_of_val(self.segments.as_slice())
    }

    /// The expression that all of it came from.
    pub fn whole(&self) -> &Span {
        &self.whole
    }

    /// Appends the span's own text.
    pub fn push_verbatim(&mut self, span: &Span) {
        self.append(span.text(), span, true);
    }

    /// Appends `text` as the value of the expression at `span`.
    pub fn push(&mut self, text: &str, span: &Span) {
        self.append(text, span, false);
    }

    /// Appends part of another mapped text, keeping its map.
    pub fn push_slice(&mut self, other: &Self, range: Range<usize>) {
        let first = other.segment_at(range.start);
        for (index, segment) in other.segments.iter().enumerate().skip(first) {
            if segment.offset >= range.end {
                break;
            }
            let end = other.segments.get(index + 1).map_or(other.text.len(), |next| next.offset);
            let part = segment.offset.max(range.start)..end.min(range.end);
            let text = other.text.get(part.clone()).unwrap_or_default();
            self.append(text, &segment.locate(part), segment.verbatim);
        }
    }

    /// Where a range of the text was written.
    pub fn span(&self, range: Range<usize>) -> Span {
        let last_byte = range.end.saturating_sub(1).max(range.start);
        let first = self.segments.get(self.segment_at(range.start));
        match first.zip(self.segments.get(self.segment_at(last_byte))) {
            Some((first, last)) if first.offset == last.offset => first.locate(range),
            Some((first, last)) => {
                first.locate(range.start..range.start).through(&last.locate(last.offset..range.end))
            }
            None => self.whole.clone(),
        }
    }

    fn append(&mut self, text: &str, span: &Span, verbatim: bool) {
        if !text.is_empty() {
            self.segments.push(Segment { offset: self.text.len(), span: span.clone(), verbatim });
            self.text.push_str(text);
        }
    }

    fn segment_at(&self, offset: usize) -> usize {
        self.segments.partition_point(|segment| segment.offset <= offset).saturating_sub(1)
    }
}

impl Segment {
    fn locate(&self, range: Range<usize>) -> Span {
        if !self.verbatim {
            return self.span.clone();
        }
        let source = |offset: usize| self.span.range().start + offset.saturating_sub(self.offset);
        self.span.at(source(range.start)..source(range.end))
    }
}

/// Where in `raw` the next decoded character was written.
fn locate(character: char, raw: &str, quote: Option<char>) -> Option<Range<usize>> {
    let escapes = quote == Some('"');
    let mut start = 0;
    loop {
        let rest = &raw[start..];
        let Some(next) = rest.chars().next() else {
            return character.is_whitespace().then_some(start..start);
        };
        let length = match (next, rest.as_bytes().get(1)) {
            ('\\', Some(b'\n' | b'\r')) if escapes => {
                start += 2;
                continue;
            }
            ('\\', Some(b'u')) if escapes => 6 * character.len_utf16(),
            ('\\', Some(b'U')) if escapes => 10,
            ('\\', Some(b'x')) if escapes => 4,
            ('\\', _) if escapes => 2,
            ('\'', Some(b'\'')) if quote == Some('\'') => 2,
            _ if next == character => next.len_utf8(),
            // Folding turns a line break into a space.
            ('\n', _) if character == ' ' => 1,
            _ if next.is_whitespace() => {
                start += next.len_utf8();
                continue;
            }
            _ if character.is_whitespace() => 0,
            _ => return None,
        };
        return Some(start..start + rest.floor_char_boundary(length));
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::text::SourceFile;

    fn source_of(decoded: &str, raw: &str, wanted: &str) -> String {
        let mapped = MappedText::align(decoded, &Span::whole(&SourceFile::in_memory("t", raw)));
        assert_eq!(mapped.text(), decoded);
        let start = decoded.find(wanted).unwrap();
        mapped.span(start..start + wanted.len()).text().to_owned()
    }

    #[test]
    fn decoded_text_points_at_its_source() {
        assert_eq!(
            source_of("{\n  \"a\": 1\n}\n", "{\r\n      \"a\": 1\r\n    }", "\"a\""),
            "\"a\""
        );
        assert_eq!(source_of("{\"é\":\n\"b\"}", r#""{\"\u00e9\":\n\"b\"}""#, "\"b\""), r#"\"b\""#);
        assert_eq!(source_of("it's a b", "'it''s a\n  b'", "a b"), "a\n  b");
        assert_eq!(source_of("unrelated", "var.x", "rel"), "var.x");
    }
}
