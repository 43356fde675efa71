//! Finds the changes in access between two versions of one subject.

use std::collections::BTreeSet;
use std::ptr;

use super::pairing::Pair;
use super::side::Side;
use super::subject::{Class, Compared, Name};
use super::view::{self, View};
use super::{Change, Undecided, callers, identity, lines, slices, unknowns};
use crate::iam::eval::Evaluation;
use crate::iam::policy::{Kind, Statement};
use crate::iam::sets::{self, Difference, Direction, ProofGap};
use crate::input::inventory::NamedPolicy;
use crate::text::Gap;

#[derive(Default)]
pub struct Changes {
    pub found: Vec<Change>,
    pub undecided: Vec<Undecided>,
}

pub fn between(pair: Pair<'_, '_>, sides: [&Side; 2]) -> Changes {
    let Some((subject, name)) = pair[1].or(pair[0]).and_then(|it| Some((it, it.name()?))) else {
        return Changes::default();
    };
    let is_shared = unknowns::shared(pair);
    let mut finder =
        Finder { pair, sides, name, is_shared: &is_shared, changes: Changes::default() };
    if subject.class == Class::OnResource {
        finder.resource_policy();
    } else {
        finder.permissions();
        if subject.holder.is_none() {
            finder.own_attributes();
            finder.trust();
        }
    }
    finder.finish()
}

/// Whether both sides have the same text, but for order and Sids.
pub fn are_alike(policies: [Vec<&NamedPolicy>; 2], is_shared: &dyn Fn(&Gap) -> bool) -> bool {
    let [old, new] = policies.map(|policies| {
        let texts = policies.iter().map(|named| sets::fingerprint(&named.policy, is_shared));
        texts.collect::<BTreeSet<_>>()
    });
    old == new
}

struct Finder<'s, 'a> {
    pair: Pair<'s, 'a>,
    sides: [&'s Side; 2],
    name: Name,
    is_shared: &'s dyn Fn(&Gap) -> bool,
    changes: Changes,
}

impl<'a> Finder<'_, 'a> {
    fn are_alike(&self, policies: [Vec<&NamedPolicy>; 2]) -> bool {
        are_alike(policies, self.is_shared)
    }

    fn permissions(&mut self) {
        let policies = self.pair.map(|it| it.map(|it| it.policies.clone()).unwrap_or_default());
        let boundaries = self.pair.map(|it| Vec::from_iter(it.and_then(Compared::boundary)));
        let sessions = self
            .pair
            .map(|side| Vec::from_iter(side.into_iter().flat_map(Compared::session_policies)));
        let places = self.pair.map(|side| {
            let target = side?.target.as_ref()?;
            Some((&target.parents, target.levels.first()?.has_full_access))
        });
        let is_alike =
            self.are_alike(policies) && self.are_alike(boundaries) && self.are_alike(sessions);
        // A unit or account that comes or goes had nothing to gain or lose but by its own policies.
        let has_moved = matches!(places, [Some(old), Some(new)] if old != new);
        if !is_alike || has_moved {
            self.look(&view::of_permissions(self.pair));
        }
    }

    /// What a new name, path or tag changes, through the conditions that test it.
    fn own_attributes(&mut self) {
        let [Some(old), Some(new)] = self.pair.map(|subject| subject?.identity) else { return };
        let keys = identity::changed_keys(old, new);
        if keys.is_empty() {
            return;
        }
        let mut own = self
            .pair
            .iter()
            .flatten()
            .flat_map(|subject| subject.policies.iter().copied().chain(subject.boundary()));
        if own.any(|named| identity::tests(&named.policy, &keys)) {
            let mut view = view::of_permissions(self.pair);
            for (layers, role) in view.layers.iter_mut().zip([old, new]) {
                for policy in layers.identity.iter_mut().chain(&mut layers.boundary) {
                    *policy = identity::settled(policy, role, &keys);
                }
            }
            self.look(&view);
        }
        if let Some(other) = identity::told_apart_by(self.sides[1], [old, new], &keys) {
            let gap = ProofGap::new(format!(
                "its name or tags have changed, and `{}` tests them",
                other.name
            ));
            self.changes
                .undecided
                .push(Undecided::whole(Some(self.name.clone()), gap.at(&other.span)));
        }
    }

    /// A role that is only attached to, or a bare policy that stands for one, shows no trust.
    fn trust(&mut self) {
        let Some(role) = self.pair[1].and_then(|new| new.identity) else { return };
        if self.pair.iter().flatten().all(|subject| subject.trust().is_some()) {
            self.name.noun = "trust policy of";
            self.on_resource(self.pair.map(|subject| subject?.trust()), &[&role.arn]);
        }
    }

    fn resource_policy(&mut self) {
        let arns: Vec<_> = self.pair.iter().flatten().filter_map(|it| it.resource).collect();
        self.on_resource(self.pair.map(|subject| subject?.policies.first().copied()), &arns);
        // The Denies of a resource that comes or goes with its policy change nothing.
        let direction =
            match (self.pair.map(|it| it.is_some()), self.sides.map(|side| defines(side, &arns))) {
                ([false, true], [false, true]) => Direction::Gained,
                ([true, false], [true, false]) => Direction::Lost,
                _ => return,
            };
        self.changes.found.retain(|change| change.direction == direction);
        self.changes.undecided.retain(|part| part.direction.is_none_or(|its| its == direction));
    }

