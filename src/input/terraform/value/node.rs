//! To and from the tree that the other readers and the policy parser use.

use std::sync::Arc;

use super::{Data, Evaluated, Map, Shape, Stop, Value, invalid, text};
use crate::text::{Entry, Error, MappedText, Node, Value as TreeValue, hole, json};

impl Value {
    pub fn from_node(node: &Node) -> Self {
        let span = &node.span;
        match &node.value {
            TreeValue::Null => Self::null(span),
            TreeValue::Bool(value) => Self::bool(*value, span),
            TreeValue::Number(text) => match text.parse() {
                Ok(number) => Self::number(number, span),
                Err(_) => Self::text(text, span),
            },
            // Only a string that may be parsed in its turn is worth mapping character by character.
            TreeValue::String(text) if text.contains(['{', '\n']) => {
                Self::mapped(MappedText::align(text, span), span)
            }
            TreeValue::String(text) => Self::text(text, span),
            TreeValue::List(items) => {
                let item = |item: &Node| {
                    let value = Self::from_node(item);
                    let may_be_many = value.gap();
                    value.doubted(&may_be_many)
                };
                Self::tuple(items.iter().map(item).collect(), span)
            }
            TreeValue::Map(entries) => {
                let mut map = Map::default();
                for entry in entries {
                    map.write(&entry.key, &entry.key_span, Self::from_node(&entry.value));
                }
                Self::map(map, span)
            }
            TreeValue::Tagged(_, inner) => Self::from_node(inner),
            TreeValue::Unknown(gap) => match &gap.hole {
                Some(name) => {
                    let gap = text::gap(&hole::new(hole::Kind::Text, name), span);
                    Self::unknown(name.to_owned(), &gap, span)
                }
                None => Self::unknown(hole::name_by_place(None, span), gap, span),
            },
            TreeValue::Maybe(gap, inner) => Self::from_node(inner).doubted(&Some(Arc::clone(gap))),
        }
    }

    /// The tree with its lists as they are written in the source, where fixes go.
    pub fn to_node(&self) -> Node {
        let span = &self.span;
        let value = match &self.data {
            Data::Null => TreeValue::Null,
            Data::Bool(value) => TreeValue::Bool(*value),
            Data::Number(number) => TreeValue::Number(number.to_string()),
            Data::Text(text) => TreeValue::String(text.mapped.text().to_owned()),
            Data::List(list) => TreeValue::List(list.items.iter().map(Self::to_node).collect()),
            Data::Map(map) => {
                let entries = map.iter().map(|(key, entry)| Entry {
                    key: key.to_owned(),
                    key_span: entry.key_span.clone(),
                    value: entry.value.to_node(),
                });
                TreeValue::Map(entries.collect())
            }
            Data::Object(object) => {
                TreeValue::Unknown(text::gap(&hole::new(hole::Kind::Text, &object.address), span))
            }
            Data::Unknown(unknown) if text::kind_by_name(&unknown.name) == hole::Kind::Text => {
                TreeValue::Unknown(Arc::clone(&unknown.gap))
            }
            Data::Unknown(unknown) => TreeValue::String(unknown.hole()),
        };
        let node = Node::new(value, span);
        match &self.doubt {
            Some(gap) => Node::new(TreeValue::Maybe(Arc::clone(gap), Box::new(node)), span),
            None => node,
        }
    }

    /// The value as it reads once it has been encoded and decoded again.
    pub fn as_decoded(&self) -> Self {
        let value = match &self.data {
            Data::List(list) => match list.items.as_slice() {
                [only] if list.shape == Shape::OneOrMany && only.doubt.is_none() => only.clone(),
                items => Self::tuple(items.iter().map(Self::as_decoded).collect(), &self.span),
            },
            Data::Map(map) => {
                let mut decoded = Map::default();
                decoded.traps.clone_from(&map.traps);
                for (key, entry) in map.iter() {
                    decoded.insert(key, &entry.key_span, entry.value.as_decoded());
                }
                Self::map(decoded, &self.span)
            }
            _ => return self.clone(),
        };
        value.doubted(&self.doubt)
    }

    /// Parses a string as JSON. A hole may be what breaks the syntax, so then it is unknown.
    pub fn parse_json(&self) -> Evaluated<Node> {
        let mapped = self.to_mapped()?;
        if hole::whole(mapped.text().trim()).is_some() {
            return Err(self.undecided());
        }
        json::parse_mapped(&mapped).map_err(|error| self.unparsed(error))
    }

    /// What follows from a syntax error in this string.
    pub fn unparsed(&self, error: Error) -> Stop {
        let text = self.to_text().unwrap_or_default();
        let structural = hole::all_in(&text).find(|hole| hole.kind == hole::Kind::Text);
        match structural {
            Some(hole) => Stop::Unknown(text::gap(hole.text, &self.span)),
            None => error.into(),
        }
    }

    /// What a string is the JSON of.
    pub fn json_tree(&self) -> Evaluated {
        if let Some(tree) = self.tree() {
            return Ok(tree.clone());
        }
        self.parse_json().map(|node| Self::from_node(&node)).map_err(|stop| self.catchable(stop))
    }

    /// Lets `try` catch a syntax error.
    pub fn catchable(&self, stop: Stop) -> Stop {
        match stop {
            Stop::Error(error) if error.code != super::LIMIT => {
                let span = error.span.as_ref().unwrap_or(&self.span);
                let is_file = self.as_str() == Some(span.file().text());
                let code = if is_file { super::MALFORMED } else { super::INVALID };
                Error { code, ..invalid(error.message.clone(), span) }
                    .suggest(error.help.clone())
                    .into()
            }
            other => other,
        }
    }

    /// Gathers what was silently lost anywhere inside.
    pub fn gather_traps(&self, traps: &mut Vec<Error>) {
        match &self.data {
            Data::List(list) => list.items.iter().for_each(|item| item.gather_traps(traps)),
            Data::Map(map) => {
                traps.extend_from_slice(&map.traps);
                map.iter().for_each(|(_, entry)| entry.value.gather_traps(traps));
            }
            _ => {}
        }
    }
}
