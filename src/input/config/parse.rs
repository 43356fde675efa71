//! From the text of `iamcheck.toml` to a [`Config`], with every mistake at its place.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::Deserialize;
use toml::{Spanned, Value};

use super::{
    Config, Environment, Expectation, Ignore, PathExpectation, RoleSelector, Root, WorkloadRun,
};
use crate::text::{Error, Errors, Located, Severity, SourceFile, Span, stored};

type Text = Spanned<String>;
type Values = BTreeMap<String, Spanned<Value>>;

#[derive(Deserialize, Default)]
#[serde(default, deny_unknown_fields, expecting = "a table")]
struct RawConfig {
    #[serde(rename = "version")]
    _version: i64,
    include: Vec<Text>,
    exclude: Vec<Text>,
    baseline: Option<String>,
    fetch: bool,
    environment: Vec<RawEnvironment>,
    rules: BTreeMap<Text, Level>,
    ignore: Vec<RawIgnore>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case", expecting = "an `[[environment]]` table")]
struct RawEnvironment {
    name: Text,
    paths: Option<Vec<String>>,
    #[serde(default)]
    var_files: Vec<String>,
    #[serde(default)]
    vars: Values,
    cluster: Option<String>,
    region: Option<String>,
    account: Option<Spanned<Value>>,
    partition: Option<String>,
    #[serde(default)]
    scp: Vec<Vec<String>>,
    #[serde(default)]
    rcp: Vec<Vec<String>>,
    #[serde(default)]
    workload: Vec<RawWorkload>,
    #[serde(default)]
    expect: Vec<Spanned<RawExpectation>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "an `[[environment.workload]]` table")]
struct RawWorkload {
    name: Text,
    role: Option<Text>,
    #[serde(default)]
    policies: Vec<String>,
    #[serde(default)]
    set: Values,
    #[serde(default)]
    tags: Values,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "an `[[environment.expect]]` table")]
struct RawExpectation {
    role: Option<Text>,
    #[serde(default)]
    policies: Vec<String>,
    can: Option<Spanned<RawAccess>>,
    cannot: Option<Spanned<RawAccess>>,
    #[serde(rename = "cannot-reach")]
    cannot_reach: Option<Spanned<RawGoal>>,
    #[serde(rename = "service-account")]
    service_account: Option<Text>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table with `action` and `resource`, or `admin = true`")]
struct RawGoal {
    action: Option<String>,
    resource: Option<String>,
    #[serde(default)]
    admin: bool,
    #[serde(default)]
    context: Values,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table with `action` and `resource`")]
struct RawAccess {
    action: String,
    resource: Option<String>,
    #[serde(default)]
    context: Values,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "an `[[ignore]]` table")]
struct RawIgnore {
    rule: Text,
    file: Option<Text>,
    sid: Option<String>,
    reason: Option<String>,
}

#[derive(Deserialize, Clone, Copy)]
#[serde(rename_all = "lowercase")]
enum Level {
    Error,
    Warning,
    Note,
    Off,
}

impl Level {
    fn severity(self) -> Option<Severity> {
        match self {
            Self::Error => Some(Severity::Error),
            Self::Warning => Some(Severity::Warning),
            Self::Note => Some(Severity::Note),
            Self::Off => None,
        }
    }
}

impl Config {
    /// Rule ids are not checked here, as the rules are not known.
    pub fn parse(file: &Arc<SourceFile>) -> Result<Self, Errors> {
        let raw: RawConfig = stored::read(file)?;
        let root = Root::new(file.path().and_then(Path::parent).unwrap_or(Path::new("")));
        let mut reader = Reader { file, root: &root, errors: Vec::new() };
        let rules = raw.rules.iter().map(|(id, level)| (reader.located(id), level.severity()));
        let config = Self {
            file: Some(Arc::clone(file)),
            rules: rules.collect(),
            include: reader.globs(&raw.include),
            exclude: reader.globs(&raw.exclude),
            baseline: raw.baseline.map(|path| root.resolve(&path)),
            fetch: raw.fetch,
            environments: reader.environments(raw.environment),
            ignores: raw.ignore.into_iter().map(|raw| reader.ignore(raw)).collect(),
            root: root.clone(),
        };
        Errors::check(reader.errors).map(|()| config)
    }
}

struct Reader<'a> {
    file: &'a Arc<SourceFile>,
    root: &'a Root,
    errors: Vec<Error>,
}

