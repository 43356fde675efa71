//! Checks that fail for the same reason, gathered so that the reason is told once.

use std::collections::{HashMap, HashSet};

use super::{CheckResult, Verdict, WorkloadCheck};
use crate::iam::causes::{Cause, Fault, layer_title};
use crate::iam::eval::Layer;
use crate::iam::policy::Field;
use crate::input::inventory::connected;
use crate::text::{Origin, distinct, words};
use crate::workload::Effect;

/// How many operations a title names.
const MOST_PHRASES: usize = 3;
const MOST_REASONS: usize = 2;

/// Denied checks, or unknown ones, that share a cause.
pub struct Failure<'a> {
    pub verdict: Verdict,
    /// Worst effect first, and never empty.
    pub results: Vec<&'a CheckResult>,
    /// The run has other roles too, so the title says which this is.
    pub names_role: bool,
}

/// What makes two causes the same one.
#[derive(PartialEq, Eq, Hash)]
enum Root<'a> {
    /// Missing actions are one failure if they are missed from the same version on.
    Missing(Layer, Option<&'a str>),
    /// A wrong region, say, is usually wrong in every ARN. The resource field is left out of this.
    Fields(Layer, &'a [Field]),
    /// ARNs of one statement that name other resources.
    Names(&'a str, usize),
    /// A tag that is not sent fails in every statement that asks for it.
    Tag(Layer, &'a str),
    Place(&'static str, &'a str, usize),
    Words(&'a str),
}

/// Denies before unknowns, and the worst effect first.
pub fn failures(results: &[CheckResult]) -> Vec<Failure<'_>> {
    let mut failures: Vec<_> = [Verdict::Deny, Verdict::Unknown]
        .into_iter()
        .flat_map(|verdict| gather(results, verdict))
        .collect();
    failures.sort_by_key(|failure| (std::cmp::Reverse(failure.verdict), failure.effect()));
    failures
}

fn gather(results: &[CheckResult], verdict: Verdict) -> Vec<Failure<'_>> {
    let failing: Vec<_> =
        results.iter().filter(|result| Verdict::from(result.decision) == verdict).collect();
    let names_role = results
        .iter()
        .any(|result| (&result.role, &result.scope) != (&results[0].role, &results[0].scope));
    let mut first_version = HashMap::new();
    let mut first_with_root = HashMap::new();
    let mut pairs = Vec::new();
    for (index, result) in failing.iter().enumerate() {
        let version = result.workload.as_ref().and_then(|workload| workload.version.as_deref());
        let since = *first_version.entry(&result.request.action).or_insert(version);
        for cause in result.main_causes() {
            let other = *first_with_root
                .entry((&result.role, &result.scope, root(cause, since)))
                .or_insert(index);
            pairs.push((index, other));
        }
    }
    let failures = connected(failing.len(), pairs).into_iter().map(|group| {
        let mut results: Vec<_> = group.into_iter().map(|index| failing[index]).collect();
        results.sort_by_key(|result| result.effect());
        Failure { verdict, results, names_role }
    });
    failures.collect()
}

fn root<'a>(cause: &'a Cause, since: Option<&'a str>) -> Root<'a> {
    let tag = cause.key.as_deref().and_then(|key| key.split_once("Tag/"));
    match (&cause.fault, tag, cause.span()) {
        (Fault::ActionMissing, ..) => Root::Missing(cause.layer, since),
        (Fault::ResourceDiffers { fields, .. }, _, Some(span)) => {
            match (fields.as_slice(), &cause.statement) {
                ([.., Field::Resource], Some(found)) => {
                    Root::Names(span.file().name(), found.statement().span.range().start)
                }
                (fields, _) => Root::Fields(cause.layer, fields),
            }
        }
        (Fault::KeyAbsent { .. } | Fault::WildcardIsLiteral { .. }, Some((_, tag)), _) => {
            Root::Tag(cause.layer, tag)
        }
        (Fault::Unknown, ..) if cause.help.is_some() => {
            Root::Words(cause.help.as_deref().unwrap_or_default())
        }
        (fault, _, Some(span)) => Root::Place(fault.name(), span.file().name(), span.range().start),
        (_, _, None) => Root::Words(&cause.message),
    }
}

impl<'a> Failure<'a> {
    pub fn effect(&self) -> Option<Effect> {
        self.results.first()?.effect()
    }

    /// The closest statements' causes over all the checks, with repeats.
    pub fn causes(&self) -> impl Iterator<Item = &'a Cause> {
        self.results.iter().flat_map(|result| result.main_causes())
    }

    /// "Karpenter 1.0 cannot launch spot nodes", or "`ec2:RunInstances` is denied".
    fn title(&self) -> String {
        let checks: Vec<_> =
            self.results.iter().filter_map(|result| result.workload.as_ref()).collect();
        let denied = self.verdict == Verdict::Deny;
        if checks.is_empty() {
            let actions = distinct(self.results.iter().map(|result| &result.request.action));
            let state = match (denied, actions.len()) {
                (true, 1) => "is denied",
                (true, _) => "are denied",
                (false, _) => "may be denied",
            };
            return format!("{} {state}", words::quoted_some(actions, MOST_PHRASES, "and"));
        }
        let (phrases, _) = self.phrases();
        let can = if denied { "cannot" } else { "may not be able to" };
        let role = self
            .results
            .first()
            .and_then(|result| result.role.as_ref().or(result.scope.as_ref()))
            .filter(|_| self.names_role);
        let role = role.map(|role| format!(" as `{role}`")).unwrap_or_default();
        format!("{}{role} {can} {}", subject(&checks), words::join(phrases, "or"))
    }

    /// The title, and then why.
    pub fn title_with_cause(&self) -> String {
        let causes = self.distinct_causes();
        let Some(first) = causes.first() else { return self.title() };
        let reasons = distinct(causes.iter().take(MOST_REASONS).map(|cause| reason(cause, self)));
        let mark = if first.is_likely { ';' } else { ':' };
        format!("{}{mark} {}", self.title(), reasons.join("; and "))
    }

    /// A check of lesser effect often comes closest to a statement that is not meant for it.
    pub fn worst_causes(&self) -> Vec<&'a Cause> {
        let worst = self.results.iter().filter(|result| result.effect() == self.effect());
        worst.flat_map(|result| result.main_causes()).collect()
    }

    /// The first of those of each kind in each layer.
    pub fn distinct_causes(&self) -> Vec<&'a Cause> {
        let (mut causes, mut kinds) = (self.worst_causes(), HashSet::new());
        causes.retain(|cause| kinds.insert((cause.layer, cause.fault.name())));
        causes
    }

    /// What else a deny stops, for a note under the title.
    pub fn also_stops(&self) -> Option<String> {
        let (_, rest) = self.phrases();
        if rest.is_empty() || self.verdict != Verdict::Deny {
            return None;
        }
        Some(format!("it also cannot: {}", rest.join("; ")))
    }

    /// The operations for the title, worst first, and the rest. A phrase that holds a list of
    /// its own cannot be read inside another.
    fn phrases(&self) -> (Vec<&'a str>, Vec<&'a str>) {
        let checks = self.results.iter().filter_map(|result| result.workload.as_ref());
        let mut phrases = distinct(checks.map(|check| check.phrase.as_str()));
        let most = if phrases.len() > MOST_PHRASES { MOST_PHRASES - 1 } else { MOST_PHRASES };
        let plain = phrases.iter().take(most).take_while(|phrase| !phrase.contains(',')).count();
        let rest = phrases.split_off(plain.max(1).min(phrases.len()));
        (phrases, rest)
    }
}

