//! Makes inputs that belong together agree on the cluster's name, the region and the account.

use std::collections::{BTreeSet, HashMap};
use std::path::Path;

use super::loaded::{Reread, Unit};
use crate::iam::policy::Arn;
use crate::input::inventory::{self, Inventory, Reference};
use crate::input::{Options, naming};
use crate::text::{Flag, Located, hole, parallel};

/// How one unit spells the cluster's name, and what it leaves open.
struct Spelling {
    names: BTreeSet<String>,
    holes: BTreeSet<String>,
    open_region: bool,
    open_account: bool,
}

pub fn changes(units: &[Unit], options: &Options, together: bool) -> Vec<Reread> {
    if units.len() < 2 && options.cluster.is_none() {
        return Vec::new();
    }
    let spellings = parallel::map(units, 64, |unit| Spelling::of(&unit.contents.inventory));
    let names: BTreeSet<_> = spellings.iter().flat_map(|spelling| &spelling.names).collect();
    let groups = if together && names.len() < 2 {
        vec![Vec::from_iter(0..units.len())]
    } else {
        inventory::connected(units.len(), neighbours(units, &spellings))
    };
    let changes = groups
        .iter()
        .flat_map(|group| Group { units, spellings: &spellings, members: group }.changes(options));
    changes
        .filter(|change| {
            !change.filled.is_empty() || change.region.is_some() || change.account.is_some()
        })
        .collect()
}

/// The pairs of units that are in one scope, or that would join if they spelt the cluster alike.
fn neighbours(units: &[Unit], spellings: &[Spelling]) -> Vec<(usize, usize)> {
    let key = |reference: Reference<'_>, spelling: &Spelling| {
        let spelt = spelling.holes.iter().chain(&spelling.names);
        (
            reference.kind,
            spelt.fold(reference.name().to_owned(), |name, cluster| name.replace(cluster, "\0")),
        )
    };
    let (mut pairs, mut first_of_scope) = (Vec::new(), HashMap::new());
    let mut definers: HashMap<_, Vec<usize>> = HashMap::new();
    for (position, (unit, spelling)) in units.iter().zip(spellings).enumerate() {
        pairs.push((
            position,
            *first_of_scope.entry(&unit.contents.inventory.scope).or_insert(position),
        ));
        for (_, defined) in
            unit.contents.inventory.definitions().filter(|(_, defined)| defined.crosses_scopes())
        {
            definers.entry(key(defined, spelling)).or_default().push(position);
        }
    }
    let scope = |unit: &usize| units[*unit].contents.inventory.scope.as_str();
    definers.values_mut().for_each(|definers| definers.sort_by_key(|unit| Path::new(scope(unit))));
    for (position, (unit, spelling)) in units.iter().zip(spellings).enumerate() {
        let found = unit
            .contents
            .inventory
            .references()
            .filter_map(|reference| definers.get(&key(reference, spelling)));
        for definers in found {
            let agrees = |other: &usize| {
                let theirs = &spellings[*other].names;
                theirs.is_empty()
                    || spelling.names.is_empty()
                    || !theirs.is_disjoint(&spelling.names)
            };
            let nearest = inventory::nearest(scope(&position), definers, scope, agrees);
            pairs.extend(nearest.into_iter().map(|&other| (position, other)));
        }
    }
    pairs
}

struct Group<'a> {
    units: &'a [Unit],
    spellings: &'a [Spelling],
    members: &'a [usize],
}

