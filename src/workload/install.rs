//! How a workload is installed: by a Helm chart, or as an EKS add-on.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::constraint::{Constraint, Syntax};
use super::spanned::Spanned;
use super::version::{Range, Version};

/// In place of a setting, for the value that names the cluster.
pub const CLUSTER: &str = "cluster";

/// In place of a setting, for the values that hold the user's own tags.
pub const TAGS: &str = "tags";

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Chart {
    /// Only `build.rs` reads it.
    #[serde(rename = "name")]
    _name: String,
    /// Other charts of the same program. Only `build.rs` reads it.
    #[serde(default, rename = "other-names")]
    _other_names: Vec<String>,
    /// What follows the release's full name in that of its service account.
    #[serde(default)]
    pub account_suffix: String,
    /// Its calls are made by a DaemonSet, as those of a `host-pod` always are.
    #[serde(default)]
    pub daemon_set: bool,
    /// The arguments with which the image runs as something that makes no call, such as a webhook.
    #[serde(default)]
    pub other_commands: Vec<String>,
    /// Where the values describe the service account, if not at `serviceAccount`.
    pub account_path: Option<String>,
    /// The default of the service account's `name`, if the chart has one.
    pub account_name: Option<String>,
    /// The default of `fullnameOverride`.
    pub full_name: Option<String>,
    /// What stands for the chart in the names of a release's objects, if not its name.
    pub base_name: Option<String>,
    /// The base name is added to any other release's name, even to one that contains it.
    #[serde(default)]
    pub always_adds_base_name: bool,
    #[serde(default)]
    app_version: Vec<AppVersion>,
    /// How the names of the program's image end. Only `build.rs` reads it.
    #[serde(default, rename = "images")]
    _images: Vec<String>,
    /// The values that give the image or its tag. The first that is set wins.
    #[serde(default)]
    pub image_paths: Vec<String>,
    /// A digest that the chart ships, and that keeps its own image running whatever the tag is.
    pub digest_path: Option<String>,
    /// The values that add to the container's environment.
    #[serde(default)]
    pub env_paths: Vec<String>,
    /// The values that add to the container's arguments.
    #[serde(default)]
    pub args_paths: Vec<String>,
    /// The values that bring in settings from other objects, as `envFrom` does.
    #[serde(default)]
    pub env_from_paths: Vec<String>,
    /// The versions of the program that take settings from a ConfigMap too.
    pub reads_config_map: Option<Range>,
    /// Accepted for older files. `[[object]]` describes storage classes.
    #[serde(rename = "provisioner")]
    _provisioner: Option<String>,
    /// Paths that show a lone values file to be this chart's. Only `build.rs` reads them.
    #[serde(default, rename = "values-marks")]
    _values_marks: Vec<String>,
    #[serde(default)]
    pub(super) values: Vec<ChartValue>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
struct AppVersion {
    charts: Option<Range>,
    value: String,
}

/// The ways to give one setting. A flag wins over the environment, and that over a value.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct ChartValue {
    charts: Option<Range>,
    pub path: Option<String>,
    pub env: Option<String>,
    /// Without its dashes.
    pub flag: Option<String>,
    /// Accepted for older files. `[[object]]` describes storage classes.
    #[serde(rename = "parameter")]
    _parameter: Option<String>,
    pub setting: Spanned<String>,
    /// The setting's value when this is anything but `false`, if not the same text.
    pub if_set: Option<String>,
    /// The setting's value when this is `false`.
    pub if_false: Option<String>,
    /// The setting's value when a release leaves this out, if not the setting's default.
    pub if_unset: Option<String>,
    /// It only picks among what exists: each value is tried, and without one the policy may show one.
    #[serde(default)]
    pub filter: bool,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Addon {
    /// Only `build.rs` reads it.
    #[serde(rename = "name")]
    _name: String,
    namespace: Option<String>,
    pub service_account: String,
    /// The AWS managed policy that eksctl gives it, with its path.
    pub eksctl_policy: Option<String>,
    /// The settings that it has unless its configuration says otherwise.
    #[serde(default)]
    pub set: BTreeMap<String, String>,
}

impl Addon {
    pub fn namespace(&self) -> &str {
        self.namespace.as_deref().unwrap_or("kube-system")
    }
}

impl Chart {
    /// The version of the program in this version of the chart, if the one tells the other.
    pub fn app_version(&self, chart: Version) -> Option<String> {
        let mut rules = self.app_version.iter();
        let rule = rules.find(|rule| rule.charts.is_none_or(|range| range.contains(chart)))?;
        let text = rule.value.replace("{version}", &chart.to_string());
        let text = match chart.patch {
            Some(patch) => text.replace("{patch}", &patch.to_string()),
            None => text.replace(".{patch}", ""),
        };
        Some(text.replace("{minor}", &chart.minor.to_string()))
    }

    /// The constraint on the program that follows from one on the chart.
    pub fn app_bound(&self, constraint: &str) -> Option<String> {
        let parsed = Constraint::parse(constraint, Syntax::Helm)?;
        if matches!(&*self.app_version, [only] if only.charts.is_none() && only.value == "{version}")
        {
            return Some(constraint.to_owned());
        }
        let mut charts = Vec::new();
        for major in 0..10 {
            charts.extend((0..100).map(|minor| Version { major, minor, patch: None }));
        }
        let mut admitted = Vec::new();
        for chart in parsed.releases(&charts) {
            admitted.extend(self.app_version(chart).as_deref().and_then(Version::parse));
        }
        let (first, last) = admitted.iter().min().zip(admitted.iter().max())?;
        Some(format!(">={} <={last}", first.without_patch()))
    }

    /// The values that this version of the chart reads. All of them, if the version is not known.
    pub fn values(&self, chart: Option<Version>) -> impl Iterator<Item = &ChartValue> {
        self.values.iter().filter(move |value| {
            value.charts.zip(chart).is_none_or(|(range, chart)| range.contains(chart))
        })
    }
}
