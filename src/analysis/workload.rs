//! `simulate --workload`: every check that a workload causes, for each version and node class.

use std::sync::Arc;

use super::binding::{self, Binding, POD_IDENTITY};
use super::credentials::{Credentials, Inquiry, Mechanism};
use super::deployment::{Variant, variants};
use super::{
    CheckResult, Need, Setup, Simulation, Stack, Subject, Verdict, WorkloadCheck, distinct,
};
use crate::catalog;
use crate::eval::{self, Layer, Layers};
use crate::explain::{Background, Fault};
use crate::inventory::Identity;
use crate::policy::Arn;
use crate::source::hole::Hole;
use crate::source::{Error, Errors, words};
use crate::workload::{
    Check, Deployment, Effect, Plan, Purpose, RunsAs, Selection, Version, Workload,
};

pub fn run_workload(
    subject: &Subject<'_>,
    setup: &Setup,
    selection: &Selection,
) -> Result<Simulation, Errors> {
    let workload = &*selection.workload;
    let mut simulation = Simulation::default();
    selection.notes.iter().for_each(|note| simulation.note(note));
    let versions = versions(subject, selection, &mut simulation)?;
    let stated = binding::stated_service_account(&subject.inventory, setup, workload);
    let binding = binding::bindings(&subject.inventory, stated, workload)
        .into_iter()
        .min_by_key(|binding| !gives(binding, subject));
    let fallbacks =
        fallback_roles(subject, setup, workload, binding.as_ref(), stated, &mut simulation);
    let binding = binding.filter(|binding| gives(binding, subject));
    let run = |subject: &Subject<'_>, binding: Option<&Binding>, simulation: &mut Simulation| {
        let variants = variants(subject, setup, workload, simulation);
        let account = variants.first().map(|variant| variant.deployment.place.account.as_str());
        let stack = Stack::new(subject, setup, account)?.over_many_resources();
        let disclosed = std::mem::replace(simulation, stack.disclosures(setup));
        simulation.absorb(disclosed);
        let run = WorkloadRun { stack: &stack, workload, binding, stated };
        versions.iter().try_for_each(|&version| {
            variants.iter().try_for_each(|variant| run.run(version, variant, simulation))
        })?;
        Ok::<_, Errors>(())
    };
    if fallbacks.is_empty() {
        run(subject, binding.as_ref(), &mut simulation)?;
    }
    for role in fallbacks {
        run(&Subject::of_identity(&subject.inventory, role), None, &mut simulation)?;
        simulation.results.iter_mut().for_each(|result| result.remedy.is_fallback = true);
    }
    Ok(simulation)
}

/// Those named, else the one that the inputs install, else the newest.
pub fn versions(
    subject: &Subject<'_>,
    selection: &Selection,
    simulation: &mut Simulation,
) -> Result<Vec<Option<Version>>, Error> {
    let workload = &selection.workload;
    let Some(newest) = workload.newest().filter(|_| selection.versions.is_empty()) else {
        return Ok(if selection.versions.is_empty() {
            vec![None]
        } else {
            selection.versions.iter().copied().map(Some).collect()
        });
    };
    let facts =
        subject.inventory.cluster.workloads.iter().filter(|facts| facts.workload == workload.name);
    let mut notes = Vec::new();
    let installed = facts
        .filter_map(|facts| facts.version.as_ref())
        .find_map(|text| Some((workload.release(&text.value, &mut notes).ok()?, &text.span)));
    notes.into_iter().for_each(|note| simulation.note(note));
    let (version, why) = installed
        .map_or((newest, "the newest known".to_owned()), |(version, span)| {
            (version, format!("as installed at {span}"))
        });
    simulation
        .assume(format!("the version is {version}, {why} (--workload {}@VERSION)", workload.name));
    Ok(vec![Some(version)])
}

/// Whether the binding leads to the subject, as far as can be told.
pub fn gives(binding: &Binding, subject: &Subject<'_>) -> bool {
    let Some(arn) = binding.role_arn() else { return false };
    subject.identity.as_ref().is_none_or(|identity| {
        let named = binding::roles_at(&subject.inventory, arn);
        named.iter().any(|role| role.arn == identity.arn)
            || (named.is_empty()
                && crate::policy::same_text(arn, &identity.arn) != crate::policy::Truth::No)
    })
}

