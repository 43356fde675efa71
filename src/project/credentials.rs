//! Which way a workload gets its role, and the keys that its session carries.

use std::sync::Arc;

use super::Stack;
use super::assume_role::{AssumeRole, SESSION_TAGS, providers};
use super::binding::{self, Binding, Mechanism, POD_IDENTITY};
use crate::iam::eval::{self, Context, Decision, KeyValue, Layers, Request, Unstated};
use crate::iam::policy::{Glob, Policy, Truth, same_text};
use crate::text::hole::{self, Kind};
use crate::text::{Flag, Remarks};
use crate::workload::{Actor, Check, Deployment, RunsAs, Workload};

/// Only the credentials that an instance gets from its metadata service carry these.
const INSTANCE_KEYS: [&str; 4] = [
    "ec2:RoleDelivery",
    "ec2:SourceInstanceARN",
    "aws:Ec2InstanceSourceVpc",
    "aws:Ec2InstanceSourcePrivateIPv4",
];

const TAG_SESSION: &str = "sts:TagSession";

const ASSOCIATED_ELSEWHERE: &str =
    "the role trusts Pod Identity, so an association for it is taken to exist outside the inputs";

pub struct Credentials {
    /// `None` if nothing in the inputs shows it.
    pub mechanism: Option<Mechanism>,
    /// `NAMESPACE/NAME`
    pub service_account: String,
    /// The checks that come before the first call, each with the policies it is held against.
    pub checks: Vec<(Request, Arc<Layers>)>,
    /// The keys that every later request carries.
    keys: Context,
    principal_tags_complete: bool,
    has_transitive_tags: bool,
}

/// What is known of a run when its credentials are worked out.
pub struct CredentialChain<'a> {
    pub stack: &'a Stack<'a>,
    pub workload: &'a Workload,
    pub deployment: &'a Deployment,
    pub binding: Option<&'a Binding>,
    /// As the user or the inputs name it.
    pub stated: Option<&'a str>,
    /// The version's default.
    pub usual: Option<&'a str>,
}

