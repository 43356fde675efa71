//! The drafts → edits, and which checks each is for.

use std::collections::HashSet;
use std::sync::Arc;

use serde_json::{Value, json};

use super::additions::{Addition, Home, NewStatement, same_policies};
use super::case::Case;
use super::draft::Draft;
use super::{Planner, allows};
use crate::fix::change::{self, StatementEdit};
use crate::fix::edit::Edit;
use crate::iam::eval::{Layer, Request};
use crate::iam::policy::{Policy, Statement, Truth, quota};
use crate::simulate::Fix;
use crate::text::{Origin, Span, distinct, words};

pub struct Plan {
    pub proposals: Vec<EditGroup>,
    pub cures: Vec<CheckFixes>,
    /// Each with the position of its check in the run.
    pub advice: Vec<(usize, String)>,
    /// The checks for which no policy should be edited at all.
    pub settled: Vec<usize>,
    /// What must stay denied, under the policies of the check at that position.
    pub probes: Vec<(usize, Request)>,
}

/// Edits that stand or fall together.
pub struct EditGroup {
    /// What to leave alone from now on if they fail.
    pub target: Span,
    pub edits: Vec<Edit>,
    pub fixes: Vec<Arc<Fix>>,
}

/// The fixes that should make one check pass.
pub struct CheckFixes {
    pub index: usize,
    pub fixes: Vec<Arc<Fix>>,
    /// If not, they were made for another policy from the same source, and may happen to help.
    pub is_promised: bool,
}

/// A fix, with the statement that it leads to and the policies that it is among.
struct FixedStatement<'a> {
    fix: Arc<Fix>,
    statement: &'a Statement,
    /// The same, if it is new.
    new: Option<&'a NewStatement>,
    policy: Option<&'a Arc<Policy>>,
    beside: &'a [Arc<Policy>],
}

