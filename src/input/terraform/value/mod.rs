//! Terraform's values, each with the place where it was written.
//!
//! Three things can be unknown, and all of them survive evaluation: part of a string (a hole), a
//! whole value ([`Unknown`]), and whether an item is in its collection ([`Value::doubt`]).

mod collection;
pub mod compare;
mod encode;
mod node;
pub mod text;
mod types;
mod unify;
mod unknown;

use std::sync::Arc;

use crate::text::MaybeGap;
use crate::text::{Error, Gap, MappedText, Span, limits};
pub use collection::{List, Map, Shape};
pub use types::{Field, Type};
pub use unknown::Unknown;

#[derive(Clone)]
pub struct Value {
    pub data: Data,
    pub span: Span,
    /// Set on an item or entry that stands for any number like it, which may be none.
    pub doubt: MaybeGap,
}

#[derive(Clone)]
pub enum Data {
    Null,
    Bool(bool),
    Number(f64),
    Text(Arc<Text>),
    List(Arc<List>),
    Map(Arc<Map>),
    Object(Arc<Object>),
    Unknown(Arc<Unknown>),
}

pub struct Text {
    pub mapped: MappedText,
    /// What the text is the JSON or YAML of, with the doubts that text cannot hold.
    pub tree: Option<Value>,
}

/// An instance whose attributes are evaluated only when they are asked for.
pub struct Object {
    pub address: String,
    pub target: Target,
}

#[derive(Clone, Copy)]
pub enum Target {
    Resource(usize),
    Module(usize),
    Lazy(usize),
}

/// Why a computation gave no value.
pub enum Stop {
    Error(Error),
    Unknown(Arc<Gap>),
}

pub type Evaluated<T = Value> = Result<T, Stop>;

impl From<Error> for Stop {
    fn from(error: Error) -> Self {
        Self::Error(error)
    }
}

/// The code of errors that `try` and `can` catch.
pub const INVALID: &str = "terraform-expression";
/// The code of a syntax error in a data file. `try` catches it too, but no variable can mend it.
pub const MALFORMED: &str = "terraform-malformed-file";
/// The code of errors that name a limit.
pub const LIMIT: &str = limits::CODE;

pub fn invalid(message: impl Into<String>, span: &Span) -> Error {
    Error::new(INVALID, message).at(span)
}

/// `what` completes "… over the limit of": "10000 instances".
pub fn over_limit(subject: &str, what: &str, span: &Span) -> Error {
    Error::new(LIMIT, format!("{subject} is over the limit of {what}")).at(span)
}

pub fn check_steps(steps: usize, span: &Span) -> Result<(), Error> {
    if steps > limits::TERRAFORM_STEPS {
        let limit = format!("{} steps", limits::TERRAFORM_STEPS);
        return Err(over_limit("evaluating this configuration", &limit, span));
    }
    Ok(())
}

/// Refuses a value of this many bytes, best before it is built.
pub fn check_weight(weight: usize, span: &Span) -> Result<(), Error> {
    if weight > limits::TERRAFORM_VALUE_BYTES {
        let limit = format!("{} MB", limits::TERRAFORM_VALUE_BYTES / (1024 * 1024));
        return Err(over_limit("the size of this value", &limit, span));
    }
    Ok(())
}

/// Refuses a value of this many items.
pub fn check_count(items: usize, span: &Span) -> Result<(), Error> {
    check_weight(items.saturating_mul(ITEM_WEIGHT), span)
}

/// What any value weighs before its contents.
const ITEM_WEIGHT: usize = 32;

/// Whole numbers beyond this lose digits.
const EXACT_NUMBERS: f64 = 9_007_199_254_740_992.0;

impl Value {
    pub fn new(data: Data, span: &Span) -> Self {
        Self { data, span: span.clone(), doubt: None }
    }

    pub fn null(span: &Span) -> Self {
        Self::new(Data::Null, span)
    }

    pub fn bool(value: bool, span: &Span) -> Self {
        Self::new(Data::Bool(value), span)
    }

    pub fn number(value: f64, span: &Span) -> Self {
        if value.abs() < EXACT_NUMBERS {
            return Self::new(Data::Number(value), span);
        }
        Self::unexplained(Gap::new("the number is too large to be computed exactly", span))
    }

