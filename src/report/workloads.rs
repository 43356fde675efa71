//! The list of workloads, and the description of one.

use serde::Serialize;

use super::json::SCHEMA;
use super::markdown;
use crate::text::{Error, words};
use crate::workload::{Deployment, Operation, Plan, ReleaseNote, Selection, Setting, Workload};

const WIDTH: usize = 100;

#[derive(Serialize)]
pub struct Summary<'a> {
    name: &'a str,
    description: &'a str,
    versions: Vec<String>,
    #[serde(skip)]
    span_of_versions: String,
}

impl<'a> Summary<'a> {
    pub fn new(workload: &'a Workload) -> Self {
        let versions: Vec<_> = workload.minors().iter().map(ToString::to_string).collect();
        let span_of_versions = match versions.as_slice() {
            [first, .., last] => format!("{first} to {last}"),
            few => few.concat(),
        };
        Self {
            name: &workload.name,
            description: &workload.description,
            versions,
            span_of_versions,
        }
    }
}

pub fn list_text(summaries: &[Summary<'_>]) -> String {
    let width = summaries.iter().map(|summary| summary.name.len()).max().unwrap_or(0);
    let rows = summaries.iter().map(|Summary { name, description, span_of_versions, .. }| {
        format!("{name:width$}  {span_of_versions:12}  {description}\n")
    });
    rows.collect::<String>()
        + "\n`iamcheck workloads NAME` shows a workload's settings and operations\n"
}

pub fn list_json(summaries: &[Summary<'_>]) -> serde_json::Value {
    serde_json::json!({ "schema": SCHEMA, "workloads": summaries })
}

pub fn list_markdown(summaries: &[Summary<'_>]) -> String {
    let rows = summaries.iter().map(|it| {
        [markdown::code(it.name), it.span_of_versions.clone(), markdown::text(it.description)]
    });
    table(["Workload", "Versions", "What it is"], rows)
}

#[derive(Serialize)]
pub struct Description<'a> {
    schema: u32,
    #[serde(flatten)]
    summary: Summary<'a>,
    /// The version that the defaults and the operations are for.
    version: Option<String>,
    notes: &'a [String],
    settings: Vec<SettingRow<'a>>,
    operations: Vec<OperationRow<'a>>,
    changes: Vec<ChangeRow<'a>>,
}

#[derive(Serialize)]
struct ChangeRow<'a> {
    version: String,
    about: &'a [String],
    text: &'a str,
}

#[derive(Serialize)]
struct SettingRow<'a> {
    name: &'a str,
    description: &'a str,
    default: Option<String>,
    values: Vec<&'a str>,
}

#[derive(Serialize)]
struct OperationRow<'a> {
    id: &'a str,
    phrase: &'a str,
    effect: &'static str,
    symptom: Option<&'a str>,
    source: Option<&'a str>,
    /// Those checked with the default settings.
    actions: Vec<String>,
    /// Those checked only with other settings, or as a note.
    optional_actions: Vec<String>,
}

