//! A workload and a deployment → every check that it causes.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::check::add_context;
use super::planner::{Planner, TagSets};
use super::scope::Variables;
use super::setting::SERVICE_ACCOUNT;
use super::{Alike, Bounds, Check, Deployment, Setting, SettingKind, Tags, Version, Workload};
use crate::iam::eval::Context;
use crate::text::{Error, hole};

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
    /// The versions in which all but the checks is the same.
    pub alike: Alike,
    /// Those in which an operation makes the same checks, by its place in the file.
    pub operations_alike: Vec<(usize, Alike)>,
}

impl Workload {
    pub fn plan(&self, deployment: &Deployment) -> Result<Plan, Error> {
        self.plan_some(deployment, None)
    }

    /// With `only`, the operations at those places, and without the bounds that fixes and guards need.
    pub fn plan_some(
        &self,
        deployment: &Deployment,
        only: Option<&[usize]>,
    ) -> Result<Plan, Error> {
        let version = deployment.version.or_else(|| self.newest());
        let deployment = &Deployment { version, ..deployment.clone() };
        let mut notes = Vec::new();
        let given = self.given_settings(deployment, &mut notes)?;
        let scope = Variables::new(self, deployment, given.clone());
        let own_tags = self.session_tags.iter().filter(|_| deployment.actor.is_none());
        let session_tags: Tags = own_tags
            .filter_map(|(key, value)| scope.render(key).zip(scope.render(value.get_ref())))
            .collect();
        let usual_account =
            || scope.choose(SERVICE_ACCOUNT, self.service_account.as_ref()?.get_ref());
        let service_account = given.get(SERVICE_ACCOUNT).cloned().or_else(usual_account);
        let given_ranges =
            deployment.settings.iter().filter_map(|(name, _)| self.setting(name)?.versions);
        given_ranges.for_each(|range| scope.hold_against(&range));
        let alike = scope.alike.get();
        let bounds = match only {
            Some(_) => Arc::default(),
            None => Arc::new(self.bounds(deployment, &scope)),
        };

        // Which checks get the user's own keys depends on all the others.
        let are_apart = deployment.context.iter().next().is_none();
        let (mut checks, mut operations_alike) = (Vec::new(), Vec::new());
        let tag_sets = TagSets::default();
        for (position, operation) in self.operations.iter().enumerate() {
            if are_apart && only.is_some_and(|only| !only.contains(&position)) {
                continue;
            }
            scope.alike.set(alike);
            let mut wanted = deployment.operations.iter();
            if wanted.all(|ids| ids.iter().any(|id| id == operation.id()))
                && scope.may_hold(&operation.when)
                && operation.actor.filter(|actor| scope.is_on(actor.setting())) == deployment.actor
            {
                let planner = Planner::new(self, deployment, &scope, operation, &tag_sets);
                planner.add_checks(&bounds, &mut checks);
            }
            operations_alike.push((position, scope.alike.get()));
        }
        if !are_apart {
            let all = operations_alike.iter().fold(alike, |all, (_, own)| all.and(*own));
            operations_alike.iter_mut().for_each(|(_, own)| *own = all);
        }
        let mut principal_tags = Context::default();
        for (key, value) in &session_tags {
            principal_tags.set_one(format!("aws:PrincipalTag/{key}"), value);
        }
        checks.iter_mut().for_each(|check| check.request.context.overlay(&principal_tags));
        notes.extend(add_context(&mut checks, &deployment.context));
        notes.extend(self.caveat.clone());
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
            alike,
            operations_alike,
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
