//! Keeps a baseline good that was written when roots and templates were read with their defaults only.
//!
//! One finding of that time may now be one in each environment, and about resources of other names.

use std::collections::{BTreeMap, HashSet};

use super::merge::actions;
use super::{Finding, Group, suppress};
use crate::input::config::{Baseline, BaselineEntry, Root};

fn identity(entry: &BaselineEntry) -> BaselineEntry {
    BaselineEntry { message: String::new(), ..entry.clone() }
}

fn counted(entries: impl Iterator<Item = BaselineEntry>) -> BTreeMap<BaselineEntry, usize> {
    let mut counts = BTreeMap::new();
    entries.for_each(|entry| *counts.entry(identity(&entry)).or_default() += 1);
    counts
}

/// Whether a finding is left over whose rule and file the baseline has.
pub fn may_apply(findings: &[Finding], baseline: &Baseline, root: &Root) -> bool {
    let listed = counted(baseline.entries.iter().cloned());
    let kinds: HashSet<_> = listed.keys().map(|entry| (&entry.file, &entry.rule)).collect();
    let found = counted(findings.iter().filter_map(|x| suppress::baseline_entry(x, root)));
    found.iter().any(|(entry, count)| {
        kinds.contains(&(&entry.file, &entry.rule)) && listed.get(entry).is_none_or(|x| x < count)
    })
}

/// Replaces each entry that excuses one of the `earlier` findings by those for what it has become.
pub fn translate(baseline: &mut Baseline, earlier: &[Finding], findings: &[Finding], root: &Root) {
    let mut listed = counted(baseline.entries.drain(..));
    let (mut excused, mut wanted) = (HashSet::new(), Vec::new());
    for finding in earlier {
        let Some(entry) = suppress::baseline_entry(finding, root) else { continue };
        let successors: Vec<_> =
            (0..findings.len()).filter(|&x| is_same(finding, &findings[x])).collect();
        if let (Some(count @ 1..), false) =
            (listed.get_mut(&identity(&entry)), successors.is_empty())
        {
            *count -= 1;
            let new = successors.into_iter().filter(|&position| excused.insert(position));
            wanted.extend(new.filter_map(|x| suppress::baseline_entry(&findings[x], root)));
        }
    }
    baseline.entries = wanted;
    for (entry, count) in listed {
        baseline.entries.extend(std::iter::repeat_n(entry, count));
    }
}

fn is_same(earlier: &Finding, finding: &Finding) -> bool {
    if earlier.rule.id != finding.rule.id || earlier.span() != finding.span() {
        return false;
    }
    if earlier.rule.group == Group::Workloads && !earlier.results.is_empty() {
        let excused = actions(earlier);
        return actions(finding).split(' ').all(|action| excused.split(' ').any(|x| x == action));
    }
    suppress::subject(earlier) == suppress::subject(finding)
}
