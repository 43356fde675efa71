//! What the inputs define: roles, policies, attachments, service accounts and node classes.
//!
//! Any string here may hold holes.

mod attached;
mod cluster;
mod coverage;
mod directory;
mod facts;
mod holes;
mod join;
mod link;
mod module_call;
mod organization;
mod overwritten;
mod runtime;
mod terms;

use std::collections::HashSet;
use std::sync::Arc;

use crate::iam::policy::{Kind, Policy, Truth, same_text};
use crate::input::switches::SwitchedOff;
use crate::text::Origin;
use crate::text::{Assumption, Error, Gap, Located, SourceFile, Span};
pub use cluster::{
    AccessKind, AccessMapping, Cluster, EksCluster, FargateSelector, HopLimit, PodIdentity,
    ServiceAccount,
};
pub use coverage::{Unread, Unresolved};
pub use directory::{Reference, nearest};
pub use facts::{
    AUTO_MODE, ClusterObject, NODE_ROLE, ObjectCredentials, Release, Settings, WorkloadFacts,
};
pub use join::{Scope, ScopeOrigin, connected};
pub use link::link;
pub use module_call::{ModuleCall, ModuleRelease, ModuleRole, ModuleVariable, VariableValue};
pub use organization::{FULL_AWS_ACCESS, Organization, OrganizationAttachment};
pub use runtime::{
    AccessPolicy, BoundSubject, COMPUTE_TYPES, Compute, ComputeType, KubernetesRole,
    KubernetesRule, Member, NodeGroup, Pod, RoleBinding, Runtime,
};
pub use terms::{Term, Terms};

/// One scope, or several that were joined. Readers fill it; linking then resolves `attachments`.
#[derive(Clone, Debug, Default)]
pub struct Inventory {
    /// The Terraform root, template or folder, as the user would name it.
    pub scope: String,
    pub files: Vec<Arc<SourceFile>>,
    pub identities: Vec<Identity>,
    /// Every managed policy and loose document that the inputs define, attached or not.
    pub policies: Vec<NamedPolicy>,
    /// Links that are still to be resolved. None is left after linking.
    pub attachments: Vec<Attachment>,
    pub resource_policies: Vec<ResourcePolicy>,
    /// SCPs and RCPs. Which are above a role is not known, so they apply to one only when named.
    pub organization_policies: Vec<NamedPolicy>,
    pub organization: Organization,
    /// Policies that only their shape gave away. They are linted and compared, but what they apply
    /// to is not known, so no request is judged by them.
    pub found_policies: Vec<NamedPolicy>,
    /// The ARNs of queues, keys and OIDC providers.
    pub resources: Vec<Located<String>>,
    /// Each instance profile's ARN, and the name of its role.
    pub instance_profiles: Vec<(Located<String>, String)>,
    pub cluster: Cluster,
    /// Whole only if it was read for paths.
    pub runtime: Runtime,
    /// The calls to downloaded Terraform modules.
    pub calls: Vec<Arc<ModuleCall>>,
    pub terms: Vec<Arc<Terms>>,
    /// What could hold IAM but was not read or not understood.
    pub unresolved: Vec<Unresolved>,
    /// What holds IAM, and is not deployed with the values at hand.
    pub switched_off: Vec<SwitchedOff>,
    /// The addresses of IAM resources that hold no policy, such as access keys.
    pub passed_over: Vec<Located<String>>,
    /// Files and policies that could not be read.
    pub errors: Vec<Error>,
    /// Mistakes that only a reader can see, each with the id of its rule as its code.
    pub traps: Vec<Error>,
    /// What a reader defaulted, each with the flag that overrides it.
    pub assumptions: Vec<Assumption>,
    /// Filled only for `diff`.
    pub opaque: Vec<Opaque>,
    /// The old and the new address in each `moved` block.
    pub moves: Vec<(String, String)>,
    /// Those of its scopes that deploy code which others may deploy with other values.
    pub origins: Vec<ScopeOrigin>,
    /// The scopes that were joined, if there are several. See [`Inventory::seen_from`].
    pub parts: Vec<Scope>,
}

