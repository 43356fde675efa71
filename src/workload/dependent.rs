//! What a call also needs, whichever program makes it: `data/calls.toml`.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde::Deserialize;

#[derive(Debug, Default, Deserialize)]
#[serde(deny_unknown_fields)]
struct Table {
    renamed: BTreeMap<String, String>,
    dependent: Vec<Dependent>,
    phrase: Vec<ServicePhrase>,
    endpoint: Vec<EndpointAdvice>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
struct EndpointAdvice {
    service: String,
    /// The only program that it is for.
    workload: Option<String>,
    advice: String,
}

/// Actions that AWS checks inside some calls, under one circumstance.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Dependent {
    calls: Vec<String>,
    pub actions: Vec<String>,
    #[serde(default)]
    pub on: Target,
    /// The circumstance, as a clause that follows "if".
    pub when: String,
    /// A request with any of these context keys is in that circumstance.
    #[serde(default)]
    pub keys: Vec<String>,
    /// Words in a paste that suggest it.
    #[serde(default)]
    pub signs: Vec<String>,
    /// It is not worth a mention without one of its keys or signs.
    #[serde(default)]
    pub is_occasional: bool,
    /// Its deny is never the call's own `AccessDenied`.
    #[serde(default)]
    pub fails_later: bool,
}

/// What a dependent action is checked on.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Target {
    /// The call's own resource.
    #[default]
    Same,
    /// The key that encrypts it.
    Key,
    /// The bucket that holds it.
    Bucket,
    /// Its directory bucket. The call's own action is then not checked.
    DirectoryBucket,
    /// The service-linked role for spot instances.
    SpotRole,
}

/// What a service says when a dependent action is denied.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ServicePhrase {
    pub text: String,
    /// The call that usually gets it.
    pub call: String,
    pub on: Target,
    /// What else it may mean.
    pub otherwise: Option<String>,
}

/// A test holds the file to this format.
static TABLE: LazyLock<Table> = LazyLock::new(|| toml::from_str(TEXT).unwrap_or_default());

const TEXT: &str = include_str!("../../data/calls.toml");

pub fn dependents() -> &'static [Dependent] {
    &TABLE.dependent
}

pub fn service_phrases() -> &'static [ServicePhrase] {
    &TABLE.phrase
}

/// The calls whose permission has another name, each with that action.
pub fn renamed_calls() -> impl Iterator<Item = (&'static str, &'static str)> {
    TABLE.renamed.iter().map(|(call, action)| (call.as_str(), action.as_str()))
}

/// What to look at when `service` cannot be reached.
pub fn endpoint_advice(
    service: &str,
    workload: Option<&str>,
) -> impl Iterator<Item = &'static str> {
    let fitting = TABLE.endpoint.iter().filter(move |entry| {
        entry.service == service
            && (entry.workload.is_none() || entry.workload.as_deref() == workload)
    });
    fitting.map(|entry| entry.advice.as_str())
}

impl Dependent {
    pub fn is_behind(&self, action: &str) -> bool {
        self.calls.iter().any(|call| call.eq_ignore_ascii_case(action))
    }
}

impl ServicePhrase {
    /// What was denied, if `action` got this phrase.
    pub fn dependent_of(&self, action: &str) -> Option<&'static Dependent> {
        dependents().iter().find(|dependent| dependent.on == self.on && dependent.is_behind(action))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::iam::catalog;

    #[test]
    fn the_table_names_only_what_aws_has() {
        let table: Table = toml::from_str(TEXT).unwrap();
        for dependent in &table.dependent {
            for action in dependent.calls.iter().chain(&dependent.actions) {
                assert!(catalog::knows_action(action), "{action}");
            }
            for key in &dependent.keys {
                assert!(catalog::knows_key(key), "{key}");
            }
        }
        for action in table.renamed.values() {
            assert!(catalog::knows_action(action), "{action}");
        }
        for phrase in &table.phrase {
            assert!(phrase.dependent_of(&phrase.call).is_some(), "{}", phrase.text);
        }
    }
}
