//! What a statement allows beyond a workload's needs, and the statements that allow only those.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};

use super::allows;
use super::case::{Case, resource_type};
use super::scope::{self, Naming, Wanted};
use crate::fix::change::{self, one_or_many, parsed};
use crate::fix::write::Writer;
use crate::iam::catalog;
use crate::iam::eval::{Evaluation, Layer, Request};
use crate::iam::policy::{Condition, Effect, Glob, Item, Statement, Truth};
use crate::simulate::CheckResult;
use crate::text::distinct;
use crate::workload::{self, GuardLevel};

/// Other services use a key as the caller, where no input shows it: an account's default key for
/// volumes, an image's, a queue's.
const KEPT_SERVICE: &str = "kms:";

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Aim {
    /// Each action is limited as far as its needs allow.
    Everything,
    /// Only as far as to close the guards that `check` warns of, which takes less room.
    Warnings,
}

/// What to do to one statement. Additions come first, and make the removals safe.
#[derive(Default)]
pub struct Narrowing {
    /// The actions that a wildcard stood for, and that are needed.
    pub spelt_out: Vec<String>,
    pub required: Vec<Condition>,
    /// Narrower statements, and the actions that move to them.
    pub replacements: Vec<Value>,
    pub moved: Vec<String>,
    /// The positions of the action entries to remove now. All of them is the whole statement.
    pub spare: Vec<usize>,
    /// The entries that stand for no needed action.
    pub unused: Vec<String>,
    /// The guards that it opens, and that these changes close.
    pub closed: Vec<String>,
    /// Those that no statement in this file could close.
    pub left_open: Vec<String>,
    pub keeps_keys: bool,
    /// Actions that the workload calls, kept on resources that the inputs do not show it using.
    pub elsewhere: Vec<String>,
}

/// One need, with the tightest statement for it and the requests near it that are not needed.
struct Limited<'a> {
    case: Case<'a>,
    wanted: Option<Wanted>,
    beyond: Vec<Beyond>,
}

struct Beyond {
    request: Request,
    /// That of its guard, if `check` reports it. Without one, it is only a resource of another name.
    guard: Option<(GuardLevel, String)>,
    can_be_closed: bool,
}

pub struct Narrower<'a> {
    /// By action, in lower case.
    needs: BTreeMap<String, Vec<Limited<'a>>>,
    /// The role's Allows.
    statements: Vec<&'a Statement>,
}

fn answer(statement: &Statement, need: &CheckResult, request: &Request) -> Truth {
    allows(&Evaluation::new(&need.layers, request), statement, Layer::Identity)
}

impl<'a> Narrower<'a> {
    /// `writer` is for the policy that new statements go to.
    pub fn new(
        needs: &'a [CheckResult],
        statements: Vec<&'a Statement>,
        writer: Option<&Writer>,
        aim: Aim,
    ) -> Self {
        let mut by_action: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for (index, need) in needs.iter().enumerate() {
            by_action
                .entry(need.request.action.to_lowercase())
                .or_default()
                .push(Case::new(index, need));
        }
        let limited = |(action, cases)| (action, limited(cases, Naming(writer), aim));
        let is_allow = |statement: &&Statement| statement.effect == Some(Effect::Allow);
        Self {
            needs: by_action.into_iter().map(limited).collect(),
            statements: statements.into_iter().filter(is_allow).collect(),
        }
    }

