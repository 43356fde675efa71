//! Finds the statements for an action without reading the others.

use std::collections::HashMap;

use super::{Statement, Token, Truth};

#[derive(Debug, Default)]
pub struct ActionIndex {
    /// Statement and entry positions, by the service that the entry names.
    by_service: HashMap<Box<str>, Vec<(usize, usize)>>,
    /// Statements that have to be asked: `*`, `NotAction`, unknown parts.
    open: Vec<usize>,
}

impl ActionIndex {
    pub fn new(statements: &[Statement]) -> Self {
        let mut index = Self::default();
        for (position, statement) in statements.iter().enumerate() {
            let Some(services) = services(statement) else {
                index.open.push(position);
                continue;
            };
            for (entry, service) in services.into_iter().enumerate() {
                match index.by_service.get_mut(service) {
                    Some(entries) => entries.push((position, entry)),
                    None => drop(index.by_service.insert(service.into(), vec![(position, entry)])),
                }
            }
        }
        index
    }

    /// Positions of the statements that may match, in order.
    pub fn find(&self, statements: &[Statement], action: &str) -> Vec<(usize, Truth)> {
        let mut found = Vec::new();
        let service = action.split(':').next().unwrap_or_default();
        for &(position, entry) in self.by_service.get(service).into_iter().flatten() {
            let item =
                statements[position].actions.as_ref().and_then(|actions| actions.items.get(entry));
            if found.last() != Some(&(position, Truth::Yes))
                && item.is_some_and(|item| item.pattern.matches(action) == Truth::Yes)
            {
                found.push((position, Truth::Yes));
            }
        }
        let open = self
            .open
            .iter()
            .map(|&position| (position, statements[position].matches_action(action)));
        found.extend(open.filter(|&(_, truth)| truth != Truth::No));
        found.sort_unstable();
        found
    }
}

/// The service of each entry, if all of them plainly name one.
fn services(statement: &Statement) -> Option<Vec<&str>> {
    let actions = statement.actions.as_ref().filter(|actions| !actions.negated)?;
    let services = actions.items.iter().map(|item| match item.pattern.tokens().first()? {
        Token::Text(text) if item.gap.is_none() && !item.pattern.has_holes() => {
            Some(text.split_once(':')?.0)
        }
        _ => None,
    });
    services.collect()
}
