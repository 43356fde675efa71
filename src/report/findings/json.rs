//! Findings for scripts.

use std::borrow::Cow;

use serde::Serialize;

use super::runs;
use crate::check::{Finding, Report};
use crate::report::assumptions;
use crate::report::json::FixRecord;
use crate::report::json::{Location, Marked, SCHEMA};
use crate::text::hole;

#[derive(Serialize)]
pub struct Document<'a> {
    schema: u32,
    files: usize,
    policies: usize,
    findings: Vec<Record<'a>>,
    suppressed: usize,
    in_baseline: usize,
    workloads: &'a [String],
    runs: Vec<runs::Record<'a>>,
    coverage: Vec<super::coverage::Record<'a>>,
    expectations: usize,
    assumptions: Vec<String>,
}

#[derive(Serialize)]
pub struct Record<'a> {
    rule: &'a str,
    severity: &'a str,
    message: Cow<'a, str>,
    scope: &'a str,
    sid: Option<&'a str>,
    #[serde(flatten)]
    place: Location<'a>,
    undecided: bool,
    /// Only under `--base`.
    #[serde(skip_serializing_if = "Option::is_none")]
    new: Option<bool>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    switched_off: bool,
    roles: &'a [String],
    details: &'a [String],
    labels: Vec<Marked<'a>>,
    notes: &'a [String],
    help: &'a [String],
    #[serde(skip_serializing_if = "Option::is_none")]
    suggestion: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    fix: Option<FixRecord<'a>>,
}

pub fn document(report: &Report) -> Document<'_> {
    Document {
        schema: SCHEMA,
        files: report.files,
        policies: report.policies,
        findings: report
            .findings
            .iter()
            .chain(&report.old)
            .map(|finding| Record {
                new: report.base.as_ref().map(|_| !finding.is_old),
                ..record(finding)
            })
            .collect(),
        suppressed: report.suppressed,
        in_baseline: report.in_baseline,
        workloads: &report.workloads,
        runs: report.runs.iter().map(runs::record).collect(),
        coverage: report.coverage.iter().map(super::coverage::record).collect(),
        expectations: report.expectations,
        assumptions: assumptions::lines(&report.assumptions),
    }
}

pub fn record(finding: &Finding) -> Record<'_> {
    Record {
        rule: finding.rule.id,
        severity: finding.severity.name(),
        message: hole::describe(&finding.message),
        scope: &finding.scope,
        sid: finding.sid.as_deref(),
        place: Location::new(finding.span()),
        undecided: finding.undecided,
        new: None,
        switched_off: finding.is_switched_off,
        roles: &finding.holders,
        details: &finding.details,
        labels: finding.labels.iter().map(Marked::new).collect(),
        notes: &finding.notes,
        help: &finding.helps,
        suggestion: finding.correction.as_ref().map(|correction| correction.new.as_str()),
        fix: FixRecord::new(&finding.fixes),
    }
}
