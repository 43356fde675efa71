//! Finds the resources that matter, and reads those that are not identities.

use std::sync::Arc;

use super::attributes::type_of;
use super::conditions::undecided;
use super::template::{Template, members};
use super::{PROCESSED, nested};
use crate::iam::policy::{Kind, Truth};
use crate::input::document;
use crate::input::intrinsic::function;
use crate::input::inventory::{
    IdentityKind, NamedPolicy, OrganizationAttachment, ResourcePolicy, Term, Terms, Unread,
    Unresolved,
};
use crate::text::MaybeGap;
use crate::text::Origin;
use crate::text::{Entry, Error, Gap, Located, Node, Span, Value};

/// A type, the property that holds its policy, the one that lists what the policy is on (or none,
/// for the resource itself), and the policy's kind.
const RESOURCE_POLICIES: [(&str, &str, &str, Kind); 11] = [
    ("SQS::QueuePolicy", "PolicyDocument", "Queues", Kind::Resource),
    ("SQS::QueueInlinePolicy", "PolicyDocument", "Queue", Kind::Resource),
    ("SNS::TopicPolicy", "PolicyDocument", "Topics", Kind::Resource),
    ("SNS::TopicInlinePolicy", "PolicyDocument", "TopicArn", Kind::Resource),
    ("S3::BucketPolicy", "PolicyDocument", "Bucket", Kind::Resource),
    ("SecretsManager::ResourcePolicy", "ResourcePolicy", "SecretId", Kind::Resource),
    ("KMS::Key", "KeyPolicy", "", Kind::Key),
    ("ECR::Repository", "RepositoryPolicyText", "", Kind::Resource),
    ("EC2::VPCEndpoint", "PolicyDocument", "", Kind::Endpoint),
    ("EFS::FileSystem", "FileSystemPolicy", "", Kind::Resource),
    ("Events::EventBus", "Policy", "", Kind::Resource),
];

