//! Keeps the time linear for an account with thousands of roles.
//!
//! One run of a workload looks through its whole inventory, for the node role among other things.
//! So in a crowded one, each run gets only the roles that can bear on it.

use std::borrow::Cow;
use std::cell::OnceCell;
use std::collections::HashMap;

use super::parts::listed;
use super::unasked::NODE;
use crate::analysis::{self, Subject};
use crate::inventory::{Identity, Inventory};
use crate::workload;

const CROWDED_FROM: usize = 200;
/// Node roles only stand in for a controller's own, and the first few tell as much as all.
const MOST_NODE_ROLES: usize = 8;

pub struct Crowd<'a> {
    inventory: &'a Inventory,
    thinned: OnceCell<Thinned<'a>>,
}

struct Thinned<'a> {
    /// With a few node roles, and no other identity or identity policy.
    shared: Inventory,
    by_name: HashMap<&'a str, &'a Identity>,
}

impl<'a> Crowd<'a> {
    pub fn new(inventory: &'a Inventory) -> Self {
        Self { inventory, thinned: OnceCell::new() }
    }

    /// Leaves the subject its own role, a few node roles, and the roles that it or the cluster names.
    pub fn thin_out(&self, subject: &mut Subject<'_>) {
        if self.inventory.identities.len() < CROWDED_FROM || !self.inventory.parts.is_empty() {
            return;
        }
        let Thinned { shared, by_name } = self.thinned.get_or_init(|| self.thin());
        let statements = subject.policies.iter().flat_map(|named| &named.policy.statements);
        let resources = statements.flat_map(|it| listed(&it.resources)).map(|entry| &entry.text);
        let settings =
            shared.cluster.workloads.iter().flat_map(|it| &it.settings).map(|(_, it)| &it.value);
        let named = resources
            .chain(settings)
            .filter_map(|text| by_name.get(text.rsplit('/').next()?).copied());
        let mut inventory = shared.clone();
        for identity in subject.identity.iter().chain(named) {
            if inventory.identities.iter().all(|other| other.arn != identity.arn) {
                inventory.identities.push(identity.clone());
            }
        }
        subject.inventory = Cow::Owned(inventory);
    }

    fn thin(&self) -> Thinned<'a> {
        let nodes =
            workload::built_in(NODE).map(|node| analysis::recognised(self.inventory, &node));
        let nodes = nodes.into_iter().flatten().filter_map(|subject| subject.identity);
        let mut shared = Inventory {
            identities: nodes.take(MOST_NODE_ROLES).collect(),
            ..self.inventory.clone()
        };
        shared.policies.retain(|named| named.kind.has_principals());
        shared.unresolved.retain(|unresolved| unresolved.holds_iam);
        let by_name = self.inventory.roles().map(|role| (role.name.as_str(), role)).collect();
        Thinned { shared, by_name }
    }
}
