//! Functions on maps and objects.

use std::collections::BTreeMap;

use super::{Call, Function};
use crate::input::terraform::value::{Data, Evaluated, Map, Shape, Stop, Type, Value};

pub fn find(name: &str) -> Option<Function> {
    Some(match name {
        "merge" => merge,
        "lookup" => lookup,
        "keys" => |call| column(call, |(key, value)| key.doubted(&value.doubt)),
        "values" => |call| column(call, |(_, value)| value),
        "zipmap" => zip,
        "transpose" => transpose,
        _ => return None,
    })
}

fn merge(call: &Call<'_>) -> Evaluated {
    let mut merged = Map::default();
    merged.typed = !call.arguments.is_empty();
    for argument in call.arguments.iter().filter(|argument| !argument.is_null()) {
        let map = argument.to_map()?;
        merged.typed &= map.typed;
        merged.keep_traps_of(&map);
        for (key, entry) in map.iter() {
            merged.overlay(key, &entry.key_span, entry.value.clone().doubted(&argument.doubt));
        }
    }
    Ok(Value::map(merged, call.span))
}

fn lookup(call: &Call<'_>) -> Evaluated {
    let (map, key) = (call.argument(0)?.to_map()?, call.text(1)?);
    let default = call.arguments.get(2).map(|default| as_element(default, &map));
    match (map.find(&key, call.span)?, default.as_ref()) {
        (Some(found @ Value { doubt: Some(gap), .. }), Some(default)) => {
            Ok(Value::either(gap, "lookup", &found.present(), default))
        }
        (Some(value), _) | (None, Some(value)) => Ok(value.clone()),
        (None, None) => Err(call.error(&format!("does not find `{key}`"))),
    }
}

/// A default takes the type of a map's elements. An object's attributes have no one type.
fn as_element(default: &Value, map: &Map) -> Value {
    let mut elements = map.iter().map(|(_, entry)| &entry.value);
    let element = if map.typed { elements.find(|value| value.shows_type()) } else { None };
    let converted = element.and_then(|element| match element.data {
        Data::Number(_) => Type::Number.convert(default).ok(),
        Data::Bool(_) => Type::Bool.convert(default).ok(),
        _ => Value::unify(&[element.clone(), default.clone()]).pop(),
    });
    converted.unwrap_or_else(|| default.clone())
}

fn column(call: &Call<'_>, pick: fn((Value, Value)) -> Value) -> Evaluated {
    let map = call.argument(0)?;
    let shape = if map.to_map()?.typed { Shape::List } else { Shape::Tuple };
    Ok(Value::list(shape, map.pairs()?.into_iter().map(pick).collect(), call.span))
}

fn zip(call: &Call<'_>) -> Evaluated {
    let (keys, values) = (call.exact_items(0)?, call.exact_items(1)?);
    if keys.len() != values.len() {
        return Err(call.error("takes as many keys as values"));
    }
    let mut map = Map::default();
    for (key, value) in keys.iter().zip(values) {
        map.insert(&key.to_text()?, &key.span, value.clone());
    }
    Ok(Value::map(map, call.span))
}

fn transpose(call: &Call<'_>) -> Evaluated {
    let mut groups: BTreeMap<String, Vec<Value>> = BTreeMap::new();
    for (key, list) in call.argument(0)?.pairs()? {
        list.doubt.clone().map_or(Ok(()), |gap| Err(Stop::Unknown(gap)))?;
        for item in list.exact_items()? {
            groups.entry(item.exact_text()?.into_owned()).or_default().push(key.clone());
        }
    }
    let mut map = Map::typed();
    groups.into_iter().for_each(|(key, keys)| map.insert(&key, call.span, call.list(keys)));
    Ok(Value::map(map, call.span))
}
