//! Misspelt and misplaced keys, which CloudFormation refuses and which would hide a policy.

use super::attributes::type_of;
use super::template::Template;
use crate::input::intrinsic::function;
use crate::input::shape;
use crate::text::{Entry, Error, Node, words};

/// Each of IAM's types that holds or attaches policies, and its properties.
const PROPERTIES: [(&str, &str); 8] = [
    (
        "AWS::IAM::Role",
        "AssumeRolePolicyDocument Description ManagedPolicyArns MaxSessionDuration Path \
         PermissionsBoundary Policies RoleName Tags",
    ),
    (
        "AWS::IAM::User",
        "Groups LoginProfile ManagedPolicyArns Path PermissionsBoundary Policies Tags UserName",
    ),
    ("AWS::IAM::Group", "GroupName ManagedPolicyArns Path Policies"),
    (
        "AWS::IAM::ManagedPolicy",
        "Description Groups ManagedPolicyName Path PolicyDocument Roles Users",
    ),
    ("AWS::IAM::Policy", "Groups PolicyDocument PolicyName Roles Users"),
    ("AWS::IAM::RolePolicy", "PolicyDocument PolicyName RoleName"),
    ("AWS::IAM::UserPolicy", "PolicyDocument PolicyName UserName"),
    ("AWS::IAM::GroupPolicy", "GroupName PolicyDocument PolicyName"),
];

/// The section that is meant as `Resources`, if it is misspelt.
pub fn misspelt_resources(document: &Node) -> Option<&Entry> {
    document.entries().iter().find(|section| {
        section.key.starts_with('R')
            && words::slips(&section.key, "Resources", 2).is_some_and(|slips| slips > 0)
            && section.value.entries().iter().any(has_aws_type)
    })
}

fn has_aws_type(resource: &Entry) -> bool {
    resource.value.text_at("Type").is_some_and(|name| name.starts_with("AWS::"))
}

impl Template<'_> {
    pub fn check_spelling(&mut self) {
        if let Some(section) = misspelt_resources(self.root) {
            self.refuse(section, "a section of a template", ["Resources"]);
        }
        for section in self.root.entries() {
            if type_of(section).starts_with("IAM::") {
                self.misplaced(section, "a section of a template", "Resources");
            }
        }
        for resource in self.root.get("Resources").map(Node::entries).unwrap_or_default() {
            self.check_resource(resource);
        }
    }

    fn check_resource(&mut self, resource: &Entry) {
        let kind = resource.value.text_at("Type").unwrap_or_default();
        let Some((_, properties)) = PROPERTIES.iter().find(|(known, _)| *known == kind) else {
            return self.check_type(resource, kind);
        };
        let properties: Vec<_> = properties.split_whitespace().collect();
        for entry in resource.value.entries() {
            if properties.contains(&&*entry.key) && entry.key != "Description" {
                self.misplaced(entry, "an attribute of a resource", "Properties");
            } else if entry.key != "Properties"
                && words::closest(&entry.key, ["Properties"]).is_some()
            {
                self.refuse(entry, "an attribute of a resource", ["Properties"]);
            }
        }
        let given = resource.value.get("Properties").filter(|node| function(node).is_none());
        for entry in given.map(Node::entries).unwrap_or_default() {
            // AWS may add properties, so one is refused only if it seems to be another or to hold a policy.
            let is_suspect = words::closest(&entry.key, properties.iter().copied()).is_some()
                || shape::may_hold_policy(&entry.value);
            if is_suspect && !properties.contains(&&*entry.key) && !entry.key.starts_with("Fn::") {
                self.refuse(entry, &format!("a property of `{kind}`"), properties.iter().copied());
            }
        }
    }

    fn check_type(&mut self, resource: &Entry, kind: &str) {
        let Some(entry) = resource.value.entry("Type") else {
            if resource.value.get("Properties").is_some_and(shape::may_hold_policy) {
                let error = Error::new("template", format!("`{}` has no `Type`", resource.key));
                self.mistake(error, &resource.key_span);
            }
            return;
        };
        let is_close =
            |known: &&str| words::slips(&kind.to_lowercase(), &known.to_lowercase(), 1).is_some();
        if let Some(meant) = PROPERTIES.iter().map(|(known, _)| *known).find(is_close) {
            let error = Error::new("template", format!("`{kind}` is not a type of resource"));
            self.mistake(error.misspelt(kind, [meant]), &entry.value.span);
        }
    }

    fn refuse<'k>(&mut self, entry: &Entry, what: &str, known: impl IntoIterator<Item = &'k str>) {
        let error = Error::new("template", format!("`{}` is not {what}", entry.key));
        self.mistake(error.misspelt(&entry.key, known), &entry.key_span);
    }

    fn misplaced(&mut self, entry: &Entry, what: &str, parent: &str) {
        let error = Error::new("template", format!("`{}` is not {what}", entry.key));
        self.mistake(error.with_help(format!("move it under `{parent}`")), &entry.key_span);
    }
}
