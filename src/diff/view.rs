//! The questions that together compare two versions of a subject.

use std::collections::BTreeSet;
use std::sync::{Arc, LazyLock};

use super::callers;
use super::organization::Level;
use super::pairing::Pair;
use super::subject::{Class, Compared};
use crate::iam::eval::{Caller, CallerKind, Layers};
use crate::iam::policy::arn::partition_of;
use crate::iam::policy::{Arn, Effect, Kind, Policy};
use crate::iam::sets::Requests;
use crate::input::Options;
use crate::text::{SourceFile, json};

static NO_ACCESS: LazyLock<Arc<Policy>> = LazyLock::new(|| {
    let mut policy = Policy::parse(FULL_ACCESS.tree.clone());
    policy.statements.clear();
    Arc::new(policy)
});

static FULL_ACCESS: LazyLock<Arc<Policy>> = LazyLock::new(|| Requests::default().as_policy());

const TRUST_ACTIONS: [&str; 4] =
    ["sts:AssumeRole*", "sts:TagSession", "sts:SetSourceIdentity", "sts:SetContext"];

/// The old and the new layers, as one kind of caller meets them.
pub struct View {
    pub layers: [Layers; 2],
    pub requests: Requests,
    /// Who the caller is is part of the answer.
    pub names_caller: bool,
}

/// What an identity or a set of policies may do, or what an organization's policy lets it do.
pub fn of_permissions(pair: Pair<'_, '_>) -> View {
    let class = pair.iter().flatten().next().map(|subject| subject.class);
    let layers = pair.map(|subject| {
        let policies = subject.map(Compared::documents).unwrap_or_default();
        let unlimited = Layers { identity: vec![Arc::clone(&FULL_ACCESS)], ..Layers::default() };
        let levels = || {
            let alone = subject.map(|subject| subject.policies.clone()).unwrap_or_default();
            match subject.and_then(|subject| subject.target.as_ref()) {
                Some(target) => target.levels.iter().rev().cloned().collect(),
                None => vec![Level { policies: alone, has_full_access: false }],
            }
        };
        match class {
            Some(Class::Scp) => {
                Layers { scp: levels().iter().map(scp_level).collect(), ..unlimited }
            }
            Some(Class::Rcp) => {
                Layers { rcp: levels().iter().map(Level::documents).collect(), ..unlimited }
            }
            _ => {
                let boundary =
                    subject.and_then(Compared::boundary).map(|named| Arc::clone(&named.policy));
                Layers {
                    identity: policies,
                    boundary: boundary.into_iter().collect(),
                    session: subject
                        .into_iter()
                        .flat_map(Compared::session_policies)
                        .map(|named| Arc::clone(&named.policy))
                        .collect(),
                    ..Layers::default()
                }
            }
        }
    });
    let arns = pair.iter().flatten().map(|subject| subject.identity.map(|it| it.arn.as_str()));
    let arns: Vec<_> = arns.collect();
    let own = arns.iter().rev().flatten().find_map(|arn| Caller::parse(arn));
    let any_such_caller = own.is_none() || arns.first() != arns.last();
    // With a known account, `simulate` too takes the caller to be some role in it.
    let options = pair.iter().flatten().map(|subject| &subject.environment.options).next_back();
    let some_role = options.and_then(|Options { partition, region, account, .. }| {
        let partition =
            partition.as_deref().unwrap_or(partition_of(region.as_deref().unwrap_or_default()));
        Caller::parse(&format!("arn:{partition}:iam::{}:role/some-role", account.as_ref()?))
    });
    let requests = Requests { caller: own.or(some_role), any_such_caller, ..Requests::default() };
    View { layers, requests, names_caller: false }
}

/// A level must have an Allow, so one whose policies only deny has AWS's default beside them.
fn scp_level(level: &Level<'_>) -> Vec<Arc<Policy>> {
    let mut policies = level.documents();
    let mut statements = policies.iter().flat_map(|policy| &policy.statements);
    if level.has_full_access || !statements.any(|each| each.effect == Some(Effect::Allow)) {
        policies.push(Arc::clone(&FULL_ACCESS));
    }
    policies
}

