//! The rules. Each file holds one rule's documentation, examples and check.

use super::Rule;
use crate::text::{Error, words};

mod any_service_linked_role;
mod arn_field_mismatch;
mod confused_deputy;
mod constant_condition;
mod denied_statement;
mod deny_blocks_every_launch;
mod duplicate_key;
pub(super) mod foreign_to_resource;
pub mod full_access;
pub mod installation_mismatch;
mod invalid_arn;
mod invalid_condition_value;
mod invalid_operator;
pub(super) mod invalid_policy;
mod invalid_principal;
mod invalid_rcp;
mod invalid_sid;
mod invalid_variable;
mod missing_set_operator;
mod missing_version;
mod mixed_cluster_names;
pub(super) mod not_analysed;
mod not_principal;
mod oidc_without_subject;
pub mod open_guard;
mod open_trust;
mod operator_type_mismatch;
mod overwritten_policy;
pub(super) mod partly_analysed;
pub(super) mod pass_any_role;
pub(super) mod policy_too_large;
pub(super) mod privilege_escalation;
mod public_resource_policy;
mod redundant_entry;
mod redundant_statement;
pub(super) mod resource_mismatch;
mod service_wildcard;
mod shared_node_role;
mod terraform_dropped_condition;
mod terraform_duplicate_key;
mod trust_action_mismatch;
pub mod unknown_action;
mod unknown_condition_key;
pub(super) mod unknown_managed_policy;
mod unknown_resource_type;
pub mod unmet_expectation;
pub(super) mod unpinned_version;
pub(super) mod unreadable_input;
mod unsupported_condition_key;
pub(super) mod unused_suppression;
mod weak_condition;
mod wildcard_without_like;
pub(super) mod workload_denied;
pub(super) mod workload_unknown;
mod wrong_partition;

pub static ALL: &[&Rule] = &[
    &any_service_linked_role::RULE,
    &arn_field_mismatch::RULE,
    &confused_deputy::RULE,
    &constant_condition::RULE,
    &denied_statement::RULE,
    &deny_blocks_every_launch::RULE,
    &duplicate_key::RULE,
    &foreign_to_resource::RULE,
    &full_access::RULE,
    &invalid_arn::RULE,
    &invalid_condition_value::RULE,
    &invalid_operator::RULE,
    &invalid_policy::RULE,
    &invalid_principal::RULE,
    &invalid_rcp::RULE,
    &invalid_sid::RULE,
    &invalid_variable::RULE,
    &missing_set_operator::RULE,
    &missing_version::RULE,
    &mixed_cluster_names::RULE,
    &not_analysed::RULE,
    &not_principal::RULE,
    &oidc_without_subject::RULE,
    &open_trust::RULE,
    &operator_type_mismatch::RULE,
    &partly_analysed::RULE,
    &pass_any_role::RULE,
    &policy_too_large::RULE,
    &privilege_escalation::RULE,
    &public_resource_policy::RULE,
    &redundant_entry::RULE,
    &redundant_statement::RULE,
    &resource_mismatch::RULE,
    &service_wildcard::RULE,
    &shared_node_role::RULE,
    &terraform_dropped_condition::RULE,
    &terraform_duplicate_key::RULE,
    &overwritten_policy::RULE,
    &trust_action_mismatch::RULE,
    &unknown_action::RULE,
    &unknown_condition_key::RULE,
    &unknown_managed_policy::RULE,
    &unknown_resource_type::RULE,
    &unmet_expectation::RULE,
    &unpinned_version::RULE,
    &unreadable_input::RULE,
    &unsupported_condition_key::RULE,
    &unused_suppression::RULE,
    &weak_condition::RULE,
    &wildcard_without_like::RULE,
    &workload_denied::RULE,
    &workload_unknown::RULE,
    &open_guard::RULE,
    &installation_mismatch::RULE,
    &wrong_partition::RULE,
];

pub fn find(id: &str) -> Result<&'static Rule, Error> {
    ALL.iter().copied().find(|rule| rule.id == id).ok_or_else(|| {
        let help = words::did_you_mean(id, ALL.iter().map(|rule| rule.id));
        Error::usage(format!("there is no rule `{id}`"))
            .with_help(help.unwrap_or_else(|| "`iamcheck rules` lists them".to_owned()))
    })
}

/// The rule for a problem that the policy parser or a reader found, by its code.
pub fn for_code(code: &str) -> &'static Rule {
    ALL.iter().copied().find(|rule| rule.id == code).unwrap_or(&invalid_policy::RULE)
}
