//! Which assumptions could change an answer. The rest are for `--verbose`.

use super::Diagnosis;
use crate::iam::causes::{Cause, Fault};
use crate::iam::policy::Field;
use crate::simulate::Verdict;
use crate::text::{Assumption, Flag};
use crate::workload::Call;

pub fn bears_on(assumption: &Assumption, diagnosis: &Diagnosis) -> bool {
    let results = &diagnosis.answer.simulation.results;
    let causes = || results.iter().flat_map(|result| result.main_causes());
    let is_deny = diagnosis.verdict() == Verdict::Deny;
    // No value or setting makes up for an action that is not there, or for a fault in the wiring.
    let is_plain = is_deny
        && results
            .iter()
            .filter(|result| result.problem.is_none())
            .all(|result| result.main_causes().all(|cause| cause.fault == Fault::ActionMissing));
    let names_actions = diagnosis.symptoms.is_empty()
        && diagnosis.denials.iter().all(|denial| denial.action.is_some());
    let is_caller = |role: &String| {
        let mut callers = diagnosis.denials.iter().filter_map(|denial| denial.caller());
        callers.any(|caller| caller.name == *role)
    };
    let flag = match assumption {
        Assumption::Claim(_, Some(flag)) => flag,
        Assumption::Claim(_, None) => return true,
        Assumption::FromPolicy(_) | Assumption::DefaultSettings(_) => return !is_plain,
    };
    match flag {
        Flag::Region | Flag::Account | Flag::Partition => causes().any(is_about_the_place),
        Flag::Role => !results.iter().all(|result| result.role.as_ref().is_some_and(is_caller)),
        Flag::ResourcePolicy => !is_deny,
        Flag::Workload | Flag::Version(_) => !(is_plain && names_actions),
        Flag::Setting(name) if name == Call::KEY_SETTING => true,
        Flag::Cluster | Flag::Settings | Flag::Setting(_) => !is_plain,
        _ => true,
    }
}

fn is_about_the_place(cause: &Cause) -> bool {
    match &cause.fault {
        Fault::ResourceDiffers { fields, .. } => {
            fields.iter().any(|field| *field != Field::Resource)
        }
        Fault::PrincipalDiffers => true,
        _ => {
            cause.key.as_ref().is_some_and(|key| key.contains("Region") || key.contains("Account"))
        }
    }
}
