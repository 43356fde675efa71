//! One cause gets one warning. The findings that only repeat it become notes, and stay in the
//! list so that baselines and comments still find them.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};
use std::path::PathBuf;

use super::rules::{
    foreign_to_resource, full_access, not_analysed, open_guard, pass_any_role,
    privilege_escalation, resource_mismatch, unknown_action, unreadable_input, workload_denied,
    workload_unknown,
};
use super::{Finding, Group, merge};
use crate::input::config::Root;
use crate::input::inventory::Unread;
use crate::project::archive_of;
use crate::text::{Severity, Span, words};

/// Up to this many findings with one remedy each keep their level.
const MOST_ALIKE: usize = 3;

/// The findings are in the order in which they are shown.
pub fn demote(findings: &mut [Finding]) {
    gaps_at_one_place(findings);
    gaps_with_one_remedy(findings);
    passing_in_an_escalation(findings);
    name_scopes_of_twins(findings);
}

/// Leaves one finding at its level, of those that have one cause or one place in the source.
pub fn tell_once(findings: &mut [Finding]) {
    one_of_each_series(findings);
    one_at_each_place(findings);
    one_of_many_copies(findings);
    consequences(findings);
}

/// A folder's name does not prove that nothing in it is deployed. So its worst finding keeps its
/// level, and the exit code stays as it was.
pub fn one_for_each_archive(findings: &mut [Finding], root: &Root) {
    let mut groups: HashMap<_, Vec<&mut Finding>> = HashMap::new();
    for finding in findings.iter_mut().filter(|finding| is_loud(finding)) {
        // A role that was never destroyed is as open as it ever was.
        let is_exposure = finding.rule.group == Group::Risk && finding.severity == Severity::Error;
        // What cannot be read has an exit code of its own.
        let is_unreadable = finding.rule.id == unreadable_input::RULE.id;
        if !is_exposure && let Some(folder) = archive_around(finding, root) {
            groups.entry((folder, is_unreadable)).or_default().push(finding);
        }
    }
    for ((folder, _), mut group) in groups {
        group.sort_by_key(|finding| (Reverse(finding.severity), finding.undecided));
        let Some((first, rest @ [_, ..])) = group.split_first_mut() else { continue };
        let (folder, others) = (folder.display(), words::count(rest.len(), "other finding"));
        first
            .note(format!("`{folder}` looks retired, so this stands for {others} in it"))
            .help(format!("exclude `{folder}` if it is not deployed, or else check it by name"));
        for finding in rest {
            finding.demote(Severity::Note).note(format!("`{folder}` looks retired"));
        }
    }
}

/// A module in such a folder is not retired while a root outside it calls it.
fn archive_around(finding: &Finding, root: &Root) -> Option<PathBuf> {
    if finding.scope.split(" + ").any(|scope| archive_of(scope).is_none()) {
        return None;
    }
    archive_of(&root.key(finding.span()?.file())).map(PathBuf::from)
}

fn is_loud(finding: &Finding) -> bool {
    finding.severity > Severity::Note
}

/// A series runs across rules. A finding that several roles share stays while it is the first for
/// any of them.
fn one_of_each_series(findings: &mut [Finding]) {
    let mut members: Vec<_> = findings
        .iter_mut()
        .filter(|finding| is_loud(finding))
        .filter_map(|finding| Some((finding.series.clone()?, finding)))
        .collect();
    members.sort_by_key(|(series, finding)| (Reverse(finding.severity), series.rank));
    let mut told = HashMap::new();
    for (series, finding) in members {
        let mut names: Vec<_> = finding.holders.iter().cloned().map(Some).collect();
        if names.is_empty() {
            names.push(finding.address.clone().filter(|_| series.holder.is_some()));
        }
        let scope = series.holder.as_ref().map(|_| finding.scope.clone());
        let key = |name| (series.holder.clone(), scope.clone(), name);
        let keys: Vec<_> = names.into_iter().map(key).collect();
        let firsts: Option<Vec<&Span>> = keys.iter().map(|key| told.get(key)).collect();
        if let Some(first) = firsts.and_then(|firsts| firsts.first().copied()) {
            finding.demote(Severity::Note).note(format!("this adds to the finding at {first}"));
        } else if let Some(span) = finding.span() {
            for key in keys {
                told.entry(key).or_insert_with(|| span.clone());
            }
        }
    }
}

