//! What is kept of a run over an environment that was read with its switches on.

use std::collections::HashSet;

use super::coverage::{self, CoverageEntry};
use super::rules::{invalid_policy, policy_too_large};
use super::{Document, Finding, Group, RunSummary, gaps};
use crate::iam::policy::Kind;
use crate::input::inventory::{Inventory, NamedPolicy, Unread};
use crate::input::switches::SwitchedOff;
use crate::text::{Severity, Span};

/// What has been reported so far.
pub struct Known {
    findings: HashSet<(&'static str, Span, Option<Span>)>,
    /// Each run's workload, and its role and scope.
    runs: Vec<(String, Option<String>, String)>,
}

impl Known {
    pub fn new(findings: &[Finding], runs: &[RunSummary]) -> Self {
        Self {
            findings: findings.iter().filter_map(finding_key).collect(),
            runs: runs.iter().map(run_key).collect(),
        }
    }

    /// One without a role is news only if its workload was not found at all.
    pub fn new_runs(&self, mut runs: Vec<RunSummary>) -> Vec<RunSummary> {
        runs.retain(|run| match run.label {
            Some(_) => !self.runs.contains(&run_key(run)),
            None => self.runs.iter().all(|(workload, ..)| *workload != run.workload),
        });
        runs
    }

    /// The findings on what is off. Each says what turns its subject on.
    pub fn new_findings(&mut self, inventory: &Inventory, found: Vec<Finding>) -> Vec<Finding> {
        let mut kept = Vec::new();
        for mut finding in found {
            // What is undecided here is so because of the values that were left open.
            let is_known = finding_key(&finding).is_none_or(|key| self.findings.contains(&key));
            let is_note_on_workload =
                finding.rule.group == Group::Workloads && finding.severity == Severity::Note;
            if finding.undecided || is_note_on_workload || is_known {
                continue;
            }
            let Some(off) = subject_of(&finding, inventory) else { continue };
            if adds_up_options(&finding, inventory) {
                continue;
            }
            finding.note(format!("`{}` is switched off, because {}", off.what, off.explanation()));
            finding.demote(Severity::Warning).is_switched_off = true;
            if awaits_variables(&finding, inventory) {
                finding.demote(Severity::Note);
            }
            // No fix could be verified against what is deployed.
            finding.results.clear();
            if let Some(correction) = &mut finding.correction {
                correction.editable = None;
            }
            kept.push(finding);
        }
        self.findings.extend(Self::new(&kept, &[]).findings);
        kept
    }
}

/// A statement may lack an element only because a variable is null until it is switched on.
fn awaits_variables(finding: &Finding, inventory: &Inventory) -> bool {
    let Some(span) = finding.span().filter(|_| finding.rule.id == invalid_policy::RULE.id) else {
        return false;
    };
    let mut statements = inventory.all_policies().flat_map(|named| &named.policy.statements);
    statements.any(|statement| {
        statement.span.contains(span)
            && statement.resources.is_none()
            && statement.span.text().contains("resources")
            && statement.span.text().contains("var.")
    })
}

/// Many findings in a downloaded module share the place of its call.
fn finding_key(finding: &Finding) -> Option<(&'static str, Span, Option<Span>)> {
    let in_module = finding.in_module.as_ref().map(|inner| inner.span.clone());
    Some((finding.rule.id, finding.span()?.clone(), in_module))
}

fn run_key(run: &RunSummary) -> (String, Option<String>, String) {
    (run.workload.clone(), run.label.clone(), run.scope.clone())
}

/// How many policies were checked only with the switches on.
pub fn count_policies(inventory: &Inventory) -> usize {
    let documents = Document::all_in(inventory, None).into_iter();
    let is_off = |named: &NamedPolicy| {
        inventory.switched_off_at(named.address.as_deref(), &named.span).is_some()
    };
    documents
        .filter(|document| is_off(document.named) && gaps::unknown_text(document.policy).is_none())
        .count()
}

/// The thing that is off and that a finding is about. What is on has been judged as it really is.
fn subject_of<'a>(finding: &Finding, inventory: &'a Inventory) -> Option<&'a SwitchedOff> {
    let places = || finding.labels.iter().map(|(span, _)| span).chain(&finding.anchor);
    let in_its_block = places().find_map(|span| inventory.switched_off_at(None, span));
    let in_its_policy = || {
        let mut policies = inventory.policies_with_repeats();
        policies.find_map(|named| {
            let statements = &named.policy.statements;
            let is_here = |span: &Span| {
                named.span == *span
                    || named.policy.span().contains(span)
                    || statements.iter().any(|statement| statement.span.contains(span))
            };
            if !places().any(is_here) {
                return None;
            }
            inventory.switched_off_at(named.address.as_deref(), &named.span)
        })
    };
    let of_its_role = || {
        let roles = inventory.identities.iter();
        let mut holders =
            roles.filter(|role| finding.holders.iter().any(|name| name == role.label()));
        holders.find_map(|role| {
            inventory.switched_off_at(role.addresses.first().map(String::as_str), &role.span)
        })
    };
    in_its_block.or_else(in_its_policy).or_else(of_its_role)
}

/// Whether a finding is on the sum of things that have separate switches, which nobody may want together.
fn adds_up_options(finding: &Finding, inventory: &Inventory) -> bool {
    let mut places: Vec<_> = finding.labels.iter().map(|(span, _)| span).collect();
    if finding.rule.id == policy_too_large::RULE.id {
        let is_meant = |named: &NamedPolicy| finding.span() == Some(&named.span);
        for named in inventory.policies_with_repeats().filter(|named| is_meant(named)) {
            places.extend(named.policy.statements.iter().map(|statement| &statement.span));
        }
        for role in inventory.identities.iter().filter(|role| role.policies.iter().any(is_meant)) {
            let inline = role.policies.iter().filter(|named| named.kind == Kind::Inline);
            places.extend(inline.map(|named| &named.span));
        }
    }
    let parts: Vec<_> =
        places.iter().filter_map(|span| inventory.switched_off_at(None, span)).collect();
    parts.iter().any(|one| parts.iter().any(|other| !one.goes_with(other)))
}

/// The modules and policies that are off, and that could not be read even so.
pub fn not_read(inventory: &Inventory) -> Vec<CoverageEntry> {
    let mut unread = gaps::all(inventory);
    unread.retain(|unread| {
        matches!(unread.kind, Unread::Module | Unread::Policy)
            && inventory.switched_off_at(unread.what.as_deref(), &unread.gap.span).is_some()
    });
    unread.iter().map(coverage::not_read).collect()
}
