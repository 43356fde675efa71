//! The guards that a run's policies leave open.

use std::sync::Arc;

use super::CheckResult;
use crate::iam::eval::{self, Decision};
use crate::workload::{Bounds, GuardLevel, Overreach};

/// A request that is allowed and should not be, beside the check that it was made from.
pub struct OpenGuard<'a> {
    pub overreach: Overreach<'a>,
    pub beside: &'a CheckResult,
}

fn bounds(result: &CheckResult) -> Option<&Arc<Bounds>> {
    result.workload.as_ref()?.bounds.as_ref()
}

/// Only a sure allow counts: a condition on a value that is not known may well be the guard.
pub fn open_guards(results: &[CheckResult]) -> Vec<OpenGuard<'_>> {
    let mut open = Vec::new();
    let plans =
        results.chunk_by(|one, next| bounds(one).map(Arc::as_ptr) == bounds(next).map(Arc::as_ptr));
    for plan in plans {
        let Some(bounds) = plan.first().and_then(bounds) else { continue };
        let allowed =
            plan.iter().filter(|x| x.decision == Decision::Allow && !x.remedy.is_fallback);
        for guard in bounds.guards.iter().filter(|guard| guard.level != GuardLevel::Off) {
            for beside in allowed.clone() {
                let all = plan.iter().map(|result| &result.request);
                let Some(overreach) = bounds.overreach(guard, &beside.request, all) else {
                    continue;
                };
                if eval::decide(&beside.layers, &overreach.request) == Decision::Allow {
                    open.push(OpenGuard { overreach, beside });
                }
            }
        }
    }
    open
}
