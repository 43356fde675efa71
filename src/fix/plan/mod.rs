//! Denied checks → the smallest changes that allow them, tried on the policies in memory.
//!
//! In order: mend the statement that was meant to allow a check; add its action to a statement
//! that fits; add a new statement.

mod additions;
mod advice;
mod arn;
mod case;
mod draft;
mod entries;
mod mend;
mod narrow;
mod probe;
mod propose;
mod reach;
mod scope;

use std::collections::HashMap;
use std::sync::Arc;

use serde_json::Value;

use super::change;
use super::names::Names;
use super::write::{Writer, Writers};
use crate::iam::causes::{self, Cause, Fault, NoBackground};
use crate::iam::eval::{self, Evaluation, Layer, Layers, Request};
use crate::iam::policy::{Effect, Policy, Statement, Truth};
use crate::input;
use crate::simulate::CheckResult;
use crate::text::Origin;
use crate::text::{Span, distinct, words};
use additions::Addition;
use case::Case;
use draft::{Draft, Drafts};
use mend::Mender;
pub use narrow::{Aim, Narrower, Narrowing, would_open};
pub use probe::is_let_through;
pub use propose::{CheckFixes, EditGroup, Plan};
use scope::Naming;

/// Mending one fault can uncover another in the same condition.
const MOST_PASSES: usize = 3;

struct Planner<'a> {
    run: &'a [CheckResult],
    names: &'a Names,
    writers: Writers<'a>,
    /// Statements and policies whose edits were tried, and did not do what was meant.
    frozen: &'a [Span],
    /// Set if new statements go in none of the policies, but where this writes.
    elsewhere: Option<&'a Writer>,
    drafts: Drafts,
    additions: Vec<Addition>,
    /// What must stay denied, each with the result whose policies it is tried under.
    probes: Vec<(usize, Request)>,
    /// Whether each result is not denied, by now.
    is_passing: Vec<bool>,
    /// The positions of the results that each policy bears on.
    users: HashMap<*const Policy, Vec<usize>>,
    /// For each result, those of its installation, or else all.
    neighbours: Vec<&'a [CheckResult]>,
    advice: Vec<(usize, String)>,
}

/// `wanted` are the positions in `run` of the denied checks to fix.
pub fn plan(
    run: &[CheckResult],
    names: &Names,
    wanted: &[usize],
    frozen: &[Span],
    options: &input::Options,
) -> Plan {
    let (mut planner, cases) = prepare(run, names, wanted, frozen, options);
    for step in [Planner::mend_closest, Planner::add_action] {
        for case in &cases {
            if planner.is_denied(case) {
                step(&mut planner, case);
            }
            if !planner.is_denied(case) {
                planner.is_passing[case.index] = true;
            }
        }
    }
    let rest: Vec<_> = cases.iter().filter(|case| planner.is_denied(case)).collect();
    planner.add_statements(&rest);
    planner.propose(&cases)
}

/// Statements for a place outside the role's present policies.
pub struct NewStatements {
    /// The positions of the checks for which a policy may be changed at all.
    pub checks: Vec<usize>,
    pub statements: Vec<Value>,
    pub notes: Vec<String>,
    /// What must stay denied, under the policies of the check at that position.
    pub probes: Vec<(usize, Request)>,
}

/// What would allow the `wanted` checks, as tight as `writer` can say it.
pub fn new_statements<'a>(
    run: &'a [CheckResult],
    names: &'a Names,
    wanted: &[usize],
    options: &'a input::Options,
    writer: Option<&'a Writer>,
) -> NewStatements {
    let (mut planner, cases) = prepare(run, names, wanted, &[], options);
    planner.elsewhere = writer;
    planner.add_statements(&cases.iter().collect::<Vec<_>>());
    NewStatements {
        checks: cases.iter().map(|case| case.index).collect(),
        notes: distinct(planner.additions.iter().flat_map(|added| added.notes.clone())),
        statements: distinct(planner.additions.into_iter().map(|added| added.json)),
        probes: planner.probes,
    }
}

impl NewStatements {
    /// Their actions, for a sentence.
    pub fn actions(&self) -> String {
        let actions =
            self.statements.iter().flat_map(|statement| change::texts(&statement["Action"]));
        words::quoted_some(distinct(actions), 6, "and")
    }
}

