//! What a run found, as plain data for the reports.

use std::sync::Arc;

use super::NextSteps;
use crate::iam::causes::{self, Background, Cause, Fault};
use crate::iam::eval::{Decision, Evaluation, Layer, Layers, Request};
use crate::project::wiring::Problem;
use crate::project::{Stack, Subject};
use crate::text::Remarks;
use crate::workload::{Bounds, Effect};

/// One check and its answer. It keeps what it was asked, so that it can be replayed.
#[derive(Clone, Debug)]
pub struct CheckResult {
    pub name: String,
    pub request: Request,
    pub layers: Arc<Layers>,
    pub decision: Decision,
    pub scope: Option<String>,
    pub role: Option<String>,
    pub workload: Option<WorkloadCheck>,
    /// Why AWS makes this check, where the call's name does not show it.
    pub why: Option<String>,
    /// Best first. Empty for an allow.
    pub causes: Vec<Cause>,
    pub remedy: NextSteps,
    /// Set if it stands for a fault in the wiring, and is no check that AWS makes.
    pub problem: Option<Problem>,
}

/// A check's place in a workload.
#[derive(Clone, Debug)]
pub struct WorkloadCheck {
    /// As `--workload` takes it: `karpenter`.
    pub name: String,
    /// As a sentence names it: "Karpenter".
    pub title: String,
    pub version: Option<String>,
    /// The node class or other object, where the inputs have any.
    pub variant: Option<String>,
    /// What `variant` is, unless it says so itself: "node class".
    pub variant_noun: Option<String>,
    pub operation: String,
    /// Follows "cannot": "launch spot nodes".
    pub phrase: String,
    pub effect: Effect,
    /// What a deny looks like in the cluster.
    pub symptom: Option<String>,
    /// `None` for a check that is no call of the workload's own.
    pub bounds: Option<Arc<Bounds>>,
}

#[derive(Clone, Debug, Default)]
pub struct Simulation {
    pub results: Vec<CheckResult>,
    pub remarks: Remarks,
}

/// The answer for a whole run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Verdict {
    Allow,
    Unknown,
    Deny,
}

impl Verdict {
    pub fn name(self) -> &'static str {
        match self {
            Self::Allow => "allow",
            Self::Unknown => "unknown",
            Self::Deny => "deny",
        }
    }
}

impl From<Decision> for Verdict {
    fn from(decision: Decision) -> Self {
        match decision {
            Decision::Allow => Self::Allow,
            Decision::Unknown => Self::Unknown,
            Decision::ImplicitDeny | Decision::ExplicitDeny => Self::Deny,
        }
    }
}

impl CheckResult {
    /// Decides and explains one request, and adds what its answer rests on to `remarks`.
    pub fn new(
        request: Request,
        layers: &Arc<Layers>,
        background: &dyn Background,
        remarks: &mut Remarks,
    ) -> Self {
        let check = Evaluation::new(layers, &request);
        let assessment = check.assess();
        let causes = causes::causes(&check, &assessment, background);
        remarks.absorb(causes::caveats(&check, &assessment));
        let decision = assessment.decision();
        Self { causes, ..Self::bare(request, Arc::clone(layers), decision) }
    }

    /// Without causes.
    pub fn bare(request: Request, layers: Arc<Layers>, decision: Decision) -> Self {
        Self {
            name: [&request.action, " on ", &request.resource].concat(),
            decision,
            request,
            layers,
            scope: None,
            role: None,
            workload: None,
            why: None,
            causes: Vec::new(),
            remedy: NextSteps::default(),
            problem: None,
        }
    }

    /// The same for a request that the stack's subject makes.
    pub fn of_subject(
        stack: &Stack<'_>,
        request: Request,
        background: &dyn Background,
        remarks: &mut Remarks,
    ) -> Self {
        let request = stack.complete(request);
        let layers = stack.layers_for(&request);
        let mut result = Self::new(request, &layers, background, remarks);
        if result.decision.is_deny() {
            result.remedy.policies.clone_from(&stack.subject.policies);
            point_at_role(stack.subject, &mut result.causes);
        }
        result.about(stack.subject)
    }

    pub fn about(self, subject: &Subject<'_>) -> Self {
        Self { scope: subject.scope(), role: subject.role_name(), ..self }
    }

    pub fn check(&self) -> Evaluation<'_> {
        Evaluation::new(&self.layers, &self.request)
    }

    /// The causes in the closest statement of each layer.
    pub fn main_causes(&self) -> impl Iterator<Item = &Cause> {
        self.causes.iter().filter(|cause| cause.rank == 0)
    }

    pub fn effect(&self) -> Option<Effect> {
        self.workload.as_ref().map(|workload| workload.effect)
    }
}

impl Simulation {
    pub fn absorb(&mut self, other: Self) {
        if self.results.is_empty() {
            self.results = other.results;
        } else {
            self.results.extend(other.results);
        }
        self.remarks.absorb(other.remarks);
    }

    pub fn verdict(&self) -> Verdict {
        self.results.iter().map(|result| result.decision.into()).max().unwrap_or(Verdict::Allow)
    }
}

/// An action that AWS's own policies lack is added at the role, not in them.
fn point_at_role(subject: &Subject<'_>, causes: &mut [Cause]) {
    let Some(identity) = &subject.identity else { return };
    let managed = || subject.policies.iter().filter(|named| named.aws_managed);
    let missing = causes
        .iter_mut()
        .filter(|it| it.fault == Fault::ActionMissing && it.layer == Layer::Identity);
    for (span, _) in missing.flat_map(|cause| &mut cause.labels) {
        if managed().any(|named| named.policy.span().same_file(span)) {
            span.clone_from(&identity.span);
        }
    }
}
