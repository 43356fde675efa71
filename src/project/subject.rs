//! Whose permissions are being tried: a role, or policies that are attached to nothing.

use std::borrow::Cow;
use std::sync::Arc;

use crate::iam::policy::{Kind, Policy, Truth, same_text};
use crate::input::inventory::{Identity, Inventory, NamedPolicy, WorkloadFacts};
use crate::input::switches::SwitchedOff;
use crate::text::Span;
use crate::text::{Assumption, Gap};
use crate::workload::Workload;

#[derive(Clone)]
pub struct Subject<'a> {
    /// The environment around it, without the rival scopes.
    pub inventory: Cow<'a, Inventory>,
    pub identity: Option<Identity>,
    pub policies: Vec<NamedPolicy>,
    /// How it was chosen, if the user did not name it.
    pub assumption: Option<Assumption>,
}

impl<'a> Subject<'a> {
    pub fn of_identity(inventory: &'a Inventory, identity: &Identity) -> Self {
        let policies = identity.policies.clone();
        Self {
            inventory: inventory.seen_from(&identity.scope),
            identity: Some(identity.clone()),
            policies,
            assumption: None,
        }
    }

    pub fn of_policies(inventory: &'a Inventory, policies: Vec<NamedPolicy>) -> Self {
        let inventory = policies
            .first()
            .map_or(Cow::Borrowed(inventory), |first| inventory.seen_from(&first.scope));
        Self { inventory, identity: None, policies, assumption: None }
    }

    /// A role whose policies the inputs do not hold.
    pub fn unknown(inventory: &'a Inventory, gap: Gap) -> Self {
        let policies = vec![NamedPolicy::new("unknown", Kind::Identity, Policy::unknown(gap))];
        Self { inventory: Cow::Borrowed(inventory), identity: None, policies, assumption: None }
    }

    /// Another role of the same environment.
    pub fn as_role(&self, role: &Identity) -> Self {
        let (identity, policies) = (Some(role.clone()), role.policies.clone());
        Self { inventory: self.inventory.clone(), identity, policies, assumption: None }
    }

    /// How its environment installs and configures `workload`.
    pub fn facts(&self, workload: &Workload) -> impl Iterator<Item = &WorkloadFacts> + Clone {
        self.inventory.cluster.workloads.iter().filter(|facts| facts.workload == workload.name)
    }

    /// Whether `arn` names its role, as far as can be told.
    pub fn is_at(&self, arn: &str) -> bool {
        self.identity.as_ref().is_none_or(|identity| {
            let named = self.inventory.roles_at(arn);
            named.iter().any(|role| role.arn == identity.arn)
                || (named.is_empty() && same_text(arn, &identity.arn) != Truth::No)
        })
    }

    /// Its role, or the file that holds its policies.
    pub fn label(&self) -> String {
        let file = || Some(self.span()?.file().name().to_owned());
        self.role_name().or_else(file).unwrap_or_default()
    }

    pub fn is_nobody(&self) -> bool {
        self.identity.is_none() && self.policies.is_empty()
    }

    /// Where it is defined.
    pub fn span(&self) -> Option<&Span> {
        let role = self.identity.as_ref().map(|identity| &identity.span);
        role.or(self.policies.first().map(|named| &named.span))
    }

    /// What it is, or has, among the things that are switched off in `inventory`.
    pub fn switched_off<'i>(&self, inventory: &'i Inventory) -> Option<&'i SwitchedOff> {
        let role = self.identity.iter().map(|role| (role.addresses.first(), &role.span));
        let policies = self.policies.iter().map(|named| (named.address.as_ref(), &named.span));
        role.chain(policies).find_map(|(address, span)| {
            inventory.switched_off_at(address.map(String::as_str), span)
        })
    }

    pub fn because(self, assumption: Assumption) -> Self {
        Self { assumption: Some(assumption), ..self }
    }

    pub fn documents(&self) -> Vec<Arc<Policy>> {
        documents(&self.policies)
    }

    pub fn role_name(&self) -> Option<String> {
        self.identity.as_ref().map(|identity| identity.label().to_owned())
    }

    pub fn scope(&self) -> Option<String> {
        let scope = self
            .identity
            .as_ref()
            .map(|identity| &identity.scope)
            .or(self.policies.first().map(|first| &first.scope));
        Some(scope.unwrap_or(&self.inventory.scope).clone()).filter(|scope| !scope.is_empty())
    }
}

pub fn documents(policies: &[NamedPolicy]) -> Vec<Arc<Policy>> {
    policies.iter().map(|named| Arc::clone(&named.policy)).collect()
}
