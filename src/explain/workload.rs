//! Which workload wrote a message, and which version of it.

use super::{Case, Suspect, matching};
use crate::input::errors::{Denial, mentions};
use crate::project::{Subject, recognised};
use crate::simulate::Simulation;
use crate::simulate::workload::versions;
use crate::text::{Error, Flag, distinct};
use crate::workload::{Version, Workload};

/// The workload that the user named; else the one with the most signs of being the caller.
/// An action alone is no sign, since any program may call it.
pub fn of<'a>(case: &Case<'a>, denial: &Denial) -> Option<&'a Suspect> {
    if let Some(named) = case.suspects.iter().find(|suspect| suspect.named) {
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
        let managed = workload.recognises(&role, &case.setup.layers.identity).is_some();
        (
            is_marked(&workload.log_marks),
            !matching::logged_operations(workload, denial).is_empty(),
            managed || recognised(case.inventory, workload).iter().any(is_callers),
            case.mentions(&workload.log_marks),
        )
    };
    let possible =
        case.suspects.iter().filter(|suspect| could_call(&suspect.selection.workload, denial));
    let scored = possible.map(|suspect| (signs(&suspect.selection.workload), suspect));
    let with_a_sign = scored.filter(|(signs, _)| *signs != (false, false, false, false));
    with_a_sign.rev().max_by_key(|(signs, _)| *signs).map(|(_, suspect)| suspect)
}

fn could_call(workload: &Workload, denial: &Denial) -> bool {
    if super::trust::mechanism(denial).is_some() {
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
    pub assumptions: Simulation,
}

impl Release {
    pub fn assumed(workload: &Workload, version: Version, why: &str) -> Self {
        let mut assumptions = Simulation::default();
        assumptions.remarks.assume(
            Flag::Version(workload.name.clone())
                .overrides(format!("the version is {version}, {why}")),
        );
        Self { version: Some(version), assumptions }
    }
}

/// The versions to try in turn, and whether one of them is known to be the one that runs.
/// Otherwise they are the newest, and the one that the policy was written for.
pub fn releases(
    suspect: &Suspect,
    subject: &Subject<'_>,
    denial: Option<&Denial>,
) -> Result<(Vec<Release>, bool), Error> {
    let (selection, workload) = (&suspect.selection, &suspect.selection.workload);
    let release = |version, why| Release::assumed(workload, version, why);
    let logged = denial.and_then(|denial| in_user_agent(workload, denial.user_agent.as_deref()?));
    if let Some(version) = logged.filter(|_| selection.versions.is_empty()) {
        return Ok((vec![release(version, "as the error shows")], true));
    }
    let mut assumptions = Simulation::default();
    selection.notes.iter().for_each(|note| assumptions.remarks.note(note));
    let usual = versions(subject, selection, &mut assumptions)?;
    let mut facts = subject.inventory.cluster.workloads.iter();
    let is_installed =
        facts.any(|facts| facts.workload == workload.name && facts.version.is_some());
    let is_known = is_installed || !selection.versions.is_empty() || workload.newest().is_none();
    let written_for = workload.newest_feature(&subject.documents());
    let written_for = written_for.filter(|version| !is_known && !usual.contains(&Some(*version)));
    let written_for =
        written_for.map(|version| release(version, "which the policy seems written for"));
    let usual = distinct(usual)
        .into_iter()
        .map(|version| Release { version, assumptions: assumptions.clone() });
    Ok((usual.chain(written_for).collect(), is_known))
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