/// Something whose effect on access is not known, so that it is the same only if its arguments are.
#[derive(Clone, Debug)]
pub struct Opaque {
    pub kind: OpaqueKind,
    pub address: String,
    /// Its arguments as evaluated. Never shown, since they may be secret.
    pub arguments: String,
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OpaqueKind {
    /// A data source that a policy or a name is made from.
    Lookup,
    /// A module that was not read.
    Module,
    /// A sensitive variable or a `NoEcho` parameter, whose value is kept out of every output.
    Secret,
    /// A resource that gives or limits access outside the model.
    Grant,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum IdentityKind {
    Role,
    User,
    Group,
}

/// A role, user or group.
#[derive(Clone, Debug)]
pub struct Identity {
    pub kind: IdentityKind,
    pub name: String,
    pub arn: String,
    /// Its other names: logical id, Terraform address, CDK path. The first is the most readable.
    pub addresses: Vec<String>,
    pub span: Span,
    /// False if the inputs only attach things to it, so that it may have more than is seen.
    pub defined: bool,
    pub trust: Option<NamedPolicy>,
    pub boundary: Option<NamedPolicy>,
    /// Inline policies, and after linking also attached ones and a user's groups'. One whose text
    /// is not known is a `Policy::unknown`.
    pub policies: Vec<NamedPolicy>,
    /// The names of a user's groups. Linking sets this.
    pub groups: Vec<String>,
    /// `None` if they are not known.
    pub tags: Option<Vec<(String, String)>>,
    /// The scope that defines it. Linking sets this.
    pub scope: String,
}

#[derive(Clone, Debug)]
pub struct NamedPolicy {
    pub name: String,
    pub arn: Option<String>,
    /// Its logical id or Terraform address.
    pub address: Option<String>,
    pub kind: Kind,
    pub policy: Arc<Policy>,
    /// Where it is defined; for an AWS managed policy, where it is attached.
    pub span: Span,
    pub aws_managed: bool,
    /// Policies that are attached to nothing combine if their groups are equal: one template, one
    /// module, or the files named one by one on the command line.
    pub group: String,
    /// The scope that defines it. Linking sets this.
    pub scope: String,
    /// Whether its resource keeps strangers out by other means, where a reader can tell.
    pub is_shielded: Option<bool>,
}

/// Gives an identity something that is defined elsewhere.
#[derive(Clone, Debug)]
pub struct Attachment {
    pub kind: IdentityKind,
    /// The identity's name or ARN.
    pub identity: String,
    pub attached: Attached,
    pub span: Span,
    /// Set if the attachment may not exist.
    pub gap: Option<Arc<Gap>>,
}

#[derive(Clone, Debug)]
pub enum Attached {
    Inline(NamedPolicy),
    /// A managed policy, by ARN.
    Managed(String),
    /// A permissions boundary, by ARN.
    Boundary(String),
    /// A user's group, by name.
    Group(String),
}

#[derive(Clone, Debug)]
pub struct ResourcePolicy {
    /// The ARN of the queue, key, bucket or other resource that it is on.
    pub resource: String,
    pub policy: NamedPolicy,
}

impl IdentityKind {
    /// As in messages and ARNs.
    pub fn noun(self) -> &'static str {
        match self {
            Self::Role => "role",
            Self::User => "user",
            Self::Group => "group",
        }
    }
}

impl Identity {
    pub fn new(kind: IdentityKind, name: String, arn: String, span: &Span) -> Self {
        Self {
            kind,
            name,
            arn,
            addresses: Vec::new(),
            span: span.clone(),
            defined: true,
            trust: None,
            boundary: None,
            policies: Vec::new(),
            groups: Vec::new(),
            tags: None,
            scope: String::new(),
        }
    }

    /// Whether a name or an ARN surely stands for it. An ARN's account may be open on one side only.
    pub fn is_at(&self, text: &str) -> bool {
        self.arn == text
            || (text.ends_with(&self.name)
                && self.name == Reference::policy(text).name()
                && (self.name == text || same_text(&self.arn, text) != Truth::No))
    }

    /// What to call it in a message: its name, or its address if the name is not fully known.
    pub fn label(&self) -> &str {
        let address = self.addresses.first().filter(|_| crate::text::hole::any_in(&self.name));
        address.unwrap_or(&self.name)
    }
}

impl NamedPolicy {
    pub fn is_generated(&self) -> bool {
        self.policy.span().file().read_only() == Some(Origin::Eksctl)
    }

