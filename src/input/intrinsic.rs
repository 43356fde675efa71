//! CloudFormation's intrinsic functions, which other tools' files borrow.

use crate::text::{Node, Value};

/// A function's name without `Fn::`, and its argument.
pub fn function(node: &Node) -> Option<(&str, &Node)> {
    match &node.value {
        Value::Tagged(tag, argument) => Some((tag, argument)),
        Value::Map(entries) => match entries.as_slice() {
            [only] if only.key == "Ref" => Some(("Ref", &only.value)),
            [only] => Some((only.key.strip_prefix("Fn::")?, &only.value)),
            _ => None,
        },
        _ => None,
    }
}
