//! Compute that has a role, groups of nodes, and who is let into the cluster.

use super::{Collector, Read, identities, rights};
use crate::iam::policy::Arn;
use crate::input::inventory::{AccessPolicy, COMPUTE_TYPES, Compute, Member, NodeGroup};
use crate::input::terraform::aws::Resource;
use crate::input::terraform::value::Value;
use crate::text::{Located, hole};

/// Groups and their launch templates may come in either order.
#[derive(Default)]
pub struct Templates {
    /// Whether each lets pods reach the metadata, after its id and name.
    known: Vec<(Vec<String>, Located<bool>)>,
    /// The position of a group, and the ids and names that it gives.
    used: Vec<(usize, Vec<String>)>,
}

pub fn reader(kind: &str) -> Option<Read> {
    Some(match kind {
        "aws_eks_node_group" => node_group,
        "aws_eks_access_entry" => access_entry,
        "aws_eks_access_policy_association" => access_policy,
        "aws_launch_template" => launch_template,
        _ if COMPUTE_TYPES.iter().any(|known| known.terraform.0 == kind) => compute,
        _ => return rights::reader(kind),
    })
}

fn compute(collector: &mut Collector, resource: &mut dyn Resource) {
    let header = resource.header();
    for known in COMPUTE_TYPES.iter().filter(|known| known.terraform.0 == header.kind) {
        let (_, name, path) = known.terraform;
        let Some(role) = role_at(resource, path) else { continue };
        let made_up =
            |part: &str| hole::new(hole::Kind::Generated, &format!("{}.{part}", header.address));
        let name = resource.setting(name);
        let has_own_id = known.is_itself() && known.service == "ec2";
        let id = has_own_id.then(|| resource.attribute("id").setting()).flatten();
        let last = known.resource(
            &name.clone().unwrap_or_else(|| made_up("name")),
            &id.unwrap_or_else(|| made_up("id")),
        );
        let (partition, region, account) =
            (resource.partition(), resource.region(), resource.account());
        let built = format!("arn:{partition}:{}:{region}:{account}:{last}", known.service);
        let own = known.is_itself().then(|| resource.attribute("arn").setting()).flatten();
        let (arn, reference) = match own {
            Some(own) if Arn::parse(&own).is_some() => (own, None),
            own => (built, own),
        };
        collector.inventory.runtime.compute.push(Compute {
            name: name.filter(|name| !hole::any_in(name)).unwrap_or_else(|| header.address.clone()),
            arn,
            reference,
            role,
            has_profile: known.has_profile,
            tags: identities::tags(resource).filter(|_| known.is_itself()),
        });
    }
}

/// A launch template names its profile in a block, by either field.
fn role_at(resource: &mut dyn Resource, path: &[&str]) -> Option<String> {
    let (first, rest) = path.split_first()?;
    let mut value = resource.argument(first).listed().pop()?;
    for field in rest {
        value = value.field(field);
    }
    if value.as_map().is_some() {
        return value.field("arn").setting().or_else(|| value.field("name").setting());
    }
    value.setting()
}

fn launch_template(collector: &mut Collector, template: &mut dyn Resource) {
    compute(collector, template);
    for options in template.argument("metadata_options").listed() {
        let [limit, tokens] = ["http_put_response_hop_limit", "http_tokens"]
            .map(|name| options.field(name).located());
        if let Some(is_open) = NodeGroup::by_options(limit, tokens) {
            let names = ["id", "name"].iter().filter_map(|key| template.attribute(key).setting());
            collector.templates.known.push((names.collect(), is_open));
        }
    }
}

fn node_group(collector: &mut Collector, group: &mut dyn Resource) {
    let Some(role) = group.argument("node_role_arn").located() else { return };
    let (groups, mut is_open_to_pods) = (&mut collector.inventory.runtime.node_groups, None);
    match group.argument("launch_template").listed().pop() {
        Some(block) => {
            let names = ["id", "name"].iter().filter_map(|key| block.field(key).setting());
            collector.templates.used.push((groups.len(), names.collect()));
        }
        None => {
            is_open_to_pods = group.argument("ami_type").located().and_then(NodeGroup::by_ami_type)
        }
    }
    groups.push(NodeGroup { cluster: group.setting("cluster_name"), role, is_open_to_pods });
}

fn access_entry(collector: &mut Collector, entry: &mut dyn Resource) {
    let Some(arn) = entry.argument("principal_arn").located() else { return };
    collector.inventory.runtime.members.push(Member {
        cluster: entry.setting("cluster_name"),
        arn,
        username: entry.setting("user_name"),
        // A plan marks the groups as unknown where none is given.
        groups: texts(&entry.argument("kubernetes_groups")),
        is_entry: true,
    });
}

fn access_policy(collector: &mut Collector, association: &mut dyn Resource) {
    let policy = association.argument("policy_arn").located();
    let Some((policy, principal)) = policy.zip(association.setting("principal_arn")) else {
        return;
    };
    let scope = association.argument("access_scope").listed().pop();
    let scope = scope.filter(|scope| scope.field("type").as_str() == Some("namespace"));
    collector.inventory.runtime.access_policies.push(AccessPolicy {
        cluster: association.setting("cluster_name"),
        principal,
        policy: Located { span: association.header().span.clone(), ..policy },
        namespaces: scope.map(|scope| texts(&scope.field("namespaces"))),
    });
}

fn texts(list: &Value) -> Vec<String> {
    list.listed().iter().filter_map(Value::setting).collect()
}

impl Collector {
    pub(super) fn settle_node_groups(&mut self) {
        let Templates { known, used } = std::mem::take(&mut self.templates);
        for (position, names) in used {
            let template =
                known.iter().find(|(own, _)| own.iter().any(|name| names.contains(name)));
            if let Some(group) = self.inventory.runtime.node_groups.get_mut(position) {
                group.is_open_to_pods = template.map(|(_, is_open)| is_open.clone());
            }
        }
    }
}
