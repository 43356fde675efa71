//! A unit's `inputs`, merged over those of its includes. Each is evaluated only if it is asked for.

use std::rc::Rc;
use std::sync::Arc;

use super::{File, Merge};
use crate::input::terraform::eval::{Evaluator, Lazy};
use crate::input::terraform::hcl::{Expr, Form};
use crate::input::terraform::value::{Data, Evaluated, Map, Stop, Value};
use crate::text::{Gap, Span};

/// The files whose inputs are merged. A later one wins.
struct Inputs(Vec<File>);

impl File {
    /// The inputs of `files`, of which this is the main one.
    pub fn inputs(&self, evaluator: &mut Evaluator<'_>, files: Vec<File>) -> Value {
        evaluator.lazy(self.address("inputs"), Rc::new(Inputs(files)), &self.layer().span)
    }

    /// What this file alone gives. It is doubtful if it may give nothing.
    fn input(&self, evaluator: &mut Evaluator<'_>, name: &str, span: &Span) -> Option<Value> {
        let address = self.address(&format!("inputs.{name}"));
        if let Some(gap) = &self.layer().gap {
            return Some(doubtful(evaluator, &address, gap, span));
        }
        let inputs = self.body().expr("inputs")?;
        // A list of one value or none, so that both can be remembered.
        let found = evaluator.remember(address, &inputs.span, |evaluator| {
            let entry = self.entry(evaluator, inputs, name)?;
            Ok(Value::tuple(Vec::from_iter(entry), &inputs.span))
        });
        match found.as_list() {
            Some(list) => list.items.first().cloned(),
            None => Some(found),
        }
    }

    /// A mistake in one part of an input leaves the other parts known.
    fn piecewise(&self, evaluator: &mut Evaluator<'_>, expr: &Expr) -> Value {
        match &expr.form {
            Form::Object(entries) if has_constant_keys(entries) => {
                let mut map = Map::default();
                for (key, value) in entries {
                    let name = key.keyword().unwrap_or_default();
                    map.write(&name, &key.span, self.piecewise(evaluator, value));
                }
                Value::map(map, &expr.span)
            }
            Form::Tuple(items) => {
                let items = items.iter().map(|item| self.piecewise(evaluator, item));
                Value::tuple(items.collect(), &expr.span)
            }
            _ => {
                let address = self.address(&format!("inputs[{}]", expr.span.range().start));
                evaluator.remember(address, &expr.span, |evaluator| {
                    let value = self.evaluate(evaluator, expr)?;
                    evaluator.forced(&value)
                })
            }
        }
    }

    /// One entry of a map, without evaluating the others where the syntax allows that.
    fn entry(
        &self,
        evaluator: &mut Evaluator<'_>,
        map: &Expr,
        name: &str,
    ) -> Evaluated<Option<Value>> {
        match &map.form {
            Form::Object(entries) if has_constant_keys(entries) => {
                let is_wanted = |(key, _): &&(Expr, Expr)| key.keyword().as_deref() == Some(name);
                let Some((_, value)) = entries.iter().rfind(is_wanted) else { return Ok(None) };
                Ok(Some(self.piecewise(evaluator, value)))
            }
            Form::Call { name: function, arguments, spread: false } if function == "merge" => {
                let mut found = None;
                for argument in arguments.iter().rev() {
                    found = over(self.entry(evaluator, argument, name)?, found, name);
                    if found.as_ref().is_some_and(|value| value.doubt.is_none()) {
                        break;
                    }
                }
                Ok(found)
            }
            _ => {
                let address = self.address(&format!("inputs[{}]", map.span.range().start));
                let whole = evaluator
                    .remember(address, &map.span, |evaluator| self.evaluate(evaluator, map));
                match evaluator.find(&whole, name, &map.span) {
                    Ok(Some(value)) => evaluator.forced(&value).map(Some),
                    Err(Stop::Unknown(gap)) => {
                        let address = self.address(&format!("inputs.{name}"));
                        Ok(Some(doubtful(evaluator, &address, &gap, &map.span)))
                    }
                    other => other,
                }
            }
        }
    }
}

fn has_constant_keys(entries: &[(Expr, Expr)]) -> bool {
    entries
        .iter()
        .all(|(key, _)| matches!(&key.form, Form::Constant(name) if name.as_str().is_some()))
}

fn doubtful(evaluator: &Evaluator<'_>, address: &str, gap: &Arc<Gap>, span: &Span) -> Value {
    Value::unknown(evaluator.own_name(address), gap, span).doubted(&Some(Arc::clone(gap)))
}

/// The later value, or either if that may not be there.
fn over(earlier: Option<Value>, later: Option<Value>, name: &str) -> Option<Value> {
    let (Some(earlier), Some(later)) = (&earlier, &later) else { return later.or(earlier) };
    let Some(gap) = &later.doubt else { return Some(later.clone()) };
    Some(Value::either(gap, name, &later.present(), &earlier.present()).doubted(&earlier.doubt))
}

/// Maps are merged key by key, and lists are joined. Otherwise the child's value wins.
pub fn deep_merge(parent: &Value, child: &Value) -> Evaluated {
    match (&parent.data, &child.data) {
        (Data::List(_) | Data::Unknown(_), Data::List(list)) => {
            Ok(Value::tuple([parent.items()?, list.items.clone()].concat(), &child.span))
        }
        (Data::Map(_) | Data::Unknown(_), Data::Map(map)) => {
            let mut merged = Map::clone(&*parent.to_map()?);
            merged.keep_traps_of(map);
            for (key, entry) in map.iter() {
                let value = deep_merge(&parent.field(key), &entry.value)?;
                merged.overlay(key, &entry.key_span, value.doubted(&entry.value.doubt));
            }
            Ok(Value::map(merged, &child.span))
        }
        _ => Ok(child.clone()),
    }
}

impl Lazy for Inputs {
    fn member(
        &self,
        evaluator: &mut Evaluator<'_>,
        name: &str,
        span: &Span,
    ) -> Evaluated<Option<Value>> {
        let mut found: Option<Value> = None;
        for file in self.0.iter().rev() {
            let is_deep = file.layer().merge == Merge::Deep;
            found = match found {
                Some(child) if child.doubt.is_none() && !is_deep => Some(child),
                Some(child) if child.doubt.is_none() => match file.input(evaluator, name, span) {
                    Some(parent) => Some(deep_merge(&parent, &child)?),
                    None => Some(child),
                },
                child => over(file.input(evaluator, name, span), child, name),
            };
        }
        Ok(found)
    }

    fn whole(&self, evaluator: &mut Evaluator<'_>, span: &Span) -> Evaluated {
        let mut all = Map::default();
        for file in &self.0 {
            if let Some(gap) = &file.layer().gap {
                return Err(Stop::Unknown(Arc::clone(gap)));
            }
            let Some(expr) = file.body().expr("inputs") else { continue };
            let own = file.evaluate(evaluator, expr)?;
            for (name, entry) in evaluator.expanded(own).to_map()?.iter() {
                let merged = self.member(evaluator, name, span)?;
                all.insert(name, &entry.key_span, merged.unwrap_or_else(|| entry.value.clone()));
            }
        }
        Ok(Value::map(all, span))
    }
}
