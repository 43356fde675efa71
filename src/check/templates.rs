//! What a finding is about, where its text does not show that.

use crate::iam::policy::{Clause, Statement};
use crate::text::Span;

/// What the statement's entries at `span` come to, if the text there is a template. A variable can
/// then change them while that text stays the same.
pub fn values_at(span: &Span, statement: &Statement) -> Vec<String> {
    fn entries<T>(clause: &Option<Clause<T>>) -> impl Iterator<Item = (&Span, &String)> {
        clause.iter().flat_map(|clause| &clause.items).map(|item| (&item.span, &item.text))
    }
    if !span.text().contains(['$', '{', '<', '!', '(']) {
        return Vec::new();
    }
    let conditions = statement.conditions.iter().flat_map(|condition| {
        let values = condition.values.iter().map(|item| (&item.span, &item.text));
        values.chain([(&condition.key_span, &condition.key)])
    });
    let all = entries(&statement.actions)
        .chain(entries(&statement.resources))
        .chain(entries(&statement.principals))
        .chain(conditions);
    all.filter(|(place, _)| *place == span).map(|(_, text)| text.clone()).collect()
}
