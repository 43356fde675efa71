//! Helm releases, whether Terraform, Argo CD or Flux installs them.

use std::sync::Arc;

use super::{role_annotation, text_at, text_or_hole};
use crate::input::inventory::{Inventory, ServiceAccount, Unresolved, WorkloadFacts};
use crate::text::{Entry, Flag, Gap, Located, MappedText, Node, Value, hole, limits, yaml};
use crate::workload::{self, CLUSTER, Chart, Version, Workload};

/// The built-in workload that a chart installs.
fn installed_by(chart: &str) -> Option<Arc<Workload>> {
    let name = chart.trim_end_matches('/').rsplit('/').next()?;
    workload::built_ins_where(|entry| entry.chart == Some(name)).next()
}

fn at<'a>(values: &'a Node, path: &str) -> Option<&'a Node> {
    path.split('.').try_fold(values, Node::get)
}

/// Whether [`helm_release`] has any use for a release of `chart`.
pub fn is_known_chart(chart: &str) -> bool {
    installed_by(chart).is_some()
}

/// Adds what a release of `chart` (a name, a path or an OCI address) says, if it is a known workload's.
pub fn helm_release(
    chart: &str,
    version: Option<Located<String>>,
    namespace: Option<&str>,
    release: Option<&str>,
    values: &Node,
    inventory: &mut Inventory,
) {
    let Some(workload) = installed_by(chart) else { return };
    let Some(chart) = &workload.chart else { return };
    let span = version.as_ref().map_or(&values.span, |version| &version.span).clone();
    let mut facts = WorkloadFacts::new(&workload.name, &span);
    let version = version.and_then(exact_version);
    let tag = at(values, "image.tag").and_then(Node::located_text).and_then(exact_version);
    facts.version = tag.or_else(|| app_version(chart, version.as_ref()?));
    let version = version.and_then(|version| Version::parse(&version.value));
    read_values(chart, version, values, &mut facts, inventory);
    let account = at(values, chart.account_path.as_deref().unwrap_or("serviceAccount"));
    let name =
        account.and_then(|account| account.get("name")).filter(|name| name.text() != Some(""));
    let name = name.map(|name| text_or_hole(name, "service account").value);
    let name = name.or_else(|| chart.account_name.clone()).unwrap_or_else(|| {
        let base = chart.base_name.as_ref().unwrap_or(&chart.name);
        full_name(values, release.unwrap_or(&chart.name), base)
    });
    let namespace = namespace.unwrap_or("default").to_owned();
    facts.settings.push((
        "service-account".to_owned(),
        Located { value: format!("{namespace}/{name}"), span },
    ));
    // A chart that does not annotate the account leaves what eksctl or an add-on has put there.
    if let Some(role) = role_annotation(account.and_then(|account| account.get("annotations"))) {
        let span = role.span.clone();
        inventory.cluster.service_accounts.push(ServiceAccount {
            namespace,
            name,
            role_arn: Some(role),
            span,
        });
    }
    inventory.cluster.workloads.push(facts);
}

fn app_version(chart: &Chart, version: &Located<String>) -> Option<Located<String>> {
    let value = chart.app_version(Version::parse(&version.value)?)?;
    Some(Located { value, span: version.span.clone() })
}

/// Helm's convention for naming a release's objects.
fn full_name(values: &Node, release: &str, chart: &str) -> String {
    let given = |key| values.text_at(key).filter(|name| !name.is_empty());
    let chart = given("nameOverride").unwrap_or(chart);
    match given("fullnameOverride") {
        Some(name) => name.to_owned(),
        None if release.contains(chart) => release.to_owned(),
        None => format!("{release}-{chart}"),
    }
}

/// `1.8.1` from `v1.8.1`, and `1.8` from `1.8.x` or `~1.8.0`. A wider range names no version.
pub fn exact_version(Located { value, span }: Located<String>) -> Option<Located<String>> {
    let text = value.trim().trim_start_matches(['=', '~', 'v', ' ']);
    let is_number =
        |part: &&str| !part.is_empty() && part.bytes().all(|byte| byte.is_ascii_digit());
    let most = if value.starts_with('~') { 2 } else { 3 };
    let parts: Vec<_> = text.split(['.', '-', '+']).take_while(is_number).take(most).collect();
    (parts.len() >= 2).then(|| Located { value: parts.join("."), span })
}

fn read_values(
    chart: &Chart,
    version: Option<Version>,
    values: &Node,
    facts: &mut WorkloadFacts,
    inventory: &mut Inventory,
) {
    for value in chart.values(version) {
        let mut tables = chart.under.iter().filter_map(|path| at(values, path)).chain([values]);
        let node = tables.find_map(|table| at(table, &value.path));
        let Some(node) = node.filter(|node| node.text() != Some("")) else { continue };
        let (setting, mut given) = (value.setting.get_ref(), text_or_hole(node, &value.path));
        if setting == CLUSTER {
            inventory.cluster.name = inventory.cluster.name.take().or(node.located_text());
            continue;
        }
        if value.negated {
            if hole::any_in(&given.value) {
                continue;
            }
            given.value = (given.value != "true").to_string();
        }
        facts.settings.push((setting.clone(), given));
    }
}

/// A values file does not name its chart, but it has one of the chart's marks and a setting beside it.
pub fn owner_of_values(values: &Node) -> Option<Arc<Workload>> {
    let mut marked = workload::built_ins_where(|entry| {
        entry.values_marks.iter().any(|mark| at(values, mark).is_some())
    });
    let has_a_setting = |chart: &Chart| {
        let marks = chart.values_marks.iter().filter(|mark| at(values, mark).is_some());
        let mut tables = marks.filter_map(|mark| {
            mark.rsplit_once('.').map_or(Some(values), |(table, _)| at(values, table))
        });
        tables.any(|table| {
            let mut settings =
                chart.values(None).filter(|value| value.setting.get_ref() != CLUSTER);
            settings.any(|value| at(table, &value.path).is_some())
        })
    };
    marked.find(|workload| workload.chart.as_ref().is_some_and(has_a_setting))
}

