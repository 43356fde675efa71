//! Why a role is left alone, and what tightening one rests on.

use super::needs::Needs;
use crate::fix::verify::Observed;
use crate::project::Installation;
use crate::simulate::CheckResult;
use crate::text::{Assumption, Error, distinct, hole, words};
use crate::workload::Effect;

/// The workload may be in what was not read.
pub fn no_workload(observed: &Observed) -> Error {
    let message = "no workload was found to tighten for";
    let Some(unread) = observed.errors().find(|finding| finding.unread.is_some()) else {
        let help = "name one with `--workload`; `iamcheck workloads` lists them";
        return Error::usage(message).with_help(help);
    };
    Error {
        span: unread.span().cloned(),
        help: unread.helps.first().cloned(),
        ..Error::usage(format!("{message}, and {}", unread.message))
    }
}

/// A statement that fails to allow what it was meant for would look like one that nothing needs.
pub fn broken(results: &[CheckResult]) -> Option<String> {
    let stops = |result: &&CheckResult| {
        result.decision.is_deny() && result.effect() != Some(Effect::Degraded)
    };
    let action = &results.iter().find(stops)?.request.action;
    Some(format!("`{action}` is denied; run `iamcheck fix` without `--tighten` first"))
}

/// The narrower statements repeat what the policy says of the deployment, right or wrong.
pub fn from_policy(assumption: &Assumption) -> Option<String> {
    let Assumption::FromPolicy(values) = assumption else { return None };
    let known = values.iter().filter(|(_, value)| !hole::any_in(value));
    let known: Vec<_> =
        known.map(|(flag, value)| format!("the {} `{value}`", flag.name())).collect();
    (!known.is_empty())
        .then(|| format!("only the policy itself gives {}", words::join(known, "and")))
}

pub fn unknowns(installation: &Installation<'_>, needs: &Needs) -> Vec<String> {
    let (mut notes, title) = (Vec::new(), installation.workload.title());
    if let Some((first, last)) = needs.range.filter(|(first, last)| first != last) {
        notes.push(format!(
            "the version of {title} is not pinned, so it is taken to be among {first} to {last}; \
             `--workload {}@VERSION` names it",
            installation.workload.name
        ));
    }
    if !needs.optional.is_empty() {
        notes.push(format!(
            "kept {}, in case {title} runs with {}; `--set` can rule that out",
            words::quoted_some(needs.optional.iter().map(|(_, action)| action), 4, "and"),
            words::quoted(distinct(needs.optional.iter().map(|(setting, _)| setting)), "or"),
        ));
    }
    if !needs.given_up.is_empty() {
        notes.push(format!(
            "{title} is taken to run without {}, which would hold a guard open; `--set` can say otherwise",
            words::quoted(&needs.given_up, "or")
        ));
    }
    notes
}
