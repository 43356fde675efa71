//! How a workload gets its role: the checks on the trust policy, and the tags that its session carries.

use std::sync::Arc;

use super::binding::{self, Binding, POD_IDENTITY};
use super::{Simulation, Stack};
use crate::catalog;
use crate::eval::{
    self, Caller, CallerKind, Context, Decision, KeyValue, Layers, Request, Unstated,
};
use crate::policy::{Arn, Effect, Glob, Policy, PrincipalPattern, Truth, same_text};
use crate::source::hole::{self, Kind};
use crate::workload::{Deployment, RunsAs, Workload};

pub const SUBJECT_PREFIX: &str = "system:serviceaccount:";
const SESSION_TAGS: [&str; 6] = [
    "eks-cluster-arn",
    "eks-cluster-name",
    "kubernetes-namespace",
    "kubernetes-service-account",
    "kubernetes-pod-name",
    "kubernetes-pod-uid",
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mechanism {
    PodIdentity,
    Irsa,
    Node,
}

pub struct Credentials {
    /// `None` if nothing in the inputs shows it.
    pub mechanism: Option<Mechanism>,
    /// `NAMESPACE/NAME`
    pub service_account: String,
    /// The checks that come before the first call, each with the policies it is held against.
    pub checks: Vec<(Request, Arc<Layers>)>,
    /// The keys that every later request carries.
    principal_tags: Context,
    principal_tags_complete: bool,
}

/// What is known of a run when its credentials are worked out.
pub struct Inquiry<'a> {
    pub stack: &'a Stack<'a>,
    pub workload: &'a Workload,
    pub deployment: &'a Deployment,
    pub binding: Option<&'a Binding>,
    /// As the user or the inputs name it.
    pub stated: Option<&'a str>,
    /// The version's default.
    pub usual: Option<&'a str>,
}

impl Inquiry<'_> {
    pub fn credentials(&self, simulation: &mut Simulation) -> Credentials {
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
            (mechanism, self.handover().checks(mechanism, &service_account, &trust))
        });
        let passes = |checks: &[(Request, Arc<Layers>)]| {
            checks.iter().all(|(request, layers)| eval::decide(layers, request) == Decision::Allow)
        };
        let (mechanism, checks) = attempts.min_by_key(|(_, checks)| !passes(checks)).unzip();
        let mechanism = mechanism.or_else(|| self.shown_by_policies(simulation));
        if mechanism == Some(Mechanism::Irsa) && known.is_none() && !trust.is_empty() {
            self.disclose_service_account(&service_account, from_trust.is_some(), simulation);
        }

        let mut principal_tags = Context::default();
        let own_tags =
            self.stack.subject.identity.as_ref().and_then(|identity| identity.tags.as_ref());
        let has_session_tags =
            mechanism == Some(Mechanism::PodIdentity) && self.handover().sends_session_tags();
        for (key, value) in self
            .handover()
            .session_tags(&service_account)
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
        let principal_tags_complete = mechanism.is_some() && own_tags.is_some();
        Credentials {
            mechanism,
            service_account,
            checks: checks.unwrap_or_default(),
            principal_tags,
            principal_tags_complete,
        }
    }

    /// The ways that could apply, the likeliest first.
    fn mechanisms(&self, trust: &[Arc<Policy>], account_is_known: bool) -> Vec<Mechanism> {
        let trusts = |prefix| trust.iter().any(|policy| binding::trusts_service(policy, prefix));
        let mut found = Vec::new();
        match (self.workload.runs_as, self.binding) {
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
    fn shown_by_policies(&self, simulation: &mut Simulation) -> Option<Mechanism> {
        let mut uses_tags = false;
        for policy in &self.stack.layers_for(&Request::new("", "*")).identity {
            policy.tree.each_string(&mut |text, _| {
                uses_tags |= text
                    .split("PrincipalTag/")
                    .skip(1)
                    .any(|rest| SESSION_TAGS.iter().any(|tag| rest.starts_with(tag)));
            });
        }
        uses_tags.then(|| {
            simulation.assume("the policy tests the tags of Pod Identity, so the role is taken to come that way; IRSA sets no such tags (pass the role's trust policy)");
            Mechanism::PodIdentity
        })
    }

    fn handover(&self) -> Handover<'_> {
        Handover { stack: self.stack, deployment: self.deployment, binding: self.binding }
    }

    fn is_like_ours(&self, account: &str) -> bool {
        let name = |account: &str| account.rsplit('/').next().unwrap_or_default().to_owned();
        hole::any_in(account)
            || account.contains(&self.workload.name)
            || self.usual.is_some_and(|usual| account.contains(&name(usual)))
    }

    /// The service account that the trust policy's `sub` conditions were written for.
    fn service_account_in(&self, trust: &[Arc<Policy>]) -> Option<String> {
        let statements = trust
            .iter()
            .flat_map(|policy| &policy.statements)
            .filter(|it| it.effect == Some(Effect::Allow));
        let conditions = statements
            .flat_map(|it| &it.conditions)
            .filter(|it| it.lookup.ends_with(":sub") && !it.operator.negated);
        let patterns = conditions
            .flat_map(|condition| &condition.values)
            .filter_map(|item| item.text.strip_prefix(SUBJECT_PREFIX));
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

    fn disclose_service_account(
        &self,
        account: &str,
        from_trust: bool,
        simulation: &mut Simulation,
    ) {
        let source = if from_trust {
            "is taken from the trust policy, so a mistake in it cannot be found there"
        } else {
            "is the usual one"
        };
        simulation.assume(format!(
            "the service account `{account}` {source} (--set service-account=NAMESPACE/NAME)"
        ));
        if let Some(usual) = self.usual.filter(|usual| same_text(usual, account) == Truth::No) {
            simulation.note(format!("the role trusts `{account}`, but this version is usually installed as `{usual}`; check which yours is"));
        }
    }
}

/// How a role is handed to a pod or an instance, whatever runs there.
pub struct Handover<'a> {
    pub stack: &'a Stack<'a>,
    pub deployment: &'a Deployment,
    pub binding: Option<&'a Binding>,
}

