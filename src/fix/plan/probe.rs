//! Requests close to a denied one that no fix for it may let through: those that guards forbid.

use std::cell::LazyCell;

use super::allows;
use super::case::{Case, is_passing};
use super::scope::{Naming, Wanted};
use crate::fix::write::Writers;
use crate::iam::eval::{self, Decision, Evaluation, Layer, Layers, Request};
use crate::iam::policy::Truth;
use crate::simulate::CheckResult;
use crate::text::hole;
use crate::workload::{Bounds, Guard, GuardLevel};

/// `alike` holds the other checks of the case's action, in its workload.
pub fn around(case: &Case<'_>, alike: &[&CheckResult], writers: &Writers<'_>) -> Vec<Request> {
    let of_a_call = Bounds::default();
    let bounds = case.bounds().unwrap_or(&of_a_call);
    let tightest = LazyCell::new(|| {
        let writer =
            case.result.layers.identity.iter().find_map(|policy| writers.after_last(policy));
        Wanted::new(case, &[], Naming(writer.as_ref()))?.statement()
    });
    let probe = |guard: &Guard| {
        let all = alike.iter().map(|result| &result.request);
        let request = bounds.overreach(guard, case.request(), all)?.request;
        let is_kept = match guard.level {
            GuardLevel::Off => can_be_kept(guard, case, bounds),
            // One that this file cannot say, or a lesser one, is no reason to leave a workload broken.
            GuardLevel::Note => false,
            GuardLevel::Warning => tightest.as_ref().is_some_and(|statement| {
                let check = Evaluation::new(&case.result.layers, &request);
                !gets_through(&request, allows(&check, statement, Layer::Identity))
            }),
        };
        is_kept.then_some(request)
    };
    bounds.every_guard().filter_map(probe).collect()
}

/// Whether this answer to a probe is one too many. A role's name that the inputs leave open could
/// be the probe's, which says nothing against it.
pub fn gets_through(probe: &Request, allowed: Truth) -> bool {
    allowed == Truth::Yes || (allowed == Truth::Unknown && !is_passing(probe))
}

pub fn is_let_through(probe: &Request, layers: &Layers) -> bool {
    match eval::decide(layers, probe) {
        Decision::Allow => true,
        Decision::Unknown => gets_through(probe, Truth::Unknown),
        Decision::ImplicitDeny | Decision::ExplicitDeny => false,
    }
}

/// Where the inputs never name the cluster, no statement can be limited to it. That is
/// tolerated for all but instances.
fn can_be_kept(guard: &Guard, case: &Case<'_>, bounds: &Bounds) -> bool {
    let is_unnamed = hole::whole(&bounds.cluster).is_some_and(|it| it.name() == "cluster");
    !guard.needs_owner_tags() || !is_unnamed || case.resource_type() == "instance"
}
