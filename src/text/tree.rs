//! The tree that every reader produces and the policy parser consumes.

use std::sync::Arc;

use super::{Gap, Located, Span, hole};

/// A value and where it was written.
#[derive(Clone, Debug)]
pub struct Node {
    pub value: Value,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum Value {
    Null,
    Bool(bool),
    /// As written, so that `1.10` and `012345678901` survive.
    Number(String),
    /// May hold holes.
    String(String),
    List(Vec<Node>),
    /// In source order, duplicates included.
    Map(Vec<Entry>),
    /// A YAML local tag without its `!`, and what it is on.
    Tagged(Box<str>, Box<Node>),
    /// A value of unknown shape. In a list it stands for any number of items.
    Unknown(Arc<Gap>),
    /// A list item or map value that is known, but may or may not be there.
    Maybe(Arc<Gap>, Box<Node>),
}

#[derive(Clone, Debug)]
pub struct Entry {
    /// May hold holes.
    pub key: String,
    pub key_span: Span,
    pub value: Node,
}

impl Node {
    pub fn new(value: Value, span: &Span) -> Self {
        Self { value, span: span.clone() }
    }

    pub fn string(text: impl Into<String>, span: &Span) -> Self {
        Self::new(Value::String(text.into()), span)
    }

    pub fn unknown(gap: Gap) -> Self {
        Self { span: gap.span.clone(), value: Value::Unknown(Arc::new(gap)) }
    }

    /// The last entry with this key, as most readers of JSON and YAML take it.
    pub fn entry(&self, key: &str) -> Option<&Entry> {
        self.entries().iter().rfind(|entry| entry.key == key)
    }

    /// The value under `key`, unless it is missing or null.
    pub fn get(&self, key: &str) -> Option<&Node> {
        self.entry(key).map(|entry| &entry.value).filter(|node| !matches!(node.value, Value::Null))
    }

    /// Follows several keys down.
    pub fn dig(&self, keys: &[&str]) -> Option<&Node> {
        keys.iter().try_fold(self, |node, key| node.get(key))
    }

    /// The text of the scalar under `key`.
    pub fn text_at(&self, key: &str) -> Option<&str> {
        self.get(key)?.text()
    }

    /// The items under `key`, as [`Node::items`] gives them.
    pub fn items_at(&self, key: &str) -> &[Node] {
        self.get(key).map_or(&[], Node::items)
    }

    /// A map's entries; nothing for any other value.
    pub fn entries(&self) -> &[Entry] {
        match &self.value {
            Value::Map(entries) => entries,
            _ => &[],
        }
    }

    /// A list's items. Null has none, and any other value is a list of one.
    pub fn items(&self) -> &[Node] {
        match &self.value {
            Value::List(items) => items,
            Value::Null => &[],
            _ => std::slice::from_ref(self),
        }
    }

    /// The text of a string, number or boolean.
    pub fn text(&self) -> Option<&str> {
        match &self.value {
            Value::String(text) | Value::Number(text) => Some(text),
            Value::Bool(true) => Some("true"),
            Value::Bool(false) => Some("false"),
            _ => None,
        }
    }

    pub fn located_text(&self) -> Option<Located<String>> {
        Some(Located { value: self.text()?.to_owned(), span: self.span.clone() })
    }

    /// What kind of value this is, for messages.
    pub fn describe(&self) -> &'static str {
        match &self.value {
            Value::Null => "null",
            Value::Bool(_) => "a boolean",
            Value::Number(_) => "a number",
            Value::String(_) => "a string",
            Value::List(_) => "a list",
            Value::Map(_) => "an object",
            Value::Tagged(..) => "a tagged value",
            Value::Unknown(_) | Value::Maybe(..) => "an unknown value",
        }
    }

    /// Calls `visit` with every string and key in the tree.
    pub fn each_string<'a>(&'a self, visit: &mut impl FnMut(&'a str, &'a Span)) {
        match &self.value {
            Value::String(text) => visit(text, &self.span),
            Value::List(items) => items.iter().for_each(|item| item.each_string(visit)),
            Value::Map(entries) => entries.iter().for_each(|entry| {
                visit(&entry.key, &entry.key_span);
                entry.value.each_string(visit);
            }),
            Value::Tagged(_, inner) | Value::Maybe(_, inner) => inner.each_string(visit),
            Value::Null | Value::Bool(_) | Value::Number(_) | Value::Unknown(_) => {}
        }
    }

    /// Lets `edit` change every string and key.
    pub fn edit_strings(&mut self, edit: &mut impl FnMut(&mut String)) {
        match &mut self.value {
            Value::String(text) => edit(text),
            Value::List(items) => items.iter_mut().for_each(|item| item.edit_strings(edit)),
            Value::Map(entries) => entries.iter_mut().for_each(|entry| {
                edit(&mut entry.key);
                entry.value.edit_strings(edit);
            }),
            Value::Maybe(_, node) => node.edit_strings(edit),
            _ => {}
        }
    }

    /// Plain JSON for a user to read, with holes and unknown values written as `{{name}}`.
    pub fn to_json(&self) -> serde_json::Value {
        use serde_json::Value as Json;
        match &self.value {
            Value::Null => Json::Null,
            Value::Bool(value) => Json::Bool(*value),
            Value::Number(text) => match text.parse::<serde_json::Number>() {
                Ok(number) if number.to_string() == *text => Json::Number(number),
                _ => Json::String(text.clone()),
            },
            Value::String(text) => Json::String(hole::show(text).into_owned()),
            Value::List(items) => items.iter().map(Node::to_json).collect(),
            Value::Map(entries) => entries
                .iter()
                .map(|entry| (hole::show(&entry.key).into_owned(), entry.value.to_json()))
                .collect(),
            Value::Tagged(_, inner) | Value::Maybe(_, inner) => inner.to_json(),
            Value::Unknown(gap) => format!("{{{{unknown: {}}}}}", hole::show(&gap.reason)).into(),
        }
    }
}