impl CredentialChain<'_> {
    pub fn credentials(&self, remarks: &mut Remarks) -> Credentials {
        let trust = self.stack.trust();
        let bound = self.binding.map(Binding::service_account);
        let known = bound.as_deref().or(self.stated);
        let from_trust = self.service_account_in(&trust).filter(|_| known.is_none());
        let open = || {
            format!(
                "{}/{}",
                hole::new(Kind::Name, "namespace"),
                hole::new(Kind::Name, binding::SERVICE_ACCOUNT)
            )
        };
        let service_account =
            known.or(from_trust.as_deref()).or(self.usual).map_or_else(open, str::to_owned);

        let attempts = self.mechanisms(&trust, known.is_some()).into_iter().map(|mechanism| {
            (mechanism, self.assume_role().checks(mechanism, &service_account, &trust))
        });
        let passes = |checks: &[(Request, Arc<Layers>)]| {
            checks.iter().all(|(request, layers)| eval::decide(layers, request) == Decision::Allow)
        };
        let (mechanism, checks) = attempts.min_by_key(|(_, checks)| !passes(checks)).unzip();
        let mechanism = mechanism.or_else(|| self.shown_by_policies(remarks));
        if mechanism == Some(Mechanism::Irsa) && known.is_none() && !trust.is_empty() {
            self.disclose_service_account(&service_account, from_trust.is_some(), remarks);
        }

        let is_trusted = trust.iter().any(|policy| binding::trusts_service(policy, POD_IDENTITY));
        if mechanism == Some(Mechanism::PodIdentity) && self.binding.is_none() && is_trusted {
            remarks.assume(ASSOCIATED_ELSEWHERE);
        }

        let mut keys = self.principal_tags(mechanism, &service_account);
        for key in self.absent_instance_keys(mechanism, remarks) {
            keys.set(key, KeyValue::Absent);
        }
        let identity = self.stack.subject.identity.as_ref();
        Credentials {
            mechanism,
            service_account,
            checks: checks.unwrap_or_default(),
            keys,
            has_transitive_tags: mechanism == Some(Mechanism::PodIdentity)
                && self.assume_role().sends_session_tags(),
            principal_tags_complete: mechanism.is_some()
                && identity.is_some_and(|identity| identity.tags.is_some()),
        }
    }

    fn principal_tags(&self, mechanism: Option<Mechanism>, service_account: &str) -> Context {
        let mut principal_tags = Context::default();
        let own_tags =
            self.stack.subject.identity.as_ref().and_then(|identity| identity.tags.as_ref());
        let has_session_tags =
            mechanism == Some(Mechanism::PodIdentity) && self.assume_role().sends_session_tags();
        for (key, value) in self
            .assume_role()
            .session_tags(service_account)
            .into_iter()
            .filter(|_| mechanism.is_some())
        {
            principal_tags.set(
                format!("aws:PrincipalTag/{key}"),
                if has_session_tags { KeyValue::one(value) } else { KeyValue::Absent },
            );
        }
        for (key, value) in own_tags
            .into_iter()
            .flatten()
            .filter(|(key, _)| !has_session_tags || !SESSION_TAGS.contains(&key.as_str()))
        {
            principal_tags.set_one(format!("aws:PrincipalTag/{key}"), value);
        }
        principal_tags
    }

    /// Those that a policy tests, if the pod has a role of its own.
    fn absent_instance_keys(
        &self,
        mechanism: Option<Mechanism>,
        remarks: &mut Remarks,
    ) -> Vec<&'static str> {
        let has_own_role =
            mechanism.map_or(self.workload.runs_as == RunsAs::Pod, |it| it != Mechanism::Node);
        let layers = self.stack.layers_for(&Request::new("", "*"));
        let is_tested = |key: &&str| {
            let statements = layers.policies().flat_map(|policy| &policy.statements);
            statements.flat_map(|it| &it.conditions).any(|it| it.key.eq_ignore_ascii_case(key))
        };
        let keys: Vec<_> =
            INSTANCE_KEYS.into_iter().filter(|_| has_own_role).filter(is_tested).collect();
        if let Some(key) = keys.first().filter(|_| mechanism.is_none()) {
            remarks.assume(Flag::Context.overrides(format!(
                "the pod has a role of its own and not the node's, so `{key}` is absent"
            )));
        }
        keys
    }

    /// The ways that could apply, the likeliest first.
    fn mechanisms(&self, trust: &[Arc<Policy>], account_is_known: bool) -> Vec<Mechanism> {
        let trusts = |prefix| trust.iter().any(|policy| binding::trusts_service(policy, prefix));
        let mut found = Vec::new();
        match self.deployment.actor {
            Some(Actor::AssumeRole) if self.deployment.token_of.is_some() => {
                return vec![Mechanism::Irsa];
            }
            // The request to assume it is one of the workload's own checks.
            Some(Actor::AssumeRole) => return found,
            Some(Actor::NodeRole) => return vec![Mechanism::Node],
            None => {}
        }
        match (self.workload.runs_as, self.binding) {
            (RunsAs::Cluster, _) => return vec![Mechanism::Cluster],
            (RunsAs::Node, _) | (_, Some(Binding::None(_))) => return vec![Mechanism::Node],
            (_, Some(Binding::PodIdentity(_))) => return vec![Mechanism::PodIdentity],
            (_, Some(Binding::Irsa(_))) => return vec![Mechanism::Irsa],
            (_, None) if trust.is_empty() => return found,
            (_, None) => {}
        }
        let federated = providers(trust).next().is_some();
        let for_another =
            self.service_account_in(trust).is_some_and(|account| !self.is_like_ours(&account));
        found.extend(trusts(POD_IDENTITY).then_some(Mechanism::PodIdentity));
        found.extend(federated.then_some(Mechanism::Irsa));
        if trusts("ec2.")
            && (found.is_empty() || !account_is_known || self.workload.runs_as == RunsAs::HostPod)
        {
            found.insert(if for_another { 0 } else { found.len() }, Mechanism::Node);
        }
        // A role that trusts none of these is tried the way that is usual today.
        let is_pod = self.usual.is_some() || account_is_known;
        found.extend((found.is_empty() && is_pod).then_some(Mechanism::PodIdentity));
        found
    }

    /// A policy that tests Pod Identity's session tags is meant for Pod Identity.
    fn shown_by_policies(&self, remarks: &mut Remarks) -> Option<Mechanism> {
        let mut uses_tags = false;
        for policy in &self.stack.layers_for(&Request::new("", "*")).identity {
            policy.tree.each_string(&mut |text, _| {
                let mut tags = text.match_indices('/').map(|(at, _)| text.split_at(at + 1));
                uses_tags |= tags.any(|(key, rest)| {
                    key.ends_with("PrincipalTag/")
                        && SESSION_TAGS.iter().any(|tag| rest.starts_with(tag))
                });
            });
        }
        uses_tags.then(|| {
            remarks.assume("the policy tests the tags of Pod Identity, so the role is taken to come that way; IRSA sets no such tags (pass the role's trust policy)");
            Mechanism::PodIdentity
        })
    }

    fn assume_role(&self) -> AssumeRole<'_> {
        AssumeRole { stack: self.stack, deployment: self.deployment, binding: self.binding }
    }

    fn is_like_ours(&self, account: &str) -> bool {
        let name = |account: &str| account.rsplit('/').next().unwrap_or_default().to_owned();
        hole::any_in(account)
            || account.contains(&self.workload.name)
            || self.usual.is_some_and(|usual| account.contains(&name(usual)))
    }

    /// The service account that the trust policy's `sub` conditions were written for.
    fn service_account_in(&self, trust: &[Arc<Policy>]) -> Option<String> {
        let patterns = trust.iter().flat_map(|policy| binding::trusted_accounts(policy));
        let usual: Vec<_> =
            self.usual.into_iter().chain(self.workload.service_accounts(None)).collect();
        let accounts = patterns.map(|pattern| {
            let pattern = pattern.replacen(':', "/", 1);
            let matching =
                usual.iter().find(|usual| Glob::new(&pattern).matches(usual) == Truth::Yes);
            matching.map_or_else(|| pattern.replace(['*', '?'], "x"), |usual| (*usual).to_owned())
        });
        accounts.min_by_key(|account| {
            (Some(account.as_str()) != self.usual, !self.is_like_ours(account))
        })
    }

    fn disclose_service_account(&self, account: &str, from_trust: bool, remarks: &mut Remarks) {
        let source = if from_trust {
            "is taken from the trust policy, so a mistake in it cannot be found there"
        } else {
            "is the usual one"
        };
        remarks.assume(
            Flag::Setting(binding::SERVICE_ACCOUNT.to_owned())
                .overrides(format!("the service account `{account}` {source}")),
        );
        if let Some(usual) = self.usual.filter(|usual| same_text(usual, account) == Truth::No) {
            remarks.note(format!("the role trusts `{account}`, but this version is usually installed as `{usual}`; check which yours is"));
        }
    }
}

