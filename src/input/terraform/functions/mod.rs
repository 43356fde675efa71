//! Terraform's pure functions. One whose result depends on what a hole holds gives an unknown.

mod conversion;
mod encoding;
pub mod files;
mod format;
mod lists;
mod maps;
mod network;
mod numbers;
mod patterns;
mod sets;
mod strings;
mod yaml_scalars;

use std::borrow::Cow;
use std::cell::Cell;

use super::value::{Evaluated, Shape, Stop, Value, check_steps, invalid, text};
use crate::text::{Span, hole};
pub use encoding::{merge_yaml, overlay, yaml_documents};
pub use patterns::Patterns;

pub type Function = fn(&Call<'_>) -> Evaluated;

pub fn find(name: &str) -> Option<Function> {
    let groups = [
        conversion::find,
        lists::find,
        maps::find,
        strings::find,
        format::find,
        patterns::find,
        sets::find,
        encoding::find,
        numbers::find,
        network::find,
    ];
    groups.iter().find_map(|find| find(name))
}

pub struct Call<'a> {
    pub name: &'a str,
    pub arguments: &'a [Value],
    pub span: &'a Span,
    pub patterns: &'a Patterns,
    /// The steps of work done so far that the sizes of the arguments and the result do not show.
    pub work: &'a Cell<usize>,
}

impl<'a> Call<'a> {
    pub fn argument(&self, index: usize) -> Evaluated<&'a Value> {
        self.arguments.get(index).ok_or_else(|| self.error("needs more arguments"))
    }

    pub fn spend(&self, steps: usize) -> Evaluated<()> {
        self.work.set(self.work.get().saturating_add(steps));
        Ok(check_steps(self.work.get(), self.span)?)
    }

    /// A string argument, which may have holes.
    fn text(&self, index: usize) -> Evaluated<Cow<'a, str>> {
        self.argument(index)?.to_text()
    }

    /// A string argument that is known to its last character.
    pub fn exact(&self, index: usize) -> Evaluated<Cow<'a, str>> {
        self.argument(index)?.exact_text()
    }

    fn integer(&self, index: usize) -> Evaluated<i64> {
        self.argument(index)?.to_integer()
    }

    /// An argument that is a count or a position.
    fn size(&self, index: usize) -> Evaluated<usize> {
        usize::try_from(self.integer(index)?).map_err(|_| self.error("takes no negative number"))
    }

    /// A list argument whose length and order are known.
    fn exact_items(&self, index: usize) -> Evaluated<&'a [Value]> {
        self.argument(index)?.exact_items()
    }

    /// `problem` completes "`function` …".
    fn error(&self, problem: &str) -> Stop {
        invalid(format!("`{}` {problem}", self.name), self.span).into()
    }

    fn string(&self, text: &str) -> Value {
        Value::text(text, self.span)
    }

    fn number(&self, number: f64) -> Value {
        Value::number(number, self.span)
    }

    fn bool(&self, value: bool) -> Value {
        Value::bool(value, self.span)
    }

    fn list(&self, items: Vec<Value>) -> Value {
        Value::list(Shape::List, items, self.span)
    }

    /// A result that is not known, but for being a string of this kind.
    fn hole(&self, kind: hole::Kind) -> Value {
        self.string(&hole::new(kind, &Value::derived_name(self.name, self.arguments)))
    }

    /// A result that is some part of `text`, which has holes.
    fn part_of(&self, text: &str) -> Value {
        self.hole(text::kind_of_part(text))
    }
}
