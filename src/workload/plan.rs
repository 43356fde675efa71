//! A workload and a deployment → every check that it causes.

use std::borrow::Cow;
use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;
use std::sync::Arc;

use super::Deployment;
use super::check::add_context;
use super::format::CheckEntry;
use super::scope::Variables;
use super::setting::SERVICE_ACCOUNT;
use super::spanned::Spanned;
use super::version::Range;
use super::{Bounds, Check, Operation, Purpose, Setting, SettingKind, Tags, Version, Workload};
use crate::iam::eval::{KeyValue, Request};
use crate::iam::policy::Arn;
use crate::text::Error;
use crate::text::hole;

/// A program's credentials never come from a sign-in with MFA.
const NEVER_SENT: [&str; 2] = ["aws:MultiFactorAuthPresent", "aws:MultiFactorAuthAge"];

#[derive(Clone, Debug)]
pub struct Plan {
    /// In the order of the file's operations.
    pub checks: Vec<Check>,
    pub notes: Vec<String>,
    /// Where a policy that is generated for it allows more than the official one, and why.
    pub wider: Vec<String>,
    /// The settings that were not given and have a known default, with that default.
    pub defaults: Vec<(String, String)>,
    /// `NAMESPACE/NAME`: the one given, or else the version's default.
    pub service_account: Option<String>,
    /// The tags with which its role is assumed.
    pub session_tags: Tags,
    pub bounds: Arc<Bounds>,
    pub alike: Alike,
}

/// The versions that make the same checks as the one that was planned.
#[derive(Clone, Debug)]
pub struct Alike {
    version: Option<Version>,
    /// Every range that planning held the version against.
    ranges: Vec<Range>,
}

impl Alike {
    pub fn holds(&self, other: Version) -> bool {
        let is_same =
            |own| self.ranges.iter().all(|range| range.contains(own) == range.contains(other));
        self.version.is_some_and(is_same)
    }
}

impl Workload {
    pub fn plan(&self, deployment: &Deployment) -> Result<Plan, Error> {
        let version = deployment.version.or_else(|| self.newest());
        let deployment = &Deployment { version, ..deployment.clone() };
        let mut notes = Vec::new();
        let given = self.given_settings(deployment, &mut notes)?;
        let scope = Variables::new(self, deployment, given.clone());
        let of_defaults = scope.ranges.take();
        let bounds = Arc::new(self.bounds(deployment, &scope));
        // What limits a policy has no bearing on the checks.
        scope.ranges.replace(of_defaults);
        let operations = self.operations.iter().filter(|operation| {
            let mut wanted = deployment.operations.iter();
            wanted.all(|ids| ids.iter().any(|id| id == operation.id()))
                && scope.may_hold(&operation.when)
                && operation.actor.filter(|actor| scope.is_on(actor.setting())) == deployment.actor
        });
        let mut checks: Vec<_> = operations
            .flat_map(|operation| Planner::new(self, deployment, &scope, operation).checks(&bounds))
            .collect();
        let own_tags = self.session_tags.iter().filter(|_| deployment.actor.is_none());
        let session_tags: Tags = own_tags
            .filter_map(|(key, value)| scope.render(key).zip(scope.render(value.get_ref())))
            .collect();
        for check in &mut checks {
            for (key, value) in &session_tags {
                check.request.context.set_one(format!("aws:PrincipalTag/{key}"), value);
            }
        }
        notes.extend(add_context(&mut checks, &deployment.context));
        notes.extend(self.caveat.clone());
        let usual_account =
            || scope.choose(SERVICE_ACCOUNT, self.service_account.as_ref()?.get_ref());
        let service_account = given.get(SERVICE_ACCOUNT).cloned().or_else(usual_account);
        let mut ranges = scope.ranges.take();
        ranges.extend(
            deployment.settings.iter().filter_map(|(name, _)| self.setting(name)?.versions),
        );
        let own_notes = self.notes.iter().filter(|note| scope.may_hold(&note.when));
        notes.extend(own_notes.map(|note| note.text.clone()));
        let defaults = scope.settings.iter();
        let defaults =
            defaults.filter(|(name, value)| !given.contains_key(*name) && !hole::any_in(value));
        Ok(Plan {
            checks,
            notes,
            wider: self
                .wider
                .iter()
                .filter(|note| scope.may_hold(&note.when))
                .map(|note| note.text.clone())
                .collect(),
            defaults: defaults.map(|(name, value)| ((*name).to_owned(), value.clone())).collect(),
            service_account,
            alike: Alike { version, ranges },
            session_tags,
            bounds,
        })
    }

