//! Evaluates a template's values, as far as they are needed and can be known.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::ops::Range;
use std::sync::Arc;

use crate::iam::policy::Truth;
use crate::input::Options;
use crate::input::intrinsic::function;
use crate::input::inventory::Inventory;
use crate::text::{Entry, Error, Gap, MappedText, Node, Span, Value, hole, json, limits};

pub struct Template<'a> {
    pub root: &'a Node,
    pub options: &'a Options,
    pub inventory: &'a mut Inventory,
    pub parameters: HashMap<&'a str, &'a Node>,
    pub resources: HashMap<&'a str, &'a Entry>,
    pub conditions: HashMap<String, Truth>,
    /// The parameters whose defaults were used, with those defaults.
    pub defaults: BTreeMap<String, String>,
    /// With the switches on, an empty default is taken as not given yet, except by conditions.
    pub opens_blanks: bool,
    /// The names of the imports that have no value.
    pub imports: Vec<String>,
    /// Where the parts of assembled JSON came from, by the place of the function that made it.
    assembled: HashMap<Range<usize>, MappedText>,
    /// The resources and conditions that are being evaluated, outermost first.
    underway: Vec<String>,
    reported: HashSet<Range<usize>>,
    /// The nested stacks that lead to this template: `Network/Subnets/`.
    pub prefix: String,
    /// The outputs of each nested stack that has been read.
    pub stacks: HashMap<String, HashMap<String, String>>,
    pub spent: Spent,
    exhausted: bool,
}

/// What counts towards the limits, which nested stacks share.
#[derive(Clone, Copy, Default)]
pub struct Spent {
    depth: usize,
    nodes: usize,
    bytes: usize,
}

impl<'a> Template<'a> {
    pub fn new(root: &'a Node, options: &'a Options, inventory: &'a mut Inventory) -> Self {
        let section = |name| root.get(name).map(Node::entries).unwrap_or_default().iter();
        Self {
            root,
            options,
            inventory,
            parameters: section("Parameters").map(|entry| (&*entry.key, &entry.value)).collect(),
            resources: section("Resources").map(|entry| (&*entry.key, entry)).collect(),
            conditions: HashMap::new(),
            defaults: BTreeMap::new(),
            opens_blanks: false,
            imports: Vec::new(),
            assembled: HashMap::new(),
            underway: Vec::new(),
            reported: HashSet::new(),
            prefix: String::new(),
            stacks: HashMap::new(),
            spent: Spent::default(),
            exhausted: false,
        }
    }

    /// What to call the resource `id`.
    pub fn address(&self, id: &str) -> String {
        format!("{}{id}", self.prefix)
    }

    /// A hole for the name that CloudFormation makes up for the resource `id`.
    pub fn generated_name(&self, id: &str) -> String {
        self.options.hole(hole::Kind::Generated, &self.address(id))
    }

    /// Evaluates what need have nothing to do with IAM, and so does not report its mistakes.
    pub fn quietly<T>(&mut self, step: impl FnOnce(&mut Self) -> T) -> T {
        let errors = self.inventory.errors.len();
        let result = step(self);
        self.inventory.errors.truncate(errors);
        result
    }

    /// An evaluated string, with the place of each of its parts.
    pub fn mapped(&self, text: &str, span: &Span) -> MappedText {
        let assembled = self.assembled.get(&span.range()).filter(|known| known.text() == text);
        assembled.cloned().unwrap_or_else(|| MappedText::align(text, span))
    }

    /// The value of `node`, or `None` for `AWS::NoValue`.
    pub fn eval(&mut self, node: &Node) -> Option<Node> {
        let stopped = || Some(Node::unknown(Gap::new("the template is past a limit", &node.span)));
        self.deeper(&node.span, |template| template.value(node)).unwrap_or_else(stopped)
    }

    /// The value under `key`, unless it is missing, null or `AWS::NoValue`.
    pub fn eval_at(&mut self, node: &Node, key: &str) -> Option<Node> {
        self.eval(node.get(key)?)
    }

    /// Does one step of evaluation, unless a limit has been reached.
    pub fn deeper<T>(&mut self, span: &Span, step: impl FnOnce(&mut Self) -> T) -> Option<T> {
        self.spent.nodes += 1;
        if self.spent.nodes > limits::TEMPLATE_NODES {
            self.exhaust(
                format!("the template expands past the limit of {} values", limits::TEMPLATE_NODES),
                span,
            );
        } else if self.spent.depth >= limits::TEMPLATE_DEPTH {
            self.exhaust(
                format!(
                    "values refer to one another deeper than the limit of {} levels",
                    limits::TEMPLATE_DEPTH
                ),
                span,
            );
        }
        if self.exhausted {
            return None;
        }
        self.spent.depth += 1;
        let result = step(self);
        self.spent.depth -= 1;
        Some(result)
    }

    /// Counts text that is about to be produced, and says whether it is within the limit.
    pub fn afford(&mut self, bytes: usize, span: &Span) -> bool {
        self.spent.bytes = self.spent.bytes.saturating_add(bytes);
        if self.spent.bytes > limits::TEMPLATE_BYTES {
            let megabytes = limits::TEMPLATE_BYTES / (1024 * 1024);
            self.exhaust(
                format!("the template expands past the limit of {megabytes} MB of text"),
                span,
            );
        }
        !self.exhausted
    }