/// Sets aside the checks that get advice, and finds what must stay denied around the others.
fn prepare<'a>(
    run: &'a [CheckResult],
    names: &'a Names,
    wanted: &[usize],
    frozen: &'a [Span],
    options: &'a input::Options,
) -> (Planner<'a>, Vec<Case<'a>>) {
    let mut planner = Planner {
        run,
        names,
        writers: Writers::new(options, names, wanted.iter().filter_map(|&it| run.get(it))),
        frozen,
        elsewhere: None,
        drafts: Drafts::default(),
        additions: Vec::new(),
        probes: Vec::new(),
        is_passing: run.iter().map(|result| !result.decision.is_deny()).collect(),
        users: users(run),
        neighbours: neighbours(run),
        advice: Vec::new(),
    };
    let mut cases: Vec<_> =
        wanted.iter().filter_map(|&it| Some(Case::new(it, run.get(it)?))).collect();
    cases.retain(|case| {
        let advice = advice::instead_of_a_fix(case);
        planner.advice.extend(advice.iter().map(|text| (case.index, text.clone())));
        advice.is_empty()
    });
    let call = |result: &'a CheckResult| {
        let workload = result.workload.as_ref().map(|check| &check.name);
        (workload, &result.scope, &result.role, &result.request.action)
    };
    let mut alike: HashMap<_, Vec<_>> = HashMap::new();
    for result in run.iter().filter(|result| result.workload.is_some()) {
        alike.entry(call(result)).or_default().push(result);
    }
    for case in &cases {
        let alike = alike.get(&call(case.result)).map_or(&[][..], Vec::as_slice);
        let probes = probe::around(case, alike, &planner.writers).into_iter();
        let denied = probes.filter(|probe| eval::decide(&case.result.layers, probe).is_deny());
        planner.probes.extend(denied.map(|probe| (case.index, probe)));
    }
    let forbidden =
        run.iter().enumerate().filter(|(_, it)| it.remedy.is_expected && it.decision.is_deny());
    planner.probes.extend(forbidden.map(|(index, result)| (index, result.request.clone())));
    (planner, cases)
}

fn users(run: &[CheckResult]) -> HashMap<*const Policy, Vec<usize>> {
    let mut users: HashMap<_, Vec<_>> = HashMap::new();
    for (index, result) in run.iter().enumerate() {
        for policy in result.layers.identity.iter().chain(&result.layers.resource) {
            users.entry(Arc::as_ptr(policy)).or_default().push(index);
        }
    }
    users
}

/// The checks of one role's workloads stand together. Those of a batch are in any order.
fn neighbours(run: &[CheckResult]) -> Vec<&[CheckResult]> {
    let is_together = |one: &CheckResult, next: &CheckResult| {
        one.workload.is_none() || (&one.role, &one.scope) == (&next.role, &next.scope)
    };
    run.chunk_by(is_together).flat_map(|chunk| std::iter::repeat_n(chunk, chunk.len())).collect()
}

fn causes_under(layers: &Layers, request: &Request) -> Vec<Cause> {
    let check = Evaluation::new(layers, request);
    causes::causes(&check, &check.assess(), &NoBackground)
}

/// Whether mending this cause's statement would hand the resource to a runner-up that was written
/// for others, and so get round the conditions of the statement that was meant for it.
fn is_way_round(cause: &Cause, causes: &[Cause]) -> bool {
    let of_rank = |rank| causes.iter().filter(move |it| it.layer == cause.layer && it.rank == rank);
    cause.rank > 0
        && of_rank(cause.rank).any(|it| it.fault == Fault::ResourceMissing)
        && of_rank(0).all(|it| it.fault != Fault::ResourceMissing)
}

fn allows(check: &Evaluation<'_>, statement: &Statement, layer: Layer) -> Truth {
    match statement.matches_action(&check.action) {
        Truth::No => Truth::No,
        listed => listed & check.applies(statement, layer, Effect::Allow).any(),
    }
}

