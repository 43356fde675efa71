//! The tags that a workload sends over all its versions.

use super::Workload;

#[derive(Debug, Default)]
pub struct TagHistory {
    /// The keys that some version sends by itself, with their `{settings}` still in them.
    own: Vec<String>,
    /// The keys that the workload's file says something about, each with the one that replaced it.
    described: Vec<(String, Option<String>)>,
}

impl Workload {
    pub fn tag_history(&self) -> TagHistory {
        let entries = self.tags.values().flatten();
        let described = self.changes.iter().flat_map(|change| {
            change.about.iter().map(|key| (key.clone(), change.replaced_by.clone()))
        });
        TagHistory {
            own: entries.filter_map(|entry| entry.get_ref().key.clone()).collect(),
            described: described.collect(),
        }
    }
}

impl TagHistory {
    /// Whether the workload decides on this tag, rather than its user.
    pub fn is_own(&self, tag: &str) -> bool {
        self.own.iter().any(|key| match key.split_once('{') {
            Some((start, _)) => !start.is_empty() && tag.starts_with(start),
            None => key.eq_ignore_ascii_case(tag),
        })
    }

    /// Whether the key is a real one, and so no misspelling of another.
    pub fn knows(&self, tag: &str) -> bool {
        let mut keys = self.own.iter().chain(self.described.iter().map(|(key, _)| key));
        keys.any(|key| key.eq_ignore_ascii_case(tag))
    }

    pub fn replacement(&self, tag: &str) -> Option<&str> {
        let mut changes = self.described.iter().filter(|(key, _)| key.eq_ignore_ascii_case(tag));
        changes.find_map(|(_, replacement)| replacement.as_deref())
    }
}
