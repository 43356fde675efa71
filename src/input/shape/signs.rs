//! The one test of whether something is meant as a policy, for text and for a tree alike.
//!
//! A policy shows several signs of IAM's grammar, and one mistake destroys at most one of them.
//! Other formats show one at most: a taint has an `Effect`, and a state machine a `Resource`.

use crate::iam::policy::STATEMENT_ELEMENTS;
use crate::text::{Node, Value, words};

pub const VERSIONS: [&str; 2] = ["2012-10-17", "2008-10-17"];

/// What can stand between a key and its colon.
pub const QUOTES: [char; 9] = ['"', '\'', '“', '”', '‘', '’', '`', '\\', ' '];

#[derive(Default)]
struct Signs {
    /// Other formats spell the same words in lower case, so that counts only in a whole document.
    ignores_case: bool,
    /// Text that does not parse may be a whole document, so there the version counts in any case.
    is_text: bool,
    version: bool,
    statement: bool,
    effect: bool,
    action: bool,
    resource: bool,
    has_other_keys: bool,
}

impl Signs {
    /// `word` starts the key's value, and `is_nested` says whether that is a list or an object.
    fn add(&mut self, key: &str, word: &str, is_nested: bool) {
        let counts = self.ignores_case || key.starts_with(|c: char| c.is_ascii_uppercase());
        let is = |element: &str| counts && is_like(key, element);
        if VERSIONS.contains(&word) && (counts || self.is_text) && is_like(key, "Version") {
            self.version = true;
        } else if is("Statement") {
            self.statement |= is_nested;
        } else if is("Effect") {
            self.effect |= is_like(word, "Allow") || is_like(word, "Deny");
        } else if is("Action") || is("NotAction") {
            self.action |= word == "*" || is_action(word);
        } else if is("Resource") || is("NotResource") {
            self.resource |= word == "*" || word.starts_with("arn:");
        } else if !STATEMENT_ELEMENTS.contains(&key) && !matches!(key, "Version" | "Id") {
            self.has_other_keys = true;
        }
    }

    fn add_entries(&mut self, node: &Node) {
        for entry in present(node).entries() {
            let value = present(&entry.value);
            let word = value.items().first().and_then(|first| present(first).text());
            self.add(&entry.key, word.unwrap_or_default(), value.text().is_none());
        }
    }

    fn of_statement(&self) -> usize {
        [self.effect, self.action, self.resource].iter().filter(|&&sign| sign).count()
    }

    /// The version's date is IAM's alone. `Statement` is enough if nothing speaks against it.
    fn are_enough(&self) -> bool {
        self.version
            || self.of_statement() + usize::from(self.statement) >= 2
            || (self.statement && !self.has_other_keys)
    }
}

fn is_like(word: &str, meant: &str) -> bool {
    // One slip leaves the first letter or the last.
    let is_same = |ours: Option<u8>, theirs: Option<u8>| {
        ours.zip(theirs).is_some_and(|(ours, theirs)| ours.eq_ignore_ascii_case(&theirs))
    };
    let keeps_an_end = is_same(word.bytes().next(), meant.bytes().next())
        || is_same(word.bytes().next_back(), meant.bytes().next_back());
    word.eq_ignore_ascii_case(meant)
        || word.len().abs_diff(meant.len()) <= 1
            && keeps_an_end
            && words::slips(&word.to_ascii_lowercase(), &meant.to_ascii_lowercase(), 1).is_some()
}

fn is_action(word: &str) -> bool {
    word.split_once(':').is_some_and(|(service, name)| {
        !service.is_empty() && name.starts_with(|c: char| c.is_ascii_alphabetic() || c == '*')
    })
}

fn present(node: &Node) -> &Node {
    match &node.value {
        Value::Maybe(_, inner) => present(inner),
        _ => node,
    }
}

