//! One cause gets one warning. The findings that only repeat it become notes, and stay in the
//! list so that baselines and comments still find them.

use std::collections::{HashMap, HashSet};

use super::Finding;
use super::rules::{pass_any_role, privilege_escalation};
use crate::text::{Severity, Span, words};

/// Up to this many gaps with one remedy are each a warning.
const MOST_ALIKE: usize = 3;

/// The findings are in the order in which they are shown.
pub fn demote(findings: &mut [Finding]) {
    gaps_at_one_place(findings);
    gaps_with_one_remedy(findings);
    passing_in_an_escalation(findings);
    name_scopes_of_twins(findings);
}

/// A variable without a value may hide many policies, and a module may lack many others.
fn gaps_at_one_place(findings: &mut [Finding]) {
    let mut places = HashSet::new();
    for finding in findings.iter_mut().filter(|finding| is_loud_gap(finding)) {
        let Some(span) = finding.span().cloned() else { continue };
        if !places.insert((finding.rule.id, span)) {
            finding.demote(Severity::Note);
        }
    }
}

/// A repository of hundreds of CDK projects needs to be told once.
fn gaps_with_one_remedy(findings: &mut [Finding]) {
    let mut groups: HashMap<_, Vec<&mut Finding>> = HashMap::new();
    for finding in findings {
        if is_loud_gap(finding)
            && finding.severity == Severity::Warning
            && let Some(remedy) = finding.helps.first()
        {
            groups.entry((finding.rule.id, remedy.clone())).or_default().push(finding);
        }
    }
    for mut group in groups.into_values().filter(|group| group.len() > MOST_ALIKE) {
        let Some((first, rest)) = group.split_first_mut() else { continue };
        let others = words::count(rest.len(), "other place");
        first.note(format!("the same goes for {others}, each of which is a note"));
        for finding in rest {
            finding.demote(Severity::Note);
        }
    }
}

fn is_loud_gap(finding: &Finding) -> bool {
    finding.undecided && finding.results.is_empty() && finding.severity > Severity::Note
}

/// An escalation through the same wildcard or AWS managed policy has said it already.
fn passing_in_an_escalation(findings: &mut [Finding]) {
    let escalations = findings.iter().filter(|finding| {
        finding.rule.id == privilege_escalation::RULE.id && finding.severity > Severity::Note
    });
    let told: HashSet<Span> =
        escalations.filter_map(|finding| places(finding).next()).cloned().collect();
    for finding in findings.iter_mut().filter(|finding| finding.rule.id == pass_any_role::RULE.id) {
        if places(finding).any(|span| told.contains(span) && !span.text().contains("PassRole")) {
            finding.demote(Severity::Note);
        }
    }
}

/// The call of a downloaded module is shared by all that lies in it.
fn places(finding: &Finding) -> impl Iterator<Item = &Span> {
    let labels = finding.labels.iter().skip(usize::from(finding.in_module.is_some()));
    labels.map(|(span, _)| span)
}

/// Two roots that call one module may each have a finding, in the same words at the same place.
fn name_scopes_of_twins(findings: &mut [Finding]) {
    let are_twins = |one: &Finding, other: &Finding| {
        one.rule.id == other.rule.id && one.span() == other.span() && !one.scope.is_empty()
    };
    for group in findings.chunk_by_mut(are_twins) {
        let mut scopes: HashMap<String, HashSet<String>> = HashMap::new();
        for finding in group.iter() {
            scopes.entry(finding.message.clone()).or_default().insert(finding.scope.clone());
        }
        for finding in group {
            let quoted = format!("`{}`", finding.scope);
            let has_twin = scopes.get(&finding.message).is_some_and(|scopes| scopes.len() > 1);
            if has_twin && !finding.notes.iter().any(|note| note.contains(&quoted)) {
                finding.note(format!("in {quoted}"));
            }
        }
    }
}
