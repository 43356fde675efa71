//! Pairs the holes that two formats spell differently: `ClusterName` and `var.cluster_name`.

use std::collections::{BTreeMap, BTreeSet};

use super::side::Side;
use crate::load::naming;
use crate::source::hole::{Hole, Kind};

/// Each hole that only `old` has, by name, with the one hole of `new` that it stands for.
pub fn counterparts(old: &Side, new: &Side) -> Vec<(String, String)> {
    let [olds, news] = [old, new].map(|side| {
        side.parts.iter().flat_map(|part| part.inventory.holes()).collect::<BTreeSet<_>>()
    });
    let (only_old, only_new) =
        (by_meaning(olds.difference(&news)), by_meaning(news.difference(&olds)));
    let pairs = only_old.iter().filter_map(|(meaning, olds)| {
        match (&olds[..], &only_new.get(meaning)?[..]) {
            ([old], [new]) if is_variable(old) != is_variable(new) || !is_variable(old) => {
                Some((old.name(), new.text.to_owned()))
            }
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
