//! IAM Identity Center's permission sets. Each becomes a role in the accounts that it is assigned to.

use super::{Collector, Read};
use crate::iam::policy::Kind;
use crate::input::inventory::{Attached, Identity, IdentityKind};
use crate::input::terraform::aws::Resource;
use crate::input::terraform::value::Value;
use crate::text::hole;

const ROLE: IdentityKind = IdentityKind::Role;

pub fn reader(kind: &str) -> Option<Read> {
    Some(match kind.strip_prefix("aws_ssoadmin_")? {
        "permission_set" => permission_set,
        "permission_set_inline_policy" => inline_policy,
        "managed_policy_attachment" | "customer_managed_policy_attachment" => attachment,
        "permissions_boundary_attachment" => boundary,
        _ => return None,
    })
}

fn permission_set(collector: &mut Collector, set: &mut dyn Resource) {
    let header = set.header();
    let own_name = set.setting("name").unwrap_or_default();
    let suffix = set.options().hole(hole::Kind::Generated, &format!("{}.suffix", header.address));
    let name = format!("AWSReservedSSO_{own_name}_{suffix}");
    let arn = iam_arn(set, &format!("role/aws-reserved/sso.amazonaws.com/{name}"));
    let mut role = Identity::new(ROLE, name.clone(), arn, &header.span);
    role.addresses = vec![header.address.clone(), own_name];
    collector.inventory.identities.push(role);
    collector.doubts.insert((ROLE, name.clone()), header.doubt.clone());
    let set_arn = set.attribute("arn").setting().unwrap_or_default();
    collector.permission_sets.insert(stand_in(&set_arn), name);
}

fn inline_policy(collector: &mut Collector, resource: &mut dyn Resource) {
    let (header, text) = (resource.header(), resource.argument("inline_policy"));
    let policy = collector.policy(&header.address, Kind::Inline, &text, &header);
    collector.attach(
        ROLE,
        &holder(resource),
        Attached::Inline(policy),
        &header.span,
        &header.doubt,
    );
}

fn attachment(collector: &mut Collector, resource: &mut dyn Resource) {
    let [arn, references] = POLICY_ARGUMENTS.map(|name| resource.argument(name));
    attach(collector, resource, &arn, &references, Attached::Managed);
}

fn boundary(collector: &mut Collector, resource: &mut dyn Resource) {
    for block in resource.argument("permissions_boundary").listed() {
        let [arn, references] = POLICY_ARGUMENTS.map(|name| block.field(name));
        attach(collector, resource, &arn, &references, Attached::Boundary);
    }
}

const POLICY_ARGUMENTS: [&str; 2] = ["managed_policy_arn", "customer_managed_policy_reference"];

fn attach(
    collector: &mut Collector,
    resource: &mut dyn Resource,
    arn: &Value,
    references: &Value,
    attached: fn(String) -> Attached,
) {
    let (holder, doubt) = (holder(resource), resource.header().doubt.clone());
    collector.attach_each(ROLE, &holder, arn, attached, &doubt);
    for reference in references.listed() {
        let path = reference.field("path").setting().unwrap_or_else(|| "/".to_owned());
        let name = reference.field("name").setting().unwrap_or_default();
        let arn = iam_arn(resource, &format!("policy{path}{name}"));
        let doubt = reference.doubt.or(doubt.clone());
        collector.attach(ROLE, &holder, attached(arn), &reference.span, &doubt);
    }
}

fn iam_arn(resource: &mut dyn Resource, path: &str) -> String {
    format!("arn:{}:iam::{}:{path}", resource.partition(), resource.account())
}

fn holder(resource: &mut dyn Resource) -> Value {
    let arn = resource.argument("permission_set_arn");
    Value::text(&stand_in(&arn.setting().unwrap_or_default()), &arn.span)
}

/// The name for a set's role while only the set's ARN is known.
fn stand_in(set_arn: &str) -> String {
    format!("AWSReservedSSO_{}", set_arn.rsplit('/').next().unwrap_or_default())
}

impl Collector {
    pub(super) fn settle_permission_sets(&mut self) {
        for attachment in &mut self.inventory.attachments {
            let name = attachment.identity.rsplit('/').next().unwrap_or_default();
            if let Some(role) = self.permission_sets.get(name) {
                attachment.identity.clone_from(role);
            }
        }
    }
}
