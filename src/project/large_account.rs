//! Keeps the time linear for an account with thousands of roles.
//!
//! One run of a workload looks through its whole inventory, for the node role among other things.
//! So in a large one, each run gets only the roles that can bear on it.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};
use std::sync::OnceLock;

use super::recognise::last_part;
use super::{Subject, recognised};
use crate::input::inventory::{Cluster, Identity, Inventory, Runtime};
use crate::workload;

const LARGE_FROM: usize = 200;
/// Node roles only stand in for a controller's own, and the first few tell as much as all.
const MOST_NODE_ROLES: usize = 8;

pub struct LargeAccount<'a> {
    inventory: &'a Inventory,
    thinned: OnceLock<Thinned<'a>>,
}

struct Thinned<'a> {
    /// With a few node roles, and no other identity or identity policy.
    shared: Inventory,
    by_name: HashMap<&'a str, &'a Identity>,
    /// The associations, service accounts and node groups that give each role, by its name.
    givers: HashMap<String, Cluster>,
}

impl<'a> LargeAccount<'a> {
    pub fn new(inventory: &'a Inventory) -> Self {
        Self { inventory, thinned: OnceLock::new() }
    }

    /// Leaves the subject its own role, a few node roles, and the roles that it or the cluster names.
    pub fn thin_out(&self, subject: &mut Subject<'_>) {
        if !is_large(self.inventory) {
            return;
        }
        let Thinned { shared, by_name, givers } = self.thinned.get_or_init(|| self.thin());
        let statements = subject.policies.iter().flat_map(|named| &named.policy.statements);
        let resources = statements
            .flat_map(|statement| &statement.resources)
            .flat_map(|clause| &clause.items)
            .map(|entry| &entry.text);
        let named = resources
            .map(String::as_str)
            .chain(settings(&shared.cluster))
            .chain(shared.cluster.roles());
        let named = named.filter_map(|text| by_name.get(last_part(text)).copied());
        let mut inventory = shared.clone();
        for identity in subject.identity.iter().chain(named) {
            if inventory.identities.iter().all(|other| other.arn != identity.arn) {
                inventory.identities.push(identity.clone());
            }
        }
        if let Some(own) = subject.identity.as_ref().and_then(|it| givers.get(it.name.as_str())) {
            inventory.cluster.absorb(own.clone());
        }
        subject.inventory = Cow::Owned(inventory);
    }

    fn thin(&self) -> Thinned<'a> {
        let nodes = workload::node().map(|node| recognised(self.inventory, &node));
        let nodes = nodes.into_iter().flatten().filter_map(|subject| subject.identity);
        let mut shared = Inventory {
            identities: nodes.take(MOST_NODE_ROLES).collect(),
            runtime: Runtime::default(),
            ..self.inventory.clone()
        };
        shared.policies.retain(|named| named.kind.has_principals());
        shared.unresolved.retain(|unresolved| unresolved.holds_iam);
        let workloads = workload::built_ins();
        let usual = workloads.iter().flat_map(|it| it.service_accounts(None));
        let wanted: HashSet<_> =
            settings(&self.inventory.cluster).chain(usual).map(last_part).collect();
        shared.instance_profiles.retain(|(arn, _)| wanted.contains(last_part(&arn.value)));
        let givers = take_givers(&mut shared, &wanted);
        let by_name = self.inventory.roles().map(|role| (role.name.as_str(), role)).collect();
        Thinned { shared, by_name, givers }
    }
}

/// Takes out of the cluster what bears on only one role. The `wanted` service accounts stay.
fn take_givers(shared: &mut Inventory, wanted: &HashSet<&str>) -> HashMap<String, Cluster> {
    fn of<'g>(givers: &'g mut HashMap<String, Cluster>, role: &str) -> &'g mut Cluster {
        givers.entry(last_part(role).to_owned()).or_default()
    }
    let (Inventory { cluster, identities, .. }, mut givers) = (shared, HashMap::new());
    for link in cluster.pod_identities.extract_if(.., |it| !wanted.contains(&*it.service_account)) {
        let role = link.target_role_arn.as_ref().unwrap_or(&link.role_arn);
        of(&mut givers, role).pod_identities.push(link);
    }
    for account in cluster.service_accounts.extract_if(.., |it| !wanted.contains(&*it.name)) {
        if let Some(role) = &account.role_arn {
            of(&mut givers, &role.value).service_accounts.push(account);
        }
    }
    let is_kept = |role: &str| identities.iter().any(|it| it.name == last_part(role));
    for role in cluster.node_roles.extract_if(.., |it| !is_kept(&it.value)) {
        of(&mut givers, &role.value).node_roles.push(role);
    }
    givers
}

fn settings(cluster: &Cluster) -> impl Iterator<Item = &str> {
    cluster.workloads.iter().flat_map(|it| &it.settings).map(|(_, it)| it.value.as_str())
}

pub fn is_large(inventory: &Inventory) -> bool {
    inventory.identities.len() >= LARGE_FROM && inventory.parts.is_empty()
}