impl Credentials {
    /// Makes the requests to assume the role ask for session tags.
    pub fn tag_session(&mut self, tags: &[(String, String)]) {
        if tags.is_empty() {
            return;
        }
        self.checks.iter_mut().for_each(|(request, _)| request.context.set_request_tags(tags));
        if let Some((request, layers)) = self.checks.first().cloned() {
            self.checks.push((Request { action: TAG_SESSION.to_owned(), ..request }, layers));
        }
    }

    /// Pod Identity's session tags pass on to any role that the pod assumes, which has to admit them.
    pub fn pass_on_tags(&self, checks: &mut Vec<Check>) {
        if !self.has_transitive_tags {
            return;
        }
        let is_tagged = |own: &Check| {
            let mut tagging = checks.iter().filter(|check| check.request.action == TAG_SESSION);
            tagging.any(|check| check.operation() == own.operation())
        };
        let assuming = checks
            .iter()
            .filter(|check| check.request.action == "sts:AssumeRole" && !is_tagged(check));
        let tagging = assuming.map(|check| Check {
            name: check.name.replace(&check.request.action, TAG_SESSION),
            request: Request { action: TAG_SESSION.to_owned(), ..check.request.clone() },
            why: Some("Pod Identity's session tags pass on to the assumed role".to_owned()),
            ..check.clone()
        });
        checks.extend(tagging.collect::<Vec<_>>());
    }

    /// Adds the session's keys to a request that does not state them.
    pub fn stamp(&self, request: &mut Request) {
        request.context.underlay(&self.keys);
        if let Unstated::UnknownIfSent { principal_tags_complete, .. } =
            &mut request.context.unstated
        {
            *principal_tags_complete |= self.principal_tags_complete;
        }
    }
}
