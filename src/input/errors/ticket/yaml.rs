//! YAML among prose, and the service accounts that `kubectl describe` prints.

use std::sync::Arc;

use super::{Found, map};
use crate::text::{MappedText, Node, SourceFile, Span, yaml};

const FIRST_KEYS: [&str; 5] =
    ["apiVersion", "kind", "AWSTemplateFormatVersion", "Resources", "Statement"];

/// A capital starts a sentence, unless it is one of these.
const CAPITAL_KEYS: [&str; 11] = [
    "AWSTemplateFormatVersion",
    "Conditions",
    "Description",
    "Mappings",
    "Metadata",
    "Outputs",
    "Parameters",
    "Resources",
    "Statement",
    "Transform",
    "Version",
];

/// How many last lines are given up to make a document parse.
const MOST_DROPPED: usize = 5;
const ANNOTATION: &str = "eks.amazonaws.com/role-arn";

/// The document that the line at `start` opens, if it opens one.
pub(super) fn read(file: &Arc<SourceFile>, start: usize) -> Option<Found> {
    let mut lines = file.text()[start..].split_inclusive('\n');
    let first = lines.next()?;
    let (key, indent) = (key_of(first)?, indent_of(first));
    if key == "Name" {
        return described_account(file, start);
    }
    let is_policy = key == "Version" && first.contains("2012-10-17");
    if !FIRST_KEYS.contains(&key) && !is_policy {
        return None;
    }
    let (mut keys, mut ends) = (vec![key], vec![start + first.len()]);
    for line in lines {
        let text = line.trim();
        let is_inside = text.is_empty() || text.starts_with('#') || indent_of(line) > indent;
        if text.starts_with("```") {
            break;
        }
        let is_item = text.starts_with("- ") && indent_of(line) == indent;
        if !is_inside && !is_item {
            let is_own =
                |key: &&str| key.starts_with(char::is_lowercase) || CAPITAL_KEYS.contains(key);
            match key_of(line).filter(is_own) {
                Some(key) if indent_of(line) == indent && !keys.contains(&key) => keys.push(key),
                _ => break,
            }
        }
        ends.push(ends.last()? + line.len());
    }
    let end = *ends.last()?;
    let is_meant = keys.contains(&"apiVersion")
        || keys.contains(&"Statement")
        || file.text()[start..end].contains("AWS::");
    if !is_meant {
        return None;
    }
    let mut attempts = ends.iter().rev().take(MOST_DROPPED).enumerate();
    let parsed =
        attempts.find_map(|(dropped, &end)| Some((dropped, parse(&Span::new(file, start..end))?)));
    let has_ellipsis = file.text()[start..end].lines().any(is_ellipsis);
    let is_cut = has_ellipsis || parsed.as_ref().is_some_and(|(dropped, _)| *dropped > 0);
    Some(Found { tree: parsed.map(|(_, tree)| tree), is_cut, end })
}

fn parse(span: &Span) -> Option<Node> {
    let (mut text, mut at) = (MappedText::new(span), span.range().start);
    for line in span.text().split_inclusive('\n') {
        if !is_ellipsis(line) {
            text.push_verbatim(&span.at(at..at + line.len()));
        }
        at += line.len();
    }
    yaml::parse_mapped(&text).ok()?.into_iter().next()
}

fn is_ellipsis(line: &str) -> bool {
    matches!(line.trim(), "..." | "…" | "[...]" | "(...)")
}

fn indent_of(line: &str) -> usize {
    line.len() - line.trim_start_matches(' ').len()
}

fn key_of(line: &str) -> Option<&str> {
    let (key, rest) = line.trim_start_matches(' ').split_once(':')?;
    let is_word = !key.is_empty() && key.bytes().all(|byte| byte.is_ascii_alphanumeric());
    (is_word && rest.chars().next().is_none_or(char::is_whitespace)).then_some(key)
}

/// `Name:`, `Namespace:`, `Labels:` and `Annotations:`, up to the list that only a service account has.
fn described_account(file: &Arc<SourceFile>, start: usize) -> Option<Found> {
    const LAST: &str = "Image pull secrets:";
    const MOST_BYTES: usize = 2048;
    let rest = &file.text()[start..];
    let block = rest[..rest.floor_char_boundary(MOST_BYTES)].split_once(LAST)?.0;
    if block.lines().skip(1).any(|line| key_of(line) == Some("Name")) {
        return None;
    }
    let value = |label: &str| {
        let after = block.split_once(&format!("{label}:"))?.1.trim_start_matches(' ');
        let (from, text) = (start + block.len() - after.len(), after.lines().next()?.trim_end());
        Some(Node::string(text, &Span::new(file, from..from + text.len())))
    };
    let span = Span::new(file, start..start + block.len());
    let annotations = Vec::from_iter(value(ANNOTATION).map(|arn| (ANNOTATION, arn)));
    let metadata = vec![
        ("name", value("Name")?),
        ("namespace", value("Namespace")?),
        ("annotations", map(annotations, &span)),
    ];
    let object = vec![
        ("apiVersion", Node::string("v1", &span)),
        ("kind", Node::string("ServiceAccount", &span)),
        ("metadata", map(metadata, &span)),
    ];
    Some(Found { tree: Some(map(object, &span)), is_cut: false, end: span.range().end })
}