/// Who may use a resource with these policies. `arns` are its names, where they are known.
///
/// Views in which the caller needs no policy of its own come first, as their witnesses stand alone.
pub fn of_resource(policies: [Option<&Arc<Policy>>; 2], kind: Kind, arns: &[&str]) -> Vec<View> {
    let both: Vec<_> = policies.into_iter().flatten().cloned().collect();
    let owner = owner(arns, &both);
    let actions = match kind {
        Kind::Trust => &TRUST_ACTIONS[..],
        Kind::Key => &["kms:*"],
        _ => &[],
    };
    let scope = Requests {
        any_such_caller: true,
        actions: actions.iter().map(|action| (*action).to_owned()).collect(),
        resources: arns
            .iter()
            .map(|arn| extent(arn))
            .collect::<Option<Vec<_>>>()
            .unwrap_or_default()
            .concat(),
        ..Requests::default()
    };
    let callers = callers::all(&both, owner);
    let mut views = Vec::new();
    for has_own_access in [false, true] {
        let needs_policies =
            |caller: &Caller| caller.is_in_an_account() && caller.kind != CallerKind::Root;
        for caller in callers.iter().filter(|caller| !has_own_access || needs_policies(caller)) {
            for owner in owners(owner, caller) {
                let requests = Requests { caller: Some(caller.clone()), owner, ..scope.clone() };
                views.push(View {
                    layers: policies.map(|policy| layers(policy, kind, has_own_access)),
                    requests,
                    names_caller: true,
                });
            }
        }
    }
    views
}

/// What KMS gives a key that has no policy of its own: its account's identity policies decide.
pub fn default_key_policy(key: &str) -> Option<Arc<Policy>> {
    let Arn { partition, account, .. } = Arn::parse(key)?;
    let statement = r#"{"Version": "2012-10-17", "Statement": {"Effect": "Allow", "Action": "kms:*", "Resource": "*", "Principal": {"AWS": "ROOT"}}}"#;
    let mut tree =
        json::parse(&SourceFile::aws_managed("the default key policy", statement)).ok()?;
    tree.edit_strings(&mut |text| {
        *text = text.replace("ROOT", &format!("arn:{partition}:iam::{account}:root"))
    });
    Some(Arc::new(Policy::parse(tree)))
}

fn layers(policy: Option<&Arc<Policy>>, kind: Kind, has_own_access: bool) -> Layers {
    let identity = Vec::from_iter(has_own_access.then(|| Arc::clone(&FULL_ACCESS)));
    // A role or key without a policy is closed to everyone, and any other resource is not.
    let closed = matches!(kind, Kind::Trust | Kind::Key).then(|| &*NO_ACCESS);
    let policy = policy.or(closed).cloned().into_iter().collect();
    match kind {
        Kind::Endpoint => Layers { identity, endpoint: policy, ..Layers::default() },
        _ => Layers { identity, resource: policy, complete: true, ..Layers::default() },
    }
}

/// The one account that the resource's ARN names, or else that the policies' resources do.
fn owner<'a>(arns: &[&'a str], policies: &'a [Arc<Policy>]) -> Option<&'a str> {
    let statements = policies.iter().flat_map(|policy| &policy.statements);
    let listed = statements.flat_map(|each| &each.resources).flat_map(|clause| &clause.items);
    let listed = listed.map(|item| item.text.as_str()).filter(|_| arns.is_empty());
    let accounts = arns.iter().copied().chain(listed).filter_map(Arn::parse).map(|arn| arn.account);
    let accounts: BTreeSet<_> =
        accounts.filter(|id| !id.is_empty() && !id.contains(['*', '?', '$'])).collect();
    accounts.first().copied().filter(|_| accounts.len() == 1)
}

/// Where the owner is not known, the caller may be outside its account or inside.
fn owners(known: Option<&str>, caller: &Caller) -> Vec<Option<String>> {
    let elsewhere = if caller.account == "111122223333" { "444455556666" } else { "111122223333" };
    match known {
        Some(owner) => vec![Some(owner.to_owned())],
        None if caller.is_in_an_account() => {
            vec![Some(elsewhere.to_owned()), Some(caller.account.clone())]
        }
        None => vec![None],
    }
}

/// The ARNs that a policy on `arn` has a say over, where that is certain.
fn extent(arn: &str) -> Option<Vec<String>> {
    let parsed = Arn::parse(arn)?;
    match parsed.service {
        "s3" if parsed.account.is_empty() => Some(vec![arn.to_owned(), format!("{arn}/*")]),
        "iam" | "kms" | "sns" | "sqs" => Some(vec![arn.to_owned()]),
        _ => None,
    }
}
