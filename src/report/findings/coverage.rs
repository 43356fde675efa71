//! What was not read or is switched off: one line for each kind, or one for each entry.

use std::borrow::Cow;
use std::collections::HashMap;

use serde::Serialize;

use crate::check::{CoverageEntry, Finding, Report, Status};
use crate::input::inventory::Unread;
use crate::report::json::Location;
use crate::text::{distinct, hole, words};

/// Of the findings on one kind of gap at one level, this many are shown, and the rest are counted.
const MOST_SHOWN: usize = 3;

/// The findings to show where a person reads them.
pub fn shown(report: &Report, verbose: bool) -> Vec<&Finding> {
    let mut counts = HashMap::new();
    let mut shown = Vec::new();
    for finding in &report.findings {
        let count = counts.entry((finding.unread, finding.severity.name())).or_insert(0);
        *count += 1;
        if verbose || finding.unread.is_none() || *count <= MOST_SHOWN {
            shown.push(finding);
        }
    }
    shown
}

pub fn lines(report: &Report, verbose: bool) -> Vec<String> {
    let mut lines = Vec::new();
    for entries in report.coverage.chunk_by(|a, b| a.status == b.status) {
        let Some(status) = entries.first().map(|entry| entry.status) else { continue };
        let line = format!("{}: {}", heading(status), counted(status, entries.len()));
        if verbose {
            lines.push(line);
            lines.extend(entries.iter().map(entry_line));
        } else if status != Status::PassedOver {
            let names = distinct(
                entries.iter().map(|entry| hole::fill(&entry.what, |_| Some("…".to_owned()))),
            );
            let place = if status == Status::NotRead(Unread::Value) { "in " } else { "" };
            lines.push(format!("{line} ({place}{})", words::quoted_some(names, 2, "and")));
        }
    }
    let left_out = report.findings.len() - shown(report, verbose).len();
    if left_out > 0 {
        let findings = words::count(left_out, "more finding");
        lines.push(format!("--verbose lists all that was not read, with {findings} on it"));
    }
    lines.iter().map(|line| words::one_line(line)).collect()
}

fn heading(status: Status) -> &'static str {
    match status {
        Status::NotRead(_) | Status::PassedOver => "not read",
        Status::SwitchedOff => "switched off, and checked as if on",
    }
}

fn counted(status: Status, number: usize) -> String {
    let (noun, rest) = match status {
        Status::NotRead(Unread::Module) => ("module", ""),
        Status::NotRead(Unread::Template) => ("template", ""),
        Status::NotRead(Unread::File) => ("file", ""),
        Status::NotRead(Unread::Resource) => ("resource", ""),
        Status::NotRead(Unread::Policy) => ("policy", " whose text is not known"),
        Status::NotRead(Unread::Reference) => ("reference", " to IAM outside the inputs"),
        Status::NotRead(Unread::ManagedPolicy) => ("unknown AWS managed policy", ""),
        Status::NotRead(Unread::Value) => ("value", " that the inputs leave open"),
        Status::SwitchedOff => ("resource", ""),
        Status::PassedOver => ("IAM resource", " without a policy"),
    };
    words::count(number, noun) + rest
}

fn entry_line(entry: &CoverageEntry) -> String {
    let place = entry.span.as_ref().map(|span| format!("{span}: ")).unwrap_or_default();
    match entry.status {
        Status::SwitchedOff | Status::PassedOver => {
            format!("  {place}`{}`: {}", entry.what, entry.reason)
        }
        Status::NotRead(_) => format!("  {place}{}", entry.reason),
    }
}

#[derive(Serialize)]
pub struct Record<'a> {
    what: Cow<'a, str>,
    status: &'static str,
    reason: Cow<'a, str>,
    #[serde(flatten)]
    place: Location<'a>,
}

pub fn record(entry: &CoverageEntry) -> Record<'_> {
    Record {
        what: hole::describe(&entry.what),
        status: match entry.status {
            Status::NotRead(_) | Status::PassedOver => "not-read",
            Status::SwitchedOff => "switched-off",
        },
        reason: hole::describe(&entry.reason),
        place: Location::new(entry.span.as_ref()),
    }
}
