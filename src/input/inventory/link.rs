//! Resolves attachments, inside each scope and between scopes.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use super::directory::{Directory, Index, Reference};
use super::overwritten::doubt_overwritten;
use super::{
    Attached, Attachment, Cluster, Identity, IdentityKind, Inventory, NamedPolicy, Scope, Unread,
    Unresolved,
};
use crate::iam::policy::{Arn, Effect, Kind, Policy, Truth, arn, same_text};
use crate::text::{Gap, Span, hole, words};

/// Each attachment compares them all.
const MOST_COPIES: usize = 8;

/// Gives every identity what is attached to it, and records which scopes each scope uses.
pub fn link(scopes: &mut [Scope]) {
    let directory = Directory::new(scopes.iter().map(|scope| &*scope.inventory));
    let inventories = scopes.iter_mut().map(|scope| Arc::make_mut(&mut scope.inventory));
    let mut linker = Linker {
        directory,
        inventories: inventories.collect(),
        undefined: HashMap::new(),
        uses: HashSet::new(),
    };
    linker.run();
    let mut uses: Vec<_> = linker.uses.into_iter().collect();
    uses.sort_unstable();
    for (user, used) in uses {
        let used = scopes[used].inventory.scope.clone();
        scopes[user].uses.push(used);
    }
}

struct Linker<'a> {
    directory: Directory,
    inventories: Vec<&'a mut Inventory>,
    /// The identities that a scope attaches things to, and that no scope defines.
    undefined: HashMap<(usize, IdentityKind, String), Index>,
    uses: HashSet<(usize, usize)>,
}

