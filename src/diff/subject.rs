//! The things that are compared: identities, and the policies that stand on their own.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::Arc;

use super::organization::{self, Target};
use super::side::Side;
use crate::iam::policy::{Arn, Kind, Policy};
use crate::input::inventory::{Identity, IdentityKind, NamedPolicy};
use crate::project;
use crate::project::Environment;
use crate::text::{Span, hole, words};

/// Only subjects of one class are versions of each other.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Class {
    Identity(IdentityKind),
    /// Identity policies that are attached to nothing, and that combine.
    Unattached,
    /// A resource's policy, or a trust policy without its role.
    OnResource,
    Scp,
    Rcp,
}

#[derive(Clone)]
pub struct Compared<'a> {
    pub class: Class,
    pub environment: &'a Environment,
    pub identity: Option<&'a Identity>,
    pub policies: Vec<&'a NamedPolicy>,
    /// The ARN of the resource that the policy is on.
    pub resource: Option<&'a str>,
    /// Where it is defined, spelt alike on both sides.
    pub place: String,
    /// Its logical id or Terraform address, as the new side has it.
    pub address: Option<String>,
    /// Set if it stands for something that holds the identity.
    pub holder: Option<Name>,
    /// Set if its policies are those attached to one part of the organization.
    pub target: Option<Target<'a>>,
}

/// What a report calls a subject.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Name {
    /// "role", "policy", "trust policy of".
    pub noun: &'static str,
    pub label: String,
    pub scope: String,
    /// The scope is a Terragrunt unit or an environment, which its place does not show.
    pub is_one_of_several: bool,
    pub span: Span,
}

impl Name {
    /// "role `ci`".
    pub fn phrase(&self) -> String {
        let scope = self.is_one_of_several.then(|| format!(" in `{}`", self.scope));
        format!("{} `{}`{}", self.noun, self.label, scope.unwrap_or_default())
    }
}

impl<'a> Compared<'a> {
    pub fn all_in([old, new]: [&'a Side; 2]) -> [Vec<Self>; 2] {
        [Self::on_side(old, new, new), Self::on_side(new, old, new)]
    }

    /// A policy that `other` attaches is judged through its identity there, so attaching or
    /// detaching it is one change and not two.
    fn on_side(side: &'a Side, other: &Side, new: &Side) -> Vec<Self> {
        let identities =
            other.environments.iter().flat_map(|environment| &environment.inventory.identities);
        let held =
            identities.flat_map(|identity| identity.policies.iter().chain(&identity.boundary));
        let held: HashSet<_> = held
            .filter_map(|named| Some((named.arn.as_deref()?, named.address.as_deref())))
            .collect();
        let is_held = |named: &NamedPolicy| {
            named.arn.as_deref().is_some_and(|arn| held.contains(&(arn, named.address.as_deref())))
        };
        let place = |side: &Side, environment: &Environment| {
            format!("{}/{}", environment.name(), side.relative(&environment.inventory.scope))
        };
        let with_policies = other.environments.iter().filter(|environment| {
            !environment.inventory.organization.attachments.is_empty()
                || !environment.inventory.organization_policies.is_empty()
        });
        let counterparts: HashMap<_, _> = with_policies
            .map(|environment| (place(other, environment), &environment.inventory))
            .collect();
        let mut subjects = Vec::new();
        for environment in &side.environments {
            let counterpart = counterparts.get(&place(side, environment)).copied();
            let is_placed = |named: &NamedPolicy| {
                is_held(named)
                    || organization::is_attached(named, [Some(&environment.inventory), counterpart])
            };
            let targets = organization::targets(environment, counterpart, new);
            subjects.extend(Self::all_of(side, environment, &is_placed, targets));
        }
        subjects
    }

    fn all_of(
        side: &Side,
        environment: &'a Environment,
        is_held: &dyn Fn(&NamedPolicy) -> bool,
        targets: Vec<Target<'a>>,
    ) -> Vec<Self> {
        let new = |class, place: &str, policies| {
            let place = format!("{}/{}", environment.name(), side.relative(place));
            Self {
                class,
                environment,
                identity: None,
                policies,
                resource: None,
                place,
                address: None,
                holder: None,
                target: None,
            }
        };
        let inventory = &environment.inventory;
        let identities = inventory.identities.iter().map(|identity| Self {
            identity: Some(identity),
            ..new(
                Class::Identity(identity.kind),
                &identity.scope,
                identity.policies.iter().collect(),
            )
        });
        let on_resources = inventory.resource_policies.iter().map(|held| Self {
            resource: Some(&held.resource),
            ..new(Class::OnResource, &held.policy.scope, vec![&held.policy])
        });
        let mut subjects: Vec<_> = identities.chain(on_resources).collect();
        for target in targets {
            let class = if target.kind == Kind::Scp { Class::Scp } else { Class::Rcp };
            let own = target.levels.first().map(|level| level.policies.clone()).unwrap_or_default();
            subjects.push(Self { target: Some(target), ..new(class, &inventory.scope, own) });
        }
        let alone = inventory.unattached().chain(&inventory.organization_policies);
        for named in alone.filter(|named| !is_held(named)).chain(&inventory.found_policies) {
            let subject = match named.kind {
                Kind::Scp => new(Class::Scp, &named.group, vec![named]),
                Kind::Rcp => new(Class::Rcp, &named.group, vec![named]),
                kind if kind.has_principals() => new(Class::OnResource, &named.group, vec![named]),
                _ => new(Class::Unattached, &named.group, vec![named]),
            };
            let combines = |other: &&mut Self| {
                let first = other.policies.first().filter(|_| other.class == Class::Unattached);
                first.is_some_and(|first| {
                    (&first.group, &first.scope) == (&named.group, &named.scope)
                })
            };
            match subjects.iter_mut().filter(|_| subject.class == Class::Unattached).find(combines)
            {
                Some(group) => group.policies.push(named),
                None => subjects.push(subject),
            }
        }
        subjects
    }

    pub fn name(&self) -> Option<Name> {
        if self.holder.is_some() {
            return self.holder.clone();
        }
        if let Some(Target { name, span, .. }) = &self.target {
            return Some(Name {
                noun: if self.class == Class::Scp { "SCP level" } else { "RCP level" },
                label: name.clone(),
                scope: self.environment.inventory.scope.clone(),
                is_one_of_several: false,
                span: span.clone(),
            });
        }
        let noun = match (self.class, self.resource, self.policies.len()) {
            (Class::Identity(kind), ..) => kind.noun(),
            (Class::Scp, ..) => "SCP",
            (Class::Rcp, ..) => "RCP",
            (_, Some(_), _) => "policy of",
            (_, _, 1) => "policy",
            _ => "policy set",
        };
        let origins = &self.environment.inventory.origins;
        let has_origin = |scope: &str| origins.iter().any(|origin| origin.scope == scope);
        if let Some(identity) = self.identity {
            let (label, scope) = (identity.label().to_owned(), identity.scope.clone());
            return Some(Name {
                noun,
                label,
                is_one_of_several: has_origin(&scope),
                scope,
                span: identity.span.clone(),
            });
        }
        let first = self.policies.first()?;
        let label = match (self.resource, self.policies.len()) {
            (Some(arn), _) => arn,
            (None, 1) => {
                first.address.as_ref().filter(|_| hole::any_in(&first.name)).unwrap_or(&first.name)
            }
            (None, _) => &first.group,
        };
        Some(Name {
            noun,
            label: label.to_owned(),
            scope: first.scope.clone(),
            is_one_of_several: has_origin(&first.scope),
            span: first.span.clone(),
        })
    }

    /// The account of an identity, if that is known.
    pub fn account(&self) -> Option<&str> {
        Some(Arn::parse(&self.identity?.arn)?.account).filter(|account| !hole::any_in(account))
    }

    /// The policies that narrow the identity's sessions.
    pub fn session_policies(&self) -> impl Iterator<Item = &'a NamedPolicy> + use<'a> {
        let (all, identity) = (
            &self.environment.inventory.cluster.session_policies,
            self.identity.filter(|_| self.holder.is_some()),
        );
        all.iter()
            .filter(move |(role, _)| identity.is_some_and(|identity| identity.arn == *role))
            .map(|(_, named)| named)
    }

    /// What AWS knows it by. A set of policies has only its place.
    pub fn real_name(&self) -> Option<String> {
        let single = self.policies.first().filter(|_| self.policies.len() == 1);
        let of_policy = || single.map(|named| named.name.as_str());
        let name = self.identity.map(|identity| identity.name.as_str()).or(self.resource);
        let name = name.or(self.target.as_ref().map(|target| target.name.as_str()));
        name.or_else(of_policy).map(str::to_lowercase)
    }

    /// Its logical id or Terraform address.
    pub fn address(&self) -> Option<&str> {
        match self.identity {
            Some(identity) => identity.addresses.first().map(String::as_str),
            None if self.target.is_some() => None,
            None => self.policies.first()?.address.as_deref(),
        }
    }

    pub fn boundary(&self) -> Option<&'a NamedPolicy> {
        self.identity?.boundary.as_ref()
    }

