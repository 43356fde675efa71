//! Attributes, indexes and splats.

use super::operators::named;
use super::{Evaluator, LexicalScope};
use crate::input::terraform::hcl::{Expr, Form, Step, is_in_old_syntax};
use crate::input::terraform::value::{
    Data, Evaluated, List, Map, Shape, Stop, Target, Value, invalid,
};
use crate::text::{Span, hole, words};

impl Evaluator<'_> {
    pub(super) fn traversal(
        &mut self,
        base: &Expr,
        steps: &[Step],
        scope: &LexicalScope,
        span: &Span,
    ) -> Evaluated {
        let (value, steps) = match &base.form {
            Form::Name(name) => self.reference(name, steps, scope, span)?,
            _ => (self.evaluate(base, scope)?, steps),
        };
        self.follow(value, steps, scope, span)
    }

    fn follow(
        &mut self,
        mut value: Value,
        mut steps: &[Step],
        scope: &LexicalScope,
        span: &Span,
    ) -> Evaluated {
        while let Some((step, rest)) = steps.split_first() {
            let applied = match step {
                Step::Splat => rest.len(),
                Step::AttributeSplat(count) => rest.len().min(*count),
                _ => 0,
            };
            let (inner, rest) = rest.split_at(applied);
            value = match step {
                Step::Attribute(name) => self.member(&value, name, span)?,
                Step::Index(key) => {
                    let key = self.evaluate(key, scope)?;
                    self.index(&value, &key, span)?
                }
                Step::Splat | Step::AttributeSplat(_) => self.splat(&value, inner, scope, span)?,
            };
            steps = rest;
        }
        Ok(value)
    }

    fn splat(
        &mut self,
        value: &Value,
        steps: &[Step],
        scope: &LexicalScope,
        span: &Span,
    ) -> Evaluated {
        let items = match &value.data {
            Data::Null => Vec::new(),
            _ => value.items().unwrap_or_else(|_| vec![value.clone()]),
        };
        self.descend(span)?;
        let each = |item: &Value| {
            self.spend(1, span)?;
            Ok(self.follow(item.present(), steps, scope, span)?.doubted(&item.doubt))
        };
        let results: Evaluated<_> = items.iter().map(each).collect();
        self.depth -= 1;
        let list = value.as_list().filter(|list| list.shape != Shape::Tuple);
        let shape = list.map_or(Shape::Tuple, |_| Shape::List);
        Ok(Value::sequence(shape, results?, list.and_then(|list| list.unordered.clone()), span))
    }

    pub(super) fn member(&mut self, value: &Value, name: &str, span: &Span) -> Evaluated {
        match &value.data {
            Data::Object(object) if !hole::any_in(name) => match object.target {
                Target::Resource(index) => Ok(self.resource_attribute(index, name, span)),
                Target::Module(index) => self.output(index, name, span),
                Target::Lazy(_) => self.lazy_member(value, name, span),
            },
            Data::Unknown(unknown) => {
                self.risk = value.gap();
                Ok(unknown.member(&format!(".{name}"), span))
            }
            Data::Map(_) | Data::Object(_) => self.index(value, &Value::text(name, span), span),
            // Only the provider knows whether a block that is written once is a list or an object.
            Data::List(list) if list.items.len() == 1 && list.items.iter().all(is_block) => {
                self.member(&list.items[0], name, span)
            }
            // Terraform 0.11 takes a resource with `count = 1` for its one instance.
            Data::List(list)
                if let [only @ Value { data: Data::Object(_), .. }] = list.items.as_slice()
                    && is_in_old_syntax(span) =>
            {
                self.member(only, name, span)
            }
            _ => {
                Err(invalid(format!("{} has no attribute `{name}`", value.describe()), span).into())
            }
        }
    }

    fn index(&mut self, value: &Value, key: &Value, span: &Span) -> Evaluated {
        let found = match (&value.data, key.as_str()) {
            (Data::Object(_) | Data::Unknown(_), Some(name)) if !hole::any_in(name) => {
                return self.member(value, name, span);
            }
            (Data::Object(_), _) => Err(key.undecided()),
            (Data::Unknown(unknown), _) => {
                self.risk = value.gap();
                return Ok(unknown.member(&format!("[{}]", key.spelling()), span));
            }
            (Data::List(list), _) => item(list, key, span),
            (Data::Map(map), _) => entry(map, key, span),
            _ => Err(invalid(format!("{} has no items", value.describe()), span).into()),
        };
        match &found {
            Ok(Value { doubt: Some(gap), .. }) | Err(Stop::Unknown(gap)) => {
                self.risk = Some(gap.clone());
            }
            _ => {}
        }
        named(found.map(|found| found.present()), "item", &[value.clone(), key.clone()], span)
    }
}

/// A resource's block is open to the fields that its provider adds.
fn is_block(value: &Value) -> bool {
    value.as_map().is_some_and(|fields| fields.iter().any(|(key, _)| hole::whole(key).is_some()))
}

/// The item at an index. It is doubtful if the lookup could fail, but could give nothing else.
fn item(list: &List, key: &Value, span: &Span) -> Evaluated {
    if list.shape == Shape::Set {
        return Err(invalid("the items of a set have no index", span).into());
    }
    let index = match (key.to_integer(), list.items.as_slice()) {
        (Err(Stop::Unknown(gap)), [only]) if is_single(only) => {
            return Ok(only.clone().doubted(&Some(gap)));
        }
        (index, _) => index?,
    };
    let position = usize::try_from(index).unwrap_or(usize::MAX);
    let shifting = list.doubt.as_ref().and_then(|_| {
        let lone = position == 0 && list.items.len() == 1;
        let mut upto = list.items.iter().take(position.saturating_add(1));
        upto.find_map(|item| item.doubt.as_ref()).filter(|_| !lone)
    });
    if let Some(gap) = shifting.or(list.unordered.as_ref()) {
        return Err(Stop::Unknown(gap.clone()));
    }
    list.items.get(position).cloned().ok_or_else(|| {
        let length = words::count(list.items.len(), "item");
        invalid(format!("there is no item {index} in a list of {length}"), span).into()
    })
}

/// A doubtful item stands for many, which differ, unless it is the one instance of a block.
fn is_single(item: &Value) -> bool {
    item.doubt.is_none() || matches!(item.data, Data::Object(_))
}

fn entry(map: &Map, key: &Value, span: &Span) -> Evaluated {
    let name = key.to_text()?;
    map.find(&name, span)?.cloned().ok_or_else(|| {
        let suggestion = || words::did_you_mean(&name, map.iter().take(64).map(|(key, _)| key));
        invalid(format!("this object has no `{name}`"), span).suggest(suggestion()).into()
    })
}
