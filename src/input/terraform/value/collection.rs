//! Lists, sets, maps and objects.

use std::cmp::Ordering;
use std::collections::HashSet;
use std::sync::Arc;

use indexmap::IndexMap;

use super::{Data, Evaluated, Stop, Target, Value, text};
use crate::iam::policy::{Truth, same_text};
use crate::text::{Error, MaybeGap, Span, hole};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Shape {
    Tuple,
    List,
    Set,
    /// A list in a policy document, which is written without brackets if it has one item.
    OneOrMany,
}

#[derive(Clone, Copy, Default)]
pub struct Size {
    pub weight: usize,
    pub depth: usize,
}

impl Size {
    fn add(&mut self, value: &Value) {
        self.weight = self.weight.saturating_add(value.weight());
        self.depth = self.depth.max(value.depth());
    }
}

pub struct List {
    pub items: Vec<Value>,
    pub shape: Shape,
    /// Set if it was sorted, and holes leave the order open.
    pub unordered: MaybeGap,
    /// The first doubt about an item.
    pub doubt: MaybeGap,
    pub(super) size: Size,
}

#[derive(Clone)]
pub struct Entry {
    pub key_span: Span,
    pub value: Value,
}

/// Entries in the order in which they were written.
#[derive(Clone, Default)]
pub struct Map {
    entries: IndexMap<String, Entry>,
    /// A map and not an object. Terraform never finds the two equal.
    pub typed: bool,
    /// What was silently lost in making it, to be reported if it ends up in a policy.
    pub traps: Vec<Error>,
    holes_in_keys: bool,
    pub(super) size: Size,
}

impl Map {
    pub fn typed() -> Self {
        Self { typed: true, ..Self::default() }
    }

    pub fn insert(&mut self, key: &str, key_span: &Span, value: Value) {
        self.size.add(&value);
        self.size.weight += key.len();
        self.holes_in_keys |= hole::any_in(key);
        self.entries.insert(key.to_owned(), Entry { key_span: key_span.clone(), value });
    }

    /// Inserts an entry as it was written in an object, where a repeated key discards the first.
    pub fn write(&mut self, key: &str, key_span: &Span, value: Value) {
        if let Some(first) = self.entries.get(key) {
            let line = first.key_span.start().line;
            let message = format!(
                "`{key}` is repeated, so Terraform silently discards the one on line {line}"
            );
            let trap = Error::new("terraform-duplicate-key", message).at(key_span);
            self.traps.push(trap.with_help("merge the two into one entry"));
        }
        self.insert(key, key_span, value);
    }

    /// Inserts an entry over those that it replaces, or may replace.
    pub fn overlay(&mut self, key: &str, key_span: &Span, value: Value) {
        let Some(gap) = &value.doubt else { return self.insert(key, key_span, value) };
        if let Some(earlier) = self.entries.get(key) {
            let either = Value::either(gap, key, &value.present(), &earlier.value.present());
            let either = either.doubted(&earlier.value.doubt);
            return self.insert(key, key_span, either);
        }
        if hole::any_in(key) {
            let exposed = self.entries.iter_mut().filter(|(k, _)| same_text(k, key) != Truth::No);
            exposed.for_each(|(_, entry)| _ = entry.value.doubt.get_or_insert(Arc::clone(gap)));
        }
        self.insert(key, key_span, value);
    }

    /// Puts the same value in another type in an entry's place.
    pub(super) fn convert_entry(&mut self, key: &str, value: Value) {
        if let Some(entry) = self.entries.get_mut(key) {
            entry.value = value;
        }
    }

    pub fn keep_traps_of(&mut self, other: &Self) {
        for trap in &other.traps {
            if !self.traps.iter().any(|kept| kept.span == trap.span) {
                self.traps.push(trap.clone());
            }
        }
    }

    pub fn entry(&self, key: &str) -> Option<&Entry> {
        self.entries.get(key)
    }

