//! Flux's Helm releases.

use super::argo::disclose_unfollowed;
use super::helm::{HelmRelease, installed_by, is_known_chart};
use super::{text_at, values, versions};
use crate::input::inventory::{Inventory, WorkloadFacts};
use crate::text::Node;

/// A chart's version, where the release that names it by `chartRef` was not found.
pub fn oci_repository(object: &Node, inventory: &mut Inventory) {
    let Some(workload) = text_at(object, &["spec", "url"]).and_then(installed_by) else { return };
    let version =
        ["semver", "tag"].iter().find_map(|key| object.dig(&["spec", "ref", key])?.located_text());
    if let Some((chart, version)) = workload.chart.as_ref().zip(version) {
        let mut facts = WorkloadFacts::new(&workload.name, &version.span);
        versions::of_chart(chart, &version, &mut facts);
        inventory.cluster.workloads.push(facts);
    }
}

pub fn release(object: &Node, inventory: &mut Inventory) {
    let Some(spec) = object.get("spec") else { return };
    let chart = text_at(spec, &["chart", "spec", "chart"]).or(text_at(spec, &["chartRef", "name"]));
    let Some(chart) = chart.filter(|chart| is_known_chart(chart)) else { return };
    let name = text_at(object, &["metadata", "name"]).unwrap_or_default();
    let target = spec.text_at("targetNamespace");
    let usual = target.map_or_else(|| name.to_owned(), |namespace| format!("{namespace}-{name}"));
    let release = HelmRelease {
        chart: chart.to_owned(),
        version: spec.dig(&["chart", "spec", "version"]).and_then(Node::located_text),
        namespace: target.or(text_at(object, &["metadata", "namespace"])).map(str::to_owned),
        name: Some(spec.text_at("releaseName").map_or(usual, str::to_owned)),
        values: spec.get("values").cloned().unwrap_or_else(|| values::empty(&spec.span)),
        has_all_values: !disclose_unfollowed(spec, "valuesFrom", inventory)
            && spec.items_at("postRenderers").is_empty()
            && spec.dig(&["chart", "spec", "valuesFiles"]).is_none(),
        span: spec.get("values").unwrap_or(spec).span.clone(),
    };
    release.add_to(inventory);
}
