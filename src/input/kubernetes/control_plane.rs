//! What an EKS cluster's own definition asks of its role, whichever format defines it.

use crate::input::inventory::{
    AUTO_MODE, AccessKind, AccessMapping, Cluster, ClusterObject, HopLimit, NODE_ROLE,
    ObjectCredentials, WorkloadFacts,
};
use crate::text::{Located, Span};
use crate::workload;

pub struct ControlPlane {
    pub role_arn: Option<String>,
    pub auto_mode: Option<AutoMode>,
    /// The customer's key that encrypts the cluster's secrets.
    pub secrets_key: Option<Located<String>>,
}

pub struct AutoMode {
    /// The role of the built-in node pools' nodes.
    pub node_role: Option<Located<String>>,
    pub has_node_pools: bool,
    pub span: Span,
}

impl ControlPlane {
    pub fn add_to(self, cluster: &mut Cluster) {
        let before = cluster.workloads.len();
        if let Some(auto_mode) = self.auto_mode {
            auto_mode.add_to(cluster);
        }
        if let Some(key) = self.secrets_key {
            let mut facts = WorkloadFacts::new("eks-cluster", &key.span);
            facts.set_each("kms-key", vec![key]);
            cluster.workloads.push(facts);
        }
        for facts in cluster.workloads.iter_mut().skip(before) {
            facts.cluster_role.clone_from(&self.role_arn);
        }
    }
}

impl AutoMode {
    fn add_to(self, cluster: &mut Cluster) {
        cluster.workloads.push(WorkloadFacts::new(AUTO_MODE, &self.span));
        // Auto Mode's nodes keep their role from pods, and that cannot be changed.
        let limit = Located { value: 1, span: self.span };
        cluster.hop_limits.push(HopLimit { limit, launched_by: None });
        // Only for the built-in pools does EKS make a node class, and let its role in.
        let Some(role) = self.node_role.filter(|_| self.has_node_pools) else { return };
        cluster.access.push(AccessMapping { role_arn: role.clone(), kind: AccessKind::Automatic });
        cluster.workloads.extend(default_node_class(role));
    }
}

fn default_node_class(role: Located<String>) -> Option<WorkloadFacts> {
    let workload = workload::built_in(AUTO_MODE).ok()?;
    let is_class = |kind: &String| kind.ends_with("/NodeClass");
    let described = workload.objects.iter().find(|object| object.kind.iter().any(is_class))?;
    let mut facts = WorkloadFacts::new(AUTO_MODE, &role.span);
    facts.variant = Some("NodeClass/default".to_owned());
    facts.object = Some(ClusterObject {
        kind: "NodeClass".to_owned(),
        name: "default".to_owned(),
        namespace: None,
        operations: described.operations.iter().map(|id| id.get_ref().clone()).collect(),
        refers_to: None,
        credentials: ObjectCredentials::OfPod,
        is_tentative: false,
    });
    facts.set_each("node-class", vec![Located { value: "default".to_owned(), ..role.clone() }]);
    facts.set_each(NODE_ROLE, vec![role]);
    Some(facts)
}
