//! Can this pod get its role?

use super::{GET_ITS_ROLE, Problem, Wiring};
use crate::iam::policy::{Arn, Glob, Truth, same_text};
use crate::input::inventory::{Identity, PodIdentity};
use crate::input::terraform::cluster_of_issuer;
use crate::project::assume_role::{issuer_region, providers};
use crate::project::binding::{self, Binding, POD_IDENTITY, gives, role_trusts};
use crate::text::{Gap, Span, hole, words};
use crate::workload::RunsAs;

const AGENT: &str = "eks-pod-identity-agent";

impl Wiring<'_> {
    /// The first thing in the way. A role that the user names is tried whatever the service account says.
    pub(super) fn about_credentials(&self) -> Option<Problem> {
        let of_account = if self.setup.role.is_none() && !self.is_fallback {
            self.about_service_account()
        } else {
            None
        };
        of_account.or_else(|| match &self.link.binding {
            Some(Binding::PodIdentity(association)) => self
                .about_association(association)
                .or_else(|| self.about_fargate(association))
                .or_else(|| self.about_agent(association)),
            Some(Binding::Irsa(_)) => self.about_provider(),
            _ if self.is_fallback || self.is_only_for_nodes() => self.about_hop_limit(),
            _ => self.about_provider(),
        })
    }

    fn is_only_for_nodes(&self) -> bool {
        self.subject
            .identity
            .as_ref()
            .is_some_and(|role| role_trusts(role, "ec2.") && !binding::trusts_pods(role))
    }

    fn about_service_account(&self) -> Option<Problem> {
        let (role, inventory) = (self.subject.identity.as_ref()?, &*self.subject.inventory);
        let annotate = format!("annotate it with `eks.amazonaws.com/role-arn: {}`", role.arn);
        let Some((binding, arn)) =
            self.link.binding.as_ref().and_then(|binding| Some((binding, binding.role_arn()?)))
        else {
            return self.without_binding(role, annotate);
        };
        let account = binding.service_account();
        let gap =
            |reason: String, remedy: &str| Gap::new(reason, binding.span()).with_remedy(remedy);
        if matches!(binding, Binding::Irsa(_)) && Arn::parse(arn).is_none() && !hole::any_in(arn) {
            let reason = format!("`{account}` is annotated with `{arn}`, which is not an ARN");
            return Some(Problem::wrong(GET_ITS_ROLE, gap(reason, &annotate)));
        }
        if gives(binding, self.subject) || !inventory.roles_at(arn).is_empty() {
            return None;
        }
        let reason = format!(
            "`{account}` is given `{arn}`, which is not in the inputs, and not `{}`",
            role.label()
        );
        let remedy =
            "correct the ARN, pass the files that define that role, or choose one with `--role`";
        Some(Problem::missing(GET_ITS_ROLE, gap(reason, remedy)))
    }

    /// Inputs that hold the service account or its release should hold what gives it the role too.
    fn without_binding(&self, role: &Identity, annotate: String) -> Option<Problem> {
        let release = self.subject.facts(self.workload).find(|facts| facts.release.is_some());
        let (account, span) = match &self.link.binding {
            Some(binding) => (binding.service_account(), binding.span()),
            None => (self.link.stated.clone()?, &release?.span),
        };
        if role_trusts(role, "ec2.") || !role.defined {
            return None;
        }
        let (reason, remedy) = if role_trusts(role, POD_IDENTITY) {
            (
                format!("no Pod Identity association in the inputs gives `{}` to `{account}`", role.label()),
                "add one, or pass the files that define it; `aws eks list-pod-identity-associations` shows those that exist".to_owned(),
            )
        } else {
            (
                format!(
                    "nothing gives `{}` to `{account}`, and the node role that it gets instead is not in the inputs",
                    role.label()
                ),
                annotate,
            )
        };
        let gap = Gap::new(reason, span).with_remedy(remedy);
        Some(match self.associations().next() {
            Some(other) => {
                let label =
                    format!("the role is given to `{}/{}`", other.namespace, other.service_account);
                Problem::disagreement(GET_ITS_ROLE, gap, &other.span, label)
            }
            None => Problem::missing(GET_ITS_ROLE, gap),
        })
    }

    /// Those that give the subject to any service account.
    fn associations(&self) -> impl Iterator<Item = &PodIdentity> {
        let all = self.subject.inventory.cluster.pod_identities.iter();
        all.filter(|association| gives(&Binding::PodIdentity((*association).clone()), self.subject))
    }

    /// A role may have an association in each of several clusters.
    fn about_association(&self, association: &PodIdentity) -> Option<Problem> {
        let cluster = self.cluster();
        // Of several clusters that the inputs create, only a flag says that it runs in this one.
        let created = &self.subject.inventory.cluster.eks;
        let is_created = |name: &str| created.iter().any(|eks| eks.name.value == name);
        let is_elsewhere = |name: &&String| {
            same_text(name, cluster) == Truth::No
                && (self.setup.cluster.is_some() || !is_created(name))
        };
        let others = self.associations().map(|own| own.cluster.as_ref().filter(is_elsewhere));
        let others = others.collect::<Option<Vec<_>>>().filter(|others| !others.is_empty())?;
        let reason = format!(
            "the role's Pod Identity association is in the cluster {}, not in `{cluster}`",
            words::quoted(others, "and")
        );
        let gap = Gap::new(reason, &association.span)
            .with_remedy("correct the association, or pass `--cluster`");
        Some(self.against_cluster(gap))
    }

    fn against_cluster(&self, gap: Gap) -> Problem {
        match &self.subject.inventory.cluster.name {
            Some(name) if name.value == self.cluster() => {
                Problem::disagreement(GET_ITS_ROLE, gap, &name.span, "the cluster that it runs in")
            }
            _ => Problem::wrong(GET_ITS_ROLE, gap),
        }
    }

    fn about_fargate(&self, association: &PodIdentity) -> Option<Problem> {
        // The agent is a DaemonSet, so a pod on the host's network is on a node.
        let selectors = self
            .subject
            .inventory
            .cluster
            .fargate
            .iter()
            .filter(|_| self.workload.runs_as == RunsAs::Pod);
        let mut taking = selectors.filter(|selector| {
            let is_ours = |(_, value): &(String, String)| {
                *value == association.service_account || *value == self.workload.name
            };
            Glob::new(&selector.namespace.value).matches(&association.namespace) == Truth::Yes
                && (selector.labels.is_empty() || selector.labels.iter().any(is_ours))
        });
        let selector = taking.next()?;
        let reason = format!(
            "its pods in `{}` run on Fargate, where Pod Identity does not work",
            association.namespace
        );
        let gap = Gap::new(reason, &association.span)
            .with_remedy("give it its role by IRSA, or run it on nodes");
        Some(Problem::disagreement(
            GET_ITS_ROLE,
            gap,
            &selector.namespace.span,
            "this profile takes them",
        ))
    }

    fn about_agent(&self, association: &PodIdentity) -> Option<Problem> {
        let cluster = &self.subject.inventory.cluster;
        let may_have_it =
            cluster.addons.iter().any(|addon| same_text(&addon.value, AGENT) != Truth::No)
                || cluster.eks.iter().any(|cluster| cluster.is_auto_mode);
        let place = self.created_cluster().filter(|_| !may_have_it)?;
        let place: &Span = cluster.addons.first().map_or(place, |addon| &addon.span);
        let reason =
            format!("Pod Identity needs the add-on `{AGENT}`, which the inputs do not install");
        let remedy = "add it, or pass the files that do; `aws eks list-addons` shows those that are installed";
        let other = Some((place.clone(), "it is not installed here".to_owned()));
        Some(Problem {
            other,
            ..Problem::missing(
                GET_ITS_ROLE,
                Gap::new(reason, &association.span).with_remedy(remedy),
            )
        })
    }

    /// Only if every principal that the role trusts is a provider that cannot be this cluster's.
    fn about_provider(&self) -> Option<Problem> {
        let role = self.subject.identity.as_ref()?;
        let trust = role.trust.as_ref()?;
        let faults = providers(std::slice::from_ref(&trust.policy))
            .map(|arn| self.fault_of_provider(arn, role));
        let faults = faults.collect::<Option<Vec<_>>>()?;
        if binding::trusted(&trust.policy).count() > faults.len() {
            return None;
        }
        let (reason, remedy) = faults.into_iter().next()?;
        Some(self.against_cluster(Gap::new(reason, &trust.span).with_remedy(remedy)))
    }

    fn fault_of_provider(&self, arn: &str, role: &Identity) -> Option<(String, &'static str)> {
        let differs = |one: &str, other: &str| same_text(one, other) == Truth::No;
        let (region, cluster) = (&self.deployment.place.region, self.cluster());
        if let Some(other) = issuer_region(arn).filter(|other| differs(other, region)) {
            let reason = format!(
                "the role trusts a cluster in `{other}`, and the workload runs in `{region}`"
            );
            return Some((reason, "correct the OIDC provider, or pass `--region`"));
        }
        if let Some(other) = cluster_of_issuer(arn).filter(|other| differs(other, cluster)) {
            let reason = format!(
                "the role trusts the OIDC provider of the cluster `{other}`, and the workload runs in `{cluster}`"
            );
            return Some((reason, "correct the OIDC provider, or pass `--cluster`"));
        }
        let (theirs, own) = (Arn::parse(arn)?.account, Arn::parse(&role.arn)?.account);
        let reason = format!(
            "the role is in the account `{own}`, and can trust no OIDC provider of `{theirs}`"
        );
        differs(theirs, own)
            .then_some((reason, "create the provider in the role's account, and trust that one"))
    }

    fn about_hop_limit(&self) -> Option<Problem> {
        let releases = self.subject.facts(self.workload).filter_map(|facts| facts.release.as_ref());
        if self.workload.runs_as != RunsAs::Pod
            || releases.into_iter().any(|release| release.host_network)
        {
            return None;
        }
        let mut limits = self.subject.inventory.cluster.hop_limits.iter();
        let too_low = limits.find(|nodes| {
            nodes.limit.value < 2 && nodes.launched_by.as_ref() != Some(&self.workload.name)
        })?;
        let reason = "it has only the node's role, and on nodes whose metadata hop limit is 1 a pod gets no credentials";
        let remedy =
            "give it a role of its own, or set the hop limit (`httpPutResponseHopLimit`) to 2";
        Some(Problem::missing(
            GET_ITS_ROLE,
            Gap::new(reason, &too_low.limit.span).with_remedy(remedy),
        ))
    }
}
