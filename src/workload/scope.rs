//! Gives the names in a workload file their values for one deployment.

use std::borrow::Cow;
use std::cell::Cell;
use std::collections::BTreeMap;
use std::rc::Rc;

use super::version::{Alike, Range};
use super::when::{Choice, Term, When};
use super::{Actor, Place, SettingKind, Tags, Version, Workload};
use crate::iam::eval::Context;
use crate::iam::policy::{Glob, Truth};
use crate::text::hole::{self, Kind};

/// How a workload is run. Any text may hold holes.
#[derive(Clone, Debug)]
pub struct Deployment {
    /// `None` is the newest.
    pub version: Option<Version>,
    pub place: Place,
    pub cluster: String,
    /// A later entry overrides an earlier one.
    pub settings: Vec<(String, String)>,
    /// The user's extra tags on what the workload creates.
    pub tags: Tags,
    /// Tags that selectors show existing resources to have, by ARN resource type.
    pub selected_tags: Vec<(String, Tags)>,
    /// Tags of every existing resource that the workload did not create.
    pub resource_tags: Tags,
    /// The user's context keys. Each goes on the checks that have it.
    pub context: Context,
    /// The ids of the operations to run, if not all.
    pub operations: Option<Vec<String>>,
    /// Whose calls are wanted, if not those of the workload's own role.
    pub actor: Option<Actor>,
    /// The `NAMESPACE/NAME` with whose token that role is assumed, if not by the workload's own role.
    pub token_of: Option<String>,
}

impl Default for Deployment {
    fn default() -> Self {
        Self {
            version: None,
            place: Place::default(),
            cluster: hole::new(Kind::Name, "cluster"),
            settings: Vec::new(),
            tags: Tags::new(),
            selected_tags: Vec::new(),
            resource_tags: Tags::new(),
            context: Context::default(),
            operations: None,
            actor: None,
            token_of: None,
        }
    }
}

/// The names that every file may use.
pub(super) const PLACE_NAMES: [&str; 4] = ["partition", "region", "account", "cluster"];
/// The tag set that holds the user's own tags.
pub(super) const USER_TAGS: &str = "user";

