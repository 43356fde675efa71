//! The cluster's objects that configure a workload, and the paths at which they do.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::Workload;
use super::spanned::Spanned;
use super::when::Many;

/// One kind of object. Each that the inputs hold is a run of its own.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Object {
    /// What a message calls it: "storage class".
    pub noun: String,
    /// `GROUP/Kind`, with `v1` for the core group.
    pub kind: Many<String>,
    /// Text that every file with such an object has. Only `build.rs` reads it.
    #[serde(rename = "mark")]
    _mark: String,
    /// The chart's values of which each item makes such an object.
    pub in_values: Option<String>,
    /// The parts of the object that are run. Other paths start there, unless they start with `/`.
    pub each: Option<String>,
    /// The patterns of which each path's value must match one. With none, any value will do.
    #[serde(default, rename = "where")]
    pub conditions: BTreeMap<String, Many<String>>,
    /// Paths that show it to be another program's.
    #[serde(default)]
    pub unless: Vec<String>,
    /// It may be another program's, so it is no sign that this one is in use.
    #[serde(default)]
    pub tentative: bool,
    /// The operations that it causes; all of them, if empty.
    #[serde(default)]
    pub operations: Vec<Spanned<String>>,
    #[serde(default)]
    pub set: BTreeMap<String, Spanned<String>>,
    #[serde(default)]
    pub values: Vec<ObjectValue>,
    /// Where it holds the user's own tags.
    #[serde(default)]
    pub tags: Vec<String>,
    pub refers_to: Option<Referral>,
    /// Where it names a service account, whose role is then used instead of the pod's.
    pub service_account: Option<String>,
    /// Where it names a service account, with whose token its `assume-role` is assumed.
    pub token_of: Option<String>,
    /// Paths that show it to use no role that can be followed, such as those of an access key.
    #[serde(default)]
    pub own_credentials: Vec<String>,
}

/// Where an object gives a setting. Each of several values is tried.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct ObjectValue {
    /// The first that has a value counts.
    pub path: Many<String>,
    /// The path holds a list of `NAME`, `NAME VALUE` or `NAME=VALUE`, and this is the name.
    pub option: Option<String>,
    pub setting: Spanned<String>,
    /// The setting's value when this is anything but `false`, if not the same text.
    pub if_set: Option<String>,
    pub if_unset: Option<String>,
}

/// Where an object names the one that it is run together with.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Referral {
    /// Of a `name` and a `kind`. The first that has a value counts.
    pub path: Many<String>,
    pub default_kind: String,
}

impl Workload {
    /// What to call a run's object, or `None` if they differ and so are named as `Kind/name`.
    pub fn object_noun(&self) -> Option<&str> {
        let Some(first) = self.objects.first() else { return Some("node class") };
        if self.objects.iter().any(|object| object.noun != first.noun) {
            return None;
        }
        Some(&first.noun)
    }
}