    pub fn new(name: impl Into<String>, kind: Kind, policy: Policy) -> Self {
        let span = policy.span().clone();
        let group = span.file().name().to_owned();
        Self {
            name: name.into(),
            arn: None,
            address: None,
            kind,
            policy: Arc::new(policy),
            span,
            aws_managed: false,
            group,
            scope: String::new(),
            is_shielded: None,
        }
    }

    /// A Terraform document that no resource takes, so that these inputs never deploy it.
    pub fn is_unused_document(&self) -> bool {
        self.address.is_some() && self.arn.is_none()
    }

    /// Equal for a policy and for the copies of it that identities hold.
    fn key(&self) -> (&str, Option<&str>, &str, usize) {
        (&self.name, self.arn.as_deref(), self.span.file().name(), self.span.range().start)
    }
}

impl Inventory {
    pub fn of_error(error: Error) -> Self {
        Self { errors: vec![error], ..Self::default() }
    }

    pub fn roles(&self) -> impl Iterator<Item = &Identity> {
        self.identities.iter().filter(|identity| identity.kind == IdentityKind::Role)
    }

    /// The roles that a name or an ARN surely stands for.
    pub fn roles_at(&self, text: &str) -> Vec<&Identity> {
        self.roles().filter(|role| role.is_at(text)).collect()
    }

    /// The innermost thing that is switched off, and holds what has this address and place.
    pub fn switched_off_at(&self, address: Option<&str>, span: &Span) -> Option<&SwitchedOff> {
        let own = self.switched_off.iter().find(|off| off.span.contains(span));
        own.or_else(|| self.switched_off.iter().find(|off| off.holds(address, span)))
    }

    /// Every policy that a reader has entered, before linking.
    pub fn policies_mut(&mut self) -> impl Iterator<Item = &mut NamedPolicy> {
        let held = self.identities.iter_mut().flat_map(|identity| {
            identity.policies.iter_mut().chain(&mut identity.trust).chain(&mut identity.boundary)
        });
        let waiting = self.attachments.iter_mut().filter_map(|link| match &mut link.attached {
            Attached::Inline(policy) => Some(policy),
            _ => None,
        });
        let on_resources = self.resource_policies.iter_mut().map(|held| &mut held.policy);
        let unheld = self.policies.iter_mut().chain(&mut self.organization_policies);
        held.chain(waiting).chain(on_resources).chain(unheld).chain(&mut self.found_policies)
    }

    /// The policies that no identity has attached or uses as its boundary.
    pub fn unattached(&self) -> impl Iterator<Item = &NamedPolicy> {
        let held = self
            .identities
            .iter()
            .flat_map(|identity| identity.policies.iter().chain(&identity.boundary));
        let held: HashSet<_> = held.map(NamedPolicy::key).collect();
        self.policies.iter().filter(move |named| held.is_empty() || !held.contains(&named.key()))
    }

    /// Every policy that the inputs define or attach, of any kind, each once.
    pub fn all_policies(&self) -> impl Iterator<Item = &NamedPolicy> {
        let mut seen = HashSet::new();
        self.policies_with_repeats()
            .filter(move |named| seen.insert((named.key(), &named.scope, &named.address)))
    }

    /// The same, at less cost: one that several identities hold comes once for each.
    pub fn policies_with_repeats(&self) -> impl Iterator<Item = &NamedPolicy> {
        self.placed_policies().chain(&self.found_policies)
    }

    /// Those whose use is known, with repeats.
    pub fn placed_policies(&self) -> impl Iterator<Item = &NamedPolicy> {
        let held = self.identities.iter().flat_map(|identity| {
            identity.trust.iter().chain(&identity.policies).chain(&identity.boundary)
        });
        let waiting = self.attachments.iter().filter_map(|attachment| match &attachment.attached {
            Attached::Inline(policy) => Some(policy),
            _ => None,
        });
        let on_resources = self.resource_policies.iter().map(|held| &held.policy);
        let all = self.policies.iter().chain(held).chain(waiting).chain(on_resources);
        all.chain(&self.organization_policies)
            .chain(self.cluster.session_policies.iter().map(|(_, named)| named))
    }
}
