//! Functions on lists.

use super::{Call, Function};
use crate::input::terraform::value::{Data, Evaluated, Shape, Stop, Type, Value, check_weight};

pub fn find(name: &str) -> Option<Function> {
    Some(match name {
        "concat" => concat,
        "flatten" => |call| {
            let mut flat = Vec::new();
            flatten(call.argument(0)?.items()?, &mut flat);
            Ok(Value::tuple(flat, call.span))
        },
        "compact" => compact,
        "distinct" => |call| Ok(call.list(Value::distinct(items_as(call, &Type::Any)?))),
        "sort" => |call| Ok(Value::sorted(Shape::List, items_as(call, &Type::String)?, call.span)),
        "reverse" => |call| Ok(like(call, call.argument(0)?.items()?.into_iter().rev().collect())),
        "contains" => {
            |call| Ok(call.bool(call.argument(1)?.is_among(&call.argument(0)?.items()?)?))
        }
        "element" => element,
        "index" => index,
        "one" => one,
        "slice" => |call| {
            let part = call.exact_items(0)?.get(call.size(1)?..call.size(2)?);
            Ok(like(call, part.ok_or_else(|| call.error("reaches outside the list"))?.to_vec()))
        },
        "chunklist" => chunks,
        "matchkeys" => match_keys,
        _ => return None,
    })
}

fn items_as(call: &Call<'_>, of: &Type) -> Evaluated<Vec<Value>> {
    of.convert_all(&call.argument(0)?.items()?)
}

/// A tuple if any argument is one, and else a list.
fn like(call: &Call<'_>, items: Vec<Value>) -> Value {
    let lists = || call.arguments.iter().filter_map(Value::as_list);
    let shape =
        if lists().any(|list| list.shape == Shape::Tuple) { Shape::Tuple } else { Shape::List };
    Value::sequence(shape, items, lists().find_map(|list| list.unordered.clone()), call.span)
}

fn concat(call: &Call<'_>) -> Evaluated {
    check_weight(call.arguments.iter().map(Value::weight).sum(), call.span)?;
    let mut items = Vec::new();
    for list in call.arguments {
        items.extend(list.items()?.into_iter().map(|item| item.doubted(&list.doubt)));
    }
    let is_list = |value: &Value| value.as_list().is_some_and(|list| list.shape == Shape::List);
    if call.arguments.iter().all(is_list) {
        items = Value::unify(&items);
    }
    Ok(like(call, items))
}

fn flatten(items: Vec<Value>, flat: &mut Vec<Value>) {
    for item in items {
        match &item.data {
            Data::Unknown(_) => {
                // It may be a list itself.
                flat.push(item.clone().doubted(&item.gap()));
            }
            Data::List(list) => {
                flatten(list.items.iter().map(|x| x.clone().doubted(&item.doubt)).collect(), flat);
            }
            _ => flat.push(item),
        }
    }
}

fn compact(call: &Call<'_>) -> Evaluated {
    let mut kept = Vec::new();
    for item in items_as(call, &Type::String)?.into_iter().filter(|item| !item.is_null()) {
        match item.equals(&call.string("")) {
            Ok(true) => {}
            Err(Stop::Unknown(gap)) => kept.push(item.doubted(&Some(gap))),
            _ => kept.push(item),
        }
    }
    Ok(call.list(kept))
}

fn element(call: &Call<'_>) -> Evaluated {
    let items = call.exact_items(0)?;
    let position = call.integer(1)?.checked_rem_euclid(items.len() as i64);
    let item = position.and_then(|position| items.get(position as usize));
    item.cloned().ok_or_else(|| call.error("cannot take from an empty list"))
}

fn index(call: &Call<'_>) -> Evaluated {
    for (position, item) in call.exact_items(0)?.iter().enumerate() {
        if item.equals(call.argument(1)?)? {
            return Ok(call.number(position as f64));
        }
    }
    Err(call.error("does not find the item"))
}

fn one(call: &Call<'_>) -> Evaluated {
    match call.exact_items(0)? {
        [] => Ok(Value::null(call.span)),
        [only] => Ok(only.clone()),
        _ => Err(call.error("takes a list of at most one item")),
    }
}

fn chunks(call: &Call<'_>) -> Evaluated {
    let items = Value::unify(call.exact_items(0)?);
    let size = Some(call.size(1)?).filter(|&size| size > 0).unwrap_or(usize::MAX);
    Ok(call.list(items.chunks(size).map(|chunk| call.list(chunk.to_vec())).collect()))
}

fn match_keys(call: &Call<'_>) -> Evaluated {
    let (values, keys, wanted) = (call.exact_items(0)?, call.exact_items(1)?, call.exact_items(2)?);
    if values.len() != keys.len() {
        return Err(call.error("takes as many keys as values"));
    }
    check_weight(keys.len().saturating_mul(wanted.len()), call.span)?;
    let mut keys = Value::unify(&[keys, wanted].concat());
    let wanted = &keys.split_off(values.len());
    let mut matched = Vec::new();
    for (value, key) in Value::unify(values).iter().zip(keys) {
        if key.is_among(wanted)? {
            matched.push(value.clone());
        }
    }
    Ok(call.list(matched))
}
