//! Helm releases, whether Terraform, Argo CD or Flux installs them.

use super::{role_annotation, text_at, text_or_hole};
use crate::input::inventory::{Inventory, ServiceAccount, Unresolved, WorkloadFacts};
use crate::text::{Entry, Flag, Gap, Located, MappedText, Node, Value, hole, limits, yaml};

/// A chart, its workload, where its values describe the service account, and that account's usual name.
type Chart = (&'static str, &'static str, &'static [&'static str], &'static str);

const CHARTS: [Chart; 5] = [
    ("karpenter", "karpenter", &["serviceAccount"], "karpenter"),
    ("aws-vpc-cni", "vpc-cni", &["serviceAccount"], "aws-node"),
    ("aws-ebs-csi-driver", "ebs-csi", &["controller", "serviceAccount"], "ebs-csi-controller-sa"),
    (
        "aws-load-balancer-controller",
        "load-balancer-controller",
        &["serviceAccount"],
        "aws-load-balancer-controller",
    ),
    (
        "cluster-autoscaler",
        "cluster-autoscaler",
        &["rbac", "serviceAccount"],
        "aws-cluster-autoscaler",
    ),
];

/// Karpenter's values under `settings`, or before 0.32 under `settings.aws`, and their settings here.
const KARPENTER_VALUES: [(&str, &str); 8] = [
    ("assumeRoleARN", "assume-role"),
    ("interruptionQueue", "queue"),
    ("interruptionQueueName", "queue"),
    ("clusterEndpoint", "cluster-endpoint"),
    ("defaultInstanceProfile", "instance-profile"),
    ("eksControlPlane", "eks-control-plane"),
    ("isolatedVPC", "isolated-vpc"),
    ("enableZonalShift", "zonal-shift"),
];

fn known_chart(chart: &str) -> Option<&'static Chart> {
    let name = chart.trim_end_matches('/').rsplit('/').next()?;
    CHARTS.iter().find(|(known, ..)| *known == name)
}

/// Whether [`helm_release`] has any use for a release of `chart`.
pub fn is_known_chart(chart: &str) -> bool {
    known_chart(chart).is_some()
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
    let Some(&(chart, workload, account_path, usual_name)) = known_chart(chart) else { return };
    let span = version.as_ref().map_or(&values.span, |version| &version.span).clone();
    let mut facts = WorkloadFacts::new(workload, &span);
    facts.version = program_version(workload, version, values);
    if workload == "karpenter" {
        karpenter_settings(values, &mut facts, inventory);
    }
    let account = values.dig(account_path);
    let name =
        account.and_then(|account| account.get("name")).filter(|name| name.text() != Some(""));
    let name = name.map(|name| text_or_hole(name, "service account").value).unwrap_or_else(|| {
        match workload {
            "vpc-cni" | "ebs-csi" => usual_name.to_owned(),
            _ => full_name(values, release.unwrap_or(chart), usual_name),
        }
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

/// The image's tag, else the chart's version where that tells the program's.
fn program_version(
    workload: &str,
    chart: Option<Located<String>>,
    values: &Node,
) -> Option<Located<String>> {
    let tag = values.dig(&["image", "tag"]).and_then(Node::located_text).and_then(exact_version);
    tag.or_else(|| {
        let Located { value, span } = exact_version(chart?)?;
        let value = match (workload, value.split('.').collect::<Vec<_>>().as_slice()) {
            ("karpenter", _) => value,
            // Chart 1.N holds release 2.N. From 3.0 the numbers are the same.
            ("load-balancer-controller", ["1", minor, ..]) => format!("2.{minor}"),
            ("load-balancer-controller", _) => value,
            _ => return None,
        };
        Some(Located { value, span })
    })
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

fn karpenter_settings(values: &Node, facts: &mut WorkloadFacts, inventory: &mut Inventory) {
    let find = |key| {
        let paths: [&[&str]; 4] =
            [&["settings", key], &["settings", "aws", key], &["aws", key], &[key]];
        paths.iter().find_map(|path| values.dig(path)).filter(|node| node.text() != Some(""))
    };
    for (key, name) in KARPENTER_VALUES {
        facts.settings.extend(find(key).map(|node| (name.to_owned(), text_or_hole(node, key))));
    }
    if let Some(Located { value, span }) = find("disableDryRun")
        .and_then(Node::located_text)
        .filter(|found| !hole::any_in(&found.value))
    {
        facts
            .settings
            .push(("dry-run".to_owned(), Located { value: (value != "true").to_string(), span }));
    }
    let cluster = &mut inventory.cluster;
    cluster.name = cluster.name.take().or(find("clusterName").and_then(Node::located_text));
}

/// A values file does not name its chart, but only Karpenter's has these keys.
pub fn is_karpenter_values(values: &Node) -> bool {
    let settings = values.get("settings").map(|settings| settings.get("aws").unwrap_or(settings));
    settings.is_some_and(|settings| {
        settings.get("clusterName").is_some()
            && KARPENTER_VALUES.iter().any(|(key, _)| settings.entry(key).is_some())
    })
}

/// Nor does it name its namespace, so it says nothing about the service account.
pub fn karpenter_values(values: &Node, inventory: &mut Inventory) {
    let mut facts = WorkloadFacts::new("karpenter", &values.span);
    karpenter_settings(values, &mut facts, inventory);
    inventory.cluster.workloads.push(facts);
}

/// Where Flux keeps the version of a chart that a release names by `chartRef`.
pub fn flux_oci_repository(object: &Node, inventory: &mut Inventory) {
    let is_karpenter =
        text_at(object, &["spec", "url"]).is_some_and(|url| url.ends_with("/karpenter/karpenter"));
    let version =
        ["tag", "semver"].iter().find_map(|key| object.dig(&["spec", "ref", key])?.located_text());
    if let Some(version) = version.and_then(exact_version).filter(|_| is_karpenter) {
        let facts = WorkloadFacts::new("karpenter", &version.span);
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
