//! What rules are run on: each document once, and each holder of permissions.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use super::finding::Series;
use crate::iam::eval::Layers;
use crate::iam::policy::{Kind, Policy};
use crate::input::inventory::{Identity, Inventory, NamedPolicy};
use crate::input::naming;

/// One policy that the user wrote.
pub struct Document<'a> {
    pub named: &'a NamedPolicy,
    pub policy: &'a Policy,
    pub kind: Kind,
    /// The ARN of the resource that a resource policy is on.
    pub resource: Option<&'a str>,
    /// The partition that the scope is known to be deployed to.
    pub partition: Option<&'a str>,
    /// The roles, users and groups that it is attached to.
    pub holders: Vec<&'a Identity>,
}

/// Permissions that are held together.
pub struct Holder<'a> {
    /// `None` for a policy that is attached to nothing.
    pub identity: Option<&'a Identity>,
    pub policies: &'a [NamedPolicy],
    /// The identity policies and the boundary.
    pub layers: Layers,
}

impl<'a> Document<'a> {
    pub(super) fn all_in(inventory: &'a Inventory, partition: Option<&'a str>) -> Vec<Self> {
        let on_resources =
            inventory.resource_policies.iter().map(|it| (&it.policy, Some(it.resource.as_str())));
        let held = inventory.identities.iter().flat_map(|identity| {
            identity.policies.iter().chain(&identity.trust).chain(&identity.boundary)
        });
        let others = inventory.organization_policies.iter().chain(&inventory.policies).chain(held);
        let others = others.chain(&inventory.found_policies);
        let mut holders: HashMap<_, Vec<_>> = HashMap::new();
        for identity in &inventory.identities {
            for named in identity.policies.iter().filter(|named| !named.aws_managed) {
                holders.entry(Arc::as_ptr(&named.policy)).or_default().push(identity);
            }
        }
        let mut seen = HashSet::new();
        on_resources
            .chain(others.map(|named| (named, None)))
            .filter(|(named, _)| {
                !named.aws_managed
                    && !named.is_generated()
                    && seen.insert(Arc::as_ptr(&named.policy))
            })
            .map(|(named, resource)| Self {
                named,
                policy: &named.policy,
                kind: if resource.is_none() { loose_kind(named) } else { named.kind },
                resource,
                partition,
                holders: holders.remove(&Arc::as_ptr(&named.policy)).unwrap_or_default(),
            })
            .collect()
    }

    /// Whether the inputs only attach it, by an ARN that none of them defines.
    pub fn is_defined_elsewhere(&self) -> bool {
        self.named.address.is_none() && self.kind == Kind::Managed
    }

    /// Whether IAM or Organizations stores it, rather than the service of some resource.
    pub fn is_iam(&self) -> bool {
        !matches!(self.kind, Kind::Key | Kind::Endpoint | Kind::Resource)
    }
}

impl<'a> Holder<'a> {
    /// Unattached policies stand alone, so that one's Deny never hides another's Allow.
    pub(super) fn all_in(inventory: &'a Inventory) -> Vec<Self> {
        let grants = |named: &&NamedPolicy| {
            matches!(named.kind, Kind::Managed | Kind::Inline | Kind::Identity)
                && !is_named_as_limit(named)
        };
        let loose = inventory.unattached().chain(&inventory.found_policies).filter(grants);
        let loose = loose.map(|named| Self::new(None, std::slice::from_ref(named)));
        inventory.identities.iter().map(Self::of).chain(loose).collect()
    }

    /// Makes a finding one of those that its rule has on this holder.
    pub(super) fn series(&self, rank: usize) -> Option<Series> {
        let of_policy = self.policies.first().map(|named| &named.span);
        let span = self.identity.map(|identity| &identity.span).or(of_policy)?;
        Some(Series { holder: Some(span.clone()), rank })
    }

    pub fn of(identity: &'a Identity) -> Self {
        Self::new(Some(identity), &identity.policies)
    }

    fn new(identity: Option<&'a Identity>, policies: &'a [NamedPolicy]) -> Self {
        let boundary = identity.and_then(|identity| identity.boundary.as_ref());
        let layers = Layers {
            identity: policies.iter().map(|named| Arc::clone(&named.policy)).collect(),
            boundary: boundary.iter().map(|named| Arc::clone(&named.policy)).collect(),
            ..Layers::default()
        };
        Self { identity, policies, layers }
    }
}

/// Only its name or its folder's tells a boundary that is attached elsewhere from a grant.
fn is_named_as_limit(named: &NamedPolicy) -> bool {
    let names = names(named, named.kind == Kind::Identity);
    names.iter().any(|name| name.contains("boundar") || name.contains("guardrail"))
}

/// A VPC endpoint's policy has the shape of a resource's, but grants nothing.
fn loose_kind(named: &NamedPolicy) -> Kind {
    let is_endpoint =
        |name: &String| ["vpce", "endpointpolic"].iter().any(|word| name.contains(word));
    if named.kind == Kind::Resource && names(named, true).iter().any(is_endpoint) {
        return Kind::Endpoint;
    }
    named.kind
}

/// What a policy is called, in plain letters.
fn names(named: &NamedPolicy, with_folder: bool) -> Vec<String> {
    let path = named.span.file().path().filter(|_| with_folder);
    let folder = path.and_then(|path| path.parent()?.file_name()?.to_str());
    let names = [Some(named.name.as_str()), named.address.as_deref(), folder].into_iter().flatten();
    names.map(naming::plain).collect()
}
