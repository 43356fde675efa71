//! The `aws-auth` ConfigMap, which lets roles into the cluster.

use super::text_or_hole;
use super::values::{embedded, is_open};
use crate::input::inventory::{AccessKind, AccessMapping, Inventory};
use crate::text::{Node, Value};

pub const AWS_AUTH: &str = "aws-auth";

pub fn config_map(object: &Node, inventory: &mut Inventory) {
    let Some(text) = object.dig(&["data", "mapRoles"]) else { return };
    map_roles(&embedded(text), inventory);
}

/// The list under `mapRoles`. An item that is not known may map any role.
pub fn map_roles(roles: &Node, inventory: &mut Inventory) {
    for mut entry in roles.items() {
        if let Value::Maybe(_, inner) = &entry.value {
            entry = inner;
        }
        let arn = entry.entries().iter().find(|field| field.key.eq_ignore_ascii_case("rolearn"));
        match arn {
            Some(arn) => map_role(&arn.value, entry, inventory),
            None if is_open(entry) => map_role(entry, entry, inventory),
            None => {}
        }
    }
}

/// `entry` has the role's `groups`.
pub fn map_role(arn: &Node, entry: &Node, inventory: &mut Inventory) {
    let may_be_nodes = |group: &Node| is_open(group) || group.text() == Some("system:nodes");
    let is_node = is_open(entry) || entry.items_at("groups").iter().any(may_be_nodes);
    let role_arn = text_or_hole(arn, "rolearn");
    inventory
        .cluster
        .access
        .push(AccessMapping { role_arn, kind: AccessKind::AwsAuth { is_node } });
}