    fn exhaust(&mut self, message: String, span: &Span) {
        let is_told = self.inventory.errors.iter().any(|error| error.code == "limit");
        if !std::mem::replace(&mut self.exhausted, true) && !is_told {
            self.inventory.errors.push(Error::new("limit", message).at(span));
        }
    }

    /// Evaluates something that has a name, unless its value depends on itself.
    pub fn acyclic<T>(
        &mut self,
        name: String,
        span: &Span,
        step: impl FnOnce(&mut Self) -> T,
    ) -> Result<T, Node> {
        if self.underway.contains(&name) {
            return Err(
                self.mistake(Error::new("template", format!("{name} depends on itself")), span)
            );
        }
        self.underway.push(name);
        let result = step(self);
        self.underway.pop();
        Ok(result)
    }

    /// Reports something that CloudFormation would refuse, and gives a value to go on with.
    pub fn mistake(&mut self, error: Error, span: &Span) -> Node {
        let gap = Gap::new(error.message.clone(), span);
        // A macro may yet mend it, and is reported once as not run.
        if !self.exhausted && self.own_macro().is_none() && self.reported.insert(span.range()) {
            self.inventory.errors.push(error.at(span));
        }
        Node::unknown(gap)
    }

    /// A transform that is not one of AWS's, and so may rewrite anything.
    pub fn own_macro(&self) -> Option<&'a Node> {
        let is_own = |node: &&Node| {
            node.text().or(node.text_at("Name")).is_some_and(|name| !name.starts_with("AWS::"))
        };
        self.root.items_at("Transform").iter().find(is_own)
    }

    fn value(&mut self, node: &Node) -> Option<Node> {
        if let Some((name, argument)) = function(node) {
            return self.call(name, argument, &node.span);
        }
        let value = match &node.value {
            Value::List(items) => Value::List(self.list(items)),
            Value::Map(entries) => {
                if let Some(entry) = entries.iter().find(|entry| entry.key.starts_with("Fn::")) {
                    return Some(Node::unknown(Gap::new(
                        format!("`{}` is not expanded", entry.key),
                        &entry.key_span,
                    )));
                }
                let entries = entries.iter().filter_map(|Entry { key, key_span, value }| {
                    Some(Entry {
                        key: key.clone(),
                        key_span: key_span.clone(),
                        value: self.eval(value)?,
                    })
                });
                Value::Map(entries.collect())
            }
            Value::String(text) if !self.afford(text.len(), &node.span) => Value::Null,
            Value::String(text) => Value::String(self.dynamic_references(text)),
            other => other.clone(),
        };
        Some(Node::new(value, &node.span))
    }

    /// An item that is one of two values becomes two items that may each be there.
    fn list(&mut self, items: &[Node]) -> Vec<Node> {
        let mut values = Vec::with_capacity(items.len());
        for item in items {
            match function(item) {
                Some(("If", argument)) => {
                    let branches =
                        self.deeper(&item.span, |template| template.branches(argument, &item.span));
                    values.extend(branches.into_iter().flatten());
                }
                _ => values.extend(self.eval(item)),
            }
        }
        values
    }

    /// A string that a function assembled. JSON keeps its map, so that it can be parsed in place.
    pub fn assembled(&mut self, mapped: MappedText) -> Node {
        let node = Node::string(mapped.text(), mapped.whole());
        if mapped.text().contains(['{', '"', '\n']) {
            self.assembled.insert(node.span.range(), mapped);
        }
        node
    }

    /// Appends the text of an evaluated scalar.
    pub fn append(&mut self, mapped: &mut MappedText, text: &str, span: &Span) {
        if !self.afford(text.len(), span) {
            return;
        }
        match self.assembled.get(&span.range()).filter(|known| known.text() == text) {
            Some(known) => mapped.push_slice(known, 0..text.len()),
            None if text.contains('"') => {
                mapped.push_slice(&MappedText::align(text, span), 0..text.len())
            }
            None => mapped.push(text, span),
        }
    }

    /// Parses a value that is JSON assembled by `Fn::Sub` or `Fn::Join`. Others stay as they are.
    pub fn parse_assembled(&mut self, node: Node) -> Node {
        if let Value::Maybe(gap, inner) = node.value {
            return maybe(&gap, self.parse_assembled(*inner));
        }
        let mapped = self.assembled.get(&node.span.range());
        match mapped.filter(|mapped| Some(mapped.text()) == node.text()).map(json::parse_mapped) {
            Some(Ok(parsed)) => parsed,
            Some(Err(error)) => {
                let span = error.span.clone().unwrap_or(node.span);
                self.mistake(error, &span)
            }
            None => node,
        }
    }
}

pub fn maybe(gap: &Arc<Gap>, node: Node) -> Node {
    Node { span: node.span.clone(), value: Value::Maybe(Arc::clone(gap), Box::new(node)) }
}

/// The items of a list, each with the doubt about whether it is there.
pub fn members(node: &Node) -> Vec<(&Node, Option<Arc<Gap>>)> {
    match &node.value {
        Value::Maybe(gap, inner) => {
            members(inner).into_iter().map(|(item, _)| (item, Some(Arc::clone(gap)))).collect()
        }
        Value::List(items) => items.iter().flat_map(members).collect(),
        Value::Null => Vec::new(),
        _ => vec![(node, None)],
    }
}
