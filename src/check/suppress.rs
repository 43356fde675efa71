//! Removes the findings that comments, `[[ignore]]` tables and the baseline excuse, and reports
//! the excuses that were not needed.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::Path;
use std::sync::Arc;

use sha2::{Digest, Sha256};

use super::Finding;
use super::levels::Levels;
use super::rules::{self, unreadable_input, unused_suppression};
use crate::input::config::{Baseline, BaselineEntry, Config, Ignore, IgnoreComment, Root};
use crate::text::{Severity, SourceFile, Span, hole, words};

/// The files that a run looked at, by [`Root::key`].
pub struct Checked {
    pub files: BTreeMap<String, Arc<SourceFile>>,
    /// The run covered the whole project, so a file that is not here is gone.
    pub is_whole: bool,
}

/// Returns how many findings were removed.
pub fn suppress(
    findings: &mut Vec<Finding>,
    checked: &Checked,
    config: &Config,
    levels: &Levels,
) -> usize {
    let mut comments: HashMap<&str, Vec<IgnoreComment>> = HashMap::new();
    for (key, file) in &checked.files {
        comments.insert(key, IgnoreComment::all_in(file));
    }
    let mut used_ignores = vec![false; config.ignores.len()];
    // Those with a glob, or with no file, are under `None`.
    let mut by_path: HashMap<_, Vec<_>> = HashMap::new();
    for (position, ignore) in config.ignores.iter().enumerate() {
        let text = ignore.file.as_ref().map(|(text, _)| text.as_str());
        let plain = text.filter(|text| !text.contains(['*', '?', '[', '{', '\\']));
        by_path.entry(plain.map(Path::new)).or_default().push(position);
    }
    let mut used_comments = HashSet::new();
    let before = findings.len();
    findings.retain(|finding| {
        let mut is_kept = true;
        let in_module = finding.in_module.iter().map(|inner| config.root.key(inner.span.file()));
        for file in in_module.chain([file_key(finding, &config.root)]) {
            let above = Path::new(&file).ancestors().map(Some).chain([None]);
            for &position in above.filter_map(|path| by_path.get(&path)).flatten() {
                if ignores(&config.ignores[position], finding, &file) {
                    (used_ignores[position], is_kept) = (true, false);
                }
            }
            for comment in
                comments.get(file.as_str()).into_iter().flatten().filter(|it| covers(it, finding))
            {
                used_comments.insert((file.clone(), comment.span.range().start, finding.rule.id));
                is_kept = false;
            }
        }
        is_kept
    });
    let removed = before - findings.len();

    let unread = findings.iter().filter(|finding| finding.rule.id == unreadable_input::RULE.id);
    let unread: HashSet<_> = unread.map(|finding| file_key(finding, &config.root)).collect();
    for (&file, all) in &comments {
        // A downloaded module's comments are not the user's to tidy.
        if unread.contains(file) || checked.files[file].is_downloaded() {
            continue;
        }
        for comment in all {
            let is_used =
                |id| used_comments.contains(&(file.to_owned(), comment.span.range().start, id));
            findings.extend(unused_comment(comment, levels, is_used));
        }
    }
    let unused = config.ignores.iter().zip(used_ignores).filter(|(_, used)| !used);
    findings.extend(unused.filter_map(|(ignore, _)| unused_ignore(ignore, checked, levels)));
    removed
}

pub fn file_key(finding: &Finding, root: &Root) -> String {
    finding.span().map(|span| root.key(span.file())).unwrap_or_default()
}

fn ignores(ignore: &Ignore, finding: &Finding, file: &str) -> bool {
    ignore.rule.value == finding.rule.id
        && ignore.covers_file(file)
        && ignore
            .sid
            .as_ref()
            .is_none_or(|sid| finding.sid.as_deref().is_some_and(|it| hole::show(it) == *sid))
}

fn covers(comment: &IgnoreComment, finding: &Finding) -> bool {
    let mut places = finding.labels.iter().map(|(span, _)| span).chain(&finding.anchor);
    comment.rules.iter().any(|id| id == finding.rule.id) && places.any(|span| comment.covers(span))
}

fn unused(span: &Span, message: String, help: Option<String>) -> Finding {
    let mut finding = Finding::new(&unused_suppression::RULE, message);
    finding.label(span, "").helps.extend(help);
    finding
}