    /// The needs that the statement may allow.
    fn served(&self, statement: &Statement, action: &str) -> Vec<&Limited<'a>> {
        if statement.matches_action(action) == Truth::No {
            return Vec::new();
        }
        let may_allow = |need: &&Limited<'_>| {
            answer(statement, need.case.result, need.case.request()) != Truth::No
        };
        self.needs.get(action).into_iter().flatten().filter(may_allow).collect()
    }

    /// The action as it is spelt, if the statement lists it for other resources of the service. An
    /// object that is kept in another repository may name those.
    fn on_other_resources(&self, statement: &Statement, action: &str) -> Option<String> {
        let (needs, known) = (self.needs.get(action)?, catalog::action(action)?);
        let entries = &statement.resources.as_ref().filter(|clause| !clause.negated)?.items;
        let is_known = |entry: &Item<_>| {
            needs.iter().any(|x| x.case.result.check().pattern_matches(&entry.pattern) != Truth::No)
        };
        let is_other =
            |entry: &Item<_>| known.resource_for(&entry.text).is_some() && !is_known(entry);
        let is_listed = statement.matches_action(action) == Truth::Yes;
        (is_listed && !entries.iter().any(is_known) && entries.iter().any(is_other))
            .then(|| known.name.to_owned())
    }

    /// What the statement surely allows of `action` that is not needed.
    fn excess(&self, statement: &Statement, action: &str) -> Vec<&Beyond> {
        let mut found = Vec::new();
        if statement.matches_action(action) == Truth::No {
            return found;
        }
        let mut resources = statement.resources.iter().flat_map(|clause| &clause.items);
        let is_untyped = resources.any(|entry| resource_type(&entry.text) == "*");
        for need in self.needs.get(action).into_iter().flatten() {
            let beyond = need.beyond.iter().filter(|beyond| beyond.guard.is_some() || is_untyped);
            found.extend(
                beyond.filter(|x| answer(statement, need.case.result, &x.request) == Truth::Yes),
            );
        }
        found
    }

    fn is_loose(&self, statement: &Statement, action: &str) -> bool {
        self.excess(statement, action).iter().any(|beyond| beyond.can_be_closed)
    }

    /// The needs of `action` that only this statement, or another that is too wide, allows.
    fn resting_on(&self, statement: &Statement, action: &str) -> Vec<&Limited<'a>> {
        let others = self.statements.iter().filter(|other| {
            other.matches_action(action) == Truth::Yes && !self.is_loose(other, action)
        });
        let sound: Vec<_> = others.collect();
        let mut needs = self.served(statement, action);
        needs.retain(|Limited { case, .. }| {
            let own = answer(statement, case.result, case.request());
            let is_as_good =
                |other| [Truth::Yes, own].contains(&answer(other, case.result, case.request()));
            !sound.iter().any(|other| is_as_good(other))
        });
        needs
    }

    /// `taken` holds the Sids in use, or is `None` if the policy has none.
    pub fn narrow(&self, statement: &Statement, taken: Option<&mut BTreeSet<String>>) -> Narrowing {
        let mut narrowing = Narrowing::default();
        let (Some(listed), Some(resources)) = (&statement.actions, &statement.resources) else {
            return narrowing;
        };
        // What stays, what has to be limited, and what other statements allow as far as it is needed.
        let (mut sound, mut loose, mut covered) = (Vec::new(), Vec::new(), Vec::new());
        for action in self.needs.keys() {
            let (served, excess) = (self.served(statement, action), self.excess(statement, action));
            for beyond in &excess {
                let reported =
                    beyond.guard.iter().filter(|(level, _)| *level == GuardLevel::Warning);
                let list = if beyond.can_be_closed {
                    &mut narrowing.closed
                } else {
                    &mut narrowing.left_open
                };
                list.extend(reported.map(|(_, phrase)| phrase.clone()));
            }
            if served.is_empty() {
                narrowing.elsewhere.extend(self.on_other_resources(statement, action));
                continue;
            }
            if !listed.negated && !excess.iter().any(|beyond| beyond.can_be_closed) {
                sound.push(served);
                continue;
            }
            match self.resting_on(statement, action) {
                needs if needs.is_empty() => covered.push(served),
                needs => loose.push(needs),
            }
        }
        let name =
            |needs: &Vec<&Limited<'_>>| needs.first().map(|x| x.case.request().action.clone());
        let together: Vec<_> = sound.iter().chain(&loose).flatten().copied().collect();
        let is_plain = !listed.negated && !resources.negated;
        let required = self
            .common_conditions(statement, &together)
            .filter(|_| is_plain && !loose.is_empty() && narrowing.elsewhere.is_empty());
        if let Some(required) = required {
            narrowing.required = required;
            sound.append(&mut loose);
        }
        narrowing.replacements = replacements(statement, &loose.concat(), taken);
        narrowing.moved = loose.iter().chain(&covered).filter_map(name).collect();
        let staying = sound.iter().filter_map(name).chain(narrowing.elsewhere.clone());
        let staying: Vec<_> = staying.collect();
        let pending: Vec<_> = loose.iter().filter_map(name).collect();
        if listed.negated {
            narrowing.spare.extend((0..listed.items.len()).filter(|_| pending.is_empty()));
            return narrowing;
        }
        narrowing.sort_entries(&listed.items, &staying, &pending);
        narrowing
    }

    /// The conditions that all the needs meet, if with them the statement is no longer too wide.
    fn common_conditions(
        &self,
        statement: &Statement,
        needs: &[&Limited<'_>],
    ) -> Option<Vec<Condition>> {
        let grants: Option<Vec<_>> =
            needs.iter().map(|x| Some(&x.wanted.as_ref()?.grant)).collect();
        let (grants, mut json) = (grants?, change::to_json(statement));
        for test @ (operator, key) in grants.first()?.conditions.keys() {
            let values: Option<Vec<_>> = grants.iter().map(|x| x.conditions.get(test)).collect();
            let is_there = |own: &Condition| {
                own.operator.to_string() == *operator && own.key.eq_ignore_ascii_case(key)
            };
            if let Some(values) = values.filter(|_| !statement.conditions.iter().any(is_there)) {
                json["Condition"][operator][key] = json!(distinct(values.into_iter().flatten()));
            }
        }
        let limited = parsed(&json)?;
        let mut actions = needs.iter().map(|need| need.case.request().action.to_lowercase());
        if actions.any(|action| self.is_loose(&limited, &action)) {
            return None;
        }
        let is_new = |new: &Condition| {
            statement
                .conditions
                .iter()
                .all(|own| (own.operator, &own.key) != (new.operator, &new.key))
        };
        Some(limited.conditions.into_iter().filter(is_new).collect())
    }
}

