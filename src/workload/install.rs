//! How a workload is installed: by a Helm chart, or as an EKS add-on.

use serde::Deserialize;

use super::spanned::Spanned;
use super::version::{Range, Version};

/// In place of a setting, for the value that names the cluster.
pub const CLUSTER: &str = "cluster";

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Chart {
    pub name: String,
    /// Where the values describe the service account, if not at `serviceAccount`.
    pub account_path: Option<String>,
    /// The service account's name, if it does not follow the release's.
    pub account_name: Option<String>,
    /// What stands for the chart in the names of a release's objects, if not its name.
    pub base_name: Option<String>,
    #[serde(default)]
    app_version: Vec<AppVersion>,
    /// Paths that show a lone values file to be this chart's.
    #[serde(default)]
    pub values_marks: Vec<String>,
    /// Where each value is looked for, before the top of the values.
    #[serde(default)]
    pub under: Vec<String>,
    #[serde(default)]
    pub(super) values: Vec<ChartValue>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
struct AppVersion {
    charts: Option<Range>,
    value: String,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ChartValue {
    charts: Option<Range>,
    pub path: String,
    pub setting: Spanned<String>,
    /// The setting is a switch that this value turns off.
    #[serde(default)]
    pub negated: bool,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Addon {
    /// Only `build.rs` reads it.
    #[serde(rename = "name")]
    pub(super) _name: String,
    /// In `kube-system`.
    pub service_account: String,
    /// The AWS managed policy that eksctl gives it, with its path.
    pub eksctl_policy: Option<String>,
}

impl Chart {
    /// The version of the program in this version of the chart, if the one tells the other.
    pub fn app_version(&self, chart: Version) -> Option<String> {
        let mut rules = self.app_version.iter();
        let rule = rules.find(|rule| rule.charts.is_none_or(|range| range.contains(chart)))?;
        let text = rule.value.replace("{version}", &chart.to_string());
        Some(text.replace("{minor}", &chart.minor.to_string()))
    }

    /// The values that this version of the chart reads. All of them, if the version is not known.
    pub fn values(&self, chart: Option<Version>) -> impl Iterator<Item = &ChartValue> {
        self.values.iter().filter(move |value| {
            value.charts.zip(chart).is_none_or(|(range, chart)| range.contains(chart))
        })
    }
}
