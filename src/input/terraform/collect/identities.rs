//! Roles, users, groups and instance profiles.

use super::attachments::Listing;
use super::{Collector, Read, identity_type};
use crate::iam::policy::Kind;
use crate::input::inventory::{Attached, Identity, IdentityKind};
use crate::input::terraform::aws::Resource;
use crate::input::terraform::value::{Map, Value};

pub fn reader(kind: &str) -> Option<Read> {
    Some(match kind {
        "aws_iam_role" | "aws_iam_user" | "aws_iam_group" => identity,
        "aws_iam_instance_profile" => |collector, profile| {
            let pair = profile.attribute("arn").located().zip(profile.setting("role"));
            collector.inventory.instance_profiles.extend(pair);
        },
        "aws_iam_openid_connect_provider" | "aws_iam_service_linked_role" => {
            |collector, resource| {
                collector.inventory.resources.extend(resource.attribute("arn").located());
            }
        }
        _ => return None,
    })
}

fn identity(collector: &mut Collector, resource: &mut dyn Resource) {
    let header = resource.header();
    let Some((kind, _)) = identity_type(&header.kind) else { return };
    let [name, arn] = ["name", "arn"].map(|x| resource.attribute(x).setting().unwrap_or_default());
    let mut identity = Identity::new(kind, name.clone(), arn, &header.span);
    identity.addresses.push(header.address.clone());
    identity.tags = tags(resource);
    if let Some(trust) = resource.argument("assume_role_policy").non_null() {
        identity.trust = Some(collector.policy(&name, Kind::Trust, &trust, &header));
    }
    collector.inventory.identities.push(identity);
    collector.doubts.insert((kind, name.clone()), header.doubt.clone());
    let holder = Value::text(&name, &header.span);
    let boundary = resource.argument("permissions_boundary");
    collector.attach_each(kind, &holder, &boundary, Attached::Boundary, &None);
    if kind == IdentityKind::Role {
        listed_policies(collector, resource, &holder);
    }
}

/// The policies that a role names in its own block.
fn listed_policies(collector: &mut Collector, role: &mut dyn Resource, holder: &Value) {
    let (kind, managed) = (IdentityKind::Role, role.argument("managed_policy_arns"));
    collector.attach_each(kind, holder, &managed, Attached::Managed, &None);
    collector.exclude_others(kind, holder, Listing::Managed, &managed);
    let (inline, mut names) = (role.argument("inline_policy"), Vec::new());
    for block in inline.listed().iter().filter(|block| block.field("policy").setting().is_some()) {
        let name = block.field("name").setting().unwrap_or_else(|| "inline_policy".to_owned());
        let policy = collector.policy(&name, Kind::Inline, &block.field("policy"), &role.header());
        collector.attach(kind, holder, Attached::Inline(policy), &block.span, &block.doubt);
        names.push(Value::text(&name, &block.span));
    }
    if !inline.listed().is_empty() {
        collector.exclude_others(kind, holder, Listing::Inline, &Value::tuple(names, &inline.span));
    }
}

pub fn tags(resource: &mut dyn Resource) -> Option<Vec<(String, String)>> {
    let mut all = Map::default();
    let layers = resource.default_tags().into_iter().chain([resource.argument("tags")]);
    for tags in layers.filter_map(Value::non_null) {
        for (key, entry) in tags.as_map().filter(|tags| tags.doubt().is_none())?.iter() {
            all.insert(key, &entry.key_span, entry.value.clone());
        }
    }
    let texts = all
        .iter()
        .map(|(key, entry)| Some((key.to_owned(), entry.value.to_text().ok()?.into_owned())));
    Some(texts.flatten().collect())
}
