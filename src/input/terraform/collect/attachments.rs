//! Inline policies, attachments and group memberships.

use std::sync::Arc;

use super::{Collector, Read, identity_type};
use crate::iam::policy::Kind;
use crate::input::inventory::{
    Attached, Attachment, Identity, IdentityKind, Inventory, Reference, Unresolved,
};
use crate::input::terraform::aws::Resource;
use crate::input::terraform::value::Value;
use crate::text::{Gap, MaybeGap, Span, hole};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Listing {
    Managed,
    Inline,
}

/// A list of all the policies that an identity is to have. Terraform removes any other.
pub struct Exclusion {
    kind: IdentityKind,
    identity: String,
    listing: Listing,
    kept: Vec<Value>,
    span: Span,
}

pub fn reader(kind: &str) -> Option<Read> {
    Some(match (kind, identity_type(kind).map(|(_, rest)| rest)) {
        ("aws_iam_policy_attachment", _) => shared_attachment,
        ("aws_iam_group_membership", _) => {
            |collector, resource| memberships(collector, resource, "users", "group")
        }
        ("aws_iam_user_group_membership", _) => {
            |collector, resource| memberships(collector, resource, "user", "groups")
        }
        (_, Some("_policy")) => inline_policy,
        (_, Some("_policy_attachment")) => attachment,
        (_, Some("_policy_attachments_exclusive" | "_policies_exclusive")) => exclusive,
        _ => return None,
    })
}

fn inline_policy(collector: &mut Collector, resource: &mut dyn Resource) {
    let header = resource.header();
    let Some((kind, _)) = identity_type(&header.kind) else { return };
    let name = resource.attribute("name").setting().unwrap_or_default();
    let policy = collector.policy(&name, Kind::Inline, &resource.argument("policy"), &header);
    let holder = resource.argument(kind.noun());
    collector.attach(kind, &holder, Attached::Inline(policy), &header.span, &header.doubt);
}

fn attachment(collector: &mut Collector, resource: &mut dyn Resource) {
    let header = resource.header();
    let Some((kind, _)) = identity_type(&header.kind) else { return };
    let (holder, arn) = (resource.argument(kind.noun()), resource.argument("policy_arn"));
    collector.attach_each(kind, &holder, &arn, Attached::Managed, &header.doubt);
}

fn shared_attachment(collector: &mut Collector, resource: &mut dyn Resource) {
    let (arn, doubt) = (resource.argument("policy_arn"), resource.header().doubt.clone());
    for kind in [IdentityKind::Role, IdentityKind::User, IdentityKind::Group] {
        for holder in resource.argument(&format!("{}s", kind.noun())).listed() {
            collector.attach_each(kind, &holder, &arn, Attached::Managed, &doubt);
        }
    }
}

fn memberships(collector: &mut Collector, resource: &mut dyn Resource, users: &str, groups: &str) {
    let (groups, doubt) = (resource.argument(groups), resource.header().doubt.clone());
    for user in one_or_many(&resource.argument(users)) {
        collector.attach_each(IdentityKind::User, &user, &groups, Attached::Group, &doubt);
    }
}

fn exclusive(collector: &mut Collector, resource: &mut dyn Resource) {
    let header = resource.header();
    let Some((kind, _)) = identity_type(&header.kind) else { return };
    let holder = resource.argument(&format!("{}_name", kind.noun()));
    let arns = resource.argument("policy_arns");
    collector.attach_each(kind, &holder, &arns, Attached::Managed, &header.doubt);
    collector.exclude_others(kind, &holder, Listing::Managed, &arns);
    collector.exclude_others(kind, &holder, Listing::Inline, &resource.argument("policy_names"));
}

/// An unknown keeps its name here, so that it still matches where else it is used.
fn one_or_many(names: &Value) -> Vec<Value> {
    if names.as_list().is_some() { names.listed() } else { vec![names.clone()] }
}

fn holder_name(attachment: &Attachment) -> &str {
    Reference::identity(attachment.kind, &attachment.identity).name()
}

