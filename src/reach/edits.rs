//! What one principal can make of an identity's policies.

use super::ask::Object;
use super::edges::{self, Edge, EdgeKind};
use super::graph::Graph;
use super::names::wording;
use super::node::{Actor, Id, Proof, has_deny};
use crate::iam::eval::KeyValue;
use crate::iam::policy::{Arn, ArnPattern, Effect, Glob, Truth, same_text};
use crate::input::document;
use crate::input::inventory::{Identity, IdentityKind, NamedPolicy, Reference};
use crate::text::{Node, Span, distinct};

/// Policies that are tried where a condition lists those that may be attached.
const MOST_LISTED: usize = 16;

pub struct Edit<'a> {
    pub how: String,
    pub proof: Proof,
    pub after: Actor<'a>,
}

/// One identity that is edited, as it stands.
pub struct Edited<'e, 'a> {
    pub actor: &'e Actor<'a>,
    pub identity: &'a Identity,
    pub place: usize,
}

impl<'a> Graph<'a> {
    /// The things whose change would change the identity's permissions, each with its name and the
    /// policies that it gives.
    pub(super) fn parts_of(
        &self,
        edited: &Edited<'_, 'a>,
    ) -> Vec<(Object<'static>, String, Vec<NamedPolicy>)> {
        let Edited { actor, identity, place } = edited;
        let groups = self.groups_of(identity, *place);
        let is_of_group = |named: &NamedPolicy| {
            groups.iter().flat_map(|group| &group.policies).any(|other| is_same(named, other))
        };
        let own = actor.policies.iter().filter(|named| !is_of_group(named)).cloned().collect();
        let object = Object::bounded(identity, actor.boundary.as_ref());
        let mut parts = vec![(object, identity.label().to_owned(), own)];
        for group in &groups {
            parts.push((Object::at(&group.arn), group.label().to_owned(), group.policies.clone()));
        }
        for named in actor.policies.iter().chain(&actor.boundary).filter(|named| !named.aws_managed)
        {
            let arn = named
                .arn
                .iter()
                .filter(|arn| Arn::parse(arn).is_some_and(|arn| arn.account != "aws"));
            parts.extend(arn.map(|arn| (Object::at(arn), named.name.clone(), vec![named.clone()])));
        }
        parts
    }

