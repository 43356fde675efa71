//! The objects that workload files describe, such as storage classes, secret stores and issuers.

use super::paths::Part;
use super::{tags, text_at, text_or_hole};
use crate::iam::policy::{Glob, Truth};
use crate::input::inventory::{ClusterObject, Inventory, ObjectCredentials, WorkloadFacts};
use crate::text::{Located, Node, hole};
use crate::workload::{self, Object, ObjectValue, Workload};

pub fn is_known(object: &Node) -> bool {
    let Some(kind) = group_and_kind(object) else { return false };
    workload::built_ins_where(|entry| entry.kinds.contains(&&*kind))
        .any(|workload| !parts(&workload, object, &kind).is_empty())
}

pub fn read(object: &Node, inventory: &mut Inventory) {
    let (Some(kind), Some(name)) = (group_and_kind(object), object.dig(&["metadata", "name"]))
    else {
        return;
    };
    for workload in workload::built_ins_where(|entry| entry.kinds.contains(&&*kind)) {
        let namespace = text_at(object, &["metadata", "namespace"]);
        let name = text_or_hole(name, "name");
        let source = Source { workload: &workload, kind: &kind, name, namespace };
        let mut all: Vec<WorkloadFacts> = Vec::new();
        for (described, part) in parts(&workload, object, &kind) {
            let facts = source.facts(described, part);
            // Several fields of one secret are one call.
            if !all.iter().any(|earlier| says_the_same(earlier, &facts)) {
                all.push(facts);
            }
        }
        inventory.cluster.workloads.extend(all);
    }
}

/// The objects that a chart makes from its values.
pub fn in_values(workload: &Workload, values: &Node) -> Vec<WorkloadFacts> {
    let mut all = Vec::new();
    for described in &workload.objects {
        let (Some(path), Some(kind)) = (&described.in_values, described.kind.first()) else {
            continue;
        };
        for node in (Part { object: values, node: values }).find_stated(path) {
            let part = Part { object: node, node };
            let unnamed = || Located { value: "default".to_owned(), span: node.span.clone() };
            let name = part.find_stated("name").pop();
            let name = name.map_or_else(unnamed, |name| text_or_hole(name, "name"));
            // The chart writes what the values leave out.
            let mut conditions = described.conditions.iter();
            if conditions
                .all(|(path, patterns)| part.find(path).is_empty() || matches(part, path, patterns))
            {
                all.push(Source { workload, kind, name, namespace: None }.facts(described, part));
            }
        }
    }
    all
}

fn group_and_kind(object: &Node) -> Option<String> {
    let group = object.text_at("apiVersion")?.split('/').next()?;
    Some(format!("{group}/{}", object.text_at("kind")?))
}

/// The parts of `object` that are the workload's, each with what its file says of them.
fn parts<'a>(workload: &'a Workload, object: &'a Node, kind: &str) -> Vec<(&'a Object, Part<'a>)> {
    let whole = Part { object, node: object };
    let mut found = Vec::new();
    for described in &workload.objects {
        if !described.kind.iter().any(|own| own == kind) {
            continue;
        }
        let nodes = described.each.as_ref().map_or(vec![object], |path| whole.find_stated(path));
        for part in nodes.into_iter().map(|node| Part { object, node }) {
            if described.conditions.iter().all(|(path, patterns)| matches(part, path, patterns))
                && !has_any(part, &described.unless)
            {
                found.push((described, part));
            }
        }
    }
    found
}

fn matches(part: Part<'_>, path: &str, patterns: &[String]) -> bool {
    let found = part.find_stated(path);
    if patterns.is_empty() {
        return !found.is_empty();
    }
    let mut texts = found.into_iter().filter_map(Node::text);
    texts.any(|text| patterns.iter().any(|pattern| Glob::new(pattern).matches(text) == Truth::Yes))
}

/// Each test is `PATH` or `PATH=PATTERN`.
fn has_any(part: Part<'_>, tests: &[String]) -> bool {
    tests.iter().any(|test| match test.split_once('=') {
        Some((path, pattern)) => matches(part, path, &[pattern.to_owned()]),
        None => matches(part, test, &[]),
    })
}

