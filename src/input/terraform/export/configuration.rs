//! A plan's `configuration`, which says what each argument refers to.

use std::collections::{BTreeSet, HashMap};

use crate::text::Node;

/// One dotted part of an address or a reference: `this[0]`.
#[derive(Clone, Copy)]
pub struct Segment<'a> {
    pub name: &'a str,
    /// With its brackets, or empty.
    pub index: &'a str,
}

pub fn segments(mut address: &str) -> Vec<Segment<'_>> {
    let mut segments = Vec::new();
    while !address.is_empty() {
        let (name, rest) = address.split_at(address.find(['.', '[']).unwrap_or(address.len()));
        let closing = if rest.starts_with("[\"") { "\"]" } else { "]" };
        let end = rest.find(closing).map_or(rest.len(), |at| at + closing.len());
        let (index, rest) = rest.split_at(if rest.starts_with('[') { end } else { 0 });
        segments.push(Segment { name, index });
        address = rest.strip_prefix('.').unwrap_or(rest);
    }
    segments
}

pub fn address(segments: &[Segment<'_>]) -> String {
    let parts: Vec<_> = segments.iter().map(|part| [part.name, part.index].concat()).collect();
    parts.join(".")
}

/// The blocks of resources and module calls, by their addresses without indexes.
pub struct Configuration<'a>(HashMap<String, &'a Node>);

impl<'a> Configuration<'a> {
    pub fn new(document: &'a Node) -> Self {
        let mut blocks = HashMap::new();
        let root = document.dig(&["configuration", "root_module"]);
        let mut modules = Vec::from_iter(root.map(|root| (String::new(), root)));
        while let Some((prefix, module)) = modules.pop() {
            for resource in module.items_at("resources") {
                blocks.insert(
                    format!("{prefix}{}", resource.text_at("address").unwrap_or_default()),
                    resource,
                );
            }
            for call in module.get("module_calls").iter().flat_map(|calls| calls.entries()) {
                let address = format!("{prefix}module.{}", call.key);
                modules
                    .extend(call.value.get("module").map(|inner| (format!("{address}."), inner)));
                blocks.insert(address, &call.value);
            }
        }
        Self(blocks)
    }

    /// The block of a resource or module instance.
    pub fn block(&self, instance: &str) -> Option<&'a Node> {
        let names: Vec<_> = segments(instance).iter().map(|segment| segment.name).collect();
        self.0.get(&names.join(".")).copied()
    }
}

/// An expression's references, without the shorter forms that follow each of them.
pub fn references(expression: &Node) -> impl Iterator<Item = &str> {
    let mut last = "";
    expression.items_at("references").iter().filter_map(Node::text).filter(move |reference| {
        let is_shorter =
            last.strip_prefix(reference).is_some_and(|rest| rest.starts_with(['.', '[']));
        last = reference;
        !is_shorter
    })
}

/// Which of the nested blocks that were `written` became `block`, one of `count` in all.
///
/// Sets are reordered and `dynamic` blocks are left out, so position says nothing.
pub fn origin<'a>(written: &'a Node, block: &Node, count: usize) -> Option<&'a Node> {
    let agrees = |candidate: &&Node| {
        let is_identified = candidate.dig(&["sid", "constant_value"]).is_some();
        let same = |(key, constant): (&str, &str)| block.text_at(key) == Some(constant);
        let fields = candidate.entries().iter();
        let mut constants =
            fields.filter_map(|x| Some((x.key.as_str(), x.value.text_at("constant_value")?)));
        (is_identified || written.items().len() == count)
            && constants.all(same)
            && same_actions(candidate, block)
    };
    let mut candidates = written.items().iter().filter(agrees);
    candidates.next().filter(|_| candidates.next().is_none())
}

fn same_actions(candidate: &Node, block: &Node) -> bool {
    let listed = |list: &Node| {
        list.items().iter().filter_map(Node::text).map(str::to_owned).collect::<BTreeSet<_>>()
    };
    let written = candidate.dig(&["actions", "constant_value"]);
    written.is_none_or(|written| block.get("actions").map(listed) == Some(listed(written)))
}
