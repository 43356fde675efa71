//! Whether the parts of an installation fit: can the pod get its role, can the node join, and do the
//! inputs agree with each other? No policy settles these, and every command reports them alike.

mod agreement;
mod node;
mod pod;

use super::binding::ServiceAccountLink;
use super::{Setup, Subject};
use crate::text::{Gap, Span};
use crate::workload::{Deployment, RunsAs, Workload};

/// Each follows "may not be able to".
pub const GET_ITS_ROLE: &str = "get its role";
pub const RUN_AS_INSTALLED: &str = "run as it is installed";
pub const JOIN_THE_CLUSTER: &str = "join the cluster";

/// Why a run cannot pass, whatever its policies allow.
#[derive(Clone, Debug)]
pub struct Problem {
    pub phrase: &'static str,
    pub gap: Gap,
    /// The inputs show the fault, rather than only lacking something that may exist outside them.
    pub is_stated: bool,
    /// The other of two places that disagree, with its label.
    pub other: Option<(Span, String)>,
}

impl Problem {
    pub fn missing(phrase: &'static str, gap: Gap) -> Self {
        Self { phrase, gap, is_stated: false, other: None }
    }

    fn wrong(phrase: &'static str, gap: Gap) -> Self {
        Self { is_stated: true, ..Self::missing(phrase, gap) }
    }

    pub fn disagreement(
        phrase: &'static str,
        gap: Gap,
        other: &Span,
        label: impl Into<String>,
    ) -> Self {
        Self { other: Some((other.clone(), label.into())), ..Self::wrong(phrase, gap) }
    }
}

/// A workload as one role.
pub struct Wiring<'a> {
    pub workload: &'a Workload,
    pub subject: &'a Subject<'a>,
    pub setup: &'a Setup,
    /// Whether or not it leads to the subject.
    pub link: &'a ServiceAccountLink,
    pub deployment: &'a Deployment,
    pub is_fallback: bool,
}

impl Wiring<'_> {
    pub fn problems(&self) -> Vec<Problem> {
        let own = match self.workload.runs_as {
            RunsAs::Node => self.about_joining(),
            RunsAs::Cluster => None,
            RunsAs::Pod | RunsAs::HostPod => self.about_credentials(),
        };
        own.into_iter().chain(self.disagreements()).collect()
    }

    /// The cluster that the pod runs in, whatever its program is told.
    fn cluster(&self) -> &str {
        let named = self.subject.inventory.cluster.name.as_ref().map(|name| &name.value);
        self.setup.cluster.as_ref().or(named).unwrap_or(&self.deployment.cluster)
    }

    /// Where the inputs define the whole cluster, so that what it needs can be expected beside it.
    fn created_cluster(&self) -> Option<&Span> {
        let mut clusters = self.subject.inventory.cluster.eks.iter();
        clusters.find(|cluster| cluster.role_arn.is_some()).map(|cluster| &cluster.name.span)
    }
}
