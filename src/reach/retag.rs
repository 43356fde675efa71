//! A condition on tags is no bar to whoever can write those tags.

use std::collections::BTreeSet;

use super::ask::Object;
use super::choose::{self, Freedom, MADE_UP};
use super::edges::{self, Edge, EdgeKind};
use super::graph::Graph;
use super::names::wording;
use super::node::{Actor, Form, Id, Link, Proof, best};
use super::search::Bounds;
use crate::iam::eval::{self, Context, Decision, Evaluation, KeyValue, Request};
use crate::iam::policy::Policy;

const PRINCIPAL_TAG: &str = "aws:principaltag/";

/// Tags of its own that a principal is tried for.
const MOST_OWN_TAGS: usize = 16;

fn tag_edges() -> impl Iterator<Item = &'static Edge> {
    edges::all().iter().filter(|edge| matches!(edge.kind, EdgeKind::Tag | EdgeKind::Untag))
}

fn holds(actor: &Actor<'_>, edge: &Edge) -> bool {
    !actor.is_outside && actor.may_hold(&edge.action().to_ascii_lowercase())
}

fn tests_tags(policy: &Policy, action: &str) -> bool {
    let mut conditions = policy.statements_for(action).flat_map(|(_, each, _)| &each.conditions);
    conditions.any(|condition| condition.lookup.contains(":resourcetag/"))
}

