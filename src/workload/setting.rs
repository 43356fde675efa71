//! The settings that change what a workload asks for.

use serde::Deserialize;

use super::Workload;
use super::format::Hint;
use super::spanned::Spanned;
use super::version::{Range, Version};
use super::when::Choice;
use crate::text::hole::{self, Kind};
use crate::text::{Error, words};

/// The setting that every workload takes.
pub(super) const SERVICE_ACCOUNT: &str = "service-account";

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Setting {
    pub(super) name: Spanned<String>,
    #[serde(default)]
    pub description: String,
    #[serde(default)]
    pub kind: SettingKind,
    /// What a choice or a list may hold.
    #[serde(default)]
    pub values: Vec<String>,
    pub(super) default: Option<Spanned<Choice<String>>>,
    /// What stands before a bare name to make it an ARN.
    pub(super) arn: Option<Spanned<String>>,
    /// The program takes only a name, and fails on an ARN or a URL.
    #[serde(default)]
    pub(super) name_only: bool,
    /// The value that a new policy is written for when none is given.
    pub(super) usual: Option<Spanned<String>>,
    /// The versions that read it, if not all.
    pub(super) versions: Option<Range>,
    /// A switch that is on during an upgrade from one of these versions.
    pub(super) on_after: Option<Range>,
    #[serde(default)]
    pub(super) hints: Vec<Hint>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum SettingKind {
    #[default]
    Text,
    Number,
    Switch,
    /// One of the setting's values.
    Choice,
    /// Some of the setting's values, separated by commas.
    List,
}

impl Setting {
    pub fn name(&self) -> &str {
        self.name.get_ref()
    }

    pub fn has_default(&self) -> bool {
        self.default.is_some()
    }

    /// Whether an upgrade that starts at `version` turns this switch on.
    pub fn is_on_after(&self, version: Version) -> bool {
        self.on_after.is_some_and(|range| range.contains(version))
    }

    /// The values that it can take, where there are only a few.
    pub fn allowed(&self) -> Vec<&str> {
        match self.kind {
            SettingKind::Switch => vec!["true", "false"],
            _ => self.values.iter().map(String::as_str).collect(),
        }
    }

    /// Values that between them bring out every check that depends on this setting.
    pub fn values_to_try(&self) -> Vec<String> {
        match self.kind {
            SettingKind::Switch | SettingKind::Choice => {
                self.allowed().into_iter().map(str::to_owned).collect()
            }
            SettingKind::Text | SettingKind::Number | SettingKind::List => vec![self.in_use()],
        }
    }

    /// A value that turns the setting on, and says no more than that.
    pub(super) fn in_use(&self) -> String {
        match self.kind {
            SettingKind::Switch => "true".to_owned(),
            SettingKind::List => self.values.join(","),
            SettingKind::Choice => self.values.last().cloned().unwrap_or_default(),
            SettingKind::Text | SettingKind::Number => hole::new(Kind::Name, self.name()),
        }
    }

    /// The name in an ARN or a URL, if the program takes only a name and so would fail on `value`.
    pub fn name_in<'a>(&self, value: &'a str) -> Option<&'a str> {
        if !self.name_only || !value.contains(':') {
            return None;
        }
        value.rsplit([':', '/']).next()
    }

    /// `value` in its usual spelling, if the setting can take it.
    pub(super) fn accept(&self, value: &str) -> Result<String, Error> {
        let (name, value, allowed) = (self.name(), value.trim(), self.allowed());
        let refuse = |value: &str, help: String| {
            Error::usage(format!("`{value}` is not a value of the setting `{name}`"))
                .with_help(help)
        };
        let listed = |value: &str| {
            let found = allowed.iter().find(|it| it.eq_ignore_ascii_case(value.trim()));
            found.copied().ok_or_else(|| refuse(value, words::suggest_or_list(value, &allowed)))
        };
        match self.kind {
            SettingKind::Switch | SettingKind::Choice => listed(value).map(str::to_owned),
            SettingKind::List => {
                Ok(value.split(',').map(listed).collect::<Result<Vec<_>, _>>()?.join(","))
            }
            SettingKind::Number if value.parse::<u64>().is_err() && !hole::any_in(value) => {
                Err(refuse(value, "give a whole number".to_owned()))
            }
            SettingKind::Text if value.is_empty() => Ok("none".to_owned()),
            SettingKind::Text | SettingKind::Number => Ok(value.to_owned()),
        }
    }
}

impl Workload {
    /// A hole in a check that is named after a setting is settled by giving that setting.
    pub fn setting(&self, name: &str) -> Option<&Setting> {
        self.settings.iter().find(|setting| setting.name() == name)
    }

    /// Fails unless the workload has this setting and the setting can take this value.
    pub fn accept_setting(&self, name: &str, value: &str) -> Result<String, Error> {
        match self.setting(name) {
            Some(setting) => setting.accept(value),
            None if name == SERVICE_ACCOUNT => accept_service_account(value),
            None => {
                let names = self.settings.iter().map(Setting::name).chain([SERVICE_ACCOUNT]);
                let listed = format!("`iamcheck workloads {}` lists the settings", self.name);
                let help = words::did_you_mean(name, names).unwrap_or(listed);
                Err(Error::usage(format!("`{}` has no setting `{name}`", self.name))
                    .with_help(help))
            }
        }
    }
}

fn accept_service_account(value: &str) -> Result<String, Error> {
    match value.split('/').collect::<Vec<_>>()[..] {
        [namespace, name] if !namespace.is_empty() && !name.is_empty() => Ok(value.to_owned()),
        _ => Err(Error::usage(format!("`{value}` is not a service account"))
            .with_help("write it as `NAMESPACE/NAME`")),
    }
}
