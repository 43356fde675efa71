//! Small helpers for messages: suggestions, lists and counts.

/// The candidate that `word` is most likely a misspelling of, ignoring case.
pub fn closest<'a>(word: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let word = word.to_lowercase();
    let tolerance = (word.len() / 4).clamp(1, 3);
    let (length, letters) = (word.len(), letters(&word));
    candidates
        .into_iter()
        .filter(|candidate| candidate.len().abs_diff(length) <= tolerance)
        .filter(|candidate| {
            !candidate.is_ascii() || may_be_within(letters, self::letters(candidate), tolerance)
        })
        .filter_map(|it| Some((slips(&word, &it.to_lowercase(), tolerance)?, it)))
        .min_by_key(|&(distance, _)| distance)
        .map(|(_, candidate)| candidate)
}

/// How many slips of the keyboard turn one into the other, if that is at most `most`.
pub fn slips(left: &str, right: &str, most: usize) -> Option<usize> {
    let (left, right) = differing_parts(left, right);
    let is_near = left.chars().count().abs_diff(right.chars().count()) <= most
        && may_be_within(letters(left), letters(right), most);
    is_near.then(|| distance(left, right)).filter(|&distance| distance <= most)
}

/// How many slips of the keyboard turn one into the other. Only the start of a long text counts.
pub fn distance(left: &str, right: &str) -> usize {
    const LONGEST: usize = 256;
    let (left, right) = differing_parts(left, right);
    let [(left, left_rest), (right, right_rest)] =
        [left, right].map(|text| text.split_at(text.floor_char_boundary(LONGEST)));
    strsim::osa_distance(left, right) + left_rest.len().max(right_rest.len())
}

/// Both without the start and the end that they share.
fn differing_parts<'a>(left: &'a str, right: &'a str) -> (&'a str, &'a str) {
    let same = left.bytes().zip(right.bytes()).take_while(|(a, b)| a == b).count();
    let start = left.floor_char_boundary(same);
    let (left, right) = (&left[start..], &right[start..]);
    let same = left.bytes().rev().zip(right.bytes().rev()).take_while(|(a, b)| a == b).count();
    let end = left.len() - left.ceil_char_boundary(left.len() - same);
    (&left[..left.len() - end], &right[..right.len() - end])
}

/// A bit for each letter in `text`, in any case. Other characters share those bits.
fn letters(text: &str) -> u32 {
    text.chars().fold(0, |bits, character| bits | 1 << (u32::from(character) % 32))
}

/// A slip brings at most one new letter.
fn may_be_within(left: u32, right: u32, slips: usize) -> bool {
    (left & !right).count_ones().max((right & !left).count_ones()) as usize <= slips
}

/// "did you mean `x`?", if a candidate is close.
pub fn did_you_mean<'a>(
    word: &str,
    candidates: impl IntoIterator<Item = &'a str>,
) -> Option<String> {
    closest(word, candidates).map(|candidate| format!("did you mean `{candidate}`?"))
}

/// A suggestion if one is close, or else all that `word` could have been.
pub fn suggest_or_list(word: &str, candidates: &[&str]) -> String {
    did_you_mean(word, candidates.iter().copied())
        .unwrap_or_else(|| format!("use {}", quoted(candidates, "or")))
}

/// "a, b and c".
pub fn join(items: impl IntoIterator<Item = impl AsRef<str>>, conjunction: &str) -> String {
    let items: Vec<_> = items.into_iter().collect();
    let items: Vec<&str> = items.iter().map(AsRef::as_ref).collect();
    match items.as_slice() {
        [] => String::new(),
        [only] => (*only).to_owned(),
        [rest @ .., last] => format!("{} {conjunction} {last}", rest.join(", ")),
    }
}

/// "`a`, `b` and `c`".
pub fn quoted(items: impl IntoIterator<Item = impl AsRef<str>>, conjunction: &str) -> String {
    join(items.into_iter().map(|item| format!("`{}`", item.as_ref())), conjunction)
}

/// As [`quoted`], with the items past `most` only counted.
pub fn quoted_some(
    items: impl IntoIterator<Item = impl AsRef<str>>,
    most: usize,
    conjunction: &str,
) -> String {
    let items = items.into_iter().map(|item| format!("`{}`", item.as_ref())).collect();
    join(at_most(items, most, "more"), conjunction)
}

/// With the items past `most` only counted, as in "3 more", unless there is just one of them.
pub fn at_most(mut items: Vec<String>, most: usize, rest: &str) -> Vec<String> {
    if items.len() > most + 1 {
        let left_out = items.len() - most;
        items.truncate(most);
        items.push(format!("{left_out} {rest}"));
    }
    items
}

/// "1 policy", "2 policies".
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {}", inflected(number, noun))
}

/// "policy" for one, and otherwise "policies".
pub fn inflected(number: usize, noun: &str) -> String {
    match noun.strip_suffix('y').filter(|stem| !stem.ends_with(['a', 'e', 'o'])) {
        _ if number == 1 => noun.to_owned(),
        Some(stem) => format!("{stem}ies"),
        None if noun.ends_with(['x', 's']) => format!("{noun}es"),
        None => format!("{noun}s"),
    }
}

/// Whether a character could move a cursor or reorder a line. A newline is left to the caller.
pub fn is_unsafe(character: char) -> bool {
    (character.is_control() && character != '\n')
        || matches!(character, '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// As [`printable`], with a space for each newline.
pub fn one_line(text: &str) -> String {
    printable(text).replace('\n', " ")
}

/// As [`printable`], for a message of several lines. A newline in what it quotes starts none.
pub fn paragraph(text: &str) -> String {
    let parts = text.split('`').enumerate();
    let parts: Vec<_> = parts
        .map(
            |(position, part)| {
                if position % 2 == 1 { part.replace('\n', "\\n") } else { part.to_owned() }
            },
        )
        .collect();
    // GitHub would run such a line as a workflow command, even when it is indented.
    let text = printable(&parts.join("`"));
    let lines = text.split('\n').map(|line| {
        if line.trim_start().starts_with("::") { format!("\\{line}") } else { line.to_owned() }
    });
    lines.collect::<Vec<_>>().join("\n")
}

/// `text` with its holes shown and its unsafe characters escaped.
pub fn printable(text: &str) -> String {
    let mut clean = String::with_capacity(text.len());
    for character in super::hole::describe(text).chars() {
        if is_unsafe(character) {
            clean.extend(character.escape_default());
        } else {
            clean.push(character);
        }
    }
    clean
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    proptest! {
        #![proptest_config(Config { cases: 3000, rng_seed: RngSeed::Fixed(1), ..Config::default() })]

        #[test]
        fn shortcuts_keep_the_distance(left in "[abcéè]{0,6}", right in "[abcéè]{0,6}", most in 0..4usize) {
            let distance = strsim::osa_distance(&left, &right);
            prop_assert_eq!(super::distance(&left, &right), distance);
            prop_assert_eq!(super::slips(&left, &right, most), (distance <= most).then_some(distance));
        }
    }
}
