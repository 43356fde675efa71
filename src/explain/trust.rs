//! A pod that could not assume its role. STS names neither the role nor the claim that failed.

use super::evidence::{self, Fit};
use super::{Answer, Paste, Program, caller, from_error, layers, token, wiring, workload};
use crate::iam::causes::{Background, Cause, Fault};
use crate::iam::eval::{Caller, CallerKind, Decision, KeyValue, Layer, Request};
use crate::iam::policy::Arn;
use crate::input::errors::Denial;
use crate::input::inventory::Identity;
use crate::project::Installation;
use crate::project::assume_role::{AssumeRole, providers};
use crate::project::binding::{
    Binding, Mechanism, SERVICE_ACCOUNT, SUBJECT_PREFIX, ServiceAccountLink, trusted_accounts,
    trusts_pods,
};
use crate::project::{Setup, Stack, Subject};
use crate::simulate::{CheckResult, Simulation, Verdict};
use crate::text::hole::{self, Hole, Kind};
use crate::text::{Errors, Flag, Remarks};
use crate::workload::Deployment;

const WEB_IDENTITY: &str = "sts:AssumeRoleWithWebIdentity";
const NAMESPACE: &str = "namespace";

pub fn explain(
    paste: &Paste<'_>,
    subject: Subject<'_>,
    program: Option<&Program>,
    denial: &Denial,
    mechanism: Mechanism,
) -> Result<Answer, Errors> {
    let given = program.map_or(paste.setup, |program| &program.setup);
    let workload = program.map(|program| &*program.selection.workload);

    let mut simulation = Simulation::default();
    let (setup, place) = from_error::settle(
        &Setup { principal: None, ..given.clone() },
        &subject,
        workload,
        denial,
        &mut simulation,
    );
    let stack = Stack::new(&subject, &setup, Some(&place.account))?;
    simulation.remarks.absorb(stack.remarks.clone());

    let link = match program {
        Some(program) => Installation::new(subject.clone(), setup.clone(), &program.selection).link,
        None => ServiceAccountLink::of(&subject, &setup, None),
    };
    let ServiceAccountLink { stated, binding } = link.only_to(&subject);
    let known = stated.or(binding.as_ref().map(Binding::service_account));
    let open =
        format!("{}/{}", hole::new(Kind::Name, NAMESPACE), hole::new(Kind::Name, SERVICE_ACCOUNT));
    let cluster = setup.cluster.clone().or(subject
        .inventory
        .cluster
        .name
        .as_ref()
        .map(|name| name.value.clone()));
    let deployment = Deployment {
        place,
        cluster: cluster.unwrap_or(Deployment::default().cluster),
        ..Deployment::default()
    };
    let assume_role =
        AssumeRole { stack: &stack, deployment: &deployment, binding: binding.as_ref() };
    let other = other_provider(&stack).filter(|_| program.is_none() && known.is_none());
    let judge = |account: &str, simulation: &mut Simulation| -> Vec<_> {
        let checks = assume_role.checks(mechanism, account, &stack.trust()).into_iter();
        let judged = checks.map(|(mut request, layers)| {
            if let Some(provider) = &other {
                from_provider(&mut request, provider);
            }
            inform(&mut request, denial, given);
            CheckResult {
                scope: subject.scope(),
                role: subject.role_name(),
                ..CheckResult::new(request, &layers, &Claims, &mut simulation.remarks)
            }
        });
        judged.collect()
    };

    let mut results = judge(known.as_deref().unwrap_or(&open), &mut simulation);
    let fit = results.iter().map(|result| evidence::fit(result, denial)).min();
    if let Some(program) = program.filter(|_| fit == Some(Fit::Likely) && known.is_none()) {
        let installation = Installation::new(subject.clone(), setup.clone(), &program.selection);
        let version =
            workload::releases(&installation, denial).0.first().and_then(|release| release.version);
        let workload = &program.selection.workload;
        for usual in workload.service_accounts(version).into_iter().take(1) {
            let is_trusted = judge(usual, &mut Simulation::default())
                .iter()
                .all(|result| result.decision == Decision::Allow);
            simulation.remarks.note(usual_account(workload.title(), usual, is_trusted));
        }
    }
    results.sort_by_key(|result| evidence::fit(result, denial));
    results.iter_mut().for_each(|result| evidence::apply(result, denial));
    if results.is_empty() {
        results.push(without_trust(&stack, mechanism));
    }
    simulation.results = results;
    if fit != Some(Fit::Sure) && mechanism == Mechanism::Irsa {
        let miswired = wiring::of_token(paste, program, Some(&subject));
        if miswired.simulation.verdict() == Verdict::Deny {
            return Ok(miswired);
        }
    }
    let left = other_causes(mechanism, other.is_some(), simulation.verdict());
    let mut answer = Answer { simulation, ..Answer::default() };
    if mechanism == Mechanism::Irsa {
        answer.leads = token::slips(&stack.trust());
    }
    if answer.simulation.verdict() == Verdict::Allow {
        answer.lead(left);
    } else if fit == Some(Fit::Likely) {
        answer.simulation.remarks.note(left);
    }
    Ok(answer)
}