/// The node roles that the pod silently gets because nothing gives it the subject's role.
pub fn fallback_roles<'a>(
    subject: &'a Subject<'_>,
    setup: &Setup,
    workload: &Workload,
    binding: Option<&Binding>,
    stated: Option<&str>,
    simulation: &mut Simulation,
) -> Vec<&'a Identity> {
    let Some(identity) = &subject.identity else { return Vec::new() };
    let links = &subject.inventory.cluster.pod_identities;
    let linked: Vec<_> = links
        .iter()
        .filter(|link| gives(&Binding::PodIdentity((*link).clone()), subject))
        .collect();
    let trust = identity.trust.as_ref().map(|trust| &trust.policy);
    let trusts_pods = trust.is_some_and(|trust| binding::trusts_service(trust, POD_IDENTITY));
    let only_pods = trust.is_some_and(|trust| binding::trusted(trust).count() == 1) && trusts_pods;
    let (account, place) = match (binding, stated) {
        (Some(Binding::None(_)), _) if trusts_pods && linked.is_empty() => {
            simulation.assume("the role trusts Pod Identity, so an association for it is taken to exist outside the inputs");
            return Vec::new();
        }
        (Some(binding @ Binding::None(_)), _) => {
            (binding.service_account(), format!(" ({})", binding.span()))
        }
        (None, Some(stated)) if only_pods && !linked.is_empty() => {
            (stated.to_owned(), String::new())
        }
        (Some(other), _) if !gives(other, subject) => {
            let arn = other.role_arn().unwrap_or_default();
            simulation.note(format!(
                "`{}` is given `{arn}` ({}), not the role that was tried",
                other.service_account(),
                other.span()
            ));
            return Vec::new();
        }
        _ => return Vec::new(),
    };
    let others = linked.iter().map(|link| format!("{}/{}", link.namespace, link.service_account));
    let others = if linked.is_empty() {
        String::new()
    } else {
        format!(" (the role's association is for {})", words::quoted(others, "and"))
    };
    let reach = match workload.runs_as {
        RunsAs::Pod => {
            ", or has no credentials if the nodes' metadata hop limit is 1; give it its own role, and do not widen the node role"
        }
        _ => "",
    };
    let nodes = binding::node_roles(&subject.inventory);
    if !nodes.iter().any(|node| node.arn == identity.arn) {
        simulation.note(format!(
            "the service account `{account}`{place} has no `eks.amazonaws.com/role-arn` annotation and no Pod Identity association{others}, so \
             it does not get `{}`: it falls back to the node role{reach}",
            identity.label()
        ));
    }
    if setup.role.is_some() { Vec::new() } else { nodes }
}

/// One workload under one stack of policies.
pub struct WorkloadRun<'a> {
    pub stack: &'a Stack<'a>,
    pub workload: &'a Workload,
    pub binding: Option<&'a Binding>,
    /// The service account, if the user or the inputs name it.
    pub stated: Option<&'a str>,
}

