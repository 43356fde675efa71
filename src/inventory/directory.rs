//! Finds, by name or ARN, which scope defines an identity or a managed policy.

use std::collections::HashMap;
use std::path::Path;

use super::{Attached, IdentityKind, Inventory};
use crate::policy::{Arn, Truth, same_text};
use crate::source::hole::{self, Piece};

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

    fn may_be(&self, arn: &str) -> bool {
        let Some((wanted, found)) = Arn::parse(self.text).zip(Arn::parse(arn)) else { return true };
        let same = |left: &str, right: &str| same_text(left, right) != Truth::No;
        // EKS drops the path from role ARNs, so only a policy's is compared.
        same(wanted.account, found.account)
            && (self.kind.is_some()
                || same(&wanted.resource.to_lowercase(), &found.resource.to_lowercase()))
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
pub struct Place {
    pub scope: usize,
    pub index: usize,
}

/// Each list is in the order of the scopes.
type Definitions = HashMap<(Option<IdentityKind>, String), Vec<(Place, String)>>;

pub struct Directory {
    scopes: Vec<String>,
    definitions: Definitions,
}

impl Directory {
    pub fn new<'a>(scopes: impl Iterator<Item = &'a Inventory>) -> Self {
        let mut directory = Self { scopes: Vec::new(), definitions: HashMap::new() };
        for (scope, inventory) in scopes.enumerate() {
            directory.scopes.push(inventory.scope.clone());
            for (index, defined) in inventory.definitions() {
                let places = directory.definitions.entry(defined.key()).or_default();
                places.push((Place { scope, index }, defined.text.to_owned()));
            }
        }
        directory
    }

    /// The definitions in scope `from`, or else those in the scopes that are nearest to it.
    pub fn find(&self, from: usize, reference: Reference<'_>) -> Vec<Place> {
        let all = self.definitions.get(&reference.key()).map_or(&[][..], Vec::as_slice);
        let fitting = |(place, arn): &(Place, String)| reference.may_be(arn).then_some(*place);
        let own = all.iter().skip(all.partition_point(|(place, _)| place.scope < from));
        let own: Vec<_> =
            own.take_while(|(place, _)| place.scope == from).filter_map(fitting).collect();
        // A made-up name can have come only from the scope that made it up, by an import.
        let is_imported =
            hole::whole(reference.name()).is_some_and(|hole| hole.kind == hole::Kind::Generated);
        if !own.is_empty() || !(reference.crosses_scopes() || is_imported) {
            return own;
        }
        nearest(self.scope(from), all.iter().filter_map(fitting), |place| self.scope(place.scope))
    }

    pub fn scope(&self, position: usize) -> &str {
        self.scopes.get(position).map_or("", String::as_str)
    }
}

/// The candidates whose paths share the most folders with `from`.
pub fn nearest<'a, T>(
    from: &str,
    candidates: impl Iterator<Item = T>,
    path: impl Fn(&T) -> &'a str,
) -> Vec<T> {
    let shared = |candidate: &T| {
        let pairs = Path::new(from).components().zip(Path::new(path(candidate)).components());
        pairs.take_while(|(left, right)| left == right).count()
    };
    let scored: Vec<_> = candidates.map(|candidate| (shared(&candidate), candidate)).collect();
    let best = scored.iter().map(|(score, _)| *score).max();
    scored.into_iter().filter(|(score, _)| Some(*score) == best).map(|(_, found)| found).collect()
}
