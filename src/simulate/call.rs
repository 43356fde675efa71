//! `simulate --action`: one API call, or exactly one of its checks.

use std::sync::Arc;

use super::{CheckResult, Simulation, Verdict};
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
use crate::workload::{Call, Check, Inferred, Target, passed_roles};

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
        role: setting(setup, &Call::ROLE_SETTINGS),
        key: setting(setup, &[Call::KEY_SETTING]),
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
    let also = dependent_checks(&call, resource, &all, subject);
    let is_many =
        (resource.is_none() && all.len() > 1) || also.iter().any(|check| check.uncertain.is_none());
    let stack = if is_many { stack.over_many_resources() } else { stack };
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
        Some(resource) => vec![
            call.session_on(resource)
                .unwrap_or_else(|| single(&call, resource, &all, &mut simulation)),
        ],
        None => {
            notes.into_iter().for_each(|note| simulation.remarks.note(note));
            all
        }
    };
    let (sure, possible): (Vec<_>, Vec<_>) =
        also.into_iter().partition(|check| check.uncertain.is_none());
    for Check { name, mut request, why, uncertain, .. } in checks.into_iter().chain(sure) {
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
    if simulation.verdict() == Verdict::Allow {
        note_possible(&stack.over_many_resources(), &possible, &mut simulation);
    }
    Ok(simulation)
}

/// The last value that `--set` gives under any of `names`.
pub fn setting(setup: &Setup, names: &[&str]) -> Option<String> {
    let given = setup.settings.iter().rfind(|(name, _)| names.contains(&name.as_str()));
    given.map(|(_, value)| value.clone())
}

/// The keys that the inputs create.
pub fn keys_in<'a>(subject: &'a Subject<'_>) -> impl Iterator<Item = &'a Located<String>> {
    let all = subject.inventory.resources.iter();
    all.filter(|arn| Arn::parse(&arn.value).is_some_and(|arn| arn.service == "kms"))
}

/// What the call also needs. `--resource` asks for one check, so beside it only `--set` adds any.
fn dependent_checks(
    call: &Call,
    resource: Option<&str>,
    own: &[Check],
    subject: &Subject<'_>,
) -> Vec<Check> {
    let on = resource.or(own.first().map(|check| check.request.resource.as_str())).unwrap_or("*");
    let mut checks = Vec::new();
    for dependent in call.dependents() {
        let is_key = dependent.on == Target::Key;
        let is_worth_a_note = !dependent.is_occasional
            && dependent.on != Target::Bucket
            && if resource.is_some() || dependent.fails_later {
                is_key && keys_in(subject).next().is_some()
            } else {
                true
            };
        let flag = match dependent.keys.first() {
            _ if is_key => format!(" (`--set {}=ARN`)", Call::KEY_SETTING),
            Some(key) => format!(" (`--context {key}=VALUE`)"),
            None => String::new(),
        };
        let uncertain = match call.surely_needs(dependent) {
            true if resource.is_none() || (is_key && call.key.is_some()) => None,
            true => {
                Some(format!("as {}; leave out `--resource` to run every check", dependent.when))
            }
            false if is_worth_a_note => Some(format!("if {}{flag}", dependent.when)),
            false => continue,
        };
        let found = call.checks_of(dependent, on).into_iter();
        checks.extend(found.map(|check| Check { uncertain: uncertain.clone(), ..check }));
    }
    checks
}

fn note_possible(stack: &Stack<'_>, possible: &[Check], simulation: &mut Simulation) {
    let denied: Vec<_> =
        possible.iter().filter(|check| stack.denies(check.request.clone())).collect();
    for when in distinct(denied.iter().filter_map(|check| check.uncertain.as_ref())) {
        let alike = denied.iter().filter(|check| check.uncertain.as_ref() == Some(when));
        let actions = words::quoted(alike.map(|check| &check.request.action), "and");
        simulation.remarks.note(format!(
            "these policies do not allow {actions}, which the call also needs {when}"
        ));
    }
}

fn refuse_mistakes(setup: &Setup, resource: Option<&str>) -> Result<(), Error> {
    if let Some(text) = resource.filter(|text| *text != "*" && Arn::parse(text).is_none()) {
        let help = "give `*`, or all six fields: `arn:aws:s3:::bucket/key`";
        return Err(Error::usage(format!("`{text}` is not an ARN")).with_help(help));
    }
    let is_known = |name: &str| Call::ROLE_SETTINGS.contains(&name) || name == Call::KEY_SETTING;
    match setup.settings.iter().find(|(name, _)| !is_known(name)) {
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
