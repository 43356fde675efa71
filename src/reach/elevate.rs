//! Adds a node for what an identity becomes after an edit, linked from whoever can make the edit and then use it.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use super::edges::{self, EdgeKind};
use super::edits::{Edit, Edited};
use super::graph::Graph;
use super::index::Gate;
use super::links::is_managed_by_aws;
use super::names::{Setting, wording};
use super::node::{Actor, Form, Id, Link, Proof, Step, best, has_deny};
use super::search::{Bounds, Reach};
use super::ways::Tried;
use crate::iam::eval::{Caller, Context, KeyValue};
use crate::iam::policy::Truth;
use crate::input::inventory::NamedPolicy;
use crate::text::limits;

impl<'a> Graph<'a> {
    /// Done once, before the first search that may need it.
    pub(super) fn add_edits(&mut self) {
        if std::mem::replace(&mut self.has_edits, true) {
            return;
        }
        self.add_retagged();
        let changes = edges::all().iter().filter(|edge| edge.is_edit());
        let mut editors = BTreeSet::new();
        changes.for_each(|edge| editors.extend(self.holders(edge.action()).iter().copied()));
        editors.retain(|&editor| !self.is_unrestricted(editor) && !self.edit_itself(editor, 0));
        // One that may hold anything is listed as it is.
        editors.retain(|&editor| self.administers(editor).is_none());
        editors.retain(|&editor| !self.create_identity(editor));
        self.memory.indexes.borrow_mut().clear();
        if !editors.is_empty() {
            self.edit_others(editors);
            self.memory.indexes.borrow_mut().clear();
        }
    }

    /// No edit could give it more.
    fn is_unrestricted(&self, id: Id) -> bool {
        let is_plain =
            |actor: &Actor<'_>| actor.boundary.is_none() && !actor.policies.iter().any(has_deny);
        self.administers(id).is_some_and(|proof| proof.is_sure())
            && self.nodes[id].actor.as_ref().is_some_and(is_plain)
    }

    fn edited(&self, id: Id) -> Option<Edited<'_, 'a>> {
        let actor = self.nodes[id].actor.as_ref()?;
        let identity = actor.identity.filter(|identity| !is_managed_by_aws(identity))?;
        Some(Edited { actor, identity, place: self.nodes[id].place })
    }

    /// Says whether it is sure to end unrestricted.
    fn edit_itself(&mut self, id: Id, depth: usize) -> bool {
        if self.is_unrestricted(id) {
            return true;
        }
        let Some(edited) = self.edited(id).filter(|_| depth < limits::PATH_EDITS) else {
            return false;
        };
        let mut edits = self.edits(id, &edited);
        if self.administers(id).is_some() {
            edits.retain(|edit| edit.proof.is_sure());
        }
        // Each group or listed policy is a branch, and those that follow one must not branch again.
        if depth > 0 {
            edits.truncate(1);
        }
        edits.into_iter().any(|Edit { how, proof, after }| {
            let (form, is_sure) = (self.add_form(id, Form::Edited, after), proof.is_sure());
            self.link(id, form, how, proof);
            self.edit_itself(form, depth + 1) && is_sure
        })
    }

    /// A new role or user, without a boundary or with one that its creator has to set.
    fn create_identity(&mut self, id: Id) -> bool {
        let (Some(actor), place) = (self.nodes[id].actor.clone(), self.nodes[id].place) else {
            return false;
        };
        let actions = ["iam:CreateRole", "iam:CreateUser"];
        let Some(action) = actions.into_iter().find(|it| actor.may_hold(&it.to_ascii_lowercase()))
        else {
            return false;
        };
        let span = &self.allow_all.span;
        let listed = self.listed_for(&actor, action, "iam:permissionsboundary", span);
        for boundary in [None].into_iter().chain(listed.into_iter().map(Some)) {
            let Some((how, proof)) = self.creates(&actor, place, boundary.as_ref()) else {
                continue;
            };
            let arn = self.places[place].arn("iam", &actor.caller.account, "role/new");
            let Some(caller) = Caller::parse(&arn) else { continue };
            let is_unrestricted = boundary.is_none() && proof.is_sure();
            let mut new = actor.with_policies(vec![self.allow_all_at(&proof.span)], boundary);
            std::sync::Arc::make_mut(&mut new.layers).session.clear();
            let node = self.add("a new identity".to_owned(), None, place);
            self.nodes[node].actor = Some(Actor {
                identity: None,
                caller,
                keys: Context::default(),
                passes_tags: false,
                ..new
            });
            self.link(id, node, how, proof);
            if is_unrestricted {
                return true;
            }
        }
        false
    }

    fn creates(
        &self,
        actor: &Actor<'_>,
        place: usize,
        boundary: Option<&NamedPolicy>,
    ) -> Option<(String, Proof)> {
        let mut facts = Context::default();
        let arn = boundary.and_then(|named| named.arn.as_ref());
        facts.set("iam:PermissionsBoundary", arn.map_or(KeyValue::Absent, KeyValue::one));
        facts.set_one("iam:PolicyARN", self.allow_all.arn.as_ref()?);
        let setting = Setting { facts: Some(&facts), ..Setting::default() };
        let ways = edges::of_kind(EdgeKind::Create).filter_map(|(_, edge)| {
            Some((wording(edge, None, None), self.makes_calls(actor, place, edge, &setting)?))
        });
        best(ways, |(_, proof)| proof.is_sure())
    }