/// The provider of a role that is not for pods at all, such as one for GitHub Actions.
fn other_provider(stack: &Stack<'_>) -> Option<Caller> {
    let trust = stack.trust();
    let is_for_pods = trust.iter().any(|policy| trusted_accounts(policy).next().is_some())
        || providers(&trust).any(|arn| arn.contains("oidc.eks.") || arn.contains("oidc-eks."));
    let provider = providers(&trust)
        .find_map(Caller::parse)
        .filter(|caller| hole::whole(&caller.name).is_none());
    provider.filter(|_| !is_for_pods)
}

/// Such a token's claims are not known.
fn from_provider(request: &mut Request, provider: &Caller) {
    let assumed =
        request.caller.replace(provider.clone()).map(|caller| caller.name).unwrap_or_default();
    for claim in ["aud", "sub"] {
        request.context.set(format!("{assumed}:{claim}"), KeyValue::Absent);
    }
    let subject = format!("{}:sub", provider.name);
    request.context.set_one(&subject, hole::new(Kind::Text, &subject));
    let is_github = provider.name == "token.actions.githubusercontent.com";
    let audience = if is_github { KeyValue::one("sts.amazonaws.com") } else { KeyValue::Unknown };
    request.context.set(format!("{}:aud", provider.name), audience);
    request.context.set_one(format!("{}:iss", provider.name), format!("https://{}", provider.name));
}

/// The role that CloudTrail names, where the inputs have it.
pub fn subjects<'a>(
    paste: &Paste<'a>,
    program: Option<&Program>,
    setup: &Setup,
    denial: &Denial,
) -> Result<Vec<Subject<'a>>, Errors> {
    let name = denial
        .resource
        .as_deref()
        .and_then(Arn::parse)
        .map(|arn| arn.name())
        .filter(|_| setup.role.is_none());
    let named: Vec<_> = paste
        .inventory
        .roles()
        .filter(|role| name.is_some_and(|name| caller::may_be(role, name)))
        .collect();
    if let [role] = named.as_slice() {
        return Ok(vec![Subject::of_identity(paste.inventory, role)]);
    }
    let error = match caller::chosen(paste, &Setup { principal: None, ..setup.clone() }, program) {
        Err(error) if setup.role.is_none() => error,
        other => return Ok(other?),
    };
    let is_federated = |role: &&Identity| {
        let trust = Vec::from_iter(role.trust.iter().map(|named| named.policy.clone()));
        trusts_pods(role) || providers(&trust).next().is_some()
    };
    let federated: Vec<_> = paste.inventory.roles().filter(is_federated).collect();
    let (role, why) = match (&*caller::named_in_paste(paste), &*federated) {
        ([only], _) => (*only, "is named in the paste"),
        (_, [only]) => (*only, "is the only one that takes a token"),
        _ => return Err(error.into()),
    };
    let claim = format!("the role `{}` {why}", role.label());
    Ok(vec![Subject::of_identity(paste.inventory, role).because(Flag::Role.overrides(claim))])
}

