//! Puts one request of one principal to the evaluator.

use std::rc::Rc;
use std::sync::Arc;

use super::choose::{self, Freedom};
use super::graph::{Graph, document};
use super::node::{Actor, Doubt, Proof, best};
use crate::iam::eval::{Context, Decision, Evaluation, KeyValue, Layer, Layers, Request, Unstated};
use crate::iam::policy::{Effect, Truth};
use crate::input::inventory::{Identity, NamedPolicy};
use crate::text::{Flag, Gap, Span};

/// What a request is made on.
#[derive(Clone, Default)]
pub struct Object<'p> {
    pub arn: String,
    /// Its tags, and the other keys that the request is known to have.
    pub facts: Context,
    pub tags_are_known: bool,
    pub has_all_request_tags: bool,
    /// The caller makes it, and so chooses its tags and its other properties.
    pub is_new: bool,
    /// Its own policy, and the place that defines that.
    pub policy: Option<(&'p NamedPolicy, usize)>,
    pub owner: Option<String>,
}

impl Object<'_> {
    pub fn at(arn: impl Into<String>) -> Self {
        Self { arn: arn.into(), ..Self::default() }
    }

    pub fn tagged(arn: &str, tags: Option<&[(String, String)]>) -> Self {
        let mut object = Self { tags_are_known: tags.is_some(), ..Self::at(arn) };
        object.facts.set_resource_tags(tags.unwrap_or_default());
        object
    }

    pub fn of(identity: &Identity) -> Self {
        Self::bounded(identity, identity.boundary.as_ref())
    }

    /// An identity whose boundary may have been edited.
    pub fn bounded(identity: &Identity, boundary: Option<&NamedPolicy>) -> Self {
        let boundary = match boundary.map(|named| named.arn.as_ref()) {
            Some(Some(arn)) => KeyValue::one(arn),
            None if identity.defined => KeyValue::Absent,
            _ => KeyValue::Unknown,
        };
        Self::tagged(&identity.arn, identity.tags.as_deref())
            .with("iam:PermissionsBoundary", boundary)
    }

    pub fn with(mut self, key: &str, value: KeyValue) -> Self {
        self.facts.set(key, value);
        self
    }
}

