//! Argo CD's applications.

use super::helm::{HelmRelease, is_known_chart};
use super::text_at;
use super::values::{self, set_value};
use crate::input::inventory::{Inventory, Unresolved};
use crate::text::{Flag, Gap, Node, Value};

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
        let mut has_all_values = !disclose_unfollowed(helm, "valueFiles", inventory);
        let inline = helm.get("valuesObject").or(helm.get("values"));
        let mut values = inline.map_or_else(|| values::empty(&source.span), values::embedded);
        if let Value::Unknown(gap) = &values.value {
            inventory.unresolved.push(Unresolved::new(Gap::clone(gap)));
        }
        has_all_values &= !values::is_open(&values);
        for parameter in helm.items_at("parameters") {
            if let Some((name, value)) = parameter.text_at("name").zip(parameter.get("value")) {
                set_value(&mut values, name, value.clone());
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

pub fn disclose_unfollowed(holder: &Node, field: &str, inventory: &mut Inventory) -> bool {
    let Some(entry) = holder.entry(field).filter(|entry| !entry.value.items().is_empty()) else {
        return false;
    };
    inventory.assumptions.push(Flag::Settings.overrides(format!(
        "`{field}` at {} is not followed, so the release has only the values that the inputs show",
        entry.key_span
    )));
    true
}
