//! What becomes of a JSON statement when the provider reads it in order to merge it.

use crate::iam::policy::STATEMENT_ELEMENTS;
use crate::input::terraform::value::{Data, Map, Shape, Value};
use crate::text::{Error, hole};

/// Element names count in any case, and other keys are dropped.
pub fn statement(statement: &Value) -> Value {
    let Some(written) = statement.as_map() else { return statement.clone() };
    let mut kept = Map::default();
    kept.keep_traps_of(written);
    for (key, entry) in written.iter().filter(|(_, entry)| !entry.value.is_null()) {
        let name = STATEMENT_ELEMENTS.into_iter().find(|name| name.eq_ignore_ascii_case(key));
        let value = match name {
            Some("Sid") if entry.value.setting().is_none() => None,
            Some("Condition") => conditions(&entry.value, &mut kept.traps),
            Some("Principal" | "NotPrincipal") => principals(&entry.value, &mut kept.traps),
            None if hole::any_in(key) => return Value::text(key, &statement.span).to_unknown(),
            _ => Some(entry.value.clone()),
        };
        if let Some((name, value)) = name.zip(value) {
            kept.insert(name, &entry.key_span, value);
        }
    }
    Value::map(kept, &statement.span).doubted(&statement.doubt)
}

/// An object with each value rewritten or dropped. One that ends up empty is dropped itself.
fn rewritten(
    written: &Value,
    traps: &mut Vec<Error>,
    rewrite: impl Fn(&str, &Value, &mut Vec<Error>) -> Option<Value>,
) -> Option<Value> {
    let Some(entries) = written.as_map() else { return written.clone().non_null() };
    traps.extend_from_slice(&entries.traps);
    let mut kept = Map::default();
    for (key, entry) in entries.iter() {
        if let Some(value) = rewrite(key, &entry.value, traps) {
            kept.insert(key, &entry.key_span, value.doubted(&entry.value.doubt));
        }
    }
    (kept.len() > 0).then(|| Value::map(kept, &written.span).doubted(&written.doubt))
}

fn principals(written: &Value, traps: &mut Vec<Error>) -> Option<Value> {
    // The provider takes any string as `*`.
    if written.as_str().is_some() {
        return Some(Value::text("*", &written.span).doubted(&written.doubt));
    }
    rewritten(written, traps, |_, identifiers, _| {
        let Some(list) = identifiers.as_list() else { return Some(identifiers.clone()) };
        let mut items = list.items.clone();
        items.sort_by(|a, b| b.as_str().cmp(&a.as_str()));
        Some(Value::list(list.shape, items, &identifiers.span))
    })
}

fn conditions(written: &Value, traps: &mut Vec<Error>) -> Option<Value> {
    rewritten(written, traps, |_, tests, traps| rewritten(tests, traps, condition_value))
}

fn condition_value(key: &str, value: &Value, traps: &mut Vec<Error>) -> Option<Value> {
    match &value.data {
        Data::Bool(flag) => Some(Value::text(&flag.to_string(), &value.span)),
        Data::List(list) => Some(Value::list(Shape::OneOrMany, list.items.clone(), &value.span)),
        Data::Text(_) | Data::Unknown(_) => Some(value.clone()),
        _ => {
            let message = format!(
                "the AWS provider silently drops the condition on `{key}` when it merges this document, because its value is {}",
                value.describe()
            );
            let trap = Error::new("terraform-dropped-condition", message).at(&value.span);
            traps.push(trap.with_help("write the value as a string, in quotes"));
            None
        }
    }
}