impl WorkloadRun<'_> {
    fn run(
        &self,
        version: Option<Version>,
        variant: &Variant,
        simulation: &mut Simulation,
    ) -> Result<(), Error> {
        let deployment = Deployment { version, ..variant.deployment.clone() };
        let plan = self.workload.plan(&deployment)?;
        disclose(&plan, simulation);
        let (stack, workload, binding, stated) =
            (self.stack, self.workload, self.binding, self.stated);
        let credentials = Inquiry {
            stack,
            workload,
            deployment: &deployment,
            binding,
            stated,
            usual: plan.service_account.as_deref(),
        }
        .credentials(simulation);
        let mut results = self.assume_role(&credentials, &plan, version, simulation);
        let mut uncertain = Vec::new();
        for mut check in plan.checks.iter().cloned() {
            credentials.stamp(&mut check.request);
            match check.uncertain.clone() {
                Some(why) => {
                    uncertain.push((self.judge(check, version, &mut Simulation::default()), why))
                }
                None => results.push(self.judge(check, version, simulation)),
            }
        }
        note_uncertain(&uncertain, &results, simulation);
        self.note_fallback(&credentials, &results, simulation);
        for mut result in results {
            result.workload.iter_mut().for_each(|check| {
                check.variant = variant.name.clone().filter(|_| check.operation != "credentials")
            });
            if variant.name.is_none()
                || !simulation.results.iter().any(|other| is_repeat(other, &result))
            {
                simulation.results.push(result);
            }
        }
        Ok(())
    }

    /// Decides one of the workload's checks, with what the workload knows added to its causes.
    pub fn judge(
        &self,
        check: Check,
        version: Option<Version>,
        simulation: &mut Simulation,
    ) -> CheckResult {
        let Check { name, request, call, why, uncertain, purpose } = check;
        let mut result = CheckResult { name, why, ..self.stack.judge(request, self, simulation) };
        if result.decision.is_deny() {
            let (name, request) = (result.name.clone(), result.request.clone());
            let check =
                Check { name, request, call, why: None, uncertain, purpose: purpose.clone() };
            let (runs_as, tags) = (self.workload.runs_as, self.workload.tag_history());
            result.remedy.need = Some(Arc::new(Need { check, runs_as, tags }));
        }
        self.add_background(&mut result, purpose.as_ref());
        result.workload = purpose.map(|Purpose { operation, phrase, effect, symptom, .. }| {
            WorkloadCheck { symptom, ..self.describe(version, operation, phrase, effect) }
        });
        result
    }

    fn describe(
        &self,
        version: Option<Version>,
        operation: String,
        phrase: String,
        effect: Effect,
    ) -> WorkloadCheck {
        let (name, title) = (self.workload.name.clone(), self.workload.title().to_owned());
        WorkloadCheck {
            name,
            title,
            version: version.map(|version| version.to_string()),
            variant: None,
            operation,
            phrase,
            effect,
            symptom: None,
        }
    }

    fn add_background(&self, result: &mut CheckResult, purpose: Option<&Purpose>) {
        let request = &result.request;
        for cause in result.causes.iter_mut().filter(|cause| cause.rank == 0) {
            let about = match cause.fault {
                Fault::ActionMissing => request.action.as_str(),
                Fault::ResourceMissing => {
                    Arn::parse(&request.resource).map_or("*", |arn| arn.resource_type())
                }
                _ => continue,
            };
            let since = purpose
                .and_then(|purpose| purpose.since)
                .filter(|_| cause.fault == Fault::ActionMissing);
            let since = since.map(|version| {
                format!("{} has needed this since {version}", self.workload.title())
            });
            cause.notes.extend(self.about_key(about).or(since));
            let cure = purpose
                .and_then(|purpose| catalog::managed_policy(purpose.managed_policy.as_ref()?));
            let cure = cure.filter(|cure| {
                let layers = Layers { identity: vec![cure.policy.clone()], ..Layers::default() };
                cause.layer == Layer::Identity
                    && eval::decide(&layers, request) == eval::Decision::Allow
            });
            if let Some(cure) = cure {
                cause.help = Some(format!(
                    "attach the AWS managed policy `{}`, which allows this",
                    cure.name
                ));
            }
        }
    }

    /// The results of the checks on the role's trust policy.
    pub fn assume_role(
        &self,
        credentials: &Credentials,
        plan: &Plan,
        version: Option<Version>,
        simulation: &mut Simulation,
    ) -> Vec<CheckResult> {
        let account = &credentials.service_account;
        let (why, symptom) = match credentials.mechanism {
            Some(Mechanism::PodIdentity) => (
                format!("Pod Identity assumes the role for `{account}`"),
                "`EKS does not have permissions to assume the associated role`",
            ),
            Some(Mechanism::Irsa) => (
                format!("`{account}` assumes the role through IRSA"),
                "`Not authorized to perform sts:AssumeRoleWithWebIdentity`",
            ),
            _ => (
                "EC2 assumes the role for the instance".to_owned(),
                "the instance has no credentials",
            ),
        };
        let worst = plan
            .checks
            .iter()
            .filter_map(|check| Some(check.purpose.as_ref()?.effect))
            .min()
            .unwrap_or(Effect::Blocks);
        let described = self.describe(
            version,
            "credentials".to_owned(),
            "assume its role".to_owned(),
            worst.min(Effect::Blocks),
        );
        let results = credentials.checks.iter().map(|(request, layers)| CheckResult {
            name: format!("credentials: {}", request.action),
            scope: self.stack.subject.scope(),
            role: self.stack.subject.role_name(),
            workload: Some(WorkloadCheck {
                symptom: Some(symptom.to_owned()),
                ..described.clone()
            }),
            why: Some(why.clone()),
            ..simulation.judge(request.clone(), layers, self)
        });
        results.collect()
    }

    /// Says what would happen if the pod did not get its own role.
    fn note_fallback(
        &self,
        credentials: &Credentials,
        results: &[CheckResult],
        simulation: &mut Simulation,
    ) {
        let missing = match credentials.mechanism {
            _ if credentials.checks.is_empty() => return,
            Some(Mechanism::Irsa) => "lacked its `eks.amazonaws.com/role-arn` annotation",
            Some(Mechanism::PodIdentity) => "had no Pod Identity association",
            Some(Mechanism::Node) if self.workload.runs_as == RunsAs::Pod => {
                return simulation.note("this is a node role, which a pod reaches only if the nodes' metadata hop limit is 2 or more");
            }
            _ => return,
        };
        let nodes = binding::node_roles(&self.stack.subject.inventory);
        let lacks = nodes.iter().find_map(|node| {
            let layers =
                Layers { identity: super::subject::documents(&node.policies), ..Layers::default() };
            let calls = results.iter().filter(|result| result.request.caller == self.stack.caller);
            let denied = calls
                .filter(|result| eval::decide(&layers, &result.request).is_deny())
                .min_by_key(|result| result.effect())?;
            Some(format!(
                " `{}`, which would not do: it is denied `{}`",
                node.label(),
                denied.request.action
            ))
        });
        let outcome = lacks.unwrap_or_else(|| {
            if nodes.is_empty() {
                String::new()
            } else {
                ", which allows the same calls".to_owned()
            }
        });
        let reach = if self.workload.runs_as == RunsAs::Pod {
            " (with a metadata hop limit of 1 it would have no credentials)"
        } else {
            ""
        };
        simulation.note(format!(
            "if `{}` {missing}, it would silently fall back to the node role{outcome}{reach}",
            credentials.service_account
        ));
    }
}

