//! Finds, by name or ARN, which scope defines an identity or a managed policy.

use std::collections::HashMap;
use std::path::Path;

use super::{Attached, IdentityKind, Inventory};
use crate::iam::policy::{Arn, Truth, same_text};
use crate::text::hole::{self, Piece};

/// An identity or a managed policy, as something else names it.
#[derive(Clone, Copy)]
pub struct Reference<'a> {
    /// `None` for a policy.
    pub kind: Option<IdentityKind>,
    /// A name or an ARN.
    pub text: &'a str,
}

impl<'a> Reference<'a> {
    pub fn identity(kind: IdentityKind, text: &'a str) -> Self {
        Self { kind: Some(kind), text }
    }

    pub fn policy(arn: &'a str) -> Self {
        Self { kind: None, text: arn }
    }

    pub fn name(&self) -> &'a str {
        Arn::parse(self.text).map_or(self.text, |arn| arn.name())
    }

    /// IAM's names are unique whatever their case.
    pub fn key(&self) -> (Option<IdentityKind>, String) {
        (self.kind, self.name().to_lowercase())
    }

    /// A name that is all holes means nothing in another scope, however its holes are spelt.
    pub fn crosses_scopes(&self) -> bool {
        let literal =
            |piece| matches!(piece, Piece::Literal(text) if text.contains(char::is_alphanumeric));
        hole::pieces(self.name()).any(literal)
    }

    fn accounts<'b>(&self, arn: &'b str) -> Option<(&'a str, &'b str)> {
        Some((Arn::parse(self.text)?.account, Arn::parse(arn)?.account))
    }

    pub(super) fn may_be_in_account_of(&self, arn: &str) -> bool {
        self.accounts(arn).is_none_or(|(wanted, found)| same_text(wanted, found) != Truth::No)
    }

    fn may_be(&self, arn: &str) -> bool {
        let Some((wanted, found)) = Arn::parse(self.text).zip(Arn::parse(arn)) else { return true };
        let [wanted, found] = [wanted, found].map(|arn| arn.resource.to_lowercase());
        // EKS drops the path from role ARNs, so only a policy's is compared.
        self.may_be_in_account_of(arn)
            && (self.kind.is_some() || same_text(&wanted, &found) != Truth::No)
    }
}

impl Inventory {
    /// What it defines, each with its position among the identities or the policies.
    pub fn definitions(&self) -> impl Iterator<Item = (usize, Reference<'_>)> {
        let identities = self.identities.iter().enumerate().filter(|(_, found)| found.defined);
        let identities = identities.map(|(index, identity)| {
            let whole = Arn::parse(&identity.arn).is_some_and(|arn| arn.name() == identity.name);
            (
                index,
                Reference::identity(
                    identity.kind,
                    if whole { &identity.arn } else { &identity.name },
                ),
            )
        });
        let policies = self.policies.iter().enumerate();
        identities.chain(
            policies
                .filter_map(|(index, named)| Some((index, Reference::policy(named.arn.as_ref()?)))),
        )
    }

    /// What it names, before linking.
    pub fn references(&self) -> impl Iterator<Item = Reference<'_>> {
        let attached = self.attachments.iter().flat_map(|attachment| {
            let target = match &attachment.attached {
                Attached::Managed(arn) | Attached::Boundary(arn) => Some(Reference::policy(arn)),
                Attached::Group(name) => Some(Reference::identity(IdentityKind::Group, name)),
                Attached::Inline(_) => None,
            };
            target.into_iter().chain([Reference::identity(attachment.kind, &attachment.identity)])
        });
        attached
            .chain(self.cluster.roles().map(|role| Reference::identity(IdentityKind::Role, role)))
    }
}

/// A scope's position, and a position among its identities or policies.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Index {
    pub scope: usize,
    pub index: usize,
}

type Definitions = HashMap<(Option<IdentityKind>, String), Vec<(Index, String)>>;

pub struct Directory {
    scopes: Vec<String>,
    /// Each list is in the order of its scopes' paths.
    definitions: Definitions,
}

impl Directory {
    pub fn new<'a>(inventories: impl Iterator<Item = &'a Inventory>) -> Self {
        let (mut scopes, mut definitions) = (Vec::new(), Definitions::new());
        for (scope, inventory) in inventories.enumerate() {
            scopes.push(inventory.scope.clone());
            for (index, defined) in inventory.definitions() {
                let places = definitions.entry(defined.key()).or_default();
                places.push((Index { scope, index }, defined.text.to_owned()));
            }
        }
        for places in definitions.values_mut() {
            places.sort_by_key(|(place, _)| Path::new(&scopes[place.scope]));
        }
        Self { scopes, definitions }
    }

    /// The definitions in scope `from`, or else those in the scopes that are nearest to it.
    pub fn find(&self, from: usize, reference: Reference<'_>) -> Vec<Index> {
        let all = self.definitions.get(&reference.key()).map_or(&[][..], Vec::as_slice);
        let path = |(place, _): &(Index, String)| self.scope(place.scope);
        let fits = |(_, arn): &(Index, String)| reference.may_be(arn);
        let own = under(Path::new(self.scope(from)), all, &path).iter();
        let mut found: Vec<_> =
            own.take_while(|(place, _)| place.scope == from).filter(|it| fits(it)).collect();
        // Two providers may leave their accounts open, and each still means its own.
        let is_same_account =
            |(_, arn): &&(Index, String)| reference.accounts(arn).is_some_and(|(a, b)| a == b);
        if found.iter().any(is_same_account) {
            found.retain(is_same_account);
        }
        // A made-up name can have come only from the scope that made it up, by an import.
        let is_imported =
            hole::whole(reference.name()).is_some_and(|hole| hole.kind == hole::Kind::Generated);
        if found.is_empty() && (reference.crosses_scopes() || is_imported) {
            found = nearest(self.scope(from), all, path, fits);
            // One root's `prod.tfvars` goes with another's.
            let name = Path::new(self.scope(from)).file_name();
            let is_namesake = |entry: &&(Index, String)| Path::new(path(entry)).file_name() == name;
            if name.is_some_and(|name| name.to_string_lossy().contains(".tfvars"))
                && found.iter().any(is_namesake)
            {
                found.retain(is_namesake);
            }
        }
        found.into_iter().map(|(place, _)| *place).collect()
    }

    pub fn scope(&self, position: usize) -> &str {
        self.scopes.get(position).map_or("", String::as_str)
    }
}

/// Of the candidates that fit, those whose paths share the most folders with `from`. The
/// candidates must be in the order of their paths.
pub fn nearest<'a, 'p, T>(
    from: &str,
    candidates: &'a [T],
    path: impl Fn(&T) -> &'p str,
    fits: impl Fn(&T) -> bool,
) -> Vec<&'a T> {
    let folders = Path::new(from).ancestors().chain([Path::new("")]);
    let mut found = folders.map(|folder| {
        Vec::from_iter(under(folder, candidates, &path).iter().filter(|it| fits(it)))
    });
    found.find(|found| !found.is_empty()).unwrap_or_default()
}

fn under<'a, 'p, T>(folder: &Path, sorted: &'a [T], path: &impl Fn(&T) -> &'p str) -> &'a [T] {
    let rest = &sorted[sorted.partition_point(|item| Path::new(path(item)) < folder)..];
    &rest[..rest.partition_point(|item| Path::new(path(item)).starts_with(folder))]
}
