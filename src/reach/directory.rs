//! Finds the roles, users, groups and policies that a name, an ARN or a pattern stands for.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::Path;

use super::node::Id;
use super::place::Places;
use crate::iam::policy::{Arn, ArnPattern, Field, Token, Truth, same_text};
use crate::input::inventory::{Identity, IdentityKind, NamedPolicy, Reference, nearest};
use crate::text::Node;
use crate::text::hole::{self, Piece};

#[derive(Clone, Copy)]
pub struct Entry<'a> {
    pub identity: &'a Identity,
    pub place: usize,
    /// A group has none.
    pub node: Option<Id>,
}

#[derive(Default)]
pub struct Directory<'a> {
    by_name: HashMap<(Option<IdentityKind>, String), Vec<Entry<'a>>>,
    /// By the last field of their ARNs.
    by_resource: BTreeMap<&'a str, Vec<Entry<'a>>>,
    /// Those whose names a variable leaves open.
    open: Vec<Entry<'a>>,
    pub groups: Vec<Entry<'a>>,
    pub accounts: HashSet<&'a str>,
    /// The managed policies that the inputs define.
    pub policies: Vec<&'a NamedPolicy>,
    /// The documents of the other versions of each policy, where they are known.
    pub versions: HashMap<&'a str, &'a [Node]>,
    /// Outside principals, by name and, where that has holes, by place.
    pub outsiders: HashMap<(String, Option<usize>), Id>,
}

impl<'a> Directory<'a> {
    pub fn add(&mut self, entry: Entry<'a>) {
        let identity = entry.identity;
        let key = Reference::identity(identity.kind, &identity.name).key();
        self.by_name.entry(key).or_default().push(entry);
        if let Some(arn) = Arn::parse(&identity.arn) {
            self.by_resource.entry(arn.resource).or_default().push(entry);
            self.accounts.insert(arn.account);
        }
        if is_open(&identity.name) && Reference::policy(&identity.name).crosses_scopes() {
            self.open.push(entry);
        }
        if identity.kind == IdentityKind::Group {
            self.groups.push(entry);
        }
    }

    /// Those that `reference` names from `place`: in its own scope, or else in the nearest.
    pub fn find(
        &self,
        reference: Reference<'_>,
        place: usize,
        places: &Places<'_>,
    ) -> Vec<Entry<'a>> {
        let wanted = Arn::parse(reference.text).map(|arn| arn.account);
        let in_account = |entry: &Entry<'_>| match wanted.zip(Arn::parse(&entry.identity.arn)) {
            Some((wanted, own)) => same_text(wanted, own.account),
            None => same_text(&places[place].account, &places[entry.place].account),
        };
        let all = self.by_name.get(&reference.key()).into_iter().flatten();
        let mut found: Vec<_> = all
            .filter(|entry| entry.place == place || reference.crosses_scopes())
            .copied()
            .collect();
        found.retain(|entry| in_account(entry) != Truth::No);
        if found.iter().any(|entry| in_account(entry) == Truth::Yes) {
            found.retain(|entry| in_account(entry) == Truth::Yes);
        }
        if found.iter().any(|entry| entry.place == place) {
            found.retain(|entry| entry.place == place);
            return found;
        }
        found.sort_by_key(|entry| Path::new(places[entry.place].scope()));
        let scope = |entry: &Entry<'_>| places[entry.place].scope();
        nearest(places[place].scope(), &found, scope, |_| true).into_iter().copied().collect()
    }

    /// Those that `reference` may name, if the holes on either side were filled.
    pub fn possible(&self, reference: Reference<'_>) -> Vec<Entry<'a>> {
        let name = reference.name();
        let mut all = self.open.clone();
        if is_open(name) && reference.crosses_scopes() {
            let resource = Arn::parse(reference.text).map_or("", |arn| arn.resource);
            all.extend(self.starting_with(fixed_start(resource)));
        }
        all.retain(|entry| {
            Some(entry.identity.kind) == reference.kind
                && same_text(name, &entry.identity.name) != Truth::No
        });
        all
    }

    /// Those whose ARNs a pattern may match, each with whether it surely does.
    pub fn matching(&self, pattern: &ArnPattern) -> Vec<(Entry<'a>, Truth)> {
        let first = pattern.field(Field::Resource).and_then(|glob| glob.tokens().first());
        let near = self.starting_with(fixed_start(first.and_then(Token::text).unwrap_or("")));
        let tested = near.map(|entry| {
            let arn = &entry.identity.arn;
            (entry, pattern.matches(arn, Arn::parse(arn).as_ref(), &|_| None))
        });
        tested.filter(|(_, matches)| *matches != Truth::No).collect()
    }

    fn starting_with<'s>(&'s self, start: &'s str) -> impl Iterator<Item = Entry<'a>> + 's {
        use std::ops::Bound::{Included, Unbounded};
        let from = self.by_resource.range::<str, _>((Included(start), Unbounded));
        let near = from.take_while(move |(resource, _)| resource.starts_with(start));
        near.flat_map(|(_, entries)| entries).copied()
    }
}

/// Whether it has a hole that somebody could have written out.
pub fn is_open(text: &str) -> bool {
    hole::any_in(text) && hole::all_in(text).any(|hole| hole.kind != hole::Kind::Generated)
}

/// The text before the first hole.
pub fn fixed_start(text: &str) -> &str {
    match hole::pieces(text).next() {
        Some(Piece::Literal(start)) => start,
        _ => "",
    }
}
