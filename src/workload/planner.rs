//! The checks of one operation.

use std::borrow::Cow;
use std::cell::{OnceCell, RefCell};
use std::collections::BTreeMap;
use std::rc::Rc;
use std::sync::{Arc, LazyLock};

use super::format::CheckEntry;
use super::scope::Variables;
use super::spanned::Spanned;
use super::{Alike, Bounds, Check, Deployment, Operation, Purpose, Tags, Workload};
use crate::iam::eval::{Context, KeyValue, Request};
use crate::iam::policy::Arn;

/// A program's credentials never come from a sign-in with MFA.
static NEVER_SENT: LazyLock<Context> = LazyLock::new(|| {
    let mut keys = Context::default();
    keys.set("aws:MultiFactorAuthPresent", KeyValue::Absent);
    keys.set("aws:MultiFactorAuthAge", KeyValue::Absent);
    keys
});

/// The sets of tags that have been worked out, by name.
pub(super) type TagSets<'a> = RefCell<BTreeMap<&'a str, Rc<TagSet>>>;

pub(super) struct TagSet {
    tags: Tags,
    /// The versions in which it has the same tags.
    alike: Alike,
    on_request: OnceCell<Context>,
    on_resource: OnceCell<Context>,
}

impl TagSet {
    fn keys<'a>(&self, keys: &'a OnceCell<Context>, set: SetTags) -> &'a Context {
        keys.get_or_init(|| {
            let mut keys = Context::default();
            set(&mut keys, &self.tags);
            keys
        })
    }

    fn on_request(&self) -> &Context {
        self.keys(&self.on_request, Context::set_request_tags)
    }

    fn on_resource(&self) -> &Context {
        self.keys(&self.on_resource, Context::set_resource_tags)
    }
}

type SetTags = fn(&mut Context, &[(String, String)]);

pub(super) struct Planner<'a, 'b> {
    workload: &'a Workload,
    deployment: &'a Deployment,
    operation: &'a Operation,
    scope: Cow<'b, Variables<'a>>,
    /// Its own, if it is run with settings of its own.
    tag_sets: Cow<'b, TagSets<'a>>,
}

impl<'a, 'b> Planner<'a, 'b> {
    pub fn new(
        workload: &'a Workload,
        deployment: &'a Deployment,
        outer: &'b Variables<'a>,
        operation: &'a Operation,
        shared: &'b TagSets<'a>,
    ) -> Self {
        let (mut scope, mut tag_sets) = (Cow::Borrowed(outer), Cow::Borrowed(shared));
        for (name, value) in &operation.with {
            let value = outer.render(value.get_ref());
            scope.to_mut().settings.extend(value.map(|value| (name.as_str(), value)));
            tag_sets = Cow::Owned(TagSets::default());
        }
        Self { workload, deployment, operation, scope, tag_sets }
    }

    fn tags(&self, set: &'a Spanned<String>) -> Rc<TagSet> {
        let (mut known, name) = (self.tag_sets.borrow_mut(), set.get_ref());
        let so_far = self.scope.alike.take();
        let set = known.entry(name).or_insert_with(|| {
            let (tags, (on_request, on_resource)) = (self.scope.tags(name), Default::default());
            Rc::new(TagSet { tags, alike: self.scope.alike.get(), on_request, on_resource })
        });
        self.scope.alike.set(so_far.and(set.alike));
        Rc::clone(set)
    }

    pub fn add_checks(&self, bounds: &Arc<Bounds>, checks: &mut Vec<Check>) {
        let first = checks.len();
        for (outer, entry) in self.workload.entries(self.operation) {
            if !self.scope.may_hold(&outer.when) || !self.scope.may_hold(&entry.when) {
                continue;
            }
            let purpose = self.purpose(outer, entry, bounds);
            let call = outer.call.as_deref().or(entry.call.as_deref());
            self.each_check(entry, call, |mut check| {
                check.request.context.overlay(&NEVER_SENT);
                if checks[first..].iter().any(|earlier| same_request(earlier, &check)) {
                    return;
                }
                check.name = [&purpose.operation, ": ", &check.name].concat();
                check.uncertain = entry.uncertain.clone().or_else(|| outer.uncertain.clone());
                check.purpose = Some(purpose.clone());
                checks.push(check);
            });
        }
    }

