//! Expressions: collections, conditionals and comprehensions.

use std::sync::Arc;

use indexmap::IndexMap;

use super::{Evaluator, LexicalScope};
use crate::input::terraform::functions::files;
use crate::input::terraform::hcl::{Comprehension, Expr, Form, Loop};
use crate::input::terraform::value::{
    Data, Evaluated, INVALID, LIMIT, MALFORMED, Map, Shape, Stop, Value, check_weight, invalid,
    over_limit,
};
use crate::text::{Error, MappedText, MaybeGap, Span, hole, limits};

/// One turn of a loop.
pub struct Turn {
    pub scope: LexicalScope,
    pub doubt: MaybeGap,
}

impl Evaluator<'_> {
    /// Fails only with an error: what is unknown comes back as a value.
    pub fn evaluate(&mut self, expr: &Expr, scope: &LexicalScope) -> Evaluated {
        self.spend(1, &expr.span)?;
        self.descend(&expr.span)?;
        let outcome = self.compute(expr, scope);
        self.depth -= 1;
        let value = match outcome {
            // Two turns of a loop must not share a name.
            Err(Stop::Unknown(gap)) => {
                Value::unknown(hole::name_by_place(Some(self.steps), &expr.span), &gap, &expr.span)
            }
            outcome => outcome?,
        };
        check_size(&value, &expr.span)?;
        Ok(self.filled(self.switched(value)))
    }

    fn compute(&mut self, expr: &Expr, scope: &LexicalScope) -> Evaluated {
        let span = &expr.span;
        match &expr.form {
            Form::Constant(value) => Ok(value.clone()),
            Form::Tuple(items) => Ok(Value::tuple(self.evaluate_all(items, scope)?, span)),
            Form::Object(entries) => self.object(entries, scope, span),
            Form::Template(parts) => self.template(parts, scope, span),
            Form::Name(name) => self.reference(name, &[], scope, span).map(|(value, _)| value),
            Form::Conditional(parts) => self.conditional(parts, scope),
            Form::Call { name, arguments, spread } => {
                self.call(name, arguments, *spread, scope, span)
            }
            Form::Traversal(base, steps) => self.traversal(base, steps, scope, span),
            Form::Unary(operator, operand) => self.unary(*operator, operand, scope, span),
            Form::Binary(operator, operands) => self.binary(*operator, operands, scope, span),
            Form::For(comprehension) => self.comprehension(comprehension, scope, span),
        }
    }

    pub(super) fn evaluate_all(
        &mut self,
        exprs: &[Expr],
        scope: &LexicalScope,
    ) -> Evaluated<Vec<Value>> {
        exprs.iter().map(|expr| self.evaluate(expr, scope)).collect()
    }

    /// Fills the holes that the options have values for, wherever they were made.
    fn filled(&self, value: Value) -> Value {
        let given = |name: &str| self.options.filled.iter().rfind(|(hole, _)| hole == name);
        let name = match &value.data {
            _ if self.options.filled.is_empty() => None,
            Data::Unknown(unknown) => Some(hole::show(&unknown.name).into_owned()),
            _ => value.as_str().and_then(hole::whole).map(|hole| hole.name()),
        };
        name.and_then(|name| given(&name)).map_or(value.clone(), |x| Value::text(&x.1, &value.span))
    }

    fn object(&mut self, entries: &[(Expr, Expr)], scope: &LexicalScope, span: &Span) -> Evaluated {
        let mut map = Map::default();
        for (key, value) in entries {
            let name = self.evaluate(key, scope)?;
            map.write(&name.to_text()?, &key.span, self.evaluate(value, scope)?);
        }
        Ok(Value::map(map, span))
    }

    fn conditional(
        &mut self,
        [condition, then, otherwise]: &[Expr; 3],
        scope: &LexicalScope,
    ) -> Evaluated {
        let choice = self.evaluate(condition, scope)?;
        let gap = match choice.to_bool() {
            Ok(true) => return self.branch(then, otherwise, scope),
            Ok(false) => return self.branch(otherwise, then, scope),
            Err(Stop::Unknown(gap)) => gap,
            Err(error) => return Err(error),
        };
        match (self.attempt(then, scope)?, self.attempt(otherwise, scope)?) {
            (Ok(left), Ok(right)) => {
                self.spend((left.weight() + right.weight()) / WEIGHT_PER_STEP, &condition.span)?;
                let mut both = [left, right];
                if both.iter().any(Value::may_be_converted) {
                    both = Value::unify(&both).try_into().unwrap_or(both);
                }
                Ok(Value::either(&gap, &choice.spelling(), &both[0], &both[1]))
            }
            // If Terraform gets past here, it took the other branch.
            (Ok(only), Err(_)) | (Err(_), Ok(only)) => {
                self.risk = Some(gap);
                Ok(only)
            }
            (Err(error), Err(_)) => Err(error.into()),
        }
    }

    /// The branch that is taken, in the type that it shares with the other.
    fn branch(&mut self, taken: &Expr, other: &Expr, scope: &LexicalScope) -> Evaluated {
        let value = self.evaluate(taken, scope)?;
        if !value.may_be_converted() {
            return Ok(unified_by_form(value, other));
        }
        // Only its type counts, so the other branch can neither fail nor put the result at risk.
        let risk = self.risk.take();
        let rival = self.evaluate(other, scope);
        self.risk = risk;
        match rival {
            Err(Stop::Error(error)) if error.code == LIMIT => Err(error.into()),
            Ok(rival) if rival.shows_type() => {
                self.spend((value.weight() + rival.weight()) / WEIGHT_PER_STEP, &taken.span)?;
                Ok(Value::unify(&[rival, value.clone()]).pop().unwrap_or(value))
            }
            _ => Ok(unified_by_form(value, other)),
        }
    }

    /// Evaluates an expression whose failure is expected. Limits and the like are not caught.
    pub(super) fn attempt(
        &mut self,
        expr: &Expr,
        scope: &LexicalScope,
    ) -> Evaluated<Result<Value, Error>> {
        match self.evaluate(expr, scope) {
            Err(Stop::Error(error))
                if matches!(error.code, INVALID | MALFORMED | files::MISSING) =>
            {
                Ok(Err(error))
            }
            outcome => outcome.map(Ok),
        }
    }

    pub(super) fn turns(&mut self, over: &Loop, scope: &LexicalScope) -> Evaluated<Vec<Turn>> {
        let collection = self.evaluate(&over.collection, scope)?;
        let pairs = self.expanded(collection).pairs()?;
        self.spend(pairs.len(), &over.collection.span)?;
        let turn = |(key, value): (Value, Value)| {
            let outer = over.key.as_ref().map(|name| scope.with(name, key));
            let scope = outer.as_ref().unwrap_or(scope).with(&over.value, value.present());
            Turn { scope, doubt: value.doubt }
        };
        Ok(pairs.into_iter().map(turn).collect())
    }

    fn comprehension(
        &mut self,
        spec: &Comprehension,
        scope: &LexicalScope,
        span: &Span,
    ) -> Evaluated {
        let (mut results, mut weight) = (Vec::new(), 0);
        for Turn { scope, mut doubt } in self.turns(&spec.over, scope)? {
            if let Some(filter) = &spec.filter {
                match self.evaluate(filter, &scope)?.to_bool() {
                    Ok(true) => {}
                    Ok(false) => continue,
                    Err(Stop::Unknown(gap)) => doubt = doubt.or(Some(gap)),
                    Err(error) => return Err(error),
                }
            }
            let key = spec.key.as_ref().map(|key| self.evaluate(key, &scope)).transpose()?;
            let value = match (self.attempt(&spec.value, &scope)?, &doubt) {
                (Ok(value), _) => value.doubted(&doubt),
                // The item that would fail is one that the filter keeps out.
                (Err(_), Some(gap)) => {
                    self.risk = Some(Arc::clone(gap));
                    continue;
                }
                (Err(error), None) => return Err(error.into()),
            };
            weight += value.weight() + key.as_ref().map_or(0, Value::weight);
            check_weight(weight, span)?;
            results.push((key, value));
        }
        if spec.key.is_none() {
            return Ok(Value::tuple(results.into_iter().map(|(_, value)| value).collect(), span));
        }
        let entries = results.into_iter().filter_map(|(key, value)| Some((key?, value)));
        keyed(entries, spec.grouped, span)
    }
}