/// The start of a cause's message. The labels under the source tell the rest.
fn reason(cause: &Cause, failure: &Failure<'_>) -> String {
    // A call's title has named its action.
    let is_one_call = failure.results.iter().all(|result| {
        result.workload.is_none() && result.request.action == failure.results[0].request.action
    });
    if let (Fault::ExplicitDeny, true, Some((_, label))) =
        (&cause.fault, is_one_call, cause.labels.first())
    {
        return label.clone();
    }
    if cause.fault == Fault::ActionMissing {
        let is_alike = |other: &Cause| other.fault == cause.fault && other.layer == cause.layer;
        let lacking = failure.results.iter().filter(|result| result.main_causes().any(is_alike));
        let actions = words::quoted_some(distinct(lacking.map(|it| &it.request.action)), 2, "or");
        let actions = if is_one_call { "it" } else { &actions };
        return match cause.layer {
            Layer::Identity => format!("nothing allows {actions}"),
            layer => format!("nothing in {} allows {actions}", layer_title(layer)),
        };
    }
    // AWS's own policy is not shown, so no label can.
    let is_hidden =
        cause.span().is_some_and(|span| span.file().read_only() == Some(Origin::AwsManaged));
    if is_hidden { &cause.message } else { &cause.summary }.clone()
}

/// "Karpenter 1.7 to 1.14", with the node classes where there are any.
pub fn subject(checks: &[&WorkloadCheck]) -> String {
    let titles = distinct(checks.iter().map(|check| &check.title));
    let each = titles.into_iter().map(|title| {
        let own: Vec<_> = checks.iter().copied().filter(|check| check.title == *title).collect();
        with_versions(title, &own)
    });
    words::join(each, "and")
}

fn with_versions(title: &str, checks: &[&WorkloadCheck]) -> String {
    let mut versions = distinct(checks.iter().filter_map(|check| check.version.as_deref()));
    versions.sort_by_key(|version| {
        version.split('.').map(|part| part.parse::<u32>().ok()).collect::<Vec<_>>()
    });
    let versions = match versions.as_slice() {
        [] => String::new(),
        [only] => format!(" {only}"),
        [first, .., last] => format!(" {first} to {last}"),
    };
    let variants = distinct(checks.iter().filter_map(|check| check.variant.as_deref()));
    let Some(first) = checks.iter().find(|check| check.variant.is_some()) else {
        return format!("{title}{versions}");
    };
    let noun = first.variant_noun.as_ref().map(|noun| words::inflected(variants.len(), noun) + " ");
    let noun = noun.unwrap_or_default();
    format!("{title}{versions} ({noun}{})", words::quoted_some(variants, 2, "and"))
}
