//! Finds the policies that no reader has taken, in any tree and in the strings inside it.

use std::collections::HashSet;

use super::signs;
use crate::iam::policy::{Kind, Policy};
use crate::input::inventory::{Inventory, NamedPolicy, Unread, Unresolved};
use crate::input::{Options, document, intrinsic, placeholder};
use crate::text::{Entry, Error, Gap, MappedText, Node, Span, Value, hole, json, yaml};

/// How many strings deep a policy may be: in a template, in a manifest, in Helm values.
const MOST_LAYERS: usize = 4;

pub struct Search<'a> {
    inventory: &'a mut Inventory,
    /// Set where `${NAME}` and the like stand for something that is filled in later.
    placeholders: Option<&'a Options>,
    /// The places of the policies and statements that readers have taken.
    taken: HashSet<Span>,
    /// Every instance of a block may give the same policy.
    seen: HashSet<(Span, String)>,
    layers: usize,
    /// What holds the values that are being searched.
    pub address: String,
    /// Set where statements without a policy are only the raw material for one.
    pub whole_policies_only: bool,
    /// Whether what holds the values keeps strangers out by other means, if that is known.
    pub is_shielded: Option<bool>,
}

impl<'a> Search<'a> {
    pub fn new(inventory: &'a mut Inventory, placeholders: Option<&'a Options>) -> Self {
        let mut taken = HashSet::new();
        for named in inventory.placed_policies().filter(|named| !named.aws_managed) {
            taken.extend(places(&named.policy).cloned());
        }
        let (seen, address) = Default::default();
        Self {
            inventory,
            placeholders,
            taken,
            seen,
            layers: 0,
            address,
            whole_policies_only: false,
            is_shielded: None,
        }
    }

    /// Searches a whole document, and the strings in it.
    pub fn document(&mut self, node: &Node) {
        self.tree(node, true);
        each_string(node, "", &mut |key, text, span| {
            self.text(&MappedText::align(text, span), key);
        });
    }

    /// Searches a whole document, and only lists it if its strings hold policies.
    pub fn document_without_strings(&mut self, node: &Node) {
        self.tree(node, true);
        let mut first = None;
        each_string(node, "", &mut |_, text, span| {
            if first.is_none() && text.starts_with('{') && signs::is_meant_as_policy(text) {
                first = Some(span.clone());
            }
        });
        if let Some(span) = first {
            let reason = format!(
                "a policy in `{}` is inside a string, which is read only if the file is named",
                self.address
            );
            let gap = Gap::new(reason, &span).with_remedy("give its path to have it checked");
            self.inventory.unresolved.push(Unresolved::of(Unread::Policy, &self.address, gap));
        }
    }

    /// Searches objects and lists, but not the strings in them.
    pub fn tree(&mut self, node: &Node, is_document: bool) {
        match &node.value {
            Value::Map(_) if signs::is_policy(node, is_document) => self.add(node.clone()),
            Value::Map(_) if signs::is_statement(node) => self.add_statements(node.clone()),
            Value::Map(entries) => entries.iter().for_each(|entry| self.tree(&entry.value, false)),
            Value::List(items) => {
                let (statements, others): (Vec<_>, Vec<_>) =
                    items.iter().partition(|item| signs::is_statement(item));
                if !statements.is_empty() {
                    let statements = statements.into_iter().cloned().collect();
                    self.add_statements(Node::new(Value::List(statements), &node.span));
                }
                others.into_iter().for_each(|item| self.tree(item, false));
            }
            Value::Maybe(_, inner) | Value::Tagged(_, inner) => self.tree(inner, is_document),
            _ => {}
        }
    }

    /// Searches a string of JSON or YAML, which is the value of `key`.
    pub fn text(&mut self, source: &MappedText, key: &str) {
        if !signs::is_meant_as_policy(source.text()) || self.taken.contains(source.whole()) {
            return;
        }
        let is_template = source.text().lines().any(|line| line.trim_start().starts_with("{{"));
        let filled = self.placeholders.and_then(|options| placeholder::fill_text(source, options));
        let filled = with_format_holes(filled.as_ref().unwrap_or(source), key);
        let text = filled.text();
        if is_template || text.contains("{{") && !text.contains("{{resolve:") {
            return self.not_read("is a template that is not expanded", source.whole());
        }
        let is_json = text.trim_start().starts_with('{');
        let parsed = match is_json {
            true => json::parse_mapped(&filled).map(|node| vec![node]),
            false => yaml::parse_mapped(&filled),
        };
        let is_data = |documents: &[Node]| documents.iter().all(|node| node.text().is_none());
        // What is filled in between the quotes cannot be what breaks the syntax.
        let has_open_syntax = text.split('"').step_by(2).any(hole::any_in);
        match parsed {
            Ok(documents) if is_data(&documents) && self.layers < MOST_LAYERS => {
                self.layers += 1;
                documents.iter().for_each(|document| self.document(document));
                self.layers -= 1;
            }
            _ if has_open_syntax => self.not_read("has parts that are not known", source.whole()),
            Err(error) if is_json => self.fail(error),
            _ if key.to_lowercase().contains("polic") || key.ends_with(".json") => {
                json::parse_mapped(&filled).err().into_iter().for_each(|error| self.fail(error));
            }
            _ => self.not_read("stands inside other text", source.whole()),
        }
    }

