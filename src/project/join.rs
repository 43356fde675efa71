//! Joins what installs or configures a workload to the scope that has its role, where no name links them.

use std::collections::HashSet;
use std::path::Path;

use super::recognised;
use crate::iam::policy::{Truth, same_text};
use crate::input::inventory::{Inventory, Scope, WorkloadFacts, nearest};
use crate::text::{distinct, hole};
use crate::workload;

/// These mean retired only as a folder's whole name: `log-archive` is a live account.
const ARCHIVES: [&str; 4] = ["archive", "archived", "attic", "old"];
const RETIRED: [&str; 2] = ["deprecated", "obsolete"];

/// Makes each scope that describes a workload without its role use the one nearest scope that has one.
/// Scopes of different clusters stay apart, as do those with several equally near and alike.
pub fn by_workload(scopes: &mut [Scope]) {
    let facts = scopes.iter().flat_map(|scope| &scope.inventory.cluster.workloads);
    let names = distinct(facts.map(|facts| facts.workload.clone()));
    if scopes.len() < 2 || names.is_empty() {
        return;
    }
    let groups = Scope::groups(scopes);
    for workload in names.iter().flat_map(|name| workload::built_in(name)) {
        let has_role: Vec<_> = scopes
            .iter()
            .map(|scope| !recognised(&scope.inventory, &workload).is_empty())
            .collect();
        let mut owners: Vec<_> = (0..scopes.len()).filter(|&position| has_role[position]).collect();
        owners.sort_by_key(|&position| Path::new(&scopes[position].inventory.scope));
        let mut links = Vec::new();
        for group in &groups {
            let inventories = || group.iter().map(|&member| &*scopes[member].inventory);
            // The role may be in a module that was not read.
            let may_hide_it = inventories()
                .flat_map(|inventory| &inventory.unresolved)
                .any(|unread| unread.holds_iam);
            if may_hide_it || group.iter().any(|&member| has_role[member]) {
                continue;
            }
            let is_linked = inventories().any(|inventory| !inventory.identities.is_empty());
            for &member in group {
                let own = &scopes[member].inventory;
                let mut facts =
                    own.cluster.workloads.iter().filter(|facts| facts.workload == workload.name);
                // A node class whose role no input defines is more likely another cluster's, or an example.
                let may_have_role = |facts: &WorkloadFacts| {
                    owners
                        .iter()
                        .any(|&owner| may_define_node_role(&scopes[owner].inventory, facts))
                };
                if !facts.any(|facts| {
                    is_linked
                        || facts.variant.is_none()
                        || facts.object.is_some()
                        || may_have_role(facts)
                }) {
                    continue;
                }
                let fits = |&owner: &usize| {
                    let theirs = &scopes[owner].inventory;
                    archive_of(&own.scope) == archive_of(&theirs.scope)
                        && inventories().all(|ours| may_share_a_cluster(ours, theirs))
                };
                let near =
                    nearest(&own.scope, &owners, |&owner| &scopes[owner].inventory.scope, fits);
                let near: Vec<_> =
                    near.iter().map(|&&owner| &*scopes[owner].inventory.scope).collect();
                links.extend(most_alike(&own.scope, &near).map(|owner| (member, owner.to_owned())));
            }
        }
        links.into_iter().for_each(|(member, owner)| scopes[member].uses.push(owner));
    }
}

/// The folder for retired files that a scope lies in. What is in it is not deployed with what is not.
pub fn archive_of(scope: &str) -> Option<&Path> {
    Path::new(scope).ancestors().find(|folder| {
        let name = folder.file_name().and_then(|name| name.to_str()).unwrap_or_default();
        let name = name.to_lowercase();
        let is_apart = |letter: char| !letter.is_alphabetic();
        ARCHIVES.contains(&name.trim_matches(is_apart))
            || name.split(is_apart).any(|word| RETIRED.contains(&word))
    })
}

/// The one scope whose path shares the most words with `own`: `terraform/prod` for `clusters/prod`.
fn most_alike<'a>(own: &str, scopes: &[&'a str]) -> Option<&'a str> {
    let words = |path: &str| -> HashSet<String> {
        path.split(|letter: char| !letter.is_alphanumeric()).map(str::to_lowercase).collect()
    };
    let own = words(own);
    let likeness =
        |scope: &str| words(scope).intersection(&own).filter(|word| !word.is_empty()).count();
    let most = scopes.iter().map(|scope| likeness(scope)).max()?;
    match scopes.iter().filter(|scope| likeness(scope) == most).collect::<Vec<_>>()[..] {
        [only] => Some(only),
        _ => None,
    }
}

/// Whether a role's name, of which only a part is open, fits the one that a node class gives.
fn may_define_node_role(inventory: &Inventory, class: &WorkloadFacts) -> bool {
    let mut given = class.settings.iter().filter(|(name, _)| name == "node-role");
    given.any(|(_, given)| {
        let mut open = inventory.roles().filter(|role| hole::whole(&role.name).is_none());
        !hole::any_in(&given.value)
            && open.any(|role| same_text(&role.name, &given.value) == Truth::Unknown)
    })
}

fn may_share_a_cluster(one: &Inventory, other: &Inventory) -> bool {
    let creates_one =
        |inventory: &Inventory| inventory.cluster.eks.iter().any(|eks| eks.role_arn.is_some());
    if creates_one(one) && creates_one(other) {
        return false;
    }
    let names = one.cluster.name.as_ref().zip(other.cluster.name.as_ref());
    names.is_none_or(|(one, other)| same_text(&one.value, &other.value) != Truth::No)
}