    fn groups_of(&self, user: &Identity, place: usize) -> Vec<&'a Identity> {
        let named = user.groups.iter().map(|name| Reference::identity(IdentityKind::Group, name));
        let found = named.flat_map(|group| self.directory.find(group, place, &self.places));
        found.map(|entry| entry.identity).collect()
    }

    /// One sure edit that only widens, if there is one, since the rest can follow it. Otherwise all that are possible.
    pub(super) fn edits(&self, editor: Id, edited: &Edited<'_, 'a>) -> Vec<Edit<'a>> {
        let Some(actor) = &self.nodes[editor].actor else { return Vec::new() };
        let held = edges::all()
            .iter()
            .filter(|edge| edge.is_edit() && actor.may_hold(&edge.action().to_ascii_lowercase()));
        let parts = self.parts_of(edited);
        let (mut wide, mut narrow) = (Vec::<Edit<'a>>::new(), Vec::new());
        for edge in held {
            if edge.kind == EdgeKind::Join {
                narrow.extend(self.joins(actor, edge, edited));
            }
            for (object, name, given) in parts.iter().filter(|part| edge.is_on(&part.0.arn)) {
                let attempt = Attempt { graph: self, editor: actor, edge, edited, object, name };
                let versions = self.directory.versions.get(&*object.arn);
                if let Some(versions) = versions.filter(|_| edge.kind == EdgeKind::RollBack) {
                    narrow.extend(
                        given.iter().flat_map(|current| attempt.other_versions(current, versions)),
                    );
                } else if let Some(edit) = attempt.widest(given) {
                    if edit.proof.is_sure() {
                        return vec![edit];
                    }
                    wide.push(edit);
                } else if edge.kind == EdgeKind::Attach {
                    narrow.extend(attempt.listed_policies());
                }
            }
        }
        wide.into_iter().take(1).chain(narrow).collect()
    }

    fn joins(&self, editor: &Actor<'_>, edge: &Edge, edited: &Edited<'_, 'a>) -> Vec<Edit<'a>> {
        let Edited { actor, identity, place } = edited;
        if identity.kind != IdentityKind::User {
            return Vec::new();
        }
        let join = |group: &Identity| {
            let is_held = |named| actor.policies.iter().any(|own| is_same(own, named));
            let in_account = same_text(Arn::parse(&group.arn)?.account, &actor.caller.account);
            if group.policies.iter().all(is_held) || in_account == Truth::No || !self.afford_pair()
            {
                return None;
            }
            let proof = self.ask(editor, edge.action(), &Object::at(&group.arn))?;
            let policies = [&actor.policies, group.policies.as_slice()].concat();
            let after = actor.with_policies(policies, actor.boundary.clone());
            Some(Edit { how: wording(edge, Some(group.label()), None), proof, after })
        };
        let groups = self.directory.groups.iter();
        let groups = groups.filter(|group| !self.places.are_rivals(group.place, *place));
        groups.filter_map(|group| join(group.identity)).collect()
    }

    /// The policies that the actor's conditions on `key` name for an action.
    pub(super) fn listed_for(
        &self,
        actor: &Actor<'_>,
        action: &str,
        key: &str,
        span: &Span,
    ) -> Vec<NamedPolicy> {
        let lookup = action.to_ascii_lowercase();
        let statements = actor.layers.policies().flat_map(|policy| policy.statements_for(&lookup));
        let conditions = statements.flat_map(|(_, statement, _)| {
            let is_allow = statement.effect != Some(Effect::Deny);
            statement.conditions.iter().filter(move |each| each.operator.negated != is_allow)
        });
        let values = conditions.filter(|each| each.lookup == key).flat_map(|each| &each.values);
        let mut found = Vec::new();
        for text in distinct(values.map(|value| &value.text)) {
            let pattern = ArnPattern::new(Glob::new(text));
            let fits = |arn: &String| {
                pattern.matches(arn, Arn::parse(arn).as_ref(), &|_| None) == Truth::Yes
            };
            let defined = self.directory.policies.iter();
            let defined = defined.filter(|named| named.arn.as_ref().is_some_and(fits));
            found.extend(defined.take(MOST_LISTED).map(|&named| named.clone()));
            if text.contains(":aws:policy/") {
                found.extend(NamedPolicy::aws_managed(text, span));
            }
        }
        found.truncate(MOST_LISTED);
        found
    }
}

/// One kind of edit to one part of an identity.
struct Attempt<'t, 'a> {
    graph: &'t Graph<'a>,
    editor: &'t Actor<'a>,
    edge: &'t Edge,
    edited: &'t Edited<'t, 'a>,
    object: &'t Object<'t>,
    name: &'t str,
}

