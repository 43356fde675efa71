//! IAM's size quotas, and how a document is measured against them.

use crate::text::{Node, Value, hole};

pub const MANAGED: usize = 6144;
/// For all the inline policies of one role together.
pub const ROLE_INLINE: usize = 10_240;
pub const TRUST: usize = 2048;

/// The length of the shortest JSON that the node could be.
pub fn size(node: &Node) -> usize {
    match &node.value {
        Value::Unknown(_) | Value::Maybe(..) => 0,
        Value::Null => "null".len(),
        Value::Bool(_) | Value::Number(_) => node.text().map_or(0, str::len),
        Value::String(text) => quoted_size(text),
        Value::Tagged(_, inner) => size(inner),
        Value::List(items) => enclosed(items.iter().map(size)),
        Value::Map(entries) => {
            enclosed(entries.iter().map(|it| quoted_size(&it.key) + 1 + size(&it.value)))
        }
    }
}

fn enclosed(sizes: impl Iterator<Item = usize>) -> usize {
    let present = sizes.filter(|&size| size > 0);
    2 + present.map(|size| size + 1).sum::<usize>().saturating_sub(1)
}

pub fn quoted_size(text: &str) -> usize {
    if text.is_ascii() {
        return 2 + text.len();
    }
    let sizes = hole::pieces(text).map(|piece| match piece {
        hole::Piece::Literal(literal) => literal.chars().count(),
        hole::Piece::Hole(hole) => hole.shortest(),
    });
    2 + sizes.sum::<usize>()
}
