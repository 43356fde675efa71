//! A workload's denies and unknowns, as findings at the statements that come closest.

use super::Finding;
use super::rules::{installation_mismatch, workload_denied, workload_unknown};
use super::workloads::Run;
use crate::iam::causes::{Cause, Fault};
use crate::iam::eval::Layer;
use crate::input::inventory::{Identity, NamedPolicy};

use crate::project::version::Evidence;
use crate::project::{Installation, binding, objects};
use crate::simulate::{self, CheckResult, Failure, Verdict};
use crate::text::{Origin, Severity, Span, distinct, push_once, words};
use crate::workload::{self, Effect, RunsAs};

/// How many checks a finding spells out.
const MOST_CHECKS: usize = 3;

pub fn findings(run: &Run<'_>) -> Vec<Finding> {
    let failures = simulate::failures(&run.simulation.results);
    failures.into_iter().flat_map(by_statement).map(|failure| finding(&failure, run)).collect()
}

/// One fault can be in several statements, and each has its own line and Sid.
fn by_statement(failure: Failure<'_>) -> Vec<Failure<'_>> {
    let statement = |result: &CheckResult| {
        let cause = result
            .main_causes()
            .next()
            .filter(|it| !matches!(it.fault, Fault::ActionMissing | Fault::Unknown));
        cause.and_then(|cause| Some(cause.statement.as_ref()?.statement().span.clone()))
    };
    let statements = distinct(failure.results.iter().map(|result| statement(result)));
    let parts = statements.into_iter().map(|span| {
        let results = failure.results.iter().copied().filter(|result| statement(result) == span);
        Failure { results: results.collect(), ..failure }
    });
    parts.collect()
}

fn finding(failure: &Failure<'_>, run: &Run<'_>) -> Finding {
    let is_denied = failure.verdict == Verdict::Deny;
    let problem = failure.results.iter().find_map(|result| result.problem.as_ref());
    let rule = match problem {
        Some(problem) if problem.is_stated => &installation_mismatch::RULE,
        _ if is_denied => &workload_denied::RULE,
        _ => &workload_unknown::RULE,
    };
    let mut causes = failure.worst_causes();
    let mut finding = Finding::new(rule, failure.title_with_cause());
    if problem.is_none() {
        finding.details = checks(&failure.results);
    }
    if causes.iter().all(|cause| cause.fault == Fault::ActionMissing) {
        causes = failure.distinct_causes();
    }
    add_causes(&mut finding, causes.into_iter());
    if let (Some(_), Some((_, label))) = (problem, finding.labels.first_mut()) {
        // The message has said it.
        label.clear();
    }
    if finding.labels.is_empty() {
        finding
            .labels
            .extend(run.installation.subject.span().map(|span| (span.clone(), String::new())));
    }
    finding.notes.extend(failure.also_stops());
    let symptom = failure.results.iter().find_map(|it| it.workload.as_ref()?.symptom.as_ref());
    finding.notes.extend(symptom.filter(|_| is_denied).map(|it| format!("in the cluster: {it}")));
    if failure.effect() == Some(Effect::Degraded) {
        finding.demote(Severity::Warning);
    }
    if is_denied
        && failure.effect() != Some(Effect::Degraded)
        && run.installation.versions.evidence == Evidence::Bounded
        && run.support.as_ref().is_some_and(|support| support.may_work)
    {
        finding.demote(Severity::Warning).note(
            "the version is not pinned, and another that may be installed gets by without this",
        );
    }
    let is_add_on =
        !run.is_configured && !workload::launches_nodes(&run.installation.workload.name);
    // What runs on the host has the node's role, which is made of several policies.
    if is_add_on
        && run.installation.workload.runs_as == RunsAs::HostPod
        && is_denied
        && failure.effect() == Some(Effect::Degraded)
        && run.installation.subject.identity.is_none()
    {
        finding.demote(Severity::Note).note("the role may have other policies that allow this");
    }
    let Installation { subject, link, .. } = &run.installation;
    let is_pod = matches!(run.installation.workload.runs_as, RunsAs::Pod | RunsAs::HostPod);
    if is_add_on && is_pod && subject.policies.is_empty() && link.binding.is_none() {
        finding
            .demote(Severity::Note)
            .note("the role has no policy, and nothing in the inputs gives it to a pod");
    }
    if let Some((other, account)) = rival(&run.installation).filter(|_| is_add_on) {
        finding.demote(Severity::Warning).note(format!(
            "`{}` trusts `{account}` too; if that role is meant for it, this one trusts the wrong service account",
            other.label()
        ));
    }
    if let Some(other) = sibling(failure, run) {
        finding.demote(Severity::Warning).note(format!(
            "`{}` names what is missing; if the role has both, list them as `policies` in `iamcheck.toml`",
            other.span.file().name()
        ));
    }
    if needs_own_tag(failure, run) {
        finding.demote(Severity::Warning).note(
"the workload sends this tag only if you configure it to; if you do, give its manifests, or `tags` in `iamcheck.toml`");
    }
    // Nobody asked about an add-on, and its roles often have policies that are defined elsewhere.
    // The repository has nothing to mend where only the value of a hole is lacking.
    let lacks_only_values = || !run.is_configured && failure.causes().all(|x| x.compares_holes);
    if !is_denied && problem.is_none() && (is_add_on || lacks_only_values()) {
        finding.demote(Severity::Note);
    }
    finding.undecided = !is_denied;
    finding
        .holders
        .extend(distinct(failure.results.iter().filter_map(|result| result.role.clone())));
    finding.scope = run.installation.subject.scope().unwrap_or_default();
    finding.subject = Some(distinct(failure.results.iter().map(|it| it.name.as_str())).join(" "));
    finding.results = failure.results.iter().copied().cloned().collect();
    finding
}

fn checks(results: &[&CheckResult]) -> Vec<String> {
    let lines =
        results.iter().map(|it| format!("`{}` on `{}`", it.request.action, it.request.resource));
    let mut lines = distinct(lines);
    if lines.len() > MOST_CHECKS + 1 {
        let rest = lines.split_off(MOST_CHECKS);
        lines.push(format!("and {}", words::count(rest.len(), "more check")));
    }
    lines.extend(
        results.first().and_then(|result| result.why.as_ref()).map(|why| format!("({why})")),
    );
    lines
}

/// Gives the finding the causes' places in the user's own files, their notes and their advice.
pub fn add_causes<'a>(finding: &mut Finding, causes: impl Iterator<Item = &'a Cause>) {
    for cause in causes {
        for (span, label) in cause.labels.iter().filter(|(span, _)| is_users(span)) {
            if let Some(statement) = cause.statement.as_ref().filter(|_| finding.labels.is_empty())
            {
                finding.in_statement(statement.statement());
            }
            if finding.labels.iter().all(|(known, _)| known != span) {
                finding.label(span, label);
            }
        }
        cause.notes.iter().for_each(|note| push_once(&mut finding.notes, note.clone()));
        cause.help.iter().for_each(|help| push_once(&mut finding.helps, help.clone()));
    }
    finding.helps.truncate(MOST_CHECKS + 1);
}

