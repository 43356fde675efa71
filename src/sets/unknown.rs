//! Tells unknowns apart, so that one which both sides share cancels out.

use std::sync::Arc;

use crate::policy::{Item, Policy};
use crate::source::Gap;
use crate::syntax::{Node, Value};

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

    fn node(self, node: &Node) -> String {
        match &node.value {
            Value::List(items) => sorted(items.iter().map(|item| self.node(item))),
            Value::Map(entries) => {
                let entries = entries.iter().filter(|entry| entry.key != "Sid");
                sorted(entries.map(|entry| format!("{:?}:{}", entry.key, self.node(&entry.value))))
            }
            Value::Tagged(tag, inner) => format!("{tag}{}", self.node(inner)),
            Value::Maybe(gap, inner) => self.gap(gap) + &self.node(inner),
            Value::Unknown(gap) => self.gap(gap),
            _ => format!("{:?}", node.text()),
        }
    }
}

fn sorted(parts: impl Iterator<Item = String>) -> String {
    let mut parts: Vec<_> = parts.collect();
    parts.sort_unstable();
    format!("[{}]", parts.join(","))
}
