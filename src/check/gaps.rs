//! Findings on what could not be read, or is not known.

use std::collections::HashSet;

use super::rules::{not_analysed, partly_analysed, unknown_managed_policy, unreadable_input};
use super::{Document, Finding};
use crate::iam::policy::Policy;
use crate::input::inventory::{Inventory, Unread, Unresolved};
use crate::text::{Error, Gap, Severity, Span, Value, words};

pub fn findings(inventory: &Inventory, documents: &[Document<'_>]) -> Vec<Finding> {
    let unknown: Vec<_> =
        documents.iter().filter_map(|it| Some((it, unknown_text(it.policy)?))).collect();
    let mut findings: Vec<_> = inventory.errors.iter().map(unreadable).collect();
    findings.extend(unresolved(inventory, &unknown));
    findings.extend(other_modules(inventory));
    let told: HashSet<_> = inventory.unresolved.iter().map(|it| place(&it.gap.span)).collect();
    let broken: HashSet<_> = inventory.errors.iter().flat_map(|it| &it.span).map(place).collect();
    for (document, gap) in unknown {
        if !told.contains(&place(&gap.span)) && !broken.contains(&place(&gap.span)) {
            let finding = findings.push_mut(Finding::from_gap(&partly_analysed::RULE, gap));
            finding.message = format!("a policy was not checked, because {}", gap.reason);
            finding.unread = Some(Unread::Policy);
            if document.is_defined_elsewhere() {
                finding.demote(Severity::Note);
            }
        }
    }
    findings
}

/// What the readers entered, and the policies whose text is unknown for a reason that none of them gave.
pub fn all(inventory: &Inventory) -> Vec<Unresolved> {
    let mut all: Vec<_> = without_errors(inventory).cloned().collect();
    let mut told: HashSet<_> =
        inventory.unresolved.iter().map(|unread| place(&unread.gap.span)).collect();
    told.extend(inventory.errors.iter().flat_map(|error| &error.span).map(place));
    for named in inventory.policies_with_repeats() {
        if let Some(gap) = unknown_text(&named.policy).filter(|gap| told.insert(place(&gap.span))) {
            let what = named.address.as_ref().unwrap_or(&named.name);
            all.push(Unresolved::of(Unread::Policy, what, gap.clone()));
        }
    }
    all
}

/// What an error leaves unknown is told by that error.
fn without_errors(inventory: &Inventory) -> impl Iterator<Item = &Unresolved> {
    let broken: HashSet<_> = inventory.errors.iter().flat_map(|error| &error.span).collect();
    inventory.unresolved.iter().filter(move |unread| !broken.contains(&unread.gap.span))
}

fn place(span: &Span) -> (&str, usize) {
    (span.file().name(), span.range().start)
}

/// What hides a policy of the user's own, or a whole file, is worse than what is kept elsewhere.
fn unresolved(inventory: &Inventory, unknown: &[(&Document<'_>, &Gap)]) -> Vec<Finding> {
    let own = unknown.iter().filter(|(document, _)| !document.is_defined_elsewhere());
    let own: HashSet<_> = own.map(|(_, gap)| place(&gap.span)).collect();
    let defined = inventory
        .identities
        .iter()
        .map(|it| &it.span)
        .chain(inventory.all_policies().map(|it| &it.span));
    // A template that is read but holds no IAM is a scope of its own.
    let read: HashSet<_> =
        defined.map(|span| span.file().name()).chain([inventory.scope.as_str()]).collect();
    let listed = without_errors(inventory).filter(|it| it.holds_iam || it.module.is_none());
    let findings = listed.map(|Unresolved { gap, holds_iam, kind, .. }| {
        if *kind == Unread::ManagedPolicy {
            return Finding::from_gap(&unknown_managed_policy::RULE, gap);
        }
        let rule = if *holds_iam { &not_analysed::RULE } else { &partly_analysed::RULE };
        let (mut finding, file) = (Finding::from_gap(rule, gap), gap.span.file());
        finding.unread = Some(*kind);
        let was_read =
            *kind == Unread::Value || (!file.text().is_empty() && read.contains(file.name()));
        if !holds_iam && was_read && !own.contains(&place(&gap.span)) {
            finding.demote(Severity::Note);
        }
        finding
    });
    findings.collect()
}

/// One note for all the missing modules that are not known to hold IAM.
fn other_modules(inventory: &Inventory) -> Option<Finding> {
    let missing = || inventory.unresolved.iter().filter(|it| !it.holds_iam && it.module.is_some());
    let mut finding = Finding::from_gap(&partly_analysed::RULE, &missing().next()?.gap);
    let others = words::quoted_some(missing().skip(1).flat_map(|it| &it.module), 5, "and");
    finding.notes.extend((!others.is_empty()).then(|| format!("also not read: {others}")));
    finding.demote(Severity::Note).unread = Some(Unread::Module);
    Some(finding)
}

pub fn unreadable(error: &Error) -> Finding {
    Finding::from_error(&unreadable_input::RULE, error)
}

/// Why a policy's whole text is not known, if it is not.
pub fn unknown_text(policy: &Policy) -> Option<&Gap> {
    match &policy.tree.value {
        Value::Unknown(gap) => Some(gap),
        _ => None,
    }
}

pub fn is_unread(finding: &Finding) -> bool {
    [not_analysed::RULE.id, partly_analysed::RULE.id].contains(&finding.rule.id)
}