/// Nor does it name its namespace, so it says nothing about the service account.
pub fn values_file(values: &Node, inventory: &mut Inventory) {
    let Some(workload) = owner_of_values(values) else { return };
    let Some(chart) = &workload.chart else { return };
    let mut facts = WorkloadFacts::new(&workload.name, &values.span);
    read_values(chart, None, values, &mut facts, inventory);
    inventory.cluster.workloads.push(facts);
}

/// Where Flux keeps the version of a chart that a release names by `chartRef`.
pub fn flux_oci_repository(object: &Node, inventory: &mut Inventory) {
    let Some(workload) = text_at(object, &["spec", "url"]).and_then(installed_by) else { return };
    let version =
        ["tag", "semver"].iter().find_map(|key| object.dig(&["spec", "ref", key])?.located_text());
    let both = workload.chart.as_ref().zip(version.and_then(exact_version));
    if let Some(version) = both.and_then(|(chart, version)| app_version(chart, &version)) {
        let facts = WorkloadFacts::new(&workload.name, &version.span);
        inventory.cluster.workloads.push(WorkloadFacts { version: Some(version), ..facts });
    }
}

pub fn argo_application_set(object: &Node, inventory: &mut Inventory) {
    object
        .dig(&["spec", "template"])
        .into_iter()
        .for_each(|template| argo_application(template, inventory));
}

pub fn argo_application(object: &Node, inventory: &mut Inventory) {
    let Some(spec) = object.get("spec") else { return };
    for source in spec.get("source").into_iter().chain(spec.items_at("sources")) {
        let registry = source.text_at("repoURL").filter(|url| url.starts_with("oci://"));
        let Some(chart) = source.text_at("chart").or(registry) else { continue };
        let helm = source.get("helm").unwrap_or(source);
        let mut values = helm
            .get("valuesObject")
            .cloned()
            .or_else(|| embedded_values(helm.get("values")?, inventory));
        let values = values.get_or_insert_with(|| Node::new(Value::Map(Vec::new()), &source.span));
        for parameter in helm.items_at("parameters") {
            if let Some((name, value)) = parameter.text_at("name").zip(parameter.get("value")) {
                set_value(values, name, value.clone());
            }
        }
        disclose_unfollowed(chart, helm, "valueFiles", inventory);
        let version = source.get("targetRevision").and_then(Node::located_text);
        let release = helm.text_at("releaseName").or(text_at(object, &["metadata", "name"]));
        helm_release(
            chart,
            version,
            text_at(spec, &["destination", "namespace"]),
            release,
            values,
            inventory,
        );
    }
}

pub fn flux_release(object: &Node, inventory: &mut Inventory) {
    let Some(spec) = object.get("spec") else { return };
    let chart = text_at(spec, &["chart", "spec", "chart"]).or(text_at(spec, &["chartRef", "name"]));
    let version = spec.dig(&["chart", "spec", "version"]).and_then(Node::located_text);
    let (name, target) = (
        text_at(object, &["metadata", "name"]).unwrap_or_default(),
        spec.text_at("targetNamespace"),
    );
    let usual = target.map_or_else(|| name.to_owned(), |namespace| format!("{namespace}-{name}"));
    let release = spec.text_at("releaseName").unwrap_or(&usual);
    let namespace = target.or(text_at(object, &["metadata", "namespace"]));
    disclose_unfollowed(chart.unwrap_or_default(), spec, "valuesFrom", inventory);
    let none = Node::new(Value::Null, &spec.span);
    helm_release(
        chart.unwrap_or_default(),
        version,
        namespace,
        Some(release),
        spec.get("values").unwrap_or(&none),
        inventory,
    );
}

fn disclose_unfollowed(chart: &str, holder: &Node, field: &str, inventory: &mut Inventory) {
    let entry = holder.entry(field).filter(|entry| !entry.value.items().is_empty());
    if let Some(entry) = entry.filter(|_| is_known_chart(chart)) {
        inventory.assumptions.push(Flag::Settings.overrides(format!("`{field}` at {} is not followed, so the release has only the values that the inputs show",
            entry.key_span
        )));
    }
}

fn embedded_values(text: &Node, inventory: &mut Inventory) -> Option<Node> {
    let parsed = yaml::parse_mapped(&MappedText::align(text.text()?, &text.span));
    let unread = |message: String| {
        Unresolved::new(Gap::new(format!("the Helm values cannot be read: {message}"), &text.span))
    };
    parsed.map_err(|error| inventory.unresolved.push(unread(error.message))).ok()?.pop()
}

/// Does what `--set PATH=VALUE` does. `\.` in the path is a dot inside a key.
pub fn set_value(values: &mut Node, path: &str, value: Node) {
    let span = value.span.clone();
    let escaped = path.replace("\\.", "\0");
    let mut node = values;
    for key in escaped.split('.').take(limits::NESTING).map(|key| key.replace('\0', ".")) {
        if !matches!(node.value, Value::Map(_)) {
            node.value = Value::Map(Vec::new());
        }
        let Value::Map(entries) = &mut node.value else { return };
        let position = entries.iter().rposition(|entry| entry.key == key).unwrap_or_else(|| {
            entries.push(Entry {
                key,
                key_span: span.clone(),
                value: Node::new(Value::Null, &span),
            });
            entries.len() - 1
        });
        node = &mut entries[position].value;
    }
    *node = value;
}
