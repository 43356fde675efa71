//! The cluster, its nodes, and the roles of what runs on it.

use super::{Collector, Read, helm};
use crate::iam::policy::Kind;
use crate::input::inventory::{PodIdentity, ServiceAccount, Unresolved};
use crate::input::kubernetes;
use crate::input::terraform::aws::Resource;
use crate::input::terraform::functions::yaml_documents;
use crate::input::terraform::value::{Stop, Value};
use crate::text::{Assumption, Gap, Span};
use crate::workload;

pub fn reader(kind: &str) -> Option<Read> {
    Some(match kind {
        "aws_eks_cluster" => {
            |collector, cluster| collector.cluster_names.push(cluster.argument("name"))
        }
        "aws_eks_node_group" => |collector, group| {
            collector.cluster_names.push(group.argument("cluster_name"));
            collector
                .inventory
                .cluster
                .node_roles
                .extend(group.argument("node_role_arn").located());
        },
        "aws_eks_access_entry" => access_entry,
        "aws_eks_pod_identity_association" => pod_identity,
        "aws_eks_addon" => addon,
        "kubernetes_service_account" | "kubernetes_service_account_v1" => service_account,
        "kubernetes_manifest" => |collector, resource| {
            kubernetes::manifest(
                &resource.argument("manifest").to_node(),
                &mut collector.inventory,
            );
        },
        "kubectl_manifest" => |collector, resource| {
            for document in collector.yaml(&resource.argument("yaml_body"), resource) {
                kubernetes::manifest(&document.to_node(), &mut collector.inventory);
            }
        },
        "helm_release" => helm::release,
        _ => return None,
    })
}

fn access_entry(collector: &mut Collector, entry: &mut dyn Resource) {
    collector.cluster_names.push(entry.argument("cluster_name"));
    if entry.setting("type").is_some_and(|kind| matches!(&*kind, "EC2_LINUX" | "EC2_WINDOWS")) {
        collector.inventory.cluster.node_roles.extend(entry.argument("principal_arn").located());
    }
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
    if session.setting().is_some() {
        let policy = collector.policy(&header.address, Kind::Session, &session, &header);
        collector.inventory.cluster.session_policies.push((role_arn.clone(), policy));
    }
    collector.inventory.cluster.pod_identities.push(PodIdentity {
        cluster: association.setting("cluster_name"),
        namespace,
        service_account,
        role_arn,
        target_role_arn: association.setting("target_role_arn"),
        session_tags: !association.argument("disable_session_tags").to_bool().unwrap_or(false),
        span: header.span.clone(),
    });
}

fn addon(collector: &mut Collector, addon: &mut dyn Resource) {
    collector.cluster_names.push(addon.argument("cluster_name"));
    let [name, role, associations] =
        ["addon_name", "service_account_role_arn", "pod_identity_association"]
            .map(|x| addon.argument(x));
    collector.addon(name.as_str().unwrap_or_default(), &role, &associations, &addon.header().span);
}

fn service_account(collector: &mut Collector, resource: &mut dyn Resource) {
    for metadata in resource.argument("metadata").listed() {
        let text = |text| Value::text(text, &metadata.span);
        let fields = [
            ("apiVersion", text("v1")),
            ("kind", text("ServiceAccount")),
            ("metadata", metadata.present()),
        ];
        kubernetes::manifest(
            &Value::record(fields, &metadata.span).to_node(),
            &mut collector.inventory,
        );
    }
}

impl Collector {
    pub fn addon(&mut self, name: &str, role: &Value, associations: &Value, span: &Span) {
        let Some(addon) = workload::addon(name) else { return };
        let (cluster, namespace) = (&mut self.inventory.cluster, "kube-system".to_owned());
        cluster.service_accounts.extend(role.located().map(|role| ServiceAccount {
            namespace: namespace.clone(),
            name: addon.service_account,
            role_arn: Some(role),
            span: span.clone(),
        }));
        cluster.pod_identities.extend(associations.listed().iter().map(|association| {
            PodIdentity {
                cluster: None,
                namespace: namespace.clone(),
                service_account: association.field("service_account").setting().unwrap_or_default(),
                role_arn: association.field("role_arn").setting().unwrap_or_default(),
                target_role_arn: None,
                session_tags: true,
                span: association.span.clone(),
            }
        }));
    }

    /// The documents in an argument. If it cannot be read, that is noted and there are none.
    pub(super) fn yaml(&mut self, text: &Value, resource: &dyn Resource) -> Vec<Value> {
        let documents = if text.is_null() { Ok(Vec::new()) } else { yaml_documents(text) };
        documents.unwrap_or_else(|stop| {
            let (reason, remedy) = match stop {
                Stop::Unknown(gap) => (gap.reason.clone(), gap.remedy.clone()),
                Stop::Error(error) => (error.message, error.help),
            };
            let reason =
                format!("the YAML of `{}` was not read: {reason}", resource.header().address);
            self.inventory
                .unresolved
                .push(Unresolved::new(Gap { remedy, ..Gap::new(reason, &text.span) }));
            Vec::new()
        })
    }

    /// Several clusters in one root leave the name open, unless its only Helm release names one.
    pub(super) fn settle_cluster_name(&mut self) {
        let mut names = self.cluster_names.iter().filter_map(Value::located);
        if let Some(first) = names.next() {
            let cluster = &mut self.inventory.cluster;
            let releases = cluster.workloads.iter().filter(|facts| facts.variant.is_none()).count();
            let of_release = cluster.name.take().filter(|_| releases == 1);
            cluster.name =
                names.all(|other| other.value == first.value).then_some(first).or(of_release);
        }
    }
}
