//! What ACK's and Crossplane's objects have in common: names, documents and references.

use std::sync::Arc;

use super::address;
use crate::iam::policy::{Kind, Policy};
use crate::input::inventory::{
    Attached, Attachment, Identity, IdentityKind, Inventory, NamedPolicy, Unread, Unresolved,
};
use crate::input::{Options, document, placeholder};
use crate::text::{Error, Gap, MappedText, Node, Span, Value, json};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Operator {
    Ack,
    Crossplane,
}

impl Operator {
    pub fn of(object: &Node) -> Option<Self> {
        match object.text_at("apiVersion")?.split('/').next()? {
            "iam.services.k8s.aws" => Some(Self::Ack),
            "iam.aws.upbound.io" | "iam.aws.m.upbound.io" | "iam.aws.crossplane.io" => {
                Some(Self::Crossplane)
            }
            _ => None,
        }
    }
}

pub struct Reader<'a> {
    pub objects: &'a [Node],
    pub options: &'a Options,
    pub inventory: &'a mut Inventory,
}

/// The identity that something is attached to.
pub struct Holder {
    pub kind: IdentityKind,
    pub name: String,
}

/// What is sent to AWS.
pub fn settings(object: &Node) -> &Node {
    object.dig(&["spec", "forProvider"]).or(object.get("spec")).unwrap_or(object)
}

pub fn name_span(object: &Node) -> &Span {
    &object.dig(&["metadata", "name"]).unwrap_or(object).span
}

pub fn identity_kind(kind: &str) -> Option<IdentityKind> {
    let kinds = [IdentityKind::Role, IdentityKind::User, IdentityKind::Group];
    kinds.into_iter().find(|known| known.noun().eq_ignore_ascii_case(kind))
}

impl<'a> Reader<'a> {
    /// A scalar, with its placeholders filled.
    pub fn text(&self, node: &Node) -> Option<String> {
        let mut filled = Node::string(node.text()?, &node.span);
        placeholder::fill_tree(&mut filled, self.options);
        filled.text().map(str::to_owned)
    }

    /// The name that an object has in AWS.
    pub fn name(&self, object: &Node) -> String {
        let external = object.dig(&["metadata", "annotations", "crossplane.io/external-name"]);
        let own = object.dig(&["metadata", "name"]);
        let name = settings(object).get("name").or(external).or(own);
        let name = name.and_then(|name| self.text(name)).unwrap_or_default();
        // The external name of a policy may be its ARN.
        name.rsplit('/').next().unwrap_or_default().to_owned()
    }

    pub fn arn(&self, object: &Node) -> String {
        let kind = object.text_at("kind").unwrap_or_default().to_lowercase();
        let path = settings(object).get("path").and_then(|path| self.text(path));
        let path = path.as_deref().unwrap_or("/");
        self.options.iam_arn(&format!("{kind}{path}{}", self.name(object)))
    }

