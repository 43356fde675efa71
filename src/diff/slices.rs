//! Splits a long comparison into parts that no request spans, so that its cost stays linear.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use crate::iam::eval::Layers;
use crate::iam::policy::{Arn, Effect, Statement};
use crate::input::inventory::connected;
use crate::text::hole::{self, Kind};

/// With fewer statements, one question costs less than several.
const SLICED_FROM: usize = 64;

/// Where a statement is: its side, its policy's place among that side's, and its own in that.
type Place = (usize, usize, usize);

/// Each part has every policy, with only some statements. `None` if the layers are best left whole.
pub fn slices(sides: &[Layers; 2]) -> Option<Vec<[Layers; 2]>> {
    let mut statements: Vec<(Place, &Statement)> = Vec::new();
    for (side, layers) in sides.iter().enumerate() {
        for (policy, document) in layers.policies().enumerate() {
            let each = document.statements.iter().enumerate();
            statements.extend(each.map(|(position, own)| ((side, policy, position), own)));
        }
    }
    if statements.len() < SLICED_FROM
        || !sides.iter().flat_map(Layers::policies).all(|x| x.is_flat())
    {
        return None;
    }
    let pairs = overlapping(&statements)?.into_iter().chain(versions(&statements));
    let groups = connected(statements.len(), pairs);
    let slice = |group: &Vec<usize>| {
        let mut kept: HashMap<_, Vec<_>> = HashMap::new();
        for ((side, policy, position), _) in group.iter().map(|&member| statements[member]) {
            kept.entry((side, policy)).or_default().push(position);
        }
        [0, 1].map(|side| with_only(&sides[side], &mut |policy| kept.remove(&(side, policy))))
    };
    (groups.len() > 1).then(|| groups.iter().map(slice).collect())
}

/// `kept` is asked in the order of [`Layers::policies`].
fn with_only(layers: &Layers, kept: &mut dyn FnMut(usize) -> Option<Vec<usize>>) -> Layers {
    let mut part = layers.clone();
    for (position, policy) in part.policies_mut().enumerate() {
        *policy = Arc::new(policy.part(kept(position).unwrap_or_default()));
    }
    part
}

/// Enough pairs to connect the statements that one request could match. `None` if one could match any.
fn overlapping(statements: &[(Place, &Statement)]) -> Option<Vec<(usize, usize)>> {
    let mut by_service: BTreeMap<String, Vec<(&str, usize)>> = BTreeMap::new();
    for (number, (_, statement)) in statements.iter().enumerate() {
        let actions =
            statement.actions.as_ref().filter(|x| !x.negated && statement.gap.is_none())?;
        let starts = name_starts(statement).unwrap_or_else(|| vec![""]);
        for action in &actions.items {
            let (service, _) = action.text.split_once(':').filter(|_| action.gap.is_none())?;
            if service.contains(['*', '?']) || hole::any_in(service) {
                return None;
            }
            let listed = by_service.entry(service.to_lowercase()).or_default();
            listed.extend(starts.iter().map(|start| (*start, number)));
        }
    }
    let mut pairs = Vec::new();
    for mut starts in by_service.into_values() {
        starts.sort_unstable();
        let mut shortest: Option<(&str, usize)> = None;
        for (start, number) in starts {
            match shortest.filter(|(other, _)| start.starts_with(other)) {
                Some((_, other)) => pairs.push((other, number)),
                None => shortest = Some((start, number)),
            }
        }
    }
    Some(pairs)
}

/// The text that the last field of each resource surely starts with.
fn name_starts(statement: &Statement) -> Option<Vec<&str>> {
    let resources = statement.resources.as_ref().filter(|clause| !clause.negated)?;
    let starts = resources.items.iter().map(|entry| {
        let arn = Arn::parse(&entry.text).filter(|_| entry.gap.is_none())?;
        let before = entry.text.strip_suffix(arn.resource)?;
        // These could stand for a colon, and so move the fields.
        let may_shift = hole::all_in(before)
            .any(|hole| matches!(hole.kind, Kind::Arn | Kind::Text))
            || before.contains('$')
            || (before.contains('*') && statement.effect != Some(Effect::Allow));
        let is_open = |next: char| "*?$".contains(next) || hole::is_part(next);
        arn.resource.split(is_open).next().filter(|_| !may_shift)
    });
    starts.collect()
}

/// The old and the new version of a statement stay together, so that a report can point at both.
fn versions(statements: &[(Place, &Statement)]) -> Vec<(usize, usize)> {
    let old_count = statements.iter().filter(|((side, ..), _)| *side == 0).count();
    let is_aligned = old_count * 2 == statements.len();
    let (mut first, mut pairs) = (HashMap::new(), Vec::new());
    for (number, ((_, policy, position), statement)) in statements.iter().enumerate() {
        let key = match statement.sid() {
            Some(sid) => (*policy, Ok(sid)),
            None if is_aligned => (*policy, Err(position)),
            None => continue,
        };
        pairs.push((number, *first.entry(key).or_insert(number)));
    }
    pairs
}