impl Graph<'_> {
    /// `None` if the request is denied, however the caller words it and whichever tags it writes first.
    pub(super) fn ask(
        &self,
        actor: &Actor<'_>,
        action: &str,
        object: &Object<'_>,
    ) -> Option<Proof> {
        let plain = self.ask_as_it_is(actor, action, object);
        if plain.as_ref().is_some_and(Proof::is_sure) || object.is_new || !object.tags_are_known {
            return plain;
        }
        best(plain.into_iter().chain(self.after_retagging(actor, action, object)), Proof::is_sure)
    }

    pub(super) fn ask_as_it_is(
        &self,
        actor: &Actor<'_>,
        action: &str,
        object: &Object<'_>,
    ) -> Option<Proof> {
        let (layers, mut request) =
            (self.layers(actor, object), self.request(actor, action, object));
        let decide = |request: &Request| Evaluation::new(&layers, request).assess().decision();
        let mut decision = decide(&request);
        if decision.is_deny() {
            return None;
        }
        if decision == Decision::Unknown {
            let freedom =
                Freedom { is_new: object.is_new, retags: false, own_tags: &actor.own_tags };
            let contexts = choose::contexts(&Evaluation::new(&layers, &request), &freedom);
            let mut narrowed = None;
            for context in contexts {
                let worded = Request { context, ..request.clone() };
                match decide(&worded) {
                    Decision::Allow => {
                        (decision, narrowed) = (Decision::Allow, Some(worded));
                        break;
                    }
                    // What is left to doubt here is not the caller's to choose.
                    Decision::Unknown => narrowed = narrowed.or(Some(worded)),
                    _ => {}
                }
            }
            request = narrowed.unwrap_or(request);
        }
        let check = Evaluation::new(&layers, &request);
        let proof = Proof::at(&allowing(&check, actor, object)?);
        if decision == Decision::Unknown {
            let doubt = Some(Doubt::Undecided(Rc::new((layers, request))));
            return Some(Proof { doubt, ..proof });
        }
        let gap = self.missing_policy(&check, &proof.span);
        Some(proof.with_gap(gap))
    }

    pub(super) fn is_denied(&self, actor: &Actor<'_>, action: &str, object: &Object<'_>) -> bool {
        let (layers, request) = (self.layers(actor, object), self.request(actor, action, object));
        Evaluation::new(&layers, &request).assess().decision().is_deny()
    }

    pub(super) fn layers(&self, actor: &Actor<'_>, object: &Object<'_>) -> Arc<Layers> {
        let Some((policy, place)) = object.policy else { return Arc::clone(&actor.layers) };
        Arc::new(Layers {
            resource: vec![document(policy)],
            rcp: self.places[place].setup.layers.rcp.clone(),
            ..Layers::clone(&actor.layers)
        })
    }

    pub(super) fn request(&self, actor: &Actor<'_>, action: &str, object: &Object<'_>) -> Request {
        let mut context = Context::new(Unstated::UnknownIfSent {
            request_tags_complete: object.has_all_request_tags,
            resource_tags_complete: object.tags_are_known,
            principal_tags_complete: actor.tags_are_known && actor.own_tags.is_empty(),
        });
        for keys in [&self.stated, &actor.keys, &object.facts] {
            context.overlay(keys);
        }
        if action.starts_with("kms:") && actor.caller.is_in_an_account() {
            context.set_one("kms:CallerAccount", &actor.caller.account);
        }
        Request {
            caller: Some(actor.caller.clone()),
            resource_account: object.owner.clone(),
            context,
            ..Request::new(action, &object.arn)
        }
    }

    /// The evaluator lets a resource policy that it was not given defer to the caller's policies.
    /// That is usual for a key in the caller's account, and otherwise only possible.
    fn missing_policy(&self, check: &Evaluation<'_>, span: &Span) -> Option<Gap> {
        if !check.layers.resource.is_empty() {
            return None;
        }
        let is_at_home = check.same_account() == Truth::Yes;
        let reason = match check.resource_layer() {
            Some(Layer::Key) if is_at_home => {
                let claim = "a key whose policy is not in the inputs leaves it to IAM policies";
                self.assume(claim);
                return None;
            }
            Some(Layer::Trust) => "the role's trust policy is not in the inputs",
            _ if is_at_home => return None,
            _ if check.same_account() == Truth::Unknown => {
                let claim = "the resource may be in another account";
                return Some(
                    Gap::new(claim, span)
                        .with_remedy(format!("pass `--{} ID`", Flag::Account.name())),
                );
            }
            _ => "the resource is in another account, and its policy is not in the inputs",
        };
        Some(Gap::new(reason, span))
    }
}

/// The place of the statement that lets the request through. For a role, its trust comes first.
fn allowing(check: &Evaluation<'_>, actor: &Actor<'_>, object: &Object<'_>) -> Option<Span> {
    let layer = check.resource_layer().unwrap_or(Layer::Resource);
    let own = actor.policies.iter().filter(|_| !actor.is_outside);
    let mut policies: Vec<_> = own.map(|named| (Layer::Identity, named)).collect();
    if let Some((named, _)) = object.policy {
        policies.insert(if layer == Layer::Trust { 0 } else { policies.len() }, (layer, named));
    }
    let mut possible = None;
    for &(layer, named) in &policies {
        for (_, statement, action) in named.policy.statements_for(&check.action) {
            if statement.effect == Some(Effect::Deny) {
                continue;
            }
            let is_own = !named.aws_managed && !named.is_generated();
            let span = || if is_own { statement.anchor() } else { named.span.clone() };
            match action & check.applies(statement, layer, Effect::Allow).any() {
                Truth::Yes => return Some(span()),
                Truth::Unknown => possible = possible.or_else(|| Some(span())),
                Truth::No => {}
            }
        }
    }
    // Some calls need no permission.
    let anywhere = || policies.first().map(|(_, named)| named.span.clone());
    possible.or_else(|| actor.identity.map(|identity| identity.span.clone())).or_else(anywhere)
}
