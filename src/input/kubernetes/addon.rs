//! EKS add-ons, whether Terraform, CloudFormation or eksctl installs them.

use super::settings::Given;
use super::values::embedded;
use super::versions::exact_version;
use crate::input::inventory::{Inventory, PodIdentity, Release, ServiceAccount, WorkloadFacts};
use crate::text::{Located, Node};
use crate::workload;

pub struct Addon {
    pub name: Located<String>,
    pub version: Option<Located<String>>,
    /// Its configuration, as a tree or as text. The keys are those of its chart.
    pub values: Option<Node>,
    /// The role that it gets by IRSA.
    pub role_arn: Option<Located<String>>,
    /// Service accounts, each with the role that it gets by Pod Identity.
    pub associations: Vec<(String, Located<String>)>,
}

impl Addon {
    pub fn add_to(self, inventory: &mut Inventory) {
        inventory.cluster.addons.push(self.name.clone());
        let Some(known) = workload::addon(&self.name.value) else { return };
        self.add_release(&known, inventory);
        let namespace = known.namespace();
        let cluster = &mut inventory.cluster;
        cluster.service_accounts.extend(self.role_arn.map(|role| ServiceAccount {
            namespace: namespace.to_owned(),
            name: known.service_account.clone(),
            role_arn: Some(role),
            span: self.name.span,
        }));
        for (service_account, role) in self.associations {
            cluster.pod_identities.push(PodIdentity {
                cluster: None,
                namespace: namespace.to_owned(),
                service_account,
                role_arn: role.value,
                target_role_arn: None,
                session_tags: true,
                span: role.span,
            });
        }
    }

    fn add_release(&self, known: &workload::Addon, inventory: &mut Inventory) {
        let mut found = workload::built_ins_where(|entry| entry.addon == Some(&self.name.value));
        let Some(workload) = found.next() else { return };
        let mut facts = WorkloadFacts::new(&workload.name, &self.name.span);
        facts.version = self.version.clone().and_then(exact_version);
        let span = facts.span.clone();
        let here = |value: String| Located { value, span: span.clone() };
        for (name, value) in &known.set {
            facts.settings.push((name.clone(), here(value.clone())));
        }
        let mut cluster = None;
        if let Some((chart, values)) = workload.chart.as_ref().zip(self.values.as_ref()) {
            let values = embedded(values);
            cluster = Given::of_values(chart, None, &values).add_settings(&mut facts, inventory);
        }
        let account = here(format!("{}/{}", known.namespace(), known.service_account));
        facts.settings.push(("service-account".to_owned(), account));
        facts.release = Some(Release {
            cluster,
            role_arn: self.role_arn.as_ref().map(|role| role.value.clone()),
            // EKS adds values of its own, such as the cluster's name and its IP family.
            has_all_values: false,
            host_network: false,
        });
        inventory.cluster.workloads.push(facts);
    }
}
