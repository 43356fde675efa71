//! Mends a wrong value where it is given, in an argument, a local or a variable file, and leaves
//! alone the policy that uses it.

use std::sync::Arc;

use super::bystanders::Bystanders;
use super::edit::Workspace;
use super::names::Names;
use super::verify::{Comparison, Observed, Progress, Replay};
use crate::iam::causes::Cause;
use crate::iam::eval::{Decision, Request};
use crate::iam::policy::Effect;
use crate::input::inventory::Term;
use crate::simulate::{CheckResult, Fix};
use crate::text::{Span, hole};

/// Each costs a run over the inputs.
const MOST_TRIED: usize = 3;

/// The first correction that allows some of the `wanted` checks, with the positions of those.
pub fn mend(
    before: &Observed,
    wanted: &[usize],
    workspace: &Workspace,
    replay: Replay<'_>,
    others: Bystanders<'_>,
) -> Option<(Progress, Vec<usize>)> {
    let denied = || wanted.iter().filter_map(|&index| before.results.get(index));
    let mut candidates: Vec<(&Term, &Span, &str)> = Vec::new();
    for result in denied().filter(|result| result.workload.is_some()) {
        for found in result.main_causes().flat_map(|cause| suspects(cause, result, &before.names)) {
            if candidates.iter().all(|(_, literal, _)| *literal != found.1) {
                candidates.push(found);
            }
        }
    }
    candidates.into_iter().take(MOST_TRIED).find_map(|(term, literal, right)| {
        let edits = vec![(literal.clone(), right.to_owned())];
        let edited = workspace.with(&edits)?;
        let observed = replay(&edited.options).ok()?;
        let comparison = Comparison::new(before, &observed);
        let is_cured = |index: &usize| {
            comparison.later(*index).is_some_and(|later| later.decision == Decision::Allow)
        };
        let cured: Vec<_> = wanted.iter().copied().filter(is_cured).collect();
        let asked: Vec<_> = cured.iter().map(|&index| &before.results[index]).collect();
        // The value may also name a role, which would then be replaced.
        let is_whole = (0..before.results.len()).all(|index| comparison.later(index).is_some());
        if cured.is_empty() || !is_whole || !comparison.did_no_harm() {
            return None;
        }
        if !others.who_gain(&asked, workspace, &edited).ok()?.is_empty() {
            return None;
        }
        let Term { expression, value, .. } = term;
        let fix = Fix {
            change: format!("change the value of `{expression}` from `{value}` to `{right}`"),
            place: Some(literal.clone()),
            edits,
            notes: vec![format!(
                "the inputs define `{right}` and nothing called `{value}`; whatever else uses \
                 `{expression}` changes too"
            )],
            ..Fix::default()
        };
        Some((Progress { fixes: vec![Arc::new(fix)], workspace: edited, observed }, cured))
    })
}

/// The values that make the cause's statement differ from the request, each with where it is
/// written and what it should be.
fn suspects<'a>(
    cause: &Cause,
    result: &'a CheckResult,
    names: &'a Names,
) -> Vec<(&'a Term, &'a Span, &'a str)> {
    let statement = cause.statement.as_ref().map(|found| found.statement());
    let Some(statement) = statement.filter(|statement| statement.effect == Some(Effect::Allow))
    else {
        return Vec::new();
    };
    let resources = statement.resources.iter().flat_map(|clause| &clause.items);
    let values = statement.conditions.iter().flat_map(|condition| &condition.values);
    let keys = statement.conditions.iter().map(|condition| &condition.key);
    let written = resources.map(|item| &item.text).chain(values.map(|item| &item.text));
    let written: Vec<_> = written.chain(keys).collect();
    let suspect = |term: &'a Term| {
        let literal = term.literal.as_ref().filter(|span| span.file().read_only().is_none())?;
        let around = written.iter().filter_map(|text| text.rsplit_once(term.value.as_str()));
        let mut fitting = around.flat_map(|(start, end)| {
            sent(&result.request)
                .filter_map(move |text| text.strip_prefix(start)?.strip_suffix(end))
        });
        let is_plain =
            |text: &str| !hole::any_in(text) && !text.contains(['"', '\\', '$', '%', '\n']);
        let right = fitting.find(|text| is_plain(text) && names.is_wrong(&term.value, text))?;
        Some((term, literal, right))
    };
    names.each_term().filter_map(suspect).collect()
}

fn sent(request: &Request) -> impl Iterator<Item = &str> {
    let present = request.context.iter().filter(|(_, value)| !value.values().is_empty());
    let context =
        present.flat_map(|(key, value)| value.values().iter().map(String::as_str).chain([key]));
    context.chain([request.resource.as_str()])
}
