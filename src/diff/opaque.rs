//! Changes to what cannot be seen into: look-ups, modules that were not read, and grants outside the model.

use std::collections::HashMap;

use super::side::Side;
use super::{Comparison, Undecided};
use crate::iam::sets::ProofGap;
use crate::input::inventory::{Opaque, OpaqueKind};

pub fn report(old: &Side, new: &Side, comparison: &mut Comparison) {
    let (mut before, after) = (by_address(old, new), by_address(new, new));
    let mut changed = Vec::new();
    for (key, now) in &after {
        match before.remove(key) {
            Some(then) if old.unlabelled(&then.arguments) == new.unlabelled(&now.arguments) => {}
            Some(_) if now.kind == OpaqueKind::Secret => changed.push((*now, "has another value")),
            Some(_) => changed.push((*now, "has other arguments")),
            // A look-up that comes or goes changes the policy that uses it, and a module is reported as unread.
            None if now.kind == OpaqueKind::Grant => changed.push((*now, "is new")),
            None => {}
        }
    }
    changed.extend(
        before
            .into_values()
            .filter(|then| then.kind == OpaqueKind::Grant)
            .map(|then| (then, "is gone")),
    );
    changed.sort_by_key(|(opaque, _)| (opaque.span.file().name(), &opaque.address));
    for (Opaque { kind, address, span, .. }, how) in changed {
        if comparison.has_undecided_at(span) {
            continue;
        }
        let why = match kind {
            OpaqueKind::Lookup => "so what it finds may differ",
            OpaqueKind::Secret => "which is secret",
            OpaqueKind::Module => "and was not read; `--fetch` reads public and git modules",
            OpaqueKind::Grant => "and what it gives or takes away is not compared",
        };
        // The place of a secret would show its default.
        let gap = ProofGap::new(format!("`{address}` {how}, {why}"));
        let gap = if *kind == OpaqueKind::Secret { gap } else { gap.at(span) };
        comparison.leave_undecided(Undecided::whole(None, gap));
    }
}

/// By environment, root and the address that it has on the new side.
fn by_address<'a>(side: &'a Side, new: &Side) -> HashMap<(String, String), &'a Opaque> {
    let mut found = HashMap::new();
    for environment in &side.environments {
        let parts = environment.inventory.parts.iter().map(|part| &*part.inventory);
        let whole = environment.inventory.parts.is_empty().then_some(&environment.inventory);
        for scope in parts.chain(whole) {
            let place = format!("{}/{}", environment.name(), side.relative(&scope.scope));
            found.extend(
                scope
                    .opaque
                    .iter()
                    .map(|opaque| ((place.clone(), new.moved(&opaque.address)), opaque)),
            );
        }
    }
    found
}