/// Takes the provider, the role and the claims from CloudTrail or from the flags.
fn inform(request: &mut Request, denial: &Denial, setup: &Setup) {
    let is_plain = |text: &str| !crate::input::errors::redaction::any_in(text);
    let shown = denial.caller().filter(|caller| is_plain(&caller.text));
    let provider =
        setup.principal.clone().or(shown).filter(|caller| caller.kind == CallerKind::Provider);
    let issuer = |caller: &Option<Caller>| {
        caller.as_ref().map(|caller| caller.name.clone()).unwrap_or_default()
    };
    let assumed = issuer(&request.caller);
    request.caller = provider.or(request.caller.take());
    for claim in ["aud", "sub"].into_iter().filter(|_| request.action == WEB_IDENTITY) {
        let shown = denial.context.iter().find(|(key, _)| key.ends_with(&format!(":{claim}")));
        let shown = shown
            .map(|(_, value)| value)
            .filter(|value| value.values().iter().all(|text| is_plain(text)));
        let key = format!("{assumed}:{claim}");
        if let Some(value) = shown.or(request.context.get(&key.to_lowercase())).cloned() {
            request.context.set(key, KeyValue::Absent);
            request.context.set(format!("{}:{claim}", issuer(&request.caller)), value);
        }
    }
    if let Some(role) = denial.resource.as_ref().filter(|role| is_plain(role)) {
        request.resource.clone_from(role);
    }
    request.context.overlay(&setup.context);
}

struct Claims;

impl Background for Claims {
    fn remedy(&self, hole: Hole<'_>) -> Option<String> {
        matches!(&*hole.name(), NAMESPACE | SERVICE_ACCOUNT)
            .then(|| format!("--set {SERVICE_ACCOUNT}=NAMESPACE/NAME"))
    }
}

fn usual_account(title: &str, account: &str, is_trusted: bool) -> String {
    let claim = format!("{SUBJECT_PREFIX}{}", account.replacen('/', ":", 1));
    let outcome = match is_trusted {
        true => "accepts; but a Helm release of another name or namespace changes it",
        false => "refuses",
    };
    format!(
        "{title} is usually installed as `{claim}`, which the trust policy {outcome}; \
         `kubectl get pod POD -o jsonpath='{{.metadata.namespace}}/{{.spec.serviceAccountName}}'` shows the real one"
    )
}

fn without_trust(stack: &Stack<'_>, mechanism: Mechanism) -> CheckResult {
    let action = if mechanism == Mechanism::Irsa { WEB_IDENTITY } else { "sts:AssumeRole" };
    let role = stack.subject.identity.as_ref().map_or("*", |identity| &identity.arn);
    let message = "AWS refused to hand over the role; only its trust policy decides that, and it was not given";
    let cause = Cause {
        help: Some(layers::how_to_pass(Layer::Trust)),
        ..Cause::new(Layer::Trust, Fault::Unknown, message)
    };
    let result = CheckResult::of_subject(
        stack,
        Request::new(action, role),
        &Claims,
        &mut Remarks::default(),
    );
    CheckResult { decision: Decision::ImplicitDeny, causes: vec![cause], ..result }
}

fn other_causes(mechanism: Mechanism, is_outside_eks: bool, verdict: Verdict) -> String {
    let finding = if verdict == Verdict::Allow {
        "the trust policy allows it; what is left"
    } else {
        "if that is not it, what is left"
    };
    let own: &[&str] = match mechanism {
        _ if is_outside_eks => &[
            "the token's subject only looks the same: the test is case-sensitive, and a job for an environment or a pull request has a subject of its own",
            "the caller names another role, or one that does not exist",
        ],
        Mechanism::Irsa => &[
            "the `eks.amazonaws.com/role-arn` annotation names another role, or one that does not exist",
            "the trusted provider is not this cluster's; `aws eks describe-cluster --query cluster.identity.oidc.issuer --name NAME` shows that",
        ],
        _ => &["the association names another role, or one that does not exist"],
    };
    format!("{finding}:\n- {}\n- what is deployed has drifted from these files", own.join("\n- "))
}
