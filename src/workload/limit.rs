//! Conditions beyond the owner's tags that new statements get, because the official policy has them.

use serde::Deserialize;

use super::spanned::Spanned;
use super::when::{Many, When};

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub(super) struct LimitEntry {
    #[serde(default)]
    pub when: When,
    action: Many<String>,
    key: Many<String>,
    pub value: Spanned<String>,
    #[serde(default)]
    if_exists: bool,
}

/// Each of the keys that a check of these actions sends must have this value.
#[derive(Debug)]
pub struct Limit {
    pub actions: Vec<String>,
    pub keys: Vec<String>,
    pub value: String,
    /// A check that lacks the key gets the condition too, as `StringEqualsIfExists`.
    pub if_exists: bool,
}

impl LimitEntry {
    pub fn with_value(&self, value: String) -> Limit {
        Limit {
            actions: self.action.to_vec(),
            keys: self.key.to_vec(),
            value,
            if_exists: self.if_exists,
        }
    }
}
