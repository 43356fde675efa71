//! Whether a condition holds.

use std::net::IpAddr;

use super::KeyValue;
use crate::iam::policy::operand::{self, Decimal};
use crate::iam::policy::{Arn, ArnPattern, Condition, Operand, Quantifier, Test, Truth, fold_case};
use crate::text::hole;

/// Gives a policy variable's value by its lower-case key: `None` if absent, a hole if unknown.
type Variables<'a> = &'a dyn Fn(&str) -> Option<String>;

/// Whether `condition` holds when its key has `value`.
pub fn holds(condition: &Condition, value: &KeyValue, variables: Variables<'_>) -> Truth {
    let operator = condition.operator;
    if operator.test == Test::Null {
        return null_holds(condition, value, variables);
    }
    match value {
        KeyValue::Absent => operator.holds_when_absent().into(),
        KeyValue::Present(values) => {
            let results = values.iter().map(|value| passes(condition, value, variables));
            if operator.needs_every_value() { Truth::all(results) } else { Truth::any(results) }
        }
        // Settled only if absence and every possible value agree.
        KeyValue::Unknown => {
            let any_value = hole::new(hole::Kind::Text, "any value");
            Truth::Unknown.select(
                operator.holds_when_absent().into(),
                passes(condition, &any_value, variables),
            )
        }
    }
}

/// Whether one of the request's values passes. Negation sits here, inside the set quantifier.
pub fn passes(condition: &Condition, value: &str, variables: Variables<'_>) -> Truth {
    let test = condition.operator.test;
    let parsed = Value::parse(test, value);
    let well_typed = match parsed {
        Value::Invalid => return Truth::No,
        Value::Unknown => Truth::Unknown,
        Value::Arn(None) if hole::whole(value).is_none_or(|hole| hole.kind != hole::Kind::Arn) => {
            Truth::Unknown
        }
        _ => Truth::Yes,
    };
    let matches = condition
        .values
        .iter()
        .map(|item| item.limit(compare(test, &item.pattern, value, &parsed, variables)));
    let listed = Truth::any(matches);
    well_typed & if condition.operator.negated { !listed } else { listed }
}

fn null_holds(condition: &Condition, value: &KeyValue, variables: Variables<'_>) -> Truth {
    if let Some(quantifier) = condition.operator.quantifier {
        return (quantifier == Quantifier::All).into();
    }
    let absent = match value {
        KeyValue::Absent => Truth::Yes,
        KeyValue::Present(_) => Truth::No,
        KeyValue::Unknown => Truth::Unknown,
    };
    absent.select(passes(condition, "true", variables), passes(condition, "false", variables))
}

/// A request value as the operator's type.
enum Value<'a> {
    Text,
    Folded(String),
    /// `None` if holes hide its colons.
    Arn(Option<Arn<'a>>),
    Number(Decimal),
    Instant(i128),
    Bool(bool),
    Bytes(Vec<u8>),
    Address(IpAddr),
    Unknown,
    Invalid,
}

impl<'a> Value<'a> {
    fn parse(test: Test, text: &'a str) -> Self {
        let parsed = match test {
            Test::StringEquals | Test::StringLike => Some(Self::Text),
            Test::StringEqualsIgnoreCase => Some(Self::Folded(fold_case(text))),
            Test::Arn => Some(Arn::parse(text))
                .filter(|arn| arn.is_some() || hole::any_in(text))
                .map(Self::Arn),
            _ if hole::any_in(text) => Some(Self::Unknown),
            Test::Numeric(_) => Decimal::parse(text).map(Self::Number),
            Test::Date(_) => operand::instant(text).map(Self::Instant),
            Test::Bool | Test::Null => operand::boolean(text).map(Self::Bool),
            Test::Binary => operand::bytes(text).map(Self::Bytes),
            Test::IpAddress => operand::network(text)
                .filter(|network| network.prefix_len() == network.max_prefix_len())
                .map(|network| Self::Address(network.addr())),
        };
        parsed.unwrap_or(Self::Invalid)
    }
}

fn compare(
    test: Test,
    operand: &Operand,
    text: &str,
    value: &Value<'_>,
    variables: Variables<'_>,
) -> Truth {
    match (operand, value, test) {
        (Operand::Invalid, ..) => Truth::No,
        (Operand::Text(glob), Value::Folded(folded), _) => {
            glob.resolve(variables).map_or(Truth::No, |glob| glob.to_lowercase().matches(folded))
        }
        (Operand::Text(glob), ..) => {
            glob.resolve(variables).map_or(Truth::No, |glob| glob.matches(text))
        }
        (Operand::Arn(pattern), Value::Arn(arn), _) => {
            pattern.matches(text, arn.as_ref(), variables)
        }
        (Operand::Deferred(glob), ..) => match glob.resolve(variables) {
            None => Truth::No,
            Some(glob) if test == Test::Arn => compare(
                test,
                &Operand::Arn(ArnPattern::new(glob.into_owned())),
                text,
                value,
                variables,
            ),
            Some(glob) if glob.has_holes() || glob.as_literal().is_none() => Truth::Unknown,
            Some(glob) => {
                compare(test, &Operand::new(test, glob.into_owned()), text, value, variables)
            }
        },
        (Operand::Number(bound), Value::Number(number), Test::Numeric(order)) => {
            order.accepts(number.cmp(bound)).into()
        }
        (Operand::Instant(bound), Value::Instant(instant), Test::Date(order)) => {
            order.accepts(instant.cmp(bound)).into()
        }
        (Operand::Bool(wanted), Value::Bool(found), _) => (wanted == found).into(),
        (Operand::Bytes(wanted), Value::Bytes(found), _) => (wanted == found).into(),
        (Operand::Network(network), Value::Address(address), _) => network.contains(address).into(),
        _ => Truth::Unknown,
    }
}
