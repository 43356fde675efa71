//! The holes that an inventory still has.

use std::collections::BTreeSet;

use super::{Attached, Inventory};
use crate::text::hole::{self, Hole};

impl Inventory {
    pub fn holes(&self) -> BTreeSet<Hole<'_>> {
        let mut holes = BTreeSet::new();
        self.each_text(&mut |text| {
            if hole::any_in(text) {
                holes.extend(hole::all_in(text));
            }
        });
        holes
    }

    fn each_text<'a>(&'a self, visit: &mut impl FnMut(&'a str)) {
        for named in self.policies_with_repeats() {
            named.arn.iter().for_each(|arn| visit(arn));
            if named.policy.has_holes {
                named.policy.tree.each_string(&mut |text, _| visit(text));
            }
        }
        self.identities.iter().for_each(|identity| visit(&identity.arn));
        for attachment in &self.attachments {
            visit(&attachment.identity);
            if let Attached::Managed(arn) | Attached::Boundary(arn) = &attachment.attached {
                visit(arn);
            }
        }
        self.resources.iter().chain(&self.cluster.name).for_each(|text| visit(&text.value));
        self.cluster.roles().for_each(&mut *visit);
        for facts in &self.cluster.workloads {
            facts.settings.iter().for_each(|(_, setting)| visit(&setting.value));
            let selected = facts.selected_tags.iter().flat_map(|(_, tags)| tags);
            for (key, value) in facts.tags.iter().chain(selected) {
                visit(key);
                visit(value);
            }
        }
    }
}