    /// The objects of one kind that the same operator manages as `from`.
    pub fn others(&self, from: &Node, kind: &str) -> Vec<&'a Node> {
        let namespace = |object: &Node| object.dig(&["metadata", "namespace"]).map(Node::to_json);
        let fits = |other: &&Node| {
            Operator::of(other) == Operator::of(from)
                && other.text_at("kind").is_some_and(|own| own.eq_ignore_ascii_case(kind))
                && namespace(other).zip(namespace(from)).is_none_or(|(ours, theirs)| ours == theirs)
        };
        self.objects.iter().filter(fits).collect()
    }

    pub fn named(&self, from: &Node, kind: &str, name: &Node) -> Option<&'a Node> {
        let mut others = self.others(from, kind).into_iter();
        others.find(|other| other.dig(&["metadata", "name"]).and_then(Node::text) == name.text())
    }

    /// The ARN of the `Policy` object of this name. One in another folder is found by its name.
    pub fn policy_arn(&self, from: &Node, name: &Node) -> String {
        match self.named(from, "Policy", name) {
            Some(policy) => self.arn(policy),
            None => {
                self.options.iam_arn(&format!("policy/{}", self.text(name).unwrap_or_default()))
            }
        }
    }

    pub fn policy(&mut self, object: &Node, name: &str, kind: Kind, text: &Node) -> NamedPolicy {
        let parsed = match &text.value {
            Value::String(source) if !document::is_percent_encoded(source) => {
                let source = MappedText::align(source, &text.span);
                let filled = placeholder::fill_text(&source, self.options);
                json::parse_mapped(filled.as_ref().unwrap_or(&source))
            }
            _ => Ok(text.clone()),
        };
        let tree = parsed.unwrap_or_else(|error| {
            let reason = format!("the policy cannot be read: {}", error.message);
            let gap = Gap::new(reason, error.span.as_ref().unwrap_or(&text.span));
            self.inventory.errors.push(error);
            Node::unknown(gap)
        });
        let named = document::named(name, kind, tree, &mut self.inventory.errors);
        self.inventory.traps.extend(document::empty_statement(&named.policy));
        NamedPolicy { address: Some(address(object)), ..named }
    }

    /// The document under the first of `keys` that is there. A patch has none, and a policy that
    /// is only observed has none, so it is listed and is no error.
    pub fn required(&mut self, object: &Node, keys: &[&str], kind: Kind) -> NamedPolicy {
        let (name, settings) = (self.name(object), settings(object));
        if let Some(text) = keys.iter().find_map(|key| settings.get(key)) {
            return self.policy(object, &name, kind, text);
        }
        for entry in settings.entries() {
            let message = format!("`{}` is not a field of `{}`", entry.key, address(object));
            let error = Error::new("template", message).at(&entry.key_span);
            let error = error.misspelt(&entry.key, keys.iter().copied());
            if error.misspelling.is_some() && entry.key != "policies" {
                self.inventory.errors.push(error);
            }
        }
        let reason = format!("`{}` has no `{}`", address(object), keys.first().unwrap_or(&""));
        let gap = self.unresolved(Unread::Policy, object, reason, name_span(object));
        NamedPolicy::new(name, kind, Policy::unknown(gap))
    }

    pub fn managed_policy(&mut self, object: &Node, keys: &[&str]) {
        let policy = self.required(object, keys, Kind::Managed);
        let (arn, span) = (Some(self.arn(object)), name_span(object).clone());
        self.inventory.policies.push(NamedPolicy { arn, span, ..policy });
    }

    pub fn identity(&mut self, object: &Node, kind: IdentityKind, trust_keys: &[&str]) -> Holder {
        let name = self.name(object);
        let mut identity = Identity::new(kind, name.clone(), self.arn(object), name_span(object));
        identity.addresses.push(address(object));
        if kind == IdentityKind::Role {
            identity.trust = Some(self.required(object, trust_keys, Kind::Trust));
        }
        self.inventory.identities.push(identity);
        let holder = Holder { kind, name };
        self.attach_each(&holder, settings(object).get("permissionsBoundary"), Attached::Boundary);
        holder
    }

    pub fn attach(&mut self, holder: &Holder, attached: Attached, span: &Span, gap: Option<Gap>) {
        let (kind, identity, span) = (holder.kind, holder.name.clone(), span.clone());
        let gap = gap.map(Arc::new);
        self.inventory.attachments.push(Attachment { kind, identity, attached, span, gap });
    }

    /// Attaches what a string, or each string in a list, names.
    pub fn attach_each(
        &mut self,
        holder: &Holder,
        names: Option<&Node>,
        attached: fn(String) -> Attached,
    ) {
        for item in names.map(Node::items).unwrap_or_default() {
            if let Some(name) = self.text(item).filter(|name| !name.is_empty()) {
                self.attach(holder, attached(name), &item.span, None);
            }
        }
    }

    pub fn unresolved(&mut self, kind: Unread, object: &Node, reason: String, span: &Span) -> Gap {
        let gap = Gap::new(reason, span);
        self.inventory.unresolved.push(Unresolved::of(kind, address(object), gap.clone()));
        gap
    }
}
