//! Wildcard patterns as sets of strings, one step per character.
//!
//! A hole or policy variable is a symbol: a letter that only itself and `*` match. An inclusion
//! that holds between such patterns holds for every value of the symbols.

use std::rc::Rc;

use crate::iam::policy::{ArnPattern, Glob, Token, Truth};
use crate::text::hole::{self, Hole, Kind, Piece};

/// How far a wildcard reaches.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Reach {
    /// Not past a colon, as in the first five fields of an ARN.
    Field,
    Everything,
}

/// How an operator reads its text. The other two accept all that `Exact` does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Reading {
    Exact,
    WithWildcards,
    InAnyCase,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Symbol {
    /// The hole as it stands in strings.
    pub text: Rc<str>,
    pub reading: Reading,
    reach: Reach,
    may_be_empty: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Step {
    Char(char),
    /// A lower-case letter, in either case.
    EitherCase(char),
    Symbol(Symbol),
    One(Reach),
    Any(Reach),
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Pattern(Vec<Step>);

impl Pattern {
    /// The variables of `glob` must have been resolved, if only to holes.
    pub fn text(glob: &Glob, reading: Reading) -> Self {
        let mut pattern = Self::default();
        pattern.push_glob(glob, reading, Reach::Everything);
        pattern
    }

    /// `None` if it matches nothing.
    pub fn arn(arn: &ArnPattern) -> Option<Self> {
        let Some([prefix, middle @ .., resource]) = arn.fields() else {
            return Some(Self::text(arn.whole(), Reading::WithWildcards));
        };
        if prefix.matches("arn") == Truth::No {
            return None;
        }
        let mut pattern = Self("arn:".chars().map(Step::Char).collect());
        for field in middle {
            pattern.push_glob(field, Reading::WithWildcards, Reach::Field);
            pattern.0.push(Step::Char(':'));
        }
        pattern.push_glob(resource, Reading::WithWildcards, Reach::Everything);
        Some(pattern)
    }

    pub fn any_arn() -> Self {
        Self::arn(&ArnPattern::new(Glob::new("arn:*"))).unwrap_or_default()
    }

    pub fn steps(&self) -> &[Step] {
        &self.0
    }

    pub fn symbols(&self) -> impl Iterator<Item = &Symbol> {
        self.0.iter().filter_map(|step| match step {
            Step::Symbol(symbol) => Some(symbol),
            _ => None,
        })
    }

    /// A pattern without symbols that matches all that this one could.
    pub fn widened(&self) -> Self {
        let steps = self.0.iter().flat_map(|step| match step {
            Step::Symbol(Symbol { reach, may_be_empty, .. }) => {
                [(!may_be_empty).then_some(Step::One(*reach)), Some(Step::Any(*reach))]
            }
            other => [Some(other.clone()), None],
        });
        Self(steps.flatten().collect())
    }

    fn push_glob(&mut self, glob: &Glob, reading: Reading, reach: Reach) {
        for token in glob.tokens() {
            match token {
                Token::Text(text) => self.push_text(text, reading, reach),
                Token::One => self.0.push(Step::One(reach)),
                Token::Any | Token::Variable { .. } => self.0.push(Step::Any(reach)),
            }
        }
    }

    fn push_text(&mut self, text: &str, reading: Reading, reach: Reach) {
        let step = |c: char| match reading {
            Reading::InAnyCase if c.is_lowercase() => Step::EitherCase(c),
            _ => Step::Char(c),
        };
        for piece in hole::pieces(text) {
            match piece {
                Piece::Literal(literal) => self.0.extend(literal.chars().map(step)),
                Piece::Hole(hole) if hole.kind == Kind::Arn && reading != Reading::InAnyCase => {
                    self.push_text(&in_fields(&hole.name()), reading, reach);
                }
                Piece::Hole(hole) => self.0.push(Step::Symbol(Symbol::new(hole, reading, reach))),
            }
        }
    }
}

impl Symbol {
    fn new(hole: Hole<'_>, reading: Reading, reach: Reach) -> Self {
        let is_text = hole.kind == Kind::Text;
        let has_wildcards = is_text && variable_of(hole).is_none();
        Self {
            text: hole.text.into(),
            reading: match reading {
                Reading::WithWildcards if !has_wildcards => Reading::Exact,
                other => other,
            },
            reach: if is_text || hole.kind == Kind::Arn { reach } else { Reach::Field },
            may_be_empty: is_text,
        }
    }
}

/// The symbol for the value of a policy variable.
pub fn variable(lookup: &str) -> String {
    hole::new(Kind::Text, &format!("${{{lookup}}}"))
}

/// The key whose value `hole` stands for, if it is a [`variable`].
pub fn variable_of(hole: Hole<'_>) -> Option<String> {
    Some(hole.name().strip_prefix("${")?.strip_suffix('}')?.to_owned())
}

/// What to call a symbol in a message.
pub fn name_of(hole: Hole<'_>) -> String {
    let of_arn = variable_of(hole).and_then(|key| Some(key.split_once(" of ")?.1.to_owned()));
    of_arn.unwrap_or_else(|| hole.name())
}

const FIELD_OF: &str = "partition of ";

/// An unknown ARN as one symbol per field, so that it lies within `arn:*:*:*:*:*`.
fn in_fields(name: &str) -> String {
    let fields = [FIELD_OF, "service of ", "region of ", "account of ", "resource of "];
    let fields = fields.map(|field| hole::new(Kind::Text, &format!("${{{field}{name}}}")));
    format!("arn:{}", fields.join(":"))
}

/// Puts the unknown ARNs in a string that was found back together.
pub fn with_whole_arns(text: String) -> String {
    let names = hole::all_in(&text)
        .filter_map(|hole| Some(variable_of(hole)?.strip_prefix(FIELD_OF)?.to_owned()));
    let names: Vec<_> = names.collect();
    names
        .iter()
        .fold(text, |text, name| text.replace(&in_fields(name), &hole::new(Kind::Arn, name)))
}