/// A run of a template's text, or what stands between braces.
pub(super) enum Part<'a> {
    Text(&'a str),
    /// `{name}`
    Name(&'a str),
    /// `{?name}` is not known; `{#name}` is made up at run time.
    Hole(Kind, &'a str),
}

pub(super) fn parts(mut template: &str) -> impl Iterator<Item = Part<'_>> {
    std::iter::from_fn(move || {
        if let Some((name, rest)) = template.strip_prefix('{').and_then(|it| it.split_once('}')) {
            template = rest;
            let unknown = name.strip_prefix('?').map(|name| Part::Hole(Kind::Path, name));
            let made_up = name.strip_prefix('#').map(|name| Part::Hole(Kind::Generated, name));
            return unknown.or(made_up).or(Some(Part::Name(name)));
        }
        let end = template.find('{').filter(|&at| at > 0).unwrap_or(template.len());
        let (text, rest) = template.split_at(end);
        template = rest;
        (!text.is_empty()).then_some(Part::Text(text))
    })
}

/// Settings may use the place and earlier settings, conditions may use settings, and values may use all three.
#[derive(Clone)]
pub(super) struct Variables<'a> {
    workload: &'a Workload,
    deployment: &'a Deployment,
    /// Settings that are given or have a default, and what the operation is run `with`.
    pub settings: BTreeMap<&'a str, String>,
    /// The versions that would have got the same answers so far, from this and from its clones.
    pub alike: Rc<Cell<Alike>>,
    /// For each setting whose value rests on the version, those in which it is the same.
    settings_alike: Vec<(&'a str, Alike)>,
}

impl<'a> Variables<'a> {
    /// `given` holds accepted values.
    pub fn new(
        workload: &'a Workload,
        deployment: &'a Deployment,
        given: BTreeMap<&'a str, String>,
    ) -> Self {
        let mut scope = Self {
            workload,
            deployment,
            settings: given,
            alike: Rc::default(),
            settings_alike: Vec::new(),
        };
        for setting in &workload.settings {
            let default = setting.default.as_ref().filter(|_| !scope.is_set(setting.name()));
            if let Some(value) = default.and_then(|it| scope.choose(setting.name(), it.get_ref())) {
                scope.settings.insert(setting.name(), value);
            }
            setting.versions.iter().for_each(|range| scope.hold_against(range));
            let alike = scope.alike.take();
            if alike != Alike::default() {
                scope.settings_alike.push((setting.name(), alike));
            }
        }
        scope
    }

    fn is_set(&self, name: &str) -> bool {
        self.settings.contains_key(name)
    }

    fn plain(&self, name: &str) -> Option<&str> {
        let Deployment { place, cluster, .. } = self.deployment;
        Some(match name {
            "partition" => &place.partition,
            "region" => &place.region,
            "account" => &place.account,
            "cluster" => cluster,
            _ => self.setting(name)?,
        })
    }

    fn setting(&self, name: &str) -> Option<&str> {
        if let Some((_, alike)) = self.settings_alike.iter().find(|(setting, _)| *setting == name) {
            self.rest_on(*alike);
        }
        self.settings.get(name).map(String::as_str)
    }

    pub fn hold_against(&self, range: &Range) {
        self.rest_on(Alike::to(self.deployment.version, range));
    }

    fn rest_on(&self, alike: Alike) {
        self.alike.set(self.alike.get().and(alike));
    }

    pub fn truth(&self, when: &When) -> Truth {
        let clauses = when.clauses();
        let each = clauses.iter().map(|clause| Truth::all(clause.0.iter().map(|it| self.term(it))));
        if clauses.is_empty() { Truth::Yes } else { Truth::any(each) }
    }

    /// What may happen is checked.
    pub fn may_hold(&self, when: &When) -> bool {
        self.truth(when) != Truth::No
    }

    fn term(&self, term: &Term) -> Truth {
        match term {
            Term::Versions(range) => {
                self.hold_against(range);
                self.deployment.version.is_none_or(|version| range.contains(version)).into()
            }
            Term::Surely { name, pattern } => self.surely(name, pattern).into(),
            Term::Test { name, pattern, negated: false } => self.test(name, pattern.as_ref()),
            Term::Test { name, pattern, negated: true } => !self.test(name, pattern.as_ref()),
        }
    }

    fn surely(&self, name: &str, pattern: &Glob) -> bool {
        let Some(value) = self.plain(name) else { return false };
        let is_arn = hole::whole(value).is_some_and(|hole| hole.kind == Kind::Arn);
        pattern.matches(if is_arn { "arn:" } else { value }) == Truth::Yes
    }

    /// Whether the setting has a value other than `false` or `none`.
    pub fn is_on(&self, name: &str) -> bool {
        self.test(name, None) == Truth::Yes
    }

    fn test(&self, name: &str, pattern: Option<&Glob>) -> Truth {
        if let Some(condition) = self.workload.conditions.get(name) {
            return self.truth(condition);
        }
        let Some(value) = self.plain(name) else { return Truth::No };
        let Some(pattern) = pattern else { return (!matches!(value, "false" | "none")).into() };
        match self.workload.setting(name).map(|setting| setting.kind) {
            Some(SettingKind::List) => Truth::any(value.split(',').map(|it| pattern.matches(it))),
            // A word such as `none` is never what an unknown name stands for.
            Some(_) if pattern.as_literal().is_some() => {
                (pattern.as_literal() == Some(value)).into()
            }
            _ => pattern.matches(value),
        }
    }

    /// The first alternative that applies, or a hole if that cannot be told.
    pub fn choose(&self, name: &str, choice: &Choice<String>) -> Option<String> {
        let first = choice.0.iter().find(|alternative| self.may_hold(&alternative.when))?;
        match self.truth(&first.when) {
            Truth::Yes => self.render(&first.value),
            _ if first.value.contains(':') => Some(hole::new(Kind::Arn, name)),
            _ => Some(hole::new(Kind::Name, name)),
        }
    }

    /// `None` if the template uses a value of which no alternative applies.
    pub fn render(&self, template: &str) -> Option<String> {
        let part = |part| match part {
            Part::Text(text) => Some(Cow::Borrowed(text)),
            Part::Hole(kind, name) => Some(hole::new(kind, name).into()),
            Part::Name(name) => self.value(name),
        };
        parts(template).map(part).collect()
    }

    fn value(&self, name: &str) -> Option<Cow<'_, str>> {
        if let Some(choice) = self.workload.values.get(name) {
            return self.choose(name, choice.get_ref()).map(Cow::Owned);
        }
        let value = self.plain(name).map_or_else(|| hole::new(Kind::Path, name).into(), Cow::from);
        let is_arn = value.starts_with("arn:")
            || hole::whole(&value).is_some_and(|hole| hole.kind == Kind::Arn);
        match self.workload.setting(name).and_then(|setting| setting.arn.as_ref()) {
            Some(prefix) if !is_arn => {
                let resource = self.render(prefix.get_ref())? + value.trim_start_matches('/');
                Some(self.deployment.place.arn(&resource).into())
            }
            _ => Some(value),
        }
    }

    /// A set's tags. A later entry replaces an earlier one with the same key.
    pub fn tags(&self, set: &str) -> Tags {
        let user = &self.deployment.tags;
        let Some(entries) = self.workload.tags.get(set) else { return user.clone() };
        let mut tags = Tags::new();
        let entries = entries.iter().map(|entry| entry.get_ref());
        for entry in entries.filter(|entry| self.may_hold(&entry.when)) {
            let own =
                entry.key.as_ref().and_then(|key| self.render(key).zip(self.render(&entry.value)));
            let own =
                own.filter(|(key, _)| !entry.unless_user || user.iter().all(|it| it.0 != *key));
            let included = entry.from.iter().flat_map(|other| self.tags(other));
            for (key, value) in included.chain(own) {
                match tags.iter_mut().find(|tag| tag.0 == key) {
                    Some(tag) => tag.1 = value,
                    None => tags.push((key, value)),
                }
            }
        }
        tags
    }
}
