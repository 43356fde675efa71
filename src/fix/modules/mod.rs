//! Fixes for denies that lie in a downloaded module, which are made at the user's call.
//!
//! In order: an argument of the call, the lowest newer version, and a policy of the user's own.

mod arguments;
mod attempt;
mod own_policy;
mod upgrade;

use std::sync::Arc;

use super::edit::Workspace;
use super::verify::{Observed, Replay};
use crate::iam::causes::{Cause, Fault};
use crate::input::inventory::ModuleCall;
use crate::simulate::CheckResult;
use attempt::Attempt;
pub use attempt::Cure;
pub use upgrade::Upgrades;

/// Each call costs several runs over the inputs.
const MOST_CALLS: usize = 6;

/// The verified fix for each call, and role in it, that some of the `wanted` results lie in.
pub fn cures<'a>(
    before: &'a Observed,
    wanted: &'a [usize],
    workspace: &'a Workspace,
    replay: Replay<'a>,
    upgrades: Upgrades,
) -> impl Iterator<Item = Cure> {
    let mut groups: Vec<(&Arc<ModuleCall>, Vec<usize>)> = Vec::new();
    for &index in wanted {
        let result = &before.results[index];
        let Some(call) = call_of(result, &before.calls) else { continue };
        let belongs = |(other, members): &&mut (&Arc<ModuleCall>, Vec<usize>)| {
            Arc::ptr_eq(other, call) && before.results[members[0]].role == result.role
        };
        match groups.iter_mut().find(belongs) {
            Some((_, members)) => members.push(index),
            None => groups.push((call, vec![index])),
        }
    }
    // One block may be called from several environments, and its fix then serves them all.
    let mut cured = Vec::new();
    groups.into_iter().take(MOST_CALLS).filter_map(move |(call, mut denied)| {
        denied.retain(|index| !cured.contains(index));
        let attempt = Attempt::new(call, before, wanted, &denied, workspace, replay)?;
        let cure = arguments::cure(&attempt)
            .or_else(|| upgrade::cure(&attempt, upgrades))
            .or_else(|| own_policy::cure(&attempt, upgrades))?;
        cured.extend(cure.cured.iter().copied());
        Some(cure)
    })
}

/// The call that a deny lies in, unless a statement of the user's own comes closest.
fn call_of<'a>(result: &CheckResult, calls: &'a [Arc<ModuleCall>]) -> Option<&'a Arc<ModuleCall>> {
    let is_users = |cause: &Cause| {
        let found = cause.statement.as_ref();
        found.is_some_and(|found| found.statement().span.file().read_only().is_none())
    };
    if result.main_causes().any(|cause| is_users(cause) || cause.fault == Fault::Unknown) {
        return None;
    }
    let spans = result.layers.policies().map(|policy| policy.span());
    let spans: Vec<_> =
        spans.chain(result.remedy.policies.iter().map(|named| &named.span)).collect();
    let calls = calls.iter().filter(|call| spans.iter().any(|span| call.holds(span)));
    let addresses: Vec<_> =
        result.remedy.policies.iter().flat_map(|named| &named.address).collect();
    let has_role = |call: &&Arc<ModuleCall>| result.role.iter().any(|x| call.role(x).is_some());
    let has_policy = |call: &&Arc<ModuleCall>| addresses.iter().any(|x| call.declares(x));
    calls.clone().find(has_role).or_else(|| calls.clone().find(has_policy))
}