/// Whether `span` is in an input, rather than in a built-in policy.
pub fn is_users(span: &Span) -> bool {
    span.file().read_only() != Some(Origin::AwsManaged)
}

/// Whether all that is missing is a tag that the workload has never sent by itself, while nothing
/// says which tags the user has it add.
fn needs_own_tag(failure: &Failure<'_>, run: &Run<'_>) -> bool {
    let check = failure.results.first().and_then(|result| result.workload.as_ref());
    let check = check.filter(|check| !run.is_configured && check.variant.is_none());
    let Some(workload) = check.and_then(|check| workload::built_in(&check.name).ok()) else {
        return false;
    };
    // What has held since the oldest version is a remark on the tag, not a change to it.
    let oldest = workload.minors().first().copied();
    let is_users_tag = |key: &String| {
        key.contains("Tag/")
            && !key.contains("kubernetes.io/cluster/")
            && workload.changes_about(key).all(|change| Some(change.version) == oldest)
    };
    failure.causes().all(|cause| {
        matches!(cause.fault, Fault::KeyAbsent { similar: None, .. })
            && cause.key.as_ref().is_some_and(is_users_tag)
    })
}

/// Another role that trusts the service account which an object names, where nothing gives it either.
fn rival<'a>(installation: &'a Installation<'_>) -> Option<(&'a Identity, &'a str)> {
    let Installation { subject, link, workload, .. } = installation;
    let (own, account) = (subject.identity.as_ref()?, link.stated.as_deref()?);
    if !workload.aws_is_optional || link.binding.as_ref().is_some_and(|x| x.role_arn().is_some()) {
        return None;
    }
    let trust = own.trust.as_ref()?;
    let is_rival = |other: &NamedPolicy| {
        objects::trusts_account(&other.policy, account)
            && binding::trusted(&other.policy).eq(binding::trusted(&trust.policy))
    };
    let mut others = subject.inventory.roles().filter(|other| other.arn != own.arn);
    Some((others.find(|other| other.trust.iter().any(is_rival))?, account))
}

/// Another loose policy of the folder that spells out each missing action. A controller's policy
/// is often kept in several files, but nothing says that they belong together.
fn sibling<'a>(failure: &Failure<'_>, run: &'a Run<'_>) -> Option<&'a NamedPolicy> {
    let is_missing =
        |cause: &Cause| cause.fault == Fault::ActionMissing && cause.layer == Layer::Identity;
    if run.is_configured
        || run.installation.subject.identity.is_some()
        || !failure.causes().all(is_missing)
    {
        return None;
    }
    let group = &run.installation.subject.policies.first()?.group;
    let names =
        |named: &NamedPolicy, action: &str| named.policy.spells_out(&action.to_ascii_lowercase());
    // One that launches nodes itself is another controller's whole policy.
    let is_part = |named: &&NamedPolicy| {
        named.group != *group && !workload::launch_actions().any(|action| names(named, action))
    };
    let parts: Vec<_> = run.installation.subject.inventory.unattached().filter(is_part).collect();
    let sources = failure
        .results
        .iter()
        .map(|it| parts.iter().copied().find(|part| names(part, &it.request.action)));
    sources.collect::<Option<Vec<_>>>()?.first().copied()
}