impl Planner<'_> {
    pub(super) fn propose(mut self, cases: &[Case<'_>]) -> Plan {
        let (advice, probes) = (std::mem::take(&mut self.advice), std::mem::take(&mut self.probes));
        let (mut proposals, mut outcomes) = (Vec::new(), Vec::new());
        for draft in &self.drafts.0 {
            for (position, statement) in draft.current.statements.iter().enumerate() {
                let Some(fix) = self.mended(draft, position).map(Arc::new) else { continue };
                let (target, edits) = (statement.span.clone(), fix.edits.clone());
                proposals.push(EditGroup { target, edits, fixes: vec![Arc::clone(&fix)] });
                outcomes.push(FixedStatement {
                    fix,
                    statement,
                    new: None,
                    policy: Some(&draft.original),
                    beside: &[],
                });
            }
        }
        let key = |it: &Addition| match &it.home {
            Home::Policy(policy) => Some((Arc::as_ptr(policy), false)),
            Home::Overflow(policy, _) => Some((Arc::as_ptr(policy), true)),
            Home::Nowhere => None,
        };
        for home in distinct(self.additions.iter().map(key)) {
            let together: Vec<_> = self.additions.iter().filter(|it| key(it) == home).collect();
            let all: Vec<_> = together.iter().map(|it| it.json.clone()).collect();
            let fixes: Vec<_> = together.iter().map(|it| Arc::new(self.added(it, &all))).collect();
            for (addition, fix) in together.iter().zip(&fixes) {
                let Addition { statement: new, home, beside, .. } = addition;
                let Some(statement) = new.whole() else { continue };
                let policy = if let Home::Policy(policy) = home { Some(policy) } else { None };
                let (fix, new) = (Arc::clone(fix), Some(new));
                outcomes.push(FixedStatement { fix, statement, new, policy, beside });
            }
            let written = together.first().and_then(|first| self.written(&first.home, &all));
            proposals.extend(written.map(|(target, edits)| EditGroup { target, edits, fixes }));
        }
        let cures: Vec<_> = cases.iter().filter_map(|case| self.cure(case, &outcomes)).collect();
        let is_used = |fix: &Arc<Fix>| {
            cures
                .iter()
                .any(|cure| cure.is_promised && cure.fixes.iter().any(|it| Arc::ptr_eq(it, fix)))
        };
        proposals.retain(|it| !it.edits.is_empty() && it.fixes.iter().any(is_used));
        let tried: HashSet<_> = cases.iter().map(|case| case.index).collect();
        let is_tried = |index: &usize| tried.contains(index);
        let settled = advice.iter().map(|(index, _)| *index).filter(|it| !is_tried(it)).collect();
        Plan { proposals, cures, advice, settled, probes }
    }

    fn cure(&self, case: &Case<'_>, outcomes: &[FixedStatement<'_>]) -> Option<CheckFixes> {
        let (check, layers) = (case.result.check(), &case.result.layers);
        let is_promised = self.passes_in_the_end(case);
        let helps = |outcome: &&FixedStatement<'_>| {
            let is_among = |policies: &[Arc<Policy>]| {
                outcome.policy.is_some_and(|own| policies.iter().any(|it| it.span() == own.span()))
            };
            let layer = match check.resource_layer() {
                _ if is_among(&layers.identity) => Layer::Identity,
                _ if outcome.policy.is_none() => {
                    return is_promised
                        && same_policies(outcome.beside, &layers.identity)
                        && outcome.new.is_some_and(|new| new.may_allow(&check));
                }
                Some(layer) if is_among(&layers.resource) => layer,
                _ => return false,
            };
            match is_promised {
                true => allows(&check, outcome.statement, layer) != Truth::No,
                false => {
                    !outcome.fix.edits.is_empty()
                        && outcome.statement.matches_action(&check.action) == Truth::Yes
                }
            }
        };
        let fixes: Vec<_> = outcomes.iter().filter(helps).map(|it| Arc::clone(&it.fix)).collect();
        (!fixes.is_empty()).then_some(CheckFixes { index: case.index, fixes, is_promised })
    }

    fn mended(&self, draft: &Draft, position: usize) -> Option<Fix> {
        let (old, new) =
            (draft.original.statements.get(position)?, draft.current.statements.get(position)?);
        let changes = change::between(old, new);
        changes.first()?;
        let notes =
            draft.notes.iter().filter(|(at, _)| *at == position).map(|(_, note)| note.clone());
        let mut fix = Fix {
            statement: Some(change::name_of(old)),
            change: words::join(changes.iter().map(StatementEdit::describe), "and"),
            place: Some(old.anchor()),
            notes: distinct(notes),
            ..Fix::default()
        };
        match old.span.file().read_only() {
            Some(what) => fix.notes.push(format!(
                "`{}` is {what}, so make the change in its source",
                old.span.file().name()
            )),
            None => {
                fix.edits =
                    self.writers.beside(&draft.original, old)?.edits(&draft.original, &changes)?
            }
        }
        Some(fix)
    }

    fn written(&self, home: &Home, statements: &[Value]) -> Option<(Span, Vec<Edit>)> {
        match home {
            Home::Policy(policy) => Some((
                policy.span().clone(),
                self.writers.after_last(policy)?.append(policy, statements)?,
            )),
            Home::Overflow(..) if !fits_one_policy(statements) => None,
            Home::Overflow(policy, _) => {
                let (resource, edit) = self.writers.second_policy(
                    policy,
                    &self.writers.after_last(policy)?,
                    statements,
                )?;
                (!self.frozen.contains(&resource.span)).then(|| (resource.span, vec![edit]))
            }
            Home::Nowhere => None,
        }
    }

    /// `all` are the statements that go to the same place.
    fn added(&self, addition: &Addition, all: &[Value]) -> Fix {
        let Addition { json, statement, home, beside, notes } = addition;
        let has_room = !matches!(home, Home::Overflow(..)) || fits_one_policy(all);
        let written = self.written(home, std::slice::from_ref(json)).filter(|_| has_room);
        let edits = written.map(|(_, edits)| edits);
        let mut fix = Fix {
            change: statement.whole().map(describe).unwrap_or_default(),
            place: edits.iter().flatten().next().map(|(span, _)| span.clone()),
            snippet: edits.is_none().then(|| snippet(json)),
            edits: edits.unwrap_or_default(),
            notes: notes.clone(),
            ..Fix::default()
        };
        match home {
            Home::Policy(_) => {}
            Home::Overflow(policy, quota) => {
                let outcome = self.overflow(&mut fix, policy, all);
                fix.notes.push(format!(
                    "the policy would pass its quota of {quota} characters, so {outcome}"
                ));
            }
            Home::Nowhere => fix.notes.push(where_by_hand(beside)),
        }
        fix
    }

    /// Says where the statements go instead, and what is left to attach.
    fn overflow(&self, fix: &mut Fix, policy: &Policy, all: &[Value]) -> String {
        if !fits_one_policy(all) {
            return "put this in further managed policies; one is not enough, unless a wildcard can stand for some of its resources".to_owned();
        }
        let writer = self.writers.after_last(policy);
        let second = writer.as_ref().and_then(|it| self.writers.second_policy(policy, it, all));
        if let Some((second, _)) = second.filter(|_| !fix.edits.is_empty()) {
            fix.needs_attaching = !second.is_attached;
            let rest = if second.is_attached {
                "is attached as the first is"
            } else {
                "you must attach to the same role"
            };
            return format!("this goes in a second one, `{}`, which {rest}", second.name);
        }
        let files = &self.writers.options.files;
        fix.new_file = writer.and_then(|writer| writer.second_file(policy, all, files));
        match &fix.new_file {
            Some(file) => format!(
                "this goes in `{}`, which `fix --write` makes and you must attach to the same role",
                file.name()
            ),
            None => {
                "put this in a second managed policy, and attach that to the same role".to_owned()
            }
        }
    }
}

