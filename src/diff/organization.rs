//! SCPs and RCPs where they are attached: a root, unit or account, under the levels above it.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::side::Side;
use crate::iam::policy::{Kind, Policy};
use crate::input::inventory::{FULL_AWS_ACCESS, Inventory, NamedPolicy};
use crate::project::Environment;
use crate::text::{Span, hole};

/// AWS allows five units between the root and an account.
const MOST_LEVELS: usize = 7;

/// The policies of one kind that are attached to one target.
#[derive(Clone, Default)]
pub struct Level<'a> {
    pub policies: Vec<&'a NamedPolicy>,
    /// AWS's own policy that allows everything is attached too.
    pub has_full_access: bool,
}

#[derive(Clone)]
pub struct Target<'a> {
    pub kind: Kind,
    /// Its id, or its address as the new side has it.
    pub name: String,
    /// Its own level first, and the root's last.
    pub levels: Vec<Level<'a>>,
    /// The names of the levels above its own.
    pub parents: Vec<String>,
    pub span: Span,
}

fn name_of(target: &str, new: &Side) -> String {
    let address = |part: hole::Hole<'_>| {
        let name = part.name();
        new.moved(name.strip_suffix(".id").unwrap_or(&name))
    };
    hole::whole(target).map_or_else(|| target.to_owned(), address)
}

fn is_root(name: &str) -> bool {
    name.starts_with("r-") || name.contains(".roots[0]")
}

/// Every target that `environment` defines or attaches something to, and those that only its
/// counterpart `other` attaches to, since losing the last attachment is a change too.
pub fn targets<'a>(
    environment: &'a Environment,
    other: Option<&Inventory>,
    new: &Side,
) -> Vec<Target<'a>> {
    let inventory = &environment.inventory;
    let both = || [Some(inventory), other].into_iter().flatten();
    let attached = both().flat_map(|side| &side.organization.attachments).map(|x| &x.target);
    let defined = inventory.organization.parents.iter().map(|(child, _)| child);
    let mut seen = BTreeSet::new();
    let named = attached.chain(defined).map(|target| (name_of(&target.value, new), &target.span));
    let named: Vec<_> = named.filter(|(name, _)| seen.insert(name.clone())).collect();
    let roots: Vec<_> = seen.iter().filter(|name| is_root(name)).collect();
    let parent = |name: &String| {
        let mut links = inventory.organization.parents.iter();
        let link = links.find(|(child, _)| name_of(&child.value, new) == *name);
        // Whatever lies between, everything is under the root.
        let root = || roots.first().filter(|_| roots.len() == 1 && !is_root(name));
        link.map(|(_, parent)| name_of(parent, new)).or_else(|| root().map(|name| (*name).clone()))
    };
    let mut targets = Vec::new();
    for kind in [Kind::Scp, Kind::Rcp] {
        if !both().flat_map(|side| &side.organization_policies).any(|named| named.kind == kind) {
            continue;
        }
        for (name, span) in &named {
            let chain = std::iter::successors(Some(name.clone()), parent).take(MOST_LEVELS);
            let chain: Vec<_> = chain.collect();
            targets.push(Target {
                kind,
                name: name.clone(),
                levels: chain.iter().map(|name| level(inventory, name, kind, new)).collect(),
                parents: chain.into_iter().skip(1).collect(),
                span: (*span).clone(),
            });
        }
    }
    targets
}

fn level<'a>(inventory: &'a Inventory, name: &str, kind: Kind, new: &Side) -> Level<'a> {
    let all = inventory.organization.attachments.iter();
    let mut level = Level::default();
    for attachment in all.filter(|attachment| name_of(&attachment.target.value, new) == name) {
        level.has_full_access |= attachment.policy == FULL_AWS_ACCESS;
        let of_kind = inventory.organization_policies.iter().filter(|named| named.kind == kind);
        let named = of_kind.filter(|named| named.address.as_ref() == Some(&attachment.policy));
        level.policies.extend(named);
    }
    level
}

/// Whether either side attaches the policy, which is then compared where it is attached.
pub fn is_attached(named: &NamedPolicy, sides: [Option<&Inventory>; 2]) -> bool {
    let mut attachments = sides.into_iter().flatten().flat_map(|x| &x.organization.attachments);
    attachments.any(|attachment| named.address.as_ref() == Some(&attachment.policy))
}

impl Level<'_> {
    pub fn documents(&self) -> Vec<Arc<Policy>> {
        self.policies.iter().map(|named| Arc::clone(&named.policy)).collect()
    }
}
