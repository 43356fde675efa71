//! Which assumptions could change an answer. The rest are for `--verbose`.

use super::{CheckResult, Verdict};
use crate::iam::causes::{Cause, Fault};
use crate::iam::eval::Layer;
use crate::iam::policy::Field;
use crate::project::binding::SERVICE_ACCOUNT;
use crate::text::{Assumption, Flag};
use crate::workload::Call;

/// As much of an assumption as bears on the results. A pass rests on all of them.
pub fn bearing(assumption: &Assumption, results: &[CheckResult]) -> Option<Assumption> {
    let fails = |result: &&CheckResult| Verdict::from(result.decision) != Verdict::Allow;
    let failing: Vec<_> = results.iter().filter(fails).collect();
    if failing.is_empty() {
        return Some(assumption.clone());
    }
    let causes = || failing.iter().flat_map(|result| result.main_causes());
    let is_plain = is_plain(failing.iter().copied());
    // No value settles a check whose policy could not be read.
    if failing.iter().all(|result| result.problem.is_none()) && causes().all(is_unread) {
        let picks_policy = matches!(
            assumption,
            Assumption::Claim(_, None | Some(Flag::Role | Flag::Environment | Flag::Var))
        );
        return picks_policy.then(|| assumption.clone());
    }
    let bears = match assumption {
        Assumption::FromPolicy(values) => {
            let is_quoted = |value: &String| causes().any(|cause| cause.message.contains(value));
            let mut values = values.clone();
            values.retain(|(flag, value)| match flag {
                Flag::Region | Flag::Account | Flag::Partition => causes().any(is_about_the_place),
                _ => !is_plain && is_quoted(value),
            });
            return (!values.is_empty()).then_some(Assumption::FromPolicy(values));
        }
        Assumption::DefaultSettings(_) => !is_plain,
        Assumption::Claim(_, Some(flag)) => match flag {
            Flag::Region | Flag::Account | Flag::Partition => causes().any(is_about_the_place),
            Flag::Setting(name) if name == SERVICE_ACCOUNT => {
                failing.iter().any(|result| result.request.action.starts_with("sts:"))
                    || causes().any(is_about_the_caller)
            }
            Flag::Setting(name) if name == Call::KEY_SETTING => true,
            Flag::Cluster | Flag::Settings | Flag::Setting(_) | Flag::VarFile => !is_plain,
            Flag::ContextKey(entry) => causes().any(|cause| tests_key(cause, entry)),
            Flag::Scp => causes().any(|cause| cause.layer == Layer::Scp),
            _ => true,
        },
        _ => true,
    };
    bears.then(|| assumption.clone())
}

/// No value or setting makes up for an action that is not there, or for a fault in the wiring.
pub fn is_plain<'a>(results: impl Iterator<Item = &'a CheckResult>) -> bool {
    results
        .filter(|result| result.problem.is_none())
        .all(|result| result.main_causes().all(|cause| cause.fault == Fault::ActionMissing))
}

pub fn is_about_the_place(cause: &Cause) -> bool {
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

fn is_unread(cause: &Cause) -> bool {
    let statement = cause.statement.as_ref().map(|found| found.statement());
    cause.fault == Fault::Unknown && statement.is_some_and(|statement| statement.effect.is_none())
}

/// Whether the cause's statement tests the key that a `KEY=VALUE` entry is for.
pub fn tests_key(cause: &Cause, entry: &str) -> bool {
    let key = entry.split('=').next().unwrap_or_default().to_lowercase();
    let statement = cause.statement.as_ref().filter(|_| cause.fault != Fault::ActionMissing);
    statement.iter().flat_map(|found| &found.statement().conditions).any(|condition| {
        condition.lookup == key || (key == "aws:currenttime" && condition.lookup == "aws:epochtime")
    })
}

fn is_about_the_caller(cause: &Cause) -> bool {
    cause.key.as_ref().is_some_and(|key| key.contains("Principal"))
}
