//! Roles, users, groups and permission sets, and the policies that they hold.

use super::resources::with_doubt;
use super::template::{Template, members};
use crate::iam::policy::Kind;
use crate::input::inventory::{Attached, Attachment, Identity, IdentityKind, NamedPolicy};
use crate::input::tag_pairs;
use crate::text::{Entry, MaybeGap, Node, hole};

/// The properties that name who holds a policy.
const HOLDERS: [(IdentityKind, &str, &str); 3] = [
    (IdentityKind::Role, "Roles", "RoleName"),
    (IdentityKind::User, "Users", "UserName"),
    (IdentityKind::Group, "Groups", "GroupName"),
];

impl Template<'_> {
    pub fn identity(&mut self, resource: &Entry, kind: IdentityKind) {
        let (name, arn) = (self.name(resource), self.arn(resource).unwrap_or_default());
        let mut identity = Identity::new(kind, name, arn, &resource.key_span);
        let path = resource.value.dig(&["Metadata", "aws:cdk:path"]).and_then(Node::text);
        let path = path.map(|path| path.strip_suffix("/Resource").unwrap_or(path));
        identity.addresses =
            path.map(str::to_owned).into_iter().chain([self.address(&resource.key)]).collect();
        if kind == IdentityKind::Role {
            let trust = self.required(resource, "AssumeRolePolicyDocument");
            identity.trust = Some(self.policy("trust".to_owned(), Kind::Trust, trust, resource));
        }
        identity.tags =
            self.property(resource, "Tags").map_or(Some(Vec::new()), |tags| tag_pairs(&tags));
        for (item, doubt) in self.property(resource, "Policies").iter().flat_map(members) {
            let name =
                item.get("PolicyName").map_or_else(|| resource.key.clone(), |name| self.text(name));
            let document = item.get("PolicyDocument").unwrap_or(item).clone();
            identity
                .policies
                .push(with_doubt(self.policy(name, Kind::Inline, document, resource), &doubt));
        }
        let links = [
            ("ManagedPolicyArns", Attached::Managed as fn(String) -> Attached),
            ("PermissionsBoundary", Attached::Boundary),
            ("Groups", Attached::Group),
        ];
        for (property, attached) in links {
            for (text, span, gap) in self.listed(resource, property) {
                let (identity, attached) = (identity.name.clone(), attached(text));
                self.inventory.attachments.push(Attachment { kind, identity, attached, span, gap });
            }
        }
        self.inventory.identities.push(identity);
    }

    pub fn managed_policy(&mut self, resource: &Entry, doubt: &MaybeGap) {
        let (name, arn) = (self.name(resource), self.arn(resource).unwrap_or_default());
        let document = self.required(resource, "PolicyDocument");
        let policy = self.policy(name, Kind::Managed, document, resource);
        self.inventory.policies.push(NamedPolicy {
            arn: Some(arn.clone()),
            span: resource.key_span.clone(),
            ..policy
        });
        self.attach(resource, &Attached::Managed(arn), doubt);
    }

    pub fn inline_policy(&mut self, resource: &Entry, doubt: &MaybeGap) {
        let name = self
            .located(resource, "PolicyName")
            .map_or_else(|| resource.key.clone(), |name| name.value);
        let document = self.required(resource, "PolicyDocument");
        let policy = NamedPolicy {
            span: resource.key_span.clone(),
            ..self.policy(name, Kind::Inline, document, resource)
        };
        if !self.attach(resource, &Attached::Inline(policy.clone()), doubt) {
            self.inventory.policies.push(policy);
        }
    }

    pub fn group_members(&mut self, resource: &Entry, doubt: &MaybeGap) {
        let Some(group) = self.located(resource, "GroupName") else { return };
        for (identity, span, gap) in self.listed(resource, "Users") {
            let (attached, gap) = (Attached::Group(group.value.clone()), gap.or(doubt.clone()));
            self.inventory.attachments.push(Attachment {
                kind: IdentityKind::User,
                identity,
                attached,
                span,
                gap,
            });
        }
    }

    /// Attaches to all that the resource names, and says whether it names any.
    fn attach(&mut self, resource: &Entry, attached: &Attached, doubt: &MaybeGap) -> bool {
        let before = self.inventory.attachments.len();
        for (kind, several, one) in HOLDERS {
            for (identity, span, gap) in
                [self.listed(resource, several), self.listed(resource, one)].concat()
            {
                let (attached, gap) = (attached.clone(), gap.or(doubt.clone()));
                self.inventory.attachments.push(Attachment { kind, identity, attached, span, gap });
            }
        }
        self.inventory.attachments.len() > before
    }

    /// A permission set becomes a role of this name in each account that it is assigned to.
    pub fn permission_set(&mut self, resource: &Entry) {
        let set =
            self.located(resource, "Name").map_or_else(|| resource.key.clone(), |name| name.value);
        let name = format!(
            "AWSReservedSSO_{set}_{}",
            self.options.hole(hole::Kind::Generated, &resource.key)
        );
        let arn = self.options.iam_arn(&format!("role/aws-reserved/sso.amazonaws.com/{name}"));
        let mut role = Identity::new(IdentityKind::Role, name.clone(), arn, &resource.key_span);
        role.addresses = vec![resource.key.clone(), set.clone()];
        if let Some(document) = self.property(resource, "InlinePolicy") {
            role.policies.push(self.policy(set, Kind::Inline, document, resource));
        }
        let mut attached: Vec<_> = self
            .listed(resource, "ManagedPolicies")
            .into_iter()
            .map(|(arn, span, gap)| (Attached::Managed(arn), span, gap))
            .collect();
        for (item, gap) in
            self.property(resource, "CustomerManagedPolicyReferences").iter().flat_map(members)
        {
            attached.push((
                Attached::Managed(self.referenced_policy(item)),
                item.span.clone(),
                gap,
            ));
        }
        for (item, gap) in self.property(resource, "PermissionsBoundary").iter().flat_map(members) {
            let arn = match item.get("CustomerManagedPolicyReference") {
                Some(reference) => self.referenced_policy(reference),
                None => self.text(item.get("ManagedPolicyArn").unwrap_or(item)),
            };
            attached.push((Attached::Boundary(arn), item.span.clone(), gap));
        }
        let link = |(attached, span, gap)| Attachment {
            kind: IdentityKind::Role,
            identity: name.clone(),
            attached,
            span,
            gap,
        };
        self.inventory.attachments.extend(attached.into_iter().map(link));
        self.inventory.identities.push(role);
    }

    fn referenced_policy(&self, reference: &Node) -> String {
        let name = self.text(reference.get("Name").unwrap_or(reference));
        self.options.iam_arn(&format!("policy{}{name}", reference.text_at("Path").unwrap_or("/")))
    }
}
