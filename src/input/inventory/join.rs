//! Several scopes as one inventory, and that inventory narrowed to one environment again.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};
use std::path::Path;
use std::sync::Arc;

use super::Inventory;
use super::directory::nearest;
use crate::iam::policy::{Truth, same_text};
use crate::text::Span;

/// One Terraform root, template or folder of loose files.
#[derive(Clone, Debug)]
pub struct Scope {
    pub inventory: Arc<Inventory>,
    /// The user named it, rather than a folder that holds it.
    pub named: bool,
    /// The scopes that define roles and policies which it refers to.
    pub uses: Vec<String>,
}

/// A Terragrunt unit, or one environment of a root or template.
#[derive(Clone, Debug)]
pub struct ScopeOrigin {
    pub scope: String,
    /// The module or template that it deploys.
    pub code: String,
    /// Units of one module may be deployed together. Environments of one root never are.
    pub is_unit: bool,
    /// Where a unit names its module.
    pub source: Option<Span>,
}

impl Scope {
    fn environment_of(&self) -> Option<&str> {
        self.inventory.origins.first().filter(|origin| !origin.is_unit).map(|origin| &*origin.code)
    }

    pub fn new(inventory: Inventory, named: bool) -> Self {
        Self { inventory: Arc::new(inventory), named, uses: Vec::new() }
    }

    /// The positions of the scopes, in the groups that use one another.
    pub fn groups(scopes: &[Self]) -> Vec<Vec<usize>> {
        let positions: HashMap<_, _> = scopes.iter().map(Scope::name).zip(0..).collect();
        let uses = scopes.iter().enumerate().flat_map(|(user, scope)| {
            scope
                .uses
                .iter()
                .filter_map(|used| positions.get(used.as_str()))
                .map(move |&used| (user, used))
        });
        connected(scopes.len(), uses)
    }

    fn name(&self) -> &str {
        &self.inventory.scope
    }

    fn defines_identities(&self) -> bool {
        self.inventory.identities.iter().any(|identity| identity.defined)
    }

    /// A test for the scopes that cannot be in one environment with this one.
    fn rivals(&self) -> impl Fn(&Self) -> bool {
        let defined = self.inventory.definitions().filter(|(_, defined)| defined.crosses_scopes());
        let defined: HashSet<_> = defined.map(|(_, defined)| defined.key()).collect();
        move |other| {
            let names =
                self.inventory.cluster.name.as_ref().zip(other.inventory.cluster.name.as_ref());
            names.is_some_and(|(ours, theirs)| same_text(&ours.value, &theirs.value) == Truth::No)
                || self.environment_of().is_some_and(|code| other.environment_of() == Some(code))
                || other.inventory.definitions().any(|(_, theirs)| defined.contains(&theirs.key()))
        }
    }

    /// This scope's name, and the names of those among `others` that are named with it, that use
    /// it, or that any of these use.
    fn circle<'a>(&'a self, others: &[&'a Self]) -> HashSet<&'a str> {
        let mut unseen: HashMap<_, _> = others.iter().map(|&other| (other.name(), other)).collect();
        let is_beside =
            |other: &&Self| other.named || other.uses.iter().any(|used| used == self.name());
        let mut pending: Vec<_> = others.iter().copied().filter(is_beside).chain([self]).collect();
        let mut seen = HashSet::new();
        while let Some(part) = pending.pop() {
            seen.insert(part.name());
            pending.extend(part.uses.iter().filter_map(|used| unseen.remove(used.as_str())));
        }
        seen
    }
}

impl Inventory {
    /// Linked scopes as one inventory. Identities of the same name stay apart.
    pub fn join(mut parts: Vec<Scope>) -> Self {
        if parts.len() < 2 {
            return parts
                .pop()
                .map(|only| Arc::unwrap_or_clone(only.inventory))
                .unwrap_or_default();
        }
        // What manifests say about a service account overrides what its role's scope says.
        parts.sort_by_key(|part| !part.defines_identities());
        let mut names: Vec<_> = parts.iter().take(4).map(|part| part.name().to_owned()).collect();
        names.extend((parts.len() > 4).then(|| format!("{} more", parts.len() - 4)));
        let mut joined = Self { scope: names.join(" + "), ..Self::default() };
        parts.iter().for_each(|part| joined.absorb(Self::clone(&part.inventory)));
        let mut seen = HashSet::new();
        joined.assumptions.retain(|assumption| seen.insert(assumption.clone()));
        Self { parts, ..joined }
    }

