//! The cluster, its nodes, and the roles of what runs on it.

use super::{Collector, Read, helm, nodes};
use crate::iam::policy::Kind;
use crate::input::inventory::{EksCluster, PodIdentity, Unresolved};
use crate::input::kubernetes;
use crate::input::terraform::aws::Resource;
use crate::input::terraform::functions::yaml_documents;
use crate::input::terraform::value::{Stop, Value};
use crate::text::{Assumption, Gap, Located, Node, Span};

pub fn reader(kind: &str) -> Option<Read> {
    Some(match kind {
        "aws_eks_cluster" => cluster,
        "kubernetes_config_map" | "kubernetes_config_map_v1" | "kubernetes_config_map_v1_data" => {
            config_map
        }
        "aws_eks_pod_identity_association" => pod_identity,
        "aws_eks_addon" => addon,
        "kubernetes_service_account" | "kubernetes_service_account_v1" => service_account,
        "kubernetes_storage_class" | "kubernetes_storage_class_v1" => storage_class,
        "kubernetes_persistent_volume" | "kubernetes_persistent_volume_v1" => {
            |collector, resource| collector.object_with_spec("PersistentVolume", resource)
        }
        "kubernetes_service" | "kubernetes_service_v1" => {
            |collector, resource| collector.object_with_spec("Service", resource)
        }
        "kubernetes_manifest" => {
            |collector, resource| collector.manifest(&resource.argument("manifest"))
        }
        "kubectl_manifest" => |collector, resource| {
            for document in collector.yaml(&resource.argument("yaml_body"), resource) {
                collector.manifest(&document);
            }
        },
        "helm_release" => helm::release,
        _ => return nodes::reader(kind),
    })
}

fn cluster(collector: &mut Collector, cluster: &mut dyn Resource) {
    let name = cluster.argument("name");
    let access = cluster.argument("access_config").listed().pop();
    let encryption = cluster.argument("encryption_config").listed().pop();
    let provider = encryption.and_then(|block| block.field("provider").listed().pop());
    let plane = kubernetes::ControlPlane {
        role_arn: cluster.setting("role_arn"),
        auto_mode: auto_mode(&cluster.argument("compute_config")),
        secrets_key: provider.and_then(|block| block.field("key_arn").located()),
    };
    let created = name.located().map(|name| EksCluster {
        name,
        role_arn: plane.role_arn.clone(),
        authentication_mode: access.and_then(|block| block.field("authentication_mode").located()),
        is_auto_mode: plane.auto_mode.is_some(),
    });
    plane.add_to(&mut collector.inventory.cluster);
    collector.inventory.cluster.eks.extend(created);
    collector.cluster_names.push(name);
}

/// What a `compute_config` says, if Auto Mode is or may be on.
fn auto_mode(config: &Value) -> Option<kubernetes::AutoMode> {
    let may_be_on = |compute: &Value| {
        let switch = compute.field("enabled");
        !switch.is_null() && switch.to_bool().unwrap_or(true)
    };
    let compute = config.listed().into_iter().find(may_be_on)?;
    Some(kubernetes::AutoMode {
        node_role: compute.field("node_role_arn").located(),
        has_node_pools: !compute.field("node_pools").listed().is_empty(),
        span: compute.field("enabled").span,
    })
}

fn config_map(collector: &mut Collector, resource: &mut dyn Resource) {
    let Some(metadata) = resource.argument("metadata").listed().pop() else { return };
    if metadata.field("namespace").as_str() == Some("flux-system") {
        collector.object("ConfigMap", &metadata, ("data", resource.argument("data")));
    }
    if metadata.field("name").as_str() != Some(kubernetes::AWS_AUTH) {
        return;
    }
    let Some(text) = resource.argument("data").field("mapRoles").non_null() else { return };
    let roles = match yaml_documents(&text) {
        Ok(documents) => documents.iter().map(Value::to_node).collect(),
        Err(_) => vec![Node::unknown(Gap::new("`mapRoles` is not known", &text.span))],
    };
    roles.iter().for_each(|roles| kubernetes::map_roles(roles, &mut collector.inventory));
}

fn pod_identity(collector: &mut Collector, association: &mut dyn Resource) {
    collector.cluster_names.push(association.argument("cluster_name"));
    let header = association.header();
    let [namespace, service_account, role_arn] = ["namespace", "service_account", "role_arn"]
        .map(|x| association.setting(x).unwrap_or_default());
    if let Some(gap) = &header.doubt {
        association.assume(Assumption::from(format!(
            "`{}` is taken to exist, though {}",
            header.address, gap.reason
        )));
    }
    let session = association.argument("policy");
    let session = session
        .setting()
        .map(|_| collector.policy(&header.address, Kind::Session, &session, &header));
    let association = PodIdentity {
        cluster: association.setting("cluster_name"),
        namespace,
        service_account,
        role_arn,
        target_role_arn: association.setting("target_role_arn"),
        session_tags: !association.argument("disable_session_tags").to_bool().unwrap_or(false),
        span: header.span.clone(),
    };
    collector.inventory.cluster.associate(association, session);
}

