//! Function calls, and the few functions that need the evaluator itself.

use std::cell::Cell;
use std::path::Path;
use std::sync::Arc;

use super::expression::WEIGHT_PER_STEP;
use super::operators::named;
use super::{Evaluator, LexicalScope};
use crate::input::terraform::functions::{self, Call, files};
use crate::input::terraform::hcl::{Expr, native};
use crate::input::terraform::value::{Data, Evaluated, Stop, Value, invalid};
use crate::text::{Error, Gap, MaybeGap, Span};

impl Evaluator<'_> {
    pub(super) fn call(
        &mut self,
        name: &str,
        arguments: &[Expr],
        spread: bool,
        scope: &LexicalScope,
        span: &Span,
    ) -> Evaluated {
        let name = name.strip_prefix("core::").unwrap_or(name);
        match (name, arguments) {
            ("try", _) if !spread => return self.first_success(arguments, scope, span),
            ("can", [only]) => return self.succeeds(only, scope, span),
            _ => {}
        }
        let mut values = self.evaluate_all(arguments, scope)?;
        if name == "format" {
            let given = arguments.iter().zip(values);
            values = given.map(|(expr, value)| self.unless_blank(expr, value)).collect();
        }
        if let Some(last) = values.pop_if(|_| spread) {
            // These two take arguments that may not be there.
            let items = match name {
                "merge" | "concat" => last.items(),
                _ => last.exact_items().map(<[Value]>::to_vec),
            };
            match items {
                Ok(items) => values.extend(items),
                Err(stop) => return named(Err(stop), name, &[values, vec![last]].concat(), span),
            }
        }
        match &scope.functions {
            Some(functions) => {
                let outcome = functions.call(self, name, values.clone(), span);
                named(outcome, name, &values, span)
            }
            None => self.apply(name, values, span),
        }
    }

    pub fn apply(&mut self, name: &str, arguments: Vec<Value>, span: &Span) -> Evaluated {
        if let ("lookup", [object @ Value { data: Data::Object(_), .. }, key, default @ ..]) =
            (name, arguments.as_slice())
        {
            let found = self.member(object, &key.to_text()?, span);
            return found.or_else(|stop| default.first().cloned().ok_or(stop));
        }
        let looks_inside = matches!(name, "merge" | "keys" | "values" | "length");
        let expand = |value| if looks_inside { self.expanded(value) } else { value };
        let arguments: Vec<_> = arguments.into_iter().map(expand).collect();
        let work = Cell::new(0);
        let outcome = self.dispatch(name, &arguments, &work, span);
        self.spend(work.get(), span)?;
        let of_list = arguments.first().is_some_and(|first| first.as_list().is_some());
        let is_lookup = outcome.is_ok()
            && (matches!(name, "lookup" | "element") || (name == "length" && of_list));
        let touched =
            arguments.iter().chain(outcome.as_ref().ok()).map(Value::weight).sum::<usize>();
        self.spend(if is_lookup { 0 } else { touched / WEIGHT_PER_STEP }, span)?;
        if let Err(Stop::Unknown(gap)) | Ok(Value { doubt: Some(gap), .. }) = &outcome {
            self.risk = Some(gap.clone());
        }
        named(outcome.map(|value| value.present()), name, &arguments, span)
    }

    fn dispatch(
        &mut self,
        name: &str,
        arguments: &[Value],
        work: &Cell<usize>,
        span: &Span,
    ) -> Evaluated {
        let call = Call { name, arguments, span, patterns: &self.patterns, work };
        if let Some(function) = functions::find(name) {
            return function(&call);
        }
        if let Some(function) = files::find(name) {
            return function(&call, &mut self.reader);
        }
        let template = match name {
            "templatefile" => {
                let path = call.exact(0)?;
                let template = self.reader.template(Path::new(&*path));
                template.map_err(|error| files::refusal(error, &path, &self.reader, span))?
            }
            "templatestring" => {
                call.spend(call.exact(0)?.len().saturating_mul(4))?;
                native::template(&*call.argument(0)?.to_mapped()?)?.into()
            }
            _ => {
                let reason = format!("the function `{name}` is not evaluated");
                return Err(Stop::Unknown(Gap::new(reason, span).into()));
            }
        };
        let mut scope = LexicalScope::EMPTY;
        if let Some(variables) = arguments.get(1).filter(|variables| !variables.is_null()) {
            let variables = self.expanded(variables.clone()).to_map()?;
            variables.doubt().map_or(Ok(()), |gap| Err(Stop::Unknown(gap)))?;
            for (name, entry) in variables.iter() {
                scope = scope.with(name, entry.value.clone());
            }
        }
        self.evaluate(&template, &scope)
    }

    /// Evaluates an expression that may fail, and says whether it could have where it did not.
    fn risky(
        &mut self,
        expr: &Expr,
        scope: &LexicalScope,
    ) -> Evaluated<Result<(Value, MaybeGap), Error>> {
        let outer = self.risk.take();
        let attempt = self.attempt(expr, scope);
        let risk = std::mem::replace(&mut self.risk, outer);
        Ok(attempt?.map(|value| (value, risk)))
    }

    fn first_success(
        &mut self,
        arguments: &[Expr],
        scope: &LexicalScope,
        span: &Span,
    ) -> Evaluated {
        let mut last = invalid("`try` needs an argument", span);
        let (mut doubtful, mut result) = (Vec::new(), None);
        for argument in arguments {
            match self.risky(argument, scope)? {
                // A fallback adds nothing to a value that could be anything.
                Ok((value, Some(gap))) if value.as_unknown().is_none() => {
                    doubtful.push((value, gap))
                }
                Ok((value, risk)) => {
                    self.risk = self.risk.take().or(risk);
                    result = Some(value);
                    break;
                }
                Err(error) => last = error,
            }
        }
        if result.is_none() {
            let (value, gap) = doubtful.pop().ok_or(last)?;
            (result, self.risk) = (Some(value), Some(gap));
        }
        let fall_back = |fallback: Value, (value, gap): &(Value, Arc<Gap>)| {
            Value::either(gap, &format!("try at {}", gap.span), value, &fallback)
        };
        Ok(doubtful.iter().rfold(result.unwrap_or_else(|| Value::null(span)), fall_back))
    }

    fn succeeds(&mut self, expr: &Expr, scope: &LexicalScope, span: &Span) -> Evaluated {
        Ok(match self.risky(expr, scope)? {
            Ok((value, Some(gap))) => Value::derived("can", [&value], &gap, span),
            attempt => Value::bool(attempt.is_ok(), span),
        })
    }
}
