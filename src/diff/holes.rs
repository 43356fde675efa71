//! Makes two sides agree on what they leave open, where their formats spell it differently.

use std::collections::{BTreeMap, BTreeSet};

use super::side::Side;
use crate::input::inventory::Cluster;
use crate::input::{Options, naming};
use crate::text::hole::{self, Hole, Kind};
use crate::text::{Assumption, Flag, Located, distinct};

/// What to read a side again with, and what that takes for granted.
pub struct Alignment {
    pub options: Options,
    pub assumptions: Vec<Assumption>,
}

/// For the old side and the new. One with no assumptions needs no second reading.
pub fn align(sides: [&Side; 2], options: [&Options; 2]) -> [Alignment; 2] {
    let [old, new] = sides;
    let mut alignments =
        [(old, new, options[0]), (new, old, options[1])].map(|(side, other, options)| {
            let mut assumptions = Vec::new();
            let mut adopt = |flag: Flag, open: String, field: Field| {
                let what = flag.name().to_owned();
                let value = stated_only_by(other, side, &open, field)?;
                assumptions.push(flag.overrides(format!(
                    "the {what} is `{value}` on both sides, as one of them says"
                )));
                Some(value)
            };
            let region = adopt(Flag::Region, hole::region(), |cluster| &cluster.region)
                .or(options.region.clone());
            let account = adopt(Flag::Account, hole::account(), |cluster| &cluster.account)
                .or(options.account.clone());
            Alignment { options: Options { region, account, ..options.clone() }, assumptions }
        });
    let Alignment { options, assumptions } = &mut alignments[0];
    for hole in holes(old) {
        let (name, moved) = (hole.name(), new.moved(&hole.name()));
        if moved != name {
            assumptions.push(format!("`{name}` is now `{moved}`, as a `moved` block says").into());
            options.filled.push((name, hole::new(hole.kind, &moved)));
        }
    }
    for (old, new) in counterparts(old, new) {
        assumptions
            .push(Flag::Var.overrides(format!("the old `{}` is the new `{}`", old.text, new.text)));
        options.filled.push((old.name(), new.text.to_owned()));
    }
    alignments
}

type Field = fn(&Cluster) -> &Option<Located<String>>;

/// The one value that `stating` deploys to, such as a provider's region, if `silent` leaves it `open`.
fn stated_only_by(stating: &Side, silent: &Side, open: &str, field: Field) -> Option<String> {
    let values = |side: &Side| {
        let stated = side.environments.iter().flat_map(|part| field(&part.inventory.cluster));
        distinct(stated.map(|it| it.value.clone()).filter(|value| !hole::any_in(value)))
    };
    let has_hole = |side| holes(side).iter().any(|hole| hole.text == open);
    let [value] = <[String; 1]>::try_from(values(stating)).ok()?;
    (values(silent).is_empty() && has_hole(silent) && !has_hole(stating)).then_some(value)
}

fn holes(side: &Side) -> BTreeSet<Hole<'_>> {
    side.environments.iter().flat_map(|environment| environment.inventory.holes()).collect()
}

/// Each hole that only `old` has, with the one hole of `new` that it stands for: `ClusterName` and
/// `var.cluster_name`.
fn counterparts<'a>(old: &'a Side, new: &'a Side) -> Vec<(Hole<'a>, Hole<'a>)> {
    let (olds, news) = (holes(old), holes(new));
    let (only_old, only_new) =
        (by_meaning(olds.difference(&news)), by_meaning(news.difference(&olds)));
    let pairs = only_old.iter().filter_map(|(meaning, olds)| {
        match (&olds[..], &only_new.get(meaning)?[..]) {
            ([old], [new]) if !(is_variable(old) && is_variable(new)) => Some((*old, *new)),
            _ => None,
        }
    });
    pairs.collect()
}

fn is_variable(hole: &Hole<'_>) -> bool {
    hole.name().starts_with("var.")
}

/// Only inputs are paired. What a resource gives, such as `aws_s3_bucket.a.id`, is its own.
fn by_meaning<'h, 'a: 'h>(
    holes: impl Iterator<Item = &'h Hole<'a>>,
) -> BTreeMap<String, Vec<Hole<'a>>> {
    let mut meanings: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for hole in holes.filter(|hole| hole.kind != Kind::Generated) {
        let name = hole.name();
        let name = name.strip_prefix("var.").unwrap_or(&name);
        if name.chars().all(|c| c.is_alphanumeric() || "_-".contains(c)) {
            let meaning = if naming::is_cluster_name(name) { "cluster" } else { name };
            meanings.entry(naming::plain(meaning)).or_default().push(*hole);
        }
    }
    meanings
}
