//! Conversions, and choosing among values.

use std::sync::Arc;

use super::{Call, Function};
use crate::input::terraform::value::{
    Data, Evaluated, Shape, Stop, Type, Unknown, Value, compare, text,
};
use crate::text::hole;

pub fn find(name: &str) -> Option<Function> {
    Some(match name {
        "tostring" => |call| convert(call, &Type::String),
        "tonumber" => |call| convert(call, &Type::Number),
        "tobool" => |call| convert(call, &Type::Bool),
        "tolist" => |call| convert(call, &Type::List(Shape::List, Box::new(Type::Any))),
        "toset" => |call| convert(call, &Type::List(Shape::Set, Box::new(Type::Any))),
        "tomap" => |call| convert(call, &Type::Map(Box::new(Type::Any))),
        "sensitive" | "nonsensitive" => |call| call.argument(0).cloned(),
        "coalesce" => coalesce,
        "coalescelist" => coalesce_list,
        "length" => length,
        "alltrue" => |call| Ok(call.bool(all_are(call, true)?)),
        "anytrue" => |call| Ok(call.bool(!all_are(call, false)?)),
        _ => return None,
    })
}

fn convert(call: &Call<'_>, to: &Type) -> Evaluated {
    let value = call.argument(0)?;
    match (to, &value.data) {
        // These could fail, which `try` and `can` must hear of.
        (Type::Number | Type::Bool, Data::Text(_) | Data::Unknown(_)) => _ = value.exact_text()?,
        (_, Data::Unknown(_)) => return Ok(value.clone().doubted(&value.gap())),
        _ => {}
    }
    to.convert(value)
}

fn coalesce(call: &Call<'_>) -> Evaluated {
    for value in Type::Any.convert_all(call.arguments)? {
        match &value.data {
            Data::Null => {}
            Data::Unknown(_) => return Err(value.undecided()),
            _ if value.equals(&call.string(""))? => {}
            _ => return Ok(value),
        }
    }
    Err(call.error("has only null and empty arguments"))
}

fn coalesce_list(call: &Call<'_>) -> Evaluated {
    let mut maybe_empty = Vec::new();
    for value in call.arguments.iter().filter(|value| !value.is_null()) {
        let items = value.items()?;
        if items.iter().any(|item| item.doubt.is_none()) {
            let fall_back = |rest, (first, gap): &(_, _)| Value::either(gap, "empty", first, &rest);
            return Ok(maybe_empty.iter().rfold(value.clone(), fall_back));
        }
        let doubt = items.first().and_then(|item| item.doubt.clone());
        maybe_empty.extend(doubt.map(|gap| (call.list(items), gap)));
    }
    Err(maybe_empty
        .pop()
        .map_or_else(|| call.error("has only empty lists"), |(_, gap)| Stop::Unknown(gap)))
}

fn length(call: &Call<'_>) -> Evaluated {
    let value = call.argument(0)?;
    let (least, doubt) = match &value.data {
        Data::List(list) if list.doubt.is_none() => (list.items.len(), None),
        Data::List(list) => {
            (list.items.iter().filter(|item| item.doubt.is_none()).count(), list.doubt.clone())
        }
        Data::Map(map) => {
            (map.iter().filter(|(_, entry)| entry.value.doubt.is_none()).count(), map.doubt())
        }
        Data::Unknown(_) => (0, value.gap()),
        Data::Text(_) => {
            let text = value.to_text()?;
            (text::least_length(&text), hole::any_in(&text).then(|| text::gap(&text, call.span)))
        }
        _ => return Err(value.mismatch("a collection or a string")),
    };
    let Some(gap) = doubt else { return Ok(call.number(least as f64)) };
    let name = Value::derived_name(call.name, call.arguments);
    let unknown = Unknown { name, gap, at_least: Some(least as f64) };
    Ok(Value::new(Data::Unknown(Arc::new(unknown)), call.span))
}

fn all_are(call: &Call<'_>, wanted: bool) -> Evaluated<bool> {
    compare::all(call.argument(0)?.items()?.iter().map(|item| {
        let agrees = (!item.is_null() && item.to_bool()?) == wanted;
        item.doubt.clone().filter(|_| !agrees).map_or(Ok(agrees), |gap| Err(Stop::Unknown(gap)))
    }))
}