/// Whether text, which need not parse, is meant as a policy or holds one. Comments do not count.
pub fn is_meant_as_policy(text: &str) -> bool {
    if is_cut_early(text) {
        return true;
    }
    if !has_policy_word(text) {
        return false;
    }
    let (mut signs, mut start) = (Signs { is_text: true, ..Signs::default() }, 0);
    for line in text.split_inclusive('\n') {
        if !line.trim_start().starts_with('#') {
            for (colon, _) in line.match_indices(':') {
                let (key, rest) = (key_before(&line[..colon]), &text[start + colon + 1..]);
                let is_nested = rest.trim_start_matches(' ').starts_with(['[', '{', '\r', '\n']);
                signs.add(key, first_word(rest), is_nested);
            }
        }
        start += line.len();
    }
    signs.are_enough()
}

/// Whether JSON starts as a policy does, and ends before its first sign is complete.
pub fn is_cut_early(text: &str) -> bool {
    const STARTS: [&str; 2] = [r#"{"Version":"2012-10-17""#, r#"{"Statement":["#];
    const SHORTEST: usize = r#"{"Version""#.len();
    let start: String = text.chars().filter(|c| !c.is_whitespace()).take(32).collect();
    start.len() >= SHORTEST && STARTS.iter().any(|usual| usual.starts_with(&start))
}

fn key_before(text: &str) -> &str {
    let mut words = text.trim_end_matches(QUOTES).rsplit(|c: char| !c.is_alphanumeric());
    words.next().unwrap_or_default()
}

fn first_word(text: &str) -> &str {
    const LONGEST: usize = 128;
    let text = &text[..text.floor_char_boundary(LONGEST)];
    let is_gap = |c: char| c.is_whitespace() || QUOTES.contains(&c) || "[],}".contains(c);
    text.split(is_gap).find(|word| !matches!(*word, "" | "-")).unwrap_or_default()
}

/// A quick test that passes wherever there are enough signs.
pub fn has_policy_word(text: &str) -> bool {
    let bytes = text.as_bytes();
    let starts_word = |at: usize| {
        let is_here = |word: &str| bytes[at..].starts_with(word.as_bytes());
        match bytes[at] {
            b'S' => is_here("Statement"),
            b'E' => is_here("Effect"),
            b'A' => is_here("Action\"") || is_here("Action:"),
            b'"' => is_here("\"statement\""),
            _ => VERSIONS.into_iter().any(is_here),
        }
    };
    (0..bytes.len())
        .filter(|&at| matches!(bytes[at], b'S' | b'E' | b'A' | b'"' | b'2'))
        .any(starts_word)
}

/// The same for a tree.
pub fn may_hold_policy(node: &Node) -> bool {
    let mut found = false;
    node.each_string(&mut |text, _| found = found || text == "Action" || has_policy_word(text));
    found
}

/// Whether an object is meant as a policy. `is_document` is set if it is all of a file or a string.
pub fn is_policy(node: &Node, is_document: bool) -> bool {
    let mut signs = Signs { ignores_case: is_document, ..Signs::default() };
    signs.add_entries(node);
    if is_document && !signs.has_other_keys && has_broken_statement(node) {
        return true;
    }
    if signs.version || !signs.statement {
        return signs.version;
    }
    let statements = node.entries().iter().filter(|entry| is_like(&entry.key, "Statement"));
    // Inside other settings, these are statements that something else puts in a policy.
    let is_setting = signs.has_other_keys || node.entry("Statements").is_some();
    if is_setting && !is_document {
        return false;
    }
    for entry in statements {
        present(&entry.value).items().iter().for_each(|item| signs.add_entries(item));
    }
    let is_spelt_right = node.entry("Statement").is_some();
    signs.are_enough() && (is_spelt_right || signs.of_statement() > 0)
}

/// Whether an object is meant as one statement.
pub fn is_statement(node: &Node) -> bool {
    let mut signs = Signs::default();
    signs.add_entries(node);
    let has = |key| present(node).entry(key).is_some();
    signs.of_statement() >= 2 || (signs.effect && (has("Action") || has("NotAction")))
}

/// A `Statement` of one value may be a query or a bank's, so the name of the file or folder decides.
fn has_broken_statement(node: &Node) -> bool {
    let name = node.span.file().name().to_lowercase();
    let is_named_so =
        |part: &str| ["polic", "role", "trust"].iter().any(|word| part.contains(word));
    node.entry("Statement").is_some() && name.rsplit(['/', '\\']).take(2).any(is_named_so)
}