    /// The entry for `key`. It is unknown if holes in the keys leave that open.
    pub fn find(&self, key: &str, span: &Span) -> Evaluated<Option<&Value>> {
        let holes = self.holes_in_keys || hole::any_in(key);
        let rival = || self.iter().find(|(other, _)| same_text(other, key) != Truth::No);
        match self.entries.get(key) {
            // A doubtful entry may also have been replaced by one whose key is not known.
            Some(Entry { value: Value { doubt: Some(gap), .. }, .. })
                if self.holes_in_keys && self.len() > 1 =>
            {
                Err(Stop::Unknown(Arc::clone(gap)))
            }
            Some(entry) => Ok(Some(&entry.value)),
            None => holes.then(rival).flatten().map_or(Ok(None), |(other, entry)| {
                let by_holes = || text::gap(&format!("{key}{other}"), span);
                Err(Stop::Unknown(entry.value.doubt.clone().unwrap_or_else(by_holes)))
            }),
        }
    }

    pub fn len(&self) -> usize {
        self.entries.len()
    }

    pub fn iter(&self) -> impl Iterator<Item = (&str, &Entry)> {
        self.entries.iter().map(|(key, entry)| (key.as_str(), entry))
    }

    /// The entries in the order in which Terraform visits them.
    pub fn sorted(&self) -> Vec<(&str, &Entry)> {
        let mut entries: Vec<_> = self.iter().collect();
        entries.sort_by_key(|&(key, _)| key);
        entries
    }

    pub fn doubt(&self) -> MaybeGap {
        self.entries.values().find_map(|entry| entry.value.doubt.clone())
    }
}

impl Value {
    /// A list of this shape. A set's items are sorted, and its repeats dropped.
    pub fn list(shape: Shape, items: Vec<Value>, span: &Span) -> Self {
        match shape {
            Shape::Set => Self::sorted(shape, Self::distinct(items), span),
            _ => Self::sequence(shape, items, None, span),
        }
    }

    pub fn tuple(items: Vec<Value>, span: &Span) -> Self {
        Self::list(Shape::Tuple, items, span)
    }

    pub fn sorted(shape: Shape, mut items: Vec<Value>, span: &Span) -> Self {
        items.sort_by(order);
        let unordered = items.windows(2).find_map(|pair| {
            let [left, right] = pair else { return None };
            left.gap().or_else(|| right.gap()).or_else(|| {
                let (left, right) = left.as_str().zip(right.as_str())?;
                text::order_is_open(left, right).then(|| text::gap(&[left, right].concat(), span))
            })
        });
        Self::sequence(shape, items, unordered, span)
    }

    pub fn sequence(shape: Shape, items: Vec<Value>, unordered: MaybeGap, span: &Span) -> Self {
        let mut size = Size::default();
        items.iter().for_each(|item| size.add(item));
        let doubt = items.iter().find_map(|item| item.doubt.clone());
        Self::new(Data::List(Arc::new(List { items, shape, unordered, doubt, size })), span)
    }

    /// The first of each run of equal items. A doubtful one yields to one that is certain.
    pub fn distinct(mut items: Vec<Value>) -> Vec<Value> {
        let certain = items.iter().filter(|item| item.doubt.is_none());
        let certain: HashSet<_> = certain.map(Self::spelling).collect();
        let mut seen = HashSet::new();
        items.retain(|item| {
            let spelling = item.present().spelling();
            (item.doubt.is_none() || !certain.contains(&spelling)) && seen.insert(spelling)
        });
        items
    }

    pub fn map(map: Map, span: &Span) -> Self {
        Self::new(Data::Map(Arc::new(map)), span)
    }

    /// An object that no one wrote, such as `each`.
    pub fn record<const N: usize>(fields: [(&str, Value); N], span: &Span) -> Self {
        let mut map = Map::default();
        fields.into_iter().for_each(|(name, value)| map.insert(name, span, value));
        Self::map(map, span)
    }

    pub fn as_list(&self) -> Option<&List> {
        match &self.data {
            Data::List(list) => Some(list),
            _ => None,
        }
    }

    pub fn as_map(&self) -> Option<&Map> {
        match &self.data {
            Data::Map(map) => Some(map),
            _ => None,
        }
    }

