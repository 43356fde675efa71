//! What is not known on either side, and whether it can have changed.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::pairing::Pair;
use super::side::Side;
use super::subject::Compared;
use super::{Comparison, Undecided};
use crate::iam::policy::{Clause, Statement};
use crate::iam::sets::ProofGap;
use crate::input::inventory::{Inventory, Unresolved};
use crate::project::unlinked;
use crate::text::{Assumption, Gap, SourceFile, Span};
use crate::workload;

/// Says which gaps stand for the same thing on both sides.
///
/// A gap tells what is unknown but not how it is used: `!If [On, A, B]` and `!If [On, B, A]` have
/// the same one. So it is shared only if nothing changed but statements that are wholly known, or
/// if it is a policy that both sides attach by its ARN.
pub fn shared(pair: Pair<'_, '_>) -> impl Fn(&Gap) -> bool + use<> {
    let policies = || pair.into_iter().flatten().flat_map(Compared::every_policy);
    let has_gaps = policies().any(|named| !named.policy.statements.iter().all(is_known));
    let all = has_gaps
        && matches!(pair, [Some(old), Some(new)] if surroundings(&old.environment.inventory) == surroundings(&new.environment.inventory));
    let external = policies().filter(|named| named.arn.is_some() && named.address.is_none());
    let gaps =
        external.flat_map(|named| &named.policy.statements).filter(|each| each.effect.is_none());
    let external: Vec<Span> =
        gaps.filter_map(|each| Some(each.gap.as_ref()?.span.clone())).collect();
    move |gap| all || external.contains(&gap.span)
}

fn is_known(statement: &Statement) -> bool {
    fn is_whole<T>(clause: Option<&Clause<T>>) -> bool {
        clause.is_none_or(|clause| clause.items.iter().all(|item| item.gap.is_none()))
    }
    statement.gap.is_none()
        && is_whole(statement.actions.as_ref())
        && is_whole(statement.resources.as_ref())
        && is_whole(statement.principals.as_ref())
        && statement.conditions.iter().flat_map(|each| &each.values).all(|item| item.gap.is_none())
}

/// The text of the files, without their layout and the statements that are wholly known.
fn surroundings(inventory: &Inventory) -> BTreeSet<String> {
    let statements: Vec<_> =
        inventory.all_policies().flat_map(|named| &named.policy.statements).collect();
    let (known, others): (Vec<_>, Vec<_>) = statements.into_iter().partition(|each| is_known(each));
    // One block of source may give both kinds, in a loop or in a module that is called twice.
    let known =
        known.iter().filter(|each| !others.iter().any(|other| each.span.contains(&other.span)));
    let known: Vec<_> = known.map(|statement| &statement.span).collect();
    let rest = |file: &Arc<SourceFile>| {
        let mut is_kept = vec![true; file.text().len()];
        for span in known.iter().filter(|span| span.file().name() == file.name()) {
            is_kept.get_mut(span.range()).unwrap_or_default().fill(false);
        }
        let mut start = 0;
        for line in file.text().split_inclusive('\n') {
            is_kept[start + code_in(line).len()..start + line.len()].fill(false);
            start += line.len();
        }
        let kept = file
            .text()
            .char_indices()
            .filter(|(at, c)| is_kept[*at] && !c.is_whitespace() && *c != ',');
        kept.map(|(_, c)| c).collect()
    };
    inventory.files.iter().map(rest).collect()
}

/// A line without its comment. `#` and `//` also stand in URLs and ARNs, but never after a space.
fn code_in(line: &str) -> &str {
    let marks = line.match_indices(['#', '/']).map(|(at, _)| line.split_at(at));
    let mut comments = marks.filter(|(code, rest)| {
        (rest.starts_with('#') || rest.starts_with("//"))
            && (code.is_empty() || code.ends_with([' ', '\t']))
            && !code.contains('\\')
            && ['"', '\''].iter().all(|quote| code.matches(*quote).count() % 2 == 0)
    });
    comments.next().map_or(line, |(code, _)| code)
}

