//! Holes: values that the input does not fix, carried inside ordinary strings.
//!
//! A hole is spelt in private-use characters, which IAM forbids: one for its kind, one per byte of
//! its name, and a terminator. So it survives joining, splitting, replacing, case changes and a
//! trip through JSON, and two strings are equal exactly when they hold the same holes in the same
//! places. Pass text through [`show`] before a user sees it, and through [`scrub`] where it comes
//! from the input or from decoding.

use std::borrow::Cow;
use std::fmt::Display;

/// What a hole may stand for, which limits the characters it can hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Kind {
    /// Twelve digits.
    Account,
    Region,
    /// A name or id: letters, digits and `+=,.@_-`.
    Name,
    /// A suffix or name made up at deployment, which nobody can have written as a literal.
    Generated,
    /// Like a name, but with slashes too: an OIDC issuer, an IAM path.
    Path,
    /// One whole ARN.
    Arn,
    /// Anything, the empty string and wildcards included.
    Text,
}

const KINDS: [Kind; 7] =
    [Kind::Account, Kind::Region, Kind::Name, Kind::Generated, Kind::Path, Kind::Arn, Kind::Text];
const FIRST_KIND: u32 = 0xF0000;
const END: char = '\u{F00FF}';
const FIRST_BYTE: u32 = 0xF0100;
/// The first UTF-8 byte of every character above.
const LEAD_BYTE: u8 = 0xF3;
/// What [`scrub`] leaves: a private-use character of the same length that is part of no hole.
pub const SCRUBBED: char = '\u{10FFFD}';

/// A hole as a string. Holes of the same kind and name are the same value.
pub fn new(kind: Kind, name: &str) -> String {
    let name = show(name);
    let codes = name.bytes().map(|byte| FIRST_BYTE + u32::from(byte));
    let codes = std::iter::once(FIRST_KIND + kind as u32).chain(codes);
    let mut hole = String::with_capacity((name.len() + 2) * END.len_utf8());
    hole.extend(codes.filter_map(char::from_u32).chain([END]));
    hole
}

/// The account being deployed to, the same hole in every format.
pub fn account() -> String {
    new(Kind::Account, "account")
}

/// The region being deployed to, the same hole in every format.
pub fn region() -> String {
    new(Kind::Region, "region")
}

/// Whether `character` is part of a hole.
pub fn is_part(character: char) -> bool {
    (FIRST_KIND..FIRST_BYTE + 256).contains(&u32::from(character))
}

/// Whether `text` holds a hole.
pub fn any_in(text: &str) -> bool {
    !text.is_ascii() && text.as_bytes().contains(&LEAD_BYTE) && text.chars().any(is_part)
}

/// `text` with nothing that could pass for a hole.
pub fn scrub(text: impl Into<String>) -> String {
    let text = text.into();
    if any_in(&text) { text.replace(is_part, &SCRUBBED.to_string()) } else { text }
}

/// As [`scrub`], for a string whose source may hold real holes. They stay unless escapes added more.
pub fn scrub_escaped(unescaped: String, source: &str) -> String {
    let is_forged = any_in(&unescaped) && !unescaped.matches(is_part).eq(source.matches(is_part));
    if is_forged { scrub(unescaped) } else { unescaped }
}

/// One hole inside a string.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Hole<'a> {
    pub kind: Kind,
    /// The hole as it stands in strings.
    pub text: &'a str,
}

impl Hole<'_> {
    pub fn name(&self) -> String {
        let bytes = self.text.chars().filter_map(|c| u32::from(c).checked_sub(FIRST_BYTE));
        let bytes: Vec<u8> = bytes.filter_map(|code| u8::try_from(code).ok()).collect();
        String::from_utf8_lossy(&bytes).into_owned()
    }

    /// The fewest characters it can stand for, which is what size quotas count.
    pub fn shortest(&self) -> usize {
        match self.kind {
            Kind::Account => 12,
            Kind::Region => "us-east-1".len(),
            Kind::Arn => "arn:aws:s3:::a".len(),
            Kind::Name | Kind::Generated | Kind::Path | Kind::Text => 1,
        }
    }
}

/// A run of known text, or one hole.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Piece<'a> {
    Literal(&'a str),
    Hole(Hole<'a>),
}

/// Splits `text` into literals and holes.
pub fn pieces(mut text: &str) -> impl Iterator<Item = Piece<'_>> {
    std::iter::from_fn(move || {
        let first = text.chars().next()?;
        let length = if is_part(first) {
            // A hole that was cut short is still unknown text.
            let end = text.find(|c| c == END || !is_part(c)).unwrap_or(text.len());
            end + if text[end..].starts_with(END) { END.len_utf8() } else { 0 }
        } else {
            text.find(is_part).unwrap_or(text.len())
        };
        let (piece, rest) = text.split_at(length);
        text = rest;
        if !is_part(first) {
            return Some(Piece::Literal(piece));
        }
        let kind = KINDS.get((u32::from(first) - FIRST_KIND) as usize).unwrap_or(&Kind::Text);
        Some(Piece::Hole(Hole { kind: *kind, text: piece }))
    })
}

