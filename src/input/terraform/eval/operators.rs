//! Arithmetic, comparison and logic.

use super::expression::WEIGHT_PER_STEP;
use super::{Evaluator, LexicalScope};
use crate::input::terraform::hcl::{BinaryOperator as Binary, Expr, UnaryOperator as Unary};
use crate::input::terraform::value::{Evaluated, Stop, Value, invalid};
use crate::text::Span;

impl Evaluator<'_> {
    pub(super) fn unary(
        &mut self,
        operator: Unary,
        operand: &Expr,
        scope: &LexicalScope,
        span: &Span,
    ) -> Evaluated {
        let operand = self.evaluate(operand, scope)?;
        let outcome = match operator {
            Unary::Not => operand.to_bool().map(|value| Value::bool(!value, span)),
            Unary::Neg => operand.to_number().map(|value| Value::number(-value, span)),
        };
        named(outcome, operator.as_str(), &[operand], span)
    }

    pub(super) fn binary(
        &mut self,
        operator: Binary,
        [left, right]: &[Expr; 2],
        scope: &LexicalScope,
        span: &Span,
    ) -> Evaluated {
        if matches!(operator, Binary::And | Binary::Or) {
            return self.logic(operator, [left, right], scope, span);
        }
        let operands = [self.evaluate(left, scope)?, self.evaluate(right, scope)?];
        let [left, right] = &operands;
        self.spend(left.weight().min(right.weight()) / WEIGHT_PER_STEP, span)?;
        let outcome = match operator {
            Binary::Eq => left.equals(right).map(|equal| Value::bool(equal, span)),
            Binary::NotEq => left.equals(right).map(|equal| Value::bool(!equal, span)),
            Binary::Less => less(left, right).map(|less| Value::bool(less, span)),
            Binary::Greater => less(right, left).map(|less| Value::bool(less, span)),
            Binary::LessEq => less(right, left).map(|less| Value::bool(!less, span)),
            Binary::GreaterEq => less(left, right).map(|less| Value::bool(!less, span)),
            _ => arithmetic(operator, left, right, span),
        };
        named(outcome, operator.as_str(), &operands, span)
    }

    /// One side can settle `&&` and `||`, even if the other is unknown or fails.
    fn logic(
        &mut self,
        operator: Binary,
        sides: [&Expr; 2],
        scope: &LexicalScope,
        span: &Span,
    ) -> Evaluated {
        let settling = operator == Binary::Or;
        let (mut operands, mut open) = (Vec::new(), None);
        for side in sides {
            let value = self.attempt(side, scope)?.map_err(Stop::Error);
            operands.extend(value.as_ref().ok().cloned());
            match value.and_then(|value| value.to_bool()) {
                Ok(value) if value == settling => return Ok(Value::bool(settling, span)),
                Ok(_) => {}
                Err(stop) => open = open.or(Some(stop)),
            }
        }
        let outcome = open.map_or_else(|| Ok(Value::bool(!settling, span)), Err);
        named(outcome, operator.as_str(), &operands, span)
    }
}

/// Names an unknown result after the operation that gave it.
pub fn named(outcome: Evaluated, operation: &str, operands: &[Value], span: &Span) -> Evaluated {
    match outcome {
        Err(Stop::Unknown(gap)) => Ok(Value::derived(operation, operands, &gap, span)),
        outcome => outcome,
    }
}

fn less(left: &Value, right: &Value) -> Evaluated<bool> {
    let least = |value: &Value| value.as_unknown().and_then(|unknown| unknown.at_least);
    match (left.to_number(), right.to_number()) {
        (Ok(left), Ok(right)) => Ok(left < right),
        (Ok(left), Err(_)) if least(right).is_some_and(|least| left < least) => Ok(true),
        (Err(_), Ok(right)) if least(left).is_some_and(|least| right <= least) => Ok(false),
        (Err(stop), _) | (_, Err(stop)) => Err(stop),
    }
}

fn arithmetic(operator: Binary, left: &Value, right: &Value, span: &Span) -> Evaluated {
    let (left, right) = (left.to_number()?, right.to_number()?);
    let result = match operator {
        Binary::Plus => left + right,
        Binary::Minus => left - right,
        Binary::Mul => left * right,
        _ if right == 0.0 => return Err(invalid("this divides by zero", span).into()),
        Binary::Div => left / right,
        _ => left % right,
    };
    // Terraform computes with far more digits, so that 0.1 + 0.2 is 0.3.
    let rounded = (result.fract() != 0.0).then(|| format!("{result:.14e}").parse().ok()).flatten();
    Ok(Value::number(rounded.unwrap_or(result), span))
}
