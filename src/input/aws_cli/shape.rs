//! Recognises what the AWS CLI, the SDKs and AWS Config print.

use crate::input::inventory::IdentityKind;
use crate::text::{Node, Value};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Shape {
    Identity(IdentityKind),
    /// `get-role-policy` and its twins.
    InlinePolicy(IdentityKind),
    /// With its versions in authorization details, and without them from `get-policy`.
    ManagedPolicy,
    PolicyVersion,
    InstanceProfile,
    AttachedPolicies,
    InlinePolicyNames,
    OrganizationPolicy,
    PodIdentity,
    /// A document under this key, with nothing to say what it is on.
    Document(&'static str),
}

/// The keys that commands put their results under.
pub const WRAPPERS: [&str; 20] = [
    "RoleDetailList",
    "UserDetailList",
    "GroupDetailList",
    "Role",
    "Roles",
    "User",
    "Users",
    "Group",
    "Groups",
    "Policy",
    "Policies",
    "PolicyVersion",
    "InstanceProfile",
    "InstanceProfiles",
    "Attributes",
    "association",
    "configurationItems",
    "configurationItem",
    "baseConfigurationItems",
    "configuration",
];

const DOCUMENTS: [&str; 5] =
    ["PolicyDocument", "Policy", "policyText", "ResourcePolicy", "InlinePolicy"];

pub fn name_key(kind: IdentityKind) -> &'static str {
    match kind {
        IdentityKind::Role => "RoleName",
        IdentityKind::User => "UserName",
        IdentityKind::Group => "GroupName",
    }
}

/// The value under `key`, which AWS Config spells with a small first letter.
pub fn field<'a>(node: &'a Node, key: &str) -> Option<&'a Node> {
    let entry = node.entries().iter().find(|entry| entry.key.eq_ignore_ascii_case(key))?;
    Some(&entry.value).filter(|value| !matches!(value.value, Value::Null))
}

pub fn text<'a>(node: &'a Node, key: &str) -> Option<&'a str> {
    field(node, key)?.text()
}

/// Moves the value under `key` out, since an account's documents are too large to copy.
pub fn take(node: &mut Node, key: &str) -> Option<Node> {
    let Value::Map(entries) = &mut node.value else { return None };
    let position = entries.iter().position(|entry| entry.key.eq_ignore_ascii_case(key))?;
    Some(entries.swap_remove(position).value).filter(|value| !matches!(value.value, Value::Null))
}

pub fn take_items(node: &mut Node, key: &str) -> Vec<Node> {
    match take(node, key).map(|list| list.value) {
        Some(Value::List(items)) => items,
        _ => Vec::new(),
    }
}

impl Shape {
    pub fn of(node: &Node) -> Option<Self> {
        let has = |key| field(node, key).is_some();
        let has_arn = text(node, "Arn").is_some_and(|arn| arn.starts_with("arn:"));
        let is_document = |key: &&str| {
            field(node, key).is_some_and(|value| {
                value.get("Statement").is_some()
                    || value.text().is_some_and(|text| {
                        text.contains("Statement") && text.trim_start().starts_with(['{', '%'])
                    })
            })
        };
        let kinds = [IdentityKind::Role, IdentityKind::User, IdentityKind::Group];
        Some(match kinds.into_iter().find(|kind| text(node, name_key(*kind)).is_some()) {
            Some(kind) if is_document(&"PolicyDocument") => Self::InlinePolicy(kind),
            Some(kind)
                if has_arn
                    && [
                        "Path",
                        "AssumeRolePolicyDocument",
                        "AttachedManagedPolicies",
                        "GroupList",
                        "GroupPolicyList",
                    ]
                    .into_iter()
                    .any(has) =>
            {
                Self::Identity(kind)
            }
            _ if has_arn && has("InstanceProfileName") => Self::InstanceProfile,
            _ if has_arn && (has("DefaultVersionId") || has("PolicyVersionList")) => {
                Self::ManagedPolicy
            }
            _ if is_document(&"Document") => Self::PolicyVersion,
            _ if has("PolicySummary") && has("Content") => Self::OrganizationPolicy,
            _ if has("associationArn") && has("roleArn") => Self::PodIdentity,
            _ if node.get("AttachedPolicies").is_some() => Self::AttachedPolicies,
            _ if node.get("PolicyNames").is_some() => Self::InlinePolicyNames,
            _ => Self::Document(DOCUMENTS.into_iter().find(is_document)?),
        })
    }
}

pub fn is_output(node: &Node) -> bool {
    let is_config_item =
        text(node, "resourceType").is_some_and(|kind| kind.starts_with("AWS::IAM::"));
    match &node.value {
        Value::List(items) => items.iter().any(is_output),
        _ => {
            is_account(node)
                || (is_config_item && field(node, "configuration").is_some())
                || Shape::of(node).is_some()
                || WRAPPERS.iter().filter_map(|key| node.get(key)).any(is_output)
        }
    }
}

/// Whether it is the output of `get-account-authorization-details`.
pub fn is_account(node: &Node) -> bool {
    WRAPPERS[..3].iter().any(|key| node.get(key).is_some())
}
