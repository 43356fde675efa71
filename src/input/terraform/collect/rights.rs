//! The Kubernetes provider's roles, bindings and workloads, as the manifests that they stand for.

use super::{Collector, Read};
use crate::input::kubernetes::{self, rights};
use crate::input::terraform::aws::Resource;
use crate::input::terraform::functions::yaml_documents;
use crate::input::terraform::value::{Map, Value};

const RBAC: &str = "rbac.authorization.k8s.io/v1";

/// A resource type without `kubernetes_` and `_v1`, its API version and its kind.
const KINDS: [(&str, &str, &str); 12] = [
    ("role", RBAC, "Role"),
    ("cluster_role", RBAC, "ClusterRole"),
    ("role_binding", RBAC, "RoleBinding"),
    ("cluster_role_binding", RBAC, "ClusterRoleBinding"),
    ("namespace", "v1", "Namespace"),
    ("pod", "v1", "Pod"),
    ("deployment", "apps/v1", "Deployment"),
    ("daemonset", "apps/v1", "DaemonSet"),
    ("daemon_set", "apps/v1", "DaemonSet"),
    ("stateful_set", "apps/v1", "StatefulSet"),
    ("job", "batch/v1", "Job"),
    ("cron_job", "batch/v1", "CronJob"),
];

/// How a block or an argument stands in a manifest.
#[derive(Clone, Copy)]
enum Shape {
    /// A block that is written once.
    Object,
    Objects,
    Plain,
}

/// All that is read of an object: each name in Terraform, and in a manifest.
const FIELDS: [(&str, &str, Shape); 21] = [
    ("metadata", "metadata", Shape::Object),
    ("spec", "spec", Shape::Object),
    ("role_ref", "roleRef", Shape::Object),
    ("rule", "rules", Shape::Objects),
    ("subject", "subjects", Shape::Objects),
    ("template", "template", Shape::Object),
    ("job_template", "jobTemplate", Shape::Object),
    ("security_context", "securityContext", Shape::Object),
    ("container", "containers", Shape::Objects),
    ("init_container", "initContainers", Shape::Objects),
    ("name", "name", Shape::Plain),
    ("namespace", "namespace", Shape::Plain),
    ("kind", "kind", Shape::Plain),
    ("labels", "labels", Shape::Plain),
    ("api_groups", "apiGroups", Shape::Plain),
    ("resources", "resources", Shape::Plain),
    ("resource_names", "resourceNames", Shape::Plain),
    ("verbs", "verbs", Shape::Plain),
    ("service_account_name", "serviceAccountName", Shape::Plain),
    ("host_network", "hostNetwork", Shape::Plain),
    ("privileged", "privileged", Shape::Plain),
];

/// The first of those are a resource's own blocks.
const OUTERMOST: usize = 5;

pub fn reader(kind: &str) -> Option<Read> {
    match kind {
        "kubernetes_config_map" | "kubernetes_config_map_v1" | "kubernetes_config_map_v1_data" => {
            Some(aws_auth)
        }
        _ => kind_of(kind).map(|_| object as Read),
    }
}

fn kind_of(resource_type: &str) -> Option<(&'static str, &'static str)> {
    let bare = resource_type.strip_prefix("kubernetes_")?.trim_end_matches("_v1");
    KINDS.iter().find(|(name, ..)| *name == bare).map(|&(_, version, kind)| (version, kind))
}

fn object(collector: &mut Collector, resource: &mut dyn Resource) {
    let header = resource.header();
    let Some((version, kind)) = kind_of(&header.kind) else { return };
    let mut fields = Map::default();
    for (key, text) in [("apiVersion", version), ("kind", kind)] {
        fields.insert(key, &header.span, Value::text(text, &header.span));
    }
    for &(name, key, shape) in &FIELDS[..OUTERMOST] {
        add(&mut fields, key, shape, resource.argument(name));
    }
    rights::read(&Value::map(fields, &header.span).to_node(), &mut collector.inventory.runtime);
}

fn add(fields: &mut Map, key: &str, shape: Shape, value: Value) {
    let (span, Some(value)) = (value.span.clone(), value.non_null()) else { return };
    let mut blocks = value.listed().into_iter().filter(|block| block.as_map().is_some());
    let value = match shape {
        Shape::Object => blocks.next().map(|block| respelt(&block)),
        Shape::Objects => Some(Value::tuple(blocks.map(|block| respelt(&block)).collect(), &span)),
        Shape::Plain => Some(value),
    };
    value.into_iter().for_each(|value| fields.insert(key, &span, value));
}

fn respelt(block: &Value) -> Value {
    let mut fields = Map::default();
    FIELDS.iter().for_each(|&(name, key, shape)| add(&mut fields, key, shape, block.field(name)));
    Value::map(fields, &block.span)
}

fn aws_auth(collector: &mut Collector, resource: &mut dyn Resource) {
    let Some(metadata) = resource.argument("metadata").listed().pop() else { return };
    if metadata.field("name").as_str() != Some(kubernetes::AWS_AUTH) {
        return;
    }
    for key in ["mapRoles", "mapUsers"] {
        let text = resource.argument("data").field(key).non_null();
        for list in text.iter().flat_map(yaml_documents).flatten() {
            rights::mappings(&list.to_node(), &mut collector.inventory.runtime);
        }
    }
}
