//! The paste shows that a pod did not get its role. The wiring analysis finds the line.

use std::sync::{Arc, LazyLock};

use super::{Answer, Paste, Program, caller};
use crate::iam::eval::{Caller, Decision};
use crate::input::inventory::Identity;
use crate::project::binding::{self, Binding, SERVICE_ACCOUNT, ServiceAccountLink};
use crate::project::wiring::{GET_ITS_ROLE, Problem};
use crate::project::{Installation, Session, Subject, recognise};
use crate::simulate::CheckResult;
use crate::simulate::run::Runner;
use crate::text::Gap;
use crate::workload::{RunsAs, Selection, Workload};

/// Stands for a program that has no workload file.
static ANY_POD: LazyLock<Option<Arc<Workload>>> = LazyLock::new(|| {
    toml::from_str("version = 1\nname = 'pod'\ntitle = 'the pod'\noperation = []")
        .ok()
        .map(Arc::new)
});

/// What keeps the pod from any credentials.
pub fn without_credentials(paste: &Paste<'_>, program: Option<&Program>) -> Answer {
    gather(&installations(paste, program, None), |installation| {
        let sessions = installation.sessions().unwrap_or_default().into_iter();
        sessions.flat_map(|session| with_fallback(installation, session)).collect()
    })
}

/// What makes the pod ask STS for the wrong role, or with a token from the wrong issuer.
pub fn of_token(
    paste: &Paste<'_>,
    program: Option<&Program>,
    subject: Option<&Subject<'_>>,
) -> Answer {
    gather(&installations(paste, program, subject), |installation| {
        let Ok(mut session) = installation.own_session() else { return Vec::new() };
        match installation.link.binding {
            Some(Binding::Irsa(_)) => {}
            None => session.problems.retain(|problem| problem.is_stated),
            Some(_) => session.problems.clear(),
        }
        results(installation, &session)
    })
}

/// Why a pod that has a role of its own in the inputs called as the node's role, `caller`.
pub fn on_the_node(paste: &Paste<'_>, program: Option<&Program>, caller: &Caller) -> Answer {
    let mut all = installations(paste, program, None);
    all.retain(|installation| {
        let role = installation.subject.identity.as_ref();
        installation.workload.runs_as != RunsAs::Node
            && role.is_some_and(|role| {
                binding::trusts_pods(role) && !caller::may_be(role, &caller.name)
            })
    });
    gather(&all, |installation| {
        let Ok(mut session) = installation.own_session() else { return Vec::new() };
        session.problems.retain(|problem| problem.phrase == GET_ITS_ROLE);
        if session.problems.is_empty() {
            session
                .problems
                .extend(unannotated(installation).or_else(|| unused_role(installation, caller)));
        }
        results(installation, &session)
    })
}

fn unused_role(installation: &Installation<'_>, caller: &Caller) -> Option<Problem> {
    let role = installation.subject.identity.as_ref()?;
    let reason = format!(
        "it called with the node's role, `{}`, and so did not get `{}`",
        caller.name,
        role.label()
    );
    let remedy = "see that the pod runs under the service account that has the role, replace a pod that started before it \
        had, and upgrade a program whose SDK is too old for it; do not widen the node role";
    let place = installation.link.binding.as_ref().map_or(&role.span, Binding::span);
    Some(Problem::missing(GET_ITS_ROLE, Gap::new(reason, place).with_remedy(remedy)))
}

fn with_fallback(installation: &Installation<'_>, mut session: Session<'_>) -> Vec<CheckResult> {
    if session.is_fallback {
        session.problems.splice(..0, unannotated(installation));
    }
    results(installation, &session)
}