    /// A template's text in one deployment.
    pub(super) fn render(&self, template: &str, deployment: &Deployment) -> Option<String> {
        let given = self.given_settings(deployment, &mut Vec::new()).ok()?;
        Variables::new(self, deployment, given).render(template)
    }

    /// The `NAMESPACE/NAME` that a version usually runs as, or that any does: the newest first.
    pub fn service_accounts(&self, version: Option<Version>) -> Vec<&str> {
        let deployment = Deployment { version, ..Deployment::default() };
        let scope = Variables::new(self, &deployment, BTreeMap::new());
        let all = self.service_account.iter().flat_map(|choice| &choice.get_ref().0);
        all.filter(|it| scope.may_hold(&it.when)).map(|it| it.value.as_str()).collect()
    }

    fn bounds(&self, deployment: &Deployment, scope: &Variables<'_>) -> Bounds {
        let Deployment { place, cluster, settings, .. } = deployment;
        let owner_tags = self.owner_tags.iter();
        let unset = self.settings.iter().filter(|it| !scope.settings.contains_key(it.name()));
        let usual = |it: &Setting| {
            Some((it.name().to_owned(), scope.render(it.usual.as_ref()?.get_ref())?))
        };
        let given = [&place.region, &place.account, cluster].into_iter();
        let guards = self.guards.iter().filter(|guard| scope.may_hold(&guard.when));
        let limits = self.limits.iter().filter(|limit| scope.may_hold(&limit.when));
        Bounds {
            owner_tags: owner_tags
                .filter_map(|(key, value)| scope.render(key).zip(scope.render(value.get_ref())))
                .collect(),
            user_tags: deployment.tags.iter().map(|(key, _)| key.clone()).collect(),
            guards: guards.map(|guard| guard.with_values(&|text| scope.render(text))).collect(),
            limits: limits
                .filter_map(|x| Some(x.with_value(scope.render(x.value.get_ref())?)))
                .collect(),
            usual: unset.filter_map(usual).collect(),
            given: given.chain(settings.iter().map(|(_, value)| value)).cloned().collect(),
            region: place.region.clone(),
            cluster: cluster.clone(),
        }
    }

    fn given_settings<'a>(
        &self,
        deployment: &'a Deployment,
        notes: &mut Vec<String>,
    ) -> Result<BTreeMap<&'a str, String>, Error> {
        let mut given = BTreeMap::new();
        for (name, value) in &deployment.settings {
            let takes_holes = |kind| matches!(kind, SettingKind::Text | SettingKind::Number);
            let versions = self.setting(name).and_then(|setting| setting.versions);
            if let Some((versions, version)) = versions.zip(deployment.version)
                && !versions.contains(version)
            {
                notes.push(format!("`{name}` has no effect in {version}"));
            } else if hole::any_in(value)
                && self.setting(name).is_some_and(|it| !takes_holes(it.kind))
            {
                notes.push(format!(
                    "the inputs leave `{name}` open, so its default is used; pass `--set {name}=VALUE`"
                ));
            } else {
                given.insert(name.as_str(), self.accept_setting(name, value)?);
            }
        }
        Ok(given)
    }
}