impl Background for WorkloadRun<'_> {
    fn remedy(&self, hole: Hole<'_>) -> Option<String> {
        let name = hole.name();
        (name == binding::SERVICE_ACCOUNT || self.workload.setting(&name).is_some())
            .then(|| format!("--set {name}=VALUE"))
    }

    fn about_key(&self, key: &str) -> Option<String> {
        self.workload.changes_about(key).next().map(|change| change.text.clone())
    }
}

fn disclose(plan: &Plan, simulation: &mut Simulation) {
    plan.notes.iter().for_each(|note| simulation.note(note));
    // One line serves every version: the defaults of the first stand for the rest.
    const PREFIX: &str = "default settings:";
    let notable = plan
        .defaults
        .iter()
        .filter(|(_, value)| value != "false")
        .map(|(name, value)| format!("{name}={value}"));
    let notable: Vec<_> = notable.collect();
    if !notable.is_empty()
        && !simulation.assumptions.iter().any(|assumption| assumption.starts_with(PREFIX))
    {
        simulation
            .assume(format!("{PREFIX} {}, and other switches off (--set)", notable.join(" ")));
    }
}

/// A check that AWS may not make is a note, and only where nothing sure already fails.
fn note_uncertain(
    uncertain: &[(CheckResult, String)],
    results: &[CheckResult],
    simulation: &mut Simulation,
) {
    let operation =
        |result: &CheckResult| result.workload.as_ref().map(|check| check.operation.clone());
    let failing = distinct(
        results
            .iter()
            .filter(|result| Verdict::from(result.decision) == Verdict::Deny)
            .map(operation),
    );
    let denied: Vec<_> = uncertain
        .iter()
        .filter(|(result, _)| result.decision.is_deny() && !failing.contains(&operation(result)))
        .collect();
    for why in distinct(denied.iter().map(|(_, why)| why)) {
        let results = || denied.iter().filter(|(_, other)| other == why).map(|(result, _)| result);
        let actions =
            words::quoted(distinct(results().map(|result| &result.request.action)), "and");
        let cause = results()
            .flat_map(CheckResult::main_causes)
            .find(|cause| cause.fault != Fault::ActionMissing);
        simulation.note(format!(
            "{actions} would be denied{}, but {why}",
            cause.map(|cause| format!(" ({})", cause.message)).unwrap_or_default()
        ));
    }
}

/// Node pools of one class mostly cause the same checks.
fn is_repeat(one: &CheckResult, other: &CheckResult) -> bool {
    let place = |result: &CheckResult| {
        result.workload.as_ref().map(|check| (check.version.clone(), check.variant.clone()))
    };
    one.name == other.name
        && one.request.resource == other.request.resource
        && one.request.context == other.request.context
        && one.role == other.role
        && place(one) == place(other)
}
