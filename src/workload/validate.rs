//! Reads a workload file, and refuses one that names what it does not define.

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::Arc;

use super::format::{CheckEntry, Hint, TagEntry};
use super::guard::GuardEntry;
use super::scope::{PLACE_NAMES, Part, USER_TAGS, parts};
use super::spanned::Spanned;
use super::when::{Choice, Term, When};
use super::{CLUSTER, Operation, Setting, SettingKind, TAGS, Workload};
use crate::iam::policy::Arn;
use crate::text::{Error, SourceFile, Span, stored, words};

const CODE: &str = "invalid-workload";
const MOST_MINORS: u32 = 1000;
/// How many tag sets one set may take in, which also stops a set that includes itself.
const MOST_INCLUDED: usize = 32;

/// How deeply values may use each other.
const MOST_LEVELS: usize = 2;

type Validated = Result<(), Error>;

pub(super) fn read(file: &Arc<SourceFile>) -> Result<Workload, Error> {
    let workload = stored::read(file).map_err(|error| Error { code: CODE, ..error })?;
    Validator { file, workload: &workload }.all()?;
    Ok(workload)
}

struct Validator<'a> {
    file: &'a Arc<SourceFile>,
    workload: &'a Workload,
}

/// The names that a `when` may test, and those that a template may insert.
#[derive(Clone)]
struct Names<'a> {
    tested: Vec<&'a str>,
    inserted: Vec<&'a str>,
}

