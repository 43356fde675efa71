//! `simulate --action`: one API call, or exactly one of its checks.

use std::sync::Arc;

use super::{CheckResult, Simulation};
use crate::iam::catalog;
use crate::iam::causes::{Background, Fault};
use crate::iam::eval::{Decision, KeyValue, Unstated};
use crate::iam::policy::arn::is_account_id;
use crate::iam::policy::{Arn, Field, Policy};
use crate::project::place::{FromPolicy, place};
use crate::project::{Environment, choose};
use crate::project::{Setup, Stack, Subject};
use crate::text::hole::{self, Hole, Kind};
use crate::text::{Error, Errors, Flag, Located, distinct, words};
use crate::workload::{Call, Check, Inferred, passed_roles};

pub fn run_call(
    environment: &Environment,
    action: &str,
    resource: Option<&str>,
) -> Result<Simulation, Errors> {
    let setup = environment.setup()?;
    refuse_mistakes(setup, resource)?;
    let subject = &choose(&environment.inventory, setup, None)?;
    let service = service_of(action)?;
    let mut from_policy = FromPolicy::default();
    let mut place = place(
        subject,
        setup,
        &infer(&subject.documents(), service, resource.is_some()),
        &mut from_policy,
    );
    let stated = resource.and_then(Arn::parse);
    // Without a word on the caller, it is in the resource's own account.
    if let Some(arn) =
        stated.filter(|_| hole::any_in(&place.account) && setup.resource_account.is_none())
    {
        let is_id = is_account_id(arn.account);
        place.account = if is_id { arn.account.to_owned() } else { place.account };
    }
    let owner_differs = setup.resource_account.is_some() && !hole::any_in(&place.account);
    let account = (subject.identity.is_some() || owner_differs).then_some(place.account.as_str());
    let stack = Stack::new(subject, setup, account)?;
    let mut call = Call {
        action: action.to_owned(),
        place: place.clone(),
        tags: setup.tags.clone(),
        resource_tags: setup.resource_tags.clone(),
        context: setup.context.clone(),
        role: setup.settings.last().map(|(_, role)| role.clone()),
    };
    let passes_a_role =
        call.checks().0.iter().any(|check| {
            check.request.action == "iam:PassRole" && check.call != check.request.action
        });
    if passes_a_role && call.role.is_none() && resource.is_none() {
        call.role = passed_roles(&subject.documents()).into_iter().next().map(|role| role.value);
        call.role
            .iter()
            .for_each(|role| from_policy.record(Flag::Setting("role".to_owned()), role));
    }
    let (all, notes) = call.checks();
    let stack =
        if resource.is_none() && all.len() > 1 { stack.over_many_resources() } else { stack };
    let mut simulation = Simulation { results: Vec::new(), remarks: stack.remarks.clone() };
    from_policy.disclose(&mut simulation.remarks);
    if !catalog::knows_action(action) {
        let suggestion =
            catalog::suggest_action(action).map(|known| format!("; did you mean `{known}`?"));
        simulation.remarks.note(format!(
            "`{action}` is not in the catalogue of {}, so it is matched by its text alone{}",
            catalog::actions_date(),
            suggestion.unwrap_or_default()
        ));
    }
    let checks = match resource {
        Some(resource) => vec![single(&call, resource, &all, &mut simulation)],
        None => {
            notes.into_iter().for_each(|note| simulation.remarks.note(note));
            all
        }
    };
    for Check { name, mut request, why, uncertain, .. } in checks {
        state_principal_tags(subject, &mut request.context);
        let background = Unnamed { resource: request.resource.clone() };
        let mut result =
            CheckResult::of_subject(&stack, request, &background, &mut simulation.remarks);
        if let Some(reason) = uncertain.filter(|_| result.decision != Decision::Allow) {
            let verdict = if result.decision.is_deny() { "would be" } else { "may be" };
            simulation
                .remarks
                .note(format!("`{}` {verdict} denied, but {reason}", result.request.action));
            continue;
        }
        mention_flags(&mut result);
        simulation.results.push(CheckResult { name, why, ..result });
    }
    Ok(simulation)
}

fn refuse_mistakes(setup: &Setup, resource: Option<&str>) -> Result<(), Error> {
    if let Some(text) = resource.filter(|text| *text != "*" && Arn::parse(text).is_none()) {
        let help = "give `*`, or all six fields: `arn:aws:s3:::bucket/key`";
        return Err(Error::usage(format!("`{text}` is not an ARN")).with_help(help));
    }
    match setup.settings.iter().find(|(name, _)| !Call::ROLE_SETTINGS.contains(&&**name)) {
        Some((name, _)) => Err(Error::usage(format!("`--set {name}=…` needs `--workload`"))
            .with_help("give a context key with `--context`")),
        None => Ok(()),
    }
}

/// Knows how to name a resource that the call left open.
struct Unnamed {
    resource: String,
}

