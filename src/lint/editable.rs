//! Which corrections a fix may make: none in a Deny, or in a policy that only limits.

use std::sync::Arc;

use super::{Document, Finding};
use crate::inventory::Inventory;
use crate::policy::{Effect, Kind, Statement};
use crate::source::Span;

pub fn mark(findings: &mut [Finding], documents: &[Document<'_>], inventory: &Inventory) {
    for correction in findings.iter_mut().filter_map(|finding| finding.correction.as_mut()) {
        let statements = documents.iter().flat_map(|document| {
            document.policy.statements.iter().enumerate().map(move |(at, it)| (document, at, it))
        });
        let users: Vec<_> = statements.filter(|(_, _, it)| uses(it, &correction.span)).collect();
        let grants = |(document, _, statement): &(&Document<'_>, usize, &Statement)| {
            let effect = statement.effect.or((correction.new == "Allow").then_some(Effect::Allow));
            effect == Some(Effect::Allow) && !is_guardrail(document, inventory)
        };
        let first = users.first().filter(|_| users.iter().all(grants));
        correction.editable =
            first.map(|(document, at, _)| (Arc::clone(&document.named.policy), *at));
    }
}

/// A value may be written far from the statements that use it.
fn uses(statement: &Statement, span: &Span) -> bool {
    let actions = statement.actions.iter().flat_map(|it| &it.items).map(|it| &it.span);
    let resources = statement.resources.iter().flat_map(|it| &it.items).map(|it| &it.span);
    let conditions = statement.conditions.iter();
    let conditions =
        conditions.flat_map(|it| it.values.iter().map(|it| &it.span).chain([&it.key_span]));
    statement.span.contains(span) || actions.chain(resources).chain(conditions).any(|it| it == span)
}

fn is_guardrail(document: &Document<'_>, inventory: &Inventory) -> bool {
    let mut boundaries = inventory.identities.iter().flat_map(|identity| &identity.boundary);
    matches!(document.kind, Kind::Scp | Kind::Rcp | Kind::Session | Kind::Endpoint)
        || boundaries.any(|boundary| boundary.policy.span() == document.policy.span())
        || document.named.name.to_lowercase().contains("boundary")
}
