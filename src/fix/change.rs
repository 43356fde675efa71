//! The differences between a statement and its mended form, and a statement as plain JSON.

use serde_json::{Map, Value, json};

use crate::iam::policy::{Clause, Condition, Item, Policy, Statement, quota};
use crate::text::{self, SourceFile, Span, words};

/// One string of a list, as IAM sees it and where it is written.
pub type Entry<'a> = (&'a str, &'a Span);

/// A mend only corrects entries in place and adds new ones at the end, so positions pair up.
pub enum StatementEdit<'a> {
    Correct {
        span: &'a Span,
        old: &'a str,
        new: &'a str,
    },
    Add {
        part: Part<'a>,
        list: &'a Span,
        old: Vec<Entry<'a>>,
        texts: Vec<&'a str>,
    },
    Rename {
        old: &'a Condition,
        new: &'a str,
    },
    /// The condition has another operator.
    Retest {
        old: &'a Condition,
        new: &'a Condition,
    },
    Require(&'a Condition),
}

#[derive(Clone, Copy)]
pub enum Part<'a> {
    Actions,
    Resources,
    Principals,
    Values(&'a Condition),
}

pub fn between<'a>(old: &'a Statement, new: &'a Statement) -> Vec<StatementEdit<'a>> {
    let mut changes = Vec::new();
    changes.extend(in_clause(Part::Actions, &old.actions, &new.actions));
    changes.extend(in_clause(Part::Resources, &old.resources, &new.resources));
    changes.extend(in_clause(Part::Principals, &old.principals, &new.principals));
    for (old, new) in old.conditions.iter().zip(&new.conditions) {
        changes
            .extend((old.key != new.key).then_some(StatementEdit::Rename { old, new: &new.key }));
        changes
            .extend((old.operator != new.operator).then_some(StatementEdit::Retest { old, new }));
        changes.extend(in_list(Part::Values(old), &old.values_span, &old.values, &new.values));
    }
    changes.extend(new.conditions.iter().skip(old.conditions.len()).map(StatementEdit::Require));
    changes
}

fn in_clause<'a, T>(
    part: Part<'a>,
    old: &'a Option<Clause<T>>,
    new: &'a Option<Clause<T>>,
) -> Vec<StatementEdit<'a>> {
    let both = old.as_ref().zip(new.as_ref());
    both.map(|(old, new)| in_list(part, &old.value_span, &old.items, &new.items))
        .unwrap_or_default()
}

fn in_list<'a, T>(
    part: Part<'a>,
    list: &'a Span,
    old: &'a [Item<T>],
    new: &'a [Item<T>],
) -> Vec<StatementEdit<'a>> {
    let corrected = old.iter().zip(new).filter(|(old, new)| old.text != new.text);
    let corrected = corrected.map(|(old, new)| StatementEdit::Correct {
        span: &old.span,
        old: &old.text,
        new: &new.text,
    });
    let texts: Vec<_> = new.iter().skip(old.len()).map(|item| item.text.as_str()).collect();
    let old = entries(old);
    corrected
        .chain((!texts.is_empty()).then_some(StatementEdit::Add { part, list, old, texts }))
        .collect()
}

pub fn entries<T>(items: &[Item<T>]) -> Vec<Entry<'_>> {
    items.iter().map(|item| (item.text.as_str(), &item.span)).collect()
}

/// Its Sid, or else its place.
pub fn name_of(statement: &Statement) -> String {
    let (file, line) = (statement.span.file().name(), statement.span.start().line);
    statement
        .sid()
        .map_or_else(|| format!("the statement at {file}:{line}"), |sid| format!("`{sid}`"))
}

impl StatementEdit<'_> {
    /// As an order.
    pub fn describe(&self) -> String {
        match self {
            Self::Correct { old, new, .. } => format!("change `{old}` to `{new}`"),
            Self::Add { part: Part::Values(condition), texts, .. } => {
                format!("add {} to `{}`", words::quoted(texts, "and"), condition.key)
            }
            Self::Add { texts, .. } => format!("add {}", words::quoted(texts, "and")),
            Self::Rename { old, new } => format!("rename `{}` to `{new}`", old.key),
            Self::Retest { new, .. } => format!("test `{}` with `{}`", new.key, new.operator),
            Self::Require(new) => {
                let values = words::quoted(new.values.iter().map(|item| &item.text), "or");
                format!("require `{}` to be {values}", new.key)
            }
        }
    }
}

/// A string if there is one item, and otherwise a list.
pub fn one_or_many<T>(items: &[Item<T>]) -> Value {
    match items {
        [only] => json!(only.text),
        _ => items.iter().map(|item| json!(item.text)).collect(),
    }
}

/// The strings of what [`one_or_many`] gave.
pub fn texts(value: &Value) -> Vec<&str> {
    match value {
        Value::Array(items) => items.iter().filter_map(Value::as_str).collect(),
        one => one.as_str().into_iter().collect(),
    }
}

/// An Allow without its principals, which no mend adds to. Its text may hold holes.
pub fn to_json(statement: &Statement) -> Value {
    fn clause<T>(name: &str, clause: &Option<Clause<T>>) -> Option<(String, Value)> {
        let Clause { negated, items, .. } = clause.as_ref()?;
        Some((format!("{}{name}", if *negated { "Not" } else { "" }), one_or_many(items)))
    }
    let mut map = Map::new();
    map.extend(statement.sid().map(|sid| ("Sid".to_owned(), json!(sid))));
    map.insert("Effect".to_owned(), json!("Allow"));
    map.extend(clause("Action", &statement.actions));
    map.extend(clause("Resource", &statement.resources));
    let mut json = Value::Object(map);
    for Condition { operator, key, values, .. } in &statement.conditions {
        json["Condition"][operator.to_string()][key] = one_or_many(values);
    }
    json
}

/// What the statement counts for against a quota.
pub fn size(statement: &Statement) -> usize {
    quota::quoted_size(&to_json(statement).to_string()) - "\"\"".len()
}

pub fn document(statement: &Value) -> Option<Policy> {
    let text = json!({"Version": "2012-10-17", "Statement": [statement]}).to_string();
    let policy = Policy::parse(text::json::parse(&SourceFile::in_memory("<fix>", text)).ok()?);
    policy.problems.is_empty().then_some(policy)
}

pub fn parsed(statement: &Value) -> Option<Statement> {
    document(statement)?.statements.pop()
}
