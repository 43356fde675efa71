//! A chart's values as a tree: finding one, setting one, and merging two.

use crate::text::{Entry, Gap, MappedText, Node, Span, Value, hole, limits, yaml};

pub fn empty(span: &Span) -> Node {
    Node::new(Value::Map(Vec::new()), span)
}

pub fn at<'a>(values: &'a Node, path: &str) -> Option<&'a Node> {
    path.split('.').try_fold(values, Node::get)
}

/// Whether a table on the way to `path` is not fully known, so that the value may be there unseen.
pub fn may_hide(values: &Node, path: &str) -> bool {
    let mut table = values;
    for key in path.split('.') {
        if is_open(table) {
            return true;
        }
        let Some(next) = table.get(key) else { return false };
        table = next;
    }
    false
}

/// Whether a map or a list may hold more than is seen.
pub fn is_open(node: &Node) -> bool {
    match &node.value {
        Value::Unknown(_) | Value::Maybe(..) => true,
        Value::String(text) => hole::any_in(text),
        Value::Map(entries) => entries.iter().any(|entry| hole::any_in(&entry.key)),
        _ => false,
    }
}

/// Does what `--set PATH=VALUE` does. `\.` in the path is a dot inside a key, and `[0]` an item.
pub fn set_value(values: &mut Node, path: &str, value: Node) {
    let escaped = path.replace("\\.", "\0");
    let mut node = values;
    for step in escaped.split('.').take(limits::NESTING) {
        let (key, index) = step.split_once('[').unwrap_or((step, ""));
        node = child(node, &key.replace('\0', "."), &value.span);
        if let Ok(index) = index.trim_end_matches(']').parse::<u8>() {
            node = item(node, index.into(), &value.span);
        }
    }
    *node = value;
}

/// The value under `key`, which is added if it is missing.
pub fn child<'a>(node: &'a mut Node, key: &str, span: &Span) -> &'a mut Node {
    if !matches!(node.value, Value::Map(_)) {
        // What was not known stays so, under a key that is not known either.
        let rest = is_open(node).then(|| Entry {
            key: other_keys(),
            key_span: node.span.clone(),
            value: node.clone(),
        });
        node.value = Value::Map(Vec::from_iter(rest));
    }
    match node {
        Node { value: Value::Map(entries), .. } => {
            let position =
                entries.iter().rposition(|entry| entry.key == key).unwrap_or_else(|| {
                    let value = Node::new(Value::Null, span);
                    entries.push(Entry { key: key.to_owned(), key_span: span.clone(), value });
                    entries.len() - 1
                });
            &mut entries[position].value
        }
        other => other,
    }
}

fn item<'a>(node: &'a mut Node, index: usize, span: &Span) -> &'a mut Node {
    if !matches!(node.value, Value::List(_)) {
        node.value = Value::List(Vec::new());
    }
    match node {
        Node { value: Value::List(items), .. } => {
            items.resize(items.len().max(index + 1), Node::new(Value::Null, span));
            &mut items[index]
        }
        other => other,
    }
}

/// Helm merges maps at every depth, and replaces anything else. An empty file changes nothing.
pub fn merge(base: &mut Node, top: &Node) {
    match &top.value {
        Value::Null => {}
        Value::Map(entries) => {
            for entry in entries {
                let own = child(base, &entry.key, &entry.key_span);
                match (&own.value, &entry.value.value) {
                    (Value::Map(_), Value::Map(_)) => merge(own, &entry.value),
                    _ => own.clone_from(&entry.value),
                }
            }
        }
        // What is not known may add to the values, and is not taken to replace them.
        _ => *child(base, &other_keys(), &top.span) = top.clone(),
    }
}

fn other_keys() -> String {
    hole::new(hole::Kind::Text, "other values")
}

/// The YAML or JSON in a string, which is unknown if it cannot be read. Any other value is itself.
pub fn documents(node: &Node) -> Vec<Node> {
    let Value::String(text) = &node.value else { return vec![node.clone()] };
    yaml::parse_mapped(&MappedText::align(text, &node.span)).unwrap_or_else(|error| {
        let reason = format!("the YAML in this string cannot be read: {}", error.message);
        vec![Node::unknown(Gap::new(reason, &node.span))]
    })
}

/// The last of its [`documents`].
pub fn embedded(node: &Node) -> Node {
    documents(node).pop().unwrap_or_else(|| Node::new(Value::Null, &node.span))
}
