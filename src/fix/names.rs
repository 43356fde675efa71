//! What the inputs define, and what they call it.

use std::collections::HashSet;
use std::sync::Arc;

use crate::iam::policy::Arn;
use crate::input::inventory::{Term, Terms};
use crate::project::Project;

#[derive(Default)]
pub struct Names {
    pub terms: Vec<Arc<Terms>>,
    /// The names and ARNs of clusters, roles, queues and keys, and service accounts as tokens give them.
    defined: HashSet<String>,
}

impl Names {
    pub fn of(project: &Project) -> Self {
        let mut names = Self::default();
        for inventory in project.environments.iter().map(|environment| &environment.inventory) {
            names.terms.extend(inventory.terms.iter().cloned());
            let cluster = &inventory.cluster;
            let roles = inventory.identities.iter().filter(|role| role.defined);
            let resources = inventory.resources.iter().map(|arn| &arn.value);
            let arns =
                roles.map(|role| &role.arn).chain(resources).filter_map(|arn| Arn::parse(arn));
            names.defined.extend(arns.map(|arn| arn.name().to_owned()));
            names.defined.extend(cluster.eks.iter().map(|eks| eks.name.value.clone()));
            let accounts = cluster.service_accounts.iter().map(|x| (&x.namespace, &x.name));
            let linked = cluster.pod_identities.iter().map(|x| (&x.namespace, &x.service_account));
            let subject = |(namespace, name)| format!("system:serviceaccount:{namespace}:{name}");
            names.defined.extend(accounts.chain(linked).map(subject));
        }
        names
    }

    /// Whether a name, or the name in an ARN, is that of something which the inputs create.
    pub fn defines(&self, text: &str) -> bool {
        self.defined.contains(Arn::parse(text).map_or(text, |arn| arn.name()))
    }

    /// Whether `written` stands where the inputs show that `wanted` was meant.
    pub fn is_wrong(&self, written: &str, wanted: &str) -> bool {
        self.defines(wanted) && !self.defines(written)
    }

    pub fn each_term(&self) -> impl Iterator<Item = &Term> {
        self.terms.iter().flat_map(|terms| &terms.all)
    }
}