impl Narrowing {
    /// `staying` are the actions that the statement keeps, and `pending` those that it keeps until
    /// their new statements are written.
    fn sort_entries(&mut self, entries: &[Item<Glob>], staying: &[String], pending: &[String]) {
        let is_spelt =
            |action: &&String| entries.iter().any(|x| x.text.eq_ignore_ascii_case(action));
        for (position, entry) in entries.iter().enumerate() {
            let matches =
                |action: &&String| entry.pattern.matches(&action.to_lowercase()) != Truth::No;
            if entry.text.to_lowercase().starts_with(KEPT_SERVICE) {
                self.keeps_keys |= !staying.iter().any(|action| matches(&action));
                continue;
            }
            let needed: Vec<_> = staying.iter().filter(matches).collect();
            let is_exact = catalog::actions_matching(&entry.pattern).count() <= needed.len();
            if !needed.is_empty() && (!entry.pattern.has_wildcards() || is_exact) {
                continue;
            }
            let missing: Vec<_> = needed.into_iter().filter(|action| !is_spelt(action)).collect();
            if missing.is_empty() && !pending.iter().any(|action| matches(&action)) {
                self.spare.push(position);
            }
            if !self.moved.iter().any(|action| entry.text.eq_ignore_ascii_case(action)) {
                self.unused.push(entry.text.clone());
            }
            self.spelt_out.extend(missing.into_iter().cloned());
        }
        self.spelt_out = distinct(std::mem::take(&mut self.spelt_out));
    }

    pub fn is_empty(&self) -> bool {
        self.spare.is_empty()
            && self.spelt_out.is_empty()
            && self.required.is_empty()
            && self.replacements.is_empty()
    }
}

/// Whether no policy could allow `optional` and keep shut a guard of the `sure` needs that `check` warns of.
pub fn would_open(optional: &CheckResult, sure: &[CheckResult]) -> bool {
    let alike = sure.iter().filter(|need| need.request.action == optional.request.action);
    let cases: Vec<_> = alike.map(|need| Case::new(0, need)).collect();
    let tightest = |case: &Case<'_>| Wanted::new(case, &[], Naming(None))?.statement();
    let Some(own) = tightest(&Case::new(0, optional)) else { return false };
    cases.iter().any(|case| {
        let Some(bounds) = case.bounds() else { return false };
        let guards = bounds.guards.iter().filter(|guard| guard.level == GuardLevel::Warning);
        let mut forbidden = guards
            .filter_map(|x| bounds.overreach(x, case.request(), cases.iter().map(Case::request)));
        forbidden.any(|overreach| answer(&own, case.result, &overreach.request) == Truth::Yes)
    })
}