    pub fn text(text: &str, span: &Span) -> Self {
        let mut mapped = MappedText::new(span);
        mapped.push(text, span);
        Self::mapped(mapped, span)
    }

    pub fn mapped(mapped: MappedText, span: &Span) -> Self {
        Self::new(Data::Text(Arc::new(Text { mapped, tree: None })), span)
    }

    /// Text that remembers the value that it encodes.
    pub fn encoded(mapped: MappedText, tree: Value, span: &Span) -> Self {
        Self::new(Data::Text(Arc::new(Text { mapped, tree: Some(tree) })), span)
    }

    pub fn at(self, span: &Span) -> Self {
        Self { span: span.clone(), ..self }
    }

    /// Adds a doubt, unless it has one already.
    pub fn doubted(self, doubt: &MaybeGap) -> Self {
        Self { doubt: self.doubt.or_else(|| doubt.clone()), ..self }
    }

    /// The value of an item, given that it is there.
    pub fn present(&self) -> Self {
        Self { doubt: None, ..self.clone() }
    }

    pub fn is_null(&self) -> bool {
        matches!(self.data, Data::Null)
    }

    pub fn non_null(self) -> Option<Self> {
        (!self.is_null()).then_some(self)
    }

    pub fn as_str(&self) -> Option<&str> {
        match &self.data {
            Data::Text(text) => Some(text.mapped.text()),
            _ => None,
        }
    }

    pub fn tree(&self) -> Option<&Value> {
        match &self.data {
            Data::Text(text) => text.tree.as_ref(),
            _ => None,
        }
    }

    /// What kind of value this is, for messages.
    pub fn describe(&self) -> &'static str {
        match &self.data {
            Data::Null => "null",
            Data::Bool(_) => "a boolean",
            Data::Number(_) => "a number",
            Data::Text(_) => "a string",
            Data::List(list) if list.shape == Shape::Set => "a set",
            Data::List(_) => "a list",
            Data::Map(_) | Data::Object(_) => "an object",
            Data::Unknown(_) => "an unknown value",
        }
    }

    /// The reason why this is not the `expected` kind of value.
    pub fn mismatch(&self, expected: &str) -> Stop {
        match &self.data {
            Data::Unknown(unknown) => Stop::Unknown(Arc::clone(&unknown.gap)),
            _ => invalid(format!("expected {expected}, found {}", self.describe()), &self.span)
                .into(),
        }
    }

    pub fn to_bool(&self) -> Evaluated<bool> {
        match &self.data {
            Data::Bool(value) => Ok(*value),
            Data::Text(_) => match self.exact_text()?.as_ref() {
                "true" | "1" => Ok(true),
                "false" | "0" => Ok(false),
                _ => Err(self.mismatch("a boolean")),
            },
            _ => Err(self.mismatch("a boolean")),
        }
    }

    pub fn to_number(&self) -> Evaluated<f64> {
        let number = match &self.data {
            Data::Number(number) => Some(*number),
            Data::Text(_) => self.exact_text()?.parse().ok().filter(|x: &f64| x.is_finite()),
            _ => None,
        };
        number.ok_or_else(|| self.mismatch("a number"))
    }

    pub fn to_integer(&self) -> Evaluated<i64> {
        let number = self.to_number()?;
        if number.fract() != 0.0 {
            return Err(invalid(format!("`{number}` is not a whole number"), &self.span).into());
        }
        Ok(number as i64)
    }

    /// Roughly the bytes that it would take if nothing in it were shared.
    pub fn weight(&self) -> usize {
        ITEM_WEIGHT
            + match &self.data {
                Data::Text(text) => text.mapped.weight(),
                Data::List(list) => list.size.weight,
                Data::Map(map) => map.size.weight,
                _ => 0,
            }
    }

    pub fn depth(&self) -> usize {
        match &self.data {
            Data::Text(text) => text.tree.as_ref().map_or(0, Self::depth),
            Data::List(list) => list.size.depth + 1,
            Data::Map(map) => map.size.depth + 1,
            _ => 0,
        }
    }
}