    pub fn trust(&self) -> Option<&'a NamedPolicy> {
        self.identity?.trust.as_ref()
    }

    pub fn documents(&self) -> Vec<Arc<Policy>> {
        self.policies.iter().map(|named| Arc::clone(&named.policy)).collect()
    }

    pub fn every_policy(&self) -> impl Iterator<Item = &'a NamedPolicy> {
        self.policies
            .iter()
            .copied()
            .chain(self.boundary())
            .chain(self.trust())
            .chain(self.session_policies())
    }

    /// The subject as a workload runs under it.
    pub fn as_caller(&self) -> project::Subject<'a> {
        let inventory = &self.environment.inventory;
        match self.identity {
            Some(identity) => project::Subject::of_identity(inventory, identity),
            None => project::Subject::of_policies(
                inventory,
                self.policies.iter().copied().cloned().collect(),
            ),
        }
    }

    pub fn is(&self, caller: &project::Subject<'_>) -> bool {
        match (self.identity, &caller.identity) {
            (Some(own), Some(theirs)) => (&own.arn, &own.scope) == (&theirs.arn, &theirs.scope),
            (None, None) => {
                let is_own = |theirs: &NamedPolicy| {
                    self.policies.iter().any(|own| Arc::ptr_eq(&own.policy, &theirs.policy))
                };
                caller.policies.iter().any(is_own)
            }
            _ => false,
        }
    }

    /// The actions and principals that it names, to recognise it by under another name.
    pub fn features(&self) -> BTreeSet<String> {
        let mut features = BTreeSet::new();
        for statement in self.every_policy().flat_map(|named| &named.policy.statements) {
            match &statement.principals {
                Some(clause) => features.extend(clause.items.iter().map(|item| item.text.clone())),
                None => {
                    let actions = statement.actions.iter().flat_map(|clause| &clause.items);
                    features.extend(actions.map(|item| item.text.to_lowercase()));
                }
            }
        }
        features
    }

    /// That several policies were taken together, if they were.
    pub fn assumption(&self) -> Option<String> {
        let names = self.policies.iter().map(|named| named.address.as_ref().unwrap_or(&named.name));
        (self.class == Class::Unattached && self.policies.len() > 1).then(|| {
            let names = words::quoted_some(names, 3, "and");
            format!("{names} are attached to nothing, so they are taken to be one role's")
        })
    }
}