/// The needs of one action. A request beyond them can be closed if none of their statements allows it.
fn limited<'a>(cases: Vec<Case<'a>>, naming: Naming<'_>, aim: Aim) -> Vec<Limited<'a>> {
    let wanted: Vec<_> = cases.iter().map(|case| Wanted::new(case, &[], naming)).collect();
    let tightest = |(case, wanted): (&Case<'_>, &Option<Wanted>)| {
        wanted
            .as_ref()?
            .statement()
            .filter(|own| answer(own, case.result, case.request()) == Truth::Yes)
    };
    let tightest: Option<Vec<_>> = cases.iter().zip(&wanted).map(tightest).collect();
    let beyond = |case: &Case<'_>| {
        let mut found = Vec::new();
        for (bounds, guard) in
            case.bounds().iter().flat_map(|x| x.every_guard().map(move |guard| (x, guard)))
        {
            let Some(overreach) =
                bounds.overreach(guard, case.request(), cases.iter().map(Case::request))
            else {
                continue;
            };
            found.push((overreach.request, Some((guard.level, guard.phrase.clone()))));
        }
        let elsewhere = workload::renamed(&case.request().resource, "another");
        found.extend(
            elsewhere.map(|resource| (Request { resource, ..case.request().clone() }, None)),
        );
        found.retain(|(_, guard)| {
            aim == Aim::Everything || matches!(guard, Some((GuardLevel::Warning, _)))
        });
        let judged = |(request, guard): (Request, _)| {
            let shuts_out = |own: &Statement| answer(own, case.result, &request) != Truth::Yes;
            let can_be_closed = !request.action.starts_with(KEPT_SERVICE)
                && tightest.as_ref().is_some_and(|all| all.iter().all(shuts_out));
            Beyond { request, guard, can_be_closed }
        };
        found.into_iter().map(judged).collect::<Vec<_>>()
    };
    let beyond: Vec<_> = cases.iter().map(beyond).collect();
    let all = cases.into_iter().zip(wanted).zip(beyond);
    all.map(|((case, wanted), beyond)| Limited { case, wanted, beyond }).collect()
}

/// Statements for the needs that are no wider than `old`, whose conditions and named resources they keep.
fn replacements(
    old: &Statement,
    needs: &[&Limited<'_>],
    taken: Option<&mut BTreeSet<String>>,
) -> Vec<Value> {
    let within_old = |need: &&Limited<'_>| {
        let (mut grant, check) = (need.wanted.as_ref()?.grant.clone(), need.case.result.check());
        let entries = old.resources.iter().filter(|clause| !clause.negated).flat_map(|x| &x.items);
        let is_inside = |entry: &Item<_>| {
            let pattern = Glob::new(&entry.text);
            grant.resources.iter().all(|own| pattern.matches(own) == Truth::Yes)
        };
        let fitting: Vec<_> =
            entries.filter(|x| check.pattern_matches(&x.pattern) != Truth::No).collect();
        if !fitting.is_empty() && !fitting.iter().any(|entry| is_inside(entry)) {
            grant.resources = fitting.iter().map(|entry| entry.text.clone()).collect();
        }
        let kept = old
            .conditions
            .iter()
            .map(|x| (x.operator.to_string(), x.key.clone(), one_or_many(&x.values)));
        Some(Wanted { grant, kept: kept.collect(), unnamed: BTreeSet::new() })
    };
    let wanted: Vec<_> = needs.iter().filter_map(within_old).collect();
    let (has_sids, mut none) = (taken.is_some(), BTreeSet::new());
    scope::statements(&wanted.iter().collect::<Vec<_>>(), has_sids, taken.unwrap_or(&mut none))
}
