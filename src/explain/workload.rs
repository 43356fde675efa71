//! Which workload wrote a message, and which version of it.

use super::{Paste, Program, matching};
use crate::input::errors::{Denial, mentions};
use crate::project::Installation;
use crate::project::version::Evidence;
use crate::project::{Subject, recognised};
use crate::text::{Flag, Remarks};
use crate::workload::{Version, Workload};

/// The workload that the user named; else the one with the most signs of being the caller.
/// An action alone is no sign, since any program may call it.
pub fn of<'a>(paste: &Paste<'a>, denial: &Denial) -> Option<&'a Program> {
    if let Some(named) = paste.programs.iter().find(|program| program.named) {
        return Some(named);
    }
    let role = denial.caller().map(|caller| caller.name).unwrap_or_default();
    let own_words =
        [&*denial.lead_in, denial.user_agent.as_deref().unwrap_or_default(), &role].join("\n");
    let signs = |workload: &Workload| {
        let is_marked = |marks: &[String]| marks.iter().any(|mark| mentions(&own_words, mark));
        let is_callers = |subject: &Subject<'_>| {
            role.is_empty()
                || subject.identity.as_ref().is_none_or(|it| super::caller::may_be(it, &role))
        };
        let managed = workload.recognises(&role, &paste.setup.layers.identity).is_some();
        (
            is_marked(&workload.log_marks),
            !matching::logged_operations(workload, denial).is_empty(),
            managed || recognised(paste.inventory, workload).iter().any(is_callers),
            paste.mentions(&workload.log_marks),
        )
    };
    let possible =
        paste.programs.iter().filter(|program| could_call(&program.selection.workload, denial));
    let scored = possible.map(|program| (signs(&program.selection.workload), program));
    let with_a_sign = scored.filter(|(signs, _)| *signs != (false, false, false, false));
    with_a_sign.rev().max_by_key(|(signs, _)| *signs).map(|(_, program)| program)
}

fn could_call(workload: &Workload, denial: &Denial) -> bool {
    if matching::mechanism(denial).is_some() {
        return !workload.service_accounts(None).is_empty();
    }
    let mut actions =
        workload.operations.iter().flat_map(|operation| workload.actions_of(operation));
    match (&denial.action, &denial.call) {
        (Some(named), _) => actions.any(|action| action.eq_ignore_ascii_case(named)),
        (None, Some(call)) => actions.any(|action| matching::bare_name(action) == call),
        (None, None) => true,
    }
}

/// A version to try, with the assumption to print if it is the one used.
pub struct Release {
    pub version: Option<Version>,
    pub remarks: Remarks,
}

impl Release {
    pub fn assumed(workload: &Workload, version: Version, why: &str) -> Self {
        let mut remarks = Remarks::default();
        remarks.assume(
            Flag::Version(workload.name.clone())
                .overrides(format!("the version is {version}, {why}")),
        );
        Self { version: Some(version), remarks }
    }
}

/// The versions to try in turn, and whether one of them is known to be the one that runs.
/// Otherwise they are the newest, and the one that the policy was written for.
pub fn releases(
    Installation { workload, versions, .. }: &Installation<'_>,
    denial: &Denial,
) -> (Vec<Release>, bool) {
    let logged = denial.user_agent.as_deref().and_then(|agent| in_user_agent(workload, agent));
    if let (Some(version), true) = (logged, versions.evidence != Evidence::Given) {
        return (vec![Release::assumed(workload, version, "as the error shows")], true);
    }
    let installed =
        versions.each.iter().map(|&version| Release { version, remarks: versions.remarks.clone() });
    let written_for =
        versions.written_for.filter(|version| !versions.each.contains(&Some(*version)));
    let written_for = written_for
        .map(|version| Release::assumed(workload, version, "which the policy seems written for"));
    (installed.chain(written_for).collect(), !versions.is_open())
}

/// `karpenter.sh-1.8.0`, `elbv2.k8s.aws/v2.7.1`.
fn in_user_agent(workload: &Workload, user_agent: &str) -> Option<Version> {
    let is_ours = |word: &&str| workload.log_marks.iter().any(|mark| mentions(word, mark));
    user_agent.split(' ').filter(is_ours).find_map(|word| {
        let numbers = word.split(['-', '/']).filter(|part| part.contains('.'));
        let mut numbers = numbers.filter(|part| Version::parse(part).is_some());
        workload.release(numbers.next()?, &mut Vec::new()).ok()
    })
}
