//! Small helpers for messages: suggestions, lists and counts.

/// The candidate that `word` is most likely a misspelling of, ignoring case.
pub fn closest<'a>(word: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let word = word.to_lowercase();
    let tolerance = (word.len() / 4).clamp(1, 3);
    candidates
        .into_iter()
        .filter(|candidate| candidate.len().abs_diff(word.len()) <= tolerance)
        .map(|candidate| (strsim::osa_distance(&word, &candidate.to_lowercase()), candidate))
        .filter(|&(distance, _)| distance <= tolerance)
        .min_by_key(|&(distance, _)| distance)
        .map(|(_, candidate)| candidate)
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
    let mut items: Vec<_> = items.into_iter().map(|item| format!("`{}`", item.as_ref())).collect();
    if items.len() > most + 1 {
        let left_out = items.len() - most;
        items.truncate(most);
        items.push(format!("{left_out} more"));
    }
    join(items, conjunction)
}

/// "1 policy", "2 policies".
pub fn count(number: usize, noun: &str) -> String {
    match noun.strip_suffix('y').filter(|stem| !stem.ends_with(['a', 'e', 'o'])) {
        _ if number == 1 => format!("1 {noun}"),
        Some(stem) => format!("{number} {stem}ies"),
        None => format!("{number} {noun}s"),
    }
}

/// `text` without the characters that could move a cursor or reorder a line. Newlines stay.
pub fn printable(text: &str) -> String {
    let unsafe_to_print = |character: char| {
        (character.is_control() && character != '\n')
            || matches!(character, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
    };
    let mut clean = String::with_capacity(text.len());
    for character in super::hole::show(text).chars() {
        if unsafe_to_print(character) {
            clean.extend(character.escape_default());
        } else {
            clean.push(character);
        }
    }
    clean
}
