//! Karpenter's node classes and node pools, in every API version.

use super::{text_at, text_or_hole};
use crate::input::inventory::{HopLimit, Inventory, Settings, WorkloadFacts};
use crate::text::{Located, Node, Span, Value, hole};

const SPEC_SETTINGS: [(&[&str], &str); 8] = [
    (&["role"], "node-role"),
    (&["instanceProfile"], "instance-profile"),
    (&["amiFamily"], "ami-family"),
    (&["launchTemplate"], "launch-template"),
    (&["associatePublicIPAddress"], "public-ip"),
    (&["metadataOptions", "httpEndpoint"], "http-endpoint"),
    (&["metadataOptions", "httpTokens"], "http-tokens"),
    (&["metadataOptions", "httpPutResponseHopLimit"], "hop-limit"),
];

const ALIAS_FAMILIES: [&str; 6] =
    ["al2", "al2023", "bottlerocket", "windows2019", "windows2022", "windows2025"];

/// Each one is a run of its own, so a longer list leaves the type open.
const MOST_INSTANCE_TYPES: usize = 12;

const VOLUME_SETTINGS: [(&str, &str); 4] = [
    ("encrypted", "volume-encrypted"),
    ("volumeType", "volume-type"),
    ("kmsKeyID", "kms-key"),
    ("snapshotID", "snapshot"),
];

/// A selector's field without `Terms`, and the type of resource that it selects.
const SELECTORS: [(&str, &str); 4] = [
    ("subnetSelector", "subnet"),
    ("securityGroupSelector", "security-group"),
    ("amiSelector", "image"),
    ("capacityReservationSelector", "capacity-reservation"),
];

fn set(facts: &mut WorkloadFacts, name: &str, value: impl Into<String>, span: &Span) {
    facts.settings.push((name.to_owned(), Located { value: value.into(), span: span.clone() }));
}

fn copy(facts: &mut WorkloadFacts, name: &str, node: Option<&Node>) {
    facts.settings.extend(node.map(|node| (name.to_owned(), text_or_hole(node, name))));
}

/// Adds alternatives beside those that there are. The two show in different checks, so each needs one turn.
fn vary(facts: &mut WorkloadFacts, others: Vec<Settings>) {
    let earlier = std::mem::take(&mut facts.alternatives);
    for turn in 0..earlier.len().max(others.len()) {
        let taken = [&earlier, &others].map(|all| all.get(turn).or(all.first()));
        facts.alternatives.push(taken.into_iter().flatten().flatten().cloned().collect());
    }
}

fn only(name: &str, node: &Node) -> Settings {
    vec![(name.to_owned(), text_or_hole(node, name))]
}

/// An `EC2NodeClass` or an `AWSNodeTemplate`.
pub fn node_class(object: &Node, inventory: &mut Inventory) {
    let Some((name, spec)) = object.dig(&["metadata", "name"]).zip(object.get("spec")) else {
        return;
    };
    let mut facts = WorkloadFacts::new("karpenter", &name.span);
    facts.variant = Some(text_or_hole(name, "node-class").value);
    copy(&mut facts, "node-class", Some(name));
    launch_settings(spec, &mut facts);
    facts.bounds.extend(bound(object));
    inventory.cluster.hop_limits.extend(hop_limit(object, spec, &name.span));
    inventory.cluster.workloads.push(facts);
}

fn api_version(object: &Node) -> Option<&str> {
    object.text_at("apiVersion")?.rsplit('/').next()
}

/// The releases that serve the object's API version.
fn bound(object: &Node) -> Option<Located<String>> {
    let releases = match api_version(object)? {
        "v1" => ">=1.0.0",
        "v1beta1" => ">=0.32.0 <1.1.0",
        "v1alpha1" | "v1alpha5" => "<0.33.0",
        _ => return None,
    };
    Some(Located { value: releases.to_owned(), span: object.get("apiVersion")?.span.clone() })
}

fn hop_limit(object: &Node, spec: &Node, class: &Span) -> Option<HopLimit> {
    // The limit holds back only the token, which IMDSv1 does without.
    if text_at(spec, &["metadataOptions", "httpTokens"]) == Some("optional") {
        return None;
    }
    let limit = match spec.dig(&["metadataOptions", "httpPutResponseHopLimit"]) {
        Some(stated) => Located { value: stated.text()?.parse().ok()?, span: stated.span.clone() },
        None if api_version(object) == Some("v1") => Located { value: 1, span: class.clone() },
        None => Located { value: 2, span: class.clone() },
    };
    Some(HopLimit { limit, launched_by: Some("karpenter".to_owned()) })
}

