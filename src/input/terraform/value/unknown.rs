//! Values that are not known at all, and their names.
//!
//! An unknown is named after what it was computed from, so that the same computation on the same
//! unknowns gives the same hole when it lands in a string.

use std::fmt::Write;
use std::sync::Arc;

use md5::{Digest, Md5};

use super::{Data, Map, Shape, Value, text};
use crate::text::{Gap, MappedText, MaybeGap, Span, hole};

/// Longer names are cut, and told apart by a digest.
const NAME_LENGTH: usize = 100;

pub struct Unknown {
    pub name: String,
    pub gap: Arc<Gap>,
    /// For a length, the least that it can be.
    pub at_least: Option<f64>,
}

impl Unknown {
    /// An attribute (`.name`) or item (`[0]`) of it.
    pub fn member(&self, step: &str, span: &Span) -> Value {
        Value::unknown(shorten(format!("{}{step}", self.name)), &self.gap, span)
    }

    pub fn any_item(&self, span: &Span) -> Value {
        self.member("[*]", span).doubted(&Some(Arc::clone(&self.gap)))
    }

    /// The hole that stands for it in a string.
    pub fn hole(&self) -> String {
        hole::new(text::kind_by_name(&self.name), &self.name)
    }
}

impl Value {
    pub fn unknown(name: String, gap: &Arc<Gap>, span: &Span) -> Self {
        let unknown = Unknown { name, gap: Arc::clone(gap), at_least: None };
        Self::new(Data::Unknown(Arc::new(unknown)), span)
    }

    /// An unknown with no better name than its place.
    pub fn unexplained(gap: Gap) -> Self {
        let span = gap.span.clone();
        Self::unknown(hole::name_by_place(None, &span), &Arc::new(gap), &span)
    }

    /// The unknown result of an operation.
    pub fn derived<'a>(
        operation: &str,
        operands: impl IntoIterator<Item = &'a Value>,
        gap: &Arc<Gap>,
        span: &Span,
    ) -> Self {
        Self::unknown(Self::derived_name(operation, operands), gap, span)
    }

    pub fn derived_name<'a>(
        operation: &str,
        operands: impl IntoIterator<Item = &'a Value>,
    ) -> String {
        let operands: Vec<_> = operands.into_iter().map(Self::spelling).collect();
        shorten(format!("{operation}({})", operands.join(", ")))
    }

    pub fn as_unknown(&self) -> Option<&Unknown> {
        match &self.data {
            Data::Unknown(unknown) => Some(unknown),
            _ => None,
        }
    }

    /// Why the value is unknown, if it is.
    pub fn gap(&self) -> MaybeGap {
        self.as_unknown().map(|unknown| Arc::clone(&unknown.gap))
    }

    /// One of two values, keeping what they share. `choice` names what decides between them.
    pub fn either(gap: &Arc<Gap>, choice: &str, left: &Value, right: &Value) -> Self {
        if left.spelling() == right.spelling() {
            return left.clone();
        }
        let operation = format!("if[{choice}]");
        match (&left.data, &right.data, left.tree().zip(right.tree())) {
            (Data::List(first), Data::List(second), _) => {
                let pairs = first.items.iter().zip(&second.items);
                let shared = pairs.take_while(|(a, b)| a.spelling() == b.spelling()).count();
                let rest = first.items.iter().skip(shared).chain(second.items.iter().skip(shared));
                let rest = rest.map(|item| item.clone().doubted(&Some(Arc::clone(gap))));
                let items = first.items.iter().take(shared).cloned().chain(rest).collect();
                let is_set = first.shape == Shape::Set || second.shape == Shape::Set;
                let span = if first.items.is_empty() { &right.span } else { &left.span };
                Self::list(if is_set { Shape::Set } else { Shape::List }, items, span)
            }
            (Data::Map(first), Data::Map(second), _) => {
                Self::map(either_map(gap, choice, first, second), &left.span)
            }
            (_, _, Some((first, second))) => {
                let name = Self::derived_name(&operation, [left, right]);
                let mut text = MappedText::new(&left.span);
                text.push(&hole::new(hole::Kind::Text, &name), &left.span);
                Self::encoded(text, Self::either(gap, choice, first, second), &left.span)
            }
            _ => Self::derived(&operation, [left, right], gap, &left.span),
        }
    }

    /// Text that is the same for two values exactly when they are the same.
    pub fn spelling(&self) -> String {
        let mut out = String::new();
        self.spell(&mut out);
        out
    }

    fn spell(&self, out: &mut String) {
        match &self.data {
            Data::Null => out.push_str("null"),
            Data::Bool(value) => _ = write!(out, "{value}"),
            Data::Number(value) => _ = write!(out, "{value}"),
            Data::Text(text) => match hole::whole(text.mapped.text()) {
                Some(hole) => out.push_str(&hole.name()),
                None => _ = write!(out, "{:?}", hole::show(text.mapped.text())),
            },
            Data::List(list) => {
                out.push('[');
                for (index, item) in list.items.iter().enumerate() {
                    out.push_str(if index > 0 { ", " } else { "" });
                    item.spell(out);
                }
                out.push(']');
            }
            Data::Map(map) => {
                out.push('{');
                for (index, (key, entry)) in map.sorted().into_iter().enumerate() {
                    _ = write!(
                        out,
                        "{}{:?} = ",
                        if index > 0 { ", " } else { "" },
                        hole::show(key)
                    );
                    entry.value.spell(out);
                }
                out.push('}');
            }
            Data::Object(object) => out.push_str(&object.address),
            Data::Unknown(unknown) => out.push_str(&unknown.name),
        }
        out.extend(self.doubt.as_ref().map(|_| '?'));
    }
}

fn either_map(gap: &Arc<Gap>, choice: &str, first: &Map, second: &Map) -> Map {
    let mut map = Map::typed();
    map.keep_traps_of(first);
    map.keep_traps_of(second);
    let only_second = second.iter().filter(|(key, _)| first.entry(key).is_none());
    for (key, entry) in first.iter().chain(only_second) {
        let value = match first.entry(key).zip(second.entry(key)) {
            Some((a, b)) => Value::either(gap, choice, &a.value.present(), &b.value.present())
                .doubted(&a.value.doubt)
                .doubted(&b.value.doubt),
            None => entry.value.clone().doubted(&Some(Arc::clone(gap))),
        };
        map.insert(key, &entry.key_span, value);
    }
    map
}

fn shorten(name: String) -> String {
    if name.len() <= NAME_LENGTH {
        return name;
    }
    let start = name.get(..name.floor_char_boundary(NAME_LENGTH / 2)).unwrap_or_default();
    let digest = format!("{:x}", Md5::digest(&name));
    format!("{start}…#{digest:.12}")
}
