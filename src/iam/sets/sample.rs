//! Quick guesses at requests that a statement applies to, and that others are unlikely to.

use super::strings::UNNAMED;
use crate::iam::eval::{Context, Request};
use crate::iam::policy::{Condition, Glob, Operand, Statement, Test, Token};

/// A sample settles most questions at once, and the search is there for the rest.
const MOST_RESOURCES: usize = 8;

/// What the pattern matches, with a character that no policy names wherever there is a choice.
pub fn text(pattern: &Glob) -> String {
    let mut text = String::new();
    for token in pattern.tokens() {
        match token {
            Token::Text(literal) => text.push_str(literal),
            Token::One | Token::Any | Token::Variable { .. } => text.push(UNNAMED),
        }
    }
    text
}

/// Requests without an action. The evaluator has to confirm that the statement applies to them.
pub fn requests(statement: &Statement) -> Vec<Request> {
    let listed = statement.resources.iter().filter(|clause| !clause.negated);
    let listed = listed.flat_map(|clause| &clause.items).take(MOST_RESOURCES);
    let patterns: Vec<_> = listed.map(|item| item.pattern.whole()).collect();
    let values = statement.conditions.iter().flat_map(|condition| &condition.values);
    let globs = patterns.iter().copied().chain(values.filter_map(|value| value.pattern.glob()));
    let mut context = Context::default();
    globs.flat_map(Glob::variables).for_each(|key| context.set_one(key, UNNAMED));
    for condition in &statement.conditions {
        if let Some(value) = value_for(condition, &context) {
            context.set_one(&condition.key, value);
        }
    }
    let mut resources: Vec<_> = patterns.into_iter().map(text).collect();
    if resources.is_empty() {
        resources.push(UNNAMED.into());
    }
    let request = |resource| Request { context: context.clone(), ..Request::new("", resource) };
    resources.into_iter().map(request).collect()
}

/// `None` leaves the key as it is.
fn value_for(condition: &Condition, context: &Context) -> Option<String> {
    let first = condition.values.first().filter(|_| !condition.operator.negated)?;
    match (&first.pattern, condition.operator.test) {
        (Operand::Bool(false), Test::Null) => {
            context.get(&condition.lookup).is_none().then(|| UNNAMED.into())
        }
        (_, Test::Null) => None,
        (operand, _) => Some(operand.glob().map_or_else(|| first.text.clone(), text)),
    }
}