/// The holes in `text`, in order.
pub fn all_in(text: &str) -> impl Iterator<Item = Hole<'_>> {
    pieces(text).filter_map(|piece| match piece {
        Piece::Hole(hole) => Some(hole),
        Piece::Literal(_) => None,
    })
}

/// The hole that is all of `text`.
pub fn whole(text: &str) -> Option<Hole<'_>> {
    if !text.starts_with(is_part) {
        return None;
    }
    all_in(text).next().filter(|hole| hole.text.len() == text.len())
}

/// Replaces the holes that `value` has text for.
pub fn fill<'a>(text: &'a str, mut value: impl FnMut(Hole<'a>) -> Option<String>) -> Cow<'a, str> {
    if !any_in(text) {
        return Cow::Borrowed(text);
    }
    let filled = pieces(text).map(|piece| match piece {
        Piece::Literal(literal) => Cow::Borrowed(literal),
        Piece::Hole(hole) => value(hole).map_or(Cow::Borrowed(hole.text), Cow::Owned),
    });
    Cow::Owned(filled.collect())
}

/// `text` with each hole written as `{{name}}`.
pub fn show(text: &str) -> Cow<'_, str> {
    fill(text, |hole| Some(format!("{{{{{}}}}}", hole.name())))
}

/// As [`show`], for a person to read.
pub fn describe(text: &str) -> Cow<'_, str> {
    fill(text, |hole| Some(format!("{{{{{}}}}}", plain_name(&hole.name()))))
}

/// The name of a value that has nothing but its place to be known by. `turn` tells apart the
/// values that one expression has in a loop.
pub fn name_by_place(turn: Option<usize>, place: &impl Display) -> String {
    turn.map_or_else(|| format!("value at {place}"), |turn| format!("value {turn} at {place}"))
}

/// A hole's name without the counters and digests that only tell it from others.
pub fn plain_name(name: &str) -> String {
    // A choice between two values is spelt `if[condition](one, other)`.
    // A long call is cut, which leaves its brackets open.
    let cut_call = name.split_once('(').map(|(_, rest)| rest).filter(|rest| rest.contains('…'));
    if let Some(choice) = name.strip_prefix("if[").or(cut_call) {
        let outside_strings = choice.split('"').step_by(2);
        let mut words = outside_strings.flat_map(|text| text.split([' ', ',', '(', ')', '[', ']']));
        if let Some(address) = words.find(|word| word.contains('.') && !word.contains(':')) {
            let start = address.split('…').next().unwrap_or(address);
            return format!("depends on {}", start.trim_end_matches('.'));
        }
    }
    let is_digest = |text: &str| text.len() >= 4 && text.chars().all(|c| c.is_ascii_hexdigit());
    let name = match name.rsplit_once('#') {
        Some((start, digest)) if is_digest(digest) => start.trim_end(),
        _ => name,
    };
    let mut parts = name.split("value ");
    let first = parts.next().unwrap_or_default().to_owned();
    parts.fold(first, |plain, part| {
        let rest = part.trim_start_matches(|c: char| c.is_ascii_digit()).trim_start();
        match rest.strip_prefix("at ") {
            Some(place) => format!("{plain}the expression at {place}"),
            None => format!("{plain}value {part}"),
        }
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn holes_survive_string_functions() {
        let cluster = new(Kind::Name, "var.Cluster:name/é");
        let text = format!("A/{cluster}:{}", region()).to_lowercase().replace('/', "-");
        let parts: Vec<_> = text.split(':').map(show).collect();
        assert_eq!(parts, ["a-{{var.Cluster:name/é}}", "{{region}}"]);
        assert_eq!(whole(&cluster).map(|hole| hole.kind), Some(Kind::Name));
    }

    #[test]
    fn a_reader_sees_no_counters_or_digests() {
        let plain = plain_name("lower(value 1953 at iam.tf:37:5)");
        assert_eq!(plain, "lower(the expression at iam.tf:37:5)");
        assert_eq!(plain_name("join(var.a, var.…#0123456789ab"), "depends on var.a");
        assert_eq!(plain_name(r#"if[==(var.env, "a.b")]("x", "y")"#), "depends on var.env");
        assert_eq!(plain_name("sensitive value 2"), "sensitive value 2");
    }
}
