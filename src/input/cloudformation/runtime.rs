//! Compute that has a role, groups of nodes, and who is let into the cluster.

use super::attributes::type_of;
use super::template::{Template, members};
use crate::iam::policy::{Arn, Truth};
use crate::input::intrinsic::function;
use crate::input::inventory::{
    AccessPolicy, COMPUTE_TYPES, Compute, ComputeType, Member, NodeGroup,
};
use crate::input::tag_pairs;
use crate::text::{Entry, Located, Node, hole};

impl Template<'_> {
    pub fn read_runtime(&mut self) {
        for resource in self.root.get("Resources").map(Node::entries).unwrap_or_default() {
            let kind = type_of(resource);
            let types = || COMPUTE_TYPES.iter().filter(|known| known.cloudformation.0 == kind);
            let is_of_cluster = matches!(kind, "EKS::AccessEntry" | "EKS::Nodegroup");
            if kind.is_empty() || (!is_of_cluster && types().next().is_none()) {
                continue;
            }
            self.quietly(|this| {
                let condition = resource.value.get("Condition");
                if condition.is_some_and(|name| this.exists(resource, name, false) == Truth::No) {
                    return;
                }
                match kind {
                    "EKS::AccessEntry" => this.member(resource),
                    "EKS::Nodegroup" => this.group_of_nodes(resource),
                    _ => types().for_each(|known| this.compute(resource, known)),
                }
            });
        }
    }

    fn compute(&mut self, resource: &Entry, known: &ComputeType) {
        let (_, name, path) = known.cloudformation;
        let (id, span) = (&resource.key, &resource.key_span);
        let implicit = |this: &mut Self| this.implicit_role_attribute(&format!("{id}Role"), "Arn");
        let Some(role) = self.role_at(resource, path).or_else(|| implicit(self)) else { return };
        let name = self.located(resource, name).map(|name| name.value);
        let made_up = self.generated_name(id);
        let has_own_id = known.is_itself() && known.service == "ec2";
        let own_id = has_own_id.then(|| self.attribute(id, "Ref", span)).map(|id| self.text(&id));
        let last =
            known.resource(name.as_ref().unwrap_or(&made_up), own_id.as_ref().unwrap_or(&made_up));
        let own = self.attribute(id, "Arn", span);
        let tags =
            self.property(resource, "Tags").map_or(Some(Vec::new()), |tags| tag_pairs(&tags));
        let compute = Compute {
            name: name.filter(|name| !hole::any_in(name)).unwrap_or_else(|| self.address(id)),
            arn: self.options.arn(known.service, &last),
            reference: Some(self.text(&own)).filter(|arn| Arn::parse(arn).is_none()),
            role,
            has_profile: known.has_profile,
            tags: tags.filter(|_| known.is_itself()),
        };
        self.inventory.runtime.compute.push(compute);
    }

    /// A launch template names its profile in an object, by either field.
    fn role_at(&mut self, resource: &Entry, path: &[&str]) -> Option<String> {
        let (last, way) = path.split_last()?;
        let role = self.eval_at(resource.value.get("Properties")?.dig(way)?, last)?;
        Some(self.text(role.get("Arn").or(role.get("Name")).unwrap_or(&role)))
    }

    fn member(&mut self, entry: &Entry) {
        let Some(arn) = self.located(entry, "PrincipalArn") else { return };
        let cluster = self.located(entry, "ClusterName").map(|name| name.value);
        let policies = self.property(entry, "AccessPolicies");
        for (association, _) in policies.iter().flat_map(members) {
            let Some(policy) = association.get("PolicyArn") else { continue };
            let scope = association.get("AccessScope");
            let scope = scope.filter(|scope| scope.text_at("Type") == Some("namespace"));
            let names =
                |scope: &Node| scope.items_at("Namespaces").iter().map(|x| self.text(x)).collect();
            let association = AccessPolicy {
                cluster: cluster.clone(),
                principal: arn.value.clone(),
                policy: Located { value: self.text(policy), span: policy.span.clone() },
                namespaces: scope.map(names),
            };
            self.inventory.runtime.access_policies.push(association);
        }
        let groups = self.listed(entry, "KubernetesGroups").into_iter().map(|(name, ..)| name);
        let username = self.located(entry, "Username").map(|name| name.value);
        let member = Member { cluster, arn, username, groups: groups.collect(), is_entry: true };
        self.inventory.runtime.members.push(member);
    }

    fn group_of_nodes(&mut self, group: &Entry) {
        let Some(role) = self.located(group, "NodeRole") else { return };
        let is_open_to_pods = match group.value.dig(&["Properties", "LaunchTemplate"]) {
            Some(template) => self.metadata_options(template).and_then(|options| {
                let field = |key| options.get(key).and_then(Node::located_text);
                NodeGroup::by_options(field("HttpPutResponseHopLimit"), field("HttpTokens"))
            }),
            None => self.located(group, "AmiType").and_then(NodeGroup::by_ami_type),
        };
        let cluster = self.located(group, "ClusterName").map(|name| name.value);
        self.inventory.runtime.node_groups.push(NodeGroup { cluster, role, is_open_to_pods });
    }

    /// Those of the launch template that a node group refers to, if it is in this template.
    pub fn metadata_options(&mut self, reference: &Node) -> Option<Node> {
        let (_, target) = function(reference.get("Id")?)?;
        let id = target.items().first()?.text()?.split('.').next()?;
        let data = self.resources.get(id)?.value.dig(&["Properties", "LaunchTemplateData"])?;
        self.eval_at(data, "MetadataOptions")
    }
}