fn addon(collector: &mut Collector, addon: &mut dyn Resource) {
    collector.cluster_names.push(addon.argument("cluster_name"));
    let Some(name) = addon.setting("addon_name") else { return };
    let span = addon.header().span.clone();
    collector.addon(&name, &mut |argument| addon.argument(argument), &span);
}

fn service_account(collector: &mut Collector, resource: &mut dyn Resource) {
    for metadata in resource.argument("metadata").listed() {
        collector.object("ServiceAccount", &metadata, ("data", Value::null(&metadata.span)));
    }
}

fn storage_class(collector: &mut Collector, class: &mut dyn Resource) {
    let Some(metadata) = class.argument("metadata").listed().pop() else { return };
    let text = |text| Value::text(text, &metadata.span);
    let fields = [
        ("apiVersion", text("storage.k8s.io/v1")),
        ("kind", text("StorageClass")),
        ("metadata", metadata.present()),
        ("provisioner", class.argument("storage_provisioner")),
        ("parameters", class.argument("parameters")),
    ];
    collector.manifest(&Value::record(fields, &metadata.span));
}

impl Collector {
    fn object_with_spec(&mut self, kind: &str, resource: &mut dyn Resource) {
        let Some(metadata) = resource.argument("metadata").listed().pop() else { return };
        self.object(kind, &metadata, ("spec", resource.argument("spec")));
    }

    /// An object that a resource of the Kubernetes provider describes.
    fn object(&mut self, kind: &str, metadata: &Value, body: (&str, Value)) {
        let text = |text| Value::text(text, &metadata.span);
        let fields = [
            ("apiVersion", text("v1")),
            ("kind", text(kind)),
            ("metadata", metadata.present()),
            body,
        ];
        self.manifest(&Value::record(fields, &metadata.span));
    }

    fn manifest(&mut self, object: &Value) {
        let object = object.to_node();
        kubernetes::manifest(&object, &mut self.inventory);
        if object.text_at("kind") == Some("ConfigMap") {
            self.inventory.cluster.config_maps.push(object);
        }
    }

    /// `argument` gives those of an `aws_eks_addon`.
    pub fn addon(&mut self, name: &str, argument: &mut dyn FnMut(&str) -> Value, span: &Span) {
        let configuration = argument("configuration_values");
        let values = configuration.setting().and_then(|_| yaml_documents(&configuration).ok());
        let mut associations = Vec::new();
        for association in argument("pod_identity_association").listed() {
            let [account, role] = ["service_account", "role_arn"]
                .map(|field| association.field(field).setting().unwrap_or_default());
            associations.push((account, Located { value: role, span: association.span }));
        }
        let addon = kubernetes::Addon {
            name: Located { value: name.to_owned(), span: span.clone() },
            version: argument("addon_version").located(),
            values: values.and_then(|documents| documents.first().map(Value::to_node)),
            role_arn: argument("service_account_role_arn").located(),
            associations,
        };
        addon.add_to(&mut self.inventory);
    }

    /// A cluster that a module which was not read is known to create.
    pub fn sketch_cluster(&mut self, name: Value, compute_config: Option<Value>) {
        let auto_mode = compute_config.as_ref().and_then(auto_mode);
        let is_auto_mode = auto_mode.is_some();
        let plane = kubernetes::ControlPlane { role_arn: None, auto_mode, secrets_key: None };
        plane.add_to(&mut self.inventory.cluster);
        self.inventory.cluster.eks.extend(name.located().map(|name| EksCluster {
            name,
            role_arn: None,
            authentication_mode: None,
            is_auto_mode,
        }));
        self.cluster_names.push(name);
    }

    /// The documents in an argument. If it cannot be read, that is noted and there are none.
    pub(super) fn yaml(&mut self, text: &Value, resource: &dyn Resource) -> Vec<Value> {
        let documents = if text.is_null() { Ok(Vec::new()) } else { yaml_documents(text) };
        documents.unwrap_or_else(|stop| {
            let (reason, remedy) = match stop {
                Stop::Unknown(gap) => (gap.reason.clone(), gap.remedy.clone()),
                Stop::Error(error) => (error.message, error.help),
            };
            // A key that is not known tells a reader nothing.
            let header = resource.header();
            let address = header.address.split("[\"{{").next().unwrap_or_default();
            let reason = format!("the YAML of `{address}` was not read: {reason}");
            self.inventory
                .unresolved
                .push(Unresolved::new(Gap { remedy, ..Gap::new(reason, &text.span) }));
            Vec::new()
        })
    }

    /// Several clusters in one root leave the name open, unless its releases all name the same one.
    pub(super) fn settle_cluster_name(&mut self) {
        let mut names = self.cluster_names.iter().filter_map(Value::located);
        if let Some(first) = names.next() {
            let cluster = &mut self.inventory.cluster;
            let releases = cluster.workloads.iter().filter_map(|facts| facts.release.as_ref());
            let mut told = releases.filter_map(|release| release.cluster.as_ref());
            let of_release =
                cluster.name.take().filter(|name| told.all(|other| other.value == name.value));
            cluster.name =
                names.all(|other| other.value == first.value).then_some(first).or(of_release);
        }
    }
}
