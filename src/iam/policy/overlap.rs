//! Whether some filling of the holes makes a pattern match.
//!
//! Each hole is widened to "any text of its kind", so "no" is certain and "yes" only possible.

use super::{Token, Truth};
use crate::text::hole::{self, Hole, Kind, Piece};

/// Beyond this many pairs of positions the answer is "possibly".
const SEARCH_LIMIT: usize = 1 << 22;

/// Whether two strings are equal, whatever their holes hold.
pub fn same_text(left: &str, right: &str) -> Truth {
    if left == right {
        return Truth::Yes;
    }
    let possible = (hole::any_in(left) || hole::any_in(right))
        && starts_agree(left, right)
        && overlaps(&atoms(left), &atoms(right));
    if possible { Truth::Unknown } else { Truth::No }
}

pub fn could_match(tokens: &[Token], text: &str) -> bool {
    let (first, last) = (tokens.first().and_then(Token::text), tokens.last().and_then(Token::text));
    if first.is_some_and(|start| !starts_agree(start, text))
        || last.is_some_and(|end| !agree(end.chars().rev(), text.chars().rev()))
    {
        return false;
    }
    let mut pattern =
        Vec::with_capacity(tokens.iter().map(|it| it.text().map_or(1, str::len)).sum());
    for token in tokens {
        match token {
            Token::Text(text) => push_atoms(text, &mut pattern),
            Token::One => pattern.push(Atom::One),
            Token::Any | Token::Variable { .. } => pattern.push(Atom::Any),
        }
    }
    overlaps(&pattern, &atoms(text))
}

/// The quick test that settles most comparisons: the text before either side's first hole.
fn starts_agree(left: &str, right: &str) -> bool {
    agree(left.chars(), right.chars())
}

fn agree(left: impl Iterator<Item = char>, right: impl Iterator<Item = char>) -> bool {
    left.zip(right)
        .take_while(|&(a, b)| !hole::is_part(a) && !hole::is_part(b))
        .all(|(a, b)| a == b)
}

#[derive(Clone, Copy, PartialEq)]
enum Atom<'a> {
    Char(char),
    Hole(Hole<'a>),
    One,
    Any,
}

fn atoms(text: &str) -> Vec<Atom<'_>> {
    let mut atoms = Vec::with_capacity(text.len());
    push_atoms(text, &mut atoms);
    atoms
}

fn push_atoms<'a>(text: &'a str, atoms: &mut Vec<Atom<'a>>) {
    for piece in hole::pieces(text) {
        match piece {
            Piece::Literal(literal) => atoms.extend(literal.chars().map(Atom::Char)),
            Piece::Hole(hole) => atoms.push(Atom::Hole(hole)),
        }
    }
}

/// The characters that one position can hold.
#[derive(Clone, Copy)]
enum Class<'a> {
    Char(char),
    Of(Hole<'a>),
    Any,
}

impl Class<'_> {
    fn meets(self, other: Self) -> bool {
        match (self, other) {
            (Self::Any, _) | (_, Self::Any) => true,
            (Self::Char(left), Self::Char(right)) => left == right,
            (Self::Char(c), Self::Of(hole)) | (Self::Of(hole), Self::Char(c)) => match hole.kind {
                Kind::Account => c.is_ascii_digit(),
                Kind::Region => matches!(c, 'a'..='z' | '0'..='9' | '-'),
                Kind::Name => c.is_ascii_alphanumeric() || "+=,.@_-".contains(c),
                Kind::Path => c != ':' && c != '*',
                Kind::Generated => false,
                Kind::Arn | Kind::Text => true,
            },
            (Self::Of(left), Self::Of(right)) => {
                left == right || left.kind != Kind::Generated || right.kind != Kind::Generated
            }
        }
    }
}

/// A class, and whether it may repeat any number of times.
type Step<'a> = (Class<'a>, bool);