/// The module that `side` could not read and that `address` lies in.
pub fn unread_module<'a>(side: &'a Side, address: &str) -> Option<&'a Gap> {
    let is_inside = |module: &str| {
        address.strip_prefix(module).is_some_and(|rest| rest.starts_with(['.', '[']))
    };
    let mut unread =
        side.environments.iter().flat_map(|environment| &environment.inventory.unresolved);
    unread.find(|each| each.module.as_deref().is_some_and(is_inside)).map(|each| &each.gap)
}

/// A node class that was tried with a controller and no longer is may well have been broken.
pub fn report_unlinked(old: &Side, new: &Side, comparison: &mut Comparison) {
    let unlinked = |side: &Side| {
        let parts = side.environments.iter().filter(|environment| environment.configured.is_none());
        Vec::from_iter(parts.flat_map(|part| unlinked::all(&part.inventory)))
    };
    let (before, after) = (unlinked(old), unlinked(new));
    let mut policies = new
        .environments
        .iter()
        .flat_map(|environment| environment.inventory.policies_with_repeats());
    if !after.is_empty()
        && policies
            .any(|named| workload::launch_actions().any(|action| named.policy.spells_out(action)))
    {
        for gap in after.iter().filter(|gap| before.iter().all(|it| it.reason != gap.reason)) {
            comparison.leave_undecided(Undecided::whole(None, ProofGap::from(gap)));
        }
    }
}

/// Reports what was not read: as undecided if it may have changed, and otherwise in a note.
pub fn report_unread(old: &Side, new: &Side, comparison: &mut Comparison) {
    for (side, other) in [(new, old), (old, new)] {
        for inventory in side.environments.iter().map(|environment| &environment.inventory) {
            for unread in &inventory.unresolved {
                if is_in_a_policy(unread, inventory) {
                    let claim = format!("{}, and is taken not to have changed", unread.gap.reason);
                    comparison.assume(Assumption::Unchanged(claim));
                } else if comparison.has_undecided_at(&unread.gap.span) {
                    continue;
                } else if !is_unchanged(unread, inventory, other) {
                    comparison.leave_undecided(Undecided::whole(None, ProofGap::from(&unread.gap)));
                } else if std::ptr::eq(side, new) {
                    let claim = format!("unchanged, and not compared: {}", unread.gap.reason);
                    comparison.assume(Assumption::Unchanged(claim));
                }
            }
        }
    }
}

/// Whether an unknown policy stands for it, which is then compared like any other.
fn is_in_a_policy(unread: &Unresolved, inventory: &Inventory) -> bool {
    let held = inventory.identities.iter().flat_map(|it| it.policies.iter().chain(&it.boundary));
    let mut gaps = held.flat_map(|named| &named.policy.statements).flat_map(|it| &it.gap);
    unread.module.is_none()
        && gaps.any(|gap| gap.span == unread.gap.span && gap.reason == unread.gap.reason)
}

/// A module is its source and its arguments, which `opaque` compares. Anything else that may hold IAM
/// could take its values from any file of its scope.
fn is_unchanged(unread: &Unresolved, inventory: &Inventory, other: &Side) -> bool {
    fn code(file: &SourceFile) -> Vec<&str> {
        file.text()
            .lines()
            .map(|line| code_in(line).trim_end())
            .filter(|line| !line.is_empty())
            .collect()
    }
    fn texts(inventory: &Inventory) -> BTreeSet<Vec<&str>> {
        inventory.files.iter().map(|file| code(file)).collect()
    }
    other.environments.iter().map(|environment| &environment.inventory).any(|theirs| {
        let mut twins = theirs.unresolved.iter().filter(|twin| {
            (&twin.gap.reason, &twin.module) == (&unread.gap.reason, &unread.module)
        });
        if unread.module.is_some() {
            return twins.next().is_some();
        }
        twins.any(|twin| code(twin.gap.span.file()) == code(unread.gap.span.file()))
            && (!unread.holds_iam || texts(theirs) == texts(inventory))
    })
}
