//! Moves each finding that lies in a downloaded module to the user's own file.

use super::{Finding, InModule, suppress};
use crate::input::inventory::{Inventory, ModuleCall, NamedPolicy};
use crate::text::{Span, distinct};

/// The place in the module stays, as the second label.
pub fn place(findings: &mut Vec<Finding>, inventory: &Inventory) {
    if inventory.calls.is_empty() && inventory.origins.is_empty() {
        return;
    }
    let policies: Vec<_> = inventory.all_policies().collect();
    for finding in std::mem::take(findings) {
        let Some(span) = finding.span().filter(|span| span.file().is_downloaded()) else {
            findings.push(finding);
            continue;
        };
        // The user's own statement may take a value from the module.
        let own = finding.anchor.iter().filter(|anchor| anchor.file().read_only().is_none());
        let mut places: Vec<_> = own.map(|anchor| (anchor, "in this statement")).collect();
        if places.is_empty() {
            let calls = calls_of(&finding, span, inventory, &policies).into_iter();
            places = distinct(calls.map(|call| (&call.header, "in this module")));
        }
        if places.is_empty() {
            // A Terragrunt unit deploys the module itself, with no call.
            let origins = &inventory.origins;
            let own = origins.iter().filter(|x| origins.len() == 1 || x.scope == finding.scope);
            places.extend(own.flat_map(|x| &x.source).map(|source| (source, "in this module")));
        }
        if places.is_empty() {
            findings.push(finding);
            continue;
        }
        findings
            .extend(places.into_iter().map(|(place, label)| moved(&finding, span, place, label)));
    }
}

/// Several calls may share the module's files, and only some of them the fault.
fn calls_of<'a>(
    finding: &Finding,
    span: &Span,
    inventory: &'a Inventory,
    policies: &[&NamedPolicy],
) -> Vec<&'a ModuleCall> {
    let mut calls: Vec<_> =
        inventory.calls.iter().filter(|x| x.holds(span)).map(|x| &**x).collect();
    let statement = finding.anchor.as_ref().unwrap_or(span);
    let is_here = |named: &&&NamedPolicy| {
        named.span.contains(span)
            || named.policy.span().contains(span)
            || named.policy.statements.iter().any(|other| other.span.contains(statement))
    };
    let addresses: Vec<_> = match &finding.address {
        Some(address) => vec![address],
        None => policies.iter().filter(is_here).flat_map(|named| &named.address).collect(),
    };
    let has_holder = |call: &ModuleCall| finding.holders.iter().any(|x| call.role(x).is_some());
    let has_policy = |call: &ModuleCall| addresses.iter().any(|address| call.declares(address));
    for fits in [&has_holder as &dyn Fn(&ModuleCall) -> bool, &has_policy] {
        if calls.iter().any(|call| fits(call)) {
            calls.retain(|call| fits(call));
        }
    }
    calls
}

fn moved(finding: &Finding, from: &Span, to: &Span, label: &str) -> Finding {
    let (mut moved, subject) = (finding.clone(), suppress::subject(finding));
    moved.subject = Some(format!("{} {subject}", to.first_line().trim()));
    moved.in_module = Some(InModule { span: from.clone(), subject });
    moved.labels.retain(|(span, _)| span != to);
    if let Some((_, own)) = moved.labels.first_mut().filter(|(_, own)| own.is_empty()) {
        "the downloaded module has it here".clone_into(own);
    }
    moved.labels.insert(0, (to.clone(), label.to_owned()));
    moved
}