fn unannotated(installation: &Installation<'_>) -> Option<Problem> {
    let binding =
        installation.link.binding.as_ref().filter(|binding| binding.role_arn().is_none())?;
    let role = installation.subject.identity.as_ref()?;
    let reason = format!(
        "no annotation or Pod Identity association gives `{}` to `{}`",
        role.label(),
        binding.service_account()
    );
    let remedy =
        format!("annotate it with `eks.amazonaws.com/role-arn: {}`, and replace the pod", role.arn);
    Some(Problem::missing(GET_ITS_ROLE, Gap::new(reason, binding.span()).with_remedy(remedy)))
}

fn results(installation: &Installation<'_>, session: &Session<'_>) -> Vec<CheckResult> {
    let mut results = Runner(session).problems(installation, None);
    results.retain(|result| {
        result.problem.as_ref().is_some_and(|problem| problem.phrase == GET_ITS_ROLE)
    });
    results
}

/// A fault is the likely cause only if the paste can be about no installation that is without one.
fn gather(
    all: &[Installation<'_>],
    faults: impl Fn(&Installation<'_>) -> Vec<CheckResult>,
) -> Answer {
    let found: Vec<_> = all.iter().map(faults).collect();
    let is_likely = found.iter().all(|faults| !faults.is_empty());
    let mut answer = Answer::default();
    for (installation, mut faults) in all.iter().zip(found).filter(|(_, faults)| !faults.is_empty())
    {
        if is_likely {
            faults.iter_mut().for_each(make_likely);
        }
        answer.simulation.results.extend(faults);
        answer.simulation.remarks.assumptions.extend(installation.subject.assumption.clone());
    }
    answer
}

/// Takes a fault in the wiring for the cause, since the paste shows its effect.
pub fn make_likely(result: &mut CheckResult) {
    result.decision = Decision::ImplicitDeny;
    for cause in &mut result.causes {
        if let Some((_, label)) = cause.labels.first_mut() {
            label.clone_from(&cause.message);
        }
        cause.call_likely();
    }
}

/// The program's, or with no program, one for each role that the inputs have for pods.
fn installations<'a>(
    paste: &Paste<'a>,
    program: Option<&Program>,
    subject: Option<&Subject<'a>>,
) -> Vec<Installation<'a>> {
    if let Some(Program { selection, setup, .. }) = program {
        return match subject {
            Some(subject) => vec![Installation::new(subject.clone(), setup.clone(), selection)],
            None => Installation::all(paste.inventory, setup, selection).unwrap_or_default(),
        };
    }
    let Some(workload) = ANY_POD.clone() else { return Vec::new() };
    let selection = Selection { workload, versions: Vec::new(), notes: Vec::new() };
    let subjects = match subject {
        Some(subject) => vec![subject.clone()],
        None if paste.setup.role.is_some() => {
            caller::chosen(paste, paste.setup, None).unwrap_or_default()
        }
        None => roles_of_pods(paste)
            .into_iter()
            .map(|role| Subject::of_identity(paste.inventory, role))
            .collect(),
    };
    let installation = |subject: Subject<'a>| {
        let mut setup = paste.setup.clone();
        let account =
            service_account(&subject, paste).map(|account| (SERVICE_ACCOUNT.to_owned(), account));
        setup.settings.splice(..0, account);
        Installation::new(subject, setup, &selection)
    };
    subjects.into_iter().map(installation).collect()
}

fn roles_of_pods<'a>(paste: &Paste<'a>) -> Vec<&'a Identity> {
    let own: Vec<_> = paste.inventory.roles().filter(|role| binding::trusts_pods(role)).collect();
    if own.is_empty() { recognise::node_roles(paste.inventory) } else { own }
}

/// The one that is given the role, or else the one that the role trusts.
fn service_account(subject: &Subject<'_>, paste: &Paste<'_>) -> Option<String> {
    if let Some(binding) = ServiceAccountLink::of(subject, paste.setup, None).binding {
        return Some(binding.service_account());
    }
    let trust = subject.identity.as_ref()?.trust.as_ref()?;
    let trusted =
        binding::trusted_accounts(&trust.policy).find(|account| !account.contains('*'))?;
    Some(trusted.replacen(':', "/", 1))
}
