//! Kubernetes manifests and Helm values, as the settings of workloads.

mod addon;
mod argo;
mod aws_auth;
mod control_plane;
mod flux;
mod helm;
mod karpenter;
mod objects;
mod paths;
mod pods;
pub mod rights;
mod settings;
mod tags;
pub mod values;
mod versions;

use super::inventory::{Inventory, ServiceAccount};
use crate::text::{Located, Node, Value, hole};
use crate::workload;
pub use addon::Addon;
pub use argo::values as argo_values;
pub use aws_auth::{AWS_AUTH, map_role, map_roles};
pub use control_plane::{AutoMode, ControlPlane};
pub use helm::{HelmRelease, is_known_chart};
pub use values::set_value;
pub use versions::{exact_version, name_and_tag};

const POD_IDENTITY_AGENT: &str = "eks-pod-identity-agent";
const ROLE_ANNOTATION: &str = "eks.amazonaws.com/role-arn";

type Read = fn(&Node, &mut Inventory);

/// Names of what is read here. A file that has one is worth parsing.
pub fn marks() -> impl Iterator<Item = &'static str> {
    [AWS_AUTH, POD_IDENTITY_AGENT].into_iter().chain(workload::marks())
}

pub fn may_matter(text: &str) -> bool {
    marks().any(|mark| text.contains(mark))
}

/// Whether a document is, or lists, an object that says something about a workload.
pub fn is_manifest(document: &Node) -> bool {
    reader(document).is_some() || listed(document).iter().any(is_manifest)
}

/// Adds what an object, or each object of a `List`, says. Other objects are passed over.
pub fn manifest(document: &Node, inventory: &mut Inventory) {
    rights::read(document, &mut inventory.runtime);
    match reader(document) {
        Some(read) => read(document, inventory),
        None => listed(document).iter().for_each(|item| manifest(item, inventory)),
    }
}

fn listed(document: &Node) -> &[Node] {
    match &document.value {
        Value::List(items) => items,
        _ if document.text_at("kind").is_some_and(|kind| kind.ends_with("List")) => {
            document.items_at("items")
        }
        _ => &[],
    }
}

fn reader(object: &Node) -> Option<Read> {
    if helm::owner_of_values(object).is_some() {
        return Some(helm::values_file);
    }
    let group = object.text_at("apiVersion")?.split('/').next()?;
    Some(match (group, object.text_at("kind")?) {
        ("v1", "ServiceAccount") => service_account,
        ("karpenter.k8s.aws", "EC2NodeClass" | "AWSNodeTemplate") => karpenter::node_class,
        ("karpenter.sh", "NodePool" | "Provisioner") => karpenter::node_pool,
        ("v1", "ConfigMap") if text_at(object, &["metadata", "name"]) == Some(AWS_AUTH) => {
            aws_auth::config_map
        }
        ("apps", "Deployment" | "DaemonSet") if pods::is_known(object) => pods::read,
        // These are followed when all the files are known.
        ("kustomize.config.k8s.io" | "kustomize.toolkit.fluxcd.io", _) => |_, _| {},
        ("argoproj.io", "Application") => argo::application,
        ("argoproj.io", "ApplicationSet") => argo::application_set,
        ("helm.toolkit.fluxcd.io", "HelmRelease") => flux::release,
        ("source.toolkit.fluxcd.io", "OCIRepository") => flux::oci_repository,
        _ if objects::is_known(object) => objects::read,
        _ => return None,
    })
}

fn service_account(object: &Node, inventory: &mut Inventory) {
    let Some(name) = object.dig(&["metadata", "name"]) else { return };
    inventory.cluster.service_accounts.push(ServiceAccount {
        namespace: text_at(object, &["metadata", "namespace"]).unwrap_or("default").to_owned(),
        name: text_or_hole(name, "service account").value,
        role_arn: role_annotation(object.dig(&["metadata", "annotations"])),
        span: name.span.clone(),
    });
}

/// Annotations that are not known may hold a role.
fn role_annotation(annotations: Option<&Node>) -> Option<Located<String>> {
    let annotations = annotations?;
    let unknown =
        matches!(annotations.value, Value::Unknown(_) | Value::Maybe(..)).then_some(annotations);
    let role = text_or_hole(annotations.get(ROLE_ANNOTATION).or(unknown)?, "role-arn");
    Some(role).filter(|role| !role.value.is_empty())
}

fn text_at<'a>(node: &'a Node, keys: &[&str]) -> Option<&'a str> {
    node.dig(keys)?.text()
}

/// A scalar's text, or a hole called `name` for a value that is not known.
fn text_or_hole(node: &Node, name: &str) -> Located<String> {
    node.located_text().unwrap_or_else(|| Located {
        value: hole::new(hole::Kind::Text, name),
        span: node.span.clone(),
    })
}
