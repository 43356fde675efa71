//! Who gains access by an edit, which is what `fix` asks of `diff`.

use super::side::Side;
use super::subject::Compared;
use super::{finder, pairing};
use crate::iam::sets::Direction;
use crate::input::inventory::Identity;
use crate::project::{Environment, Project};

/// An identity that can do more after an edit, or may.
pub struct Gain {
    pub identity: Identity,
    /// It is no permission of its own that grew, but who may assume it.
    pub is_in_trust: bool,
}

/// Compares every identity of two readings of one project, but for those that are `exempt`.
pub fn gains(
    readings: [Project; 2],
    exempt: &dyn Fn(&Environment, &Identity) -> bool,
) -> Vec<Gain> {
    let [old, new] = readings.map(|Project { mut environments, switched_off, .. }| {
        environments.extend(switched_off);
        Side { environments, ..Side::default() }
    });
    let subjects = [Compared::all_in(&old, &new), Compared::all_in(&new, &old)];
    let pairs = pairing::pairs([&subjects[0], &subjects[1]], [false; 2]);
    let gain = |pair: pairing::Pair<'_, '_>| {
        let subject = pair[1]?;
        let identity = subject.identity.filter(|it| !exempt(subject.environment, it))?;
        let changes = finder::between(pair, [&old, &new]);
        let gained: Vec<_> =
            changes.found.iter().filter(|it| it.direction == Direction::Gained).collect();
        let may_gain = changes.undecided.iter().any(|it| it.direction != Some(Direction::Lost));
        let is_in_trust = !may_gain && gained.iter().all(|it| !it.principals.is_empty());
        (may_gain || !gained.is_empty()).then(|| Gain { identity: identity.clone(), is_in_trust })
    };
    pairs.into_iter().filter_map(gain).collect()
}