    /// An edit to another identity helps whoever reaches both the editor and that identity.
    fn edit_others(&mut self, mut editors: BTreeSet<Id>) {
        let mut settled = self.those_with_everything();
        editors.retain(|editor| !settled.contains(editor));
        let (mut to_editors, mut tried) = (BTreeMap::new(), Tried::default());
        let mut editors_of = BTreeMap::<Id, Vec<Id>>::new();
        for &editor in &editors {
            let Some(reach) = self.ways_to(&[editor], &settled, &mut tried) else { return };
            reach.0.keys().for_each(|&origin| editors_of.entry(origin).or_default().push(editor));
            to_editors.insert(editor, reach);
        }
        let identities = (0..self.nodes.len()).filter(|&id| self.nodes[id].identity().is_some());
        for target in identities.collect::<Vec<_>>() {
            if settled.contains(&target) || !self.may_be_edited(target, &editors) {
                continue;
            }
            let Some(to_target) = self.ways_to(&self.with_sessions(target), &settled, &mut tried)
            else {
                return;
            };
            for &origin in to_target.0.keys() {
                for &editor in editors_of.get(&origin).into_iter().flatten() {
                    if settled.contains(&origin) || self.nodes[editor].base == target {
                        continue;
                    }
                    let paths = [&to_editors[&editor], &to_target];
                    if self.edit_other(origin, editor, target, paths) {
                        settled.insert(origin);
                        editors.remove(&origin);
                    }
                }
            }
        }
    }

    /// Says whether `origin` is sure to end unrestricted.
    fn edit_other(&mut self, origin: Id, editor: Id, target: Id, paths: [&Reach; 2]) -> bool {
        let node = &self.nodes[target];
        let beside = self.is_beside(editor, node.place, node.account().unwrap_or_default());
        let place = node.place;
        let Some(edited) =
            self.edited(target).filter(|_| beside != Truth::No && self.afford_pair())
        else {
            return false;
        };
        self.edits(editor, &edited).into_iter().any(|Edit { how, proof, after }| {
            let gap = (beside != Truth::Yes).then(|| self.may_be_apart(editor, place, &proof.span));
            let edit = Step { from: editor, to: target, how, proof: proof.with_gap(gap) };
            let [before, entry] = paths.map(|reach| reach.path(origin).cloned());
            let steps = before.chain([edit]).chain(entry).collect();
            let link = Link { from: origin, steps, is_guess: false };
            let (form, is_sure) = (self.add_form(target, Form::Edited, after), link.is_sure());
            self.nodes[form].links.push(link);
            self.edit_itself(form, 1) && is_sure
        })
    }

    /// Those that surely reach an unrestricted identity of their own account, and so need no other edit.
    fn those_with_everything(&self) -> HashSet<Id> {
        let ends = (0..self.nodes.len()).filter(|&id| self.is_unrestricted(id));
        let reach = self.search(ends.map(|id| (id, true)), &Bounds::NO_GUESSES);
        let is_at_home = |id: Id, end: Id| {
            let own = self.nodes[id].account();
            let beside = self.is_beside(id, self.nodes[end].place, own.unwrap_or_default());
            own == self.nodes[end].account() && beside == Truth::Yes
        };
        let sure = reach.0.iter().filter(|(id, way)| way.is_sure && is_at_home(**id, way.end));
        sure.map(|(id, _)| *id).collect()
    }

    /// The searches that prepare for a question have half of the limit.
    pub(super) fn may_search_more(&self) -> bool {
        let is_within = self.memory.pairs.get() <= limits::PATH_PAIRS / 2;
        if !is_within {
            self.memory.lacks_edits.set(true);
            self.assume("the search for edits that one principal makes for another passed its limit, so such paths may be missing");
        }
        is_within
    }

    fn ways_to(&self, ends: &[Id], settled: &HashSet<Id>, tried: &mut Tried) -> Option<Reach> {
        if !self.may_search_more() {
            return None;
        }
        let bounds = Bounds { takes_guesses: false, skips: &|id| settled.contains(&id) };
        Some(self.search_after(ends.iter().map(|&end| (end, true)), &bounds, tried))
    }

    /// Whether the indexes name one of `editors` for some part of the identity.
    fn may_be_edited(&self, target: Id, editors: &BTreeSet<Id>) -> bool {
        let Some(edited) = self.edited(target).filter(|_| !editors.is_empty()) else {
            return false;
        };
        let (parts, account) = (self.parts_of(&edited), &edited.actor.caller.account);
        let mut changes = edges::all().iter().enumerate().filter(|(_, edge)| edge.is_edit());
        changes.any(|(position, edge)| {
            let index = self.index(Gate::Edge(position), account);
            let has_editor = |bucket: usize| {
                let holders = &index.buckets[bucket];
                match holders.len() < editors.len() {
                    true => holders.iter().any(|id| editors.contains(id)),
                    false => editors.iter().any(|id| holders.binary_search(id).is_ok()),
                }
            };
            if edge.kind == EdgeKind::Join {
                return edited.identity.kind == crate::input::inventory::IdentityKind::User
                    && (0..index.buckets.len()).any(has_editor);
            }
            let mut objects = parts.iter().map(|part| &part.0).filter(|part| edge.is_on(&part.arn));
            objects.any(|object| {
                let facts = Some(&object.facts).filter(|_| object.tags_are_known);
                index.find(&object.arn, facts).into_iter().any(has_editor)
            })
        })
    }
}