    /// Adds all that `other` holds.
    pub fn absorb(&mut self, other: Self) {
        self.files.extend(other.files);
        self.identities.extend(other.identities);
        self.policies.extend(other.policies);
        self.attachments.extend(other.attachments);
        self.resource_policies.extend(other.resource_policies);
        self.organization_policies.extend(other.organization_policies);
        self.organization.absorb(other.organization);
        self.terms.extend(other.terms);
        self.found_policies.extend(other.found_policies);
        self.resources.extend(other.resources);
        self.instance_profiles.extend(other.instance_profiles);
        self.cluster.absorb(other.cluster);
        self.runtime.absorb(other.runtime);
        self.calls.extend(other.calls);
        self.unresolved.extend(other.unresolved);
        self.switched_off.extend(other.switched_off);
        self.passed_over.extend(other.passed_over);
        self.origins.extend(other.origins);
        self.errors.extend(other.errors);
        self.traps.extend(other.traps);
        self.opaque.extend(other.opaque);
        self.moves.extend(other.moves);
        self.assumptions.extend(other.assumptions);
    }

    /// The environment that `scope` belongs to: that scope, those that it uses or that use it,
    /// those named with it, and the manifests and loose files that lie no nearer to another.
    pub fn seen_from(&self, scope: &str) -> Cow<'_, Self> {
        let Some(home) = self.parts.iter().find(|part| part.name() == scope) else {
            return Cow::Borrowed(self);
        };
        let is_rival = home.rivals();
        let others = self.parts.iter().filter(|part| part.name() != scope && !is_rival(part));
        let others: Vec<_> = others.collect();
        let mut seen = home.circle(&others);
        let anchors =
            self.parts.iter().filter(|part| part.name() == scope || part.defines_identities());
        let mut anchors: Vec<_> = anchors.map(Scope::name).collect();
        anchors.sort_by_key(|name| Path::new(*name));
        let belongs = |part: &Scope| match part.uses.as_slice() {
            [] => nearest(part.name(), &anchors, |name| *name, |_| true)
                .into_iter()
                .any(|name| seen.contains(name)),
            uses => uses.iter().any(|name| seen.contains(name.as_str())),
        };
        let loose = others.iter().filter(|part| !part.defines_identities() && belongs(part));
        let loose: Vec<_> = loose.map(|part| part.name()).collect();
        seen.extend(loose);
        if seen.len() == self.parts.len() {
            return Cow::Borrowed(self);
        }
        Cow::Owned(Self::join(
            self.parts.iter().filter(|part| seen.contains(part.name())).cloned().collect(),
        ))
    }

    /// Joins the linked scopes that use one another, and leaves the rest on their own.
    pub fn join_users(scopes: Vec<Scope>) -> Vec<Self> {
        let groups = Scope::groups(&scopes);
        let mut scopes: Vec<_> = scopes.into_iter().map(Some).collect();
        let join = |group: Vec<usize>| {
            Self::join(group.iter().filter_map(|&member| scopes[member].take()).collect())
        };
        groups.into_iter().map(join).collect()
    }
}

/// The numbers below `count`, in order, in the groups that `pairs` connect.
pub fn connected(count: usize, pairs: impl IntoIterator<Item = (usize, usize)>) -> Vec<Vec<usize>> {
    let mut leaders: Vec<usize> = (0..count).collect();
    let leader = |leaders: &mut [usize], mut member: usize| {
        while leaders[member] != member {
            leaders[member] = leaders[leaders[member]];
            member = leaders[member];
        }
        member
    };
    for (left, right) in pairs {
        let (left, right) = (leader(&mut leaders, left), leader(&mut leaders, right));
        leaders[left.max(right)] = left.min(right);
    }
    let mut groups = vec![Vec::new(); count];
    (0..count).for_each(|member| groups[leader(&mut leaders, member)].push(member));
    groups.retain(|group| !group.is_empty());
    groups
}
