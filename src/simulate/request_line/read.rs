//! From a line of text to a request, reporting every problem in it.

use std::collections::HashMap;
use std::sync::Arc;

use super::fields::{account, action, caller, expect, invalid, resource, set_creator};
use super::{Holes, RequestLine};
use crate::iam::eval::{Context, KeyValue, Layers, Request};
use crate::iam::policy::{Arn, Kind, Policy};
use crate::text::{Entry, Error, Errors, Node, SourceFile, Span, Value, json, limits, words};

const FIELDS: [&str; 10] = [
    "name",
    "principal",
    "federated_by",
    "action",
    "resource",
    "resource_account",
    "management_account",
    "context",
    "policies",
    "expect",
];

impl RequestLine {
    /// Reads a line. What it leaves out is taken from `defaults`, whose action is not used.
    pub fn read(line: &Arc<SourceFile>, defaults: &Request, holes: &Holes) -> Result<Self, Errors> {
        let tree = json::parse(line).map_err(|error| match line.text().trim() {
            "{" | "[" => error.with_help("write each request as one object on a line of its own"),
            _ => error,
        })?;
        // A line with its own policies has nothing to do with the inputs' holes.
        let none = Holes::default();
        let holes = if tree.get("policies").is_some() { &none } else { holes };
        let mut reader = Reader { holes, errors: Vec::new() };
        let read = reader.line(&tree, defaults);
        Errors::check(reader.errors).map(|()| read)
    }
}

pub(super) struct Reader<'a> {
    holes: &'a Holes,
    pub errors: Vec<Error>,
}

impl Reader<'_> {
    fn line(&mut self, tree: &Node, defaults: &Request) -> RequestLine {
        if self.object(tree, "a request", &FIELDS) && tree.get("action").is_none() {
            self.refuse("a request needs `action`", &tree.span, None);
        }
        let mut request = Request {
            caller: self.field(tree, "principal", caller).or_else(|| defaults.caller.clone()),
            action: self.field(tree, "action", action).unwrap_or_default(),
            resource: self.field(tree, "resource", resource).unwrap_or_else(|| "*".to_owned()),
            resource_account: self
                .field(tree, "resource_account", account)
                .or_else(|| defaults.resource_account.clone()),
            context: defaults.context.clone(),
        };
        self.field(tree, "federated_by", |user| set_creator(request.caller.as_mut(), &user));
        if let Some(context) = tree.get("context") {
            self.context(context, &mut request.context);
        }
        RequestLine {
            name: self.field(tree, "name", Ok),
            layers: tree.get("policies").map(|node| layers(self, node, &request)),
            management_account: self.field(tree, "management_account", account),
            expect: self.field(tree, "expect", expect),
            request,
        }
    }

    /// Checks that `node` is an object, with no field twice and none that is not `known`.
    pub fn object(&mut self, node: &Node, what: &str, known: &[&str]) -> bool {
        let Value::Map(entries) = &node.value else {
            self.wrong_type(what, "an object", node);
            return false;
        };
        let mut seen = [false; FIELDS.len()];
        for Entry { key, key_span, .. } in entries {
            match known.iter().position(|name| name == key).and_then(|at| seen.get_mut(at)) {
                None => {
                    let help = Some(words::suggest_or_list(key, known));
                    self.refuse(format!("`{key}` is not a field of {what}"), key_span, help);
                }
                Some(true) => self.refuse(format!("`{key}` appears twice"), key_span, None),
                Some(seen) => *seen = true,
            }
        }
        true
    }

    fn field<T>(
        &mut self,
        tree: &Node,
        name: &str,
        parse: impl FnOnce(String) -> Result<T, Error>,
    ) -> Option<T> {
        let node = tree.get(name)?;
        let text = self.text(node, || format!("`{name}`"))?;
        parse(text).map_err(|error| self.errors.push(error.at(&node.span))).ok()
    }

    fn text(&mut self, node: &Node, what: impl FnOnce() -> String) -> Option<String> {
        if node.text().is_none() {
            self.wrong_type(&what(), "a string", node);
        }
        node.text().map(|text| self.holes.restore(text))
    }

    fn context(&mut self, node: &Node, context: &mut Context) {
        if !matches!(node.value, Value::Map(_)) {
            return self.wrong_type("`context`", "an object", node);
        }
        if node.entries().len() > limits::REQUEST_KEYS {
            let message = format!("`context` is over the limit of {} keys", limits::REQUEST_KEYS);
            return self.refuse(message, &node.span, None);
        }
        let mut spellings = HashMap::with_capacity(node.entries().len());
        for Entry { key, key_span, value } in node.entries() {
            if let Some(earlier) = spellings.insert(key.to_lowercase(), key) {
                let help = "key names ignore case, tag keys included, and AWS does not say which \
                            one wins; give several values as a list";
                let message = format!("`{key}` and `{earlier}` are one key, given twice");
                self.refuse(message, key_span, Some(help.to_owned()));
            }
            let what = || format!("a value of `{key}`");
            let values = value.items().iter().filter_map(|item| self.text(item, what)).collect();
            context.set(self.holes.restore(key), KeyValue::Present(values));
        }
    }

    pub fn wrong_type(&mut self, what: &str, expected: &str, node: &Node) {
        self.refuse(
            format!("{what} must be {expected}, not {}", node.describe()),
            &node.span,
            None,
        );
    }

    fn refuse(&mut self, message: impl Into<String>, span: &Span, help: Option<String>) {
        self.errors.push(invalid(message).at(span).suggest(help));
    }
}

const LAYERS: [&str; 7] = ["identity", "boundary", "session", "endpoint", "scp", "rcp", "resource"];

/// The `policies` field.
fn layers(reader: &mut Reader<'_>, node: &Node, request: &Request) -> Layers {
    reader.object(node, "`policies`", &LAYERS);
    let resource = match node.items_at("resource") {
        [Node { value: Value::Map(entries), .. }] if entries.is_empty() => &[],
        given => given,
    };
    Layers {
        identity: documents(reader, node.items_at("identity"), Kind::Identity),
        boundary: documents(reader, node.items_at("boundary"), Kind::Managed),
        session: documents(reader, node.items_at("session"), Kind::Session),
        endpoint: documents(reader, node.items_at("endpoint"), Kind::Endpoint),
        scp: levels(reader, node.items_at("scp"), Kind::Scp),
        rcp: levels(reader, node.items_at("rcp"), Kind::Rcp),
        resource: documents(reader, resource, kind_on(&request.resource)),
        complete: true,
        ..Layers::default()
    }
}

fn kind_on(resource: &str) -> Kind {
    match Arn::parse(resource).map(|arn| (arn.service, arn.resource_type())) {
        Some(("iam", "role")) => Kind::Trust,
        Some(("kms", "key")) => Kind::Key,
        _ => Kind::Resource,
    }
}

fn levels(reader: &mut Reader<'_>, levels: &[Node], kind: Kind) -> Vec<Vec<Arc<Policy>>> {
    let level = |level: &Node| {
        if !matches!(level.value, Value::List(_)) {
            reader.wrong_type("each level of the organization", "a list of policies", level);
        }
        documents(reader, level.items(), kind)
    };
    levels.iter().map(level).collect()
}

fn documents(reader: &mut Reader<'_>, nodes: &[Node], kind: Kind) -> Vec<Arc<Policy>> {
    let policies: Vec<_> = nodes.iter().cloned().map(Policy::parse).map(Arc::new).collect();
    reader.errors.extend(policies.iter().flat_map(|policy| policy.problems_as(kind)));
    policies
}
