//! The edits that narrow one policy, and their description.

use std::collections::BTreeSet;

use crate::fix::change::{self, Part, StatementEdit};
use crate::fix::edit::Edit;
use crate::fix::plan::{Aim, Narrower, Narrowing};
use crate::fix::write::Writers;
use crate::iam::policy::{Effect, Policy, Statement};
use crate::input::inventory::NamedPolicy;
use crate::simulate::{CheckResult, Fix};
use crate::text::{Span, distinct, words};

const MOST_NAMED: usize = 6;

/// The Allows of one policy that could be narrowed, or that leave a guard open.
pub struct Excess<'a> {
    policy: &'a Policy,
    pub aim: Aim,
    pub statements: Vec<(&'a Statement, Narrowing)>,
}

impl<'a> Excess<'a> {
    /// `all` are the role's policies.
    pub fn of(
        policy: &'a Policy,
        all: &'a [NamedPolicy],
        needs: &'a [CheckResult],
        writers: &Writers<'_>,
        aim: Aim,
    ) -> Self {
        let statements = all.iter().flat_map(|named| &named.policy.statements).collect();
        let narrower = Narrower::new(needs, statements, writers.after_last(policy).as_ref(), aim);
        let sids = policy.statements.iter().filter_map(Statement::sid);
        let mut taken: BTreeSet<_> = sids.map(str::to_owned).collect();
        let mut statements = Vec::new();
        for statement in policy.statements.iter().filter(|statement| is_known_allow(statement)) {
            let taken = if taken.is_empty() { None } else { Some(&mut taken) };
            statements.push((statement, narrower.narrow(statement, taken)));
        }
        Self { policy, aim, statements }
    }

    pub fn changed(&self) -> impl Iterator<Item = &(&'a Statement, Narrowing)> {
        self.statements.iter().filter(|(_, narrowing)| !narrowing.is_empty())
    }

    /// Whether the workload needs nothing of the policy.
    pub fn is_whole(&self) -> bool {
        self.statements.iter().filter(|(x, narrowing)| is_all(x, narrowing)).count()
            == self.policy.statements.len()
    }

    /// The new conditions, actions and statements. `None` if one cannot be written.
    pub fn additions(&self, writers: &Writers<'_>) -> Option<Vec<Edit>> {
        let mut edits = Vec::new();
        for (statement, Narrowing { spelt_out, required, .. }) in self.changed() {
            let mut changes: Vec<_> = required.iter().map(StatementEdit::Require).collect();
            if let Some(actions) = statement.actions.as_ref().filter(|_| !spelt_out.is_empty()) {
                changes.push(StatementEdit::Add {
                    part: Part::Actions,
                    list: &actions.value_span,
                    old: change::entries(&actions.items),
                    texts: spelt_out.iter().map(String::as_str).collect(),
                });
            }
            if !changes.is_empty() {
                edits.extend(writers.beside(self.policy, statement)?.edits(self.policy, &changes)?);
            }
        }
        let new: Vec<_> = self.changed().flat_map(|(_, x)| x.replacements.clone()).collect();
        if !new.is_empty() {
            edits.extend(writers.after_last(self.policy)?.append(self.policy, &new)?);
        }
        Some(edits)
    }

    /// The entries and statements that are spare as the policy stands.
    pub fn removals(&self, writers: &Writers<'_>) -> Option<Vec<Edit>> {
        let (mut edits, mut whole) = (Vec::new(), Vec::new());
        for (statement, narrowing) in self.changed().filter(|(_, x)| !x.spare.is_empty()) {
            let (writer, actions) =
                (writers.beside(self.policy, statement)?, statement.actions.as_ref()?);
            if is_all(statement, narrowing) {
                whole.push((writer, &statement.span));
                continue;
            }
            let spare = narrowing.spare.iter().filter_map(|&position| actions.items.get(position));
            let spare: Vec<_> = spare.map(|entry| &entry.span).collect();
            edits.extend(writer.remove_actions(&actions.value_span, &spare)?);
        }
        if let Some((writer, _)) = whole.first() {
            let spans: Vec<&Span> = whole.iter().map(|(_, span)| *span).collect();
            edits.extend(writer.remove_statements(self.policy, &spans)?);
        }
        Some(edits)
    }

    pub fn fixes(&self, title: &str) -> impl Iterator<Item = Fix> {
        self.changed().map(move |(statement, narrowing)| Fix {
            statement: Some(change::name_of(statement)),
            change: describe(narrowing, title),
            place: Some(statement.anchor()),
            ..Fix::default()
        })
    }

    /// What the policy has beyond the workload's needs, for a sentence.
    pub fn summary(&self) -> String {
        let entries = self.changed().flat_map(|(_, x)| x.unused.iter().chain(&x.moved));
        let limited = self.changed().filter(|(_, x)| !x.required.is_empty());
        let limited = limited.flat_map(|(x, _)| &x.actions).flat_map(|x| &x.items).map(|x| &x.text);
        words::quoted_some(distinct(entries.chain(limited)), 2, "and")
    }
}

fn is_known_allow(statement: &Statement) -> bool {
    let mut actions = statement.actions.iter().flat_map(|clause| &clause.items);
    statement.effect == Some(Effect::Allow)
        && statement.gap.is_none()
        && actions.all(|entry| entry.gap.is_none() && !entry.pattern.has_holes())
}

fn is_all(statement: &Statement, narrowing: &Narrowing) -> bool {
    statement.actions.as_ref().is_some_and(|clause| clause.items.len() == narrowing.spare.len())
}

fn describe(narrowing: &Narrowing, title: &str) -> String {
    let Narrowing { unused, spelt_out, required, moved, closed, .. } = narrowing;
    let some = |texts: &[String]| words::quoted_some(texts, MOST_NAMED, "and");
    let (wild, plain): (Vec<_>, Vec<_>) =
        unused.iter().cloned().partition(|x| x.contains(['*', '?']));
    let mut parts = Vec::new();
    if !plain.is_empty() {
        parts.push(format!("remove {}, which {title} does not need", some(&plain)));
    }
    match (wild.is_empty(), spelt_out.is_empty()) {
        (true, _) => {}
        (false, true) => parts.push(format!("remove {}", some(&wild))),
        (false, false) => parts.push(format!("replace {} with what {title} calls", some(&wild))),
    }
    if !required.is_empty() {
        let keys = distinct(required.iter().map(|condition| condition.key.clone()));
        parts.push(format!("require {}", words::quoted_some(keys, 2, "and")));
    }
    if !moved.is_empty() {
        parts.push(format!("move {} to narrower statements", some(moved)));
    }
    let effect = closed.first().map(|phrase| format!(", so that {title} can no longer {phrase}"));
    parts.join("; ") + &effect.unwrap_or_default()
}
