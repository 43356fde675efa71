//! The requests by which a pod or an instance assumes its role.

use std::sync::Arc;

use super::Stack;
use super::binding::{self, Binding, Mechanism, POD_IDENTITY, SUBJECT_PREFIX};

use crate::iam::catalog;
use crate::iam::eval::{Caller, CallerKind, Context, KeyValue, Layers, Request, Unstated};
use crate::iam::policy::{Arn, Policy, PrincipalPattern, Truth, same_text};
use crate::text::hole::{self, Kind};
use crate::workload::Deployment;

pub const SESSION_TAGS: [&str; 6] = [
    "eks-cluster-arn",
    "eks-cluster-name",
    "kubernetes-namespace",
    "kubernetes-service-account",
    "kubernetes-pod-name",
    "kubernetes-pod-uid",
];

/// How a role is handed to a pod or an instance, whatever runs there.
pub struct AssumeRole<'a> {
    pub stack: &'a Stack<'a>,
    pub deployment: &'a Deployment,
    pub binding: Option<&'a Binding>,
}

impl AssumeRole<'_> {
    pub fn sends_session_tags(&self) -> bool {
        !matches!(self.binding, Some(Binding::PodIdentity(link)) if !link.session_tags)
    }

    pub fn session_tags(&self, service_account: &str) -> Vec<(String, String)> {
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
            Mechanism::Cluster => {
                context.set_one("aws:SourceArn", self.cluster_arn());
                context.set_one("aws:SourceAccount", &place.account);
                Caller::parse("eks.amazonaws.com")
            }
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
        let step = |caller: &Option<Caller>, role: &str, context: &Context, layers: Layers| {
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
        let Some(first) = self.first_of_chain() else {
            return step(&caller, &role.arn, &context, own);
        };
        let of = |named: &Option<crate::input::inventory::NamedPolicy>| {
            named.iter().map(|named| Arc::clone(&named.policy)).collect()
        };
        let chained = Layers {
            identity: super::subject::documents(&first.policies),
            boundary: of(&first.boundary),
            ..own
        };
        let first_step = step(
            &caller,
            &first.arn,
            &context,
            Layers { resource: of(&first.trust), ..Layers::default() },
        );
        // Only a service sends these, and the second step is made by a role.
        let mut of_role = context.clone();
        for key in ["aws:SourceArn", "aws:SourceAccount"] {
            of_role.set(key, KeyValue::Absent);
        }
        [first_step, step(&Caller::parse(&first.arn), &role.arn, &of_role, chained)].concat()
    }

    /// The role that Pod Identity assumes on the way to a target role.
    fn first_of_chain(&self) -> Option<&crate::input::inventory::Identity> {
        let Some(Binding::PodIdentity(link)) = self.binding else { return None };
        link.target_role_arn.as_ref()?;
        self.stack.subject.inventory.roles_at(&link.role_arn).first().copied()
    }

    /// China takes both names of EC2.
    fn ec2_principal(&self, trust: &[Arc<Policy>]) -> Option<Caller> {
        let suffix = catalog::dns_suffix(&self.deployment.place.partition);
        let regional = format!("ec2.{}", suffix.unwrap_or("amazonaws.com"));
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
            let is_defined = || defined.iter().any(|it| same_text(it, arn) != Truth::No);
            // IAM drops the scheme from a provider's URL.
            !arn.contains(":oidc-provider/https://") && (defined.is_empty() || is_defined())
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

pub fn providers(trust: &[Arc<Policy>]) -> impl Iterator<Item = &str> {
    trust.iter().flat_map(|policy| binding::trusted(policy)).filter_map(|principal| match principal
    {
        PrincipalPattern::Federated(provider) if !provider.contains(":saml-provider/") => {
            Some(provider.as_str())
        }
        _ => None,
    })
}

/// The region of the cluster that a provider stands for.
pub fn issuer_region(arn: &str) -> Option<&str> {
    let (_, issuer) = arn.split_once(":oidc-provider/").filter(|_| is_eks_provider(arn))?;
    issuer.get("oidc.eks.".len()..)?.split('.').next()
}

pub fn is_eks_provider(arn: &str) -> bool {
    arn.split_once(":oidc-provider/").is_some_and(|(_, issuer)| {
        issuer.starts_with("oidc.eks.") || issuer.starts_with("oidc-eks.")
    })
}
