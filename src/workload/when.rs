//! The small shapes that workload files are built from: conditions, choices and lists.

use std::fmt;
use std::marker::PhantomData;
use std::ops::Deref;

use serde::Deserialize;
use serde::de::value::SeqAccessDeserializer;
use serde::de::{self, Deserializer, IntoDeserializer, SeqAccess, Visitor};

use super::spanned::Spanned;
use super::version::{Range, Version};
use crate::iam::policy::Glob;

/// One string, or a list.
#[derive(Clone, Debug)]
pub struct Many<T>(Vec<T>);

impl<T> Default for Many<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<T> Deref for Many<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        &self.0
    }
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for Many<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Ok(Self(match deserializer.deserialize_any(ShapeVisitor(PhantomData))? {
            Shape::One(one) => vec![one],
            Shape::List(list) => list,
        }))
    }
}

/// One value, or alternatives of which the first that applies is taken.
#[derive(Clone, Debug)]
pub struct Choice<T>(pub Vec<Alternative<T>>);

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Alternative<T> {
    #[serde(default)]
    pub when: When,
    pub value: T,
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for Choice<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Ok(Self(match deserializer.deserialize_any(ShapeVisitor(PhantomData))? {
            Shape::One(value) => vec![Alternative { when: When::default(), value }],
            Shape::List(alternatives) => alternatives,
        }))
    }
}

enum Shape<One, Item> {
    One(One),
    List(Vec<Item>),
}

/// Not an untagged enum, which would lose the places of errors.
struct ShapeVisitor<One, Item>(PhantomData<(One, Item)>);

impl<'de, One: Deserialize<'de>, Item: Deserialize<'de>> Visitor<'de> for ShapeVisitor<One, Item> {
    type Value = Shape<One, Item>;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("a string or a list")
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<Self::Value, E> {
        One::deserialize(text.into_deserializer()).map(Shape::One)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, items: A) -> Result<Self::Value, A::Error> {
        Vec::deserialize(SeqAccessDeserializer::new(items)).map(Shape::List)
    }
}

/// Holds if any of its clauses does, or if it was not written.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(transparent)]
pub struct When(pub Option<Spanned<Many<Clause>>>);

/// Terms, separated by spaces, that must all hold.
#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "String")]
pub struct Clause(pub Vec<Term>);

#[derive(Clone, Debug)]
pub enum Term {
    Versions(Range),
    /// `name==pattern`, which an unknown value does not meet.
    Surely {
        name: String,
        pattern: Glob,
    },
    /// `name`, `!name`, `name=pattern` or `name!=pattern`.
    Test {
        name: String,
        pattern: Option<Glob>,
        negated: bool,
    },
}

impl When {
    pub fn clauses(&self) -> &[Clause] {
        self.0.as_ref().map_or(&[], |clauses| clauses.get_ref())
    }

    /// The first version at which it can hold, if every clause names one.
    pub fn since(&self) -> Option<Version> {
        self.clauses().iter().map(Clause::since).min()?
    }
}

impl Clause {
    /// The first version at which it can hold, if it names one.
    fn since(&self) -> Option<Version> {
        let first = |term: &Term| match term {
            Term::Versions(range) => range.first,
            Term::Surely { .. } | Term::Test { .. } => None,
        };
        self.0.iter().filter_map(first).max()
    }
}

impl TryFrom<String> for Clause {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.split_whitespace().map(Term::parse).collect::<Result<_, _>>().map(Self)
    }
}

impl Term {
    fn parse(word: &str) -> Result<Self, String> {
        if word.starts_with(|first: char| first.is_ascii_digit() || ".<>".contains(first)) {
            return Range::try_from(word.to_owned()).map(Self::Versions);
        }
        if let Some((name, pattern)) = word.split_once("==") {
            return Ok(Self::Surely { name: name.to_owned(), pattern: Glob::new(pattern) });
        }
        let (name, pattern) =
            word.split_once('=').map_or((word, None), |(name, value)| (name, Some(value)));
        let plain = if pattern.is_some() { name.strip_suffix('!') } else { name.strip_prefix('!') };
        Ok(Self::Test {
            name: plain.unwrap_or(name).to_owned(),
            pattern: pattern.map(Glob::new),
            negated: plain.is_some(),
        })
    }
}
