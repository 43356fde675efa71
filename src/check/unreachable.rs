//! Runs "this principal cannot reach that, by any path" as a test.

use std::collections::hash_map::{Entry, HashMap};

use super::rules::unmet_expectation;
use super::{Finding, denies};
use crate::iam::eval::{Context, KeyValue};
use crate::iam::policy::{Glob, Truth};
use crate::input::config::{Expectation, PathExpectation};
use crate::project::Environment;
use crate::reach::{Goal, Graph, Principal, PrincipalKind};
use crate::text::{Error, Errors, Located, Severity, words};

/// The graphs of one environment, by the context that they were built for.
pub type Graphs<'a> = HashMap<&'a [(String, Vec<String>)], Graph<'a>>;

pub fn test<'a>(
    expectation: &'a Expectation,
    by_path: &PathExpectation,
    environment: &'a Environment,
    graphs: &mut Graphs<'a>,
) -> Result<Option<Finding>, Errors> {
    let goal = match by_path.is_admin {
        true => Goal::Admin,
        false => Goal::access(&expectation.action, expectation.resource.as_deref())?,
    };
    let mut context = Context::default();
    for (key, values) in &expectation.context {
        context.set(key, KeyValue::Present(values.clone()));
    }
    let graph = match graphs.entry(&expectation.context) {
        Entry::Occupied(known) => known.into_mut(),
        Entry::Vacant(free) => {
            free.insert(Graph::new(std::slice::from_ref(environment), &context)?)
        }
    };
    let principals = graph.who_can(&goal).principals;
    let found = match &by_path.service_account {
        Some(name) => {
            refuse_unknown(name, graph)?;
            principals.iter().find(|each| {
                each.party.kind == Some(PrincipalKind::ServiceAccount)
                    && may_be(&name.value, &each.party.name)
            })
        }
        None => {
            let subject =
                environment.subject(&environment.setup_as(&expectation.subject)?, None)?;
            let mut identities = environment.inventory.identities.iter();
            let own = subject.identity.and_then(|chosen| {
                identities.find(|each| (&each.arn, &each.scope) == (&chosen.arn, &chosen.scope))
            });
            let own = own.ok_or_else(|| {
                Error::usage("`cannot-reach` is about a role, a user or a service account")
            })?;
            principals.iter().find(|each| each.is(own))
        }
    };
    if found.is_none() && graph.is_cut() {
        let message = "no path was found, but the search stopped at its limit";
        let mut finding = Finding::new(&unmet_expectation::RULE, message);
        finding.demote(Severity::Warning).undecided = true;
        return Ok(Some(finding));
    }
    Ok(found.map(|principal| unmet(principal, &goal)))
}

/// Either may be a pattern: a trust policy's, or the expectation's.
fn may_be(one: &str, other: &str) -> bool {
    Glob::new(one).matches(other) | Glob::new(other).matches(one) != Truth::No
}

/// The expectation would hold for ever for a name that is misspelt.
fn refuse_unknown(name: &Located<String>, graph: &Graph<'_>) -> Result<(), Error> {
    if graph.service_accounts().any(|known| may_be(&name.value, known)) {
        return Ok(());
    }
    let error = Error::usage(format!("there is no service account `{}` in the inputs", name.value));
    Err(error.at(&name.span).suggest(words::did_you_mean(&name.value, graph.service_accounts())))
}

fn unmet(principal: &Principal, goal: &Goal) -> Finding {
    let what = match goal {
        Goal::Admin => "become an administrator".to_owned(),
        Goal::Access { action, resource: None } => format!("reach `{action}`"),
        Goal::Access { action, resource: Some(resource) } => {
            format!("reach `{action}` on `{resource}`")
        }
    };
    let verb = if principal.is_sure { "can" } else { "may" };
    let message = format!("`{}` {verb} {what}, but must not", principal.party.name);
    let mut finding = Finding::new(&unmet_expectation::RULE, message);
    for hop in &principal.path {
        finding.details.push(hop.to_string());
        if denies::is_users(&hop.span) {
            finding.label(&hop.span, format!("to `{}`", hop.to.name));
        }
    }
    if let Some(span) = principal.allowed_at.as_ref().filter(|span| denies::is_users(span)) {
        finding.label(span, format!("this allows it to `{}`", principal.holder.name));
    }
    if !principal.is_sure {
        if let Some(gap) = principal.first_doubt() {
            finding
                .note(format!("not sure, because {}", gap.reason))
                .helps
                .extend(gap.remedy.clone());
        }
        finding.demote(Severity::Warning).undecided = true;
    }
    finding
}
