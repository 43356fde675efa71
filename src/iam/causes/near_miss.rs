//! For a layer with no Allow that applies: the statements that come closest, and all that fails in each.

use super::miss::Miss;
use super::{
    Background, Cause, Fault, Group, StatementRef, action, condition, principal, resource,
};
use crate::iam::eval::{Evaluation, Layer};
use crate::iam::policy::{Effect, Truth};

/// How many statements are explained in one layer.
const MOST_STATEMENTS: usize = 3;

/// A statement this much further off than the closest is not worth a mention.
const RUNNER_UP_MARGIN: u32 = 32;

/// The head start of a statement whose `CreateAction` condition names this very call.
const NAMES_THE_CALL: u32 = 10;

struct Candidate {
    statement: StatementRef,
    misses: Vec<Miss>,
    distance: u32,
    /// Among equally distant statements, the one written for this very request wins.
    conditions_met: usize,
}

pub(super) fn causes(
    check: &Evaluation<'_>,
    group: Group<'_>,
    background: &dyn Background,
) -> Vec<Cause> {
    let mut candidates = Vec::new();
    for policy in group.policies {
        for (index, statement) in policy.statements.iter().enumerate() {
            if statement.effect != Some(Effect::Deny) {
                candidates.extend(candidate(
                    check,
                    group.layer,
                    StatementRef::new(policy, index),
                    background,
                ));
            }
        }
    }
    candidates.sort_by_key(|candidate| {
        let read_only = candidate.statement.statement().span.file().read_only().is_some();
        (candidate.distance, std::cmp::Reverse(candidate.conditions_met), read_only)
    });
    let Some(closest) = candidates.first().map(|candidate| candidate.distance) else {
        return vec![action::missing(check, group)];
    };
    let near = candidates
        .into_iter()
        .take_while(|candidate| candidate.distance <= closest + RUNNER_UP_MARGIN);
    near.take(MOST_STATEMENTS)
        .enumerate()
        .flat_map(|(rank, candidate)| describe(candidate, group, rank))
        .collect()
}

/// `None` if the statement has nothing to do with the action.
fn candidate(
    check: &Evaluation<'_>,
    layer: Layer,
    found: StatementRef,
    background: &dyn Background,
) -> Option<Candidate> {
    let statement = found.statement();
    let mut misses = Vec::new();
    if statement.matches_action(&check.action) == Truth::No {
        misses.push(action::miss(check, statement, layer)?);
    }
    misses.extend(principal::miss(check, statement, layer));
    misses.extend(resource::miss(check, &found, layer));
    let mut conditions_met = 0;
    for (index, condition) in statement.conditions.iter().enumerate() {
        match check.holds(condition) {
            Truth::No => misses.push(condition::miss(check, &found, index, condition, background)),
            Truth::Yes => conditions_met += 1,
            Truth::Unknown => {}
        }
    }
    let names_the_call = statement.conditions.iter().any(|condition| {
        condition.lookup.ends_with(":createaction") && check.holds(condition) == Truth::Yes
    });
    let handicap = if names_the_call { 0 } else { NAMES_THE_CALL };
    let distance = handicap + misses.iter().map(|miss| miss.distance).sum::<u32>();
    (!misses.is_empty()).then_some(Candidate { statement: found, misses, distance, conditions_met })
}

fn describe(candidate: Candidate, group: Group<'_>, rank: usize) -> impl Iterator<Item = Cause> {
    let Candidate { statement, misses, .. } = candidate;
    let name = group.name(&statement);
    misses.into_iter().enumerate().map(move |(position, miss)| {
        let Miss { fault, span, predicate, detail, label, key, notes, help, .. } = miss;
        let summary = match (rank, position) {
            (0, 0) => format!("{name} comes closest, but {predicate}"),
            (_, 0) => format!("{name} does not allow it either: it {predicate}"),
            _ => format!("{name} also {predicate}"),
        };
        let label = match (position, &fault) {
            // The source is not shown, so the label has to stand alone.
            _ if span.file().is_confidential() => format!("{summary}{detail}"),
            (0, Fault::ResourceMissing | Fault::ActionNotListed) if rank == 0 => {
                format!("{name} comes closest, but {label}")
            }
            _ => format!("{name}: {label}"),
        };
        let (labels, statement) = (vec![(span, label)], Some(statement.clone()));
        Cause {
            labels,
            statement,
            key,
            rank,
            notes,
            help,
            ..Cause::new(group.layer, fault, summary).with_detail(&detail)
        }
    })
}
