//! One version and node class of a workload, judged check by check.

use std::sync::Arc;

use super::node_fallback::note_fallback;
use super::{CheckResult, Need, Simulation, Verdict, WorkloadCheck};
use crate::iam::catalog;
use crate::iam::causes::{Background, Cause, Fault};
use crate::iam::eval::{self, Caller, Layer, Layers, Request};
use crate::iam::policy::{Arn, Policy};
use crate::project::binding::Mechanism;
use crate::project::binding::{self};
use crate::project::credentials::Credentials;
use crate::project::settings::Variant;
use crate::project::wiring::{GET_ITS_ROLE, Problem};
use crate::project::{Installation, Session};
use crate::text::hole::Hole;
use crate::text::{Assumption, Error, Remarks, distinct, words};
use crate::workload::{Check, Deployment, Effect, Plan, Purpose, Version};

/// Decides a session's checks, with what the workload knows added to their causes.
pub struct Runner<'a>(pub &'a Session<'a>);

impl Runner<'_> {
    pub fn run(
        &self,
        version: Option<Version>,
        variant: &Variant,
        simulation: &mut Simulation,
    ) -> Result<(), Error> {
        let deployment = Deployment { version, ..variant.deployment.clone() };
        let mut of_credentials = Remarks::default();
        let (mut plan, credentials) = self.0.plan(&deployment, &mut of_credentials)?;
        disclose(&plan, &mut simulation.remarks);
        simulation.remarks.absorb(of_credentials);
        let mut results = self.assume_role(&credentials, &plan, version, &mut simulation.remarks);
        let mut uncertain = Vec::new();
        results.reserve_exact(plan.checks.len());
        for check in std::mem::take(&mut plan.checks) {
            match check.uncertain.clone() {
                Some(why) => {
                    uncertain.push((self.judge(check, version, &mut Remarks::default()), why))
                }
                None => results.push(self.judge(check, version, &mut simulation.remarks)),
            }
        }
        note_uncertain(&uncertain, &results, &mut simulation.remarks);
        if deployment.actor.is_none() {
            note_fallback(
                &self.0.stack,
                self.0.workload,
                &credentials,
                &results,
                &mut simulation.remarks,
            );
        }
        results.retain_mut(|result| {
            result.workload.iter_mut().for_each(|check| {
                check.variant = variant.name.clone().filter(|_| check.operation != "credentials")
            });
            !repeats(result, &simulation.results)
        });
        simulation.absorb(Simulation { results, ..Simulation::default() });
        Ok(())
    }

    /// Decides one of the workload's checks, with what the workload knows added to its causes.
    pub fn judge(
        &self,
        check: Check,
        version: Option<Version>,
        remarks: &mut Remarks,
    ) -> CheckResult {
        let Check { name, request, call, why, uncertain, purpose } = check;
        let mut result = CheckResult {
            name,
            why,
            ..CheckResult::of_subject(&self.0.stack, request, self, remarks)
        };
        if result.decision.is_deny() {
            let (name, request) = (result.name.clone(), result.request.clone());
            let check =
                Check { name, request, call, why: None, uncertain, purpose: purpose.clone() };
            let (runs_as, tags) = (self.0.workload.runs_as, self.0.workload.tag_history());
            result.remedy.need = Some(Arc::new(Need { check, runs_as, tags }));
        }
        result.remedy.is_fallback = self.0.is_fallback;
        self.add_background(&mut result, purpose.as_ref());
        result.workload =
            purpose.map(|Purpose { operation, phrase, effect, symptom, bounds, .. }| {
                WorkloadCheck {
                    symptom,
                    bounds: Some(bounds),
                    ..self.describe(version, operation, phrase, effect)
                }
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
        let (name, title) = (self.0.workload.name.clone(), self.0.workload.title().to_owned());
        WorkloadCheck {
            name,
            title,
            version: version.map(|version| version.to_string()),
            variant: None,
            variant_noun: self.0.workload.object_noun().map(str::to_owned),
            operation,
            phrase,
            effect,
            symptom: None,
            bounds: None,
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
            let is_missing = purpose.is_some() && cause.fault == Fault::ActionMissing;
            let since =
                is_missing.then(|| self.0.workload.first_need_of(&request.action)).flatten();
            let since = since.map(|version| {
                format!(
                    "{} has needed `{}` since {version}",
                    self.0.workload.title(),
                    request.action
                )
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

    /// The results that keep a run from passing when its parts may not fit.
    pub fn problems(
        &self,
        installation: &Installation<'_>,
        version: Option<Version>,
    ) -> Vec<CheckResult> {
        let all = self.0.problems.iter().chain(&installation.versions.problems);
        all.map(|problem| self.problem(problem, version)).collect()
    }

    fn problem(&self, problem: &Problem, version: Option<Version>) -> CheckResult {
        let (subject, gap) = (self.0.stack.subject, &problem.gap);
        let role = subject.identity.as_ref().map_or("*", |identity| &identity.arn);
        let mut request = Request::new("sts:AssumeRole", role);
        request.caller = Caller::parse(binding::POD_IDENTITY);
        let layers =
            Layers { resource: vec![Arc::new(Policy::unknown(gap.clone()))], ..Layers::default() };
        let mut result =
            CheckResult::new(request, &Arc::new(layers), self, &mut Remarks::default());
        let labels =
            [(gap.span.clone(), gap.reason.clone())].into_iter().chain(problem.other.clone());
        let cause = Cause::new(Layer::Trust, Fault::Unknown, &gap.reason);
        result.causes = vec![Cause { labels: labels.collect(), help: gap.remedy.clone(), ..cause }];
        let (operation, name) = match problem.phrase {
            GET_ITS_ROLE => ("credentials", "credentials: the service account's role".to_owned()),
            phrase => ("installation", format!("installation: {phrase}")),
        };
        let workload =
            self.describe(version, operation.to_owned(), problem.phrase.to_owned(), Effect::Blocks);
        CheckResult {
            name,
            workload: Some(workload),
            problem: Some(problem.clone()),
            ..result.about(subject)
        }
    }

    /// The results of the checks on the role's trust policy.
    pub fn assume_role(
        &self,
        credentials: &Credentials,
        plan: &Plan,
        version: Option<Version>,
        remarks: &mut Remarks,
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
            Some(Mechanism::Cluster) => (
                "EKS assumes the cluster's role".to_owned(),
                "the cluster reports that it cannot assume its role, and nothing is made for it",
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

            workload: Some(WorkloadCheck {
                symptom: Some(symptom.to_owned()),
                ..described.clone()
            }),
            why: Some(why.clone()),
            ..CheckResult::new(request.clone(), layers, self, remarks).about(self.0.stack.subject)
        });
        results.collect()
    }
}

impl Background for Runner<'_> {
    fn remedy(&self, hole: Hole<'_>) -> Option<String> {
        let name = hole.name();
        (name == binding::SERVICE_ACCOUNT || self.0.workload.setting(&name).is_some())
            .then(|| format!("--set {name}=VALUE"))
    }

    fn about_key(&self, key: &str) -> Option<String> {
        self.0.workload.changes_about(key).next().map(|change| change.text.clone())
    }

    fn successor(&self, key: &str) -> Option<String> {
        self.0.workload.changes_about(key).find_map(|change| change.replaced_by.clone())
    }
}

fn disclose(plan: &Plan, remarks: &mut Remarks) {
    plan.notes.iter().for_each(|note| remarks.note(note));
    // One line serves every version: the defaults of the first stand for the rest.
    let notable: Vec<_> =
        plan.defaults.iter().filter(|(_, value)| value != "false").cloned().collect();
    let is_told =
        remarks.assumptions.iter().any(|told| matches!(told, Assumption::DefaultSettings(_)));
    if !notable.is_empty() && !is_told {
        remarks.assume(Assumption::DefaultSettings(notable));
    }
}

/// A check that AWS may not make is a note, and only where nothing sure already fails.
fn note_uncertain(
    uncertain: &[(CheckResult, String)],
    results: &[CheckResult],
    remarks: &mut Remarks,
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
        remarks.note(format!(
            "{actions} would be denied{}, but {why}",
            cause.map(|cause| format!(" ({})", cause.message)).unwrap_or_default()
        ));
    }
}

/// Node pools of one class mostly cause the same checks, and are run one after another.
fn repeats(result: &CheckResult, earlier: &[CheckResult]) -> bool {
    fn class(result: &CheckResult) -> Option<&String> {
        result.workload.as_ref()?.variant.as_ref()
    }
    let Some(own) = class(result) else { return earlier.iter().any(|it| is_repeat(it, result)) };
    let mut of_class = earlier.iter().rev().take_while(|it| class(it).is_none_or(|it| it == own));
    of_class.any(|other| is_repeat(other, result))
}

fn is_repeat(one: &CheckResult, other: &CheckResult) -> bool {
    let places = one.workload.as_ref().zip(other.workload.as_ref());
    one.name == other.name
        && places
            .is_none_or(|(one, other)| one.version == other.version && one.variant == other.variant)
        && one.request.resource == other.request.resource
        && one.request.context == other.request.context
        && one.role == other.role
}
