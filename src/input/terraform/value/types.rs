//! Type constraints, and converting a value to one.

use super::{Data, Evaluated, Map, Shape, Stop, Value, invalid};

pub enum Type {
    Any,
    String,
    Number,
    Bool,
    List(Shape, Box<Type>),
    Tuple(Vec<Type>),
    Map(Box<Type>),
    Object(Vec<Field>),
}

pub struct Field {
    pub name: String,
    pub of: Type,
    /// Set if the field is optional: its default, which may be null.
    pub default: Option<Value>,
}

impl Type {
    pub fn convert(&self, value: &Value) -> Evaluated {
        let converted = match self.convert_known(value) {
            Err(Stop::Unknown(gap)) => Value::derived("convert", [value], &gap, &value.span),
            converted => converted?,
        };
        Ok(converted.doubted(&value.doubt))
    }

    fn convert_known(&self, value: &Value) -> Evaluated {
        let span = &value.span;
        match (self, &value.data) {
            (Self::Any, _)
            | (_, Data::Null | Data::Unknown(_))
            | (Self::String, Data::Text(_))
            | (Self::Map(_) | Self::Object(_), Data::Object(_)) => Ok(value.clone()),
            (Self::String, _) => Ok(Value::text(&value.to_text()?, span)),
            // A number that is not known is still written as its hole.
            (Self::Number, Data::Text(_)) if value.exact_text().is_err() => Ok(value.clone()),
            (Self::Number, _) => Ok(Value::number(value.to_number()?, span)),
            (Self::Bool, _) => Ok(Value::bool(value.to_bool()?, span)),
            (Self::List(shape, of), Data::List(list)) => {
                let items = of.convert_all(&list.items)?;
                Ok(match shape {
                    Shape::Set => Value::list(*shape, items, span),
                    _ => Value::sequence(*shape, items, list.unordered.clone(), span),
                })
            }
            (Self::Tuple(types), Data::List(_)) => {
                let items = value.exact_items()?;
                if items.len() != types.len() {
                    return Err(value.mismatch(&format!("a tuple of {} items", types.len())));
                }
                let items = types.iter().zip(items).map(|(of, item)| of.convert(item));
                Ok(Value::tuple(items.collect::<Evaluated<_>>()?, span))
            }
            (Self::List(..) | Self::Tuple(_), _) => Err(value.mismatch("a list")),
            (Self::Map(of), Data::Map(map)) => {
                let values: Vec<_> = map.iter().map(|(_, entry)| entry.value.clone()).collect();
                let mut converted = Map::typed();
                converted.traps.clone_from(&map.traps);
                for ((key, entry), value) in map.iter().zip(of.convert_all(&values)?) {
                    converted.insert(key, &entry.key_span, value);
                }
                Ok(Value::map(converted, span))
            }
            (Self::Object(fields), Data::Map(map)) => convert_object(fields, map, value),
            (Self::Map(_) | Self::Object(_), _) => Err(value.mismatch("an object")),
        }
    }

    /// Converts the items of one collection, which must end up with one type.
    pub fn convert_all(&self, items: &[Value]) -> Evaluated<Vec<Value>> {
        match self {
            Self::Any => Ok(Value::unify(items)),
            _ => items.iter().map(|item| self.convert(item)).collect(),
        }
    }
}

fn convert_object(fields: &[Field], map: &Map, whole: &Value) -> Evaluated {
    let mut object = Map::default();
    object.traps.clone_from(&map.traps);
    for Field { name, of, default } in fields {
        let given = map.find(name, &whole.span)?;
        let value = match (given.filter(|value| !value.is_null() || default.is_none()), default) {
            (Some(value @ Value { doubt: Some(gap), .. }), Some(default)) => {
                Value::either(gap, name, &value.present(), default)
            }
            (Some(value), _) => value.present(),
            (None, Some(default)) => default.clone(),
            (None, None) => {
                return Err(
                    invalid(format!("the attribute `{name}` is required"), &whole.span).into()
                );
            }
        };
        let key_span = map.entry(name).map_or(&whole.span, |entry| &entry.key_span);
        object.insert(name, key_span, of.convert(&value)?);
    }
    Ok(Value::map(object, &whole.span))
}
