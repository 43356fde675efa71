//! Which of the cluster's objects a role serves, and the runs that they cause.

use super::Subject;
use super::binding::{self, SERVICE_ACCOUNT};
use crate::iam::policy::{Glob, Policy, Truth, same_text};
use crate::input::inventory::{ClusterObject, Inventory, ObjectCredentials, WorkloadFacts};
use crate::text::{Located, Remarks, distinct, words};
use crate::workload::{Actor, Workload};

const MOST_NAMED: usize = 3;

/// Whether the inputs show that the workload calls AWS.
pub fn is_in_use(inventory: &Inventory, workload: &Workload) -> bool {
    let mut all = inventory.cluster.workloads.iter();
    all.any(|facts| {
        facts.workload == workload.name
            && facts
                .object
                .as_ref()
                .map_or(!workload.aws_is_optional, |object| !object.is_tentative)
    })
}

/// The service accounts that objects name instead of the pod's own.
pub fn service_accounts<'a>(inventory: &'a Inventory, workload: &Workload) -> Vec<&'a str> {
    let own = inventory.cluster.workloads.iter().filter(|facts| facts.workload == workload.name);
    distinct(own.filter_map(account_of))
}

fn account_of(facts: &WorkloadFacts) -> Option<&str> {
    match &facts.object.as_ref()?.credentials {
        ObjectCredentials::ServiceAccount(account) => Some(account),
        ObjectCredentials::OfPod | ObjectCredentials::Token(_) | ObjectCredentials::Own => None,
    }
}

pub fn token_of(facts: &WorkloadFacts) -> Option<&String> {
    match &facts.object.as_ref()?.credentials {
        ObjectCredentials::Token(account) => Some(account),
        _ => None,
    }
}

/// The role that an object gets with a service account's token, with no help from the pod's role.
pub fn role_by_token(facts: &WorkloadFacts) -> Option<&str> {
    token_of(facts)?;
    let (_, role) = facts.settings.iter().find(|(name, _)| name == Actor::AssumeRole.setting())?;
    Some(&role.value)
}

/// The service account with whose token an object gets the subject's role.
pub fn token_for(subject: &Subject<'_>, workload: &Workload) -> Option<String> {
    let role = subject.identity.as_ref()?;
    let is_for_role =
        |facts: &&WorkloadFacts| role_by_token(facts).is_some_and(|arn| role.is_at(arn));
    token_of(subject.facts(workload).find(is_for_role)?).cloned()
}

/// The service accounts that objects name, and that lead to no role of the inputs.
pub fn accounts_without_role<'a>(inventory: &'a Inventory, workload: &Workload) -> Vec<&'a str> {
    let mut accounts = service_accounts(inventory, workload);
    accounts.retain(|account| {
        let bindings = binding::bindings(inventory, Some(account), workload);
        let mut arns = bindings.iter().filter_map(binding::Binding::role_arn);
        let mut trusts = inventory.roles().flat_map(|role| &role.trust);
        arns.all(|arn| inventory.roles_at(arn).is_empty())
            && !trusts.any(|trust| trusts_account(&trust.policy, account))
    });
    accounts
}

/// Each object as one run, after the object that it refers to. One that others refer to is run with them.
pub fn runs<'a>(all: &[&'a WorkloadFacts]) -> Vec<Vec<&'a WorkloadFacts>> {
    let objects = all.iter().filter_map(|&facts| Some((facts, facts.object.as_ref()?)));
    let (users, others): (Vec<_>, Vec<_>) =
        objects.partition(|(_, object)| object.refers_to.is_some());
    let mut runs = Vec::new();
    for (facts, object) in others {
        let before = runs.len();
        let own = users.iter().filter(|(_, user)| refers_to(user, object));
        runs.extend(own.map(|&(user, _)| vec![facts, user]));
        if runs.len() == before {
            runs.push(vec![facts]);
        }
    }
    runs
}

fn refers_to(user: &ClusterObject, other: &ClusterObject) -> bool {
    let namespaces = user.namespace.as_ref().zip(other.namespace.as_ref());
    user.refers_to.as_ref().is_some_and(|(kind, name)| *kind == other.kind && *name == other.name)
        && (other.kind.starts_with("Cluster")
            || namespaces.is_none_or(|(one, other)| same_text(one, other) != Truth::No))
}

