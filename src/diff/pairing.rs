//! Which subject on one side is which on the other.

use std::collections::{BTreeSet, HashMap};
use std::hash::Hash;

use super::subject::{Class, Compared};
use crate::iam::sets;
use crate::text::hole;

/// The share of its actions and principals that a subject keeps to count as renamed.
const LIKENESS: f64 = 0.6;

/// The old and the new version. One is missing if it was added or removed.
pub type Pair<'s, 'a> = [Option<&'s Compared<'a>>; 2];

type Key = fn(&Compared<'_>) -> Option<Vec<String>>;

/// The surest way to recognise a subject first.
const KEYS: [Key; 5] = [
    |subject| {
        Some(vec![
            subject.place.clone(),
            subject.real_name()?,
            subject.address.clone().unwrap_or_default(),
        ])
    },
    |subject| (subject.class == Class::Unattached).then(|| vec![subject.place.clone()]),
    |subject| Some(vec![subject.place.clone(), subject.real_name()?]),
    |subject| Some(vec![subject.place.clone(), subject.address.clone()?]),
    |subject| Some(vec![subject.real_name()?]),
];

/// `is_one_file` says which sides the user named as one file, whose content then belongs with the other side's.
pub fn pairs<'s, 'a>(sides: [&'s [Compared<'a>]; 2], is_one_file: [bool; 2]) -> Vec<Pair<'s, 'a>> {
    let mut pairing = Pairing { left: sides.map(|side| side.iter().collect()), pairs: Vec::new() };
    for key in KEYS {
        pairing.by_key(key);
    }
    pairing.by_key(content);
    // Two formats name what they generate differently, so there likeness is all that there is.
    let may_be_same = |old: &Compared<'_>, new: &Compared<'_>| {
        let is_generated = [old, new]
            .iter()
            .any(|subject| subject.real_name().is_none_or(|name| hole::any_in(&name)));
        old.class == new.class
            && (!is_named_by_aws(old)
                || !is_named_by_aws(new)
                || (is_generated && is_one_file.contains(&true)))
    };
    pairing.by_likeness(may_be_same, LIKENESS);
    if is_one_file.contains(&true) {
        // A template often leaves to the user the role that a module creates.
        let grants = |subject: &Compared<'_>| {
            matches!(subject.class, Class::Unattached | Class::Identity(_))
        };
        pairing.by_likeness(
            |old, new| old.class != new.class && grants(old) && grants(new),
            LIKENESS / 2.0,
        );
    }
    if is_one_file == [true; 2] {
        let is_only = |subject: &Compared<'_>, side: &[Compared<'_>]| {
            side.iter().filter(|other| other.class == subject.class).count() == 1
        };
        pairing.by_likeness(
            |old, new| may_be_same(old, new) && is_only(old, sides[0]) && is_only(new, sides[1]),
            0.0,
        );
        let stands_for = |policy: &Compared<'_>, side: &[Compared<'_>], other: &Compared<'_>| {
            let is_bare = side.len() == 1 && policy.address().is_none();
            is_bare
                && policy.class == Class::Unattached
                && matches!(other.class, Class::Identity(_))
        };
        pairing.by_likeness(
            |old, new| stands_for(old, sides[0], new) || stands_for(new, sides[1], old),
            0.0,
        );
    }
    let Pairing { left: [removed, added], mut pairs } = pairing;
    pairs.extend(added.into_iter().map(|new| [None, Some(new)]));
    pairs.extend(removed.into_iter().map(|old| [Some(old), None]));
    pairs
}

/// A role or a resource is the one that its name or address says, whatever its policies are like.
fn is_named_by_aws(subject: &Compared<'_>) -> bool {
    subject.identity.is_some() || subject.resource.is_some() || subject.target.is_some()
}

fn content(subject: &Compared<'_>) -> Option<BTreeSet<sets::Fingerprint>> {
    if is_named_by_aws(subject) {
        return None;
    }
    let texts = subject.every_policy().map(|named| sets::fingerprint(&named.policy, &|_| true));
    Some(texts.collect())
}

struct Pairing<'s, 'a> {
    left: [Vec<&'s Compared<'a>>; 2],
    pairs: Vec<Pair<'s, 'a>>,
}

impl Pairing<'_, '_> {
    /// Subjects that share a key pair off in their order.
    fn by_key<K: Eq + Hash>(&mut self, key: fn(&Compared<'_>) -> Option<K>) {
        if self.left.iter().any(Vec::is_empty) {
            return;
        }
        let mut olds: HashMap<_, Vec<usize>> = HashMap::new();
        for (position, old) in self.left[0].iter().enumerate().rev() {
            if let Some(key) = key(old) {
                olds.entry((old.class, key)).or_default().push(position);
            }
        }
        let matches = self.left[1].iter().enumerate().filter_map(|(position, new)| {
            let alike = olds.get_mut(&(new.class, key(new)?))?;
            let is_in_its_account = |old: &usize| {
                self.left[0][*old]
                    .account()
                    .zip(new.account())
                    .is_none_or(|(one, other)| one == other)
            };
            Some([alike.remove(alike.iter().rposition(is_in_its_account)?), position])
        });
        self.take(matches.collect());
    }

    /// Pairs the most alike first.
    fn by_likeness(&mut self, may_pair: impl Fn(&Compared<'_>, &Compared<'_>) -> bool, least: f64) {
        if self.left.iter().any(Vec::is_empty) {
            return;
        }
        let [olds, news] = self
            .left
            .each_ref()
            .map(|side| side.iter().map(|each| each.features()).collect::<Vec<_>>());
        let mut scored = Vec::new();
        for (old, old_features) in olds.iter().enumerate() {
            for (new, new_features) in news.iter().enumerate() {
                if may_pair(self.left[0][old], self.left[1][new]) {
                    let shared = old_features.intersection(new_features).count();
                    let all = old_features.len() + new_features.len() - shared;
                    let likeness = shared as f64 / all.max(1) as f64;
                    scored.extend((likeness >= least).then_some((likeness, [old, new])));
                }
            }
        }
        scored.sort_by(|(left, _), (right, _)| right.total_cmp(left));
        let (mut matches, mut is_taken) =
            (Vec::new(), [&olds, &news].map(|it| vec![false; it.len()]));
        for (_, [old, new]) in scored {
            if !is_taken[0][old] && !is_taken[1][new] {
                (is_taken[0][old], is_taken[1][new]) = (true, true);
                matches.push([old, new]);
            }
        }
        self.take(matches);
    }

    fn take(&mut self, matches: Vec<[usize; 2]>) {
        let mut left =
            self.left.each_mut().map(|side| side.drain(..).map(Some).collect::<Vec<_>>());
        self.pairs.extend(
            matches.into_iter().map(|[old, new]| [left[0][old].take(), left[1][new].take()]),
        );
        self.left = left.map(|side| side.into_iter().flatten().collect());
    }
}