/// Whether somebody on the user's side wrote it, even if iamcheck cannot edit it.
fn is_authored(statement: &Statement) -> bool {
    !statement.span.file().read_only().is_some_and(Origin::is_someone_elses)
}

impl Planner<'_> {
    fn is_denied(&self, case: &Case<'_>) -> bool {
        eval::decide(&self.drafts.over(&case.result.layers), case.request()).is_deny()
    }

    fn mend_closest(&mut self, case: &Case<'_>) {
        let layers = self.drafts.over(&case.result.layers);
        let causes = causes_under(&layers, case.request());
        let mut mended = Vec::new();
        let statements =
            causes.iter().filter(|it| !is_way_round(it, &causes)).filter_map(|cause| {
                let found = cause.statement.as_ref()?;
                let mut all = found.policy().statements.iter();
                let position = all.position(|it| std::ptr::eq(it, found.statement()))?;
                Some((cause.layer, cause.rank, Arc::as_ptr(found.policy()), position))
            });
        for (layer, rank, current, position) in distinct(statements) {
            let Some(current) = layers.policies().find(|it| Arc::as_ptr(it) == current) else {
                continue;
            };
            let policy = Arc::clone(self.drafts.original(current));
            if !mended.contains(&layer)
                && self.mend(case, layer, &policy, position, rank == 0).is_some()
            {
                mended.push(layer);
            }
        }
    }

    fn mend(
        &mut self,
        case: &Case<'_>,
        layer: Layer,
        policy: &Arc<Policy>,
        position: usize,
        is_closest: bool,
    ) -> Option<()> {
        let writer = self.writer_for(case, policy, position)?;
        let (check, statement) =
            (case.result.check(), self.drafts.current(policy).statements.get(position)?.clone());
        let naming = Naming(writer.as_ref());
        let mut mender = Mender {
            case,
            check: &check,
            run: self.neighbours[case.index],
            names: self.names,
            layer,
            naming,
            statement,
            notes: Vec::new(),
        };
        let mut may_stay_open = is_closest;
        for _ in 0..MOST_PASSES {
            let alone = vec![Arc::new(policy.with_statements(vec![mender.statement.clone()]))];
            let layers = match layer {
                Layer::Identity => Layers { identity: alone, ..Layers::default() },
                _ => Layers { resource: alone, ..Layers::default() },
            };
            let causes = causes_under(&layers, case.request());
            causes
                .iter()
                .filter(|it| it.layer == layer)
                .try_for_each(|it| mender.mend(&it.fault))?;
            // A statement that was meant for something else is worth mending only for a sure answer.
            may_stay_open &= causes.iter().all(|it| it.fault != Fault::ResourceMissing);
            match allows(&check, &mender.statement, layer) {
                Truth::No => {}
                truth if truth == Truth::Yes || may_stay_open => {
                    let Mender { statement, notes, .. } = mender;
                    return self.keep(
                        case,
                        layer,
                        (policy, position),
                        statement,
                        notes,
                        writer.as_ref(),
                    );
                }
                _ => break,
            }
        }
        None
    }

    /// Adds the action to the narrowest statement that already has all else that the check needs.
    fn add_action(&mut self, case: &Case<'_>) {
        let (check, action) = (case.result.check(), &case.request().action);
        if check.tally(Layer::Identity, &self.drafts.over(&case.result.layers).identity).0.any()
            != Truth::No
        {
            return;
        }
        let mut candidates = Vec::new();
        for policy in &case.result.layers.identity {
            for (position, statement) in self.drafts.current(policy).statements.iter().enumerate() {
                if statement.effect == Some(Effect::Allow)
                    && check.applies(statement, Layer::Identity, Effect::Allow).any() == Truth::Yes
                    && reach::action_belongs_in(
                        statement,
                        &check,
                        case,
                        self.neighbours[case.index],
                    )
                {
                    candidates.push((policy, position, statement.clone()));
                }
            }
        }
        candidates.sort_by_key(|(_, _, statement)| {
            let items = statement.actions.iter().flat_map(|clause| &clause.items);
            let shared =
                |text: &str| text.bytes().zip(action.bytes()).take_while(|(a, b)| a == b).count();
            let is_read_only = statement.span.file().read_only().is_some();
            (
                is_read_only,
                std::cmp::Reverse((
                    statement.conditions.len(),
                    items.clone().any(|item| reach::noun(&item.text) == reach::noun(action)),
                    items.map(|it| shared(&it.text)).max(),
                )),
            )
        });
        candidates.into_iter().find_map(|(policy, position, mut statement)| {
            let writer = self.writer_for(case, policy, position)?;
            entries::put_action(&mut statement, None, action)?;
            // A check that became unknown would not get the statement that it needs.
            let mut denied = self.neighbours[case.index].iter().filter(|it| it.decision.is_deny());
            let is_open = |it: &CheckResult| {
                it.request.action == *action
                    && allows(&it.check(), &statement, Layer::Identity) == Truth::Unknown
            };
            (!denied.any(is_open)).then_some(())?;
            self.keep(
                case,
                Layer::Identity,
                (policy, position),
                statement,
                Vec::new(),
                writer.as_ref(),
            )
        });
    }

    /// `None` if the statement must not change; `Some(None)` if only the user can change it.
    fn writer_for(
        &self,
        case: &Case<'_>,
        policy: &Arc<Policy>,
        position: usize,
    ) -> Option<Option<Writer>> {
        let statement = policy.statements.get(position)?;
        let is_allow = statement.effect == Some(Effect::Allow) && statement.gap.is_none();
        (is_allow && is_authored(statement) && !self.is_off_limits(case, policy, &statement.span))
            .then_some(())?;
        match statement.span.file().read_only() {
            Some(_) => Some(None),
            None => self.writers.beside(policy, statement).map(Some),
        }
    }

    /// Whether the text at `span` is frozen, is a guardrail too, or is already being changed for
    /// another policy that is made from it.
    fn is_off_limits(&self, case: &Case<'_>, policy: &Arc<Policy>, span: &Span) -> bool {
        let is_twin =
            |it: &Draft| it.original.span() == policy.span() && !Arc::ptr_eq(&it.original, policy);
        self.frozen.contains(span)
            || super::guardrails(&case.result.layers).any(|it| it.span() == policy.span())
            || self.drafts.0.iter().any(is_twin)
    }

    /// Takes the mended statement into the drafts, if it can be written, fits and does no harm.
    fn keep(
        &mut self,
        case: &Case<'_>,
        layer: Layer,
        (policy, position): (&Arc<Policy>, usize),
        statement: Statement,
        notes: Vec<String>,
        writer: Option<&Writer>,
    ) -> Option<()> {
        if let Some(writer) = writer {
            writer.edits(policy, &change::between(policy.statements.get(position)?, &statement))?;
        }
        let mut draft = self.drafts.with(policy, position, statement.clone());
        draft.notes.extend(notes.into_iter().map(|note| (position, note)));
        self.drafts.quota_passed(&draft, case.result, layer).is_none().then_some(())?;
        self.try_draft(draft, &statement)
    }

    /// `changed` is the one statement in which the draft differs from the last.
    fn try_draft(&mut self, draft: Draft, changed: &Statement) -> Option<()> {
        let users = self.users.get(&Arc::as_ptr(&draft.original)).map_or(&[][..], Vec::as_slice);
        let earlier = self.drafts.put(draft);
        let is_affected =
            |it: &Request| changed.matches_action(&it.action.to_lowercase()) != Truth::No;
        let is_lost = |result: &CheckResult| {
            let now = eval::decide(&self.drafts.over(&result.layers), &result.request);
            now.is_deny() || (result.decision == eval::Decision::Allow && now != result.decision)
        };
        let gets_through = |(index, probe): &(usize, Request)| {
            users.binary_search(index).is_ok()
                && is_affected(probe)
                && is_let_through(probe, &self.drafts.over(&self.run[*index].layers))
        };
        let passing =
            users.iter().filter(|&&index| self.is_passing[index]).map(|&index| &self.run[index]);
        let is_harmless = !passing.filter(|it| is_affected(&it.request)).any(is_lost);
        if is_harmless && !self.probes.iter().any(gets_through) {
            return Some(());
        }
        match earlier {
            Some(earlier) => self.drafts.put(earlier),
            None => self.drafts.0.pop(),
        };
        None
    }
}
