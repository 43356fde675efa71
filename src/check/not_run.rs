//! Why a workload or an expectation of the configuration could not be run.

use super::rules::{not_analysed, workload_unknown};
use super::{Finding, gaps};
use crate::input::config;
use crate::project::Environment;
use crate::text::{Error, Errors, Severity, Span};

/// What is wrong with the policy has its own finding, since it is checked too.
pub fn invalid_organization_policy(environment: &Environment) -> Option<Finding> {
    let reason = "an organization policy of this environment is not valid";
    Some(not_run(reason, &environment.configured.as_ref()?.name.span))
}

/// Why the table at `span` of the configuration could not be run.
pub fn findings(
    environment: &Environment,
    errors: &Errors,
    span: &Span,
    wanted: &config::RoleSelector,
) -> Vec<Finding> {
    let inventory = &environment.inventory;
    let role = wanted.role.as_ref();
    let failure = |error: &Error| {
        let is_about_role = error.code.ends_with("-role");
        let mut missing = inventory.unresolved.iter().filter(|_| error.code == "unknown-role");
        let module = missing.find(|it| {
            it.module
                .as_ref()
                .zip(role)
                .is_some_and(|(module, role)| role.value.starts_with(module))
        });
        let place = role.filter(|_| is_about_role).map_or(span, |role| &role.span);
        let is_in_a_policy =
            |span| inventory.all_policies().any(|it| it.policy.span().contains(span));
        match (module, &error.span) {
            (Some(module), _) => {
                let mut finding = Finding::from_gap(&not_analysed::RULE, &module.gap);
                finding.label(place, "this role is in it");
                finding
            }
            (None, Some(span)) if is_in_a_policy(span) => not_run(&error.message, place),
            (None, Some(_)) => gaps::unreadable(error),
            (None, None) => gaps::unreadable(&error.clone().at(place)),
        }
    };
    errors.0.iter().map(failure).collect()
}

fn not_run(reason: &str, span: &Span) -> Finding {
    let mut finding =
        Finding::new(&workload_unknown::RULE, format!("this was not run, because {reason}"));
    finding.label(span, "").demote(Severity::Warning).undecided = true;
    finding
}
