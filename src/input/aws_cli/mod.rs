//! The JSON that the AWS CLI prints, from one role to a whole account.

mod fragments;
mod shape;

use std::collections::HashSet;

use super::inventory::{
    Attached, Attachment, Identity, IdentityKind, Inventory, NamedPolicy, PodIdentity, Reference,
    ResourcePolicy, Unresolved,
};
use super::{document, tag_pairs};
use crate::iam::catalog;
use crate::iam::policy::{Arn, Kind, Policy};
use crate::text::Origin;
use crate::text::{Error, Gap, Located, Node, Value};
pub use fragments::{Fragment, assemble};
use shape::{Shape, field, take, take_items, text};
pub use shape::{is_account, is_output};

/// `name` is for a document that the output does not name.
pub fn read(output: Node, name: &str, inventory: &mut Inventory, fragments: &mut Vec<Fragment>) {
    output.span.file().mark_read_only(Origin::AwsCli);
    let more = output
        .entry("IsTruncated")
        .filter(|entry| entry.value.text() == Some("true"))
        .or(output.entry("NextToken"));
    if let Some(entry) = more.filter(|entry| entry.value.text().is_some()) {
        let gap = Gap::new("this is one page of a longer listing", &entry.key_span)
            .with_remedy("run the command again without `--max-items` and `--no-paginate`");
        inventory.unresolved.push(Unresolved { holds_iam: true, ..Unresolved::new(gap) });
    }
    let mut reader = Reader { name, inventory, fragments };
    reader.visit(output, "");
    reader.settle_aws_policies();
}

struct Reader<'a> {
    name: &'a str,
    inventory: &'a mut Inventory,
    fragments: &'a mut Vec<Fragment>,
}

