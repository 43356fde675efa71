//! Conditions and their operators.

use std::fmt;

use super::operand::Order;
use super::{Item, Operand, Test};
use crate::text::Span;

/// One key under one operator.
#[derive(Clone, Debug)]
pub struct Condition {
    pub operator: Operator,
    pub operator_span: Span,
    /// As written. May hold holes.
    pub key: String,
    /// The key in lower case, as requests are searched.
    pub lookup: String,
    pub key_span: Span,
    pub values: Vec<Item<Operand>>,
    pub values_span: Span,
}

/// `[ForAllValues:|ForAnyValue:]Base[IfExists]`
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Operator {
    pub quantifier: Option<Quantifier>,
    pub test: Test,
    pub negated: bool,
    pub if_exists: bool,
    /// The base as written, since `ArnEquals` and `ArnLike` are one test.
    pub base: &'static str,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Quantifier {
    All,
    Any,
}

const BASES: [(&str, Test, bool); 27] = [
    ("StringEquals", Test::StringEquals, false),
    ("StringNotEquals", Test::StringEquals, true),
    ("StringEqualsIgnoreCase", Test::StringEqualsIgnoreCase, false),
    ("StringNotEqualsIgnoreCase", Test::StringEqualsIgnoreCase, true),
    ("StringLike", Test::StringLike, false),
    ("StringNotLike", Test::StringLike, true),
    ("NumericEquals", Test::Numeric(Order::Equal), false),
    ("NumericNotEquals", Test::Numeric(Order::Equal), true),
    ("NumericLessThan", Test::Numeric(Order::Less), false),
    ("NumericLessThanEquals", Test::Numeric(Order::LessOrEqual), false),
    ("NumericGreaterThan", Test::Numeric(Order::Greater), false),
    ("NumericGreaterThanEquals", Test::Numeric(Order::GreaterOrEqual), false),
    ("DateEquals", Test::Date(Order::Equal), false),
    ("DateNotEquals", Test::Date(Order::Equal), true),
    ("DateLessThan", Test::Date(Order::Less), false),
    ("DateLessThanEquals", Test::Date(Order::LessOrEqual), false),
    ("DateGreaterThan", Test::Date(Order::Greater), false),
    ("DateGreaterThanEquals", Test::Date(Order::GreaterOrEqual), false),
    ("Bool", Test::Bool, false),
    ("BinaryEquals", Test::Binary, false),
    ("IpAddress", Test::IpAddress, false),
    ("NotIpAddress", Test::IpAddress, true),
    ("ArnEquals", Test::Arn, false),
    ("ArnLike", Test::Arn, false),
    ("ArnNotEquals", Test::Arn, true),
    ("ArnNotLike", Test::Arn, true),
    ("Null", Test::Null, false),
];

const QUANTIFIERS: [(&str, Option<Quantifier>); 3] =
    [("ForAllValues:", Some(Quantifier::All)), ("ForAnyValue:", Some(Quantifier::Any)), ("", None)];

impl Operator {
    /// Operator names are case-sensitive.
    pub fn parse(name: &str) -> Option<Self> {
        let (name, quantifier) = QUANTIFIERS
            .iter()
            .find_map(|&(prefix, quantifier)| Some((name.strip_prefix(prefix)?, quantifier)))?;
        let (name, if_exists) =
            name.strip_suffix("IfExists").map_or((name, false), |name| (name, true));
        let &(base, test, negated) = BASES.iter().find(|(base, ..)| *base == name)?;
        (!(if_exists && test == Test::Null)).then_some(Self {
            quantifier,
            test,
            negated,
            if_exists,
            base,
        })
    }

    /// Every valid operator name.
    pub fn names() -> Vec<String> {
        let names = QUANTIFIERS.iter().rev().flat_map(|(prefix, _)| {
            BASES.iter().flat_map(move |(base, ..)| {
                ["", "IfExists"].map(|suffix| format!("{prefix}{base}{suffix}"))
            })
        });
        names.filter(|name| Self::parse(name).is_some()).collect()
    }

    /// Whether the condition holds when its key is absent. `Null` decides that by its value.
    pub fn holds_when_absent(self) -> bool {
        match self.quantifier {
            Some(Quantifier::All) => true,
            Some(Quantifier::Any) => false,
            None => self.negated || self.if_exists,
        }
    }

    /// Whether every one of the request's values has to pass, rather than just one.
    pub fn needs_every_value(self) -> bool {
        self.quantifier.map_or(self.negated, |quantifier| quantifier == Quantifier::All)
    }
}

impl fmt::Display for Operator {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let prefix = QUANTIFIERS.iter().find(|(_, quantifier)| *quantifier == self.quantifier);
        let suffix = if self.if_exists { "IfExists" } else { "" };
        write!(formatter, "{}{}{suffix}", prefix.map_or("", |(prefix, _)| prefix), self.base)
    }
}