fn steps<'a>(atoms: &[Atom<'a>]) -> Vec<Step<'a>> {
    let mut steps = Vec::with_capacity(atoms.len() + 16);
    for &atom in atoms {
        match atom {
            Atom::Char(c) => steps.push((Class::Char(c), false)),
            Atom::One => steps.push((Class::Any, false)),
            Atom::Any => steps.push((Class::Any, true)),
            Atom::Hole(hole) => match hole.kind {
                Kind::Text => steps.push((Class::Any, true)),
                Kind::Account => steps.extend([(Class::Of(hole), false); 12]),
                _ => steps.extend([(Class::Of(hole), false), (Class::Of(hole), true)]),
            },
        }
    }
    steps
}

/// The quick way to "possibly": `one` is any text, or each side has room for all of the other.
fn takes_anything(one: &[Atom<'_>], other: &[Atom<'_>]) -> bool {
    let is_open =
        |atom: &Atom<'_>| matches!(atom, Atom::Any | Atom::Hole(Hole { kind: Kind::Text, .. }));
    one.first().is_some_and(is_open) && (one.len() == 1 || other.last().is_some_and(is_open))
}

fn overlaps(mut left: &[Atom<'_>], mut right: &[Atom<'_>]) -> bool {
    // The same hole at the same end cancels out, which widening would forget.
    let cancels = |a: &Atom<'_>, b: &Atom<'_>| a == b && *a != Atom::Any;
    while let ([a, left_rest @ ..], [b, right_rest @ ..]) = (left, right)
        && cancels(a, b)
    {
        (left, right) = (left_rest, right_rest);
    }
    while let ([left_rest @ .., a], [right_rest @ .., b]) = (left, right)
        && cancels(a, b)
    {
        (left, right) = (left_rest, right_rest);
    }
    if takes_anything(left, right) || takes_anything(right, left) {
        return true;
    }
    let (left, right) = (steps(left), steps(right));
    let width = right.len() + 1;
    let Some(size) = (left.len() + 1).checked_mul(width).filter(|&size| size <= SEARCH_LIMIT)
    else {
        return true;
    };
    let mut seen = vec![false; size];
    let mut pending = Vec::with_capacity(64);
    pending.push((0, 0));
    while let Some((i, j)) = pending.pop() {
        if std::mem::replace(&mut seen[i * width + j], true) {
            continue;
        }
        let (a, b) = (left.get(i), right.get(j));
        if a.is_none() && b.is_none() {
            return true;
        }
        if matches!(a, Some((_, true))) {
            pending.push((i + 1, j));
        }
        if matches!(b, Some((_, true))) {
            pending.push((i, j + 1));
        }
        if let (Some(&(a, a_repeats)), Some(&(b, b_repeats))) = (a, b)
            && a.meets(b)
        {
            pending.push((i + usize::from(!a_repeats), j + usize::from(!b_repeats)));
        }
    }
    false
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::iam::policy::Glob;

    #[test]
    fn holes_match_by_identity_and_kind() {
        let name = hole::new(Kind::Name, "cluster");
        let suffix = hole::new(Kind::Generated, "suffix");
        let matches = |pattern: &str, text: &str| Glob::new(pattern).matches(text);
        assert_eq!(matches(&format!("a/{name}*"), &format!("a/{name}_1")), Truth::Yes);
        assert_eq!(matches("a/*", &format!("a/{name}")), Truth::Yes);
        assert_eq!(matches("a/demo", &format!("a/{name}")), Truth::Unknown);
        assert_eq!(matches("a/?", &format!("a/{name}")), Truth::Unknown);
        assert_eq!(matches("a/b/c", &format!("a/{name}")), Truth::No);
        assert_eq!(matches(&format!("{name}-a*"), &format!("{name}-b")), Truth::No);
        assert_eq!(matches("node-1", &format!("node-{suffix}")), Truth::No);
        assert_eq!(same_text("", &hole::account()), Truth::No);
        assert_eq!(same_text("111122223333", &hole::account()), Truth::Unknown);
    }
}
