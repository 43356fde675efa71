//! Giving several values one type, as Terraform does for a conditional and inside a collection.

use super::{Data, List, Map, Shape, Value};

impl Value {
    /// The values in the type that they share. Those that share none are left as they are.
    pub fn unify(values: &[Self]) -> Vec<Self> {
        let typed: Vec<_> = values.iter().filter(|value| value.shows_type()).collect();
        if typed.len() < 2 {
            return values.to_vec();
        }
        let lists: Vec<_> = typed.iter().filter_map(|value| value.as_list()).collect();
        let maps: Vec<_> = typed.iter().filter_map(|value| value.as_map()).collect();
        let unified = if lists.len() == typed.len() {
            unify_lists(&typed, &lists)
        } else if maps.len() == typed.len() {
            unify_maps(&typed, &maps)
        } else if lists.is_empty()
            && maps.is_empty()
            && typed.iter().any(|value| value.as_str().is_some())
        {
            typed.iter().map(|value| value.as_string()).collect()
        } else {
            return values.to_vec();
        };
        let mut unified = unified.into_iter();
        let replace = |value: &Self| {
            let converted = if value.shows_type() { unified.next() } else { None };
            converted.map_or_else(|| value.clone(), |converted| converted.doubted(&value.doubt))
        };
        values.iter().map(replace).collect()
    }

    /// Whether it holds a number or a boolean, which another value's type could turn into a string.
    pub fn may_be_converted(&self) -> bool {
        match &self.data {
            Data::Bool(_) | Data::Number(_) => true,
            Data::List(list) => list.items.iter().any(Self::may_be_converted),
            Data::Map(map) => map.iter().any(|(_, entry)| entry.value.may_be_converted()),
            _ => false,
        }
    }

    pub fn shows_type(&self) -> bool {
        match &self.data {
            Data::Null | Data::Unknown(_) | Data::Object(_) => false,
            Data::List(list) => list.shape != Shape::OneOrMany,
            _ => true,
        }
    }

    fn as_string(&self) -> Self {
        match (&self.data, self.to_text()) {
            (Data::Bool(_) | Data::Number(_), Ok(text)) => Self::text(&text, &self.span),
            _ => self.clone(),
        }
    }
}

/// Unifies the items at each position, or else all of them together.
fn unify_rows(rows: Vec<Vec<Value>>, by_position: bool) -> Vec<Vec<Value>> {
    if !by_position {
        let mut all = Value::unify(&rows.concat()).into_iter();
        return rows.iter().map(|row| all.by_ref().take(row.len()).collect()).collect();
    }
    let mut unified = vec![Vec::new(); rows.len()];
    for position in 0..rows.first().map_or(0, Vec::len) {
        let column: Vec<_> = rows.iter().filter_map(|row| row.get(position)).cloned().collect();
        unified.iter_mut().zip(Value::unify(&column)).for_each(|(row, value)| row.push(value));
    }
    unified
}

fn unify_lists(values: &[&Value], lists: &[&List]) -> Vec<Value> {
    let length = lists.first().map(|list| list.items.len());
    let has = |shape| lists.iter().any(|list| list.shape == shape);
    let is_alike = |list: &&List| {
        list.shape == Shape::Tuple && list.doubt.is_none() && Some(list.items.len()) == length
    };
    let shape = match (lists.iter().all(is_alike), has(Shape::Set) && !has(Shape::List)) {
        (true, _) => Shape::Tuple,
        (false, true) => Shape::Set,
        (false, false) => Shape::List,
    };
    let rows = lists.iter().map(|list| list.items.clone()).collect();
    let rows = unify_rows(rows, shape == Shape::Tuple).into_iter().zip(lists).zip(values);
    let rebuild = |((items, list), value): ((Vec<Value>, &&List), &&Value)| match shape {
        Shape::Set => Value::list(shape, items, &value.span),
        _ => Value::sequence(shape, items, list.unordered.clone(), &value.span),
    };
    rows.map(rebuild).collect()
}

fn unify_maps(values: &[&Value], maps: &[&Map]) -> Vec<Value> {
    let Some(first) = maps.first() else { return Vec::new() };
    let are_alike = maps.iter().all(|map| {
        !map.typed
            && map.len() == first.len()
            && map.iter().all(|(key, _)| first.entry(key).is_some())
    });
    let row = |map: &&Map| map.sorted().into_iter().map(|(_, entry)| entry.value.clone()).collect();
    let rows = unify_rows(maps.iter().map(row).collect(), are_alike);
    let rebuild = |((row, map), value): ((Vec<Value>, &&Map), &&Value)| {
        let mut unified = Map::clone(map);
        unified.typed = !are_alike;
        for ((key, _), item) in map.sorted().into_iter().zip(row) {
            unified.convert_entry(key, item);
        }
        Value::map(unified, &value.span)
    };
    rows.into_iter().zip(maps).zip(values).map(rebuild).collect()
}