impl<'a> Attempt<'_, 'a> {
    fn ask(&self, key: &str, value: Option<&String>) -> Option<Proof> {
        let object = match value {
            Some(value) => self.object.clone().with(key, KeyValue::one(value)),
            None => self.object.clone(),
        };
        let proof = self.graph.ask(self.editor, self.edge.action(), &object)?;
        Some(proof.doubted(self.edge.doubt.as_ref()))
    }

    fn edit(
        &self,
        proof: Proof,
        policies: Vec<NamedPolicy>,
        boundary: Option<NamedPolicy>,
    ) -> Edit<'a> {
        let after = self.edited.actor.with_policies(policies, boundary);
        Edit { how: wording(self.edge, Some(self.name), None), proof, after }
    }

    /// The most that this edit can do, unless that adds nothing. `given` are the part's policies.
    fn widest(&self, given: &[NamedPolicy]) -> Option<Edit<'a>> {
        let Actor { policies, boundary, .. } = self.edited.actor;
        let everything = &self.graph.allow_all;
        let has_all = policies.iter().any(|named| is_same(named, everything));
        let held = |named: &&NamedPolicy| policies.iter().any(|own| is_same(own, named));
        let mut denying = given.iter().filter(held).filter(|named| has_deny(named));
        let (proof, dropped, adds_all) = match self.edge.kind {
            EdgeKind::LiftBoundary => {
                boundary.as_ref()?;
                let is_replaced = self.edge.action().starts_with("iam:Put");
                let new = everything.arn.as_ref().filter(|_| is_replaced);
                let proof = self.ask("iam:PermissionsBoundary", new)?;
                return Some(self.edit(proof, policies.to_vec(), None));
            }
            EdgeKind::Rewrite | EdgeKind::RollBack => {
                let rewritten = given.first()?;
                let is_boundary = boundary.as_ref().is_some_and(|own| is_same(own, rewritten));
                if has_all && !is_boundary && !has_deny(rewritten) {
                    return None;
                }
                let proof = self.ask("", None)?;
                if is_boundary {
                    return Some(self.edit(proof, policies.to_vec(), None));
                }
                (proof, Some(rewritten), true)
            }
            EdgeKind::Attach if !has_all => {
                (self.ask("iam:PolicyARN", everything.arn.as_ref())?, None, true)
            }
            // A new inline policy can take the name of one that denies.
            EdgeKind::Put => {
                let replaced = denying.find(|named| named.arn.is_none());
                if has_all && replaced.is_none() {
                    return None;
                }
                (self.ask("", None)?, replaced, true)
            }
            EdgeKind::Detach | EdgeKind::Delete => {
                let is_managed = self.edge.kind == EdgeKind::Detach;
                let mut removable = denying.filter(|named| named.arn.is_some() == is_managed);
                removable.find_map(|named| {
                    Some((self.ask("iam:PolicyARN", named.arn.as_ref())?, Some(named), false))
                })?
            }
            _ => return None,
        };
        let mut after = policies.to_vec();
        after.retain(|named| dropped.is_none_or(|dropped| !is_same(named, dropped)));
        after.extend((adds_all && !has_all).then(|| self.graph.allow_all_at(&proof.span)));
        Some(self.edit(proof, after, boundary.clone()))
    }

    fn other_versions(&self, current: &NamedPolicy, versions: &[Node]) -> Vec<Edit<'a>> {
        let Actor { policies, boundary, .. } = self.edited.actor;
        let Some(proof) = self.graph.ask(self.editor, self.edge.action(), self.object) else {
            return Vec::new();
        };
        let restore = |version: &Node| {
            let older =
                document::named(&current.name, current.kind, version.clone(), &mut Vec::new());
            let swap = |named: &NamedPolicy| match is_same(named, current) {
                true => NamedPolicy { policy: older.policy.clone(), ..named.clone() },
                false => named.clone(),
            };
            self.edit(
                proof.clone(),
                policies.iter().map(swap).collect(),
                boundary.as_ref().map(swap),
            )
        };
        versions.iter().map(restore).collect()
    }

    fn listed_policies(&self) -> Vec<Edit<'a>> {
        let Actor { policies, boundary, .. } = self.edited.actor;
        let span = &self.edited.identity.span;
        let listed = self.graph.listed_for(self.editor, self.edge.action(), "iam:policyarn", span);
        let attach = |named: NamedPolicy| {
            if policies.iter().any(|own| is_same(own, &named)) {
                return None;
            }
            let proof = self.ask("iam:PolicyARN", named.arn.as_ref())?;
            let span = if named.aws_managed { proof.span.clone() } else { named.span.clone() };
            let name = named.name.clone();
            let policies = [policies, &[NamedPolicy { span, ..named }][..]].concat();
            let edit = self.edit(proof, policies, boundary.clone());
            Some(Edit { how: format!("{}: `{name}`", edit.how), ..edit })
        };
        listed.into_iter().filter_map(attach).collect()
    }
}

fn is_same(one: &NamedPolicy, other: &NamedPolicy) -> bool {
    std::sync::Arc::ptr_eq(&one.policy, &other.policy)
        || (one.arn.is_some() && one.arn == other.arn)
}
