//! The role that SAM makes for a function or a state machine, and its `Policies`.

use std::sync::Arc;

use super::attributes::type_of;
use super::resources::with_doubt;
use super::template::{Template, members};
use crate::iam::catalog;
use crate::iam::policy::Kind;
use crate::input::inventory::{
    Attached, Attachment, Identity, IdentityKind, NamedPolicy, Unread, Unresolved,
};
use crate::input::shape;
use crate::text::{Entry, Gap, MaybeGap, Node, Span, Value, hole};

/// A type of event, and the AWS managed policy that SAM attaches for it.
const EVENT_POLICIES: [(&str, &str); 4] = [
    ("SQS", "AWSLambdaSQSQueueExecutionRole"),
    ("Kinesis", "AWSLambdaKinesisExecutionRole"),
    ("DynamoDB", "AWSLambdaDynamoDBExecutionRole"),
    ("MSK", "AWSLambdaMSKExecutionRole"),
];

/// Words in a resource that make SAM write more statements for its role.
const MORE_STATEMENTS: [&str; 7] = [
    "DeadLetterQueue",
    "DestinationConfig",
    "Connectors",
    "SourceAccessConfigurations",
    "FileSystemConfigs",
    "DocumentDB",
    "AWS::Serverless::Connector",
];

fn has_implicit_role(resource: &Entry) -> bool {
    matches!(type_of(resource), "Serverless::Function" | "Serverless::StateMachine")
        && resource.value.dig(&["Properties", "Role"]).is_none()
}

impl Template<'_> {
    /// `Ref` or an attribute of the implicit role `id`, if there is such a role.
    pub fn implicit_role_attribute(&mut self, id: &str, attribute: &str) -> Option<String> {
        let resource = *self.resources.get(id.strip_suffix("Role")?)?;
        if !has_implicit_role(resource) {
            return None;
        }
        let name = self.generated_name(id);
        let path = self.sam_property(resource, "RolePath").map(|path| self.text(&path));
        let arn = self.options.iam_arn(&format!("role{}{name}", path.as_deref().unwrap_or("/")));
        Some(if attribute == "Arn" { arn } else { name })
    }

    fn sam_property(&mut self, resource: &Entry, name: &str) -> Option<Node> {
        let section = type_of(resource).trim_start_matches("Serverless::");
        let global = self.root.dig(&["Globals", section, name]);
        self.property(resource, name).or_else(|| self.eval(global?))
    }

    /// A role to which the template adds nothing is left out, since it holds nothing to check.
    pub fn implicit_role(&mut self, resource: &Entry) {
        let (id, span) = (format!("{}Role", resource.key), &resource.key_span);
        let properties = ["Policies", "AssumeRolePolicyDocument"];
        let is_used =
            properties.iter().any(|name| resource.value.dig(&["Properties", name]).is_some())
                || self.root.span.text().contains(&id);
        if !is_used || self.resources.contains_key(&*id) {
            return;
        }
        let Some(arn) = self.implicit_role_attribute(&id, "Arn") else { return };
        let mut role = Identity::new(IdentityKind::Role, self.generated_name(&id), arn, span);
        role.addresses = vec![self.address(&id), self.address(&resource.key)];
        if let Some(trust) = self.property(resource, "AssumeRolePolicyDocument") {
            role.trust = Some(self.policy("trust".to_owned(), Kind::Trust, trust, resource));
        }
        let mut attached = Vec::new();
        for name in self.default_policies(resource) {
            attached.push((Attached::Managed(self.managed_arn(name)), span.clone(), None));
        }
        if let Some(boundary) = self.sam_property(resource, "PermissionsBoundary") {
            for (item, doubt) in members(&boundary) {
                attached.push((Attached::Boundary(self.text(item)), item.span.clone(), doubt));
            }
        }
        let policies = self.property(resource, "Policies");
        for (position, (item, doubt)) in policies.iter().flat_map(members).enumerate() {
            match self.sam_policy(resource, position, item) {
                Attached::Inline(policy) => role.policies.push(with_doubt(policy, &doubt)),
                managed => attached.push((managed, item.span.clone(), doubt)),
            }
        }
        let (own, whole) = (resource.value.span.text(), self.root.span.text());
        let adds_more = |word: &&str| if word.contains("::") { whole } else { own }.contains(word);
        if MORE_STATEMENTS.iter().any(adds_more) {
            let gap =
                Gap::new("SAM adds statements for connectors, sources and destinations", span);
            role.policies.push(NamedPolicy::may_allow("sam", gap));
        }
        let link = |(attached, span, gap): (Attached, Span, MaybeGap)| Attachment {
            kind: IdentityKind::Role,
            identity: role.name.clone(),
            attached,
            span,
            gap,
        };
        self.inventory.attachments.extend(attached.into_iter().map(link));
        self.inventory.identities.push(role);
    }

    fn default_policies(&mut self, resource: &Entry) -> Vec<&'static str> {
        let tracing = self.sam_property(resource, "Tracing");
        let tracing = tracing.as_ref().and_then(|node| node.text().or(node.text_at("Enabled")));
        let mut names = Vec::new();
        if matches!(tracing, Some("Active" | "true")) {
            names.push("AWSXrayWriteOnlyAccess");
        }
        if type_of(resource) == "Serverless::Function" {
            names.push("AWSLambdaBasicExecutionRole");
            let network =
                [resource.value.get("Properties"), self.root.dig(&["Globals", "Function"])];
            if network.iter().flatten().any(|node| node.get("VpcConfig").is_some()) {
                names.push("AWSLambdaVPCAccessExecutionRole");
            }
            let events = resource.value.dig(&["Properties", "Events"]).map(Node::entries);
            for (kind, name) in EVENT_POLICIES {
                let mut events = events.into_iter().flatten();
                if events.any(|event| event.value.text_at("Type") == Some(kind)) {
                    names.push(name);
                }
            }
        }
        names
    }

    /// SAM takes an AWS managed policy by its name alone.
    fn managed_arn(&self, name: &str) -> String {
        if name.starts_with("arn:") || hole::any_in(name) {
            return name.to_owned();
        }
        catalog::managed_policy(name)
            .map_or_else(|| format!("arn:aws:iam::aws:policy/{name}"), |found| found.arn)
    }

    /// One item of `Policies`: a managed policy, a policy template or a document.
    fn sam_policy(&mut self, resource: &Entry, position: usize, item: &Node) -> Attached {
        let gap: Arc<Gap> = match (&item.value, item.entries()) {
            (Value::String(name), _) if !name.contains('{') => {
                return Attached::Managed(self.managed_arn(name));
            }
            (Value::Unknown(gap), _) => Arc::clone(gap),
            (_, [only]) if !shape::is_policy(item, true) => {
                let reason = format!("SAM's policy template `{}` is not expanded", only.key);
                Arc::new(Gap::new(reason, &only.key_span).with_remedy(super::PROCESSED))
            }
            _ => {
                let name = format!("{}RolePolicy{position}", resource.key);
                return Attached::Inline(self.policy(name, Kind::Inline, item.clone(), resource));
            }
        };
        let what = self.address(&resource.key);
        self.inventory.unresolved.push(Unresolved::of(Unread::Policy, what, Gap::clone(&gap)));
        let name = item.entries().first().map_or("Policies", |entry| &entry.key);
        Attached::Inline(NamedPolicy::may_allow(name, Gap::clone(&gap)))
    }
}