impl Graph<'_> {
    /// The actor, or whoever it acts for.
    fn taggers<'s>(&'s self, actor: &'s Actor<'s>) -> impl Iterator<Item = &'s Actor<'s>> {
        [actor].into_iter().chain(actor.tagger.and_then(|id| self.nodes[id].actor.as_ref()))
    }

    /// Whether the actor may be able to write the tags of resources like this one.
    pub(super) fn may_retag(&self, actor: &Actor<'_>, arn: &str) -> bool {
        let mut all = tag_edges().filter(|edge| edge.is_on(arn));
        all.any(|edge| self.taggers(actor).any(|tagger| holds(tagger, edge)))
    }

    pub(super) fn after_retagging(
        &self,
        actor: &Actor<'_>,
        action: &str,
        object: &Object<'_>,
    ) -> Option<Proof> {
        let (layers, lookup) = (self.layers(actor, object), action.to_ascii_lowercase());
        if !layers.policies().any(|policy| tests_tags(policy, &lookup))
            || !self.may_retag(actor, &object.arn)
        {
            return None;
        }
        let mut bare =
            Object { facts: Context::default(), tags_are_known: false, ..object.clone() };
        for (key, value) in object.facts.iter().filter(|(key, _)| tag_of(key).is_none()) {
            bare.facts.set(key, value.clone());
        }
        let request = self.request(actor, action, &bare);
        let freedom = Freedom { is_new: false, retags: true, own_tags: &actor.own_tags };
        let contexts = choose::contexts(&Evaluation::new(&layers, &request), &freedom);
        contexts.into_iter().find_map(|context| {
            let worded = Request { context, ..request.clone() };
            if eval::decide(&layers, &worded) != Decision::Allow {
                return None;
            }
            let (mut after, mut changes) = (object.clone(), Vec::new());
            for (tag, value) in
                worded.context.iter().filter_map(|(key, value)| Some((tag_of(key)?, value)))
            {
                let key = format!("aws:ResourceTag/{tag}");
                if object.facts.get(&key.to_lowercase()).unwrap_or(&KeyValue::Absent) != value {
                    changes.push(self.writes_tag(actor, object, tag, value.values().first())?);
                    after.facts.set(key, value.clone());
                }
            }
            let changed = changes.into_iter().reduce(Proof::and)?;
            Some(self.ask_as_it_is(actor, action, &after)?.and(changed))
        })
    }

    /// Without a `value`, the tag is removed or given another.
    fn writes_tag(
        &self,
        actor: &Actor<'_>,
        object: &Object<'_>,
        tag: &str,
        value: Option<&String>,
    ) -> Option<Proof> {
        let usable = tag_edges().filter(|edge| {
            edge.is_on(&object.arn) && (edge.kind == EdgeKind::Tag || value.is_none())
        });
        let proofs = usable.flat_map(|edge| {
            let mut tagging = Object { policy: None, has_all_request_tags: true, ..object.clone() }
                .with("aws:TagKeys", KeyValue::one(tag))
                .with("ec2:CreateAction", KeyValue::Absent);
            if edge.kind == EdgeKind::Tag {
                tagging.facts.set_one(
                    format!("aws:RequestTag/{tag}"),
                    value.map_or(MADE_UP, String::as_str),
                );
            }
            self.taggers(actor).filter_map(move |tagger| {
                let proof = self.ask_as_it_is(tagger, edge.action(), &tagging)?;
                let who = tagger.identity?.label();
                let after = format!("after `{who}` {}", wording(edge, Some(tag), None));
                Some(Proof { after: Some(after.into()), ..proof })
            })
        });
        best(proofs, Proof::is_sure)
    }

    /// Adds a form for each principal that chooses its own tags, and for each role that a tagger assumes.
    pub(super) fn add_retagged(&mut self) {
        let mut taggers = BTreeSet::new();
        tag_edges().for_each(|edge| taggers.extend(self.holders(edge.action()).iter().copied()));
        taggers.retain(|&tagger| self.administers(tagger).is_none());
        if taggers.is_empty() {
            return;
        }
        let tested = self.tested_principal_tags();
        taggers.iter().for_each(|&tagger| self.retag_itself(tagger, &tested));
        for role in (0..self.nodes.len())
            .filter(|&id| self.nodes[id].identity().is_some())
            .collect::<Vec<_>>()
        {
            self.retag_for(role, &taggers);
        }
    }

    /// The tags of principals that any policy's conditions test.
    fn tested_principal_tags(&self) -> BTreeSet<String> {
        let held = self.environments.iter().flat_map(|each| each.inventory.policies_with_repeats());
        let held = held.filter(|named| !named.aws_managed).map(|named| &named.policy);
        let given = self.places.list.iter().flat_map(|place| place.setup.layers.policies());
        let conditions = held
            .chain(given)
            .flat_map(|policy| &policy.statements)
            .flat_map(|each| &each.conditions);
        let keys = conditions.filter(|condition| condition.lookup.starts_with(PRINCIPAL_TAG));
        keys.filter_map(|condition| Some(condition.key.split_once('/')?.1.to_owned())).collect()
    }

    fn retag_itself(&mut self, id: Id, tested: &BTreeSet<String>) {
        let Some(actor) = &self.nodes[id].actor else { return };
        let Some(own) =
            actor.identity.map(Object::of).filter(|own| self.may_retag(actor, &own.arn))
        else {
            return;
        };
        let any_value = Some(MADE_UP.to_owned());
        let written = tested.iter().take(MOST_OWN_TAGS).filter_map(|tag| {
            let proof = self.writes_tag(actor, &own, tag, any_value.as_ref())?;
            Some((format!("{PRINCIPAL_TAG}{}", tag.to_lowercase()), proof))
        });
        let (own_tags, proofs): (Vec<_>, Vec<_>) = written.unzip();
        let Some(proof) = proofs.into_iter().reduce(Proof::and) else { return };
        let mut keys = Context::default();
        for (key, value) in
            actor.keys.iter().filter(|(key, _)| !own_tags.contains(&key.to_lowercase()))
        {
            keys.set(key, value.clone());
        }
        let form = self.add_form(id, Form::Edited, Actor { keys, own_tags, ..actor.clone() });
        self.link(id, form, "changes its own tags", Proof { after: None, ..proof });
    }

    /// Tags may hold a role back that cannot write them, while one who assumes it can.
    fn retag_for(&mut self, role: Id, taggers: &BTreeSet<Id>) {
        let Some(actor) = self.nodes[role].actor.clone() else { return };
        let mut conditions = actor
            .policies
            .iter()
            .filter(|named| !named.aws_managed)
            .flat_map(|named| &named.policy.statements)
            .flat_map(|each| &each.conditions);
        if !conditions.any(|condition| condition.lookup.contains(":resourcetag/")) {
            return;
        }
        let is_held_back = |edge: &&Edge| {
            let action = edge.action().to_ascii_lowercase();
            actor.layers.identity.iter().any(|policy| tests_tags(policy, &action))
        };
        let wanted: Vec<_> = tag_edges()
            .filter(|tagging| {
                let is_alike = |edge: &&Edge| {
                    edge.needs.first().zip(tagging.needs.first()).is_some_and(|(a, b)| a.1 == b.1)
                };
                edges::all().iter().filter(is_alike).any(|edge| is_held_back(&edge))
            })
            .collect();
        let helps = |id: Id| {
            let tagger = self.nodes[id].actor.as_ref().filter(|_| taggers.contains(&id));
            tagger.is_some_and(|tagger| wanted.iter().any(|edge| holds(tagger, edge)))
        };
        if wanted.is_empty() || !self.may_search_more() {
            return;
        }
        let reach =
            self.search([(role, true)], &Bounds { takes_guesses: false, skips: &|id| !helps(id) });
        for &tagger in reach.0.keys().filter(|&&tagger| tagger != role) {
            let form =
                self.add_form(role, Form::Edited, Actor { tagger: Some(tagger), ..actor.clone() });
            let steps = reach.path(tagger).cloned().collect();
            self.nodes[form].links.push(Link { from: tagger, steps, is_guess: false });
        }
    }
}

/// The tag that a key such as `ec2:ResourceTag/team` is about.
fn tag_of(key: &str) -> Option<&str> {
    let (start, tag) = key.split_once('/')?;
    start.to_ascii_lowercase().ends_with(":resourcetag").then_some(tag)
}
