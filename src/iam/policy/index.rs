//! Finds the statements for an action without reading the others.

use std::hash::BuildHasher;

use smallvec::SmallVec;

use super::{Glob, Item, Statement, Token, Truth};
use crate::text::split_at_byte;

#[derive(Debug, Default)]
pub struct ActionIndex {
    /// Sorted. A literal entry stands under the hash of its whole name, and one with wildcards
    /// under the hash of its service. Entries are matched when found, so collisions do no harm.
    entries: Vec<Entry>,
    /// The bits of the entries' services. Most searches are for another service, and end here.
    services: u128,
    /// Statements that have to be asked: `*`, `NotAction`, unknown parts.
    open: Vec<usize>,
}

#[derive(Debug)]
struct Entry {
    hash: u64,
    statement: usize,
    item: usize,
}

impl ActionIndex {
    pub fn new(statements: &[Statement]) -> Self {
        let count = statements.iter().flat_map(|it| &it.actions).map(|it| it.items.len()).sum();
        let mut index = Self { entries: Vec::with_capacity(count), services: 0, open: Vec::new() };
        for (position, statement) in statements.iter().enumerate() {
            let actions = statement.actions.as_ref().filter(|actions| !actions.negated);
            let hashes: Option<Vec<_>> =
                actions.and_then(|actions| actions.items.iter().map(hash_of_item).collect());
            match hashes {
                None => index.open.push(position),
                Some(hashes) => {
                    let entry = |(item, hash)| Entry { hash, statement: position, item };
                    index.entries.extend(hashes.into_iter().enumerate().map(entry));
                }
            }
        }
        let items = statements.iter().flat_map(|it| &it.actions).flat_map(|it| &it.items);
        let starts = items.filter_map(|item| item.pattern.tokens().first()?.text());
        index.services = starts.fold(0, |bits, start| bits | bit(service_of(start)));
        index.entries.sort_unstable_by_key(|entry| entry.hash);
        index
    }

    /// Positions of the statements that may match, in order.
    pub fn find(&self, statements: &[Statement], action: &str) -> SmallVec<[(usize, Truth); 8]> {
        let mut found = SmallVec::new();
        let service = service_of(action);
        if self.services & bit(service) != 0 {
            for entry in self.under(hash(action)).chain(self.under(hash(service))) {
                let actions = statements[entry.statement].actions.as_ref();
                let item = actions.and_then(|actions| actions.items.get(entry.item));
                if item.is_some_and(|item| item.pattern.matches(action) == Truth::Yes) {
                    found.push((entry.statement, Truth::Yes));
                }
            }
        }
        let open = self.open.iter().map(|&at| (at, statements[at].matches_action(action)));
        found.extend(open.filter(|&(_, truth)| truth != Truth::No));
        if found.len() > 1 {
            found.sort_unstable();
            found.dedup();
        }
        found
    }

    fn under(&self, hash: u64) -> impl Iterator<Item = &Entry> {
        let start = self.entries.partition_point(|entry| entry.hash < hash);
        self.entries[start..].iter().take_while(move |entry| entry.hash == hash)
    }
}

/// `None` unless the entry plainly names a service.
fn hash_of_item(item: &Item<Glob>) -> Option<u64> {
    match item.pattern.tokens() {
        _ if item.gap.is_some() || item.pattern.has_holes() => None,
        [Token::Text(name)] => Some(hash(name)),
        [Token::Text(start), ..] => Some(hash(split_at_byte(start, b':')?.0)),
        _ => None,
    }
}

fn service_of(action: &str) -> &str {
    split_at_byte(action, b':').map_or(action, |(service, _)| service)
}

fn bit(service: &str) -> u128 {
    1 << (hash(service) % u64::from(u128::BITS))
}

/// The standard hasher would cost more than the rest of the search.
fn hash(text: &str) -> u64 {
    rustc_hash::FxBuildHasher.hash_one(text.as_bytes())
}
