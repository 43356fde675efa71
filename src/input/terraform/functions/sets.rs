//! Functions on sets.

use std::collections::HashSet;

use super::{Call, Function};
use crate::input::terraform::value::{
    Evaluated, Shape, Stop, Type, Value, check_count, check_weight,
};
use crate::text::hole;

pub fn find(name: &str) -> Option<Function> {
    Some(match name {
        "setunion" => |call| {
            let lists = call.arguments.iter().map(Value::items).collect::<Evaluated<Vec<_>>>()?;
            Ok(Value::list(Shape::Set, Type::Any.convert_all(&lists.concat())?, call.span))
        },
        "setintersection" => |call| sift(call, true),
        "setsubtract" => |call| sift(call, false),
        "setproduct" => product,
        _ => return None,
    })
}

/// The items of the first argument that are, or are not, in every other.
fn sift(call: &Call<'_>, wanted: bool) -> Evaluated {
    let first = call.argument(0)?.items()?.len();
    let sets = call.arguments.iter().map(Value::items).collect::<Evaluated<Vec<_>>>()?;
    let mut unified = Value::unify(&sets.concat()).into_iter();
    let mut items: Vec<_> = unified.by_ref().take(first).collect();
    for other in sets.iter().skip(1) {
        let others: Vec<_> = unified.by_ref().take(other.len()).collect();
        let (plain, open): (Vec<_>, Vec<_>) = others.iter().cloned().partition(is_plain);
        let plain: HashSet<_> = plain.iter().map(Value::spelling).collect();
        let comparisons = items.iter().map(|x| if is_plain(x) { open.len() } else { others.len() });
        check_count(comparisons.sum(), call.span)?;
        let mut kept = Vec::new();
        for item in items {
            let among = match is_plain(&item) {
                true if plain.contains(&item.spelling()) => Ok(true),
                true => item.is_among(&open),
                false => item.is_among(&others),
            };
            match among {
                Ok(among) => kept.extend((among == wanted).then_some(item)),
                Err(Stop::Unknown(gap)) => kept.push(item.doubted(&Some(gap))),
                Err(error) => return Err(error),
            }
        }
        items = kept;
    }
    Ok(Value::list(Shape::Set, items, call.span))
}

/// Whether it equals another such value exactly when they are spelt alike.
fn is_plain(value: &Value) -> bool {
    value.doubt.is_none() && value.to_text().is_ok_and(|text| !hole::any_in(&text))
}

fn product(call: &Call<'_>) -> Evaluated {
    call.argument(1)?;
    let mut rows: Vec<Vec<Value>> = vec![Vec::new()];
    for factor in call.arguments {
        let items = Value::unify(&factor.items()?);
        check_count(
            rows.len().saturating_mul(items.len()).saturating_mul(call.arguments.len()),
            call.span,
        )?;
        let extend = |row: &Vec<Value>| -> Vec<_> {
            items.iter().map(|item| [row.as_slice(), std::slice::from_ref(item)].concat()).collect()
        };
        rows = rows.iter().flat_map(extend).collect();
    }
    let tuple = |row: &Vec<Value>| {
        let doubt = row.iter().find_map(|item| item.doubt.clone());
        Value::tuple(row.iter().map(Value::present).collect(), call.span).doubted(&doubt)
    };
    let rows: Vec<_> = rows.iter().map(tuple).collect();
    check_weight(rows.iter().map(Value::weight).sum(), call.span)?;
    let has_set = call.arguments.iter().filter_map(Value::as_list).any(|x| x.shape == Shape::Set);
    Ok(Value::list(if has_set { Shape::Set } else { Shape::List }, rows, call.span))
}