impl Handover<'_> {
    fn sends_session_tags(&self) -> bool {
        !matches!(self.binding, Some(Binding::PodIdentity(link)) if !link.session_tags)
    }

    fn session_tags(&self, service_account: &str) -> Vec<(String, String)> {
        let (namespace, name) = service_account.split_once('/').unwrap_or_default();
        let pod = |what| hole::new(Kind::Generated, what);
        let values = [
            self.cluster_arn(),
            self.deployment.cluster.clone(),
            namespace.to_owned(),
            name.to_owned(),
            pod("pod name"),
            pod("pod uid"),
        ];
        SESSION_TAGS.map(str::to_owned).into_iter().zip(values).collect()
    }

    fn cluster_arn(&self) -> String {
        let place = &self.deployment.place;
        format!(
            "arn:{}:eks:{}:{}:cluster/{}",
            place.partition, place.region, place.account, self.deployment.cluster
        )
    }

    /// Nothing is checked where the trust policy is not in the inputs.
    pub fn checks(
        &self,
        mechanism: Mechanism,
        service_account: &str,
        trust: &[Arc<Policy>],
    ) -> Vec<(Request, Arc<Layers>)> {
        let Some(role) = self.stack.caller.as_ref().filter(|_| !trust.is_empty()) else {
            return Vec::new();
        };
        let place = &self.deployment.place;
        let mut context = Context::new(Unstated::UnknownIfSent {
            request_tags_complete: true,
            resource_tags_complete: false,
            principal_tags_complete: true,
        });
        context.set_one("aws:RequestedRegion", &place.region);
        let mut actions = vec!["sts:AssumeRole"];
        let caller = match mechanism {
            Mechanism::Node => self.ec2_principal(trust),
            Mechanism::PodIdentity => {
                context.set_one("aws:SourceArn", self.cluster_arn());
                context.set_one("aws:SourceAccount", &place.account);
                if self.sends_session_tags() {
                    context.set_request_tags(&self.session_tags(service_account));
                    actions.push("sts:TagSession");
                }
                Caller::parse(POD_IDENTITY)
            }
            Mechanism::Irsa => {
                let provider = self.provider(trust);
                context.set_one(format!("{}:aud", provider.name), "sts.amazonaws.com");
                context.set_one(
                    format!("{}:sub", provider.name),
                    format!("{SUBJECT_PREFIX}{}", service_account.replacen('/', ":", 1)),
                );
                actions = vec!["sts:AssumeRoleWithWebIdentity"];
                Some(provider)
            }
        };
        let guardrails = self.stack.layers_for(&Request::new("", "*"));
        let step = |caller: &Option<Caller>, role: &str, layers: Layers| {
            let layers = Arc::new(Layers {
                scp: guardrails.scp.clone(),
                rcp: guardrails.rcp.clone(),
                ..layers
            });
            let request = |action: &&str| Request {
                caller: caller.clone(),
                context: context.clone(),
                ..Request::new(*action, role)
            };
            actions.iter().map(|action| (request(action), Arc::clone(&layers))).collect::<Vec<_>>()
        };
        let own = Layers { resource: trust.to_vec(), ..Layers::default() };
        let Some(first) = self.first_of_chain() else { return step(&caller, &role.arn, own) };
        let of = |named: &Option<crate::inventory::NamedPolicy>| {
            named.iter().map(|named| Arc::clone(&named.policy)).collect()
        };
        let chained = Layers {
            identity: super::subject::documents(&first.policies),
            boundary: of(&first.boundary),
            ..own
        };
        let first_step =
            step(&caller, &first.arn, Layers { resource: of(&first.trust), ..Layers::default() });
        [first_step, step(&Caller::parse(&first.arn), &role.arn, chained)].concat()
    }

    /// The role that Pod Identity assumes on the way to a target role.
    fn first_of_chain(&self) -> Option<&crate::inventory::Identity> {
        let Some(Binding::PodIdentity(link)) = self.binding else { return None };
        link.target_role_arn.as_ref()?;
        binding::roles_at(&self.stack.subject.inventory, &link.role_arn).first().copied()
    }

    /// China takes both names of EC2.
    fn ec2_principal(&self, trust: &[Arc<Policy>]) -> Option<Caller> {
        let regional = format!("ec2.{}", catalog::dns_suffix(&self.deployment.place.partition)?);
        let is_trusted = trust.iter().any(|policy| binding::trusts_service(policy, &regional));
        Caller::parse(if is_trusted { &regional } else { "ec2.amazonaws.com" })
    }

    /// The cluster's OIDC provider: the one that the trust policy names, unless the inputs rule it out.
    fn provider(&self, trust: &[Arc<Policy>]) -> Caller {
        let defined: Vec<_> = self
            .stack
            .subject
            .inventory
            .resources
            .iter()
            .map(|arn| arn.value.as_str())
            .filter(|arn| is_eks_provider(arn))
            .collect();
        let possible = |arn: &&str| {
            defined.is_empty() || defined.iter().any(|defined| same_text(defined, arn) != Truth::No)
        };
        let named = providers(trust)
            .filter(possible)
            .find(|arn| is_eks_provider(arn) || (hole::any_in(arn) && !arn.contains("github")));
        let named = named.or_else(|| {
            providers(trust)
                .filter(possible)
                .find(|arn| arn.contains(":oidc-provider/") && !arn.contains("github"))
        });
        let place = &self.deployment.place;
        let made_up = || {
            let issuer = format!(
                "oidc.eks.{}.amazonaws.com/id/{}",
                place.region,
                hole::new(Kind::Name, "issuer id")
            );
            format!("arn:{}:iam::{}:oidc-provider/{issuer}", place.partition, place.account)
        };
        let arn = named.or(defined.first().copied()).map_or_else(made_up, str::to_owned);
        let from_arn = arn.split_once(":oidc-provider/").map(|(_, issuer)| issuer);
        // Where the issuer is not known, the policy's claim keys are taken to spell it rightly.
        let conditions = trust
            .iter()
            .flat_map(|policy| &policy.statements)
            .flat_map(|statement| &statement.conditions);
        let issuers =
            conditions.filter_map(|it| it.key.strip_suffix(":sub").or(it.key.strip_suffix(":aud")));
        let mut issuers = issuers.filter(|issuer| {
            !issuer.contains(':') && from_arn.is_none_or(|own| same_text(own, issuer) != Truth::No)
        });
        let name = issuers
            .next()
            .or(from_arn)
            .map_or_else(|| hole::new(Kind::Path, "issuer"), str::to_owned);
        let account = Arn::parse(&arn).map_or(place.account.as_str(), |arn| arn.account).to_owned();
        Caller {
            kind: CallerKind::Provider,
            text: arn.clone(),
            arn,
            account,
            name,
            session: None,
            creator: None,
        }
    }
}

fn providers(trust: &[Arc<Policy>]) -> impl Iterator<Item = &str> {
    trust.iter().flat_map(|policy| binding::trusted(policy)).filter_map(|principal| match principal
    {
        PrincipalPattern::Federated(provider) if !provider.contains(":saml-provider/") => {
            Some(provider.as_str())
        }
        _ => None,
    })
}

fn is_eks_provider(arn: &str) -> bool {
    arn.split_once(":oidc-provider/").is_some_and(|(_, issuer)| {
        issuer.starts_with("oidc.eks.") || issuer.starts_with("oidc-eks.")
    })
}

impl Credentials {
    /// Adds the session's tags to a request that does not state them.
    pub fn stamp(&self, request: &mut Request) {
        for (key, value) in self.principal_tags.iter() {
            if request.context.get(&key.to_lowercase()).is_none() {
                request.context.set(key, value.clone());
            }
        }
        if let Unstated::UnknownIfSent { principal_tags_complete, .. } =
            &mut request.context.unstated
        {
            *principal_tags_complete |= self.principal_tags_complete;
        }
    }
}