fn says_the_same(one: &WorkloadFacts, other: &WorkloadFacts) -> bool {
    fn plain(facts: &WorkloadFacts) -> Vec<(&String, &String)> {
        let settings = facts.settings.iter().chain(facts.alternatives.iter().flatten());
        settings.map(|(name, setting)| (name, &setting.value)).collect()
    }
    one.object == other.object && one.tags == other.tags && plain(one) == plain(other)
}

struct Source<'a> {
    workload: &'a Workload,
    /// With its group.
    kind: &'a str,
    name: Located<String>,
    namespace: Option<&'a str>,
}

impl Source<'_> {
    fn facts(&self, described: &Object, part: Part<'_>) -> WorkloadFacts {
        let (kind, name) = (self.kind.rsplit('/').next().unwrap_or_default(), &self.name.value);
        let mut facts = WorkloadFacts::new(&self.workload.name, &self.name.span);
        facts.variant = Some(match self.workload.object_noun() {
            Some(_) => name.clone(),
            None => format!("{kind}/{name}"),
        });
        for (setting, value) in &described.set {
            facts.settings.push((setting.clone(), self.here(value.get_ref())));
        }
        for value in &described.values {
            facts.set_each(value.setting.get_ref(), self.values(value, part));
        }
        let tagged = described.tags.iter().flat_map(|path| part.find(path));
        facts.tags = tagged.flat_map(tags::read).collect();
        facts.object = Some(ClusterObject {
            kind: kind.to_owned(),
            name: name.clone(),
            namespace: self.namespace.map(str::to_owned),
            operations: described.operations.iter().map(|id| id.get_ref().clone()).collect(),
            refers_to: referral(described, part),
            credentials: self.credentials(described, part),
            is_tentative: described.tentative,
        });
        facts
    }

    fn here(&self, text: &str) -> Located<String> {
        Located { value: text.to_owned(), span: self.name.span.clone() }
    }

    fn values(&self, value: &ObjectValue, part: Part<'_>) -> Vec<Located<String>> {
        let nodes = part.find_first(&value.path).into_iter();
        let mut found: Vec<_> =
            nodes.map(|node| text_or_hole(node, value.setting.get_ref())).collect();
        if let Some(option) = &value.option {
            found = found.into_iter().filter_map(|text| option_value(option, text)).collect();
        }
        if let Some(meant) = &value.if_set {
            found.retain(|text| text.value != "false");
            found.truncate(1);
            found.iter_mut().for_each(|text| text.value.clone_from(meant));
        }
        if found.is_empty() {
            found.extend(value.if_unset.as_deref().map(|unset| self.here(unset)));
        }
        found
    }

    fn credentials(&self, described: &Object, part: Part<'_>) -> ObjectCredentials {
        if has_any(part, &described.own_credentials) {
            return ObjectCredentials::Own;
        }
        let account = |path: &Option<String>| {
            let named = part.find_stated(path.as_ref()?).pop()?;
            let open = |what| hole::new(hole::Kind::Name, what);
            let namespace = named.text_at("namespace").or(self.namespace);
            Some(format!(
                "{}/{}",
                namespace.map_or_else(|| open("namespace"), str::to_owned),
                named.text_at("name").map_or_else(|| open("service account"), str::to_owned)
            ))
        };
        let annotated = account(&described.service_account).map(ObjectCredentials::ServiceAccount);
        let by_token = account(&described.token_of).map(ObjectCredentials::Token);
        annotated.or(by_token).unwrap_or(ObjectCredentials::OfPod)
    }
}

fn referral(described: &Object, part: Part<'_>) -> Option<(String, String)> {
    let referral = described.refers_to.as_ref()?;
    let named = part.find_first(&referral.path).first().copied();
    let field = |key| named.and_then(|named| named.text_at(key));
    let kind = field("kind").unwrap_or(&referral.default_kind);
    Some((kind.to_owned(), field("name").unwrap_or_default().to_owned()))
}

/// `true` for `allow-delete`, and `logs/` for `prefix logs/` or `--prefix=logs/`.
fn option_value(option: &str, text: Located<String>) -> Option<Located<String>> {
    let written = text.value.trim_start_matches('-');
    let (name, value) = written.split_once([' ', '=']).unwrap_or((written, "true"));
    if name != option {
        return None;
    }
    Some(Located { value: value.trim().to_owned(), span: text.span })
}