impl<'a> Group<'a> {
    fn changes(&self, options: &Options) -> Vec<Reread> {
        let cluster = self.cluster();
        let region = self.only(|inventory| inventory.cluster.region.as_ref());
        let account = self.only(|inventory| inventory.cluster.account.as_ref());
        let change = |&unit: &usize| {
            let (spelling, mut change) = (&self.spellings[unit], Reread::of(unit));
            let name_of =
                |hole: &String| hole::whole(hole).map(|hole| hole.name()).unwrap_or_default();
            if let Some(given) = &options.cluster {
                change.filled =
                    spelling.holes.iter().map(|hole| (name_of(hole), given.clone())).collect();
            } else if let Some(((value, source), hole)) =
                cluster.zip(spelling.only_hole()).filter(|((value, _), hole)| value != hole)
            {
                change.filled.push((name_of(hole), value.clone()));
                change.assumptions.push(Flag::Cluster.overrides(format!(
                    "`{hole}` is the cluster that {source} calls `{value}`",
                    source = self.describe(source)
                )));
            }
            let mut adopt =
                |flag: Flag, found: Option<&Located<String>>| {
                    let what = flag.name().to_owned();
                    let Located { value, span } = found?;
                    change.assumptions.push(flag.overrides(format!(
                        "the {what} is `{value}`, as in `{}`",
                        span.file().name()
                    )));
                    Some(value.clone())
                };
            let region = adopt(
                Flag::Region,
                region.filter(|_| spelling.open_region && options.region.is_none()),
            );
            let account = adopt(
                Flag::Account,
                account.filter(|_| spelling.open_account && options.account.is_none()),
            );
            Reread { region, account, ..change }
        };
        self.members.iter().map(change).collect()
    }

    /// The one name that the members have for the cluster, else the first hole; and who has it.
    fn cluster(&self) -> Option<(&'a String, usize)> {
        let spellings = || self.members.iter().map(|&unit| (&self.spellings[unit], unit));
        let mut names = spellings()
            .flat_map(|(spelling, unit)| spelling.names.iter().map(move |name| (name, unit)));
        match names.next() {
            Some(first) => names.all(|(name, _)| name == first.0).then_some(first),
            None => spellings().find_map(|(spelling, unit)| Some((spelling.only_hole()?, unit))),
        }
    }

    /// The value of a field, if all the members that have one agree.
    fn only(
        &self,
        field: impl Fn(&'a Inventory) -> Option<&'a Located<String>>,
    ) -> Option<&'a Located<String>> {
        let values =
            self.members.iter().filter_map(|&unit| field(&self.units[unit].contents.inventory));
        let mut values = values.filter(|found| !hole::any_in(&found.value));
        let first = values.next()?;
        values.all(|other| other.value == first.value).then_some(first)
    }

    fn describe(&self, unit: usize) -> String {
        format!("`{}`", self.units[unit].input.source.path().display())
    }
}

impl Spelling {
    fn of(inventory: &Inventory) -> Self {
        let mut used: BTreeSet<&str> =
            inventory.cluster.name.iter().map(|name| &*name.value).collect();
        let policies = inventory.all_policies().filter(|named| !named.aws_managed);
        for statement in policies.flat_map(|named| &named.policy.statements) {
            let resources = statement.resources.iter().flat_map(|clause| &clause.items);
            used.extend(resources.filter_map(|item| cluster_of_arn(&item.text)));
            for condition in &statement.conditions {
                used.extend(
                    condition.key.split_once("kubernetes.io/cluster/").map(|(_, name)| name),
                );
                let names_cluster =
                    ["eks:eks-cluster-name", "eks:cluster-name", "karpenter.sh/discovery"]
                        .iter()
                        .any(|tag| condition.lookup.ends_with(tag));
                used.extend(
                    condition.values.iter().filter(|_| names_cluster).map(|value| &*value.text),
                );
            }
        }
        let all = inventory.holes();
        let mut holes: BTreeSet<_> = used.iter().filter_map(|text| hole::whole(text)).collect();
        if holes.is_empty() {
            holes.extend(all.iter().filter(|hole| naming::is_cluster_name(&hole.name())));
        }
        let is_name = |text: &&str| {
            !text.is_empty() && !hole::any_in(text) && !text.contains(['*', '?', '$'])
        };
        Self {
            names: used.into_iter().filter(is_name).map(str::to_owned).collect(),
            holes: holes.iter().map(|hole| hole.text.to_owned()).collect(),
            open_region: all.iter().any(|hole| hole.text == hole::region()),
            open_account: all.iter().any(|hole| hole.text == hole::account()),
        }
    }

    /// A unit that spells the name in several ways may mean several clusters, or be mistaken.
    fn only_hole(&self) -> Option<&String> {
        self.holes.first().filter(|_| self.holes.len() == 1 && self.names.is_empty())
    }
}

fn cluster_of_arn(text: &str) -> Option<&str> {
    Arn::parse(text).filter(|arn| arn.service == "eks")?.resource.strip_prefix("cluster/")
}
