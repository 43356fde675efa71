//! Runs "this role can…" and "this role cannot…" as tests.

use super::rules::unmet_expectation;
use super::{Finding, denies, not_run, probe, unreachable};
use crate::iam::causes::{self, NoBackground};
use crate::iam::eval::{Decision, KeyValue, Request};
use crate::iam::policy::Arn;
use crate::iam::policy::arn::is_account_id;
use crate::iam::sets::{self, Answer, ProofGap, Requests};
use crate::input::config::Expectation;
use crate::project::Environment;
use crate::project::Stack;
use crate::reach::Goal;
use crate::simulate::CheckResult;
use crate::text::{Errors, Remarks, Severity};

pub fn check(environment: &Environment) -> Vec<Finding> {
    // The workloads' run reports an environment that cannot be set up.
    let (Some(configured), Ok(_)) = (&environment.configured, environment.setup()) else {
        return Vec::new();
    };
    let mut graphs = unreachable::Graphs::new();
    let findings = configured.expectations.iter().flat_map(|expectation| {
        let failed = |errors| {
            not_run::findings(environment, &errors, &expectation.span, &expectation.subject)
        };
        test(expectation, environment, &mut graphs).map_or_else(failed, Vec::from_iter)
    });
    findings.collect()
}

fn test<'a>(
    expectation: &'a Expectation,
    environment: &'a Environment,
    graphs: &mut unreachable::Graphs<'a>,
) -> Result<Option<Finding>, Errors> {
    if let Some(by_path) = &expectation.by_path {
        let finding = unreachable::test(expectation, by_path, environment, graphs)?;
        return Ok(finding.map(|finding| expected_at(finding, expectation)));
    }
    let Expectation { can, action, resource, .. } = expectation;
    Goal::access(action, resource.as_deref())?;
    let setup = environment.setup_as(&expectation.subject)?;
    let subject = environment.subject(&setup, None)?;
    // Without a word on the role's account, it is the resource's.
    let owner = resource.as_deref().and_then(Arn::parse).map(|arn| arn.account);
    let owner = owner.filter(|id| is_account_id(id));
    let stack = Stack::new(&subject, &setup, setup.account.as_deref().or(owner))?;
    let mut request =
        stack.complete(probe::open_request(action, resource.as_deref().unwrap_or("*")));
    for (key, values) in &expectation.context {
        request.context.set(key, KeyValue::Present(values.clone()));
    }
    let judge =
        |request| CheckResult::of_subject(&stack, request, &NoBackground, &mut Remarks::default());
    let who = subject.role_name().map_or("the policy".to_owned(), |name| format!("`{name}`"));

    // "Cannot" without a resource is about every resource; "can" is about `*` itself.
    let is_set =
        action.contains(['*', '?']) || resource.as_ref().map_or(!can, |it| it.contains(['*', '?']));
    if !is_set {
        let result = judge(request.clone());
        match result.decision {
            // Some value of the keys that were left open may get through.
            Decision::Unknown if !can => {}
            decision if decision != Decision::Unknown && decision.is_deny() != *can => {
                return Ok(None);
            }
            _ => return Ok(Some(unmet(expectation, &who, result))),
        }
    }
    Ok(match search(expectation, &stack, request) {
        Answer::None => None,
        Answer::Found(request) => Some(unmet(expectation, &who, judge(request))),
        Answer::Undecided(doubt) => Some(undecided(expectation, &who, doubt)),
    })
}

fn search(expectation: &Expectation, stack: &Stack<'_>, request: Request) -> Answer {
    let layers = stack.layers_for(&request);
    let requests = Requests {
        caller: request.caller,
        actions: vec![request.action],
        resources: Vec::from_iter(expectation.resource.clone()),
        context: request.context,
        ..Requests::default()
    };
    if expectation.can {
        sets::find_refused(&layers, &requests)
    } else {
        sets::find_allowed(&layers, &requests)
    }
}

fn unmet(expectation: &Expectation, who: &str, result: CheckResult) -> Finding {
    let Request { action, resource, context, .. } = &result.request;
    let (has, should) = match result.decision {
        Decision::Allow => ("can", "must not"),
        Decision::Unknown => ("may not be able to", "must"),
        _ => ("cannot", "must"),
    };
    let mut finding = Finding::new(
        &unmet_expectation::RULE,
        format!("{who} {has} `{action}` on `{resource}`, but {should}"),
    );
    let present = context.iter().filter(|(_, value)| !value.values().is_empty());
    let present = present.filter(|(key, _)| !key.starts_with("aws:Principal") || key.contains('/'));
    finding.details.extend(
        present.map(|(key, value)| format!("with `{key}` = `{}`", value.values().join(", "))),
    );
    finding.details.extend(result.main_causes().map(|cause| cause.message.clone()));
    denies::add_causes(&mut finding, result.main_causes());
    let allows = (result.decision == Decision::Allow).then(|| causes::allowed_by(&result.check()));
    if let Some((_, allow)) = allows.iter().flatten().next() {
        let anchor = allow.statement().anchor();
        match denies::is_users(&anchor) {
            true => finding.label(&anchor, "this allows it").in_statement(allow.statement()),
            false => finding.note(format!("`{}` allows it", anchor.file().name())),
        };
    }
    if result.decision == Decision::Unknown {
        finding.helps = vec![
            "state what is open in the expectation's `context`, or in the environment".to_owned(),
        ];
        finding.demote(Severity::Warning).undecided = true;
    }
    finding.results.push(result);
    expected_at(finding, expectation)
}

fn undecided(
    expectation: &Expectation,
    who: &str,
    ProofGap { reason, remedy, span }: ProofGap,
) -> Finding {
    let message =
        format!("it is not known whether {who} can `{}`, because {reason}", expectation.action);
    let mut finding = Finding::new(&unmet_expectation::RULE, message);
    finding.labels.extend(span.filter(denies::is_users).map(|span| (span, String::new())));
    finding.helps.extend(remedy);
    finding.demote(Severity::Warning).undecided = true;
    expected_at(finding, expectation)
}

fn expected_at(mut finding: Finding, expectation: &Expectation) -> Finding {
    finding.label(&expectation.span, "expected here").subject =
        Some(expectation.span.text().to_owned());
    finding
}
