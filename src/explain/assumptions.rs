//! Which assumptions could change an answer. The rest are for `--verbose`.

use super::Diagnosis;
use crate::iam::eval::Layer;
use crate::simulate::Verdict;
use crate::simulate::assumptions::{is_about_the_place, is_plain, tests_key};
use crate::text::{Assumption, Flag};
use crate::workload::Call;

pub fn bears_on(assumption: &Assumption, diagnosis: &Diagnosis) -> bool {
    let results = &diagnosis.answer.simulation.results;
    let causes = || results.iter().flat_map(|result| result.main_causes());
    let is_deny = diagnosis.verdict() == Verdict::Deny;
    let is_plain = is_deny && is_plain(results.iter());
    let names_actions = diagnosis.symptoms.is_empty()
        && diagnosis.denials.iter().all(|denial| denial.action.is_some());
    let is_caller = |role: &String| {
        let mut callers = diagnosis.denials.iter().filter_map(|denial| denial.caller());
        callers.any(|caller| caller.name == *role)
    };
    let flag = match assumption {
        Assumption::Claim(_, Some(flag)) => flag,
        Assumption::Claim(_, None) | Assumption::Unchanged(_) => return true,
        Assumption::FromPolicy(_) | Assumption::DefaultSettings(_) => return !is_plain,
    };
    match flag {
        Flag::Region | Flag::Account | Flag::Partition => causes().any(is_about_the_place),
        Flag::Role => !results.iter().all(|result| result.role.as_ref().is_some_and(is_caller)),
        Flag::ResourcePolicy => !is_deny,
        Flag::Workload | Flag::Version(_) => !(is_plain && names_actions),
        Flag::Setting(name) if name == Call::KEY_SETTING => true,
        Flag::Cluster | Flag::Settings | Flag::Setting(_) | Flag::VarFile => !is_plain,
        Flag::ContextKey(entry) if is_deny => causes().any(|cause| tests_key(cause, entry)),
        Flag::Scp if is_deny => causes().any(|cause| cause.layer == Layer::Scp),
        _ => true,
    }
}