impl Template<'_> {
    pub fn read_resources(&mut self) {
        for resource in self.root.get("Resources").map(Node::entries).unwrap_or_default() {
            if resource.value.dig(&["Metadata", "aws:cdk:path"]).is_some()
                || type_of(resource) == "CDK::Metadata"
            {
                resource.key_span.file().mark_read_only(Origin::Cdk);
            }
            if self
                .resources
                .get(&*resource.key)
                .is_some_and(|last| last.key_span != resource.key_span)
            {
                let error = Error::new(
                    "template",
                    format!("the resource `{}` is defined twice", resource.key),
                );
                self.mistake(error, &resource.key_span);
            }
            self.resource(resource);
        }
        if let Some(name) =
            self.own_macro().filter(|_| self.inventory.all_policies().next().is_some())
        {
            let gap = Gap::new(
                "this macro is not run, and may change the template's policies",
                &name.span,
            );
            self.inventory.unresolved.push(Unresolved::new(gap.with_remedy(PROCESSED)));
        }
    }

    fn resource(&mut self, resource: &Entry) {
        let kind = type_of(resource);
        let read: fn(&mut Self, &Entry, &MaybeGap) = match kind {
            "IAM::Role" => |this, resource, _| this.identity(resource, IdentityKind::Role),
            "IAM::User" => |this, resource, _| this.identity(resource, IdentityKind::User),
            "IAM::Group" => |this, resource, _| this.identity(resource, IdentityKind::Group),
            "IAM::ManagedPolicy" => Self::managed_policy,
            "IAM::Policy" | "IAM::RolePolicy" | "IAM::UserPolicy" | "IAM::GroupPolicy" => {
                Self::inline_policy
            }
            "IAM::UserToGroupAddition" => Self::group_members,
            "Organizations::Policy" => |this, resource, _| this.organization_policy(resource),
            "Organizations::OrganizationalUnit" | "Organizations::Account" => {
                |this, resource, _| this.organization_child(resource)
            }
            "SSO::PermissionSet" => |this, resource, _| this.permission_set(resource),
            "IAM::InstanceProfile" | "IAM::OIDCProvider" | "SQS::Queue" => {
                |this, resource, _| this.cluster_part(resource)
            }
            "EKS::Cluster" => |this, resource, _| this.eks_cluster(resource),
            "EKS::Nodegroup" => |this, resource, _| this.node_group(resource),
            "EKS::AccessEntry" => |this, resource, _| this.access_entry(resource),
            "EKS::FargateProfile" => |this, resource, _| this.fargate_profile(resource),
            "EKS::Addon" => |this, resource, _| this.addon(resource),
            "EKS::PodIdentityAssociation" => |this, resource, _| this.pod_identity(resource),
            "ECR::PullThroughCacheRule" => |this, resource, _| {
                if let Some(prefix) = this.located(resource, "EcrRepositoryPrefix") {
                    this.inventory.cluster.add_pull_through_cache(prefix);
                }
            },
            "Serverless::Function" | "Serverless::StateMachine" => {
                |this, resource, _| this.implicit_role(resource)
            }
            _ if nested::is_stack(resource) => Self::stack,
            _ if RESOURCE_POLICIES.iter().any(|(known, ..)| *known == kind) => {
                Self::resource_policy
            }
            _ if kind.starts_with("IAM::") => {
                let (value, span) = (resource.key.clone(), resource.key_span.clone());
                return self.inventory.passed_over.push(Located { value, span });
            }
            "ECR::RegistryPolicy" => {
                self.inventory.cluster.add_registry_policy(&resource.key_span);
                return self.unexpanded(resource);
            }
            _ => return self.unexpanded(resource),
        };
        let condition = resource.value.get("Condition");
        let holds_iam = kind.starts_with("IAM::")
            || kind.ends_with("Policy")
            || nested::is_stack(resource)
            || resource.value.dig(&["Properties", "Policies"]).is_some()
            || resource.value.span.text().contains("Statement");
        let doubt = match condition.map(|name| (self.exists(resource, name, holds_iam), name)) {
            Some((Truth::No, _)) => return,
            Some((Truth::Unknown, name)) => Some(undecided(name)),
            _ => None,
        };
        let properties = resource.value.get("Properties");
        if properties
            .is_some_and(|node| function(node).is_some() || node.get("Fn::Transform").is_some())
        {
            return self.not_read(
                format!("the properties of `{}` are made by a function", resource.key),
                resource,
                true,
            );
        }
        read(self, resource, &doubt);
    }

    fn unexpanded(&mut self, resource: &Entry) {
        let id = &resource.key;
        if id.starts_with("Fn::") {
            let holds_iam = resource.value.span.text().contains("AWS::IAM::");
            self.not_read(format!("`{id}` is not expanded"), resource, holds_iam);
        }
    }

    fn not_read(&mut self, reason: String, resource: &Entry, holds_iam: bool) {
        let gap = Gap::new(reason, &resource.key_span).with_remedy(PROCESSED);
        self.inventory
            .unresolved
            .push(Unresolved { holds_iam, ..Unresolved::of(Unread::Resource, &resource.key, gap) });
    }

    pub fn policy(
        &mut self,
        name: String,
        kind: Kind,
        node: Node,
        resource: &Entry,
    ) -> NamedPolicy {
        let node = self.parse_assembled(node);
        let named = document::named(name, kind, node, &mut self.inventory.errors);
        self.inventory.traps.extend(document::empty_statement(&named.policy));
        NamedPolicy { address: Some(self.address(&resource.key)), ..named }
    }

    /// A property without which CloudFormation refuses the resource.
    pub fn required(&mut self, resource: &Entry, name: &str) -> Node {
        self.property(resource, name).unwrap_or_else(|| {
            self.mistake(
                Error::new("template", format!("`{}` has no `{name}`", resource.key)),
                &resource.key_span,
            )
        })
    }

    pub fn located(&mut self, resource: &Entry, name: &str) -> Option<Located<String>> {
        let node = self.property(resource, name)?;
        Some(Located { value: self.text(&node), span: node.span })
    }

    /// The texts that a property lists, each with its place and the doubt about whether it is there.
    pub fn listed(&mut self, resource: &Entry, name: &str) -> Vec<(String, Span, MaybeGap)> {
        let Some(list) = self.property(resource, name) else { return Vec::new() };
        let items = members(&list).into_iter().map(|(item, doubt)| match &item.value {
            Value::Unknown(gap) => (self.text(item), item.span.clone(), Some(Arc::clone(gap))),
            _ => (self.text(item), item.span.clone(), doubt),
        });
        items.filter(|(text, ..)| !text.is_empty()).collect()
    }

    fn resource_policy(&mut self, resource: &Entry, doubt: &MaybeGap) {
        let Some(&(_, property, targets, kind)) =
            RESOURCE_POLICIES.iter().find(|(kind, ..)| *kind == type_of(resource))
        else {
            return;
        };
        let mut arns: Vec<_> = self
            .listed(resource, targets)
            .into_iter()
            .map(|(text, ..)| self.target_arn(targets, text))
            .collect();
        if targets.is_empty() {
            let arn = self.attribute(&resource.key, "Arn", &resource.key_span);
            arns.push(self.text(&arn));
            self.inventory.resources.extend(arn.located_text().filter(|_| kind == Kind::Key));
        }
        let Some(document) = self.property(resource, property) else { return };
        let policy = with_doubt(self.policy(resource.key.clone(), kind, document, resource), doubt);
        let policies =
            arns.into_iter().map(|resource| ResourcePolicy { resource, policy: policy.clone() });
        self.inventory.resource_policies.extend(policies);
    }

    /// Queues are named by URL and buckets by name.
    fn target_arn(&self, property: &str, target: String) -> String {
        let options = self.options;
        match property {
            "Queue" | "Queues" => options.arn("sqs", target.rsplit('/').next().unwrap_or_default()),
            "Bucket" => format!("arn:{}:s3:::{target}", options.partition(&options.region())),
            _ => target,
        }
    }

    fn organization_policy(&mut self, resource: &Entry) {
        let kind = match self.located(resource, "Type").as_ref().map(|kind| &*kind.value) {
            Some("SERVICE_CONTROL_POLICY") => Kind::Scp,
            Some("RESOURCE_CONTROL_POLICY") => Kind::Rcp,
            _ => return,
        };
        let name =
            self.located(resource, "Name").map_or_else(|| resource.key.clone(), |name| name.value);
        let content = self.required(resource, "Content");
        let policy = self.policy(name, kind, content, resource);
        let address = self.address(&resource.key);
        self.inventory.organization_policies.push(policy);
        for (value, span, _) in self.listed(resource, "TargetIds") {
            let (policy, target) = (address.clone(), Located { value, span });
            let attachment = OrganizationAttachment { address: address.clone(), policy, target };
            self.inventory.organization.attachments.push(attachment);
        }
    }

    fn organization_child(&mut self, resource: &Entry) {
        let id = self.attribute(&resource.key, "Ref", &resource.key_span).located_text();
        let parents = [self.listed(resource, "ParentId"), self.listed(resource, "ParentIds")];
        let parent = parents.concat().pop().map(|(parent, ..)| parent);
        self.inventory.organization.parents.extend(id.zip(parent));
    }

    /// How the template names the ARNs of its queues, keys and roles.
    pub fn record_terms(&mut self) {
        let Some(home) = self.root.span.file().path() else { return };
        let roles = self.inventory.identities.iter().map(|role| (&role.arn, &role.span));
        let others = self.inventory.resources.iter().map(|arn| (&arn.value, &arn.span));
        let term = |(arn, span): (&String, &Span)| {
            let id = span.text().trim_matches(['"', '\'']);
            let resource = self.resources.get(id).filter(|resource| resource.key_span == *span)?;
            // A policy that is always there cannot refer to a resource that may not be.
            let is_free =
                ["Condition", "DependsOn"].iter().all(|x| resource.value.get(x).is_none());
            is_free.then(|| Term {
                expression: format!("{id}.Arn"),
                value: arn.clone(),
                literal: None,
                resource: Some(resource.value.span.clone()),
            })
        };
        let all = roles.chain(others).filter_map(term).collect();
        self.inventory.terms.push(Arc::new(Terms { home: home.to_owned(), all }));
    }

    fn cluster_part(&mut self, resource: &Entry) {
        let arn =
            self.arn(resource).map(|value| Located { value, span: resource.key_span.clone() });
        match type_of(resource) {
            "IAM::InstanceProfile" => {
                let role = self.listed(resource, "Roles").pop().map(|(name, ..)| name);
                self.inventory.instance_profiles.extend(arn.zip(role));
            }
            _ => self.inventory.resources.extend(arn),
        }
    }
}

pub fn with_doubt(policy: NamedPolicy, doubt: &MaybeGap) -> NamedPolicy {
    match doubt {
        Some(gap) => policy.doubted(gap),
        None => policy,
    }
}
