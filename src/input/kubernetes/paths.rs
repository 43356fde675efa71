//! The paths with which a workload file points into an object.

use crate::text::{Node, Value};

/// A part of an object. A path starts at the part, or after a `/` at the object.
#[derive(Clone, Copy)]
pub struct Part<'a> {
    pub object: &'a Node,
    pub node: &'a Node,
}

impl<'a> Part<'a> {
    /// The values at `path`, in every item of each list on the way. A value that is not known
    /// stands for all that may be below it.
    pub fn find(self, path: &str) -> Vec<&'a Node> {
        self.follow(path, true)
    }

    /// Only those that are surely there.
    pub fn find_stated(self, path: &str) -> Vec<&'a Node> {
        self.follow(path, false)
    }

    /// The values at the first of `paths` that has any.
    pub fn find_first(self, paths: &[String]) -> Vec<&'a Node> {
        let mut each = paths.iter().map(|path| self.find(path));
        each.find(|found| !found.is_empty()).unwrap_or_default()
    }

    fn follow(self, path: &str, keeps_unknown: bool) -> Vec<&'a Node> {
        let (start, path) =
            path.strip_prefix('/').map_or((self.node, path), |rest| (self.object, rest));
        let mut found = vec![start];
        for step in path.replace("\\.", "\0").split('.').filter(|step| !step.is_empty()) {
            let step = step.replace('\0', ".");
            let mut below = Vec::new();
            for node in found {
                if keeps_unknown && matches!(node.value, Value::Unknown(_)) {
                    below.push(node);
                }
                for entry in node.entries().iter().filter(|entry| is_key(&entry.key, &step)) {
                    add_items(&entry.value, &mut below);
                }
            }
            found = below;
        }
        found
    }
}

/// What may be there is taken to be. Null and the empty string are no value.
fn add_items<'a>(node: &'a Node, items: &mut Vec<&'a Node>) {
    match &node.value {
        Value::Null => {}
        Value::String(text) if text.is_empty() => {}
        Value::Maybe(_, inner) => add_items(inner, items),
        Value::List(list) => list.iter().for_each(|item| add_items(item, items)),
        _ => items.push(node),
    }
}

/// Drivers take their parameters in any case, and Terraform writes `volumeHandle` as `volume_handle`.
fn is_key(key: &str, step: &str) -> bool {
    let plain = |text: &str| text.replace('_', "").to_lowercase();
    match step.strip_suffix('*') {
        Some(start) => plain(key).starts_with(&plain(start)),
        None => key == step || plain(key) == plain(step),
    }
}
