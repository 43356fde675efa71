//! A change to what is switched off gives no access today, and will give it unreviewed when it is on.

use super::side::Side;
use super::{Comparison, Undecided};
use crate::iam::sets::{Direction, ProofGap};
use crate::project::Environment;

pub fn report(old: &Side, new: &Side, comparison: &mut Comparison) {
    if new.switched_off.is_empty() {
        return;
    }
    let place = |side: &Side, environment: &Environment| {
        let scope = if environment.configured.is_some() {
            ""
        } else {
            side.relative(&environment.inventory.scope)
        };
        (environment.name().to_owned(), scope.to_owned())
    };
    let counterpart = |now: &Environment| {
        old.switched_off
            .iter()
            .chain(&old.environments)
            .find(|then| place(old, then) == place(new, now))
            .cloned()
    };
    let as_if_on = |side: &Side, environments| Side {
        environments,
        prefix: side.prefix.clone(),
        is_one_file: side.is_one_file,
        ..Side::default()
    };
    let before = as_if_on(old, new.switched_off.iter().filter_map(counterpart).collect());
    let switched_on =
        Comparison::between(&before, &as_if_on(new, new.switched_off.clone()), Vec::new());
    for change in
        switched_on.changes.into_iter().filter(|change| change.direction == Direction::Gained)
    {
        let source = change.grant.map(|grant| grant.source);
        let is_told = comparison.changes.iter().any(|told| {
            told.subject == change.subject
                && told.grant.as_ref().map(|grant| &grant.source) == source.as_ref()
        });
        if !is_told {
            let doubt = ProofGap::new("it is switched off here, and gains this where it is on");
            let (subject, direction) = (Some(change.subject), Some(change.direction));
            comparison.leave_undecided(Undecided {
                subject,
                direction,
                actions: change.actions,
                source,
                doubt,
            });
        }
    }
}