impl Linker<'_> {
    fn run(&mut self) {
        let scopes = 0..self.inventories.len();
        scopes.clone().for_each(|scope| self.prepare(scope));
        let mut attachments: Vec<_> = scopes
            .flat_map(|scope| {
                let attachments = std::mem::take(&mut self.inventories[scope].attachments);
                attachments.into_iter().map(move |attachment| (scope, attachment))
            })
            .collect();
        // A group must have all its policies before a user takes them.
        attachments
            .sort_by_key(|(_, attachment)| matches!(attachment.attached, Attached::Group(_)));
        attachments.iter().for_each(|(scope, attachment)| self.attach(*scope, attachment));
        for inventory in &mut self.inventories {
            inventory.identities.iter_mut().for_each(drop_repeats);
            doubt_overwritten(inventory);
        }
    }

    fn prepare(&mut self, scope: usize) {
        let inventory = &mut *self.inventories[scope];
        stamp(inventory);
        for role in inventory.cluster.roles() {
            let found = self.directory.find(scope, Reference::identity(IdentityKind::Role, role));
            let others = found.iter().filter(|place| place.scope != scope);
            self.uses.extend(others.map(|place| (scope, place.scope)));
        }
        for (index, identity) in inventory.identities.iter().enumerate() {
            if !identity.defined {
                let key = (scope, identity.kind, identity.name.to_lowercase());
                self.undefined.insert(key, Index { scope, index });
            }
        }
    }

    fn find(&mut self, scope: usize, reference: Reference<'_>) -> Vec<Index> {
        let found = self.directory.find(scope, reference);
        let others = found.iter().filter(|place| place.scope != scope);
        self.uses.extend(others.map(|place| (scope, place.scope)));
        found
    }

    fn attach(&mut self, scope: usize, attachment: &Attachment) {
        let policies = match &attachment.attached {
            Attached::Inline(policy) => vec![policy.clone()],
            Attached::Managed(arn) | Attached::Boundary(arn) => match &attachment.gap {
                // The reader knows best why a whole ARN is missing.
                Some(gap) if hole::whole(arn).is_some() => {
                    vec![self.unresolved(scope, arn, Gap::clone(gap))]
                }
                _ => vec![self.managed(scope, arn, &attachment.span)],
            },
            Attached::Group(name) => self.of_group(scope, name, &attachment.span),
        };
        let holders = self.holders(scope, attachment);
        let is_defined = |place: &Index| self.identity(*place).defined;
        if !holders.iter().any(is_defined) {
            self.attach_to_possible(scope, attachment, &policies);
        }
        let name = Reference::identity(attachment.kind, &attachment.identity).name();
        let gap = attachment.gap.clone().or_else(|| {
            let in_scopes = self.ambiguity(scope, &holders, name, &attachment.span);
            in_scopes.or_else(|| self.in_several_accounts(&holders, &attachment.span)).map(Arc::new)
        });
        for Index { scope, index } in holders {
            let identity = &mut self.inventories[scope].identities[index];
            if let Attached::Group(name) = &attachment.attached {
                identity.groups.push(name.clone());
            }
            let mut policies = policies.iter().cloned();
            match (&attachment.attached, &gap) {
                (Attached::Boundary(_), None) => identity.boundary = policies.next(),
                // Without the boundary all is allowed, so doubting its statements is not enough.
                (Attached::Boundary(_), Some(gap)) => {
                    let policy = Arc::new(Policy::unknown(Gap::clone(gap)));
                    identity.boundary =
                        policies.next().map(|named| NamedPolicy { policy, ..named });
                }
                (_, None) => identity.policies.extend(policies),
                (_, Some(gap)) => {
                    identity.policies.extend(policies.map(|named| named.doubted(gap)))
                }
            }
        }
    }

    fn identity(&self, place: Index) -> &Identity {
        &self.inventories[place.scope].identities[place.index]
    }

    /// A name with holes may be that of any identity in the scope which it fits.
    fn attach_to_possible(&mut self, scope: usize, attachment: &Attachment, given: &[NamedPolicy]) {
        let reference = Reference::identity(attachment.kind, &attachment.identity);
        let name = reference.name();
        if !hole::any_in(name) || matches!(attachment.attached, Attached::Boundary(_)) {
            return;
        }
        let noun = attachment.kind.noun();
        let reason = format!("this is attached to `{name}`, which may be this {noun}");
        let remedy = "give its variable a value with `--var` or `--var-file`";
        let gap = Arc::new(Gap::new(reason, &attachment.span).with_remedy(remedy));
        let denies = |named: &NamedPolicy| {
            named.policy.statements.iter().any(|statement| statement.effect == Some(Effect::Deny))
        };
        for identity in &mut self.inventories[scope].identities {
            if !identity.defined
                || identity.kind != attachment.kind
                || same_text(name, &identity.name) == Truth::No
                || !reference.may_be_in_account_of(&identity.arn)
            {
                continue;
            }
            // A name that is all open is nearly always that of an identity made elsewhere. Its Allows
            // would turn every deny in the scope into an unknown, and leaving them out passes nothing.
            let is_likely = reference.crosses_scopes() && !hole::any_in(&identity.name);
            let possible = given.iter().filter(|named| is_likely || denies(named));
            identity.policies.extend(possible.map(|named| named.clone().doubted(&gap)));
        }
    }

    /// Why a name does not pick out one identity, if one scope has it in several accounts.
    fn in_several_accounts(&self, places: &[Index], span: &Span) -> Option<Gap> {
        let account = |place: &Index| Some(Arn::parse(&self.identity(*place).arn)?.account);
        let (first, others) = places.split_first()?;
        if others.iter().all(|other| account(other) == account(first)) {
            return None;
        }
        let name = &self.identity(*first).name;
        Some(Gap::new(format!("`{name}` is defined in several accounts"), span))
    }

    fn holders(&mut self, scope: usize, attachment: &Attachment) -> Vec<Index> {
        let reference = Reference::identity(attachment.kind, &attachment.identity);
        let key = (scope, attachment.kind, reference.name().to_lowercase());
        // What one command's output says about a role is no news to a dump of the same account.
        let has_trust =
            |place: &Index| self.inventories[scope].identities[place.index].trust.is_some();
        let found = match self.undefined.get(&key).copied().filter(has_trust) {
            Some(place) => vec![place],
            None => self.find(scope, reference),
        };
        if !found.is_empty() {
            return found;
        }
        let inventory = &mut *self.inventories[scope];
        let place = self.undefined.entry(key).or_insert_with(|| {
            inventory.identities.push(undefined_identity(inventory, attachment, reference));
            Index { scope, index: inventory.identities.len() - 1 }
        });
        vec![*place]
    }

    /// Why a name does not pick out one definition, if several other scopes have one.
    fn ambiguity(&self, from: usize, places: &[Index], name: &str, span: &Span) -> Option<Gap> {
        let mut scopes: Vec<_> = places.iter().map(|place| place.scope).collect();
        scopes.dedup();
        if scopes.len() < 2 || scopes.contains(&from) {
            return None;
        }
        let scopes =
            words::quoted_some(scopes.iter().map(|&scope| self.directory.scope(scope)), 3, "and");
        let gap = Gap::new(format!("`{name}` is defined in each of {scopes}"), span);
        Some(gap.with_remedy("give only the paths of one environment"))
    }

    fn managed(&mut self, scope: usize, arn: &str, span: &Span) -> NamedPolicy {
        let reference = Reference::policy(arn);
        if Arn::parse(arn).is_some_and(|arn| arn.account == "aws")
            && !hole::any_in(reference.name())
        {
            return self.aws_managed(scope, reference, span);
        }
        let found = self.find(scope, reference);
        let gap = match found.as_slice() {
            [place] => return self.inventories[place.scope].policies[place.index].clone(),
            [first, others @ ..] if self.are_copies(*first, others) => {
                return self.inventories[first.scope].policies[first.index].clone();
            }
            [] => Gap::new(format!("the policy `{arn}` is not in the inputs"), span).with_remedy(
                match hole::whole(reference.name()) {
                    Some(hole) => format!("give `{}` a value with `--var`", hole.name()),
                    None => "add the file that defines it".to_owned(),
                },
            ),
            _ => self.ambiguity(scope, &found, arn, span).unwrap_or_else(|| {
                Gap::new(format!("the policy `{arn}` is defined more than once"), span)
            }),
        };
        self.unresolved(scope, arn, gap)
    }

    /// A module that is called a few times may define one policy each time, in the same words.
    fn are_copies(&self, first: Index, others: &[Index]) -> bool {
        let text = |at: &Index| self.inventories[at.scope].policies[at.index].policy.tree.to_json();
        others.len() < MOST_COPIES
            && others.iter().all(|other| other.scope == first.scope && text(other) == text(&first))
    }

    /// The scope's own copy, as an account's dump has, comes before the catalogue's.
    fn aws_managed(&mut self, scope: usize, reference: Reference<'_>, span: &Span) -> NamedPolicy {
        let own =
            self.directory.find(scope, reference).into_iter().find(|place| place.scope == scope);
        let inventory = &mut *self.inventories[scope];
        let own = own.map(|place| inventory.policies[place.index].clone());
        own.map_or_else(|| NamedPolicy::aws_managed(reference.text, span), Ok).unwrap_or_else(
            |error| {
                let gap = Gap { remedy: error.help, ..Gap::new(error.message, span) };
                let unread = Unresolved::of(Unread::ManagedPolicy, reference.name(), gap.clone());
                inventory.unresolved.push(unread);
                unknown_policy(reference, gap)
            },
        )
    }

    fn unresolved(&mut self, scope: usize, arn: &str, gap: Gap) -> NamedPolicy {
        self.inventories[scope].unresolved.push(Unresolved::of(
            Unread::Reference,
            arn,
            gap.clone(),
        ));
        unknown_policy(Reference::policy(arn), gap)
    }

    fn of_group(&mut self, scope: usize, name: &str, span: &Span) -> Vec<NamedPolicy> {
        let reference = Reference::identity(IdentityKind::Group, name);
        if let [place] = self.find(scope, reference).as_slice() {
            return self.inventories[place.scope].identities[place.index].policies.clone();
        }
        let gap = Gap::new(format!("the group `{name}` is not in the inputs"), span)
            .with_remedy("add the file that defines it");
        self.inventories[scope].unresolved.push(Unresolved::of(
            Unread::Reference,
            name,
            gap.clone(),
        ));
        vec![NamedPolicy::new(reference.name(), Kind::Inline, Policy::unknown(gap))]
    }
}

