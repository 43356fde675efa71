//! The JSON form. Documents are converted one at a time, as an account's are large.

use std::collections::BTreeSet;

use serde::{Serialize, Serializer};

use crate::input::inventory::{Identity, IdentityKind, Inventory, NamedPolicy};
use crate::report::assumptions;
use crate::report::json::{Location, SCHEMA};

#[derive(Serialize)]
struct Shown<'a> {
    schema: u32,
    roles: Vec<Holder<'a>>,
    users: Vec<Holder<'a>>,
    groups: Vec<Holder<'a>>,
    policies: Vec<Named<'a>>,
    resource_policies: Vec<OnResource<'a>>,
    organization_policies: Vec<Named<'a>>,
    found_policies: Vec<Named<'a>>,
    holes: BTreeSet<String>,
    unresolved: Vec<Open<'a>>,
    assumptions: Vec<String>,
}

#[derive(Serialize)]
struct Holder<'a> {
    name: &'a str,
    arn: &'a str,
    addresses: &'a [String],
    scope: &'a str,
    defined: bool,
    #[serde(flatten)]
    place: Location<'a>,
    trust: Option<Document<'a>>,
    boundary: Option<Document<'a>>,
    policies: Vec<Named<'a>>,
}

#[derive(Serialize)]
struct Named<'a> {
    name: &'a str,
    arn: Option<&'a str>,
    #[serde(flatten)]
    place: Location<'a>,
    document: Document<'a>,
}

#[derive(Serialize)]
struct OnResource<'a> {
    resource: &'a str,
    #[serde(flatten)]
    policy: Named<'a>,
}

#[derive(Serialize)]
struct Open<'a> {
    message: &'a str,
    help: Option<&'a str>,
    #[serde(flatten)]
    place: Location<'a>,
}

struct Document<'a>(&'a NamedPolicy);

impl Serialize for Document<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.0.policy.tree.to_json().serialize(serializer)
    }
}

pub fn json(inventory: &Inventory) -> impl Serialize {
    let holders = |kind| {
        inventory.identities.iter().filter(|identity| identity.kind == kind).map(holder).collect()
    };
    let on_resources = inventory
        .resource_policies
        .iter()
        .map(|held| OnResource { resource: &held.resource, policy: named(&held.policy) });
    let unresolved =
        inventory.unresolved.iter().map(|unresolved| &unresolved.gap).map(|gap| Open {
            message: &gap.reason,
            help: gap.remedy.as_deref(),
            place: Location::new(Some(&gap.span)),
        });
    Shown {
        schema: SCHEMA,
        roles: holders(IdentityKind::Role),
        users: holders(IdentityKind::User),
        groups: holders(IdentityKind::Group),
        policies: inventory.unattached().map(named).collect(),
        resource_policies: on_resources.collect(),
        organization_policies: inventory.organization_policies.iter().map(named).collect(),
        found_policies: inventory.found_policies.iter().map(named).collect(),
        holes: hole_names(inventory),
        unresolved: unresolved.collect(),
        assumptions: assumptions::lines(&inventory.assumptions),
    }
}

pub fn hole_names(inventory: &Inventory) -> BTreeSet<String> {
    inventory.holes().iter().map(|hole| hole.name()).collect()
}

fn holder(identity: &Identity) -> Holder<'_> {
    Holder {
        name: &identity.name,
        arn: &identity.arn,
        addresses: &identity.addresses,
        scope: &identity.scope,
        defined: identity.defined,
        place: Location::new(Some(&identity.span)),
        trust: identity.trust.as_ref().map(Document),
        boundary: identity.boundary.as_ref().map(Document),
        policies: identity.policies.iter().map(named).collect(),
    }
}

fn named(named: &NamedPolicy) -> Named<'_> {
    Named {
        name: &named.name,
        arn: named.arn.as_deref(),
        place: Location::new(Some(&named.span)),
        document: Document(named),
    }
}
