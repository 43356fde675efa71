//! Terraform modules that were not read, and what that means for the choice of role.

use super::Subject;
use crate::iam::policy::{Kind, Policy};
use crate::input::inventory::{Inventory, NamedPolicy, Unread, Unresolved};
use crate::text::{Gap, distinct, words};
use crate::workload::Workload;

/// More modules than this share one note.
const MOST_NOTES: usize = 3;

/// The role may be in a module that was not read, and then no other should stand in for it.
pub fn stand_in<'a>(inventory: &'a Inventory, workload: Option<&Workload>) -> Option<Subject<'a>> {
    Some(Subject::unknown(inventory, holding(inventory, workload)?.gap.clone()))
}

/// Where else a role may be made: a program, a template that is elsewhere, or a composition.
pub fn other_source(inventory: &Inventory) -> Option<Gap> {
    let may_make_roles = |unread: &&Unresolved| {
        matches!(unread.kind, Unread::File | Unread::Template | Unread::Resource)
    };
    if let Some(unread) = inventory.unresolved.iter().find(may_make_roles) {
        return Some(unread.gap.clone());
    }
    let found = inventory.found_policies.first()?;
    Some(Gap::new(format!("it is not known who gets the policy in `{}`", found.name), &found.span))
}

/// The module that is likeliest to hold the role.
pub fn holding<'a>(
    inventory: &'a Inventory,
    workload: Option<&Workload>,
) -> Option<&'a Unresolved> {
    let any =
        || inventory.unresolved.iter().find(|unread| unread.holds_iam && unread.module.is_some());
    workload.and_then(|workload| named_after(inventory, workload)).or_else(any)
}

/// Beside an unread module of the workload's, a policy without a role may be only an addition to it.
pub fn completed<'a>(mut subject: Subject<'a>, workload: &Workload) -> Subject<'a> {
    let is_whole = subject.identity.as_ref().is_some_and(|role| role.defined);
    let is_file = |named: &NamedPolicy| named.address.is_none() && !named.aws_managed;
    if !is_whole && !subject.policies.iter().all(is_file) {
        let rest = named_after(&subject.inventory, workload).map(|unread| {
            NamedPolicy::new("unknown", Kind::Identity, Policy::unknown(unread.gap.clone()))
        });
        subject.policies.extend(rest);
    }
    subject
}

/// The module whose own name or source is the workload's name.
fn named_after<'a>(inventory: &'a Inventory, workload: &Workload) -> Option<&'a Unresolved> {
    let (name, folder) = (workload.name.replace('-', "_"), format!("/{}", workload.name));
    let likeness = |unread: &'a Unresolved| {
        let call = unread.module.as_ref()?.rsplit("module.").next()?.replace('-', "_");
        let is_named = call == name || (unread.holds_iam && call.contains(&name));
        let is_source = unread.source.as_ref().is_some_and(|source| source.ends_with(&folder));
        (is_named || is_source).then_some((!is_source, unread))
    };
    let best = inventory.unresolved.iter().filter_map(likeness).min_by_key(|(rank, _)| *rank);
    best.map(|(_, unread)| unread)
}

/// All that is unresolved, as the notes of a run.
pub fn notes(inventory: &Inventory) -> Vec<String> {
    let (modules, mut others): (Vec<_>, Vec<_>) =
        inventory.unresolved.iter().partition(|it| it.module.is_some());
    // Each turn of a loop has an entry.
    others.dedup_by_key(|unread| &unread.gap.span);
    let note = |Unresolved { gap, .. }: &Unresolved| {
        let remedy = gap.remedy.as_ref().map(|remedy| format!("; {remedy}"));
        format!("{}: {}{}", gap.span, gap.reason, remedy.unwrap_or_default())
    };
    let rest = "more things were not read; `iamcheck show` lists them";
    let others = words::at_most(others.into_iter().map(note).collect(), MOST_NOTES, rest);
    let names = distinct(modules.iter().flat_map(|it| &it.module));
    if modules.len() <= MOST_NOTES {
        return modules.into_iter().map(note).chain(others).collect();
    }
    let names = words::quoted_some(names, MOST_NOTES, "and");
    let together = format!("{names} were not read; `iamcheck show` says why");
    std::iter::once(together).chain(others).collect()
}
