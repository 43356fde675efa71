//! What was judged: one line, or one record, for each installation.

use serde::Serialize;

use crate::check::RunSummary;
use crate::project::version::Evidence;
use crate::simulate::Verdict;
use crate::text::{distinct, words};

/// More would bury the findings of an account with thousands of roles.
const MOST_LINES: usize = 30;

/// Those that did not pass are never left out.
pub fn lines(runs: &[RunSummary], verbose: bool) -> Vec<String> {
    let names_scope = distinct(runs.iter().map(|run| &run.scope)).len() > 1;
    let is_shown = |run: &&RunSummary| {
        verbose || runs.len() <= MOST_LINES || run.verdict != Some(Verdict::Allow)
    };
    let mut lines: Vec<_> =
        runs.iter().filter(is_shown).map(|run| line(run, names_scope)).collect();
    if lines.len() < runs.len() {
        lines.push(format!(
            "{}: ok (--verbose lists them)",
            words::count(runs.len() - lines.len(), "other installation")
        ));
    }
    // Several calls of one module may each install the same thing.
    distinct(lines)
}

fn line(run: &RunSummary, names_scope: bool) -> String {
    let mut line = run.title.strip_prefix("a ").unwrap_or(&run.title).to_owned();
    line.extend(run.version.map(|version| format!(" {version}")));
    line.extend(run.stated_at.as_ref().map(|span| format!(" ({span})")));
    line.extend(run.label.as_ref().map(|label| format!(" as {label}")));
    if names_scope && run.scope != "." && run.label.as_ref() != Some(&run.scope) {
        line += &format!(" in {}", run.scope);
    }
    if run.is_switched_off {
        line += " (switched off)";
    }
    line += match run.verdict {
        Some(Verdict::Allow) => ": ok",
        Some(Verdict::Deny) if run.is_degraded => ": degraded",
        Some(Verdict::Deny) => ": fails",
        Some(Verdict::Unknown) => ": unknown",
        None => ": found, not run",
    };
    line.extend(run.reason.as_ref().map(|reason| format!(", because {reason}")));
    // A policy that could not be judged denies nothing, and so would seem to support every version.
    let is_judged =
        run.verdict != Some(Verdict::Unknown) || run.evidence == Some(Evidence::Bounded);
    if let Some((first, last)) = run.supports.filter(|_| is_judged) {
        let range =
            if first == last { format!("only {first}") } else { format!("{first} to {last}") };
        line += &format!(" (the version is open; the policy supports {range})");
    }
    if let (Some(caveat), Some(_)) = (&run.caveat, run.verdict) {
        line += &format!(" ({caveat})");
    }
    words::one_line(&line)
}

#[derive(Serialize)]
pub struct Record<'a> {
    workload: &'a str,
    version: Option<String>,
    version_from: Option<&'static str>,
    supports: Option<String>,
    role: Option<&'a str>,
    scope: &'a str,
    decision: &'static str,
    reason: Option<String>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    switched_off: bool,
}

pub fn record(run: &RunSummary) -> Record<'_> {
    Record {
        workload: &run.workload,
        version: run.version.map(|version| version.to_string()),
        version_from: run.evidence.map(|evidence| evidence.name()),
        supports: run.supports.map(|(first, last)| format!("{first}..{last}")),
        role: run.role.as_deref(),
        scope: &run.scope,
        decision: run.verdict.map_or("not-run", Verdict::name),
        reason: match (run.is_switched_off, &run.reason) {
            (true, Some(reason)) => Some(format!("it is switched off; if it were on, {reason}")),
            (true, None) => Some("it is switched off, and was judged as if it were on".to_owned()),
            (false, reason) => reason.clone(),
        },
        switched_off: run.is_switched_off,
    }
}
