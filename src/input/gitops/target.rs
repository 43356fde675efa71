//! Which objects a patch or a replacement is for.

use regex::Regex;

use super::object::Object;
use crate::text::Node;

/// Whether a `target` selects the object. Its fields are regular expressions.
pub fn selects(target: &Node, object: &Object) -> bool {
    let fits = |key, text: &str| target.text_at(key).is_none_or(|pattern| matches(pattern, text));
    let has = |key, field| {
        let map = object.node.dig(&["metadata", field]);
        target.text_at(key).is_none_or(|selector| meets(selector, map))
    };
    let (group, version) = object.group_and_version();
    fits("kind", object.kind())
        && fits("group", group)
        && fits("version", version)
        && object.ids().any(|(_, name)| fits("name", name))
        && object.ids().any(|(namespace, _)| fits("namespace", namespace.unwrap_or("default")))
        && has("labelSelector", "labels")
        && has("annotationSelector", "annotations")
}

/// Whether a patch without a target has the object's kind and name.
pub fn names(patch: &Object, object: &Object) -> bool {
    let is_named = |(namespace, name): (Option<&str>, &str)| {
        name == patch.name()
            && patch.namespace().is_none_or(|wanted| wanted == namespace.unwrap_or("default"))
    };
    object.is(patch.group_and_version().0, patch.kind()) && object.ids().any(is_named)
}

fn matches(pattern: &str, text: &str) -> bool {
    if !pattern.contains(['.', '*', '+', '?', '|', '(', '[', '^', '$', '\\']) {
        return pattern.is_empty() || pattern == text;
    }
    Regex::new(&format!("^(?:{pattern})$")).is_ok_and(|pattern| pattern.is_match(text))
}

/// `a=1,b!=2,c,!d,e in (1,2)`
fn meets(selector: &str, map: Option<&Node>) -> bool {
    let mut is_in_set = false;
    let terms = selector.split(|character| {
        is_in_set = character == '(' || (is_in_set && character != ')');
        character == ',' && !is_in_set
    });
    let value = |key: &str| map?.text_at(key.trim());
    let is_among = |key, set: &str| {
        set.split([',', '(', ')', '='])
            .any(|item| !item.is_empty() && value(key) == Some(item.trim()))
    };
    terms.map(str::trim).filter(|term| !term.is_empty()).all(|term| {
        if let Some((key, set)) = term.split_once("!=").or(term.split_once(" notin ")) {
            !is_among(key, set)
        } else if let Some((key, set)) = term.split_once('=').or(term.split_once(" in ")) {
            is_among(key, set)
        } else {
            value(term.trim_start_matches('!')).is_some() != term.starts_with('!')
        }
    })
}
