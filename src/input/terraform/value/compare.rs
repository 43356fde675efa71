//! Equality, which unknowns can leave open.

use super::{Data, Evaluated, List, Map, Stop, Value, text};
use crate::iam::policy::{Truth, same_text};
use crate::text::Span;

impl Value {
    /// Terraform's `==`: values of different types are never equal.
    pub fn equals(&self, other: &Self) -> Evaluated<bool> {
        match (&self.data, &other.data) {
            // Any item of a list need not be the same item twice.
            (Data::Unknown(a), Data::Unknown(b)) if a.name == b.name && !a.name.contains("[*]") => {
                Ok(true)
            }
            (Data::Unknown(unknown), known) | (known, Data::Unknown(unknown)) => {
                match (unknown.at_least, known) {
                    (Some(least), Data::Number(number)) if *number < least => Ok(false),
                    _ => Err(Stop::Unknown(unknown.gap.clone())),
                }
            }
            (Data::Null, Data::Null) => Ok(true),
            (Data::Bool(a), Data::Bool(b)) => Ok(a == b),
            (Data::Number(a), Data::Number(b)) => Ok(a == b),
            (Data::Text(a), Data::Text(b)) => {
                let (a, b) = (a.mapped.text(), b.mapped.text());
                decide(same_text(a, b), [a, b], &self.span)
            }
            (Data::List(a), Data::List(b)) => lists_equal(a, b),
            (Data::Map(a), Data::Map(b)) => maps_equal(a, b, &self.span),
            (Data::Object(a), Data::Object(b)) => Ok(a.address == b.address),
            _ => Ok(false),
        }
    }

    /// Whether it is among `items`.
    pub fn is_among(&self, items: &[Value]) -> Evaluated<bool> {
        let differs = |item: &Value| match (self.equals(item)?, &item.doubt) {
            (true, Some(gap)) => Err(Stop::Unknown(gap.clone())),
            (equal, _) => Ok(!equal),
        };
        all(items.iter().map(differs)).map(|absent| !absent)
    }
}

/// A yes or no, or the hole in `texts` that leaves it open.
pub fn decide(truth: Truth, texts: [&str; 2], span: &Span) -> Evaluated<bool> {
    match truth {
        Truth::Unknown => Err(Stop::Unknown(text::gap(&texts.concat(), span))),
        known => Ok(known == Truth::Yes),
    }
}

/// Whether all are true. One that is false settles it, whatever the others are.
pub fn all(outcomes: impl IntoIterator<Item = Evaluated<bool>>) -> Evaluated<bool> {
    let mut result = Ok(true);
    for outcome in outcomes {
        match outcome {
            Ok(false) => return Ok(false),
            Err(stop) if result.is_ok() => result = Err(stop),
            _ => {}
        }
    }
    result
}

fn lists_equal(left: &List, right: &List) -> Evaluated<bool> {
    let mut doubts = [&left.doubt, &right.doubt, &left.unordered, &right.unordered].into_iter();
    if let Some(gap) = doubts.find_map(Clone::clone) {
        return Err(Stop::Unknown(gap));
    }
    if left.shape != right.shape || left.items.len() != right.items.len() {
        return Ok(false);
    }
    all(left.items.iter().zip(&right.items).map(|(a, b)| a.equals(b)))
}

fn maps_equal(left: &Map, right: &Map, span: &Span) -> Evaluated<bool> {
    if let Some(gap) = left.doubt().or_else(|| right.doubt()) {
        return Err(Stop::Unknown(gap));
    }
    if left.typed != right.typed || left.len() != right.len() {
        return Ok(false);
    }
    all(left.iter().map(|(key, entry)| {
        right.find(key, span)?.map_or(Ok(false), |other| entry.value.equals(other))
    }))
}
