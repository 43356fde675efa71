//! Argo CD's applications.

use super::helm::{HelmRelease, is_known_chart};
use super::text_at;
use super::values::{self, set_value};
use crate::input::inventory::{Inventory, Unresolved};
use crate::text::{Flag, Gap, Node, Value, hole};

pub fn application_set(object: &Node, inventory: &mut Inventory) {
    if let Some(template) = object.dig(&["spec", "template"]) {
        application(template, inventory);
    }
}

pub fn application(object: &Node, inventory: &mut Inventory) {
    let Some(spec) = object.get("spec") else { return };
    for source in spec.get("source").into_iter().chain(spec.items_at("sources")) {
        let registry = source.text_at("repoURL").filter(|url| url.starts_with("oci://"));
        let Some(chart) = source.text_at("chart").or(registry) else { continue };
        if !is_known_chart(chart) {
            continue;
        }
        let helm = source.get("helm").unwrap_or(source);
        let has_all_values = !disclose_unfollowed(helm, "valueFiles", inventory);
        let values = values(helm, values::empty(&source.span));
        for entry in values.entries() {
            if let Value::Unknown(gap) = &entry.value.value
                && hole::any_in(&entry.key)
            {
                inventory.unresolved.push(Unresolved::new(Gap::clone(gap)));
            }
        }
        let name = helm.text_at("releaseName").or(text_at(object, &["metadata", "name"]));
        let release = HelmRelease {
            chart: chart.to_owned(),
            version: source.get("targetRevision").and_then(Node::located_text),
            namespace: text_at(spec, &["destination", "namespace"]).map(str::to_owned),
            name: name.map(str::to_owned),
            values,
            has_all_values,
            span: source.span.clone(),
        };
        release.add_to(inventory);
    }
}

/// `merged`, under the inline values and the parameters of a source's `helm`.
pub fn values(helm: &Node, mut merged: Node) -> Node {
    if let Some(inline) = helm.get("valuesObject").or(helm.get("values")) {
        values::merge(&mut merged, &values::embedded(inline));
    }
    for parameter in helm.items_at("parameters") {
        if let Some((name, value)) = parameter.text_at("name").zip(parameter.get("value")) {
            set_value(&mut merged, name, value.clone());
        }
    }
    merged
}

pub fn disclose_unfollowed(holder: &Node, field: &str, inventory: &mut Inventory) -> bool {
    let Some(first) = holder.items_at(field).first() else { return false };
    inventory.assumptions.push(Flag::Settings.overrides(format!(
        "the entry of `{field}` at {} is not in the inputs, so the release has only the values that they show",
        first.span
    )));
    true
}