fn launch_settings(spec: &Node, facts: &mut WorkloadFacts) {
    for (path, setting) in SPEC_SETTINGS {
        copy(facts, setting, spec.dig(path));
    }
    for (field, switch) in [
        ("capacityReservationSelectorTerms", "capacity-reservations"),
        ("placementGroupSelector", "placement-group"),
    ] {
        if let Some(selector) = spec.get(field).filter(|selector| !selector.items().is_empty()) {
            set(facts, switch, "true", &selector.span);
        }
    }
    facts.tags = spec.get("tags").map(tags).unwrap_or_default();
    facts.selected_tags = SELECTORS
        .iter()
        .filter_map(|(field, kind)| Some(((*kind).to_owned(), selected_tags(spec, field)?)))
        .collect();
    images(spec, facts);
    // Whatever its pools ask for, a Windows class is validated with this type.
    let family = facts.settings.iter().find(|(name, _)| name == "ami-family");
    if let Some((_, Located { value, span })) = family.cloned()
        && value.to_lowercase().starts_with("windows")
    {
        set(facts, "dry-run-type", "m5.large", &span);
    }
    let volumes = spec.items_at("blockDeviceMappings").iter().filter_map(|it| it.get("ebs"));
    vary(facts, volumes.map(volume).collect());
}

fn tags(map: &Node) -> Vec<(String, String)> {
    map.entries()
        .iter()
        .map(|tag| (tag.key.clone(), text_or_hole(&tag.value, &tag.key).value))
        .collect()
}

/// The tags that every term asks for. A wildcard says only that the tag is there.
fn selected_tags(spec: &Node, field: &str) -> Option<Vec<(String, String)>> {
    let terms = spec
        .items_at(&format!("{field}Terms"))
        .iter()
        .map(|term| term.get("tags").map(tags).unwrap_or_default());
    let mut terms = terms.chain(spec.get(field).map(tags));
    let mut shared = terms.next()?;
    terms.for_each(|term| shared.retain(|tag| term.contains(tag)));
    shared.retain(|(key, _)| !key.starts_with("aws::") && key != "aws-ids");
    for (key, value) in shared.iter_mut().filter(|(_, value)| value.contains('*')) {
        *value = hole::new(hole::Kind::Name, key);
    }
    Some(shared).filter(|shared| !shared.is_empty())
}

fn images(spec: &Node, facts: &mut WorkloadFacts) {
    let terms = spec.items_at("amiSelectorTerms");
    let field = |name| terms.iter().filter_map(move |term| term.get(name));
    if let Some(alias) = field("alias").next() {
        read_alias(alias, spec.get("amiFamily"), facts);
    } else if let Some(first) = field("ssmParameter").next() {
        // Older releases refuse the field.
        facts.bounds.push(Located { value: ">=1.4.0".to_owned(), span: first.span.clone() });
        vary(facts, field("ssmParameter").map(|name| only("ami-parameter", name)).collect());
    } else if let Some(chosen) = terms.first().or(spec.get("amiSelector"))
        && terms.iter().chain([chosen]).all(|term| matches!(term.value, Value::Map(_)))
    {
        set(facts, "ami-parameter", "none", &chosen.span);
    }
}

/// An alias is resolved through SSM even if the family is Custom.
fn read_alias(alias: &Node, stated_family: Option<&Node>, facts: &mut WorkloadFacts) {
    let family = alias.text().and_then(|alias| alias.split('@').next());
    let family = family.filter(|family| ALIAS_FAMILIES.contains(family));
    if let (Some(family), None) = (family, stated_family) {
        set(facts, "ami-family", family, &alias.span);
    }
    if family.is_some() || stated_family.and_then(Node::text) == Some("Custom") {
        copy(facts, "ami-alias", Some(alias));
    }
}

fn volume(ebs: &Node) -> Settings {
    let setting = |name: &str, value: String, node: &Node| {
        (name.to_owned(), Located { value, span: node.span.clone() })
    };
    let given = |(field, name): &(&str, &str)| {
        Some(((*name).to_owned(), text_or_hole(ebs.get(field)?, name)))
    };
    let mut settings: Settings = VOLUME_SETTINGS.iter().filter_map(given).collect();
    if ebs.get("encrypted").is_none() && ebs.get("kmsKeyID").is_none() {
        settings.push(setting("volume-encrypted", "false".to_owned(), ebs));
    }
    // The family's defaults do not fill in a mapping. The AMI or EC2 does.
    let open = |name| hole::new(hole::Kind::Name, name);
    if ebs.get("volumeType").is_none() {
        settings.push(setting("volume-type", open("volume-type"), ebs));
    }
    let stated = ebs.get("volumeSize");
    let size = stated.and_then(Node::text).and_then(gibibytes);
    let size = size.map_or_else(|| open("volume-size"), |size| size.to_string());
    settings.push(setting("volume-size", size, stated.unwrap_or(ebs)));
    settings
}

