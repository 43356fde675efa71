//! What a pod would be left with if it lost its own role.

use super::CheckResult;
use crate::iam::eval::{self, Decision, Layers};
use crate::project::Stack;
use crate::project::binding::Mechanism;
use crate::project::credentials::Credentials;
use crate::project::recognise;
use crate::project::subject::documents;
use crate::text::Remarks;
use crate::workload::{RunsAs, Workload};

/// Says what would happen if the pod did not get its own role.
pub fn note_fallback(
    stack: &Stack<'_>,
    workload: &Workload,
    credentials: &Credentials,
    results: &[CheckResult],
    remarks: &mut Remarks,
) {
    let missing = match credentials.mechanism {
        _ if credentials.checks.is_empty() => return,
        Some(Mechanism::Irsa) => "lacked its `eks.amazonaws.com/role-arn` annotation",
        Some(Mechanism::PodIdentity) => "had no Pod Identity association",
        Some(Mechanism::Node) if workload.runs_as == RunsAs::Pod => {
            return remarks.note("this is a node role, which a pod reaches only if the nodes' metadata hop limit is 2 or more");
        }
        _ => return,
    };
    // What would happen is beside the point while something does fail.
    if results.iter().any(|result| result.decision != Decision::Allow) {
        return;
    }
    let nodes = recognise::node_roles(&stack.subject.inventory);
    let lacks = nodes.iter().find_map(|node| {
        let layers = Layers { identity: documents(&node.policies), ..Layers::default() };
        let calls = results.iter().filter(|result| result.request.caller == stack.caller);
        let denied = calls
            .filter(|result| eval::decide(&layers, &result.request).is_deny())
            .min_by_key(|result| result.effect())?;
        Some(format!(
            " `{}`, which would not do: it is denied `{}`",
            node.label(),
            denied.request.action
        ))
    });
    let outcome = lacks.unwrap_or_else(|| {
        if nodes.is_empty() { String::new() } else { ", which allows the same calls".to_owned() }
    });
    let reach = if workload.runs_as == RunsAs::Pod {
        " (with a metadata hop limit of 1 it would have no credentials)"
    } else {
        ""
    };
    remarks.note(format!(
        "if `{}` {missing}, it would silently fall back to the node role{outcome}{reach}",
        credentials.service_account
    ));
}
