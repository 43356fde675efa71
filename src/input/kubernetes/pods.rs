//! A rendered Deployment or DaemonSet, known by its image.

use std::sync::Arc;

use super::settings::Given;
use super::{POD_IDENTITY_AGENT, text_at, text_or_hole, versions};
use crate::input::inventory::{Inventory, Release, WorkloadFacts};
use crate::text::{Located, Node, hole};
use crate::workload::{self, RunsAs, Version, Workload};

pub fn is_known(object: &Node) -> bool {
    containers(object).iter().any(|container| {
        has_image(container, POD_IDENTITY_AGENT) || runs(object, container).is_some()
    })
}

fn pod(object: &Node) -> Option<&Node> {
    object.dig(&["spec", "template", "spec"])
}

fn containers(object: &Node) -> &[Node] {
    pod(object).map_or(&[], |pod| pod.items_at("containers"))
}

fn has_image(container: &Node, ending: &str) -> bool {
    let (name, _) = versions::name_and_tag(container.text_at("image").unwrap_or_default());
    name.strip_suffix(ending).is_some_and(|registry| registry.is_empty() || registry.ends_with('/'))
}

/// A driver's DaemonSet has the image of its controller, but makes none of its calls.
fn runs(object: &Node, container: &Node) -> Option<Arc<Workload>> {
    let is_on_every_node = object.text_at("kind") == Some("DaemonSet");
    let command = container.items_at("args").first().and_then(Node::text).unwrap_or_default();
    let makes_calls = |workload: &Arc<Workload>| {
        workload.chart.as_ref().is_some_and(|chart| {
            (chart.daemon_set || workload.runs_as == RunsAs::HostPod) == is_on_every_node
                && chart.other_commands.iter().all(|other| other != command)
        })
    };
    workload::built_ins_where(|entry| entry.images.iter().any(|image| has_image(container, image)))
        .find(makes_calls)
}

pub fn read(object: &Node, inventory: &mut Inventory) {
    let Some(pod) = pod(object) else { return };
    for container in containers(object) {
        let Some(image) = container.get("image") else { continue };
        let located = |value: String| Located { value, span: image.span.clone() };
        if has_image(container, POD_IDENTITY_AGENT) {
            inventory.cluster.addons.push(located(POD_IDENTITY_AGENT.to_owned()));
        }
        let Some(workload) = runs(object, container) else { continue };
        let Some(chart) = &workload.chart else { continue };
        let mut facts = WorkloadFacts::new(&workload.name, &image.span);
        facts.version = versions::of_image(image);
        let version = facts.version.as_ref().and_then(|version| Version::parse(&version.value));
        let mut given = Given::of_container(chart, container);
        if let Some(range) = chart.reads_config_map {
            given.is_complete &= version.is_some_and(|version| !range.contains(version));
        }
        let cluster = given.add_settings(&mut facts, inventory);
        given.add_unset(&mut facts);

        // Without one, it is whichever namespace the manifest is applied to.
        let open = hole::new(hole::Kind::Name, "namespace");
        let namespace = text_at(object, &["metadata", "namespace"]).unwrap_or(&open);
        let account = pod.get("serviceAccountName").or(pod.get("serviceAccount"));
        let account = account.map(|name| text_or_hole(name, "service account"));
        let mut account = account.unwrap_or_else(|| located("default".to_owned()));
        account.value = format!("{namespace}/{}", account.value);
        facts.settings.push(("service-account".to_owned(), account));
        facts.release = Some(Release {
            cluster,
            role_arn: None,
            has_all_values: given.is_complete,
            host_network: pod.text_at("hostNetwork") == Some("true"),
        });
        inventory.cluster.workloads.push(facts);
    }
}
