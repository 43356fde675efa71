//! Helm releases, whether Terraform, Argo CD, Flux or a script installs them.

use std::sync::Arc;

use super::settings::Given;
use super::values::{at, may_hide};
use super::{POD_IDENTITY_AGENT, objects, role_annotation, text_or_hole, versions};
use crate::input::inventory::{Inventory, Release, ServiceAccount, WorkloadFacts};
use crate::text::{Located, Node, Span, hole};
use crate::workload::{self, CLUSTER, Chart, Version, Workload};

/// Kubernetes takes no longer name.
const LONGEST_NAME: usize = 63;

pub struct HelmRelease {
    /// A name, a path or an address.
    pub chart: String,
    /// The chart's version, or a constraint on it.
    pub version: Option<Located<String>>,
    pub namespace: Option<String>,
    pub name: Option<String>,
    pub values: Node,
    /// No source of values was left unread.
    pub has_all_values: bool,
    pub span: Span,
}

/// The chart's name, and the version that an archive's name or an OCI tag adds to it.
fn name_and_version(chart: &str) -> (&str, Option<&str>) {
    let last = chart.trim_end_matches('/').rsplit('/').next().unwrap_or(chart);
    let parts = match last.strip_suffix(".tgz") {
        Some(archive) => archive.rsplit_once('-'),
        None => last.split_once(':'),
    };
    parts.map_or((last, None), |(name, version)| (name, Some(version)))
}

/// The built-in workload that a chart installs.
pub(super) fn installed_by(chart: &str) -> Option<Arc<Workload>> {
    let (name, _) = name_and_version(chart);
    workload::built_ins_where(|entry| entry.charts.contains(&name)).next()
}

/// Whether a release of `chart` says anything about a workload.
pub fn is_known_chart(chart: &str) -> bool {
    name_and_version(chart).0 == POD_IDENTITY_AGENT || installed_by(chart).is_some()
}

impl HelmRelease {
    pub fn add_to(&self, inventory: &mut Inventory) {
        let (name, in_name) = name_and_version(&self.chart);
        let here = |text: &str| Located { value: text.to_owned(), span: self.span.clone() };
        if name == POD_IDENTITY_AGENT {
            inventory.cluster.addons.push(here(name));
        }
        let Some(workload) = installed_by(name) else { return };
        let Some(chart) = &workload.chart else { return };
        let version = self.version.clone().or(in_name.map(here));
        let span = version.as_ref().map_or(&self.span, |version| &version.span).clone();
        let mut facts = WorkloadFacts::new(&workload.name, &span);
        versions::of_release(chart, version.as_ref(), &self.values, &mut facts);
        let version = version.and_then(versions::exact_version);
        let version = version.and_then(|version| Version::parse(&version.value));

        let mut given = Given::of_values(chart, version, &self.values);
        let path = chart.account_path.as_deref().unwrap_or("serviceAccount");
        given.is_complete &=
            self.has_all_values && !may_hide(&self.values, &format!("{path}.name"));
        let cluster = given.add_settings(&mut facts, inventory);
        given.add_unset(&mut facts);

        let (name, role_arn) = self.service_account(chart, at(&self.values, path));
        let namespace = self.namespace.clone().unwrap_or_else(|| "default".to_owned());
        let account = Located { value: format!("{namespace}/{name}"), span };
        facts.settings.push(("service-account".to_owned(), account));
        facts.release = Some(Release {
            cluster,
            role_arn: role_arn.as_ref().map(|role| role.value.clone()),
            has_all_values: given.is_complete,
            host_network: self.values.text_at("hostNetwork") == Some("true"),
        });
        // A chart that does not annotate the account leaves what eksctl or an add-on has put there.
        if let Some(role) = role_arn {
            let span = role.span.clone();
            let account = ServiceAccount { namespace, name, role_arn: Some(role), span };
            inventory.cluster.service_accounts.push(account);
        }
        inventory.cluster.workloads.push(facts);
        inventory.cluster.workloads.extend(objects::in_values(&workload, &self.values));
    }

    /// The account's name, and the role that the chart annotates it with.
    fn service_account(
        &self,
        chart: &Chart,
        account: Option<&Node>,
    ) -> (String, Option<Located<String>>) {
        let field = |key| account?.get(key).filter(|node| node.text() != Some(""));
        let name = field("name").map(|name| text_or_hole(name, "service account").value);
        let name = name.or_else(|| chart.account_name.clone());
        let create = field("create").map(|switch| text_or_hole(switch, "serviceAccount.create"));
        let mut role = role_annotation(field("annotations"));
        match create {
            Some(create) if create.value == "false" => {
                return (name.unwrap_or_else(|| "default".to_owned()), None);
            }
            // The annotation is written only if the account is.
            Some(create) if hole::any_in(&create.value) && role.is_some() => role = Some(create),
            _ => {}
        }
        (name.unwrap_or_else(|| self.full_name(chart) + &chart.account_suffix), role)
    }

    /// Helm's convention for naming a release's objects.
    fn full_name(&self, chart: &Chart) -> String {
        let given = |key| {
            let node = self.values.get(key).filter(|name| name.text() != Some(""))?;
            Some(text_or_hole(node, key).value)
        };
        let own = name_and_version(&self.chart).0.to_owned();
        let release = self.name.as_ref().unwrap_or(&own);
        let base = given("nameOverride");
        let base = base.as_ref().or(chart.base_name.as_ref()).unwrap_or(&own);
        let is_enough =
            if chart.always_adds_base_name { release == base } else { release.contains(base) };
        let name = match given("fullnameOverride").or_else(|| chart.full_name.clone()) {
            Some(name) => name,
            None if is_enough => release.clone(),
            None => format!("{release}-{base}"),
        };
        match name.get(..LONGEST_NAME) {
            Some(start) if name.is_ascii() => start.trim_end_matches('-').to_owned(),
            _ => name,
        }
    }
}

/// A values file does not name its chart, but it has one of the chart's marks and a setting beside it.
pub fn owner_of_values(values: &Node) -> Option<Arc<Workload>> {
    let mut marked = workload::built_ins_where(|entry| {
        entry.values_marks.iter().any(|mark| at(values, mark).is_some())
    });
    let has_a_setting = |chart: &Chart| {
        let settings = chart.values(None).filter(|value| value.setting.get_ref() != CLUSTER);
        settings.filter_map(|value| value.path.as_ref()).any(|path| at(values, path).is_some())
    };
    marked.find(|workload| {
        workload.chart.as_ref().is_some_and(has_a_setting)
            || !objects::in_values(workload, values).is_empty()
    })
}

/// Nor does it name its namespace, so it says nothing about the service account.
pub fn values_file(values: &Node, inventory: &mut Inventory) {
    let Some(workload) = owner_of_values(values) else { return };
    let Some(chart) = &workload.chart else { return };
    let mut facts = WorkloadFacts::new(&workload.name, &values.span);
    Given::of_values(chart, None, values).add_settings(&mut facts, inventory);
    inventory.cluster.workloads.push(facts);
    inventory.cluster.workloads.extend(objects::in_values(&workload, values));
}
