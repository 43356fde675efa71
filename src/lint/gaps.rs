//! Findings on what could not be read, or is not known.

use std::collections::HashSet;

use super::rules::{not_analysed, partly_analysed, unreadable_input};
use super::{Document, Finding};
use crate::inventory::{Inventory, Unresolved};
use crate::policy::Policy;
use crate::source::{Error, Gap, Severity};
use crate::syntax::Value;

pub fn findings(inventory: &Inventory, documents: &[Document<'_>]) -> Vec<Finding> {
    let mut findings: Vec<_> = inventory.errors.iter().map(unreadable).collect();
    let unknown = || documents.iter().filter_map(|it| Some((it, unknown_text(it.policy)?)));
    let defined_here = unknown().filter(|(document, _)| !document.is_defined_elsewhere());
    let defined_here: HashSet<_> = defined_here.map(|(_, gap)| &gap.reason).collect();
    let places = inventory
        .identities
        .iter()
        .map(|it| &it.span)
        .chain(inventory.all_policies().map(|it| &it.span));
    let fruitful: HashSet<_> = places.map(|span| span.file().name()).collect();
    for Unresolved { gap, holds_iam, module } in &inventory.unresolved {
        let rule = if *holds_iam { &not_analysed::RULE } else { &partly_analysed::RULE };
        let finding = findings.push_mut(Finding::from_gap(rule, gap));
        // A template that is read but holds no IAM is a scope of its own.
        let file = gap.span.file();
        let was_read = !file.text().is_empty()
            && (inventory.scope == file.name() || fruitful.contains(file.name()));
        let gave_nothing = module.is_none() && !was_read;
        if !holds_iam && !gave_nothing && !defined_here.contains(&gap.reason) {
            finding.demote(Severity::Note);
        }
    }
    let said: HashSet<_> = findings.iter().map(|finding| finding.message.clone()).collect();
    let is_broken =
        |gap: &Gap| inventory.errors.iter().any(|error| gap.reason.contains(&error.message));
    for (document, gap) in
        unknown().filter(|(_, gap)| !said.contains(&gap.reason) && !is_broken(gap))
    {
        let finding = findings.push_mut(Finding::from_gap(&partly_analysed::RULE, gap));
        finding.message = format!("a policy was not checked, because {}", gap.reason);
        if document.is_defined_elsewhere() {
            finding.demote(Severity::Note);
        }
    }
    findings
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