/// Works out the checks of one operation.
struct Planner<'a> {
    workload: &'a Workload,
    deployment: &'a Deployment,
    operation: &'a Operation,
    scope: Cow<'a, Variables<'a>>,
    /// The sets that have been worked out, by name.
    tags: RefCell<BTreeMap<&'a str, Rc<Tags>>>,
}

impl<'a> Planner<'a> {
    fn new(
        workload: &'a Workload,
        deployment: &'a Deployment,
        outer: &'a Variables<'a>,
        operation: &'a Operation,
    ) -> Self {
        let mut scope = Cow::Borrowed(outer);
        for (name, value) in &operation.with {
            scope
                .to_mut()
                .settings
                .extend(outer.render(value.get_ref()).map(|value| (name.as_str(), value)));
        }
        Self { workload, deployment, operation, scope, tags: RefCell::default() }
    }

    fn tags(&self, set: &'a Spanned<String>) -> Rc<Tags> {
        let (mut known, name) = (self.tags.borrow_mut(), set.get_ref());
        Rc::clone(known.entry(name).or_insert_with(|| self.scope.tags(name).into()))
    }

    fn checks(&self, bounds: &Arc<Bounds>) -> Vec<Check> {
        let mut checks: Vec<Check> = Vec::new();
        for (outer, entry) in self.workload.entries(self.operation) {
            if !self.scope.may_hold(&outer.when) || !self.scope.may_hold(&entry.when) {
                continue;
            }
            let purpose = self.purpose(outer, entry, bounds);
            let call = outer.call.as_deref().or(entry.call.as_deref());
            for mut check in self.checks_of(entry, call) {
                check.name = [&purpose.operation, ": ", &check.name].concat();
                check.uncertain = entry.uncertain.clone().or_else(|| outer.uncertain.clone());
                check.purpose = Some(purpose.clone());
                for key in NEVER_SENT {
                    check.request.context.set(key, KeyValue::Absent);
                }
                if !checks.iter().any(|earlier| same_request(earlier, &check)) {
                    checks.push(check);
                }
            }
        }
        checks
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

    fn checks_of(&self, entry: &'a CheckEntry, call: Option<&str>) -> Vec<Check> {
        let place = &self.deployment.place;
        let tags = entry.request_tags.as_ref().map(|set| self.tags(set));
        let tags = tags.unwrap_or_default();
        let resources = entry.resources().iter().filter_map(|it| self.scope.render(it));
        let mut resources: Vec<_> = resources.map(|resource| place.arn(&resource)).collect();
        if entry.resource.is_none() {
            resources.push("*".to_owned());
        }
        let mut checks = Vec::new();
        for action in entry.actions() {
            for resource in &resources {
                let request = self.request(entry, action, resource, &tags);
                let mut check = Check::new(request, call.unwrap_or(action));
                check.why = entry.why.clone().or(check.why);
                let tag_action = entry.tag_action.as_ref().filter(|_| !tags.is_empty());
                let tagging = tag_action.map(|action| check.tagging(place, action, &tags));
                checks.extend([check].into_iter().chain(tagging));
            }
        }
        checks
    }

    fn request(&self, entry: &'a CheckEntry, action: &str, resource: &str, tags: &Tags) -> Request {
        let own_tags = entry.resource_tags.as_ref().map(|set| self.tags(set));
        let exists = !resource.ends_with('*');
        let tags_known = !exists || (own_tags.is_some() && !entry.other_resource_tags);
        let mut request = self.deployment.place.request(action, resource.to_owned(), tags_known);
        let context = &mut request.context;
        context.set_request_tags(tags);
        if !tags_known {
            let kind = Arn::parse(resource).map(|arn| arn.resource_type());
            let selected = self.deployment.selected_tags.iter();
            for (_, tags) in selected.filter(|(selected, _)| Some(selected.as_str()) == kind) {
                context.set_resource_tags(tags);
            }
            context.set_resource_tags(&self.deployment.resource_tags);
        }
        own_tags.iter().for_each(|tags| context.set_resource_tags(tags));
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
