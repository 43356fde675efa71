//! Changes to what `check` looks at and what it excuses, which a pull request can make too.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::side::Side;
use crate::input::config::IgnoreComment;
use crate::text::{SourceFile, Span};

/// One line of the configuration, one entry of the baseline, or one suppressing comment.
#[derive(Clone, Debug)]
pub struct SettingChange {
    /// "configuration", "baseline" or "suppression".
    pub kind: &'static str,
    pub added: bool,
    pub text: String,
    pub span: Span,
}

pub fn changes(old: &Side, new: &Side) -> Vec<SettingChange> {
    let mut changes = configuration([old, new].map(|side| side.config.file.as_ref()));
    for (kind, list) in [("baseline", baseline as fn(&Side) -> _), ("suppression", comments)] {
        let (mut removed, mut added) = (list(old), list(new));
        added.retain(|(key, ..)| {
            let twin = removed.iter().position(|(other, ..)| other == key);
            twin.map(|position| removed.remove(position)).is_none()
        });
        for (added, list) in [(true, added), (false, removed)] {
            changes.extend(list.into_iter().map(|(_, text, span)| SettingChange {
                kind,
                added,
                text,
                span,
            }));
        }
    }
    changes
}

fn configuration(files: [Option<&Arc<SourceFile>>; 2]) -> Vec<SettingChange> {
    let [old, new] = files
        .map(|file| file.map_or(Vec::new(), |file| file.text().lines().map(str::trim).collect()));
    let lines = similar::TextDiff::from_slices(&old, &new);
    let changed = lines.iter_all_changes().filter_map(|line| {
        let (added, number) = match (line.old_index(), line.new_index()) {
            (None, Some(number)) => (true, number),
            (Some(number), None) => (false, number),
            _ => return None,
        };
        let (file, text) = (files[usize::from(added)]?, line.value());
        let start = *file.line_starts().get(number)?;
        let span = Span::new(file, start..start + text.len());
        let is_setting = !text.is_empty() && !text.starts_with('#');
        is_setting.then(|| SettingChange {
            kind: "configuration",
            added,
            text: text.to_owned(),
            span,
        })
    });
    changed.collect()
}

/// A file, rules, a Sid or line of source, and a fingerprint.
type Key = (String, Vec<String>, Option<String>, String);

/// What tells an entry from others, its text and its place.
type Entries = Vec<(Key, String, Span)>;

fn baseline(side: &Side) -> Entries {
    let Some((file, baseline)) = &side.baseline else { return Vec::new() };
    let entries = baseline.entries.iter().map(|entry| {
        let start = file.text().find(&entry.fingerprint).unwrap_or(0);
        let key = (
            entry.file.clone(),
            vec![entry.rule.clone()],
            entry.sid.clone(),
            entry.fingerprint.clone(),
        );
        let text = format!("{} in {}: {}", entry.rule, entry.file, entry.message);
        (key, text, Span::new(file, start..start + entry.fingerprint.len()))
    });
    entries.collect()
}

fn comments(side: &Side) -> Entries {
    let mut seen = BTreeSet::new();
    let files = side.environments.iter().flat_map(|environment| &environment.inventory.files);
    let comments = files.filter(|file| seen.insert(file.name())).flat_map(IgnoreComment::all_in);
    let entries = comments.map(|comment| {
        let (file, text) = (side.relative(comment.span.file().name()), comment.span.text());
        let is_whole_file = comment.target.range().len() == comment.span.file().text().len();
        let target = comment.target.text().lines().next().filter(|_| !is_whole_file);
        let key = (
            file.to_owned(),
            comment.rules.clone(),
            target.map(|line| line.trim().to_owned()),
            String::new(),
        );
        (key, text.to_owned(), comment.span.clone())
    });
    entries.collect()
}
