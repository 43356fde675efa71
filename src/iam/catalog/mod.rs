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
mod service;
mod table;

pub use action::{
    Access, Action, ActionResource, action, actions, actions_matching, knows_action, may_send,
    suggest_action,
};
pub use key::{Key, KeyType, is_multivalued, key, key_type, knows_key, suggest_key};
pub use managed::{ManagedPolicy, managed_policy, suggest_managed_policy};
pub use region::{dns_suffix, partitions, regions};
pub use resource::{ResourceType, resource_type_of};
pub use service::{knows_service, service, services, supports_rcp};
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

#[cfg(test)]
mod tests;
