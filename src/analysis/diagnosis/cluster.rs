//! The cluster's name, where the inputs leave it open and a name in the message fills it.

use crate::incident::{Denial, redaction};
use crate::inventory::Inventory;
use crate::policy::Arn;
use crate::source::hole;

/// `demo`, if the inputs name a role `{{ClusterName}}-karpenter` and AWS denied `demo-karpenter`.
pub fn cluster_in_names(inventory: &Inventory, denials: &[Denial]) -> Option<String> {
    let open = inventory.cluster.name.as_ref().map(|name| name.value.as_str());
    let open = open.filter(|name| hole::whole(name).is_some())?;
    let patterns =
        inventory.identities.iter().filter_map(|identity| identity.name.split_once(open));
    let mut patterns: Vec<_> =
        patterns.filter(|(before, after)| before.len() + after.len() > 0).collect();
    patterns.sort_by_key(|(before, after)| std::cmp::Reverse(before.len() + after.len()));
    let names = denials.iter().flat_map(|denial| {
        let resource = denial.resource.as_deref().and_then(Arn::parse);
        let role =
            resource.filter(|arn| arn.resource_type() == "role").map(|arn| arn.name().to_owned());
        denial.caller().map(|caller| caller.name).into_iter().chain(role)
    });
    names.filter(|name| !redaction::any_in(name)).find_map(|name| {
        let mut fitting = patterns
            .iter()
            .filter_map(|(before, after)| name.strip_prefix(before)?.strip_suffix(after));
        fitting.find(|cluster| !cluster.is_empty()).map(str::to_owned)
    })
}
