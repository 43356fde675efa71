//! Sets and adds the entries of a statement in memory.

use crate::iam::policy::{ArnPattern, Clause, Condition, Glob, Item, Operand, Statement, Test};
use crate::text::Span;

/// Replaces the item at `position`, or else adds one.
fn put<T>(items: &mut Vec<Item<T>>, position: Option<usize>, text: &str, pattern: T, list: &Span) {
    let text = text.to_owned();
    match position.and_then(|position| items.get_mut(position)) {
        Some(item) => (item.text, item.pattern) = (text, pattern),
        None => items.push(Item { text, pattern, span: list.clone(), gap: None }),
    }
}

fn put_in<T>(
    clause: &mut Option<Clause<T>>,
    position: Option<usize>,
    text: &str,
    pattern: T,
) -> Option<()> {
    let clause = clause.as_mut().filter(|clause| !clause.negated)?;
    put(&mut clause.items, position, text, pattern, &clause.value_span);
    Some(())
}

fn glob(text: &str, wildcards: bool) -> Glob {
    Glob::with_variables(text, wildcards).unwrap_or_else(|_| Glob::literal(text))
}

pub fn put_action(statement: &mut Statement, position: Option<usize>, action: &str) -> Option<()> {
    put_in(&mut statement.actions, position, action, Glob::new(&action.to_ascii_lowercase()))
}

pub fn put_resource(statement: &mut Statement, position: Option<usize>, arn: &str) -> Option<()> {
    put_in(&mut statement.resources, position, arn, ArnPattern::new(glob(arn, true)))
}

pub fn put_value(condition: &mut Condition, position: Option<usize>, value: &str) {
    let test = condition.operator.test;
    let pattern = Operand::new(test, glob(value, matches!(test, Test::StringLike | Test::Arn)));
    put(&mut condition.values, position, value, pattern, &condition.values_span);
}

pub fn set_key(condition: &mut Condition, key: &str) {
    (condition.key, condition.lookup) = (key.to_owned(), key.to_lowercase());
}

pub fn read_wildcards(condition: &mut Condition) {
    (condition.operator.test, condition.operator.base) = (Test::StringLike, "StringLike");
    let texts: Vec<_> = condition.values.iter().map(|item| item.text.clone()).collect();
    for (position, text) in texts.iter().enumerate() {
        put_value(condition, Some(position), text);
    }
}

/// Whether one is the other but for its case, or a slip or two of the keyboard.
pub fn is_slip(written: &str, meant: &str) -> bool {
    let (written, meant) = (written.to_lowercase(), meant.to_lowercase());
    // `prod1` is no misspelling of `prod2`.
    let digits = |text: &str| text.matches(|it: char| it.is_ascii_digit()).collect::<String>();
    let tolerance = (meant.len() / 4).min(2);
    digits(&written) == digits(&meant)
        && crate::text::words::slips(&written, &meant, tolerance).is_some()
}
