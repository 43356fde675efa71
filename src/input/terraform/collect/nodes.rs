//! Where pods run: node groups, their launch templates, access entries and Fargate profiles.

use super::{Collector, Read};
use crate::input::inventory::{FargateSelector, HopLimit};
use crate::input::terraform::aws::Resource;
use crate::input::terraform::value::Value;

/// A template's hop limit counts only if the cluster's nodes are launched from it.
#[derive(Default)]
pub struct LaunchTemplates {
    /// Each after its template's id and name.
    limits: Vec<(Vec<String>, HopLimit)>,
    /// The ids and names that groups of nodes give.
    used: Vec<String>,
}

pub fn reader(kind: &str) -> Option<Read> {
    Some(match kind {
        "aws_eks_node_group" => node_group,
        "aws_autoscaling_group" => self_managed_group,
        "aws_launch_template" => launch_template,
        "aws_eks_access_entry" => access_entry,
        "aws_eks_access_policy_association" => access_policy,
        "aws_eks_fargate_profile" => fargate_profile,
        "aws_ecr_pull_through_cache_rule" => |collector, rule| {
            if let Some(prefix) = rule.argument("ecr_repository_prefix").located() {
                collector.inventory.cluster.add_pull_through_cache(prefix);
            }
        },
        "aws_ecr_registry_policy" => |collector, policy| {
            collector.inventory.cluster.add_registry_policy(&policy.header().span);
        },
        _ => return None,
    })
}

fn node_group(collector: &mut Collector, group: &mut dyn Resource) {
    collector.cluster_names.push(group.argument("cluster_name"));
    let cluster = &mut collector.inventory.cluster;
    if let Some(role) = group.argument("node_role_arn").located() {
        cluster.add_node_group(role);
    }
    let templates = group.argument("launch_template").listed();
    if templates.is_empty() {
        cluster
            .hop_limits
            .extend(group.argument("ami_type").located().and_then(HopLimit::of_ami_type));
    }
    collector.launch_templates.mark_used(&templates);
}

fn self_managed_group(collector: &mut Collector, group: &mut dyn Resource) {
    let marks_nodes = |tag: &Value| {
        tag.field("key").as_str().is_some_and(|key| key.starts_with("kubernetes.io/cluster/"))
    };
    if group.argument("tag").listed().iter().any(marks_nodes) {
        collector.launch_templates.mark_used(&group.argument("launch_template").listed());
    }
}

fn launch_template(collector: &mut Collector, template: &mut dyn Resource) {
    for options in template.argument("metadata_options").listed() {
        let limit = options.field("http_put_response_hop_limit").located();
        if let Some(limit) = HopLimit::of_template(limit, options.field("http_tokens").as_str()) {
            let names = ["id", "name"].iter().filter_map(|key| template.attribute(key).setting());
            collector.launch_templates.limits.push((names.collect(), limit));
        }
    }
}

fn access_entry(collector: &mut Collector, entry: &mut dyn Resource) {
    collector.cluster_names.push(entry.argument("cluster_name"));
    if let Some(role) = entry.argument("principal_arn").located() {
        collector.inventory.cluster.add_access_entry(role, entry.argument("type").located());
    }
}

fn access_policy(collector: &mut Collector, association: &mut dyn Resource) {
    let given = association.setting("principal_arn").zip(association.setting("policy_arn"));
    collector.inventory.cluster.access_policies.extend(given);
}

fn fargate_profile(collector: &mut Collector, profile: &mut dyn Resource) {
    for selector in profile.argument("selector").listed() {
        let Some(namespace) = selector.field("namespace").located() else { continue };
        let given = selector.field("labels");
        let mut labels = Vec::new();
        for (key, entry) in given.as_map().iter().flat_map(|labels| labels.iter()) {
            labels.push((key.to_owned(), entry.value.setting().unwrap_or_default()));
        }
        labels.extend(given.as_unknown().map(|unknown| (unknown.hole(), unknown.hole())));
        collector.inventory.cluster.fargate.push(FargateSelector { namespace, labels });
    }
}

impl LaunchTemplates {
    fn mark_used(&mut self, blocks: &[Value]) {
        for block in blocks {
            self.used.extend(["id", "name"].iter().filter_map(|key| block.field(key).setting()));
        }
    }
}

impl Collector {
    pub(super) fn settle_hop_limits(&mut self) {
        let LaunchTemplates { limits, used } = std::mem::take(&mut self.launch_templates);
        for (names, limit) in limits {
            if names.iter().any(|name| used.contains(name)) {
                self.inventory.cluster.hop_limits.push(limit);
            }
        }
    }
}
