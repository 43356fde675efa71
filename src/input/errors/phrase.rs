//! Finds phrases whatever their case and spacing, since a terminal may break a line anywhere.

use regex::bytes::{Regex, RegexBuilder};

use crate::text::Error;

/// What follows `phrase`, if `text` starts with it.
pub fn strip<'a>(text: &'a str, phrase: &str) -> Option<&'a str> {
    let mut bytes = text.bytes().enumerate().filter(|(_, byte)| !byte.is_ascii_whitespace());
    let mut end = 0;
    for wanted in phrase.bytes().filter(|byte| !byte.is_ascii_whitespace()) {
        end = bytes.next().filter(|(_, byte)| byte.eq_ignore_ascii_case(&wanted))?.0 + 1;
    }
    text.get(end..)
}

/// What follows the first of `phrases` that `text` starts with.
pub fn strip_any<'a>(text: &'a str, phrases: &[&str]) -> Option<&'a str> {
    phrases.iter().find_map(|phrase| strip(text, phrase))
}

/// The text before and after each occurrence of `phrase`. For short texts.
pub fn splits<'a>(
    text: &'a str,
    phrase: &str,
) -> impl DoubleEndedIterator<Item = (&'a str, &'a str)> {
    let first = phrase.trim_start().bytes().next();
    text.bytes().enumerate().filter_map(move |(offset, byte)| {
        first.filter(|first| first.eq_ignore_ascii_case(&byte))?;
        let (before, rest) = text.split_at_checked(offset)?;
        Some((before, strip(rest, phrase)?))
    })
}

/// What follows the first occurrence of `phrase`.
pub fn after<'a>(text: &'a str, phrase: &str) -> Option<&'a str> {
    splits(text, phrase).next().map(|(_, after)| after)
}

pub fn contains(text: &str, phrase: &str) -> bool {
    after(text, phrase).is_some()
}

/// At most `bytes` from the start of `text`.
pub fn head(text: &str, bytes: usize) -> &str {
    text.split_at(text.floor_char_boundary(bytes)).0
}

/// At most `bytes` from the end of `text`.
pub fn tail(text: &str, bytes: usize) -> &str {
    text.split_at(text.ceil_char_boundary(text.len().saturating_sub(bytes))).1
}

/// Finds where any of many phrases starts, in long texts.
pub struct Finder(Regex);

impl Finder {
    pub fn new<'a>(phrases: impl IntoIterator<Item = &'a str>) -> Result<Self, Error> {
        let pattern = |phrase: &str| {
            let bytes = phrase.bytes().filter(|byte| !byte.is_ascii_whitespace());
            bytes.map(|byte| format!("\\x{byte:02x}")).collect::<Vec<_>>().join(r"\s*")
        };
        let patterns: Vec<_> = phrases.into_iter().map(pattern).filter(|p| !p.is_empty()).collect();
        let mut builder = RegexBuilder::new(&patterns.join("|"));
        let regex = builder.unicode(false).case_insensitive(true).dfa_size_limit(16 << 20).build();
        regex.map(Self).map_err(|_| Error::usage("the workload has too many symptoms to look for"))
    }

    /// The offset of the first phrase that starts at or after `from`.
    pub fn find(&self, text: &str, from: usize) -> Option<usize> {
        Some(from + self.0.find(text.as_bytes().get(from..)?)?.start())
    }
}
