//! Embedded facts about AWS: actions, resource types, condition keys and managed policies.
//!
//! The tables in `data/` are sorted text that is searched in place, so a run pays only for the rows
//! it reads. Names are looked up in any case. The catalogue always lags behind AWS: that it lacks
//! a name does not prove the name wrong.

mod action;
mod format;
mod key;
mod managed;
mod names;
mod region;
mod resource;

mod table;

use std::sync::{LazyLock, OnceLock};

pub use action::{
    Access, Action, ActionResource, action, actions, actions_matching, knows_action,
    knows_action_matching, may_send, suggest_action,
};
pub use key::{Key, KeyType, is_multivalued, key, key_type, knows_key, suggest_key};
pub use managed::{ManagedPolicy, managed_policy, suggest_managed_policy};
use names::{ByName, Name};
pub use region::{dns_suffix, partitions, regions};
pub use resource::{ResourceType, resource_type_of};
use table::Table;

static DATES: Table = Table(include_str!("../../../data/dates.tsv"));

/// The day of the actions, resource types and keys: `2026-10-27`.
pub fn actions_date() -> &'static str {
    DATES.find("actions").map_or("", |[_, date]| date)
}

/// The day of the newest change to a managed policy.
pub fn managed_policies_date() -> &'static str {
    DATES.find("managed-policies").map_or("", |[_, date]| date)
}

static TABLE: Table = Table(include_str!("../../../data/services.tsv"));

static SERVICES: LazyLock<Vec<Service>> = LazyLock::new(|| {
    let service = |[prefix, _title, rcp]: [&'static str; 3]| Service {
        prefix,
        supports_rcp: !rcp.is_empty(),
        actions: OnceLock::new(),
        actions_by_verb: OnceLock::new(),
        resource_types: OnceLock::new(),
        keys: OnceLock::new(),
    };
    TABLE.rows().map(service).collect()
});

static BY_PREFIX: LazyLock<ByName<&Service>> =
    LazyLock::new(|| services().iter().map(|service| (Name(service.prefix), service)).collect());

/// Each service reads its part of the other tables on first use.
#[derive(Debug)]
pub struct Service {
    /// `ec2`
    pub prefix: &'static str,
    supports_rcp: bool,
    actions: OnceLock<Vec<Action>>,
    actions_by_verb: OnceLock<ByName<&'static Action>>,
    resource_types: OnceLock<Vec<ResourceType>>,
    keys: OnceLock<Vec<Key>>,
}

impl Service {
    /// In the order of their names in lower case.
    pub fn actions(&self) -> &[Action] {
        self.actions.get_or_init(|| Action::of_service(self.prefix))
    }

    /// The action with this name after the colon.
    fn action(&'static self, verb: &str) -> Option<&'static Action> {
        let index = || self.actions().iter().map(|action| (Name(action.verb()), action)).collect();
        names::get(self.actions_by_verb.get_or_init(index), verb)
    }

    pub fn resource_types(&self) -> &[ResourceType] {
        self.resource_types.get_or_init(|| ResourceType::of_service(self.prefix))
    }

    /// The keys with this service's prefix.
    pub fn keys(&self) -> &[Key] {
        self.keys.get_or_init(|| Key::of_service(self.prefix))
    }
}

pub fn services() -> &'static [Service] {
    &SERVICES
}

pub fn service(prefix: &str) -> Option<&'static Service> {
    names::get(&BY_PREFIX, prefix)
}

pub fn knows_service(prefix: &str) -> bool {
    service(prefix).is_some()
}

/// Whether resource control policies apply to a service.
pub fn supports_rcp(prefix: &str) -> bool {
    service(prefix).is_some_and(|service| service.supports_rcp)
}

/// The service that an action or key names.
fn service_of(name: &str) -> Option<&'static Service> {
    service(&name[..name.bytes().position(|byte| byte == b':')?])
}

#[cfg(test)]
mod tests;