fn unused_comment(
    comment: &IgnoreComment,
    levels: &Levels,
    is_used: impl Fn(&'static str) -> bool,
) -> Vec<Finding> {
    if comment.rules.is_empty() {
        let help = "write `iamcheck:ignore RULE[,RULE] reason`".to_owned();
        return vec![unused(&comment.span, "this comment names no rule".to_owned(), Some(help))];
    }
    let findings = comment.rules.iter().filter_map(|id| match rules::find(id) {
        Err(error) => Some(unused(&comment.span, error.message, error.help)),
        Ok(rule) if is_used(rule.id) || !levels.is_on(rule) => None,
        Ok(_) => {
            let help = "remove it, or move it to the line or block that it is for".to_owned();
            Some(unused(
                &comment.span,
                format!("there is no `{id}` finding to suppress here"),
                Some(help),
            ))
        }
    });
    findings.collect()
}

fn unused_ignore(ignore: &Ignore, checked: &Checked, levels: &Levels) -> Option<Finding> {
    let rule = rules::find(&ignore.rule.value).ok().filter(|rule| levels.is_on(rule))?;
    let was_checked =
        ignore.file.as_ref().is_some_and(|(file, _)| checked.files.contains_key(file));
    let message = format!("this `[[ignore]]` matches no `{}` finding", rule.id);
    let help = "remove it, or correct its `file` or `sid`".to_owned();
    let mut finding = unused(&ignore.rule.span, message, Some(help));
    finding.notes.extend(ignore.reason.iter().map(|reason| format!("its reason was: {reason}")));
    (checked.is_whole || was_checked).then_some(finding)
}

/// What tells a finding from others of its rule, file and Sid.
pub fn subject(finding: &Finding) -> String {
    // With the other places, so that a statement that is widened is a new finding.
    let places = finding.labels.iter().filter_map(|(span, _)| span.text().lines().next());
    finding.subject.clone().unwrap_or_else(|| places.map(str::trim).collect())
}

/// What the baseline would hold for a finding, if it may hold it at all.
pub fn baseline_entry(finding: &Finding, root: &Root) -> Option<BaselineEntry> {
    if [unreadable_input::RULE.id, unused_suppression::RULE.id].contains(&finding.rule.id) {
        return None;
    }
    Some(BaselineEntry {
        file: file_key(finding, root),
        rule: finding.rule.id.to_owned(),
        sid: finding.sid.as_deref().map(words::printable),
        fingerprint: fingerprint(finding, &subject(finding)),
        message: words::printable(&finding.message),
    })
}

/// What a baseline holds that was written when findings were still placed inside modules.
fn entry_in_module(finding: &Finding, root: &Root) -> Option<BaselineEntry> {
    let inner = finding.in_module.as_ref()?;
    let (file, fingerprint) = (root.key(inner.span.file()), fingerprint(finding, &inner.subject));
    Some(BaselineEntry { file, fingerprint, ..baseline_entry(finding, root)? })
}

fn fingerprint(finding: &Finding, subject: &str) -> String {
    // What was accepted while it was off is a new finding once it is on.
    let state = if finding.is_switched_off { "switched off: " } else { "" };
    Sha256::digest(format!("{state}{subject}"))
        .iter()
        .take(8)
        .map(|byte| format!("{byte:02x}"))
        .collect()
}

/// Returns how many findings were removed. One that `is_kept` uses up its entry, and stays.
pub fn apply_baseline(
    findings: &mut Vec<Finding>,
    file: &Arc<SourceFile>,
    baseline: Baseline,
    checked: &Checked,
    root: &Root,
    is_kept: impl Fn(&Finding) -> bool,
) -> usize {
    let identity = |entry| BaselineEntry { message: String::new(), ..entry };
    let mut left: BTreeMap<_, usize> = BTreeMap::new();
    for entry in baseline.entries {
        *left.entry(identity(entry)).or_default() += 1;
    }
    let before = findings.len();
    findings.retain(|finding| {
        // One finding in a module may have become several, one for each of the user's statements.
        let older = entry_in_module(finding, root).and_then(|entry| left.get_mut(&identity(entry)));
        if let Some(count) = older {
            *count = count.saturating_sub(1);
            return is_kept(finding);
        }
        let count = baseline_entry(finding, root).and_then(|entry| left.get_mut(&identity(entry)));
        count.filter(|count| **count > 0).map(|count| *count -= 1).is_none() || is_kept(finding)
    });
    let removed = before - findings.len();
    let gone = left
        .iter()
        .filter(|(entry, _)| checked.is_whole || checked.files.contains_key(&entry.file));
    let gone: usize = gone.map(|(_, count)| count).sum();
    if gone > 0 {
        let message =
            format!("the baseline lists {} that no longer occurred", words::count(gone, "finding"));
        let help = "run `iamcheck check --write-baseline`, so that they cannot come back unseen";
        findings
            .push_mut(unused(&Span::new(file, 0..0), message, Some(help.to_owned())))
            .demote(Severity::Note);
    }
    removed
}
