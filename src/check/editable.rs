//! Which corrections a fix may make: none in a Deny, or in a policy that only limits.

use std::collections::HashMap;
use std::sync::Arc;

use super::parts::places;
use super::{Document, Finding};
use crate::iam::policy::{Effect, Kind, Statement};
use crate::input::inventory::Inventory;
use crate::text::Span;

pub fn mark(findings: &mut [Finding], documents: &[Document<'_>], inventory: &Inventory) {
    let mut corrections: Vec<_> =
        findings.iter_mut().filter_map(|it| it.correction.as_mut()).collect();
    if corrections.is_empty() {
        return;
    }
    let files = corrections.iter().map(|it| it.span.file().name().to_owned());
    let mut by_file: HashMap<_, Vec<_>> = files.map(|file| (file, Vec::new())).collect();
    for document in documents {
        for (at, statement) in document.policy.statements.iter().enumerate() {
            let mut files: Vec<_> = places(statement).map(Span::file).collect();
            files.dedup_by(|one, other| Arc::ptr_eq(one, other));
            for file in files {
                by_file
                    .get_mut(file.name())
                    .into_iter()
                    .for_each(|it| it.push((document, at, statement)));
            }
        }
    }
    for correction in &mut corrections {
        let span = &correction.span;
        let uses = |it: &Statement| it.span.contains(span) || places(it).any(|place| place == span);
        let nearby = by_file.get(span.file().name()).into_iter().flatten().copied();
        let users: Vec<_> = nearby.filter(|(_, _, statement)| uses(statement)).collect();
        let grants = |(document, _, statement): &(&Document<'_>, usize, &Statement)| {
            let effect = statement.effect.or((correction.new == "Allow").then_some(Effect::Allow));
            effect == Some(Effect::Allow) && !is_guardrail(document, inventory)
        };
        let first = users.first().filter(|_| users.iter().all(grants));
        correction.editable =
            first.map(|(document, at, _)| (Arc::clone(&document.named.policy), *at));
    }
}

fn is_guardrail(document: &Document<'_>, inventory: &Inventory) -> bool {
    let mut boundaries = inventory.identities.iter().flat_map(|identity| &identity.boundary);
    matches!(document.kind, Kind::Scp | Kind::Rcp | Kind::Session | Kind::Endpoint)
        || boundaries.any(|boundary| boundary.policy.span() == document.policy.span())
        || document.named.name.to_lowercase().contains("boundary")
}
