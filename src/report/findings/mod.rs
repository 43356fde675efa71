//! The findings of `check`, in each format.

mod coverage;
pub mod github;
pub mod json;
pub mod markdown;
mod runs;
pub mod sarif;
pub mod text;

use std::cmp::Reverse;

use crate::check::{Finding, Report};
use crate::text::{Severity, words};

/// The findings, worst first, for readers and formats that may not get to the end.
fn worst_first<'a>(findings: impl IntoIterator<Item = &'a Finding>) -> Vec<&'a Finding> {
    let mut sorted: Vec<_> = findings.into_iter().collect();
    sorted.sort_by_key(|finding| Reverse(finding.severity));
    sorted
}

/// The finding's notes, with the one that says whom it holds for.
fn notes(finding: &Finding) -> Vec<String> {
    let holders = (!finding.holders.is_empty())
        .then(|| format!("this holds for {}", words::quoted_some(&finding.holders, 3, "and")));
    holders.into_iter().chain(finding.notes.iter().cloned()).collect()
}

/// All that follows the message, a line each, for formats that do not draw the source.
fn elaboration(finding: &Finding) -> Vec<String> {
    let labels = finding.labels.iter().enumerate().filter(|(_, (_, label))| !label.is_empty());
    let labels = labels.map(|(index, (span, label))| match index {
        0 => label.clone(),
        _ => format!("`{span}`: {label}"),
    });
    let notes = notes(finding).into_iter().map(|note| format!("note: {note}"));
    let helps = finding.helps.iter().map(|help| format!("help: {help}"));
    finding.details.iter().cloned().chain(labels).chain(notes).chain(helps).collect()
}

/// The message and its elaboration, safe to print.
fn plain_text(finding: &Finding) -> String {
    let lines: Vec<_> = [finding.message.clone()].into_iter().chain(elaboration(finding)).collect();
    words::printable(&lines.join("\n"))
}

/// "checked 2 policies in 1 file: 1 error".
fn summary(report: &Report) -> String {
    let files = words::count(report.files, "file");
    let mut checked = vec![format!("{} in {files}", words::count(report.policies, "policy"))];
    for (number, noun) in
        [(report.workloads.len(), "workload"), (report.expectations, "expectation")]
    {
        checked.extend((number > 0).then(|| words::count(number, noun)));
    }
    let mut found = Vec::new();
    for severity in [Severity::Error, Severity::Warning, Severity::Note] {
        let number = report.findings.iter().filter(|it| it.severity == severity).count();
        found.extend((number > 0).then(|| words::count(number, severity.name())));
    }
    if found.is_empty() {
        let outcome = match (report.old.is_empty(), report.policies) {
            (false, _) => "no new findings",
            (true, 0) => "nothing to check",
            (true, _) => "no findings",
        };
        found.push(outcome.to_owned());
    }
    for (number, how) in
        [(report.suppressed, "suppressed"), (report.in_baseline, "in the baseline")]
    {
        found.extend((number > 0).then(|| format!("{number} {how}")));
    }
    if let (Some(base), false) = (&report.base, report.old.is_empty()) {
        let unreadable = crate::check::bad_inputs(&report.old).len();
        let unreadable =
            if unreadable > 0 { format!(" ({unreadable} unreadable)") } else { String::new() };
        found.push(format!("{}{unreadable} already in {base}", report.old.len()));
    }
    format!("checked {}: {}", words::join(checked, "and"), found.join(", "))
}