/// The bytes that one step of work may touch.
pub const WEIGHT_PER_STEP: usize = 128;

fn keyed(entries: impl Iterator<Item = (Value, Value)>, grouped: bool, span: &Span) -> Evaluated {
    let mut groups: IndexMap<String, (Span, Vec<Value>)> = IndexMap::new();
    for (key, value) in entries {
        let group = groups.entry(key.to_text()?.into_owned());
        group.or_insert_with(|| (key.span.clone(), Vec::new())).1.push(value);
    }
    let mut map = Map::default();
    for (key, (key_span, values)) in groups {
        let certain = values.iter().filter(|value| value.doubt.is_none()).count();
        if grouped {
            let doubt = values.first().and_then(|x| x.doubt.clone()).filter(|_| certain == 0);
            map.insert(&key, &key_span, Value::tuple(values, span).doubted(&doubt));
        } else if certain > 1 {
            return Err(invalid(format!("two items have the key `{key}`"), &key_span).into());
        } else {
            values.into_iter().for_each(|value| map.overlay(&key, &key_span, value));
        }
    }
    Ok(Value::map(map, span))
}

/// Gives a conditional's result the type that follows from how the other branch is written.
fn unified_by_form(value: Value, other: &Expr) -> Value {
    let span = &value.span;
    match (&value.data, &other.form) {
        (Data::Bool(_) | Data::Number(_), form) if is_string(form) => {
            let mut text = MappedText::new(span);
            value.append_to(&mut text).map_or(value.clone(), |()| Value::mapped(text, span))
        }
        (Data::List(list), Form::Tuple(items)) if items.len() == list.items.len() => value,
        (Data::Map(map), Form::Object(entries)) if entries.len() == map.len() => value,
        (_, Form::Constant(_)) => value,
        (Data::List(list), _) if list.shape == Shape::Tuple => {
            Value::sequence(Shape::List, list.items.clone(), None, span)
        }
        (Data::Map(map), _) if map.len() == 0 => Value::map(Map::typed(), span),
        _ => value,
    }
}

fn is_string(form: &Form) -> bool {
    match form {
        Form::Constant(value) => value.as_str().is_some(),
        Form::Template(parts) => parts.len() > 1,
        _ => false,
    }
}

fn check_size(value: &Value, span: &Span) -> Result<(), Error> {
    if value.depth() > limits::NESTING {
        return Err(over_limit(
            "this value's nesting",
            &format!("{} levels", limits::NESTING),
            span,
        ));
    }
    check_weight(value.weight(), span)
}