    /// A field of a block or object: null if it is not set, unknown if the whole is.
    pub fn field(&self, name: &str) -> Value {
        match &self.data {
            Data::Unknown(unknown) => unknown.member(&format!(".{name}"), &self.span),
            _ => match self.as_map().and_then(|map| map.entry(name)) {
                Some(entry) => entry.value.clone(),
                None => Self::null(&self.span),
            },
        }
    }

    /// A list's items. An unknown list has one doubtful item that stands for them all.
    pub fn items(&self) -> Evaluated<Vec<Value>> {
        match &self.data {
            Data::List(list) => Ok(list.items.clone()),
            Data::Unknown(unknown) => Ok(vec![unknown.any_item(&self.span)]),
            _ => Err(self.mismatch("a list")),
        }
    }

    /// As [`Value::items`], for an argument: null has none, and any other value is a list of one.
    pub fn listed(&self) -> Vec<Value> {
        let mut items = self.items().unwrap_or_else(|_| vec![self.present()]);
        items.retain(|item| !item.is_null());
        items.into_iter().map(|item| item.doubted(&self.doubt)).collect()
    }

    /// The items of a list whose length and order are known.
    pub fn exact_items(&self) -> Evaluated<&[Value]> {
        let list = self.as_list().ok_or_else(|| self.mismatch("a list"))?;
        match list.doubt.as_ref().or(list.unordered.as_ref()) {
            Some(gap) => Err(Stop::Unknown(Arc::clone(gap))),
            None => Ok(&list.items),
        }
    }

    /// A map's entries. An unknown map has one doubtful entry that stands for them all.
    pub fn to_map(&self) -> Evaluated<Arc<Map>> {
        match &self.data {
            Data::Map(map) => Ok(Arc::clone(map)),
            Data::Unknown(unknown) => {
                let mut map = Map::default();
                let key = hole::new(hole::Kind::Text, &format!("keys({})[*]", unknown.name));
                map.insert(&key, &self.span, unknown.any_item(&self.span));
                Ok(Arc::new(map))
            }
            _ => Err(self.mismatch("a map")),
        }
    }

    /// The positions of the instances that a block's value holds.
    pub fn instances(&self) -> Vec<usize> {
        match &self.data {
            Data::Object(object) => match object.target {
                Target::Resource(index) | Target::Module(index) => vec![index],
                Target::Lazy(_) => Vec::new(),
            },
            Data::List(list) => list.items.iter().flat_map(Self::instances).collect(),
            Data::Map(map) => map.iter().flat_map(|(_, entry)| entry.value.instances()).collect(),
            _ => Vec::new(),
        }
    }

    /// The keys and values that `for` visits. A value carries the doubt about its pair.
    pub fn pairs(&self) -> Evaluated<Vec<(Value, Value)>> {
        let Data::List(list) = &self.data else {
            let map = self.to_map()?;
            let pair = |(key, entry): (&str, &Entry)| {
                (Self::text(key, &entry.key_span), entry.value.clone())
            };
            return Ok(map.sorted().into_iter().map(pair).collect());
        };
        let mut shifted = list.unordered.clone();
        let pair = |(index, item): (usize, &Value)| {
            shifted = shifted.take().or_else(|| item.doubt.clone());
            let key = match &shifted {
                _ if list.shape == Shape::Set => item.present(),
                Some(gap) => Self::derived(&format!("index{index}"), [item], gap, &item.span),
                None => Self::number(index as f64, &item.span),
            };
            (key, item.clone())
        };
        Ok(list.items.iter().enumerate().map(pair).collect())
    }
}

fn order(left: &Value, right: &Value) -> Ordering {
    let rank = |value: &Value| match value.data {
        Data::Text(_) => 0,
        Data::Number(_) => 1,
        _ => 2,
    };
    match (&left.data, &right.data) {
        (Data::Number(left), Data::Number(right)) => left.total_cmp(right),
        (Data::Text(_), Data::Text(_)) => left.as_str().cmp(&right.as_str()),
        _ => rank(left).cmp(&rank(right)).then_with(|| left.spelling().cmp(&right.spelling())),
    }
}
