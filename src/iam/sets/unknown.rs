//! Tells unknowns apart, so that one which both sides share cancels out.

use std::sync::Arc;

use crate::iam::policy::{Effect, Item, Policy, PrincipalPattern};
use crate::text::{Gap, Node, Value};

/// Equal for two parts of policies that say the same, whatever their unknowns hold.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Fingerprint {
    Text(Option<String>),
    Effect(Effect),
    Principal(PrincipalPattern),
    /// A gap's reason and source text.
    SharedGap(String, String),
    /// The address of a gap that is equal only to itself.
    OwnGap(usize),
    Tagged(String, Box<Self>),
    Tuple(Vec<Self>),
    Sorted(Vec<Self>),
}

impl Fingerprint {
    pub fn text(text: &str) -> Self {
        Self::Text(Some(text.to_owned()))
    }

    pub fn tagged(self, tag: impl Into<String>) -> Self {
        Self::Tagged(tag.into(), Box::new(self))
    }

    pub fn and(self, other: Self) -> Self {
        Self::Tuple(vec![self, other])
    }
}

/// Whether a gap stands for the same thing wherever it has the same reason and source text.
#[derive(Clone, Copy)]
pub struct Unknowns<'a>(pub &'a dyn Fn(&Gap) -> bool);

impl Unknowns<'_> {
    fn gap(self, gap: &Arc<Gap>) -> Fingerprint {
        match self.0(gap) {
            true => Fingerprint::SharedGap(gap.reason.clone(), gap.span.text().to_owned()),
            false => Fingerprint::OwnGap(Arc::as_ptr(gap).addr()),
        }
    }

    pub fn item<T>(self, item: &Item<T>) -> Fingerprint {
        item.gap
            .iter()
            .map(|gap| self.gap(gap))
            .fold(Fingerprint::text(&item.text), Fingerprint::and)
    }

    pub fn items<T>(self, items: &[Item<T>]) -> Fingerprint {
        sorted(items.iter().map(|item| self.item(item)))
    }

    /// Equal for statements that differ only in their actions.
    pub fn all_but_actions(self, policy: &Policy, position: usize) -> Fingerprint {
        let is_whole = policy.statements.get(position).is_some_and(|each| each.gap.is_none());
        let nodes = policy.tree.items_at("Statement");
        let text = match nodes.get(position).filter(|_| is_whole && policy.is_flat()) {
            Some(node) => self.entries(node, &["Sid", "Action", "NotAction"]),
            None => self.statement(policy, position),
        };
        text.tagged(policy.version.as_ref().map_or("", |version| &version.value))
    }

    /// The model leaves out the parts of a statement that are unknown, so this reads its source.
    pub fn statement(self, policy: &Policy, position: usize) -> Fingerprint {
        let listed =
            policy.tree.get("Statement").and_then(|node| self.nth(node, &mut { position }));
        listed.unwrap_or_else(|| self.node(&policy.tree))
    }

    fn nth(self, node: &Node, skip: &mut usize) -> Option<Fingerprint> {
        match &node.value {
            Value::Maybe(gap, inner) => Some(self.nth(inner, skip)?.and(self.gap(gap))),
            Value::List(items) => items.iter().find_map(|item| self.nth(item, skip)),
            _ if *skip == 0 => Some(self.node(node)),
            _ => {
                *skip -= 1;
                None
            }
        }
    }

    fn entries(self, map: &Node, left_out: &[&str]) -> Fingerprint {
        let entries = map.entries().iter().filter(|entry| !left_out.contains(&&*entry.key));
        sorted(entries.map(|entry| Fingerprint::text(&entry.key).and(self.node(&entry.value))))
    }

    fn node(self, node: &Node) -> Fingerprint {
        match &node.value {
            Value::List(items) => sorted(items.iter().map(|item| self.node(item))),
            Value::Map(_) if node.get("Effect").is_some() => self.entries(node, &["Sid"]),
            Value::Map(_) => self.entries(node, &[]),
            Value::Tagged(tag, inner) => self.node(inner).tagged(&**tag),
            Value::Maybe(gap, inner) => self.gap(gap).and(self.node(inner)),
            Value::Unknown(gap) => self.gap(gap),
            _ => Fingerprint::Text(node.text().map(str::to_owned)),
        }
    }
}

/// Equal for two policies that differ only in order, layout and Sids.
pub fn fingerprint(policy: &Policy, is_shared: &dyn Fn(&Gap) -> bool) -> Fingerprint {
    Unknowns(is_shared).node(&policy.tree)
}

fn sorted(parts: impl Iterator<Item = Fingerprint>) -> Fingerprint {
    let mut parts: Vec<_> = parts.collect();
    parts.sort_unstable();
    Fingerprint::Sorted(parts)
}
