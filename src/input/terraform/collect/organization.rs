//! SCPs and RCPs, their attachments, and the units and accounts that they are attached to.

use super::{Collector, Read};
use crate::iam::policy::Kind;
use crate::input::inventory::{FULL_AWS_ACCESS, OrganizationAttachment};
use crate::input::terraform::aws::Resource;
use crate::text::Located;

pub fn reader(kind: &str) -> Option<Read> {
    (kind == "aws_organizations_policy").then_some(policy)
}

/// For what says where the policies apply.
pub fn place_reader(kind: &str) -> Option<Read> {
    match kind.strip_prefix("aws_organizations_")? {
        "policy_attachment" => Some(attachment),
        "organizational_unit" | "account" => Some(child),
        _ => None,
    }
}

fn policy(collector: &mut Collector, resource: &mut dyn Resource) {
    let kind = match resource.setting("type").as_deref() {
        None | Some("SERVICE_CONTROL_POLICY") => Kind::Scp,
        Some("RESOURCE_CONTROL_POLICY") => Kind::Rcp,
        Some(_) => return,
    };
    let (name, header) = (resource.setting("name").unwrap_or_default(), resource.header());
    let policy = collector.policy(&name, kind, &resource.argument("content"), &header);
    collector.inventory.organization_policies.push(policy);
    if let Some(id) = resource.attribute("id").setting() {
        collector.organization_ids.insert(id, header.address.clone());
    }
}

fn attachment(collector: &mut Collector, resource: &mut dyn Resource) {
    let header = resource.header();
    let (Some(id), Some(value), None) =
        (resource.setting("policy_id"), resource.setting("target_id"), &header.doubt)
    else {
        return;
    };
    let policy = match collector.organization_ids.get(&id) {
        Some(address) => address.clone(),
        None if id == FULL_AWS_ACCESS => id,
        None => return,
    };
    let (address, target) = (header.address.clone(), Located { value, span: header.span.clone() });
    let attachment = OrganizationAttachment { address, policy, target };
    collector.inventory.organization.attachments.push(attachment);
}

fn child(collector: &mut Collector, resource: &mut dyn Resource) {
    let span = resource.header().span.clone();
    let id = resource.attribute("id").setting().map(|value| Located { value, span });
    collector.inventory.organization.parents.extend(id.zip(resource.setting("parent_id")));
}