/// A Kubernetes quantity, rounded up as Karpenter rounds it.
fn gibibytes(quantity: &str) -> Option<u64> {
    let (number, unit) = quantity.split_at(quantity.find(|c: char| !c.is_ascii_digit())?);
    let bytes: u64 = match unit {
        "G" => 1_000_000_000,
        "T" => 1_000_000_000_000,
        "Mi" => 1 << 20,
        "Gi" => 1 << 30,
        "Ti" => 1 << 40,
        _ => return None,
    };
    Some(number.parse::<u64>().ok()?.checked_mul(bytes)?.div_ceil(1 << 30))
}

/// A `NodePool` or a `Provisioner`. Its facts are those of the node class that it refers to.
pub fn node_pool(object: &Node, inventory: &mut Inventory) {
    let Some((name, outer)) = object.dig(&["metadata", "name"]).zip(object.get("spec")) else {
        return;
    };
    let spec = outer.dig(&["template", "spec"]).unwrap_or(outer);
    // EKS Auto Mode has node pools too, but runs no Karpenter of the user's.
    if text_at(spec, &["nodeClassRef", "group"]).is_some_and(|group| group != "karpenter.k8s.aws") {
        return;
    }
    let mut facts = WorkloadFacts::new("karpenter", &name.span);
    let class = spec.dig(&["nodeClassRef", "name"]).or(spec.dig(&["providerRef", "name"]));
    facts.variant = Some(text_or_hole(class.unwrap_or(name), "node-class").value);
    copy(&mut facts, "node-pool", Some(name));
    facts.bounds.extend(bound(object));
    if object.text_at("kind") == Some("Provisioner") {
        set(&mut facts, "api", "provisioner", &name.span);
        spec.get("provider").into_iter().for_each(|provider| launch_settings(provider, &mut facts));
    }
    requirements(spec, &name.span, &mut facts);
    inventory.cluster.workloads.push(facts);
}

fn requirements(spec: &Node, pool: &Span, facts: &mut WorkloadFacts) {
    let all = spec.items_at("requirements");
    let about = |key| all.iter().filter(move |requirement| requirement.text_at("key") == Some(key));
    let is_known = |requirement: &Node| {
        let is_plain = |value: &Node| value.text().is_some_and(|text| !hole::any_in(text));
        requirement.get("key").is_some_and(is_plain)
            && requirement.items_at("values").iter().all(is_plain)
    };
    let mut capacity = about("karpenter.sh/capacity-type").peekable();
    let span = capacity.peek().map_or(pool, |requirement| &requirement.span);
    // Without a requirement a Provisioner launches on-demand only, and a NodePool anything.
    let only_on_demand =
        capacity.peek().is_none() && facts.settings.iter().any(|(name, _)| name == "api");
    let mut types = if only_on_demand { vec!["on-demand"] } else { vec!["on-demand", "spot"] };
    for requirement in capacity.filter(|requirement| is_known(requirement)) {
        // Reserved capacity is launched as on-demand.
        let is_reserved =
            requirement.text_at("operator") == Some("In") && admits(requirement, "reserved");
        types.retain(|name| admits(requirement, name) || (*name == "on-demand" && is_reserved));
    }
    if !types.is_empty() {
        set(facts, "capacity-types", types.join(","), span);
    }
    let chosen = about("node.kubernetes.io/instance-type")
        .find(|requirement| requirement.text_at("operator") == Some("In"));
    let types = chosen.filter(|it| is_known(it)).map_or(&[][..], |it| it.items_at("values"));
    if types.len() <= MOST_INSTANCE_TYPES {
        vary(facts, types.iter().map(|name| only("instance-type", name)).collect());
    }
    let mut tenancies = vec!["default", "dedicated"];
    for requirement in about("karpenter.k8s.aws/instance-tenancy") {
        if is_known(requirement) {
            tenancies.retain(|name| admits(requirement, name));
        }
    }
    // A pool that admits both launches shared instances, but its dry run is dedicated.
    if let Some(Node { span, .. }) = about("karpenter.k8s.aws/instance-tenancy").next() {
        let located = |name: &str| Located { value: name.to_owned(), span: span.clone() };
        let setting = |name| vec![("tenancy".to_owned(), located(name))];
        vary(facts, tenancies.into_iter().map(setting).collect());
    }
}

fn admits(requirement: &Node, name: &str) -> bool {
    let is_listed = requirement.items_at("values").iter().any(|value| value.text() == Some(name));
    match requirement.text_at("operator") {
        Some("In") => is_listed,
        Some("NotIn") => !is_listed,
        _ => true,
    }
}