fn fits_one_policy(statements: &[Value]) -> bool {
    let document = json!({"Version": "2012-10-17", "Statement": statements});
    quota::quoted_size(&document.to_string()) - "\"\"".len() <= quota::MANAGED
}

/// JSON with a line for each element, which keeps a report short.
fn snippet(statement: &Value) -> String {
    let elements = statement.as_object().into_iter().flatten();
    let lines: Vec<_> = elements.map(|(key, value)| format!("\"{key}\": {value}")).collect();
    format!("{{{}}}", lines.join(",\n "))
}

fn describe(statement: &Statement) -> String {
    let actions = statement.actions.iter().flat_map(|clause| &clause.items);
    let actions = words::quoted_some(actions.map(|item| &item.text), 6, "and");
    let resources = statement.resources.iter().flat_map(|clause| &clause.items);
    let resources = words::quoted_some(resources.map(|item| &item.text), 2, "and");
    let limits = match statement.conditions.as_slice() {
        [] => String::new(),
        all => {
            format!(", limited by {}", words::quoted_some(all.iter().map(|it| &it.key), 1, "and"))
        }
    };
    let name =
        statement.sid().map_or("a statement".to_owned(), |sid| format!("the statement `{sid}`"));
    format!("add {name}, for {actions} on {resources}{limits}")
}

fn where_by_hand(policies: &[Arc<Policy>]) -> String {
    let files = policies.iter().map(|policy| policy.span().file());
    let file = files.min_by_key(|file| file.path().is_none());
    let (name, what) = file.map(|it| (it.name(), it.read_only())).unwrap_or_default();
    match what {
        _ if policies.is_empty() => {
            "put it in a new policy, and attach that to the role".to_owned()
        }
        Some(Origin::AwsManaged) => {
            "an AWS managed policy cannot be edited, so put it in a policy of your own, and attach that to the role".to_owned()
        }
        Some(what) if what.is_someone_elses() => {
            format!(
                "`{name}` is {what}, so put it in a policy of your own, and attach that to the role"
            )
        }
        Some(what) => format!("`{name}` is {what}, so add it to the role's policy in the source"),
        None => format!(
            "it cannot be written into `{name}` safely, so add it to the role's policy by hand"
        ),
    }
}