/// Leaves the subject the objects that use its role, and says which of the rest no role is tried for.
pub fn keep_own(subject: &mut Subject<'_>, workload: &Workload, remarks: &mut Remarks) {
    note_untried(subject, workload, remarks);
    let mut served = service_accounts(&subject.inventory, workload);
    served.retain(|account| has_role_of(subject, workload, account));
    let of_pod = binding::stated_service_account_in(&subject.inventory, workload);
    let of_pod = binding::bindings(&subject.inventory, of_pod, workload);
    let is_pods = served.is_empty()
        || subject.identity.is_none()
        || of_pod.iter().any(|binding| binding::gives(binding, subject));
    let gives_role = |facts: &WorkloadFacts| {
        let arn = facts.release.as_ref().and_then(|release| release.role_arn.as_deref());
        arn.is_some_and(|arn| subject.is_at(arn))
    };
    let given = subject.facts(workload).filter(|facts| gives_role(facts));
    let given: Vec<_> = given.filter_map(account_of_release).collect();
    let is_others = |facts: &WorkloadFacts| {
        if facts.workload != workload.name {
            return false;
        }
        // What needs no AWS is often installed twice, with a role for only one of the releases.
        if workload.aws_is_optional && !given.is_empty() && !gives_role(facts) {
            let differs = |own| given.iter().all(|other| same_text(own, other) == Truth::No);
            if account_of_release(facts).is_some_and(differs) {
                return true;
            }
        }
        // A role that the inputs define has an installation of its own.
        let own_role = facts.cluster_role.as_deref().or(role_by_token(facts));
        if own_role
            .is_some_and(|arn| !subject.is_at(arn) && !subject.inventory.roles_at(arn).is_empty())
        {
            return true;
        }
        let Some(object) = &facts.object else { return false };
        match &object.credentials {
            ObjectCredentials::OfPod => !is_pods && object.refers_to.is_none(),
            ObjectCredentials::ServiceAccount(account) => !served.contains(&account.as_str()),
            ObjectCredentials::Token(_) => false,
            ObjectCredentials::Own => true,
        }
    };
    if is_pods && !subject.facts(workload).any(is_others) {
        return;
    }
    let mut kept = subject.inventory.cluster.workloads.clone();
    kept.retain(|facts| !is_others(facts));
    if !is_pods {
        run_as_named_account(&mut kept, workload);
    }
    subject.inventory.to_mut().cluster.workloads = kept;
}

fn account_of_release(facts: &WorkloadFacts) -> Option<&str> {
    facts.release.as_ref()?;
    let (_, account) = facts.settings.iter().rfind(|(name, _)| name == SERVICE_ACCOUNT)?;
    Some(&account.value)
}

/// The role then comes by the service account that an object names, and not by the release's.
fn run_as_named_account(all: &mut [WorkloadFacts], workload: &Workload) {
    for facts in all.iter_mut().filter(|facts| facts.workload == workload.name) {
        facts.settings.retain(|(name, _)| name != SERVICE_ACCOUNT);
        facts.release.iter_mut().for_each(|release| release.role_arn = None);
        if let Some(account) = account_of(facts) {
            let account = Located { value: account.to_owned(), span: facts.span.clone() };
            facts.settings.push((SERVICE_ACCOUNT.to_owned(), account));
        }
    }
}

/// By an annotation, or else by the role's trust policy.
fn has_role_of(subject: &Subject<'_>, workload: &Workload, account: &str) -> bool {
    let Some(role) = &subject.identity else { return true };
    let bindings = binding::bindings(&subject.inventory, Some(account), workload);
    if bindings.iter().any(|binding| binding.role_arn().is_some()) {
        return bindings.iter().any(|binding| binding::gives(binding, subject));
    }
    role.trust.iter().any(|trust| trusts_account(&trust.policy, account))
}

pub fn trusts_account(trust: &Policy, account: &str) -> bool {
    let account = account.replacen('/', ":", 1);
    let name = |text: &str| text.rsplit(':').next().map(str::to_owned);
    binding::trusted_accounts(trust).any(|pattern| match Glob::new(pattern).matches(&account) {
        Truth::Yes => true,
        Truth::Unknown => name(pattern) == name(&account),
        Truth::No => false,
    })
}

fn note_untried(subject: &Subject<'_>, workload: &Workload, remarks: &mut Remarks) {
    let inventory = &*subject.inventory;
    let objects: Vec<_> = subject.facts(workload).flat_map(|facts| &facts.object).collect();
    let referable: Vec<_> = objects.iter().filter(|object| object.refers_to.is_none()).collect();
    let mut unserved = accounts_without_role(inventory, workload);
    unserved.retain(|_| subject.identity.is_some());
    let reason = |object: &ClusterObject| match (&object.credentials, &object.refers_to) {
        (ObjectCredentials::Own, _) => {
            Some("other credentials than the role's are used".to_owned())
        }
        (ObjectCredentials::ServiceAccount(account), _) if unserved.contains(&account.as_str()) => {
            Some(format!("the role of `{account}` is not in the inputs"))
        }
        (_, Some((kind, name))) if !referable.iter().any(|other| refers_to(object, other)) => {
            Some(format!("`{kind}/{name}` is not AWS's or not in the inputs"))
        }
        _ => None,
    };
    let untried: Vec<_> =
        objects.iter().filter_map(|object| Some((reason(object)?, object))).collect();
    for why in distinct(untried.iter().map(|(why, _)| why)) {
        let alike = untried.iter().filter(|(other, _)| other == why);
        let names = distinct(alike.map(|(_, object)| format!("{}/{}", object.kind, object.name)));
        let names = words::quoted_some(names, MOST_NAMED, "and");
        remarks.note(format!("not tried, because {why}: {names}"));
    }
}