fn unknown_policy(reference: Reference<'_>, gap: Gap) -> NamedPolicy {
    let policy = NamedPolicy::new(reference.name(), Kind::Managed, Policy::unknown(gap));
    NamedPolicy { arn: Some(reference.text.to_owned()), ..policy }
}

fn undefined_identity(
    inventory: &Inventory,
    attachment: &Attachment,
    reference: Reference<'_>,
) -> Identity {
    let (kind, name) = (attachment.kind, reference.name());
    let arn = if Arn::parse(reference.text).is_some() {
        reference.text.to_owned()
    } else {
        let Cluster { account, region, .. } = &inventory.cluster;
        let account = account.as_ref().map_or_else(hole::account, |account| account.value.clone());
        let partition = arn::partition_of(region.as_ref().map_or("", |region| &region.value));
        format!("arn:{partition}:iam::{account}:{}/{name}", kind.noun())
    };
    let identity = Identity::new(kind, name.to_owned(), arn, &attachment.span);
    Identity { defined: false, scope: inventory.scope.clone(), ..identity }
}

/// Marks everything with the scope that it is in.
fn stamp(inventory: &mut Inventory) {
    let scope = inventory.scope.clone();
    inventory.identities.iter_mut().for_each(|identity| identity.scope.clone_from(&scope));
    inventory.policies_mut().for_each(|named| named.scope.clone_from(&scope));
}

/// Keeps one of each policy that is attached several times, and a sure one before a doubtful one.
fn drop_repeats(identity: &mut Identity) {
    let doubts =
        |named: &NamedPolicy| named.policy.statements.iter().filter(|s| s.gap.is_some()).count();
    let mut kept: Vec<NamedPolicy> = Vec::with_capacity(identity.policies.len());
    let mut positions: HashMap<String, Vec<usize>> = HashMap::new();
    for named in std::mem::take(&mut identity.policies) {
        let namesakes = positions.entry(named.name.clone()).or_default();
        let is_repeat = |first: &NamedPolicy| {
            first.arn == named.arn
                && (named.arn.is_some()
                    || first.policy.tree.to_json() == named.policy.tree.to_json())
        };
        match namesakes.iter().copied().find(|&position| is_repeat(&kept[position])) {
            Some(position) if doubts(&named) < doubts(&kept[position]) => kept[position] = named,
            Some(_) => {}
            None => {
                namesakes.push(kept.len());
                kept.push(named);
            }
        }
    }
    identity.policies = kept;
}