impl Validator<'_> {
    fn all(&self) -> Validated {
        let workload = self.workload;
        self.releases()?;
        let mut names = Names { tested: PLACE_NAMES.to_vec(), inserted: PLACE_NAMES.to_vec() };
        for setting in &workload.settings {
            self.setting(setting, &names)?;
            names.tested.push(setting.name());
        }
        let with = workload.operations.iter().flat_map(|operation| operation.with.keys());
        names.tested.extend(with.map(String::as_str));
        names.inserted.clone_from(&names.tested);
        self.distinct_names(&names)?;
        workload.conditions.values().try_for_each(|when| self.when(when, &names))?;
        names.tested.extend(workload.conditions.keys().map(String::as_str));
        self.values(&mut names)?;

        workload.service_account.iter().try_for_each(|choice| self.choice(choice, &names))?;
        for (key, value) in workload.owner_tags.iter().chain(&workload.session_tags) {
            self.template(key, value.span(), &names)?;
            self.template(value.get_ref(), value.span(), &names)?;
        }
        workload.tags.values().flatten().try_for_each(|entry| self.tag(entry, &names))?;
        workload.groups.values().flatten().try_for_each(|entry| self.check(entry, &[], &names))?;
        workload.operations.iter().try_for_each(|operation| self.operation(operation, &names))?;
        let mut notes = workload.notes.iter().chain(&workload.wider);
        notes.try_for_each(|note| self.when(&note.when, &names))?;
        workload.guards.iter().try_for_each(|guard| self.guard(guard, &names))?;
        for limit in &workload.limits {
            self.when(&limit.when, &names)?;
            self.template(limit.value.get_ref(), limit.value.span(), &names)?;
        }
        let settings: Vec<_> =
            workload.settings.iter().map(Setting::name).chain([CLUSTER, TAGS]).collect();
        for value in workload.chart.iter().flat_map(|chart| &chart.values) {
            self.one_of("setting", value.setting.get_ref(), value.setting.span(), &settings)?;
        }
        for setting in &workload.settings {
            for hint in &setting.hints {
                if let Hint::After { text, .. } = hint {
                    self.template(text, setting.name.span(), &names)?;
                }
            }
        }
        self.objects()?;
        self.symptoms()
    }

    /// A value may use others, but not in a circle. Adds their names.
    fn values<'a>(&'a self, names: &mut Names<'a>) -> Validated {
        let mut waiting: Vec<_> = self.workload.values.iter().collect();
        for _ in 0..MOST_LEVELS {
            let sound = waiting.extract_if(.., |(_, choice)| self.choice(choice, names).is_ok());
            let sound: Vec<_> = sound.map(|(name, _)| name.as_str()).collect();
            names.inserted.extend(sound);
        }
        let Some((name, choice)) = waiting.first() else { return Ok(()) };
        self.choice(choice, names)?;
        Err(self.error(format!("the value `{name}` rests on too many others"), choice.span()))
    }

    fn objects(&self) -> Validated {
        let ids: Vec<_> = self.workload.operations.iter().map(Operation::id).collect();
        let settings: Vec<_> = self.workload.settings.iter().map(Setting::name).collect();
        for object in &self.workload.objects {
            for id in &object.operations {
                self.one_of("operation", id.get_ref(), id.span(), &ids)?;
            }
            let read = object.values.iter().map(|value| (value.setting.get_ref(), &value.setting));
            for (name, place) in read.chain(&object.set) {
                self.one_of("setting", name, place.span(), &settings)?;
            }
        }
        Ok(())
    }

    fn error(&self, message: impl Into<String>, at: Range<usize>) -> Error {
        Error::new(CODE, message).at(&Span::new(self.file, at))
    }

    fn one_of(&self, what: &str, name: &str, at: Range<usize>, known: &[&str]) -> Validated {
        if known.contains(&name) {
            return Ok(());
        }
        let help = (!known.is_empty()).then(|| words::suggest_or_list(name, known));
        Err(self.error(format!("there is no {what} `{name}` to use here"), at).suggest(help))
    }

    fn releases(&self) -> Validated {
        for range in &self.workload.releases {
            let ends = range.get_ref().first.zip(range.get_ref().last);
            let sound = ends.is_some_and(|(first, last)| {
                first.major == last.major && first <= last && last.minor - first.minor < MOST_MINORS
            });
            if !sound {
                let message = "a range of releases needs two ends with one major version";
                return Err(self.error(message, range.span()).with_help("write it as `1.0..1.14`"));
            }
        }
        Ok(())
    }

    fn distinct_names(&self, names: &Names<'_>) -> Validated {
        let twice = |name: &str, at| Err(self.error(format!("`{name}` is defined twice"), at));
        let workload = self.workload;
        let ids = workload.operations.iter().map(|operation| &operation.id).collect();
        let settings: Vec<_> = workload.settings.iter().map(|setting| &setting.name).collect();
        for (list, mut seen) in [(ids, BTreeSet::new()), (settings, BTreeSet::from(PLACE_NAMES))] {
            if let Some(name) = list.into_iter().find(|name| !seen.insert(name.get_ref().as_str()))
            {
                return twice(name.get_ref(), name.span());
            }
        }
        let values = workload.values.iter().map(|(name, choice)| (name, Some(choice.span())));
        let conditions = workload.conditions.iter();
        let conditions = conditions.map(|(name, when)| (name, when.0.as_ref().map(Spanned::span)));
        let clash =
            values.chain(conditions).find(|(name, _)| names.tested.contains(&name.as_str()));
        clash.map_or(Ok(()), |(name, at)| twice(name, at.unwrap_or_default()))
    }

    fn setting(&self, setting: &Setting, names: &Names<'_>) -> Validated {
        let listed = matches!(setting.kind, SettingKind::Choice | SettingKind::List);
        if listed == setting.values.is_empty() {
            let message = "a setting has `values` exactly when its `kind` is `choice` or `list`";
            return Err(self.error(message, setting.name.span()));
        }
        let mut templates = setting.arn.iter().chain(&setting.usual);
        templates.try_for_each(|it| self.template(it.get_ref(), it.span(), names))?;
        let Some(default) = &setting.default else { return Ok(()) };
        self.choice(default, names)?;
        for alternative in default.get_ref().0.iter().filter(|it| !it.value.contains('{')) {
            let at = Span::new(self.file, default.span());
            setting
                .accept(&alternative.value)
                .map_err(|error| Error { code: CODE, ..error }.at(&at))?;
        }
        Ok(())
    }

    fn when(&self, when: &When, names: &Names<'_>) -> Validated {
        let at = when.0.as_ref().map(Spanned::span).unwrap_or_default();
        for term in when.clauses().iter().flat_map(|clause| &clause.0) {
            let (name, pattern) = match term {
                Term::Versions(_) => continue,
                Term::Surely { name, pattern } => (name, Some(pattern)),
                Term::Test { name, pattern, .. } => (name, pattern.as_ref()),
            };
            self.one_of("setting or condition", name, at.clone(), &names.tested)?;
            let allowed = self.workload.setting(name).map(Setting::allowed).unwrap_or_default();
            match pattern.and_then(|pattern| pattern.as_literal()) {
                Some(value) if !allowed.is_empty() => {
                    self.one_of("value", value, at.clone(), &allowed)?
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn template(&self, template: &str, at: Range<usize>, names: &Names<'_>) -> Validated {
        parts(template).try_for_each(|part| match part {
            Part::Text(text) | Part::Hole(_, text) | Part::Name(text) if text.contains('{') => {
                Err(self.error("a `{` is not closed", at.clone()))
            }
            Part::Name(name) => self.one_of("setting or value", name, at.clone(), &names.inserted),
            Part::Text(_) | Part::Hole(..) => Ok(()),
        })
    }

    fn choice(&self, choice: &Spanned<Choice<String>>, names: &Names<'_>) -> Validated {
        choice.get_ref().0.iter().try_for_each(|alternative| {
            self.when(&alternative.when, names)?;
            self.template(&alternative.value, choice.span(), names)
        })
    }

    fn tag_set(&self, name: &str, at: Range<usize>) -> Validated {
        let sets = self.workload.tags.keys().map(String::as_str).chain([USER_TAGS]);
        self.one_of("tag set", name, at.clone(), &sets.collect::<Vec<_>>())?;
        let mut waiting = vec![name];
        for _ in 0..MOST_INCLUDED {
            let Some(set) = waiting.pop() else { return Ok(()) };
            let entries = self.workload.tags.get(set).into_iter().flatten();
            waiting.extend(entries.filter_map(|entry| entry.get_ref().from.as_deref()));
        }
        Err(self.error(format!("the tag set `{name}` includes itself, or too many others"), at))
    }

    fn tag(&self, entry: &Spanned<TagEntry>, names: &Names<'_>) -> Validated {
        let (at, entry) = (entry.span(), entry.get_ref());
        self.when(&entry.when, names)?;
        self.template(&entry.value, at.clone(), names)?;
        match (&entry.key, &entry.from) {
            (Some(key), None) => self.template(key, at, names),
            (None, Some(set)) => self.tag_set(set, at),
            _ => Err(self.error("a tag entry needs either `key` or `from`", at)),
        }
    }

    fn guard(&self, guard: &GuardEntry, names: &Names<'_>) -> Validated {
        let at = guard.phrase.span();
        if !guard.changes_something() {
            let help = "give it `resource-tags`, `request-tags`, `without`, `name` or `context`";
            return Err(self
                .error("a guard must change the workload's own request", at)
                .with_help(help));
        }
        self.when(&guard.when, names)?;
        guard.templates().try_for_each(|template| self.template(template, at.clone(), names))
    }

    fn operation(&self, operation: &Operation, names: &Names<'_>) -> Validated {
        self.when(&operation.when, names)?;
        if let Some(actor) = operation.actor {
            self.one_of("setting", actor.setting(), operation.id.span(), &names.tested)?;
        }
        operation.with.values().try_for_each(|it| self.template(it.get_ref(), it.span(), names))?;
        let groups: Vec<_> = self.workload.groups.keys().map(String::as_str).collect();
        operation.checks.iter().try_for_each(|entry| self.check(entry, &groups, names))
    }

    fn check(&self, entry: &Spanned<CheckEntry>, groups: &[&str], names: &Names<'_>) -> Validated {
        let (at, entry) = (entry.span(), entry.get_ref());
        self.when(&entry.when, names)?;
        entry.effect.iter().flat_map(|it| &it.0).try_for_each(|it| self.when(&it.when, names))?;
        match (&entry.group, &entry.action) {
            (Some(group), None) => {
                return self.one_of("group", group.get_ref(), group.span(), groups);
            }
            (None, Some(actions)) if !actions.get_ref().is_empty() => {
                let mut all = actions.get_ref().iter().chain(&entry.tag_action);
                all.try_for_each(|action| self.action(action, actions.span()))?;
            }
            _ => return Err(self.error("a check needs either `action` or `group`", at)),
        }
        if let Some(resources) = &entry.resource {
            if resources.get_ref().is_empty() {
                return Err(self.error("the list of resources is empty", resources.span()));
            }
            resources
                .get_ref()
                .iter()
                .try_for_each(|it| self.resource(it, resources.span(), names))?;
        }
        let mut sets = entry.request_tags.iter().chain(&entry.resource_tags);
        sets.try_for_each(|set| self.tag_set(set.get_ref(), set.span()))?;
        let mut templates = entry.context.values().chain(&entry.grant);
        templates.try_for_each(|it| self.template(it.get_ref(), it.span(), names))
    }

    fn action(&self, action: &str, at: Range<usize>) -> Validated {
        let is_word = |word: &str| {
            !word.is_empty() && word.chars().all(|it| it.is_ascii_alphanumeric() || it == '-')
        };
        match action.split_once(':') {
            Some((service, name)) if is_word(service) && is_word(name) => Ok(()),
            _ => Err(self
                .error(format!("`{action}` is not one action"), at)
                .with_help("write it as `s3:GetObject`, without wildcards")),
        }
    }

    fn resource(&self, resource: &str, at: Range<usize>, names: &Names<'_>) -> Validated {
        let sound = match resource.split_once(':') {
            Some(("arn", _)) => Arn::parse(resource).is_some(),
            Some(_) => true,
            None => resource == "*" || resource.starts_with('{'),
        };
        if !sound {
            return Err(self
                .error(format!("`{resource}` is not a resource"), at)
                .with_help("write `*`, a whole ARN, or `SERVICE:TYPE/NAME`"));
        }
        self.template(resource, at, names)
    }

    fn symptoms(&self) -> Validated {
        let ids: Vec<_> = self.workload.operations.iter().map(Operation::id).collect();
        let settings: Vec<_> = self.workload.settings.iter().map(Setting::name).collect();
        self.workload.symptoms.iter().try_for_each(|symptom| {
            let mut operations = symptom.operations.iter();
            operations
                .try_for_each(|id| self.one_of("operation", id.get_ref(), id.span(), &ids))?;
            let mut implied = symptom.implies.iter();
            implied.try_for_each(|it| self.one_of("setting", it.get_ref(), it.span(), &settings))
        })
    }
}
