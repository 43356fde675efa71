//! SARIF 2.1.0, within what GitHub's code scanning accepts.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use crate::check::{Finding, Group, Rule};
use crate::input::config::Root;
use crate::report::snippet::first_line;
use crate::simulate::{Fix, orders};
use crate::text::{Severity, Span, words};

/// GitHub refuses a run with more.
const MOST_RESULTS: usize = 25_000;
const DESCRIPTION_BYTES: usize = 1024;
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');

/// `complete` says that every input could be read. Paths are relative to the repository's root.
pub fn document(findings: &[Finding], complete: bool) -> Value {
    let root = Root::repository();
    let mut kept = super::worst_first(findings);
    kept.truncate(MOST_RESULTS);
    let mut rules: Vec<_> = kept.iter().map(|finding| finding.rule).collect();
    rules.sort_by_key(|rule| rule.id);
    rules.dedup_by_key(|rule| rule.id);
    // Code scanning refuses a result without a place.
    let (placed, unplaced): (Vec<_>, Vec<_>) = kept.iter().partition(|it| it.span().is_some());
    let mut notifications: Vec<_> = unplaced
        .iter()
        .map(|it: &&Finding| notification(it.severity, &super::plain_text(it)))
        .collect();
    if findings.len() > kept.len() {
        let message = format!("only the worst {MOST_RESULTS} of {} are listed", findings.len());
        notifications.push(notification(Severity::Warning, &message));
    }
    json!({
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{
            "tool": {"driver": {
                "name": "iamcheck",
                "version": env!("CARGO_PKG_VERSION"),
                "rules": rules.iter().map(|rule| descriptor(rule)).collect::<Value>(),
            }},
            "invocations": [{
                "executionSuccessful": complete,
                "toolExecutionNotifications": notifications,
            }],
            "columnKind": "unicodeCodePoints",
            "results": placed.iter().map(|it| result(it, &rules, &root)).collect::<Value>(),
        }],
    })
}

fn notification(severity: Severity, text: &str) -> Value {
    json!({"level": severity.name(), "message": message(text)})
}

fn descriptor(rule: &Rule) -> Value {
    let first_paragraph = rule.explanation.split("\n\n").next().unwrap_or_default();
    let full = &first_paragraph[..first_paragraph.floor_char_boundary(DESCRIPTION_BYTES)];
    let properties = match (rule.group, rule.severity) {
        (Group::Risk, severity) => {
            let score = if severity == Severity::Error { "8.0" } else { "6.0" };
            json!({"tags": ["security", rule.group.name()], "security-severity": score})
        }
        (group, _) => json!({"tags": [group.name()]}),
    };
    json!({
        "id": rule.id,
        "shortDescription": {"text": rule.summary},
        "fullDescription": {"text": full},
        "help": {"text": rule.explanation, "markdown": rule.explanation},
        "defaultConfiguration": {"level": rule.severity.name()},
        "properties": properties,
    })
}

fn result(finding: &Finding, rules: &[&Rule], root: &Root) -> Value {
    let related = finding.labels.iter().enumerate().skip(1).map(|(id, (span, label))| {
        json!({"id": id, "physicalLocation": location(span, root), "message": message(label)})
    });
    let primary = finding.span().map(|span| json!({"physicalLocation": location(span, root)}));
    let mut result = json!({
        "ruleId": finding.rule.id,
        "ruleIndex": rules.iter().position(|rule| rule.id == finding.rule.id),
        "level": finding.severity.name(),
        "message": message(&super::plain_text(finding)),
        "locations": primary.as_slice(),
        "relatedLocations": related.collect::<Value>(),
        "properties": {"scope": finding.scope, "sid": finding.sid},
    });
    if !finding.fixes.is_empty() && finding.fixes.iter().all(|fix| !fix.edits.is_empty()) {
        result["fixes"] = json!([fix(&finding.fixes, root)]);
    }
    result
}

/// In SARIF's text, brackets make links and braces make placeholders.
fn message(text: &str) -> Value {
    let text = words::printable(text).replace('\\', "\\\\");
    let text = text.replace('[', "\\[").replace(']', "\\]");
    json!({"text": text.replace('{', "{{").replace('}', "}}")})
}

/// An alert shows on a pull request only if all its lines changed, so it gets one.
fn location(span: &Span, root: &Root) -> Value {
    json!({"artifactLocation": artifact(span, root), "region": region(&span.at(first_line(span)))})
}

fn artifact(span: &Span, root: &Root) -> Value {
    json!({"uri": utf8_percent_encode(&root.key(span.file()), ESCAPED).to_string()})
}

fn region(span: &Span) -> Value {
    let (start, end) = (span.start(), span.end());
    json!({
        "startLine": start.line,
        "startColumn": start.column,
        "endLine": end.line,
        "endColumn": end.column,
    })
}

fn fix(fixes: &[std::sync::Arc<Fix>], root: &Root) -> Value {
    let mut edits: Vec<_> = fixes.iter().flat_map(|fix| &fix.edits).collect();
    edits.sort_by_key(|(span, _)| (span.file().name(), span.range().start));
    let changes = edits.chunk_by(|a, b| a.0.same_file(&b.0)).map(|edits| {
        let replacements = edits.iter().map(|(span, text)| {
            json!({"deletedRegion": region(span), "insertedContent": {"text": text}})
        });
        json!({
            "artifactLocation": edits.first().map(|(span, _)| artifact(span, root)),
            "replacements": replacements.collect::<Value>(),
        })
    });
    json!({"description": message(&orders(fixes).join("; ")), "artifactChanges": changes.collect::<Value>()})
}
