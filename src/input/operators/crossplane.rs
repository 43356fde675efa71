//! Crossplane's managed resources for IAM, of Upbound's provider and of the community's.

use super::address;
use super::reader::{Holder, Operator, Reader, identity_kind, name_span, settings};
use crate::iam::policy::Kind;
use crate::input::inventory::{Attached, IdentityKind, NamedPolicy, Unread, Unresolved};
use crate::text::{Gap, Node, Span, hole};

/// Whether an object is a composition that makes IAM resources.
pub fn composes_iam(object: &Node) -> bool {
    object.text_at("kind") == Some("Composition")
        && ["iam.aws.", "aws.iam.", "iam.services.k8s.aws"]
            .iter()
            .any(|group| object.span.text().contains(group))
}

impl<'a> Reader<'a> {
    pub fn crossplane(&mut self, object: &Node) {
        let kind = object.text_at("kind").unwrap_or_default();
        let holder_of = |ending| identity_kind(kind.strip_suffix(ending)?);
        if kind == "Policy" {
            self.managed_policy(object, &["policy", "document"]);
        } else if let Some(kind) = identity_kind(kind) {
            self.crossplane_identity(object, kind);
        } else if let Some(kind) = holder_of("PolicyAttachment") {
            let (arn, span) = self.attached_arn(object);
            for (holder, gap) in self.holders(object, kind) {
                self.attach(&holder, Attached::Managed(arn.clone()), &span, gap);
            }
        } else if let Some(kind) = holder_of("Policy") {
            let policy = self.required(object, &["policy", "document"], Kind::Inline);
            for (holder, gap) in self.holders(object, kind) {
                self.attach(&holder, Attached::Inline(policy.clone()), name_span(object), gap);
            }
        } else if kind.ends_with("Membership") || kind == "PolicyAttachment" {
            let reason = format!("what `{}` attaches is not read", address(object));
            self.unresolved(Unread::Resource, object, reason, name_span(object));
        }
    }

    fn crossplane_identity(&mut self, object: &Node, kind: IdentityKind) {
        let holder = self.identity(object, kind, &["assumeRolePolicy", "assumeRolePolicyDocument"]);
        let settings = settings(object);
        self.attach_each(&holder, settings.get("managedPolicyArns"), Attached::Managed);
        for inline in settings.items_at("inlinePolicy") {
            let Some(text) = inline.get("policy") else { continue };
            let name = inline.text_at("name").unwrap_or("inlinePolicy");
            let policy = self.policy(object, name, Kind::Inline, text);
            self.attach(&holder, Attached::Inline(policy), &inline.span, None);
        }
    }

    /// The objects that a selector's labels match.
    fn selected(&self, object: &Node, kind: &str, selector: &Node) -> Vec<&'a Node> {
        let labels = selector.get("matchLabels").map(Node::entries).unwrap_or_default();
        let mut others = self.others(object, kind);
        others.retain(|other| {
            labels.iter().all(|label| {
                let own = other.dig(&["metadata", "labels", &label.key]);
                own.and_then(Node::text) == label.value.text()
            })
        });
        others
    }

    fn attached_arn(&mut self, object: &Node) -> (String, Span) {
        let settings = settings(object);
        if let Some(arn) = settings.get("policyArn") {
            return (self.text(arn).unwrap_or_default(), arn.span.clone());
        }
        if let Some(name) = settings.dig(&["policyArnRef", "name"]) {
            return (self.policy_arn(object, name), name.span.clone());
        }
        let selector = settings.get("policyArnSelector");
        let selected = selector.map(|selector| self.selected(object, "Policy", selector));
        let arn = match selected.as_deref() {
            Some([only]) => self.arn(only),
            _ => self.options.hole(hole::Kind::Arn, &format!("{}.policyArn", address(object))),
        };
        (arn, name_span(object).clone())
    }

    /// Who gets an attachment or an inline policy, each with the doubt about that.
    fn holders(&mut self, object: &Node, kind: IdentityKind) -> Vec<(Holder, Option<Gap>)> {
        let (noun, settings) = (kind.noun(), settings(object));
        let field = |ending: &str| {
            let keys = [format!("{noun}{ending}"), format!("{noun}Name{ending}")];
            keys.iter().find_map(|key| settings.get(key))
        };
        let name = match (field(""), field("Ref").and_then(|reference| reference.get("name"))) {
            (Some(name), _) => self.text(name),
            (None, Some(name)) => {
                self.named(object, noun, name).map(|found| self.name(found)).or(self.text(name))
            }
            (None, None) => None,
        };
        let selected = field("Selector").map(|selector| self.selected(object, noun, selector));
        let mut names: Vec<_> = match name {
            Some(name) => vec![name],
            None => selected.into_iter().flatten().map(|found| self.name(found)).collect(),
        };
        let mut gap = None;
        if names.len() != 1 {
            let reason = format!("it is not known which {noun} `{}` is for", address(object));
            gap = Some(self.unresolved(Unread::Reference, object, reason, name_span(object)));
        }
        if names.is_empty() {
            names.push(self.options.hole(hole::Kind::Name, &format!("{}.{noun}", address(object))));
        }
        names.into_iter().map(|name| (Holder { kind, name }, gap.clone())).collect()
    }

    /// Patches and functions decide what a composition makes, so its policies are only linted.
    pub fn composition(&mut self, object: &Node) {
        let address = address(object);
        let reason =
            format!("the roles that `{address}` makes depend on its patches and functions");
        let gap = Gap::new(reason, name_span(object))
            .with_remedy("give the output of `crossplane render`");
        self.inventory.unresolved.push(Unresolved::of(Unread::Resource, &address, gap));
        let steps = object.dig(&["spec", "pipeline"]).map(Node::items).unwrap_or_default();
        let holders = steps.iter().filter_map(|step| step.get("input")).chain(object.get("spec"));
        for resource in holders.flat_map(|holder| holder.items_at("resources")) {
            let Some(base) = resource.get("base").filter(|base| Operator::of(base).is_some())
            else {
                continue;
            };
            for item in ["policyArn", "managedPolicyArns"]
                .iter()
                .flat_map(|key| settings(base).items_at(key))
            {
                let arn = self.text(item).unwrap_or_default();
                if arn.contains(":iam::aws:policy/") && !hole::any_in(&arn) {
                    match NamedPolicy::aws_managed(&arn, &item.span) {
                        Ok(policy) => self.inventory.found_policies.push(policy),
                        Err(error) => self.inventory.errors.push(error),
                    }
                }
            }
        }
    }
}
