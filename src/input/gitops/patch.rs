//! Strategic merge patches and JSON patches.

use crate::input::kubernetes::values::{child, empty};
use crate::text::{Node, Value, limits};

const DIRECTIVE: &str = "$patch";

/// The lists of a pod that are merged by name. Any other list is replaced.
const NAMED_LISTS: [&str; 4] = ["containers", "initContainers", "env", "volumes"];

/// A patch that copies a value into itself doubles it, so only a small one is copied.
const MOST_COPIED: usize = 1_000;

pub fn deletes(patch: &Node) -> bool {
    patch.text_at(DIRECTIVE) == Some("delete")
}

/// Kustomize knows how to merge the lists only of Kubernetes' own kinds.
pub fn merge(base: &mut Node, patch: &Node, is_built_in: bool) {
    let Value::Map(changes) = &patch.value else { return base.clone_from(patch) };
    if patch.text_at(DIRECTIVE) == Some("replace") || !matches!(base.value, Value::Map(_)) {
        *base = empty(&patch.span);
    }
    for change in changes.iter().filter(|change| change.key != DIRECTIVE) {
        if matches!(change.value.value, Value::Null) || deletes(&change.value) {
            take(base, &change.key);
            continue;
        }
        let own = child(base, &change.key, &change.key_span);
        match (&mut own.value, &change.value.value) {
            (Value::List(items), Value::List(patches))
                if is_built_in && NAMED_LISTS.contains(&&*change.key) =>
            {
                merge_by_name(items, patches);
            }
            _ => merge(own, &change.value, is_built_in),
        }
    }
}

/// The items that the patch names come first, in its order.
fn merge_by_name(items: &mut Vec<Node>, patches: &[Node]) {
    let mut merged = Vec::new();
    for patch in patches {
        let Some(name) = patch.text_at("name") else {
            if patch.text_at(DIRECTIVE) == Some("replace") {
                items.clear();
            }
            continue;
        };
        let position = items.iter().position(|item| item.text_at("name") == Some(name));
        let mut item = position.map_or_else(|| empty(&patch.span), |found| items.remove(found));
        if !deletes(patch) {
            merge(&mut item, patch, true);
            merged.push(item);
        }
    }
    items.splice(..0, merged);
}

/// Applies one operation of RFC 6902. `None` if it does not fit the object.
pub fn operate(object: &mut Node, operation: &Node) -> Option<()> {
    let path = pointer(operation.text_at("path")?);
    let given = || operation.entry("value").map(|entry| entry.value.clone());
    let from = || operation.text_at("from").map(pointer);
    let value = match operation.text_at("op")? {
        "add" => given()?,
        "remove" => return remove(object, &path).map(drop),
        "replace" => {
            // Kustomize replaces a key that is missing by adding it.
            remove(object, &path);
            given()?
        }
        "move" => remove(object, &from()?)?,
        "copy" => {
            let source = find(object, &from()?)?;
            if count(source) > MOST_COPIED {
                return None;
            }
            source.clone()
        }
        "test" if find(object, &path)?.to_json() == given()?.to_json() => return Some(()),
        _ => return None,
    };
    if path.len() + depth(&value) > limits::NESTING {
        return None;
    }
    let (last, above) = path.split_last()?;
    let parent = find(object, above)?;
    match &mut parent.value {
        Value::List(items) => {
            let position = if last == "-" { items.len() } else { last.parse().ok()? };
            if position > items.len() {
                return None;
            }
            items.insert(position, value);
        }
        Value::Map(_) => child(parent, last, &value.span).clone_from(&value),
        _ => return None,
    }
    Some(())
}

fn pointer(text: &str) -> Vec<String> {
    text.split('/').skip(1).map(|key| key.replace("~1", "/").replace("~0", "~")).collect()
}

/// Each step is a key, a position, or `[KEY=VALUE]` for the item that has that value.
pub fn find<'a>(mut node: &'a mut Node, path: &[impl AsRef<str>]) -> Option<&'a mut Node> {
    for step in path.iter().map(AsRef::as_ref) {
        node = match &mut node.value {
            Value::Map(entries) => &mut entries.iter_mut().rfind(|entry| entry.key == step)?.value,
            Value::List(items) => match step.trim_matches(['[', ']']).split_once('=') {
                Some((key, value)) => {
                    items.iter_mut().find(|item| item.text_at(key) == Some(value))?
                }
                None => items.get_mut(step.parse::<usize>().ok()?)?,
            },
            _ => return None,
        };
    }
    Some(node)
}

pub fn remove(object: &mut Node, path: &[impl AsRef<str>]) -> Option<Node> {
    let (last, above) = path.split_last()?;
    take(find(object, above)?, last.as_ref())
}

fn take(parent: &mut Node, key: &str) -> Option<Node> {
    match &mut parent.value {
        Value::Map(entries) => Some(entries.extract_if(.., |entry| entry.key == key).last()?.value),
        Value::List(items) => {
            let position = key.parse().ok().filter(|position| *position < items.len())?;
            Some(items.remove(position))
        }
        _ => None,
    }
}

fn children(node: &Node) -> Vec<&Node> {
    match &node.value {
        Value::List(items) => items.iter().collect(),
        _ => node.entries().iter().map(|entry| &entry.value).collect(),
    }
}

fn count(node: &Node) -> usize {
    1 + children(node).into_iter().map(count).sum::<usize>()
}

fn depth(node: &Node) -> usize {
    1 + children(node).into_iter().map(depth).max().unwrap_or(0)
}
