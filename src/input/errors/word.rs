//! Reads an action, an ARN or an id that may be quoted, redacted or broken across lines.

use super::phrase;

/// The most lines that one word is taken to span.
const MOST_LINES: usize = 60;
/// No terminal is narrower than this, and none is wider than `WIDEST`.
const NARROWEST: usize = 30;
const WIDEST: usize = 600;
const MOST_PUNCTUATION: usize = 8;
/// Longer than any ARN or encoded message.
const LONGEST: usize = 16 * 1024;

/// The word at the start of `rest`, which is the end of `text`, and what follows it.
/// A line break is inside the word if one of `followers` comes only after it, if the word is not
/// yet `whole`, or if the line was filled to a terminal's width.
pub fn read<'a>(
    text: &'a str,
    rest: &'a str,
    followers: &[&str],
    whole: impl Fn(&str) -> bool,
) -> (String, &'a str) {
    let start = rest.trim_start_matches([' ', '\n', '"', '\'']);
    let (first, mut rest) = run(start);
    let mut word = first.to_owned();
    let mut settled = None;
    for _ in 0..MOST_LINES {
        if phrase::strip_any(rest.trim_start_matches(['"', '\'']), followers).is_some() {
            return (word, rest);
        }
        let Some((more, after)) =
            rest.strip_prefix('\n').map(|line| run(line.trim_start_matches(' ')))
        else {
            break;
        };
        if more.is_empty() || word.len() > LONGEST {
            break;
        }
        if settled.is_none() && whole(&word) && !fills_the_width(text, rest) {
            settled = Some((word.clone(), rest));
        }
        word.push_str(more);
        rest = after;
    }
    settled.unwrap_or((word, rest))
}

/// Splits `text` where its first word ends. `<a placeholder>` may hold spaces.
fn run(text: &str) -> (&str, &str) {
    let bounded = phrase::head(text, LONGEST);
    let mut placeholder_end = 0;
    let end = bounded.char_indices().find(|&(offset, character)| {
        if character == '<' {
            let ahead = phrase::head(bounded.split_at(offset).1, 40);
            let is_tag = ahead.starts_with("</");
            placeholder_end = ahead.find('>').filter(|_| !is_tag).map_or(0, |end| offset + end);
            return is_tag;
        }
        offset > placeholder_end && matches!(character, ' ' | '\n' | '"' | '\'' | ';')
            || offset == 0 && matches!(character, ' ' | '\n' | '"')
    });
    text.split_at(end.map_or(bounded.len(), |(offset, _)| offset))
}

/// Whether the line that ends where `rest` starts was broken by a terminal: it is as wide as its
/// neighbour, and not because the two are records of one log.
pub fn fills_the_width(text: &str, rest: &str) -> bool {
    let before = text.get(..text.len() - rest.len()).unwrap_or_default();
    let mut earlier = phrase::tail(before, 2 * WIDEST).rsplit('\n');
    let line = earlier.next().unwrap_or_default();
    let next = phrase::head(rest, WIDEST + 1).split('\n').nth(1).unwrap_or_default();
    let width = line.chars().count();
    let continues = |other: &str| other.chars().count() == width && !start_alike(line, other);
    (NARROWEST..WIDEST).contains(&width)
        && (earlier.next().is_some_and(continues) || continues(next))
}

fn start_alike(left: &str, right: &str) -> bool {
    let mut pairs = left.bytes().zip(right.bytes()).take(8);
    pairs.all(|(left, right)| left == right || left.is_ascii_digit() && right.is_ascii_digit())
}

/// `word` without the punctuation that ends a sentence or closes a wrapper.
pub fn trim(mut word: &str) -> &str {
    for last in word.chars().rev().take(MOST_PUNCTUATION) {
        let unopened = |open: char| word.matches(open).count() < word.matches(last).count();
        let stray = match last {
            '.' => !word.ends_with("..."),
            ',' => true,
            ')' => unopened('('),
            ']' => unopened('['),
            '}' => unopened('{'),
            _ => false,
        };
        match word.strip_suffix(last) {
            Some(shorter) if stray => word = shorter,
            _ => break,
        }
    }
    word
}
