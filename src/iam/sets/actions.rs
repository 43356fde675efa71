//! Divides all actions, those that AWS has yet to invent included, into classes that every
//! statement treats alike.

use std::cell::OnceCell;
use std::collections::{BTreeMap, BTreeSet};

use super::budget::{Budget, Exhausted};
use super::pattern::{Pattern, Reading};
use super::strings::UNNAMED;
use super::value::{self, Origin, Predicate, Shape};
use crate::iam::catalog;
use crate::iam::policy::{Glob, Item, Statement, Token, Truth};
use crate::text::hole;

/// Actions that most readers know, for an example of "any action".
pub const FAMILIAR: [&str; 8] = [
    "iam:PassRole",
    "iam:AttachRolePolicy",
    "sts:AssumeRole",
    "s3:PutBucketPolicy",
    "s3:PutObject",
    "ec2:TerminateInstances",
    "lambda:UpdateFunctionCode",
    "dynamodb:DeleteTable",
];

/// Sorts the actions that matter most to a reviewer first.
pub fn weight(action: &str) -> impl Ord + use<> {
    let access = catalog::action(action).map(catalog::Action::access);
    let familiar = FAMILIAR.iter().position(|known| *known == action).unwrap_or(FAMILIAR.len());
    let is = |level: fn(catalog::Access) -> bool| access.is_some_and(level);
    (action != FAMILIAR[0], !is(|a| a.permissions), !is(|a| a.write), familiar, access.is_none())
}

/// The evaluator has rules of its own for many actions of these services, and for these actions.
const SPECIAL_SERVICES: [&str; 2] = ["kms", "sts"];
const SPECIAL_ACTIONS: [&str; 2] = ["iam:PassRole", "s3:ListAllMyBuckets"];
const SPECIAL_PREFIX: &str = "sts:assumerole*";

/// A statement that lists an action: surely, or through the entry with a hole or gap at this position.
pub type Listing = (usize, Option<usize>);

/// Actions of one service that the same statements list.
pub struct Class {
    pub listings: Vec<Listing>,
    /// Members that are spelt out.
    named: Vec<String>,
    /// A made-up member, if there are others.
    unnamed: Option<String>,
}