impl Collector {
    pub fn attach(
        &mut self,
        kind: IdentityKind,
        holder: &Value,
        attached: Attached,
        span: &Span,
        doubt: &MaybeGap,
    ) {
        let Some(name) = holder.setting() else { return };
        let identity = match &self.arn_prefix {
            Some(prefix) if !name.contains('/') => format!("{prefix}:{}/{name}", kind.noun()),
            _ => name,
        };
        let gap = holder.doubt.clone().or_else(|| doubt.clone());
        self.inventory.attachments.push(Attachment {
            kind,
            identity,
            attached,
            span: span.clone(),
            gap,
        });
    }

    /// Attaches what a string, or each string in a list, names.
    pub(super) fn attach_each(
        &mut self,
        kind: IdentityKind,
        holder: &Value,
        names: &Value,
        attached: fn(String) -> Attached,
        doubt: &MaybeGap,
    ) {
        for name in one_or_many(names) {
            if let Some(text) = name.setting() {
                self.attach(
                    kind,
                    holder,
                    attached(text),
                    &name.span,
                    &name.doubt.or(doubt.clone()),
                );
            }
        }
    }

    pub(super) fn exclude_others(
        &mut self,
        kind: IdentityKind,
        holder: &Value,
        listing: Listing,
        kept: &Value,
    ) {
        // A plan or a state shows what is there, and not what a list would enforce.
        if !kept.is_null() && !kept.span.file().is_confidential() {
            let (identity, span) = (holder.setting().unwrap_or_default(), kept.span.clone());
            self.exclusions.push(Exclusion { kind, identity, listing, kept: kept.listed(), span });
        }
    }

    /// An attachment whose identity is the result of a computation could be on any of them.
    fn spread_strays(&mut self) {
        let Inventory { attachments, identities, .. } = &mut self.inventory;
        for attachment in std::mem::take(attachments) {
            let computed =
                hole::whole(holder_name(&attachment)).filter(|x| x.name().contains([' ', '(']));
            let mut candidates = identities.iter().filter(|x| x.kind == attachment.kind).peekable();
            if computed.is_none()
                || candidates.peek().is_none()
                || self.doubts.contains_key(&(attachment.kind, holder_name(&attachment).to_owned()))
            {
                attachments.push(attachment);
                continue;
            }
            let reason =
                format!("it is not known which {} this is attached to", attachment.kind.noun());
            let gap = Some(Arc::new(Gap::new(reason, &attachment.span)));
            let copy = |x: &Identity| Attachment {
                identity: x.name.clone(),
                gap: gap.clone(),
                ..attachment.clone()
            };
            attachments.extend(candidates.map(copy));
        }
    }

    pub(super) fn settle_attachments(&mut self) {
        self.spread_strays();
        for attachment in &mut self.inventory.attachments {
            // What exists on the same condition as its identity is there whenever that is.
            if let Some(Some(condition)) =
                self.doubts.get(&(attachment.kind, holder_name(attachment).to_owned()))
            {
                attachment.gap.take_if(|gap| Arc::ptr_eq(gap, condition));
            }
            let removal =
                || self.exclusions.iter().find_map(|exclusion| exclusion.removes(attachment));
            attachment.gap = attachment.gap.clone().or_else(removal);
            self.inventory
                .unresolved
                .extend(attachment.gap.as_deref().cloned().map(Unresolved::new));
        }
    }
}

impl Exclusion {
    /// Two resources that disagree undo each other at every apply, so neither can be relied on.
    fn removes(&self, attachment: &Attachment) -> MaybeGap {
        let (listing, name) = match &attachment.attached {
            Attached::Managed(arn) => (Listing::Managed, arn),
            Attached::Inline(policy) => (Listing::Inline, &policy.name),
            _ => return None,
        };
        let applies = (listing, attachment.kind, holder_name(attachment))
            == (self.listing, self.kind, &*self.identity);
        if !applies || self.kept.iter().any(|kept| kept.setting().as_ref() == Some(name)) {
            return None;
        }
        let reason =
            format!("`{name}` is not in this exclusive list, so Terraform removes it again");
        Some(Arc::new(Gap::new(reason, &self.span).with_remedy("add it to the list")))
    }
}