    fn purpose(&self, outer: &CheckEntry, entry: &CheckEntry, bounds: &Arc<Bounds>) -> Purpose {
        let Self { workload, operation, scope, .. } = self;
        let effects = [entry, outer].into_iter().flat_map(|it| &it.effect).flat_map(|it| &it.0);
        let effect = effects.into_iter().find(|effect| scope.may_hold(&effect.when));
        let managed_policy = operation.managed_policy.as_ref().or(workload.managed_policy.as_ref());
        let grant = entry.grant.as_ref().and_then(|grant| scope.render(grant.get_ref()));
        Purpose {
            operation: operation.id().to_owned(),
            phrase: operation.phrase.clone(),
            effect: effect.map_or(operation.effect, |effect| effect.value),
            symptom: entry.symptom.as_ref().or(operation.symptom.as_ref()).cloned(),
            managed_policy: managed_policy.filter(|name| *name != "none").cloned(),
            is_granted: grant.as_deref() != Some("none"),
            granted_on: grant.filter(|it| it != "none").map(|it| self.deployment.place.arn(&it)),
            bounds: Arc::clone(bounds),
        }
    }

    fn each_check(&self, entry: &'a CheckEntry, call: Option<&str>, mut add: impl FnMut(Check)) {
        let place = &self.deployment.place;
        let sent = entry.request_tags.as_ref().map(|set| self.tags(set));
        let sent = sent.as_ref().filter(|set| !set.tags.is_empty()).map(|set| set.on_request());
        let resources = entry.resources().iter().filter_map(|it| self.scope.render(it));
        let mut resources: Vec<_> = resources.map(|resource| place.arn(&resource)).collect();
        if entry.resource.is_none() {
            resources.push("*".to_owned());
        }
        for action in entry.actions() {
            for resource in &resources {
                let request = self.request(entry, action, resource, sent);
                let mut check = Check::new(request, call.unwrap_or(action));
                check.why = entry.why.clone().or(check.why);
                let tagging = entry.tag_action.as_ref().zip(sent);
                let tagging = tagging.map(|(action, tags)| check.tagging(place, action, tags));
                add(check);
                tagging.into_iter().for_each(&mut add);
            }
        }
    }

    fn request(
        &self,
        entry: &'a CheckEntry,
        action: &str,
        resource: &str,
        request_tags: Option<&Context>,
    ) -> Request {
        let own_tags = entry.resource_tags.as_ref().map(|set| self.tags(set));
        let exists = !resource.ends_with('*');
        let tags_known = !exists || (own_tags.is_some() && !entry.other_resource_tags);
        let mut request = self.deployment.place.request(action, resource.to_owned(), tags_known);
        let context = &mut request.context;
        request_tags.into_iter().for_each(|tags| context.overlay(tags));
        if !tags_known {
            let kind = Arn::parse(resource).map(|arn| arn.resource_type());
            let selected = self.deployment.selected_tags.iter();
            for (_, tags) in selected.filter(|(selected, _)| Some(selected.as_str()) == kind) {
                context.set_resource_tags(tags);
            }
            context.set_resource_tags(&self.deployment.resource_tags);
        }
        own_tags.iter().for_each(|set| context.overlay(set.on_resource()));
        for (key, value) in &entry.context {
            context.set(
                key,
                self.scope.render(value.get_ref()).map_or(KeyValue::Absent, KeyValue::one),
            );
        }
        for key in &entry.absent {
            context.set(key, KeyValue::Absent);
        }
        request
    }
}

fn same_request(left: &Check, right: &Check) -> bool {
    let (left, right) = (&left.request, &right.request);
    left.action == right.action && left.resource == right.resource && left.context == right.context
}