    fn on_resource(&mut self, policies: [Option<&NamedPolicy>; 2], arns: &[&str]) {
        if self.are_alike(policies.map(Vec::from_iter)) {
            return;
        }
        let kinds: Vec<_> = policies.iter().flatten().map(|named| named.kind).collect();
        let kind = kinds.first().copied().filter(|first| kinds.last() == Some(first));
        let documents = policies.map(|named| named.map(|named| &named.policy));
        // A key that is still there has the default policy.
        let default = arns
            .first()
            .filter(|_| kind == Some(Kind::Key))
            .and_then(|arn| view::default_key_policy(arn));
        let documents = [0, 1].map(|side| {
            documents[side].or(default.as_ref().filter(|_| defines(self.sides[side], arns)))
        });
        for view in view::of_resource(documents, kind.unwrap_or(Kind::Resource), arns) {
            self.look(&view);
        }
        for entry in documents.into_iter().flatten().flat_map(|policy| callers::unique_ids(policy))
        {
            let doubt = ProofGap::new(format!("who `{}` is cannot be known", entry.text));
            self.changes
                .undecided
                .push(Undecided::whole(Some(self.name.clone()), doubt.at(&entry.span)));
        }
    }

    fn look(&mut self, view: &View) {
        let Some(slices) = slices::slices(&view.layers) else { return self.look_whole(view) };
        // No statement is in two slices, so only an earlier view can have found the same change.
        let is_first_view = self.changes.found.is_empty();
        let mut found = Vec::new();
        for layers in slices {
            self.look_whole(&View { layers, requests: view.requests.clone(), ..*view });
            if is_first_view {
                found.append(&mut self.changes.found);
            }
        }
        self.changes.found.append(&mut found);
    }

    fn look_whole(&mut self, view: &View) {
        for difference in sets::differences(view.layers.each_ref(), &view.requests, self.is_shared)
        {
            match self.describe(view, difference) {
                Ok(change) => {
                    let left = self
                        .changes
                        .found
                        .iter_mut()
                        .try_fold(change, |it, known| known.absorb(it));
                    self.changes.found.extend(left);
                }
                Err(undecided) => self.changes.undecided.push(*undecided),
            }
        }
    }

    fn describe(&self, view: &View, difference: Difference<'_>) -> Result<Change, Box<Undecided>> {
        let Difference { direction, granted_by, service, actions, witness } = difference;
        let (wider, subject) = (usize::from(direction == Direction::Gained), self.name.clone());
        let holder =
            granted_by.and_then(|statement| Some((self.holder(wider, statement)?, statement)));
        let hidden = holder.and_then(|(named, _)| self.unread_module(wider, named));
        let witness = match hidden.map_or(witness, |gap| Err(gap.into())) {
            Ok(witness) => witness,
            Err(doubt) => {
                let source = holder.map(|(_, statement)| statement.span.clone());
                let (subject, direction) = (Some(subject), Some(direction));
                return Err(Box::new(Undecided { subject, direction, actions, source, doubt }));
            }
        };
        let refusal = lines::refusal(&view.layers[1 - wider], &witness);
        let check = Evaluation::new(&view.layers[wider], &witness);
        let caller = witness.caller.iter().filter(|_| view.names_caller);
        Ok(Change {
            grant: holder
                .map(|(named, statement)| lines::grant(named, statement, &check, &refusal)),
            principals: caller.map(|caller| caller.text.clone()).collect(),
            needs_own_access: view.names_caller && !view.layers[wider].identity.is_empty(),
            subject,
            direction,
            service,
            actions,
            witness,
            refusal,
        })
    }

    /// The policy on one side that holds `statement`.
    fn holder(&self, side: usize, statement: &Statement) -> Option<&'a NamedPolicy> {
        let holds = |named: &&NamedPolicy| {
            named
                .policy
                .statements
                .iter()
                .any(|it| ptr::eq(it, statement) || it.span == statement.span)
        };
        self.pair[side]?.every_policy().find(holds)
    }

    /// What seems to be on one side alone may be in a module that the other side could not read.
    fn unread_module(&self, side: usize, named: &NamedPolicy) -> Option<&Gap> {
        let of_subject = self.pair[side].and_then(Compared::address);
        let mut addresses = named.address.as_deref().into_iter().chain(of_subject);
        addresses.find_map(|address| unknowns::unread_module(self.sides[1 - side], address))
    }

    fn finish(mut self) -> Changes {
        let Changes { found, undecided } = &mut self.changes;
        for change in found.iter_mut() {
            change
                .actions
                .sort_by_cached_key(|action| (sets::weight(action), action.to_lowercase()));
            change.actions.dedup();
        }
        // What is proved for one caller or context need not be doubted for another.
        for part in undecided.iter_mut() {
            let whose = (part.subject.as_ref(), part.direction);
            for change in found.iter().filter(|it| (Some(&it.subject), Some(it.direction)) == whose)
            {
                part.actions.retain(|action| !change.actions.contains(action));
            }
        }
        undecided.retain(|part| part.direction.is_none() || !part.actions.is_empty());
        self.changes
    }
}

fn defines(side: &Side, arns: &[&str]) -> bool {
    let mut resources =
        side.environments.iter().flat_map(|environment| &environment.inventory.resources);
    resources.any(|resource| arns.contains(&&*resource.value))
}
