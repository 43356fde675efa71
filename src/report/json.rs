//! What all JSON output shares.

use std::sync::Arc;

use serde::Serialize;

use crate::simulate::{Fix, orders};
use crate::text::{Span, distinct, hole, words};

/// The `schema` field of every document.
pub const SCHEMA: u32 = 1;

/// `file`, `line` and `column`, to be flattened into a record. All are null when there is no place.
#[derive(Serialize)]
pub struct Location<'a> {
    file: Option<&'a str>,
    line: Option<usize>,
    column: Option<usize>,
}

impl<'a> Location<'a> {
    pub fn new(span: Option<&'a Span>) -> Self {
        let start = span.map(Span::start);
        Self {
            file: span.map(|span| span.file().name()),
            line: start.map(|start| start.line),
            column: start.map(|start| start.column),
        }
    }
}

/// A range with its label, or with the text that replaces it.
#[derive(Serialize)]
pub struct Marked<'a> {
    #[serde(flatten)]
    place: Location<'a>,
    end_line: usize,
    end_column: usize,
    text: &'a str,
}

impl<'a> Marked<'a> {
    pub fn new((span, text): &'a (Span, String)) -> Self {
        let end = span.end();
        Self { place: Location::new(Some(span)), end_line: end.line, end_column: end.column, text }
    }
}

/// A whole document, ready to print or to write to a file.
pub fn document(value: &impl Serialize) -> String {
    printable(serde_json::to_string_pretty(value).unwrap_or_default()) + "\n"
}

/// Serialised JSON with holes written as `{{name}}`, and with the characters escaped that JSON
/// allows but a terminal would obey.
pub fn printable(json: String) -> String {
    if json.is_ascii() && !json.contains('\u{7f}') {
        return json;
    }
    let shown = hole::fill(&json, |hole| {
        let quoted = serde_json::Value::from(format!("{{{{{}}}}}", hole.name())).to_string();
        Some(quoted[1..quoted.len() - 1].to_owned())
    });
    let mut safe = String::with_capacity(shown.len());
    for character in shown.chars() {
        match character {
            _ if words::is_unsafe(character) => {
                safe.push_str(&format!("\\u{:04x}", u32::from(character)));
            }
            _ => safe.push(character),
        }
    }
    safe
}

/// The fixes that together cure one check or finding.
#[derive(Serialize)]
pub struct FixRecord<'a> {
    description: String,
    #[serde(flatten)]
    place: Location<'a>,
    edits: Vec<Marked<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    snippet: Option<String>,
    notes: Vec<&'a String>,
}

impl<'a> FixRecord<'a> {
    pub fn new(fixes: &'a [Arc<Fix>]) -> Option<Self> {
        let snippets: Vec<_> = fixes.iter().filter_map(|fix| fix.snippet.as_deref()).collect();
        Some(Self {
            place: Location::new(fixes.first()?.place.as_ref()),
            description: orders(fixes).join("; "),
            edits: fixes.iter().flat_map(|fix| &fix.edits).map(Marked::new).collect(),
            snippet: (!snippets.is_empty()).then(|| snippets.join(",\n")),
            notes: distinct(fixes.iter().flat_map(|fix| &fix.notes)),
        })
    }
}