impl Background for Unnamed {
    fn remedy(&self, hole: Hole<'_>) -> Option<String> {
        match hole.kind {
            Kind::Region | Kind::Account => None,
            _ if Call::ROLE_SETTINGS.contains(&&*hole.name()) => Some("--set role=NAME".to_owned()),
            _ => self.resource.contains(hole.text).then(|| "--resource ARN".to_owned()),
        }
    }
}

fn service_of(action: &str) -> Result<&str, Error> {
    match action.split_once(':') {
        _ if action.contains(['*', '?']) => {
            Err(Error::usage(format!("`{action}` is a pattern, and a request has one action"))
                .with_help(
                    "to test a whole set of actions, write an expectation in `iamcheck.toml`",
                ))
        }
        Some((service, name)) if !service.is_empty() && !name.is_empty() => Ok(service),
        _ => Err(Error::usage(format!("`{action}` is not an action"))
            .with_help("write it as `service:Action`, as in `ec2:RunInstances`")),
    }
}

fn single(call: &Call, resource: &str, all: &[Check], simulation: &mut Simulation) -> Check {
    let check = call.on(resource);
    let kind = |check: &Check| {
        let resource_type =
            Arn::parse(&check.request.resource).map_or("*", |arn| arn.resource_type());
        format!("{} on {resource_type}", check.request.action)
    };
    let others = distinct(all.iter().map(kind).filter(|other| *other != kind(&check)));
    if all.len() > 1 && !others.is_empty() {
        simulation.remarks.note(format!(
            "the call's other checks were not run: {}; leave out `--resource` to run them",
            words::join(others, "and")
        ));
    }
    check
}

/// The partitions, regions and accounts in the policies' ARNs for `service`, the most frequent first.
pub fn infer(policies: &[Arc<Policy>], service: &str, resource_is_given: bool) -> Inferred {
    if resource_is_given {
        return Inferred::default();
    }
    let clauses = policies
        .iter()
        .flat_map(|policy| &policy.statements)
        .flat_map(|statement| &statement.resources);
    let arns = clauses
        .flat_map(|clause| &clause.items)
        .filter_map(|item| Some((Arn::parse(&item.text)?, &item.span)));
    let is_related =
        |other: &str| other.eq_ignore_ascii_case(service) || (other == "iam" && service == "ec2");
    let arns: Vec<_> = arns.filter(|(arn, _)| is_related(arn.service)).collect();
    let most_frequent = |field| {
        let values = || {
            arns.iter()
                .map(|(arn, span)| (arn.field(field), *span))
                .filter(|(value, _)| !matches!(*value, "" | "aws") || field == Field::Partition)
        };
        let exact = values().filter(|(value, _)| !value.contains(['*', '?', '$']));
        let best = exact.take(64).min_by_key(|(value, _)| {
            std::cmp::Reverse(values().filter(|(other, _)| other == value).count())
        });
        best.map(|(value, span)| Located { value: value.to_owned(), span: span.clone() })
            .into_iter()
            .collect()
    };
    Inferred {
        partitions: most_frequent(Field::Partition),
        regions: most_frequent(Field::Region),
        accounts: most_frequent(Field::Account),
        ..Inferred::default()
    }
}

/// Tags that were not given are absent, the caller's included.
pub fn state_principal_tags(subject: &Subject<'_>, context: &mut crate::iam::eval::Context) {
    for (key, value) in subject.identity.iter().flat_map(|identity| &identity.tags).flatten() {
        let key = format!("aws:PrincipalTag/{key}");
        if context.get(&key.to_lowercase()).is_none() {
            context.set(key, KeyValue::one(value));
        }
    }
    if let Unstated::UnknownIfSent { principal_tags_complete, .. } = &mut context.unstated {
        *principal_tags_complete = true;
    }
}

/// A deny that turns on a tag which was simply not given says so.
fn mention_flags(result: &mut CheckResult) {
    let (action, resource) = (result.request.action.to_lowercase(), &result.request.resource);
    for cause in &mut result.causes {
        let Some(key) = cause
            .key
            .as_deref()
            .filter(|_| matches!(cause.fault, Fault::KeyAbsent { .. } | Fault::ExplicitDeny))
        else {
            continue;
        };
        let lookup = key.to_lowercase();
        let flag = match key.split_once('/').map(|(_, tag)| tag) {
            _ if result.request.context.get(&lookup).is_some() => continue,
            Some(_) if lookup.starts_with("aws:principaltag/") => format!("--context {key}=VALUE"),
            _ if !catalog::may_send(&action, resource, &lookup) => continue,
            Some(tag) if lookup.starts_with("aws:requesttag/") => format!("--tag {tag}=VALUE"),
            Some(tag) if lookup.contains(":resourcetag/") => format!("--resource-tag {tag}=VALUE"),
            None if lookup == "aws:tagkeys" => "--tag KEY=VALUE".to_owned(),
            None if lookup == "ec2:createaction" => format!("--context {key}=RunInstances"),
            _ => continue,
        };
        cause.notes.push(format!(
            "`{key}` was not given, so it is absent; if the real request has it, pass `{flag}`"
        ));
    }
}
