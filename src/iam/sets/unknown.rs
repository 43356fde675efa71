//! Tells unknowns apart, so that one which both sides share cancels out.

use std::sync::Arc;

use crate::iam::policy::{Item, Policy};
use crate::text::{Gap, Node, Value};

/// Whether a gap stands for the same thing wherever it has the same reason and source text.
#[derive(Clone, Copy)]
pub struct Unknowns<'a>(pub &'a dyn Fn(&Gap) -> bool);

impl Unknowns<'_> {
    fn gap(self, gap: &Arc<Gap>) -> String {
        match self.0(gap) {
            true => format!("{:?}", (&gap.reason, gap.span.text())),
            false => format!("{gap:p}"),
        }
    }

    pub fn item<T>(self, item: &Item<T>) -> String {
        format!("{:?}", (&item.text, item.gap.as_ref().map(|gap| self.gap(gap))))
    }

    pub fn items<T>(self, items: &[Item<T>]) -> String {
        sorted(items.iter().map(|item| self.item(item)))
    }

    /// Equal for statements that differ only in their actions.
    pub fn all_but_actions(self, policy: &Policy, position: usize) -> String {
        let is_whole = policy.statements.get(position).is_some_and(|each| each.gap.is_none());
        let nodes = policy.tree.items_at("Statement");
        // Positions agree unless a list was flattened.
        let is_flat = nodes.len() == policy.statements.len()
            && nodes.iter().all(|node| !node.entries().is_empty());
        let text = match nodes.get(position).filter(|_| is_whole && is_flat) {
            Some(node) => self.entries(node, &["Sid", "Action", "NotAction"]),
            None => self.statement(policy, position),
        };
        text + policy.version.as_ref().map_or("", |version| &version.value)
    }

    /// The model leaves out the parts of a statement that are unknown, so this reads its source.
    pub fn statement(self, policy: &Policy, position: usize) -> String {
        let listed =
            policy.tree.get("Statement").and_then(|node| self.nth(node, &mut { position }));
        listed.unwrap_or_else(|| self.node(&policy.tree))
    }

    fn nth(self, node: &Node, skip: &mut usize) -> Option<String> {
        match &node.value {
            Value::Maybe(gap, inner) => Some(self.nth(inner, skip)? + &self.gap(gap)),
            Value::List(items) => items.iter().find_map(|item| self.nth(item, skip)),
            _ if *skip == 0 => Some(self.node(node)),
            _ => {
                *skip -= 1;
                None
            }
        }
    }

    fn entries(self, map: &Node, left_out: &[&str]) -> String {
        let entries = map.entries().iter().filter(|entry| !left_out.contains(&&*entry.key));
        sorted(entries.map(|entry| format!("{:?}:{}", entry.key, self.node(&entry.value))))
    }

    fn node(self, node: &Node) -> String {
        match &node.value {
            Value::List(items) => sorted(items.iter().map(|item| self.node(item))),
            Value::Map(_) if node.get("Effect").is_some() => self.entries(node, &["Sid"]),
            Value::Map(_) => self.entries(node, &[]),
            Value::Tagged(tag, inner) => format!("{tag}{}", self.node(inner)),
            Value::Maybe(gap, inner) => self.gap(gap) + &self.node(inner),
            Value::Unknown(gap) => self.gap(gap),
            _ => format!("{:?}", node.text()),
        }
    }
}

/// Equal for two policies that differ only in order, layout and Sids.
pub fn fingerprint(policy: &Policy, is_shared: &dyn Fn(&Gap) -> bool) -> String {
    Unknowns(is_shared).node(&policy.tree)
}

fn sorted(parts: impl Iterator<Item = String>) -> String {
    let mut parts: Vec<_> = parts.collect();
    parts.sort_unstable();
    format!("[{}]", parts.join(","))
}