impl Reader<'_> {
    /// `key` is the one that `node` stands under.
    fn visit(&mut self, mut node: Node, key: &str) {
        match (Shape::of(&node), &mut node.value) {
            (Some(shape), _) => self.record(shape, node, key),
            (None, Value::List(items)) => {
                std::mem::take(items).into_iter().for_each(|item| self.visit(item, key))
            }
            (None, Value::String(text)) if key == "configuration" => {
                match document::decode(text, &node.span) {
                    Ok(inner) => self.visit(inner, ""),
                    Err(error) => self.inventory.errors.push(error),
                }
            }
            (None, _) if key.ends_with("DetailList") => {
                let message = format!("this entry of `{key}` lacks its name or its ARN");
                self.inventory.errors.push(Error::new("aws-cli", message).at(&node.span));
            }
            (None, _) => {
                for key in shape::WRAPPERS {
                    take(&mut node, key).into_iter().for_each(|inner| self.visit(inner, key));
                }
            }
        }
    }

    fn record(&mut self, shape: Shape, mut node: Node, key: &str) {
        match shape {
            Shape::Identity(kind) => self.identity(kind, node, key),
            Shape::InlinePolicy(kind) => {
                let identity = text(&node, shape::name_key(kind)).unwrap_or_default().to_owned();
                let policy = self.inline_policy(node);
                let span = policy.span.clone();
                self.inventory.attachments.push(Attachment {
                    kind,
                    identity,
                    attached: Attached::Inline(policy),
                    span,
                    gap: None,
                });
            }
            Shape::ManagedPolicy => self.managed_policy(node),
            Shape::PolicyVersion => {
                let version = text(&node, "VersionId").map(str::to_owned);
                let policy = self.unplaced_policy(&mut node, "Document");
                self.fragments.push(Fragment::Version { version, policy });
            }
            Shape::InstanceProfile => {
                self.instance_profile(&node, None);
                take_items(&mut node, "Roles")
                    .into_iter()
                    .for_each(|role| self.visit(role, "Roles"));
            }
            Shape::AttachedPolicies => {
                let arns = node
                    .items_at("AttachedPolicies")
                    .iter()
                    .filter_map(|item| item.get("PolicyArn")?.located_text());
                self.fragments.push(Fragment::Attached(arns.collect(), node.span.clone()));
            }
            Shape::InlinePolicyNames => {
                let names = node.items_at("PolicyNames").iter().filter_map(Node::located_text);
                self.fragments.push(Fragment::InlineNames(names.collect(), node.span.clone()));
            }
            Shape::OrganizationPolicy => self.organization_policy(node),
            Shape::PodIdentity => {
                let association = pod_identity(&node);
                let session = field(&node, "policy").filter(|policy| policy.text() != Some(""));
                let session = session.map(|policy| {
                    let (name, errors) = (&association.service_account, &mut self.inventory.errors);
                    document::named(name, Kind::Session, policy.clone(), errors)
                });
                self.inventory.cluster.associate(association, session);
            }
            Shape::Document(key) => {
                let policy = self.unplaced_policy(&mut node, key);
                match ["QueueArn", "TopicArn", "ARN"].iter().find_map(|key| node.text_at(key)) {
                    Some(arn) => self
                        .inventory
                        .resource_policies
                        .push(ResourcePolicy { resource: arn.to_owned(), policy }),
                    None => self.inventory.policies.push(policy),
                }
            }
        }
    }

    fn policy(&mut self, name: &str, kind: Kind, holder: &mut Node, key: &str) -> NamedPolicy {
        let missing = || {
            Node::unknown(Gap::new(
                format!("the output has no document for `{name}`"),
                &holder.span,
            ))
        };
        let missing = field(holder, key).is_none().then(missing);
        let document = take(holder, key).or(missing).unwrap_or_else(|| holder.clone());
        document::named(name, kind, document, &mut self.inventory.errors)
    }

    fn unplaced_policy(&mut self, holder: &mut Node, key: &str) -> NamedPolicy {
        let policy = self.policy(self.name, Kind::Identity, holder, key);
        NamedPolicy { kind: policy.policy.apparent_kind(), ..policy }
    }

    fn inline_policy(&mut self, mut node: Node) -> NamedPolicy {
        let name = text(&node, "PolicyName").unwrap_or(self.name).to_owned();
        self.policy(&name, Kind::Inline, &mut node, "PolicyDocument")
    }

    fn note_account(&mut self, arn: &Located<String>) {
        let account =
            Arn::parse(&arn.value).map(|arn| arn.account).filter(|account| *account != "aws");
        let known = &mut self.inventory.cluster.account;
        *known = known
            .take()
            .or_else(|| Some(Located { value: account?.to_owned(), span: arn.span.clone() }));
    }

    fn identity(&mut self, kind: IdentityKind, mut node: Node, key: &str) {
        let located = |key| field(&node, key)?.located_text();
        let Some((name, arn)) = located(shape::name_key(kind)).zip(located("Arn")) else { return };
        self.note_account(&arn);
        let inline_key = format!("{}PolicyList", kind.noun());
        let is_whole =
            key.ends_with("DetailList") || field(&node, "AttachedManagedPolicies").is_some();
        let mut identity = Identity::new(kind, name.value, arn.value, &name.span);
        identity.defined = is_whole;
        // Listings leave out boundaries and tags.
        let is_listed = key.ends_with('s') && kind != IdentityKind::Group;
        identity.tags = field(&node, "Tags").map_or((!is_listed).then(Vec::new), tag_pairs);
        if kind == IdentityKind::Role {
            identity.trust =
                Some(self.policy("trust", Kind::Trust, &mut node, "AssumeRolePolicyDocument"));
        }
        identity.policies = take_items(&mut node, &inline_key)
            .into_iter()
            .map(|item| self.inline_policy(item))
            .collect();
        for profile in take_items(&mut node, "InstanceProfileList") {
            self.instance_profile(&profile, Some(&identity.name));
        }
        let boundary = field(&node, "PermissionsBoundary")
            .and_then(|boundary| field(boundary, "PermissionsBoundaryArn"));
        let items = |key| field(&node, key).map(Node::items).unwrap_or_default().iter();
        let mut attach = |target: &Node, attached: fn(String) -> Attached| {
            let attached = attached(target.text().unwrap_or_default().to_owned());
            self.inventory.attachments.push(Attachment {
                kind,
                identity: identity.arn.clone(),
                attached,
                span: target.span.clone(),
                gap: None,
            });
        };
        items("AttachedManagedPolicies")
            .filter_map(|item| field(item, "PolicyArn"))
            .for_each(|arn| attach(arn, Attached::Managed));
        items("GroupList").for_each(|group| attach(group, Attached::Group));
        boundary.into_iter().for_each(|arn| attach(arn, Attached::Boundary));
        if is_whole {
            self.inventory.identities.push(identity);
        } else {
            self.fragments.push(Fragment::Identity {
                identity: Box::new(identity),
                listed: is_listed && boundary.is_none(),
            });
        }
    }

    fn instance_profile(&mut self, node: &Node, role: Option<&str>) {
        let role = role.or_else(|| text(field(node, "Roles")?.items().first()?, "RoleName"));
        let arn = field(node, "Arn").and_then(Node::located_text);
        self.inventory.instance_profiles.extend(arn.zip(role.map(str::to_owned)));
    }

    fn managed_policy(&mut self, mut node: Node) {
        let Some(arn) = field(&node, "Arn").and_then(Node::located_text) else { return };
        self.note_account(&arn);
        let version = text(&node, "DefaultVersionId").map(str::to_owned);
        let is_default = |item: &Node| match &version {
            Some(version) => text(item, "VersionId") == Some(version),
            None => text(item, "IsDefaultVersion") == Some("true"),
        };
        let (default, mut others): (Vec<_>, Vec<_>) =
            take_items(&mut node, "PolicyVersionList").into_iter().partition(is_default);
        match default.into_iter().next() {
            Some(mut default) => {
                if !is_aws(&arn.value) {
                    let documents = others.iter_mut().filter_map(|other| take(other, "Document"));
                    self.inventory.runtime.versions.push((arn.value.clone(), documents.collect()));
                }
                let policy = self.policy("", Kind::Managed, &mut default, "Document");
                self.inventory.policies.push(managed(policy, arn));
            }
            None => self.fragments.push(Fragment::Policy { arn, version }),
        }
    }

    fn organization_policy(&mut self, mut node: Node) {
        let summary = |key| text(field(&node, "PolicySummary")?, key);
        let kind = match summary("Type") {
            Some("SERVICE_CONTROL_POLICY") => Kind::Scp,
            Some("RESOURCE_CONTROL_POLICY") => Kind::Rcp,
            _ => return,
        };
        let name = summary("Name").unwrap_or(self.name).to_owned();
        let policy = self.policy(&name, kind, &mut node, "Content");
        self.inventory.organization_policies.push(policy);
    }

    /// Keeps only the AWS policies that are attached. One that the catalogue lacks is no
    /// misspelling, since AWS itself has named it.
    fn settle_aws_policies(&mut self) {
        let inventory = &mut *self.inventory;
        let arns =
            inventory.attachments.iter().filter_map(|attachment| match &attachment.attached {
                Attached::Managed(arn) | Attached::Boundary(arn) if is_aws(arn) => {
                    Some((arn.as_str(), &attachment.span))
                }
                _ => None,
            });
        let attached: HashSet<_> = arns.clone().map(|(arn, _)| arn).collect();
        inventory.policies.retain(|named| {
            !named.aws_managed || named.arn.as_deref().is_some_and(|arn| attached.contains(arn))
        });
        let mut known: HashSet<_> =
            inventory.policies.iter().filter_map(|named| named.arn.clone()).collect();
        for (arn, span) in arns.filter(|(arn, _)| {
            known.insert((*arn).to_owned()) && catalog::managed_policy(arn).is_none()
        }) {
            let gap = Gap::new(format!("this release does not have AWS's policy `{arn}`"), span)
                .with_remedy("add `AWSManagedPolicy` to the command's `--filter`");
            inventory.unresolved.push(Unresolved::new(gap.clone()));
            let policy = NamedPolicy::new("", Kind::Managed, Policy::unknown(gap));
            inventory
                .policies
                .push(managed(policy, Located { value: arn.to_owned(), span: span.clone() }));
        }
    }
}

fn is_aws(arn: &str) -> bool {
    Arn::parse(arn).is_some_and(|arn| arn.account == "aws")
}

/// The unattached policies of an account have nothing to do with one another, so each is a group.
fn managed(policy: NamedPolicy, Located { value: arn, span }: Located<String>) -> NamedPolicy {
    let name = Reference::policy(&arn).name().to_owned();
    NamedPolicy {
        name,
        kind: Kind::Managed,
        span,
        aws_managed: is_aws(&arn),
        group: arn.clone(),
        arn: Some(arn),
        ..policy
    }
}

fn pod_identity(node: &Node) -> PodIdentity {
    let owned = |key| text(node, key).map(str::to_owned);
    let span = field(node, "roleArn").map_or(&node.span, |role| &role.span);
    PodIdentity {
        cluster: owned("clusterName"),
        namespace: owned("namespace").unwrap_or_default(),
        service_account: owned("serviceAccount").unwrap_or_default(),
        role_arn: owned("roleArn").unwrap_or_default(),
        target_role_arn: owned("targetRoleArn"),
        session_tags: text(node, "disableSessionTags") != Some("true"),
        span: span.clone(),
    }
}
