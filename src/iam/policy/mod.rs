//! The policy model, and parsing it from the syntax tree.

pub mod arn;
mod condition;
mod glob;
mod index;
mod kind;
pub mod operand;
mod overlap;
mod parse;
mod principal;
pub mod quota;
mod truth;

use std::sync::{Arc, OnceLock};

use compact_str::CompactString;

use crate::text::{Entry, Error, Gap, Located, Node, Span, Value};
pub use arn::{Arn, ArnPattern, Field};
pub use condition::{Condition, Operator, Quantifier};
pub use glob::{Glob, fold_case};
pub use kind::Kind;
pub use operand::{Operand, Test};
pub use overlap::same_text;
pub use parse::STATEMENT_ELEMENTS;
pub use principal::PrincipalPattern;
pub use truth::Truth;

/// One policy document. It exists even when it is invalid: what could not be understood is in
/// `problems`, and evaluates as unknown.
#[derive(Debug)]
pub struct Policy {
    /// The document with its templates resolved, as `show` prints it.
    pub tree: Node,
    /// Whether any string of `tree` holds a hole.
    pub has_holes: bool,
    pub version: Option<Located<String>>,
    pub statements: Vec<Statement>,
    /// What IAM refuses in any kind of policy. See also [`Policy::problems_as`].
    pub problems: Vec<Error>,
    /// For a [part](Self::part), where each statement is in the whole.
    positions: Vec<usize>,
    index: OnceLock<index::ActionIndex>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Effect {
    Allow,
    Deny,
}

#[derive(Clone, Debug)]
pub struct Statement {
    pub span: Span,
    pub sid: Option<Located<String>>,
    /// `None` if it is not known, and so could be either.
    pub effect: Option<Effect>,
    /// Patterns in lower case.
    pub actions: Option<Clause<Glob>>,
    pub resources: Option<Clause<ArnPattern>>,
    pub principals: Option<Clause<PrincipalPattern>>,
    pub conditions: Vec<Condition>,
    /// Set if the statement may not exist, or has parts that are not known. It then never surely
    /// applies, and a clause that is `None` may be anything.
    pub gap: Option<Arc<Gap>>,
}

/// `Action`, `Resource` or `Principal`, or its `Not` twin.
#[derive(Clone, Debug)]
pub struct Clause<T> {
    pub negated: bool,
    pub key_span: Span,
    pub value_span: Span,
    pub items: Vec<Item<T>>,
}

/// One entry of a clause, or one value of a condition.
#[derive(Clone, Debug)]
pub struct Item<T> {
    /// As IAM would see it, with any holes.
    pub text: String,
    pub pattern: T,
    pub span: Span,
    /// Set if the entry may not be there, or stands for entries that are not known.
    pub gap: Option<Arc<Gap>>,
}

impl Policy {
    /// A policy whose text is not known, and so could allow or deny anything.
    pub fn unknown(gap: Gap) -> Self {
        Self::parse(Node::unknown(gap))
    }

    /// The same document with other statements, to try a change before it is written.
    pub fn with_statements(&self, statements: Vec<Statement>) -> Self {
        let (tree, version) = (self.tree.clone(), self.version.clone());
        let (problems, positions, index) = Default::default();
        Self { tree, has_holes: self.has_holes, version, statements, problems, positions, index }
    }

    /// Whether each statement is the element of `Statement` at its own position.
    pub fn is_flat(&self) -> bool {
        let nodes = self.tree.items_at("Statement");
        nodes.len() == self.statements.len() && nodes.iter().all(|node| !node.entries().is_empty())
    }

    /// The statements at these positions of a [flat](Self::is_flat) policy, which keep their numbers.
    pub fn part(&self, positions: Vec<usize>) -> Self {
        let (span, nodes) = (self.span(), self.tree.items_at("Statement"));
        let nodes = positions.iter().filter_map(|&position| nodes.get(position).cloned());
        let value = Node::new(Value::List(nodes.collect()), span);
        let entry = Entry { key: "Statement".into(), key_span: span.clone(), value };
        let statements = positions.iter().filter_map(|&position| self.statements.get(position));
        Self {
            tree: Node::new(Value::Map([entry].into_iter().collect()), span),
            has_holes: self.has_holes,
            version: self.version.clone(),
            statements: statements.cloned().collect(),
            problems: Vec::new(),
            positions,
            index: OnceLock::new(),
        }
    }

    /// What a reader of the document counts the statement at `position` as, from 1.
    pub fn number_of(&self, position: usize) -> usize {
        self.positions.get(position).unwrap_or(&position) + 1
    }

    pub fn span(&self) -> &Span {
        &self.tree.span
    }

    /// Whether a statement that may be an Allow names `action` (in lower case) without a wildcard.
    pub fn spells_out(&self, action: &str) -> bool {
        let statements = self.statements_for(action).map(|(_, statement, _)| statement);
        let allows = statements.filter(|statement| statement.effect != Some(Effect::Deny));
        let clauses = allows.flat_map(|it| &it.actions).filter(|clause| !clause.negated);
        clauses.flat_map(|it| &it.items).any(|item| item.pattern.as_literal() == Some(action))
    }

    /// The statements whose action clause may match `action` (in lower case), in order.
    pub fn statements_for(&self, action: &str) -> impl Iterator<Item = (usize, &Statement, Truth)> {
        let index = self.index.get_or_init(|| index::ActionIndex::new(&self.statements));
        let found = index.find(&self.statements, action).into_iter();
        found
            .filter_map(|(position, truth)| Some((position, self.statements.get(position)?, truth)))
    }
}

impl Statement {
    pub fn sid(&self) -> Option<&str> {
        self.sid.as_ref().map(|sid| sid.value.as_str()).filter(|sid| !sid.is_empty())
    }

    /// A short place that stands for the statement: its Sid, or else its first line.
    pub fn anchor(&self) -> Span {
        if let Some(sid) = self.sid.as_ref().filter(|sid| !sid.value.is_empty()) {
            return sid.span.clone();
        }
        let start = self.span.range().start;
        self.span.at(start..start + self.span.first_line().len())
    }

    /// Whether the action clause matches `action`, which is in lower case.
    pub fn matches_action(&self, action: &str) -> Truth {
        match &self.actions {
            Some(actions) => actions.matches(|glob| glob.matches(action)),
            None if self.gap.is_some() => Truth::Unknown,
            None => Truth::No,
        }
    }
}

impl<T> Clause<T> {
    /// Whether the clause matches, given whether each of its patterns does.
    pub fn matches(&self, mut test: impl FnMut(&T) -> Truth) -> Truth {
        let listed = Truth::any(self.items.iter().map(|item| item.limit(test(&item.pattern))));
        if self.negated { !listed } else { listed }
    }
}

impl<T> Item<T> {
    /// An entry that may not be there never surely matches.
    pub fn limit(&self, matched: Truth) -> Truth {
        if self.gap.is_some() { matched & Truth::Unknown } else { matched }
    }
}

/// A part of a [`Glob`].
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Token {
    /// Never empty, and never next to another. May hold holes.
    Text(CompactString),
    /// `?`
    One,
    /// `*`
    Any,
    /// `${key, 'default'}`, with the key in lower case.
    Variable { key: Box<str>, default: Option<Box<str>> },
}

impl Token {
    pub fn text(&self) -> Option<&str> {
        if let Self::Text(text) = self { Some(text) } else { None }
    }
}
