//! The edges, as `edges.toml` has them.

use std::sync::LazyLock;

use serde::Deserialize;

use crate::text::split_at_byte;

/// `build.rs` packs the file. A test holds it to this form.
static TABLE: LazyLock<Table> = LazyLock::new(|| {
    rmp_serde::from_slice(include_bytes!(concat!(env!("OUT_DIR"), "/edges.msgpack")))
        .unwrap_or_default()
});

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
struct Table {
    runners: Vec<String>,
    edge: Vec<Edge>,
    right: Vec<Right>,
    role: Vec<BuiltInRole>,
}

/// One way in IAM.
#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Edge {
    pub kind: EdgeKind,
    /// The service that holds the role, without `.amazonaws.com`.
    #[serde(default)]
    pub service: String,
    /// The calls that it takes. The first is on the thing that is changed or entered.
    pub needs: Vec<Call>,
    /// Further calls, without which `privilege-escalation` still reports it.
    #[serde(default)]
    pub also: Vec<Call>,
    /// What the principal does.
    pub how: String,
    /// Completes "… can", for a holder of these calls on every resource.
    pub outcome: Option<String>,
    /// The same, for a holder of them on itself.
    pub own: Option<String>,
    /// Why it is never sure.
    pub doubt: Option<String>,
    /// An action that the role needs for the service's agent to run.
    pub agent: Option<String>,
    /// The principal also has to control a pod.
    #[serde(default)]
    pub needs_pod: bool,
    /// The principal has to have an access entry already.
    #[serde(default)]
    pub needs_entry: bool,
    #[serde(default, rename = "paths")]
    _paths: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum EdgeKind {
    Assume,
    /// Rewrites a role's trust policy.
    Trust,
    /// Gets a user's credentials.
    SignIn,
    /// Passes a role to new compute, which also takes `iam:PassRole`.
    Pass,
    /// Takes over compute that has a role already.
    Enter,
    Attach,
    Put,
    Rewrite,
    RollBack,
    Join,
    LiftBoundary,
    Detach,
    Delete,
    /// Sets or removes a tag that a condition tests.
    Tag,
    Untag,
    /// Makes a new role or user.
    Create,
    /// Puts a role into an instance profile, which EC2 needs of a role that has none.
    Profile,
    AccessPolicy,
    AccessGroup,
}

/// An action, and what it is on: `*`, `SERVICE:TYPE/`, or `SERVICE:TYPE/NAME` for a resource of AWS's.
#[derive(Deserialize)]
pub struct Call(pub String, pub String);

/// A right in Kubernetes that leads to more.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Right {
    pub gives: Gives,
    pub group: String,
    pub resources: Vec<String>,
    pub verbs: Vec<String>,
    /// The one object that it has to be on.
    pub name: Option<String>,
    /// The name of the service account that acts for the writer.
    pub controller: Option<String>,
    pub how: String,
    pub doubt: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Gives {
    Cluster,
    AwsAuth,
    /// The namespace's service accounts, and a pod of its own making.
    Pods,
    /// The namespace's service accounts.
    Tokens,
    /// The same, where the objects that a rule names are the service accounts.
    NamedTokens,
    /// Those of every namespace, if the right is for the whole cluster.
    AllTokens,
    NodeClass,
    AutoNodeClass,
    Controller,
}

/// It has every verb on these resources.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct BuiltInRole {
    pub names: Vec<String>,
    pub groups: Vec<String>,
    pub resources: Vec<String>,
}

impl Edge {
    pub fn calls(&self) -> impl Iterator<Item = &Call> {
        self.needs.iter().chain(&self.also)
    }

    /// The action of its first call.
    pub fn action(&self) -> &str {
        self.needs.first().map_or("", Call::action)
    }

    /// Whether its first call is on resources like this one.
    pub fn is_on(&self, arn: &str) -> bool {
        self.needs.first().is_some_and(|call| call.is_on(arn))
    }

    /// Whether it changes what an identity's policies allow.
    pub fn is_edit(&self) -> bool {
        use EdgeKind::{Attach, Delete, Detach, Join, LiftBoundary, Put, Rewrite, RollBack};
        matches!(
            self.kind,
            Attach | Put | Rewrite | RollBack | Join | LiftBoundary | Detach | Delete
        )
    }
}

impl Call {
    pub fn action(&self) -> &str {
        &self.0
    }

    /// The service, the start of the resource's name, and the rest of it if that is fixed.
    pub fn resource(&self) -> Option<(&str, &str, &str)> {
        let (service, resource) = split_at_byte(&self.1, b':')?;
        let (start, name) = resource.split_at(resource.find(['/', ':'])? + 1);
        Some((service, start, name))
    }

    pub fn is_on(&self, arn: &str) -> bool {
        let both = self.resource().zip(crate::iam::policy::Arn::parse(arn));
        both.is_some_and(|((service, start, _), arn)| {
            arn.service == service && arn.resource.starts_with(start)
        })
    }
}

pub fn all() -> &'static [Edge] {
    &TABLE.edge
}

/// Each with its position.
pub fn of_kind(kind: EdgeKind) -> impl Iterator<Item = (usize, &'static Edge)> {
    all().iter().enumerate().filter(move |(_, edge)| edge.kind == kind)
}

pub fn runners() -> impl Iterator<Item = &'static str> {
    TABLE.runners.iter().map(String::as_str)
}

pub fn rights() -> &'static [Right] {
    &TABLE.right
}

pub fn built_in_role(name: &str) -> Option<&'static BuiltInRole> {
    TABLE.role.iter().find(|role| role.names.iter().any(|own| own == name))
}

/// Whether `action` alone can be a way to more permissions.
pub fn can_escalate(action: &str) -> bool {
    all().iter().any(|edge| edge.outcome.is_some() && edge.action() == action)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::iam::catalog;

    #[test]
    fn every_call_is_a_known_action_on_a_type_that_it_takes() {
        let table: Table = toml::from_str(include_str!("edges.toml")).unwrap();
        assert_eq!(table.edge.len(), all().len());
        for call in all().iter().flat_map(Edge::calls) {
            let action = catalog::action(call.action()).unwrap();
            assert_eq!(action.name, call.action());
            let mut formats = action.resources().flat_map(|each| each.resource_type.patterns());
            match call.resource() {
                Some(_) => assert!(formats.any(|arn| call.is_on(&arn)), "{}", call.0),
                None => assert_eq!(formats.next(), None, "{}", call.0),
            }
        }
    }

    #[test]
    fn each_path_of_the_public_catalogue_has_one_edge() {
        let paths: Vec<_> = all().iter().flat_map(|edge| &edge._paths).collect();
        assert_eq!((paths.len(), crate::text::distinct(&paths).len()), (65, 65));
    }
}