impl Reader<'_> {
    fn fail(&mut self, message: impl Into<String>, range: Range<usize>) {
        self.errors.push(Error::new(stored::CODE, message).at(&Span::new(self.file, range)));
    }

    fn located(&self, text: &Text) -> Located<String> {
        Located { value: text.get_ref().clone(), span: Span::new(self.file, text.span()) }
    }

    fn paths(&self, stored: &[String]) -> Vec<PathBuf> {
        stored.iter().map(|path| self.root.resolve(path)).collect()
    }

    fn glob(&mut self, text: &Text) -> Option<(String, globset::GlobMatcher)> {
        let pattern = text.get_ref().trim_start_matches("./");
        match globset::GlobBuilder::new(pattern).literal_separator(true).build() {
            Ok(glob) => Some((pattern.to_owned(), glob.compile_matcher())),
            Err(error) => {
                self.fail(format!("`{pattern}` is not a glob: {}", error.kind()), text.span());
                None
            }
        }
    }

    fn globs(&mut self, texts: &[Text]) -> Vec<String> {
        texts.iter().filter_map(|text| Some(self.glob(text)?.0)).collect()
    }

    fn environments(&mut self, raws: Vec<RawEnvironment>) -> Vec<Environment> {
        let (mut environments, mut names) = (Vec::new(), std::collections::HashSet::new());
        for raw in raws {
            if !names.insert(raw.name.get_ref().clone()) {
                self.fail(format!("two environments are named `{}`", raw.name), raw.name.span());
            }
            environments.push(self.environment(raw));
        }
        environments
    }

    fn environment(&mut self, raw: RawEnvironment) -> Environment {
        let vars = raw.vars.iter().map(|(name, value)| (name.clone(), plain(value.get_ref())));
        Environment {
            name: self.located(&raw.name),
            paths: self.paths(&raw.paths.unwrap_or_else(|| vec![".".to_owned()])),
            var_files: self.paths(&raw.var_files),
            vars: vars.collect(),
            cluster: raw.cluster,
            region: raw.region,
            account: raw.account.map(|account| self.account(&account)),
            partition: raw.partition,
            scp: raw.scp.iter().map(|level| self.paths(level)).collect(),
            rcp: raw.rcp.iter().map(|level| self.paths(level)).collect(),
            workloads: raw.workload.into_iter().map(|raw| self.workload(raw)).collect(),
            expectations: raw.expect.iter().flat_map(|raw| self.expectations(raw)).collect(),
        }
    }

    fn account(&mut self, value: &Spanned<Value>) -> String {
        let id = plain(value.get_ref());
        if id.len() != 12 || !id.bytes().all(|byte| byte.is_ascii_digit()) {
            self.fail("an account id is 12 digits", value.span());
        }
        id
    }

    fn subject(&mut self, role: Option<&Text>, policies: &[String]) -> RoleSelector {
        if let Some(role) = role.filter(|_| !policies.is_empty()) {
            self.fail("give `role` or `policies`, not both", role.span());
        }
        RoleSelector { role: role.map(|role| self.located(role)), policies: self.paths(policies) }
    }

    fn workload(&mut self, raw: RawWorkload) -> WorkloadRun {
        let mut name = self.located(&raw.name);
        if name.value.ends_with(".toml") {
            name.value = self.root.resolve(&name.value).display().to_string();
        }
        let settings = raw.set.iter().map(|(key, value)| {
            let span = Span::new(self.file, value.span());
            (key.clone(), Located { value: each(value.get_ref()).join(","), span })
        });
        let tags = raw.tags.iter().map(|(key, value)| (key.clone(), plain(value.get_ref())));
        let (settings, tags) = (settings.collect(), tags.collect());
        WorkloadRun {
            name,
            settings,
            tags,
            subject: self.subject(raw.role.as_ref(), &raw.policies),
        }
    }

    fn expectations(&mut self, table: &Spanned<RawExpectation>) -> Vec<Expectation> {
        let raw = table.get_ref();
        if raw.can.is_none() && raw.cannot.is_none() && raw.cannot_reach.is_none() {
            self.fail("an expectation needs `can`, `cannot` or `cannot-reach`", table.span());
        }
        if let Some(name) = &raw.service_account
            && (raw.can.is_some()
                || raw.cannot.is_some()
                || raw.role.is_some()
                || !raw.policies.is_empty())
        {
            self.fail("`service-account` goes with `cannot-reach` alone", name.span());
        }
        let subject = self.subject(raw.role.as_ref(), &raw.policies);
        let by_path = raw.cannot_reach.as_ref().map(|goal| self.by_path(raw, goal, &subject));
        let stated = [(true, &raw.can), (false, &raw.cannot)].into_iter();
        let expectations = stated.filter_map(|(can, access)| {
            let (range, access) = access.as_ref().map(|it| (it.span(), it.get_ref()))?;
            let context = access.context.iter().map(|(key, it)| (key.clone(), each(it.get_ref())));
            Some(Expectation {
                subject: subject.clone(),
                can,
                action: access.action.clone(),
                resource: access.resource.clone(),
                context: context.collect(),
                by_path: None,
                span: Span::new(self.file, range),
            })
        });
        expectations.chain(by_path).collect()
    }

    fn by_path(
        &mut self,
        raw: &RawExpectation,
        goal: &Spanned<RawGoal>,
        subject: &RoleSelector,
    ) -> Expectation {
        let RawGoal { action, resource, admin, context } = goal.get_ref();
        if *admin == action.is_some() || (*admin && resource.is_some()) {
            self.fail(
                "`cannot-reach` takes `action` and `resource`, or else `admin = true`",
                goal.span(),
            );
        }
        let service_account = raw.service_account.as_ref().map(|name| self.located(name));
        Expectation {
            subject: subject.clone(),
            can: false,
            action: action.clone().unwrap_or_default(),
            resource: resource.clone(),
            context: context
                .iter()
                .map(|(key, values)| (key.clone(), each(values.get_ref())))
                .collect(),
            by_path: Some(PathExpectation { is_admin: *admin, service_account }),
            span: Span::new(self.file, goal.span()),
        }
    }

    fn ignore(&mut self, raw: RawIgnore) -> Ignore {
        let file = raw.file.and_then(|file| self.glob(&file));
        Ignore { rule: self.located(&raw.rule), file, sid: raw.sid, reason: raw.reason }
    }
}

/// A value as it would be typed after `--var K=`.
fn plain(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Datetime(instant) => instant.to_string(),
        other => serde_json::to_string(other).unwrap_or_default(),
    }
}

fn each(value: &Value) -> Vec<String> {
    value.as_array().map_or_else(|| vec![plain(value)], |items| items.iter().map(plain).collect())
}