/// A line in a loop, or in a module that is called many times, is mended once.
fn one_at_each_place(findings: &mut [Finding]) {
    let mut groups: HashMap<_, Vec<&mut Finding>> = HashMap::new();
    for finding in findings.iter_mut().filter(|finding| is_loud(finding)) {
        if matches!(finding.rule.group, Group::Validity | Group::Ineffective)
            && !finding.labels.is_empty()
        {
            let places: Vec<_> = finding.labels.iter().map(|(span, _)| span.clone()).collect();
            groups.entry((finding.rule.id, places)).or_default().push(finding);
        }
    }
    for mut group in groups.into_values() {
        group.sort_by_key(|finding| Reverse(finding.severity));
        let Some((first, rest @ [_, ..])) = group.split_first_mut() else { continue };
        first.note(format!("this place has {} too", words::count(rest.len(), "note")));
        for finding in rest {
            finding.demote(Severity::Note);
        }
    }
}

/// A wrong name that was pasted into many policies is replaced at once, and so is a line that fails
/// a workload in many environments.
fn one_of_many_copies(findings: &mut [Finding]) {
    let mut groups: HashMap<_, Vec<&mut Finding>> = HashMap::new();
    for finding in findings.iter_mut().filter(|finding| is_loud(finding)) {
        // A slip of the keyboard loses a permission in each policy, so it stays an error in each.
        let is_slip = finding.severity == Severity::Error;
        let fault = if finding.rule.id == unknown_action::RULE.id && !is_slip {
            (None, finding.message.clone())
        } else if finding.rule.id == workload_denied::RULE.id {
            let mut checks = finding.results.iter().flat_map(|result| &result.workload);
            let workload = checks.next().map(|check| check.name.clone());
            (finding.span().cloned().map(|span| (span, workload)), merge::actions(finding))
        } else {
            continue;
        };
        groups.entry(fault).or_default().push(finding);
    }
    for group in groups.into_values() {
        keep_the_worst(group, "the same fault is behind", "other finding");
    }
}

/// Of many findings that are alike, makes notes of all but one, which then counts the others.
fn keep_the_worst(mut group: Vec<&mut Finding>, lead: &str, noun: &str) {
    if group.len() <= MOST_ALIKE {
        return;
    }
    group.sort_by_key(|finding| Reverse(finding.severity));
    let Some((first, rest)) = group.split_first_mut() else { return };
    first.note(format!("{lead} {}, each of which is a note", words::count(rest.len(), noun)));
    for finding in rest {
        finding.demote(Severity::Note);
    }
}

/// A module that was not read leaves its workloads unknown, full access opens every guard, and a
/// statement about another resource fits none of its actions.
fn consequences(findings: &mut [Finding]) {
    let at_its_place: fn(&Finding) -> Option<&Span> = Finding::span;
    let pairs = [
        (not_analysed::RULE.id, workload_unknown::RULE.id, at_its_place),
        (full_access::RULE.id, open_guard::RULE.id, at_its_place),
        (foreign_to_resource::RULE.id, resource_mismatch::RULE.id, |finding| {
            finding.anchor.as_ref()
        }),
    ];
    for (cause, consequence, place) in pairs {
        let causes = findings.iter().filter(|finding| finding.rule.id == cause && is_loud(finding));
        let told: HashSet<_> = causes.filter_map(place).cloned().collect();
        for finding in findings.iter_mut().filter(|finding| finding.rule.id == consequence) {
            if place(finding).is_some_and(|span| told.contains(span)) {
                finding.demote(Severity::Note);
            }
        }
    }
}

/// A variable without a value may hide many policies, and a module may lack many others.
fn gaps_at_one_place(findings: &mut [Finding]) {
    let (mut places, mut downloads) = (HashSet::new(), HashSet::new());
    for finding in findings.iter_mut().filter(|finding| is_loud_gap(finding)) {
        let Some(span) = finding.span().cloned() else { continue };
        // A script may name one template in several commands.
        let is_named_again = finding.unread == Some(Unread::Template)
            && !downloads.insert((span.file().name().to_owned(), finding.message.clone()));
        if !places.insert((finding.rule.id, span)) || is_named_again {
            finding.demote(Severity::Note);
        }
    }
}

/// A repository of hundreds of CDK projects needs to be told once.
fn gaps_with_one_remedy(findings: &mut [Finding]) {
    let mut groups: HashMap<_, Vec<&mut Finding>> = HashMap::new();
    for finding in findings {
        if is_loud_gap(finding) && finding.severity == Severity::Warning {
            let remedy = finding.helps.first().unwrap_or(&finding.message);
            groups.entry((finding.rule.id, remedy.clone())).or_default().push(finding);
        }
    }
    for group in groups.into_values() {
        keep_the_worst(group, "the same goes for", "other place");
    }
}

fn is_loud_gap(finding: &Finding) -> bool {
    finding.undecided && finding.results.is_empty() && is_loud(finding)
}

/// An escalation through the same wildcard or AWS managed policy has said it already.
fn passing_in_an_escalation(findings: &mut [Finding]) {
    let escalations = findings
        .iter()
        .filter(|finding| finding.rule.id == privilege_escalation::RULE.id && is_loud(finding));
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
