//! Whose policies an edit changes, which is what `fix` asks of `diff`.

use super::side::Side;
use super::subject::Compared;
use super::{finder, pairing, unknowns};
use crate::input::inventory::Identity;
use crate::project::{Environment, Project};

/// An identity whose policies read differently after an edit.
pub struct Touched {
    pub identity: Identity,
    /// Its permissions are as they were, and who may assume it is not.
    pub is_in_trust: bool,
}

/// Compares every identity of two readings of one project, but for those that are `exempt`.
pub fn touched(
    readings: [Project; 2],
    exempt: &dyn Fn(&Environment, &Identity) -> bool,
) -> Vec<Touched> {
    let [old, new] = readings.map(|Project { mut environments, switched_off, .. }| {
        environments.extend(switched_off);
        Side { environments, ..Side::default() }
    });
    let subjects = Compared::all_in([&old, &new]);
    let pairs = pairing::pairs([&subjects[0], &subjects[1]], [false; 2]);
    let touched = |pair: pairing::Pair<'_, '_>| {
        let subject = pair[1]?;
        let identity = subject.identity.filter(|it| !exempt(subject.environment, it))?;
        let is_shared = unknowns::shared(pair);
        let policies = pair.map(|it| it.map(|it| it.policies.clone()).unwrap_or_default());
        let trusts = pair.map(|it| Vec::from_iter(it.and_then(|it| it.identity?.trust.as_ref())));
        let is_in_trust = finder::are_alike(policies, &is_shared);
        (!is_in_trust || !finder::are_alike(trusts, &is_shared))
            .then(|| Touched { identity: identity.clone(), is_in_trust })
    };
    pairs.into_iter().filter_map(touched).collect()
}
