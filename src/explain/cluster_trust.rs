//! EKS could not assume the cluster's role. The caller in such an error is a role of AWS's own.

use super::candidates::Candidates;
use super::{Answer, Paste, caller};
use crate::iam::policy::Arn;
use crate::input::errors::Denial;
use crate::input::inventory::AUTO_MODE;
use crate::project::cluster_role::is_control_plane;
use crate::project::{Installation, Subject};
use crate::simulate::Verdict;
use crate::text::Errors;

/// `None` unless the error is about tagging a session of a cluster's role, and its trust policy refuses that.
pub fn explain(paste: &Paste<'_>, denial: &Denial) -> Result<Option<Answer>, Errors> {
    let target = denial.resource.as_deref().and_then(Arn::parse);
    let program =
        paste.programs.iter().find(|program| program.selection.workload.name == AUTO_MODE);
    let (Some("sts:TagSession"), Some(target), Some(program)) =
        (denial.action.as_deref(), target, program)
    else {
        return Ok(None);
    };
    let mut answer = Answer::default();
    for role in paste.inventory.roles() {
        if !caller::may_be(role, target.name()) || !is_control_plane(paste.inventory, role) {
            continue;
        }
        let subject = Subject::of_identity(paste.inventory, role);
        let installation = &Installation::new(subject, program.setup.clone(), &program.selection);
        let candidates = Candidates { installation, session: installation.own_session()? };
        let results = candidates.credentials(None, &mut answer.simulation.remarks)?;
        answer.simulation.results.extend(results);
    }
    Ok(Some(answer).filter(|answer| answer.simulation.verdict() == Verdict::Deny))
}