/// What statements say about the actions of one service.
#[derive(Default)]
struct Service<'a> {
    /// By the name in lower case.
    named: BTreeMap<String, (&'a str, Vec<Listing>)>,
    patterns: Vec<(Glob, Listing, &'a str)>,
    catalogued: OnceCell<Vec<(&'static str, Vec<Listing>)>>,
}

#[derive(Default)]
pub struct Actions<'a> {
    /// The empty prefix stands for every service that is not here.
    services: BTreeMap<String, Service<'a>>,
    /// The listings of `*`.
    everywhere: Vec<Listing>,
    /// Statements that may apply to an action that they do not list.
    pub unlisted: Vec<usize>,
}

impl<'a> Actions<'a> {
    /// The services in `apart` are never put together with others.
    pub fn new(statements: impl Iterator<Item = &'a Statement>, apart: &BTreeSet<&str>) -> Self {
        let mut actions = Self::default();
        for (number, statement) in statements.enumerate() {
            if statement.actions.as_ref().is_none_or(|clause| clause.negated) {
                actions.unlisted.push(number);
            }
            for (position, item) in statement.actions.iter().flat_map(|c| &c.items).enumerate() {
                actions.add(item, number, position);
            }
        }
        let is_open = !actions.everywhere.is_empty() || !actions.unlisted.is_empty();
        let always = ["", "iam", "s3"].iter().chain(&SPECIAL_SERVICES).chain(apart);
        for prefix in always.filter(|_| is_open) {
            actions.services.entry((*prefix).to_owned()).or_default();
        }
        for (prefix, service) in &mut actions.services {
            if is_open || !service.patterns.is_empty() {
                service.name_special_actions(prefix);
            }
        }
        actions
    }

    fn add(&mut self, item: &'a Item<Glob>, number: usize, position: usize) {
        // No request can name such an action.
        if item.gap.is_none() && (item.text.contains(' ') || item.text.ends_with(':')) {
            return;
        }
        let glob = match item.pattern.has_holes() {
            true => Glob::new(&hole::fill(&item.text, |_| Some("*".into())).to_ascii_lowercase()),
            false => item.pattern.clone(),
        };
        let prefix = prefix_of(&glob).map(str::to_owned);
        let is_sure = item.gap.is_none() && !item.pattern.has_holes();
        let is_sure = is_sure && (prefix.is_some() || glob.is_any());
        let listing = (number, (!is_sure).then_some(position));
        let Some(prefix) = prefix else { return self.everywhere.push(listing) };
        let service = self.services.entry(prefix).or_default();
        match glob.as_literal() {
            Some(name) => {
                let entry = service.named.entry(name.to_owned());
                entry.or_insert((&item.text, Vec::new())).1.push(listing);
            }
            None => service.patterns.push((glob, listing, &item.text)),
        }
    }

    /// The services in which statement `number` may apply.
    pub fn services_of(&self, number: usize) -> Vec<&str> {
        let is_it = |listing: &Listing| listing.0 == number;
        let anywhere = self.unlisted.contains(&number) || self.everywhere.iter().any(is_it);
        let services = self.services.iter().filter(|(_, service)| {
            anywhere
                || service.patterns.iter().any(|(_, listing, _)| is_it(listing))
                || service.named.values().any(|(_, listings)| listings.iter().any(is_it))
        });
        services.map(|(prefix, _)| prefix.as_str()).collect()
    }

    pub fn classes(&self, prefix: &str, budget: &Budget) -> Result<Vec<Class>, Exhausted> {
        let Some(service) = self.services.get(prefix) else { return Ok(Vec::new()) };
        let mut classes: BTreeMap<(Vec<Listing>, Option<String>), Class> = BTreeMap::new();
        let unnamed = service.unnamed(prefix, budget)?;
        let named = service.named.iter().map(|(name, (spelling, _))| (name, Some(*spelling)));
        for (name, spelling) in named.chain(unnamed.iter().map(|name| (name, None))) {
            let listings = self.listings(service, name);
            let stands_alone = SPECIAL_SERVICES.contains(&prefix)
                || SPECIAL_ACTIONS.iter().any(|special| special.eq_ignore_ascii_case(name));
            let class = classes
                .entry((listings.clone(), stands_alone.then(|| name.clone())))
                .or_insert(Class { listings, named: Vec::new(), unnamed: None });
            match spelling {
                Some(spelling) => class.named.push(spelling.to_owned()),
                None => class.unnamed = Some(name.clone()),
            }
        }
        let mut classes: Vec<_> = classes.into_values().collect();
        // Many of these are alike after all, and then the first gives the example.
        if SPECIAL_SERVICES.contains(&prefix) {
            classes.sort_by_cached_key(|class| (class.named.is_empty(), weight(class.specimen())));
        }
        Ok(classes)
    }

    fn listings(&self, service: &Service<'_>, name: &str) -> Vec<Listing> {
        let matching =
            service.patterns.iter().filter(|(glob, ..)| glob.matches(name) == Truth::Yes);
        let mut listings: Vec<_> = matching.map(|(_, listing, _)| *listing).collect();
        listings.extend(service.named.get(name).into_iter().flat_map(|(_, listings)| listings));
        listings.extend(&self.everywhere);
        listings.sort_unstable();
        listings.dedup();
        listings
    }

    /// What to call a class with no known member: the narrowest pattern that covers it.
    pub fn pattern_of(&self, prefix: &str, class: &Class) -> String {
        let patterns = self.services.get(prefix).into_iter().flat_map(|service| &service.patterns);
        let covering = patterns.filter(|(glob, ..)| glob.matches(class.specimen()) == Truth::Yes);
        let narrowest = covering.map(|(.., text)| *text).max_by_key(|text| text.len());
        narrowest.map_or_else(|| format!("{prefix}:*"), str::to_owned)
    }

    /// The members that the policies or the catalogue name. For other services, `service:*`.
    pub fn members(&self, prefix: &str, class: &Class) -> Vec<String> {
        if prefix.is_empty() {
            let others = catalog::services().iter().map(|service| service.prefix);
            let others = others.filter(|other| !self.services.contains_key(*other));
            return others.map(|other| format!("{other}:*")).collect();
        }
        let spelt = |name: &String| catalog::action(name).map_or(name.clone(), |a| a.name.into());
        let mut members: Vec<_> = class.named.iter().map(spelt).collect();
        if let Some(service) = self.services.get(prefix).filter(|_| class.unnamed.is_some()) {
            let catalogued = service.catalogued.get_or_init(|| {
                let actions = catalog::service(prefix).map_or(&[][..], |known| known.actions());
                let lower = actions.iter().map(|each| (each.name, each.name.to_ascii_lowercase()));
                let others = lower.filter(|(_, lower)| !service.named.contains_key(lower));
                others.map(|(name, lower)| (name, self.listings(service, &lower))).collect()
            });
            let alike = catalogued.iter().filter(|(_, listings)| *listings == class.listings);
            members.extend(alike.map(|(name, _)| (*name).to_owned()));
        }
        members
    }
}

impl Class {
    /// Any one member, to ask the evaluator about.
    pub fn specimen(&self) -> &str {
        self.named.first().or(self.unnamed.as_ref()).map_or("", String::as_str)
    }
}

impl Service<'_> {
    fn name_special_actions(&mut self, prefix: &str) {
        let whole = SPECIAL_SERVICES.contains(&prefix).then(|| catalog::service(prefix)).flatten();
        let whole = whole.into_iter().flat_map(|service| service.actions()).map(|each| each.name);
        let single =
            SPECIAL_ACTIONS.into_iter().filter(|name| name.split(':').next() == Some(prefix));
        for name in whole.chain(single) {
            self.named.entry(name.to_ascii_lowercase()).or_insert((name, Vec::new()));
        }
    }

    /// One made-up action for each way that the patterns can match a name that is not spelt out.
    fn unnamed(&self, prefix: &str, budget: &Budget) -> Result<Vec<String>, Exhausted> {
        let whole = Glob::new(&format!("{prefix}:*"));
        let special =
            Some(Glob::new(SPECIAL_PREFIX)).filter(|glob| prefix_of(glob) == Some(prefix));
        let mut groups: BTreeMap<Option<Listing>, Vec<&Glob>> = BTreeMap::new();
        groups.extend(special.iter().map(|glob| (None, vec![glob])));
        for (glob, listing, _) in &self.patterns {
            groups.entry(Some(*listing)).or_default().push(glob);
        }
        // Nearly all patterns are a prefix and `*`, and those need no search.
        let starts = groups.values().flatten().copied().chain([&whole]).map(|glob| {
            let [Token::Text(start), Token::Any] = glob.tokens() else { return None };
            Some(format!("{start}{UNNAMED}"))
        });
        if let Some(names) = starts.collect::<Option<BTreeSet<_>>>() {
            return Ok(names.into_iter().collect());
        }
        let named: Vec<_> = self.named.keys().map(|name| Glob::literal(name)).collect();
        let (whole, named) = (listed([&Glob::new(&format!("{prefix}:?*"))]), listed(&named));
        let groups: Vec<_> = groups.into_values().map(listed).collect();
        let mut pending = vec![(vec![(&whole, true), (&named, false)], groups.as_slice())];
        let mut names = Vec::new();
        while let Some((demands, groups)) = pending.pop() {
            match (value::text(&demands, budget)?, groups.split_first()) {
                (None, _) => {}
                (Some(name), None) => names.push(name),
                (Some(_), Some((group, rest))) => pending.extend(
                    [false, true].map(|is_in| ([&demands[..], &[(group, is_in)]].concat(), rest)),
                ),
            }
        }
        Ok(names)
    }
}

fn listed<'g>(globs: impl IntoIterator<Item = &'g Glob>) -> Predicate<'static> {
    let patterns = globs.into_iter().map(|glob| Pattern::text(glob, Reading::Exact));
    Predicate { shape: Shape::Listed(patterns.collect()), origin: Origin::Resources(Vec::new()) }
}

/// The one service that a pattern is about.
fn prefix_of(glob: &Glob) -> Option<&str> {
    let Token::Text(start) = glob.tokens().first()? else { return None };
    start.split_once(':').map(|(prefix, _)| prefix).filter(|prefix| !prefix.is_empty())
}
