//! Who may do what in the cluster: roles and their bindings, `aws-auth`, and the pods that run there.

use super::values::embedded;
use super::{AWS_AUTH, text_at, text_or_hole};
use crate::input::inventory::{
    BoundSubject, KubernetesRole, KubernetesRule, Member, Pod, RoleBinding, Runtime,
};
use crate::text::{Located, Node, Value};

const POD_SECURITY: &str = "pod-security.kubernetes.io/enforce";
const AGGREGATE_TO: &str = "rbac.authorization.k8s.io/aggregate-to-";

type Read = fn(&Node, &mut Runtime);

/// Whether a file may hold something that is read here.
pub fn may_matter(text: &str) -> bool {
    let marks =
        ["rbac.authorization.k8s.io", "serviceAccount", "hostNetwork", "privileged", POD_SECURITY];
    marks.iter().any(|mark| text.contains(mark))
}

/// Whether a document is, or lists, such an object.
pub fn is_object(document: &Node) -> bool {
    reader(document).is_some() || super::listed(document).iter().any(is_object)
}

pub fn read(object: &Node, runtime: &mut Runtime) {
    if let Some(read) = reader(object) {
        read(object, runtime);
    }
}

fn reader(object: &Node) -> Option<Read> {
    let group = object.text_at("apiVersion")?.split('/').next()?;
    Some(match (group, object.text_at("kind")?) {
        ("rbac.authorization.k8s.io", "Role" | "ClusterRole") => role,
        ("rbac.authorization.k8s.io", "RoleBinding" | "ClusterRoleBinding") => binding,
        ("v1", "ConfigMap") if text_at(object, &["metadata", "name"]) == Some(AWS_AUTH) => aws_auth,
        ("v1", "Namespace") => namespace,
        ("v1", "Pod")
        | ("apps", "Deployment" | "DaemonSet" | "StatefulSet" | "ReplicaSet")
        | ("batch", "Job" | "CronJob") => pod,
        _ => return None,
    })
}

fn own_namespace(object: &Node) -> String {
    let stated = object.dig(&["metadata", "namespace"]).filter(|node| !is_unset(node));
    stated.map_or("default".to_owned(), |node| text_or_hole(node, "namespace").value)
}

/// `None` for an object of the whole cluster.
fn extent(object: &Node) -> Option<String> {
    let is_of_cluster = object.text_at("kind").is_some_and(|kind| kind.starts_with("Cluster"));
    (!is_of_cluster).then(|| own_namespace(object))
}

fn is_unset(node: &Node) -> bool {
    matches!(node.value, Value::Null) || node.text() == Some("")
}

/// A list's items, with those that may not be there.
fn items<'n>(node: &'n Node, key: &str) -> impl Iterator<Item = &'n Node> + use<'n> {
    node.items_at(key).iter().map(|item| match &item.value {
        Value::Maybe(_, inner) => inner,
        _ => item,
    })
}

fn texts(node: &Node, key: &str) -> Vec<String> {
    items(node, key).map(|item| text_or_hole(item, key).value).collect()
}

fn role(object: &Node, runtime: &mut Runtime) {
    let Some(name) = object.dig(&["metadata", "name"]) else { return };
    let rule = |rule: &Node| KubernetesRule {
        groups: texts(rule, "apiGroups"),
        resources: texts(rule, "resources"),
        verbs: texts(rule, "verbs"),
        names: texts(rule, "resourceNames"),
    };
    let labels = object.dig(&["metadata", "labels"]).map_or(&[][..], Node::entries).iter();
    let labels = labels.filter(|label| label.value.text() == Some("true"));
    runtime.roles.push(KubernetesRole {
        namespace: extent(object),
        name: text_or_hole(name, "role").value,
        rules: items(object, "rules").map(rule).collect(),
        aggregates_to: labels
            .filter_map(|label| Some(label.key.strip_prefix(AGGREGATE_TO)?.to_owned()))
            .collect(),
    });
}

fn binding(object: &Node, runtime: &mut Runtime) {
    let Some(role) = object.dig(&["roleRef", "name"]) else { return };
    let subject = |subject: &Node| {
        let name = text_or_hole(subject.get("name")?, "subject").value;
        Some(match subject.text_at("kind")? {
            "ServiceAccount" => {
                let stated = subject.get("namespace").filter(|node| !is_unset(node));
                let stated = stated.map(|node| text_or_hole(node, "namespace").value);
                let namespace = stated.unwrap_or_else(|| own_namespace(object));
                BoundSubject::ServiceAccount(format!("{namespace}/{name}"))
            }
            "Group" => BoundSubject::Group(name),
            _ => BoundSubject::User(name),
        })
    };
    runtime.bindings.push(RoleBinding {
        namespace: extent(object),
        role: text_or_hole(role, "role"),
        is_of_cluster_role: text_at(object, &["roleRef", "kind"]) != Some("Role"),
        subjects: items(object, "subjects").filter_map(subject).collect(),
    });
}

fn aws_auth(object: &Node, runtime: &mut Runtime) {
    for key in ["mapRoles", "mapUsers"] {
        if let Some(text) = object.dig(&["data", key]) {
            mappings(&embedded(text), runtime);
        }
    }
}

/// The list under `mapRoles` or `mapUsers`, or eksctl's `iamIdentityMappings`.
pub fn mappings(list: &Node, runtime: &mut Runtime) {
    for mut entry in list.items() {
        if let Value::Maybe(_, inner) = &entry.value {
            entry = inner;
        }
        let is_arn = |key: &str| ["rolearn", "userarn", "arn"].contains(&&*key.to_lowercase());
        let Some(arn) = entry.entries().iter().find(|field| is_arn(&field.key)) else { continue };
        runtime.members.push(Member {
            cluster: None,
            arn: text_or_hole(&arn.value, &arn.key),
            username: entry.text_at("username").map(str::to_owned),
            groups: texts(entry, "groups"),
            is_entry: false,
        });
    }
}

fn namespace(object: &Node, runtime: &mut Runtime) {
    let level = text_at(object, &["metadata", "labels", POD_SECURITY]);
    if matches!(level, Some("baseline" | "restricted")) {
        runtime.restricted.extend(text_at(object, &["metadata", "name"]).map(str::to_owned));
    }
}

fn pod(object: &Node, runtime: &mut Runtime) {
    let paths: [&[&str]; 3] = [
        &["spec", "jobTemplate", "spec", "template", "spec"],
        &["spec", "template", "spec"],
        &["spec"],
    ];
    let Some(pod) = paths.iter().find_map(|path| object.dig(path)) else { return };
    let account = pod.get("serviceAccountName").or(pod.get("serviceAccount"));
    let account = account.filter(|node| !is_unset(node));
    let place = object.dig(&["metadata", "name"]).unwrap_or(object);
    let usual = || Located { value: "default".to_owned(), span: place.span.clone() };
    let containers = items(pod, "containers").chain(items(pod, "initContainers"));
    let privileged = containers.filter_map(|each| each.dig(&["securityContext", "privileged"]));
    let mut switches = pod.get("hostNetwork").into_iter().chain(privileged);
    runtime.pods.push(Pod {
        namespace: own_namespace(object),
        service_account: account.map_or_else(usual, |name| text_or_hole(name, "service account")),
        on_host: switches.find(|node| node.text() == Some("true")).map(|node| node.span.clone()),
    });
}
