//! The user's own tags, in each of the shapes in which objects, values and flags give them.

use super::text_or_hole;
use crate::text::{Node, Value, hole};
use crate::workload::Tags;

/// A map, a `{key, value}`, text, or a list of those.
pub fn read(node: &Node) -> Tags {
    let value = |node: &Node| text_or_hole(node, "tag value").value;
    match &node.value {
        Value::Null => Tags::new(),
        Value::Maybe(_, inner) => read(inner),
        Value::List(items) => items.iter().flat_map(read).collect(),
        Value::Map(entries) => match node.get("key").zip(node.get("value")) {
            Some((key, tag)) => vec![(text_or_hole(key, "tag key").value, value(tag))],
            None => entries.iter().map(|tag| (tag.key.clone(), value(&tag.value))).collect(),
        },
        _ => in_text(&text_or_hole(node, "tag key").value),
    }
}

/// `a=1,b=2`, or `a:1 b:2` as the EFS driver takes them.
pub fn in_text(text: &str) -> Tags {
    let (between, inside) = if text.contains('=') { (',', '=') } else { (' ', ':') };
    let mut tags = Tags::new();
    for pair in text.split(between).map(str::trim) {
        match pair.split_once(inside) {
            Some((key, value)) => tags.push((key.trim().to_owned(), value.trim().to_owned())),
            None if hole::any_in(pair) => tags.push((pair.to_owned(), pair.to_owned())),
            None => {}
        }
    }
    tags
}
