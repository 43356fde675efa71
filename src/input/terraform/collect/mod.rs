//! From resources to the inventory.

mod attachments;
mod cluster;
mod helm;
mod identities;
mod nodes;
mod organization;
mod permission_sets;
mod policies;
mod rights;
mod runtime;

use std::collections::{HashMap, HashSet};

use super::aws::Resource;
use super::value::Value;
use crate::input::inventory::{IdentityKind, Inventory};
use crate::text::{MaybeGap, Span};

#[derive(Default)]
pub struct Collector {
    pub inventory: Inventory,
    /// The values that were given as a cluster's name.
    pub cluster_names: Vec<Value>,
    /// Where nothing was given as a policy.
    pub empty_policies: Vec<Span>,
    /// Why each identity may not exist.
    doubts: HashMap<(IdentityKind, String), MaybeGap>,
    /// How IAM's ARNs start in the account of the resource that is being read, if that is known.
    arn_prefix: Option<String>,
    /// The role of each permission set, by what its attachments call it.
    permission_sets: HashMap<String, String>,
    /// The address of each SCP and RCP, by its id.
    organization_ids: HashMap<String, String>,
    exclusions: Vec<attachments::Exclusion>,
    launch_templates: nodes::LaunchTemplates,
    templates: runtime::Templates,
}

/// What is done with a resource of some type.
type Read = fn(&mut Collector, &mut dyn Resource);

/// Resources are read in these groups, because a failure stops the run only in the first.
#[derive(Clone, Copy)]
pub enum Topic {
    Iam,
    Cluster,
    /// What only paths are made of.
    Runtime,
}

impl Topic {
    fn reader(self, kind: &str) -> Option<Read> {
        match self {
            Self::Iam => identities::reader(kind)
                .or_else(|| attachments::reader(kind))
                .or_else(|| permission_sets::reader(kind))
                .or_else(|| organization::reader(kind))
                .or_else(|| policies::reader(kind)),
            Self::Cluster => cluster::reader(kind).or_else(|| organization::place_reader(kind)),
            Self::Runtime => runtime::reader(kind),
        }
    }

    pub fn covers(self, kind: &str) -> bool {
        self.reader(kind).is_some()
    }
}

impl Collector {
    pub fn read(&mut self, topic: Topic, resource: &mut dyn Resource) {
        if let Some(read) = topic.reader(&resource.header().kind) {
            // A plan or a state does not say which provider's account a resource is in.
            if matches!(topic, Topic::Iam) && !resource.header().span.file().is_confidential() {
                let (partition, account) = (resource.partition(), resource.account());
                self.arn_prefix = Some(format!("arn:{partition}:iam::{account}"));
            }
            read(self, resource);
            self.arn_prefix = None;
        }
    }

    /// Whether no identity or policy has been found.
    pub fn is_empty(&self) -> bool {
        self.inventory.identities.is_empty() && self.inventory.all_policies().next().is_none()
    }

    pub fn finish(mut self) -> Inventory {
        self.settle_permission_sets();
        self.settle_attachments();
        self.settle_cluster_name();
        self.settle_hop_limits();
        self.settle_node_groups();
        let mut inventory = self.inventory;
        // Every instance of a block has the same faults.
        for errors in [&mut inventory.errors, &mut inventory.traps] {
            let mut seen = HashSet::new();
            errors.retain(|error| seen.insert(error.to_string()));
        }
        let mut seen = HashSet::new();
        inventory
            .unresolved
            .retain(|x| seen.insert((x.gap.reason.clone(), x.gap.span.to_string())));
        inventory
    }
}

/// The kind of identity that a resource type is about, and the rest of the type's name.
fn identity_type(kind: &str) -> Option<(IdentityKind, &str)> {
    let rest = kind.strip_prefix("aws_iam_")?;
    let kinds = [IdentityKind::Role, IdentityKind::User, IdentityKind::Group];
    kinds.into_iter().find_map(|kind| Some((kind, rest.strip_prefix(kind.noun())?)))
}
