//! A policy from a value of any format: an object, or a string of plain or percent-encoded JSON.

use super::inventory::NamedPolicy;
use crate::iam::policy::{Kind, Policy};
use crate::text::{Error, Gap, MappedText, Node, Span, Value, hole, json};

pub fn policy(node: Node) -> Result<Policy, Error> {
    Ok(Policy::parse(match &node.value {
        Value::String(text) => decode(text, &node.span)?,
        _ => node,
    }))
}

/// As [`policy`]. One that cannot be read adds to `errors` and stays as an unknown policy.
pub fn named(
    name: impl Into<String>,
    kind: Kind,
    node: Node,
    errors: &mut Vec<Error>,
) -> NamedPolicy {
    if let Value::Maybe(gap, inner) = node.value {
        return named(name, kind, *inner, errors).doubted(&gap);
    }
    let span = node.span.clone();
    let policy = policy(node).unwrap_or_else(|error| {
        let gap = Gap::new(format!("the policy cannot be read: {}", error.message), &span);
        errors.push(error);
        Policy::unknown(gap)
    });
    NamedPolicy::new(name, kind, policy)
}

/// IAM refuses `"Statement": []`. A list that only turns out empty is left alone.
pub fn empty_statement(policy: &Policy) -> Option<Error> {
    let list = policy.tree.get("Statement")?;
    if !list.items().is_empty()
        || !list.span.text().chars().all(|c| "[]".contains(c) || c.is_whitespace())
    {
        return None;
    }
    Some(Error::new("missing-element", "the policy has no statement").at(&list.span))
}

/// Parses the JSON in a string that was written at `span`.
pub fn decode(text: &str, span: &Span) -> Result<Node, Error> {
    if let Some(hole) = hole::whole(text.trim()) {
        return Ok(Node::unknown(Gap::of_hole(hole.name(), span)));
    }
    let mapped = MappedText::align(text, span);
    if is_percent_encoded(text) {
        json::parse_mapped(&percent_decoded(&mapped))
    } else {
        json::parse_mapped(&mapped)
    }
}

/// Whether `text` starts as the IAM API's encoding of a JSON object does.
pub fn is_percent_encoded(text: &str) -> bool {
    let mut bytes = percent_encoding::percent_decode_str(text.trim_start());
    text.trim_start().starts_with('%')
        && bytes.find(|byte| !byte.is_ascii_whitespace()) == Some(b'{')
}

fn percent_decoded(encoded: &MappedText) -> MappedText {
    let (text, mut decoded) = (encoded.text(), MappedText::new(encoded.whole()));
    // An encoder that leaves a plus as it is leaves colons too; the others write a space as one.
    let plus_is_space = !text.contains("%20") && !text.contains(':');
    let is_escape = |at: usize| matches!(text.as_bytes().get(at..at + 3), Some([b'%', high, low]) if high.is_ascii_hexdigit() && low.is_ascii_hexdigit());
    let is_continuation = |at: usize| is_escape(at) && b"89abAB".contains(&text.as_bytes()[at + 1]);
    let mut copied = 0;
    for (start, mark) in text.match_indices(['%', '+']) {
        let is_space = mark == "+" && plus_is_space;
        if start < copied || !(is_space || is_escape(start)) {
            continue;
        }
        let mut end = start + if is_space { 1 } else { 3 };
        while !is_space && is_continuation(end) {
            end += 3;
        }
        decoded.push_slice(encoded, copied..start);
        let character = percent_encoding::percent_decode_str(&text[start..end]).decode_utf8_lossy();
        let character = hole::scrub(character);
        decoded.push(if is_space { " " } else { &character }, &encoded.span(start..end));
        copied = end;
    }
    decoded.push_slice(encoded, copied..text.len());
    decoded
}
