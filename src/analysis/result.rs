//! What a run found, as plain data for the reports.

use std::sync::Arc;

use super::Remedy;
use crate::eval::{Check, Decision, Layers, Request};
use crate::explain::{self, Background, Cause};
use crate::workload::Effect;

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
    pub remedy: Remedy,
}

/// A check's place in a workload.
#[derive(Clone, Debug)]
pub struct WorkloadCheck {
    /// As `--workload` takes it: `karpenter`.
    pub name: String,
    /// As a sentence names it: "Karpenter".
    pub title: String,
    pub version: Option<String>,
    /// The node class, where the inputs have any.
    pub variant: Option<String>,
    pub operation: String,
    /// Follows "cannot": "launch spot nodes".
    pub phrase: String,
    pub effect: Effect,
    /// What a deny looks like in the cluster.
    pub symptom: Option<String>,
}

#[derive(Clone, Debug, Default)]
pub struct Simulation {
    pub results: Vec<CheckResult>,
    /// What was inferred or defaulted, each with the flag that overrides it.
    pub assumptions: Vec<String>,
    pub notes: Vec<String>,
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
    pub fn check(&self) -> Check<'_> {
        Check::new(&self.layers, &self.request)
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
    /// Decides and explains one request, and keeps what its answer rests on. The caller completes
    /// the result and adds it.
    pub fn judge(
        &mut self,
        request: Request,
        layers: &Arc<Layers>,
        background: &dyn Background,
    ) -> CheckResult {
        let check = Check::new(layers, &request);
        let assessment = check.assess();
        let causes = explain::causes(&check, &assessment, background);
        let caveats = explain::caveats(&check, &assessment);
        caveats.assumptions.into_iter().for_each(|assumption| self.assume(assumption));
        caveats.notes.into_iter().for_each(|note| self.note(note));
        CheckResult {
            name: [&request.action, " on ", &request.resource].concat(),
            decision: assessment.decision(),
            request,
            layers: Arc::clone(layers),
            scope: None,
            role: None,
            workload: None,
            why: None,
            causes,
            remedy: Remedy::default(),
        }
    }

    pub fn assume(&mut self, assumption: impl Into<String>) {
        push_once(&mut self.assumptions, assumption.into());
    }

    pub fn note(&mut self, note: impl Into<String>) {
        push_once(&mut self.notes, note.into());
    }

    /// Takes on `other`'s assumptions and notes.
    pub fn copy_remarks(&mut self, other: &Self) {
        other.assumptions.iter().for_each(|assumption| self.assume(assumption));
        other.notes.iter().for_each(|note| self.note(note));
    }

    pub fn absorb(&mut self, other: Self) {
        self.results.extend(other.results);
        other.assumptions.into_iter().for_each(|assumption| self.assume(assumption));
        other.notes.into_iter().for_each(|note| self.note(note));
    }

    pub fn verdict(&self) -> Verdict {
        self.results.iter().map(|result| result.decision.into()).max().unwrap_or(Verdict::Allow)
    }
}

pub fn push_once<T: PartialEq>(list: &mut Vec<T>, item: T) {
    if !list.contains(&item) {
        list.push(item);
    }
}
