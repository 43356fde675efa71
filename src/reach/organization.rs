//! The SCPs that the inputs attach to an account, or to a unit that they put it in.

use std::sync::Arc;

use super::graph::{Graph, document};
use super::node::has_deny;
use crate::iam::policy::Policy;
use crate::text::hole;

/// Units inside one another, as AWS allows, with the root and the account.
const MOST_LEVELS: usize = 7;

impl Graph<'_> {
    /// One level, in which they deny what they deny. Other policies may be attached elsewhere, so all else is allowed.
    pub(super) fn attached_scps(&self, account: &str) -> Option<Vec<Arc<Policy>>> {
        let mut level = Vec::new();
        for inventory in self.places.list.iter().map(|place| place.inventory) {
            let organization = &inventory.organization;
            if organization.attachments.is_empty() || hole::any_in(account) {
                continue;
            }
            let parent = |child: &&str| {
                let found = organization.parents.iter().find(|(own, _)| own.value == *child);
                found.map(|(_, parent)| parent.as_str())
            };
            let above: Vec<_> =
                std::iter::successors(Some(account), parent).take(MOST_LEVELS).collect();
            for attachment in
                organization.attachments.iter().filter(|each| above.contains(&&*each.target.value))
            {
                let policies = inventory.organization_policies.iter().filter(|named| {
                    named.kind == crate::iam::policy::Kind::Scp
                        && named.address.as_ref() == Some(&attachment.policy)
                });
                level.extend(policies.filter(|named| has_deny(named)).map(document));
            }
        }
        if level.is_empty() {
            return None;
        }
        level.push(document(&self.allow_all));
        Some(level)
    }
}
