//! Functions on numbers.

use std::num::IntErrorKind;

use super::{Call, Function};
use crate::input::terraform::value::{Evaluated, Value};

/// Terraform's own limit on `range`.
const RANGE_LENGTH: usize = 1024;

pub fn find(name: &str) -> Option<Function> {
    Some(match name {
        "abs" => |call| map(call, f64::abs),
        "ceil" => |call| map(call, f64::ceil),
        "floor" => |call| map(call, f64::floor),
        "signum" => |call| map(call, |number| if number == 0.0 { 0.0 } else { number.signum() }),
        // The system's library for these two would have to be loaded at every start.
        "pow" => |call| Ok(call.number(libm::pow(number(call, 0)?, number(call, 1)?))),
        "log" => |call| Ok(call.number(libm::log(number(call, 0)?) / libm::log(number(call, 1)?))),
        "max" => |call| reduce(call, call.arguments, f64::max),
        "min" => |call| reduce(call, call.arguments, f64::min),
        "sum" => |call| reduce(call, call.exact_items(0)?, |sum, number| sum + number),
        "parseint" => parse_integer,
        "range" => range,
        _ => return None,
    })
}

fn number(call: &Call<'_>, index: usize) -> Evaluated<f64> {
    call.argument(index)?.to_number()
}

fn map(call: &Call<'_>, operation: fn(f64) -> f64) -> Evaluated {
    Ok(call.number(operation(number(call, 0)?)))
}

fn reduce(call: &Call<'_>, values: &[Value], combine: fn(f64, f64) -> f64) -> Evaluated {
    let numbers = values.iter().map(Value::to_number).collect::<Evaluated<Vec<_>>>()?;
    let result = numbers.into_iter().reduce(combine);
    Ok(call.number(result.ok_or_else(|| call.error("needs at least one number"))?))
}

fn parse_integer(call: &Call<'_>) -> Evaluated {
    let base = u32::try_from(call.integer(1)?).ok().filter(|base| (2..=36).contains(base));
    let base = base.ok_or_else(|| call.error("is evaluated only for bases from 2 to 36"))?;
    match i64::from_str_radix(&call.exact(0)?, base) {
        Ok(number) => Ok(call.number(number as f64)),
        Err(error) if *error.kind() == IntErrorKind::PosOverflow => Ok(call.number(f64::INFINITY)),
        Err(_) => Err(call.error("cannot read this number")),
    }
}

fn range(call: &Call<'_>) -> Evaluated {
    let (start, end) = match call.arguments.len() {
        1 => (0.0, number(call, 0)?),
        _ => (number(call, 0)?, number(call, 1)?),
    };
    let usual = if end < start { -1.0 } else { 1.0 };
    let step = call.arguments.get(2).map_or(Ok(usual), Value::to_number)?;
    let length = ((end - start) / step).ceil();
    if !(0.0..=RANGE_LENGTH as f64).contains(&length) {
        return Err(call.error(&format!("must reach its end within {RANGE_LENGTH} values")));
    }
    Ok(call
        .list((0..length as usize).map(|index| call.number(start + index as f64 * step)).collect()))
}