impl<'a> Description<'a> {
    pub fn new(selection: &'a Selection) -> Result<Self, Error> {
        let workload = &*selection.workload;
        let version = selection.versions.last().copied().or_else(|| workload.newest());
        let plan =
            |settings| workload.plan(&Deployment { version, settings, ..Default::default() });
        let mut plans = vec![plan(Vec::new())?];
        for setting in &workload.settings {
            for value in setting.values_to_try() {
                plans.push(plan(vec![(setting.name().to_owned(), value)])?);
            }
        }
        let usual = &plans[0];
        let settings = workload.settings.iter().map(|setting| SettingRow::new(setting, usual));
        let service_account = usual.service_account.clone().map(|default| SettingRow {
            name: "service-account",
            description: "the pod's service account, as `NAMESPACE/NAME`",
            default: Some(default),
            values: Vec::new(),
        });
        let change = |it: &'a ReleaseNote| ChangeRow {
            version: it.version.to_string(),
            about: &it.about,
            text: &it.text,
        };
        Ok(Self {
            schema: SCHEMA,
            changes: workload.changes.iter().map(change).collect(),
            summary: Summary::new(workload),
            version: version.map(|version| version.to_string()),
            notes: &selection.notes,
            settings: settings.chain(service_account).collect(),
            operations: workload
                .operations
                .iter()
                .filter_map(|it| OperationRow::new(it, &plans))
                .collect(),
        })
    }

    fn heading(&self) -> String {
        let name = self.summary.name;
        self.version.as_ref().map_or_else(|| name.to_owned(), |version| format!("{name} {version}"))
    }

    pub fn text(&self) -> String {
        let mut lines = vec![self.heading(), self.summary.description.to_owned()];
        lines.retain(|line| !line.is_empty());
        if self.version.is_some() {
            lines.push(format!("versions: {}", self.summary.span_of_versions));
        }
        lines.extend(self.notes.iter().map(|note| format!("note: {note}")));
        if !self.settings.is_empty() {
            lines.push("\nSettings (--set NAME=VALUE)".to_owned());
        }
        for setting in &self.settings {
            let default = setting.default.iter().map(|default| format!(" = {default}"));
            lines.push(format!("  {}{}", setting.name, default.collect::<String>()));
            lines.extend(wrapped(&setting.meaning()));
        }
        lines.push("\nOperations".to_owned());
        for operation in &self.operations {
            lines.push(format!("  {}: {} ({})", operation.id, operation.phrase, operation.effect));
            lines.extend(wrapped(&operation.actions.join(", ")));
            if !operation.optional_actions.is_empty() {
                lines.extend(wrapped(&format!(
                    "at times: {}",
                    operation.optional_actions.join(", ")
                )));
            }
        }
        if !self.changes.is_empty() {
            lines.push("\nHistory".to_owned());
        }
        for change in &self.changes {
            lines.push(format!("  {}", words::quoted_some(change.about, 2, "and")));
            lines.extend(wrapped(change.text));
        }
        words::printable(&(lines.join("\n") + "\n"))
    }

    pub fn markdown(&self) -> String {
        let codes =
            |all: &[String]| all.iter().map(|it| markdown::code(it)).collect::<Vec<_>>().join(", ");
        let settings = self.settings.iter().map(|it| {
            [markdown::code(it.name), codes(it.default.as_slice()), markdown::text(&it.meaning())]
        });
        let operations = self.operations.iter().map(|it| {
            [
                markdown::text(it.phrase),
                it.effect.to_owned(),
                codes(&it.actions),
                codes(&it.optional_actions),
            ]
        });
        let notes = self.notes.iter().map(|note| format!("Note: {}\n\n", markdown::text(note)));
        format!(
            "## {}\n\n{}\n\n{}{}\n{}",
            markdown::text(&self.heading()),
            markdown::text(self.summary.description),
            notes.collect::<String>(),
            table(["Setting", "Default", "Meaning"], settings),
            table(["Operation", "Effect of a deny", "Actions", "At times"], operations),
        )
    }
}

impl<'a> SettingRow<'a> {
    fn new(setting: &'a Setting, plan: &Plan) -> Self {
        let default = plan.defaults.iter().find(|(name, _)| name == setting.name());
        Self {
            name: setting.name(),
            description: &setting.description,
            default: default.map(|(_, value)| value.clone()),
            values: setting.allowed(),
        }
    }

    fn meaning(&self) -> String {
        match self.values.as_slice() {
            [] => self.description.to_owned(),
            values => format!("{} ({})", self.description, values.join(", ")),
        }
    }
}

impl<'a> OperationRow<'a> {
    /// `None` if no plan has the operation. The first plan has the default settings.
    fn new(operation: &'a Operation, plans: &[Plan]) -> Option<Self> {
        let (mut actions, mut optional_actions) = (Vec::new(), Vec::new());
        for (index, plan) in plans.iter().enumerate() {
            for check in plan.checks.iter().filter(|it| it.operation() == Some(operation.id())) {
                let usual = index == 0 && check.uncertain.is_none();
                let list = if usual { &mut actions } else { &mut optional_actions };
                list.push(check.request.action.clone());
            }
        }
        optional_actions.retain(|action| !actions.contains(action));
        for list in [&mut actions, &mut optional_actions] {
            list.sort();
            list.dedup();
        }
        (!actions.is_empty() || !optional_actions.is_empty()).then(|| Self {
            id: operation.id(),
            phrase: &operation.phrase,
            effect: operation.effect.name(),
            symptom: operation.symptom.as_deref(),
            source: operation.source.as_deref(),
            actions,
            optional_actions,
        })
    }
}

/// Indented lines that fit a terminal.
fn wrapped(text: &str) -> Vec<String> {
    let mut lines: Vec<String> = Vec::new();
    for word in text.split_whitespace() {
        match lines.last_mut().filter(|line| line.len() + word.len() < WIDTH) {
            Some(line) => line.extend([" ", word]),
            None => lines.push(format!("      {word}")),
        }
    }
    lines
}

fn table<const N: usize>(heads: [&str; N], rows: impl Iterator<Item = [String; N]>) -> String {
    let top = [heads.map(str::to_owned), heads.map(|_| "---".to_owned())];
    top.into_iter().chain(rows).map(|cells| format!("| {} |\n", cells.join(" | "))).collect()
}