    /// Lists a policy that cannot be read. `why` completes "a policy in `x` …".
    pub fn not_read(&mut self, why: &str, span: &Span) {
        let gap = Gap::new(format!("a policy in `{}` {why}", self.address), span);
        self.inventory.unresolved.push(Unresolved::of(Unread::Policy, &self.address, gap));
    }

    fn fail(&mut self, error: Error) {
        if !self.inventory.errors.iter().any(|known| known.span == error.span) {
            self.inventory.errors.push(error);
        }
    }

    fn add_statements(&mut self, statements: Node) {
        if !self.whole_policies_only {
            self.add(policy_of(statements));
        }
    }

    fn add(&mut self, mut tree: Node) {
        if let Some(options) = self.placeholders {
            placeholder::fill_tree(&mut tree, options);
        }
        open_functions(&mut tree);
        let policy = Policy::parse(tree);
        let mut statements = policy.statements.iter();
        let is_taken = self.taken.contains(policy.span())
            || (statements.len() > 0 && statements.all(|each| self.taken.contains(&each.span)));
        if is_taken || is_other_language(&policy) {
            return;
        }
        if self.seen.insert((policy.span().clone(), policy.tree.to_json().to_string())) {
            self.inventory.traps.extend(document::empty_statement(&policy));
            let named = NamedPolicy::new(&self.address, policy.apparent_kind(), policy);
            self.inventory.found_policies.push(NamedPolicy {
                address: Some(self.address.clone()),
                group: format!("{} {}", named.group, self.address),
                is_shielded: self.is_shielded,
                ..named
            });
        }
    }
}

fn places(policy: &Policy) -> impl Iterator<Item = &Span> {
    policy.statements.iter().map(|statement| &statement.span).chain([policy.span()])
}

/// The policy that some statements make.
pub fn policy_of(statements: Node) -> Node {
    let span = statements.span.clone();
    let entry = |key: &str, value| Entry { key: key.to_owned(), key_span: span.clone(), value };
    let version = entry("Version", Node::string("2012-10-17", &span));
    Node::new(Value::Map(vec![version, entry("Statement", statements)]), &span)
}

/// Visits each string that may hold a policy, with the nearest key above it.
pub fn each_string(node: &Node, key: &str, visit: &mut dyn FnMut(&str, &str, &Span)) {
    if let Some(text) = joined(node) {
        return each_string(&Node::string(&text, &node.span), key, visit);
    }
    match &node.value {
        Value::String(text) if signs::has_policy_word(text) => visit(key, text, &node.span),
        Value::List(items) => items.iter().for_each(|item| each_string(item, key, visit)),
        Value::Maybe(_, inner) | Value::Tagged(_, inner) => each_string(inner, key, visit),
        _ => node.entries().iter().for_each(|entry| each_string(&entry.value, &entry.key, visit)),
    }
}

/// The text that a `Join` makes, with a hole for each part that is no string. A part on its own
/// is only a piece of JSON.
fn joined(node: &Node) -> Option<String> {
    let ("Join", arguments) = intrinsic::function(node)? else { return None };
    let [separator, parts] = arguments.items() else { return None };
    let text = |part: &Node| match &part.value {
        Value::String(text) => text.to_string(),
        _ => hole::new(hole::Kind::Text, &hole::name_by_place(None, &part.span)),
    };
    Some(parts.items().iter().map(text).collect::<Vec<_>>().join(&text(separator)))
}

/// Crossplane builds a policy from a `fmt` string, in which `%s` and `%[1]s` stand for values.
fn with_format_holes(source: &MappedText, key: &str) -> MappedText {
    let (text, mut filled, mut copied) = (source.text(), MappedText::new(source.whole()), 0);
    for (start, _) in text.match_indices('%').filter(|_| key == "fmt") {
        let verb = text[start + 1..].trim_start_matches(|c: char| "[]0123456789".contains(c));
        if verb.starts_with(['s', 'v', 'd']) {
            filled.push_slice(source, copied..start);
            copied = text.len() - verb.len() + 1;
            let name = hole::name_by_place(None, &source.span(start..copied));
            filled.push(&hole::new(hole::Kind::Text, &name), &source.span(start..copied));
        }
    }
    filled.push_slice(source, copied..text.len());
    filled
}

/// Outside a template that is read, CloudFormation's functions have no known value.
fn open_functions(node: &mut Node) {
    let is_function = |entry: &Entry| entry.key == "Ref" || entry.key.starts_with("Fn::");
    match &mut node.value {
        Value::List(items) => items.iter_mut().for_each(open_functions),
        Value::Map(entries) if !entries.iter().any(is_function) => {
            entries.iter_mut().for_each(|entry| open_functions(&mut entry.value));
        }
        Value::Map(_) | Value::Tagged(..) => {
            *node = Node::unknown(Gap::new("this function is not evaluated", &node.span));
        }
        _ => {}
    }
}

/// Other clouds number the versions of their look-alikes, and a stack policy has its own actions.
fn is_other_language(policy: &Policy) -> bool {
    let mut entries = policy.tree.entries().iter();
    let version = entries.find(|entry| entry.key.eq_ignore_ascii_case("Version"));
    let is_numbered = version.and_then(|entry| entry.value.text()?.parse::<f32>().ok()).is_some();
    let clauses = policy.statements.iter().filter_map(|statement| statement.actions.as_ref());
    let mut actions = clauses.flat_map(|clause| &clause.items);
    is_numbered
        || (policy.apparent_kind() == Kind::Resource
            && actions.any(|action| action.text.starts_with("Update:")))
}
